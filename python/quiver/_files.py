"""The names of files, and groups of results in HDF5."""

from __future__ import annotations

from collections.abc import Mapping
from ctypes import byref, c_int
from typing import Any

import numpy as np

from quiver import _abi as abi
from quiver._context import PROCESS_LOCK, Context
from quiver._values import FileName, address, c_path, filled, number_of


def c_file(
    path: FileName,
    dataset: str | None = None,
    format: abi.Format = "auto",
    if_exists: abi.IfExists = "refuse",
    precision: abi.Precision = "double",
    **members: object,
) -> abi.qv_file:
    return filled(
        abi.qv_file,
        path=c_path(path),
        dataset=None if dataset is None else c_path(dataset),
        format=number_of(format, abi.Format),
        if_exists=number_of(if_exists, abi.IfExists),
        precision=number_of(precision, abi.Precision),
        **members,
    )


def c_table(name: str, value: Any) -> tuple[abi.qv_table, object]:
    """With the memory that it points to. A text or a number becomes an attribute."""
    if isinstance(value, str):
        array, kind, shape = np.frombuffer(value.encode() + b"\0", np.uint8), "text", ()
    else:
        shape = np.shape(value)
        kind = (
            {"i": "integers", "c": "complexes"}.get(np.asarray(value).dtype.kind, "reals")
            if shape
            else "reals"
        )
        array = np.ascontiguousarray(value, {"integers": np.intc, "complexes": complex, "reals": float}[kind])
    return abi.qv_table(
        name.encode(), number_of(kind, abi.TableKind), (c_int * 5)(*shape), address(array)
    ), array


def write_group(
    context: Context,
    path: FileName,
    group: str,
    if_exists: abi.IfExists,
    tables: Mapping[str, Any],
    has_checked_tails: bool = False,
) -> None:
    """The arrays must come in the order of their checksum. What is None is left out."""
    with context._step("writing results"):
        file = c_file(path, group, "hdf5", if_exists, has_checked_tails=has_checked_tails)
        kept = [c_table(name, value) for name, value in tables.items() if value is not None]
        listed = (abi.qv_table * len(kept))(*(table for table, _ in kept))
    with PROCESS_LOCK:
        context._call("qv_tables_store", context, listed, len(kept), byref(file))
