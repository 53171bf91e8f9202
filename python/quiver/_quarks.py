"""Quark fields and propagators that stay on the device."""

from __future__ import annotations

from collections.abc import Sequence
from ctypes import byref, c_int
from numbers import Complex
from typing import Any, Literal, TypeVar

import numpy as np

from quiver import _abi as abi
from quiver._abi import library
from quiver._arrays import Exportable, PlainArray, plain_array
from quiver._context import PROCESS_LOCK, Context, parent
from quiver._density import Density, Term
from quiver._errors import BadInput
from quiver._field import COLOUR_VECTOR, SPINOR, Field, Record
from quiver._files import c_file
from quiver._gauge import Gauge
from quiver._history import History, history_in
from quiver._values import Complexes, FileName, address, complexes, instance, integer, number_of
from quiver._xml import xml

Self = TypeVar("Self", bound="Quarks")
Axis = Literal["x", "y", "z", "t"]


def record_of(shape: tuple[int, ...], sites: tuple[int, ...]) -> Record:
    """Spinors, unless the shape fits only colour vectors."""
    fits_spinors, fits_vectors = (
        shape[-4 - len(each) :] == (*sites, *each) for each in (SPINOR, COLOUR_VECTOR)
    )
    if fits_spinors and fits_vectors:
        raise BadInput(f"the shape {shape} fits spinors and colour vectors: give spins=4 or spins=1")
    return COLOUR_VECTOR if fits_vectors else SPINOR


def record_for(spins: int) -> Record:
    if spins not in (1, 4):
        raise BadInput(f"quarks have 4 spins, or 1 if they are staggered; not {spins!r}")
    return SPINOR if spins == 4 else COLOUR_VECTOR


def spin_matrix(given: Any) -> Complexes:
    matrix = complexes("entries of a spin matrix", given)
    if matrix.shape != (4, 4):
        raise BadInput(f"a spin matrix has the shape (4, 4), not {matrix.shape}")
    return matrix


