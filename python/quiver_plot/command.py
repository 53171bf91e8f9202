"""The command line of quiver-plot."""

from __future__ import annotations

import argparse
import math
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from quiver_plot import InputError

if TYPE_CHECKING:
    from quiver_plot.curves import Drawing

FORMATS = (".svg", ".png", ".pdf")
SPECTRA = "reports, or spectra in HDF5"
COMMANDS = {
    "residuals": ("the residual in the course of each solve", "reports of invert"),
    "mass": ("effective masses, with jackknife errors over the gauge fields", SPECTRA),
    "pcac": ("the quark mass of the PCAC relation", SPECTRA + ", with currents"),
    "mres": ("the residual mass of domain-wall quarks", "reports"),
    "ratio": ("ratios of three-point to two-point functions", "three-point functions in HDF5"),
    "flow": ("the gradient flow's t^2 E and charge, with t0 and w0", "flows in HDF5"),
    "scaling": (
        "weak and strong scaling, halo bandwidth, and the latency of global sums",
        "quiver-bench scaling's JSON or CSV",
    ),
}


def draw(given: argparse.Namespace) -> Drawing:
    # --help needs no matplotlib.
    from quiver_plot import (
        correlators,
        curves,
        flows,
        masses,
        ratios,
        residual_masses,
        residuals,
        scaling,
        spectra,
    )

    match given.command:
        case "residuals":
            return curves.drawing_of_lines(residuals.residual_figure(given.files))
        case "mass":
            channel = spectra.Channel(given.hadron, tuple(given.momentum))
            return masses.mass_drawing(
                correlators.read_ensembles(given.files, channel), channel, given.bin, given.fit
            )
        case "pcac":
            ensembles = correlators.read_ensembles(
                given.files, spectra.Channel("pion", with_axial_current=True)
            )
            return masses.pcac_drawing(ensembles, given.ca, given.bin, given.fit)
        case "mres":
            return residual_masses.residual_mass_drawing(given.files, given.bin, given.fit)
        case "ratio":
            chosen = {"row": given.row, "spin": given.spin, "part": given.part}
            current = replace(
                ratios.CURRENTS[given.current],
                **{key: each for key, each in chosen.items() if each is not None},
            )
            insertion = ratios.Insertion(current, given.quarks, tuple(given.momentum))
            return ratios.ratio_drawing(given.files, insertion, given.bin, given.fit)
        case "flow":
            return flows.flow_drawing(given.files, given.energy, given.bin)
        case _:
            return curves.drawing_of_lines(
                scaling.scaling_figure([scaling.read_run(path) for path in given.files])
            )


def save(given: argparse.Namespace) -> None:
    from quiver_plot.curves import write_csv

    if given.output.suffix.lower() not in FORMATS:
        raise InputError(f"{given.output}: the name must end in one of {', '.join(FORMATS)}")
    if given.csv and given.csv.resolve() in [each.resolve() for each in (given.output, *given.files)]:
        raise InputError(f"--csv would overwrite {given.csv}")
    if given.csv and given.csv.suffix.lower() != ".csv":
        raise InputError(f"{given.csv}: the name must end in .csv")
    drawing = draw(given)
    try:
        drawing.figure.savefig(given.output, dpi=120, bbox_inches="tight")
        if given.csv:
            write_csv(given.csv, drawing.curves)
    except OSError as error:
        raise InputError(f"cannot write {error.filename or given.output}: {error.strerror}") from None


def positive_integer(word: str) -> int:
    if int(word) < 1:
        raise ValueError(word)
    return int(word)


def finite_number(word: str) -> float:
    if not math.isfinite(float(word)):
        raise ValueError(word)
    return float(word)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="quiver-plot", description="Draws the results of Quiver's programs."
    )
    commands = parser.add_subparsers(dest="command", required=True)
    for name, (summary, files) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"Draws {summary}.")
        command.add_argument("files", metavar="FILE", type=Path, nargs="+", help=files)
        command.add_argument(
            "-o", "--output", metavar="OUT", type=Path, required=True, help=", ".join(FORMATS)
        )
        command.add_argument("--csv", metavar="OUT.csv", type=Path, help="also write the numbers")

    def add(names: str, flag: str, **options: Any) -> None:
        for name in names.split():
            commands.choices[name].add_argument(flag, **options)

    add("mass", "--hadron", choices=("pion", "rho", "nucleon"), default="pion", help="default: pion")
    add("pcac", "--ca", type=finite_number, default=0, help="the axial current's improvement coefficient")
    add(
        "ratio",
        "--current",
        choices=("scalar", "vector", "conserved", "axial", "tensor"),
        default="vector",
        help="default: vector",
    )
    add(
        "ratio",
        "--row",
        metavar="N",
        type=int,
        choices=range(16),
        help="another gamma matrix, or direction of the conserved current",
    )
    add("ratio", "--spin", choices=("unpolarised", "x", "y", "z"), help="another spin of the nucleon")
    add("ratio", "--part", choices=("real", "imag"), help="the other part")
    add(
        "ratio",
        "--quarks",
        choices=("u-d", "u+d", "u", "d"),
        default="u-d",
        help="of a nucleon; default: u-d",
    )
    add("flow", "--energy", choices=("clover", "plaquette"), default="clover", help="default: clover")
    add(
        "mass ratio",
        "--momentum",
        metavar=("X", "Y", "Z"),
        type=int,
        nargs=3,
        default=(0, 0, 0),
        help="of the hadron, or of the current; default: none",
    )
    add(
        "mass pcac mres ratio",
        "--fit",
        metavar=("FIRST", "LAST"),
        type=finite_number,
        nargs=2,
        help="print the value on this plateau",
    )
    add(
        "mass pcac mres ratio flow",
        "--bin",
        metavar="N",
        type=positive_integer,
        default=1,
        help="average so many gauge fields first",
    )
    return parser


def main(words: Sequence[str] | None = None) -> int:
    parser = make_parser()
    try:
        save(parser.parse_args(words))
    except InputError as error:
        print(f"{parser.prog}: error: {error}", file=sys.stderr)
        return 2
    except ModuleNotFoundError as error:
        print(f"{parser.prog}: error: this needs the Python package {error.name}", file=sys.stderr)
        return 1
    return 0
