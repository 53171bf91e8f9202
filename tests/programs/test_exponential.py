"""The exponential clover term, against a dense matrix exponential."""

import os
import signal
from pathlib import Path

import h5py
import numpy as np
import pytest
from exponential import Exponential
from formats import lime_field
from programs import BUILD, invert, refusal, report, short_job
from stepping import held_at
from test_python import LIBRARY, passes

needs_library = pytest.mark.skipif(not LIBRARY.exists(), reason="this build has no shared library")

COMPARISON = """
        from exponential import Exponential

        context = quiver.Context((4, 4, 4, 8), threads=1)
        gauge = quiver.Gauge(context, links)
        parity = np.indices((8, 4, 4, 4)).sum(axis=0) % 2

        def site_term_of(operator):
            # A hop changes the parity, so only A is left where a unit vector lies.
            masks = np.array([parity == 0, parity == 1])[:, None, ..., None, None]
            units = masks * np.eye(12).reshape(12, 1, 1, 1, 1, 4, 3)
            columns = (masks * operator.apply(units)).sum(axis=0)
            return np.moveaxis(columns.reshape(12, *context.shape, 12), 0, -1)

        def compare(**action):
            dense, operator = Exponential(links, **action), quiver.Operator(gauge, exponential=True, **action)
            wanted = dense.site_term
            misses = np.linalg.norm(site_term_of(operator) - wanted, axis=(-1, -2))
            assert (misses < 1e-13 * np.linalg.norm(wanted, axis=(-1, -2))).all(), action
            image = dense.times(b[0][..., None, :, None])[..., 0, :, 0]
            assert close(operator.apply(b[0]), image, 1e-13), action
            return operator, image
"""


@needs_library
def test_each_site_has_the_dense_exponential(gauge):
    passes(
        COMPARISON
        + """
        compare(mass=-0.2, csw=1.9)
        compare(mass=-3, csw=9)  # which takes many steps of the series
        compare(mass=0.1, csw=1.4, csw_time=0.8, time_direction=3, xi0=2.5, nu=1.2, twisted_mass=0.3)
        compare(mass=0.1, csw=2.1, open_time=True, cf=1.7, twisted_mass=-0.2)
        """,
        gauge,
    )


@needs_library
def test_it_can_be_inverted_where_the_ordinary_term_is_singular(gauge):
    passes(
        COMPARISON
        + """
        csw = -4.5 / np.linalg.eigvalsh(Exponential(links, mass=0.5, csw=1).clover()).min()
        assert abs(np.linalg.eigvalsh(4.5 * np.eye(12) + Exponential(links, 0.5, csw).clover())).min() < 1e-14
        operator, image = compare(mass=0.5, csw=csw)
        assert close(quiver.Solver(operator, tolerance=1e-13).solve(image), b[0], 1e-11)
        """,
        gauge,
    )


def job(gauge: Path, action: str = "", solver: str = "") -> str:
    text = short_job(gauge, solver, 'propagator="q.h5" format="hdf5"')
    return text.replace('boundary="1 1 1 -1"', f'exponential="true" {action}')


def residual(gauge: Path, **action: float) -> float:
    """The largest entry of M q - source for q.h5, with the M of numpy."""
    with h5py.File("q.h5") as file:
        image = Exponential(lime_field(gauge), mass=0, csw=1.5, **action).times(file["propagator"][()])
    image[5, 3, 2, 1] -= np.einsum("rs,ab->rsab", np.eye(4), np.eye(3))
    return float(abs(image).max())


@pytest.mark.parametrize("open_time", [False, True])
def test_multigrid_solves_with_it(gauge, open_time):
    edges = 'open-time="true" cf="1.3"' if open_time else ""
    invert(job(gauge, edges, 'type="multigrid" vectors="6" setup-rounds="1"'), "-o", "report.xml")
    assert "multigrid" in report().findtext(".//Solver/description").lower()
    assert residual(gauge, open_time=open_time, cf=1.3) < 1e-12


def test_a_stopped_solve_resumes_and_verifies(gauge):
    Path("job.xml").write_text(job(gauge))
    with held_at("^solver:", [str(BUILD / "invert"), "job.xml"], status=4) as process:
        os.kill(process, signal.SIGUSR1)
    invert(job(gauge, solver='max-iterations="8"'), "--resume", status=3)
    assert "resumed:" in invert(job(gauge), "--resume", ranks=2).stdout
    assert residual(gauge) < 1e-12
    invert(job(gauge), "--verify")


def test_the_ordinary_terms_propagator_is_not_taken_for_its_own(gauge):
    invert(job(gauge).replace('exponential="true"', 'exponential="false"'))
    assert "other inputs" in refusal(job(gauge), "--resume")
    assert "12 columns miss" in invert(job(gauge), "--verify", status=3).stderr


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('type="clover" kappa="0.125" csw="1.5"', 'type="wilson" mass="0"', "exponential has no effect"),
        ('kappa="0.125"', 'mass="-4"', "overflows at mass -4"),
    ],
)
def test_what_has_no_exponential_is_refused(gauge, old, new, cause):
    assert cause in refusal(job(gauge).replace(old, new))
