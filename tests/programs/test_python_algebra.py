"""Fields on the device, against numpy."""

import pytest
from test_python import LIBRARY, SIMULATED, passes, pytestmark  # noqa: F401

EVERYWHERE = pytest.mark.parametrize(
    ("ranks", "library"), [(1, LIBRARY), (2, LIBRARY), (1, SIMULATED)], ids=["1", "2", "simulated"]
)

SETTING = """
        from wilson import GAMMA
        context = quiver.Context(path, threads=1)
        gauge = quiver.Gauge(context, path)
        random = np.random.default_rng(2)

        def drawn(*record):
            return random.normal(size=(*record, 8, 4, 4, 4, *record, 2)) @ [1, 1j]

        def own(array, axes):
            return array[(..., *context.slices, *[slice(None)] * axes)]
"""


@EVERYWHERE
def test_algebra_gives_what_numpy_gives(gauge, ranks, library):
    passes(
        SETTING
        + """
        assert (context.gpu is not None) == (context.target == "cuda") and context.lattice == (4, 4, 4, 8)
        for record in (4, 3), (3,):
            n, axes = np.prod(record), len(record)
            first, second = drawn(*record), drawn(*record)
            a, b = (quiver.Propagator(context, own(each, axes)) for each in (first, second))
            x, y = (np.moveaxis(each.reshape(n, 8, 4, 4, 4, n), 0, -1) for each in (first, second))

            def is_matrix(field, wanted):
                return close(
                    np.moveaxis(field.numpy().reshape(n, *context.shape, n), 0, -1), own(wanted, 2), 1e-14
                )

            assert is_matrix(np.float64(2) * a - b / 2j + -a, x - y / 2j)
            assert is_matrix(a @ b.H, x @ y.conj().swapaxes(-1, -2)) and is_matrix(a.T, x.swapaxes(-1, -2))
            assert is_matrix(quiver.Propagator.join([a.column(0), a.column(1, n - 1)]), x)
            assert close((a @ b.column(2)).numpy().reshape(*context.shape, n), own((x @ y)[..., 2], 1), 1e-14)
            assert close(a.inner(b).ravel(), np.einsum("tzyxij,tzyxij->j", x.conj(), y), 1e-13)
            assert is_matrix(sum([a, b]), x + y) and sum([a.trace()] * 2).sum() == 2 * a.trace().sum()
            assert a.norm() == pytest.approx(np.linalg.norm(x), rel=1e-14)

            density = 2 * (a @ b).trace() - a.overlap(b)
            wanted = 2 * np.einsum("...ij,...ji", x, y) - (x.conj() * y).sum(axis=(-1, -2))
            assert close(density.numpy(), own(wanted, 0), 1e-14) and density.sum() == pytest.approx(
                wanted.sum()
            )
            momenta = quiver.momenta(6)  # more than one call takes
            moved = np.roll(wanted, (-5, -3, -2, -1), axis=(0, 1, 2, 3))
            waves = 64 * np.fft.ifftn(moved, axes=(1, 2, 3))
            assert len(momenta) > 64
            assert close(
                density.project(momenta, origin=(1, 2, 3, 5)),
                [waves[:, p[2], p[1], p[0]] for p in momenta],
                1e-13,
            )

            for mu, name in enumerate("xyzt"):
                u = np.kron(np.eye(n // 3), links[..., mu, :, :])
                assert is_matrix(a.shift(gauge, name), u @ np.roll(x, -1, axis=3 - mu))
                assert is_matrix(a.shift(gauge, mu, 3).shift(gauge, mu, -3), x)
            if axes == 2:
                left, right = random.normal(size=(2, 4, 4, 2)) @ [1, 1j]
                assert is_matrix(left @ a @ right, np.kron(left, np.eye(3)) @ x @ np.kron(right, np.eye(3)))
        assert all((quiver.gamma(1 << mu) == GAMMA[mu]).all() for mu in range(4))
        assert (quiver.gamma(15) == quiver.gamma("5")).all() and (
            quiver.gamma(11) == quiver.gamma("z5")
        ).all()
        """,
        gauge,
        ranks,
        library,
    )


@EVERYWHERE
def test_links_are_matrices_too(gauge, ranks, library):
    passes(
        SETTING
        + """
        assert (gauge.numpy() == own(links, 3)).all()
        assert (quiver.gauge_of(quiver.links_of(gauge)).numpy() == own(links, 3)).all()
        quiver.gauge_of([2 * each for each in quiver.links_of(gauge)]).write("twice.h5")
        twice = quiver.Gauge.read("twice.h5", any_links=True, threads=1)
        assert twice.plaquette() == pytest.approx(16 * gauge.plaquette())
        unit, total = quiver.identity(context, spins=1), 0
        for mu in range(4):
            for nu in range(mu):
                total += (
                    unit.shift(gauge, mu)
                    .shift(gauge, nu)
                    .shift(gauge, mu, -1)
                    .shift(gauge, nu, -1)
                    .trace()
                    .sum()
                )
        assert total.real / (6 * 3 * 512) == pytest.approx(gauge.plaquette(), rel=1e-13)
        loop = unit.shift(gauge, "t", 8).trace().sum() / (3 * 512)
        assert gauge.observables().polyakov_loops[3] == pytest.approx(loop, rel=1e-12)
        """,
        gauge,
        ranks,
        library,
    )


