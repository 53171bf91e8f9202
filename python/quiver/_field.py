"""Quarks between numpy and the device."""

from __future__ import annotations

import math
from collections.abc import Iterable
from ctypes import Array, byref, c_void_p

import numpy as np
from numpy.typing import ArrayLike

from quiver._abi import library
from quiver._context import Context
from quiver._errors import BadInput
from quiver._handle import Handle
from quiver._values import Complexes, complexes, integer

SPINOR = 4, 3


def addresses(arrays: Iterable[Complexes]) -> Array[c_void_p]:
    listed = [array.ctypes.data for array in arrays]
    return (c_void_p * len(listed))(*listed)


class ActsOnFields(Handle):
    """An operator, as its fields see it."""

    context: Context
    _quarks = "spinors"
    _record: tuple[int, ...] = SPINOR  # the axes after t, z, y and x


class Field(Handle):
    """What an operator acts on, all zero at first. It lives within one call through its context's gate.

    `columns` is the shape of the axes before t, z, y and x. A `physical` field holds spinors, though its
    operator has a fifth dimension.
    """

    def __init__(self, operator: ActsOnFields, columns: tuple[int, ...], *, physical: bool = False) -> None:
        super().__init__("field", operator._gate, operator.context)
        self.columns = columns
        self.shape = (*columns, *operator.context.shape, *(SPINOR if physical else operator._record))
        with self._checking("making a field"):
            self.width = integer("the number of columns", math.prod(columns))
            model = operator._pointer
        if physical:
            self._check(library().qv_field_create(self._root, self.width, byref(self._raw)))
        else:
            self._check(library().qv_field_create_for(model, self.width, byref(self._raw)))

    @staticmethod
    def of(
        operator: ActsOnFields,
        quarks: ArrayLike,
        columns: tuple[int, ...] | None = None,
        *,
        physical: bool = False,
    ) -> Field:
        """Without `columns` it has those of the quarks."""
        name, record = ("spinors", SPINOR) if physical else (operator._quarks, operator._record)
        with operator._checking(f"giving {name}"):
            array = complexes(name, quarks)
            column = (*operator.context.shape, *record)
            columns = array.shape[: -len(column)] if columns is None else columns
            if array.shape != (shape := (*columns, *column)):
                raise BadInput(f"the {name}' shape is {array.shape}, not {shape}")
        field = Field(operator, columns, physical=physical)
        pointers = addresses(array.reshape(field.width, -1))
        if failure := field._failure(library().qv_field_import(field._raw, pointers, None)):
            field.close()
            raise failure
        return field

    def close(self) -> None:
        self._resource.destroy()

    def exported(self) -> Complexes:
        with self._checking("taking quarks"):
            array = np.empty(self.shape, np.complex128)
        self._check(library().qv_field_export(self._raw, addresses(array.reshape(self.width, -1)), None))
        return array
