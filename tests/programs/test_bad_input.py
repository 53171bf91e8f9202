"""Each fault gives one message with its place and cause, status 2 on every rank, and no propagator."""

import os
import random
from pathlib import Path

import numpy as np
import pytest
from formats import lime_field, lime_file, lime_records, nersc_file
from programs import (
    BICGSTAB,
    chroma_job,
    erase_task,
    invert,
    propagator_task,
    refusal,
    report,
    run,
    short_job,
    write_task,
)


def line_of(job, text):
    return job[: job.index(text)].count("\n") + 1


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("</invert>", "</invert", 7, "malformed XML"),
        ("<solver", "<solvr", 5, 'unknown tag "solvr": did you mean "solver"?'),
        ("<source", '<smear n="3"/><source', 4, 'unknown tag "smear"'),
        ("kappa=", "kapa=", 3, 'did you mean "kappa"?'),
        ('"clover"', '"overlap"', 3, "valid here: wilson, clover"),
        ('"clover"', '"wilson"', 3, "csw has no effect"),
        ("0.125", "NaN", 3, 'kappa is "NaN", but must be a finite number'),
        ("0.125", "1" * 200, 3, "must be a finite number"),
        ("<solver", "<a>" * 300 + "<solver", 5, "over the limit of 256 nested elements"),
        ("0.125", "0,125", 3, "ambiguous"),
        ("0.125", "0", 3, "must be positive"),
        ("kappa=", 'mass="0" kappa=', 3, "exactly one of mass and kappa"),
        (' csw="1.5"', "", 3, "lacks the attribute csw"),
        ("1 1 1 -1", "1 1 -1", 3, "must be 4 integers"),
        ("1 1 1 -1", "1 1 1 \N{MINUS SIGN}1", 3, "a typographic minus"),
        ("<gauge", '<gauge links="all"', 2, "su3"),
        ("1 2 3 5", "1 2 3 8", 4, "source at 1 2 3 8 is off the lattice 4 4 4 8"),
        ("1 2 3 5", "-1 2 3 5", 4, "off the lattice"),
        ("1e-12", "0", 5, "between 0 and 1"),
        ("<solver", "<solver/><solver", 5, "a second <solver>"),
        ("<solver", "mass=3 <solver", 1, "stray text"),
        ("<invert>", '<invert version="2">', 1, 'unknown version "2"'),
        ("prop.lime", "prop.txt", 6, "needs a format"),
        ("prop.lime", "nowhere/prop.lime", 6, "its folder does not exist"),
        ('"prop.lime"', '"./job.xml" format="lime"', 6, "would replace the job itself"),
        ("<gauge", '<gauge lattice="4 4 4 4"', 2, "not the 4 4 4 4 that was asked for"),
        ("links.lime", "lost.lime", 2, "lost.lime: cannot read the gauge file: No such file"),
    ],
)
def test_faults_in_a_short_job(gauge, old, new, line, cause):
    message = refusal(short_job(gauge).replace(old, new))
    assert f"job.xml:{line}: " in message and cause in message


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("QIO_WRITE_NAMED_OBJECT", "GLUEBALL_OPS", "the task GLUEBALL_OPS is not supported"),
        (">CLOVER<", ">ZOLO_NEF<", "<FermAct> ZOLO_NEF is not supported"),
        ("POINT_SOURCE", "SF_POINT_SOURCE", "SF_POINT_SOURCE is not supported"),
        ("BICGSTAB_INVERTER", "MY_INVERTER", "MY_INVERTER is not supported"),
        ("SIMPLE_FERMBC", "BACKGROUND_FERMBC", "BACKGROUND_FERMBC is not supported"),
        ("<clovCoeff>", "<TwistedM>0.1</TwistedM><clovCoeff>", "<TwistedM> is not supported"),
        ("<Kappa>0.125", "<Kappa>nan", "finite number"),
        ("<t_srce>1 2 3 5", "<t_srce>4 2 3 5", "off the lattice"),
        (
            BICGSTAB,
            "<invType>QUDA_CLOVER_INVERTER</invType><RsdTarget>1e-9</RsdTarget><MaxIter>99</MaxIter>"
            "<CloverParams><Kappa>0.126</Kappa><clovCoeff>1.5</clovCoeff></CloverParams>",
            "<CloverParams> differs from <FermionAction>",
        ),
    ],
)
def test_faults_in_a_chroma_job(gauge, old, new, cause):
    job = chroma_job(gauge).replace(old, new)
    message = refusal(job)
    assert f"job.xml:{line_of(job, new)}: " in message and cause in message
    assert report("XMLDAT").findtext("Outcome/reason") == "bad-input"


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        ([propagator_task()], '"prop" exists already'),
        ([erase_task("other")], 'no object "other"'),
        ([erase_task("src"), propagator_task("next")], 'no object "src"'),
        ([write_task(path="./prop.lime")], "would replace another output"),
        ([write_task(path="XMLDAT")], "would replace another output"),
        ([write_task(kind="Multi1dLatticeColorMatrix", path="u")], "not of the type"),
    ],
)
def test_a_fault_in_the_last_task_is_found_before_the_first_runs(gauge, last, cause):
    assert cause in refusal(chroma_job(gauge, propagator_task(), write_task(), *last))


