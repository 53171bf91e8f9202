"""Chroma's tasks for files and housekeeping, and its other names for Wilson's and the clover action."""

import re
import shutil
import zlib
from pathlib import Path

import chroma_xml as cx
import numpy as np
import pytest
from chroma_xml import tags
from formats import lime_field, lime_file, lime_records, lime_sequence, matrices, openqcd_file, plaquette, tag
from programs import correlator, invert, refusal, report, run

LINKS = "Multi1dLatticeColorMatrix"
HEAVY = cx.clover(mass=2)
SOLVE = cx.source("SHELL", cx.gaussian()), cx.propagator(HEAVY)


def plaquettes():
    return [float(each.text) for each in report().iterfind("InlineObservables/elem/Plaquette/w_plaq")]


def test_housekeeping_changes_nothing(gauge):
    invert(cx.job(gauge, *SOLVE), "-o", "plain.xml")
    names = (
        "ERASE_MG_SUBSPACE",
        "ERASE_MG_PROTO_SUBSPACE",
        "ERASE_MG_PROTO_QPHIX_SUBSPACE",
        "LIST_NAMED_OBJECT",
    )
    invert(cx.job(gauge, *SOLVE, *(cx.task(name, None, {"object_id": "mg"}) for name in names)))
    assert correlator("XMLDAT") == correlator("plain.xml")


def test_the_housekeeping_of_a_published_job(shared):
    shutil.copytree(
        shared / "data/faults/housekeeping", ".", dirs_exist_ok=True, copy_function=shutil.copyfile
    )
    Path().chmod(0o700)
    run("invert", "job.xml")
    expected = [7.20992056e-01, 2.78736276e-02, 4.69495589e-03, 2.88113598e-02]
    assert correlator("XMLDAT") == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize(
    ("action", "prefixes"),
    [
        ("WILSON", ["UNPREC", "ILUPREC", "ILU2PREC", "EO3DPREC"]),
        ("CLOVER", ["ILUPREC", "ILU2PREC", "EO3DPREC"]),
    ],
)
def test_all_preconditionings_give_one_propagator(gauge, action, prefixes):
    names = [action, *(f"{prefix}_SPACE_CPREC_TIME_{action}" for prefix in prefixes)]
    solves = (cx.propagator(HEAVY.replace("CLOVER", name), name) for name in names)
    invert(cx.job(gauge, cx.source(), *solves), "-o", "report.xml")
    found = [each.text for each in report().iter("prop_corr")]
    assert found == found[:1] * len(names)


@pytest.mark.parametrize(
    ("kind", "place"), [("NERSC", {"file_volfmt": None}), ("HDF5", {"path": "/a", "obj_name": "u"})]
)
def test_links_are_written_and_read(gauge, kind, place):
    named = LINKS if kind == "HDF5" else None
    read = cx.file_task(f"{kind}_READ", "again", "links", named, **place), cx.plaquette("again")
    write = (
        cx.link_smear(cx.stout()),
        cx.plaquette("fat"),
        cx.file_task(f"{kind}_WRITE", "fat", "links", named, **place),
    )
    invert(cx.job(gauge, *write, *read), "-o", "report.xml")
    smeared, again = plaquettes()
    assert again == pytest.approx(smeared, abs=1e-14)
    assert [
        report().find(f".//{kind.lower()}_{verb}_named_obj/file_name").text for verb in ("read", "write")
    ] == ["links"] * 2
    invert(cx.job(gauge, *read), "-o", "report.xml", ranks=2)
    assert plaquettes() == [pytest.approx(smeared, abs=1e-14)]
    within = 'dataset="a/u"' if kind == "HDF5" else ""
    rest = '<action type="wilson" mass="9"/><source type="z2" seed="1"/>'
    invert(f'<invert><gauge file="links" links="any" {within}/>{rest}</invert>', "-o", "report.xml")
    assert float(report().findtext("Observables/w_plaq")) == pytest.approx(smeared, abs=1e-14)
    assert Path("links").read_bytes().startswith(b"BEGIN_HEADER" if kind == "NERSC" else b"\x89HDF")


def test_the_type_cern_is_openqcds_format(gauge):
    Path("links").write_bytes(openqcd_file(lime_field(gauge)))
    invert(cx.job("links", cx.plaquette()).replace("SZINQIO", "CERN"), "-o", "report.xml")
    assert plaquettes() == [pytest.approx(plaquette(lime_field(gauge)), abs=1e-13)]


def write_pairs(file, **more):
    parameters = tags(OutputFile=file, OutputVolfmt="SINGLEFILE", Precision="double")
    return cx.task("USQCD_WRITE_DD_PAIRS_PROP", parameters, {"prop_id": "prop", "gauge_id": cx.GAUGE}, **more)


def read_pairs(file, record=None, **more):
    names = {"source_id": "src", "prop_id": "prop"}
    return cx.task("USQCD_READ_DD_PAIRS_PROP", tags(InputFile=file, PropXML=record), names, **more)


def save(*names, prefix=""):
    return (cx.file_task("QIO_WRITE", name, prefix + name) for name in names)


@pytest.fixture
def pairs(gauge):
    invert(cx.job(gauge, *SOLVE, write_pairs("pairs", xml_file="w.xml"), *save("src", "prop")))
    return list(lime_sequence("pairs"))


def store(records):
    Path("pairs").write_bytes(b"".join(lime_file({kind: data}) for kind, data in records))


