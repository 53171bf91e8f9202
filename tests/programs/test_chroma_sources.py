"""Chroma's noise, momentum sources and displacements, against plain numpy."""

import chroma_xml as cx
import numpy as np
import pytest
from chroma_xml import tags
from formats import lime_field, lime_records, matrices
from programs import correlator, invert, refusal
from wilson import dirac, transported

SHAPE = 8, 4, 4, 4
SEED = tags(ran_seed=tags(Seed="".join(tags(elem=digit) for digit in (201, 213, 215, 217))))
MASKS = tags(N=3, spatial_mask_size="2 1 4", color_mask="0 2", spin_mask="1 2 3")
MASKS += tags(spatial_mask=tags(elem="1 0 3") + tags(elem="0 0 1"))


def draws(count):
    """[t, z, y, x, draw]"""
    multiplier, volume = ((1222 * 4096 + 1498) * 4096 + 712) * 4096 + 1645, int(np.prod(SHAPE))
    seed = 201 + 4096 * (213 + 4096 * (215 + 4096 * 217))
    powers = [site + 1 + draw * (volume + 1) for site in range(volume) for draw in range(count)]
    return np.reshape([seed * pow(multiplier, n, 2**47) % 2**47 / 2**47 for n in powers], (*SHAPE, count))


def source(kind, rest, task="MAKE_SOURCE", j_decay=3):
    group = tags(version=1, SourceType=kind, j_decay=j_decay) + rest
    return cx.task(task, tags(version=6, Source=group), {"gauge_id": cx.GAUGE, "source_id": "src"})


def made(gauge, task):
    done = invert(cx.job(gauge, task, cx.file_task("QIO_WRITE", "src", "b.lime")))
    assert not done.stderr
    return matrices("b.lime")


def times_unit(numbers):
    return np.einsum("tzyx,ab,ij->tzyxabij", numbers, np.eye(4), np.eye(3))


Z2_WALL = source("RAND_Z2_WALL_SOURCE", SEED + tags(t_source=3), j_decay=1)


def test_a_z2_wall_has_chromas_noise(gauge):
    wanted = np.where(draws(2) > 0.5, 1, -1) @ [1, 1j] / np.sqrt(2) * (np.indices(SHAPE)[2] == 3)
    found = made(gauge, Z2_WALL)
    assert abs(found - times_unit(wanted)).max() < 1e-15


def test_a_momentum_source_has_no_half_unit(gauge):
    t, z, _, x = np.indices(SHAPE)
    wanted = np.exp(2j * np.pi * ((x - 1) / 4 - (z - 3) / 4 + 2 * (t - 5) / 8))
    rest = tags(t_srce="1 2 3 5", av_mom=False, mom="1 0 -1 2")
    assert abs(made(gauge, source("MOMENTUM_VOLUME_SOURCE", rest)) - times_unit(wanted)).max() < 1e-14


def displacement(length):
    return tags(Displacement=tags(DisplacementType="SIMPLE_DISPLACEMENT", disp_length=length, disp_dir=2))


def test_a_point_is_displaced_at_both_ends_over_smeared_links(gauge):
    fat = cx.link_smear(cx.stout()), cx.file_task("QIO_WRITE", "fat", "u.lime", "Multi1dLatticeColorMatrix")
    moved = displacement(1) + tags(LinkSmearing=cx.stout())
    solve = cx.source(extra=moved), cx.propagator(cx.clover(mass=3)), cx.sink(extra=moved)
    writes = (cx.file_task("QIO_WRITE", name, f"{name}.lime") for name in ("src", "prop", "sink"))
    invert(cx.job(gauge, *fat, *solve, *writes))
    links, point = lime_field("u.lime").reshape(*SHAPE, 4, 3, 3), np.zeros(SHAPE)
    point[5, 3, 2, 1] = 1
    assert abs(matrices("src.lime") - transported(links, times_unit(point), 2, -1)).max() < 1e-15
    assert abs(matrices("sink.lime") - transported(links, matrices("prop.lime"), 2, 1)).max() < 1e-15
    assert b"<disp_dir>2</disp_dir>" in lime_records("sink.lime")["scidac-record-xml"]


ZN_NOISE = source("RAND_DILUTE_ZN_SOURCE", SEED + MASKS + tags(t_source=6), "MAKE_SOURCE_FERM")
SOLVE_FERMION = cx.propagator(spins="UPPER").replace("PROPAGATOR", "PROPAGATOR_FERM")


def fermion(path):
    return lime_field(path).reshape(*SHAPE, 4, 1, 3, 1)


@pytest.mark.parametrize("ranks", [1, 2])
def test_diluted_zn_noise_is_solved_for_and_stored_as_a_fermion(gauge, ranks):
    writes = [cx.file_task("QIO_WRITE", name, f"{name}.lime", "LatticeFermion") for name in ("src", "prop")]
    assert not invert(cx.job(gauge, ZN_NOISE, SOLVE_FERMION, *writes), "-o", "report.xml", ranks=ranks).stderr
    t, z, _, x = np.indices(SHAPE)
    sites = (t == 6) & (((x % 2 == 1) & (z == 3)) | ((x % 2 == 0) & (z == 1)))
    roots = np.exp(2j * np.pi * np.floor(3 * draws(12)) / 3).reshape(*SHAPE, 4, 3)
    wanted = (roots * sites[..., None, None] * np.outer([0, 1, 1, 1], [1, 0, 1]))[..., None, :, None]
    assert abs(fermion("src.lime") - wanted).max() < 1e-15
    assert abs(dirac(lime_field(gauge), fermion("prop.lime"), 0.1, 1.5) - wanted).max() < 1e-11

    read = cx.file_task("QIO_READ", "src", "src.lime", "LatticeFermion")
    invert(cx.job(gauge, read, SOLVE_FERMION), "-o", "staged.xml", ranks=ranks)
    assert correlator("staged.xml") == pytest.approx(correlator(), rel=1e-11)


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        ((ZN_NOISE, cx.propagator()), "needs the task PROPAGATOR_FERM"),
        ((cx.source(), SOLVE_FERMION), "needs the task PROPAGATOR"),
        ((ZN_NOISE, SOLVE_FERMION, cx.sink()), "is a fermion"),
        ((ZN_NOISE, cx.file_task("QIO_WRITE", "src", "x")), "not of the type"),
        ((ZN_NOISE.replace("1 0 3", "2 0 3"),), "beyond <spatial_mask_size>"),
        ((ZN_NOISE.replace("_FERM", ""),), "needs the task MAKE_SOURCE_FERM"),
    ],
)
def test_fermions_and_propagators_do_not_mix(gauge, tasks, message):
    assert message in refusal(cx.job(gauge, *tasks))
