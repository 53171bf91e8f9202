"""The Python package. Each script runs in a process of its own, as MPI starts only once."""

import ctypes
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import get_args

import pytest
from programs import BUILD, SOURCE
from quiver import _abi as abi

LIBRARY = BUILD / ".libs/libquiver.so"
SIMULATED = BUILD / "tests/.libs/libquiver-simulated.so"
pytestmark = pytest.mark.skipif(not LIBRARY.exists(), reason="this build has no shared library")

PRELUDE = """
import gc, logging, sys
import numpy as np, pytest, quiver
from formats import lime_field
from wilson import dirac

path = sys.argv[1]
links = lime_field(path).reshape(8, 4, 4, 4, 4, 3, 3)
b = np.random.default_rng(1).normal(size=(2, 8, 4, 4, 4, 4, 3, 2)) @ [1, 1j]

def reference(x, **action):
    return dirac(links, x[..., None, :, None], **action)[..., 0, :, 0]

def close(x, y, tolerance):
    return np.linalg.norm(x - y) <= tolerance * np.linalg.norm(y)
"""


def python(*arguments, ranks=1, library=LIBRARY, status=0):
    paths = os.pathsep.join(map(str, [SOURCE / "python", Path(__file__).parent]))
    done = subprocess.run(
        [*(["mpirun", "-n", str(ranks)] if ranks > 1 else []), sys.executable, "-B", *arguments],
        capture_output=True,
        text=True,
        timeout=120,
        env={**os.environ, "PYTHONPATH": paths, "QUIVER_LIBRARY": str(library)},
    )
    complaints = re.sub(r"^quiver: .* s\n", "", done.stderr, flags=re.M)  # a busy host shows progress
    assert done.returncode == status and (status or not complaints), done.stdout + done.stderr
    return done


def passes(script, gauge, ranks=1, library=LIBRARY):
    done = python(
        "-c", f"{PRELUDE}{textwrap.dedent(script)}\nprint('passed')", gauge, ranks=ranks, library=library
    )
    assert done.stdout.count("passed") == ranks


def test_the_structs_and_enumerations_are_the_headers():
    structs = [each for name, each in vars(abi).items() if name.startswith("qv_")]
    claims = [
        f"offsetof({each.__name__}, {name}) == {getattr(each, name).offset} && "
        f"sizeof (({each.__name__} *)0)->{name} == {ctypes.sizeof(kind)}"
        for each in structs
        for name, kind in each._fields_
    ]
    claims += [f"sizeof({each.__name__}) == {ctypes.sizeof(each)}" for each in structs]
    prefixed = "Transport", "Overlap", "Placement", "Smoother", "Stop"
    of_physics = (
        "SourceKind",
        "OpenLine",
        "LinkSmearingKind",
        "EstimateKind",
        "Format",
        "IfExists",
        "TableKind",
    )
    for kind in (
        *prefixed,
        *of_physics,
        "Precision",
        "Form",
        "StaggeredKind",
        "Method",
        "Equations",
        "Verdict",
    ):
        for number, name in enumerate(get_args(getattr(abi, kind))):
            prefix = f"{kind}_" if kind in prefixed or name == "auto" else ""
            claims.append(f"qv_{prefix}{name} == {number}".upper())
    source = "#include <quiver.h>\n" + "".join(f'_Static_assert({each}, "{each}");\n' for each in claims)
    Path("claims.c").write_text(source)
    command = ["mpicc", f"-I{SOURCE}/api", "-fsyntax-only", "claims.c"]
    assert len(claims) > 90 and subprocess.run(command).returncode == 0


