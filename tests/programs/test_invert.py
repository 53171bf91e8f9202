"""Jobs that succeed, and solves that do not."""

import os
import pty
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from formats import lime_field
from programs import (
    BICGSTAB,
    BUILD,
    chroma_job,
    correlator,
    erase_task,
    facts,
    invert,
    propagator_task,
    refusal,
    report,
    run,
    short_job,
    write_task,
)

QUICKSTART = Path(__file__).parents[2] / "inputs/quickstart.xml"


def test_quickstart_prints_its_choices_a_pion_and_timers_that_add_up():
    lines = run("invert", QUICKSTART, "-o", "report.xml").stdout.splitlines()
    assert lines[-1] == "QUIVER: ran successfully"
    for start in ("target:", "ranks:", "memory:", "solver:", "solved:", "pion:", "          iteration"):
        assert any(line.startswith(start) for line in lines)
    masses = [float(line.split()[2]) for line in lines if re.match(r" +[345] ", line)]
    assert len(masses) == 3 and all(0.3 < mass < 1.1 for mass in masses)
    assert float(report().findtext("Observables/w_plaq")) == pytest.approx(0.594, abs=0.004)
    *phases, wall = (float(timer.text) for timer in report().find("Timers"))
    assert sum(phases) == pytest.approx(wall, abs=1e-5)


def test_the_free_propagator_is_the_analytic_one():
    invert(
        """<invert><gauge generate="unit" lattice="4 6 4 8"/><source type="point" at="0 0 0 0"/>
        <action type="wilson" mass="0.3" xi0="2" nu="1.2" phases="0.5 0 0 0"/><solver tolerance="1e-13"/>
        </invert>""",
        "-o",
        "report.xml",
    )
    momenta = [
        np.pi * (2 * np.arange(n) + shift) / n for n, shift in zip((4, 6, 4, 8), (0.5, 0, 0, 1), strict=True)
    ]
    p, c = np.meshgrid(*momenta, indexing="ij"), (0.6, 0.6, 0.6, 1)
    parts = [0.3 + sum(c[mu] * (1 - np.cos(p[mu])) for mu in range(4))]
    parts += [c[mu] * np.sin(p[mu]) for mu in range(4)]
    denominator = sum(part**2 for part in parts)
    wanted = 12 * sum(abs(np.fft.ifftn(part / denominator)) ** 2 for part in parts).sum(axis=(0, 1, 2))
    assert correlator() == pytest.approx(wanted, rel=1e-10)


def test_both_dialects_give_the_same_propagator_and_report(gauge):
    invert(short_job(gauge, 'type="bicgstab"', 'propagator="short.lime"'), "-o", "report.xml")
    done = invert(chroma_job(gauge))
    assert done.stdout.endswith("CHROMA: ran successfully\nQUIVER: ran successfully\n")
    assert np.array_equal(lime_field("short.lime"), lime_field("prop.lime"))
    assert correlator("XMLDAT") == correlator()
    assert correlator() == pytest.approx(
        (abs(lime_field("prop.lime")) ** 2).sum(axis=(1, 2, 3, 4)), rel=1e-12
    )
    for root in (report(), report("XMLDAT")):
        assert root.findtext("Outcome/reason") == "success"
        assert root.findtext("Config_info/heatbath/beta") == "5.9"
        assert [float(e.text) <= 1e-12 for e in root.iter("resid")] == [True] * 12


@pytest.mark.parametrize(
    ("program", "ranks", "grid"),
    [
        ("invert", 2, "2 1 1 1"),
        ("invert", 4, ""),
        ("tests/invert-simulated", 1, ""),
        ("tests/invert-simulated", 2, "1 2 1 1"),
    ],
)
def test_ranks_and_devices_agree(gauge, program, ranks, grid):
    invert(short_job(gauge, output='propagator="alone.lime"'), "--backend", "scalar")
    done = invert(short_job(gauge), *(["-geom", *grid.split()] if grid else []), program=program, ranks=ranks)
    assert f"as a grid of {grid}" in done.stdout
    assert ("cuda (simulated" in done.stdout) == ("simulated" in program)
    assert abs(lime_field("prop.lime") - lime_field("alone.lime")).max() < 1e-11


def test_a_job_as_people_type_it_gives_the_same_bits(gauge):
    job = short_job(gauge, 'type="cg"')
    invert(job, "-o", "clean.xml")
    for old, new in [
        ('"clover"', '" Clover "'),
        ('"cg"', '"CG"'),
        ("1e-12", "1.0D-12"),
        ("1 2 3 5", "1, 2,3  5"),
        ("\n", "\r\n"),
    ]:
        job = job.replace(old, new)
    for encoding in ("utf-8-sig", "utf-16"):
        invert(job.encode(encoding), "-o", "report.xml", "--overwrite")
        assert correlator() == correlator("clean.xml")


INVERTERS = {
    "RsdCG MaxCG": "CG EIG_CG EIG_BiCG",
    "RsdBiCGStab MaxBiCGStab": "BICGSTAB IBICGSTAB BICRSTAB",
    "RsdMR MaxMR": "MR",
    "RsdTarget MaxIter": """RELIABLE_CG_MP_CLOVER RELIABLE_BICGSTAB_MP_CLOVER RELIABLE_IBICGSTAB_MP_CLOVER
        RICHARDSON_MP_CLOVER QUDA_CLOVER QUDA_WILSON QUDA_MULTIGRID_CLOVER QUDA_MULTIGRID_WILSON QPHIX_CLOVER
        QPHIX_CLOVER_ITER_REFINE_BICGSTAB FGMRESDR""",
    "Residual MaxIter": "QOP_CLOVER_MULTIGRID",
    "OuterSolverRsdTarget OuterSolverMaxIters": """MG_PROTO_CLOVER MG_PROTO_QPHIX_CLOVER
        MG_PROTO_QPHIX_EO_CLOVER""",
}


