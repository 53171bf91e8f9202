"""Curves of points with errors: their plateaus, their drawing, and their numbers as CSV."""

from __future__ import annotations

import csv
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from quiver_plot import InputError, as_label
from quiver_plot.statistics import Estimate, Plateau, Reals, Samples, fit_plateau, jackknife

MARKERS = "osD^v<>PX"

# The curves' points at one x stand side by side, over this share of the way to the next.
SPREAD = 0.4


@dataclass(frozen=True)
class Curve:
    name: str
    x: Reals
    values: Reals
    errors: Reals
    fitted: Reals | None = None  # the x of the plateau
    plateau: Plateau | None = None


@dataclass(frozen=True)
class Drawing:
    figure: Figure
    curves: Sequence[Curve]


def curve_of(name: str, samples: Samples, x: Reals, estimate: Estimate, fit: Sequence[float] | None) -> Curve:
    """With `fit`, it prints the plateau from the first to the last of those x."""
    values, errors = jackknife(samples.values, estimate)
    if not fit:
        return Curve(name, x, values, errors)
    chosen = (fit[0] <= x) & (x <= fit[1])
    if not (x[0] <= fit[0] <= fit[1] <= x[-1] and chosen.any()):
        raise InputError(f"--fit must lie within {x[0]:g} to {x[-1]:g}")
    if not all(errors[chosen] > 0):
        raise InputError(f"{name} has no value with an error on some slices of --fit")
    plateau = fit_plateau(samples.values, lambda mean: estimate(mean)[chosen])
    print(f"{name}: {with_error(plateau.value, plateau.error)} on {samples}; {plateau}")
    return Curve(name, x, values, errors, x[chosen], plateau)


def with_error(value: float, error: float) -> str:
    """With four decimals, or as many as give the error two digits."""
    decimals = max(4, 1 - int(np.floor(np.log10(error)))) if 0 < error < np.inf else 4
    return f"{value:.{decimals}f} +- {error:.{decimals}f}"


def plateau_range(curve: Curve) -> tuple[float, float] | None:
    """Of the points that matter: the fitted ones, or else the flatter half of those with fair errors."""
    known = np.isfinite(curve.values) & np.isfinite(curve.errors)
    if curve.fitted is not None:
        shown = known & np.isin(curve.x, curve.fitted)
    elif known.sum() > 2:
        roughness = abs(np.gradient(curve.values[known])) + curve.errors[known]
        shown = known.copy()
        shown[known] = roughness <= np.median(roughness)
    else:
        shown = known
    if not shown.any():
        return None
    return min((curve.values - curve.errors)[shown]), max((curve.values + curve.errors)[shown])


def show_plateaus(axes: Axes, curves: Sequence[Curve]) -> None:
    """Early times and noise would otherwise set the scale. It leaves room for the approach."""
    ranges = [each for each in map(plateau_range, curves) if each]
    if not ranges:
        return
    low, high = min(each[0] for each in ranges), max(each[1] for each in ranges)
    room = max(2 * max(each[1] - each[0] for each in ranges), 0.1 * (high - low), 0.02 * abs(high), 1e-12)
    widest = axes.get_ylim()
    axes.set_ylim(max(widest[0], low - room), min(widest[1], high + room))


def draw_points(axes: Axes, curves: Sequence[Curve]) -> None:
    for number, (curve, marker) in enumerate(zip(curves, itertools.cycle(MARKERS))):
        shift = SPREAD * (number - (len(curves) - 1) / 2) / len(curves)
        points = axes.errorbar(
            curve.x + shift, curve.values, curve.errors, fmt=marker, markersize=4, label=as_label(curve.name)
        )
        if curve.fitted is not None and curve.plateau:
            ends = curve.fitted[0] - SPREAD, curve.fitted[-1] + SPREAD
            low, high = curve.plateau.value - curve.plateau.error, curve.plateau.value + curve.plateau.error
            axes.fill_between(ends, low, high, color=points.lines[0].get_color(), alpha=0.25, linewidth=0)
    show_plateaus(axes, curves)


def add_legend(axes: Axes) -> None:
    """Below the axes, where it hides no point."""
    axes.legend(fontsize="small", loc="upper center", bbox_to_anchor=(0.5, -0.14), frameon=False)


def plateau_drawing(curves: Sequence[Curve], x_label: str, y_label: str) -> Drawing:
    figure = Figure(figsize=(7, 4.5))
    axes = figure.subplots()
    draw_points(axes, curves)
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.grid(alpha=0.3)
    add_legend(axes)
    return Drawing(figure, curves)


def drawing_of_lines(figure: Figure) -> Drawing:
    """For a figure of plain lines, which have no errors."""
    curves = []
    for axes in figure.axes:
        for line in axes.lines:
            x, y = np.asarray(line.get_xydata(), dtype=float).T
            name = ": ".join(
                filter(None, [axes.get_title(), str(line.get_label()).strip().replace(r"\$", "$")])
            )
            curves.append(Curve(name, x, y, np.full_like(y, np.nan)))
    return Drawing(figure, curves)


def rows_of(curve: Curve) -> Iterable[list[object]]:
    """What is not known stays empty."""
    for x, value, error in zip(curve.x, curve.values, curve.errors, strict=True):
        plateau = curve.plateau if curve.fitted is not None and x in curve.fitted else None
        fit = [plateau.value, plateau.error, plateau.chi2, plateau.freedom] if plateau else [np.nan] * 4
        yield [curve.name, *(f"{each:.12g}" if np.isfinite(each) else "" for each in (x, value, error, *fit))]


def write_csv(path: Path, curves: Sequence[Curve]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["curve", "x", "value", "error", "fit", "fit_error", "chi2", "degrees_of_freedom"])
        for curve in curves:
            writer.writerows(rows_of(curve))
