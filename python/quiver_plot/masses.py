"""Effective masses, with jackknife errors."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from quiver_plot import InputError, as_label
from quiver_plot.correlators import Ensemble
from quiver_plot.spectra import Reals


def jackknife(samples: Reals, estimate: Callable[[Reals], Reals]) -> tuple[Reals, Reals]:
    """The estimate from the mean of the samples, and its error."""
    count = len(samples)
    leaving_one_out = np.array([estimate((samples.sum(axis=0) - each) / (count - 1)) for each in samples])
    return estimate(samples.mean(axis=0)), np.sqrt((count - 1) * leaving_one_out.var(axis=0))


def effective_masses(correlator: Reals, periodic: bool) -> Reals:
    """For each t, the m that gives C(t) / C(t + 1), or NaN.

    C is exp(-m t), or else folded, and cosh m (T / 2 - t).
    """
    half = len(correlator) // 2
    if periodic:
        correlator = (correlator + np.roll(correlator[::-1], 1))[: half + 1]
    with np.errstate(all="ignore"):
        fall: Reals = np.log(correlator[:-1] / correlator[1:])
    fall[~np.isfinite(fall)] = np.nan
    if not periodic:
        return fall
    low: Reals = np.zeros(half)
    distance, high = half - np.arange(half), np.nan_to_num(fall) + 1
    for _ in range(60):
        m = (low + high) / 2
        is_low = (
            np.logaddexp(m * distance, -m * distance) - np.logaddexp(m * (distance - 1), m * (1 - distance))
            < fall
        )
        low, high = np.where(is_low, m, low), np.where(is_low, high, m)
    return np.where(fall > 0, low, np.nan)


def draw_ensemble(axes: Axes, ensemble: Ensemble, periodic: bool, fit: Sequence[int] | None) -> None:
    """The plateau's mass is the mean of the effective masses, weighted by their own errors."""
    if len(ensemble.samples) < 2:
        raise InputError(f"errors need at least two gauge fields, and {ensemble.name} has one")
    masses, errors = jackknife(ensemble.samples, lambda mean: effective_masses(mean, periodic))
    points = axes.errorbar(
        np.arange(len(masses)), masses, errors, fmt="o", markersize=4, label=as_label(ensemble.name)
    )
    if not fit:
        return
    if not 0 <= fit[0] <= fit[1] < len(masses):
        raise InputError(f"--fit must lie within 0 to {len(masses) - 1}")
    plateau = slice(fit[0], fit[1] + 1)
    if not all(errors[plateau] > 0):
        raise InputError(f"{ensemble.name} has no effective mass with an error on some slices of --fit")
    weights = errors[plateau] ** -2 / sum(errors[plateau] ** -2)
    mass, error = jackknife(
        ensemble.samples, lambda mean: weights @ effective_masses(mean, periodic)[plateau]
    )
    axes.fill_between(fit, mass - error, mass + error, color=points.lines[0].get_color(), alpha=0.25)
    print(f"{ensemble.name}: {mass:.4f} +- {error:.4f} on {len(ensemble.samples)} gauge fields")


def mass_figure(ensembles: Sequence[Ensemble], hadron: str, fit: Sequence[int] | None) -> Figure:
    """A nucleon's partner on the way back has the other parity, so it is never folded."""
    figure = Figure(figsize=(7, 4.5), constrained_layout=True)
    axes = figure.subplots()
    for ensemble in ensembles:
        draw_ensemble(axes, ensemble, ensemble.periodic and hadron != "nucleon", fit)
    axes.set(xlabel="t from the source", ylabel=f"effective mass of the {hadron}, times a")
    axes.grid(alpha=0.3)
    axes.legend(fontsize="small")
    return figure
