"""Spinors between numpy and the device."""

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


def addresses(arrays: Iterable[Complexes]) -> Array[c_void_p]:
    listed = [array.ctypes.data for array in arrays]
    return (c_void_p * len(listed))(*listed)


class Field(Handle):
    """All zero at first. It lives within one call through its context's gate.

    `columns` is the shape of the axes before t, z, y, x, spin and colour.
    """

    def __init__(self, context: Context, columns: tuple[int, ...]) -> None:
        super().__init__("field", context._gate, context)
        self.columns = columns
        self.shape = (*columns, *context.shape, 4, 3)
        with self._checking("making a field"):
            self.width = integer("the number of columns", math.prod(columns))
        self._check(library().qv_field_create(context._pointer, self.width, byref(self._raw)))

    @staticmethod
    def of(context: Context, spinors: ArrayLike, columns: tuple[int, ...] | None = None) -> Field:
        """Without `columns` it has those of the spinors."""
        with context._checking("giving spinors"):
            array = complexes("spinors", spinors)
            columns = array.shape[:-6] if columns is None else columns
            if array.shape != (shape := (*columns, *context.shape, 4, 3)):
                raise BadInput(f"the spinors' shape is {array.shape}, not {shape}")
        field = Field(context, columns)
        pointers = addresses(array.reshape(field.width, -1))
        if failure := field._failure(library().qv_field_import(field._raw, pointers, None)):
            field.close()
            raise failure
        return field

    def close(self) -> None:
        self._resource.destroy()

    def exported(self) -> Complexes:
        with self._checking("taking spinors"):
            array = np.empty(self.shape, np.complex128)
        self._check(library().qv_field_export(self._raw, addresses(array.reshape(self.width, -1)), None))
        return array
