"""Effective masses of hadrons, and the quark mass of the PCAC relation."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from quiver_plot.correlators import Ensemble
from quiver_plot.curves import Curve, Drawing, curve_of, plateau_drawing
from quiver_plot.spectra import AT_REST, Channel
from quiver_plot.statistics import Reals, binned


def effective_masses(correlator: Reals, periodic: bool, step: int = 1) -> Reals:
    """For each t, the m that gives C(t) / C(t + step), or NaN.

    C is exp(-m t), or else folded, and cosh m (T / 2 - t).
    """
    half = len(correlator) // 2
    if periodic:
        correlator = (correlator + np.roll(correlator[::-1], 1))[: half + 1]
    with np.errstate(all="ignore"):
        fall: Reals = np.log(correlator[:-step] / correlator[step:])
    fall[~np.isfinite(fall)] = np.nan
    if not periodic:
        return fall / step
    low: Reals = np.zeros(len(fall))
    distance, high = half - np.arange(len(fall)), np.nan_to_num(fall) + 1
    for _ in range(60):
        m = (low + high) / 2
        is_low = (
            np.logaddexp(m * distance, -m * distance)
            - np.logaddexp(m * (distance - step), m * (step - distance))
            < fall
        )
        low, high = np.where(is_low, m, low), np.where(is_low, high, m)
    return np.where(fall > 0, low, np.nan)


def mass_curve(ensemble: Ensemble, hadron: str, bin_size: int, fit: Sequence[float] | None) -> Curve:
    """A nucleon's partner on the way back has the other parity, so it is never folded."""
    estimate = partial(
        effective_masses,
        periodic=ensemble.periodic and hadron != "nucleon",
        step=2 if ensemble.alternates else 1,
    )
    samples = binned(ensemble.samples, ensemble.field_names, bin_size, ensemble.name)
    times = np.arange(len(estimate(ensemble.samples[0])), dtype=float)
    return curve_of(ensemble.name, samples, times, estimate, fit)


def mass_drawing(
    ensembles: Sequence[Ensemble], channel: Channel, bin_size: int, fit: Sequence[float] | None
) -> Drawing:
    quantity = f"mass of the {channel.hadron}"
    if channel.momentum != AT_REST:
        quantity = f"energy of the {channel.hadron} at the momentum {' '.join(map(str, channel.momentum))}"
    curves = [mass_curve(each, channel.hadron, bin_size, fit) for each in ensembles]
    return plateau_drawing(curves, "t from the source", f"effective {quantity}, times a")


def pcac_masses(correlators: Reals, periodic: bool, improvement: float) -> Reals:
    """(d A + c_A d^2 P) / (2 P) from t = 1 on, for the pion P and the axial current A.

    d is the symmetric difference.
    """
    pion, axial = correlators
    if periodic:
        reach = len(pion) // 2 + 2
        pion = (pion + np.roll(pion[::-1], 1))[:reach]
        axial = (axial - np.roll(axial[::-1], 1))[:reach]
    divergence = (axial[2:] - axial[:-2]) / 2 + improvement * (pion[2:] - 2 * pion[1:-1] + pion[:-2])
    with np.errstate(all="ignore"):
        masses: Reals = divergence / (2 * pion[1:-1])
    return np.where(np.isfinite(masses), masses, np.nan)


def pcac_drawing(
    ensembles: Sequence[Ensemble], improvement: float, bin_size: int, fit: Sequence[float] | None
) -> Drawing:
    curves = []
    for ensemble in ensembles:
        estimate = partial(pcac_masses, periodic=ensemble.periodic, improvement=improvement)
        samples = binned(ensemble.samples, ensemble.field_names, bin_size, ensemble.name)
        times = 1 + np.arange(len(estimate(ensemble.samples[0])), dtype=float)
        curves.append(curve_of(ensemble.name, samples, times, estimate, fit))
    return plateau_drawing(curves, "t from the source", "PCAC mass of the quark, times a")
