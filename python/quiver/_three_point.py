"""Sequential sources, and the currents between a hadron's source and its sink."""

from __future__ import annotations

from collections.abc import Sequence
from ctypes import byref
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from quiver import _abi as abi
from quiver._context import Context
from quiver._errors import BadInput
from quiver._files import write_group
from quiver._gauge import Gauge
from quiver._hadrons import (
    GAMMAS,
    NUCLEON,
    PION,
    action_of,
    origin_of,
    warn_of_antiperiodic_space,
    warn_of_own_antiquark,
)
from quiver._history import Hadron, History
from quiver._momenta import AT_REST, Integers, Momenta, c_projection, in_batches, momentum_list
from quiver._quarks import Propagator
from quiver._values import Complexes, FileName, address, filled, instance, number_of

Quark = Literal["u", "d"]
Spin = Literal["unpolarised", "x", "y", "z"]
NON_RELATIVISTIC_NUCLEON = 11


def c_sink(
    others: Propagator, origin: Sequence[int] | None, boundary: Sequence[float] | None, **members: object
) -> abi.qv_sink:
    history = others._history
    action = action_of(history, boundary)
    sink = filled(
        abi.qv_sink, origin=origin_of(history, origin), time_boundary=int(action.boundary[3]), **members
    )
    if history.has_wall_sink and any(sink.momentum):
        raise BadInput("a wall sink is at rest, so it takes no momentum")
    if others.context.is_first:
        warn_of_antiperiodic_space(history, action, bool(sink.line))
    return sink


def open_line(
    others: Propagator, sink: abi.qv_sink, gamma: int | None, channel: int, line: tuple[str, str] | None
) -> Propagator:
    hadron = Hadron(gamma, channel, sink.separation, tuple(sink.momentum))
    before = others._history
    is_spread = "sink" in before.disputed or any(each in (before.sink or "") for each in ("SHELL", "WALL"))
    history = before.after_algebra().settled(
        origin=tuple(sink.origin),
        hadron=hadron,
        line=line,
        other_sink=(before.sink or "<PropSink/>") if is_spread else None,
        is_solved=None,
        solve=None,
        sink=None,
    )
    return others._result(history, "qv_sequential_source", others._field, byref(sink))


def meson_sink(
    antiquark: Propagator,
    separation: int,
    gamma: int = PION,
    *,
    momentum: Sequence[int] = (0, 0, 0),
    origin: Sequence[int] | None = None,
    boundary: Sequence[float] | None = None,
) -> Propagator:
    """The sequential source of the meson with Gamma(gamma), so many time slices after its source.

    If the propagator's sink is smeared, smear the result too: by wall_sink, or by smear_source of the quark's
    Shell. For a boosted meson that is not the antiquark's. A sequential solve is used as its adjoint, so a
    complex factor of this source acts as its conjugate.
    """
    with instance("antiquark", Propagator, antiquark).context._step("making a meson's sink"):
        sink = c_sink(antiquark, origin, boundary, gamma=gamma, separation=separation, momentum=momentum)
    return open_line(antiquark, sink, sink.gamma, sink.gamma, None)


def proton_sink(
    others: Propagator,
    separation: int,
    quark: Quark,
    spin: Spin = "unpolarised",
    *,
    momentum: Sequence[int] = (0, 0, 0),
    non_relativistic: bool = False,
    origin: Sequence[int] | None = None,
    boundary: Sequence[float] | None = None,
) -> Propagator:
    """The same for a proton, where `quark` meets the current. Sources add, so u - d needs only one solve."""
    with instance("others", Propagator, others).context._step("making a proton's sink"):
        sink = c_sink(
            others,
            origin,
            boundary,
            line=1 + number_of(quark, Quark),
            spin=number_of(spin, Spin),
            non_relativistic=non_relativistic,
            separation=separation,
            momentum=momentum,
        )
    return open_line(
        others, sink, None, NON_RELATIVISTIC_NUCLEON if non_relativistic else NUCLEON, (quark, spin)
    )


@dataclass(frozen=True)
class Currents:
    """Three-point functions. The last axes are the current's momentum, and the time since the source.

    `local` has a row for each Gamma(n), and `conserved` for each direction. `one_link` has the axes
    direction, forward or backward, and n.
    """

    momenta: Integers
    local: Complexes
    conserved: Complexes | None
    one_link: Complexes | None
    _context: Context = field(repr=False)
    _forward: History = field(repr=False)
    _sequential: History = field(repr=False)

    def write(self, path: FileName, group: str, *, if_exists: abi.IfExists = "refuse") -> None:
        """As the group of one sequential solve in the file of a job's <three-point>."""
        quark, spin = self._sequential.line or (None, None)
        hadron = self._sequential.hadron
        tables = {
            "momenta": self.momenta,
            "sink_momentum": hadron and hadron.momentum,
            "local": self.local,
            "conserved": self.conserved,
            "one_link": self.one_link,
            "first_record_xml": self._forward.record(),
            "second_record_xml": self._sequential.record(),
            "hadron": hadron and ("nucleon" if hadron.gamma is None else "meson"),
            "separation": hadron and hadron.separation,
            "two_point_channel": hadron and hadron.channel,
            "quark": quark,
            "spin": spin,
        }
        write_group(self._context, path, group, if_exists, tables)


