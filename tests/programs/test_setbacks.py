"""What a job keeps, and how it goes on, when a signal, a limit or a bad gauge field gets in its way."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import chroma_xml as cx
import pytest
from programs import BUILD, SOURCE, correlator, generate, invert, refusal, report, short_job
from test_resume import flip_a_bit, iterations, stop


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP, signal.SIGXCPU, signal.SIGPIPE])
def test_other_signals_save_the_work_too(gauge, number):
    stop(short_job(gauge), number=number)
    assert "resumed:" in invert(short_job(gauge), "--resume").stdout


def test_saved_work_is_found_after_the_job_was_edited(gauge):
    job = short_job(gauge, 'max-iterations="500"').replace('<output propagator="prop.lime"/>', "")
    stop(job, "-o", "report.xml")
    assert "resumed:" not in invert(job.replace("0.125", "0.124"), "--resume").stdout
    assert "resumed:" in invert(job.replace("500", "900"), "--resume", "-o", "report.xml").stdout

    job = short_job(gauge, output='propagator="{mass}.lime"').replace('kappa="0.125"', 'mass="0.1"')
    stop(job)
    assert "resumed:" in invert(job.replace('"0.1"', '"0.05 0.1 0.2"'), "--resume").stdout
    assert not list(Path().glob("*.resume"))


def test_a_solve_at_its_limit_of_iterations_is_saved(gauge):
    invert(short_job(gauge, output='propagator="whole.lime"'), "-o", "whole.xml")
    invert(short_job(gauge, 'max-iterations="16"'), status=3)
    invert(short_job(gauge), "--resume", "-o", "report.xml")
    assert iterations("report.xml") < iterations("whole.xml") - 12 * 8
    assert correlator() == pytest.approx(correlator("whole.xml"), rel=1e-9)


@pytest.mark.parametrize("method", ["bicgstab", "multigrid"])
def test_a_time_limit_below_the_set_up_still_ends(method):
    job = f"""<invert><gauge generate="heatbath" lattice="4 4 4 4" beta="6" sweeps="3" seed="1"/>
        <action type="wilson" mass="0"/><source type="point" at="0 0 0 0"/>
        <solver type="{method}" tolerance="1e-8" spins="upper"/><output propagator="p.lime"/></invert>"""
    Path("job.xml").write_text(job)
    command = [BUILD / "invert", "job.xml", "--resume", "--time-limit", "1e-4"]
    statuses = [4]
    while statuses[-1] == 4 and len(statuses) < 12:
        statuses.append(subprocess.run(command, capture_output=True).returncode)
    assert statuses[1] == 4 and statuses[-1] == 0
    invert(job, "--verify")


@pytest.mark.parametrize("ranks", [1, 2])
def test_bad_gauge_fields_do_not_keep_a_campaign_from_the_others(ranks):
    generate("good", "2 2 2 4")
    for n in range(1, 7):
        shutil.copy("good", f"cfg{n}.lime")
    os.truncate("cfg1.lime", 100)
    flip_a_bit("cfg2.lime")
    flip_a_bit("cfg5.lime")
    job = """<invert><gauge pattern="cfg*.lime"/><action type="wilson" mass="1 2"/>
        <source type="wall" slice="0"/><output propagator="p.{cfg}.{mass}.h5"/></invert>"""
    for _ in range(2):
        done = invert(job, "--resume", "-o", "report.xml", status=2, ranks=ranks)
        assert "3 of 6 gauge fields are not done: cfg1, cfg2, cfg5" in done.stderr
        assert {name.split(".")[1] for name in os.listdir() if name.endswith(".h5")} == {
            "cfg3",
            "cfg4",
            "cfg6",
        }
        assert len(report().findall("InlineObservables/elem/propagator")) == 6
    assert "solver:" not in done.stdout
    for n in 1, 2, 5:
        shutil.copy("good", f"cfg{n}.lime")
    assert "6 of 12 solves" in invert(job, "--resume", "-o", "report.xml").stdout
    assert invert(job, "--verify").stdout.count("verified:") == 12


def test_nor_does_a_field_on_which_a_solve_fails(gauge):
    job = f"""<invert><gauge generate="unit" lattice="4 4 4 8"/><gauge file="{gauge}"/>
        <action type="wilson" mass="0" boundary="1 1 1 1"/><source type="wall" slice="0"/>
        <solver max-iterations="100" tolerance="1e-6"/><output propagator="{{cfg}}.h5"/></invert>"""
    assert "1 of 2 gauge fields is not done: unit" in invert(job, status=3).stderr
    assert Path("links.h5").exists() and not Path("unit.h5").exists()


@pytest.mark.parametrize(("cause", "requeues"), [("for the time limit", True), ("on SIGUSR1", False)])
def test_a_batch_script_requeues_for_the_time_limit_alone(cause, requeues):
    stand_ins = {
        "invert": f"echo progress; echo 'invert: error: stopped early {cause}' >&2; exit 4",
        "squeue": "echo 10:00",
        "scontrol": 'echo "$@" > asked',
    }
    for name, script in stand_ins.items():
        Path(name).write_text(f"#!/bin/sh\n{script}\n")
        Path(name).chmod(0o755)
    settings = {"QUIVER_LAUNCHER": "env", "QUIVER_REQUEUE": "1", "QUIVER_BUILD": ".", "SLURM_JOB_ID": "7"}
    done = subprocess.run(
        ["bash", SOURCE / "inputs/batch/body.sh", "job.xml"],
        capture_output=True,
        text=True,
        env=os.environ | settings | {"PATH": f"{Path.cwd()}:{os.environ['PATH']}"},
    )
    assert (done.returncode, done.stdout) == (4, "progress\n") and cause in done.stderr
    assert Path("asked").exists() == requeues


@pytest.mark.parametrize("flags", [[], ["--resume"]])
def test_jobs_on_one_hdf5_file_leave_each_others_saved_work(gauge, flags):
    def job(mass):
        write = cx.file_task("HDF5_WRITE", "prop", "all.h5", path="/", obj_name=f"m{mass}")
        return cx.job(gauge, cx.source(), cx.propagator(cx.clover(mass)), write)

    stop(job(0.1), "-o", "first.xml", at=r"iteration \d")
    assert not invert(job(2), *flags).stderr
    assert "resumed:" in invert(job(0.1), "--resume", "-o", "first.xml").stdout
    assert not list(Path().glob("*.resume"))


@pytest.mark.parametrize("change", ["the first is removed", "the second is cut short"])
def test_a_campaigns_saved_work_outlasts_a_change_of_its_fields(change):
    for n in 1, 2, 3:
        generate(f"cfg{n}.lime", "4 4 4 4", sweeps=2, seed=n)
    job = """<invert><gauge pattern="cfg*.lime"/><action type="wilson" mass="0"/>
        <source type="wall" slice="0"/><output propagator="p.{cfg}.lime"/></invert>"""
    stop(job, at="solver:", count=2)
    if change == "the first is removed":
        Path("cfg1.lime").unlink()
    else:
        shutil.copy("cfg2.lime", "backup")
        os.truncate("cfg2.lime", 100)
        invert(job, "--resume", status=2)
        assert Path("p.cfg3.lime").exists()
        shutil.copy("backup", "cfg2.lime")
    assert "resumed:" in invert(job, "--resume").stdout and not list(Path().glob("*.resume"))


def test_a_job_that_stores_nothing_of_its_solves_prints_them_and_ends(gauge):
    job = short_job(gauge, output='source="b.lime"').replace("0.125", "0.1 0.11")
    invert(job, "--resume", "--time-limit", "1e-4", status=4)
    assert invert(job, "--resume", "--time-limit", "1e-4").stdout.count("pion:") == 2


def test_a_job_that_only_just_fits_the_memory_can_be_resumed(gauge):
    def needs(*flags):
        return int(
            re.search(r"needs (\d+) bytes", refusal(short_job(gauge), "--memory", 1, *flags, status=1))[1]
        )

    fresh = needs()
    stop(short_job(gauge))
    assert needs("--resume") <= fresh
