"""In Python too, fields are used only with those that they belong to."""

import tarfile
from pathlib import Path

import pytest
from programs import SOURCE, invert, refusal
from quiver_plot import InputError
from quiver_plot.correlators import read_ensembles
from quiver_plot.spectra import Channel
from test_python import passes, pytestmark  # noqa: F401

SETTING = """
        gauge = quiver.Gauge.read(path, threads=1)
        context = gauge.context
        warnings = []
        logging.getLogger("quiver").addFilter(lambda record: record.levelno >= 30 and warnings.append(record))

        def solver_on(links, **action):
            return quiver.Solver(quiver.Operator(links, **{"mass": 1, **action}))

        def refused(message, *calls):
            for call in calls:
                with pytest.raises(quiver.BadInput, match=message):
                    call()
"""


def test_another_gauge_field_is_told_however_near_it_is(gauge):
    passes(
        SETTING
        + """
        a, b = (quiver.Gauge.generate(context, beta=7, sweeps=n, seed=1) for n in (20, 21))
        array_a, array_b, unit = (quiver.Gauge(context, each) for each in (a.numpy(), b.numpy(), None))
        on_a, on_b, free = (solver_on(each).solve(quiver.point(context)) for each in (a, b, unit))
        on_a.write("a.h5")
        solver_on(array_a).solve(quiver.point(context)).write("array.h5")
        refused(
            "another gauge field",
            lambda: quiver.Propagator.read(b, "a.h5"),
            lambda: quiver.Propagator.read(array_b, "a.h5"),
            lambda: quiver.Propagator.read(b, "array.h5"),
            lambda: solver_on(array_b).solve(quiver.Shell(array_a, width=1, steps=2).source()),
            lambda: solver_on(array_b.stout(rho=0.1, steps=1)).solve(
                quiver.Shell(array_a.stout(rho=0.1, steps=2), width=1, steps=2).source()
            ),
            lambda: on_a + on_b,
            lambda: on_a.overlap(on_b),
            lambda: (free @ on_a).H @ on_b,
        )
        a.stout(rho=0.1, steps=4).write("fat.lime")
        for copy in array_a, quiver.Gauge(context, "fat.lime"):
            assert (quiver.Propagator.read(copy, "a.h5") - on_a).norm() == 0
        assert (quiver.Propagator(context, on_b.numpy()) - on_a).norm() > 0
        assert solver_on(a).solve(quiver.Shell(unit, width=1, steps=2).source()).norm() > 0
        """,
        gauge,
        2,
    )


def test_a_record_without_a_fingerprint_tells_what_it_can(gauge):
    with tarfile.open(SOURCE / "tests/released/1.0.0.tar.gz") as archive:
        archive.extractall()
    passes(
        SETTING
        + """
        other = quiver.Gauge.read("cfg.lime")
        own = quiver.Gauge.generate(other.context, beta=5.9, sweeps=5, seed=2)
        refused("another gauge field", lambda: quiver.Propagator.read(other, "prop.lime"))
        warnings.clear()
        quiver.Propagator.read(own, "prop.lime")
        assert not warnings
        quiver.Propagator.read(quiver.Gauge(own.context, other.numpy()), "prop.lime")
        assert "cannot tell" in warnings[-1].getMessage()
        """,
        gauge,
    )


