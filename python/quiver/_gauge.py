"""Gauge fields."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from ctypes import byref, c_double, c_ulonglong
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from quiver import _abi as abi
from quiver._abi import library
from quiver._arrays import Exportable, PlainArray, plain_array
from quiver._context import PROCESS_LOCK, Communicator, Context, parent
from quiver._errors import BadInput
from quiver._files import c_file, write_group
from quiver._handle import Handle
from quiver._links import Links
from quiver._progress import Progress
from quiver._values import FileName, Reals, address, filled, integer, number_of, real
from quiver._xml import Tags, parsed, xml, xml_of

LINK = 9  # complex numbers
Condition = Literal["coulomb", "landau"]
Directions = Literal["all", "space"]


@dataclass(frozen=True)
class Observables:
    """Plaquettes and the link trace are means of Re tr / 3. docs/flow.md defines the energies and charges."""

    spatial_plaquette: float
    temporal_plaquette: float
    link_trace: float
    polyakov_loops: tuple[complex, ...]
    clover_energy: float
    plaquette_energy: float
    charge: float
    improved_charge: float


@dataclass(frozen=True)
class Flow:
    """The links at the end of a gradient flow, its curves, and its scales, or NaN if it ends too early."""

    gauge: Gauge
    time: Reals
    clover_energy: Reals
    plaquette_energy: Reals
    charge: Reals
    t0: float
    w0: float
    plaquette_t0: float
    plaquette_w0: float
    improved_charge: float
    _start: Links = field(repr=False)

    def write(self, path: FileName, *, cfg: str = "", if_exists: abi.IfExists = "refuse") -> None:
        """As the file of a job's <flow>. `cfg` names the gauge field."""
        tables = {name: value for name, value in vars(self).items() if name not in ("gauge", "_start")}
        notes = {
            "cfg": cfg,
            "lattice": " ".join(map(str, self._start.lattice)),
            "record_xml": self._start.record,
        }
        write_group(self.gauge.context, path, "/flow", if_exists, tables | notes)


def flow_steps(time: float, step: float) -> tuple[int, float]:
    """The step is shortened if it does not divide the time."""
    time, step = real("time", time), real("step", step)
    if not (0 < time < math.inf and 0 < step < math.inf):
        raise BadInput(f"the flow's time {time} and step {step} must be positive")
    steps = integer("the number of steps", max(1, math.ceil(time / step * (1 - 1e-12))))
    return steps, time / steps


def smearing_tags(smearing: abi.qv_link_smearing) -> Tags:
    kind, version = [("STOUT", 3), ("APE", 2), ("HYP", 5), ("QUIVER_FLOW", 1)][smearing.kind]
    tags: dict[str, Any] = {"version": version, "LinkSmearingType": f"{kind}_SMEAR"}
    if kind == "HYP":
        tags |= {"num_smear": smearing.steps, **{f"alpha{n + 1}": smearing.weights[n] for n in range(3)}}
    else:
        tags |= {"link_smear_num": smearing.steps, "link_smear_fact": smearing.weights[0]}
    if kind in ("APE", "HYP"):
        return tags | {"no_smear_dir": 3 if smearing.only_space else 4, "BlkMax": 100, "BlkAccu": 1e-5}
    return tags | {"smear_dirs": (1, 1, 1, int(not smearing.only_space))}


