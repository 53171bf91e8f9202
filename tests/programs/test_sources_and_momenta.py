"""Averages of unequal momenta, unstable shells and repeated noise."""

import itertools

import chroma_xml as cx
import h5py
import numpy as np
import pytest
from formats import matrices
from programs import invert, refusal


def job(*elements, lattice="2 2 2 4", action='mass="1"'):
    gauge = f'<gauge generate="heatbath" lattice="{lattice}" beta="5.9" sweeps="2" seed="1"/>'
    return f'<invert>{gauge}<action type="wilson" {action}/>\n' + "\n".join(elements) + "</invert>"


def spectrum(average, momenta='momentum-squared="2"', **setting):
    measure = f'<spectrum {momenta} average-momenta="{average}" file="{average}.h5"/>'
    solve = '<source type="point" at="1 0 1 0"/><solver tolerance="1e-3"/>'
    invert(job(solve, measure, **setting), "--overwrite")
    with h5py.File(f"{average}.h5") as file:
        group = file["1/1/1/point"]
        hadrons = np.concatenate([group["mesons"], group["baryons"]])
        return {tuple(p): hadrons[:, n] for n, p in enumerate(group["momenta"][()].tolist())}


@pytest.mark.parametrize(
    ("setting", "orders", "x_signs"),
    [
        ({"lattice": "4 6 8 2"}, [(0, 1, 2)], (1, -1)),
        ({"lattice": "4 6 4 2"}, [(0, 1, 2), (2, 1, 0)], (1, -1)),
        ({"lattice": "4 4 4 2", "action": 'mass="1" boundary="0 1 1 -1"'}, [(0, 1, 2), (0, 2, 1)], (1,)),
        ({"lattice": "4 4 4 2", "action": 'mass="1" phases="0.5 0 0 0"'}, [(0, 1, 2), (0, 2, 1)], (1,)),
    ],
)
def test_only_momenta_that_a_symmetry_relates_are_averaged(setting, orders, x_signs):
    each, averaged = spectrum("false", **setting), spectrum("true", **setting)
    covered = []
    for p, found in averaged.items():
        signs = itertools.product(x_signs, (1, -1), (1, -1))
        equals = {
            tuple(s * p[axis] for s, axis in zip(sign, order, strict=True))
            for sign in signs
            for order in orders
        }
        assert found == pytest.approx(np.mean([each[q] for q in equals], axis=0), rel=1e-9, abs=1e-15)
        covered += equals
    assert sorted(covered) == sorted(each)


@pytest.mark.parametrize(
    ("average", "text"), [("false", "1 0 1; 0,0,0; 0 -1 0"), ("true", "1 0 1, 0 0 0, 0 -1 0")]
)
def test_listed_momenta_are_those_of_the_bound_in_their_own_order(average, text):
    bounded = spectrum(average, lattice="4 6 4 2")
    listed = spectrum(average, f'momenta="{text}"', lattice="4 6 4 2")
    assert list(listed) == [(1, 0, 1), (0, 0, 0), (0, -1, 0)]
    for p, found in listed.items():
        assert found == pytest.approx(
            bounded[tuple(map(abs, p)) if average == "true" else p], rel=1e-12, abs=1e-18
        )


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ('momenta="1 0; 0 0 1 0"', 'has "1 0", but needs three integers'),
        ('momenta="1 0 0; 1 0 0"', "has 1 0 0 twice"),
        ('momenta="1 0 0" momentum-squared="1"', "only one of"),
    ],
)
def test_a_bad_list_of_momenta_is_refused(attributes, message):
    assert message in refusal(job('<source type="wall" slice="0"/>', f"<spectrum {attributes}/>"))


def chroma_warnings(*tasks, lattice="4 4 4 8"):
    text = cx.job("", *tasks, lattice=lattice).replace("SZINQIO", "UNIT")
    return invert(text, "--dry-run", "--backend", "scalar").stderr


@pytest.mark.parametrize(
    ("lattice", "mom2_max", "warns"), [("4 6 4 8", 1, True), ("4 6 4 8", 0, False), ("4 4 4 8", 1, False)]
)
def test_chromas_average_of_unequal_momenta_gets_a_warning(lattice, mom2_max, warns):
    tasks = cx.source(), cx.propagator(), cx.sink(), cx.spectrum(mom2_max=mom2_max, average=True)
    assert ("averages unequal momenta" in chroma_warnings(*tasks, lattice=lattice)) == warns


def test_between_cuts_the_place_of_the_source_counts():
    """It stands at 1 0 1, so only x and z may change places, and no sign may change."""
    setting = {"lattice": "4 4 4 2", "action": 'mass="1" boundary="0 0 0 -1"'}
    each, averaged = spectrum("false", **setting), spectrum("true", **setting)
    assert set(averaged) == {p for p in each if p[0] >= p[2]}
    for p, found in averaged.items():
        assert found == pytest.approx((each[p] + each[p[::-1]]) / 2, rel=1e-9, abs=1e-15)


