"""How the links of a quark's action, source and sink were smeared. Records state that in <SmearedLinks>.
For those of release 1.0.0 and of Chroma, only the job that a report repeats can tell."""

from __future__ import annotations

import xml.etree.ElementTree as ET
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from quiver_plot.records import normal

# Smearings in words, the earliest first; None if they are unknown.
Chain = tuple[str, ...] | None

# The projection onto SU(3) that the short dialect uses, and Chroma by default.
USUAL_PROJECTION = {"BlkMax": "100", "BlkAccu": "1e-05"}


@dataclass(frozen=True)
class Links:
    """The gauge fields that a quark's three steps named."""

    action: Chain = None
    source: Chain = None
    sink: Chain = None


def in_words(kind: str, weights: str, steps: str, directions: str) -> str:
    return f"{kind.lower()} {normal(weights)} x{normal(steps)}" + (
        "" if directions == "xyzt" else f" along {directions}"
    )


def from_chroma(group: ET.Element | None) -> tuple[str, ...]:
    """For the tags of a <LinkSmearing>. It is empty if they smear nothing."""
    tags = {child.tag: normal(child.text) for child in ([] if group is None else group)}
    kind = tags.get("LinkSmearingType", "NONE").removesuffix("_SMEAR")
    steps = tags.get("link_smear_num") or tags.get("num_smear", "1")
    if kind == "NONE" or steps == "0":
        return ()
    weights = " ".join(tags.get(name, "") for name in ("link_smear_fact", "alpha1", "alpha2", "alpha3"))
    flags = tags.get("smear_dirs") or " ".join("01"[str(mu) != tags.get("no_smear_dir")] for mu in range(4))
    directions = "".join(
        name for name, flag in zip("xyzt", flags.split(), strict=True) if flag not in ("0", "false")
    )
    projection = [
        f" {name} {tags[name]}" for name, usual in USUAL_PROJECTION.items() if tags.get(name, usual) != usual
    ]
    return (in_words(kind, weights, steps, directions) + "".join(projection),)


def from_short_action(links: ET.Element | None) -> tuple[str, ...]:
    if links is None:
        return ()
    given = {name: value.strip().lower() for name, value in links.items()}
    if given["type"] == "flow":  # such a job's records state the rest
        return (f"flow to {given['time']}",)
    weights = given.get("rho") or given.get("weight") or given["alphas"]
    directions = "xyz" if given.get("directions") == "space" else "xyzt"
    return (in_words(given["type"], weights.replace("d", "e"), given["steps"], directions),)


def latest_first(groups: Iterable[ET.Element]) -> tuple[str, ...]:
    return tuple(words for group in reversed(list(groups)) for words in from_chroma(group))


def of_gauge_record(config: ET.Element | None) -> tuple[str, ...]:
    """For a <Config_info>. Smeared links hold the record of those before."""
    return () if config is None else latest_first(config.iterfind(".//LinkSmear/LinkSmearing"))


def short_job_links(report: ET.Element, record: ET.Element) -> Links:
    action = report.find("Input/invert/action")
    if action is None:
        return Links()
    field = of_gauge_record(record.find("Config_info"))
    return Links(action=field + from_short_action(action.find("links")), source=field, sink=field)


def chroma_job_links(report: ET.Element) -> Iterator[Links]:
    """For each quark of each spectrum that the job put into this report."""
    fields: dict[str, Chain] = {"default_gauge_field": of_gauge_record(report.find("Config_info"))}
    quarks: dict[str, Links] = {}
    for task in report.iterfind("Input/*/Param/InlineMeasurements/elem"):
        names = {each.tag: (each.text or "").strip() for each in task.iterfind("NamedObject/*")}
        field = fields.get(names.get("gauge_id", ""))
        match task.findtext("Name", "").strip():
            case "LINK_SMEAR":
                fields[names["linksmear_id"]] = (
                    None if field is None else field + from_chroma(task.find("Param"))
                )
            case "MAKE_SOURCE":
                quarks[names["source_id"]] = Links(source=field)
            case "PROPAGATOR":
                quarks[names["prop_id"]] = replace(quarks.get(names["source_id"], Links()), action=field)
            case "SINK_SMEAR":
                quarks[names["smeared_prop_id"]] = replace(quarks.get(names["prop_id"], Links()), sink=field)
            case "HADRON_SPECTRUM" if not task.findtext("xml_file", "").strip():
                for pair in task.iterfind("NamedObject/sink_pairs/elem"):
                    for tag in "first_id", "second_id":
                        yield quarks.get(pair.findtext(tag, "").strip(), Links())
            case _:  # what is read or erased is no longer what the job made under that name
                if "WRITE_NAMED" not in task.findtext("Name", ""):
                    fields.pop(names.get("object_id", ""), None)
                    quarks.pop(names.get("object_id", ""), None)


def links_by_job(report: ET.Element) -> dict[ET.Element, Links]:
    """For the records in a report's spectra."""
    records = report.findall(".//elem/Forward_prop_headers/*")
    if report.find("Input/invert") is not None:
        return {record: short_job_links(report, record) for record in records}
    traced = list(chroma_job_links(report))
    return dict(zip(records, traced, strict=True)) if len(traced) == len(records) else {}


def smearing_of(step: ET.Element | None, by_job: Chain) -> Chain:
    """For a record's <InvertParam>, <Source> or <Sink>: the smearings of its gauge field, then its own."""
    if step is None:
        return by_job
    stated = step.find("SmearedLinks")
    field = by_job if stated is None else latest_first(stated)
    return None if field is None else field + from_chroma(step.find("LinkSmearing"))


def link_traits(records: list[ET.Element], by_job: dict[ET.Element, Links]) -> dict[str, tuple[str, ...]]:
    """A value for each quark. Links that all quarks have unsmeared are left out, and so are those of a source
    or a sink that uses none. What is not stated begins with "unknown"."""
    found: dict[str, list[str]] = {"links": [], "source links": [], "sink links": []}
    for record in records:
        job = by_job.get(record, Links())
        for name, step, traced in (
            ("links", record.find("ForwardProp/InvertParam"), job.action),
            ("source links", record.find("PropSource/Source"), job.source),
            ("sink links", record.find("PropSink/Sink"), job.sink),
        ):
            is_shell = step is not None and step.findtext("SmearingParam/wvf_kind", "NONE").strip() != "NONE"
            is_displaced = step is not None and normal(step.findtext(".//disp_length", "0")) != "0"
            chain = smearing_of(step, traced) if is_shell or is_displaced or name == "links" else ()
            if chain is None:
                field = of_gauge_record(record.find("Config_info"))
                chain = smearing_of(step, ("unknown", *field))
            found[name].append(" then ".join(chain or ["unsmeared"]))
    return {name: tuple(values) for name, values in found.items() if set(values) != {"unsmeared"}}
