"""Python's measurements and files, against those of `invert`."""

import re
import xml.etree.ElementTree as ET
from pathlib import Path

import h5py
import numpy as np
import pytest
from programs import SOURCE, invert, report
from test_python import SIMULATED, passes, pytestmark, python  # noqa: F401

ACTION = '<action type="clover" kappa="0.1333" csw="1.769"/>'
SHELL = 'type="shell" width="3" steps="20"'

SETTING = """
        import h5py
        from programs import report
        gauge = quiver.Gauge.read(path, threads=1)
        context = gauge.context

        def stored(file, name):
            with h5py.File(file) as opened:
                return opened[name][()]
"""


def run(gauge, elements):
    invert(f'<invert><gauge file="{gauge}" name="cfg"/>{elements}</invert>', "-o", "report.xml")


def example(name, *arguments, ranks):
    script = SOURCE / "examples" / name
    assert len(script.read_text().splitlines()) < 40
    return np.loadtxt(python(script, *map(str, arguments), ranks=ranks).stdout.splitlines())[:, 1:].T


@pytest.mark.parametrize("ranks", [1, 2])
def test_the_example_gives_inverts_axial_charge(gauge, ranks):
    run(
        gauge,
        f'{ACTION}<source {SHELL} at="0 0 0 0"/><sink {SHELL}/>'
        '<three-point hadron="nucleon" spins="z" separations="3" file="3.h5"/>',
    )
    with h5py.File("3.h5") as file:
        group = file["three-point/cfg/1/0.1333/shell/nucleon"]
        axial = group["3-u-z/local"][11, 0] - group["3-d-z/local"][11, 0]
        wanted = axial.imag[:4] / group["two-point/baryons"][0, 0, 3].real
    assert example("axial_charge.py", gauge, 3, ranks=ranks)[0] == pytest.approx(wanted, rel=1e-6)


@pytest.mark.parametrize("ranks", [1, 2])
def test_the_example_gives_inverts_loop(gauge, ranks):
    run(gauge, f'{ACTION}<loops hits="3" seed="1" dilution="spin" file="noise.h5"/>')
    with h5py.File("noise.h5") as file:
        group = file["cfg/loops/0.1333/00000"]
        hits, record = group["values"][:, 0, 0].real, ET.fromstring(group.attrs["record_xml"])
    key = int(python("-c", f"import quiver; print(quiver.Gauge.read('{gauge}').noise_key)").stdout)
    mean, error = example("loop.py", gauge, 3, int(record.findtext("Noise/seed")) ^ key, ranks=ranks)
    assert mean == pytest.approx(hits.mean(axis=0), rel=1e-8)
    assert error == pytest.approx(hits.std(axis=0, ddof=1) / 3**0.5, rel=1e-6) and key


@pytest.mark.parametrize("ranks", [1, 2])
def test_the_example_gives_inverts_boosted_pion(gauge, ranks):
    shell = f'{SHELL} boost="0 0 1.3"'
    run(
        gauge,
        f'{ACTION}<source {shell} at="0 0 0 0"/><sink {shell}/>'
        '<spectrum momenta="0 0 2" baryons="none" file="2.h5"/>',
    )
    with h5py.File("2.h5") as file:
        wanted = file["cfg/1/0.1333/shell/mesons"][15, 0].real
    assert example("boosted_pion.py", gauge, ranks=ranks)[0] == pytest.approx(wanted, rel=1e-7)


