"""Gauge files as other programs write them, and their conversion."""

import os
import struct
from pathlib import Path

import h5py
import numpy as np
import pytest
from formats import (
    ddalphaamg_file,
    ildg_file,
    lime_field,
    lime_file,
    lime_records,
    milc_file,
    nersc_file,
    openqcd_file,
    plaquette,
    random_links,
    scidac_checksum,
)
from programs import facts, invert, refusal, run, short_job


def info(*words, **options):
    return run("quiver-gauge", "info", *words, **options)


@pytest.mark.parametrize(
    ("make", "options", "accuracy"),
    [
        (nersc_file, {}, 1e-12),
        (nersc_file, {"rows": 2, "kind": ">c8", "FLOATING_POINT": None}, 1e-7),
        (nersc_file, {"kind": "<c16", "newline": "\r\n"}, 1e-12),
        (ildg_file, {"extra": b"\n"}, 1e-12),
        (ildg_file, {"rows": 2, "kind": ">c8"}, 1e-7),
        (milc_file, {"order": ">"}, 1e-7),
        (ddalphaamg_file, {}, 1e-12),
    ],
)
def test_gauge_files_of_other_writers_are_read(gauge, make, options, accuracy):
    links = lime_field(gauge)[:7, :3]  # odd extents will do for a plaquette
    Path("links").write_bytes(make(links, **options))
    done = info("links", ranks=3 if "rows" in options else 1)
    assert float(facts(done)["plaquette"]) == pytest.approx(plaquette(links), abs=accuracy)
    assert ("has no checksum" in done.stderr) == (make in (ildg_file, ddalphaamg_file))


def test_a_bare_ildg_file_needs_its_extents(gauge):
    Path("bare").write_bytes(lime_file({"ildg-binary-data": lime_field(gauge).tobytes()}))
    assert "must be given" in info("bare", status=2).stderr
    assert facts(info("bare", "--lattice", 4, 4, 4, 8))["plaquette"] == facts(info(gauge))["plaquette"]


@pytest.mark.parametrize(
    ("record", "text"),
    [
        ("xlf-info", "\n plaquette = 0.25\n trajectory nr = 1\n"),
        ("xlf-info", "<xlf-info><plaquette>2.5e-01</plaquette></xlf-info>"),
        ("scidac-record-xml", "<usqcdInfo><plaq>0.25</plaq></usqcdInfo>"),
        ("scidac-record-xml", "<usqcdInfo><plaq></plaq><linktr>0.25</linktr></usqcdInfo>"),
    ],
)
def test_a_stated_average_is_checked(gauge, record, text):
    Path("links").write_bytes(ildg_file(lime_field(gauge), before={record: text.encode()}))
    assert " 0.25, but the links give" in info("links", status=2).stderr


@pytest.mark.parametrize(("make", "name"), [(openqcd_file, "openQCD"), (ddalphaamg_file, "DDalphaAMG")])
def test_the_plaquette_tells_openqcd_from_ddalphaamg(gauge, make, name):
    opened = random_links((4, 8, 6, 4))
    opened[-1, ..., 27:] = 0
    for links, grid in (lime_field(gauge), [2, 1, 1, 2]), (opened, [1, 1, 2, 1]), (opened, [1, 3, 1, 1]):
        Path("links").write_bytes(make(links))
        job = '<invert><gauge file="links" reunitarise="true"/>'
        job += '<action type="wilson" mass="9" boundary="1 1 1 0"/>'
        job += '<source type="wall" slice="1"/><solver tolerance="0.5"/><output links="u.lime"/></invert>'
        invert(job, "-geom", *grid, "--overwrite", ranks=int(np.prod(grid)))
        assert abs(lime_field("u.lime") - links).max() < 1e-13
    assert facts(info("links"))["format"] == name
    whole = Path("links").read_bytes()
    for content, cause in (whole[:-8], "cut short"), (whole[:3000] + bytes(144) + whole[3144:], "plaquette"):
        Path("links").write_bytes(content)
        assert cause in info("links", status=2).stderr


def test_unit_links_need_their_format_named(gauge):
    Path("unit").write_bytes(openqcd_file(np.tile(np.eye(3).ravel(), (8, 6, 4, 4, 4))))
    assert "must be named" in info("unit", status=2).stderr
    assert facts(info("unit", "--format", "openqcd"))["lattice"] == "4 4 6 8"
    job = short_job("unit").replace("<gauge", '<gauge format="DDalphaAMG"')
    assert "with 6 4 4 8 sites each" in invert(job, "--dry-run").stdout
    assert "not in the format that was named" in info(gauge, "--format", "openqcd", status=2).stderr


