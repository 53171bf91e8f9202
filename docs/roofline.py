"""Draws the results of `quiver-bench dslash --json`, one to a line of its input, under their roofline."""

import argparse
import json
import statistics
import sys

import matplotlib
from matplotlib.figure import Figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peak", type=float, help="the machine's single-precision GFLOP/s")
    parser.add_argument("picture", help="the SVG file to write")
    arguments = parser.parse_args()
    runs = [json.loads(line) for line in sys.stdin]
    bandwidth = statistics.median(run["limit_gbytes_per_second"] for run in runs)

    figure = Figure(figsize=(6.5, 4), layout="constrained")
    axes = figure.subplots()
    for peak, style, name in ((arguments.peak, "k-", "single"), (arguments.peak / 2, "k:", "double")):
        label = f"{bandwidth:.0f} GB/s, {peak:.0f} GFLOP/s in {name}"
        axes.loglog([0.8, peak / bandwidth, 20], [0.8 * bandwidth, peak, peak], style, label=label)
    for run in runs:
        point = (run["gflops"] / run["gbytes_per_second"], run["gflops"])
        axes.plot(*point, "o", color="C0")
        axes.annotate(f"{run['precision']} x{run['columns']}", point, (6, -9), textcoords="offset points")
    axes.set(xlabel="flop per byte", ylabel="GFLOP/s", title=f"The hop on {runs[0]['target']}")
    axes.legend(loc="upper left")
    matplotlib.rcParams["svg.fonttype"] = "none"
    figure.savefig(arguments.picture, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
