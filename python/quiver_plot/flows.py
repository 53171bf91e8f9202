"""The gradient flow: t^2 E with the scales t0 and w0, and the topological charge."""

from __future__ import annotations

import math
import xml.etree.ElementTree as ET
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from quiver_plot import as_label
from quiver_plot.correlators import PLAQUETTE_GAP
from quiver_plot.curves import Curve, Drawing, add_legend, with_error
from quiver_plot.fields import grouped
from quiver_plot.records import normal
from quiver_plot.spectra import SAME_PLAQUETTE, reading
from quiver_plot.statistics import Reals, binned, jackknife

# t^2 E at t0, and t d(t^2 E)/dt at w0^2.
REFERENCE = 0.3


@dataclass(frozen=True)
class Flow:
    """Of one gauge field."""

    name: str
    lattice: str
    beta: str  # "" if the field does not state it
    plaquette: float
    time: Reals
    energy: Reals
    charge: Reals
    improved_charge: float
    has_scales: bool  # open boundaries spoil them


def read_flow(path: Path, energy: str) -> Flow:
    import h5py

    with reading(path, "flow"), h5py.File(path) as file:
        group = file["flow"]
        texts = {name: np.ravel(group.attrs[name])[0] for name in ("cfg", "lattice", "record_xml")}
        texts = {
            name: each.decode() if isinstance(each, bytes) else str(each) for name, each in texts.items()
        }
        prefix = "" if energy == "clover" else f"{energy}_"
        t0, w0, improved_charge = (
            float(np.ravel(group.attrs[name])[0])
            for name in (f"{prefix}t0", f"{prefix}w0", "improved_charge")
        )
        time, energies = group["time"][()], group[f"{energy}_energy"][()]
        return Flow(
            name=f"{path.parent}/{texts['cfg'] or path.name}",
            lattice="x".join(texts["lattice"].split()),
            beta=normal(ET.fromstring(texts["record_xml"]).findtext(".//beta")),
            plaquette=1 - group["plaquette_energy"][0] / 36,
            time=time,
            energy=energies,
            charge=group["charge"][()],
            improved_charge=improved_charge,
            has_scales=bool(np.isfinite([t0, w0]).any() or np.isnan(scales(energies, time)).all()),
        )


def are_copies(a: Flow, b: Flow) -> bool:
    return abs(a.plaquette - b.plaquette) <= SAME_PLAQUETTE and np.allclose(
        a.energy, b.energy, rtol=1e-5, atol=0
    )


def ensembles_of(flows: Sequence[Flow]) -> dict[str, list[Flow]]:
    """By lattice, coupling and steps, and parted at a gap in the plaquettes. A copy counts once."""
    ensembles = {}
    for alike in grouped([(each.lattice, each.beta, len(each.time), each.time[-1]) for each in flows]):
        members = sorted((flows[n] for n in alike), key=lambda each: each.plaquette)
        members = [
            each
            for n, each in enumerate(members)
            if not any(are_copies(each, other) for other in members[:n])
        ]
        first = members[0]
        gap = PLAQUETTE_GAP / math.sqrt(math.prod(map(int, first.lattice.split("x"))))
        starts = [0, *(1 + np.flatnonzero(np.diff([each.plaquette for each in members]) > gap))]
        for start, end in zip(starts, [*starts[1:], len(members)], strict=True):
            part = members[start:end]
            plaquette = f"plaquette {np.mean([each.plaquette for each in part]):.4f}"
            coupling = f"beta {first.beta}" if first.beta and len(starts) == 1 else plaquette
            ensembles[f"{first.lattice}, {coupling}, {len(first.time) - 1} steps to {first.time[-1]:g}"] = (
                part
            )
    return ensembles


