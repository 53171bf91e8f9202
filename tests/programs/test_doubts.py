"""Stored results that have a job's inputs, and yet may be wrong; and what the inputs of a result cover."""

import re
import shutil
from pathlib import Path

import chroma_xml as cx
import h5py
import numpy as np
import pytest
from formats import lime_field, lime_file, lime_records, matrices, tag
from programs import SOURCE, correlator, generate, invert, refusal, report
from test_heavy_quarks import free_job, free_propagator, pion

OLD = 'stop="lattice"'  # as in release 1.0.0


def stored_pion(mass):
    with h5py.File("hadrons.h5") as file:
        return file[f"unit/1/{mass}/point/mesons"][15, 0].real


@pytest.mark.parametrize("propagators", ['<output propagator="{mass}.lime"/>', ""])
@pytest.mark.parametrize("ranks", [1, 2])
def test_resume_refines_a_tail_of_noise_and_all_that_was_made_from_it(propagators, ranks):
    outputs = propagators + '<spectrum file="hadrons.h5" baryons="none"/>'
    invert(free_job("0.1 2", 64, OLD, outputs), "-o", "report.xml")
    light = stored_pion(0.1)
    assert stored_pion(2) != pytest.approx(pion(free_propagator(2, 64)), rel=0.1, abs=0)
    job = free_job("0.1 2", 64, output=outputs)
    invert(job, "--verify", status=3)
    assert "1 of 2 solves" in invert(job, "--resume", "-o", "report.xml", ranks=ranks).stdout
    assert (stored_pion(0.1) == light).all()
    assert stored_pion(2) == pytest.approx(pion(free_propagator(2, 64)), rel=1e-4, abs=0)
    found = [[float(word) for word in each.text.split()] for each in report().iter("prop_corr")]
    assert len(found) == 2 and found[1] == pytest.approx(stored_pion(2), rel=1e-9, abs=0)
    invert(job, "--verify")
    assert "2 of 2 solves" in invert(job, "--resume", "-o", "report.xml").stdout


def test_the_same_for_a_job_with_only_a_report():
    invert(free_job(2, 64, OLD), "-o", "report.xml")
    invert(free_job(2, 64), "-o", "report.xml", "--resume")
    assert correlator() == pytest.approx(pion(free_propagator(2, 64)), rel=1e-4, abs=0)


@pytest.mark.parametrize("name", ["x.lime", "x.h5"])
def test_a_tail_below_single_precision_is_stored_in_double(name):
    output = f'<output propagator="{name}" precision="single"/>'
    assert "stored in double" in invert(free_job(6, 128, output=output)).stderr
    assert pion(matrices(name)) / 3 == pytest.approx(pion(free_propagator(6, 128)), rel=1e-4, abs=0)
    invert(free_job(6, 128, output=output), "--verify")
    size = Path(name).stat().st_size
    assert not invert(free_job(1, 128, output=output), "--overwrite").stderr
    assert Path(name).stat().st_size < 0.6 * size
    invert(free_job(1, 128, output=output), "--verify")


def write_large_field(last_link):
    """4.5 MiB of unit links, without a checksum."""
    links = np.zeros((16 * 8**3 * 4, 3, 3), ">c16") + np.eye(3, dtype=">c16")
    links[-1] = last_link
    extents = "".join(f"<l{axis}>{n}</l{axis}>" for axis, n in zip("xyzt", (8, 8, 8, 16), strict=True))
    header = f"<ildgFormat><field>su3gauge</field><precision>64</precision>{extents}</ildgFormat>"
    Path("large.lime").write_bytes(
        lime_file({"ildg-format": header.encode(), "ildg-binary-data": links.astype(">c16").tobytes()})
    )


@pytest.mark.parametrize("is_from_first_release", [False, True])
def test_a_change_at_the_end_of_a_file_without_checksum_is_noticed(is_from_first_release):
    job = """<invert><gauge file="large.lime"/><action type="wilson" mass="2"/>
        <source type="wall" slice="15"/><solver spins="upper" tolerance="1e-6"/>
        <output propagator="p.lime" precision="single"/></invert>"""
    write_large_field(np.eye(3))
    invert(job)
    if is_from_first_release:
        stamp = rb"<inputs>\w+</inputs>(<tails>checked</tails>)?"
        records = lime_records("p.lime")
        records["scidac-file-xml"] = re.sub(
            stamp, b"<inputs>7e3c7b43ec5debd7</inputs>", records["scidac-file-xml"]
        )
        Path("p.lime").write_bytes(lime_file(records))
    before = Path("p.lime").read_bytes()
    assert "1 of 1 solves" in invert(job, "--resume").stdout
    invert(job, "--verify")
    write_large_field(np.diag([1, -1, -1]))
    assert "other inputs" in refusal(job, "--resume")
    invert(job, "--verify", status=3)
    assert Path("p.lime").read_bytes() == before


