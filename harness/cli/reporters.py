"""Sends a stream of records to the console and to the files that the flags name."""

import contextlib
import itertools
import sys
from collections.abc import Iterator
from typing import Any, TextIO

from kernsweep.harness.base import interrupts
from kernsweep.harness.base.errors import ExitStatus
from kernsweep.harness.model.records import Record, SummaryRecord
from kernsweep.harness.model.settings import Conduct
from kernsweep.harness.options.clashes import same_file
from kernsweep.harness.reporting.console import Console
from kernsweep.harness.reporting.jsonl import JsonLinesFile
from kernsweep.harness.reporting.junit import JUnitFile
from kernsweep.harness.sweep.resuming import EarlierCase


class Reporters:
    def __init__(self, options: Conduct, stack: contextlib.ExitStack, console: type[Console]) -> None:
        def opened(reporter: Any) -> Any:
            return stack.enter_context(contextlib.closing(reporter))

        resume = options.resume
        self.text: TextIO = sys.stderr if "-" in (options.jsonl, options.junit) else sys.stdout
        self._resumed = opened(JsonLinesFile(resume, append=True)) if resume else None
        is_new = not same_file(options.jsonl, resume)
        jsonl = opened(JsonLinesFile(options.jsonl)) if options.jsonl and is_new else None
        self.junit: JUnitFile | None = opened(JUnitFile(options.junit)) if options.junit else None
        self._all = [one for one in (jsonl, self.junit, opened(console(self.text, options.verbose))) if one]

    def write(self, record: Record, is_new: bool = True) -> None:
        if self._resumed and is_new and not isinstance(record, EarlierCase):
            self._resumed.write(record)
        for reporter in self._all:
            reporter.write(record)


@contextlib.contextmanager
def reporting(
    records: Iterator[Record], options: Conduct, console: type[Console] = Console
) -> Iterator[tuple[Iterator[Record], Reporters]]:
    with interrupts.deferred(), contextlib.ExitStack() as stack:
        stack.callback(getattr(records, "close", lambda: None))
        # Opening a file empties it, so none is opened until the run is known to start.
        first = next(records)
        yield itertools.chain([first], records), Reporters(options, stack, console)


def report_records(records: Iterator[Record], options: Conduct, console: type[Console] = Console) -> int:
    """Returns the last summary's exit status."""
    status = int(ExitStatus.BROKEN)
    with reporting(records, options, console) as (started, reporters):
        for record in started:
            reporters.write(record)
            if isinstance(record, SummaryRecord):
                status = record.exit_status
    return status
