"""Sources, and the smearing of quarks. Nothing is normalised, and time is the direction t."""

from __future__ import annotations

import xml.etree.ElementTree as ET
from collections.abc import Sequence
from ctypes import byref, c_int, c_ulonglong, c_void_p
from dataclasses import replace
from typing import Any, Literal, TypeVar

from quiver import _abi as abi
from quiver._context import Context, parent
from quiver._errors import BadInput
from quiver._field import COLOUR_VECTOR
from quiver._gauge import Gauge
from quiver._history import History
from quiver._links import Links
from quiver._quarks import Propagator, Quarks, record_for, with_sink
from quiver._values import c_value, filled, instance, integer, listed, number_of, real
from quiver._xml import element, numbers_in, xml, xml_of

Kind = TypeVar("Kind", bound=Quarks)
NoiseSites = Literal["all", "even", "odd"]
Dilution = Literal["spin", "colour"]


def source_history(kind: str, at: Sequence[int], tags: dict[str, Any]) -> History:
    is_local = kind in ("POINT_SOURCE", "SHELL_SOURCE")
    place = {"t_srce": tuple(at)} if is_local or "VOLUME" in kind or "OWN" in kind else {"t_source": at[3]}
    source = {"version": 2 if is_local else 1, "SourceType": kind, "j_decay": 3, **tags, **place}
    return History(
        tuple(at),
        kind,
        source=xml("PropSource", {"version": 6, "Source": source, "j_decay": 3, "t_source": at[3]}),
    )


def c_source(kind: abi.SourceKind, **members: object) -> abi.qv_source:
    return filled(abi.qv_source, kind=number_of(kind, abi.SourceKind), **{"roots": 4, **members})


def propagator_of(
    context: Context, spins: int, source: abi.qv_source, history: History, *shell: object
) -> Propagator:
    with context._step("choosing the spins"):
        record = record_for(spins)
    made = Propagator._zeros(context, record, record, history)
    context._call("qv_field_set_source", made._field, byref(source), *(shell or (None, None)))
    return made


def point(context: Context, at: Sequence[int] = (0, 0, 0, 0), *, spins: int = 4) -> Propagator:
    """The unit matrix on the site x y z t. Staggered quarks have spins=1, here and below."""
    with parent("context", Context, context)._step("making a point"):
        source = c_source("point", at=at)
    return propagator_of(context, spins, source, source_history("POINT_SOURCE", source.at, {}))


def wall(context: Context, slice: int, momentum: Sequence[int] = (0, 0, 0), *, spins: int = 4) -> Propagator:
    """exp(-i momentum x) on a time slice, so that each quark adds that momentum to its hadron."""
    with parent("context", Context, context)._step("making a wall"):
        wave = (*(-each for each in c_value("momentum", c_int * 3, momentum)), 0)
        source = c_source("wall", at=(0, 0, 0, slice), wave=wave)
    return propagator_of(
        context, spins, source, source_history("WALL_SOURCE", source.at, {"mom": wave if any(wave) else None})
    )


def corner_wall(context: Context, slice: int) -> Propagator:
    """For staggered quarks: the sites of a time slice whose other coordinates are all even."""
    with parent("context", Context, context)._step("making a corner wall"):
        source = c_source("corner_wall", at=(0, 0, 0, slice))
    return propagator_of(context, 1, source, source_history("QUIVER_CORNER_WALL_SOURCE", source.at, {}))


def volume(
    context: Context, momentum: Sequence[int], *, boundary: Sequence[int] = (1, 1, 1, -1), spins: int = 4
) -> Propagator:
    """exp(+i momentum x) on all sites. An antiperiodic direction gets another half unit."""
    with parent("context", Context, context)._step("making a volume source"):
        units, signs = c_value("momentum", c_int * 4, momentum), c_value("boundary", c_int * 4, boundary)
        wave = tuple(each + (sign < 0) / 2 for each, sign in zip(units, signs, strict=True))
        source = c_source("volume", wave=wave)
    return propagator_of(
        context,
        spins,
        source,
        source_history("MOMENTUM_VOLUME_SOURCE", source.at, {"av_mom": False, "mom": wave}),
    )


