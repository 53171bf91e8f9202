"""Sound files with odd headers are read, and a file that cannot be used is refused for its real cause."""

import gzip
import os
import re
import struct
from pathlib import Path

import h5py
import numpy as np
import pytest
from formats import (
    checksum_record,
    ildg_file,
    lime_field,
    lime_file,
    lime_records,
    matrices,
    milc_file,
    nersc_file,
    openqcd_file,
    plaquette,
    random_links,
)
from programs import facts, info, invert, refusal, run, short_job


@pytest.fixture
def links(gauge):
    return lime_field(gauge)


def assert_read(done, links, accuracy=1e-12):
    assert facts(done)["lattice"] == "{3} {2} {1} {0}".format(*links.shape)
    assert float(facts(done)["plaquette"]) == pytest.approx(plaquette(links), abs=accuracy)


def grid_format(*extents):
    elements = "".join(f"\n    <elem>{extent}</elem>" for extent in extents)
    xml = f"<FieldMetaData><dimension>{elements}</dimension><boundary><elem>PERIODIC</elem></boundary>"
    return {"grid-format": f"{xml}<plaquette>0</plaquette></FieldMetaData>".encode()}


def test_a_checkpoint_of_grid_states_its_extents(links):
    data = {"ildg-binary-data": links.tobytes()}
    assert_read(info(lime_file(grid_format(4, 4, 4, 8) | data)), links)
    assert "is 4 4 4 8, not the 4 4 8 4" in info(None, "--lattice", 4, 4, 8, 4, status=2).stderr
    assert "four extents" in info(lime_file(grid_format(2, 4, 4, 4, 4) | data), status=2).stderr
    at_odds = ildg_file(links, before=grid_format(8, 4, 4, 4))
    assert "extents 4 4 4 8, but an earlier record 8 4 4 4" in info(at_odds, status=2).stderr


def test_the_extents_of_a_bare_file_must_be_in_the_right_order(links):
    Path("links").write_bytes(lime_file({"ildg-binary-data": links.astype(">c8").tobytes()}))
    for extents in "8 4 4 4", "4 4 8 4":
        message = info(None, "--lattice", *extents.split(), status=2).stderr
        assert f"given {extents} seem to scramble" in message and "while 4 4 4 8" in message
    hot = random_links((8, 2, 6, 4))  # all orders give it much the same plaquette
    assert_read(
        info(lime_file({"ildg-binary-data": hot.astype(">c16").tobytes()}), "--lattice", 4, 6, 2, 8), hot
    )


def test_a_good_checksum_overrules_the_plaquette_of_xlf_info(links):
    stale = ildg_file(links, before={"xlf-info": b"plaquette = 0.51\n trajectory nr = 7\n"})
    done = info(stale + lime_file({"scidac-checksum": checksum_record(links.tobytes(), 512)}), ranks=2)
    assert_read(done, links)
    assert done.stderr.count("warning: links states the plaquette 0.51") == 1
    wrong = stale + lime_file({"scidac-checksum": b"<suma>1</suma><sumb>2</sumb>"})
    assert "states the checksum" in info(wrong, status=2).stderr


@pytest.mark.parametrize("kind", ["<c16", ">c16", "<c8", ">c8"])
def test_a_nersc_file_need_not_state_its_byte_order(links, kind):
    content = nersc_file(links, kind=kind, FLOATING_POINT=f"IEEE{4 * int(kind[2:])}")
    done = info(content)
    assert_read(done, links, 1e-12 if "16" in kind else 1e-7)
    assert ("big" in facts(done)["storage"]) == (kind[0] == ">") and "verified" in facts(done)["checksum"]
    assert "checksum" in info(content[:-1] + bytes([content[-1] ^ 1]), status=2).stderr


def test_a_false_byte_order_is_named(links):
    content = nersc_file(links, kind="<c16", FLOATING_POINT="IEEE64BIG")
    assert "numbers are little-endian" in info(content, status=2).stderr


