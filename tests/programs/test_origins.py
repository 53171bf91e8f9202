"""A propagator is used only with the gauge field that it was made on."""

import re
from pathlib import Path

import chroma_xml as cx
import numpy as np
import pytest
from chroma_xml import tags
from formats import lime_field, lime_file, lime_records, milc_file, nersc_file, plaquette
from programs import generate, invert, refusal, report, run

LATTICE = "4 4 2 4"
SOLVE = '<action type="wilson" mass="1"/><solver tolerance="1e-3"/>'
POINT = '<source type="point" at="0 0 0 0"/>'
SHELL = 'type="shell" width="1" steps="2"'
STOUT = '<links type="stout" rho="0.1" steps="{}"/>'
MISMATCH = "was made on another gauge field"


def job(field, *elements):
    how = "pattern" if "*" in field else "file"
    return f'<invert><gauge {how}="{field}"/>\n' + "\n".join(elements) + "</invert>"


def staged(field, file="prop.lime"):
    return job(
        field, f'<propagator file="{file}"/><sink {SHELL}/><spectrum baryons="none" file="{{cfg}}.s.h5"/>'
    )


def warnings(text, **options):
    done = invert(text, "-o", "report.xml", "--backend", "scalar", "--overwrite", **options)
    return [line for line in done.stderr.splitlines() if "made on" in line]


def pion():
    return [float(each.text) for each in report().iterfind(".//elem[gamma_value='15']//re")]


def solve(field, file="prop.lime"):
    invert(job(field, SOLVE, POINT, f'<output propagator="{file}"/>'), "--overwrite")


def with_record(path, change):
    records = lime_records(path)
    records["scidac-record-xml"] = change(records["scidac-record-xml"].decode()).encode()
    Path(path).write_bytes(lime_file(records))


def without_fingerprint(xml):
    return re.sub("<Config_info [^>]*>", "<Config_info>", xml)


def as_chroma_wrote_it(path, config=None):
    with_record(
        path, lambda xml: re.sub("<GaugeFile>.*</GaugeFile>", "", without_fingerprint(xml), flags=re.S)
    )
    if config:
        with_record(
            path, lambda xml: re.sub("(?<=<Config_info>).*(?=</Config_info>)", config, xml, flags=re.S)
        )


