"""Three-point functions, by identities that need no outside numbers."""

import struct
import zlib
from pathlib import Path

import chroma_xml as cx
import h5py
import numpy as np
import pytest
from programs import generate, invert, refusal, report, run

SIMULATED = "tests/invert-simulated"
SLICES = 8
SHELL = 'type="shell" width="1" steps="2"'
NUCLEON = 'hadron="nucleon" separations="3"'
PION = 'hadron="pion" separations="3"'


def job(gauge, *elements, action="", at="1 2 3 1", ends='type="point"', tolerance=1e-13, rest=""):
    listed = "".join(f'<three-point {each} file="3pt.h5"/>' for each in elements)
    field = gauge if str(gauge).startswith("generate=") else f'file="{gauge}"'
    return f"""<invert><gauge {field} name="u"/><action type="clover" mass="1" csw="1" {action}/>
      <solver type="bicgstab" tolerance="{tolerance}"/><source {ends} at="{at}"/><sink {ends} name="s"/>
      {listed}{rest}</invert>"""


def results(name):
    """The datasets and attributes of each of an element's groups."""
    with h5py.File("3pt.h5") as file:
        return {
            key: {**group.attrs, **{each: group[each][()] for each in group}}
            for key, group in file[f"three-point/u/1/1/s/{name}"].items()
        }


def two_point(groups, key, momentum):
    """The correlator that goes with a sequential solve."""
    spectrum, channel = groups["two-point"], int(groups[key]["two_point_channel"])
    row = spectrum["momenta"].tolist().index(list(momentum))
    if "mesons" in spectrum:
        return spectrum["mesons"][channel, row]
    return spectrum["baryons"][spectrum["baryon_numbers"].tolist().index(channel), row]


def assert_charge(groups, key, charge):
    group = groups[key]
    separation, at_rest = int(group["separation"]), group["momenta"].tolist().index([0, 0, 0])
    ratio = group["conserved"][3, at_rest] / two_point(groups, key, group["sink_momentum"])[separation]
    step = charge * (np.arange(SLICES) < separation)
    assert np.abs(ratio - ratio[-1] - step).max() < 1e-9, ratio


@pytest.mark.parametrize("start, ranks", [(1, 1), (6, 2)], ids=["within", "across the boundary"])
def test_the_conserved_current_counts_the_quarks(gauge, start, ranks):
    moving = 'sink-momentum="1 0 -1"'
    elements = f"{PION} {moving}", f"{NUCLEON} {moving}", f'{NUCLEON} non-relativistic="true" name="upper"'
    invert(job(gauge, *elements, at=f"1 2 3 {start}", ends=SHELL), ranks=ranks)
    assert_charge(results("pion"), "3", 1)
    for name in "nucleon", "upper":
        assert_charge(results(name), "3-u-unpolarised", 2)
        assert_charge(results(name), "3-d-unpolarised", 1)


def test_the_current_is_conserved_at_any_momentum_with_any_action(gauge):
    """Its divergence is the two-point function at p on the source's slice, and at p + q on the sink's."""
    action = 'boundary="-1 1 0 -1" phases="0.3 0.5 0 0.2" xi0="2" nu="1.2" csw-time="0.7" twisted-mass="0.3"'
    p, q = np.array([0, 1, 0]), np.array([1, -1, 1])
    element = 'hadron="meson" gamma="2" separations="3" sink-momentum="0 1 0" momenta="1 -1 1"'
    text = job(gauge, element, action=action, at="1 2 3 6")
    text = text.replace("/><solver", '><links type="stout" rho="0.1" steps="1"/></action><solver')
    invert(text, "-geom", 2, 1, 1, 1, ranks=2)
    groups = results("meson")
    current = groups["3"]["conserved"][:, 0]
    divergence = current[3] - np.roll(current[3], 1) + (1 - np.exp(2j * np.pi * q / 4)) @ current[:3]
    wanted = np.zeros(SLICES, complex)
    wanted[0], wanted[3] = two_point(groups, "3", p)[3], -two_point(groups, "3", p + q)[3]
    assert np.abs(divergence - wanted).max() < 1e-9 * abs(wanted[3])


def test_a_boosted_and_displaced_meson_has_its_own_antiquark(gauge):
    ends = f'{SHELL} boost="0.5 0 0"'
    text = job(gauge, f'{PION} sink-momentum="1 0 0"', ends=ends)
    invert(text.replace("<sink", '<sink displacement="0 1 0"'), "-o", "report.xml")
    assert_charge(results("pion"), "3", 1)
    assert len(report().findall(".//propagator")) == 2


