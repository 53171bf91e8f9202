"""Two-point functions."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from ctypes import byref
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from quiver import _abi as abi
from quiver._context import Context
from quiver._errors import BadInput
from quiver._field import COLOUR_VECTOR
from quiver._files import write_group
from quiver._gauge import Gauge
from quiver._history import Action, History
from quiver._momenta import AT_REST, Integers, Momenta, c_projection, in_batches, momentum_list
from quiver._quarks import Propagator, with_sink
from quiver._sources import source_history
from quiver._values import Complexes, FileName, Reals, address, filled, instance, integer, listed

GAMMAS, BARYONS, VECTOR_CURRENTS, CURRENTS = 16, 17, 9, 11
PION, NUCLEON = 15, 9

# A staggered meson's sign belongs at its source too. These have sites of both signs for all but the pion.
WITH_PION_ALONE = "WALL_SOURCE", "QUIVER_NOISE_SOURCE"


def origin_of(history: History, origin: Sequence[int] | None) -> Sequence[int]:
    if origin is not None:
        return origin
    if history.origin is None:
        raise BadInput(
            "the propagators have no known source, or different ones: give its origin=(x, y, z, t)"
        )
    return history.origin


def action_of(history: History, boundary: Sequence[float] | None) -> Action:
    if boundary is not None:
        signs = tuple(filled(abi.qv_currents, boundary=boundary).boundary)
        return replace(history.action, boundary=signs) if history.action else Action(signs)
    if history.action is None:
        raise BadInput("the propagators have no known action, or different ones: give its boundary")
    return history.action


def from_origin(history: History, origin: Sequence[int]) -> History:
    """With a source at that place, if it does not know its own."""
    if history.source and history.origin == tuple(origin):
        return history
    return replace(history, source=source_history("QUIVER_OWN_SOURCE", origin, {}).source, is_derived=False)


def contracted_record(history: History) -> str:
    return (history if history.sink else with_sink(history, "POINT_SINK", {})).record()


@dataclass(frozen=True)
class Spectrum:
    """Correlators by channel, momentum, and time since the source, with Chroma's numbers and signs.

    Row n of `mesons` has Gamma(n) at both ends, and the rows of `baryons` are the `baryon_numbers`.
    """

    momenta: Integers
    mesons: Complexes
    baryons: Complexes | None
    baryon_numbers: list[int]
    vector_currents: Reals | None
    axial_currents: Reals | None
    _context: Context = field(repr=False)
    _histories: tuple[History, History] = field(repr=False)

    @property
    def pion(self) -> Complexes:
        """By momentum and time."""
        pion: Complexes = self.mesons[-1]
        return pion

    def baryon(self, number: int) -> Complexes:
        if self.baryons is None or number not in self.baryon_numbers:
            raise BadInput(f"the spectrum has the baryons {self.baryon_numbers}, and not {number}")
        row: Complexes = self.baryons[self.baryon_numbers.index(number)]
        return row

    @property
    def nucleon(self) -> Complexes:
        return self.baryon(NUCLEON)

    def write(self, path: FileName, group: str | None = None, *, if_exists: abi.IfExists = "refuse") -> None:
        """As a group in the file of a job's <spectrum>, which `quiver-plot` draws.

        That names its groups /CFG/SOURCE/MASS/SINK, and so does the default.
        """
        sink = self._histories[0].sink or ""
        kind = "shell" if "SHELL_SINK" in sink else "wall" if "WALL_SINK" in sink else "point"
        tables = {
            "momenta": self.momenta,
            "mesons": self.mesons,
            "baryons": self.baryons,
            "baryon_numbers": self.baryon_numbers or None,
            "vector_currents": self.vector_currents,
            "axial_currents": self.axial_currents,
            "meson_numbers": [PION] if len(self.mesons) == 1 else None,
            "first_record_xml": contracted_record(self._histories[0]),
            "second_record_xml": contracted_record(self._histories[1]),
        }
        write_group(
            self._context,
            path,
            group or f"/cfg/1/1/{kind}",
            if_exists,
            tables,
            has_checked_tails=all(each.has_checked_tails for each in self._histories),
        )


def check_source(history: History, momenta: Integers, is_staggered: bool) -> None:
    is_noise = history.source_type == "QUIVER_NOISE_SOURCE"
    if history.source_type == "MOMENTUM_VOLUME_SOURCE" or (is_noise and not is_staggered):
        raise BadInput("a spectrum needs a point, a shell or a wall as its source; for noise, use one_end")
    if is_noise and (momenta.any() or history.origin is None):
        raise BadInput("noise gives only a pion at rest, and only if it is on one time slice")
    if history.has_wall_sink and momenta.any(axis=1).all():
        raise BadInput("a wall sink is at rest, so it gives nothing at these momenta")


def actions_of(
    quark: History,
    antiquark: History,
    boundary: Sequence[float] | None,
    phases: Sequence[float] | None,
    needed: set[str],
) -> tuple[Action, Action]:
    """A propagator that does not know its action has the other's. What is not `needed` may be unknown."""
    known = [each.action for each in (quark, antiquark) if each.action]
    given = {name: value for name, value in (("boundary", boundary), ("phases", phases)) if value is not None}
    if missing := [] if known else sorted(needed - set(given)):
        raise BadInput(f"the propagators have no known action: give its {' and '.join(missing)}")
    checked = filled(abi.qv_currents, **given)
    changes: dict[str, Any] = {name: tuple(getattr(checked, name)) for name in given}
    known = known or [Action((1, 1, 1, 0))]
    first, second = (replace(each, **changes) for each in (known[0], known[-1]))
    if first.boundary != second.boundary:
        raise BadInput("the two propagators differ in the boundary of their actions")
    return first, second


