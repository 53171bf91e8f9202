"""Sources and sinks that set a direction apart, and the antiquarks that their mesons need."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from formats import ildg_file, matrices, random_links
from programs import invert, refusal
from wilson import transported

UNIT = '<gauge name="g" generate="unit" lattice="2 2 8 4"/>'
ROUGH = '<gauge name="g" file="links.lime"/>'
SHAPE = 4, 4, 2, 2  # t z y x
SHELL = 'type="shell" width="1.5" steps="4"'


def job(*elements, gauge=UNIT, action='mass="1"'):
    solver = '<solver tolerance="1e-13"/>'
    return f'<invert>{gauge}<action type="wilson" {action}/>{solver}' + "".join(elements) + "</invert>"


def hadrons(*elements, measure='momenta="0 0 2; 0 0 -2; 0 0 3; 0 0 -3"', **setting):
    invert(job(*elements, f'<spectrum file="s.h5" {measure}/>', **setting), "--overwrite")
    with h5py.File("s.h5") as file:
        (group,) = file["g/1/1"].values()
        return {name: table[()] for name, table in group.items()}


def gain(k, p):
    """What the shell with the boost k does to a free quark of momentum p along z, with none across it."""
    return (1 - 1.5**2 / 16 * (2 - 2 * np.cos(2 * np.pi * (p - k) / 8))) ** 4


def test_on_unit_links_a_boost_moves_the_gaussian_in_momentum_space():
    invert(job(f'<source {SHELL} at="0 0 0 1" boost="0 0 1.3"/><output source="b.lime"/>'))
    profile = matrices("b.lime")[1, ..., 0, 0, 0, 0].sum(axis=(1, 2))
    p = np.arange(8)
    assert np.exp(2j * np.pi * np.outer(p, p) / 8) @ profile == pytest.approx(gain(1.3, p), abs=1e-14)


def test_each_quark_and_antiquark_carries_the_momentum_of_a_wall_and_gains_from_a_boost():
    wall = '<source type="wall" slice="0" momentum="0 0 1"/>'
    point, boosted = hadrons(wall), hadrons(wall, f'<sink {SHELL} boost="0 0 0.8"/>')
    for kind, channel, momentum, quarks in ("mesons", 15, 0, 2), ("baryons", 0, 2, 3):
        found = point[kind][channel]
        assert abs(np.delete(found, momentum, axis=0)).max() < 1e-10 * abs(found[momentum]).max()
        wanted = found[momentum] * gain(0.8, 1) ** quarks
        assert boosted[kind][channel, momentum] == pytest.approx(wanted, rel=1e-9)


def test_an_antiquark_may_have_its_own_momentum_and_boost():
    wall = '<source type="wall" slice="0" momentum="0 0 1" antiquark-momentum="0 0 2"/>'
    point = hadrons(wall)["mesons"][15, 2]
    boosted = hadrons(wall, f'<sink {SHELL} boost="0 0 0.8" antiquark-boost="0 0 1.5"/>')["mesons"][15, 2]
    assert abs(point).min() > 1e-6 and boosted == pytest.approx(point * gain(0.8, 1) * gain(1.5, 2), rel=1e-9)


def rough_links(is_rotated=False):
    links = np.reshape(random_links(SHAPE), (*SHAPE, 4, 3, 3))
    if is_rotated:
        g = np.roll(links[..., 2, :, :], 1, axis=0)
        ahead = np.stack([np.roll(g, -1, axis=3 - mu) for mu in range(4)], axis=4)
        links = g[..., None, :, :] @ links @ ahead.conj().swapaxes(-1, -2)
    Path("links.lime").write_bytes(ildg_file(links))
    return links


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_meson_has_a_displaced_quark_and_an_antiquark_of_the_opposite_boost(ranks):
    links = rough_links()
    ends = f'<source {SHELL} at="0 0 0 0" boost="0 0 0.6" displacement="0 0 1"/>'
    ends += '<sink type="point" displacement="0 0 -1"/><output propagator="quark.lime"/>'
    measure = '<spectrum file="s.h5" momenta="0 0 1" baryons="none"/>'
    invert(job(ends, measure, gauge=ROUGH), ranks=ranks)
    other = f'<source {SHELL} at="0 0 0 0" boost="0 0 -0.6"/><output propagator="antiquark.lime"/>'
    invert(job(other, gauge=ROUGH))
    quark = transported(links, matrices("quark.lime"), 2, -1)
    weight = np.exp(2j * np.pi * np.arange(4) / 4)
    pion = np.einsum("z,tzyxabij,tzyxabij->t", weight, matrices("antiquark.lime").conj(), quark)
    with h5py.File("s.h5") as file:
        assert file["g/1/1/point/mesons"][15, 0] == pytest.approx(pion, rel=1e-10)


@pytest.mark.parametrize(("shift", "baryons"), [("", "nucleon"), ('displacement="0 0 2"', "none")])
def test_boosted_and_displaced_hadrons_are_gauge_invariant(shift, baryons):
    ends = f'<source {SHELL} at="1 0 3 2" boost="0 0.3 0.6" {shift}/><sink {SHELL} boost="0 0 0.6" {shift}/>'
    found = []
    for is_rotated in False, True:
        rough_links(is_rotated)
        found.append(hadrons(ends, measure=f'momenta="0 0 1" baryons="{baryons}"', gauge=ROUGH))
    for name, table in found[0].items():
        assert abs(found[1][name] - table).max() <= 1e-10 * abs(table).max()


@pytest.mark.parametrize("end", [f'{SHELL} boost="0 0 1"', 'type="point" displacement="0 0 1"'])
def test_a_boost_or_a_displacement_keeps_its_direction_out_of_averages(end):
    measure = 'momentum-squared="1" average-momenta="true" baryons="none"'
    gauge = UNIT.replace("2 2 8 4", "4 4 4 2")
    for ends in f'<source {end} at="0 0 0 0"/>', f'<source type="wall" slice="0"/><sink {end}/>':
        momenta = hadrons(ends, measure=measure, gauge=gauge)["momenta"]
        assert momenta.tolist() == [[0, 0, -1], [0, 0, 0], [1, 0, 0], [0, 0, 1]]


def test_a_volume_source_is_a_free_quarks_eigenvector_across_the_antiperiodic_boundary():
    invert(
        job(
            '<source type="volume" momentum="1 0 3 -1"/>',
            '<output source="b.lime"/><output propagator="p.lime"/>',
        )
    )
    source = matrices("b.lime")[..., 0, 0, 0, 0]
    assert source[1, 1, 0, 1] == pytest.approx(np.exp(2j * np.pi * (1 / 2 + 3 / 8 - 0.5 / 4)))
    amplitude = matrices("p.lime") / source[..., None, None, None, None]
    assert abs(amplitude - amplitude[0, 0, 0, 0]).max() < 1e-12


def test_even_odd_dilution_shares_out_one_noise():
    invert(job('<source type="z4" seed="3" name="all"/><output source="{source}.lime"/>'))
    invert(job('<source type="z4" seed="3" dilution="even-odd"/><output source="{source}.lime"/>'))
    even, odd = matrices("1-even.lime"), matrices("1-odd.lime")
    is_odd = np.indices(even.shape[:4]).sum(axis=0) % 2 == 1
    assert (even + odd == matrices("all.lime")).all() and not even[is_odd].any() and not odd[~is_odd].any()


def test_a_stored_boosted_propagator_is_no_antiquark():
    invert(job(f'<source {SHELL} at="0 0 0 0" boost="0 0 1"/><output propagator="p.lime"/>'))
    done = invert(f'<invert>{UNIT}<propagator file="p.lime"/><spectrum file="s.h5"/></invert>')
    assert "cancel in the mesons" in done.stderr


POINT = '<source type="point" at="0 0 0 0"'


@pytest.mark.parametrize(
    ("elements", "message"),
    [
        (POINT + ' displacement="1 1 0"/>', "along one axis"),
        (POINT + ' displacement="1 0 0"/><spectrum/>', "gives only mesons"),
        (POINT + '><links type="stout" rho="0.1" steps="1"/></source>', "no effect without a displacement"),
        (POINT + f'/><sink {SHELL} boost="1 0 0"/><spectrum mixed="true"/>', 'needs baryons="none"'),
        ('<source type="wall" slice="0" antiquark-momentum="1 0 0"/>', "no effect without <spectrum>"),
        (
            '<source type="wall" slice="0" momentum="1 0 0"/><sink type="wall"/><spectrum/>',
            "only quarks at rest",
        ),
        ('<source type="volume" momentum="1 0 0 0"/><spectrum file="s.h5"/>', "needs point, shell or wall"),
    ],
)
def test_what_would_mislead_is_refused(elements, message):
    assert message in refusal(job(elements))
