"""Multigrid and Schwarz as a job uses them."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from formats import nersc_file
from programs import (
    chroma_job,
    correlator,
    facts,
    generate,
    invert,
    propagator_task,
    refusal,
    report,
    short_job,
    takes_long,
)


def job(gauge, kappa, solver):
    return f"""<invert><gauge {gauge}/><action type="clover" kappa="{kappa}" csw="1.769"/>
      <source type="point" at="0 0 0 0"/><solver {solver}/></invert>"""


def solve(text, *flags, **options):
    """The most iterations of a column, which no safer solver may have had to finish."""
    assert "stalled" not in invert(text, "-o", "report.xml", *flags, **options).stderr
    return max(int(count.text) for count in report().iter("n_count"))


@pytest.fixture(scope="module")
def thermalised(tmp_path_factory):
    path = generate(tmp_path_factory.mktemp("gauge") / "links.lime", "8 8 8 8", beta=6.0, sweeps=20)
    return f'file="{path}"'


def test_multigrid_is_as_good_on_any_number_of_ranks(thermalised):
    invert(job(thermalised, 0.134, 'type="bicgstab"'), "-o", "report.xml")
    wanted, counts = correlator(), []
    for ranks, grid in ((1, "1 1 1 1"), (2, "1 1 1 2"), (4, "1 1 2 2")):
        counts.append(
            solve(
                job(thermalised, 0.134, 'type="multigrid" block="2 2 2 2" vectors="12" levels="2"'),
                "-geom",
                *grid.split(),
                ranks=ranks,
            )
        )
        assert correlator() == pytest.approx(wanted, rel=1e-7)
    assert max(counts) <= min(counts) + 1 and max(counts) < 20


def test_multigrids_iterations_hardly_grow_as_the_mass_falls(shared):
    links = runpy.run_path(str(shared / "reference/gaugeio.py"))["read"](
        shared / "data/public/ddalphaamg_8888_f64.bin"
    )
    Path("links.nersc").write_bytes(nersc_file(np.ascontiguousarray(links)))
    heavy, light = (solve(job('file="links.nersc"', kappa, 'type="multigrid"')) for kappa in (0.1333, 0.1355))
    assert light <= 1.5 * heavy and light < 22
    assert solve(job('file="links.nersc"', 0.1355, 'type="bicgstab"')) > 6 * light


@pytest.mark.parametrize(("lattice", "blocks"), [("6 6 6 6", "3 3 3 3"), ("12 12 12 24", "3 3 6 4")])
def test_bare_multigrid_finds_its_own_blocks(lattice, blocks):
    gauge = f'generate="heatbath" lattice="{lattice}" beta="6" sweeps="1" seed="1"'
    assert solve(job(gauge, 0.12, 'type="multigrid" tolerance="1e-6"')) < 10
    assert f"blocks of {blocks}" in report().findtext(".//Solver/description")


def test_schwarz_saves_global_sums_and_halo_bytes(thermalised):
    found = {}
    for method in ("bicgstab", "schwarz"):
        solve(job(thermalised, 0.134, f'type="{method}"'), ranks=2)
        found[method] = (
            [int(report().findtext(f".//{name}")) for name in ("global_sums", "halo_bytes")],
            correlator(),
        )
    assert found["schwarz"][1] == pytest.approx(found["bicgstab"][1], rel=1e-7)
    assert 2 * found["schwarz"][0][0] < found["bicgstab"][0][0]
    assert found["schwarz"][0][1] < found["bicgstab"][0][1]


@takes_long
def test_auto_says_why_it_goes_over_to_multigrid_or_cannot(thermalised):
    text = job(thermalised, 0.1385, 'tolerance="1e-12"')
    done = invert(text, "-o", "report.xml")
    assert re.search(r"auto goes over to multigrid: after \d+ iterations, BiCGStab would need", done.stdout)
    assert report().findtext(".//Solver/description").startswith("multigrid")
    wanted, krylov_mebibytes = correlator(), float(facts(done)["memory"].split()[3])
    done = invert(text, "-o", "report.xml", "--memory", int(krylov_mebibytes) + 1)
    assert re.search(r"multigrid would be faster, but needs \d+ bytes", done.stderr)
    assert correlator() == pytest.approx(wanted, rel=1e-8)


def test_a_job_that_is_too_large_is_refused_with_its_bytes(thermalised):
    message = refusal(job(thermalised, 0.13, 'type="multigrid"'), "--memory", 30, status=1)
    assert int(re.search(r"needs (\d+) bytes", message)[1]) > 30 * 2**20


def test_chromas_multigrid_reaches_ours(gauge):
    solver = """<invType>QUDA_MULTIGRID_CLOVER_INVERTER</invType><RsdTarget>1e-10</RsdTarget>
      <MaxIter>200</MaxIter><CudaSloppyPrecision>DOUBLE</CudaSloppyPrecision>"""
    solve(chroma_job(gauge, propagator_task("a", solver), propagator_task("b", solver)))
    first, second = (element.text for element in report().iter("description"))
    assert first == second and first.startswith("multigrid") and "single" in first


@pytest.mark.parametrize(
    ("solver", "cause", "remedy"),
    [
        ('type="multigrid" block="4 4 4 4"', "must fit an even number of times", 'block="2 2 2 4"'),
        ('type="multigrid" vectors="20"', "must be a multiple of 6", 'vectors="24"'),
        ('type="multigrid" levels="3"', "a third level needs", 'levels="2"'),
        ('type="multigrid" precision="double"', "no inner precision double", 'precision="single"'),
        ('type="schwarz" schwarz-block="3 4 4 4"', "must have even extents", None),
        ('type="schwarz" precision="double"', "no inner precision double", 'precision="single"'),
        ('type="bicgstab" vectors="12"', 'vectors has no effect without type="multigrid"', None),
        ('type="multigrid" schwarz-steps="3"', "schwarz-steps has no effect", None),
    ],
)
def test_an_impossible_parameter_is_refused_with_one_that_works(gauge, solver, cause, remedy):
    message = refusal(short_job(gauge, solver))
    assert cause in message
    if remedy:
        assert re.search(f"; {remedy.split(chr(34))[1]}( levels)? would do", message)
        invert(short_job(gauge, f"{solver.split()[0]} {remedy}"), "--dry-run")


def test_a_dry_run_counts_autos_multigrid(thermalised):
    def mebibytes(text):
        return float(facts(invert(text, "--dry-run"))["memory"].split()[3])

    text = job(thermalised, 0.1385, 'tolerance="1e-12"')
    assert mebibytes(text) >= mebibytes(job(thermalised, 0.1385, 'type="multigrid"'))
    planned = facts(invert(text, "--dry-run", "--memory", int(mebibytes(text)) - 1))
    assert "BiCGStab runs alone" in planned["auto"]
