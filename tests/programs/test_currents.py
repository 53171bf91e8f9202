"""A spectrum's point-split currents have the links of the action, with its signs and phases."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from formats import hdf5_file, lime_field
from programs import invert

SIGNS = 'boundary="-1 1 1 -1"'


def currents(links, action, at="0 0 0 0", flags=(), **options):
    Path("links.h5").write_bytes(hdf5_file(links))
    invert(
        f"""<invert><gauge file="links.h5" links="any"/><action type="wilson" mass="0.5" {action}/>
        <source type="point" at="{at}"/><spectrum currents="true" baryons="none" file="s.h5"/></invert>""",
        "--overwrite",
        *flags,
        **options,
    )
    with h5py.File("s.h5") as file:
        group = file["links/1/0.5/point"]
        return np.vstack([group["vector_currents"], group["axial_currents"]])


@pytest.fixture
def links(gauge):
    return lime_field(gauge).reshape(8, 4, 4, 4, 4, 3, 3)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"ranks": 2, "flags": ("-geom", "2", "1", "1", "1")},
        {"program": "tests/invert-simulated", "flags": ("--backend", "cuda")},
    ],
    ids=["1", "2", "simulated"],
)
def test_they_do_not_depend_on_where_the_boundary_is(links, options):
    moved = currents(np.roll(links, (5, 3), (0, 3)), SIGNS, "3 0 0 5", **options)
    assert moved == pytest.approx(currents(links, SIGNS), rel=1e-6, abs=1e-12)


def test_signs_and_phases_are_factors_of_the_links(links):
    with_factors = links.copy()
    with_factors[..., 1, :, :] *= np.exp(0.5j * np.pi / 4)
    with_factors[:, :, :, -1, 0] *= -1
    with_factors[-1, ..., 3, :, :] *= -1
    wanted = currents(with_factors, 'boundary="1 1 1 1"')
    assert currents(links, f'{SIGNS} phases="0 0.5 0 0"') == pytest.approx(wanted, rel=1e-6, abs=1e-12)
