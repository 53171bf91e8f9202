"""The short dialect beyond one solve: sources, actions, lists, and spectra."""

import os
import shutil
from pathlib import Path

import chroma_xml as cx
import h5py
import numpy as np
import pytest
from formats import lime_field, matrices
from programs import generate, invert, refusal, report
from wilson import dirac

WILSON = '<action type="wilson" mass="0.5"/>'
POINT = '<source type="point" at="1 2 3 5"/>'
BOTH = '<output source="b.lime"/><output propagator="x.lime"/>'


def job(gauge, *elements):
    return f'<invert><gauge file="{gauge}"/>\n' + "\n".join(elements) + "</invert>"


def hadrons(path="report.xml"):
    root = report(path)
    parts = [part.text for tag in ("mesprop", "barprop") for part in root.iterfind(f".//{tag}/elem/*")]
    parts += [
        word
        for tag in ("vector_current", "axial_current")
        for each in root.iter(tag)
        for word in each.text.split()
    ]
    assert parts
    return pytest.approx(np.array(parts, float), rel=1e-8, abs=1e-15)


def test_twisted_mass_clover(gauge):
    invert(job(gauge, '<action type="clover" mass="0.1" csw="1.2" twisted-mass="0.3"/>', POINT, BOTH))
    residual = dirac(lime_field(gauge), matrices("x.lime"), 0.1, 1.2, twist=0.3) - matrices("b.lime")
    assert abs(residual).max() < 1e-10


@pytest.mark.parametrize(("solver", "ranks"), [("", 2), ('type="multigrid" stop="slices"', 1)])
def test_open_time_boundaries(gauge, solver, ranks):
    action = '<action type="clover" kappa="0.125" csw="1.978" open-time="true" cf="1.3"/>'
    noise = '<source type="z2" seed="1" dilution="spin"/>'
    invert(job(gauge, action, noise, f'<solver tolerance="1e-13" {solver}/>', BOTH), ranks=ranks)
    x, b = matrices("x.lime"), matrices("b.lime")
    assert not x[[0, -1]].any() and not b[[0, -1]].any() and b[1].any()
    product = dirac(lime_field(gauge), x, 0, 1.978, time_boundary=0)
    product[[1, -2]] += 0.3 * x[[1, -2]]
    assert np.linalg.norm((product - b)[1:-1]) < 1e-13 * np.linalg.norm(b)


def test_noise_is_shared_out_by_dilution_and_solved_for(gauge):
    sources = [
        '<source type="z4" seed="7" name="whole"/>',
        '<source type="z4" seed="7" name="split" dilution="colour spin time"/>',
        '<source type="z2" seed="7" name="real" dilution="colour" slice="2"/>',
    ]
    outputs = '<output source="b-{source}.lime"/><output propagator="x-{source}.lime"/>'
    invert(job(gauge, WILSON, *sources, outputs), ranks=2)
    whole, real = matrices("b-whole.lime"), matrices("b-real.lime")
    values, counts = np.unique(whole[..., 0, :, 0], return_counts=True)
    assert set(values) == {1, -1, 1j, -1j} and abs(counts - 1536).max() < 150 and abs(whole).sum() == 6144
    assert set(np.unique(real)) == {0, 1, -1} and abs(real[2]).sum() == abs(real).sum() == 768
    for name in "b", "x":
        columns = sum(matrices(f"{name}-split-t{t}.lime") for t in range(8))
        assert columns.sum(axis=(5, 7)) == pytest.approx(
            matrices(f"{name}-whole.lime")[..., 0, :, 0], abs=1e-8
        )
    assert abs(dirac(lime_field(gauge), matrices("x-real.lime"), 0.5) - real).max() < 1e-8

    shutil.copy(gauge, "other.lime")
    invert(job(gauge, '<gauge file="other.lime"/>', WILSON, sources[0], '<output source="on-{cfg}.lime"/>'))
    assert (matrices("on-links.lime") == whole).all() and (matrices("on-other.lime") != whole).any()


def test_any_propagator_file_can_be_a_source(gauge):
    invert(job(gauge, WILSON, '<source type="wall" slice="3"/>', '<output propagator="first.h5"/>'))
    invert(job(gauge, WILSON, '<source type="file" file="first.h5"/>', BOTH), ranks=2)
    assert (matrices("b.lime") == matrices("first.h5")).all()
    assert abs(dirac(lime_field(gauge), matrices("x.lime"), 0.5) - matrices("first.h5")).max() < 1e-9