def warn_of_antiperiodic_space(history: History, action: Action, has_baryons: bool) -> None:
    is_extended = history.has_smeared_sink or history.source_type not in (None, "POINT_SOURCE")
    if min(action.boundary[:3]) < 0 and (has_baryons or is_extended):
        logging.getLogger("quiver").warning(
            "with an antiperiodic boundary in space, baryons, shells and walls depend on how far the source "
            "is from it; a boundary of 1 with a phase of 1 gives the same quarks without that"
        )


def check_currents(history: History, gauge: Gauge) -> None:
    history.require_links_of_solve(gauge._links, "the propagator")
    if history.action and history.action.has_walls:
        raise BadInput("the currents are Wilson's point-split ones, which domain-wall quarks do not conserve")
    if history.has_smeared_sink:
        raise BadInput("the propagator ends at the currents, so its sink must not be smeared")


def warn_of_own_antiquark(quark: History, antiquark: History) -> None:
    ends = (quark.source, antiquark.source), (quark.sink, antiquark.sink)
    shared = "".join(first for first, second in ends if first and first == second)
    if any(tag in shared for tag in ("<boost>", "<mom>", "<Displacement>")):
        logging.getLogger("quiver").warning(
            "the antiquark has the quark's own boost, momentum or displacement, so these cancel in the mesons"
        )


def baryon_list(given: Sequence[int] | None, has_default: bool) -> list[int]:
    if given is None:
        return [NUCLEON] if has_default else []
    numbers = sorted({integer("each baryon", each) for each in listed("baryons", given)})
    if not all(0 <= each < BARYONS for each in numbers):
        raise BadInput(f"there are the baryons 0 to 16, not {numbers}")
    return numbers


def spectrum(
    quark: Propagator,
    antiquark: Propagator | None = None,
    momenta: Momenta = AT_REST,
    *,
    baryons: Sequence[int] | None = None,
    time_reversal: bool = False,
    currents: Gauge | None = None,
    origin: Sequence[int] | None = None,
    boundary: Sequence[float] | None = None,
    phases: Sequence[float] | None = None,
) -> Spectrum:
    """The 16 mesons, and baryons, which have `quark` twice and `antiquark` once.

    The default baryon is the nucleon, for one propagator of spinors. `currents` takes the action's links, and
    adds the vector and axial currents. `origin`, `boundary` and `phases` are needed only for propagators that
    do not know them.
    """
    context = instance("quark", Propagator, quark).context
    with context._step("measuring a spectrum"):
        second = quark if antiquark is None else instance("antiquark", Propagator, antiquark)
        history = quark._history.after_algebra(second._history)
        is_staggered = quark._field.record == COLOUR_VECTOR
        numbers = baryon_list(baryons, antiquark is None and not is_staggered)
        all_momenta = momentum_list(momenta)
        check_source(history, all_momenta, is_staggered)
        if False in (quark._history.is_solved, second._history.is_solved):
            raise BadInput(
                'a spectrum needs the solutions of a solver with form="full" and equations="plain"'
            )
        start = origin_of(history, origin)
        c_projection(all_momenta, start)
        if second._history.links:
            quark._history.require_links(second._history.links, "the antiquark")
        needed = {"boundary", "phases"} if currents is not None else {"boundary"} if numbers else set()
        action, second_action = actions_of(quark._history, second._history, boundary, phases, needed)
        options = filled(
            abi.qv_spectrum,
            time_boundary=int(action.boundary[3]),
            space_boundary=action.boundary[:3],
            first_phases=action.phases,
            second_phases=second_action.phases,
            time_reversal=time_reversal,
            baryons=sum(1 << each for each in numbers),
        )
        if currents is not None:
            for each in quark, second:
                check_currents(each._history, instance("currents", Gauge, currents))
    if context.is_first:
        warn_of_own_antiquark(quark._history, second._history)
        warn_of_antiperiodic_space(history, action, bool(numbers))
    slices = context.lattice[3]
    current_values = None if currents is None else np.zeros((CURRENTS, slices))

    def measure(some: Integers) -> list[Any]:
        mesons = np.zeros((GAMMAS, len(some), slices), complex)
        of_baryons = np.zeros((len(numbers), len(some), slices), complex) if numbers else None
        options.meson_values, options.baryon_values, options.current_values = map(
            address, (mesons, of_baryons, current_values)
        )
        context._call(
            "qv_measure_spectrum",
            quark._field,
            second._field,
            currents,
            byref(c_projection(some, start)),
            byref(options),
        )
        return [mesons, of_baryons]

    mesons, baryon_values = in_batches(all_momenta, measure)
    if is_staggered and history.source_type in WITH_PION_ALONE:
        mesons = mesons[PION:]
    vector, axial = (None, None) if current_values is None else np.split(current_values, [VECTOR_CURRENTS])
    histories = (
        (quark._history, second._history)
        if origin is None
        else (from_origin(quark._history, origin), from_origin(second._history, origin))
    )
    return Spectrum(all_momenta, mesons, baryon_values, numbers, vector, axial, context, histories)
