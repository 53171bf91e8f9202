"""The operator of staggered quarks."""

from __future__ import annotations

from collections.abc import Sequence
from ctypes import byref

from quiver import _abi as abi
from quiver._abi import library
from quiver._actions import staggered_tags, state_tags
from quiver._context import parent
from quiver._errors import BadInput
from quiver._field import COLOUR_VECTOR
from quiver._gauge import Gauge
from quiver._operator import Operator
from quiver._values import filled, instance, number_of

ANTIPERIODIC_IN_TIME = (1, 1, 1, -1)


class Staggered(Operator):
    """M = 2 mass + D in MILC's conventions, on colour vectors. It does not need its Gauge any more."""

    _record = COLOUR_VECTOR

    def __init__(
        self,
        gauge: Gauge,
        *,
        mass: float,
        kind: abi.StaggeredKind = "hisq",
        epsilon: float = 0,
        u0: float = 1,
        boundary: Sequence[float] = ANTIPERIODIC_IN_TIME,
        phases: Sequence[float] = (0, 0, 0, 0),
    ) -> None:
        self._begin(parent("gauge", Gauge, gauge).context)
        with self._gate.call():
            with self._checking("making a staggered operator"):
                action = filled(
                    abi.qv_staggered_action,
                    kind=number_of(kind, abi.StaggeredKind),
                    mass=mass,
                    epsilon=epsilon,
                    u0=u0,
                    boundary=boundary,
                    phases=phases,
                )
                links = gauge._pointer
            self._check(library().qv_operator_create_staggered(links, byref(action), byref(self._raw)))
        self._remember(gauge, action, staggered_tags(action))

    @classmethod
    def of_links(
        cls,
        fat_links: Gauge,
        long_links: Gauge | None,
        *,
        mass: float,
        hold_eta: bool = False,
        boundary: Sequence[float] | None = None,
        phases: Sequence[float] = (0, 0, 0, 0),
    ) -> Staggered:
        """From your own links, with their coefficients in them.

        The boundary is antiperiodic in time by default. Links that `hold_eta` often hold that sign too,
        so they have no default.
        """
        self = cls.__new__(cls)
        self._begin(parent("fat_links", Gauge, fat_links).context)
        with self._gate.call():
            with self._checking("making a staggered operator of given links"):
                links = filled(
                    abi.qv_staggered_links,
                    mass=mass,
                    hold_eta=hold_eta,
                    boundary=ANTIPERIODIC_IN_TIME if boundary is None else boundary,
                    phases=phases,
                )
                if links.hold_eta and boundary is None:
                    raise BadInput("hold_eta needs a boundary: (1, 1, 1, 1) if the links hold that too")
                if (
                    long_links is not None
                    and instance("long_links", Gauge, long_links)._root is not self._root
                ):
                    raise BadInput("the long links belong to another context")
                pointers = fat_links._pointer, None if long_links is None else long_links._pointer
            self._check(library().qv_operator_create_of_links(*pointers, byref(links), byref(self._raw)))
        self._remember(
            fat_links, links, {"FermAct": "QUIVER_GIVEN_LINKS", "Mass": links.mass, **state_tags(links)}
        )
        return self

    def at_mass(self, mass: float) -> Staggered:
        """It shares this operator's links, and is closed with it."""
        return self._at_mass(mass)
