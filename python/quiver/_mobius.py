"""The operator of domain-wall quarks."""

from __future__ import annotations

from collections.abc import Sequence
from ctypes import byref

from numpy.typing import ArrayLike

from quiver import _abi as abi
from quiver._abi import library
from quiver._actions import mobius_tags
from quiver._context import parent
from quiver._errors import BadInput
from quiver._field import SPINOR, Field
from quiver._gauge import Gauge
from quiver._operator import Operator, refuse_idle_anisotropy
from quiver._values import Complexes, filled, integer


class Mobius(Operator):
    """M = D_W (b + c S) + 1 - S, as in Chroma and Grid. The defaults of b and c give Shamir's operator.

    Its arrays have the axes t, z, y, x, s, spin, colour. It does not need its Gauge any more.
    """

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
        self._remember(gauge, action, mobius_tags(action))

    @property
    def ls(self) -> int:
        return self._record[0]

    def at_mass(self, mass: float) -> Mobius:
        """It shares this operator's links, and is closed with it."""
        return self._at_mass(mass)

    def lift(self, spinors: ArrayLike) -> Complexes:
        """The five-dimensional source of four-dimensional spinors."""
        with self._gate.call(), Field.of(self.context, SPINOR, spinors) as eta, self._lifted(eta) as chi:
            return chi.exported()

    def project(self, psi: ArrayLike, depth: int = 0) -> Complexes:
        """P- psi_depth + P+ psi_(ls-1-depth). Of a solution, 0 is the propagator and ls / 2 the midpoint."""
        with self._gate.call():
            with self._checking("projecting"):
                c_depth = integer("depth", depth)
            with Field.of(self.context, self._record, psi) as given, self._projected(given, c_depth) as q:
                return q.exported()

    def _lifted(self, eta: Field) -> Field:
        chi = Field.zeros(self.context, self._record, eta.columns)
        if failure := self._failure(library().qv_mobius_lift(self._raw, chi._raw, eta._raw)):
            chi.close()
            raise failure
        return chi

    def _projected(self, psi: Field, depth: int) -> Field:
        q = Field.zeros(self.context, SPINOR, psi.columns)
        self._check(library().qv_mobius_project(self._raw, q._raw, psi._raw, depth))
        return q

    def _is_physical(self, shape: tuple[int, ...]) -> bool:
        """Whether quarks of that shape lack the fifth dimension."""
        four, five = (*self.context.shape, *SPINOR), (*self.context.shape, *self._record)
        fits_four, fits_five = shape[-len(four) :] == four, shape[-len(five) :] == five
        if fits_four and fits_five:
            raise BadInput(f"the shape {shape} fits four dimensions and five: give physical=True or False")
        if not (fits_four or fits_five):
            raise BadInput(f"the source's shape is {shape}, which ends neither in {four} nor in {five}")
        return fits_four
