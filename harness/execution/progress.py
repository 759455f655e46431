"""What a worker is doing, in a shared page that its supervisor can read even after it has died."""

import mmap
import struct
import time
from typing import NamedTuple

_CALL = struct.Struct("d32s32s")
_CASES = struct.Struct("qq")
SIZE = _CALL.size + _CASES.size


class Activity(NamedTuple):
    since: float
    """When the kernel was called, by the monotonic clock; 0 while the harness has the turn."""
    step: str
    fill: str
    ticket: int
    together: int
    """How many cases, from `ticket` on, are being run; 0 between cases."""


class Progress:
    def __init__(self, descriptor: int) -> None:
        self._page = mmap.mmap(descriptor, SIZE)

    def begin_cases(self, ticket: int, together: int) -> None:
        _CALL.pack_into(self._page, 0, 0.0, b"", b"")
        _CASES.pack_into(self._page, _CALL.size, ticket, together)

    def enter_kernel(self, step: str, fill: str) -> None:
        _CALL.pack_into(self._page, 0, time.monotonic(), step.encode(), fill.encode())

    def keep_waiting(self) -> None:
        """Starts the clock again, for more of the same step."""
        struct.pack_into("d", self._page, 0, time.monotonic())

    def leave_kernel(self) -> None:
        struct.pack_into("d", self._page, 0, 0.0)

    def read(self) -> Activity:
        since, *names = _CALL.unpack_from(self._page)
        step, fill = (name.rstrip(b"\0").decode(errors="replace") for name in names)
        return Activity(since, step, fill, *_CASES.unpack_from(self._page, _CALL.size))

    def close(self) -> None:
        self._page.close()