@pytest.mark.parametrize("options", [{"ranks": 2}, {"library": SIMULATED}], ids=["2", "simulated"])
def test_spectra_and_three_point_functions_are_inverts(gauge, options):
    """The sink is across the boundary, and the action has phases and anisotropy."""
    quarks = """<action type="wilson" mass="3" phases="0.5 0 0 0" xi0="2"/>
        <solver tolerance="1e-12" stop="slices"/><sink type="point"/>
        <source type="shell" at="1 2 3 6" width="1" steps="2">
          <links type="stout" rho="0.1" steps="2"/></source>"""
    run(
        gauge,
        quarks
        + '<sink type="wall"/><spectrum momentum-squared="1" baryons="all" currents="true" file="2.h5"/>',
    )
    run(
        gauge,
        quarks
        + """<three-point hadron="nucleon" quarks="d" spins="y" separations="3" sink-momentum="0 1 0"
          momenta="1 0 0" one-link="true" file="3.h5"/>
        <three-point hadron="meson" gamma="2" separations="3" file="3.h5"/>""",
    )
    passes(
        SETTING
        + """
        solver = quiver.Solver(
            quiver.Operator(gauge, mass=3, phases=(0.5, 0, 0, 0), time_direction=3, xi0=2),
            tolerance=1e-12,
            stop="slices",
        )
        shell = quiver.Shell(gauge.stout(rho=0.1, steps=2, directions="space"), width=1, steps=2)
        forward = solver.solve(shell.source((1, 2, 3, 6)))
        found = quiver.spectrum(forward, momenta=quiver.momenta(1), baryons=range(17), currents=gauge)
        for name in "momenta", "mesons", "baryons", "vector_currents", "axial_currents":
            assert close(getattr(found, name), stored("2.h5", f"cfg/1/3/point/{name}"), 1e-10), name
        assert close(
            quiver.spectrum(forward.wall_sink()).nucleon[0],
            stored("2.h5", "cfg/1/3/wall/baryons")[9, 3],
            1e-10,
        )

        sequential = solver.solve(quiver.proton_sink(forward, 3, "d", "y", momentum=(0, 1, 0)))
        found = quiver.currents(sequential, forward, [(1, 0, 0)], gauge=gauge, one_link=True)
        found.write("own.h5", "/3-d-y")
        for name in "local", "conserved", "one_link", "momenta", "sink_momentum":
            assert close(
                stored("own.h5", f"3-d-y/{name}"),
                stored("3.h5", f"three-point/cfg/1/3/point/nucleon/3-d-y/{name}"),
                1e-9,
            ), name
        source = quiver.meson_sink(forward, 3, gamma=2)
        assert close(
            quiver.currents(solver.solve(source), forward).local,
            stored("3.h5", "three-point/cfg/1/3/point/meson/3/local"),
            1e-9,
        )

        for call, message in [
            (lambda: quiver.currents(source, forward), "not been solved"),
            (lambda: quiver.currents(forward, forward), "sequential source"),
            (lambda: quiver.currents(sequential, shell.sink(forward)), "must not be smeared"),
            (
                lambda: quiver.spectrum(quiver.noise(gauge, 1, dilution="spin colour"), baryons=[]),
                "use one_end",
            ),
            (lambda: quiver.meson_sink(forward, 8), "from 1 to 7"),
            (lambda: quiver.spectrum(forward, quiver.point(context)), "different ones"),
            (lambda: quiver.spectrum(quiver.Propagator(context, forward.numpy())), "origin"),
            (
                lambda: quiver.Shell(
                    quiver.Gauge.generate(context, beta=6, sweeps=1, seed=5), width=1, steps=2
                ).sink(forward),
                "another gauge field",
            ),
        ]:
            with pytest.raises(quiver.BadInput, match=message):
                call()
        """,
        gauge,
        **options,
    )


def test_quarks_of_different_twists_keep_their_own_phases(gauge):
    passes(
        SETTING
        + """
        def solver(twist):
            return quiver.Solver(quiver.Operator(gauge, mass=0.5, phases=(twist, 0, 0, 0)), tolerance=1e-12)

        spectator, forward = (solver(each).solve(quiver.point(context)) for each in (0, 0.7))
        found = quiver.currents(solver(-0.3).solve(quiver.meson_sink(spectator, 4)), forward, gauge=gauge)
        along_x, along_t = found.conserved[[0, 3], 0]
        assert along_t[2] - along_t[1] == pytest.approx((np.exp(-1j * np.pi / 4) - 1) * along_x[2], rel=1e-7)

        assert quiver.spectrum(forward, spectator, baryons=[9]).nucleon.any()
        quiver.spectrum(forward, spectator, currents=gauge).write("own.h5")
        forward.write("1.lime"), spectator.write("2.lime")
        bare = quiver.Propagator(context, forward.numpy())
        with pytest.raises(quiver.BadInput, match="give its phases"):
            quiver.spectrum(bare, currents=gauge, origin=(0, 0, 0, 0), boundary=(1, 1, 1, -1))
        """,
        gauge,
    )
    run(
        gauge,
        '<propagator file="1.lime"/><propagator file="2.lime"/>'
        '<spectrum mixed="true" currents="true" baryons="none" file="2.h5"/>',
    )
    with h5py.File("own.h5") as own, h5py.File("2.h5") as theirs:
        wanted = theirs["cfg/1/1,2/point/vector_currents"][()]
        assert own["cfg/1/1/point/vector_currents"][()] == pytest.approx(wanted, rel=1e-12)