class Gauge(Handle, Exportable):
    """Links from a gauge file, or this rank's, with the axes t, z, y, x, direction, row, column; or all 1.

    A file's links must be in SU(3), unless `any_links` is true. Work on a Gauge gives a new one.
    """

    _links: Links

    def __init__(
        self,
        context: Context,
        links: FileName | Any = None,
        *,
        any_links: bool = False,
        dataset: str | None = None,
        format: abi.Format = "auto",
    ) -> None:
        self.context = parent("context", Context, context)
        self.shape = (*context.shape, 4, 3, 3)
        super().__init__("gauge", context._gate, context)
        if isinstance(links, str | os.PathLike):
            self._read(links, any_links, dataset, format)
        elif links is not None:
            self._import(links)
        else:
            with self._gate.call():
                self._agree("making unit links")
                self._create()
                self._links = Links(context.lattice, 1, self.fingerprint, "<unit/>")

    @classmethod
    def read(
        cls, path: FileName, comm: Communicator | None = None, *, any_links: bool = False, **options: Any
    ) -> Gauge:
        """In a new context with the file's lattice. The options are those of a Context."""
        return cls(Context(path, comm, **options), path, any_links=any_links)

    @classmethod
    def generate(cls, context: Context, *, beta: float, sweeps: int, seed: int) -> Gauge:
        """A quenched field for Wilson's action, by the heatbath of `quiver-gauge generate`."""
        made = cls(context)
        with made._step("generating links"):
            chain = (
                c_double(real("beta", beta)),
                integer("sweeps", sweeps),
                c_ulonglong(integer("seed", seed, c_ulonglong)),
            )
        progress = Progress(context, "heatbath").for_c(f"sweep {{}} of {sweeps}")
        made._call("qv_gauge_generate", made, *chain, byref(progress))
        return made._as_new_field(xml("heatbath", {"seed": seed, "beta": beta, "sweeps": sweeps}))

    def _create(self) -> None:
        self._check(library().qv_gauge_create(self._root, byref(self._raw)))

    def _as_new_field(self, record: str) -> Gauge:
        self._links = Links(self.context.lattice, self.plaquette(), self.fingerprint, record)
        return self

    def _read(self, path: FileName, any_links: bool, dataset: str | None, format: abi.Format) -> None:
        with PROCESS_LOCK, self._gate.call():
            with self._checking("reading links"):
                file = c_file(path, dataset, format, any_links=any_links)
            self._create()
            self._check(library().qv_gauge_load(self._raw, byref(file)))
            root = parsed(library().qv_record(self._root).decode(errors="replace"))
        self._as_new_field(xml("gauge_file", {"name": os.fsdecode(path)}) if root is None else xml_of(root))

    def _import(self, given: Any) -> None:
        with self._gate.call():
            with self._checking("giving links"):
                links = plain_array("links", given)
                if links.shape != self.shape:
                    raise BadInput(f"the links' shape is {links.shape}, not {self.shape}")
            self._create()
            self._check(library().qv_context_synchronise(self._root))
            self._check(
                library().qv_gauge_import(self._raw, links.parts(4, LINK), byref(links.layout(4 * LINK)))
            )
        self._as_new_field("<links/>")

    def _export(self, into: PlainArray) -> None:
        self._call("qv_gauge_export", self, into.parts(4, LINK), byref(into.layout(4 * LINK)))

    @property
    def fingerprint(self) -> str:
        """Digits by which files name this field; "" for links from an array."""
        with self._gate.lock:
            return str(library().qv_gauge_fingerprint(self._pointer).decode())

    @property
    def noise_key(self) -> int:
        """Noise on this field has the seed `seed ^ noise_key`, so that each field gets its own."""
        return self._links.noise_key

    def plaquette(self) -> float:
        value = c_double()
        self._call("qv_gauge_plaquette", self, byref(value))
        return value.value

    def observables(self) -> Observables:
        found = filled(abi.qv_observables)
        self._call("qv_gauge_measure", self, byref(found))
        values = {name: getattr(found, name) for name, *_ in found._fields_ if name != "size"}
        loops = np.array(found.polyakov_loops).view(complex)
        return Observables(**values | {"polyakov_loops": tuple(loops.tolist())})

    def write(
        self,
        path: FileName,
        *,
        dataset: str | None = None,
        format: abi.Format = "auto",
        precision: abi.Precision = "double",
        if_exists: abi.IfExists = "refuse",
    ) -> None:
        """As ILDG, HDF5 or NERSC, by default after the name's suffix."""
        with self._step("writing links"):
            file = c_file(path, dataset, format, if_exists, precision, record=self._links.record.encode())
        with PROCESS_LOCK:
            self._call("qv_gauge_store", self, byref(file))

    def _smeared(
        self, kind: abi.LinkSmearingKind, steps: int, weights: Sequence[float], directions: Directions
    ) -> Gauge:
        with self._step("smearing links"):
            smearing = filled(
                abi.qv_link_smearing,
                kind=number_of(kind, abi.LinkSmearingKind),
                steps=steps,
                weights=weights,
                only_space=number_of(directions, Directions),
            )
        made = Gauge(self.context)
        self._call("qv_gauge_smear", made, self, byref(smearing))
        made._links = self._links.smeared(smearing_tags(smearing))
        return made

    def stout(self, *, rho: float, steps: int, directions: Directions = "all") -> Gauge:
        return self._smeared("stout", steps, (rho, 0, 0), directions)

    def ape(self, *, weight: float, steps: int, directions: Directions = "all") -> Gauge:
        """`weight` is that of the link, where each staple has 1."""
        return self._smeared("ape", steps, (weight, 0, 0), directions)

    def hyp(self, *, alphas: Sequence[float], steps: int, directions: Directions = "all") -> Gauge:
        return self._smeared("hyp", steps, alphas, directions)

    def flowed(self, time: float, *, step: float = 0.02, directions: Directions = "all") -> Gauge:
        """The links after Wilson's flow, with nothing measured on the way."""
        with self._step("flowing links"):
            steps, step = flow_steps(time, step)
        return self._smeared("flow", steps, (step, 0, 0), directions)

    def flow(self, time: float, *, step: float = 0.02) -> Flow:
        with self._step("measuring a flow"):
            steps, step = flow_steps(time, step)
            curves, numbers = np.zeros((4, steps + 1)), np.zeros(5)
        made = Gauge(self.context)
        progress = Progress(self.context, "flow").for_c(f"step {{}} of {steps}")
        self._call(
            "qv_gauge_flow",
            made,
            self,
            steps,
            c_double(step),
            address(curves),
            address(numbers),
            byref(progress),
        )
        smearing = filled(
            abi.qv_link_smearing,
            kind=number_of("flow", abi.LinkSmearingKind),
            steps=steps,
            weights=(step, 0, 0),
        )
        made._links = self._links.smeared(smearing_tags(smearing))
        return Flow(made, *curves, *numbers.tolist(), _start=self._links)  # type: ignore[misc]

    def fixed(
        self,
        condition: Condition,
        *,
        tolerance: float = 1e-14,
        max_sweeps: int = 20000,
        over_relaxation: float = 0,
    ) -> Gauge:
        """In Coulomb or Landau gauge. An over-relaxation of 0 grows as the sweeps go on."""
        with self._step("fixing the gauge"):
            fixing = filled(
                abi.qv_gauge_fixing,
                free_direction=(3, -1)[number_of(condition, Condition)],
                tolerance=tolerance,
                max_sweeps=max_sweeps,
                over_relaxation=over_relaxation,
            )
        made = Gauge(self.context)
        progress = Progress(self.context, f"{condition} gauge").for_c("sweep {}")
        self._call("qv_gauge_fix", made, self, byref(fixing), byref(progress))
        return made._as_new_field(
            xml("GaugeFix", [xml("gauge", condition.capitalize()), xml("Config_info", [self._links.record])])
        )
