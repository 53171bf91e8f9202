"""The residual histories in reports."""

from __future__ import annotations

import xml.etree.ElementTree as ET
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from quiver_plot import InputError, as_label, read_report

MOST_IN_A_LEGEND = 10


def curve_of(solve: ET.Element) -> tuple[list[float], list[float]]:
    """The history has estimates from before some iterations. The columns' true residuals end it."""
    iterations, residuals = (
        [float(word) for word in solve.findtext(f"Solver/History/{tag}", "").split()]
        for tag in ("iterations", "residuals")
    )
    if columns := solve.findall("QuarkProp4/Qprop") or solve.findall("DWF_QuarkProp4/Qprop"):
        iterations.append(max(iterations[-1:] + [float(each.findtext("n_count", "")) for each in columns]))
        residuals.append(max(float(each.findtext("resid", "")) for each in columns))
    return iterations, residuals


def residual_figure(paths: Sequence[Path]) -> Figure:
    figure = Figure(figsize=(7, 4.5), constrained_layout=True)
    axes = figure.subplots()
    for path in paths:
        solves = [
            each for each in read_report(path).iter("propagator") if each.find("Solver/History") is not None
        ]
        if not solves:
            raise InputError(f"{path} has no solve")
        for solve in solves:
            tags = "object_id", "cfg", "source", "mass", "Solver/description"
            names = [str(path) if len(paths) > 1 else "", *(solve.findtext(tag) for tag in tags)]
            try:
                axes.semilogy(
                    *curve_of(solve),
                    marker="o",
                    markevery=slice(-1, None),
                    label=as_label(", ".join(filter(None, names))),
                )
            except ValueError as error:
                raise InputError(f"{path}: a <History> is damaged ({error})") from None
    axes.set(xlabel="iteration", ylabel="residual of the slowest column")
    axes.grid(alpha=0.3)
    if len(axes.lines) <= MOST_IN_A_LEGEND:
        axes.legend(fontsize="small")
    return figure