def test_currents_need_the_links_of_the_solve(gauge):
    run(
        gauge,
        """<action type="wilson" mass="1"><links type="ape" weight="2" steps="1"/></action>
        <source type="point" at="0 0 0 0"/><spectrum currents="true" file="2.h5"/>
        <output propagator="prop.lime"/><output links="fat.lime"/>""",
    )
    passes(
        SETTING
        + """
        fat, stored_fat = gauge.ape(weight=2, steps=1), quiver.Gauge(context, "fat.lime")
        solver = quiver.Solver(quiver.Operator(fat, mass=1))
        own, theirs = solver.solve(quiver.point(context)), quiver.Propagator.read(gauge, "prop.lime")
        sequential = solver.solve(quiver.meson_sink(own, 3))
        for forward, links in (own, fat), (own, stored_fat), (theirs, fat), (theirs, stored_fat):
            found = quiver.spectrum(forward, currents=links).vector_currents
            assert close(found, stored("2.h5", "cfg/1/1/point/vector_currents"), 1e-8)
            charge = quiver.currents(sequential, forward, gauge=links).conserved[3, 0]
            assert abs(charge[1] - charge[5]) == pytest.approx(quiver.spectrum(own).pion[0, 3].real)

        on_array = quiver.Solver(quiver.Operator(quiver.Gauge(context, fat.numpy()), mass=1))
        for forward in own, theirs, on_array.solve(quiver.point(context)):
            with pytest.raises(quiver.BadInput, match="smeared otherwise"):
                quiver.spectrum(forward, currents=gauge)
        with pytest.raises(quiver.BadInput, match="smeared otherwise"):
            quiver.currents(sequential, own, gauge=gauge)
        with pytest.raises(quiver.BadInput, match="must not be smeared"):
            quiver.spectrum(own.wall_sink(), currents=fat)
        """,
        gauge,
    )


def test_a_sequential_solve_needs_the_opposite_twist(gauge):
    passes(
        SETTING
        + """
        up, down = (
            quiver.Solver(quiver.Operator(gauge, mass=1, twisted_mass=each), tolerance=1e-12)
            for each in (0.3, -0.3)
        )
        forward = up.solve(quiver.point(context))
        source = quiver.meson_sink(forward, 3)
        with pytest.raises(quiver.BadInput, match="opposite twisted mass"):
            quiver.currents(up.solve(source), forward)
        charge = (
            quiver.currents(down.solve(source), forward, gauge=gauge).conserved[3, 0]
            / quiver.spectrum(forward).pion[0, 3]
        )
        assert abs(charge[1] - charge[5]) == pytest.approx(1, rel=1e-9)
        """,
        gauge,
    )


@pytest.mark.parametrize(
    ("elements", "made"),
    [
        (
            '<action type="hisq" mass="0.5"/><source type="corner-wall" slice="2"/>',
            "quiver.Staggered(gauge, mass=0.5), quiver.corner_wall(context, 2)",
        ),
        (
            '<action type="asqtad" mass="0.5" u0="0.9"/><source type="wall" slice="1"/>',
            'quiver.Staggered(gauge, mass=0.1, kind="asqtad", u0=0.9).at_mass(0.5), '
            "quiver.wall(context, 1, spins=1)",
        ),
        (
            '<action type="mobius" mass="0.5" m5="1.4" ls="4" b="1.5" c="0.5"/>'
            '<source type="point" at="1 0 0 3"/>',
            "quiver.Mobius(gauge, mass=0.5, m5=1.4, ls=4, b=1.5, c=0.5), quiver.point(context, (1, 0, 0, 3))",
        ),
        (
            '<action type="wilson" mass="0.5"><links type="hyp" alphas="0.75 0.6 0.3" steps="1"/></action>'
            '<source type="wall" slice="3" momentum="0 1 0" antiquark-momentum="0 -1 0"/>',
            "quiver.Operator(gauge.hyp(alphas=(0.75, 0.6, 0.3), steps=1), mass=0.5), "
            "quiver.wall(context, 3, (0, 1, 0))",
        ),
    ],
    ids=["hisq", "asqtad", "mobius", "hyp"],
)
def test_each_program_contracts_the_others_propagator(gauge, elements, made):
    run(
        gauge,
        f'{elements}<solver tolerance="1e-12"/><spectrum file="theirs.h5"/>'
        '<output propagator="theirs.lime"/>',
    )
    passes(
        SETTING
        + f"""
        logging.disable()  # a moving wall is its own antiquark here
        operator, source = {made}
        own = quiver.Solver(
            operator, tolerance=1e-12, columns=None if "Mobius" in repr(operator) else 5
        ).solve(source)
        theirs = quiver.Propagator.read(gauge, "theirs.lime")
        assert (own - theirs).norm() < 1e-10 * own.norm() and own.origin == theirs.origin
        for each in own, theirs:
            assert close(quiver.spectrum(each).mesons, stored("theirs.h5", "cfg/1/0.5/point/mesons"), 1e-9)
        own.write("own.h5")
        with pytest.raises(quiver.BadInput, match="own.h5: the file exists"):
            own.write("own.h5")
        with pytest.raises(quiver.BadInput, match="another gauge field"):
            quiver.Propagator.read(quiver.Gauge.generate(context, beta=6, sweeps=1, seed=5), "own.h5")
        """,
        gauge,
        2,
    )
    run(gauge, '<propagator file="own.h5"/><spectrum file="again.h5"/>')
    with h5py.File("again.h5") as again, h5py.File("theirs.h5") as theirs:
        wanted = theirs["cfg/1/0.5/point/mesons"][()]
        assert again["cfg/1/1/point/mesons"][()] == pytest.approx(
            wanted, rel=1e-8, abs=1e-10 * abs(wanted).max()
        )


