"""What is known of how a field was made. It saves the user from repeating that, and becomes a file's record.

Records have the form of those of `invert` (docs/formats.md), so either can go on with the other's files.
"""

from __future__ import annotations

import hashlib
import math
import xml.etree.ElementTree as ET
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from quiver._errors import BadInput

Tags = Mapping[str, Any]

# Fingerprints of unrelated fields differ in half of their bits, and those of a smeared copy in up to 0.3.
UNRELATED = 0.4
EQUAL_PLAQUETTES = 1e-5


def element(name: str, content: Any) -> ET.Element:
    """From a value, a tuple of them, or a mapping of children. A child that is None is left out."""
    made = ET.Element(name)
    if isinstance(content, Mapping):
        made.extend(element(tag, each) for tag, each in content.items() if each is not None)
    elif isinstance(content, list):
        made.extend(ET.fromstring(each) for each in content)
    else:
        values = content if isinstance(content, tuple) else (content,)
        made.text = " ".join(str(each).lower() if isinstance(each, bool) else str(each) for each in values)
    return made


def xml_of(root: ET.Element) -> str:
    return ET.tostring(root, encoding="unicode")


def xml(name: str, content: Any) -> str:
    return xml_of(element(name, content))


def parsed(record: str) -> ET.Element | None:
    """Other programs' files may hold anything."""
    try:
        return ET.fromstring(record)
    except ET.ParseError:
        return None


def reals_in(text: str) -> tuple[float, ...]:
    try:
        return tuple(float(word) for word in text.split())
    except ValueError:
        return ()


def smearings_in(record: ET.Element | None) -> list[str]:
    """Each <LinkSmearing> of a gauge field's record, the latest first."""
    if record is None or record.tag != "LinkSmear":
        return []
    return [*map(xml_of, record.findall("LinkSmearing")), *smearings_in(record.find("Config_info/*"))]


def words_in(groups: Iterable[str]) -> tuple[str, ...]:
    """Without the blanks, and with each number in one form."""
    words = " ".join(text for group in groups for text in ET.fromstring(group).itertext()).split()
    return tuple(str(reals_in(word) or word) for word in words)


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
    plaquette: float
    fingerprint: str
    record: str

    @property
    def smearings(self) -> list[str]:
        return smearings_in(parsed(self.record))

    @property
    def smoothness(self) -> Smoothness:
        return Smoothness(words_in(self.smearings), self.plaquette)

    @property
    def noise_key(self) -> int:
        """There is only one field of unit links, whose key is 0."""
        name = self.fingerprint or f"{self.plaquette:.10g}"
        return (
            0
            if self.record == "<unit/>"
            else int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], "big") >> 1
        )

    def smeared(self, tags: Tags) -> Links:
        smearing = xml("LinkSmearing", tags)
        record = xml("LinkSmear", ["<version>1</version>", smearing, xml("Config_info", [self.record])])
        return replace(self, record=record)

    def config_info(self) -> str:
        config = element("Config_info", [self.record])
        if self.fingerprint:
            config.set("lattice", " ".join(map(str, self.lattice)))
            config.set("plaquette", f"{self.plaquette:.9g}")
            config.set("fingerprint", self.fingerprint)
        return xml_of(config)

    def is_unlike(self, fingerprint: str) -> bool:
        """False where either is not known."""
        if (
            len(fingerprint) != len(self.fingerprint)
            or not fingerprint
            or fingerprint.strip("0123456789abcdef")
        ):
            return False
        return (int(fingerprint, 16) ^ int(self.fingerprint, 16)).bit_count() > UNRELATED * 4 * len(
            fingerprint
        )


@dataclass(frozen=True)
class Action:
    """What contractions must know of an action."""

    boundary: tuple[float, ...]
    phases: tuple[float, ...] = (0, 0, 0, 0)
    hopping: tuple[float, ...] = (1, 1, 1, 1)
    twisted_mass: float = 0
    has_walls: bool = False


@dataclass(frozen=True)
class Hadron:
    """At the sink of a sequential source. `gamma` is None for a proton."""

    gamma: int | None
    channel: int
    separation: int
    momentum: tuple[int, ...]


