"""The residual mass of domain-wall quarks: the plateau of J5q / C, the midpoint correlator over the pion."""

from __future__ import annotations

import xml.etree.ElementTree as ET
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from quiver_plot import InputError, read_report
from quiver_plot.correlators import away_from_source, ensembles_of
from quiver_plot.curves import Drawing, curve_of, plateau_drawing
from quiver_plot.records import Quarks
from quiver_plot.smearings import link_traits
from quiver_plot.spectra import Correlator, is_hdf5, plaquettes_in, reading
from quiver_plot.statistics import Reals, binned

POINT_SINK = "<PropSink><Sink><SinkType>POINT_SINK</SinkType></Sink></PropSink>"


def record_of(solve: ET.Element) -> ET.Element | None:
    """As a spectrum would have it; None for a sequential solve. Chroma's own entry has it in pieces."""
    if solve.find("Record_info") is not None:
        parts = solve.findall("Record_info/Propagator/*")
    elif sources := solve.findall("Source_record_info/MakeSource/PropSource"):
        forward = ET.Element("ForwardProp")
        forward.extend(solve.findall("Input/Param/*"))
        parts = [forward, *sources, *solve.findall("Config_info")]
    else:
        parts = []
    record = ET.Element("Propagator")
    record.extend([*parts, ET.fromstring(POINT_SINK)])
    return record if parts else None


def numbers_in(solve: ET.Element, path: str) -> Reals:
    return np.array([float(word) for word in solve.findtext(path, "").split()])


def pion_and_midpoint(solve: ET.Element, quarks: Quarks) -> list[Reals]:
    """From the source on. Only Chroma's observables count from there already, and follow its j_decay."""
    if solve.find("DWF_QuarkProp4") is not None:
        names = "DWF_Psuedo_Pseudo", "DWF_MidPoint_Pseudo"
        return [numbers_in(solve, f"DWF_QuarkProp4/{name}/mesprop") for name in names]
    if quarks.direction != 3:
        raise ValueError(f"with j_decay {quarks.direction}, a solve needs obsvP true and all its spins")
    paths = "Prop_correlator/prop_corr", "Midpoint_correlator/midpoint_corr"
    return [np.roll(numbers_in(solve, path), -quarks.source_slice) for path in paths]


def from_report(path: Path) -> Iterator[Correlator]:
    """The pion of each solve that has ended, with the midpoint as its companion."""
    report = read_report(path)
    lattice = "x".join(report.findtext(".//Setgeom/latt_size", "").split())
    for solve in report.iter("propagator"):
        has_midpoint = solve.findall("Midpoint_correlator") or solve.findall("*/DWF_MidPoint_Pseudo")
        record = record_of(solve) if has_midpoint else None
        if record is None:
            continue
        quarks, plaquettes = Quarks([record]), plaquettes_in(solve.find("Observables"))
        pion, midpoint = pion_and_midpoint(solve, quarks)
        if not len(pion) or len(pion) != len(midpoint):
            raise ValueError("a pion and its midpoint differ in length")
        yield Correlator(
            path=path,
            cfg=solve.findtext("cfg", ""),
            sink="",
            quarks=quarks,
            values=pion,
            lattice=lattice or "x".join(quarks.lattice.split()),
            plaquette=quarks.plaquette if plaquettes is None else float(plaquettes.mean()),
            plaquettes=plaquettes,
            links=link_traits(quarks.records, {}),
            companions=np.array([midpoint]),
        )


def read_midpoints(path: Path) -> list[Correlator]:
    with reading(path, "midpoint correlators"):
        if is_hdf5(path):
            raise InputError(f"{path} has no midpoint correlator: give the report of the job that solved")
        found = list(from_report(path))
    if not found:
        raise InputError(f"{path} has no midpoint correlator, which takes a solve for domain-wall quarks")
    found = [each for each in found if not each.quarks.fills_time]
    if not found:
        raise InputError(f"{path} has only sources on all time slices, which have a contact term on each")
    return found


def both_away_from_source(correlator: Correlator) -> Reals:
    assert correlator.companions is not None
    return away_from_source(np.vstack([correlator.values, correlator.companions]), correlator.quarks)


def residual_masses(correlators: Reals, periodic: bool) -> Reals:
    """J5q / C from t = 1 on, since the source's slice has a contact term. Both are even in time."""
    if periodic:
        half = correlators.shape[-1] // 2
        correlators = (correlators + np.roll(correlators[:, ::-1], 1, axis=-1))[:, : half + 1]
    pion, midpoint = correlators[:, 1:]
    with np.errstate(all="ignore"):
        masses: Reals = midpoint / pion
    return np.where(np.isfinite(masses), masses, np.nan)


def residual_mass_drawing(paths: Sequence[Path], bin_size: int, fit: Sequence[float] | None) -> Drawing:
    found = [each for path in paths for each in read_midpoints(path)]
    curves = []
    for ensemble in ensembles_of(found, "pion", both_away_from_source):
        estimate = partial(residual_masses, periodic=ensemble.periodic)
        samples = binned(ensemble.samples, ensemble.field_names, bin_size, ensemble.name)
        times = 1 + np.arange(len(estimate(ensemble.samples[0])), dtype=float)
        curves.append(curve_of(ensemble.name, samples, times, estimate, fit))
    return plateau_drawing(curves, "t from the source", "residual mass J5q / C, times a")
