"""Grid's domain-wall correlators, from the folder QUIVER_SHARED. QUIVER_LONG adds those that take minutes."""

import csv
from collections import defaultdict

import numpy as np
import pytest
from programs import invert, takes_long
from wall_jobs import SIMULATED, correlators, job

ON_A = "short_A", "shamir_A", "mobius_A"
CASES = *ON_A, "shamir_C", "mobius_C", "light_C"
GRIDS = "2 1 1 1", "1 2 1 1", "1 1 2 1", "1 1 1 2", "2 2 1 1", "1 1 2 2"


@pytest.fixture(scope="module")
def cases(shared):
    lines = [line for line in (shared / "data/mobius.tsv").read_text().splitlines() if line[0] != "#"]
    found = defaultdict(list)
    for row in csv.DictReader(lines, delimiter="\t"):
        found[row["case"]].append({**row, "gauge": shared / "data/chroma" / row["gauge"]})
    assert set(found) == set(CASES)
    return found


def check(rows, *flags, **options):
    case = rows[0]
    action = " ".join(f'{name.lower()}="{case[name]}"' for name in ("Ls", "M5", "b", "c", "mass"))
    source = f'<source type="point" at="{case["source"]}"/>'
    text = job(case["gauge"], f'type="mobius" {action}', source, 'tolerance="1e-13"')
    invert(text, "-o", "report.xml", *flags, timeout=3000, **options)
    wanted = np.array([[row[name] for row in rows] for name in ("pion", "J5q")], dtype=float)
    assert abs(correlators()[:, 0] / wanted - 1).max() < 1e-9


@pytest.mark.parametrize(
    "name", [name if name in ON_A else pytest.param(name, marks=takes_long) for name in CASES]
)
def test_one_rank_gives_grids_correlators(cases, name):
    check(cases[name])


@takes_long
@pytest.mark.parametrize("name", CASES)
def test_the_simulated_device_gives_them_too(cases, name):
    check(cases[name], program=SIMULATED)


@takes_long
@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("name", ON_A)
def test_each_rank_grid_gives_them_too(cases, name, grid):
    check(cases[name], "-geom", *grid.split(), ranks=int(np.prod([int(each) for each in grid.split()])))
