"""Stops a run at its time limit, even while it waits for a kernel."""

import contextlib
import signal
import threading
from collections.abc import Iterator

from kernsweep.harness.base import interrupts


class TimeLimit:
    """Goes off as an interrupt, which every wait for a worker already answers to."""

    def __init__(self, seconds: float | None) -> None:
        self.seconds, self.reached = seconds, False

    def __str__(self) -> str:
        return f"the time limit of {self.seconds:g} s was reached"

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        if self.seconds is None:
            yield
            return
        timer = threading.Timer(min(self.seconds, threading.TIMEOUT_MAX), self._go_off)
        timer.daemon = True
        with interrupts.deferred():
            timer.start()
            try:
                yield
            finally:
                timer.cancel()
                timer.join()

    def _go_off(self) -> None:
        self.reached = True
        signal.raise_signal(signal.SIGTERM)
