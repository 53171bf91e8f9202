"""Domain-wall quarks in the short dialect."""

import os
import signal
from pathlib import Path

import h5py
import numpy as np
import pytest
from programs import BUILD, generate, invert, refusal, report, run
from stepping import held_at
from wall_jobs import MOBIUS, POINT, SIMULATED, correlators, iterations, job

STORED = POINT + '<output propagator="q.h5" format="hdf5"/>'


@pytest.fixture(scope="module")
def wanted(gauge, tmp_path_factory):
    """The correlators and the iterations of the default job."""
    folder = tmp_path_factory.mktemp("wanted")
    (folder / "job.xml").write_text(job(gauge))
    invert_in = [str(folder / "job.xml"), "-o", str(folder / "report.xml")]
    run("invert", *invert_in)
    return correlators(folder / "report.xml"), iterations(folder / "report.xml")


def assert_close(found, expected, tolerance=1e-8):
    assert abs(found / expected - 1).max() < tolerance


def test_the_correlators_obey_the_ward_identity(gauge):
    invert(job(gauge, MOBIUS + ' xi0="1.3" nu="1.1" phases="0.4 0 0 0"', STORED), "-o", "report.xml")
    pion, midpoint = correlators()[:, 0]
    with h5py.File("q.h5") as file:
        at_source = np.einsum("ssaa", file["propagator"][5, 3, 2, 1]).real
    assert_close((0.3 * pion + midpoint).sum(), at_source, 1e-9)
    assert report().findtext(".//Solver/description").startswith("CG")


def test_two_ranks_give_the_same(gauge, wanted):
    invert(job(gauge), "-o", "report.xml", ranks=2)
    assert_close(correlators(), wanted[0])


def test_the_simulated_device_gives_the_same_within_its_budget_of_waits():
    text = job(generate("tiny.lime", "2 4 4 6"), solver='tolerance="1e-9" spins="upper"')
    text = text.replace("1 2 3 5", "1 2 3 4")
    invert(text, "-o", "cpu.xml")
    invert(text, "-o", "report.xml", program=SIMULATED)
    assert_close(correlators(), correlators("cpu.xml"), 1e-6)
    assert int(report().findtext(".//Communication/host_waits")) < sum(iterations())


def test_a_stopped_solve_resumes_and_verifies(gauge, wanted):
    Path("job.xml").write_text(job(gauge, rest=STORED))
    command = [str(BUILD / "invert"), "job.xml", "-o", "report.xml"]
    with held_at("^solver:", command, status=4) as process:
        os.kill(process, signal.SIGUSR1)
    invert(job(gauge, rest=STORED, solver='tolerance="1e-11" max-iterations="40"'), "--resume", status=3)
    done = invert(job(gauge, rest=STORED), "--resume", "-o", "report.xml", ranks=2)
    assert "resumed:" in done.stdout
    assert_close(correlators(), wanted[0])
    assert iterations()[0] < wanted[1][0] - 25
    verdict = invert(job(gauge, rest=STORED), "--verify").stdout
    assert "solves the four-dimensional equation" in verdict and "cannot be checked" in verdict


@pytest.mark.parametrize("precision", ["double", "single"])
def test_a_stored_propagator_is_not_solved_for_again(gauge, wanted, precision):
    stored = STORED.replace("format=", f'precision="{precision}" format=')
    invert(job(gauge, rest=stored))
    invert(job(gauge, rest=stored), "--verify")
    invert(job(gauge, rest=stored + '<spectrum file="m.h5"/>'), "--resume", "-o", "report.xml")
    assert_close(correlators(), wanted[0])
    assert max(iterations()) < (4 if precision == "double" else 0.5 * max(wanted[1]))


@pytest.mark.parametrize("mass", ["0.3", "1"])
def test_verify_finds_the_propagator_of_other_links(mass):
    """At mass 1, any propagator has a fifth dimension without a residual."""
    text = job("links.lime", MOBIUS.replace("0.3", mass), STORED)
    generate("links.lime", "4 4 4 8", sweeps=2)
    invert(text)
    Path("links.lime").unlink()
    generate("links.lime", "4 4 4 8", sweeps=2, seed=2)
    assert "12 columns miss" in invert(text, "--verify", status=3).stderr


def test_an_eigenspace_lowers_the_iterations_and_is_read_back(gauge, wanted):
    text = job(gauge, rest=POINT + '<eigenspace vectors="12" tolerance="1e-7" file="low.h5"/>')
    for _ in range(2):
        done = invert(text, "-o", "report.xml", "--resume")
        assert_close(correlators(), wanted[0])
        Path("report.xml").rename("last.xml")
    assert "read:" in done.stdout and "deflated by 12" in done.stdout
    assert sum(iterations("last.xml")) < sum(wanted[1])


def test_three_point_functions_close_and_have_no_conserved_current(gauge):
    """Summed over the lattice, the scalar current gives the derivative of the pion by the mass."""
    rest = POINT + '<three-point hadron="meson" gamma="15" separations="3" file="three.h5"/>'
    invert(job(gauge, rest=rest, solver='tolerance="1e-10"'))
    with h5py.File("three.h5") as file:
        group = file[f"three-point/{gauge.stem}/1/0.3/point/meson/3"]
        assert "conserved" not in group
        derivative = group["local"][0, 0].real.sum()
    masses = MOBIUS.replace('"0.3"', '"0.2999 0.3001"')
    invert(job(gauge, masses), "-o", "report.xml")
    below, above = correlators()[0, :, 0]
    assert_close(2 * derivative, (below - above) / 0.0002, 1e-5)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('ls="4"', 'ls="5"', "Ls is 5, but must be an even number from 4 to 64"),
        ('ls="4"', "", "ls"),
        ('m5="1.7"', 'm5="-1.7"', "M5 is -1.7, but must lie between 0 and 4"),
        ('b="1.4" c="0.4"', 'b="0.4" c="1.4"', "no less than |c|"),
        ('mass="0.3"', 'mass="0.3 -2"', "the mass is -2"),
        ('mass="0.3"', 'kappa="0.12"', "no kappa"),
        ('mass="0.3"', 'mass="0.3" csw="1"', 'csw has no effect without type="clover"'),
        ('mass="0.3"', 'mass="0.3" open-time="true"', "does not suit"),
        ('"mobius"', '"wilson"', 'm5 has no effect without type="mobius"'),
        ("<solver ", '<solver type="multigrid" ', "only CG"),
        ("</invert>", '<spectrum currents="true"/></invert>', "do not conserve; set currents to false"),
    ],
)
def test_what_does_not_suit_is_refused(gauge, old, new, cause):
    assert cause in refusal(job(gauge).replace(old, new))