def test_zeros_in_a_header_are_placeholders(links):
    done = info(nersc_file(links, CHECKSUM=0, LINK_TRACE="0.0", PLAQUETTE=0))
    assert_read(done, links)
    assert "has no checksum" in done.stderr
    record = {"scidac-record-xml": b"<usqcdInfo><plaq>0</plaq><linktr>0</linktr></usqcdInfo>"}
    assert_read(info(ildg_file(links, before=record)), links)


def test_a_checksum_that_really_is_zero_counts():
    flags = "--lattice 4 4 8 8 --beta 6 --sweeps 0 --seed 1 --to nersc links"
    run("quiver-gauge", "generate", *flags.split())
    assert facts(info(None))["checksum"] == "00000000, verified"


def test_line_ends_may_follow_the_data(links):
    for content in nersc_file(links, rows=2, kind=">c8") + b"\n", milc_file(links) + b"\r\n":
        assert_read(info(content), links, 1e-7)
    assert "bytes of data" in info(nersc_file(links) + b"more\n", status=2).stderr


@pytest.mark.parametrize("order", "<>")
def test_milcs_older_headers(links, order):
    before_5 = struct.pack(order + "5i2f", 0xE7DA, 4, 4, 4, 8, 5.9, 0.01)
    of_1996 = struct.pack(order + "8i200si2f", 0xD12A, 4, 4, 4, 8, 244, 0, 5, b"test", 2, 5.9, 0.01)
    for header in before_5, of_1996:
        assert_read(info(header + links.astype(order + "c8").tobytes()), links, 1e-7)


@pytest.mark.parametrize(("precision", "kind"), [("double", ">c16"), ("single", ">c8")])
def test_a_nersc_header_has_twelve_digits_of_the_stored_links(precision, kind):
    centre = np.exp(2j * np.pi / 3 * np.random.default_rng(3).integers(3, size=(8, 4, 4, 4, 4, 1)))
    Path("hot").write_bytes(nersc_file(centre * random_links((8, 4, 4, 4)).reshape(8, 4, 4, 4, 4, 9)))
    run("quiver-gauge", "convert", "hot", "u.nersc", "--precision", precision)
    header, data = Path("u.nersc").read_bytes().split(b"END_HEADER\n")
    stored = np.frombuffer(data, kind).astype(complex).reshape(8, 4, 4, 4, 4, 3, 3)
    trace = np.einsum("...ii", stored).real.mean() / 3
    for key, value in (b"LINK_TRACE", trace), (b"PLAQUETTE", plaquette(stored)):
        assert abs(value) < 0.01
        assert float(re.search(key + rb" = (.*)", header)[1]) == pytest.approx(value, rel=1e-11, abs=0)


