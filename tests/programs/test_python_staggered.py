"""Staggered quarks through quiver.h and Python, against an operator in numpy."""

import pytest
from test_python import passes, pytestmark  # noqa: F401

STAGGERED = """
        context = quiver.Context((4, 4, 4, 8), threads=1)
        own = (..., *context.slices, slice(None))
        v = b[..., 0, :]
        t, z, y, x = np.indices((8, 4, 4, 4))
        on_even = ((t + z + y + x) % 2 == 0)[..., None]

        def at(field, mu, steps):
            return np.roll(field, -steps, axis=3 - mu)

        def signed(u, length, boundary=(1, 1, 1, -1), phases=(0, 0, 0, 0)):
            factors = []
            for mu, (eta, place) in enumerate(zip([t, t + x, t + x + y, 0], [x, y, z, t])):
                extent = place.max() + 1
                phase = np.exp(1j * np.pi * phases[mu] * length / extent)
                factors.append((-1) ** eta * phase * np.where(place + length >= extent, boundary[mu], 1))
            return u * np.stack(factors, axis=-1)[..., None, None]

        def d(hops, columns):
            return np.array([
                sum(
                    np.einsum("...ab,...b", u[..., mu, :, :], at(each, mu, length))
                    - at(np.einsum("...ba,...b", u[..., mu, :, :].conj(), each), mu, -length)
                    for length, u in hops.items() for mu in range(4)
                )
                for each in columns
            ])

        def gauge_of(u):
            return quiver.Gauge(context, u[context.slices])
"""


@pytest.mark.parametrize("ranks", [1, 2])
def test_given_links_in_every_form(gauge, ranks):
    passes(
        STAGGERED
        + """
        fat, long = links + 0.2 * links[::-1], links[:, ::-1] / 24
        edges = {"boundary": (-1, 1, 1, -1), "phases": (0.3, 0, -1, 0.5)}
        hops = {1: signed(fat, 1, **edges), 3: signed(long, 3, **edges)}
        bare = quiver.Staggered.of_links(gauge_of(fat), gauge_of(long), mass=0.4, **edges)
        assert close(bare.apply(v[own]), (0.8 * v + d(hops, v))[own], 1e-14)
        massless = quiver.Staggered.of_links(
            gauge_of(hops[1]), gauge_of(hops[3]), mass=0, hold_eta=True, boundary=(1, 1, 1, 1)
        )
        operator = massless.at_mass(0.4)
        assert close(operator.apply(v[own], adjoint=True), (0.8 * v - d(hops, v))[own], 1e-14)
        assert close(quiver.Solver(operator, columns=2).solve((0.8 * v + d(hops, v))[own]), v[own], 1e-9)

        for sites, prefix, name in (on_even, "even_", "even_square"), (~on_even, "", "odd_square"):
            square = sites * (0.64 * v - d(hops, d(hops, v)))
            forms = {name: 1, f"{prefix}schur_asymmetric": 0.8, f"{prefix}schur_symmetric": 0.64}
            for form, divisor in forms.items():
                image = (square / divisor)[own]
                for adjoint in False, True:
                    assert close(operator.apply(v[own], form=form, adjoint=adjoint), image, 1e-14)
                solver = quiver.Solver(operator, columns=2, form=form, tolerance=1e-12)
                assert close(solver.solve(image + (~sites * v)[own]), (sites * v)[own], 1e-10)

            masses, source = [0.4, 0.1, 2], (sites * v[0])[own]
            solver = quiver.Solver(massless, columns=3, form=name, equations="shifted")
            for mass, each in zip(masses, solver.solve_shifted(source, [4 * m**2 for m in masses])):
                at_mass = massless.at_mass(mass)
                assert close(at_mass.apply(at_mass.apply(each, adjoint=True)), source, 2e-10)

        massless.close()
        with pytest.raises(quiver.BadInput, match="closed"):
            operator.apply(v[own])
        """,
        gauge,
        ranks,
    )


def test_each_kind_has_its_coefficients(gauge):
    """On pure gauge, a path is the product of the straight links between its ends."""
    passes(
        STAGGERED
        + """
        rotation = np.linalg.qr(links[..., 0, :, :])[0]

        def straight(length):
            ends = [at(rotation, mu, length).conj().swapaxes(-1, -2) for mu in range(4)]
            return rotation[..., None, :, :] @ np.stack(ends, axis=4)

        u0, edges = 0.9, {"boundary": (1, -1, 1, 1), "phases": (0, 0, 0.7, 0)}
        tadpoles = 5 / 8 + 6 / 16 / u0**2 + (24 / 64 - 6 / 16) / u0**4 + 48 / 384 / u0**6
        for action, fat, long in [
            ({"kind": "naive"}, 1, 0),
            ({"kind": "asqtad", "u0": u0}, tadpoles, -1 / 24 / u0**2),
            ({"epsilon": -0.2}, (9 - 0.2) / 8, -0.8 / 24),
        ]:
            hops = {1: fat * signed(straight(1), 1, **edges), 3: long * signed(straight(3), 3, **edges)}
            operator = quiver.Staggered(gauge_of(straight(1)), mass=0.1, **action, **edges)
            assert close(operator.apply(v), 0.2 * v + d(hops, v), 1e-13), action

        naive = quiver.Staggered.of_links(gauge_of(links), None, mass=0.1)
        assert close(naive.apply(v), 0.2 * v + d({1: signed(links, 1)}, v), 1e-14)

        unit, other = quiver.Gauge(context), quiver.Gauge(quiver.Context((4, 4, 4, 8)))
        for reason, call in {
            "colour vectors' shape": lambda: naive.apply(b[0]),
            "spinors' shape": lambda: quiver.Operator(unit, mass=1).apply(v),
            "none of naive, asqtad, hisq": lambda: quiver.Staggered(unit, mass=1, kind="wilson"),
            "needs a boundary": lambda: quiver.Staggered.of_links(unit, None, mass=1, hold_eta=True),
            "another context": lambda: quiver.Staggered.of_links(unit, other, mass=1),
            "type Gauge": lambda: quiver.Staggered.of_links(unit, links, mass=1),
            "real number": lambda: naive.at_mass(None),
        }.items():
            with pytest.raises(quiver.BadInput, match=reason):
                call()
        """,
        gauge,
    )