def test_other_sources_and_noise_are_inverts(gauge):
    run(
        gauge,
        """<action type="wilson" mass="3"/><source type="volume" momentum="1 0 2 1"/>
        <source type="z2" seed="4" slice="5" dilution="spin colour"/>
        <source type="shell" at="0 1 2 3" width="1" steps="2" displacement="0 -2 0">
          <links type="ape" weight="2" steps="1"/></source>
        <output source="{source}.lime"/>
        <one-end hits="2" seed="2" slice="1" slice-step="4" momenta="0 0 0; 0 1 0" file="noise.h5"/>""",
    )
    passes(
        SETTING
        + """
        import re

        shell = quiver.Shell(
            gauge.ape(weight=2, steps=1, directions="space"), width=1, steps=2, displacement=(0, -2, 0)
        )
        (seed,) = re.findall(rb"<seed>(\\d+)</seed>\\s*<slices>", open("2.lime", "rb").read())
        noise = quiver.noise(gauge, int(seed) ^ gauge.noise_key, roots=2, slice=5, dilution="spin colour")
        for name, own in {
            "1": quiver.volume(context, (1, 0, 2, 1)),
            "2": noise,
            "3": shell.source((0, 1, 2, 3)),
        }.items():
            assert (quiver.Propagator.read(gauge, f"{name}.lime") - own).norm() < 1e-14, name
        assert (shell.smear_source(quiver.point(context, (0, 1, 2, 3))) - own).norm() < 1e-14
        assert quiver.noise(gauge, 1, dilution="spin").shape[0] == 4

        with h5py.File("noise.h5") as file:
            group = file["cfg/one-end/3/00000"]
            wanted, (seed,) = (
                group["values"][()],
                re.findall(
                    r"<seed>(\\d+)</seed>\\s*<by_spin>",
                    str(np.char.decode(np.bytes_(group.attrs["record_xml"]))),
                ),
            )
        solver = quiver.Solver(quiver.Operator(gauge, mass=3))
        found = quiver.one_end(
            solver,
            hits=2,
            seed=int(seed) ^ gauge.noise_key,
            slice=1,
            slice_step=4,
            momenta=[(0, 0, 0), (0, 1, 0)],
        )
        found.write("own.h5")
        assert close(stored("own.h5", "hits/values"), wanted, 1e-9) and found.slices == [1, 5]
        """,
        gauge,
    )


def test_work_on_links_is_inverts(gauge):
    run(
        gauge,
        '<gauge-fix type="coulomb"/><flow time="0.3" step="0.07" file="flow.h5"/>'
        '<output links="fixed.lime"/><output flowed="flowed.lime"/>',
    )
    passes(
        SETTING
        + """
        fixed = gauge.fixed("coulomb")
        assert close(fixed.numpy(), quiver.Gauge(context, "fixed.lime").numpy(), 1e-6)
        assert fixed.noise_key != gauge.noise_key
        flow = fixed.flow(0.3, step=0.07)
        flow.write("own.h5")
        for name in "time", "clover_energy", "plaquette_energy", "charge":
            assert close(stored("own.h5", f"flow/{name}"), stored("flow.h5", f"flow/{name}"), 1e-10)
        assert flow.gauge.observables().improved_charge == flow.improved_charge and np.isnan(flow.t0)
        assert close(fixed.flowed(0.3, step=0.07).numpy(), quiver.Gauge(context, "flowed.lime").numpy(), 1e-6)
        with pytest.raises(quiver.NotConverged):
            gauge.fixed("landau", max_sweeps=2)

        made = quiver.Gauge.generate(context, beta=5.9, sweeps=2, seed=3)
        for name in "made.lime", "made.nersc", "made.h5":
            made.write(name)
            assert (quiver.Gauge(context, name).numpy() == made.numpy()).all()
        gauge.write("made.h5", dataset="other", if_exists="add")
        assert quiver.Gauge(context, "made.h5", dataset="other").fingerprint == gauge.fingerprint
        assert quiver.Gauge(context, "made.h5", dataset="links").fingerprint == made.fingerprint
        """,
        gauge,
        2,
    )
    plaquettes = []
    for element in 'file="made.lime"', 'generate="heatbath" lattice="4 4 4 8" beta="5.9" sweeps="2" seed="3"':
        invert(f'<invert><gauge {element}/><flow time="0.02"/></invert>', "-o", "report.xml")
        plaquettes.append(float(report().findtext(".//w_plaq")))
    assert plaquettes[0] == pytest.approx(plaquettes[1], rel=1e-13)


