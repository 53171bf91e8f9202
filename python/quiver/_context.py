"""A lattice on a set of ranks."""

from __future__ import annotations

import atexit
import logging
import os
import weakref
from collections.abc import Sequence
from ctypes import byref, c_int, pointer
from typing import Protocol

from quiver import _abi as abi
from quiver._abi import library
from quiver._handle import Handle, c_value, filled, number_of

contexts: weakref.WeakSet[Context] = weakref.WeakSet()


class Communicator(Protocol):
    """mpi4py's, which must be built for the same MPI as libquiver."""

    def py2f(self) -> int: ...


def version() -> str:
    """Of libquiver."""
    return str(library().qv_version().decode())


def log(_: object, level: int, line: bytes) -> None:
    logging.getLogger("quiver").log(logging.INFO if level else logging.WARNING, line.decode(errors="replace"))


LOG = abi.Log(log)


def mpi_says(question: str) -> bool:
    answer = c_int()
    getattr(library(), question)(byref(answer))
    return bool(answer)


def end_mpi() -> None:
    for context in list(contexts):
        context.close()
    if not mpi_says("MPI_Finalized"):
        library().MPI_Finalize()


class Context(Handle):
    """Without `comm` it takes all ranks, and starts MPI if need be. It logs to the logger "quiver".

    Lists of four are in the order x y z t. Arrays have the axes `shape`, which is `local` reversed, so that x
    runs fastest.
    """

    def __init__(
        self,
        lattice: Sequence[int],
        comm: Communicator | None = None,
        *,
        grid: Sequence[int] | None = None,
        backend: str = "auto",
        threads: int = 0,
        transport: abi.Transport = "auto",
        overlap: abi.Overlap = "auto",
        placement: abi.Placement = "auto",
        memory_limit: int = 0,
        coordinates: Sequence[int] | None = None,
        gpu: int | None = None,
    ) -> None:
        super().__init__("context")
        options = filled(
            abi.qv_context_options,
            lattice=lattice,
            grid=grid,
            backend=backend.encode(),
            log=LOG,
            threads=threads,
            transport=number_of(transport, abi.Transport),
            overlap=number_of(overlap, abi.Overlap),
            placement=number_of(placement, abi.Placement),
            memory_limit=memory_limit,
            coordinates=None
            if coordinates is None
            else (c_int * 4)(*c_value("coordinates", c_int * 4, coordinates)),
            gpu=None if gpu is None else pointer(c_int(c_value("gpu", c_int, gpu))),
        )
        if not mpi_says("MPI_Initialized") and comm is None:
            # Without a launcher, Open MPI 4 would start a daemon that only spawning needs.
            os.environ.setdefault("OMPI_MCA_ess_singleton_isolated", "1")
            atexit.register(end_mpi)
        contexts.add(self)
        handle = None if comm is None else byref(c_int(comm.py2f()))
        self._check(library().qv_context_create_fortran(handle, byref(options), byref(self._raw)))

        info = filled(abi.qv_context_info)
        library().qv_context_describe(self._raw, byref(info))
        self.lattice = tuple(lattice)
        self.target: str = info.target.decode()
        self.threads: int = info.threads
        self.grid: tuple[int, ...] = tuple(info.grid)
        self.local: tuple[int, ...] = tuple(info.local)
        self.origin: tuple[int, ...] = tuple(info.origin)
        self.shape = self.local[::-1]

    @property
    def slices(self) -> tuple[slice, ...]:
        """This rank's part of the axes t, z, y, x of an array for the whole lattice."""
        return tuple(slice(at, at + size) for at, size in zip(self.origin[::-1], self.shape, strict=True))
