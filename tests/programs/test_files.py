"""What the programs write, read apart from them."""

import os
import re
import resource
import shutil
import subprocess
import time
import xml.etree.ElementTree as ET
from pathlib import Path

import h5py
import numpy as np
import pytest
from formats import hdf5_field, lime_field, lime_records, lime_sequence, matrices, scidac_checksum, tag
from programs import (
    BUILD,
    chroma_job,
    generate,
    invert,
    propagator_task,
    refusal,
    report,
    run,
    short_job,
    write_task,
)
from stepping import held_at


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


def test_usqcd_pairs_hold_each_source_and_its_solution(gauge):
    pairs = """<elem><Name>USQCD_WRITE_DD_PAIRS_PROP</Name><Param><OutputFile>pairs</OutputFile>
        <OutputVolfmt>SINGLEFILE</OutputVolfmt><Precision>single</Precision></Param>
        <NamedObject><prop_id>prop</prop_id><gauge_id>default_gauge_field</gauge_id></NamedObject></elem>"""
    invert(chroma_job(gauge, write_task("src"), propagator_task(), write_task(), pairs), ranks=2)

    def payloads(kind):
        return [data for name, data in lime_sequence("pairs") if name == kind]

    info = ET.fromstring(payloads("scidac-file-xml")[0].rstrip(b"\0"))
    assert info.findtext("type") == "USQCD_DiracFermion_Source_Sink_Pairs"
    assert info.findtext("info/Propagator/PropSource/Source/t_srce") == "1 2 3 5"
    fields = [matrices("src.lime").astype("c8"), matrices("prop.lime").astype("c8")]
    records = list(
        zip(*map(payloads, ["scidac-record-xml", "scidac-binary-data", "scidac-checksum"]), strict=True)
    )
    assert len(records) == 24
    for n, (xml, data, checksum) in enumerate(records):
        spin, colour = divmod(n // 2, 3)
        assert np.array_equal(np.frombuffer(data, ">c8"), fields[n % 2][..., spin, :, colour].ravel())
        assert scidac_checksum(data, 512) == [int(tag(checksum, name), 16) for name in ("suma", "sumb")]
        assert (
            (tag(xml, "spin"), tag(xml, "color")) == (str(spin), str(colour))
            if n % 2
            else b"SourceInfo" in xml
        )
    invert(
        f'<invert><gauge file="{gauge}"/><propagator file="pairs"/><output propagator="again.h5"/></invert>'
    )
    assert np.array_equal(matrices("again.h5"), fields[1])


def test_a_record_names_the_gauge_file_and_keeps_text_as_text(gauge):
    name = "a<b>&]]>--é.lime"
    Path(name).symlink_to(gauge)
    job = short_job("a&lt;b>&amp;]]>--é.lime", 'type="cg"', 'propagator="p" format="usqcd"')
    invert(job.replace("<gauge", '<gauge reunitarise="true"').replace("1e-12", "1e-3"), "-o", "report.xml")
    solver = ET.fromstring(lime_records("p")["scidac-file-xml"].rstrip(b"\0")).find(".//InvertParam")
    sums = [tag(lime_records(gauge)["scidac-checksum"], word) for word in ("suma", "sumb")]
    assert {each.tag: each.text for each in solver.iter() if not len(each)} == {
        "invType": "QUIVER_INVERTER",
        "RsdTarget": "0.001",
        "MaxIter": "10000",
        "Method": "cg",
        "Precision": "auto",
        "file_name": name,
        "checksum": " ".join(sums),
        "Reunitarise": "true",
        "SmearedLinks": None,
    }
    assert report().findtext(".//propagator/cfg") == name.removesuffix(".lime")


def test_two_runs_give_equal_bytes(gauge):
    outputs = 'propagator="p.lime"/><output propagator="p.h5"/><output links="u.nersc"'
    job, contents = short_job(gauge, output=outputs).replace("1e-12", "1e-4"), []
    for threads in "12":
        invert(job, "--overwrite", env={**os.environ, "OMP_NUM_THREADS": threads})
        contents.append([Path(name).read_bytes() for name in ("p.lime", "p.h5", "u.nersc")])
        time.sleep(1 if threads == "1" else 0)  # a date would differ
    assert contents[0] == contents[1]


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))


@pytest.mark.parametrize("name", ["field.lime", "field.h5"])
def test_a_write_that_fails_exits_1_and_leaves_the_old_file(gauge, name):
    Path(name).write_text("earlier work")
    job = short_job(gauge, output=f'propagator="{name}"').replace("1e-12", "1e-20")  # a solve would exit 3
    assert f"{name}: cannot write" in refusal(job, "--overwrite", status=1, preexec_fn=limit_file_size)
    done = run("quiver-gauge", "convert", gauge, name, "--overwrite", status=1, preexec_fn=limit_file_size)
    assert f"{name}: cannot write" in done.stderr
    assert Path(name).read_text() == "earlier work" and sorted(os.listdir()) == [name, "job.xml"]


def with_a_disk_of(size):
    return ["unshare", "-rm", "sh", "-c", f'mount -t tmpfs -o size={size} none disk && exec "$@"', "sh"]


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("suffix", ["lime", "h5"])
def test_a_full_disk_exits_1_and_leaves_earlier_results(gauge, suffix, ranks):
    Path("disk").mkdir()
    if subprocess.run([*with_a_disk_of("1m"), "true"], capture_output=True).returncode:
        pytest.skip("no file system can be mounted here")
    job = short_job(gauge, output=f'propagator="disk/{{mass}}.{suffix}"').replace("0.125", "0.12 0.125")
    Path("job.xml").write_text(job)
    command = [BUILD / "invert", "job.xml"]
    done = subprocess.run([*with_a_disk_of("2m"), *command], capture_output=True, text=True)
    assert done.returncode == 1 and "bytes of space" in done.stderr and "solver:" not in done.stdout

    with held_at("wrote:", command, ranks=ranks, prefix=with_a_disk_of("4m"), status=1) as rank:
        disk = os.open(f"/proc/{rank}/cwd/disk", os.O_RDONLY)  # which outlives the namespace
        with pytest.raises(OSError, match="No space"):
            Path(f"/proc/self/fd/{disk}/filler").write_bytes(bytes(4 << 20))
    assert re.search(f"0.12.{suffix}: .*No space left", Path("errors").read_text())
    assert sorted(os.listdir(disk)) == [f"0.125.{suffix}", "filler"]
    assert matrices(shutil.copy(f"/proc/self/fd/{disk}/0.125.{suffix}", ".")).any()
    os.close(disk)
