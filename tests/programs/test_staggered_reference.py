"""MILC's pions, from the folder QUIVER_SHARED. QUIVER_LONG adds those that take minutes."""

import csv
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from programs import generate, invert, takes_long
from staggered_jobs import SIMULATED, job, local_mesons, pions

LARGEST = "s05", "s06", "s07"
SMALL = "s01", "s02", "s03", "s04", "s08", "s09"
GRIDS = "2 1 1 1", "1 2 1 1", "1 1 2 1", "1 1 1 2", "2 2 1 1", "1 1 2 2"


@pytest.fixture(scope="module")
def cases(shared: Path) -> dict[str, dict[str, str]]:
    lines = [line for line in (shared / "data/staggered.tsv").read_text().splitlines() if line[0] != "#"]
    found = {row["case"]: row for row in csv.DictReader(lines, delimiter="\t")}
    assert set(found) == {*SMALL, *LARGEST}
    return found


@pytest.fixture(scope="module")
def largest_field(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return generate(tmp_path_factory.mktemp("field") / "seed7.nersc", "8 12 8 16", beta=6, sweeps=30, seed=7)


def check_pion(case: dict[str, str], field: Path, *flags: str, **options) -> None:
    action = f'type="{case["action"].replace("naive", "staggered")}"'
    action += "".join(f' {name}="{case[name]}"' for name in ("mass", "epsilon", "u0") if case[name] != "-")
    source = f'<source type="point" at="{case["source"]}"/>'
    invert(job(field, action, source), "-o", "report.xml", *flags, timeout=3000, **options)
    found = np.roll(pions()[0], -int(case["source"].split()[3]))
    wanted = np.array(case["pion"].split(), dtype=float)
    assert abs(found / wanted - 1).max() < (1e-7 if field.suffix == ".milc" else 1e-9)


@pytest.mark.parametrize("name", SMALL)
def test_a_small_field_gives_milcs_pion(cases, shared: Path, name: str) -> None:
    check_pion(cases[name], shared / "data/chroma" / cases[name]["field"])


@pytest.mark.parametrize(
    "name", [name if name == "s03" else pytest.param(name, marks=takes_long) for name in SMALL]
)
def test_the_simulated_device_gives_it_too(cases, shared: Path, name: str) -> None:
    check_pion(cases[name], shared / "data/chroma" / cases[name]["field"], program=SIMULATED)


@takes_long
@pytest.mark.parametrize("grid", ["1 1 1 1", *GRIDS])
@pytest.mark.parametrize("name", LARGEST)
def test_the_largest_field_gives_it_on_each_grid(cases, largest_field: Path, name: str, grid: str) -> None:
    ranks = int(np.prod([int(each) for each in grid.split()]))
    check_pion(cases[name], largest_field, "-geom", *grid.split(), ranks=ranks)


@takes_long
@pytest.mark.parametrize("name", LARGEST)
def test_the_largest_field_gives_it_on_the_simulated_device(cases, largest_field: Path, name: str) -> None:
    check_pion(cases[name], largest_field, program=SIMULATED)


def test_local_mesons_are_those_of_the_reference_operator(shared: Path, monkeypatch) -> None:
    monkeypatch.syspath_prepend(shared / "reference")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    import gaugeio
    import staggered

    field = shared / "data/chroma/cfgC_6x4x4x10_3x3_double.nersc"
    rest = '<source type="corner-wall" slice="9"/><spectrum file="m.h5" momenta="0 0 0; 0 1 0"/>'
    invert(job(field, 'type="hisq" mass="0.8" epsilon="-0.3"', rest))
    hops = staggered.with_signs(staggered.hisq(gaugeio.read(field), -0.3))
    source = np.zeros((10, 4, 4, 6, 3, 3), complex)
    source[9, ::2, ::2, ::2] = np.eye(3)
    y = staggered.cg(lambda psi: 1.6**2 * psi - staggered.hop(hops, staggered.hop(hops, psi)), source, 1e-12)
    quark = 1.6 * y - staggered.hop(hops, y)
    wanted = local_mesons(quark, quark, (0, 0, 0, 9), [(0, 0, 0), (0, 1, 0)])
    with h5py.File("m.h5") as file:
        assert abs(file[f"{field.stem}/1/0.8/point/mesons"][...] - wanted).max() < 1e-10 * abs(wanted).max()
