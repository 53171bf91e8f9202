"""The Dirac operator of Wilson and clover quarks, on which the others build."""

from __future__ import annotations

from collections.abc import Sequence
from ctypes import byref, c_double
from dataclasses import replace
from typing import Any, TypeVar, overload

from numpy.typing import ArrayLike

from quiver import _abi as abi
from quiver._abi import library
from quiver._actions import essentials, state_tags, wilson_tags
from quiver._context import Context, parent
from quiver._errors import BadInput
from quiver._field import SPINOR, Field, Record
from quiver._gauge import Gauge
from quiver._handle import Handle
from quiver._history import Action
from quiver._links import Links
from quiver._quarks import Quarks
from quiver._sources import identity
from quiver._values import Complexes, filled, integer, number_of, real
from quiver._xml import Tags

Self = TypeVar("Self", bound="Operator")
Kind = TypeVar("Kind", bound=Quarks)


def refuse_idle_anisotropy(action: abi.qv_action | abi.qv_mobius_action, **others: bool) -> None:
    """`others` says of further arguments whether they have been set."""
    are_set = {"xi0": action.xi0 != 1, "nu": action.nu != 1, **others, "scaled_links": action.scaled_links}
    for name, is_set in are_set.items():
        if is_set and action.time_direction == -1:
            raise BadInput(f"{name} needs a time_direction, which is 3 for t")


def refuse_what_has_no_effect(action: abi.qv_action, has_csw_time: bool) -> None:
    refuse_idle_anisotropy(action, csw_time=has_csw_time and action.csw_time != action.csw)
    if action.cf != 1 and not action.open_time:
        raise BadInput("cf needs open_time=True")


def is_open_in_time(gauge: Gauge) -> bool:
    """Whether all links that leave the last time slice are zero. No boundary sign then has an effect."""
    links = identity(gauge.context, spins=1).column(0).shift(gauge, "t")
    return not links.overlap(links).project()[0, -1]


def mass_of(mass: float | None, kappa: float | None) -> float | None:
    if kappa is None:
        return mass
    if mass is not None or not real("kappa", kappa) > 0:
        raise BadInput("an operator needs either a mass or a positive kappa")
    return 0.5 / kappa - 4


class Operator(Handle):
    """M in Chroma's conventions, with mass = 1 / (2 kappa) - 4. It does not need its Gauge any more."""

    _record: Record = SPINOR
    _action: Action
    _tags: Tags
    _links: Links

    def __init__(
        self,
        gauge: Gauge,
        *,
        mass: float | None = None,
        kappa: float | None = None,
        csw: float = 0,
        twisted_mass: float = 0,
        boundary: Sequence[float] = (1, 1, 1, -1),
        phases: Sequence[float] = (0, 0, 0, 0),
        time_direction: int = -1,
        scaled_links: bool = False,
        xi0: float = 1,
        nu: float = 1,
        csw_time: float | None = None,
        open_time: bool = False,
        cf: float = 1,
        exponential: bool = False,
    ) -> None:
        self._begin(parent("gauge", Gauge, gauge).context)
        with self._gate.call():
            with self._checking("making an operator"):
                action = filled(
                    abi.qv_action,
                    mass=mass_of(mass, kappa),
                    csw=csw,
                    twisted_mass=twisted_mass,
                    boundary=boundary,
                    phases=phases,
                    time_direction=time_direction,
                    scaled_links=scaled_links,
                    xi0=xi0,
                    nu=nu,
                    csw_time=0 if csw_time is None else csw_time,
                    open_time=open_time,
                    cf=cf,
                    exponential=exponential,
                )
                refuse_what_has_no_effect(action, csw_time is not None)
                if action.time_direction != -1 and action.csw and csw_time is None:
                    raise BadInput(
                        "with a time_direction csw holds for space alone, so csw_time is needed too"
                    )
                links = gauge._pointer
            self._check(library().qv_operator_create(links, byref(action), byref(self._raw)))
        self._remember(gauge, action, wilson_tags(action))

    def _remember(self, gauge: Gauge, action: object, tags: Tags) -> None:
        """For the histories of its solutions."""
        self._links, self._action, self._tags = gauge._links, essentials(action), tags
        if self._action.boundary[3] and is_open_in_time(gauge):
            self._action = replace(self._action, boundary=(*self._action.boundary[:3], 0))
            self._tags = {**tags, **state_tags(self._action)}

    def _begin(self, context: Context, *needed: Handle) -> None:
        self.context = context
        Handle.__init__(self, "operator", context._gate, context, *needed)

    def _at_mass(self: Self, mass: float) -> Self:
        other = type(self).__new__(type(self))
        other._begin(self.context, self)
        other._record = self._record
        with self._gate.call():
            with self._checking("changing the mass"):
                arguments = self._pointer, c_double(real("mass", mass))
            self._check(library().qv_operator_create_at_mass(*arguments, byref(other._raw)))
        other._links, other._action, other._tags = self._links, self._action, {**self._tags, "Mass": mass}
        return other

    @overload
    def apply(self, spinors: Kind, *, form: abi.Form = ..., adjoint: bool = ...) -> Kind: ...

    @overload
    def apply(self, spinors: ArrayLike, *, form: abi.Form = ..., adjoint: bool = ...) -> Complexes: ...

    def apply(self, spinors: Any, *, form: abi.Form = "full", adjoint: bool = False) -> Any:
        """Quarks give Quarks, and an array gives numpy's.

        An array's last axes are t, z, y, x, s and spin (if any), colour. Any others count up to 24 columns.
        """
        with self._gate.call():
            with self._checking("applying an operator"):
                arguments = self._pointer, number_of(form, abi.Form), integer("adjoint", adjoint)
                given = None
                if isinstance(spinors, Quarks):
                    given = spinors._field._pointer
                    history = spinors._history.after_using(self._links, "the field")
            if given:
                made = Field.zeros(self.context, self._record, spinors._field.columns)
                self._check(library().qv_operator_apply(*arguments, made._raw, given))
                return spinors._of(made, history)
            with (
                Field.of(self.context, self._record, spinors) as array,
                Field.zeros(self.context, self._record, array.columns) as out,
            ):
                self._check(library().qv_operator_apply(*arguments, out._raw, array._raw))
                return out.exported()
