"""The Python package under arguments that mean nothing, threads, and signals."""

import pytest
from test_python import LIBRARY, passes

pytestmark = pytest.mark.skipif(not LIBRARY.exists(), reason="this build has no shared library")

SETTING = """
        context = quiver.Context((4, 4, 4, 8), threads=1)
        field = quiver.Gauge(context, path)
        operator = quiver.Operator(field, mass=0.1)
"""


def test_no_argument_is_ignored_or_taken_as_zero(gauge):
    passes(
        SETTING
        + """
        def action(**keywords):
            return lambda: quiver.Operator(field, **{"mass": 0.1} | keywords)

        solver, shifted = quiver.Solver(operator), quiver.Solver(operator, equations="shifted")
        foreign = quiver.Multigrid(quiver.Context((4, 4, 4, 8), threads=1), vectors=6)
        for words, call in [
            ("xi0 needs a time_direction", action(xi0=2)),
            ("nu needs a time_direction", action(nu=2)),
            ("csw_time needs a time_direction", action(csw=1, csw_time=2)),
            ("csw_time needs a time_direction", action(csw=1, csw_time=0)),
            ("scaled_links needs a time_direction", action(scaled_links=True)),
            ("csw_time is needed", action(csw=1, xi0=2, time_direction=3)),
            ("cf needs open_time", action(cf=1.2)),
            *((name, action(**{name: None})) for name in "mass csw boundary phases time_direction".split()),
            ("boundary must be a real", action(boundary=np.array([1, 1, 1, 1j]))),
            ("boundary must be a list", action(boundary={1, 2, 3, 4})),
            ("mass must be a real", action(mass="0.1")),
            ("open_time must be", action(open_time="false")),
            ("lattice must be", lambda: quiver.Context(None)),
            ("tolerance must be a real", lambda: quiver.Solver(operator, tolerance=None)),
            ("none of auto, lattice, slices", lambda: quiver.Solver(operator, stop="slice")),
            ("monitor must be", lambda: quiver.Solver(operator, monitor=True)),
            ("they are None", lambda: solver.solve(None)),
            ("they are None", lambda: operator.apply(None)),
            ("they are None", lambda: shifted.solve_shifted(None, [1])),
            ("masked", lambda: solver.solve(np.ma.masked_greater(b[0].real, 0))),
            ("shifts must be a real", lambda: shifted.solve_shifted(b[0], np.array([1 + 1j]))),
            ("type Operator, not Gauge", lambda: quiver.Solver(field)),
            ("type Gauge, not Operator", lambda: quiver.Operator(operator, mass=1)),
            ("type Multigrid", lambda: quiver.Solver(operator, multigrid=field)),
            ("another context", lambda: quiver.Solver(operator, multigrid=foreign)),
            ("NUL", lambda: quiver.Gauge(context, path + chr(0) + ".old")),
        ]:
            with pytest.raises(quiver.BadInput, match=words):
                call()
        same = quiver.Operator(field, mass=np.array(0.1), xi0=1, cf=1, boundary=np.array([1, 1, 1, -1]))
        assert (same.apply(b, adjoint=np.False_) == operator.apply(b)).all()
        """,
        gauge,
    )


def test_none_on_one_rank_fails_on_all(gauge):
    passes(
        SETTING
        + """
        own = b[(0, *context.slices)]
        solver = quiver.Solver(operator)
        with pytest.raises(quiver.BadInput):
            solver.solve(own if any(context.origin) else None)
        assert close(operator.apply(solver.solve(own)), own, 1e-9)
        """,
        gauge,
        ranks=2,
    )


