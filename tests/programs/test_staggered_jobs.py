"""Staggered quarks in invert: sources, mesons, files and refusals."""

import re
from decimal import Decimal, localcontext
from pathlib import Path

import h5py
import numpy as np
import pytest
from formats import lime_sequence, scidac_checksum, tag
from programs import facts, invert, refusal, report
from quiver_plot import InputError, correlators, masses
from quiver_plot.spectra import Channel
from staggered_jobs import HISQ, POINT, SIMULATED, job, local_mesons, naive_operator, pions, quarks_in

SOURCES = """<source name="point" type="point" at="1 2 3 5"/><source name="wall" type="wall" slice="3"/>
  <source name="corners" type="corner-wall" slice="3"/><source name="noise" type="z4" seed="1"/>
  <source name="colours" type="z2" seed="2" slice="3" dilution="colour"/>
  <source name="moving" type="corner-wall" slice="3" momentum="0 1 0"/>"""


def test_each_source_is_what_it_says_and_its_propagator_solves_the_equations(gauge) -> None:
    boundary, phases = (1, -1, 0, -1), (0.3, 0, 0.2, 0.5)
    action = 'type="staggered" mass="0.4" boundary="1 -1 0 -1" phases="0.3 0 0.2 0.5"'
    outputs = '<output source="b.{source}.h5"/><output propagator="x.{source}.lime"/>'
    invert(job(gauge, action, SOURCES + outputs), ranks=2)
    b = {name: quarks_in(f"b.{name}.h5") for name in re.findall(r'name="(\w+)"', SOURCES)}
    for name, source in b.items():
        image = naive_operator(gauge, 0.4, boundary, phases, quarks_in(f"x.{name}.lime"))
        assert np.linalg.norm(image - source) < 1e-12 * np.linalg.norm(source)

    t, z, y, x = np.indices((8, 4, 4, 4))
    corners = (t == 3) & (x % 2 + y % 2 + z % 2 == 0)
    point = (x == 1) & (y == 2) & (z == 3) & (t == 5)
    profiles = {"point": point, "wall": t == 3, "corners": corners, "moving": corners * (-1j) ** y}
    for name, profile in profiles.items():
        assert abs(b[name] - profile[..., None, None] * np.eye(3)).max() < 1e-15
    assert np.array_equal(b["colours"] ** 2, b["wall"]) and abs(b["colours"].sum()) < 50
    assert set(b["noise"][..., 0].flat) == {1, -1, 1j, -1j} and not b["noise"][..., 1:].any()


def test_links_that_the_action_smears_serve_like_stored_ones(gauge) -> None:
    smeared = job(gauge, rest=POINT + '<output links="smeared.lime"/>').replace(
        '"0.3"/>', '"0.3"><links type="stout" rho="0.1" steps="2"/></action>'
    )
    invert(smeared, "-o", "report.xml")
    invert(job("smeared.lime"), "-o", "stored.xml")
    assert pions() == pytest.approx(pions("stored.xml"), rel=1e-10)


@pytest.mark.parametrize(("program", "ranks"), [("invert", 2), (SIMULATED, 1)])
def test_local_mesons_are_those_of_a_plain_contraction(gauge, program: str, ranks: int) -> None:
    rest = f"""{POINT}<source type="corner-wall" slice="3"/><source type="wall" slice="2"/>
      <spectrum file="mesons.h5" mixed="true" momenta="0 0 0; 1 0 -1"/>
      <output propagator="p.{{source}}.{{mass}}.h5"/>"""
    action = 'type="hisq" mass="2 1" epsilon="-0.3 0"'
    invert(job(gauge, action, rest, 'tolerance="1e-3"'), "-o", "report.xml", program=program, ranks=ranks)
    pairs = report().findall(".//Staggered_hadron_measurements/elem")
    with h5py.File("mesons.h5") as file:
        for source, origin in ("1", (1, 2, 3, 5)), ("2", (0, 0, 0, 3)), ("3", (0, 0, 0, 2)):
            for name in "1", "1,2", "2,1", "2":
                quark, antiquark = (quarks_in(f"p.{source}.{mass}.h5") for mass in (name[0], name[-1]))
                group = file[f"links/{source}/{name}/point"]
                numbers = [15] if source == "3" else list(range(16))
                assert list(group.get("meson_numbers", range(16))) == numbers
                wanted = local_mesons(quark, antiquark, origin, group["momenta"][...])[numbers]
                assert abs(group["mesons"][...] - wanted).max() < 1e-13 * abs(wanted).max()

                pair = pairs.pop(0)
                assert [int(each.text) for each in pair.iter("gamma_value")] == numbers
                parts = [float(each.text) for each in pair.iterfind(".//mesprop/elem/*")]
                assert np.array_equal(parts, group["mesons"][...].view(float).flat)
        assert "<epsilon>-0.3</epsilon>" in str(file["links/1/2/point"].attrs["first_record_xml"])