def test_lists_give_what_single_jobs_give():
    for seed in 2, 10:
        generate(f"cfg{seed}.lime", "4 4 4 8", sweeps=2, seed=seed)
    rest = '<source type="wall" slice="1" name="wall"/><output propagator="x.{cfg}.{mass}.{source}.h5"/>'
    listed = f"""<invert><gauge pattern="cfg*.lime"/><action type="wilson" kappa="0.11 0.120"/>
    {POINT}{rest}</invert>"""
    invert(listed, "-o", "report.xml", ranks=2)
    order = [
        [each.findtext(tag) for tag in ("cfg", "mass", "source")]
        for each in report().iterfind("*/elem/propagator")
    ]
    assert order == [[c, m, s] for c in ("cfg2", "cfg10") for m in ("0.120", "0.11") for s in ("1", "wall")]
    assert len(list(Path().glob("x.*.h5"))) == 8
    invert(job("cfg10.lime", '<action type="wilson" kappa="0.11"/>', rest.replace("x.", "y.")), ranks=2)
    assert (matrices("x.cfg10.0.11.wall.h5") == matrices("y.cfg10.0.11.wall.h5")).all()


def test_a_campaign_needs_no_more_memory_for_more_gauge_fields(gauge):
    def needs(count):
        gauges = [f'<gauge file="{gauge}" name="{n}"/>' for n in range(count)]
        done = invert(job(gauge, *gauges, WILSON, POINT, POINT, "<spectrum/>"), "--dry-run")
        return next(line for line in done.stdout.splitlines() if line.startswith("memory:"))

    assert needs(1) == needs(50)


HYP = 'type="hyp" steps="1" alphas="0.75 0.6 0.3"'
SMEARED = f"""<action type="clover" mass="0.1 0.3" csw="1.5"><links {HYP}/></action>
    <source type="shell" at="1 2 3 5" width="1.5" steps="4"><links {HYP}/></source>
    <solver tolerance="1e-13"/>"""
SINKS = """<sink type="point"/>
    <sink type="shell" width="1.5" steps="4"><links type="stout" rho="0.1" steps="2"/></sink>"""
SPECTRUM = """<spectrum momentum-squared="3" average-momenta="true" baryons="all" currents="true"
    time-reversal="true" mixed="true" file="hadrons.h5"/>"""


def test_both_dialects_and_hdf5_hold_one_spectrum(gauge):
    invert(cx.hyp_job(gauge), "-o", "chroma.xml")
    invert(job(gauge, SMEARED, SINKS, SPECTRUM), ranks=2)
    with h5py.File("hadrons.h5") as file:
        assert sorted(file["links/1"]) == ["0.1", "0.1,0.3", "0.3", "0.3,0.1"]
        mixed, smeared = file["links/1/0.1,0.3/point"], file["links/1/0.1/shell"]
        assert mixed["momenta"][()].tolist() == [[0, 0, 0], [1, 0, 0], [1, 1, 0], [1, 1, 1]]
        numbers = [each[name][()].view(float) for name in ("mesons", "baryons") for each in (mixed, smeared)]
        numbers += [mixed[name][()] for name in ("vector_currents", "axial_currents")]
    numbers[-1][0, 7 - 5] *= -1  # Chroma's point-split current lacks the sign of the boundary
    assert np.concatenate([each.ravel() for each in numbers]) == hadrons("chroma.xml")


@pytest.mark.parametrize(
    ("program", "ranks", "flags"),
    [("invert", 4, "-geom 2 1 2 1 --backend scalar"), ("tests/invert-simulated", 2, "--backend cuda")],
)
def test_smearing_and_contractions_are_the_same_everywhere(gauge, program, ranks, flags):
    smeared = SMEARED.replace("0.1 0.3", "1.5")
    ape = '<sink type="shell" name="ape" width="1" steps="2"><links type="ape" weight="2" steps="1"/></sink>'
    whole = job(
        gauge, smeared, SINKS, ape, '<sink type="wall"/><spectrum momentum-squared="1" currents="true"/>'
    )
    invert(whole, "-o", "one.xml")
    invert(whole, "-o", "report.xml", *flags.split(), program=program, ranks=ranks)
    assert hadrons().expected == hadrons("one.xml")


def test_stored_propagators_give_the_spectrum_of_the_whole_job(gauge):
    outputs = '<output propagator="x.{cfg}.h5"/><output smeared="{sink}.lime"/>'
    invert(job(gauge, WILSON, POINT, '<sink type="wall"/><spectrum/>', outputs), "-o", "whole.xml")
    for staged in '<propagator file="x.{cfg}.h5"/><sink type="wall"/>', '<propagator file="wall.lime"/>':
        invert(job(gauge, staged, "<spectrum/>"), "-o", "report.xml")
        assert hadrons().expected == hadrons("whole.xml")
    assert report().find(".//Point_Wall_Wilson_Baryons/elem/baryon_num").text == "9"