def crossing(time: Reals, values: Reals, of_slope: bool) -> float:
    """The first time at which they, or t times their slope, reach REFERENCE; or NaN.

    As in `invert`, each step has a cubic through the four nearest points.
    """
    for step in range(len(time) - 1):
        first = max(0, min(step - 1, len(time) - 4))
        near = slice(first, first + 4)
        cubic = np.polyfit(time[near] - time[step], values[near], len(time[near]) - 1)
        offsets = np.linspace(0, time[step + 1] - time[step], 101)
        fine = time[step] + offsets
        curve = fine * np.polyval(np.polyder(cubic), offsets) if of_slope else np.polyval(cubic, offsets)
        if curve[-1] >= REFERENCE:
            return float(np.interp(REFERENCE, np.asarray(curve, dtype=float), fine))
    return math.nan


def scales(energy: Reals, time: Reals) -> Reals:
    """t0 and w0"""
    scaled = time**2 * energy
    return np.array([crossing(time, scaled, False), math.sqrt(crossing(time, scaled, True))])


def energy_curve(name: str, members: Sequence[Flow], bin_size: int) -> Curve:
    """It prints the scales. One field has no errors."""
    time, energies = members[0].time, np.array([each.energy for each in members])
    if len(members) == 1:
        words = [f"{each:.4f}" for each in scales(energies[0], time)]
        curve, count = Curve(name, time, time**2 * energies[0], np.full_like(time, np.nan)), "one gauge field"
    else:
        samples = binned(energies, [each.name for each in members], bin_size, name)
        words = [
            with_error(*each)
            for each in zip(*jackknife(samples.values, partial(scales, time=time)), strict=True)
        ]
        curve, count = (
            Curve(name, time, *jackknife(samples.values, lambda mean: time**2 * mean)),
            str(samples),
        )
    t0, w0 = ("beyond the flow's end" if "nan" in each else each for each in words)
    has_scales = all(each.has_scales for each in members)
    print(
        f"{name}: "
        + (f"t0 {t0}, w0 {w0}" if has_scales else "no scales, for its open boundaries,")
        + f" on {count}"
    )
    return curve


def draw_ensemble(energy_axes: Axes, charge_axes: Axes, curve: Curve, members: Sequence[Flow]) -> None:
    """A dot at the end of a field's charge is its improved one."""
    (line,) = energy_axes.plot(curve.x, curve.values, label=as_label(curve.name))
    colour = line.get_color()
    energy_axes.fill_between(
        curve.x, curve.values - curve.errors, curve.values + curve.errors, color=colour, alpha=0.3
    )
    for flow in members:
        charge_axes.plot(flow.time, flow.charge, color=colour, linewidth=0.8, alpha=0.7)
        charge_axes.plot(flow.time[-1], flow.improved_charge, "o", color=colour, markersize=4)


def flow_drawing(paths: Sequence[Path], energy: str, bin_size: int) -> Drawing:
    figure = Figure(figsize=(10, 4.5))
    energy_axes, charge_axes = figure.subplots(1, 2)
    curves = []
    for name, members in ensembles_of([read_flow(path, energy) for path in paths]).items():
        curves.append(energy_curve(name, members, bin_size))
        draw_ensemble(energy_axes, charge_axes, curves[-1], members)
        for flow in members:
            unknown = np.full_like(flow.time, np.nan)
            curves.append(Curve(f"charge of {flow.name}", flow.time, flow.charge, unknown))
            end = flow.time[-1:]
            curves.append(
                Curve(f"improved charge of {flow.name}", end, np.array([flow.improved_charge]), unknown[:1])
            )

    energy_axes.axhline(REFERENCE, color="grey", linewidth=0.8, linestyle="--")
    energy_axes.set(xlabel="flow time t / a^2", ylabel=f"t^2 E, from the {energy}")
    charge_axes.set(xlabel="flow time t / a^2", ylabel="topological charge; dots are improved")
    charge_axes.yaxis.set_major_locator(MaxNLocator(nbins=20, integer=True))
    for axes in energy_axes, charge_axes:
        axes.grid(alpha=0.3)
    add_legend(energy_axes)
    return Drawing(figure, curves)
