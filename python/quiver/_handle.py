"""The lifetime of handles."""

from __future__ import annotations

import ctypes
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from quiver._abi import library
from quiver._errors import BY_STATUS, BadInput, QuiverError
from quiver._gate import Gate

Self = TypeVar("Self", bound="Handle")


class Resource:
    """A handle's part in C, which may wait for its end after the handle is gone."""

    def __init__(self, kind: str, parents: list[Resource]) -> None:
        self.kind = kind
        self.raw = ctypes.c_void_p()
        self.parents = parents
        self.children: set[Resource] = set()
        for parent in parents:
            parent.children.add(self)

    def destroy(self) -> None:
        for child in list(self.children):
            child.destroy()
        pointer, self.raw.value = self.raw.value, None
        if pointer:
            getattr(library(), f"qv_{self.kind}_destroy")(ctypes.c_void_p(pointer))
        for parent in self.parents:
            parent.children.discard(self)


class Handle:
    """It is destroyed by close(), by the end of a `with` block, or with its last reference."""

    def __init__(self, kind: str, gate: Gate, *parents: Handle) -> None:
        self._gate = gate
        self._resource: Resource = Resource(kind, [parent._resource for parent in parents])
        self._raw: ctypes.c_void_p = self._resource.raw
        self._root: ctypes.c_void_p = parents[0]._root if parents else self._raw
        self._parents = parents
        weakref.finalize(self, gate.discard, self._resource.destroy)

    def close(self) -> None:
        """Also closes what needs this handle. It waits for another thread's call to end."""
        with self._gate.call():
            self._resource.destroy()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _pointer(self) -> ctypes.c_void_p:
        if not self._raw:
            raise BadInput(f"the {type(self).__name__} is closed")
        return self._raw

    def _agree(self, step: str) -> None:
        """Within a call. All ranks fail if one has come to another step, or has failed in its checks."""
        if not self._root:
            raise BadInput(f"the {type(self).__name__}'s context is closed")
        self._check(library().qv_context_agree(self._root, step.encode(), None))

    @contextmanager
    def _checking(self, step: str) -> Iterator[None]:
        """The same, after checks that may fail on one rank alone, for which the others must not wait."""
        try:
            yield
        except Exception as error:
            fault = f"on another rank, {str(error) or type(error).__name__}"
            library().qv_context_agree(self._root, step.encode(), fault.encode(errors="replace"))
            raise
        self._agree(step)

    @contextmanager
    def _step(self, step: str) -> Iterator[None]:
        """Checks before any call into the library, made on all ranks together."""
        with self._gate.call(), self._checking(step):
            yield

    def _call(self, function: str, *arguments: object) -> None:
        """A collective function of quiver.h. A handle among the arguments stands for its pointer."""
        with self._gate.call():
            with self._checking(f"calling {function}"):
                given = [each._pointer if isinstance(each, Handle) else each for each in arguments]
            self._check(getattr(library(), function)(*given))

    def _failure(self, status: int) -> QuiverError | None:
        message = library().qv_message(self._root).decode(errors="replace")
        return BY_STATUS[status](message) if status else None

    def _check(self, status: int) -> None:
        if failure := self._failure(status):
            raise failure
