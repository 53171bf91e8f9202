"""Chroma's tasks beyond one solve, and its launch lines."""

import os
from pathlib import Path

import chroma_xml as cx
import pytest
from chroma_xml import tags
from formats import hdf5_field, lime_field
from programs import correlator, invert, refusal, report, run

WILSON = tags(FermAct="WILSON", Mass=0.5)
SIGNS = tags(boundary="1 1 1 -1")
SOLVE = cx.source(), cx.propagator(WILSON + SIGNS)


def texts(tag, path="report.xml"):
    found = ["".join(each.itertext()).split() for each in report(path).iterfind(f"InlineObservables//{tag}")]
    assert found
    return found


def test_a_staged_job_gives_the_numbers_of_a_whole_one(gauge):
    steps = [
        cx.source("SHELL", cx.gaussian(), gauge="fat"),
        cx.propagator(gauge="fat"),
        cx.sink("SHELL", cx.gaussian()),
    ]
    invert(cx.job(gauge, cx.link_smear(cx.stout()), *steps, cx.spectrum()), "-o", "whole.xml")
    links = "fat", "fat", "Multi1dLatticeColorMatrix"
    invert(cx.job(gauge, cx.link_smear(cx.stout()), cx.file_task("QIO_WRITE", *links)))
    reads = [cx.file_task("QIO_READ", *links)]
    for step, name in zip(steps, ("src", "prop", "sink"), strict=True):
        invert(cx.job(gauge, *reads, step, cx.file_task("QIO_WRITE_ERASE", name, name)))
        reads[1:] = [cx.file_task("QIO_READ", name, name)]
    invert(cx.job(gauge, *reads, cx.spectrum()), "-o", "report.xml")
    for tag in "mesprop", "barprop", "SourceSinkType", "Mass_1":
        assert texts(tag) == texts(tag, "whole.xml")


def test_a_job_can_read_what_it_has_written(gauge):
    again = cx.file_task("QIO_WRITE_ERASE", "prop", "x"), cx.file_task("QIO_READ", "prop", "./x")
    invert(cx.job(gauge, *SOLVE, *again, cx.sink()), "-o", "report.xml", ranks=2)
    assert texts("sink_smeared_prop_corr") == texts("prop_corr")


def test_older_versions_mean_what_the_newest_does(gauge):
    gaussian = tags(wvf_kind="GAUGE_INV_GAUSSIAN", wvf_param=1.5, wvfIntPar=4)
    shell = tags(
        SourceSmearingParam=gaussian, laplace_power=0, link_smear_fact=2.5, link_smear_num=2, disp_length=0
    )
    flat = tags(
        version=5,
        source_type="SHELL_SOURCE",
        wave_state="S_WAVE",
        j_decay=3,
        t_source="1 2 3 5",
        ShellSource=shell,
    )
    versions = [
        tags(version=4) + SIGNS + WILSON,
        tags(version=5, FermionAction=WILSON) + SIGNS,
        tags(version=6, nonRelProp=False, FermionAction=WILSON) + SIGNS,
        tags(version=8, nonRelProp=False, FermionAction=WILSON + SIGNS),
    ]
    tasks = [
        cx.source("SHELL", cx.gaussian(cx.ape())),
        cx.propagator(WILSON + SIGNS),
        cx.task("MAKE_SOURCE", flat, {"gauge_id": cx.GAUGE, "source_id": "flat"}),
        *(cx.propagator(name=f"p{n}", source="flat", parameters=each) for n, each in enumerate(versions)),
        cx.sink(),
        *(cx.sink(name=f"s{n}", prop=f"p{n}") for n in range(4)),
        cx.spectrum(("sink", "sink"), *((f"s{n}", f"s{n}") for n in range(4))),
    ]
    invert(cx.job(gauge, *tasks), "-o", "report.xml")
    newest, *older = texts("Shell_Point_Wilson_Baryons")
    assert older == [newest] * 4


def test_a_stout_state_is_a_link_smear(gauge):
    state = tags(Name="STOUT_FERM_STATE", rho=0.1, n_smear=2, orthog_dir=3)
    tasks = [
        cx.source(),
        cx.propagator(cx.clover(state=state)),
        cx.plaquette(state=state.replace("FERM", "GAUGE")),
        cx.link_smear(cx.stout()),
        cx.propagator(name="second", gauge="fat"),
        cx.plaquette("fat"),
        cx.propagator(name="thin"),
    ]
    invert(cx.job(gauge, *tasks), "-o", "report.xml")
    by_state, by_task, thin = texts("prop_corr")
    assert by_state == by_task != thin
    assert texts("Plaquette/w_plaq") == texts("Link_observables/w_plaq") * 2


