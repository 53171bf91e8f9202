"""In Python too, fields are used only with those that they belong to."""

import tarfile
from pathlib import Path

import pytest
from programs import SOURCE, refusal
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