def test_heavy_free_quarks_have_the_quark_models_charges_along_each_axis():
    text = job('generate="unit" lattice="2 2 2 8"', f'{NUCLEON} spins="unpolarised x y z"')
    invert(
        text.replace('mass="1"', 'mass="99"').replace('type="point" at="1 2 3 1"', 'type="wall" slice="0"')
    )
    with h5py.File("3pt.h5") as file:
        group = file["three-point/u/1/99/s/nucleon"]
        u, d = (
            {spin: group[f"3-{quark}-{spin}/local"][:, 0, 1] for spin in ("unpolarised", *"xyz")}
            for quark in "ud"
        )
    unit = d["unpolarised"][8].real
    for spin, axial, tensor, sign in ("x", 14, 6, 1), ("y", 13, 5, -1), ("z", 11, 3, 1):
        for n in axial, tensor:
            assert [sign * u[spin][n].imag / unit, sign * d[spin][n].imag / unit] == pytest.approx(
                [4 / 3, -1 / 3], abs=1e-3
            )


def test_all_insertions_are_gauge_invariant(gauge):
    run("quiver-gauge", "convert", gauge, "links.h5")
    with h5py.File("links.h5") as file:
        links = file["links"][()]  # t, z, y, x, mu, row, column
    random = np.random.default_rng(5)
    g, _ = np.linalg.qr(random.normal(size=(8, 4, 4, 4, 3, 3)) + 1j * random.normal(size=(8, 4, 4, 4, 3, 3)))
    g /= np.linalg.det(g)[..., None, None] ** (1 / 3)
    for mu in range(4):
        links[..., mu, :, :] = g @ links[..., mu, :, :] @ np.roll(g, -1, 3 - mu).conj().swapaxes(-1, -2)
    with h5py.File("turned.h5", "w") as file:
        file["links"] = links

    found = []
    for field in gauge, "turned.h5":
        element = f'{NUCLEON} quarks="u" spins="y" sink-momentum="0 1 0" momentum-squared="1" one-link="true"'
        invert(job(field, element, ends=SHELL), "--overwrite")
        found.append(results("nucleon")["3-u-y"])
    assert found[0]["one_link"].shape == (4, 2, 16, 7, SLICES)
    for name in "local", "conserved", "one_link":
        assert np.abs(found[0][name] - found[1][name]).max() < 1e-10 * np.abs(found[0][name]).max()


def test_a_current_may_change_the_mass(gauge):
    """M(m') - M(m) = m' - m, so the scalar current sums to a difference of two-point functions."""
    spectrum = '<spectrum mixed="true" baryons="none" file="3pt.h5" report="false"/>'
    text = job(gauge, f'{PION} mass="1.5"', rest=spectrum).replace('mass="1" ', 'mass="1 1.5" ')
    invert(text, "-o", "report.xml")
    with h5py.File("3pt.h5") as file:
        light, mixed = (file[f"u/1/{masses}/s/mesons"][15, 0, 3] for masses in ("1", "1.5,1"))
    assert 0.5 * results("pion")["3"]["local"][0, 0].sum() == pytest.approx(light - mixed, rel=1e-9, abs=0)
    assert report().find(".//hadspec") is not None and report().find(".//re") is not None
    assert report().find(".//mesprop") is None


def test_sequential_solves_keep_the_operator_and_the_multigrid_set_up(monkeypatch):
    launches = []
    for profile, elements in ("forward.tsv", []), ("all.tsv", ['hadron="pion" separations="2"']):
        monkeypatch.setenv("QUIVER_SIMULATED_PROFILE", profile)
        text = job('generate="unit" lattice="4 4 4 4"', *elements, tolerance=1e-2, rest="<spectrum/>")
        text = text.replace('"bicgstab"', '"multigrid" vectors="6" setup-rounds="1" sweeps="1"')
        invert(text, "-o", "/dev/null", program=SIMULATED)
        rows = [line.split("\t") for line in Path(profile).read_text().splitlines()]
        launches.append(
            [sum(int(row[3]) for row in rows if row[1] == name) for name in ("clover", "cholesky")]
        )
    assert launches[0] == launches[1] and all(launches[0])


def test_a_job_resumes_and_verifies(gauge):
    text = job(gauge, 'hadron="pion" separations="2 3"', tolerance=1e-8)
    invert(text, "-o", "report.xml")
    whole = results("pion")
    with h5py.File("3pt.h5", "r+") as file:
        file["three-point/u/1/1/s/pion/3/local"][0, 0, 0] = 1
    assert "checksum" in invert(text, "--verify", status=2).stderr
    assert invert(text, "-o", "report.xml", "--resume").stdout.count("task:") == 2
    assert (results("pion")["3"]["local"] == whole["3"]["local"]).all()
    assert invert(text, "--verify").stdout.count("verified:") == 3
    assert "other inputs" in refusal(text.replace("<three-point", '<three-point one-link="true"'), "--resume")


