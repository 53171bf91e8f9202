"""quiver-plot's bins, chi^2, momenta, PCAC mass, axes and CSV."""

import csv
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from programs import invert
from quiver_plot import InputError, command, curves, flows, masses, ratios, statistics


def rows_of(*words):
    assert command.main([*map(str, words), "-o", "plot.svg", "--csv", "plot.csv"]) == 0
    with Path("plot.csv").open() as file:
        return list(csv.DictReader(file))


def column(rows, name):
    return np.array([float(row[name] or "nan") for row in rows])


def test_bins_follow_the_chain_and_not_the_alphabet():
    numbers = [1, 10, 11, 2, 3, 9, 12]
    samples = statistics.binned(np.array(numbers, float)[:, None], [f"cfg{n}" for n in numbers], 3, "a")
    assert samples.values.ravel().tolist() == [2, 10] and str(samples) == "6 gauge fields in 2 bins"
    with pytest.raises(InputError, match="at least two bins"):
        statistics.binned(samples.values, ["a", "b"], 2, "a")


def test_chi_squared_knows_of_correlations():
    """Points that move together scatter less than their errors, as the correlated chi^2 expects."""
    rng = np.random.default_rng(1)
    fits = [
        statistics.fit_plateau(
            1 + rng.normal(size=(count, 1)) + 0.1 * rng.normal(size=(count, 5)), lambda mean: mean
        )
        for count in [100] * 60 + [8] * 60
    ]
    assert [each.is_correlated for each in fits] == [True] * 60 + [False] * 60 and fits[0].freedom == 4
    assert (
        3.3 < np.mean([each.chi2 for each in fits[:60]]) < 5
        and np.mean([each.chi2 for each in fits[60:]]) < 0.2
    )


@pytest.mark.parametrize("fit", [None, (8, 12)])
def test_the_axes_show_the_plateau_and_curves_stand_apart(fit):
    t = np.arange(16.0)
    values = (
        0.4 + 3 * np.exp(-t) + np.random.default_rng(2).normal(size=(20, 16)) * 1e-3 * np.exp(0.5 * t - 2)
    )
    curve = curves.curve_of("a", statistics.Samples(values, 20), t, lambda mean: mean, fit)
    (axes,) = curves.plateau_drawing([curve, curve], "t", "m").figure.axes
    low, high = axes.get_ylim()
    assert 0.2 < low < 0.4 < high < 0.6
    first, second = (each.lines[0] for each in axes.containers)
    assert (second.get_xdata() > first.get_xdata()).all() and first.get_marker() != second.get_marker()


def test_a_moving_pion_in_bins_has_the_same_numbers_from_both_files(capsys):
    gauges = "".join(
        f'<gauge generate="heatbath" lattice="4 4 4 8" beta="6" sweeps="3" seed="{n}"/>' for n in range(4)
    )
    spectrum = '<spectrum file="{cfg}.h5" momentum-squared="1" baryons="none"/>'
    quarks = '<action type="wilson" mass="1"/><source type="point" at="0 0 0 0"/>'
    invert(f"<invert>{gauges}{quarks}{spectrum}</invert>", "-o", "report.xml")
    files, flags = sorted(Path().glob("*.h5")), ["--momentum", 0, -1, 0, "--bin", 2, "--fit", 1, 2]
    rows = rows_of("mass", *files, *flags)
    assert "on 4 gauge fields in 2 bins; uncorrelated chi^2" in capsys.readouterr().out
    assert column(rows_of("mass", "report.xml", *flags), "value") == pytest.approx(column(rows, "value"))

    pions = []
    for path in files:
        with h5py.File(path) as file:
            group = file[f"{path.stem}/1/1/point"]
            pions.append(group["mesons"][15, group["momenta"][()].tolist().index([0, -1, 0])].real)
    assert column(rows, "value") == pytest.approx(
        masses.effective_masses(np.mean(pions, axis=0), periodic=True)
    )
    assert np.isfinite(column(rows, "chi2")).tolist() == [False, True, True, False]

    for words, cause in [
        (["mass", *files, "--momentum", "2", "0", "0"], "lacks the momentum 2 0 0, and has"),
        (["pcac", *files], 'currents="true"'),
        (["mass", "report.xml", "--csv", "report.xml"], "would overwrite"),
    ]:
        assert command.main([*map(str, words), "-o", "bad.svg"]) == 2 and cause in capsys.readouterr().err
    assert column(rows_of("residuals", "report.xml"), "value")[-1] < 1e-10