def gamma_of(sequential: History, given: int | None) -> int:
    if given is not None:
        return given
    if sequential.hadron is None:
        raise BadInput(
            "the first propagator is not known to solve for the sequential source of one hadron; "
            "if it does, give the source_gamma of its meson, or 0 for a proton"
        )
    return sequential.hadron.gamma or 0


def check_stages(sequential: History, forward: History) -> None:
    if (sequential.hadron or sequential.source) and not (sequential.is_solved or sequential.solve):
        raise BadInput("the sequential source has not been solved for")
    if forward.source and not (forward.solve or forward.is_derived):
        raise BadInput("the forward propagator is a source, which has not been solved for")
    if forward.has_smeared_sink or sequential.has_smeared_sink:
        raise BadInput("both propagators end at the current, so their sinks must not be smeared")
    if sequential.other_sink or "other_sink" in sequential.disputed:
        raise BadInput(
            "the hadron's other lines have a smeared sink, so its sequential source must be smeared too; "
            "to keep this line a point, use Shell(gauge).smear_source"
        )


def check_pair(sequential: History, forward: History, changes_flavour: bool) -> None:
    if sequential.origin and forward.origin and forward.origin != sequential.origin:
        raise BadInput("the two propagators differ in the place of their sources")
    if forward.links:
        sequential.require_links(forward.links, "the sequential propagator")
    if not (sequential.action and forward.action):
        return
    if sequential.action.boundary != forward.action.boundary:
        raise BadInput("the two propagators differ in the boundary of their actions")
    if sequential.action.twisted_mass * forward.action.twisted_mass > 0 and not changes_flavour:
        raise BadInput(
            "a sequential solve is used as its adjoint, so it needs the opposite twisted mass; "
            "for a current from u to d, give changes_flavour=True"
        )


def link_factors(sequential: History, forward: History) -> dict[str, Any]:
    """As members of qv_currents."""
    after = sequential.action or forward.action
    if after is None:
        raise BadInput("the currents with a link need a propagator that knows its action")
    before = forward.action or after
    change = [new - old for new, old in zip(after.phases, before.phases, strict=True)]
    return {
        "boundary": after.boundary,
        "phases": before.phases,
        "phase_change": change,
        "hopping": after.hopping,
    }


def currents(
    sequential: Propagator,
    forward: Propagator,
    momenta: Momenta = AT_REST,
    *,
    gauge: Gauge | None = None,
    one_link: bool = False,
    source_gamma: int | None = None,
    origin: Sequence[int] | None = None,
    changes_flavour: bool = False,
) -> Currents:
    """All 16 local currents. The action's `gauge` adds the conserved one, and allows `one_link`.

    A sequential propagator from a file, an array or a sum of several hadrons needs its `source_gamma`.
    Times and places count from the forward one's source, or from `origin`, so the sequential one may serve
    several sources.
    """
    context = instance("sequential", Propagator, sequential).context
    with context._step("measuring currents"):
        first, second = sequential._history, instance("forward", Propagator, forward)._history
        gamma = gamma_of(first, source_gamma)
        check_stages(first, second)
        check_pair(first, second, changes_flavour)
        start = origin_of(second if second.origin else first, origin)
        all_momenta = momentum_list(momenta)
        c_projection(all_momenta, start)
        if gauge is not None:
            links = instance("gauge", Gauge, gauge)._links
            second.require_links_of_solve(links, "the forward propagator")
            first.require_links_of_solve(links, "the sequential propagator")
        elif one_link:
            raise BadInput("one_link needs the action's gauge")
        factors = {} if gauge is None else link_factors(first, second)
        options = filled(abi.qv_currents, source_gamma=gamma, **factors)
    if context.is_first and first.hadron and first.hadron.gamma is not None:
        warn_of_own_antiquark(first, second)
    has_walls = any(each.action and each.action.has_walls for each in (first, second))
    shapes = (
        (GAMMAS,),
        (4,) if gauge is not None and not has_walls else None,
        (4, 2, GAMMAS) if one_link else None,
    )

    def measure(some: Integers) -> list[Any]:
        values = [
            None if each is None else np.zeros((*each, len(some), context.lattice[3]), complex)
            for each in shapes
        ]
        options.local, options.conserved, options.one_link = map(address, values)
        context._call(
            "qv_measure_currents",
            sequential._field,
            forward._field,
            gauge,
            byref(c_projection(some, start)),
            byref(options),
        )
        return values

    local, conserved, with_link = in_batches(all_momenta, measure)
    return Currents(all_momenta, local, conserved, with_link, context, second, first)