def test_a_gpu_copies_little_more_than_the_links():
    element = 'hadron="nucleon" separations="1" momentum-squared="4"'
    field = 'generate="unit" lattice="16 16 8 2"'
    text = job(field, element, at="0 0 0 0", ends=SHELL, tolerance=0.1).replace('mass="1"', 'mass="99"')
    invert(text, "-o", "report.xml", program=SIMULATED)
    copied = sum(int(report().findtext(f"Device/bytes_to_{end}")) for end in ("device", "host"))
    link_bytes = 4 * 9 * 16  # unit links are made on the device, but those of a file are copied there
    assert copied / (16 * 16 * 8 * 2) + link_bytes <= 1000


@pytest.mark.parametrize(
    "element, action, words",
    [
        ('hadron="pion" separations="3 0"', "", "separation 0 puts the sink on the source"),
        ('hadron="pion" separations="8"', "", "separation 8 puts the sink on the source"),
        ('hadron="pion" separations="11"', "", "longer than the lattice"),
        ('hadron="pion" separations="7"', 'boundary="1 1 1 0"', "crosses the boundary"),
        ('hadron="pion" separations="6"', 'open-time="true"', "open boundary"),
        (f'{PION} spins="z"', "", 'hadron="nucleon"'),
        (f'{NUCLEON} quarks="s"', "", '"s"'),
        (f'{NUCLEON} file="a.h5"/><three-point hadron="Nucleon" separations="2"', "", "its own name"),
        ('hadron="meson" separations="3"', "", "gamma"),
    ],
)
def test_a_bad_element_is_refused(gauge, element, action, words):
    assert words in refusal(job(gauge, element, action=action))


def test_a_spectrum_outside_the_report_needs_a_file(gauge):
    assert "would be lost" in refusal(job(gauge, rest='<spectrum report="false"/>'), "-o", "report.xml")


# ---- Chroma's dialect ----


def read_blocks(path):
    """The codes of the paths, and the correlators by [path, n, t]."""
    data, codes, values, at = Path(path).read_bytes(), [], [], 0
    for path_number in range(9):
        codes += struct.unpack_from(f">{min(path_number, 1)}h", data, at + 2)
        at += 4 if path_number else 2
        values.append([np.frombuffer(data, ">c8", SLICES, at + 6 + n * (6 + 8 * SLICES)) for n in range(16)])
        at += 16 * (6 + 8 * SLICES)
    assert struct.unpack(">Ihh", data[-8:]) == (zlib.crc32(data[:-8]), 0, 3)
    return codes, np.array(values)


FORWARD = cx.source(), cx.propagator(cx.clover(1, 1))
SEQUENTIAL = cx.propagator(cx.clover(1, 1), "seq", "open")


def test_a_staged_chroma_job_gives_the_short_dialects_numbers(gauge):
    stores = cx.file_task("QIO_WRITE", "open", "open.lime"), cx.file_task("QIO_WRITE", "prop", "prop.lime")
    invert(cx.job(gauge, *FORWARD, cx.seqsource(), *stores))
    reads = cx.file_task("QIO_READ", "open", "open.lime"), cx.file_task("QIO_READ", "prop", "prop.lime")
    second = cx.job(
        gauge, *reads, SEQUENTIAL, cx.building_blocks(), cx.building_blocks("back.bb", time_reverse=True)
    )
    invert(second)
    _, blocks = read_blocks("q+0+0+01.bb")
    codes, backward = read_blocks("back.bb")
    assert codes == [0, 1, 2, 7, 4, 5, 6, 3]
    assert (backward == np.repeat([-1, 1], 8)[:, None] * blocks[..., -np.arange(SLICES)]).all()

    assert "wrote:" not in invert(second, "--resume").stdout
    Path("back.bb").unlink()
    assert invert(second, "--resume").stdout.count("wrote:") == 1

    other = generate("other.lime", "4 4 4 8", sweeps=1, seed=2)
    assert "open.lime was made on another gauge field" in refusal(cx.job(other, reads[0], SEQUENTIAL))

    element = f'{NUCLEON} quarks="u" sink-momentum="-1 0 0" momenta="1 0 0" one-link="true"'
    shell = (
        '<sink name="s" type="shell" width="1.5" steps="4"><links type="stout" rho="0.1" steps="2"/></sink>'
    )
    invert(job(gauge, element, at="1 2 3 5").replace('<sink type="point" name="s"/>', shell))
    own = results("nucleon")["3-u-unpolarised"]
    for found, wanted in (blocks[0], own["local"]), (blocks[2], own["one_link"][1, 1]):
        assert np.abs(found - wanted[:, 0]).max() < 1e-6 * np.abs(wanted).max()


