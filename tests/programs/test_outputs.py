"""One owner for each output, and nothing lost: to another job, a kill, a typo or a link."""

import os
import random
import resource
import shutil
import signal
import stat
import subprocess
import time
from pathlib import Path

import chroma_xml as cx
import h5py
import pytest
from formats import hdf5_field, lime_file, lime_records, matrices
from programs import BUILD, facts, generate, invert, refusal, report, run, short_job
from stepping import held_at


def adding_job(gauge, *names, path="all.h5"):
    writes = [cx.file_task("HDF5_WRITE", "src", path, path="/", obj_name=name) for name in names]
    return cx.job(gauge, cx.source(), *writes)


def sources_in(path):
    with h5py.File(path) as file:
        names = {name for name in file if not name.startswith(".")}
    assert all(abs(hdf5_field(path, name)).sum() == 12 for name in names)
    return names


def quick_job(gauge, **options):
    return short_job(gauge, **options).replace("1e-12", "1e-4")


@pytest.mark.parametrize("rival", ["short", "chroma", "report", "quiver-gauge"])
def test_a_second_job_on_an_output_is_refused_before_its_work(gauge, rival):
    Path("first.xml").write_text(quick_job(gauge, output='propagator="all.h5"'))
    Path("link.h5").symlink_to("all.h5")
    with held_at("gauge:", [BUILD / "invert", "first.xml", "-o", "first.out"]):
        if rival == "quiver-gauge":
            done = run(rival, "convert", gauge, "all.h5", "--overwrite", status=2)
        elif rival == "report":
            done = invert(quick_job(gauge), "-o", "first.out", status=2)
        else:
            job = (
                adding_job(gauge, "b")
                if rival == "chroma"
                else quick_job(gauge, output='propagator="link.h5"')
            )
            done = invert(job, "--overwrite", status=2)
        assert "another job" in done.stderr and "gauge:" not in done.stdout
    assert matrices("all.h5").any() and report("first.out").findtext("Outcome/status") == "0"
    assert not list(Path().glob(".*"))


def claim_from_elsewhere(name, age):
    claim = Path(".quiver-claim-00000000-1-1")
    claim.write_bytes(b"node7\0" + name.encode() + b"\0")
    os.utime(claim, (time.time() - age,) * 2)
    return claim


