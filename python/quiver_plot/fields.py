"""Which correlators come from one gauge field. Names do not tell: a field may be copied, converted or
measured twice, and two streams may number their files alike."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from quiver_plot.spectra import SAME_PLAQUETTE, Correlator
from quiver_plot.statistics import Reals

Pairs = Iterator[tuple[int, int]]

# A copy in single precision keeps a correlator to within this, and all but this share of a fingerprint.
SAME_CORRELATOR, SAME_FINGERPRINT = 1e-5, 0.01

# Below this part of its peak, a correlator may be the noise of a solve that stopped early.
TRUSTED = 1e-8


def agree(values: Reals, others: Reals, tolerance: float) -> NDArray[np.bool_]:
    """Whether each row of `others` is that correlator."""
    trusted = abs(values) >= TRUSTED * abs(values).max()
    return np.asarray((abs(others - values) <= tolerance * abs(values))[..., trusted].all(axis=-1))


def grouped(keys: Sequence[Hashable]) -> list[list[int]]:
    """The positions of each key but None."""
    groups: dict[Hashable, list[int]] = {}
    for position, key in enumerate(keys):
        if key is not None:
            groups.setdefault(key, []).append(position)
    return list(groups.values())


def with_equal(keys: Sequence[Hashable]) -> Pairs:
    for group in grouped(keys):
        yield from pairwise(group)


def with_equal_plaquettes(members: Sequence[Correlator]) -> Pairs:
    known = [n for n, each in enumerate(members) if each.plaquettes is not None]
    table = np.array([members[n].plaquettes for n in known])
    for row, n in enumerate(known):
        earlier = np.flatnonzero(abs(table[:row] - table[row]).max(axis=1) <= SAME_PLAQUETTE)
        yield from ((known[other], n) for other in earlier[:1])


def with_equal_fingerprints(members: Sequence[Correlator]) -> Pairs:
    """Close neighbours in a chain may have nearly equal ones too, but not equal plaquettes."""
    alike = grouped([each.quarks.fingerprint or None for each in members])
    plaquettes = np.array([members[first].plaquette for first, *_ in alike])
    for row, group in enumerate(alike):
        yield from pairwise(group)
        own = members[group[0]].quarks.fingerprint
        for other in np.flatnonzero(abs(plaquettes[:row] - plaquettes[row]) <= SAME_PLAQUETTE):
            differences = int(own, 16) ^ int(members[alike[other][0]].quarks.fingerprint, 16)
            if differences.bit_count() <= SAME_FINGERPRINT * 4 * len(own):
                yield alike[other][0], group[0]


def with_plaquette_alone(members: Sequence[Correlator]) -> Pairs:
    """Links from a script's array have no other mark. It has nine digits, so chance is no concern."""
    stated = [each.quarks.of_field("plaquette") for each in members]
    unmarked = {stated[n] for n, each in enumerate(members) if not each.quarks.fingerprint} - {""}
    return with_equal([each if each in unmarked else None for each in stated])


def with_equal_values(members: Sequence[Correlator]) -> Pairs:
    for group in grouped([each.quarks.place for each in members]):
        table = np.array([members[n].values for n in group])
        for row, n in enumerate(group):
            for other in np.flatnonzero(agree(table[row], table[:row], SAME_CORRELATOR)):
                if not abs(members[n].plaquette - members[group[other]].plaquette) > SAME_PLAQUETTE:
                    yield group[other], n


def with_equal_names(members: Sequence[Correlator]) -> Pairs:
    """For fields whose content no file states. A name that has two correlators for one source is several
    fields', and then counts only within a file."""
    names = [
        None
        if np.isfinite(each.plaquette) or each.quarks.checksum or each.quarks.recipe
        else each.quarks.gauge_file or (each.path, each.cfg)
        for each in members
    ]
    for group in grouped(names):
        first: dict[Hashable, Reals] = {}
        is_one_field = all(
            agree(
                first.setdefault(members[n].quarks.place, members[n].values),
                members[n].values,
                SAME_CORRELATOR,
            )
            for n in group
        )
        keys = [() if is_one_field else (members[n].path, members[n].cfg) for n in group]
        yield from ((group[a], group[b]) for a, b in with_equal(keys))


def by_gauge_field(members: Sequence[Correlator]) -> list[list[Correlator]]:
    """For correlators of one action, kind of source and sink. Any one sign of equal content joins two."""
    leader = list(range(len(members)))

    def leader_of(n: int) -> int:
        while leader[n] != n:
            leader[n] = leader[leader[n]]
            n = leader[n]
        return n

    for a, b in (
        *with_equal_plaquettes(members),
        *with_equal_fingerprints(members),
        *with_plaquette_alone(members),
        *with_equal([each.quarks.checksum or None for each in members]),
        *with_equal([each.quarks.recipe or None for each in members]),
        *with_equal_values(members),
        *with_equal_names(members),
    ):
        leader[leader_of(b)] = leader_of(a)
    return [[members[n] for n in group] for group in grouped([leader_of(n) for n in range(len(members))])]
