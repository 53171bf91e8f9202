"""Solvers, and multigrid's set-up."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from ctypes import byref, c_double
from dataclasses import asdict, dataclass
from typing import get_args

from numpy.typing import ArrayLike

from quiver import _abi as abi
from quiver._abi import library
from quiver._context import Context
from quiver._errors import BadInput, Cancelled, NotConverged
from quiver._field import Complexes, Field, columns_of
from quiver._handle import Handle, filled, number_of
from quiver._operator import Operator


@dataclass(frozen=True)
class Schwarz:
    """What is 0 is chosen from the local lattice."""

    block: Sequence[int] = (0, 0, 0, 0)
    cycles: int = 0
    steps: int = 0


@dataclass(frozen=True)
class Result:
    """How a column ended. The residual is the true one, over |b|."""

    verdict: abi.Verdict
    iterations: int
    reliable_updates: int
    residual: float


class Multigrid(Handle):
    """A set-up that solvers for nearby masses and links can share. What is 0 is chosen for you."""

    def __init__(
        self,
        context: Context,
        *,
        precision: abi.Precision = "auto",
        levels: int = 0,
        vectors: int = 0,
        block: Sequence[int] = (0, 0, 0, 0),
        coarse_block: Sequence[int] = (0, 0, 0, 0),
        setup_rounds: int = 0,
        smoother: abi.Smoother = "auto",
        sweeps: int = 0,
        schwarz: Schwarz | None = None,
        coarse_tolerance: float = 0,
    ) -> None:
        super().__init__("multigrid", context)
        options = filled(
            abi.qv_multigrid_options,
            precision=number_of(precision, abi.Precision),
            levels=levels,
            vectors=vectors,
            block=block,
            coarse_block=coarse_block,
            setup_rounds=setup_rounds,
            smoother=number_of(smoother, abi.Smoother),
            sweeps=sweeps,
            schwarz=schwarz and filled(abi.qv_schwarz, **asdict(schwarz)),
            coarse_tolerance=coarse_tolerance,
        )
        self._check(library().qv_multigrid_create(context._pointer, byref(options), byref(self._raw)))

    def refresh(self, operator: Operator) -> None:
        self._check(library().qv_multigrid_refresh(self._pointer, operator._pointer))


class Solver(Handle):
    """Solves for up to `columns` at once. `monitor` gets the iterations and the residual; True cancels.

    `solution` and `results` are those of the latest solve, also if it raised NotConverged or Cancelled.
    """

    def __init__(
        self,
        operator: Operator,
        *,
        columns: int = 1,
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
    ) -> None:
        super().__init__("solver", operator, *([multigrid] if multigrid else []))
        self.context = operator.context
        self.solution: Complexes | None = None
        self.results: list[Result] = []
        raised: list[BaseException] = []

        def guarded_monitor(_: object, iterations: int, residual: float) -> bool:
            try:
                return bool(monitor and monitor(iterations, residual))
            except BaseException as error:  # it cannot pass through C
                raised.append(error)
                return True

        self._raised = raised
        self._options = filled(
            abi.qv_solver_options,
            columns=columns,
            method=number_of(method, abi.Method),
            precision=number_of(precision, abi.Precision),
            tolerance=tolerance,
            max_iterations=max_iterations,
            use_guess=use_guess,
            monitor=abi.Monitor(guarded_monitor) if monitor else None,
            schwarz=schwarz and filled(abi.qv_schwarz, **asdict(schwarz)),
            multigrid=multigrid._pointer if multigrid else None,
            form=number_of(form, abi.Form),
            equations=number_of(equations, abi.Equations),
            expected_columns=expected_columns,
        )
        self._check(library().qv_solver_create(operator._pointer, byref(self._options), byref(self._raw)))

    def describe(self) -> str:
        return str(library().qv_solver_describe(self._pointer).decode())

    def solve(self, source: ArrayLike, guess: ArrayLike | None = None) -> Complexes:
        """The last axes are t, z, y, x, spin, colour. Any before them count the columns."""
        columns = columns_of(source)
        with Field(self.context, columns, source) as b, self._start(columns, guess) as x:
            return self._finish(library().qv_solve(self._pointer, x._raw, b._raw), x)

    def solve_shifted(
        self,
        source: ArrayLike,
        shifts: Sequence[float],
        tolerances: Sequence[float] | None = None,
        guess: ArrayLike | None = None,
    ) -> Complexes:
        """For equations="shifted" and one source. The result has a column for each shift."""
        if tolerances is not None and len(tolerances) != len(shifts):
            raise BadInput(f"there are {len(shifts)} shifts, and {len(tolerances)} tolerances")
        reals = c_double * len(shifts)
        lists = reals(*shifts), None if tolerances is None else reals(*tolerances)
        with Field(self.context, (), source) as b, self._start((len(shifts),), guess) as x:
            return self._finish(library().qv_solve_shifted(self._pointer, x._raw, b._raw, *lists), x)

    def _start(self, columns: tuple[int, ...], guess: ArrayLike | None) -> Field:
        self.solution, self.results = None, []
        if guess is not None and not self._options.use_guess:
            raise BadInput("a guess needs a Solver with use_guess=True")
        return Field(self.context, columns, guess)

    def _finish(self, status: int, x: Field) -> Complexes:
        failure = self._failure(status)
        if failure and not isinstance(failure, NotConverged | Cancelled):
            raise failure
        self.solution = x.exported()
        self.results = [self._result(column) for column in range(x.width)]
        if failure:
            raise self._raised.pop() if self._raised else failure
        return self.solution

    def _result(self, column: int) -> Result:
        result = filled(abi.qv_result)
        library().qv_solver_result(self._raw, column, byref(result))
        return Result(
            get_args(abi.Verdict)[result.verdict], result.iterations, result.reliable_updates, result.residual
        )
