"""A complex number on each site."""

from __future__ import annotations

from collections.abc import Sequence
from ctypes import byref
from dataclasses import dataclass
from numbers import Complex

import numpy as np

from quiver._context import Context
from quiver._errors import BadInput
from quiver._field import Field
from quiver._history import History
from quiver._momenta import AT_REST, Integers, Momenta, c_projection, in_batches, momentum_list
from quiver._values import Complexes, address


@dataclass(frozen=True)
class Term:
    """weight tr(left^+ right), or weight tr(right)"""

    weight: complex
    left: Field | None
    right: Field


class Density:
    """A trace on each site. It can be added and scaled, and is computed when it is summed or copied."""

    __array_ufunc__ = None  # so that numpy's numbers leave a product to this class

    def __init__(self, context: Context, terms: Sequence[Term], history: History) -> None:
        self.context = context
        self._terms = tuple(terms)
        self._history = history

    def __add__(self, other: Density) -> Density:
        if not isinstance(other, Density):
            return NotImplemented
        if other.context is not self.context:
            raise BadInput("the densities belong to different contexts")
        return Density(self.context, self._terms + other._terms, self._history.after_algebra(other._history))

    def __radd__(self, zero: int) -> Density:
        """For sum(), which starts from 0."""
        return self if isinstance(zero, int) and zero == 0 else NotImplemented

    def __mul__(self, factor: complex) -> Density:
        if not isinstance(factor, Complex):
            return NotImplemented
        return Density(
            self.context,
            [Term(factor * each.weight, each.left, each.right) for each in self._terms],
            self._history,
        )

    __rmul__ = __mul__

    def __neg__(self) -> Density:
        return self * -1

    def __sub__(self, other: Density) -> Density:
        return self + -other

    def __truediv__(self, divisor: complex) -> Density:
        return self * (1 / divisor)

    def _total(self, function: str, shape: tuple[int, ...], *arguments: object) -> Complexes:
        total, values = np.zeros(shape, complex), np.zeros(shape, complex)
        for term in self._terms:
            self.context._call(function, term.left, term.right, *arguments, address(values))
            total += term.weight * values
        return total

    def project(self, momenta: Momenta = AT_REST, *, origin: Sequence[int] | None = None) -> Complexes:
        """The sums of exp(+i p (x - origin)) times it, by momentum and by the time since the origin's.

        The origin is that of the quarks' source, or 0 0 0 0 if they have none. With several, give it.
        """
        with self.context._step("projecting a density"):
            listed = momentum_list(momenta)
            if origin is None and "origin" in self._history.disputed:
                raise BadInput("the quarks have sources in different places: give an origin=(x, y, z, t)")
            start = (self._history.origin or (0, 0, 0, 0)) if origin is None else origin
            c_projection(listed, start)

        def measure(some: Integers) -> list[Complexes]:
            return [
                self._total(
                    "qv_field_project", (len(some), self.context.lattice[3]), byref(c_projection(some, start))
                )
            ]

        sums: Complexes = in_batches(listed, measure)[0]
        return sums

    def sum(self) -> complex:
        """Over the whole lattice."""
        return complex(self.project(origin=(0, 0, 0, 0)).sum())

    def numpy(self) -> Complexes:
        """On this rank's sites, with the axes t, z, y, x."""
        return self._total("qv_field_density", self.context.shape)
