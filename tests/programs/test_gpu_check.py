"""tests/gpu-check's own logic, on the simulated device and with stand-ins for NVIDIA's tools."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from formats import lime_field, lime_file
from programs import BUILD, SOURCE, correlator, takes_long

HEAVY_QUARKS = ["--heavy", "0.1", "--light", "0.11", "--csw", "1"]


def gpu_check(*arguments, status, build=BUILD, **variables):
    """The rows of its table, as (stage, check, result, figures)."""
    tools = {"COMPUTE_SANITIZER": "no-sanitizer", "NCU": "no-ncu"}
    command = [SOURCE / "tests/gpu-check", "--simulated", "--build", build, "--logs", "logs", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | tools | variables)
    assert done.returncode == status, done.stdout + done.stderr
    if status == 2:
        return done.stderr
    summary = Path("logs/summary.md").read_text()
    assert summary in done.stdout
    return [line[2:-2].split(" | ") for line in summary.splitlines() if line.startswith("| ")][1:]


def script(path, text):
    path = Path(path).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("#!/bin/bash\n" + text)
    path.chmod(0o755)
    return str(path)


def build_with(invert):
    """A build whose invert-simulated is this script."""
    script("build/tests/invert-simulated", f"real={BUILD}/tests/invert-simulated\n{invert}")
    for name in "invert", "tests/quiver-bench-simulated", "tests/unit-tests-simulated":
        Path("build", name).symlink_to(BUILD / name)
    return "build"


@takes_long
def test_all_stages_pass_in_order_and_missing_tools_are_named(gauge):
    awkward = Path('a <"&"> b.lime')
    awkward.symlink_to(gauge)
    rows = gpu_check("--gauge", awkward, *HEAVY_QUARKS, status=0)
    stages = list(dict.fromkeys(row[0] for row in rows))
    assert stages == ["first", "bench", "job", "unit", "sanitizer", "profile", "shared", "node"]
    assert [row[1] for row in rows if row[2] != "passed"] == ["no-sanitizer", "no-ncu"]
    assert sum("GFLOP/s" in row[3] for row in rows) == 9 + 3 + 3 + 3 * 2
    assert "2 ranks on this GPU" in Path("logs/shared-multigrid--kappa-0-11.log").read_text()
    assert "sharing" not in Path("logs/node-2-GPUs--direct--multigrid.log").read_text()


@pytest.mark.parametrize("last_slice", ["$(awk '{print $1 * 1.0001}' <<<$last)", "nan", ""])
def test_a_wrong_correlator_fails(last_slice):
    build = build_with(f"""$real "$@" || exit
        [[ $4 == -o ]] || exit 0
        last=$(sed -n 's/.* \\(.*\\)<.prop_corr>/\\1/p' "$5")
        sed -i "s/ $last<.prop_corr>/ {last_slice}<\\/prop_corr>/" "$5"
        """)
    ((_, _, result, figures),) = gpu_check("first", status=1, build=build)
    assert result == "FAILED" and figures.endswith("by 1e-04" if "awk" in last_slice else "invalid numbers")


def test_a_table_of_correlators_is_compared_too(gauge):
    flags = ["--gauge", gauge, *HEAVY_QUARKS, "--correlators", "table.tsv"]
    build = build_with(
        f'exec {BUILD}/invert "${{@/cuda/cpu}}" | sed "s/^target: *\\(.*\\),/target: cuda (\\1),/"'
    )
    Path("table.tsv").write_text("t\tkappa=0.2\n0\t1\n")
    assert "no column kappa=0.1" in gpu_check("job", *flags, status=1, build=build)[0][3]
    columns = enumerate(zip(correlator("logs/cpu-heavy.xml"), correlator("logs/cpu-light.xml"), strict=True))
    lines = [f"{t}\t{light * (1.0001 if t == 4 else 1)}\t{heavy}" for t, (heavy, light) in columns]
    Path("table.tsv").write_text("\r\n".join(["t\tkappa=0.11\tkappa=0.1", *lines, "", ""]))
    rows = gpu_check("job", *flags, status=1, build=build)
    assert [row[2] for row in rows] == ["passed", "FAILED", *["passed"] * 5]


def test_a_hang_ends_with_its_stage():
    build = build_with('[[ $4 == -o ]] && exec sleep 100; exec $real "$@"')
    ((_, _, result, figures),) = gpu_check("first", "--limit", "2", status=1, build=build)
    assert result == "FAILED" and "out of time" in figures


def test_without_a_gpu_nothing_else_is_tried():
    ((stage, _, result, figures),) = gpu_check(status=1, QUIVER_SIMULATED_GPUS="0")
    assert (stage, result) == ("start", "FAILED") and "no GPU was found" in figures


def test_the_findings_of_the_tools_reach_the_table():
    sanitizer = script("sanitizer", '[[ $2 != initcheck ]] || { echo "= ERROR SUMMARY: 3 errors"; exit 1; }')
    ncu = script(
        "ncu",
        """case $2 in
        hop_* | staggered_hop | mobius_hop_interior | exponentiate)
            echo "  gpu__time_duration.sum   us   812.5" ;;
        dense) echo "==ERROR== ERR_NVGPUCTRPERM"; exit 1 ;;
        project) echo "==WARNING== No kernels were profiled." ;;
        *) exit 9 ;;
        esac""",
    )
    rows = gpu_check("sanitizer", "profile", status=1, COMPUTE_SANITIZER=sanitizer, NCU=ncu)
    assert [row[1].split(",")[0] for row in rows[:14] if row[2] == "FAILED"] == ["initcheck"] * 5
    assert [row[2] for row in rows[14:]] == ["passed", "skipped", "FAILED", "FAILED", *["passed"] * 3]
    assert rows[14][3].startswith("812.5 us")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["frist"], '"frist" is no option or stage'),
        (["--gauge", "nowhere"], "cannot read nowhere"),
        (["--light", "0,13"], '"0,13" is no number'),
        (["--gauge"], "--gauge lacks its value"),
        (["--build", "."], "invert-simulated is missing"),
    ],
)
def test_bad_usage_is_refused_before_any_work(arguments, message):
    assert message in gpu_check(*arguments, status=2)
    assert not Path("logs").exists()


def test_a_bare_gauge_file_and_a_table_from_numpy(gauge):
    Path("bare").write_bytes(lime_file({"ildg-binary-data": lime_field(gauge).tobytes()}))
    flags = ["job", "--gauge", "bare", "--lattice", *"4448", *HEAVY_QUARKS, "--correlators", "table"]
    build = build_with(
        f'exec {BUILD}/invert "${{@/cuda/cpu}}" | sed "s/^target: *\\(.*\\),/target: cuda (\\1),/"'
    )
    np.savetxt("table", [[0, 1, 1]], header="kappa=0.1 kappa=0.11")
    assert "3 columns for 2 headings" in gpu_check(*flags, status=1, build=build)[0][3]
    columns = range(8), correlator("logs/cpu-heavy.xml"), correlator("logs/cpu-light.xml")
    np.savetxt("table", np.transpose(columns), header="pions\nt kappa=0.100 kappa=0.11", footer="end")
    gpu_check(*flags, status=0, build=build)
    assert "four extents" in gpu_check("--gauge", "bare", "--lattice", "4", "4", "job", status=2)
