"""Lines that say how far a long call is."""

from __future__ import annotations

import sys
import time

from quiver import _abi as abi
from quiver._context import Context


class Progress:
    """Of one call. The first rank writes to the standard error, as often as the context says."""

    def __init__(self, context: Context, work: str) -> None:
        self._context = context
        self._work = work
        self.begin()

    def begin(self) -> None:
        self._began = self._shown = time.monotonic()

    def show(self, state: str) -> None:
        now, interval = time.monotonic(), self._context.progress
        if self._context.is_first and 0 < interval <= now - self._shown:
            self._shown = now
            print(f"quiver: {self._work}, {state}, {now - self._began:.0f} s", file=sys.stderr, flush=True)

    def for_c(self, state: str) -> abi.qv_progress:
        """`state` has a place {} for the steps so far. Ctrl-C then cancels the call."""
        gate = self._context._gate

        def report(_: object, done: int) -> bool:
            gate.guarded(self.show, state.format(done))
            return bool(gate.pending)

        return abi.qv_progress(abi.SearchMonitor(report))
