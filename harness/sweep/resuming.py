"""Goes on from a results file: which cases it holds, and which are left."""

import itertools
import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.base.opened_files import merged
from kernsweep.harness.model.case import Case, params_digest
from kernsweep.harness.model.records import CaseRecord, Record, RunRecord
from kernsweep.harness.reporting.reading import read_records
from kernsweep.harness.reporting.run_facts import digest_of, expected_cells
from kernsweep.harness.space.selecting import Selected
from kernsweep.harness.sweep.read_files import ReadFiles, packages_now

# Cases are written in order, but for those that a known-failure rule holds back.
_MOST_PASSED_OVER = 200_000
_DIGESTED = {
    "sources": "the kernel's source has",
    "built": "a compiled file of the kernel has",
    "known": "the known failures have",
}


class CannotResume(UsageError):
    """The file is from another run."""


@dataclass(frozen=True, kw_only=True)
class EarlierCase(CaseRecord):
    """A record that the resumed file already holds."""


class Resumption:
    """Checks the file against the selected cases in one pass, and keeps no record in memory."""

    def __init__(self, path: str, run: RunRecord, selected: Selected, read_files: ReadFiles) -> None:
        self.done = 0
        self._path, self._cell, self._selected = path, run.cell, selected
        self._earlier: RunRecord | None = None
        self._passed_over: dict[tuple[int, str], int] = {}
        self._next = 0
        self._read_then: dict[str, str] = {}
        for record in self._records():
            for name, digest in record.read_files.items():
                self._read_then[name] = merged(self._read_then.get(name), digest)
            if isinstance(record, CaseRecord):
                self._tick_off(record)
                continue
            self._earlier = record
            if (record.sweep, record.shard) != (run.sweep, run.shard) or record.device == "none":
                raise self._refusal("it is from other arguments, or the dataset has been edited")
        self._check(run, read_files)

    def earlier_cases(self) -> Iterator[CaseRecord]:
        cases = (record for record in self._records() if isinstance(record, CaseRecord))
        return (EarlierCase(**vars(case)) for case in itertools.islice(cases, self.done))

    def remaining(self) -> Iterator[Case]:
        positions = itertools.chain(self._passed_over.values(), range(self._next, self._selected.count))
        return map(self._selected.case_at, positions)

    def _check(self, run: RunRecord, read_files: ReadFiles) -> None:
        if (earlier := self._earlier) is None:
            return
        facts = {"implementation": (earlier.impl, run.impl), "device": (earlier.device, run.device)}
        for name in earlier.versions.keys() & run.versions.keys():
            facts[name] = earlier.versions[name], run.versions[name]
        for name, (then, now) in facts.items():
            if then != now:
                raise self._refusal(f"its {name} is {then}, and this run's is {now}")
        for key, what in _DIGESTED.items():
            if digest_of(earlier, key) != digest_of(run, key):
                raise self._refusal(f"{what} changed since it was written")
        if changed := read_files.first_changed(self._read_then, packages_now(self._read_then)):
            raise self._refusal(f"{changed}, which that run read, has changed since")

    def _records(self) -> Iterator[RunRecord | CaseRecord]:
        if not os.path.lexists(self._path):
            return
        if not os.path.isfile(self._path):
            raise CannotResume(f"--resume {self._path}: that is not a file; give the one that --jsonl wrote")
        ours = False
        for record in _read(self._path):
            if isinstance(record, RunRecord):
                if self._cell != record.cell and self._cell not in expected_cells(record):
                    self._earlier = record
                    raise self._refusal("it is from another command, matrix or tier")
                # A cell that could not run left a line with no sweep.
                ours = record.cell == self._cell and bool(record.sweep or not record.cell)
            if ours and isinstance(record, RunRecord | CaseRecord):
                yield record

    def _tick_off(self, record: CaseRecord) -> None:
        case = None
        if _place(record) in self._passed_over:
            case = self._selected.case_at(self._passed_over.pop(_place(record)))
        while case is None and self._next < self._selected.count:
            coming = self._selected.case_at(self._next)
            if coming.index > record.index or len(self._passed_over) > _MOST_PASSED_OVER:
                break
            if _place(coming) == _place(record):
                case = coming
            else:
                self._passed_over[_place(coming)] = self._next
            self._next += 1
        if case is None:
            raise self._refusal(f"its case {record.index} is there twice, or is not one of this run's")
        if case.id != record.id:
            raise self._refusal(
                f"its case {record.index} has the id {record.id}, and this run's has {case.id}"
            )
        self.done += 1

    def _refusal(self, why: str) -> CannotResume:
        assert self._earlier is not None
        return CannotResume(
            f"cannot resume {self._path}: {why}. It was written by: kernsweep "
            f"{shlex.join(self._earlier.arguments)}\nRun it as it was then, or start again with --jsonl"
        )


def _place(case: Case | CaseRecord) -> tuple[int, str]:
    return case.index, params_digest(case.params)


def _read(path: str) -> Iterator[Record]:
    try:
        yield from read_records(path)
    except UsageError as error:
        raise CannotResume(str(error)) from None
