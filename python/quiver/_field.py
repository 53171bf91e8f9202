"""The handle of a field of quarks, and its way from and to plain arrays."""

from __future__ import annotations

import math
from ctypes import byref
from typing import Any

import numpy as np

from quiver._abi import library
from quiver._arrays import PlainArray, plain_array
from quiver._context import Context
from quiver._errors import BadInput
from quiver._handle import Handle
from quiver._values import Complexes, integer

# A record is the axes after t, z, y and x.
Record = tuple[int, ...]
SPINOR, COLOUR_VECTOR = (4, 3), (3,)


def name_of(record: Record) -> str:
    return ("colour vectors", "spinors", "five-dimensional spinors")[len(record) - 1]


class Field(Handle):
    """Its methods run within a call through its context's gate. `columns` are the axes before t."""

    def __init__(self, context: Context, record: Record, columns: tuple[int, ...]) -> None:
        """It has no numbers yet: see `zeros`."""
        super().__init__("field", context._gate, context)
        self.context = context
        self.record = record
        self.columns = columns
        self.shape = (*columns, *context.shape, *record)
        self.width = math.prod(columns)

    @staticmethod
    def zeros(context: Context, record: Record, columns: tuple[int, ...]) -> Field:
        field = Field(context, record, columns)
        with field._checking("making a field"):
            width = integer("the number of columns", field.width)
        slices, spins, _ = (1, 1, *record)[-3:]
        field._check(library().qv_field_create_of(field._root, spins, slices, width, byref(field._raw)))
        return field

    @staticmethod
    def of(context: Context, record: Record, quarks: Any, columns: tuple[int, ...] | None = None) -> Field:
        """Without `columns` it has those of the quarks."""
        name = name_of(record)
        with context._checking(f"giving {name}"):
            array = plain_array(name, quarks)
            column = (*context.shape, *record)
            columns = array.shape[: -len(column)] if columns is None else columns
            if array.shape != (shape := (*columns, *column)):
                raise BadInput(f"the {name}' shape is {array.shape}, not {shape}")
        field = Field.zeros(context, record, columns)
        status = library().qv_context_synchronise(field._root) or library().qv_field_import(
            field._raw, array.parts(field.width), byref(array.layout())
        )
        if failure := field._failure(status):
            field.close()
            raise failure
        return field

    def close(self) -> None:
        self._resource.destroy()

    def take(self, first: int, other: Field, first_of_other: int, count: int) -> None:
        """Copies so many of the other's columns."""
        self._check(library().qv_field_copy(self._raw, first, other._raw, first_of_other, count))

    def part(self, first: int, count: int) -> Field:
        made = Field.zeros(self.context, self.record, (count,))
        made.take(0, self, first, count)
        return made

    def export(self, into: PlainArray) -> None:
        with self._checking("taking quarks"):
            field = self._pointer
        self._check(library().qv_field_export(field, into.parts(self.width), byref(into.layout())))

    def exported(self) -> Complexes:
        with self._checking("making room for quarks"):
            array = np.empty(self.shape, np.complex128)
        self.export(plain_array("quarks", array))
        return array
