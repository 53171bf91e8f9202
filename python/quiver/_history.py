"""What is known of how a field was made. It saves the user from repeating that, and becomes a file's record.

Records have the form of those of `invert` (docs/formats.md), so either can go on with the other's files.
"""

from __future__ import annotations

import logging
import xml.etree.ElementTree as ET
from dataclasses import dataclass, fields, replace
from typing import Any

from quiver._errors import BadInput
from quiver._links import Links, Smoothness, kinship, links_in, smearings_in
from quiver._xml import numbers_in, parsed, reals_in, words_in, xml, xml_of

# Before the SourceType of a field that a script has changed, so that no program takes it for the plain one.
DERIVED = "QUIVER_DERIVED_"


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
    other_sink: str | None = None  # of the hadron's other lines, until this open one is smeared too
    is_solved: bool | None = None  # False for the solution of other equations than M x = b
    has_checked_tails: bool = False
    is_derived: bool = False  # the groups tell only what it was made from
    # The groups of the record:
    source: str | None = None
    solve: str | None = None
    sink: str | None = None
    disputed: frozenset[str] = frozenset()  # the members in which the parts of an expression differ

    def after_algebra(self, other: History | None = None) -> History:
        """It keeps what the two agree in, or only one of them knows."""
        parts = self, other or self
        links = [each.links for each in parts if each.links and not each.links.are_unit]
        if len(links) == len(parts):
            self.require_links(links[1], "one operand")
        kept: dict[str, Any] = {}
        disputed = set()
        for name in (each.name for each in fields(self) if each.name != "disputed"):
            known = {getattr(each, name) for each in parts} - {None}
            if len(known) > 1 or any(name in each.disputed for each in parts):
                disputed.add(name)
            elif known:
                kept[name] = known.pop()
        if links:
            kept["links"] = links[0]
            disputed.discard("links")
        merged = History(**kept, disputed=frozenset(disputed))
        return replace(merged, is_solved=merged.is_solved or None, has_checked_tails=False, is_derived=True)

    def settled(self, **members: Any) -> History:
        """After a step that decides these members, as a solve does the action."""
        return replace(self, **members, disputed=self.disputed - set(members))

    def after_using(self, links: Links, what: str) -> History:
        """For a shift or a smearing. Unit links serve any field."""
        if links.are_unit:
            return self.after_algebra()
        self.require_links(links, what)
        return self.after_algebra(History(links=links))

    @property
    def has_smeared_sink(self) -> bool:
        return "sink" in self.disputed or any(
            tag in (self.sink or "") for tag in ("SHELL_SINK", "WALL_SINK", "<disp_dir>")
        )

    @property
    def has_wall_sink(self) -> bool:
        return "WALL_SINK" in (self.sink or "")

    def require_links(self, links: Links, what: str) -> None:
        if self.links and self.links != links and kinship(self.links, links) == "other":
            raise BadInput(f"{what} belongs to another gauge field, or to this one in another gauge")

    def require_links_of_solve(self, links: Links, what: str) -> None:
        self.require_links(links, what)
        if self.solved_on and self.solved_on.differs_from(links.smoothness):
            raise BadInput(f"the currents need the action's links, and those of {what} are smeared otherwise")

    def record(self) -> str:
        root = "SinkSmear" if self.sink else "Propagator" if self.solve else "MakeSource"
        config = [self.links.config_info()] if self.links else []
        if not self.source or (self.sink and not self.solve):
            return xml("propagator", config)
        source = (
            self.source.replace("<SourceType>", f"<SourceType>{DERIVED}") if self.is_derived else self.source
        )
        groups = [each for each in (self.sink, self.solve, source) if each]
        return xml(root, ["<version>1</version>", *groups, *config])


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
        boundary=boundary,
        phases=tuple(phases.get(mu, 0) for mu in range(4)),
        hopping=tuple(hopping),
        twisted_mass=sum(numbers_in(root, "ForwardProp/FermionAction/H")),
        has_walls=root.find("ForwardProp//N5") is not None,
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


def links_behind(root: ET.Element, links: Links, path: object, warns: bool) -> Links | None:
    """These links, once they are checked; or None for a source that uses none but unit ones."""
    config = root.find("Config_info")
    made_on = None if config is None else links_in(config, links.lattice)
    if root.tag == "MakeSource":
        uses_links = any(root.find(f"PropSource//{tag}") is not None for tag in ("SmearingParam", "disp_dir"))
        uses_links |= bool(made_on) and root.findtext("PropSource//SourceType", "").strip().startswith(
            DERIVED
        )
        if not uses_links or (made_on and made_on.are_unit):
            return None
    found = "uncertain" if made_on is None else kinship(made_on, links)
    if found == "other":
        raise BadInput(f"{path} belongs to another gauge field, or to this one in another gauge")
    if found == "uncertain" and warns and (made_on or root.find("ForwardProp") is not None):
        logging.getLogger("quiver").warning(
            "cannot tell whether %s was made on this gauge field; if it was not, the results are wrong", path
        )
    return links


def history_in(record: str, links: Links, path: object, warns: bool) -> History:
    """Of a stored propagator, which must belong to these links if it says so."""
    root = parsed(record)
    if root is None:
        return History(links=links)
    own_links = links_behind(root, links, path, warns)
    source_type = root.findtext("PropSource//SourceType", "").strip()
    for each in root.iterfind("PropSource//SourceType"):
        each.text = source_type.removeprefix(DERIVED)
    source, solve, sink = (
        None if (group := root.find(tag)) is None else xml_of(group)
        for tag in ("PropSource", "ForwardProp", "PropSink")
    )
    return History(
        origin=origin_in(root),
        source_type=source_type.removeprefix(DERIVED) or None,
        action=action_in(root),
        links=own_links,
        solved_on=smoothness_in(root),
        is_derived=source_type.startswith(DERIVED),
        source=source,
        solve=solve,
        sink=sink,
    )
