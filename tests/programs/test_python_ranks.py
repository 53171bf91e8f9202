"""What one rank alone gets wrong in Python fails on all, and leaves the context usable."""

import pytest
from test_python import LIBRARY, passes
from test_python_misuse import SETTING

pytestmark = pytest.mark.skipif(not LIBRARY.exists(), reason="this build has no shared library")

TWO_RANKS = (
    SETTING
    + """
        import os, shutil, signal
        signal.alarm(60)  # ends a rank that waits for ever
        is_first = not any(context.origin)
        own = b[(0, *context.slices)]

        def on_second(wrong, right):
            return right if is_first else wrong

        def fails(words, call):
            with pytest.raises(quiver.BadInput, match=words):
                call()
    """
)


def test_a_check_that_fails_on_one_rank_fails_on_all(gauge):
    passes(
        TWO_RANKS
        + """
        solver, shifted = quiver.Solver(operator), quiver.Solver(operator, equations="shifted")
        guessing, multigrid = quiver.Solver(operator, use_guess=True), quiver.Multigrid(context, vectors=6)
        fails("mass must be a real", lambda: quiver.Operator(field, mass=on_second(None, 0.1)))
        fails("xi0 needs", lambda: quiver.Operator(field, mass=0.1, xi0=on_second(2, 1)))
        fails("type Gauge", lambda: quiver.Operator(on_second(None, field), mass=0.1))
        fails("type Operator", lambda: quiver.Solver(on_second(field, operator)))
        fails("type Context", lambda: quiver.Gauge(on_second(None, context)))
        fails("none of", lambda: quiver.Solver(operator, method=on_second("gc", "cg")))
        fails("monitor", lambda: quiver.Solver(operator, monitor=on_second(1, None)))
        fails("vectors", lambda: quiver.Multigrid(context, vectors=on_second(None, 6)))
        fails("type Operator", lambda: multigrid.refresh(on_second(None, operator)))
        fails("NUL", lambda: quiver.Gauge(context, path + on_second(chr(0), "")))
        fails("unit links", lambda: quiver.Gauge(context, on_second(None, path)))
        fails("unit links", lambda: quiver.Gauge(context, on_second(None, links[context.slices])))
        fails("none of", lambda: operator.apply(own, form=on_second(None, "full")))
        fails("use_guess", lambda: solver.solve(own, on_second(own, None)))
        fails("from a guess", lambda: guessing.solve(own, on_second(None, own)))
        fails("shifts must", lambda: shifted.solve_shifted(own, on_second(None, [1])))
        fails("lattice must|another rank", lambda: quiver.Context(on_second(None, (4, 4, 4, 8))))
        if not is_first:
            guessing.close()
        fails("closed", lambda: guessing.solve(own))
        assert close(operator.apply(solver.solve(own)), own, 1e-9)
        """,
        gauge,
        ranks=2,
    )


def test_ranks_must_name_one_file_and_the_same_handles(gauge):
    passes(
        TWO_RANKS
        + """
        folder = on_second("second", "first")
        os.mkdir(folder)
        shutil.copy(path, f"{folder}/cfg")
        fails("differ in the path.*first/cfg.*second/cfg", lambda: quiver.Gauge(context, f"{folder}/cfg"))
        os.chdir(folder)
        fails("differ in the path", lambda: quiver.Gauge(context, "cfg"))
        assert quiver.Gauge(context, "../first/cfg").plaquette() == field.plaquette()
        either_field = on_second(quiver.Gauge(context), field)
        either_operator = on_second(quiver.Operator(field, mass=1), operator)
        fails("differ in the gauge field", either_field.plaquette)
        fails("differ in the gauge field", lambda: quiver.Operator(either_field, mass=0.1))
        fails("differ in the operator", lambda: either_operator.apply(own))
        fails("or the operator", lambda: quiver.Multigrid(context, vectors=6).refresh(either_operator))
        """,
        gauge,
        ranks=2,
    )
