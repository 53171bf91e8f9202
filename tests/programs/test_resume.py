"""Stops, kills, --resume and --verify. QUIVER_KILLS and QUIVER_STRIDE make the random tests thorough."""

import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import chroma_xml as cx
import h5py
import pytest
from formats import lime_records, matrices
from programs import BUILD, correlator, facts, generate, invert, refusal, report, run, short_job
from stepping import held_at


def start(*arguments, ranks=1):
    command = [*(["mpirun", "-n", str(ranks)] if ranks > 1 else []), BUILD / "invert", "job.xml", *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def ranks_of(process):
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    return [int(child) for child in children] if process.args[0] == "mpirun" else [process.pid]


def stop(job, *arguments, at="iteration", number=signal.SIGUSR1, **options):
    Path("job.xml").write_text(job)
    with held_at(at, [BUILD / "invert", "job.xml", *arguments], status=4, **options) as last_rank:
        os.kill(last_rank, number)
    assert f"stopped early on {number.name}" in Path("errors").read_text()
    Path("errors").unlink()


def iterations(path):
    return sum(int(each.text) for each in report(path).iter("ncg_had"))


@pytest.mark.parametrize(
    ("method", "ranks", "later_ranks"), [("bicgstab", 2, 1), ("cg", 1, 2), ("schwarz", 1, 1)]
)
def test_a_solve_stopped_halfway_goes_on_from_there(gauge, method, ranks, later_ranks):
    job = short_job(gauge, f'type="{method}"').replace("0.125", "0.133")
    invert(job.replace("prop.lime", "whole.lime"), "-o", "whole.xml")
    stop(job, "-o", "first.xml", ranks=ranks)
    assert report("first.xml").findtext("Outcome/reason") == "stopped" and not Path("prop.lime").exists()
    assert "other inputs" in refusal(job.replace("0.133", "0.132"), "--resume")
    invert(job, "--resume", "-o", "second.xml", ranks=later_ranks)
    assert iterations("first.xml") + iterations("second.xml") <= 1.3 * iterations("whole.xml")
    assert iterations("second.xml") < 0.85 * iterations("whole.xml")
    assert abs(matrices("prop.lime") - matrices("whole.lime")).max() < 1e-11
    assert not list(Path().glob("prop.lime.*"))


@pytest.mark.parametrize(
    ("solver", "flags"), [('type="multigrid" spins="upper"', []), ('stop="slices"', ["--memory", "6"])]
)
def test_other_solves_resume_too(gauge, solver, flags):
    job = short_job(gauge, solver).replace("1e-12", "1e-14")
    invert(job.replace("prop.lime", "whole.lime"))
    stop(job, *flags, number=signal.SIGTERM)
    assert "resumed:" in invert(job, "--resume").stdout
    assert abs(matrices("prop.lime") - matrices("whole.lime")).max() < 1e-9


def numbers(tag):
    return [float(each.text) for group in report("XMLDAT").iter(tag) for each in group.iterfind("elem/*")]


def test_a_chroma_job_keeps_its_spectra_and_its_unwritten_propagators(gauge):
    tasks = [cx.source()]
    for name, mass in ("a", 0.3), ("b", 0.2), ("c", -0.2):
        tasks += [cx.propagator(cx.clover(mass, 1.0), name), cx.sink(prop=name, name=f"sink_{name}")]
        tasks += [cx.spectrum(("sink_a", "sink_a"))] * (name == "a")
    job = cx.job(gauge, *tasks, cx.spectrum(("sink_b", "sink_c"), ("sink_c", "sink_c")))
    invert(job)
    whole = numbers("mesprop")
    stop(job, "-o", "first.xml", at="solver:", count=3)
    Path("XMLDAT").unlink()
    output = invert(job, "--resume").stdout
    assert [output.count(word) for word in ("resumed:", "solver:")] == [2, 1]
    assert numbers("mesprop") == pytest.approx(whole, rel=1e-7, abs=1e-11)
    assert "3 of 3 solves need no more work" in invert(job, "--resume").stdout
    assert numbers("mesprop") == pytest.approx(whole, rel=1e-7, abs=1e-11)
    assert sorted(os.listdir()) == ["XMLDAT", "first.xml", "job.xml"]


def campaign(gauge):
    return f"""<invert><gauge file="{gauge}"/><action type="clover" kappa="0.12 0.125" csw="1.5"/>
    <source type="point" at="0 0 0 0"/><source type="wall" slice="2"/><spectrum file="hadrons.h5"/>
    <output propagator="p.{{source}}.{{mass}}.lime"/><output links="u.nersc"/>
    <output propagator="p.{{source}}.{{mass}}.h5" precision="single"/></invert>"""


def test_a_time_limit_stops_a_job_that_a_longer_one_finishes(gauge):
    job = short_job(gauge)
    assert "stopped early for the time limit" in invert(job, "--time-limit", "1e-3", status=4).stderr
    assert "needs positive seconds" in refusal(job, "--time-limit", "1:2:3:4")
    invert(job, "--resume", "--time-limit", "1-00:00:00")
    invert(job, "--verify")


def test_random_kills_end_in_verified_results(gauge):
    choose, job = random.Random(1), campaign(gauge)
    began = time.monotonic()
    invert(job, "-o", "report.xml")
    seconds, names, whole = time.monotonic() - began, sorted(os.listdir()), correlator()
    kills = int(os.environ.get("QUIVER_KILLS", "4"))
    while kills > 0:
        for name in set(names) - {"job.xml"}:
            Path(name).unlink()
        for _ in range(2):
            with start("--resume", "-o", "report.xml", ranks=choose.choice([1, 2])) as process:
                process.stdout.readline()
                victims = ranks_of(process)
                try:
                    process.wait(choose.uniform(0, seconds / 2))
                except subprocess.TimeoutExpired:
                    subprocess.run(["kill", "-KILL", *map(str, victims)], capture_output=True)
                kills -= process.wait() != 0
            found = set(os.listdir()) & set(names)
            assert all(matrices(name).any() for name in found if name.startswith("p."))
            assert "report.xml" not in found or report().find("Outcome") is not None
            assert "u.nersc" not in found or run("quiver-gauge", "info", "u.nersc")
        assert "warning" not in invert(job, "--resume", "-o", "report.xml").stderr
        assert invert(job, "--verify").stdout.count("verified:") == 13
        assert sorted(os.listdir()) == names and correlator() == pytest.approx(whole, rel=1e-8)
        assert len(report().findall(".//hadspec/Wilson_hadron_measurements")) == 4


def flip_a_bit(path):
    data = bytearray(Path(path).read_bytes())
    data[len(data) // 2] ^= 16
    Path(path).write_bytes(data)


def test_resume_and_verify_tell_sound_damaged_missing_and_foreign_results(gauge):
    job = campaign(gauge)
    invert(job, "-o", "report.xml")
    results, whole = Path("report.xml").read_bytes(), matrices("p.2.0.12.lime")
    assert "as its precision allows" in invert(job, "--verify", "-o", "report.xml", ranks=2).stdout
    for old, new in ("1.5", "1.4"), ('slice="2"', 'slice="3"'), ("<gauge", '<gauge reunitarise="true"'):
        assert "made from other inputs" in refusal(job.replace(old, new), "--resume", "-o", "report.xml")
    assert "8 have too large a residual" in invert(job.replace("1.5", "1.499"), "--verify", status=3).stderr
    assert Path("report.xml").read_bytes() == results

    flip_a_bit("p.2.0.12.lime")
    Path("p.1.0.125.h5").unlink()
    with h5py.File("hadrons.h5", "a") as file:
        file["links/1/0.12/point/mesons"][0, 0, 0] = 1
    assert "3 are missing, damaged" in invert(job, "--verify", status=2).stderr
    done = invert(job, "--resume", "-o", "report.xml")
    assert done.stdout.count("wrote:") == 3 and done.stdout.count("solver:") == 1
    assert done.stderr.count("it is made again") == 2
    assert abs(matrices("p.2.0.12.lime") - whole).max() < 1e-8
    invert(job, "--verify")

    done = invert(
        job.replace("0.12 ", "0.11 0.12 ").replace("<spectrum", '<solver type="cg"/><spectrum'), "--resume"
    )
    assert "4 of 6 solves need no more work" in done.stdout
    invert(job.replace("1.5", "1.4"), "--resume", "--overwrite")
    invert(job.replace("1.5", "1.4"), "--verify")


def test_resume_knows_a_gauge_file_by_its_contents(gauge):
    shutil.copy(gauge, "links")
    job = short_job("links").replace("1e-12", "1e-3")
    invert(job)
    assert "1 of 1 solves" in invert(job.replace("links", str(gauge)), "--resume").stdout
    generate("other", "4 4 4 8", seed=2)
    Path("other").replace("links")
    assert "other inputs" in refusal(job, "--resume")
    invert(job, "--verify", status=3)


def test_a_job_keeps_its_digest_in_every_version():
    job = short_job("").replace('file=""', 'generate="unit" lattice="4 4 4 8"').replace("1e-12", "1e-2")
    invert(job)
    assert b"<inputs>5b110b682178f4d7</inputs>" in lime_records("prop.lime")["scidac-file-xml"]


@pytest.mark.parametrize(
    "solve",
    [
        '<action type="wilson" mass="1" open-time="true"/><source type="z2" seed="1" dilution="spin"/>',
        '<action type="wilson" mass="1"/><source type="wall" slice="1"/><solver spins="lower"/>',
    ],
)
def test_verify_looks_at_the_columns_and_slices_that_were_solved_for(gauge, solve):
    job = f'<invert><gauge file="{gauge}"/>{solve}<output propagator="p" format="usqcd"/></invert>'
    invert(job)
    assert float(facts(invert(job, "--verify"))["verified"].split()[-1]) <= 1e-10
    invert(job.replace('mass="1"', 'mass="1.00001"'), "--verify", status=3)


@pytest.mark.parametrize("flags", [[], ["--resume"], ["--verify"]])
def test_a_failed_allocation_anywhere_ends_every_rank_and_leaks_nothing(flags):
    generate("cfg.lime", "2 2 2 4")
    job = """<invert><gauge pattern="cfg*"/><action type="clover" mass="3 4" csw="1">
        <links type="stout" rho="0.1" steps="1"/></action>
        <source type="shell" at="0 0 0 0" width="1" steps="2"/><solver tolerance="1e-2" stop="slices"/>
        <sink type="wall"/><spectrum file="hadrons.h5" baryons="none"/>
        <output propagator="{mass}.h5"/><output source="b.lime"/></invert>"""
    invert(job, "--backend", "scalar")
    stride = int(os.environ.get("QUIVER_STRIDE", "997" if not flags else "307"))
    arguments = stride, stride // 3, "job.xml", *flags
    done = run("tests/failing-allocations", *arguments, ranks=2, timeout=300 + 3600 / stride)
    assert int(facts(done)["failures"]) >= 10
    assert int(facts(done)["harmless"]) <= (
        0 if flags else 10
    )  # the spare copy's tables, as they are read back
    assert not list(Path().glob("*partial*"))
