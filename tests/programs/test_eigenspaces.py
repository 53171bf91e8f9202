"""<eigenspace>, and the class of that name. QUIVER_LONG adds the comparisons with MILC that take minutes."""

import os
import re
import signal
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from programs import BUILD, generate, invert, refusal, report, takes_long
from staggered_jobs import POINT, SIMULATED, descriptions, job, naive_operator, pions
from test_python import LIBRARY, passes
from test_staggered_reference import LARGEST, SMALL, cases, largest_field  # noqa: F401

NAIVE = 'type="staggered" mass="0.01"'
STORED = '<eigenspace vectors="24" file="low.h5"/>'
REPORT = "-o", "report.xml"


def eigenvalues() -> np.ndarray:
    return np.array(report().findtext(".//eigenspace/eigenvalues").split(), dtype=float)


def products() -> int:
    return int(report().findtext(".//eigenspace/products"))


def iterations() -> np.ndarray:
    return np.array([int(each.text) for each in report().iterfind(".//ncg_had")])


def test_all_masses_of_one_epsilon_and_all_sources_are_deflated(gauge: Path) -> None:
    action = 'type="hisq" mass="0.01 0.05 0.6" epsilon="0 0 -0.2"'
    sources = POINT + '<source type="corner-wall" slice="2"/>'
    invert(job(gauge, action, sources), *REPORT)
    plain_pions, plain_iterations = pions(), iterations()
    invert(job(gauge, action, sources + '<eigenspace vectors="48" precision="single"/>'), *REPORT)
    assert ["deflated by 48" in each for each in descriptions()] == [True] * 4 + [False] * 2
    assert np.allclose(pions(), plain_pions, rtol=1e-9, atol=0)
    assert (iterations()[:4] < 0.7 * plain_iterations[:4]).all()
    assert len(eigenvalues()) == 48 and (np.diff(eigenvalues()) >= 0).all()


def test_the_lightest_wilson_quark_is_deflated(gauge: Path) -> None:
    action, solver = 'type="clover" kappa="0.13 0.1" csw="1.5"', 'tolerance="1e-11" spins="upper"'
    invert(job(gauge, action, POINT, solver), *REPORT)
    plain_pions = pions()
    invert(job(gauge, action, POINT + '<eigenspace vectors="4" tolerance="1e-6"/>', solver), *REPORT)
    assert [each.split(",")[0] for each in descriptions()] == ["CG (deflated by 4 vectors)", "BiCGStab"]
    assert np.allclose(pions(), plain_pions, rtol=1e-8, atol=0)


def test_the_file_holds_eigenpairs_and_serves_other_ranks(gauge: Path) -> None:
    invert(job(gauge, NAIVE, STORED), *REPORT, "-geom", 2, 1, 1, 1, ranks=2)
    with h5py.File("low.h5") as file:
        values, halves = file["eigenvalues"][...], file["eigenvectors"][...]
    assert np.allclose(values, eigenvalues(), rtol=1e-14, atol=0)
    is_even = np.indices((8, 4, 4, 4)).sum(axis=0) % 2 == 0
    vectors = np.zeros((8, 4, 4, 4, 3, 24), complex)
    vectors[is_even] = np.moveaxis(halves.reshape(24, -1, 3), 0, -1)
    hopped = vectors
    for _ in range(2):
        hopped = naive_operator(gauge, 0, (1, 1, 1, -1), (0, 0, 0, 0), hopped)
    assert np.linalg.norm((hopped + values * vectors).reshape(-1, 24), axis=0).max() < 1e-10

    stored = Path("low.h5").read_bytes()
    fewer = '<eigenspace vectors="20" precision="single" file="low.h5"/>'
    invert(job(gauge, NAIVE.replace("0.01", "0.3"), POINT + fewer), *REPORT, program=SIMULATED)
    assert products() == 20 and np.allclose(eigenvalues(), values[:20], rtol=1e-14, atol=0)
    assert "24 eigenpairs of these links" in invert(job(gauge, NAIVE, STORED), "--verify").stdout
    assert Path("low.h5").read_bytes() == stored


