"""How quiver-plot sorts correlators into gauge fields and ensembles, and names its curves."""

import re
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from programs import generate, invert, report, run
from quiver_plot import InputError, correlators, flows, masses, residual_masses, residuals
from quiver_plot.spectra import Channel

ACTION = '<action type="wilson" mass="0.5"/>'


def heatbaths(seeds, lattice="4 4 4 4", beta=5.9):
    return "".join(
        f'<gauge generate="heatbath" lattice="{lattice}" beta="{beta}" sweeps="4" seed="{n}"/>' for n in seeds
    )


def measure(name, gauges, action=ACTION, places=("0 0 0 0",), sinks="", spectrum=""):
    """Leaves NAME.xml, and NAME.CFG.h5 for each gauge field."""
    sources = "".join(f'<source type="point" at="{at}"/>' for at in places)
    job = f'{gauges}{action}{sources}{sinks}<spectrum file="{name}.{{cfg}}.h5" {spectrum}/>'
    invert(f"<invert>{job}</invert>", "-o", f"{name}.xml")


def ensembles(pattern, hadron="pion"):
    found = correlators.read_ensembles(sorted(Path().glob(pattern)), Channel(hadron))
    by_name = {each.name.removeprefix("mass 0.5, point to "): each.samples for each in found}
    assert len(by_name) == len(found)
    return by_name


def counts(pattern):
    return {name: len(samples) for name, samples in ensembles(pattern).items()}


def test_lattices_and_couplings_are_not_mixed(capsys):
    measure("a", heatbaths("12"))
    measure("b", heatbaths("12", lattice="4 4 2 4"))
    measure("c", heatbaths("12", beta=6.1))
    assert counts("[ab].xml") == {"point, lattice 4x4x4x4": 2, "point, lattice 4x4x2x4": 2}
    assert counts("[ac].xml") == {"point, beta 5.9": 2, "point, beta 6.1": 2} and not capsys.readouterr().err
    assert counts("[ac].*.h5") == counts("[ac].xml")


def test_spectra_state_their_lattices_and_plaquettes(capsys):
    generate("one.lime", "4 4 4 4")
    run("quiver-gauge", "convert", "one.lime", "one.nersc")
    measure("a", '<gauge file="one.lime"/>' + heatbaths("2"))
    measure("b", '<gauge file="one.nersc"/>', places=["1 1 1 1"])
    measure("c", heatbaths("34", lattice="4 4 2 4"))
    assert (
        list(counts("*.h5").values()) == list(counts("?.*").values()) == [2, 2]
        and not capsys.readouterr().err
    )


def test_a_spectrum_without_its_lattice_is_pointed_out(capsys):
    measure("a", heatbaths("12"))
    for path in Path().glob("*.h5"):
        with h5py.File(path, "a") as file:
            records = file[f"{path.suffixes[0][1:]}/1/0.5/point"].attrs
            for name in "first_record_xml", "second_record_xml":
                records[name] = re.sub(rb"<Config_info [^>]*>", b"<Config_info>", records[name])
    assert counts("*.h5") == {"point": 2} and "does not state its lattice" in capsys.readouterr().err
    assert counts("a.*") == {"point": 2} and not capsys.readouterr().err


def test_files_that_state_no_coupling_are_told_by_their_plaquettes():
    for beta in 5, 7:
        for seed in 1, 2:
            generate(f"b{beta}s{seed}.nersc", "4 4 4 4", beta=beta, seed=seed)
    measure("a", '<gauge pattern="*.nersc"/>')
    assert [(name[:20], count) for name, count in counts("a.xml").items()] == [
        ("point, plaquette 0.3", 2),
        ("point, plaquette 0.6", 2),
    ]
    assert counts("*.h5") == counts("a.xml")


def test_one_field_counts_once_under_any_name():
    generate("one.lime", "4 4 4 4")
    shutil.copy("one.lime", "copy.lime")
    run("quiver-gauge", "convert", "one.lime", "converted.nersc")
    measure("a", '<gauge file="one.lime"/>')
    measure("b", '<gauge file="copy.lime"/>', places=["1 1 1 1"])
    measure("c", '<gauge file="converted.nersc"/>')
    measure("d", heatbaths("7"))
    first, second = (ensembles(f"{name}.xml")["point"][0] for name in "ab")
    for pattern in "?.xml", "*.h5", "?.*":
        samples = ensembles(pattern)["point"]
        assert len(samples) == 2 and samples[0] == pytest.approx((first + second) / 2, rel=1e-9)


def test_streams_with_equal_names_are_distinct():
    for stream, seeds in ("a", (1, 2)), ("b", (3, 4)):
        for n, seed in enumerate(seeds):
            generate(f"cfg{n}.nersc", "4 4 4 4", seed=seed)
        measure(stream, '<gauge pattern="cfg*.nersc"/>')
        for path in Path().glob("cfg*"):
            path.unlink()
    assert counts("?.xml") == counts("*.h5") == counts("?.*") == {"point": 4}