@pytest.fixture(scope="session")
def made_fields(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fields")
    for name, sweeps, seed in ("a", 10, 1), ("b", 10, 2), ("next", 11, 1):
        links = lime_field(generate(folder / f"{name}.lime", LATTICE, sweeps=sweeps, seed=seed))
        (folder / f"{name}.nersc").write_bytes(nersc_file(links))
    solve_on_a = job(str(folder / "a.lime"), SOLVE, POINT, f'<output propagator="{folder}/prop.lime"/>')
    (folder / "job.xml").write_text(solve_on_a)
    run("invert", folder / "job.xml")
    return folder


@pytest.fixture(autouse=True)
def fields(made_fields, in_scratch_folder):
    """a.lime, b.lime and next.lime, which is a sweep after a; each as NERSC too; and prop.lime on a."""
    for path in made_fields.iterdir():
        Path(path.name).write_bytes(path.read_bytes())


@pytest.mark.parametrize(("other", "ranks"), [("b.lime", 1), ("b.nersc", 2), ("next.nersc", 1)])
def test_another_field_is_refused(other, ranks):
    assert refusal(staged(other), ranks=ranks).endswith(f"job.xml:2: prop.lime {MISMATCH} than {other}")


def test_another_field_is_refused_by_a_sink_on_smeared_links():
    text = staged("b.nersc").replace(f"<sink {SHELL}/>", f"<sink {SHELL}>{STOUT.format(1)}</sink>")
    assert refusal(text).endswith(f"job.xml:2: prop.lime {MISMATCH} than b.nersc")


def test_the_same_field_in_another_gauge_is_refused():
    links = lime_field("a.lime").reshape(4, 2, 4, 4, 4, 3, 3)
    random = np.random.default_rng(1).normal(size=(4, 2, 4, 4, 3, 6)).view(complex)
    g = np.linalg.qr(random)[0]
    g /= np.linalg.det(g)[..., None, None] ** (1 / 3)
    turned = [g @ links[..., mu, :, :] @ np.roll(g, -1, 3 - mu).conj().swapaxes(-1, -2) for mu in range(4)]
    Path("fixed").write_bytes(nersc_file(np.stack(turned, axis=4)))
    assert MISMATCH in refusal(staged("fixed"))


def test_fields_with_one_record_are_told_apart():
    for name in "a.lime", "b.lime":
        with_record(name, lambda _: "<info>links</info>")
    solve("a.lime")
    assert MISMATCH in refusal(staged("b.lime"))
    as_chroma_wrote_it("prop.lime")
    assert "cannot tell" in warnings(staged("b.lime"))[0]


def test_converted_copies_give_the_same_result_in_silence():
    assert not warnings(staged("a.lime"))
    right, links = pion(), lime_field("a.lime")
    Path("a.milc").write_bytes(milc_file(links))
    Path("short").write_bytes(nersc_file(links, rows=2, kind=">c8"))
    for copy, ranks in ("a.milc", 1), ("short", 2):
        assert not warnings(staged(copy), ranks=ranks)
        assert pion() == pytest.approx(right, rel=1e-5)


@pytest.mark.parametrize("steps", [1, 60])
def test_smeared_copies_serve_both_ways(steps):
    action = f'<action type="wilson" mass="1">{STOUT.format(steps)}</action><solver tolerance="0.1"/>'
    invert(job("a.lime", action, POINT, '<output links="fat.lime"/><output links="fat.nersc"/>'))
    assert not warnings(staged("fat.lime"))
    assert "cannot tell" in warnings(staged("fat.nersc"))[0]
    solve("fat.lime")
    assert not warnings(staged("a.lime"))
    assert MISMATCH in refusal(staged("b.nersc"))


def test_currents_need_the_links_of_the_solve():
    def currents(field, *elements):
        return job(field, *(elements or ['<propagator file="prop.lime"/>']), '<spectrum currents="true"/>')

    def measured(text):
        warnings(text)
        return [each.text for each in report().iterfind(".//vector_current")]

    def is_refused(field):
        return "the currents need the links of the solve" in refusal(currents(field), "-o", "report.xml")

    action = f'<action type="wilson" mass="1">{STOUT.format(2)}</action><solver tolerance="0.1"/>'
    files = [f'<output links="fat.{suffix}"/>' for suffix in ("lime", "h5", "nersc")]
    right = measured(currents("a.lime", action, POINT, '<output propagator="prop.lime"/>', *files))
    assert right and measured(currents("fat.lime")) == measured(currents("fat.h5")) == right
    assert is_refused("a.lime")
    with_record("prop.lime", lambda xml: re.sub("<SmearedLinks>.*</SmearedLinks>", "", xml, flags=re.S))
    assert is_refused("a.lime") and measured(currents("fat.lime")) == right  # as 1.0.0 wrote it

    solve("fat.nersc")  # which has no record of its smearing
    assert is_refused("a.lime") and measured(currents("fat.nersc"))
    solve("a.lime")
    assert is_refused("fat.lime") and is_refused("fat.nersc") and measured(currents("a.nersc"))
    state = tags(Name="STOUT_FERM_STATE", rho=0.1, n_smear=1)
    with_record("prop.lime", lambda xml: xml.replace(tags(Name="SIMPLE_FERM_STATE"), state))
    assert is_refused("a.lime")


def test_a_forgotten_cfg_is_refused():
    solve("*.nersc", "on-{cfg}.h5")
    assert not warnings(staged("*.nersc", "on-{cfg}.h5"))
    assert "its name needs {cfg}" in refusal(staged("[ab]*.lime"), "--dry-run", "--overwrite")
    assert "its name needs {cfg}" in refusal(staged("*.nersc", "on-a.h5"), "--overwrite")
    as_chroma_wrote_it("prop.lime")
    assert "its name needs {cfg}" in refusal(staged("*.nersc"), "--dry-run", "--overwrite")


def test_a_record_without_a_fingerprint_tells_what_it_can():
    with_record("prop.lime", without_fingerprint)
    with_record("a.lime", lambda _: "<renamed/>")
    assert not warnings(staged("a.lime"))  # by its checksum
    as_chroma_wrote_it("prop.lime")
    assert MISMATCH in refusal(staged("b.lime"), "--dry-run")
    assert len(warnings(staged("a.nersc"))) == 1
    as_chroma_wrote_it("prop.lime", tags(NERSC=tags(w_plaq=f"{plaquette(lime_field('a.lime')):.6f}")))
    assert not warnings(staged("a.nersc"))
    assert MISMATCH in refusal(staged("b.nersc"))


def test_sources_that_depend_on_links_are_checked():
    def solve_for(file, field="b.nersc"):
        return job(field, SOLVE, f'<source type="file" file="{file}"/>')

    sources = POINT, f'<source {SHELL} at="0 0 0 0"/>'
    invert(job("a.lime", SOLVE, *sources, '<output source="source{source}.h5"/>'))
    assert not warnings(solve_for("source1.h5")) + warnings(solve_for("source2.h5", "a.nersc"))
    for file in "source2.h5", "prop.lime":
        assert f"{file} {MISMATCH}" in refusal(solve_for(file))


def chroma(field, *tasks):
    return cx.job(field, *tasks, lattice=LATTICE)


def test_every_file_and_field_of_a_chroma_job_is_checked():
    solve("b.lime", "other.lime")
    both = cx.file_task("QIO_READ", "prop", "prop.lime"), cx.file_task("QIO_READ", "other", "other.lime")
    second = cx.file_task("QIO_READ", "b", "b.nersc", "Multi1dLatticeColorMatrix")
    sinks = cx.sink(), cx.sink(name="second", prop="other", gauge="b")
    assert not warnings(chroma("a.lime", *both, second, *sinks, cx.spectrum()))
    wrong = cx.spectrum(("sink", "second"))
    assert f"other.lime {MISMATCH}" in refusal(chroma("a.lime", *both, second, *sinks, wrong))
    solved_here = cx.source(at="0 0 0 0"), cx.propagator(), second, cx.sink("SHELL", cx.gaussian(), gauge="b")
    assert f'"prop" {MISMATCH} than b.nersc' in invert(chroma("a.lime", *solved_here), status=2).stderr


def test_unit_links_may_stand_in_where_no_links_are_used():
    def on_unit_links(*tasks):
        return chroma("", cx.file_task("QIO_READ", "prop", "prop.lime"), *tasks).replace("SZINQIO", "UNIT")

    assert MISMATCH in refusal(on_unit_links(cx.sink("SHELL", cx.gaussian())))
    assert MISMATCH in refusal(on_unit_links(cx.sink(), cx.spectrum(currents=True)))
    assert len(warnings(on_unit_links(cx.sink(), cx.spectrum(), cx.file_task("QIO_WRITE", "sink", "x")))) == 1
    contraction = '<propagator file="x"/><spectrum/>'
    assert not warnings(job("a.nersc", contraction))
    assert MISMATCH in refusal(job("b.lime", contraction))


def test_chromas_own_propagator(shared):
    data = shared / "data/chroma"
    file = data / "p01_wilson_kappa.prop.lime"
    assert MISMATCH in refusal(staged(str(data / "weak_4x4x4x8.lime"), file))
    assert not warnings(staged(str(data / "cfgA_4x4x4x8_single.lime"), file))
    assert len(warnings(staged(str(data / "cfgA_4x4x4x8.nersc"), file))) == 1