@pytest.mark.parametrize(("boundary", "t"), [("-1", 0), ("0", 0), ("0", 30)])
def test_the_pcac_mass_of_nearly_free_quarks_is_their_mass(boundary, t):
    """At rest, a free Wilson quark of mass m has E = log(1 + m), and the relation gives sinh(2 E) / 2."""
    gauges = "".join(
        f'<gauge generate="heatbath" lattice="2 2 2 32" beta="1e5" sweeps="1" seed="{n}"/>' for n in "12"
    )
    invert(
        f"""<invert>{gauges}<action type="wilson" mass="0.3" boundary="1 1 1 {boundary}"/>
        <source type="wall" slice="{t}"/>
        <spectrum file="{{cfg}}.h5" currents="true" baryons="none"/></invert>""",
        "-o",
        "report.xml",
    )
    found = column(rows_of("pcac", "1.h5", "2.h5"), "value")
    assert found == pytest.approx(column(rows_of("pcac", "report.xml"), "value"))
    assert found[3:6] == pytest.approx([np.sinh(2 * np.log(1.3)) / 2] * 3, rel=2e-3)


def fields(count, lattice="2 2 4 8"):
    return "".join(
        f'<gauge generate="heatbath" lattice="{lattice}" beta="5.8" sweeps="3" seed="{n}"/>'
        for n in range(count)
    )


def test_the_conserved_currents_ratio_counts_the_quarks(capsys):
    """With closed time, none of the charge goes the other way round."""
    invert(
        f"""<invert>{fields(2)}<action type="wilson" mass="1" boundary="1 1 1 0"/><solver tolerance="1e-12"/>
        <source type="point" at="0 0 0 1"/>
        <three-point hadron="nucleon" separations="3 4" momenta="0 0 0; 0 0 1" file="{{cfg}}.h5"/></invert>"""
    )
    for quarks, count in ("u-d", 1), ("u+d", 3), ("u", 2):
        rows = rows_of("ratio", "0.h5", "1.h5", "--current", "conserved", "--quarks", quarks)
        assert column(rows, "x").tolist() == [-0.5, 0.5, -1, 0, 1] and rows[0]["curve"].endswith(
            "separation 3"
        )
        assert column(rows, "value") == pytest.approx([count] * 5, abs=1e-8)
    moving = column(rows_of("ratio", "0.h5", "1.h5", "--momentum", 0, 0, 1, "--fit", -0.5, 0.5), "value")
    assert np.isfinite(moving).all() and capsys.readouterr().out.count("on 2 gauge fields") == 2
    assert command.main(["ratio", "0.h5", "1.h5", "--current", "axial", "-o", "bad.svg"]) == 2
    assert "lacks 3-u-z" in capsys.readouterr().err


def test_a_ratio_cancels_the_energies_and_overlaps_of_two_momenta():
    t, separation = np.arange(9), 8
    (z, energy), (z_source, energy_source) = (2, 0.5), (3, 0.7)
    three_point = 1.25 * z * z_source * np.exp(-energy * (separation - t) - energy_source * t)
    correlators = np.array(
        [z**2 * np.exp(-energy * t), z_source**2 * np.exp(-energy_source * t), three_point]
    )
    assert ratios.ratio(correlators) == pytest.approx([1.25] * 9)


def test_the_flows_scales_are_those_of_the_mean_and_a_copy_counts_once(capsys):
    time = np.linspace(0, 4, 81)
    assert flows.scales(
        np.divide(0.1 * (time + 0.5), time**2, where=time > 0, out=0 * time), time
    ) == pytest.approx([2.5, 3**0.5])

    invert(f'<invert>{fields(2, "4 4 4 4")}<flow time="0.2" step="0.05" file="{{cfg}}.h5"/></invert>')
    shutil.copy("1.h5", "copy.h5")
    rows = rows_of("flow", "0.h5", "1.h5", "copy.h5")
    assert "t0 beyond the flow's end" in (said := capsys.readouterr().out) and "on 2 gauge fields" in said
    energies = [h5py.File(name)["flow/clover_energy"][()] for name in ("0.h5", "1.h5")]
    assert column(rows[:5], "value") == pytest.approx(column(rows[:5], "x") ** 2 * np.mean(energies, axis=0))
