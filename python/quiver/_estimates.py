"""Loops and one-end mesons from noise. They solve, contract and go on, so no propagator is kept."""

from __future__ import annotations

from collections.abc import Sequence
from ctypes import byref, c_int, c_ulonglong
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from quiver import _abi as abi
from quiver._abi import library
from quiver._context import Context, parent
from quiver._errors import BadInput
from quiver._field import SPINOR
from quiver._files import write_group
from quiver._hadrons import GAMMAS, PION
from quiver._handle import Handle
from quiver._history import History
from quiver._momenta import AT_REST, Integers, Momenta, c_projection, momentum_list
from quiver._progress import Progress
from quiver._quarks import Quarks
from quiver._solver import Solver
from quiver._sources import names_in
from quiver._values import Complexes, FileName, c_value, filled, integer, number_of
from quiver._xml import xml

BATCH = 12
Dilution = Literal["spin", "colour", "even-odd", "time"]


@dataclass(frozen=True)
class Estimates:
    """`values` has the axes hit, gamma, momentum and t. Its rows have the Gamma(n) of `gammas`."""

    values: Complexes
    hits: list[int]
    gammas: list[int]
    momenta: Integers
    slices: list[int] | None  # of one-end noise, by hit
    _context: Context = field(repr=False)
    _record: str = field(repr=False)

    @property
    def mean(self) -> Complexes:
        mean: Complexes = self.values.mean(axis=0)
        return mean

    @property
    def error(self) -> Complexes:
        """Of the mean's real part, plus i times that of its imaginary part. It needs two hits."""
        real, imaginary = (part.std(axis=0, ddof=1) for part in (self.values.real, self.values.imag))
        error: Complexes = (real + 1j * imaginary) / len(self.hits) ** 0.5
        return error

    def write(self, path: FileName, group: str = "/hits", *, if_exists: abi.IfExists = "refuse") -> None:
        """As a group of hits in the file of a job's <loops> or <one-end>."""
        tables = {name: getattr(self, name) for name in ("values", "hits", "gammas", "momenta", "slices")}
        notes = {"kind": "loops" if self.slices is None else "one-end", "record_xml": self._record}
        write_group(self._context, path, group, if_exists, tables | notes)


def c_estimate(
    solver: Solver,
    kind: abi.EstimateKind,
    seed: int,
    dilution: str | Sequence[str],
    spacing: Sequence[int],
    **members: object,
) -> abi.qv_estimate:
    operator, diluted = solver._operator, names_in("dilution", dilution, Dilution)
    estimate = filled(
        abi.qv_estimate,
        kind=number_of(kind, abi.EstimateKind),
        seed=integer("seed", seed, c_ulonglong) ^ operator._links.noise_key,
        by_spin="spin" in diluted,
        by_colour="colour" in diluted,
        by_parity="even-odd" in diluted,
        spacing=spacing,
        open_time=bool(operator._tags.get("OpenTime")),
        **members,
    )
    if "time" in diluted:
        if estimate.spacing[3] != 1:
            raise BadInput("with dilution in time, the last number of spacing must be 1")
        estimate.spacing[3] = solver.context.lattice[3]
    if operator._record[-2:] != SPINOR or solver._options.form or solver._options.equations:
        raise BadInput('estimates need a solver for spinors, with form="full" and equations="plain"')
    return estimate


def record_of(solver: Solver, estimate: abi.qv_estimate) -> str:
    flags = {name: bool(getattr(estimate, name)) for name in ("by_spin", "by_colour", "by_parity")}
    noise = xml(
        "Noise", {"roots": estimate.roots, "seed": estimate.seed, **flags, "spacing": tuple(estimate.spacing)}
    )
    groups = ["<version>1</version>", solver._record(), noise, solver._operator._links.config_info()]
    return xml("OneEndMesons" if estimate.kind else "Loops", groups)


def estimated(solver: Solver, estimate: abi.qv_estimate, momenta: Integers) -> Estimates:
    context, columns = solver.context, c_int()
    with Handle("estimator", context._gate, context) as estimator:
        estimator._call(
            "qv_estimator_create",
            context,
            byref(estimate),
            byref(c_projection(momenta, (0, 0, 0, 0))),
            byref(estimator._raw),
            byref(columns),
        )
        progress = Progress(context, "noise")
        for done in range(0, columns.value, BATCH):
            progress.show(f"{done} of {columns.value} solves")
            sources = Quarks._zeros(context, SPINOR, (min(BATCH, columns.value - done),), History())
            estimator._call("qv_estimator_sources", estimator, sources._field)
            solutions = solver.solve(sources)
            estimator._call("qv_estimator_add", estimator, sources._field, solutions._field)
        gammas = [PION] if estimate.kind and not estimate.by_spin else list(range(GAMMAS))
        shape = estimate.hits, len(gammas), len(momenta), context.lattice[3], 2
        values = np.ctypeslib.as_array(library().qv_estimator_values(estimator._pointer), shape) @ [1, 1j]
    hits = list(range(estimate.first_hit, estimate.first_hit + estimate.hits))
    slices = [(estimate.slice + hit * estimate.slice_step) % context.lattice[3] for hit in hits]
    return Estimates(
        values, hits, gammas, momenta, slices if estimate.kind else None, context, record_of(solver, estimate)
    )


def loops(
    solver: Solver,
    *,
    hits: int,
    seed: int,
    momenta: Momenta = AT_REST,
    dilution: str | Sequence[str] = (),
    spacing: Sequence[int] = (1, 1, 1, 1),
    roots: int = 4,
    first_hit: int = 0,
) -> Estimates:
    """The sums of exp(+i p x) tr[Gamma(n) S(x, x)] over each time slice, with no sign for the fermion loop.

    Each gauge field gets noise of its own. To add hits later, keep the seed and give the next `first_hit`.
    """
    with parent("solver", Solver, solver)._step("estimating loops"):
        estimate = c_estimate(
            solver, "loops", seed, dilution, spacing, hits=hits, roots=roots, first_hit=first_hit
        )
        listed = momentum_list(momenta)
    return estimated(solver, estimate, listed)


def one_end(
    solver: Solver,
    *,
    hits: int,
    seed: int,
    slice: int,
    slice_step: int = 0,
    momenta: Momenta = AT_REST,
    dilution: str | Sequence[str] = "spin",
    spacing: Sequence[int] = (1, 1, 1),
    roots: int = 4,
    first_hit: int = 0,
) -> Estimates:
    """The mesons of a spectrum, averaged over all point sources on a time slice, from which t counts."""
    with parent("solver", Solver, solver)._step("estimating one-end mesons"):
        if slice_step and not solver._operator._action.boundary[3]:
            raise BadInput("with open boundaries the slices are not alike, so slice_step must be 0")
        in_space = c_value("spacing", c_int * 3, spacing)
        estimate = c_estimate(
            solver,
            "one_end",
            seed,
            dilution,
            (*in_space, 1),
            hits=hits,
            roots=roots,
            first_hit=first_hit,
            slice=slice,
            slice_step=slice_step,
        )
        listed = momentum_list(momenta)
    return estimated(solver, estimate, listed)
