"""Ratios of three-point to two-point functions, whose plateaus are matrix elements."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from quiver_plot import InputError
from quiver_plot.correlators import ensembles_of
from quiver_plot.curves import Drawing, curve_of, plateau_drawing
from quiver_plot.spectra import (
    Correlator,
    check_is_real,
    correlator_in,
    groups_with,
    momentum_index,
    quarks_of,
    reading,
)
from quiver_plot.statistics import Reals, binned


@dataclass(frozen=True)
class Current:
    dataset: str
    row: int
    spin: str  # of a nucleon
    part: str  # "real" or "imag"


CURRENTS = {
    "scalar": Current("local", 0, "unpolarised", "real"),
    "vector": Current("local", 8, "unpolarised", "real"),
    "conserved": Current("conserved", 3, "unpolarised", "real"),
    "axial": Current("local", 11, "z", "imag"),
    "tensor": Current("local", 3, "z", "imag"),
}

# The weights of a nucleon's quarks.
FLAVOURS = {"u-d": {"u": 1, "d": -1}, "u+d": {"u": 1, "d": 1}, "u": {"u": 1}, "d": {"d": 1}}


@dataclass(frozen=True)
class Insertion:
    current: Current
    flavour: str
    momentum: tuple[int, ...]


def text_of(group: Any, name: str) -> str:
    value = group.attrs[name]
    return value.decode() if isinstance(value, bytes) else str(value)


def lines_of(element: Any, separation: int, insertion: Insertion) -> list[tuple[int, Any]]:
    """The groups that add up to the three-point function, with their weights."""
    if str(separation) in element:
        return [(1, element[str(separation)])]
    names = {
        f"{separation}-{quark}-{insertion.current.spin}": weight
        for quark, weight in FLAVOURS[insertion.flavour].items()
    }
    if missing := [name for name in names if name not in element]:
        raise ValueError(f"it lacks {missing[0]}; the job's spins and quarks must include those")
    return [(weight, element[name]) for name, weight in names.items()]


def two_point_at(spectrum: Any, line: Any, momentum: tuple[int, ...]) -> Reals:
    channel = int(np.ravel(line.attrs["two_point_channel"])[0])
    if text_of(line, "hadron") == "meson":
        row = spectrum["mesons"][channel]
    else:
        row = spectrum["baryons"][spectrum["baryon_numbers"][()].tolist().index(channel)]
    values: Reals = row[momentum_index(spectrum, momentum)].real
    return values


def check_one_mass(line: Any) -> None:
    masses = {
        float(each.text or "nan")
        for record in quarks_of(line).records
        for tag in ("Mass", "Kappa")
        for each in record.iterfind(f".//FermionAction/{tag}")
    }
    if len(masses) > 1:
        raise ValueError("its current changes the mass, and the hadron at the sink has no two-point function")


def from_element(element: Any, path: Path, insertion: Insertion) -> Iterator[Correlator]:
    """For each separation, the two-point function at the sink's momentum.

    Its companions are that at the source's momentum, and the three-point function.
    """
    spectrum, current = element["two-point"], insertion.current
    separations = {int(name.split("-")[0]) for name in element if name != "two-point"}
    for separation in sorted(separations):
        lines = lines_of(element, separation, insertion)
        first = lines[0][1]
        check_one_mass(first)
        check_is_real(quarks_of(spectrum), text_of(first, "hadron") != "meson")
        if current.dataset == "conserved" and "conserved" not in first:
            raise ValueError("domain-wall quarks have no conserved current there; choose --current vector")
        at_sink = tuple(first["sink_momentum"][()].tolist())
        at_source = tuple(p + q for p, q in zip(at_sink, insertion.momentum, strict=True))
        three_point = sum(
            weight * line[current.dataset][current.row, momentum_index(line, insertion.momentum)]
            for weight, line in lines
        )
        companions = np.array([two_point_at(spectrum, first, at_source), getattr(three_point, current.part)])
        correlator = correlator_in(spectrum, path, two_point_at(spectrum, first, at_sink), companions)
        traits = {
            "three-point": (element.name.split("/")[-1],),
            "two-point channel": (text_of(first, "two_point_channel"),),
            "sink momentum": (" ".join(map(str, at_sink)),),
            "separation": (str(separation),),
        }
        yield replace(correlator, links=correlator.links | traits)


def read_three_points(path: Path, insertion: Insertion) -> list[Correlator]:
    import h5py

    with reading(path, "three-point functions"), h5py.File(path) as file:
        found = [
            each
            for element in groups_with(file, "two-point")
            for each in from_element(element, path, insertion)
        ]
    if not found:
        raise InputError(f"{path} has no three-point function")
    return found


def up_to_the_sink(correlator: Correlator) -> Reals:
    assert correlator.companions is not None
    (separation,) = correlator.links["separation"]
    return np.vstack([correlator.values, correlator.companions])[:, : int(separation) + 1]


def ratio(correlators: Reals) -> Reals:
    """C3(t) / C(s) sqrt(D(s - t) C(t) C(s) / (C(s - t) D(t) D(s))), from the source to the sink at s.

    C is the two-point function at the sink's momentum, and D that at the source's.
    """
    at_sink, at_source, three_point = correlators
    quotient = at_sink / at_source
    with np.errstate(all="ignore"):
        values: Reals = three_point / at_sink[-1] * np.sqrt(quotient * quotient[-1] / quotient[::-1])
    return values


def ratio_drawing(
    paths: Sequence[Path], insertion: Insertion, bin_size: int, fit: Sequence[float] | None
) -> Drawing:
    """The source's and the sink's own slices hold contact terms, and are left out."""
    found = [each for path in paths for each in read_three_points(path, insertion)]
    curves = []
    for ensemble in ensembles_of(found, "any", up_to_the_sink):
        separation = ensemble.samples.shape[-1] - 1
        if separation < 2:
            raise InputError(f"{ensemble.name} has no slice between its source and its sink")
        samples = binned(ensemble.samples, ensemble.field_names, bin_size, ensemble.name)
        times = np.linspace(1 - separation / 2, separation / 2 - 1, separation - 1, dtype=np.float64)
        curves.append(curve_of(ensemble.name, samples, times, lambda mean: ratio(mean)[1:-1], fit))
    return plateau_drawing(curves, "t of the current, from the middle between source and sink", "ratio")
