"""How far a run has come: a bar on a terminal, and now and then a plain line in a log."""

import logging
import os
import time
from collections.abc import Callable
from typing import TextIO

from kernsweep.harness.reporting.text import duration

SECONDS_BETWEEN_LINES = 15.0
SECONDS_BETWEEN_DRAWS = 0.1

within_a_case = logging.Logger("kernsweep.progress")
"""News of a long case, which has no record yet. It is apart from the program's own logging."""


class Listener(logging.Handler):
    def __init__(self, say: Callable[[str], None]) -> None:
        super().__init__()
        self._say = say

    def emit(self, record: logging.LogRecord) -> None:
        self._say(f"progress: {record.getMessage()}")


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") not in ("dumb", "unknown")


class LogProgress:
    def __init__(self, total: int | None, say: Callable[[str], None]) -> None:
        self._total, self._say = total, say
        self._started = self._said = time.monotonic()

    def update(self, done: int, red: int) -> None:
        now = time.monotonic()
        if now - self._said < SECONDS_BETWEEN_LINES:
            return
        self._said, spent = now, now - self._started
        of = f" of {self._total}" if self._total else ""
        left = f", about {duration(spent * max(self._total - done, 0) / done)} left" if self._total else ""
        self._say(f"progress: {done}{of} cases in {duration(spent)}, {red} failing{left}")

    def erase(self) -> None:
        """A log keeps its lines."""


class BarProgress:
    """Drawn by the caller's thread alone: a refresh thread would make it unsafe to fork."""

    def __init__(self, total: int | None, stream: TextIO) -> None:
        from rich import console, progress

        self._console = console.Console(file=stream, force_terminal=True)
        self._bar = progress.Progress(
            progress.BarColumn(bar_width=30),
            progress.MofNCompleteColumn(),
            progress.TextColumn("{task.description}"),
            progress.TimeRemainingColumn(),
            progress.TextColumn("left"),
            console=self._console,
        )
        self._task = self._bar.add_task("", total=total)
        self._stream = stream
        self._drawn_at = 0.0
        self._shown = False
        self.update(0, 0)

    def update(self, done: int, red: int) -> None:
        now = time.monotonic()
        if now - self._drawn_at < SECONDS_BETWEEN_DRAWS:
            return
        self._drawn_at = now
        self._bar.update(self._task, completed=done, description=f"[red]{red} failing" if red else "")
        with self._console.capture() as drawn:
            self._console.print(self._bar.get_renderable(), no_wrap=True)
        self._put(drawn.get().partition("\n")[0])

    def erase(self) -> None:
        if self._shown:
            self._put("")

    def _put(self, line: str) -> None:
        self._stream.write(f"\r\x1b[K{line}")
        self._stream.flush()
        self._shown = bool(line)
