"""Whole jobs on the simulated device: what they count, and that every kernel is clean under the trace."""

import re
import subprocess
from collections import Counter
from pathlib import Path

import chroma_xml as cx
import numpy as np
import pytest
from formats import lime_file
from programs import BUILD, SOURCE, facts, invert, report, run, short_job
from test_chroma_sources import Z2_WALL, ZN_NOISE


def test_the_report_and_the_log_count_launches_waits_and_copies(gauge, monkeypatch):
    monkeypatch.setenv("QUIVER_SIMULATED_PROFILE", "kernels.tsv")
    done = invert(short_job(gauge), "-o", "report.xml", program="tests/invert-simulated")
    job, solve = (
        {each.tag: int(each.text) for each in report().find(path) if each.text.isdigit()}
        for path in ("Device", ".//Communication")
    )
    assert job["launches"] == sum(kernel_launches().values())
    assert re.findall(r"\d+", facts(done)["device"]) == [str(count) for count in job.values()]
    assert list(job) == ["launches", "host_waits", "bytes_to_device", "bytes_to_host"]
    propagator_bytes = 4 * 4 * 4 * 8 * 144 * 16
    link_bytes = propagator_bytes / 4
    assert propagator_bytes < job["bytes_to_host"] < 1.5 * propagator_bytes  # for its file
    assert link_bytes < job["bytes_to_device"] < 1.5 * link_bytes
    iterations = max(int(each.text) for each in report().iter("n_count"))
    assert iterations / 8 < solve["host_waits"] < min(iterations, job["host_waits"])
    assert 5 * iterations < solve["launches"] < job["launches"]
    assert re.findall(r"\d+", facts(done)["kernels"]) == [str(solve["launches"]), str(solve["host_waits"])]


def test_a_solves_counts_leave_out_multigrids_setup(gauge):
    launches = []
    for rounds in 1, 3:
        job = short_job(gauge, f'type="multigrid" vectors="6" setup-rounds="{rounds}" max-iterations="1"')
        invert(job, "-o", "report.xml", program="tests/invert-simulated", status=3)
        launches.append([int(each.text) for each in report().iter("launches")])
    (solve, whole), (solve_after_more, whole_after_more) = launches
    assert whole_after_more - whole > 10 * abs(solve_after_more - solve) and solve < whole / 2


def test_an_outer_iteration_of_three_levels_has_few_launches_and_waits():
    """Both grow with the coarse iterations. A light quark on 16^3x32 takes under twice these limits."""
    job = """<invert><gauge generate="heatbath" lattice="8 4 4 8" beta="6" sweeps="10" seed="1"/>
      <action type="clover" kappa="0.13" csw="1.769"/><source type="point" at="0 0 0 0"/>
      <solver type="multigrid" levels="3" block="2 2 2 2" coarse-block="2 1 1 2"
        vectors="6" setup-rounds="1" tolerance="1e-8"/></invert>"""
    invert(job, "-o", "report.xml", program="tests/invert-simulated")
    iterations = max(int(each.text) for each in report().iter("n_count"))
    launches, waits = (
        int(report().findtext(f".//Communication/{name}")) for name in ("launches", "host_waits")
    )
    assert iterations > 5 and launches <= 100 * iterations and waits <= 6 * iterations


@pytest.mark.parametrize(
    ("ranks", "rest", "batches"),
    [
        pytest.param(2, "", 1, id="over NCCL"),
        pytest.param(1, '<eigenspace vectors="4" tolerance="1e-4"/>', 1, id="deflated"),
        pytest.param(1, '<solver multi-mass="true"/>', 3, id="multi-mass, which takes one colour at a time"),
    ],
)
def test_staggered_cg_waits_less_than_every_second_iteration(gauge, ranks: int, rest: str, batches: int):
    job = f"""<invert><gauge file="{gauge}"/><action type="hisq" mass="0.1 0.11"/>{rest}
      <source type="point" at="0 0 0 0"/></invert>"""
    invert(job, "-o", "report.xml", program="tests/invert-simulated", ranks=ranks)
    solve = report().find(".//Communication/..")
    iterations = batches * max(int(each.text) for each in solve.iter("n_count"))
    assert 0 < int(solve.findtext("Communication/host_waits")) < iterations / 2


