"""Runs gathered into the sweeps that they are shards of, and what is missing from them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from kernsweep.harness.base.errors import ExitStatus
from kernsweep.harness.model.records import RED, RunRecord
from kernsweep.harness.reporting.describing import tally
from kernsweep.harness.reporting.merging import Results, Run
from kernsweep.harness.reporting.run_facts import digest_of, expected_cells, is_dry_run, is_optional
from kernsweep.harness.reporting.text import counted

_MISSING_SHARDS_NAMED = 64


@dataclass(frozen=True)
class Gap:
    """Something that should have been tested and was not."""

    subject: str
    kind: str
    detail: str
    excused: bool = False

    def __str__(self) -> str:
        return f"{self.subject}: {self.kind}{' (optional)' if self.excused else ''}: {self.detail}"


class Sweep:
    """All the shards of one sweep: in a matrix, a cell."""

    def __init__(self, runs: list[Run], all_runs: Sequence[Run]) -> None:
        self.runs = sorted(runs, key=lambda run: tuple(run.record.shard or ()))
        lead = next((run for run in self.runs if not run.could_not_start), self.runs[0])
        self.title, self.record = lead.title, lead.record
        self.shards = self.record.shard[1] if self.record.shard else 1
        self.present = {run.record.shard[0] if run.record.shard else 1 for run in runs}
        self.counts = sum((run.counts() for run in runs), Counter[str]())
        self.red = sum(self.counts[status] for status in RED)
        # A case or a range that ran by itself is judged with the other parts of its dataset.
        whole = runs if self.shards > 1 else [run for run in all_runs if _subject(run) == _subject(lead)]
        self.verified = any(map(_ran_something, runs)) and any(map(_verified_something, whole))
        self.is_dry_run = any(map(_only_listed, runs))
        self.gaps = [
            *self._missing_shards(all_runs),
            *(gap for run in self.runs for gap in self._gaps_of(run)),
        ]
        if not self.gaps and not self.verified:
            weak = sum(case.weak for run in runs for case in run.cases.values())
            detail = "a dry run" if self.is_dry_run else tally(self.counts) + f" ({weak} weak)" * bool(weak)
            self.gaps.append(Gap(self.title, "nothing verified", detail, is_optional(self.record)))

    def _missing_shards(self, all_runs: Sequence[Run]) -> Iterator[Gap]:
        if not (missing := self.shards - len(self.present)):
            return
        candidates = range(1, min(self.shards, len(self.present) + _MISSING_SHARDS_NAMED) + 1)
        named = [f"{shard}/{self.shards}" for shard in candidates if shard not in self.present]
        more = f" and {missing - len(named)} more" if missing > len(named) else ""
        kind = "missing shard" if missing == 1 else "missing shards"
        edited = next((run.path for run in all_runs if _differ_in_source(run.record, self.record)), None)
        others = f"; {edited} is from another version of the kernel's source" if edited else ""
        yield Gap(self.title, kind, f"{', '.join(named)}{more} (seed {self.record.seed}){others}")

    def _gaps_of(self, run: Run) -> Iterator[Gap]:
        shard, summary = run.record.shard, run.summary
        subject = f"{self.title}, shard {shard[0]}/{shard[1]}" if shard else self.title
        why = "no summary line"
        if summary:
            why = summary.stopped or "; ".join(summary.notes) or f"exit status {summary.exit_status}"
        if run.could_not_start:
            excused = (
                is_optional(run.record) and run.exit_status == ExitStatus.BROKEN and not run.record.sweep
            )
            yield Gap(subject, "could not run", why, excused)
        elif not run.is_finished() or run.exit_status in (ExitStatus.USAGE, ExitStatus.BROKEN):
            done, expected = len(run.cases), run.expected()
            held = counted(done, "case") if expected is None else f"{done} of {expected} cases"
            why = "lines are missing" if summary and not summary.exit_status and not summary.stopped else why
            yield Gap(subject, "unfinished", f"{run.path} has {held}; {why}")
        elif run.exit_status not in (ExitStatus.PASSED, ExitStatus.NOTHING_VERIFIED) and not self.red:
            yield Gap(subject, "failed with no failing case", f"{why} ({tally(run.counts())})")


def _differ_in_source(one: RunRecord, other: RunRecord) -> bool:
    alike = (one.cell, one.impl, one.sweep) == (other.cell, other.impl, other.sweep)
    return alike and digest_of(one, "sources") != digest_of(other, "sources")


def _only_listed(run: Run) -> bool:
    return is_dry_run(run.record) or bool(run.counts()["listed"])


def _subject(run: Run) -> tuple[str | None, ...]:
    record = run.record
    return record.cell, record.dataset, record.impl, record.device, digest_of(record, "sources")


def _verified_something(run: Run) -> bool:
    if run.record.options.get("allow_weak"):
        return _ran_something(run)
    return any(
        case.status in RED or (case.status == "passed" and not case.weak) for case in run.cases.values()
    )


def _ran_something(run: Run) -> bool:
    ran = any(case.status not in ("skipped", "listed") for case in run.cases.values())
    return ran and run.exit_status != ExitStatus.NOTHING_VERIFIED


def gather(results: Results) -> list[Sweep]:
    gathered: dict[tuple[Any, ...], list[Run]] = {}
    for run in sorted(results.runs, key=lambda run: run.could_not_start):
        record = run.record
        place = (record.cell, record.shard[1] if record.shard else None)
        sweep = (record.impl, digest_of(record, "sources"), record.sweep or record.dataset, _only_listed(run))
        key = (place, sweep, None if record.shard else id(run))
        if run.could_not_start and record.cell and record.shard:
            key = next((other for other in gathered if other[0] == place), key)
        gathered.setdefault(key, []).append(run)
    order = {run: position for position, run in enumerate(results.runs)}
    return [Sweep(runs, results.runs) for runs in sorted(gathered.values(), key=lambda runs: order[runs[0]])]


def absent_cells(results: Results) -> list[str]:
    present = {run.record.cell for run in results.runs}
    expected = dict.fromkeys(cell for run in results.runs for cell in expected_cells(run.record))
    return [cell for cell in expected if cell not in present]