@pytest.mark.parametrize("threading_level", [None, "serialized"])
def test_threads_take_turns_at_a_context(gauge, threading_level):
    start = f"""
        if level := {threading_level!r}:
            import mpi4py
            mpi4py.rc.thread_level = level
            from mpi4py import MPI
    """
    passes(
        start
        + SETTING
        + """
        from concurrent.futures import ThreadPoolExecutor
        solver = quiver.Solver(operator)
        wanted = [solver.solve(each) for each in b]

        def work(n):
            if n % 3:
                return solver.solve(b[n % 2])
            own = quiver.Context((4, 4, 4, 8), threads=1) if n % 2 else context
            return quiver.Solver(quiver.Operator(quiver.Gauge(own, path), mass=0.1)).solve(b[n % 2])

        with ThreadPoolExecutor(4) as pool:
            assert all(close(x, wanted[n % 2], 1e-9) for n, x in enumerate(pool.map(work, range(24))))
        """,
        gauge,
    )


def test_a_solve_outlasts_what_would_destroy_it(gauge):
    passes(
        SETTING
        + """
        import threading
        for misuse in context.close, lambda: solver.solve(b[1]):
            solver = quiver.Solver(operator, monitor=lambda *_: misuse())
            with pytest.raises(quiver.BadInput, match="monitor"):
                solver.solve(b[0])

        closer, spare = threading.Thread(target=context.close), [quiver.Solver(operator)]

        def monitor(*_):
            if spare:
                spare.clear()
                closer.start()
                closer.join(0.1)
            assert solver.describe()

        solver = quiver.Solver(operator, monitor=monitor)
        assert close(reference(solver.solve(b[0]), mass=0.1), b[0], 1e-10)
        closer.join()
        with pytest.raises(quiver.BadInput, match="closed"):
            solver.solve(b[0])
        """,
        gauge,
    )


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_signal_ends_a_solve_early(gauge, ranks):
    """The timer counts this process's own work, and the solves would take far longer than it."""
    passes(
        """
        import signal
        logging.disable()
        context = quiver.Context((8, 8, 8, 16), threads=1)
        field = quiver.Gauge(context, np.tile(links, (2, 2, 2, 2, 1, 1, 1))[context.slices])
        own, is_first = np.tile(b[0], (2, 2, 2, 2, 1, 1))[context.slices], not any(context.origin)
        operator, hard = quiver.Operator(field, mass=1), quiver.Operator(field, mass=-2)
        signal.signal(signal.SIGVTALRM, signal.default_int_handler)
        for monitor in None, lambda *_: False:
            solver = quiver.Solver(hard, method="cg", precision="double", tolerance=1e-14, monitor=monitor)
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.02 * is_first)
            with pytest.raises(KeyboardInterrupt if is_first else quiver.Cancelled):
                solver.solve(own)
            assert solver.results[0].verdict == "unsolved"
        assert signal.getsignal(signal.SIGVTALRM) is signal.default_int_handler
        assert close(operator.apply(quiver.Solver(operator).solve(own)), own, 1e-9)
        """,
        gauge,
        ranks,
    )


def test_the_stop_and_its_direction_reach_the_solver(gauge):
    """A heavy quark's tail along z, against the exact solution."""
    passes(
        """
        context = quiver.Context((2, 2, 64, 2), threads=1)
        operator = quiver.Operator(quiver.Gauge(context), mass=2, boundary=(1, 1, 1, 1))
        source = np.zeros((*context.shape, 4, 3), complex)
        source[:, 0, :, :, 0, 0] = 1
        # A wall's solution is a sum of two geometric series, one for each eigenvalue of gamma_z.
        z = np.arange(1, 64)
        exact = np.hypot(3.0**-z, 3.0 ** (z - 64)) / 3 / np.sqrt(2)

        def error(**options):
            x = quiver.Solver(operator, **options).solve(source)
            return abs(np.linalg.norm(x[0, 1:, 0, 0], axis=(1, 2)) / exact - 1).max()

        assert error(slice_direction=2) < 1e-4 and error(slice_direction=2, stop="slices") < 1e-8
        assert error(slice_direction=2, stop="lattice", method="cg") > 1e-2
        """,
        gauge,
    )