def test_every_inverter_of_chroma_is_mapped_and_logged(gauge):
    tasks, names = [], []
    for tags, kinds in INVERTERS.items():
        tolerance, limit = tags.split()
        for kind in kinds.split():
            steps = (
                3 if "MULTIGRID" in kind or "MG_" in kind else 1000
            )  # outer steps must not cap a Krylov solver
            solver = (
                f"<invType>{kind}_INVERTER</invType><{tolerance}>1e-9</{tolerance}><{limit}>{steps}</{limit}>"
            )
            tasks += [propagator_task(solver=solver), erase_task("prop")]
            names.append(f"{kind}_INVERTER")
    done = invert(chroma_job(gauge, *tasks))
    assert re.findall(r"(\w+) runs as .* 1e-09", done.stdout) == names
    assert [1e-12 < float(e.text) <= 1e-9 for e in report("XMLDAT").iter("resid")] == [True] * 12 * len(names)


@pytest.mark.parametrize("ranks", [1, 2])
def test_an_unconverged_solve_exits_3_and_keeps_earlier_propagators(gauge, ranks):
    hopeless = propagator_task("second", BICGSTAB.replace("1000", "4"))
    job = chroma_job(gauge, propagator_task(), write_task(), hopeless, write_task("second"))
    done = invert(job, ranks=ranks, status=3)
    assert len(re.findall(r"error: job.xml:\d+: the solve did not converge.* 4 iterations", done.stderr)) == 1
    assert sorted(os.listdir()) == ["XMLDAT", "job.xml", "prop.lime", "prop.lime.resume"]
    assert lime_field("prop.lime").any()
    assert report("XMLDAT").findtext("Outcome/reason") == "iteration-limit"


def test_a_stall_is_reported_and_leaves_an_old_propagator_alone(gauge):
    Path("prop.lime").write_text("earlier work")
    job = short_job(gauge).replace("1e-12", "1e-20")
    assert "stalled" in refusal(job, "--overwrite", "-o", "report.xml", status=3)
    assert report().findtext("Outcome/reason") == "stalled"
    assert Path("prop.lime").read_text() == "earlier work"


def test_a_dry_run_sizes_a_large_job_and_writes_nothing():
    job = """<invert><gauge generate="heatbath" lattice="96 96 96 96" beta="6" sweeps="9" seed="1"/>
        <action type="clover" mass="0.1" csw="1"/><source type="point" at="0 0 0 0"/>
        <solver type="bicgstab"/><output propagator="prop.h5"/></invert>"""
    memory = facts(
        invert(
            job,
            "--dry-run",
            "--ranks",
            1,
            "--memory",
            10**7,
            "-o",
            "report.xml",
            program="tests/invert-simulated",
        )
    )["memory"]
    on_host, on_gpu = (float(mebibytes) * 2**20 / 96**4 for mebibytes in re.findall(r"[\d.]+", memory))
    links, propagator = 576, 2304  # bytes of a site
    assert links <= on_host < 1.1 * links and 5 * propagator < on_gpu < 8 * propagator
    assert os.listdir() == ["job.xml"]


@pytest.mark.parametrize(("program", "mebibytes"), [("invert", 5), ("tests/invert-simulated", 3)])
def test_a_narrower_batch_fits_the_memory_and_gives_the_same_bits(gauge, program, mebibytes):
    assert "batch" not in facts(invert(short_job(gauge, output='propagator="wide.lime"'), program=program))
    found = facts(invert(short_job(gauge), "--memory", mebibytes, program=program))
    assert re.search("solved [2346] at a time", found["batch"])
    assert float(re.findall(r"[\d.]+", found["memory"])[-1]) <= mebibytes
    assert np.array_equal(lime_field("prop.lime"), lime_field("wide.lime"))


def test_a_job_that_outgrows_the_machine_is_refused():
    job = """<invert><gauge generate="unit" lattice="128 128 128 128"/>
        <action type="clover" mass="1" csw="1"/><source type="point" at="0 0 0 0"/></invert>"""
    if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") > 2**40:
        pytest.skip("this machine could hold it")
    assert re.search(r"needs \d+ bytes of host memory", refusal(job, status=1))


def test_a_terminal_gets_a_bar(gauge):
    Path("job.xml").write_text(short_job(gauge))
    reader, writer = pty.openpty()
    subprocess.run([BUILD / "invert", "job.xml"], stdout=writer, stderr=writer, check=True, timeout=300)
    os.write(writer, b"end")
    shown = b""
    while not shown.endswith(b"end"):
        shown += os.read(reader, 4096)
    assert re.search(rb"\[[# ]{30}\] iteration \d+, residual \S+\r\x1b\[K", shown)


@pytest.mark.parametrize("ranks", [1, 2])
def test_the_example_client_finds_the_free_propagator(ranks):
    p = np.meshgrid(*[2 * np.pi * np.arange(8) / 8] * 3, np.pi * (2 * np.arange(16) + 1) / 16)
    mass = 0.1 + sum(1 - np.cos(k) for k in p)
    wanted = np.mean(mass / (mass**2 + sum(np.sin(k) ** 2 for k in p)))
    assert float(run("examples/solve", ranks=ranks).stdout.split()[2]) == pytest.approx(wanted, abs=1e-9)
