"""Against what other programs wrote. These need QUIVER_SHARED."""

import csv
import itertools
import shlex
import subprocess
import sys
from pathlib import Path

import chroma_xml as cx
import pytest
from formats import hdf5_field, lime_field
from programs import BUILD, correlator, facts, invert, report, run, short_job


def chroma_cases(shared, command, cases):
    tool = [sys.executable, shared / "tools/chroma-cases", "--run", command, *cases.split()]
    done = subprocess.run(tool, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_chromas_correlators(shared):
    chroma_cases(shared, shlex.quote(str(BUILD / "invert")), "")


def test_chromas_gauge_fixing_and_flow(shared):
    chroma_cases(shared, shlex.quote(str(BUILD / "invert")), "q05 q06 q07")


def test_chromas_three_point_functions(shared):
    chroma_cases(shared, shlex.quote(str(BUILD / "invert")), "q01 q02 q03 q04")


def test_a_solve_for_chromas_stored_sequential_source(shared):
    folder = shared / "data/faults/sequential-source"
    for name in "cfg.lime", "seqsource.lime":
        Path(name).symlink_to(folder / name)
    invert((folder / "job.xml").read_text(), "-o", "report.xml")
    wanted = [1.01675695e-05, 4.57462430e-05, 6.65017837e-04, 4.33534353e-05]
    assert correlator() == pytest.approx(wanted, rel=1e-8)


def test_chromas_smearing_and_spectrum_on_two_ranks(shared):
    chroma_cases(shared, f"mpirun -n 2 {shlex.quote(str(BUILD / 'invert'))}", "p08 p11 p28 p29 hadspec")


@pytest.mark.parametrize("grid", ["2 1 1 1", "1 2 2 1", "1 1 1 4"])
def test_chromas_correlator_on_a_split_lattice(shared, grid):
    ranks = 2 if grid == "2 1 1 1" else 4
    chroma_cases(shared, f"mpirun -n {ranks} {shlex.quote(str(BUILD / 'invert'))} -geom {grid}", "p30")


@pytest.mark.parametrize(
    ("case", "accuracy"),
    [("p01_wilson_kappa", 1e-12), ("p02_clover_offorigin", 1e-12), ("p06_clover_aniso", 1e-7)],
)
def test_chromas_propagators_element_by_element(shared, case, accuracy):
    folder = shared / "data/chroma"
    invert((folder / f"{case}.ini.xml").read_text().replace("<cfg_file>", f"<cfg_file>{folder}/"))
    ours, theirs = lime_field(f"{case}.prop.lime"), lime_field(folder / f"{case}.prop.lime")
    assert ours.dtype == theirs.dtype and abs(ours - theirs).max() < accuracy


@pytest.mark.parametrize(
    ("method", "precision"),
    [
        *itertools.product(["cg", "bicgstab"], ["double", "single", "half"]),
        *itertools.product(["schwarz", "multigrid"], ["single", "half"]),
    ],
)
def test_an_independent_operator_confirms_the_stored_propagator(shared, method, precision):
    gauge = shared / "data/chroma/cfgA_4x4x4x8.lime"
    done = invert(short_job(gauge, f'type="{method}" precision="{precision}"'))
    assert f"{precision} precision" in done.stdout and "stalled" not in done.stderr
    flags = ["--kappa", "0.125", "--csw", "1.5", "--at", "1", "2", "3", "5"]
    checked = subprocess.check_output(
        [sys.executable, "-B", shared / "reference/dirac.py", gauge, "prop.lime", *flags]
    )
    assert float(checked.split()[-1]) <= 1e-12


@pytest.mark.parametrize("ranks", [1, 2])
def test_public_gauge_files(shared, ranks):
    folder = shared / "data/public"
    with (folder / "MANIFEST.tsv").open() as manifest:
        rows = [row for row in csv.DictReader(manifest, delimiter="\t") if row["expect"] != "oracle"]
    assert len(rows) >= 13
    (openqcd,) = (shared / "data/openqcd").glob("*.cnfg")
    rows.append(
        {"file": openqcd, "expect": "accept", "checksum": "none", "plaquette_computed": 0.001991673740606}
    )
    for row in rows:
        extents = ["--lattice", *row["dims_xyzt"].split("x")] if "dims given" in row["expect"] else []
        refused = row["expect"].startswith("REFUSE")
        done = run("quiver-gauge", "info", folder / row["file"], *extents, ranks=ranks, status=2 * refused)
        assert ("checksum" in done.stderr) == (refused or row["checksum"] == "none")
        if not refused:
            assert float(facts(done)["plaquette"]) == pytest.approx(
                float(row["plaquette_computed"]), abs=1e-11
            )


def test_chromas_numbers_for_hyp_links_momenta_and_currents(shared):
    """The expected values are what Chroma 3.44 printed for this job."""
    invert(cx.hyp_job(shared / "data/chroma/cfgA_4x4x4x8.lime"), "-o", "report.xml")
    root = report()
    assert float(root.findtext(".//Link_observables/w_plaq")) == pytest.approx(0.948952989506078, abs=1e-13)
    pairs = ".//Wilson_hadron_measurements/elem"
    for path, value in {
        "Observables/pollp/elem[4]": 0.0556340198065728 - 0.00415726662506036j,
        f"{pairs}/Shell_Point_Wilson_Mesons/elem[16]/momenta/elem[4]/mesprop/elem[3]": 8.85902603529654e-06
        + 2.47246672376012e-08j,
        f"{pairs}/Shell_Point_Wilson_Mesons/elem[2]/momenta/elem[2]/mesprop/elem[6]": 3.7881449965265e-05
        + 1.1581748420865e-06j,
        f"{pairs}/Shell_Point_Wilson_Baryons/elem[10]/momenta/elem[3]/barprop/elem[5]": -2.21142729911375e-09
        - 1.25423222133148e-09j,
        f"{pairs}/Shell_Shell_Wilson_Baryons/elem[3]/momenta/elem[1]/barprop/elem[2]": 1.47432294578047e-05
        + 2.35483750638538e-06j,
    }.items():
        assert complex(*(float(part.text) for part in root.find(path))) == pytest.approx(
            value, rel=1e-9, abs=0
        )
    currents = [
        float(each.text.split()[2]) for tag in ("vector_current", "axial_current") for each in root.iter(tag)
    ]
    assert currents[::3] + currents[-1:] == pytest.approx(
        [
            0.000796943145253808,
            0.000592343497218366,
            -0.000645871361413272,
            0.000363049193958002,
            -0.000689787312604317,
        ],
        rel=1e-9,
        abs=0,
    )


def test_chromas_spectrum_across_x_from_a_wall(shared):
    """The expected values are sums over what Chroma 3.44 printed for this job."""
    tasks = [
        cx.source("WALL", at=1, j_decay=0),
        cx.propagator(cx.tags(FermAct="WILSON", Mass=0.2, boundary="-1 1 1 1"), spins="LOWER"),
        cx.sink("SHELL", cx.gaussian(cx.ape(), no_smear_dir=0), j_decay=0),
        cx.sink(name="p", j_decay=0),
        cx.spectrum(("sink", "sink"), ("p", "p"), mom2_max=1, average=True, time_rev=True),
    ]
    invert(cx.job(shared / "data/chroma/cfgC_6x4x4x10.lime", *tasks, lattice="6 4 4 10"), "-o", "report.xml")
    sums = [
        sum(abs(float(x.text)) for x in report().iterfind(f".//{tag}/elem/*"))
        for tag in ("mesprop", "barprop")
    ]
    assert sums == pytest.approx([539.515663613593, 1408.8170562473326], rel=1e-10)


def test_the_public_propagators_of_lalibe_in_both_dialects(shared):
    gauge, public = (
        shared / "data/public" / name for name in ("chroma_weak_4448_f64.ildg", "chroma_clover_prop_4448.h5")
    )
    tasks = [cx.source("SHELL", cx.gaussian(width=2.0, steps=5), at="0 0 0 4")]
    tasks += [cx.file_task("QIO_WRITE", "src", "shell.lime")]  # too few steps for the short dialect
    for name, mass in ("PS_up_4", 0.1), ("PS_dn_4", 0.2):
        tasks += [
            cx.propagator(cx.clover(mass, 1.17), name),
            cx.file_task("HDF5_WRITE", name, "both.h5", path="/sh_sig2p0_n5", obj_name=name),
        ]
    assert "LALIBE: ran successfully" in invert(cx.job(gauge, *tasks, root="lalibe")).stdout
    invert(f"""<invert><gauge file="{gauge}"/><action type="clover" kappa="{1 / 8.2} {1 / 8.4}" csw="1.17"/>
        <source type="file" file="shell.lime"/><solver tolerance="1e-12"/>
        <output propagator="{{mass}}.h5"/></invert>""")
    for name, kappa in ("PS_up_4", 1 / 8.2), ("PS_dn_4", 1 / 8.4):
        theirs = hdf5_field(public, f"sh_sig2p0_n5/{name}", checksummed=False)
        for ours in hdf5_field("both.h5", f"sh_sig2p0_n5/{name}"), hdf5_field(f"{kappa}.h5"):
            assert abs(ours - theirs).max() < 1e-9 * abs(theirs).max()


@pytest.mark.parametrize(
    ("name", "plaquette", "accuracy"),
    [
        ("grid-checkpoint.lime", 0.597117674875, 1e-12),
        ("stale-plaquette.lime", 0.603322012244, 1e-12),
        ("bare-ieee.nersc", 0.603322012244, 1e-12),
        ("loose.nersc", 0.603322012244, 1e-7),
        ("old-header.milc", 0.603322012244, 1e-7),
    ],
)
def test_sound_files_with_odd_headers(shared, name, plaquette, accuracy):
    found = facts(run("quiver-gauge", "info", shared / "data/faults" / name))
    assert float(found["plaquette"]) == pytest.approx(plaquette, abs=accuracy)


def test_a_force_is_no_gauge_field(shared):
    done = run("quiver-gauge", "info", shared / "data/faults/force.nersc", status=2)
    assert "1024 of its 1024 links are further than 1e-05 from SU(3)" in done.stderr