class Quarks(Exportable):
    """Up to 24 columns of spinors or of colour vectors, from an array on the host or on the GPU.

    The last axes are t, z, y, x, spin (if any), colour, and any before them count the columns. Quarks never
    change: each operation gives new ones.
    """

    __array_ufunc__ = None  # so that numpy leaves `matrix @ quarks` to this class

    def __init__(self, context: Context, array: Any, *, spins: int | None = None) -> None:
        with parent("context", Context, context)._gate.call():
            with context._checking("making quarks"):
                shape = plain_array("quarks", array).shape
                record = self._record_of(shape, context.shape) if spins is None else record_for(spins)
            self._adopt(Field.of(context, record, array, self._columns_for(record)), History())

    _record_of = staticmethod(record_of)

    @staticmethod
    def _columns_for(record: Record) -> tuple[int, ...] | None:
        return None

    def _adopt(self, field: Field, history: History) -> None:
        self._field = field
        self._history = history
        self.context = field.context
        self.shape = field.shape

    @classmethod
    def _of(cls: type[Self], field: Field, history: History) -> Self:
        made = cls.__new__(cls)
        made._adopt(field, history)
        return made

    @classmethod
    def _zeros(
        cls: type[Self], context: Context, record: Record, columns: tuple[int, ...], history: History
    ) -> Self:
        with context._gate.call():
            return cls._of(Field.zeros(context, record, columns), history)

    def _result(self: Self, history: History, function: str, *arguments: object) -> Self:
        """What the function puts into a field like this one, which is its first argument."""
        made = self._zeros(self.context, self._field.record, self._field.columns, history)
        self.context._call(function, made._field, *arguments)
        return made

    def _export(self, into: PlainArray) -> None:
        with self.context._gate.call():
            self._field.export(into)

    def close(self) -> None:
        """Frees the memory now, and not with the last reference."""
        with self.context._gate.call():
            self._field.close()

    @property
    def columns(self) -> int:
        return self._field.width

    @property
    def origin(self) -> tuple[int, ...] | None:
        """The site of the source, from which times and momenta count; None if it is not known."""
        return self._history.origin

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of the shape {self.shape} on {self.context.target}>"

    def _combined(self: Self, a: complex, b: complex = 0, other: Quarks | None = None) -> Self:
        history = self._history.after_algebra(None if other is None else other._history)
        weights = np.array([a, b], complex)
        return self._result(
            history,
            "qv_field_combine",
            address(weights),
            self._field,
            address(weights[1:]),
            None if other is None else other._field,
        )

    def __add__(self: Self, other: Self) -> Self:
        return self._combined(1, 1, other) if isinstance(other, Quarks) else NotImplemented

    def __radd__(self: Self, zero: int) -> Self:
        """For sum(), which starts from 0."""
        return self._combined(1) if isinstance(zero, int) and zero == 0 else NotImplemented

    def __sub__(self: Self, other: Self) -> Self:
        return self._combined(1, -1, other) if isinstance(other, Quarks) else NotImplemented

    def __mul__(self: Self, factor: complex) -> Self:
        if not isinstance(factor, Complex):
            return NotImplemented
        return self._combined(complex(factor))

    __rmul__ = __mul__

    def __truediv__(self: Self, divisor: complex) -> Self:
        return self * (1 / divisor)

    def __neg__(self: Self) -> Self:
        return self * -1

    def __rmatmul__(self: Self, matrix: Any) -> Self:
        """A spin matrix acts on the spin of each site."""
        with self.context._step("multiplying by a spin matrix"):
            left = spin_matrix(matrix)
        return self._result(
            self._history.after_algebra(), "qv_field_multiply_spins", address(left), self._field, None
        )

    def inner(self, other: Quarks) -> Complexes:
        """self^+ other over the whole lattice, for each column."""
        with self.context._step("taking an inner product"):
            right = instance("the other", Quarks, other)._field
            self._history.after_algebra(other._history)  # which refuses another gauge field
        products = np.zeros(self._field.columns, complex)
        self.context._call("qv_field_inner", self._field, right, address(products))
        return products

    def norm(self) -> float:
        """Of all columns together."""
        return float(self.inner(self).real.sum() ** 0.5)

    def overlap(self, other: Quarks) -> Density:
        """self^+ other on each site, summed over the columns. For propagators that is tr(self.H @ other)."""
        history = self._history.after_algebra(instance("the other", Quarks, other)._history)
        return Density(self.context, [Term(1, self._field, other._field)], history)

    def shift(self: Self, gauge: Gauge, direction: int | Axis, sites: int = 1) -> Self:
        """U(x) self(x + direction) for one site, and U(x - direction)^+ self(x - direction) for -1.

        No boundary sign is used.
        """
        with self.context._step("shifting quarks"):
            mu = number_of(direction, Axis) if isinstance(direction, str) else integer("direction", direction)
            history = self._history.after_using(instance("gauge", Gauge, gauge)._links, "the shifted field")
            count = integer("sites", sites)
        return self._result(history, "qv_field_shift", self._field, gauge, mu, count)

    def column(self, first: int, count: int | None = None) -> Quarks:
        """One column, or so many from that one on. A propagator's are numbered 3 spin + colour."""
        with self.context._step("taking columns"):
            columns = () if count is None else (integer("count", count),)
            start = integer("first", first)
        made = Quarks._zeros(self.context, self._field.record, columns, self._history.after_algebra())
        self.context._call("qv_field_copy", made._field, 0, self._field, start, made.columns)
        return made

    @classmethod
    def join(cls: type[Self], parts: Sequence[Quarks]) -> Self:
        """The columns of all parts, in their order."""
        if not parts:
            raise BadInput("there are no quarks to join")
        first, *others = (instance("each part", Quarks, each) for each in parts)
        history = first._history.after_algebra()
        for other in others:
            history = history.after_algebra(other._history)
        width, record = sum(each.columns for each in parts), first._field.record
        made = cls._zeros(first.context, record, cls._columns_for(record) or (width,), history)
        with first.context._step("joining quarks"):
            if width != made.columns:
                raise BadInput(f"a propagator has {made.columns} columns, not {width}")
        place = 0
        for part in parts:
            first.context._call("qv_field_copy", made._field, place, part._field, 0, part.columns)
            place += part.columns
        return made


