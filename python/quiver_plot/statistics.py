"""Bins, jackknife errors, and the fit of a plateau."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from quiver_plot import InputError

Reals = NDArray[np.float64]
Estimate = Callable[[Reals], Reals]


def natural_key(name: str) -> list[tuple[str, int]]:
    """Sorts cfg2 before cfg10."""
    return [(text, int(digits or -1)) for text, digits in re.findall(r"(\D*)(\d*)", name)]


@dataclass(frozen=True)
class Samples:
    """Independent measurements: one for each gauge field, or for each bin of them."""

    values: Reals
    fields: int

    def __str__(self) -> str:
        bins = f" in {len(self.values)} bins" if len(self.values) != self.fields else ""
        return f"{self.fields} gauge fields{bins}"


def binned(values: Reals, field_names: Sequence[str], size: int, name: str) -> Samples:
    """Means over `size` fields that follow each other by name. Those that fill no last bin are left out."""
    bins = len(values) // size
    if len(values) < 2:
        raise InputError(f"errors need at least two gauge fields, and {name} has one")
    if bins < 2:
        raise InputError(f"errors need at least two bins, and {name} has {len(values)} gauge fields")
    order = sorted(range(len(values)), key=lambda n: natural_key(field_names[n]))
    chain = values[order[: bins * size]]
    return Samples(chain.reshape(bins, size, *values.shape[1:]).mean(axis=1), bins * size)


def leaving_one_out(samples: Reals, estimate: Estimate) -> Reals:
    return np.array([estimate((samples.sum(axis=0) - each) / (len(samples) - 1)) for each in samples])


def jackknife(samples: Reals, estimate: Estimate) -> tuple[Reals, Reals]:
    """The estimate from the mean of the samples, and its error."""
    spread = leaving_one_out(samples, estimate).var(axis=0)
    return estimate(samples.mean(axis=0)), np.sqrt((len(samples) - 1) * spread)


@dataclass(frozen=True)
class Plateau:
    value: float
    error: float
    chi2: float
    freedom: int
    is_correlated: bool

    def __str__(self) -> str:
        if not self.freedom:
            return "one point, so no chi^2"
        kind = "correlated" if self.is_correlated else "uncorrelated"
        return f"{kind} chi^2 {self.chi2:.2f} for {self.freedom} degrees of freedom"


def fit_plateau(samples: Reals, points: Estimate) -> Plateau:
    """The mean of the points, weighted by their own errors, which must be positive.

    chi^2 uses their covariance if there are over twice as many samples as points.
    With fewer, its inverse is noise.
    """
    values, errors = jackknife(samples, points)
    weights = errors**-2 / sum(errors**-2)
    value, error = jackknife(samples, lambda mean: weights @ points(mean))
    misses = (values - value) / errors

    correlation = np.atleast_2d(np.corrcoef(leaving_one_out(samples, points), rowvar=False))
    is_correlated = len(samples) > 2 * len(values) and np.linalg.matrix_rank(correlation) == len(values)
    chi2 = misses @ (np.linalg.solve(correlation, misses) if is_correlated else misses)
    return Plateau(float(value), float(error), float(chi2), len(values) - 1, bool(is_correlated))
