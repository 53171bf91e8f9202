"""Hadrons that a boundary, a phase or a wall sink would spoil."""

from pathlib import Path

import pytest
from programs import invert, refusal
from quiver_plot import InputError
from quiver_plot.correlators import read_ensembles
from quiver_plot.spectra import Channel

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