class Propagator(Quarks):
    """A square matrix on each site: 12x12 in spin and colour, or 3x3 for staggered quarks and for links.

    Its first axes are the source's spin (if any) and colour. `@` multiplies on each site, with spin
    matrices too.
    """

    @staticmethod
    def _record_of(shape: tuple[int, ...], sites: tuple[int, ...]) -> Record:
        return COLOUR_VECTOR if shape == (*COLOUR_VECTOR, *sites, *COLOUR_VECTOR) else SPINOR

    @staticmethod
    def _columns_for(record: Record) -> tuple[int, ...]:
        return record

    @classmethod
    def read(cls, gauge: Gauge, path: FileName, *, dataset: str | None = None) -> Propagator:
        """One that was made on another gauge field is refused, if its file tells."""
        context = parent("gauge", Gauge, gauge).context
        spins = c_int()
        with PROCESS_LOCK, context._gate.call():
            with context._checking("reading a propagator"):
                file = c_file(path, dataset)
            loaded = Field(context, SPINOR, SPINOR)
            context._check(
                library().qv_propagator_load(context._root, byref(file), byref(loaded._raw), byref(spins))
            )
            record = library().qv_record(context._root).decode(errors="replace")
        field = Field(context, record_for(spins.value), record_for(spins.value))
        field._raw.value, loaded._raw.value = loaded._raw.value, None
        return cls._of(field, history_in(record, gauge._links, path, context.is_first))

    def write(
        self,
        path: FileName,
        *,
        dataset: str | None = None,
        format: abi.Format = "auto",
        precision: abi.Precision = "double",
        if_exists: abi.IfExists = "refuse",
        source: Propagator | None = None,
    ) -> None:
        """As LIME or HDF5, by default after the name's suffix. The format "usqcd" holds the `source` too."""
        with self.context._step("writing a propagator"):
            history = self._history
            file = c_file(
                path,
                dataset,
                format,
                if_exists,
                precision,
                record=history.record().encode(),
                has_checked_tails=history.has_checked_tails,
            )
            second = None if source is None else instance("source", Propagator, source)._field
        with PROCESS_LOCK:
            self.context._call("qv_propagator_store", self._field, second, byref(file))

    def __matmul__(self, other: Any) -> Any:
        if isinstance(other, Quarks):
            return other._result(
                self._history.after_algebra(other._history), "qv_field_multiply", self._field, other._field
            )
        with self.context._step("multiplying by a spin matrix"):
            right = spin_matrix(other)
        return self._result(
            self._history.after_algebra(), "qv_field_multiply_spins", None, self._field, address(right)
        )

    @property
    def H(self) -> Propagator:
        """The adjoint on each site."""
        return self._result(self._history.after_algebra(), "qv_field_transpose", self._field, True)

    @property
    def T(self) -> Propagator:
        return self._result(self._history.after_algebra(), "qv_field_transpose", self._field, False)

    def trace(self) -> Density:
        return Density(self.context, [Term(1, None, self._field)], self._history)

    def wall_sink(self) -> Propagator:
        """Each site gets the sum over its time slice. That needs a fixed gauge."""
        history = self._history
        if (
            history.source_type == "WALL_SOURCE"
            and "<mom>" in (history.source or "")
            and not history.is_derived
        ):
            raise BadInput("a wall sink takes only quarks at rest, and a wall with a momentum has none")
        return self._result(with_sink(history, "WALL_SINK", {}), "qv_field_sum_slices", self._field)


def with_sink(history: History, kind: str, tags: dict[str, Any]) -> History:
    """A record has only the last smearing of a sink."""
    history = (history.after_algebra() if history.sink else history).settled(other_sink=None)
    sink = {"version": 1 if kind == "WALL_SINK" else 2, "SinkType": kind, "j_decay": 3, **tags}
    return history.settled(sink=xml("PropSink", {"version": 5, "Sink": sink, "j_decay": 3}))