def identity(context: Context, *, spins: int = 4) -> Propagator:
    """The unit matrix on all sites."""
    return propagator_of(parent("context", Context, context), spins, c_source("volume"), History())


def names_in(name: str, given: str | Sequence[str], choices: object) -> set[str]:
    """From a list, or from words between blanks as in a job."""
    words = (
        given.split()
        if isinstance(given, str)
        else [instance(name, str, each) for each in listed(name, given)]
    )
    for word in words:
        number_of(word, choices)
    return set(words)


def noise(
    gauge: Gauge,
    seed: int,
    *,
    roots: int = 4,
    dilution: str | Sequence[str] = (),
    slice: int | None = None,
    sites: NoiseSites = "all",
    spins: int = 4,
) -> Quarks:
    """One vector of roots of unity, on one time slice or on all. Each gauge field gets its own.

    Dilution in "spin" or "colour" shares it out among columns. With all that it can have, it is a Propagator.
    """
    context = parent("gauge", Gauge, gauge).context
    with context._step("making noise"):
        diluted, record = names_in("dilution", dilution, Dilution), record_for(spins)
        if "spin" in diluted and record == COLOUR_VECTOR:
            raise BadInput("staggered quarks have no spin to dilute")
        source = c_source(
            "noise",
            at=(0, 0, 0, 0 if slice is None else slice),
            seed=integer("seed", seed, c_ulonglong) ^ gauge.noise_key,
            roots=roots,
            by_spin="spin" in diluted,
            by_colour="colour" in diluted,
            is_on_one_slice=slice is not None,
            sites=number_of(sites, NoiseSites),
        )
    width = (spins if source.by_spin else 1) * (3 if source.by_colour else 1)
    slices = (0, context.lattice[3] - 1) if slice is None else (slice, slice)
    tags = {
        "roots": roots,
        "seed": source.seed,
        "slices": slices,
        "columns": width,
        "sites": None if sites == "all" else sites,
    }
    history = source_history("QUIVER_NOISE_SOURCE", source.at, tags)
    if slice is None:
        history = replace(history, origin=None)
    if width == 3 * spins:
        return propagator_of(context, spins, source, history)
    made = Quarks._zeros(context, record, (width,), history)
    context._call("qv_field_set_source", made._field, byref(source), None, None)
    return made