def test_a_source_near_the_end_of_open_time_is_reflected():
    action = '<action type="wilson" mass="0.5" open-time="true" boundary="1 1 1 0"/>'
    for name, t in ("early", 1), ("late", 10):
        measure(
            name, '<gauge generate="unit" lattice="2 2 2 12"/>', action, [f"0 0 0 {t}"], "", 'baryons="all"'
        )
    for hadron in "pion", "rho":
        early, late, both = (
            ensembles(each, hadron)["point"] for each in ("early.xml", "late.*.h5", "[el]*.xml")
        )
        assert early.shape == (1, 10) and late == pytest.approx(early) and both == pytest.approx(early)
    (nucleon,) = ensembles("late.xml", "nucleon")["point"]
    with h5py.File("early.unit.h5") as file:
        mirror_image = file["unit/1/0.5/point/baryons"][6, 0, :10].real
    assert abs(nucleon) == pytest.approx(abs(mirror_image), rel=1e-6, abs=0)
    assert (masses.effective_masses(nucleon, periodic=False) > 0).all()

    measure("few", '<gauge generate="unit" lattice="2 2 2 12"/>', action, ["0 0 0 10"])
    with pytest.raises(InputError, match=r'runs backward.*baryons="all"'):
        ensembles("few.xml", "nucleon")


def test_each_curve_has_a_label_of_its_own():
    widths = {"thin": 0.5, "$wide": 1}
    sinks = "".join(f'<sink type="shell" width="{widths[name]}" steps="2" name="{name}"/>' for name in widths)
    for csw in "1", "1.5":
        measure(f"a{csw}", heatbaths("12"), f'<action type="clover" mass="0.5" csw="{csw}"/>', sinks=sinks)
    wanted = {
        f"shell ({name}), sink width {width}, csw {csw}": 2
        for name, width in widths.items()
        for csw in (1, 1.5)
    }
    assert counts("a*.xml") == counts("a*.h5") == wanted

    measure("b1", heatbaths("1"))
    measure("b2", heatbaths("1"), '<action type="wilson" mass="0.5" boundary="1 1 1 1"/>')
    measure("b3", heatbaths("1"), ACTION.replace("/>", '><links type="stout" rho="0.1" steps="1"/></action>'))
    periodic, smeared = list(counts("b?.xml"))[1:]
    assert "boundary 1 1 1 1" in periodic and "links" in smeared and "0.1" in smeared


def test_a_residual_curve_ends_at_the_true_residual():
    measure("a", heatbaths("1"))
    columns = [
        (int(each.findtext("n_count")), float(each.findtext("resid")))
        for each in report("a.xml").iter("Qprop")
    ]
    (axes,) = residuals.residual_figure([Path("a.xml")]).axes
    assert axes.lines[0].get_xydata()[-1].tolist() == np.max(columns, axis=0).tolist()


def test_walls_in_a_fixed_gauge_are_not_mixed_with_others():
    rest = f'{ACTION}<source type="wall" slice="0"/><spectrum file="{{cfg}}.h5" baryons="none"/>'
    invert(f'<invert>{heatbaths("12")}<gauge-fix type="coulomb" tolerance="1e-4"/>{rest}</invert>')
    invert(f"<invert>{heatbaths('34')}{rest}</invert>")
    assert counts("*.h5") == {"mass 0.5, wall to point, gauge Coulomb": 2, "mass 0.5, wall to point": 2}


def test_fields_that_a_resumed_job_has_dropped_are_left_out():
    for seeds in "1234", "34":
        job = f'{heatbaths(seeds)}{ACTION}<source type="point" at="0 0 0 0"/><spectrum baryons="none"/>'
        invert(f"<invert>{job}</invert>", "-o", "r.xml", "--resume")
    assert report("r.xml").findall("EarlierResults//hadspec") and counts("r.xml") == {"point": 2}


def test_a_source_on_all_slices_gives_no_residual_mass():
    solve = '<action type="mobius" mass="0.5" m5="1.4" ls="4"/><solver tolerance="1e-3"/>'
    solve += '<source type="z2" seed="1"/>'
    invert(f"<invert>{heatbaths('1')}{solve}</invert>", "-o", "r.xml")
    with pytest.raises(InputError, match="all time slices"):
        residual_masses.read_midpoints(Path("r.xml"))


def test_the_scales_of_one_flow_are_inverts():
    invert(f'<invert>{heatbaths("1", beta=5.4)}<flow time="1.5" step="0.15" file="f.h5"/></invert>')
    flow = flows.read_flow(Path("f.h5"), "plaquette")
    with h5py.File("f.h5") as file:
        wanted = [np.ravel(file["flow"].attrs[name])[0] for name in ("plaquette_t0", "plaquette_w0")]
    assert flows.scales(flow.energy, flow.time) == pytest.approx(wanted, rel=1e-4)
