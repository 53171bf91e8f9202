"""What quiver-plot draws, and what it refuses."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from programs import BUILD, invert, report
from quiver_plot import correlators, masses, residuals, scaling, statistics
from quiver_plot.spectra import Channel

ROWS = [
    {
        "mode": mode,
        "ranks": ranks,
        "overlap": overlap,
        "lattice": f"8x8x8x{16 * ranks if mode == 'weak' else 16}",
        "gflops": base + (ranks - 1) * (5 + overlap),
        "halo_gbytes_per_second": 0 if ranks == 1 else base / ranks,
        "global_sum_microseconds": ranks + overlap,
    }
    for mode, base in [("weak", 10), ("strong", 20)]
    for ranks in [4, 1, 2]
    for overlap in [0, 1]
]


def as_json(rows=ROWS, **changes):
    return json.dumps({"format_version": 1, "benchmark": "scaling", "target": "avx2", "rows": rows} | changes)


def as_csv(rows=ROWS):
    return "".join(",".join(map(str, line)) + "\n" for line in [ROWS[0], *(row.values() for row in rows)])


def plot(*arguments, command="scaling"):
    command = [sys.executable, "-B", BUILD / "quiver-plot", command, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("text", [as_json(), as_csv()], ids=["json", "csv"])
def test_curves_hold_the_rows(text):
    Path("run").write_text(text)
    figure = scaling.scaling_figure([scaling.read_run(Path("run"))])
    weak, strong, halo, global_sum = (
        {line.get_label(): line.get_xydata().tolist() for line in axes.lines} for axes in figure.axes
    )
    assert weak == {
        "with overlap": [[1, 10], [2, 16], [4, 28]],
        "without overlap": [[1, 10], [2, 15], [4, 25]],
        "ideal": [[1, 10], [4, 40]],
    }
    assert strong["ideal"] == [[1, 20], [4, 80]]
    assert halo == {"weak scaling": [[2, 5], [4, 2.5]], "strong scaling": [[2, 10], [4, 5]]}
    assert global_sum["weak scaling"] == [[2, 2.5], [4, 4.5]]


@pytest.mark.parametrize(
    ("inputs", "output", "start"),
    [
        (["all.json"], "a.svg", b"<?xml"),
        (["one.csv"], "a.pdf", b"%PDF"),
        (["all.json", "one.csv"], "a.png", b"\x89PNG"),
    ],
)
def test_formats(inputs, output, start):
    Path("all.json").write_text(as_json())
    Path("one.csv").write_text(as_csv([ROWS[2]]))
    done = plot(*inputs, "-o", output)
    assert done.returncode == 0 and "Warning" not in done.stderr, done.stderr
    assert Path(output).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("text", "output", "cause"),
    [
        (None, "a.svg", "cannot read run"),
        ("", "a.svg", "not the JSON or CSV"),
        (as_json()[:-9], "a.svg", "not valid JSON"),
        (as_json(benchmark="dslash"), "a.svg", "not from quiver-bench scaling"),
        (as_json(format_version=2), "a.svg", "format_version is 2"),
        (as_json([]), "a.svg", "no rows"),
        (as_json([ROWS[0], ROWS[1] | {"gflops": "nan"}]), "a.svg", 'row 2: "gflops" cannot be'),
        (as_csv([ROWS[0] | {"ranks": 0}]), "a.svg", '"ranks" cannot be'),
        (as_csv() + "weak,8\n", "a.svg", 'row 13: "overlap" is missing'),
        (as_json(), "a.txt", "must end in"),
        (as_json(), "absent/a.svg", "cannot write"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input(text, output, cause):
    if text is not None:
        Path("run").write_text(text)
    done = plot("run", "-o", output)
    assert done.returncode == 2
    (error,) = done.stderr.splitlines()
    assert cause in error
    assert not Path(output).exists()


def test_jackknife_of_a_mean_is_the_standard_error():
    samples = np.random.default_rng(1).normal(size=(9, 3))
    value, error = statistics.jackknife(samples, lambda mean: mean)
    assert value == pytest.approx(samples.mean(axis=0))
    assert error == pytest.approx(samples.std(axis=0, ddof=1) / 3)


@pytest.mark.parametrize("periodic", [True, False])
def test_effective_masses_of_exact_correlators(periodic):
    t = np.arange(16)
    found = masses.effective_masses(-3 * (np.cosh(0.4 * (t - 8)) if periodic else np.exp(-0.4 * t)), periodic)
    assert found == pytest.approx([0.4] * (8 if periodic else 15), abs=1e-12)


def test_an_ensemble_gives_one_mass_from_reports_and_from_hdf5():
    gauges = "".join(
        f'<gauge generate="heatbath" lattice="4 4 4 8" beta="5.9" sweeps="5" seed="{n}"/>' for n in "123"
    )
    invert(
        f"""<invert>{gauges}<action type="wilson" mass="0.3 0.5"/>
        <source type="point" at="0 0 0 0"/><source type="point" at="1 2 3 4"/>
        <sink type="point"/><sink type="shell" width="1" steps="2"/><spectrum file="{{cfg}}.h5"/></invert>""",
        "-o",
        "report.xml",
    )
    ensembles = correlators.read_ensembles([Path("report.xml")], Channel("pion"))
    assert [each.samples.shape for each in ensembles] == [(3, 8)] * 4
    pions = [[float(word) for word in each.text.split()] for each in report().iter("prop_corr")]
    assert ensembles[0].samples[0] == pytest.approx((pions[0] + np.roll(pions[1], -4)) / 2)

    for hadron in "pion", "nucleon":
        flags = "--hadron", hadron, "--fit", "2", "3", "-o", "mass.svg"
        from_xml, from_hdf5 = (
            plot("report.xml", *flags, command="mass"),
            plot("1.h5", "2.h5", "3.h5", *flags, command="mass"),
        )
        assert from_xml.stdout.count("on 3 gauge fields") == 4 and not from_xml.stderr
        assert from_xml.stdout == from_hdf5.stdout

    (axes,) = residuals.residual_figure([Path("report.xml")]).axes
    assert len(axes.lines) == 12 and all(line.get_ydata()[-1] < 1e-8 for line in axes.lines)
    for command, words, cause in [
        ("mass", ["1.h5"], "at least two gauge fields"),
        ("mass", ["report.xml", "--fit", "2", "9"], "--fit must lie within 0 to 3"),
        ("mass", ["job.xml"], "has no pion correlator"),
        ("residuals", ["job.xml"], "has no solve"),
        ("residuals", ["1.h5"], "not a whole XML report"),
    ]:
        done = plot(*words, "-o", "bad.svg", command=command)
        assert done.returncode == 2 and cause in done.stderr
