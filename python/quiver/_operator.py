"""Links, and the Dirac operator."""

from __future__ import annotations

import os
from collections.abc import Sequence
from ctypes import byref, c_double
from typing import TypeVar

from numpy.typing import ArrayLike

from quiver import _abi as abi
from quiver._abi import library
from quiver._context import PROCESS_LOCK, Context, parent
from quiver._errors import BadInput
from quiver._field import ActsOnFields, Field, addresses
from quiver._handle import Handle
from quiver._values import Complexes, complexes, filled, integer, number_of, real

Self = TypeVar("Self", bound="Operator")


class Gauge(Handle):
    """Links from a gauge file, or this rank's, with the axes t, z, y, x, direction, row, column; or all 1.

    A file's links must be in SU(3), unless `any_links` is true.
    """

    def __init__(
        self,
        context: Context,
        links: str | os.PathLike[str] | ArrayLike | None = None,
        *,
        any_links: bool = False,
    ) -> None:
        self.context = parent("context", Context, context)
        super().__init__("gauge", context._gate, context)
        if isinstance(links, str | os.PathLike):
            self._read(links, any_links)
        elif links is not None:
            self._import(links)
        else:
            with self._gate.call():
                self._agree("making unit links")
                self._create()

    def _create(self) -> None:
        self._check(library().qv_gauge_create(self._root, byref(self._raw)))

    def _read(self, name: str | os.PathLike[str], any_links: bool) -> None:
        with PROCESS_LOCK, self._gate.call():
            with self._checking("reading links"):
                path = os.fsencode(name)
                if b"\0" in path:
                    raise BadInput(f"the path {path!r} holds a NUL")
                read = (
                    library().qv_gauge_read_any
                    if integer("any_links", any_links)
                    else library().qv_gauge_read
                )
            self._create()
            self._check(read(self._raw, path))

    def _import(self, given: ArrayLike) -> None:
        with self._gate.call():
            with self._checking("giving links"):
                links = complexes("links", given)
                if links.shape != (shape := (*self.context.shape, 4, 3, 3)):
                    raise BadInput(f"the links' shape is {links.shape}, not {shape}")
            self._create()
            layout = filled(abi.qv_layout, stride=4 * 9 * links.itemsize)
            self._check(library().qv_gauge_import(self._raw, addresses(links[0, 0, 0, 0]), byref(layout)))

    def plaquette(self) -> float:
        value = c_double()
        with self._gate.call():
            with self._checking("measuring the plaquette"):
                gauge = self._pointer
            self._check(library().qv_gauge_plaquette(gauge, byref(value)))
        return value.value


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


class Operator(ActsOnFields):
    """M in Chroma's conventions, with mass = 1 / (2 kappa) - 4. It does not need its Gauge any more."""

    def __init__(
        self,
        gauge: Gauge,
        *,
        mass: float,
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
                    mass=mass,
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
        return other

    def apply(self, spinors: ArrayLike, *, form: abi.Form = "full", adjoint: bool = False) -> Complexes:
        """The last axes are t, z, y, x, s and spin (if any), colour. Any others count up to 24 columns."""
        with self._gate.call():
            with self._checking("applying an operator"):
                arguments = self._pointer, number_of(form, abi.Form), integer("adjoint", adjoint)
            with Field.of(self, spinors) as given, Field(self, given.columns) as out:
                self._check(library().qv_operator_apply(*arguments, out._raw, given._raw))
                return out.exported()