def test_a_cpu_job_reports_no_device(gauge):
    done = invert(short_job(gauge), "--backend", "cpu", "-o", "report.xml")
    assert report().find(".//launches") is None and "device" not in facts(done)


def kernel_launches():
    launches = Counter()
    for line in Path("kernels.tsv").read_text().splitlines():
        file, name, bits, count, *_ = line.split("\t")
        launches[file, name, int(bits)] += int(count)
    return launches


def traced_job(solver, rest='<action type="clover" mass="1" csw="1"/><source type="z2" seed="1"/>'):
    return f"""<invert><gauge generate="heatbath" lattice="2 4 4 8" beta="6" sweeps="1" seed="1"/>{rest}
      <solver tolerance="1e-2" {solver}/></invert>"""


HADRONS = """<action type="clover" mass="1" csw="1"><links type="ape" steps="1" weight="2"/></action>
  <source type="shell" at="1 1 1 1" width="1" steps="2"><links type="stout" rho="0.1" steps="1"/></source>
  <sink type="wall"/><spectrum momentum-squared="1" currents="true"/>
  <output links="links.lime"/>"""
THREE_POINT = """<action type="wilson" mass="99"/><source type="point" at="1 1 1 1"/>
  <sink type="shell" width="0.5" steps="1"/><three-point hadron="pion" separations="1" file="3pt.h5"/>
  <three-point hadron="nucleon" quarks="d" separations="1" file="3pt.h5"/>"""
UNIT_LINKS = '<gauge generate="unit" lattice="2 4 4 8"/>'
WRITTEN = f"""<invert>{UNIT_LINKS}<action type="wilson" mass="99"/><source type="wall" slice="0"/>
  <solver tolerance="1e-2" stop="slices"/><output propagator="p.lime"/></invert>"""
READ = f'<invert>{UNIT_LINKS}<propagator file="p.lime"/><spectrum/></invert>'
FLOWED = """<invert><gauge generate="heatbath" lattice="2 2 4 4" beta="6" sweeps="1" seed="1"/>
  <gauge-fix type="coulomb" tolerance="0.1"/><flow time="0.02"/></invert>"""
NOISE = """<action type="wilson" mass="99"/><source type="wall" slice="0" momentum="0 1 0"/>
  <loops hits="1" seed="1" file="noise.h5"/><one-end hits="1" seed="1" slice="1" file="noise.h5"/>"""
CHROMAS_NOISE = cx.job("", Z2_WALL, ZN_NOISE.replace("src", "other"), lattice="2 4 4 8").replace(
    "SZINQIO", "UNIT"
)
STAGGERED = """<action type="hisq" mass="30 40"/><source type="wall" slice="0" momentum="0 1 0"/>
  <spectrum/><output propagator="hisq.{source}.{mass}.lime"/>"""
STAGGERED_FILE = '<action type="staggered" mass="30"/><source type="file" file="hisq.1.30.lime"/>'
ASQTAD = '<action type="asqtad" mass="30" u0="1"/><source type="z2" seed="1" slice="0"/>'
MOBIUS = '<action type="mobius" mass="1" m5="0.1" ls="4" b="0.05" c="0.02"/><source type="z2" seed="1"/>'
EXPONENTIAL = '<action type="clover" mass="9" csw="1" exponential="true"/><source type="z2" seed="1"/>'
MULTIGRID = 'type="multigrid" vectors="6" setup-rounds="1" sweeps="1"'


def mobius_jobs() -> list[str]:
    """Links outside SU(3) cannot be packed, and take other kernels."""
    links = np.tile(0.9 * np.eye(3), (2 * 4 * 4 * 8 * 4, 1)).astype(">c16")
    Path("shrunk").write_bytes(lime_file({"ildg-binary-data": links.tobytes()}))
    shrunk = '<gauge file="shrunk" lattice="2 4 4 8" links="any"/>'
    packed = [traced_job(f'precision="{each}"', MOBIUS) for each in ("single", "half")]
    return packed + [re.sub("<gauge .*?/>", shrunk, each) for each in packed]


