"""The way from Python's values to C's. Whatever would not arrive as it was meant is BadInput."""

from __future__ import annotations

import ctypes
import os
from typing import Any, SupportsFloat, SupportsIndex, TypeVar, get_args

import numpy as np
from numpy.typing import NDArray

from quiver._errors import BadInput

Complexes = NDArray[np.complex128]
Reals = NDArray[np.float64]
FileName = str | os.PathLike[str]
Kind = TypeVar("Kind")
Struct = TypeVar("Struct", bound=ctypes.Structure)


def instance(name: str, kind: type[Kind], value: object) -> Kind:
    """To C, one handle looks like another."""
    if not isinstance(value, kind):
        raise BadInput(f"{name} must be of the type {kind.__name__}, not {type(value).__name__}")
    return value


def number_of(name: str, choices: object) -> int:
    names = get_args(choices)
    if not isinstance(name, str) or name not in names:
        raise BadInput(f"{name!r} is none of {', '.join(names)}")
    return names.index(name)


def plain(value: object) -> object:
    """One of numpy's numbers as Python's own."""
    return value.item() if isinstance(value, np.generic | np.ndarray) and not value.ndim else value


def real(name: str, value: object) -> float:
    number = plain(value)
    if not isinstance(number, SupportsFloat) or isinstance(number, complex | np.complexfloating | np.ndarray):
        raise BadInput(f"{name} must be a real number, not {value!r}")
    return float(number)


def integer(name: str, value: object, kind: Any = ctypes.c_int) -> int:
    """ctypes by itself would wrap a large one round."""
    number = plain(value)
    if not isinstance(number, SupportsIndex) or isinstance(number, np.ndarray):
        raise BadInput(f"{name} must be an integer or a flag, not {value!r}")
    if kind(int(number)).value != int(number):
        raise BadInput(f"{name} is out of range: {value}")
    return int(number)


def listed(name: str, values: Any) -> list[object]:
    if (
        not hasattr(values, "__getitem__")
        or isinstance(values, str | bytes | dict)
        or not np.iterable(values)
    ):
        raise BadInput(f"{name} must be a list of numbers, not {values!r}")
    return list(values)


def c_value(name: str, kind: Any, value: object) -> Any:
    """ctypes by itself would pad a short list with zeros."""
    if issubclass(kind, ctypes.Array):
        entries = listed(name, value)
        if len(entries) != kind._length_:
            wanted = "four numbers, for x, y, z and t" if kind._length_ == 4 else "three numbers"
            raise BadInput(f"{name} needs {wanted}, not {value}")
        return kind(*(c_value(f"each of {name}", kind._type_, each) for each in entries))
    if kind is ctypes.c_double:
        return real(name, value)
    if kind in (ctypes.c_int, ctypes.c_size_t, ctypes.c_longlong, ctypes.c_ulonglong):
        return integer(name, value, kind)
    return value


def filled(struct: type[Struct], **values: object) -> Struct:
    """With its size. A member that is not given is zero, and only a pointer may be None."""
    kinds = {name: kind for name, kind, *_ in struct._fields_}
    if "size" in kinds:
        values["size"] = ctypes.sizeof(struct)
    return struct(**{name: c_value(name, kinds[name], value) for name, value in values.items()})


def complexes(name: str, given: Any) -> Complexes:
    try:
        is_masked = isinstance(given, np.ma.MaskedArray) and np.any(given.mask)
        if given is not None and not is_masked:
            return np.ascontiguousarray(given, np.complex128)
        cause = "some are masked" if is_masked else "they are None"
    except (TypeError, ValueError) as error:
        cause = str(error)
    raise BadInput(f"the {name} must be an array of numbers: {cause}")


def c_path(path: FileName) -> bytes:
    if not isinstance(path, str | os.PathLike):
        raise BadInput(f"the path must be a file's name, not {path!r}")
    if b"\0" in (encoded := os.fsencode(path)):
        raise BadInput(f"the path {encoded!r} holds a NUL")
    return encoded


def address(array: NDArray[Any] | None) -> ctypes.c_void_p:
    """It keeps the array alive."""
    return ctypes.c_void_p() if array is None else array.ctypes.data_as(ctypes.c_void_p)