def test_a_claim_from_another_node_counts_as_long_as_it_is_touched(gauge):
    claim = claim_from_elsewhere("prop.lime", age=0)
    Path("job.xml").write_text(quick_job(gauge))
    with subprocess.Popen(
        [BUILD / "invert", "job.xml"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as job:
        while job.poll() is None:
            claim.touch()
            time.sleep(0.1)
        assert job.returncode == 2 and b"another job, on node7, is writing prop.lime" in job.stderr.read()
    claim_from_elsewhere("prop.lime", age=600)
    Path("prop.lime.partial-0123abcd").touch()
    invert(quick_job(gauge))
    assert sorted(os.listdir()) == ["job.xml", "prop.lime"]


def test_a_job_that_has_lost_its_claim_replaces_nothing(gauge):
    Path("job.xml").write_text(quick_job(gauge))
    with held_at("gauge:", [BUILD / "invert", "job.xml"], status=2):
        next(Path().glob(".quiver-claim-*")).unlink()
        Path("prop.lime").write_text("another's result")
    assert Path("prop.lime").read_text() == "another's result" and list(Path("prop.lime.resume").iterdir())


def test_jobs_that_add_to_one_file_under_random_kills_lose_nothing(gauge):
    choose, kept = random.Random(2), set()
    invert(adding_job(gauge, "first"))
    for round_ in range(int(os.environ.get("QUIVER_KILLS", "2"))):
        jobs = {}
        for n in range(8):
            names = tuple(f"{round_}.{n}.{k}" for k in range(3))
            Path(f"{n}.xml").write_text(adding_job(gauge, *names))
            command = [BUILD / "invert", f"{n}.xml", "-o", f"{n}.out"]
            jobs[names] = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        for job in choose.sample(list(jobs.values()), 3):
            while (line := job.stdout.readline()) and not line.startswith(b"gauge:"):
                pass
            time.sleep(choose.uniform(0, 0.05))
            job.kill()
        for names, job in jobs.items():
            errors = job.communicate()[1]
            assert job.returncode in (0, -signal.SIGKILL) or b"another job" in errors
            kept |= set(names) if job.returncode == 0 else set()
        assert sources_in("all.h5") >= kept | {"first"}
    invert(adding_job(gauge, "last"))
    assert sources_in("all.h5") >= kept | {"first", "last"}
    assert not list(Path().glob(".*")) and not list(Path().glob("all.h5?*"))


def bytes_written_by(job, flags=""):
    """The kernel adds a child's counts to those of the shell that waits for it."""
    Path("job.xml").write_text(job)
    script = f'"$0" job.xml {flags} >/dev/null && cat /proc/$$/io'
    counts = subprocess.run(
        ["sh", "-c", script, BUILD / "invert"], capture_output=True, text=True, check=True
    )
    return int(facts(counts)["wchar"])


def test_the_bytes_written_to_one_file_grow_linearly():
    gauge = generate("links.lime", "2 2 2 4")
    names = [f"p{n}" for n in range(60)]
    job = adding_job(gauge, *names).replace("4 4 4 8", "2 2 2 4").replace("1 2 3 5", "0 0 0 0")
    assert bytes_written_by(job, "-o /dev/null") < 2.5 * Path("all.h5").stat().st_size
    assert sources_in("all.h5") == set(names)
    masses = " ".join(str(mass) for mass in range(10, 18))
    job = f"""<invert><gauge file="{gauge}"/><action type="wilson" mass="{masses}"/>
        <source type="point" at="0 0 0 0"/><spectrum file="hadrons.h5" mixed="true"/></invert>"""
    assert bytes_written_by(job) < 3 * Path("hadrons.h5").stat().st_size
    assert invert(job, "--verify").stdout.count("verified:") == 64


@pytest.mark.parametrize("ranks", [1, 2])
def test_adding_changes_no_other_name_of_the_file_and_no_readers_copy(gauge, ranks):
    invert(adding_job(gauge, "a"))
    os.link("all.h5", "backup.h5")
    before = Path("backup.h5").read_bytes()
    invert(adding_job(gauge, "b", "c", "d"), ranks=ranks)
    assert Path("backup.h5").read_bytes() == before
    with h5py.File("all.h5") as reader:
        size = os.fstat(reader.id.get_vfd_handle()).st_size
        invert(adding_job(gauge, "e", "f"), ranks=ranks)
        assert os.fstat(reader.id.get_vfd_handle()).st_size == size
    assert sources_in("all.h5") == set("abcdef")
    with h5py.File("all.h5", "a"):
        assert "has it open for writing" in refusal(adding_job(gauge, "g"))


def test_outputs_are_written_through_links_and_keep_their_mode(gauge):
    Path("scratch").mkdir()
    names = "p.lime", "p.h5", "report.xml"
    for name in names:
        Path(name).symlink_to(f"scratch/{name}")
    job = quick_job(gauge, output='propagator="p.lime"/><output propagator="p.h5"')
    invert(job, "-o", "report.xml")
    for name in names:
        Path(name).chmod(0o640)
    invert(job.replace("0.125", "0.12"), "-o", "report.xml", "--overwrite")
    assert all(Path(name).is_symlink() and stat.S_IMODE(Path(name).stat().st_mode) == 0o640 for name in names)
    assert sorted(os.listdir("scratch")) == sorted(names) and report().findtext(".//mass") == "0.12"
    invert(job.replace("0.125", "0.12"), "--verify")
    assert "would replace another output" in refusal(job.replace("p.h5", "scratch/p.lime"), "--overwrite")


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_long_record_fits_into_hdf5(gauge, ranks):
    record = b"<history>" + b"<step>0123456789</step>" * 6000 + b"</history>"
    Path("links").write_bytes(lime_file({**lime_records(gauge), "scidac-record-xml": record}))
    job = quick_job("links", output='propagator="p.h5"/><output links="u.h5"/><spectrum file="s.h5"')
    invert(job, ranks=ranks)
    with h5py.File("p.h5") as file:
        assert file["propagator"].attrs["record_xml"].count(b"<step>") == 6000
    invert(job, "--verify")


@pytest.mark.parametrize("io", ["ompio", "^ompio"])
def test_a_path_may_hold_colons(gauge, io, monkeypatch):
    monkeypatch.setenv("OMPI_MCA_io", io)
    Path("12:30").mkdir()
    shutil.copy(gauge, "12:30/a:b.lime")
    job = quick_job("12:30/a:b.lime", output='propagator="12:30/p.lime"/><output propagator="nfs:p.h5"')
    invert(job, ranks=2)
    invert(job, "--verify")
    assert (matrices("12:30/p.lime") == matrices("nfs:p.h5")).all()


def test_a_run_without_work_leaves_the_earlier_report(gauge):
    job = quick_job(gauge)
    invert(job, "-o", "report.xml")
    before = Path("report.xml").read_bytes()
    damaged = bytearray(Path(gauge).read_bytes())
    damaged[len(damaged) // 2] ^= 1
    Path("damaged.lime").write_bytes(damaged)
    for again in (
        job,
        job.replace("<action", "<acton"),
        job[:50],
        quick_job("damaged.lime", output='source="b.h5"'),
    ):
        refusal(again, "-o", "report.xml")
    invert(job, "-o", "report.xml", "--resume")
    assert Path("report.xml").read_bytes() == before
    invert(job.replace("0.125", "0.12"), "-o", "report.xml", "--overwrite")
    assert report().findtext(".//mass") == "0.12"


def test_a_report_replaces_only_a_report(gauge):
    job = quick_job(gauge, output='propagator="p.lime"/><spectrum file="hadrons.h5"')
    invert(job)
    Path("in.xml").write_text(cx.job(gauge, cx.source()))
    Path("notes.txt").write_text("kappa_c is near 0.135")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for target in "in.xml", "hadrons.h5", "notes.txt":
        run("invert", "-i", "new.out.xml", "-o", target, status=2)
        assert "would replace" in run("invert", "in.xml", "-o", target, "--overwrite", status=2).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
    assert "no task's report" in refusal(cx.job(gauge, cx.plaquette(xml_file="in.xml")))
    Path("empty").touch()
    for target in "empty", "/dev/null":
        run("invert", "in.xml", "-o", target)
    assert report("empty").findtext("Outcome/status") == "0"


def test_resuming_drops_no_result_from_the_report(gauge):
    def masses(place):
        return [each.text for each in report().iterfind(f"{place}/elem/hadspec/mass")]

    job = f"""<invert><gauge file="{gauge}"/><action type="wilson" mass="2"/>
        <source type="point" at="0 0 0 0"/><spectrum/></invert>"""
    invert(job, "-o", "report.xml")
    invert(job.replace('"2"', '"3"'), "-o", "report.xml", "--resume")
    assert (masses("InlineObservables"), masses("EarlierResults")) == (["3"], ["2"])
    assert "2 of 2 solves" in invert(job.replace('"2"', '"2 3 "'), "-o", "report.xml", "--resume").stdout
    invert(job.replace('"2"', '"2 3 4"'), "-o", "report.xml", "--resume")
    assert (masses("InlineObservables"), masses("EarlierResults")) == (["2", "3", "4"], [])

    Path("XMLDAT").write_text(
        "<chroma><Input/><ProgramInfo/><InlineObservables><elem/></InlineObservables></chroma>"
    )
    assert "results of another program" in refusal(cx.job(gauge, cx.source()), "--resume")
    invert(cx.job(gauge, cx.source()))


def test_results_that_would_go_nowhere_are_an_error(gauge):
    job = f"""<invert><gauge file="{gauge}"/><action type="wilson" mass="2 3"/>
        <source type="point" at="0 0 0 0"/><spectrum/></invert>"""
    assert "the spectrum would be lost" in refusal(job)
    assert invert(job.replace("<spectrum/>", "")).stdout.count("pion:") == 2
    with Path("/dev/full").open("w") as full:
        for command, status in [
            ([BUILD / "invert", "job.xml"], 1),
            ([BUILD / "quiver-gauge", "info", gauge], 1),
            ([BUILD / "invert", "job.xml", "-o", "report.xml"], 0),
        ]:
            done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
            assert done.returncode == status and "standard output" in done.stderr


def test_a_killed_run_leaves_the_earlier_report(gauge):
    job = short_job(gauge, output='propagator="{mass}.lime"').replace("0.125", "0.11 0.12")
    Path("0.11.lime").touch()
    invert(job, "-o", "report.xml")
    before = Path("report.xml").read_bytes()
    command = [BUILD / "invert", "job.xml", "-o", "report.xml", "--overwrite"]
    with held_at("wrote:", command, status=-signal.SIGKILL) as process:
        os.kill(process, signal.SIGKILL)
    assert Path("report.xml").read_bytes() == before


def test_a_write_that_fails_on_one_rank_ends_both(gauge):
    """The second rank's half of the file lies beyond its limit."""
    Path("job.xml").write_text(quick_job(gauge, output='propagator="p.h5"'))
    job = [BUILD / "invert", "job.xml", "-geom", "1", "1", "1", "2"]
    with held_at("gauge:", job, ranks=2, status=1) as last_rank:
        resource.prlimit(last_rank, resource.RLIMIT_FSIZE, (300_000, 300_000))
    assert "p.h5: " in Path("errors").read_text() and not list(Path().glob("p.h5*"))