def test_convert_keeps_every_bit_through_all_formats(gauge):
    links = lime_field(gauge)
    run("quiver-gauge", "convert", gauge, "u.h5", ranks=4)
    with h5py.File("u.h5") as file:
        data = file["links"]
        assert data.shape == (8, 4, 4, 4, 4, 3, 3) and np.array_equal(data[:].reshape(links.shape), links)
        assert [int(word, 16) for word in data.attrs["scidac_checksum"].split()] == scidac_checksum(
            data[:].tobytes(), 512
        )
        assert data.attrs["plaquette"] == pytest.approx(plaquette(links), abs=1e-14)
        assert b"<heatbath>" in data.attrs["record_xml"] and b"<format_version>1<" in data.attrs["file_xml"]
    run("quiver-gauge", "convert", "u.h5", "u", "--to", "nersc")
    header, data = Path("u").read_bytes().split(b"END_HEADER\n")
    assert data == links.tobytes() and b"FLOATING_POINT = IEEE64BIG" in header
    assert b"CHECKSUM = %08x" % np.frombuffer(data, ">u4").sum(dtype="u4") in header
    run("quiver-gauge", "convert", "u", "u.ildg", ranks=2)
    assert np.array_equal(lime_field("u.ildg"), links)
    assert {"ildg-format", "ildg-data-lfn"} < set(lime_records("u.ildg"))
    run("quiver-gauge", "convert", "u", "u.ildg", "--precision", "single", "--overwrite")
    assert np.array_equal(lime_field("u.ildg"), links.astype("c8"))

    assert "exists" in run("quiver-gauge", "convert", "u", "u.h5", status=2).stderr
    assert "replace the input" in run("quiver-gauge", "convert", "u", "./u", "--overwrite", status=2).stderr
    assert "no output file" in run("quiver-gauge", "convert", "u", status=2).stderr


def test_hdf5_links_as_h5py_writes_them(gauge):
    links = lime_field(gauge).astype(complex).reshape(8, 4, 4, 4, 4, 3, 3)

    def write(attributes=(), **dataset):
        with h5py.File("u.h5", "w") as file:
            file.create_dataset("links", **dataset).attrs.update(attributes)
        return "u.h5"

    sums = "{:x} {:x}".format(*scidac_checksum(links.tobytes(), 512))
    found = facts(info(write({"scidac_checksum": sums}, data=links, compression="gzip"), ranks=2))
    assert found["plaquette"] == facts(info(gauge))["plaquette"] and "verified" in found["checksum"]
    newer = {"file_xml": "<quiver><format_version>2</format_version></quiver>"}
    for cause, arguments in {
        "states the plaquette 0.25": {"attributes": {"plaquette": 0.25}, "data": links},
        'format version "2"': {"attributes": newer, "data": links},
        "is not little-endian complex": {"data": links.real},
        "cut short": {"shape": (999, 999, 999, 999, 4, 3, 3), "dtype": complex, "chunks": True},
    }.items():
        assert cause in info(write(**arguments), status=2).stderr


@pytest.mark.parametrize("kind", ["ildg", "hdf5"])
def test_any_path_will_do(gauge, kind):
    Path("d" * 200).mkdir()
    for path in "u", "a b:c", f"{'d' * 200}/{'u' * 190}":
        run("quiver-gauge", "convert", gauge, path, "--to", kind, ranks=2)
        assert "verified" in info(path).stdout
    assert "limit of 190 bytes" in run("quiver-gauge", "convert", gauge, "u" * 191, status=2).stderr


def test_links_beyond_4_gib_of_a_sparse_file(gauge):
    with Path("sparse").open("wb") as file:
        file.write(struct.pack(">IHHQ128s", 0x456789AB, 1, 0, 5 << 30, b"other"))
        file.seek(5 << 30, os.SEEK_CUR)
        file.write(gauge.read_bytes())
    assert facts(info("sparse", ranks=2)) == facts(info(gauge))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: lime_file({"a": b""}) * 10001, "over the limit of 10000 LIME records"),
        (lambda: lime_file({"scidac-record-xml": bytes(17 << 20)}), "over the limit of 16777216 bytes"),
        (lambda: b"BEGIN_HEADER\n" + b"A = b\n" * 200_000 + b"END_HEADER\n", "limit of 1048576 bytes"),
        (lambda: nersc_file(random_links((2, 2, 2, 2)), DIMENSION_1=16385), "from 1 to 16384"),
        (lambda: struct.pack("<4id", *[16384] * 4, 1.5) + bytes(576), "cut short"),
        (lambda: lime_file({"a": b""}).replace(b"\0\1", b"\0\2"), "no LIME record begins at byte 0"),
    ],
)
def test_limits_of_headers(content, cause):
    Path("links").write_bytes(content())
    assert cause in refusal(short_job("links"))