@dataclass(frozen=True)
class History:
    origin: tuple[int, ...] | None = None
    source_type: str | None = None
    action: Action | None = None
    links: Links | None = None
    solved_on: Smoothness | None = None
    hadron: Hadron | None = None
    line: tuple[str, str] | None = None  # a proton's open quark, and its spin
    is_solved: bool | None = None
    has_checked_tails: bool = False
    # The groups of the record:
    source: str | None = None
    solve: str | None = None
    sink: str | None = None
    disputed: frozenset[str] = frozenset()  # the members in which the parts of an expression differ

    def after_algebra(self, other: History | None = None) -> History:
        """It keeps what the two agree in, or only one of them knows. No record describes the result."""
        parts = self, other or self
        kept: dict[str, Any] = {}
        disputed = set()
        for name in (each.name for each in fields(self) if each.name != "disputed"):
            known = {getattr(each, name) for each in parts} - {None}
            if len(known) > 1 or any(each.is_disputed(name) for each in parts):
                disputed.add(name)
            elif known:
                kept[name] = known.pop()
        merged = History(**kept, disputed=frozenset(disputed))
        return replace(merged, source=None, solve=None, sink=None, has_checked_tails=False)

    def is_disputed(self, name: str) -> bool:
        """A later step may have settled it, as a solve does the action."""
        return name in self.disputed and getattr(self, name) is None

    def require_links(self, links: Links, what: str) -> None:
        if self.links and links.is_unlike(self.links.fingerprint):
            raise BadInput(f"{what} belongs to another gauge field, or to this one in another gauge")

    def require_links_of_solve(self, links: Links, what: str) -> None:
        self.require_links(links, what)
        if self.solved_on and self.solved_on.differs_from(links.smoothness):
            raise BadInput(f"the currents need the action's links, and those of {what} are smeared otherwise")

    def record(self) -> str:
        groups = [each for each in (self.sink, self.solve, self.source) if each]
        root = "SinkSmear" if self.sink else "Propagator" if self.solve else "MakeSource"
        config = [self.links.config_info()] if self.links else []
        if not self.source or (self.sink and not self.solve):
            return xml("propagator", config)
        return xml(root, ["<version>1</version>", *groups, *config])


def numbers_in(root: ET.Element, path: str) -> tuple[float, ...]:
    return reals_in(root.findtext(path, ""))


def origin_in(root: ET.Element) -> tuple[int, ...] | None:
    """Only a source that decays along t has one here."""
    place = numbers_in(root, "PropSource//t_srce") or (0, 0, 0, *numbers_in(root, "PropSource//t_source"))
    is_known = len(place) == 4 and numbers_in(root, "PropSource//j_decay") == (3,)
    return tuple(int(each) for each in place) if is_known else None


def action_in(root: ET.Element) -> Action | None:
    boundary = numbers_in(root, "ForwardProp//boundary")
    if len(boundary) != 4:
        return None
    given = zip(
        numbers_in(root, "ForwardProp//phases_dir"),
        numbers_in(root, "ForwardProp//phases_by_pi"),
        strict=False,
    )
    phases = dict(given)
    hopping = [1.0] * 4
    if root.findtext("ForwardProp//anisoP", "").strip() == "true":
        xi0, nu, time = (
            (*numbers_in(root, f"ForwardProp//AnisoParam/{tag}"), 1)[0] for tag in ("xi_0", "nu", "t_dir")
        )
        hopping = [1 if mu == time else nu / xi0 for mu in range(4)]
    return Action(
        boundary,
        tuple(phases.get(mu, 0) for mu in range(4)),
        tuple(hopping),
        sum(numbers_in(root, "ForwardProp/FermionAction/H")),
        root.find("ForwardProp//N5") is not None,
    )


def smoothness_in(root: ET.Element) -> Smoothness | None:
    """Of the links of a stored propagator's solve, if its record tells."""
    state = root.find("ForwardProp/FermionAction/FermState")
    if state is not None and any(numbers_in(state, "n_smear")):
        return Smoothness(words_in([xml_of(state)]))
    listed, config = root.find("ForwardProp/InvertParam/SmearedLinks"), root.find("Config_info")
    if listed is not None:
        smearings = [xml_of(each) for each in listed]
    elif root.tag == "Propagator" and root.findtext("ForwardProp/InvertParam/invType") == "QUIVER_INVERTER":
        smearings = smearings_in(root.find("Config_info/*"))
    else:
        return None
    plaquette = reals_in("" if config is None else config.get("plaquette", ""))
    return Smoothness(words_in(smearings), *plaquette[:1])


def history_in(record: str, links: Links, path: object) -> History:
    """Of a stored propagator, which must belong to these links if it says so."""
    root = parsed(record)
    if root is None:
        return History(links=links)
    config = root.find("Config_info")
    if config is not None and links.is_unlike(config.get("fingerprint", "")):
        raise BadInput(f"{path} belongs to another gauge field, or to this one in another gauge")
    source, solve, sink = (
        None if (group := root.find(tag)) is None else xml_of(group)
        for tag in ("PropSource", "ForwardProp", "PropSink")
    )
    source_type = root.findtext("PropSource//SourceType", "").strip() or None
    return History(
        origin_in(root),
        source_type,
        action_in(root),
        links,
        smoothness_in(root),
        source=source,
        solve=solve,
        sink=sink,
    )