@pytest.mark.parametrize(
    "tasks, words",
    [
        ([cx.seqsource(t_sink=8)], "off the lattice"),
        ([cx.seqsource("pion")], "has 2 <elem>, and needs 1"),
        ([cx.seqsource("NUCL_U_UNPOLL")], 'did you mean "NUCL_U_UNPOL"'),
        ([cx.building_blocks(backward="prop")], "is not a sequential propagator"),
        ([cx.building_blocks(links_max=2)], "<links_max> 2 is not supported"),
        ([cx.seqsource(), SEQUENTIAL, cx.building_blocks("%s.bb")], "needs %c and %d"),
        ([cx.seqsource(), SEQUENTIAL, cx.building_blocks("job.xml")], "would replace"),
        ([cx.seqsource(), SEQUENTIAL, cx.building_blocks(), cx.building_blocks()], "would replace"),
        ([cx.seqsource(), SEQUENTIAL, cx.building_blocks("missing/a.bb")], "cannot write"),
    ],
)
def test_a_bad_chroma_task_is_refused(gauge, tasks, words):
    assert words in refusal(cx.job(gauge, *FORWARD, *tasks))


def loop_back():
    smear = cx.tags(version=6, Source=cx.tags(version=2, SourceType="POINT_SOURCE", j_decay=3))
    names = {
        "gauge_id": cx.GAUGE,
        "sink_ids": cx.listed("sink", "sink"),
        "seqprop_id": "seq",
        "gamma_insertion": 0,
    }
    return cx.task("SEQPROP_TEST", None, names, PropSourceSmear=smear)


def loop_back_values():
    return (float(report().findtext(f".//{tag}/re")) for tag in ("source_value", "twopt_sink"))


def test_the_loop_back_test_and_the_split_current_give_the_deltas_two_point_function(gauge):
    each = cx.tags(seqprop_id="seq", gamma_insertion=0)
    names = {
        "gauge_id": cx.GAUGE,
        "prop_id": "prop",
        "seqprops": cx.listed(each, each),
        "bar3ptfn_file": "b.dat",
    }
    currents = cx.task("BAR3PTFN", cx.tags(version=6, mom2_max=0), names)
    at_rest = cx.seqsource("DELTA_U_UNPOL", t_sink=7).replace("1 0 0", "0 0 0")
    sink = cx.sink("SHELL", cx.gaussian(cx.stout()))
    invert(cx.job(gauge, *FORWARD, sink, at_rest, SEQUENTIAL, loop_back(), currents), "-o", "report.xml")
    at_source, at_sink = loop_back_values()
    assert at_source == pytest.approx(at_sink, rel=1e-9, abs=0) and at_sink != 0

    # Gamma(8) is the ninth of each propagator's 16 matrices, and its split current follows the local one.
    parts = Path("b.dat").read_bytes().split(struct.pack(">5i", 20301, 3, 0, 0, 0))[1:]
    assert len(parts) == 2 * 16 and parts[8] == parts[16 + 8]
    split = np.frombuffer(parts[8], ">c8", SLICES, 4 + 8 * SLICES + 4)
    assert split[0].real - split[-1].real == pytest.approx(at_sink, rel=1e-5, abs=0)


def test_a_chroma_job_is_warned_of_a_sink_on_its_source(gauge):
    done = invert(cx.job(gauge, *FORWARD, cx.seqsource(t_sink=5)), "--dry-run")
    assert "<t_sink> is the source's slice" in done.stderr


@pytest.mark.parametrize(("kind", "props"), [("NUCL-NUCL_U", ["prop", "prop"]), ("NUCL-NUCL_D", ["prop"])])
def test_a_nucleon_with_a_symmetric_diquark_passes_the_loop_back_test(gauge, kind, props):
    spins = cx.tags(Projector=cx.tags(name="TmixedNegPar"), DiquarkSpin=cx.tags(name="Cgk", k=1))
    task = (
        cx.seqsource(kind, props, t_sink=7)
        .replace("<j_decay>", spins + "<j_decay>", 1)
        .replace("1 0 0", "0 0 0")
    )
    sink = cx.sink("SHELL", cx.gaussian(cx.stout()))
    done = invert(cx.job(gauge, *FORWARD, sink, task, SEQUENTIAL, loop_back()), "-o", "report.xml")
    assert "will differ from Chroma's" in done.stderr
    at_source, at_sink = loop_back_values()
    assert at_source == pytest.approx(at_sink, rel=1e-9, abs=0) and at_sink != 0
