"""Correlators sorted into ensembles, each with a name that sets it apart."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from quiver_plot import InputError
from quiver_plot.fields import SAME_CORRELATOR, agree, by_gauge_field, grouped
from quiver_plot.records import NAMES, Quarks
from quiver_plot.spectra import Channel, Correlator, read_correlators
from quiver_plot.statistics import Reals

Traits = dict[str, tuple[str, ...]]
Field = list[Correlator]
Measure = Callable[[Correlator], Reals]  # what of it is averaged

# Two solves for one source, however loose, give a correlator to within this.
SAME_MEASUREMENT = 1e-2

# An ensemble's plaquettes scatter by about 0.1 / sqrt(volume). A gap of ten times that parts two ensembles.
PLAQUETTE_GAP = 1

# A name starts with these.
ALWAYS_NAMED = "mass", "kappa", "source SourceType", "sink SinkType"

# It has these if any curves differ in them, and others only where it would be ambiguous.
OFTEN_NAMED = (
    *NAMES.values(),
    "links",
    "gauge",
    "lattice",
    "coupling",
    "plaquette",
    "baryon",
    "three-point",
    "separation",
)


@dataclass(frozen=True)
class Ensemble:
    """Correlators that differ only in gauge field and place of the source."""

    name: str
    periodic: bool
    # [gauge field][t], averaged over the sources. With the axial current, [gauge field][pion, current][t].
    samples: Reals
    field_names: list[str]  # whose natural order is taken to be that of the chain
    alternates: bool = False  # staggered quarks add a partner of the other parity, with the sign (-1)^t


@dataclass(frozen=True)
class Group:
    """An ensemble that has no name yet."""

    traits: Traits
    fields: list[Field]


def traits_of(correlator: Correlator, hadron: str) -> Traits:
    traits = correlator.quarks.parameters() | correlator.links | {"slices": (str(len(correlator.values)),)}
    if hadron == "nucleon" and correlator.quarks.looks_back(len(correlator.values)):
        traits["baryon"] = ("16",)
    if gauge := correlator.quarks.gauge_of_walls:
        traits["gauge"] = (gauge,)
    return traits


def with_links_of_twins(correlators: Sequence[Correlator]) -> list[Correlator]:
    """A correlator whose file does not state its links has those of an equal one, as in its job's report."""
    completed = list(correlators)
    keys = [
        (frozenset(each.quarks.parameters().items()), each.quarks.place, len(each.values))
        for each in correlators
    ]
    for alike in grouped(keys):
        known = [correlators[n] for n in alike if not correlators[n].has_unknown_links]
        table = np.array([each.values for each in known])
        for n in alike:
            if known and correlators[n].has_unknown_links:
                for twin in np.flatnonzero(agree(correlators[n].values, table, SAME_CORRELATOR))[:1]:
                    completed[n] = replace(correlators[n], links=known[twin].links)
    return completed


def split_by(name: str, statement: Callable[[Correlator], str], group: Group) -> list[Group]:
    """A field whose files do not state it goes with the others, if those agree."""
    stated = [next(filter(None, map(statement, field)), "") for field in group.fields]
    known = set(stated) - {""}
    values = [each or (min(known) if len(known) == 1 else "") for each in stated]
    return [
        Group(
            group.traits | ({name: (values[part[0]] or "unknown",)} if known else {}),
            [group.fields[n] for n in part],
        )
        for part in grouped(values)
    ]


def split_by_plaquette(group: Group) -> list[Group]:
    """Most gauge files do not state their coupling."""
    (lattice,) = group.traits.get("lattice", ("unknown",))
    plaquettes = np.sort([each.plaquette for field in group.fields for each in field])
    plaquettes = plaquettes[np.isfinite(plaquettes)]
    if lattice == "unknown":
        return [group]
    gap = PLAQUETTE_GAP / math.sqrt(math.prod(map(int, lattice.split("x"))))
    clusters = np.split(plaquettes, 1 + np.flatnonzero(np.diff(plaquettes) > gap))
    if len(clusters) == 1:
        return [group]
    digits = max(3, math.ceil(-math.log10(gap)))
    means = [(each[0], each[-1], f"{each.mean():.{digits}f}") for each in clusters]

    def cluster_of(correlator: Correlator) -> str:
        return next((mean for low, high, mean in means if low <= correlator.plaquette <= high), "")

    return split_by("plaquette", cluster_of, group)


def groups_of(members: Sequence[Correlator], traits: Traits) -> list[Group]:
    """Equal seeds on two lattices are two fields, so lattices are told apart first."""
    return [
        group
        for alike in split_by(
            "lattice", lambda each: each.lattice, Group(traits, [[each] for each in members])
        )
        for coupled in split_by(
            "coupling",
            lambda each: each.quarks.coupling,
            Group(alike.traits, by_gauge_field([each for (each,) in alike.fields])),
        )
        for group in split_by_plaquette(coupled)
    ]


def differing(groups: Sequence[Group]) -> list[str]:
    names = dict.fromkeys(name for group in groups for name in group.traits)
    return [name for name in names if len({group.traits.get(name) for group in groups}) > 1]


def profile_name(recorded: str) -> str:
    """Of a source's or a sink's type."""
    return recorded.removeprefix("QUIVER_").replace("CORNER_", "CORNER-").split("_")[0].lower()