def test_a_file_that_does_not_serve_is_refused_or_made_again(gauge: Path) -> None:
    invert(job(gauge, NAIVE, STORED))
    other = generate("other.lime", "4 4 4 8", sweeps=1, seed=5)
    for wrong, reason in [
        (job(other, NAIVE, STORED), "belongs to other links"),
        (job(gauge, NAIVE + ' boundary="1 1 1 1"', STORED), "belongs to other links"),
        (job(gauge, NAIVE, STORED.replace("24", "25")), "has 24 vectors, and not 25"),
        (job(gauge, 'type="wilson" mass="0.1"', STORED), "another kind of quark"),
    ]:
        message = refusal(wrong, "--resume")
        assert reason in message and "--overwrite replaces it" in message
    assert "other links" in invert(job(other, NAIVE, STORED), "--verify", status=2).stderr

    with h5py.File("low.h5", "r+") as file:
        file["eigenvectors"][3, 0, 0, 0, 0, 0] += 1e-13
    done = invert(job(gauge, NAIVE, STORED), "--resume")
    assert "checksum of its vector 3 is wrong; it is made again" in done.stderr
    assert "eigen" not in invert(job(gauge, NAIVE, STORED), "--resume").stdout
    assert "it is made again" in invert(job(other, NAIVE, STORED), "--overwrite").stderr
    invert(job(other, NAIVE, STORED), "--verify")


@pytest.mark.parametrize(
    ("rest", "solver", "reason"),
    [
        ('<eigenspace vectors="385"/>', "", "from 1 to 384 vectors"),
        ('<eigenspace vectors="8" tolerance="1e-15"/>', "", "must be from 1e-13"),
        ('<eigenspace vectors="8" basis="9"/>', "", "from 32 to 768 vectors"),
        ('<eigenspace vectors="8"/>', 'type="multigrid"', "deflates only CG"),
    ],
)
def test_bad_options_are_refused_by_the_dry_run(gauge: Path, rest: str, solver: str, reason: str) -> None:
    action = 'type="wilson" mass="0.1"' if solver else NAIVE
    assert reason in refusal(job(gauge, action, POINT + rest, solver), "--dry-run")