def test_the_slips_of_a_three_point_function_are_named(gauge):
    passes(
        SETTING
        + """
        solver, shell = solver_on(gauge), quiver.Shell(gauge, width=1, steps=2, boost=(0, 0, 0.5))
        other, source = shell.for_antiquark(), shell.source((1, 2, 3, 6))
        forward, antiquark = solver.solve(source), other.sink(solver.solve(other.source((1, 2, 3, 6))))
        sink = quiver.meson_sink(antiquark, 3, momentum=(0, 0, 1))
        sequential = solver.solve(shell.smear_source(sink))
        charge = quiver.currents(sequential, forward, gauge=gauge).conserved[3, 0]
        pion = quiver.spectrum(shell.sink(forward), antiquark, [(0, 0, 1)]).pion[0, 3]
        assert charge[1] - charge[5] == pytest.approx(pion, rel=1e-7)

        periodic = solver_on(gauge, boundary=(1, 1, 1, 1)).solve(shell.smear_source(sink))
        normal = quiver.Solver(quiver.Operator(gauge, mass=1), equations="normal").solve(source)
        refused("would cancel", lambda: other.smear_source(sink))
        refused("smeared too", lambda: quiver.currents(solver.solve(2 * sink), forward))
        refused("boundary", lambda: quiver.currents(periodic, forward))
        refused("is a source", lambda: quiver.currents(sequential, source))
        refused("equations=", lambda: quiver.spectrum(normal))
        refused(
            "must not be smeared",
            lambda: quiver.currents(shell.sink(sequential), forward),
            lambda: quiver.currents(sequential, shell.sink(forward) / 1),
        )
        assert quiver.currents(solver.solve(quiver.Shell(gauge).smear_source(sink)), forward).local.any()

        quiver.spectrum(shell.sink(forward), shell.sink(forward))
        assert "these cancel" in warnings[-1].getMessage()
        """,
        gauge,
    )


def test_a_changed_field_keeps_its_action_and_its_place_in_files(gauge):
    passes(
        SETTING
        + """
        for seed, mass in enumerate((0.5, 0.5, 1, 1)):
            links = quiver.Gauge.generate(context, beta=5.9, sweeps=3, seed=seed)
            solver, shell = solver_on(links, mass=mass), quiver.Shell(links, width=1, steps=2)
            point = quiver.point(context, (0, 1, 0, 3))
            quiver.spectrum(solver.solve(shell.smear_source(point))).write(f"shell{seed}.h5")
            wall = solver.solve(shell.smear_source(quiver.wall(context, 3)))
            quiver.spectrum(2 * wall).write(f"wall{seed}.h5", f"cfg{seed}")
            given = solver.solve(quiver.Propagator(context, point.numpy()))
            quiver.spectrum(given, origin=point.origin).write(f"given{seed}.h5")
            bare = quiver.Propagator(context, given.numpy())
            quiver.spectrum(bare, origin=point.origin, baryons=[]).write(f"bare{seed}.h5")
        wall.write("wall.lime")
        links.write("links.lime")
        again = quiver.Propagator.read(links, "wall.lime")
        assert (again.overlap(again).project() == wall.overlap(wall).project()).all()
        """,
        gauge,
    )
    for prefix, name in ("shell", "shell"), ("wall", "derived"), ("given", "own"):
        found = read_ensembles(sorted(Path().glob(f"{prefix}?.h5")), Channel("pion"))
        assert [each.name for each in found] == [f"mass {mass}, {name} to point" for mass in (0.5, 1)]
    with pytest.raises(InputError, match="does not state its action"):
        read_ensembles([Path("bare0.h5")], Channel("pion"))
    job = '<invert><gauge file="links.lime"/><propagator file="wall.lime"/><spectrum file="s.h5"/></invert>'
    assert "not QUIVER_DERIVED_WALL_SOURCE" in refusal(job)


