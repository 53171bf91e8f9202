"""What each release accepted and wrote (freeze_release.py) still works with this build."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import pytest
from formats import matrices
from programs import BUILD, PROGRAMS, SOURCE, facts, flags_in, invert, report, run

RELEASES = sorted((SOURCE / "tests/released").glob("*.tar.gz"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name, autouse=True)
def release(request, in_scratch_folder):
    shutil.unpack_archive(request.param)


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def test_functions_members_and_constants_are_as_they_were():
    old = re.sub(r"/\*.*?\*/", "", Path("quiver.h").read_text(), flags=re.DOTALL)
    numbers = re.findall(r"\b(QV_\w+) =", old)
    for body, struct in re.findall(r"typedef struct {(.*?)} (\w+);", old, re.DOTALL):
        members = re.findall(r"(\w+)(?:\[4\]|\)\(.*\))?[,;]", re.sub(r"\)\(.*\)", ")()", body))
        numbers += [f"offsetof({struct}, {name}), sizeof (({struct} *)0)->{name}" for name in members]
    prototypes = re.findall(r"^\w[\w *]*\bqv_\w+\([^;]*\);", old, re.MULTILINE)
    assert len(numbers) > 120 and len(prototypes) > 25
    program = ["#include <quiver.h>", *prototypes, f"long numbers[] = {{{', '.join(numbers)}}};"]
    Path("abi.c").write_text("\n".join(program))
    old_code, new_code = (
        output_of("mpicc", f"-I{folder}", "-S", "-o-", "abi.c") for folder in (".", SOURCE / "api")
    )
    assert new_code == old_code


def test_the_examples_run_with_this_library(monkeypatch):
    library = BUILD / ".libs/libquiver.so"
    if not library.exists():
        pytest.skip("this build has no shared library")
    output_of("mpicc", "-I.", "solve.c", library, f"-Wl,-rpath,{library.parent}", "-o", "solve")
    monkeypatch.setenv("QUIVER_LIBRARY", str(library))
    monkeypatch.setenv("PYTHONPATH", str(SOURCE / "python"))
    for command in ["./solve"], [sys.executable, "-B", "solve.py"]:
        assert "x(0) = 0.2" in output_of(*command)
    arguments = {"axial_charge.py": ["2"], "loop.py": ["2", "1"], "boosted_pion.py": []}
    for script in filter(os.path.exists, arguments):
        assert output_of(sys.executable, "-B", script, "cfg.lime", *arguments[script]).startswith("0 ")


def test_no_flag_is_gone():
    for program in PROGRAMS:
        assert flags_in(Path(f"{program}.help").read_text()) <= flags_in(run(program, "--help").stdout)


def paths_in(element, above=""):
    path = f"{above}/{element.tag}"
    return {path}.union(*(paths_in(child, path) for child in element))


def results_in(path):
    tags = "prop_corr", "source_corr", "w_plaq", "re", "im"
    found = (each.text for each in report(path).iter() if each.tag in tags)
    return [float(word) for text in found for word in text.split()]


def contents():
    return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def test_finished_jobs_are_verified_and_not_done_again():
    before = contents()
    for job in Path().glob("*.job"):
        shutil.copy(job.with_suffix(".xml"), "again")
        run("invert", job, "--verify", "-o", "again")
        output = run("invert", job, "--resume", "-o", "again").stdout
        assert re.search(r"\b(\d+) of \1 solves need no more work", output)
        assert results_in("again") == results_in(job.with_suffix(".xml"))
    assert before.items() <= contents().items()


def tables():
    """The arrays of real or complex numbers in all HDF5 files, by file and place."""
    found = {}
    for path in Path().glob("*.h5"):
        with h5py.File(path) as file:
            names = []
            file.visit(names.append)
            datasets = (file[name] for name in names if isinstance(file[name], h5py.Dataset))
            found |= {(path.name, each.name): each[...] for each in datasets if each.dtype.kind in "fc"}
    return {place: table for place, table in found.items() if place[1] != "/eigenvectors"}  # of any phase


def test_jobs_give_the_same_results_under_the_same_names():
    old_tables = tables()
    Path("chroma.h5").unlink()
    for job in sorted(Path().glob("*.job")):
        run("invert", job, "--overwrite", "-o", "again")
        old = job.with_suffix(".xml")
        assert paths_in(report(old)) <= paths_in(report("again"))
        assert results_in("again") == pytest.approx(results_in(old), rel=1e-9, abs=1e-11) != []
    new_tables = tables()
    assert old_tables
    for place, table in old_tables.items():
        assert new_tables[place] == pytest.approx(table, rel=1e-9, abs=1e-10), place


def test_fields_are_read_whole():
    plaquette = float(report("files.xml").findtext("Observables/w_plaq"))
    for name, tolerance in ("links.ildg", 1e-7), ("links.nersc", 1e-12), ("links.h5", 1e-12):
        found = facts(run("quiver-gauge", "info", name))["plaquette"]
        assert float(found) == pytest.approx(plaquette, abs=tolerance)
    for name, tolerance in ("prop.lime", 0), ("prop.h5", 1e-7), ("prop.usqcd", 1e-7):
        job = f'<gauge file="links.h5"/><propagator file="{name}"/><output propagator="copy.lime"/>'
        invert(f"<invert>{job}</invert>", "--overwrite")
        assert abs(matrices("copy.lime") - matrices("prop.lime")).max() <= tolerance


def test_spectra_and_reports_are_drawn():
    plot = sys.executable, "-B", SOURCE / "python/quiver-plot"
    output_of(*plot, "mass", *Path().glob("hadrons.*.h5"), "-o", "mass.svg")
    output_of(*plot, "residuals", "files.xml", "-o", "residuals.svg")
    for kind, pattern in ("ratio", "3pt.*.h5"), ("flow", "flow.h5"), ("mres", "walls.xml"):
        if files := sorted(Path().glob(pattern)):
            output_of(*plot, kind, *files, "-o", f"{kind}.svg")
    assert all("<path" in picture.read_text() for picture in Path().glob("*.svg"))
    assert Path("mass.svg").exists() and Path("residuals.svg").exists()


def test_a_stopped_job_goes_on_from_its_saved_work():
    assert "resumed:" in run("invert", "stopped.xml", "--resume").stdout
    run("invert", "stopped.xml", "--verify")
