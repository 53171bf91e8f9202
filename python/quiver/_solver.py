"""Solvers."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from ctypes import Array, byref, c_double
from dataclasses import dataclass, replace
from typing import Any, TypeVar, get_args, overload

from numpy.typing import ArrayLike

from quiver import _abi as abi
from quiver._abi import library
from quiver._arrays import plain_array
from quiver._context import parent
from quiver._eigenspace import Eigenspace
from quiver._errors import BadInput, Cancelled, NotConverged, QuiverError
from quiver._field import COLOUR_VECTOR, SPINOR, Field
from quiver._handle import Handle
from quiver._history import History
from quiver._mobius import Mobius
from quiver._multigrid import Multigrid, Schwarz, c_schwarz
from quiver._operator import Operator
from quiver._progress import Progress
from quiver._quarks import Quarks
from quiver._values import Complexes, filled, instance, integer, listed, number_of, real
from quiver._xml import xml

Kind = TypeVar("Kind", bound=Quarks)


@dataclass(frozen=True)
class Result:
    """How a column ended. The residual is the true one, over |b|."""

    verdict: abi.Verdict
    iterations: int
    reliable_updates: int
    residual: float


def c_reals(name: str, values: Sequence[float]) -> Array[c_double]:
    reals = [real(f"each of {name}", each) for each in listed(name, values)]
    return (c_double * len(reals))(*reals)


class Solver(Handle):
    """Solves for up to `columns` at once, and by default for as many as it is given.

    `monitor` gets the iterations and the residual; True cancels.

    `solution` and `results` are those of the latest solve, also if it raised NotConverged,
    Cancelled or KeyboardInterrupt.
    """

    def __init__(
        self,
        operator: Operator,
        *,
        columns: int | None = None,
        method: abi.Method = "auto",
        precision: abi.Precision = "auto",
        tolerance: float = 1e-10,
        max_iterations: int = 10000,
        use_guess: bool = False,
        monitor: Callable[[int, float], bool | None] | None = None,
        schwarz: Schwarz | None = None,
        multigrid: Multigrid | None = None,
        form: abi.Form = "full",
        equations: abi.Equations = "plain",
        expected_columns: int = 0,
        stop: abi.Stop = "auto",
        slice_direction: int | None = None,
        eigenspace: Eigenspace | None = None,
    ) -> None:
        self.context = parent("operator", Operator, operator).context
        self._operator = operator
        gate = operator._gate
        set_ups = [each for each in (multigrid, eigenspace) if isinstance(each, Handle)]
        super().__init__(
            "solver", gate, operator, *(each for each in set_ups if each._root is operator._root)
        )
        self._may_widen = columns is None
        self._progress = progress = Progress(self.context, "solving")
        self.solution: Any = None
        self.results: list[Result] = []

        def asks_to_cancel(iterations: int, residual: float) -> bool:
            progress.show(f"iteration {iterations}, residual {residual:.1e}")
            return monitor is not None and bool(monitor(iterations, residual))

        def watch(_: object, iterations: int, residual: float) -> bool:
            """It is needed without a monitor too: only here can Python handle a signal."""
            return bool(gate.pending or gate.guarded(asks_to_cancel, iterations, residual) or gate.pending)

        with self._gate.call():
            with self._checking("making a solver"):
                if (
                    multigrid is not None
                    and instance("multigrid", Multigrid, multigrid)._root is not self._root
                ):
                    raise BadInput("the multigrid set-up belongs to another context")
                if (
                    eigenspace is not None
                    and instance("eigenspace", Eigenspace, eigenspace)._root is not self._root
                ):
                    raise BadInput("the eigenspace belongs to another context")
                if monitor is not None and not callable(monitor):
                    raise BadInput(f"monitor must be a function, not {monitor!r}")
                self._options = filled(
                    abi.qv_solver_options,
                    columns=1 if columns is None else columns,
                    method=number_of(method, abi.Method),
                    precision=number_of(precision, abi.Precision),
                    tolerance=tolerance,
                    max_iterations=max_iterations,
                    use_guess=use_guess,
                    monitor=abi.Monitor(watch),
                    schwarz=c_schwarz(schwarz),
                    form=number_of(form, abi.Form),
                    equations=number_of(equations, abi.Equations),
                    expected_columns=expected_columns,
                    stop=number_of(stop, abi.Stop),
                    slice_direction=-1 if slice_direction is None else slice_direction,
                )
                self._options.multigrid = None if multigrid is None else multigrid._pointer
                self._options.eigenspace = None if eigenspace is None else eigenspace._pointer
                dirac = operator._pointer
            self._check(library().qv_solver_create(dirac, byref(self._options), byref(self._raw)))

    def describe(self) -> str:
        """A monitor may call this too."""
        with self._gate.lock:
            return str(library().qv_solver_describe(self._pointer).decode())

    @overload
    def solve(self, source: Kind, guess: Kind | None = ...) -> Kind: ...

    @overload
    def solve(
        self, source: ArrayLike, guess: ArrayLike | None = ..., *, physical: bool | None = ...
    ) -> Complexes: ...

    def solve(self, source: Any, guess: Any = None, *, physical: bool | None = None) -> Any:
        """Quarks give Quarks, which stay on the device. An array gives numpy's.

        An array's last axes are t, z, y, x, s and spin (if any), colour. Any before them count the columns.
        For domain-wall quarks, a source without s gives the physical propagator, and a guess always has s.
        `physical` says which the source is, and is needed only where its shape fits both.
        """
        with self._solving():
            with self._checking("solving for quarks" if isinstance(source, Quarks) else "solving"):
                self._pointer  # noqa: B018
                walls = self._walls_to_cross(source, physical)
            if isinstance(source, Quarks):
                return self._solve_quarks(source, guess, walls)
            with ExitStack() as fields:
                b = fields.enter_context(
                    Field.of(self.context, SPINOR if walls else self._operator._record, source)
                )
                if walls:
                    b = fields.enter_context(walls._lifted(b))
                x = fields.enter_context(self._start(b.columns, guess))
                self._widen(x.width)
                failure = self._ended(library().qv_solve(self._raw, x._raw, b._raw), x)
                self.solution = (fields.enter_context(walls._projected(x, 0)) if walls else x).exported()
                return self._finish(failure)

    def _solve_quarks(self, source: Kind, guess: Kind | None, walls: Mobius | None) -> Kind:
        """In batches, if the solver has fewer columns. A domain wall's slices fill a batch by themselves."""
        with self._checking("checking the quarks"):
            source._history.require_links(self._operator._links, "the source")
            if source._field.record == SPINOR and self._operator._record == COLOUR_VECTOR:
                raise BadInput("staggered quarks have no spin: make the source with spins=1")
            if guess is not None and (walls or not self._options.use_guess):
                raise BadInput("a guess needs a Solver with use_guess=True, and no fifth dimension")
            b, first_guess = source._field, None if guess is None else instance("guess", Quarks, guess)._field
            if first_guess and first_guess.shape != b.shape:
                raise BadInput(f"the guess's shape is {first_guess.shape}, not {b.shape}")
        self._widen(1 if walls else b.width)
        x = Field.zeros(self.context, b.record, b.columns)
        if first_guess:
            x.take(0, first_guess, 0, b.width)
        if walls or b.width > self._options.columns:
            failure = self._solve_in_batches(x, b, walls)
        else:
            failure = self._ended(library().qv_solve(self._raw, x._raw, b._raw), x)
        self.solution = source._of(x, self._history_after(source, failure))
        solution: Kind = self._finish(failure)
        return solution

    def _solve_in_batches(self, x: Field, b: Field, walls: Mobius | None) -> QuiverError | None:
        for first in range(0, b.width, self._options.columns):
            count = min(self._options.columns, b.width - first)
            with ExitStack() as fields:
                source, solution = (fields.enter_context(each.part(first, count)) for each in (b, x))
                if walls:
                    source = fields.enter_context(walls._lifted(source))
                    solution = fields.enter_context(Field.zeros(self.context, source.record, source.columns))
                failure = self._ended(library().qv_solve(self._raw, solution._raw, source._raw), solution)
                x.take(
                    first,
                    fields.enter_context(walls._projected(solution, 0)) if walls else solution,
                    0,
                    count,
                )
            if failure:
                return failure
        return None

    def _widen(self, columns: int) -> None:
        """A solver's width is fixed when it is made, so it is made again."""
        if self._may_widen and columns > self._options.columns:
            library().qv_solver_destroy(self._raw)
            self._options.columns = columns
            self._check(
                library().qv_solver_create(self._operator._raw, byref(self._options), byref(self._raw))
            )

    def _record(self) -> str:
        options = self._options
        solver = {
            "invType": "QUIVER_INVERTER",
            "RsdTarget": options.tolerance,
            "MaxIter": options.max_iterations,
            "SmearedLinks": self._operator._links.smearings,
        }
        return xml(
            "ForwardProp",
            {
                "version": 9,
                "quarkSpinType": "FULL",
                "obsvP": False,
                "FermionAction": self._operator._tags,
                "InvertParam": solver,
            },
        )

    def _history_after(self, source: Quarks, failure: QuiverError | None) -> History:
        """Only a whole solution of M x = b is a propagator that a record can describe."""
        operator, options, before = self._operator, self._options, source._history
        is_plain = not (options.form or options.equations)
        history = before.after_algebra().settled(
            action=operator._action,
            links=operator._links,
            solved_on=operator._links.smoothness,
            is_solved=is_plain,
            solve=None,
            sink=None,
        )
        if failure or not is_plain:
            return history
        return replace(
            history,
            solve=self._record(),
            is_derived=bool(before.is_derived or before.solve or before.sink),
            has_checked_tails=options.stop != number_of("lattice", abi.Stop),
        )

    def _walls_to_cross(self, source: Any, physical: bool | None) -> Mobius | None:
        """The operator, if the source has to be lifted into its fifth dimension."""
        operator = self._operator
        if not isinstance(operator, Mobius):
            if physical is not None:
                raise BadInput("physical is for domain-wall quarks only")
            return None
        if physical is None:
            physical = isinstance(source, Quarks) or operator._is_physical(
                plain_array("spinors", source).shape
            )
        if not integer("physical", physical):
            return None
        if self._options.form or self._options.equations:
            raise BadInput('a four-dimensional source needs form="full" and equations="plain"')
        return operator

    def solve_shifted(
        self,
        source: ArrayLike,
        shifts: Sequence[float],
        tolerances: Sequence[float] | None = None,
        guess: ArrayLike | None = None,
    ) -> Complexes:
        """For equations="shifted" and one source. The result has a column for each shift.

        A form on one parity takes only those sites of the source.
        """
        with self._solving():
            with self._checking("solving with shifts"):
                self._pointer  # noqa: B018
                c_shifts = c_reals("shifts", shifts)
                c_tolerances = None if tolerances is None else c_reals("tolerances", tolerances)
                if c_tolerances is not None and len(c_tolerances) != len(c_shifts):
                    raise BadInput(f"there are {len(c_shifts)} shifts, and {len(c_tolerances)} tolerances")
            with (
                Field.of(self.context, self._operator._record, source, ()) as b,
                self._start((len(c_shifts),), guess) as x,
            ):
                self._widen(x.width)
                failure = self._ended(
                    library().qv_solve_shifted(self._raw, x._raw, b._raw, c_shifts, c_tolerances), x
                )
                self.solution = x.exported()
                solution: Complexes = self._finish(failure)
                return solution

    @contextmanager
    def _solving(self) -> Iterator[None]:
        """A solve that gets nowhere must not leave an earlier one's results as its own."""
        with self._gate.call():
            self.solution = None  # which frees its memory
            self.results = []
            self._progress.begin()
            try:
                yield
            finally:
                if self.solution is None:
                    self.results = []

    def _start(self, columns: tuple[int, ...], guess: ArrayLike | None) -> Field:
        with self._checking("starting from zero" if guess is None else "starting from a guess"):
            if guess is not None and not self._options.use_guess:
                raise BadInput("a guess needs a Solver with use_guess=True")
        if guess is None:
            return Field.zeros(self.context, self._operator._record, columns)
        return Field.of(self.context, self._operator._record, guess, columns)

    def _ended(self, status: int, x: Field) -> QuiverError | None:
        """Notes how the columns ended. Returns a failure that leaves a solution, and raises any other."""
        failure = self._failure(status)
        if failure and not isinstance(failure, NotConverged | Cancelled):
            raise failure
        self.results += [self._result(column) for column in range(x.width)]
        return failure

    def _finish(self, failure: QuiverError | None) -> Any:
        if failure:
            raise failure
        return self.solution

    def _result(self, column: int) -> Result:
        result = filled(abi.qv_result)
        library().qv_solver_result(self._raw, column, byref(result))
        return Result(
            get_args(abi.Verdict)[result.verdict], result.iterations, result.reliable_updates, result.residual
        )