def test_gauge_fields_of_one_name_get_different_noise():
    def noise(path):
        invert(
            f"""<invert><gauge file="{path}"/><action type="wilson" mass="9"/><source type="z4" seed="1"/>
            <output source="noise.lime"/></invert>""",
            "--overwrite",
        )
        return lime_field("noise.lime")

    for seed, folder in enumerate("ab"):
        Path(folder).mkdir()
        generate(f"{folder}/cfg1.lime", "2 2 2 4", seed=seed)
    shutil.copy("a/cfg1.lime", ".")
    first, second = noise("a/cfg1.lime"), noise("b/cfg1.lime")
    assert (first == second)[first != 0].mean() < 0.5 and (noise("cfg1.lime") == first).all()


def test_noise_of_the_first_release_is_kept_where_it_has_results():
    job = """<invert><gauge generate="heatbath" lattice="2 2 2 4" beta="6" sweeps="1" seed="1"/>
        <action type="wilson" mass="1"/><source type="z2" seed="5"/>
        <output propagator="{mass}.lime" precision="single"/></invert>"""
    shutil.copy(SOURCE / "tests/released/1.0.0-noise.lime", "1.lime")
    invert(job, "--verify")
    more = job.replace('mass="1"', 'mass="1 2"')
    assert "1 of 2 solves" in invert(more, "--resume").stdout
    seeds = [
        tag(lime_records(name)["scidac-record-xml"].split(b"<PropSource>")[1], "seed")
        for name in ("1.lime", "2.lime")
    ]
    assert seeds[0] == seeds[1]
    Path("1.lime").unlink()
    invert(job.replace('mass="1"', 'mass="2"'), "--verify")


def test_a_spectrum_follows_its_propagator_through_a_file():
    def job(stop):
        solve = cx.propagator(cx.clover(1, 0)).replace("</InvertParam>", f"<stop>{stop}</stop></InvertParam>")
        files = cx.file_task("QIO_WRITE_ERASE", "prop", "p.lime"), cx.file_task("QIO_READ", "again", "p.lime")
        tasks = cx.source(at="0 0 0 0"), solve, *files, cx.sink(prop="again"), cx.spectrum()
        return cx.job("", *tasks, lattice="4 2 2 96").replace("SZINQIO", "UNIT")

    invert(job("lattice"))
    invert(job("auto"), "--resume")
    found = [float(word) for word in report("XMLDAT").findtext(".//forward_prop_corr_1").split()]
    assert found == pytest.approx(pion(free_propagator(1, 96)), rel=1e-4, abs=0)


@pytest.mark.parametrize("solver", [OLD, ""])
def test_a_propagator_that_is_only_read_warns_of_a_tail_of_noise(solver):
    invert(free_job(1, solver=solver, output='<output propagator="x.lime"/>'))
    for name, copy in ("x.lime", "y.h5"), ("y.h5", "z.lime"):
        staged = f'<propagator file="{name}"/><output propagator="{copy}"/>'
        done = invert(f'<invert><gauge generate="unit" lattice="4 2 2 96"/>{staged}</invert>')
        assert ("may be noise" in done.stderr) == (solver == OLD)


def test_a_solve_that_was_forgiven_is_judged_again(gauge):
    def job(limit, factor):
        solver = cx.tags(
            invType="QUDA_CLOVER_INVERTER", RsdTarget=1e-10, MaxIter=limit, RsdToleranceFactor=factor
        )
        solve = cx.propagator().replace(cx.SOLVER, solver + cx.tags(SolverType="BICGSTAB"))
        return cx.job(gauge, cx.source(), solve, cx.file_task("QIO_WRITE", "prop", "p.lime"))

    assert "RsdToleranceFactor allows" in invert(job(12, 1e8)).stderr
    assert "1 of 1 solves" in invert(job(12, 1e8), "--resume").stdout
    assert "0 of 1 solves" in invert(job(100, None), "--resume").stdout
    invert(job(100, None), "--verify")