def free_wall_propagator(mass: int, epsilon: str, slices: int) -> list[float]:
    """On unit links a wall feels only the hops in time. Their Neumann series, in 100 digits."""
    with localcontext() as context:
        context.prec = 100
        weights = {1: (9 + Decimal(epsilon)) / 8, 3: -(1 + Decimal(epsilon)) / 24}
        psi = [Decimal(0)] * slices

        def at(t: int) -> Decimal:
            return psi[t] if 0 <= t < slices else -psi[t % slices]

        for _ in range(300):
            hops = [sum(w * (at(t + n) - at(t - n)) for n, w in weights.items()) for t in range(slices)]
            psi = [((t == 0) - hops[t]) / (2 * mass) for t in range(slices)]
    return [float(each) for each in psi]


@pytest.mark.parametrize(
    ("solver", "bound"), [("", 1e-4), ('stop="slices"', 1e-8), ('stop="slices" multi-mass="true"', 1e-8)]
)
def test_a_heavy_quark_is_right_on_every_slice(solver: str, bound: float) -> None:
    invert(f"""<invert><gauge generate="unit" lattice="4 4 4 64"/><source type="wall" slice="0"/>
      <action type="hisq" mass="2 3" epsilon="-0.7 -0.9"/><solver {solver}/>
      <output propagator="p.{{mass}}.h5"/></invert>""")
    for mass, epsilon in (2, "-0.7"), (3, "-0.9"):
        exact = np.array(free_wall_propagator(mass, epsilon, 64)).reshape(64, 1, 1, 1, 1, 1)
        size = abs(exact)
        size[32] = size[31]  # the two ways round the lattice cancel there
        assert size.min() < 1e-19
        assert (abs(quarks_in(f"p.{mass}.h5") - exact * np.eye(3)) / size).max() < bound


FILES = {"p.lime": "", "p.h5": "", "p.usqcd": 'format="usqcd"', "s.h5": 'precision="single"'}


