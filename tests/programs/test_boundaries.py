"""Hadrons that a boundary, a phase or a wall sink would spoil."""

from pathlib import Path

import numpy as np
import pytest
from formats import hdf5_file, lime_field
from programs import correlator, invert, refusal
from quiver_plot import InputError
from quiver_plot.correlators import read_ensembles
from quiver_plot.flows import read_flow
from quiver_plot.spectra import Channel
from test_manual import needs_library
from test_python import python

POINT = '<source type="point" at="0 0 0 0"/>'
SHELL = 'type="shell" width="1" steps="2"'
MESONS = '<spectrum baryons="none" file="s.h5"/>'


def job(action, *elements):
    gauge = '<gauge generate="heatbath" lattice="4 4 4 4" beta="5.9" sweeps="2" seed="1"/>'
    return f'<invert>{gauge}<action type="wilson" mass="1" {action}/>{"".join(elements)}</invert>'


def curves(hadron, momentum=(0, 0, 0)):
    return [each.name for each in read_ensembles([Path("s.h5")], Channel(hadron, momentum))]


def test_a_phase_in_time_turns_baryons_but_not_mesons():
    twist = 'boundary="1 1 1 1" phases="0 0 0 1"'
    assert "mirror image" in refusal(job(twist, POINT, '<spectrum time-reversal="true" file="s.h5"/>'))
    invert(job(twist, POINT, '<spectrum file="s.h5"/>'))
    assert curves("pion")
    with pytest.raises(InputError, match="phase in time"):
        curves("nucleon")


@pytest.mark.parametrize(
    ("elements", "warns"),
    [((MESONS,), False), (('<spectrum file="s.h5"/>',), True), ((f"<sink {SHELL}/>", MESONS), True)],
)
def test_only_point_mesons_do_not_feel_where_a_boundary_in_space_is(elements, warns):
    done = invert(job('boundary="-1 1 1 -1"', POINT, *elements), "--dry-run")
    assert ("antiperiodic boundary in space" in done.stderr) == warns


def test_a_meson_needs_quarks_of_one_boundary():
    for name, sign in ("a", 1), ("b", -1):
        invert(job(f'boundary="1 1 1 {sign}"', POINT, f'<output propagator="{name}.lime"/>'))
    stored = job("", '<propagator file="a.lime"/><propagator file="b.lime"/>', MESONS)
    mixed = stored.replace('<action type="wilson" mass="1" />', "").replace("baryons", 'mixed="true" baryons')
    assert "differ in the boundary" in refusal(mixed)


def test_a_wall_sink_is_at_rest():
    moving = '<three-point hadron="pion" separations="2" sink-momentum="0 0 1" file="3.h5"/>'
    assert "at rest" in refusal(job("", POINT, '<sink type="wall"/>', moving))
    sinks = '<sink type="wall"/><sink type="point"/>'
    invert(job("", POINT, sinks, MESONS.replace("file", 'momenta="0 0 1" file')))
    assert curves("pion", (0, 0, 1)) == ["mass 1, point to point"]


def test_a_boosted_nucleon_has_no_antiquark_to_warn_of():
    ends = f'<source {SHELL} boost="0 0 1" at="0 0 0 0"/><sink {SHELL} boost="0 0 1"/>'
    done = invert(job("", ends, '<three-point hadron="nucleon" separations="2" file="3.h5"/>'), "--dry-run")
    assert "cancel" not in done.stderr


def test_displacements_on_other_links_make_other_curves():
    sink = '<sink type="point" name="{}" displacement="0 0 1">{}</sink>'
    stout = '<links type="stout" rho="0.1" steps="1"/>'
    invert(job("", POINT, sink.format("thin", ""), sink.format("fat", stout), MESONS))
    assert len(curves("pion")) == 2


@pytest.fixture
def open_links(gauge):
    links = lime_field(gauge).reshape(8, 4, 4, 4, 4, 3, 3).copy()
    links[-1, ..., 3, :, :] = 0
    Path("open.h5").write_bytes(hdf5_file(links))
    return links


def on_open_field(*elements, file="open.h5"):
    return f'<invert><gauge file="{file}"/>{"".join(elements)}</invert>'


def test_an_open_field_needs_an_open_action(open_links):
    solve = f'<action type="wilson" mass="1"/>{POINT}'
    assert "open boundary in time" in refusal(on_open_field(solve), ranks=2)
    noise = '<action type="wilson" mass="1" boundary="1 1 1 0"/>'
    noise += '<one-end hits="2" seed="1" slice="1" {} file="n.h5"/>'
    assert "not alike" in refusal(on_open_field(noise.format('slice-step="2"')))
    invert(on_open_field(noise.format("")))


def test_hisq_is_gauge_invariant_on_an_open_field(open_links):
    random = np.random.default_rng(1).normal(size=(8, 4, 4, 4, 3, 6)).view(complex)
    g = np.linalg.qr(random)[0]
    g /= np.linalg.det(g)[..., None, None] ** (1 / 3)
    turned = [
        g @ open_links[..., mu, :, :] @ np.roll(g, -1, 3 - mu).conj().swapaxes(-1, -2) for mu in range(4)
    ]
    Path("turned.h5").write_bytes(hdf5_file(np.stack(turned, axis=4)))
    solve = '<action type="hisq" mass="0.2" boundary="1 1 1 0"/><source type="point" at="0 0 0 1"/>'
    for name in "open", "turned":
        invert(on_open_field(solve, file=f"{name}.h5"), "-o", f"{name}.xml")
    assert correlator("turned.xml") == pytest.approx(correlator("open.xml"), rel=1e-7)


@needs_library
def test_python_knows_an_open_field_by_itself(open_links):
    python(
        "-c",
        """import logging, quiver
logging.disable()
gauge = quiver.Gauge.read("open.h5")
solver = quiver.Solver(quiver.Operator(gauge, mass=1))
quiver.spectrum(solver.solve(quiver.point(gauge.context))).write("s.h5")
gauge.flow(0.5).write("flow.h5")""",
    )
    assert not read_ensembles([Path("s.h5")], Channel("pion"))[0].periodic
    assert not read_flow(Path("flow.h5"), "plaquette").has_scales


def test_half_of_the_spins_gives_other_mesons():
    assert "mesons are not" in invert(job("", POINT, '<solver spins="upper"/>', MESONS), "--dry-run").stderr