@pytest.mark.parametrize(("ranks", "comm"), [(1, "None"), (2, "None"), (3, "team")])
def test_a_solve_meets_its_tolerance_under_numpys_operator(gauge, ranks, comm):
    passes(
        f"""
        if {comm == "team"}:
            from mpi4py import MPI
            team = MPI.COMM_WORLD.Split(MPI.COMM_WORLD.rank > 0)
        context = quiver.Context((4, 4, 4, 8), {comm}, threads=1)
        assert np.prod(context.grid) == {"team.size" if comm == "team" else ranks}
        own = (..., *context.slices, slice(None), slice(None))
        field = quiver.Gauge(context, links[context.slices])
        assert field.plaquette() == quiver.Gauge(context, path).plaquette() < 0.7
        operator = quiver.Operator(field, mass=0.1, csw=1.5, twisted_mass=0.05)
        field.close()
        image = np.array([reference(each, mass=0.1, csw=1.5, twist=0.05) for each in b])
        assert close(operator.apply(b[own]), image[own], 1e-14)
        solver = quiver.Solver(operator, columns=2, tolerance=1e-12)
        assert close(solver.solve(image[own]), b[own], 1e-10)
        assert [each.verdict for each in solver.results if each.residual <= 1e-12] == ["converged"] * 2
        is_first = not any(context.origin)
        with pytest.raises(quiver.BadInput, match="shape"):
            solver.solve(b[own][..., : 2 if is_first else 3])
        """,
        gauge,
        ranks,
    )


def test_shifts_guesses_multigrid_and_monitors(gauge):
    passes(
        """
        context = quiver.Context((4, 4, 4, 8), threads=1)
        operator = quiver.Operator(quiver.Gauge(context, path), mass=0.1)
        solver = quiver.Solver(operator, columns=2, equations="shifted")
        x = solver.solve_shifted(b[0], [0.01, 1], [1e-9, 1e-6])
        normal = operator.apply(operator.apply(x), adjoint=True)
        assert close(normal[0] + 0.01 * x[0], b[0], 1e-9) and close(normal[1] + x[1], b[0], 1e-6)

        shared = quiver.Multigrid(context, vectors=6, smoother="schwarz", schwarz=quiver.Schwarz(cycles=1))
        shared.refresh(operator)
        solver = quiver.Solver(operator, method="multigrid", multigrid=shared, use_guess=True)
        x = solver.solve(b[0])
        assert "multigrid" in solver.describe().lower() and close(reference(x, mass=0.1), b[0], 1e-10)
        solver.solve(b[0], guess=x)
        assert solver.results[0].iterations == 0

        for options, error in [
            ({"max_iterations": 12}, quiver.NotConverged),
            ({"monitor": lambda iterations, residual: residual < 1e-2}, quiver.Cancelled),
            ({"monitor": lambda iterations, residual: residual < 1e-2 and 1 / 0}, ZeroDivisionError),
        ]:
            solver = quiver.Solver(operator, **options)
            with pytest.raises(error):
                solver.solve(b[0])
            assert close(reference(solver.solution, mass=0.1), b[0], 0.1)
        """,
        gauge,
    )


def test_bad_input_raises_and_handles_end_in_any_order(gauge):
    passes(
        """
        logging.disable()
        context = quiver.Context((4, 4, 4, 8))
        operator = quiver.Operator(quiver.Gauge(context), mass=1)
        for words, call in {
            "four numbers": lambda: quiver.Context((4, 4, 4)),
            "out of range": lambda: quiver.Context((4, 4, 4, 8 + 2**32)),
            "even": lambda: quiver.Context((4, 4, 4, 7)),
            "missing.lime": lambda: quiver.Gauge(context, "missing.lime"),
            "links' shape": lambda: quiver.Gauge(context, links.T),
            "none of auto, cg": lambda: quiver.Solver(operator, method="gmres"),
            "use_guess": lambda: quiver.Solver(operator).solve(b[0], b[0]),
            "spinors' shape": lambda: operator.apply(b[0, 0]),
            "2 shifts": lambda: quiver.Solver(operator).solve_shifted(b[0], [1, 2], [1]),
        }.items():
            with pytest.raises(quiver.BadInput, match=words):
                call()
        solver = quiver.Solver(operator)
        context.close()
        with pytest.raises(quiver.BadInput, match="closed"):
            solver.solve(b[0])
        cycle = [quiver.Solver(quiver.Operator(quiver.Gauge(quiver.Context((4, 4, 4, 8))), mass=1))]
        cycle.append(cycle)
        del cycle
        gc.collect()
        """,
        gauge,
    )


def test_the_example_agrees_with_that_in_c():
    in_c = subprocess.check_output([BUILD / "examples/solve"], text=True)
    assert python(SOURCE / "examples/solve.py", ranks=2).stdout.split()[:3] == in_c.split()[:3]
    assert "QUIVER_LIBRARY" in python(SOURCE / "examples/solve.py", library="absent.so", status=1).stderr
