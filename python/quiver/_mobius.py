"""The operator of domain-wall quarks."""

from __future__ import annotations

from collections.abc import Sequence
from ctypes import byref

from numpy.typing import ArrayLike

from quiver import _abi as abi
from quiver._abi import library
from quiver._context import parent
from quiver._errors import BadInput
from quiver._field import SPINOR, Field
from quiver._operator import Gauge, Operator, refuse_idle_anisotropy
from quiver._values import Complexes, filled, integer


class Mobius(Operator):
    """M = D_W (b + c S) + 1 - S, as in Chroma and Grid. The defaults of b and c give Shamir's operator.

    Its arrays have the axes t, z, y, x, s, spin, colour. It does not need its Gauge any more.
    """

    _quarks = "five-dimensional spinors"

    def __init__(
        self,
        gauge: Gauge,
        *,
        mass: float,
        ls: int,
        m5: float = 1.8,
        b: float = 1,
        c: float = 0,
        boundary: Sequence[float] = (1, 1, 1, -1),
        phases: Sequence[float] = (0, 0, 0, 0),
        time_direction: int = -1,
        scaled_links: bool = False,
        xi0: float = 1,
        nu: float = 1,
    ) -> None:
        self._begin(parent("gauge", Gauge, gauge).context)
        with self._gate.call():
            with self._checking("making a domain-wall operator"):
                action = filled(
                    abi.qv_mobius_action,
                    mass=mass,
                    m5=m5,
                    ls=ls,
                    b=b,
                    c=c,
                    boundary=boundary,
                    phases=phases,
                    time_direction=time_direction,
                    scaled_links=scaled_links,
                    xi0=xi0,
                    nu=nu,
                )
                refuse_idle_anisotropy(action)
                links = gauge._pointer
            self._check(library().qv_operator_create_mobius(links, byref(action), byref(self._raw)))
        self._record = (action.ls, *SPINOR)

    @property
    def ls(self) -> int:
        return self._record[0]

    def at_mass(self, mass: float) -> Mobius:
        """It shares this operator's links, and is closed with it."""
        return self._at_mass(mass)

    def lift(self, spinors: ArrayLike) -> Complexes:
        """The five-dimensional source of four-dimensional spinors."""
        with self._gate.call(), self._lifted(spinors) as chi:
            return chi.exported()

    def project(self, psi: ArrayLike, depth: int = 0) -> Complexes:
        """P- psi_depth + P+ psi_(ls-1-depth). Of a solution, 0 is the propagator and ls / 2 the midpoint."""
        with self._gate.call():
            with self._checking("projecting"):
                c_depth = integer("depth", depth)
            with Field.of(self, psi) as given:
                return self._projected(given, c_depth)

    def _lifted(self, spinors: ArrayLike) -> Field:
        with Field.of(self, spinors, physical=True) as eta:
            chi = Field(self, eta.columns)
            if failure := self._failure(library().qv_mobius_lift(self._raw, chi._raw, eta._raw)):
                chi.close()
                raise failure
            return chi

    def _projected(self, psi: Field, depth: int) -> Complexes:
        with Field(self, psi.columns, physical=True) as q:
            self._check(library().qv_mobius_project(self._raw, q._raw, psi._raw, depth))
            return q.exported()

    def _is_physical(self, shape: tuple[int, ...]) -> bool:
        """Whether quarks of that shape lack the fifth dimension."""
        four, five = (*self.context.shape, *SPINOR), (*self.context.shape, *self._record)
        fits_four, fits_five = shape[-len(four) :] == four, shape[-len(five) :] == five
        if fits_four and fits_five:
            raise BadInput(f"the shape {shape} fits four dimensions and five: give physical=True or False")
        if not (fits_four or fits_five):
            raise BadInput(f"the source's shape is {shape}, which ends neither in {four} nor in {five}")
        return fits_four