def name_of(group: Group, shown: Sequence[str]) -> str:
    traits, first = group.traits, group.fields[0][0]
    masses = dict.fromkeys(
        f"{name} {float(value):.6g}" for name in ("mass", "kappa") for value in traits.get(name, ())
    )
    source, sink = (profile_name(first.quarks.text(f".//{tag}Type")) for tag in ("Source", "Sink"))
    own_names = sorted({each.sink for field in group.fields for each in field} - {"", sink})
    parts = [
        " and ".join(masses),
        f"{source} to {sink}" + (f" ({', '.join(own_names)})" if own_names else ""),
    ]
    for name in shown:
        if values := " and ".join(dict.fromkeys(traits.get(name, ()))):
            parts.append(values if name == "coupling" and values != "unknown" else f"{name} {values}")
    return ", ".join(parts)


def names_of(groups: Sequence[Group]) -> list[str]:
    shown = [
        name
        for name in differing(groups)
        if name.removeprefix("source ").removeprefix("sink ") in OFTEN_NAMED and name not in ALWAYS_NAMED
    ]
    names = [name_of(group, shown) for group in groups]
    for alike in grouped(names):
        more = differing([groups[n] for n in alike])
        for n in alike:
            names[n] = name_of(groups[n], [*shown, *(name for name in more if name not in shown)])
    return names


def away_from_source(values: Reals, quarks: Quarks) -> Reals:
    """In open time, towards the farther end, and no further."""
    slices = values.shape[-1]
    if quarks.looks_back(slices):
        values = np.roll(values[..., ::-1], 1, axis=-1)
    return values if quarks.is_periodic else values[..., : quarks.reach(slices)]


def channel_away_from_source(correlator: Correlator, channel: Channel) -> Reals:
    """The axial current is odd in time."""
    values, quarks = correlator.values, correlator.quarks
    if channel.with_axial_current and correlator.companions is not None:
        values = np.vstack([values, (-1 if quarks.looks_back(len(values)) else 1) * correlator.companions])
    return away_from_source(values, quarks)


def measurements_on(field: Field, name: str, measure: Measure) -> list[Reals]:
    """One for each place of the source."""
    places = [[field[n] for n in same] for same in grouped([each.quarks.place for each in field])]
    for first, *repeats in places:
        for repeat in repeats:
            if not agree(first.values, repeat.values, SAME_MEASUREMENT):
                raise InputError(
                    f"{first.path} and {repeat.path} have different correlators for one gauge field and one "
                    f"source of {name}; their lattices or actions differ in a way that the files do not state"
                )
    return [measure(first) for first, *_ in places]


def field_name(correlator: Correlator) -> str:
    """Streams that number their fields alike are kept apart by their folders."""
    own = correlator.quarks.gauge_file or correlator.cfg
    return f"{correlator.path.parent}/{own}/{correlator.path.name}"


def ensemble_of(group: Group, name: str, measure: Measure) -> Ensemble:
    measurements = [measurements_on(field, name, measure) for field in group.fields]
    reach = min(each.shape[-1] for field in measurements for each in field)
    return Ensemble(
        name=name,
        periodic=group.fields[0][0].quarks.is_periodic,
        samples=np.array([np.mean([each[..., :reach] for each in field], axis=0) for field in measurements]),
        field_names=[field_name(first) for first, *_ in group.fields],
        alternates=group.fields[0][0].quarks.are_staggered,
    )


def warn_of_unknown_lattices(groups: Sequence[Group]) -> None:
    paths = [
        field[0].path
        for group in groups
        for field in group.fields
        if len(group.fields) > 1 and not any(each.lattice for each in field)
    ]
    if paths:
        print(
            f"warning: {paths[0]} does not state its lattice, and is taken to be of one ensemble with the "
            "other files; give the jobs' reports to have that checked",
            file=sys.stderr,
        )


def warn_of_unknown_links(groups: Sequence[Group]) -> None:
    firsts = [group.fields[0][0] for group in groups if len(group.fields) > 1]
    if paths := [each.path for each in firsts if each.has_unknown_links]:
        print(
            f"warning: {paths[0]} does not state how its links were smeared, and is averaged with other "
            "files that do not; give the whole reports of the jobs that solved to have that checked",
            file=sys.stderr,
        )


def ensembles_of(found: Sequence[Correlator], hadron: str, measure: Measure) -> list[Ensemble]:
    correlators = with_links_of_twins(found)
    traits = [traits_of(each, hadron) for each in correlators]
    groups = [
        group
        for alike in grouped([frozenset(each.items()) for each in traits])
        for group in groups_of([correlators[n] for n in alike], traits[alike[0]])
    ]
    ensembles = [
        ensemble_of(group, name, measure) for group, name in zip(groups, names_of(groups), strict=True)
    ]
    warn_of_unknown_lattices(groups)
    warn_of_unknown_links(groups)
    return ensembles


def read_ensembles(paths: Sequence[Path], channel: Channel) -> list[Ensemble]:
    found = [each for path in paths for each in read_correlators(path, channel)]
    return ensembles_of(found, channel.hadron, lambda each: channel_away_from_source(each, channel))
