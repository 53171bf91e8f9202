"""Sequential sources, and the currents between a hadron's source and its sink."""

from __future__ import annotations

from collections.abc import Sequence
from ctypes import byref
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from quiver import _abi as abi
from quiver._context import Context
from quiver._errors import BadInput
from quiver._files import write_group
from quiver._gauge import Gauge
from quiver._hadrons import GAMMAS, NUCLEON, PION, action_of, is_sink_smeared, origin_of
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
    return filled(
        abi.qv_sink,
        origin=origin_of(history, origin),
        time_boundary=int(action_of(history, boundary).boundary[3]),
        **members,
    )


def open_line(
    others: Propagator, sink: abi.qv_sink, gamma: int | None, channel: int, line: tuple[str, str] | None
) -> Propagator:
    hadron = Hadron(gamma, channel, sink.separation, tuple(sink.momentum))
    before = others._history
    history = replace(
        before.after_algebra(),
        origin=tuple(sink.origin),
        hadron=hadron,
        line=line,
        other_sink=before.sink if any(each in (before.sink or "") for each in ("SHELL", "WALL")) else None,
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
    _hadron: Hadron = field(repr=False)
    _forward: History = field(repr=False)
    _sequential: History = field(repr=False)

    def write(self, path: FileName, group: str, *, if_exists: abi.IfExists = "refuse") -> None:
        """As the group of one sequential solve in the file of a job's <three-point>."""
        hadron = self._hadron
        quark, spin = self._sequential.line or (None, None)
        tables = {
            "momenta": self.momenta,
            "sink_momentum": hadron.momentum,
            "local": self.local,
            "conserved": self.conserved,
            "one_link": self.one_link,
            "first_record_xml": self._forward.record(),
            "second_record_xml": self._sequential.record(),
            "hadron": "nucleon" if hadron.gamma is None else "meson",
            "separation": hadron.separation,
            "two_point_channel": hadron.channel,
            "quark": quark,
            "spin": spin,
        }
        write_group(self._context, path, group, if_exists, tables)


def check_pair(sequential: History, forward: History) -> Hadron:
    if sequential.hadron is None:
        raise BadInput(
            "the first propagator must solve for the sequential source of one hadron and separation"
        )
    if not sequential.is_solved:
        raise BadInput("the sequential source has not been solved for")
    if forward.source and not (forward.solve or forward.is_derived):
        raise BadInput("the forward propagator is a source, which has not been solved for")
    if is_sink_smeared(forward) or is_sink_smeared(sequential):
        raise BadInput("both propagators end at the current, so their sinks must not be smeared")
    if sequential.other_sink:
        raise BadInput(
            "the hadron's other lines have a smeared sink, so its sequential source must be smeared too; "
            "to keep this line a point, use Shell(gauge).smear_source"
        )
    if sequential.action and forward.action and sequential.action.boundary != forward.action.boundary:
        raise BadInput("the two propagators differ in the boundary of their actions")
    if forward.origin not in (None, sequential.origin):
        raise BadInput("the two propagators differ in the place of their sources")
    if (
        sequential.action
        and forward.action
        and sequential.action.twisted_mass * forward.action.twisted_mass > 0
    ):
        raise BadInput("a sequential solve is used as its adjoint, so it needs the opposite twisted mass")
    if forward.links:
        sequential.require_links(forward.links, "the sequential propagator")
    return sequential.hadron


def currents(
    sequential: Propagator,
    forward: Propagator,
    momenta: Momenta = AT_REST,
    *,
    gauge: Gauge | None = None,
    one_link: bool = False,
) -> Currents:
    """All 16 local currents. The action's `gauge` adds the conserved one, and allows `one_link`."""
    context = instance("sequential", Propagator, sequential).context
    with context._step("measuring currents"):
        hadron = check_pair(sequential._history, instance("forward", Propagator, forward)._history)
        action, start = action_of(sequential._history, None), origin_of(sequential._history, None)
        all_momenta = momentum_list(momenta)
        if gauge is not None:
            links = instance("gauge", Gauge, gauge)._links
            forward._history.require_links_of_solve(links, "the forward propagator")
            sequential._history.require_links_of_solve(links, "the sequential propagator")
        elif one_link:
            raise BadInput("one_link needs the action's gauge")
        options = filled(
            abi.qv_currents,
            source_gamma=hadron.gamma or 0,
            boundary=action.boundary,
            phases=action.phases,
            hopping=action.hopping,
        )
    shapes = (
        (GAMMAS,),
        (4,) if gauge is not None and not action.has_walls else None,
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
    return Currents(
        all_momenta, local, conserved, with_link, context, hadron, forward._history, sequential._history
    )
