"""A heavy quark's tail is right by default, is stored whole, and is verified."""

import functools

import numpy as np
import pytest
from formats import matrices
from programs import MAKE_SOURCE, correlator, invert, propagator_task, report
from test_python import LIBRARY, python
from wilson import GAMMA, from_neighbour


@functools.cache
def free_propagator(mass, slices, space=(2, 2, 4)):
    """[t, z, y, x, spin, spin]. Jacobi's iteration makes only local errors, so it gets the tail right."""
    b = np.zeros((slices, *space, 4, 4), complex)
    b[0, 0, 0, 0] = np.eye(4)
    signs = np.ones((slices, 1, 1, 1, 1, 1))
    signs[-1] = -1
    x, before = b, 0 * b
    while not np.allclose(pion(x), pion(before), rtol=1e-11, atol=0) or not pion(x).all():
        forward = [from_neighbour(x, mu, 1) * (signs if mu == 3 else 1) for mu in range(4)]
        backward = [from_neighbour(x * (signs if mu == 3 else 1), mu, -1) for mu in range(4)]
        hops = sum(f + g - gamma @ (f - g) for f, g, gamma in zip(forward, backward, GAMMA, strict=True))
        x, before = (b + hops / 2) / (4 + mass), x
    return x


def pion(spins):
    return 3 * (np.abs(spins) ** 2).reshape(len(spins), -1).sum(axis=1)


def free_job(mass, slices=96, solver="", output="", source='type="point" at="0 0 0 0"', action=""):
    return f"""<invert><gauge generate="unit" lattice="4 2 2 {slices}"/>
        <action type="wilson" mass="{mass}" {action}/><source {source}/><solver {solver}/>{output}</invert>"""


@pytest.mark.parametrize("mass", [0.3, 1, 6])
@pytest.mark.parametrize("method", ["auto", "cg", "schwarz", "multigrid"])
def test_the_free_pion_is_right_on_every_slice(mass, method):
    invert(free_job(mass, solver=f'type="{method}"'), "-o", "report.xml")
    assert correlator() == pytest.approx(pion(free_propagator(mass, 96)), rel=1e-4, abs=0)


@pytest.mark.parametrize(("direction", "lattice"), [(3, "4 2 2 96"), (0, "96 4 2 2")])
def test_a_chroma_job_has_the_right_tail_along_its_own_time(direction, lattice):
    source = MAKE_SOURCE.replace("1 2 3 5", "0 0 0 0").replace("<j_decay>3", f"<j_decay>{direction}")
    solve = propagator_task().replace("0.125", "0.1").replace("1e-12", "1e-8")
    solve = solve.replace("1 1 1 -1", " ".join("-1" if mu == direction else "1" for mu in range(4)))
    sink = f"""<elem><Name>SINK_SMEAR</Name><Param><version>5</version><Sink><version>2</version>
      <SinkType>POINT_SINK</SinkType><j_decay>{direction}</j_decay></Sink></Param>
      <NamedObject><gauge_id>default_gauge_field</gauge_id><prop_id>prop</prop_id>
      <smeared_prop_id>sink</smeared_prop_id></NamedObject></elem>"""
    invert(
        f"""<chroma><Param><InlineMeasurements>{source}{solve}{sink}</InlineMeasurements>
        <nrow>{lattice}</nrow></Param><Cfg><cfg_type>UNIT</cfg_type></Cfg></chroma>"""
    )
    found = [float(word) for word in report("XMLDAT").findtext(".//forward_prop_corr").split()]
    assert found == pytest.approx(pion(free_propagator(1, 96)), rel=1e-4, abs=0)


@pytest.mark.parametrize(("stop", "ranks"), [("lattice", 1), ("slices", 1), ("slices", 2)])
def test_the_other_criteria_stay(stop, ranks):
    invert(free_job(2, 64, f'stop="{stop}"', '<output propagator="x.lime"/>'), ranks=ranks)
    exact = (free_propagator(2, 64)[..., None, None] * np.eye(3)).reshape(64, -1)
    found = matrices("x.lime").reshape(64, -1)
    worst = (np.linalg.norm(found - exact, axis=1) / np.linalg.norm(exact, axis=1)).max()
    assert worst < 1e-8 if stop == "slices" else worst > 1e-3


@pytest.mark.parametrize("method", ["bicgstab", "multigrid"])
@pytest.mark.parametrize("action", ['open-time="true"', 'boundary="1 1 1 0"'])
def test_a_tail_may_end_at_a_boundary(method, action):
    output, source = '<output propagator="x.lime"/>', 'type="wall" slice="8"'
    job = free_job(1, 32, f'type="{method}"', output, source, action)
    invert(job, "-o", "report.xml")
    found = np.array(correlator())
    assert found[10:31] / found[9:30] == pytest.approx(0.25, rel=1e-4)
    invert(job, "--verify")


@pytest.mark.skipif(not LIBRARY.exists(), reason="this build has no shared library")
def test_a_solution_may_vanish_on_many_slices():
    """A constant source with gamma_t = 1 goes forward in time only, and nothing crosses the boundary."""
    script = """
import numpy as np, quiver
b = np.zeros((96, 2, 2, 4, 4, 3), complex)
b[8, ..., (0, 2), 0] = 0.3
context = quiver.Context((4, 2, 2, 96))
cut_links = np.zeros((96, 2, 2, 4, 4, 3, 3), complex) + np.eye(3)
cut_links[-1, ..., 3, :, :] = 0
closed = quiver.Operator(quiver.Gauge(context), mass=2, boundary=(1, 1, 1, 0))
for operator in closed, quiver.Operator(quiver.Gauge(context, cut_links), mass=2):
    for method in "cg", "bicgstab", "schwarz", "multigrid":
        x = quiver.Solver(operator, method=method).solve(b)
        assert np.allclose(x[8:, 0, 0, 0, 0, 0], 0.1 / 3.0 ** np.arange(88), rtol=1e-4, atol=0), method
        assert np.abs(x[:8]).max() < 1e-12, method
"""
    python("-c", script)


def test_a_limit_of_iterations_that_cuts_the_tail_is_a_failure():
    message = invert(free_job(6, solver='max-iterations="15"'), status=3).stderr
    assert "time slices" in message and "limit of 15" in message


def test_verify_finds_a_tail_of_noise():
    output = '<output propagator="x.lime"/>'
    invert(free_job(1, solver='stop="lattice"', output=output))
    invert(free_job(1, solver='stop="lattice"', output=output), "--verify")
    assert "time slices" in invert(free_job(1, output=output), "--verify", status=3).stderr
