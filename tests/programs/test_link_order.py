"""Links in a file that does not state their order: wrong extents, axes and directions."""

import numpy as np
import pytest
from formats import hdf5_file, lime_field, lime_file, plaquette, random_links
from programs import facts, generate, info


@pytest.fixture
def links(gauge):
    return lime_field(gauge).astype(complex).reshape(8, 4, 4, 4, 4, 3, 3)


def bare(links):
    return lime_file({"ildg-binary-data": links.astype(">c16").tobytes()})


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("4 4 4 4", "2 4 4 8"), ("4 4 4 4", "4 8 2 4"), ("6 2 4 10", "4 4 5 6"), ("4 4 4 8", "4 4 2 16")],
)
def test_other_extents_of_the_same_volume_are_refused(right, wrong):
    content = bare(lime_field(generate("made.lime", right, sweeps=4)))
    message = info(content, "--lattice", *wrong.split(), status=2).stderr
    assert f"given {wrong} seem to scramble" in message and f"while {right} (x y z t) would give" in message
    assert facts(info(content, "--lattice", *right.split()))["lattice"] == right


@pytest.mark.parametrize(
    ("change", "cause", "ranks"),
    [
        (lambda u: u.transpose(3, 2, 1, 0, 4, 5, 6), "ran along t z y x", 1),
        (lambda u: np.roll(u, 1, axis=4), "ran along t x y z", 2),
        (lambda u: u.swapaxes(5, 6), "if rows and columns changed places", 1),
        (lambda u: np.moveaxis(u, 4, 0), "the direction were its first axis", 2),
    ],
)
def test_an_array_in_another_order_is_refused(links, change, cause, ranks):
    content = hdf5_file(change(links), compression="gzip")
    assert cause in info(content, status=2, ranks=ranks).stderr
    assert float(facts(info(content, "--any-links"))["plaquette"]) == pytest.approx(plaquette(change(links)))


@pytest.mark.parametrize("shape", [(2, 2, 2, 2), (4, 2, 2, 2), (4, 4, 4, 4), (8, 2, 6, 4)])
def test_disordered_links_pass(shape):
    hot = random_links(shape)
    for done in info(hdf5_file(hot.reshape(*shape, 4, 3, 3))), info(bare(hot), "--lattice", *shape[::-1]):
        assert float(facts(done)["plaquette"]) == pytest.approx(plaquette(hot))
