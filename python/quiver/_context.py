"""A lattice on a set of ranks."""

from __future__ import annotations

import atexit
import logging
import os
import threading
import weakref
from collections.abc import Sequence
from ctypes import byref, c_int, pointer
from typing import Protocol, TypeVar

from quiver import _abi as abi
from quiver._abi import library
from quiver._errors import BadInput
from quiver._gate import Gate
from quiver._handle import Handle
from quiver._values import FileName, c_path, c_value, filled, instance, integer, number_of, real

Kind = TypeVar("Kind", bound=Handle)

contexts: weakref.WeakSet[Context] = weakref.WeakSet()

# For what contexts share: MPI's start, the communicator that they copy, and HDF5. Take it before a gate.
PROCESS_LOCK = threading.RLock()

# For all contexts, where MPI serves only one thread at a time.
COMMON_GATE = Gate()

# MPI_THREAD_MULTIPLE in Open MPI and MPICH, and in MPI 5's standard ABI.
THREAD_MULTIPLE = 3, 4096


class Communicator(Protocol):
    """mpi4py's, which must be built for the same MPI as libquiver."""

    def py2f(self) -> int: ...


def version() -> str:
    """Of libquiver."""
    return str(library().qv_version().decode())


def log(_: object, level: int, line: bytes) -> None:
    logging.getLogger("quiver").log(logging.INFO if level else logging.WARNING, line.decode(errors="replace"))


LOG = abi.Log(log)


def mpi_says(question: str) -> int:
    answer = c_int()
    getattr(library(), question)(byref(answer))
    return answer.value


def mpi_serves_threads_at_once() -> bool:
    is_running = mpi_says("MPI_Initialized") and not mpi_says("MPI_Finalized")
    return bool(is_running) and mpi_says("MPI_Query_thread") in THREAD_MULTIPLE


def end_mpi() -> None:
    for context in list(contexts):
        context.close()
    if not mpi_says("MPI_Finalized"):
        library().MPI_Finalize()


def parent(name: str, kind: type[Kind], given: object) -> Kind:
    """The handle that another is made from. If it is none, the other ranks are told through the process's
    only context; with several, nothing says which of them they wait in."""
    open_contexts = [each for each in list(contexts) if each._raw]
    witness = given if isinstance(given, Handle) else open_contexts[0] if len(open_contexts) == 1 else None
    if witness is not None and not isinstance(given, kind):
        with witness._gate.call(), witness._checking(name):
            instance(name, kind, given)
    return instance(name, kind, given)


class Context(Handle):
    """Without `comm` it takes all ranks, and starts MPI if need be. It logs to the logger "quiver".

    A gauge file may stand for its `lattice`. A long call says how far it is every `progress` seconds;
    0 is silent.

    Lists of four are in the order x y z t. Arrays have the axes `shape`, which is `local` reversed, so that x
    runs fastest.
    """

    def __init__(
        self,
        lattice: Sequence[int] | FileName,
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
        graphs: bool = True,
        progress: float = 10,
    ) -> None:
        if comm is not None and not hasattr(comm, "py2f"):
            raise BadInput(f"comm must be a communicator of mpi4py, not {comm!r}")
        options, fault = None, None
        try:
            self.progress = real("progress", progress)
            path = c_path(lattice) if isinstance(lattice, str | os.PathLike) else None
            options = filled(
                abi.qv_context_options,
                lattice=lattice if path is None else (0, 0, 0, 0),
                lattice_file=path,
                grid=(0, 0, 0, 0) if grid is None else grid,
                backend=instance("backend", str, backend).encode(),
                log=LOG,
                threads=threads,
                transport=number_of(transport, abi.Transport),
                overlap=number_of(overlap, abi.Overlap),
                placement=number_of(placement, abi.Placement),
                memory_limit=memory_limit,
                coordinates=None if coordinates is None else c_value("coordinates", c_int * 4, coordinates),
                gpu=None if gpu is None else pointer(c_int(integer("gpu", gpu))),
                no_graphs=not instance("graphs", bool, graphs),
            )
        except Exception as error:
            fault = error
        handle = None if comm is None else byref(c_int(comm.py2f()))
        info = filled(abi.qv_context_info)
        with PROCESS_LOCK:
            starts_mpi = comm is None and not mpi_says("MPI_Initialized")
            super().__init__("context", Gate() if mpi_serves_threads_at_once() else COMMON_GATE)
            if starts_mpi:
                atexit.register(end_mpi)
            contexts.add(self)
            with self._gate.call():
                # A rank with a fault gives no options, so that all ranks fail.
                given = None if options is None else byref(options)
                failure = self._failure(library().qv_context_create_fortran(handle, given, byref(self._raw)))
                if failure:
                    self._resource.destroy()
                    is_anothers = "qv_context_options is NULL" in str(failure)
                    raise fault or (
                        BadInput("another rank's arguments were refused") if is_anothers else failure
                    )
                library().qv_context_describe(self._raw, byref(info))
        self.lattice = tuple(size * ranks for size, ranks in zip(info.local, info.grid, strict=True))
        self.target: str = info.target.decode()
        self.threads: int = info.threads
        self.grid: tuple[int, ...] = tuple(info.grid)
        self.local: tuple[int, ...] = tuple(info.local)
        self.origin: tuple[int, ...] = tuple(info.origin)
        self.shape = self.local[::-1]
        self.gpu: int | None = info.gpu if info.gpu >= 0 else None

    @property
    def is_first(self) -> bool:
        """True on one rank, which may print the results that all have. A `write()` needs all ranks."""
        return not any(self.origin)

    def counts(self) -> dict[str, int]:
        """This rank's peak memory and hops so far, and a GPU's launches, waits and copied bytes."""
        info = filled(abi.qv_context_info)
        with self._gate.lock:
            library().qv_context_describe(self._pointer, byref(info))
        names = "host_bytes gpu_bytes hops launches host_waits bytes_to_device bytes_to_host"
        return {name: getattr(info, name) for name in names.split()}

    @property
    def slices(self) -> tuple[slice, ...]:
        """This rank's part of the axes t, z, y, x of an array for the whole lattice."""
        return tuple(slice(at, at + size) for at, size in zip(self.origin[::-1], self.shape, strict=True))
