"""Domain-wall quarks through quiver.h and Python, against an operator in numpy."""

import pytest
from test_python import passes, pytestmark  # noqa: F401

MOBIUS = """
        context = quiver.Context((4, 4, 4, 8), threads=1)
        gauge = quiver.Gauge(context, links[context.slices])
        operator = quiver.Mobius(gauge, mass=0.9, m5=1.6, ls=6, b=1.4, c=0.4).at_mass(0.3)
        four = (..., *context.slices, slice(None), slice(None))
        five = (*four, slice(None))
        psi = np.random.default_rng(2).normal(size=(8, 4, 4, 4, 6, 4, 3, 2)) @ [1, 1j]
        upper = np.array([1, 1, 0, 0])[:, None]

        def wilson(v):
            return np.stack([reference(v[..., s, :, :], mass=-1.6) for s in range(6)], axis=-3)

        def mobius(v):
            above, below = np.roll(v, -1, axis=-3), np.roll(v, 1, axis=-3)
            above[..., -1, :, :] *= -0.3
            below[..., 0, :, :] *= -0.3
            shifted = (1 - upper) * above + upper * below
            return wilson(1.4 * v + 0.4 * shifted) + v - shifted
"""


@pytest.mark.parametrize("ranks", [1, 2])
def test_five_dimensions_and_four(gauge, ranks):
    passes(
        MOBIUS
        + """
        image = mobius(psi)
        assert operator.ls == 6 and close(operator.apply(psi[five]), image[five], 1e-14)
        solver = quiver.Solver(operator, columns=2, tolerance=1e-12)
        assert close(solver.solve(image[five]), psi[five], 1e-10)

        walls = np.zeros_like(psi)
        walls[..., 0, :, :], walls[..., -1, :, :] = upper * b[0], (1 - upper) * b[0]
        assert close(operator.lift(b[four])[0], (walls - 0.4 * wilson(walls))[five], 1e-14)
        for depth in 0, 3:
            quark = (1 - upper) * psi[..., depth, :, :] + upper * psi[..., 5 - depth, :, :]
            assert (operator.project(psi[five], depth) == quark[four]).all()

        q = solver.solve(b[four])
        assert q.shape == b[four].shape and q is solver.solution and len(solver.results) == 2
        assert (q == operator.project(solver.solve(operator.lift(b[four])))).all()
        """,
        gauge,
        ranks,
    )


def test_shifts_and_an_eigenspace(gauge):
    passes(
        MOBIUS
        + """
        shifts = [0.1, 2]
        solver = quiver.Solver(operator, columns=2, equations="shifted")
        for shift, x in zip(shifts, solver.solve_shifted(psi, shifts)):
            assert close(operator.apply(mobius(x), adjoint=True) + shift * x, psi, 1.01e-10)

        options = {"form": "schur_asymmetric", "equations": "normal"}
        space = quiver.Eigenspace(operator, 4, tolerance=1e-6, **options).find()
        vectors = space.vectors()
        assert vectors.shape == (4, *psi.shape)
        once = operator.apply(vectors, form=options["form"])
        twice = operator.apply(once, form=options["form"], adjoint=True)
        assert np.linalg.norm(twice - (space.values * vectors.T).T) < 2e-6
        solver = quiver.Solver(operator, eigenspace=space, tolerance=1e-4, **options)
        assert close(space.values[0] * solver.solve(vectors[0]), vectors[0], 1e-4)
        assert "deflated by 4" in solver.describe()
        """,
        gauge,
    )


def test_what_would_be_misread_is_refused(gauge):
    passes(
        MOBIUS
        + """
        cube = quiver.Mobius(quiver.Gauge(quiver.Context((4, 4, 4, 4))), mass=0.5, ls=4)
        either, on_cube = psi[:4, ..., :4, :, :], quiver.Solver(cube, columns=4, tolerance=1e-6)
        assert close(cube.apply(on_cube.solve(either, physical=False)), either, 1e-6)
        solutions = on_cube.solve(cube.lift(either), physical=False)
        assert (on_cube.solve(either, physical=True) == cube.project(solutions)).all()

        wilsons = quiver.Solver(quiver.Operator(gauge, mass=1))
        for reason, call in {
            "fits four dimensions and five": lambda: on_cube.solve(either),
            "ends neither in": lambda: quiver.Solver(operator).solve(psi[..., :4, :, :]),
            'needs form="full"': lambda: quiver.Solver(operator, form="schur_symmetric").solve(b[0]),
            "domain-wall quarks only": lambda: wilsons.solve(b[0], physical=True),
            "five-dimensional spinors' shape": lambda: operator.apply(b[0]),
            "the spinors' shape": lambda: operator.lift(psi),
            "from 0 to Ls - 1": lambda: operator.project(psi, 6),
            "depth must be an integer": lambda: operator.project(psi, 6 / 2),
            "even number": lambda: quiver.Mobius(gauge, mass=0.1, ls=5),
            "needs a time_direction": lambda: quiver.Mobius(gauge, mass=0.1, ls=4, xi0=2),
        }.items():
            with pytest.raises(quiver.BadInput, match=reason):
                call()

        cut_short = quiver.Solver(operator, max_iterations=3)
        with pytest.raises(quiver.NotConverged, match="limit"):
            cut_short.solve(b[0])
        assert cut_short.solution.shape == b[0].shape and cut_short.solution.any()
        """,
        gauge,
    )
