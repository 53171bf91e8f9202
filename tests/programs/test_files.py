"""What the programs write, read apart from them; and the reverse."""

import os
import resource
import signal
import xml.etree.ElementTree as ET
from pathlib import Path

import h5py
import numpy as np
import pytest
from formats import hdf5_field, lime_field, lime_file, lime_records, nersc_file, plaquette
from programs import chroma_job, facts, generate, invert, refusal, run, short_job, write_task


@pytest.mark.parametrize("ranks", [1, 2])
def test_lime_and_hdf5_hold_the_same_numbers_in_both_precisions(gauge, ranks):
    outputs = [
        '"d.lime"',
        '"d.h5"',
        '"s.lime" precision="single"',
        '"s.out" precision="single" format="hdf5"',
    ]
    for output in outputs:
        grid = ["-geom", ranks, 1, 1, 1]
        invert(short_job(gauge, output=f"propagator={output}").replace("1e-12", "1e-5"), *grid, ranks=ranks)
    double = lime_field("d.lime")
    assert double.shape == (8, 4, 4, 4, 144) and double.itemsize == 16
    at_source = double[5, 3, 2, 1].reshape(4, 4, 3, 3).transpose(0, 2, 1, 3).reshape(12, 12)
    assert abs(at_source - np.eye(12) / 4).max() < 0.1
    assert np.array_equal(hdf5_field("d.h5"), double)
    assert np.array_equal(lime_field("s.lime"), double.astype("c8"))
    assert np.array_equal(hdf5_field("s.out"), double.astype("c8"))

    records = lime_records("d.lime")
    with h5py.File("d.h5") as file:
        assert file["propagator"].attrs["record_xml"] == records["scidac-record-xml"].rstrip(b"\0")
    record = ET.fromstring(records["scidac-record-xml"].rstrip(b"\0"))
    assert record.findtext("ForwardProp/FermionAction/FermState/FermionBC/boundary") == "1 1 1 -1"
    assert record.findtext("PropSource/Source/t_srce") == "1 2 3 5"
    assert b"<format_version>1<" in records["scidac-file-xml"]
    assert sorted(os.listdir()) == ["d.h5", "d.lime", "job.xml", "s.lime", "s.out"]


def test_a_chroma_job_writes_its_source_and_its_gauge_field(gauge):
    Path("src.lime").write_text("Chroma replaces files")
    invert(
        chroma_job(
            gauge, write_task("src"), write_task("default_gauge_field", "Multi1dLatticeColorMatrixF", "u")
        )
    )
    assert abs(lime_field("src.lime")).sum() == 12
    assert np.array_equal(lime_field("u"), lime_field(gauge).astype("c8"))


def test_generate_is_repeatable_on_any_ranks_and_follows_its_seed(gauge):
    links = lime_field(gauge)
    assert np.array_equal(lime_field(generate("two.lime", "4 4 4 8", ranks=2)), links)
    assert not np.allclose(lime_field(generate("other.lime", "4 4 4 8", seed=2)), links)
    assert abs(np.linalg.det(links.reshape(-1, 3, 3)) - 1).max() < 1e-13


def ildg_file(links, rows=3, kind=">c16", extra=b""):
    extents = "".join(f"<l{axis}> {links.shape[3 - mu]} </l{axis}>" for mu, axis in enumerate("xyzt"))
    header = f'\n<ildgFormat a="><rows>{rows}</rows><precision>{4 * int(kind[2:])}</precision>{extents}\0'
    data = links.reshape(-1, 3, 3)[:, :rows].astype(kind).tobytes()
    return lime_file({"unknown": b"x", "ildg-format": header.encode(), "ildg-binary-data": data}) + extra


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (nersc_file, {}),
        (nersc_file, {"rows": 2, "kind": ">c8", "FLOATING_POINT": None}),
        (nersc_file, {"kind": "<c16", "newline": "\r\n"}),
        (ildg_file, {"extra": b"\n"}),
        (ildg_file, {"rows": 2, "kind": ">c8"}),
    ],
)
def test_gauge_files_of_other_writers_are_read(gauge, make, options):
    links = lime_field(gauge)[:7, :3]  # odd extents will do for a plaquette
    Path("links").write_bytes(make(links, **options))
    done = run("quiver-gauge", "info", "links", ranks=3 if "rows" in options else 1)
    accuracy = 1e-7 if options.get("kind") == ">c8" else 1e-12
    assert float(facts(done)["plaquette"]) == pytest.approx(plaquette(links), abs=accuracy)
    assert ("has no checksum" in done.stderr) == (make is ildg_file)


def test_a_bare_ildg_file_needs_its_extents(gauge):
    Path("bare").write_bytes(lime_file({"ildg-binary-data": lime_field(gauge).tobytes()}))
    assert "must be given" in run("quiver-gauge", "info", "bare", status=2).stderr
    found = facts(run("quiver-gauge", "info", "bare", "--lattice", 4, 4, 4, 8))
    assert found["plaquette"] == facts(run("quiver-gauge", "info", gauge))["plaquette"]


@pytest.mark.parametrize("name", ["prop.lime", "prop.h5"])
def test_a_failed_write_exits_1_and_leaves_the_old_file(gauge, name):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    Path(name).write_text("earlier work")
    job = short_job(gauge, output=f'propagator="{name}"').replace("1e-12", "1e-2")
    assert f"{name}: cannot write" in refusal(job, "--overwrite", status=1, preexec_fn=limit_file_size)
    assert Path(name).read_text() == "earlier work"