def test_usqcd_pairs_are_read_with_their_source(gauge, pairs):
    assert report("w.xml").tag == "USQCDWriteDDPairsProp"
    solved = correlator("XMLDAT")
    tasks = read_pairs("pairs", xml_file="r.xml"), cx.propagator(HEAVY, "again"), cx.sink(), cx.spectrum()
    invert(cx.job(gauge, *tasks, write_pairs("copy")))
    assert (
        correlator("r.xml") == correlator("XMLDAT") == solved
        and report("r.xml").find("source_corr") is not None
    )
    assert [each for each in lime_sequence("copy") if each[0] != "scidac-file-xml"] == pairs[:1] + pairs[2:]
    assert "prop is no USQCD propagator file" in refusal(cx.job(gauge, read_pairs("prop")))


def test_a_resumed_job_keeps_the_entry_of_its_pairs(gauge, pairs):
    text = cx.job(gauge, read_pairs("pairs"), *save("src", "prop", prefix="read-"))
    invert(text, "-o", "first.xml")
    for name in "src", "prop":
        Path(f"read-{name}").unlink()
        invert(text, "--resume", "-o", "report.xml")
        assert correlator() == correlator("first.xml") and len(report().findall(".//source_corr")) == 1
        assert np.array_equal(matrices(f"read-{name}"), matrices(name))


def on_slice(records, t):
    """As Chroma writes them, with each source on one time slice."""
    for at in range(2, len(records), 8):
        (_, private), _, (_, data), (_, checksum) = records[at : at + 4]
        bounds = tags(hyperlower=f"0 0 0 {t} ", hyperupper=f"3 3 3 {t} ").encode()
        records[at] = records[at][0], private.replace(b"<datatype>", bounds + b"<datatype>")
        records[at + 2] = records[at + 2][0], data[t * 64 * 192 : (t + 1) * 64 * 192]
        for name, modulus in ("suma", 29), ("sumb", 31):
            word = 0
            for n in range(t * 64, (t + 1) * 64):
                crc = zlib.crc32(data[n * 192 : (n + 1) * 192]) << n % modulus
                word ^= (crc | crc >> 32) & 0xFFFFFFFF
            checksum = checksum.replace(
                f"<{name}>{tag(checksum, name)}".encode(), f"<{name}>{word:x}".encode()
            )
        records[at + 3] = records[at + 3][0], checksum
    return records


def test_usqcd_sources_on_one_slice_and_a_record_from_the_job(gauge, pairs):
    record = lime_records("prop")["scidac-record-xml"].decode().strip("\0").split("?>")[1]
    pairs[1] = pairs[1][0], b"<usqcdPropFile><info/></usqcdPropFile>"
    store(on_slice(pairs, 5))
    tasks = read_pairs("pairs", record), cx.sink(), *save("src", "prop", prefix="read-")
    invert(cx.job(gauge, *tasks), "-geom", 2, 1, 1, 1, ranks=2)
    for name in "src", "prop":
        assert np.array_equal(matrices(f"read-{name}"), matrices(name))
    pairs[4] = pairs[4][0], b"\1" + pairs[4][1][1:]
    store(pairs)
    assert "the source of column 0 fails its checksum" in refusal(cx.job(gauge, read_pairs("pairs")), ranks=2)


@pytest.mark.parametrize(
    ("chosen", "stated"), [(None, []), ("lattice", [b"<stop>lattice"]), ("slices", [b"<EachTimeSlice>true"])]
)
def test_a_solver_may_choose_when_to_stop(gauge, chosen, stated):
    solve = cx.propagator(HEAVY).replace("</InvertParam>", tags(stop=chosen) + "</InvertParam>")
    invert(cx.job(gauge, cx.source(), solve.replace("1e-13", "1e-6"), *save("prop")))
    assert re.findall(rb"<(?:stop|EachTimeSlice)>\w+", lime_records("prop")["scidac-record-xml"]) == stated


def test_the_xml_file_of_pairs_replaces_no_other_file(gauge):
    assert "would replace another output" in refusal(cx.job(gauge, *SOLVE, write_pairs("x", xml_file="x")))


def test_a_solve_may_miss_its_tolerance_by_the_jobs_factor(gauge):
    def job(factor):
        solver = tags(invType="QUDA_CLOVER_INVERTER", RsdTarget=1e-17, MaxIter=200, SolverType="BICGSTAB")
        solve = cx.propagator(HEAVY).replace(cx.SOLVER, solver + tags(RsdToleranceFactor=factor))
        return cx.job(gauge, cx.source(), solve, *save("prop"))

    invert(cx.job(gauge, cx.source(), cx.propagator(HEAVY)), "-o", "met.xml")
    invert(job(1.1), status=3)
    assert "RsdToleranceFactor allows" in invert(job(1000), "-o", "report.xml").stderr
    assert correlator() == pytest.approx(correlator("met.xml"), rel=1e-7)
    invert(job(1000), "--verify")


def test_a_tolerance_just_below_rounding_passes_with_a_warning(gauge):
    job = cx.job(gauge, cx.source(), cx.propagator(HEAVY))
    assert "rounding of double precision allows" in invert(job.replace("1e-13", "5e-17")).stderr
    invert(job.replace("1e-13", "1e-20"), status=3)


@pytest.mark.parametrize("path", ["/a/b/", "a/b", "//a/./b"])
def test_an_hdf5_object_is_one_however_its_path_is_spelt(gauge, path):
    def task(verb, name, path):
        return cx.file_task(verb, name, "links.h5", "Multi1dLatticeColorMatrix", path=path, obj_name="u")

    write = task("HDF5_WRITE", cx.GAUGE, "/a/b")
    assert "would replace" in refusal(cx.job(gauge, write, task("HDF5_WRITE", cx.GAUGE, path)))
    invert(cx.job(gauge, write, task("HDF5_READ", "u", path), cx.plaquette("u")), "-o", "report.xml")
    assert len({each.text for each in report().iter("w_plaq")}) == 1
