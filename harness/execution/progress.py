"""What a worker is doing, in a shared page that its supervisor can read even after it has died."""

import gc
import mmap
import os
import struct
import time
from typing import NamedTuple

_CALL = struct.Struct("d32s32s")
_CASES = struct.Struct("qq")
_CLOCK = struct.Struct("d")
_COLLECTOR = _CALL.size + _CASES.size
_JUDGED = _COLLECTOR + _CLOCK.size
SIZE = _JUDGED + _CLOCK.size


class Activity(NamedTuple):
    since: float
    """When the kernel's code began to run, by the monotonic clock; 0 while the harness has the turn."""
    step: str
    fill: str
    ticket: int
    together: int
    """How many cases, from `ticket` on, are being run; 0 between cases."""
    judged: float
    """The share of the step's outputs that has been compared."""


class Progress:
    def __init__(self, descriptor: int) -> None:
        self._page = mmap.mmap(descriptor, SIZE)

    def begin_cases(self, ticket: int, together: int) -> None:
        _CALL.pack_into(self._page, 0, 0.0, b"", b"")
        _CASES.pack_into(self._page, _CALL.size, ticket, together)

    def enter_kernel(self, step: str, fill: str) -> None:
        _CALL.pack_into(self._page, 0, time.monotonic(), step.encode(), fill.encode())
        self.judged(0.0)

    def judged(self, share: float) -> None:
        _CLOCK.pack_into(self._page, _JUDGED, share)

    def keep_waiting(self) -> None:
        """Starts the clock again, for more of the same step."""
        _CLOCK.pack_into(self._page, 0, time.monotonic())

    def leave_kernel(self) -> None:
        _CLOCK.pack_into(self._page, 0, 0.0)

    def watch_the_collector(self) -> None:
        """The garbage collector may run a kernel's destructor at any time, so it has a clock of its own."""

        def clock(phase: str, _: object) -> None:
            _CLOCK.pack_into(self._page, _COLLECTOR, time.monotonic() if phase == "start" else 0.0)

        def stop_watching() -> None:
            gc.callbacks[:] = [callback for callback in gc.callbacks if callback is not clock]

        gc.callbacks.append(clock)
        os.register_at_fork(after_in_child=stop_watching)

    def read(self) -> Activity:
        since, *names = _CALL.unpack_from(self._page)
        step, fill = (name.rstrip(b"\0").decode(errors="replace") for name in names)
        since = since or _CLOCK.unpack_from(self._page, _COLLECTOR)[0]
        ticket, together = _CASES.unpack_from(self._page, _CALL.size)
        return Activity(since, step, fill, ticket, together, _CLOCK.unpack_from(self._page, _JUDGED)[0])

    def close(self) -> None:
        self._page.close()