def test_adding_to_a_file_replaces_nothing(gauge):
    passes(
        SETTING
        + """
        first, second = (quiver.spectrum(quiver.point(context) * n, baryons=[]) for n in (1, 2))
        for each in gauge, quiver.point(context), first:
            each.write("all.h5", if_exists="add")
        for each in gauge, quiver.point(context), second:
            with pytest.raises(quiver.BadInput, match="all.h5: the file holds .* already"):
                each.write("all.h5", if_exists="add")
        second.write("all.h5", "second", if_exists="add")
        assert (4 * stored("all.h5", "cfg/1/1/point/mesons") == stored("all.h5", "second/mesons")).all()
        """,
        gauge,
        2,
    )


def test_quiver_plot_draws_pythons_spectra(gauge):
    passes(
        SETTING
        + """
        for seed in range(3):
            links = quiver.Gauge.generate(context, beta=5.9, sweeps=3, seed=seed)
            shell, solver = (
                quiver.Shell(links, width=1, steps=2),
                quiver.Solver(quiver.Operator(links, mass=0.5)),
            )
            quiver.spectrum(shell.sink(solver.solve(shell.source()))).write(f"{seed}.h5")
        """,
        gauge,
    )
    done = python(
        SOURCE / "python/quiver-plot", "mass", "0.h5", "1.h5", "2.h5", "--fit", "1", "3", "-o", "pion.png"
    )
    assert re.match(r"mass 0.5, shell to shell: .* on 3 gauge fields", done.stdout)


def test_quiver_plot_knows_given_links_and_flows_without_a_name(gauge):
    passes(
        SETTING
        + """
        for n, seed in enumerate((1, 4, 2, 3)):
            links = quiver.Gauge.generate(context, beta=5.9, sweeps=3, seed=seed)
            flow = links.flow(0.1)
            flow.write(f"flow-a{n}.h5"), flow.write(f"flow-b{n}.h5", cfg=f"cfg{n}")
            naive = quiver.Staggered(links, mass=0.5, kind="naive")
            for name, each in ("a", naive), ("b", quiver.Staggered.of_links(links, None, mass=0.5)):
                propagator = quiver.Solver(each).solve(quiver.point(context, spins=1))
                quiver.spectrum(propagator).write(f"mass-{name}{n}.h5")
        """,
        gauge,
    )

    def drawn(command, name):
        files = [f"{command}-{name}{n}.h5" for n in range(4)]
        python(SOURCE / "python/quiver-plot", command, *files, "--bin", "2", "-o", "x.png", "--csv", "x.csv")
        return [line.split(",")[-3:] for line in Path("x.csv").read_text().splitlines()]

    for command in "mass", "flow":
        assert drawn(command, "a") == drawn(command, "b")


def test_long_calls_show_progress_on_one_rank(gauge):
    script = f"""import quiver
gauge = quiver.Gauge.read("{gauge}", progress=1e-9)
gauge.flow(0.04), gauge.fixed("coulomb", tolerance=1e-2)
quiver.Gauge.generate(gauge.context, beta=6, sweeps=1, seed=1)
quiver.loops(quiver.Solver(quiver.Operator(gauge, mass=1)), hits=1, seed=1)
"""
    lines = python("-c", script, ranks=2).stderr
    for wanted in (
        "flow, step 2 of 2,",
        "heatbath, sweep 1 of 1,",
        "noise, 0 of 1 solves,",
        "coulomb gauge, sweep 0,",
    ):
        assert lines.count(f"quiver: {wanted}") == 1
    assert "quiver: solving, iteration" in lines
    assert not python("-c", script.replace("1e-9", "0")).stderr
