"""Hadron correlators, as reports and spectra in HDF5 hold them."""

from __future__ import annotations

import xml.etree.ElementTree as ET
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from quiver_plot import InputError, read_report
from quiver_plot.records import Quarks
from quiver_plot.smearings import link_traits, links_by_job
from quiver_plot.statistics import Reals

HDF5_SIGNATURE = b"\x89HDF"
PLANES = "01", "02", "12", "03", "13", "23"

# A copy in single precision keeps each plaquette to within this.
SAME_PLAQUETTE = 1e-7

# Chroma's numbers. Of its baryons, only the last has the nucleon on the way back in time.
PION, NUCLEON, BACKWARD_NUCLEON = 15, 9, 16


# Of the two axial currents. Its sign is opposite to the pion's, so its slope is positive.
LOCAL_AXIAL_CURRENT = 1

AT_REST = 0, 0, 0
MOMENTA_NAMED = 8


@dataclass(frozen=True)
class Channel:
    """What to read."""

    hadron: str
    momentum: tuple[int, ...] = AT_REST
    with_axial_current: bool = False  # and then only correlators that have one


@dataclass(frozen=True)
class Correlator:
    """What a file does not state is empty, or None."""

    path: Path
    cfg: str  # the job's name for the gauge field
    sink: str  # and for the sink
    quarks: Quarks
    values: Reals  # for each t from the source
    lattice: str
    plaquette: float  # NaN if it is unknown
    links: dict[str, tuple[str, ...]]  # see link_traits
    plaquettes: Reals | None = None  # by PLANES
    companions: Reals | None = (
        None  # [row][t]: others that are averaged along with it, such as the axial current
    )

    @property
    def has_unknown_links(self) -> bool:
        return any(value.startswith("unknown") for values in self.links.values() for value in values)


def check_is_real(quarks: Quarks, is_baryon: bool) -> None:
    first, second = quarks.time_phases
    if first != second or (is_baryon and first):
        raise ValueError(
            "the action's phase in time turns the correlator, so its real part does not give the energy"
        )


def channels_of(hadron: str, quarks: Quarks, slices: int) -> list[int]:
    """Those that are averaged."""
    if hadron == "rho":
        return [1 << mu for mu in range(4) if mu != quarks.direction]
    if hadron == "pion":
        return [PION]
    if quarks.direction != 3:
        raise ValueError(f"baryons need j_decay 3, not {quarks.direction}")
    return [BACKWARD_NUCLEON if quarks.looks_back(slices) else NUCLEON]


def mean_of_channels(channels: dict[int, Reals], hadron: str, quarks: Quarks) -> Reals:
    slices = len(next(iter(channels.values())))
    if not (quarks.is_periodic or 0 <= quarks.source_slice < slices):
        raise ValueError("a source is off the lattice")
    check_is_real(quarks, hadron == "nucleon")
    wanted = channels_of(hadron, quarks, slices)
    if wanted == [BACKWARD_NUCLEON] and BACKWARD_NUCLEON not in channels:
        raise ValueError(
            f"with time open, the nucleon from the slice {quarks.source_slice} runs backward, "
            f'which takes baryon {BACKWARD_NUCLEON} (baryons="all")'
        )
    if not set(wanted) <= set(channels) and quarks.are_staggered:
        raise ValueError("a wall or noise gives staggered quarks only their pion")
    mean: Reals = np.mean([channels[number] for number in wanted], axis=0)
    return mean


def plaquettes_in(observables: ET.Element | None) -> Reals | None:
    if observables is None:
        return None
    return np.array([float(observables.findtext(f"plane_{plane}_plaq", "")) for plane in PLANES])


def own_plaquettes(plaquettes: Reals | None, quarks: Quarks) -> Reals | None:
    """None if the quarks were solved for on another field than the contraction's."""
    if plaquettes is None or quarks.has_stand_in_links:
        return None
    return None if abs(plaquettes.mean() - quarks.plaquette) > SAME_PLAQUETTE else plaquettes


def check_momentum(momentum: tuple[int, ...], held: Sequence[tuple[int, ...]]) -> None:
    if momentum not in held:
        examples = ", ".join(" ".join(map(str, each)) for each in held[:MOMENTA_NAMED])
        more = ", ..." if len(held) > MOMENTA_NAMED else ""
        raise ValueError(f"it lacks the momentum {' '.join(map(str, momentum))}, and has {examples}{more}")


def momentum_of(element: ET.Element) -> tuple[int, ...]:
    return tuple(map(int, element.findtext("sink_mom", "").split()))


def channels_in(pair: ET.Element, channel: Channel) -> dict[int, Reals]:
    number, tag = ("baryon_num", "barprop") if channel.hadron == "nucleon" else ("gamma_value", "mesprop")
    found = {}
    for element in pair.iterfind(f"*/elem[{number}]"):
        by_momentum = {momentum_of(each): each for each in element.iterfind("momenta/elem")}
        check_momentum(channel.momentum, list(by_momentum))
        parts = by_momentum[channel.momentum].iterfind(f"{tag}/elem/re")
        found[int(element.findtext(number, ""))] = np.array([float(part.text or "") for part in parts])
    return found


