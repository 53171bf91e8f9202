"""Solvers, and multigrid's set-up."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from ctypes import Array, byref, c_double
from dataclasses import asdict, dataclass
from typing import get_args

from numpy.typing import ArrayLike

from quiver import _abi as abi
from quiver._abi import library
from quiver._context import Context, parent
from quiver._eigenspace import Eigenspace
from quiver._errors import BadInput, Cancelled, NotConverged
from quiver._field import Field
from quiver._handle import Handle
from quiver._mobius import Mobius
from quiver._operator import Operator
from quiver._values import Complexes, complexes, filled, instance, integer, listed, number_of, real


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


def c_schwarz(schwarz: Schwarz | None) -> abi.qv_schwarz:
    given = Schwarz() if schwarz is None else instance("schwarz", Schwarz, schwarz)
    return filled(abi.qv_schwarz, **asdict(given))


def c_reals(name: str, values: Sequence[float]) -> Array[c_double]:
    reals = [real(f"each of {name}", each) for each in listed(name, values)]
    return (c_double * len(reals))(*reals)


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
        super().__init__("multigrid", parent("context", Context, context)._gate, context)
        with self._gate.call():
            with self._checking("making a multigrid set-up"):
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
                    schwarz=c_schwarz(schwarz),
                    coarse_tolerance=coarse_tolerance,
                )
            self._check(library().qv_multigrid_create(self._root, byref(options), byref(self._raw)))

    def refresh(self, operator: Operator) -> None:
        with self._gate.call():
            with self._checking("refreshing a multigrid set-up"):
                if instance("operator", Operator, operator)._root is not self._root:
                    raise BadInput("the operator belongs to another context")
                pointers = self._pointer, operator._pointer
            self._check(library().qv_multigrid_refresh(*pointers))


class Solver(Handle):
    """Solves for up to `columns` at once. `monitor` gets the iterations and the residual; True cancels.

    `solution` and `results` are those of the latest solve, also if it raised NotConverged,
    Cancelled or KeyboardInterrupt.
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
        self.solution: Complexes | None = None
        self.results: list[Result] = []

        def asks_to_cancel(iterations: int, residual: float) -> bool:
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
                    columns=columns,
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

    def solve(
        self, source: ArrayLike, guess: ArrayLike | None = None, *, physical: bool | None = None
    ) -> Complexes:
        """The last axes are t, z, y, x, s and spin (if any), colour. Any before them count the columns.

        For domain-wall quarks, a source without s gives the physical propagator, and a guess always has s.
        `physical` says which the source is, and is needed only where its shape fits both.
        """
        with self._solving():
            with self._checking("solving"):
                solver = self._pointer
                walls = self._walls_to_cross(source, physical)
            b = walls._lifted(source) if walls else Field.of(self._operator, source)
            with b, self._start(b.columns, guess) as x:
                return self._finish(library().qv_solve(solver, x._raw, b._raw), x, walls)

    def _walls_to_cross(self, source: ArrayLike, physical: bool | None) -> Mobius | None:
        """The operator, if the source has to be lifted into its fifth dimension."""
        operator = self._operator
        if not isinstance(operator, Mobius):
            if physical is not None:
                raise BadInput("physical is for domain-wall quarks only")
            return None
        if physical is None:
            physical = operator._is_physical(complexes("spinors", source).shape)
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
        """For equations="shifted" and one source. The result has a column for each shift."""
        with self._solving():
            with self._checking("solving with shifts"):
                solver = self._pointer
                c_shifts = c_reals("shifts", shifts)
                c_tolerances = None if tolerances is None else c_reals("tolerances", tolerances)
                if c_tolerances is not None and len(c_tolerances) != len(c_shifts):
                    raise BadInput(f"there are {len(c_shifts)} shifts, and {len(c_tolerances)} tolerances")
            with Field.of(self._operator, source, ()) as b, self._start((len(c_shifts),), guess) as x:
                status = library().qv_solve_shifted(solver, x._raw, b._raw, c_shifts, c_tolerances)
                return self._finish(status, x)

    @contextmanager
    def _solving(self) -> Iterator[None]:
        """A solve that gets nowhere must not leave an earlier one's results as its own."""
        with self._gate.call():
            self.solution = None  # which frees its memory
            try:
                yield
            finally:
                if self.solution is None:
                    self.results = []

    def _start(self, columns: tuple[int, ...], guess: ArrayLike | None) -> Field:
        with self._checking("starting from zero" if guess is None else "starting from a guess"):
            if guess is not None and not self._options.use_guess:
                raise BadInput("a guess needs a Solver with use_guess=True")
        return Field(self._operator, columns) if guess is None else Field.of(self._operator, guess, columns)

    def _finish(self, status: int, x: Field, walls: Mobius | None = None) -> Complexes:
        failure = self._failure(status)
        if failure and not isinstance(failure, NotConverged | Cancelled):
            raise failure
        self.solution = walls._projected(x, 0) if walls else x.exported()
        self.results = [self._result(column) for column in range(x.width)]
        if failure:
            raise failure
        return self.solution

    def _result(self, column: int) -> Result:
        result = filled(abi.qv_result)
        library().qv_solver_result(self._raw, column, byref(result))
        return Result(
            get_args(abi.Verdict)[result.verdict], result.iterations, result.reliable_updates, result.residual
        )
