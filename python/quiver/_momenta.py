"""Momenta, and the sums over time slices that have them."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from ctypes import c_int
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quiver import _abi as abi
from quiver._errors import BadInput
from quiver._values import address, c_value, filled, integer, listed

Momenta = Sequence[Sequence[int]] | NDArray[Any]
Integers = NDArray[np.intc]

AT_REST = ((0, 0, 0),)
MAX_MOMENTA = 64  # QV_MAX_MOMENTA


def momenta(squared: int) -> Integers:
    """All up to that square, in units of 2 pi / extent and in the order of `invert`."""
    most = math.isqrt(max(0, integer("squared", squared)))
    ball = [p[::-1] for p in itertools.product(range(-most, most + 1), repeat=3) if np.dot(p, p) <= squared]
    return np.array(ball, np.intc).reshape(-1, 3)


def momentum_list(given: Momenta) -> Integers:
    rows = [
        list(c_value("a momentum in a list of them", c_int * 3, each)) for each in listed("momenta", given)
    ]
    if not rows or len({tuple(each) for each in rows}) != len(rows):
        raise BadInput("the list of momenta is empty, or has one twice")
    return np.array(rows, np.intc)


def c_projection(some: Integers, origin: Sequence[int]) -> abi.qv_projection:
    """It points into `some`."""
    return filled(abi.qv_projection, count=len(some), momenta=address(some), origin=origin)


def in_batches(all_momenta: Integers, measure: Callable[[Integers], Sequence[Any]]) -> list[Any]:
    """Joins the arrays that `measure` gives for a few momenta at a time, which end in momentum and t."""
    parts = [measure(all_momenta[n : n + MAX_MOMENTA]) for n in range(0, len(all_momenta), MAX_MOMENTA)]
    return [None if each[0] is None else np.concatenate(each, axis=-2) for each in zip(*parts, strict=True)]