def stopped_at(text: str, *flags: str) -> str:
    """Sends job.xml a signal as soon as it has printed that. Returns what it had printed."""
    command = [BUILD / SIMULATED, "job.xml", *REPORT, *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        assert process.stdout
        printed = ""
        while text not in printed and (line := process.stdout.readline()):
            printed += line
        process.send_signal(signal.SIGTERM)
        rest = process.stdout.read()
    assert process.returncode == 4 and "--resume goes on" in rest, printed + rest
    return printed


def test_a_stop_saves_the_search_and_then_the_eigenspace(gauge: Path) -> None:
    text = job(gauge, NAIVE, POINT + '<eigenspace vectors="4" basis="28"/>')
    invert(text, *REPORT)
    values, all_products, wanted = eigenvalues(), products(), pions()
    stopped_at("restart 1:")
    later_products = re.findall(r"eigen: .* (\d+) products", stopped_at("deflated by", "--resume"))
    assert int(*later_products) < all_products - 200
    done = invert(text, *REPORT, "--resume")
    assert "the eigenspace from" in done.stdout and "eigensolver" not in done.stdout, done.stdout
    assert "deflated" in descriptions()[0] and np.allclose(pions(), wanted, rtol=1e-9, atol=0)
    assert np.allclose(eigenvalues(), values, rtol=1e-12, atol=0)
    assert sorted(os.listdir()) == ["job.xml", "report.xml"]


@pytest.mark.skipif(not LIBRARY.exists(), reason="this build has no shared library")
def test_python_finds_stores_and_uses_an_eigenspace(gauge: Path) -> None:
    script = """
    with quiver.Context((4, 4, 4, 8)) as context:
        links = quiver.Gauge(context, path)
        massless, light = (quiver.Staggered(links, mass=mass) for mass in (0, 0.01))
        space = quiver.Eigenspace(massless, 28, form="odd_square")
        turns = iter(range(12, -1, -1))
        with pytest.raises(quiver.Cancelled):
            space.find(lambda converged: next(turns) == 0)
        with pytest.raises(quiver.BadInput, match="not complete"):
            quiver.Solver(light, form="odd_square", eigenspace=space)
        space.write("low.h5")
        space = quiver.Eigenspace(light, file="low.h5").find()
        for if_exists, message in ("refuse", "low.h5: the file exists"), ("add", "a file of its own"):
            with pytest.raises(quiver.BadInput, match=message):
                space.write("low.h5", if_exists=if_exists)
        space.write("low.h5", if_exists="replace")
        assert quiver.Eigenspace(light, file="low.h5").is_complete

        vectors = space.vectors(3)
        errors = massless.apply(vectors[1:], form="odd_square") - (space.values[4:] * vectors[1:].T).T
        assert np.allclose(np.linalg.norm(errors.reshape(24, -1), axis=1), space.residuals[4:], atol=1e-14)
        assert space.residuals.max() < 1e-10 and np.isclose(np.linalg.norm(vectors[0]), 1)
        solver = quiver.Solver(light, form="odd_square", tolerance=1e-8, eigenspace=space)
        assert np.allclose(solver.solve(vectors[0]), vectors[0] / (space.values[3] + 4e-4))
        assert solver.results[0].iterations == 0
        with pytest.raises(quiver.BadInput, match="another action, epsilon"):
            quiver.Solver(quiver.Staggered(links, mass=0.01, epsilon=-0.01), eigenspace=space)
        quiver.Eigenspace(light, 1).find().write("even.h5")
        with pytest.raises(quiver.BadInput, match="another kind of quark"):
            quiver.Eigenspace(quiver.Operator(links, mass=0.1, csw=1), file="even.h5")
        space.close()
        with pytest.raises(quiver.BadInput, match="closed"):
            solver.solve(vectors[0])
    """
    passes(script, gauge)


def check_eigenvalues(case: dict[str, str], field: Path, *flags: str, **options) -> None:
    action = f'type="{case["action"].replace("naive", "staggered")}"'
    action += "".join(f' {name}="{case[name]}"' for name in ("mass", "epsilon", "u0") if case[name] != "-")
    invert(job(field, action, '<eigenspace vectors="8"/>'), *REPORT, *flags, timeout=3000, **options)
    wanted = np.array(case["eigenvalues"].split(), dtype=float)
    assert abs(eigenvalues() / wanted - 1).max() < (1e-7 if field.suffix == ".milc" else 1e-9)


@pytest.mark.parametrize("program", ["invert", pytest.param(SIMULATED, marks=takes_long)])
@pytest.mark.parametrize("name", SMALL)
def test_a_small_field_has_milcs_eigenvalues(cases, shared: Path, name: str, program: str) -> None:  # noqa: F811
    check_eigenvalues(cases[name], shared / "data/chroma" / cases[name]["field"], program=program)


@takes_long
@pytest.mark.parametrize(
    "grid", ["1 1 1 1", "2 1 1 1", "1 2 1 1", "1 1 2 1", "1 1 1 2", "1 1 2 2", SIMULATED]
)
@pytest.mark.parametrize("name", [LARGEST[0], LARGEST[2]], ids=["epsilon 0", "another epsilon"])
def test_the_largest_field_has_them_too(cases, largest_field: Path, name: str, grid: str) -> None:  # noqa: F811
    if grid == SIMULATED:
        check_eigenvalues(cases[name], largest_field, program=SIMULATED)
    else:
        ranks = int(np.prod([int(each) for each in grid.split()]))
        check_eigenvalues(cases[name], largest_field, "-geom", *grid.split(), ranks=ranks)
