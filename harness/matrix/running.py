"""Runs a matrix's cells one after another as one stream of records, and judges the night."""

import contextlib
import itertools
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace

from kernsweep.harness.base import interrupts
from kernsweep.harness.base.errors import ExitStatus, HarnessError, NotHere, Unavailable, UsageError
from kernsweep.harness.matrix.cells import Cell
from kernsweep.harness.model.records import CaseRecord, Record, RunRecord, SummaryRecord
from kernsweep.harness.reporting.stale_rules import RuleTally
from kernsweep.harness.reporting.text import counted
from kernsweep.harness.sweep.request import Request
from kernsweep.harness.sweep.resuming import CannotResume
from kernsweep.harness.sweep.sweep import planned_run, sweep
from kernsweep.harness.workers.fork_client import ForkClient

_WORST_FIRST = (ExitStatus.INTERRUPTED, ExitStatus.FAILED, ExitStatus.USAGE, ExitStatus.BROKEN)


@dataclass(frozen=True)
class CellResult:
    cell: Cell
    summary: SummaryRecord
    lacks_something: bool = False
    """It could not start for want of a GPU, a file or a package, and not for a fault."""

    @property
    def could_not_run(self) -> bool:
        return self.summary.exit_status == ExitStatus.BROKEN and not self.summary.counts

    @property
    def is_excused(self) -> bool:
        idle = self.lacks_something or self.summary.exit_status == ExitStatus.NOTHING_VERIFIED
        return self.cell.optional and idle


class MatrixRun:
    def __init__(self, night: Sequence[Cell], chosen: Sequence[Cell]) -> None:
        """`night` are the cells that a merged report should find, of which this process runs `chosen`."""
        self.night, self.chosen = night, chosen
        self.results: list[CellResult] = []
        self._tally = RuleTally()
        self._interrupted = False
        self._cells_of_rule: dict[str, list[str]] = {}
        for cell in night:
            for rule in cell.request.known:
                if rule.names(cell.request.dataset.name, cell.request.impl_names()):
                    self._cells_of_rule.setdefault(rule.place, []).append(cell.name)

    def records(self) -> Generator[Record, None, None]:
        # A fork server keeps the libraries that it has loaded, so only like cells share one.
        for _, alike in itertools.groupby(
            self.chosen, lambda c: (c.request.dataset.op, c.request.settings.impl)
        ):
            cells = list(alike)
            is_local = not all(cell.request.dry_run or cell.request.scheduler for cell in cells)
            with ForkClient() if is_local else contextlib.nullcontext() as fork_client:
                for cell in cells:
                    try:
                        interrupts.check()
                        yield from self._cell_records(cell, fork_client)
                    except KeyboardInterrupt:
                        if not self.results:
                            raise
                        self._interrupted = True
                    if self.exit_status() == ExitStatus.INTERRUPTED:
                        return

    def stale_rules(self) -> Iterator[tuple[str, bool]]:
        """Rules of several cells that failed in none, and whether each is strict. A part cannot tell."""
        is_whole = len(self.results) == len(self.night) and all(
            (result.cell.request.selection.shard or (1, 1))[1] == 1
            and (result.is_excused or not result.summary.stopped)
            for result in self.results
        )
        for place, rule in self._tally.stale().items() if is_whole else ():
            cases = counted(self._tally.passes[place], "case")
            yield f"the rule at {place} had {cases} and no failure in any cell", rule["strict"]

    def exit_status(self) -> int:
        statuses = {result.summary.exit_status for result in self.results if not result.is_excused}
        statuses |= {ExitStatus.FAILED for _, strict in self.stale_rules() if strict}
        statuses |= {ExitStatus.INTERRUPTED} if self._interrupted else set()
        if statuses == {ExitStatus.PASSED}:
            return ExitStatus.PASSED
        return next((status for status in _WORST_FIRST if status in statuses), ExitStatus.NOTHING_VERIFIED)

    def _cell_records(self, cell: Cell, fork_client: ForkClient | None) -> Iterator[Record]:
        request, run = self._request_for(cell), None
        try:
            with contextlib.closing(sweep(request, fork_client)) as records:
                for record in records:
                    if isinstance(record, RunRecord):
                        run = record
                    elif isinstance(record, CaseRecord):
                        assert run is not None
                        self._tally.add(run, record)
                    else:
                        self.results.append(CellResult(cell, record))
                    yield record
        except CannotResume:
            raise
        except (UsageError, Unavailable, HarnessError) as error:
            if run is None:
                why, *notes = str(error).splitlines()
                summary = SummaryRecord(
                    counts={},
                    cache_hits=0,
                    seconds=0.0,
                    exit_status=int(ExitStatus.BROKEN),
                    stopped=why,
                    notes=notes,
                )
                self.results.append(
                    result := CellResult(cell, summary, isinstance(error, Unavailable | NotHere))
                )
                extra = {"matrix": {**request.extra["matrix"], "optional": result.is_excused}}
                yield from (planned_run(replace(request, extra=extra)), summary)
            elif not self.results or self.results[-1].cell is not cell:
                raise

    def _request_for(self, cell: Cell) -> Request:
        shared = {place for place, cells in self._cells_of_rule.items() if cells != [cell.name]}
        matrix = {"cells": [one.name for one in self.night], "optional": cell.optional}
        return replace(cell.request, cell=cell.name, judged_elsewhere=shared, extra={"matrix": matrix})
