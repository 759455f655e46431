"""Results files merged into runs, each case counted once."""

import marshal
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from kernsweep.harness.base.errors import ExitStatus
from kernsweep.harness.model.case import identity
from kernsweep.harness.model.records import RED, CaseRecord, RunRecord, SummaryRecord
from kernsweep.harness.reporting.reading import read_records
from kernsweep.harness.reporting.run_facts import digest_of
from kernsweep.harness.reporting.text import counted


class StoredCase(NamedTuple):
    """A case record, packed: as objects it takes several times the memory."""

    position: int
    id: str
    """With the parameters."""
    status: str
    timed: bool
    weak: bool
    packed: bytes

    @classmethod
    def of(cls, case: CaseRecord) -> "StoredCase":
        packed = marshal.dumps(vars(case))
        return cls(case.index, identity(case), case.status, bool(case.time_ms), case.weak, packed)

    def load(self) -> CaseRecord:
        return CaseRecord(**marshal.loads(self.packed))


@dataclass(eq=False)
class Run:
    """One shard of a sweep, or an unsharded one, with whatever resumed it."""

    record: RunRecord
    path: str
    selected: int | None = None
    summary: SummaryRecord | None = None
    cases: dict[tuple[int, str], StoredCase] = field(default_factory=dict)
    """By index and id, since a shrunk case keeps the index of the case that it came from."""

    @property
    def title(self) -> str:
        return self.record.cell or f"{self.record.dataset} on {self.record.impl}"

    @property
    def exit_status(self) -> int | None:
        return self.summary.exit_status if self.summary else None

    @property
    def could_not_start(self) -> bool:
        return self.exit_status in (ExitStatus.USAGE, ExitStatus.BROKEN) and not self.cases

    def counts(self) -> Counter[str]:
        return Counter(case.status for case in self.cases.values())

    def expected(self) -> int | None:
        """How many cases there should be, if that is known."""
        if self.selected is None and self.summary and self.record.sweep and not self.summary.stopped:
            return sum(self.summary.counts.values())
        return self.selected

    def is_finished(self) -> bool:
        if self.summary is None or self.exit_status == ExitStatus.INTERRUPTED:
            return False
        if self.summary.grade:  # Its cases stop once the grade is settled.
            return len(self.cases) >= sum(self.summary.counts.values())
        if (expected := self.expected()) is not None:
            return len(self.cases) >= expected
        return not self.summary.stopped or self.exit_status == ExitStatus.PASSED


@dataclass
class Results:
    runs: list[Run] = field(default_factory=list)
    empty_files: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def cases(self) -> Iterator[tuple[Run, StoredCase]]:
        return ((run, case) for run in self.runs for case in run.cases.values())


def merge(paths: Sequence[str | Path]) -> Results:
    results = Results()
    merged: dict[tuple[Any, ...], Run] = {}
    for path in paths:
        runs = _runs_in(str(path))
        if not runs:
            results.empty_files.append(str(path))
        for run in runs:
            first = merged.setdefault((*_identity(run.record), run.record.device), run)
            if first is not run:
                results.notes.append(_absorb(first, run))
    results.runs = list(merged.values())
    return results


def _identity(run: RunRecord) -> tuple[Any, ...]:
    sweep = run.sweep or (run.dataset, *run.arguments)
    return run.cell, run.impl, digest_of(run, "sources"), sweep, tuple(run.shard or ())


def _runs_in(path: str) -> list[Run]:
    runs: list[Run] = []
    for record in read_records(path):
        if isinstance(record, RunRecord):
            run = next((run for run in reversed(runs) if _is_resumed_by(run, record)), None)
            if run is None:
                runs.append(run := Run(record, path))
            run.record, run.summary = record, None
            run.selected = max((n for n in (run.selected, record.selected) if n is not None), default=None)
            current = run
        elif isinstance(record, CaseRecord):
            current.cases[record.index, identity(record)] = StoredCase.of(record)
        else:
            current.summary = record
    return runs


def _is_resumed_by(run: Run, record: RunRecord) -> bool:
    if _identity(run.record) == _identity(record):
        return run.record.device == record.device or not run.is_finished()
    # A cell that could not start may not have got far enough to know its sweep or its implementation.
    same_cell = record.cell is not None and (run.record.cell, run.record.shard) == (record.cell, record.shard)
    return same_cell and run.could_not_start


def _absorb(run: Run, again: Run) -> str:
    """Across files there is no telling which result is meant, so a failure in either one stands."""
    differing = 0
    if _standing(again) > _standing(run):
        run.summary, run.selected = again.summary, again.selected
    for key, case in again.cases.items():
        other = run.cases.setdefault(key, case)
        if other.status != case.status:
            differing += 1
            run.cases[key] = max(other, case, key=severity)
    shard = f"shard {run.record.shard[0]}/{run.record.shard[1]} of " if run.record.shard else ""
    note = f"{shard}{run.title} is in both {run.path} and {again.path}, and counts once"
    return (
        f"{note}; they differ on {counted(differing, 'case')}, where the worse stands" if differing else note
    )


def severity(case: StoredCase) -> int:
    """Of several results for one case, the highest speaks for it."""
    return 4 if case.status in RED else ("listed", "skipped", "passed", "xfailed").index(case.status)


def _standing(run: Run) -> tuple[bool, bool, bool]:
    return run.is_finished() and not run.could_not_start, run.summary is not None, bool(run.exit_status)