@pytest.mark.parametrize("slices", [8, 64])
def test_openqcds_schroedinger_boundaries_are_named(links, slices):
    """The boundary at the time T is taken to equal the first slice. Its plaquettes are counted as 1."""
    field = np.tile(links, (slices // 8, 1, 1, 1, 1))
    content = openqcd_file(field)
    content = content[:16] + struct.pack("<d", 3 * (plaquette(field) + 0.5 / slices)) + content[24:]
    for flags in [], ["--format", "openqcd"]:
        message = info(content, *flags, status=2).stderr
        assert "it has the boundaries of the Schroedinger functional" in message and "corrupt" not in message


def test_a_field_in_several_files_is_named(gauge):
    records = lime_records(gauge)
    first = records["scidac-private-file-xml"].replace(b"<volfmt>0", b"<volfmt>2")
    Path("u.vol0000").write_bytes(lime_file(records | {"scidac-private-file-xml": first}))
    Path("u.vol0001").write_bytes(lime_file({"scidac-sitelist": bytes(8), "scidac-binary-data": bytes(1152)}))
    Path("vol0000").mkdir()
    Path("vol0000/v").touch()
    for name in "u", "u.vol0000", "u.vol0001", "v":
        assert "stored in several files" in refusal(short_job(name))


def test_a_packed_file_is_named(gauge):
    assert "compressed by gzip" in info(gzip.compress(gauge.read_bytes()), status=2).stderr
    assert "Git LFS" in info(b"version https://git-lfs.github.com/spec/v1\n", status=2).stderr


def add_as_lalibe(file, name, links, kind="<c16"):
    data = links.astype(kind).reshape(*links.shape[:4], 4, 3, 3)
    dataset = file.create_dataset(name, data.shape[:5], np.dtype((kind, (3, 3))), chunks=(2, 4, 4, 4, 4))
    dataset.id.write(h5py.h5s.ALL, h5py.h5s.ALL, data, dataset.id.get_type())
    dataset.attrs["record_xml"] = np.bytes_("<gauge/>")


def test_lalibes_links_in_hdf5(links):
    with h5py.File("links", "w") as file:
        add_as_lalibe(file, "cfg/u", links)
        file["other"] = np.arange(3)
    assert_read(info(None, ranks=2), links)
    with h5py.File("links", "a") as file:
        add_as_lalibe(file, "half", links[:4], "<c8")
        add_as_lalibe(file, "qlua", links, ">c16")
    assert "one of its 2 fields must be named: cfg/u, half" in info(None, status=2).stderr
    assert_read(info(None, "--dataset", "half"), links[:4], 1e-7)
    assert "Qlua" in info(None, "--dataset", "qlua", status=2).stderr
    assert 'no dataset "links"' in info(None, "--dataset", "links", status=2).stderr


def job_with_source(gauge, output):
    source = '<source type="file" file="source.h5"/>'
    return re.sub("<source.*", source, short_job(gauge, output=output)).replace("1e-12", "1e-3")


@pytest.mark.parametrize(("name", "kind", "ranks"), [("propagator", "<c16", 2), ("my/source", ">c8", 1)])
def test_a_plain_array_is_a_source(gauge, name, kind, ranks):
    normal = np.random.default_rng(2).normal(size=(2, 8, 4, 4, 4, 4, 4, 3, 3))
    source = (normal[0] + 1j * normal[1]).astype(kind)
    with h5py.File("source.h5", "w") as file:
        file[name] = source
    invert(job_with_source(gauge, 'source="copy.lime"/><output propagator="prop.lime"'), ranks=ranks)
    assert np.array_equal(matrices("copy.lime"), source)


def test_a_source_may_be_stored_only_where_it_is_not_zero(gauge):
    with h5py.File("source.h5", "w") as file:
        data = file.create_dataset(
            "propagator", (8, 4, 4, 4, 4, 4, 3, 3), complex, chunks=(1,) * 4 + (4, 4, 3, 3)
        )
        data[5, 3, 2, 1] = np.einsum("ab,ij->abij", np.eye(4, dtype=complex), np.eye(3))
    invert(job_with_source(gauge, 'propagator="ours.lime"'), ranks=2)
    invert(short_job(gauge).replace("1e-12", "1e-3"), ranks=2)
    assert np.array_equal(matrices("ours.lime"), matrices("prop.lime"))


def test_an_array_that_is_no_source_is_described(gauge):
    for shape, kind, cause in [
        ((8, 4, 4, 4, 12, 12), complex, "it has the shape (8, 4, 4, 4, 12, 12)"),
        ((8, 4, 4, 4, 4, 4, 3, 3), float, "its numbers are not complex"),
    ]:
        with h5py.File("source.h5", "w") as file:
            file["propagator"] = np.ones(shape, kind)
        assert cause in refusal(job_with_source(gauge, 'propagator="prop.lime"'))


def test_a_compression_that_only_h5py_has_is_named(gauge):
    with h5py.File("source.h5", "w") as file:
        file.create_dataset("propagator", data=np.ones((8, 4, 4, 4, 4, 4, 3, 3), complex), compression="lzf")
    environment = {**os.environ, "HDF5_PLUGIN_PRELOAD": "::"}  # no plug-ins
    job = job_with_source(gauge, 'propagator="prop.lime"')
    assert 'compressed with "lzf"' in refusal(job, ranks=2, env=environment)