def test_every_kernel_runs_without_a_race_or_a_bad_access(monkeypatch):
    monkeypatch.setenv("QUIVER_SIMULATED_PROFILE", "kernels.tsv")
    jobs = [traced_job('type="cg"', HADRONS)]
    jobs += [WRITTEN, READ]
    jobs += [FLOWED]
    jobs += [traced_job('type="bicgstab"', THREE_POINT)]
    jobs += [traced_job('type="bicgstab"', NOISE), CHROMAS_NOISE]
    jobs += [traced_job(f'type="bicgstab" precision="{each}"') for each in ("double", "single", "half")]
    jobs += [
        traced_job(f'{kind} precision="{each}"')
        for each in ("single", "half")
        for kind in (MULTIGRID, 'type="schwarz"')
    ]
    jobs += [traced_job('precision="double" multi-mass="true"', STAGGERED)]
    jobs += [traced_job('precision="half"', ASQTAD), traced_job('precision="single"', STAGGERED_FILE)]
    jobs += [
        traced_job(
            'multi-mass="true"', '<action type="staggered" mass="9 10"/><source type="point" at="0 0 0 0"/>'
        )
    ]
    jobs += mobius_jobs()
    jobs += [traced_job('type="bicgstab"', EXPONENTIAL)]
    for seed, job in enumerate(jobs):
        monkeypatch.setenv("QUIVER_SIMULATED_SEED", str(seed))
        invert(job, "-o", "/dev/null", program="tests/invert-traced", ranks=2)
    # Callers' arrays, shifts, large aggregates, and the basis of the eigensolver.
    for beyond_jobs in (
        "zeros_replace*",
        "multi_shift_cg_solves_a_dense*",
        "restriction_*",
        "noise_of_colour*",
        "a_shared_basis*",
    ):
        command = [BUILD / "tests/unit-tests-traced", "--only", beyond_jobs, "cuda"]
        subprocess.run(command, check=True, capture_output=True)
    # The algebra of quiver.h.
    run("tests/unit-tests-traced", "--only", "products_and_shifts*", "cuda", ranks=2)
    launches = {key: count for key, count in kernel_launches().items() if key[0] != "specimens.cu"}
    for_cpus = {"cell_kernels.c", "dense_cpu_kernels.c", "integer_kernels.c"}
    sources = [path for path in SOURCE.glob("[!bt]*/**/*_kernels.c") if path.name not in for_cpus]
    defined = {
        (path.name, name + suffix)
        for path in sources
        for macro, name in re.findall(r"^(COLUMN_|LEAN_|QUARK_)?KERNEL\((\w+)", path.read_text(), re.M)
        for suffix in (["", "_colours"] if macro == "QUARK_" else [""])
    }
    assert {key[:2] for key in launches} == defined - {("hop_kernels.c", "hop_batch")}
    # Multigrid has no double precision and inverts in single, but these share a file with kernels that do.
    unused = {
        *(
            ("square_kernels.c", name, 16)
            for name in ("unit_columns", "eliminate", "lift_diagonal", "cholesky")
        ),
        ("hop_kernels.c", "one_direction", 64),
        ("hop_kernels.c", "staggered_narrow", 64),  # a copy in double precision shares the links
    }
    assert {key for key, count in launches.items() if not count} == unused


# Faults in lib/device/kernel_cuda.cuh, as (right, wrong, what the test of sums then says).
PLANTED = {
    "none": ("int is_last", "int is_last", "OK ] a_short_sum"),
    "shuffle distance": ("fold<SUMS, WARP / 2>", "fold<SUMS, WARP / 4>", "FAILED  ] a_short_sum"),
    "lost increment": ("if (lane == 0)", "if (lane == 0 && node != 5)", "FAILED  ] a_short_sum"),
    "no release": ("= release_and_increment(", "= atomicInc(", "a race"),
    "one tree for all columns": ("+ thread.slot) * launch->tree.nodes;", ") * launch->tree.nodes;", "a race"),
}


@pytest.mark.parametrize("fault", PLANTED)
def test_a_planted_fault_fails_the_test_of_sums(fault):
    right, wrong, symptom = PLANTED[fault]
    text = (SOURCE / "lib/device/kernel_cuda.cuh").read_text()
    assert text.count(right) == 1
    Path("lib/device").mkdir(parents=True)
    Path("lib/device/kernel_cuda.cuh").write_text(text.replace(right, wrong))
    subprocess.run(["make", "-s", "-C", BUILD, "planted-fault", f"PLANTED={Path.cwd()}"], check=True)
    command = ["./unit-tests", "--only", "a_short_sum_is_right", "cuda"]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == (right != wrong) and symptom in done.stdout, done.stdout
