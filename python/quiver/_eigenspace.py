"""The lowest eigenpairs of an operator."""

from __future__ import annotations

import os
from collections.abc import Callable
from ctypes import byref

import numpy as np
from numpy.typing import NDArray

from quiver import _abi as abi
from quiver._abi import library
from quiver._context import parent
from quiver._errors import BadInput
from quiver._field import Field
from quiver._handle import Handle
from quiver._operator import Operator
from quiver._progress import Progress
from quiver._values import Complexes, c_path, filled, integer, number_of

FIELD_COLUMNS = 24  # QV_MAX_COLUMNS


class Eigenspace(Handle):
    """The lowest pairs of -D^2 on one parity for staggered quarks, and of N^+ N for the others.

    It is empty until find(), unless it is read from `file`. With a file and no `vectors`, it has the options
    of that. `form` and `equations` are those of the solvers that it is to deflate.
    """

    def __init__(
        self,
        operator: Operator,
        vectors: int | None = None,
        *,
        file: str | os.PathLike[str] | None = None,
        tolerance: float = 1e-10,
        precision: abi.Precision = "auto",
        form: abi.Form = "full",
        equations: abi.Equations = "plain",
        block: int = 0,
        basis: int = 0,
    ) -> None:
        self.context = parent("operator", Operator, operator).context
        self._operator = operator
        super().__init__("eigenspace", operator._gate, operator.context)
        with self._gate.call():
            with self._checking("making an eigenspace" if file is None else "reading an eigenspace"):
                options = filled(
                    abi.qv_eigenspace_options,
                    vectors=0 if vectors is None else vectors,
                    tolerance=tolerance,
                    precision=number_of(precision, abi.Precision),
                    form=number_of(form, abi.Form),
                    equations=number_of(equations, abi.Equations),
                    block=block,
                    basis=basis,
                )
                defaults = (tolerance, precision, form, equations) == (1e-10, "auto", "full", "plain")
                if vectors is None and (file is None or not defaults or block or basis):
                    raise BadInput("an eigenspace needs its number of vectors, or a file and no other option")
                dirac, path = operator._pointer, None if file is None else c_path(file)
            given = None if vectors is None else byref(options)
            if path is None:
                self._check(library().qv_eigenspace_create(dirac, given, byref(self._raw)))
            else:
                self._check(library().qv_eigenspace_read(dirac, path, given, byref(self._raw)))

    def find(self, monitor: Callable[[int], bool | None] | None = None) -> Eigenspace:
        """`monitor` gets the pairs that have converged; True cancels. Another call goes on."""
        gate, progress = self._gate, Progress(self.context, "eigenspace")

        def asks_to_cancel(converged: int) -> bool:
            progress.show(f"{converged} pairs have converged")
            return monitor is not None and bool(monitor(converged))

        def watch(_: object, converged: int) -> bool:
            return bool(gate.pending or gate.guarded(asks_to_cancel, converged) or gate.pending)

        with gate.call():
            with self._checking("finding an eigenspace"):
                if monitor is not None and not callable(monitor):
                    raise BadInput(f"monitor must be a function, not {monitor!r}")
                pointers = self._pointer, self._operator._pointer
            self._check(library().qv_eigenspace_find(*pointers, abi.SearchMonitor(watch), None))
        return self

    def write(self, path: str | os.PathLike[str], *, if_exists: abi.IfExists = "refuse") -> None:
        """It may be complete, or cancelled."""
        with self._gate.call():
            with self._checking("writing an eigenspace"):
                arguments = self._pointer, c_path(path), number_of(if_exists, abi.IfExists)
            self._check(library().qv_eigenspace_write(*arguments))

    def _info(self) -> abi.qv_eigenspace_info:
        info = filled(abi.qv_eigenspace_info)
        with self._gate.lock:
            library().qv_eigenspace_describe(self._pointer, byref(info))
        return info

    def _listed(self, member: str) -> NDArray[np.float64]:
        with self._gate.lock:
            info = self._info()
            if not info.values:
                raise BadInput("the eigenspace is not complete: find its vectors first")
            return np.array(getattr(info, member)[: info.vectors])

    @property
    def is_complete(self) -> bool:
        return bool(self._info().values)

    @property
    def products(self) -> int:
        """Of the map with a vector, so far."""
        return int(self._info().products)

    @property
    def values(self) -> NDArray[np.float64]:
        """In rising order."""
        return self._listed("values")

    @property
    def residuals(self) -> NDArray[np.float64]:
        """|A v - value v|, before any rounding to single precision."""
        return self._listed("residuals")

    def vectors(self, first: int = 0, count: int | None = None) -> Complexes:
        """Without a count, all from `first` on. The first axis counts them, and the others are a source's."""
        with self._gate.call():
            with self._checking("taking eigenvectors"):
                available = len(self.values)
                begin = integer("first", first)
                end = available if count is None else begin + integer("count", count)
                if not 0 <= begin < end <= available:
                    raise BadInput(f"the eigenspace has the vectors 0 to {available - 1}")
            parts = []
            for start in range(begin, end, FIELD_COLUMNS):
                with Field.zeros(
                    self.context, self._operator._record, (min(FIELD_COLUMNS, end - start),)
                ) as field:
                    self._check(library().qv_eigenspace_vectors(self._raw, start, field._raw))
                    parts.append(field.exported())
            return np.concatenate(parts)