def test_propagator_files_hold_the_same_numbers_and_give_the_same_mesons(gauge) -> None:
    outputs = "".join(f'<output propagator="{name}" {more}/>' for name, more in FILES.items())
    whole = job(gauge, rest=f'{POINT}{outputs}<output source="b.lime"/><spectrum file="made.h5"/>')
    invert(whole, ranks=2)
    propagator = quarks_in("p.lime")
    assert np.array_equal(quarks_in("p.h5"), propagator)
    assert np.array_equal(quarks_in("s.h5"), propagator.astype("complex64"))

    records = list(lime_sequence("p.usqcd"))
    assert tag(records[1][1], "type") == "USQCD_ColorVector_Source_Sink_Pairs"
    for n in range(6):
        private, user, data, sums = (content for _, content in records[2 + 4 * n : 6 + 4 * n])
        assert (tag(private, "datatype"), tag(private, "typesize")) == ("USQCD_D3_ColorVector", "48")
        assert scidac_checksum(data, 512) == [int(tag(sums, name), 16) for name in ("suma", "sumb")]
        field = propagator if n % 2 else quarks_in("b.lime")
        assert np.array_equal(np.frombuffer(data, ">c16"), field[..., n // 2].flat)
        assert tag(user, "color") == str(n // 2) if n % 2 else b"<usqcdSourceInfo>" in user
    assert invert(whole, "--verify").stdout.count("verified:") == 6

    stored = "".join(f'<propagator name="{name}" file="{name}"/>' for name in FILES)
    invert(f'<invert><gauge file="{gauge}"/>{stored}<spectrum file="read.h5"/></invert>')
    with h5py.File("made.h5") as made, h5py.File("read.h5") as read:
        wanted = made["links/1/0.3/point/mesons"][...]
        for name in FILES:
            error = abs(read[f"links/1/{name}/point/mesons"][...] - wanted).max()
            assert error < (1e-6 if name == "s.h5" else 1e-14)

    with h5py.File("plain.h5", "w") as file:
        file["propagator"] = quarks_in("b.lime")
    invert(job(gauge, rest='<source type="file" file="plain.h5"/><output propagator="again.h5"/>'))
    assert abs(quarks_in("again.h5") - propagator).max() < 1e-11


def test_a_file_of_other_quarks_is_refused(gauge) -> None:
    files = list(FILES.items())[:3]
    outputs = "".join(f'<output propagator="@{name}" {more}/>' for name, more in files)
    invert(job(gauge, rest=POINT + outputs.replace("@", "staggered.")))
    invert(job(gauge, 'type="wilson" mass="9"', POINT + outputs.replace("@", "wilson.")))
    for name, _ in files:
        for_wilson = job(gauge, 'type="wilson" mass="9"', f'<source type="file" file="staggered.{name}"/>')
        assert "of staggered quarks, but this is a job of Wilson quarks" in refusal(for_wilson)
        both = f'<propagator file="staggered.p.h5"/><propagator file="wilson.{name}"/><spectrum file="m.h5"/>'
        message = refusal(f'<invert><gauge file="{gauge}"/>{both}</invert>')
        assert f"wilson.{name}: it holds a propagator of Wilson quarks" in message


SPECTRUM = '<spectrum file="m.h5"/>'
UNSUITABLE = [
    ('type="hisq" kappa="0.1"', POINT, "", "give mass"),
    (HISQ + ' csw="1"', POINT, "", '<action csw="1"> does not suit staggered quarks'),
    (HISQ + ' twisted-mass="1"', POINT, "", "give phases"),
    (HISQ + ' open-time="true"', POINT, "", 'boundary="1 1 1 0"'),
    (HISQ + ' xi0="2"', POINT, "", "isotropic"),
    (HISQ + ' u0="0.9"', POINT, "", 'without type="asqtad"'),
    ('type="asqtad" mass="1"', POINT, "", "u0"),
    ('type="staggered" mass="1" epsilon="0"', POINT, "", 'without type="hisq"'),
    ('type="hisq" mass="1 2 3" epsilon="0 0"', POINT, "", "one for each mass"),
    ('type="asqtad" mass="1" u0="0.088"', POINT, "", "u0 is 0.088, but"),
    ('type="hisq" mass="0.1 0"', POINT, "", "mass is 0, but"),
    (HISQ, POINT, 'type="BiCGStab"', "choose cg or auto"),
    (HISQ, POINT, 'type="multigrid"', "choose cg or auto"),
    (HISQ, '<source type="z2" seed="1" dilution="colour spin"/>', "", "no spin"),
    (HISQ, '<source type="shell" at="0 0 0 0" width="1" steps="4"/>', "", "choose point, wall"),
    (HISQ, POINT + SPECTRUM + '<sink type="wall"/>', "", "choose point"),
    (HISQ, POINT + '<spectrum file="m.h5" baryons="nucleon"/>', "", "only mesons"),
    (HISQ, POINT + '<three-point hadron="pion" separations="2" file="3.h5"/>', "", "wilson or clover"),
    (HISQ, '<loops hits="1" seed="1" file="l.h5"/>', "", "wilson or clover"),
    (HISQ, '<source type="z2" seed="1"/>' + SPECTRUM, "", "noise on one slice"),
    (HISQ, '<source type="z2" seed="1" slice="0"/><spectrum file="m.h5" momenta="0 0 1"/>', "", "at rest"),
    ('type="wilson" mass="1"', '<source type="corner-wall" slice="0"/>', "", "choose wall"),
    ('type="wilson" mass="1 2"', POINT, 'multi-mass="true"', "without staggered quarks"),
]


@pytest.mark.parametrize(("action", "rest", "solver", "advice"), UNSUITABLE)
def test_what_does_not_suit_is_refused(gauge, action: str, rest: str, solver: str, advice: str) -> None:
    assert advice in refusal(job(gauge, action, rest, solver), "--dry-run")


def test_the_rank_grid_leaves_room_for_long_links() -> None:
    hisq = f'<invert><gauge generate="unit" lattice="8 8 8 8"/><action {HISQ}/>{POINT}</invert>'
    naive = hisq.replace("hisq", "staggered")
    assert "1 1 2 2" in facts(invert(hisq, "--dry-run", "--ranks", 4))["ranks"]
    assert "1 1 1 4" in facts(invert(naive, "--dry-run", "--ranks", 4))["ranks"]
    assert "at most 2 ranks along t" in refusal(hisq, "--dry-run", "--ranks", 4, "-geom", 1, 1, 1, 4)
    assert "long links need 4" in refusal(hisq, "--dry-run", "--ranks", 32)


def test_no_field_crosses_the_bus_but_the_links() -> None:
    """All the tables and sums of a source are less than one of its columns."""
    links = '<gauge generate="heatbath" lattice="8 8 8 4" beta="6" sweeps="1" seed="1"/>'
    solve = '<action type="hisq" mass="5"/><solver tolerance="0.1"/>'
    moved = []
    for sources in 1, 3:
        rest = "".join(f'<source type="wall" slice="{t}"/>' for t in range(sources))
        invert(f"<invert>{links}{solve}{rest}<spectrum/></invert>", "-o", "report.xml", program=SIMULATED)
        moved.append(sum(int(report().findtext(f"Device/bytes_to_{end}")) for end in ("device", "host")))
    sites, colour_vector = 8 * 8 * 8 * 4, 48
    assert moved[0] < 2 * 576 * sites and (moved[1] - moved[0]) / 2 < colour_vector * sites


def test_quiver_plot_reads_the_mesons_of_reports_and_of_files() -> None:
    fields = "".join(
        f'<gauge generate="heatbath" lattice="4 4 4 8" beta="6" sweeps="2" seed="{seed}"/>' for seed in (1, 2)
    )
    noise = "".join(f'<source type="z4" seed="{t}" slice="{t}"/>' for t in (0, 3))
    rest = f'<source type="corner-wall" slice="1"/>{noise}<spectrum file="m.{{cfg}}.h5"/>'
    invert(f"<invert>{fields}<action {HISQ}/>{rest}</invert>", "-o", "report.xml")
    assert invert(Path("job.xml").read_text(), "--verify").stdout.count("verified:") == 6
    for paths in [Path("report.xml")], sorted(Path().glob("m.*.h5")):
        corners, noises = correlators.read_ensembles(paths, Channel("pion"))
        assert "corner-wall to point" in corners.name and "noise to point" in noises.name
        by_field = pions().reshape(2, 3, 8)
        assert corners.samples == pytest.approx(np.roll(by_field[:, 0], -1, axis=1), rel=1e-12)
        assert noises.samples == pytest.approx((by_field[:, 1] + np.roll(by_field[:, 2], -3, axis=1)) / 2)
        assert len(masses.mass_curve(corners, "pion", 1, None).values) == 3
        with pytest.raises(InputError, match="only their pion"):
            correlators.read_ensembles(paths, Channel("rho"))


def test_a_mass_from_two_steps_is_blind_to_a_partner_of_equal_mass() -> None:
    t = np.arange(16)
    correlator = np.cosh(0.7 * (t - 8)) * (1 + 0.4 * (-1) ** t)
    assert masses.effective_masses(correlator, periodic=True, step=2) == pytest.approx([0.7] * 7)
