"""Prints the two tables of the model in scaling.md. It needs the build's test programs."""

import argparse
import json
import math
import re
import subprocess
import tempfile
import xml.etree.ElementTree as ET
from pathlib import Path

# The stated machine. Rates are in bytes per second, for one GPU and each way.
GPUS_PER_NODE = 4
MEMORY_RATE, IN_NODE_RATE, OFF_NODE_RATE, HOST_RATE = 0.6 * 3e12, 150e9, 25e9, 50e9
LAUNCH_SECONDS, GRAPH_LAUNCH_SECONDS, WAIT_SECONDS = 4e-6, 2e-6, 15e-6
EXCHANGE_SECONDS, SUM_SECONDS = 10e-6, 20e-6

TRANSPORTS = ("staged", "direct", "nccl")
COUNTERS = ("launches", "host_waits", "exchanges", "global_sums", "halo_bytes")
COLUMNS = 12

# The counters come from this job, on two ranks along t.
COUNTED_LOCAL = [4, 4, 4, 8]
COUNTED_JOB = """<invert><gauge generate="heatbath" lattice="4 4 4 {time}" beta="6" sweeps="20" seed="1"/>
    <action type="clover" kappa="0.1333" csw="1.769"/><source type="point" at="0 0 0 0"/>
    <solver type="bicgstab" precision="half" tolerance="1e-10"/></invert>"""

CASES = {
    "32 32 32 64": (1, 2, 4, 8, 16, 32),
    "64 64 64 128": (32, 128, 512),
    "96 96 96 192": (1024,),
}

Counts = dict[str, float]


def count(build: Path, ranks: int, transport: str) -> Counts:
    """Each counter of a whole solve on the simulated device, over its iterations."""
    with tempfile.TemporaryDirectory() as folder:
        job, report = Path(folder, "job.xml"), Path(folder, "report.xml")
        job.write_text(COUNTED_JOB.format(time=COUNTED_LOCAL[3] * ranks))
        flags = f"-geom 1 1 1 {ranks} --transport {transport} --overlap on".split()
        program = str(build / "tests/invert-simulated")
        command = ["mpirun", "-n", str(ranks), program, str(job), "-o", str(report), *flags]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        root = ET.parse(report).getroot()
    iterations = max(int(each.text or 0) for each in root.iter("n_count"))
    return {name: int(root.findtext(f".//Communication/{name}", "0")) / iterations for name in COUNTERS}


def bytes_per_site(build: Path) -> float:
    """That an iteration moves for one column and one site of a parity."""
    flags = f"solve --backend cpu --precision half --columns {COLUMNS} --lattice 8 8 8 8 --seconds 0.1 --json"
    return float(
        json.loads(subprocess.check_output([build / "quiver-bench", *flags.split()]))["bytes_per_site"]
    )


def face_sites(local: list[int], grid: list[int]) -> int:
    """Of one parity, on both faces of each split direction."""
    return sum(math.prod(local) // extent for extent, ranks in zip(local, grid, strict=True) if ranks > 1)


def plan(invert: str, lattice: str, gpus: int) -> tuple[list[int], list[int], float]:
    """The grid that invert would choose, a rank's extents, and the share of the halos that leave a node."""
    job = f"""<invert><gauge generate="unit" lattice="{lattice}"/><action type="wilson" mass="1"/>
        <source type="point" at="0 0 0 0"/></invert>"""
    flags = f"--dry-run --backend cuda --ranks {gpus} --per-node {min(gpus, GPUS_PER_NODE)}"
    text = subprocess.check_output([invert, "/dev/stdin", *flags.split()], input=job, text=True)
    ((grid, local),) = re.findall(r"grid of ([\d ]+), with ([\d ]+) sites", text)
    leaving = re.search(r"(\d+)% of the halos leave", text)
    share = int(leaving[1]) / 100 if leaving else 0
    return [int(word) for word in grid.split()], [int(word) for word in local.split()], share


def iteration_seconds(
    counts: Counts, transport: str, compute: float, grid: list[int], local: list[int], leaving: float
) -> float:
    sent = counts["halo_bytes"] * face_sites(local, grid) / face_sites(COUNTED_LOCAL, [1, 1, 1, 2])
    halos = sent * max(leaving / OFF_NODE_RATE, (1 - leaving) / IN_NODE_RATE)
    halos += counts["exchanges"] * EXCHANGE_SECONDS
    if transport == "staged":
        halos += 2 * sent / HOST_RATE
    interior = compute * math.prod(1 - 2 / n for n, ranks in zip(local, grid, strict=True) if ranks > 1)

    launch = LAUNCH_SECONDS if transport in ("staged", "direct") else GRAPH_LAUNCH_SECONDS
    sums = counts["global_sums"] * SUM_SECONDS if math.prod(grid) > 1 else 0
    latency = counts["launches"] * launch + counts["host_waits"] * WAIT_SECONDS + sums
    return compute + latency + max(0, halos - interior)


def print_table(heading: list[str], rows: list[list[str]]) -> None:
    for row in heading, ["---"] * len(heading), *rows:
        print("| " + " | ".join(row) + " |")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder of the build")
    build = parser.parse_args().build.resolve()
    counts = {"one GPU": count(build, 1, "auto")} | {each: count(build, 2, each) for each in TRANSPORTS}
    print_table(
        ["Transport", "Launches", "Host waits", "Exchanges", "Global sums"],
        [[name, *(f"{own[key]:.2f}" for key in COUNTERS[:4])] for name, own in counts.items()],
    )

    moved, rows = bytes_per_site(build), []
    for lattice, sizes in CASES.items():
        for gpus in sizes:
            grid, local, leaving = plan(str(build / "tests/invert-simulated"), lattice, gpus)
            compute = COLUMNS * math.prod(local) / 2 * moved / MEMORY_RATE
            used = TRANSPORTS if gpus > 1 else ("one GPU",) * len(TRANSPORTS)
            times = [iteration_seconds(counts[each], each, compute, grid, local, leaving) for each in used]
            cells = [f"{1e3 * time:.2f} ({compute / time:.0%})" for time in times]
            rows.append([lattice, str(gpus), " ".join(map(str, local)), f"{1e3 * compute:.2f}", *cells])
    print_table(["Lattice", "GPUs", "Sites of each", "Compute", *TRANSPORTS], rows)


if __name__ == "__main__":
    main()