def test_written_links_are_those_that_the_action_used(gauge):
    action = '<action type="wilson" mass="0.5"><links type="stout" rho="0.1" steps="1"/></action>'
    invert(job(gauge, action, POINT, BOTH, '<solver spins="upper"/><output links="fat.lime"/>'))
    x = matrices("x.lime")
    assert (x[..., 2:, :, :] == -x[..., :2, :, :]).all()
    assert abs(dirac(lime_field("fat.lime"), x, 0.5) - matrices("b.lime"))[..., :2, :, :].max() < 1e-10


@pytest.mark.parametrize(
    ("elements", "cause"),
    [
        (
            [WILSON, POINT, POINT, '<output propagator="x.h5"/>'],
            "put {cfg}, {mass} or {source} into its name",
        ),
        ([WILSON, POINT, '<output propagator="{mas}.h5"/>'], 'did you mean "mass"'),
        ([WILSON, POINT, '<output source="{mass}.h5"/>'], "{mass} has no value in source"),
        ([WILSON, POINT, '<output source="a.h5" links="b.lime"/>'], "exactly one of"),
        ([WILSON, POINT, '<output links="a" format="usqcd"/>'], "for a propagator only"),
        ([WILSON, POINT, '<sink type="point"/>'], "<sink> has no effect"),
        (
            [WILSON, POINT, '<sink type="wall"/><sink type="wall"/><spectrum/>'],
            'second <sink> is called "wall"',
        ),
        ([WILSON, '<source type="wall" slice="1" name="a/b"/>'], "cannot be part of a file's name"),
        ([WILSON, '<source type="wall" slice="8"/>'], "off the lattice"),
        ([WILSON, '<source type="wall" at="0 0 0 0"/>'], 'unknown attribute "at"'),
        ([WILSON, '<source type="z2" seed="1" dilution="spinn"/>'], 'did you mean "spin"'),
        ([WILSON, '<source type="z2" seed="1"/><spectrum/>'], "from noise, use <one-end>"),
        ([WILSON, '<source type="z2" seed="1"/><solver spins="upper"/>'], "in all spins"),
        ([WILSON, '<source type="file" file="absent.h5"/>'], "absent.h5: cannot read the propagator file"),
        ([WILSON, '<source type="file" file="x.lime"/>', BOTH], "would replace an input of the job"),
        ([WILSON, POINT, '<gauge pattern="none*"/>'], 'no file matches the pattern "none*"'),
        ([WILSON, POINT, '<gauge generate="unit" lattice="4 4 4 4"/>'], "must have one lattice"),
        (
            [WILSON, POINT, '<gauge generate="unit" lattice="4 4 4 8" name="links"/>'],
            "second <gauge> is called",
        ),
        ([WILSON, POINT, '<gauge generate="unit" lattice="4 4 4 8"/><spectrum file="a.h5"/>'], "needs {cfg}"),
        (['<action type="wilson" mass="0.1 0.10"/>', POINT], "mass has 0.1 twice"),
        (['<action type="wilson" mass="0,1 0,2"/>', POINT], "a comma is ambiguous"),
        (['<action type="wilson" mass="1" cf="1.1"/>', POINT], "cf has no effect"),
        (
            ['<action type="wilson" mass="1" open-time="true"/><source type="wall" slice="7"/>'],
            "an open boundary",
        ),
        (['<action type="wilson" mass="1"><links type="ape" rho="1" steps="1"/></action>', POINT], '"rho"'),
        (['<propagator file="a.h5"/>', WILSON], 'unknown tag "action"'),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_faults_in_a_campaign_are_found_before_any_work(gauge, elements, cause):
    assert cause in refusal(job(gauge, *elements))


def test_a_fault_in_a_later_gauge_file_keeps_the_earlier_results(gauge):
    damaged = bytearray(Path(gauge).read_bytes())
    damaged[len(damaged) // 2] ^= 1
    Path("bad.lime").write_bytes(damaged)
    both = job(gauge, '<gauge file="bad.lime"/>', WILSON, POINT, '<output propagator="{cfg}.h5"/>')
    assert "bad.lime: the file is corrupt" in invert(both, "-o", "report.xml", status=2).stderr
    assert {name for name in os.listdir() if name.endswith(".h5") or "partial" in name} == {"links.h5"}
    assert report().findtext("Outcome/reason") == "bad-input" and report().find(".//prop_corr") is not None