def axial_current_in(pair: ET.Element) -> Reals | None:
    text = pair.findtext(f"*/Axial_currents/elem[current_value='{LOCAL_AXIAL_CURRENT}']/axial_current")
    return None if text is None else np.array([[float(word) for word in text.split()]])


def observables_by_cfg(report: ET.Element) -> dict[str, ET.Element | None]:
    """In the short dialect each gauge field has an entry, but for the first, which heads the report."""
    found = {
        each.findtext("cfg", ""): each.find("Observables")
        for each in report.iterfind("InlineObservables/elem/gauge")
    }
    others = {each.text or "" for each in report.iterfind("InlineObservables/elem/*/cfg")} - set(found)
    return found | (dict.fromkeys(others, report.find("Observables")) if len(others) == 1 else {})


def from_report(path: Path, channel: Channel) -> Iterator[Correlator]:
    report = read_report(path)
    lattice = "x".join(report.findtext(".//Setgeom/latt_size", "").split())
    by_cfg = observables_by_cfg(report)
    by_job = links_by_job(report)
    for task in report.iter("hadspec"):
        cfg = task.findtext("cfg", "")
        plaquettes = plaquettes_in(by_cfg.get(cfg, task.find("Observables")))
        for pair in task.iterfind("*/elem[Forward_prop_headers]"):
            if channels := channels_in(pair, channel):
                quarks = Quarks(pair.findall("Forward_prop_headers/*"))
                own = own_plaquettes(plaquettes, quarks)
                yield Correlator(
                    path=path,
                    cfg=cfg,
                    sink=task.findtext("sink", ""),
                    quarks=quarks,
                    values=mean_of_channels(channels, channel.hadron, quarks),
                    lattice=lattice or "x".join(quarks.lattice.split()),
                    plaquette=quarks.plaquette if own is None else float(own.mean()),
                    plaquettes=own,
                    links=link_traits(quarks.records, by_job),
                    companions=axial_current_in(pair),
                )


def quarks_of(group: Any) -> Quarks:
    records = [ET.fromstring(group.attrs[f"{each}_record_xml"]) for each in ("first", "second")]
    if any(each.find(".//FermionAction") is None for each in records):
        raise ValueError(
            f"{group.name} does not state its action, so nothing tells what it may be averaged with"
        )
    return Quarks(records)


def momentum_index(group: Any, momentum: tuple[int, ...]) -> int:
    momenta = [tuple(each) for each in group["momenta"][()].tolist()]
    check_momentum(momentum, momenta)
    return momenta.index(momentum)


def correlator_in(group: Any, path: Path, values: Reals, companions: Reals | None) -> Correlator:
    """A job's group is /cfg/source/mass/sink, or below that within /three-point. A script's may be any."""
    names: list[str] = group.name.removeprefix("/three-point").split("/")[1:]
    cfg, sink = names[0], "".join(names[3:4])
    quarks = quarks_of(group)
    return Correlator(
        path=path,
        cfg=cfg,
        sink=sink,
        quarks=quarks,
        values=values,
        lattice="x".join(quarks.lattice.split()),
        plaquette=quarks.plaquette,
        links=link_traits(quarks.records, {}),
        companions=companions,
    )


def groups_with(file: Any, dataset: str) -> list[Any]:
    names: list[str] = []
    file.visit(names.append)
    return [file[name].parent for name in names if name.endswith("/" + dataset)]


def from_hdf5(path: Path, channel: Channel) -> Iterator[Correlator]:
    import h5py

    dataset, listed = (
        ("baryons", "baryon_numbers") if channel.hadron == "nucleon" else ("mesons", "meson_numbers")
    )
    with h5py.File(path) as file:
        for group in groups_with(file, dataset):
            if group.name.startswith("/three-point/"):
                continue
            numbers = group[listed][()].tolist() if listed in group else range(16)
            rows = group[dataset][:, momentum_index(group, channel.momentum)].real
            values = mean_of_channels(dict(zip(numbers, rows, strict=True)), channel.hadron, quarks_of(group))
            axial = group["axial_currents"][[LOCAL_AXIAL_CURRENT]] if "axial_currents" in group else None
            yield correlator_in(group, path, values, axial)


@contextmanager
def reading(path: Path, what: str) -> Iterator[None]:
    """Turns the faults of a file into messages."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"cannot read the {what} of {path}: {error} is missing") from None
    except (OSError, ValueError, IndexError, ET.ParseError) as error:
        raise InputError(f"cannot read the {what} of {path}: {error}") from None


def is_hdf5(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(HDF5_SIGNATURE)) == HDF5_SIGNATURE


def read_correlators(path: Path, channel: Channel) -> list[Correlator]:
    with reading(path, "correlators"):
        found = list((from_hdf5 if is_hdf5(path) else from_report)(path, channel))
    if not found:
        raise InputError(f"{path} has no {channel.hadron} correlator")
    if any(channel.momentum):
        found = [each for each in found if "WALL" not in each.quarks.text(".//SinkType")]
        if not found:
            raise InputError(f"{path} has only wall sinks, which are at rest")
    if channel.with_axial_current:
        found = [each for each in found if each.companions is not None]
        if not found:
            raise InputError(f'{path} has no axial current, which takes currents="true" and a point sink')
    return found