def test_xml_file_takes_a_tasks_part_of_the_report(gauge):
    pairs = [("sink", "sink")] * 2
    tasks = cx.source(), cx.propagator(xml_file="p.xml"), cx.sink(), cx.spectrum(*pairs, xml_file="h.xml")
    invert(cx.job(gauge, *tasks), "-o", "report.xml")
    assert texts("elem/hadspec") == [["0", "h.xml"]] and report().find(".//prop_corr") is None
    assert report("p.xml").tag == "propagator" and len(correlator("p.xml")) == 8
    assert len(report("h.xml").findall("Wilson_hadron_measurements/elem")) == 2


def test_lalibe_adds_objects_to_a_file_and_replaces_none(gauge):
    def file(verb, name, stored):
        return cx.file_task(f"HDF5_{verb}", name, "all.h5", path="/a/b", obj_name=stored)

    first = cx.job(
        gauge, *SOLVE, file("WRITE", "src", "b"), cx.file_task("QIO_WRITE", "prop", "x"), root="lalibe"
    )
    invert(first)
    later = (
        file("READ", "src", "b"),
        SOLVE[1],
        file("WRITE_ERASE", "prop", "x"),
        file("READ", "prop", "x"),
        cx.sink(),
    )
    invert(cx.job(gauge, *later, root="lalibe"), ranks=2)
    assert report("XMLDAT").tag == "lalibe"
    assert hdf5_field("all.h5", "a/b/b").sum() == 12
    assert abs(hdf5_field("all.h5", "a/b/x") - lime_field("x")).max() < 1e-12
    assert 'all.h5 holds "/a/b/b" already' in refusal(first)


def test_chromas_launch_line(gauge):
    os.mkdir("folder")
    Path("folder/DATA").write_text(
        cx.job(gauge, cx.plaquette(), cx.task("ERASE_QUDA_MULTIGRID_SUBSPACE", None, {}))
    )
    foreign = "-iogeom 1 1 1 1 -qmpgeom 1 1 1 2 -by 4 -bz 4 -c 8 -sy 1 -sz 1 -pxy 1 -pxyz 0 -minct 1"
    run(
        "invert",
        *f"-cwd folder -geom 1 1 1 2 {foreign} -pool-max-alloc 0 -pool-max-alignment 512".split(),
        ranks=2,
    )
    run("invert", "--chroma-cwd", "folder", "--chroma-i", "DATA", "--chroma-o", "./out", "--chroma-l", "log")
    assert texts("w_plaq", "folder/XMLDAT")[0][0][:12] == texts("w_plaq", "out")[0][0][:12]


DISPLACED = tags(Displacement=tags(DisplacementType="PIONxNABLA_T1-DERIV", deriv_length=1, deriv_dir=0))


@pytest.mark.parametrize(
    ("task", "what"),
    [
        (cx.task("GLUEBALL_OPS", None, {}), "the task GLUEBALL_OPS"),
        (cx.source("SF_WALL"), "<SourceType> SF_WALL_SOURCE"),
        (cx.source(extra=DISPLACED), "<DisplacementType> PIONxNABLA_T1-DERIV"),
        (cx.sink("SHELL", cx.gaussian().replace("GAUGE_INV_GAUSSIAN", "JACOBI")), "<wvf_kind> JACOBI"),
        (cx.link_smear(cx.hyp(no_smear_dir=1)), "<no_smear_dir> 1"),
        (cx.propagator(cx.clover(state=tags(Name="HEX_FERM_STATE"))), "<Name> HEX_FERM_STATE"),
        (
            cx.plaquette(state=tags(Name="SIMPLE_GAUGE_STATE", GaugeBC=tags(Name="SIMPLE_GAUGEBC"))),
            "<Name> SIMPLE_GAUGEBC",
        ),
        (cx.file_task("QIO_WRITE", "prop", "x", "LatticeComplex"), "<object_type> LatticeComplex"),
    ],
    ids=lambda value: "" if "<elem>" in value else value,
)
def test_what_only_chroma_can_do_points_to_the_plugin(gauge, task, what):
    error = refusal(cx.job(gauge, *SOLVE, task))
    assert f"job.xml:4: {what} is not supported" in error and "plug-in" in error


@pytest.mark.parametrize(
    ("tasks", "cause"),
    [
        ([cx.spectrum(("prop", "prop"))], '"prop" is not a propagator that has been through SINK_SMEAR'),
        ([cx.sink(prop="src")], '"src" is not a propagator'),
        ([cx.plaquette("prop")], '"prop" is not a gauge field'),
        (
            [cx.sink(), cx.sink("WALL", name="w"), cx.spectrum(("sink", "w"))],
            "differ in the type of their sinks",
        ),
        ([cx.plaquette(xml_file="a"), cx.plaquette(xml_file="./a")], "would replace another output"),
        ([cx.plaquette(xml_file="job.xml")], "would replace the job itself"),
        ([cx.file_task("QIO_READ", "p", "job.xml")], "in no known format"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_tasks_that_do_not_fit_together(gauge, tasks, cause):
    assert cause in refusal(cx.job(gauge, *SOLVE, *tasks))