def test_device_arrays_never_cross_the_bus(gauge):
    passes(
        SETTING
        + """
        from types import SimpleNamespace
        from quiver._arrays import tensor_in

        class ByDLPack:
            def __init__(self, array):
                self.capsule, self.device = array.__dlpack__(stream=None), array.__dlpack_device__()

            def __dlpack__(self):
                return self.capsule

            def __dlpack_device__(self):
                return self.device

        def by_interface(array, **changes):
            return SimpleNamespace(
                __cuda_array_interface__=array.__cuda_array_interface__ | changes, owner=array
            )

        numbers = drawn(4, 3)
        field, before = quiver.Propagator(context, numbers), context.counts()
        packed = ByDLPack(field)
        gc.collect()  # only the capsule holds the array now
        tensor = tensor_in(packed.capsule)
        assert (tensor.device_type, tensor.device_id, tensor.code, tensor.bits) == (2, context.gpu, 5, 128)
        copies = quiver.Propagator(context, packed), quiver.Propagator(context, by_interface(field.array()))
        links_again = quiver.Gauge(context, gauge.array())
        after = context.counts()
        assert all(after[name] - before[name] < 1000 for name in ("bytes_to_device", "bytes_to_host"))
        assert (
            all((each.numpy() == numbers).all() for each in copies) and (links_again.numpy() == links).all()
        )

        for changes, message in [
            ({"typestr": "<f8"}, "complex128 or complex64"),
            ({"strides": numbers.T.strides}, "contiguous"),
            ({"data": (numbers.ctypes.data, False)}, "not on a GPU"),
        ]:
            with pytest.raises(quiver.BadInput, match=message):
                quiver.Propagator(context, by_interface(field.array(), **changes))
        with pytest.raises(quiver.BadInput, match="not on a GPU that this context uses"):
            quiver.Propagator(quiver.Context(path, backend="cpu"), field.array())
        """,
        gauge,
        library=SIMULATED,
    )


@pytest.mark.parametrize("module", ["cupy", "torch"])
def test_cupy_and_pytorch_share_arrays_on_a_real_gpu(gauge, module):
    other = pytest.importorskip(module)
    if not other.cuda.is_available():
        pytest.skip("there is no GPU")
    passes(
        SETTING
        + f"""
        import {module} as other

        field = quiver.Propagator(context, drawn(4, 3))
        array = other.from_dlpack(field)
        assert context.gpu is not None and "cuda" in str(array.device).lower()
        assert (quiver.Propagator(context, 2 * array) - 2 * field).norm() == 0
        """,
        gauge,
    )


def test_times_count_from_the_source_only_if_there_is_one(gauge):
    passes(
        SETTING
        + """
        point, wall = quiver.point(context, (1, 0, 0, 5)), quiver.wall(context, 5)
        assert point.overlap(point).project()[0, 0] == wall.overlap(wall).project()[0, 0] / 64 == 12
        for mixed in point.overlap(wall), (point - wall + wall).overlap(point):
            with pytest.raises(quiver.BadInput, match="different places"):
                mixed.project()
            assert mixed.project(origin=point.origin)[0, 0] == mixed.sum() == 12
        """,
        gauge,
    )


@pytest.mark.parametrize("ranks", [1, 2])
def test_misuse_is_named_on_all_ranks(gauge, ranks):
    passes(
        SETTING
        + """
        point, vectors = quiver.point(context), quiver.point(context, spins=1)
        assert close(np.from_dlpack(point), np.asarray(point), 0) or not context.is_first
        elsewhere = quiver.point(quiver.Context(path, threads=1))
        closed = quiver.point(context)
        closed.close()
        for call, message in [
            (lambda: point + vectors, "different kinds"),
            (lambda: point + point.column(0), "differ in width"),
            (lambda: point + elsewhere, "another context"),
            (lambda: point + closed, "closed"),
            (lambda: point * np.nan, "not finite"),
            (lambda: np.eye(3) @ point, r"shape \\(4, 4\\)"),
            (lambda: np.eye(4) @ vectors, "needs spinors"),
            (lambda: point.column(11, 2), "lack some of the columns"),
            (lambda: quiver.Propagator.join([point, point]), "12 columns, not 24"),
            (lambda: point.shift(gauge, 4), "from 0 to 3"),
            (lambda: point.trace().project((0, 0, 1)), "list"),
            (lambda: point.trace().project([(0, 0, 1)] * 2), "twice"),
            (lambda: point.trace().project(origin=(0, 0, 0, 8)), "off the lattice"),
            (lambda: quiver.point(context, (4, 0, 0, 0)), "off the lattice"),
            (lambda: quiver.Shell(gauge, width=4, steps=10).source(), "at least 24 steps"),
            (lambda: quiver.Shell(gauge, displacement=(1, 1, 0)).sink(point), "one axis"),
            (lambda: gauge.flow(1, step=0.5), "stable"),
            (lambda: quiver.gamma("q"), "no product"),
            (lambda: quiver.Propagator(context, point), r"give its array\\(\\)"),
            (lambda: quiver.Solver(quiver.Staggered(gauge, mass=1)).solve(point), "spins=1"),
            (lambda: quiver.noise(gauge, 1, dilution="spin", spins=1), "no spin to dilute"),
            (lambda: quiver.Context("missing.lime"), "missing.lime"),
        ]:
            with pytest.raises(quiver.BadInput, match=message):
                call()
        if np.prod(context.grid) > 1:
            for call in (
                lambda: point * (1 + context.is_first),
                lambda: point.shift(gauge, int(context.is_first)),
                lambda: quiver.point(context, (0, 0, 0, int(context.is_first))),
                lambda: point.H if context.is_first else point.column(0),
            ):
                with pytest.raises(quiver.BadInput, match="differ"):
                    call()
        assert point.norm() == pytest.approx(12**0.5)
        """,
        gauge,
        ranks,
    )