class Shell:
    """Gaussian smearing in space on these links: (1 + width^2 / (4 steps) Laplacian)^steps.

    A `boost`, in units of 2 pi / extent, favours quarks of that momentum. A `displacement` along one axis
    moves the quark from its hadron, and needs no width.
    """

    def __init__(
        self,
        gauge: Gauge,
        *,
        width: float = 0,
        steps: int = 0,
        boost: Sequence[float] = (0, 0, 0),
        displacement: Sequence[int] = (0, 0, 0),
    ) -> None:
        self.gauge = parent("gauge", Gauge, gauge)
        with gauge._step("making a shell"):
            self._shell = filled(
                abi.qv_shell, width=width, steps=steps, boost=boost, displacement=displacement
            )
            if steps and not real("width", width):
                raise BadInput("a shell's steps have no effect without its width")

    def for_antiquark(self) -> Shell:
        """With the opposite boost and no displacement. A meson needs it, or its two boosts would cancel."""
        shell = self._shell
        return Shell(
            self.gauge, width=shell.width, steps=shell.steps, boost=[0 - each for each in shell.boost]
        )

    @property
    def _links(self) -> Links | None:
        """Unit links serve any field."""
        return None if self.gauge._links.are_unit else self.gauge._links

    def _tags(self) -> dict[str, Any]:
        shell, tags = self._shell, {}
        if shell.steps:
            tags["SmearingParam"] = {
                "wvf_kind": "QUIVER_BOOSTED_GAUSSIAN" if any(shell.boost) else "GAUGE_INV_GAUSSIAN",
                "wvf_param": shell.width,
                "wvfIntPar": shell.steps,
                "no_smear_dir": 3,
                "boost": (*shell.boost, 0) if any(shell.boost) else None,
            }
        for mu, sites in enumerate(shell.displacement):
            if sites:
                tags["Displacement"] = {
                    "DisplacementType": "SIMPLE_DISPLACEMENT",
                    "disp_length": sites,
                    "disp_dir": mu,
                }
        return {**tags, "SmearedLinks": self.gauge._links.smearings}

    def source(self, at: Sequence[int] = (0, 0, 0, 0)) -> Propagator:
        """The smeared point at the site x y z t."""
        with self.gauge._step("making a shell source"):
            source = c_source("point", at=at)
        history = self._source_history(source.at)
        return propagator_of(self.gauge.context, 4, source, history, byref(self._shell), self.gauge)

    def _source_history(self, at: Sequence[int]) -> History:
        history = source_history("SHELL_SOURCE" if self._shell.steps else "POINT_SOURCE", at, self._tags())
        return replace(history, links=self._links)

    def _history_of_smeared_source(self, before: History) -> History:
        if before.origin and before == source_history("POINT_SOURCE", before.origin, {}):
            return self._source_history(before.origin)
        history = before.after_algebra(History(links=self._links)).settled(other_sink=None)
        if not history.source or history.hadron or "<SmearedLinks" in history.source:
            return history
        root = ET.fromstring(history.source)
        root.findall("Source")[0].extend(element("Source", self._tags()))
        return replace(history, source=xml_of(root))

    def _check_open_line(self, other_sink: str | None, is_meson: bool) -> None:
        boost = numbers_in(ET.fromstring(other_sink), ".//boost")[:3] if other_sink else ()
        if is_meson and any(boost) and boost == tuple(self._shell.boost):
            raise BadInput(
                "the antiquark's sink has this boost too, and they would cancel: take the quark's shell"
            )

    def _smeared(self, quarks: Kind, is_source: bool) -> Kind:
        with self.gauge._step("smearing quarks"):
            before = instance("quarks", Quarks, quarks)._history
            if self._links:
                before.require_links(self._links, "the smeared field")
            self._check_open_line(before.other_sink, bool(before.hadron and before.hadron.gamma is not None))
        kind = "SHELL_SINK" if self._shell.steps else "POINT_SINK"
        history = (
            self._history_of_smeared_source(before) if is_source else with_sink(before, kind, self._tags())
        )
        return quarks._result(
            history, "qv_field_smear", quarks._field, byref(self._shell), self.gauge, is_source
        )

    def sink(self, quarks: Kind) -> Kind:
        """Smears a solution."""
        return self._smeared(quarks, False)

    def smear_source(self, quarks: Kind) -> Kind:
        """Smears any source, such as noise or a sequential one. Only a displacement tells it from `sink`."""
        return self._smeared(quarks, True)


def links_of(gauge: Gauge) -> list[Propagator]:
    """U_x, U_y, U_z and U_t as matrices in colour, for algebra."""
    unit = identity(parent("gauge", Gauge, gauge).context, spins=1)
    return [unit.shift(gauge, mu) for mu in range(4)]


def gauge_of(links: Sequence[Propagator]) -> Gauge:
    """The reverse. The matrices need not be unitary."""
    if len(links) != 4 or any(
        not isinstance(each, Propagator) or each._field.record != COLOUR_VECTOR for each in links
    ):
        raise BadInput("a gauge field needs four matrices in colour, for x, y, z and t")
    made = Gauge(links[0].context)
    with made._step("making links of matrices"):
        pointers = (c_void_p * 4)(*(each._field._pointer for each in links))
    made._call("qv_gauge_set_links", made, pointers)
    return made._as_new_field("<links/>")
