"""Holds Ctrl-C and SIGTERM until a point where stopping leaves every record whole."""

import contextlib
import signal
import threading
from collections.abc import Iterator

_received: list[int] = []


@contextlib.contextmanager
def deferred() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    hangup = [] if under_nohup else [signal.SIGHUP]
    before = {number: signal.signal(number, _note) for number in (signal.SIGINT, signal.SIGTERM, *hangup)}
    try:
        yield
    finally:
        _received.clear()
        for number, handler in before.items():
            signal.signal(number, handler)


def _note(number: int, _: object) -> None:
    _received.append(number)
    if len(_received) > 2:  # Whoever insists will not wait.
        raise KeyboardInterrupt


def check() -> None:
    if _received:
        raise KeyboardInterrupt
