"""Calls into the library: one at a time for each context, and with no signal lost."""

from __future__ import annotations

import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from quiver._errors import BadInput

SIGNALS = tuple(signal.valid_signals())


class Gate:
    """The way in to a context and its handles.

    An exception cannot pass through C. So one that a callback or a signal handler raises during a call,
    such as KeyboardInterrupt, waits in `pending` until the call is over.
    """

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.pending: list[BaseException] = []
        self._is_in_call = False
        self._garbage: deque[Callable[[], None]] = deque()

    @contextmanager
    def call(self) -> Iterator[None]:
        try:
            with self.lock:
                if self._is_in_call:
                    raise BadInput("a monitor or a signal handler cannot use the context that it interrupts")
                try:
                    self._is_in_call = True
                    self._destroy_garbage()
                    with self._guarding_signals():
                        yield
                finally:
                    self._is_in_call = False
                    raised, self.pending = self.pending, []
                    if raised:
                        raise raised[0] from raised[0].__cause__
        finally:
            self._tidy()

    def guarded(self, callback: Callable[..., object], *arguments: object) -> object:
        try:
            return callback(*arguments)
        except BaseException as error:
            self.pending.append(error)
            return None

    def discard(self, destroy: Callable[[], None]) -> None:
        """Calls it now, or after the call that is under way. The garbage collector must not wait for that."""
        self._garbage.append(destroy)
        self._tidy()

    def _tidy(self) -> None:
        if self._garbage and self.lock.acquire(blocking=False):
            try:
                if not self._is_in_call:
                    self._destroy_garbage()
            finally:
                self.lock.release()

    def _destroy_garbage(self) -> None:
        while self._garbage:
            self._garbage.popleft()()

    @contextmanager
    def _guarding_signals(self) -> Iterator[None]:
        """Python runs a handler on entering a callback, before any `try`, and only in the main thread."""
        handlers: dict[int, Callable[..., Any]] = {}
        if threading.current_thread() is threading.main_thread():
            handlers = {number: each for number in SIGNALS if callable(each := signal.getsignal(number))}
        guards = {number: partial(self.guarded, each) for number, each in handlers.items()}
        try:
            for number, guard in guards.items():
                signal.signal(number, guard)
            yield
        finally:
            for number, guard in guards.items():
                if signal.getsignal(number) is guard:
                    signal.signal(number, handlers[number])
