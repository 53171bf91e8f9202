"""What the records of a hadron's two propagators say."""

from __future__ import annotations

import string
import xml.etree.ElementTree as ET
from collections.abc import Iterator
from dataclasses import dataclass

# The members of an ensemble may differ in these.
INCIDENTAL = {"t_srce", "t_source", "InvertParam", "Config_info", "version", "obsvP"}

# And in these, of a source of noise.
OF_NOISE = {"source seed", "source slices"}

# smearings.py reads these.
OF_LINKS = {"LinkSmearing", "SmearedLinks"}

PREFIXES = {"PropSource": "source ", "PropSink": "sink "}

# Tags that a label gives by the short dialect's names.
NAMES = {
    "Mass": "mass",
    "Kappa": "kappa",
    "clovCoeff": "csw",
    "clovCoeffR": "csw",
    "clovCoeffT": "csw-time",
    "H": "twisted-mass",
    "xi_0": "xi0",
    "epsilon": "epsilon",
    "u0": "u0",
    "OverMass": "m5",
    "N5": "ls",
    "b5": "b",
    "c5": "c",
    "Exponential": "exponential",
    "phases_by_pi": "phases",
    "wvf_param": "width",
    "wvfIntPar": "steps",
}

STAGGERED_ACTIONS = "QUIVER_STAGGERED", "QUIVER_ASQTAD", "QUIVER_HISQ", "QUIVER_GIVEN_LINKS"

# The roots of Config_info for fields that are in no ensemble of a coupling.
STARTS = "unit", "weak_field", "disordered"


def normal(text: str | None) -> str:
    """So that 0.10 and 1e-1 are equal."""
    words = (text or "").split()
    try:
        return " ".join(f"{float(word):.15g}" for word in words)
    except ValueError:
        return " ".join(words)


def leaves(element: ET.Element, prefix: str = "") -> Iterator[tuple[str, str]]:
    for child in element:
        if child.tag in INCIDENTAL | OF_LINKS:
            continue
        if len(child):
            yield from leaves(child, prefix + PREFIXES.get(child.tag, ""))
        else:
            yield prefix + NAMES.get(child.tag, child.tag), normal(child.text)


@dataclass(frozen=True)
class Quarks:
    records: list[ET.Element]

    def text(self, path: str) -> str:
        """In the first record; "" if it is not there."""
        return " ".join(self.records[0].findtext(path, "").split())

    def of_field(self, name: str) -> str:
        """What the first record says was measured on the links; "" if it is not there."""
        config = self.records[0].find("Config_info")
        return "" if config is None else config.get(name, "")

    def parameters(self) -> dict[str, tuple[str, ...]]:
        """Of the actions, sources and sinks, but for their links: each name, with its values."""
        found: dict[str, tuple[str, ...]] = {}
        for record in self.records:
            for name, value in leaves(record):
                found[name] = (*found.get(name, ()), value)
        return {name: values for name, values in found.items() if name not in OF_NOISE}

    @property
    def direction(self) -> int:
        return int(self.text("PropSource//j_decay") or 3)

    @property
    def place(self) -> tuple[str, ...]:
        """Of the sources, with the seed of noise."""
        return tuple(
            normal(each.findtext("PropSource//t_srce") or each.findtext("PropSource//t_source"))
            + "".join(f" seed {seed.text}" for seed in each.iterfind("PropSource/Source/seed"))
            for each in self.records
        )

    @property
    def source_slice(self) -> int:
        point = self.text("PropSource//t_srce").split()
        return int(point[self.direction] if point else self.text("PropSource//t_source"))

    @property
    def fills_time(self) -> bool:
        """Whether the source lies on several time slices."""
        slices = set(self.text("PropSource//slices").split())
        return len(slices) > 1 or "VOLUME" in self.text("PropSource//SourceType")

    @property
    def are_staggered(self) -> bool:
        return self.text("ForwardProp//FermAct") in STAGGERED_ACTIONS

    @property
    def gauge_of_walls(self) -> str:
        """The gauge that was fixed, if a wall makes the correlator depend on it; or ""."""
        ends = [self.text(f".//{tag}Type") for tag in ("Source", "Sink")]
        has_wall = any("WALL" in each and "RAND" not in each for each in ends)
        return self.text("Config_info//GaugeFix/gauge") if has_wall else ""

    @property
    def time_phases(self) -> list[float]:
        """Of each record's action, in units of pi."""
        phases = []
        for record in self.records:
            directions, angles = (
                record.findtext(f"ForwardProp//{tag}", "").split() for tag in ("phases_dir", "phases_by_pi")
            )
            pairs = zip(directions, angles, strict=False)
            phases.append(sum(float(angle) for mu, angle in pairs if int(mu) == self.direction))
        return phases

    @property
    def is_periodic(self) -> bool:
        """A meson does not feel the sign of an antiperiodic boundary."""
        boundaries = [each.findtext("ForwardProp//boundary", "1 1 1 1").split() for each in self.records]
        return all(float(each[self.direction]) for each in boundaries)

    def looks_back(self, slices: int) -> bool:
        """Whether time is open, with more of it before the source than after it."""
        return not self.is_periodic and 2 * self.source_slice > slices - 1

    def reach(self, slices: int) -> int:
        """The number of slices from the source to the far end of open time. openQCD's last one is empty."""
        is_last_empty = self.direction == 3 and self.records[0].find("ForwardProp//OpenTime") is not None
        return max(self.source_slice + 1, slices - self.source_slice) - is_last_empty

    @property
    def gauge_file(self) -> str:
        return self.text("ForwardProp/InvertParam/GaugeFile/file_name")

    @property
    def checksum(self) -> str:
        """Of that file; "" if it has none, or a placeholder."""
        text = self.text("ForwardProp/InvertParam/GaugeFile/checksum")
        return text if text != "none" and text.strip("0 ") else ""

    @property
    def lattice(self) -> str:
        return self.of_field("lattice")

    @property
    def plaquette(self) -> float:
        """NaN if it is not stated."""
        return float(self.of_field("plaquette") or "nan")

    @property
    def fingerprint(self) -> str:
        """Hexadecimal digits that depend on the links, of which a copy keeps nearly every bit; or ""."""
        text = self.of_field("fingerprint")
        return "" if text.strip(string.hexdigits) else text

    @property
    def start(self) -> str:
        """One of STARTS, or ""."""
        return next(
            (name for name in STARTS if self.records[0].find(f".//Config_info/{name}") is not None), ""
        )

    @property
    def has_stand_in_links(self) -> bool:
        """Point sinks need no links, so a job may contract stored propagators on a field of its own."""
        return bool(self.gauge_file and self.start)

    @property
    def coupling(self) -> str:
        """As "beta 5.9", or one of STARTS; "" if the gauge field does not state it."""
        if beta := normal(self.text("Config_info//beta")):
            return f"beta {beta}"
        return "" if self.has_stand_in_links else self.start

    @property
    def recipe(self) -> str:
        """What Quiver generated the gauge field from, which decides its links; or ""."""
        names = ["heatbath"] if self.has_stand_in_links else ["heatbath", *STARTS]
        made = [each for name in names for each in self.records[0].iterfind(f".//Config_info/{name}")]
        return " ".join(f"{each.tag} {list(leaves(each))}" for each in made)