def test_external_entities_are_never_loaded(gauge):
    os.mkfifo("secret")  # opening it would hang
    job = short_job(gauge)
    for start, body in [
        ('<!DOCTYPE invert [<!ENTITY x SYSTEM "secret">]>', job.replace("<solver", "&x;<solver")),
        ('<!DOCTYPE invert [<!ENTITY % x SYSTEM "secret"> %x;]>', job),
        ('<!DOCTYPE invert SYSTEM "secret">', job.replace("0.125", "0.12&x;")),
    ]:
        assert "entit" in refusal(start + body).lower()


def test_jobs_over_the_limits_of_size_and_tasks(gauge):
    job = short_job(gauge, output='propagator="{source}.lime"')
    assert "limit of 16777216 bytes" in refusal(job + " " * (16 << 20))
    source, masses = '<source type="wall" slice="0"/>', " ".join(f"0.1{n}1" for n in range(64))
    assert "limit of 10000 elements" in refusal(job.replace("<solver", 10000 * source + "<solver"))
    assert "limit of 100000 tasks" in refusal(
        job.replace("<solver", 600 * source + "<solver").replace("0.125", masses)
    )


@pytest.mark.parametrize(
    "record",
    [b"\xc0\xaf \xed\xa0\x80 \xef\xbf\xbe \x80\x01", b'<?xml version="1.0" encoding="EUC-JP"?><a>\x8a<</a>'],
)
def test_any_bytes_in_a_record_leave_the_report_well_formed(gauge, record):
    Path("links").write_bytes(lime_file({**lime_records(gauge), "scidac-record-xml": record}))
    done = invert(short_job("links").replace("1e-12", "0.1"), "-o", "report.xml")
    assert "?" in report().findtext("Config_info") and "error" not in done.stderr


def damaged_files(gauge):
    lime, links = gauge.read_bytes(), lime_field(gauge)
    nersc = nersc_file(links)
    with_nan = links.copy()
    with_nan[7, 1, 1, 1, 3] = np.nan
    return {
        "empty": (b"", "is empty"),
        "text": (b"not a gauge field", "no known format"),
        "cut lime": (lime[:200_000], "cut short"),
        "cut checksum": (lime[:-40], "cut short"),
        "flipped lime": (lime[:250_000] + bytes([lime[250_000] ^ 4]) + lime[250_001:], "checksum"),
        "cut nersc": (nersc[:-1], "cut short"),
        "flipped nersc": (nersc[:-1] + bytes([nersc[-1] ^ 1]), "checksum"),
        "wrong plaquette": (nersc_file(links, PLAQUETTE=0.5), "states the plaquette 0.5"),
        "su2": (nersc_file(links, DATATYPE="4D_SU2_GAUGE_2x2"), "DATATYPE"),
        "nan": (nersc_file(with_nan, PLAQUETTE=None), "NaN"),
    }


@pytest.mark.parametrize("ranks", [1, 2])
def test_damaged_gauge_files(gauge, ranks):
    for kind, (content, cause) in damaged_files(gauge).items():
        Path("links").write_bytes(content)
        message = refusal(short_job("links"), ranks=ranks)
        assert "job.xml:2: links: " in message and cause in message, kind


def test_a_gauge_file_cut_anywhere_before_the_end_of_its_data_is_refused(gauge):
    lime, choose = gauge.read_bytes(), random.Random(1)
    for _ in range(10):
        Path("links").write_bytes(lime[: choose.randrange(4, 2500)])
        assert "cut short" in run("quiver-gauge", "info", "links", status=2).stderr


@pytest.mark.parametrize(
    ("ranks", "arguments", "cause"),
    [
        (3, [], "job.xml:2: no rank grid of 3 ranks cuts the lattice 4 4 4 8"),
        (4, ["-geom", 4, 1, 1, 1], "rank grid 4 1 1 1 does not cut"),
        (2, ["-geom", 1, 1, 2, 2], "needs 4 ranks, but there are 2"),
        (2, ["-geom", 1, 1, 2], "-geom needs 4 integers"),
        (1, ["--backend", "gpu"], 'unknown backend "gpu"'),
        (1, ["--fast"], "unknown option --fast"),
        (1, ["other.xml"], "one word too many"),
        (1, ["-o"], "-o lacks its value"),
        (2, ["-o", "job.xml"], "would replace the job itself"),
    ],
)
def test_faults_on_the_command_line(gauge, ranks, arguments, cause):
    assert cause in refusal(short_job(gauge), *arguments, ranks=ranks)


def test_faults_that_only_rank_0_can_see_end_all_ranks(gauge):
    assert "lost.xml: cannot read the job" in run("invert", "lost.xml", ranks=2, status=2).stderr
    assert "malformed XML" in refusal("<invert>", ranks=2)
    Path("prop.lime").write_text("earlier work")
    assert "prop.lime exists; --overwrite replaces it" in refusal(short_job(gauge), ranks=2)
    assert Path("prop.lime").read_text() == "earlier work"


def test_no_output_replaces_the_gauge_file(gauge):
    Path("link.lime").symlink_to(gauge)
    job = short_job(gauge, output='propagator="link.lime"')
    assert "would replace the gauge file" in refusal(job, "--overwrite")
    flags = ["--lattice", 2, 2, 2, 2, "--beta", 6, "--sweeps", 1, "--seed", 1]
    assert "exists" in run("quiver-gauge", "generate", *flags, gauge, status=2).stderr
