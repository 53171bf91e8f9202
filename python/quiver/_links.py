"""What is known of a gauge field, and whether two such accounts are of one field.

The rules are those of `invert` (job/plan/field_identity.c): a copy that is converted or smeared is the same
field, and one in another gauge is not.
"""

from __future__ import annotations

import hashlib
import math
import re
import xml.etree.ElementTree as ET
from dataclasses import dataclass, replace
from typing import Literal

from quiver._xml import Tags, element, numbers_in, parsed, reals_in, words_in, xml, xml_of

Kinship = Literal["same", "other", "uncertain"]

# Plaquettes are stated to as few as six digits. In an ensemble, 1 - plaquette varies by under a tenth.
EQUAL_PLAQUETTES, ENSEMBLE_SPREAD = 1e-5, 0.1

# The most that fingerprints differ for equally smooth copies, and for smeared ones, as a share of their bits.
NEAR_DISTANCE, SMEARED_DISTANCE = 0.05, 0.4
FINGERPRINT_BITS = 1024

# The roots of records that say how a field was generated, and of those that say only where it was read.
GENERATIONS = "heatbath", "unit", "weak_field", "disordered", "ChromaHB", "Params"
WRAPPINGS = "gauge_file", "MILC", "NERSC"


def smearings_in(record: ET.Element | None) -> list[str]:
    """Each <LinkSmearing> of a gauge field's record, the latest first."""
    if record is None or record.tag != "LinkSmear":
        return []
    return [*map(xml_of, record.findall("LinkSmearing")), *smearings_in(record.find("Config_info/*"))]


def before_smearing(record: ET.Element | None) -> ET.Element:
    if record is None:
        return ET.Element("unknown")
    return before_smearing(record.find("Config_info/*")) if record.tag == "LinkSmear" else record


@dataclass(frozen=True)
class Smoothness:
    """What tells the smeared copies of one field apart: their records, or else their plaquettes."""

    smearings: tuple[str, ...]
    plaquette: float = math.nan

    def differs_from(self, other: Smoothness) -> bool:
        if self.smearings or other.smearings:
            return self.smearings != other.smearings
        return abs(self.plaquette - other.plaquette) > EQUAL_PLAQUETTES


@dataclass(frozen=True)
class Links:
    """A gauge field, as files name it. Smeared links keep the measurements of their origin."""

    lattice: tuple[int, ...]
    plaquette: float  # NaN if it is unknown
    fingerprint: str  # or ""
    record: str

    @property
    def smearings(self) -> list[str]:
        return smearings_in(parsed(self.record))

    @property
    def smoothness(self) -> Smoothness:
        return Smoothness(words_in(self.smearings), self.plaquette)

    @property
    def are_unit(self) -> bool:
        return self.record == "<unit/>"

    @property
    def noise_key(self) -> int:
        """There is only one field of unit links, whose key is 0."""
        name = self.fingerprint or f"{self.plaquette:.10g}"
        return 0 if self.are_unit else int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], "big") >> 1

    def smeared(self, tags: Tags) -> Links:
        smearing = xml("LinkSmearing", tags)
        record = xml("LinkSmear", ["<version>1</version>", smearing, xml("Config_info", [self.record])])
        return replace(self, record=record)

    def config_info(self) -> str:
        config = element("Config_info", [self.record])
        config.set("lattice", " ".join(map(str, self.lattice)))
        config.set("plaquette", f"{self.plaquette:.9g}")
        if self.fingerprint:
            config.set("fingerprint", self.fingerprint)
        return xml_of(config)


def links_in(config: ET.Element, lattice: tuple[int, ...]) -> Links:
    """From the <Config_info> of a propagator."""
    record = config.find("*")
    stated = [
        each for tag in ("w_plaq", "plaq", "plaquette") for each in numbers_in(before_smearing(record), tag)
    ]
    plaquettes = [*reals_in(config.get("plaquette", "")), *filter(None, stated), math.nan]
    fingerprint = config.get("fingerprint", "")
    is_sound = re.fullmatch(f"[0-9a-f]{{{FINGERPRINT_BITS // 4}}}", fingerprint)
    return Links(
        lattice, plaquettes[0], fingerprint if is_sound else "", "" if record is None else xml_of(record)
    )


def kinship_of_records(a: Links, b: Links) -> Kinship:
    """Some programs give all their fields one record, so only equal recipes prove that two are one."""
    first, second = (before_smearing(parsed(each.record)) for each in (a, b))
    words, other_words = (words_in([xml_of(each)]) for each in (first, second))
    are_generated = first.tag in GENERATIONS and second.tag in GENERATIONS
    if first.tag != second.tag:
        return "other" if are_generated else "uncertain"
    if words and other_words and words != other_words and first.tag not in WRAPPINGS:
        return "other"
    return (
        "same" if are_generated and words == other_words and (words or first.tag == "unit") else "uncertain"
    )


def kinship(a: Links, b: Links) -> Kinship:
    """Neighbours in a Markov chain can be as near as a smeared copy, but they are equally smooth."""
    difference = abs(a.plaquette - b.plaquette)
    are_equally_smooth = (
        difference <= ENSEMBLE_SPREAD * (1 - min(a.plaquette, b.plaquette)) + EQUAL_PLAQUETTES
    )
    if a.fingerprint and b.fingerprint:
        if a.smearings and b.smearings and a.smoothness.differs_from(b.smoothness):
            are_equally_smooth = False  # unless by chance
        distance = (int(a.fingerprint, 16) ^ int(b.fingerprint, 16)).bit_count() / FINGERPRINT_BITS
        if distance > (NEAR_DISTANCE if are_equally_smooth else SMEARED_DISTANCE):
            return "other" if are_equally_smooth or kinship_of_records(a, b) != "same" else "uncertain"
        if are_equally_smooth and difference > EQUAL_PLAQUETTES:
            return "uncertain"
    if difference <= EQUAL_PLAQUETTES:
        return "same"
    return "other" if are_equally_smooth else kinship_of_records(a, b)