def test_wilson_lines_and_sums_of_sinks_remember_too(gauge):
    passes(
        SETTING
        + """
        solver, other = solver_on(gauge), quiver.Gauge.generate(context, beta=5.9, sweeps=10, seed=9)
        S, line = solver.solve(quiver.point(context)), quiver.identity(context).shift(other, "z")
        quiver.meson_sink(solver_on(other).solve(quiver.point(context)), 3).write("source.lime")
        refused(
            "another gauge field",
            lambda: line @ S,
            lambda: S.inner(line),
            lambda: solver.solve(line),
            lambda: quiver.Operator(other, mass=1).apply(S),
            lambda: quiver.Propagator.read(gauge, "source.lime"),
        )
        unit = quiver.Gauge(context)
        assert S.shift(unit, "z").norm() == pytest.approx(S.norm())
        assert 0 < quiver.Shell(unit, width=1, steps=2).sink(S).norm() < S.norm()

        both = sum(quiver.Shell(gauge, width=1, steps=n).sink(S) for n in (2, 3))
        refused("must not be smeared", lambda: quiver.spectrum(both, currents=gauge))
        refused("smeared too", lambda: quiver.currents(solver.solve(quiver.meson_sink(both, 3)), S))
        periodic = solver_on(gauge, boundary=(1, 1, 1, 1)).solve(quiver.point(context))
        refused("boundary", lambda: quiver.spectrum(S, periodic))
        refused(
            "at rest",
            lambda: quiver.spectrum(S.wall_sink(), momenta=[(0, 0, 1)]),
            lambda: quiver.meson_sink(S.wall_sink(), 3, momentum=(0, 0, 1)),
            lambda: quiver.wall(context, 0, (0, 0, 1)).wall_sink(),
        )
        """,
        gauge,
    )
    solve = '<action type="wilson" mass="1"/><source type="file" file="source.lime"/>'
    assert "another gauge field" in refusal(f'<invert><gauge file="{gauge}"/>{solve}</invert>')


def test_copies_that_are_smeared_in_two_ways_are_one_field(gauge):
    passes(
        SETTING
        + """
        gauge.stout(rho=0.1, steps=1).write("a.lime")
        gauge.ape(weight=2.5, steps=20, directions="space").write("b.lime")
        a, b = (quiver.Gauge(context, each) for each in ("a.lime", "b.lime"))
        assert abs(a.plaquette() - b.plaquette()) < 0.1 * (1 - min(a.plaquette(), b.plaquette()))
        solver_on(a).solve(quiver.point(context)).write("a.h5")
        assert quiver.Propagator.read(b, "a.h5").norm() > 0
        """,
        gauge,
    )
    invert('<invert><gauge file="b.lime"/><propagator file="a.h5"/><spectrum file="s.h5"/></invert>')


def test_a_sequential_solve_may_come_from_a_file_or_serve_two_sources(gauge):
    passes(
        SETTING
        + """
        solver = solver_on(gauge, twisted_mass=0.1)
        forwards = [solver.solve(quiver.point(context, (t // 4, 0, 0, t))) for t in (0, 4)]
        sinks = [quiver.meson_sink(each, 2, momentum=(1, 0, 0)) for each in forwards]
        parts, coherent = [solver.solve(each) for each in sinks], solver.solve(sum(sinks))
        coherent.write("sequential.lime")
        stored = quiver.Propagator.read(gauge, "sequential.lime")
        refused("changes_flavour", lambda: quiver.currents(coherent, forwards[1]))
        refused("source_gamma", lambda: quiver.currents(stored, forwards[1], changes_flavour=True))

        def local(sequential, **more):
            return quiver.currents(sequential, forwards[1], [(1, 0, 0)], changes_flavour=True, **more).local

        wanted = local(parts[1]) + local(quiver.Propagator(context, parts[0].numpy()), source_gamma=15)
        assert close(local(coherent), wanted, 1e-8)
        assert (local(stored, source_gamma=15) == local(coherent)).all()
        """,
        gauge,
    )


def test_quiver_plot_counts_links_from_an_array_once(gauge):
    passes(
        SETTING
        + """
        for seed in 1, 2:
            array = quiver.Gauge.generate(context, beta=5.9, sweeps=3, seed=seed).numpy()
            solver = solver_on(quiver.Gauge(context, array))
            for t in 0, 4:
                quiver.spectrum(solver.solve(quiver.point(context, (0, 0, 0, t)))).write(f"{seed}{t}.h5")
        """,
        gauge,
    )
    (ensemble,) = read_ensembles(sorted(Path().glob("??.h5")), Channel("pion"))
    assert len(ensemble.samples) == 2