def anisotropic(t_dir, is_on=True):
    anisotropy = cx.tags(anisoP=is_on, t_dir=t_dir, xi_0=3, nu=1)
    return cx.propagator(cx.tags(FermAct="WILSON", Mass=0.5, AnisoParam=anisotropy, boundary="1 1 1 -1"))


@pytest.mark.parametrize(
    ("source", "solve", "warns"),
    [
        (cx.source(), anisotropic(0), True),
        (cx.source(), anisotropic(3), False),
        (cx.source(), anisotropic(0, is_on=False), False),
        (
            cx.source(),
            cx.propagator(cx.tags(FermAct="WILSON", Mass=0.5, FermionBC=cx.tags(FermBC="PERIODIC_FERMBC"))),
            False,
        ),
        (cx.source("SHELL", cx.gaussian(no_smear_dir=1)), cx.propagator(), True),
        (cx.source("SHELL", cx.gaussian(cx.stout("1 0 1 0"))), cx.propagator(), True),
        (cx.source("SHELL", cx.gaussian(cx.stout())), cx.propagator(), False),
    ],
)
def test_anisotropy_and_smearing_set_a_direction_apart(source, solve, warns):
    tasks = source, solve, cx.sink(), cx.spectrum(mom2_max=1, average=True)
    assert ("averages unequal momenta" in chroma_warnings(*tasks)) == warns


@pytest.mark.parametrize(("at", "warns"), [("1 2 3 5", False), ("2 2 3 5", True), ("3 0 1 5", False)])
def test_two_sources_that_lie_apart_set_a_direction_apart(at, warns):
    second = cx.source(name="b", at=at), cx.propagator(name="x", source="b"), cx.sink(name="y", prop="x")
    tasks = (
        cx.source(),
        cx.propagator(),
        cx.sink(),
        *second,
        cx.spectrum(("sink", "y"), mom2_max=1, average=True),
    )
    assert ("averages unequal momenta" in chroma_warnings(*tasks)) == warns


def test_a_stored_propagators_anisotropy_keeps_momenta_apart(gauge):
    invert(cx.job(gauge, cx.source(), anisotropic(0), cx.file_task("QIO_WRITE", "prop", "p.lime")))
    measure = '<spectrum momentum-squared="1" average-momenta="true" file="s.h5"/>'
    invert(f'<invert><gauge name="g" file="{gauge}"/><propagator file="p.lime"/>{measure}</invert>')
    with h5py.File("s.h5") as file:
        assert sorted(file["g/1/1/point/momenta"][()].tolist()) == [[0, 0, 0], [0, 1, 0], [1, 0, 0]]


@pytest.mark.parametrize(("width", "least"), [(4, 24), (2, 6), (1.5, 4)])
def test_a_shell_needs_enough_steps_to_be_stable(width, least):
    def shell(steps):
        return f'type="shell" width="{width}" steps="{steps}"'

    sink = f'<source type="wall" slice="0"/><sink {shell(least - 1)}/><spectrum/>'
    for unstable in f'<source {shell(least - 1)} at="0 0 0 0"/>', sink:
        assert f"job.xml:2: a shell of width {width} needs at least {least} steps" in refusal(job(unstable))
    invert(job(f'<source {shell(least)} at="0 0 0 0"/><output source="b.lime"/>'))
    assert 0 < (abs(matrices("b.lime")) ** 2).sum() <= 12


@pytest.mark.parametrize(("no_smear_dir", "least"), [(3, 6), (4, 8)])
def test_chromas_unstable_shell_gets_a_warning(no_smear_dir, least):
    def warnings(steps):
        return chroma_warnings(cx.source("SHELL", cx.gaussian(None, 2, steps, no_smear_dir)))

    assert f"at least {least}" in warnings(least - 1) and "unstable" not in warnings(least)


@pytest.mark.parametrize(
    ("first", "second", "names"),
    [
        ("", "", '"1" and "2"'),
        ('dilution="spin colour"', 'dilution="colour spin" name="again"', '"1" and "again"'),
        ('dilution="time"', 'slice="2"', '"1-t2" and "2"'),
    ],
)
def test_the_same_noise_twice_is_refused(first, second, names):
    def sources(seed):
        return f'<source type="z2" seed="5" {first}/>', f'<source type="z2" seed="{seed}" {second}/>'

    assert f"job.xml:3: the sources {names} are the same noise" in refusal(job(*sources(5)))
    invert(job(*sources(6), action='mass="1 2"'), "--dry-run")


def test_one_seed_gives_other_noise_on_each_slice():
    sources = (f'<source type="z2" seed="5" slice="{t}"/>' for t in (0, 1))
    invert(job(*sources, '<output source="{source}.lime"/>'))
    assert (matrices("1.lime")[0] != matrices("2.lime")[1]).any()
