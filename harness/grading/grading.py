"""Grades one solution: an ordinary sweep of the task's op, whose records are then read as a grade."""

import contextlib
import platform
import shlex
import time
from collections.abc import Generator, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import kernsweep
from kernsweep.harness.base.errors import BadOp, ExitStatus, UsageError
from kernsweep.harness.grading import grades
from kernsweep.harness.grading.allclose import usual_tolerance
from kernsweep.harness.grading.feedback import feedback
from kernsweep.harness.grading.grades import Verdict
from kernsweep.harness.grading.machine import SEATS
from kernsweep.harness.grading.op import TaskOp
from kernsweep.harness.grading.options import Asked, identity
from kernsweep.harness.grading.planning import request_for
from kernsweep.harness.grading.speed import speed_of
from kernsweep.harness.grading.task_check import require_gradable
from kernsweep.harness.model.outcome import Outcome
from kernsweep.harness.model.records import FAILING, CaseRecord, Record, RunRecord, SummaryRecord
from kernsweep.harness.model.registry import op_target
from kernsweep.harness.model.repro import Repro
from kernsweep.harness.sweep.summary import Summarizer
from kernsweep.harness.sweep.sweep import planned_run, select_cases, sweep
from kernsweep.harness.workers.fork_client import ForkClient
from kernsweep.harness.workers.runner import make_record

# The grade is settled by then, and the cases that are left are no smaller.
_STOPPED = "the solution is wrong; --all runs the remaining cases"


def grade(
    task: str, solution: str, asked: Asked, fork_client: ForkClient | None
) -> Generator[Record, None, None]:
    """Raises UsageError for bad options, and for a task's file that is no task."""
    if not Path(solution).is_file() or not solution.endswith(".py"):
        raise UsageError(f"there is no Python file {solution}")
    try:
        op = TaskOp(task, asked.backward)
        require_gradable(op)
    except BadOp as error:
        yield from ungraded(task, solution, asked, str(error))
    else:
        yield from _Grading(op, solution, asked, fork_client).records()


def ungraded(task: str, solution: str, asked: Asked, reason: str) -> Iterator[Record]:
    yield RunRecord(
        op=Path(task).stem,
        dataset=task,
        impl=solution,
        device="none",
        seed=0,
        arguments=list(asked.arguments),
        versions={"kernsweep": kernsweep.__version__, "python": platform.python_version()},
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        extra=identity(task, solution, asked),
    )
    yield SummaryRecord(
        counts={},
        cache_hits=0,
        seconds=0.0,
        exit_status=int(ExitStatus.NOTHING_VERIFIED),
        impl=solution,
        grade="ungraded",
        grading={"reason": reason, "feedback": f"ungraded: {reason}"},
    )


class _Grading:
    def __init__(self, op: TaskOp, solution: str, asked: Asked, fork_client: ForkClient | None) -> None:
        self._op, self._solution, self._asked, self._fork_client = op, solution, asked, fork_client
        request, self._machine = request_for(op, solution, asked)
        self._request = replace(request, extra=identity(op.task.path, solution, asked))
        self._summarizer, self._cases = Summarizer(request), list[CaseRecord]()
        self._verdict: Verdict | None = None
        self._sweeps_summary: SummaryRecord | None = None
        self._stopped: str | None = None
        self._speed: dict[str, float] = {}
        self._seconds = 0.0

    def records(self) -> Iterator[Record]:
        request, held = self._request, None
        if request.dry_run:
            yield from (self._amended(one) if isinstance(one, CaseRecord) else one for one in sweep(request))
            return
        for record in self._swept():
            if isinstance(record, RunRecord):
                yield (run := replace(record, options=request.options(), conventions={}, declarations={}))
            elif request.settings.time and not held and record.status == "passed":
                held = record  # It is the largest, and the one to be timed.
            else:
                yield self._counted(record)
        if held:
            is_whole = not (self._verdict or self._is_cut_short())
            is_right = self._verdict_on([held, *self._cases]).grade in ("right", "narrow")
            yield self._counted(self._timed(held) if is_whole and is_right else held)
        yield self._summary(run)

    def _swept(self) -> Iterator[RunRecord | CaseRecord]:
        request = replace(self._request, settings=replace(self._request.settings, time=False))
        cases = [case for case in select_cases(request)[1] if not case.skip_reason]
        with contextlib.closing(sweep(request, self._fork_client)) as records:
            try:
                run = next(records)  # The solution has then been imported, and so compiled.
            except UsageError as error:
                self._verdict = Verdict("unbuilt", str(error).removeprefix("--impl "))
                outcome = Outcome("error", self._verdict.reason, kind="exception")
                repro = Repro(self._op, self._solution, request.settings)
                yield planned_run(request)
                yield from (self._with_repro(make_record(case, outcome, repro)) for case in cases[:1])
                return
            assert isinstance(run, RunRecord)
            yield run
            seats = max((self._machine.seats_for(vars(case.config)) for case in cases), default=1)
            with self._machine.seated(seats):
                started = time.monotonic()
                try:
                    yield from self._until_settled(records)
                except BadOp as error:
                    self._verdict = Verdict("ungraded", str(error))
                records.close()
                self._seconds = time.monotonic() - started

    def _until_settled(self, records: Iterator[Record]) -> Iterator[CaseRecord]:
        for record in records:
            if isinstance(record, SummaryRecord):
                self._sweeps_summary, self._stopped = record, record.stopped
            elif isinstance(record, CaseRecord):
                yield (case := self._amended(record))
                is_small = case.name is None and case.index > 1
                if (
                    grades.is_wrong(case)
                    and (is_small or case.status == "timeout")
                    and not self._asked.has("all")
                ):
                    self._stopped = _STOPPED
                    return

    def _amended(self, case: CaseRecord) -> CaseRecord:
        case = grades.with_refusal_read(case, self._op.is_own(case.config), self._asked.any_size)
        # A solution has no decorator in which to declare anything.
        notes = [
            note.partition("; if that is meant")[0]
            for note in case.notes
            if not note.startswith("overwrites=")
        ]
        if case.status in FAILING and (unset := case.extra.get("unset")):
            notes.append(f"ModelNew has no parameter that stands for the task's {unset}")
        return self._with_repro(replace(case, notes=notes))

    def _with_repro(self, case: CaseRecord) -> CaseRecord:
        flags = [*["--backward"] * self._asked.backward, *["--any-size"] * self._asked.any_size]
        paths = self._asked.shown or (self._op.task.path, self._solution)
        start = ["kernsweep", "grade", *("./" * path.startswith("-") + path for path in paths), *flags]

        def as_grade(line: str) -> list[str]:
            words = shlex.split(line)[3:]
            rest = words[2 if words[0] == "--impl" else 1 :]
            return [*start, *(word for word in rest if word != "--isolate")]

        alone = as_grade(case.repro.replace(shlex.quote(op_target(self._op)), "TASK", 1))
        alone += ["--index", "0"] * self._op.is_own(case.config)
        by_index = (
            case.repro_index and "--config-iter-start" in case.repro_index and as_grade(case.repro_index)
        )
        return replace(case, repro=shlex.join(alone), repro_index=shlex.join(by_index) if by_index else None)

    def _counted(self, case: CaseRecord) -> CaseRecord:
        self._cases.append(case)
        self._summarizer.add(case)
        return case

    def _timed(self, record: CaseRecord) -> CaseRecord:
        case = select_cases(self._request)[0].case_of(record)
        with self._machine.seated(SEATS):
            timed, self._speed = speed_of(self._op, case, self._request.settings, self._fork_client)
        if timed.status == "passed":
            return replace(record, time_ms=timed.time_ms, timing=timed.timing, against=timed.against)
        return self._amended(replace(timed, extra=record.extra))

    def _is_cut_short(self) -> bool:
        return bool(self._stopped) and self._stopped != _STOPPED

    def _verdict_on(self, cases: list[CaseRecord]) -> Verdict:
        return grades.verdict_of(cases, self._op.is_own, self._op.task.cost)

    def _summary(self, run: RunRecord) -> SummaryRecord:
        found, sweeps = self._verdict_on(self._cases), self._sweeps_summary
        verdict = (
            found if found.grade == "wrong" and self._cases and self._stopped else self._verdict or found
        )
        summary = self._summarizer.finish(run, stopped=self._stopped)
        status = verdict.exit_status(self._asked.any_size)
        if sweeps and self._is_cut_short() and not self._verdict and verdict.grade != "wrong":
            return replace(
                summary, exit_status=sweeps.exit_status, advice=None
            )  # The rest might have failed.
        if status == ExitStatus.PASSED and summary.exit_status == ExitStatus.FAILED:
            status = ExitStatus.FAILED  # By --max-skipped or --max-weak.
        facts = self._facts(verdict)
        return replace(
            summary,
            exit_status=int(status),
            groups=[] if verdict.grade == "unbuilt" else summary.groups,
            advice=None,
            grade=verdict.grade,
            speedup=self._speed.get("speedup"),
            grading={**facts, "feedback": feedback(self._op, verdict, {**facts, **self._speed})},
        )

    def _facts(self, verdict: Verdict) -> dict[str, Any]:
        ran = sorted((case for case in self._cases if case.status != "skipped"), key=lambda case: case.index)
        first = ran[0] if ran else None
        needed = first.extra.get("allclose") if first else None
        passes = needed <= usual_tolerance(first.config["dtype"]) if first and needed is not None else None
        # KernelBench fails what does not build or run, and what gives another shape.
        never_ran = verdict.grade == "unbuilt" or (
            first and first.name and first.fill == "own" and needed is None
        )
        facts = {
            "reason": verdict.reason or None,
            "precision": verdict.precision,
            "own_sizes": bool(first and self._op.is_own(first.config))
            if verdict.grade != "unbuilt"
            else None,
            "other_sizes": bool(self._op.sizing.sizes),
            "other_data": self._op.fills_of_task.varies(),
            "launched": next((case.extra["launched"] for case in ran if "launched" in case.extra), None),
            "allclose": False if never_ran else passes,
            "allclose_tolerance": needed,
            "judging_seconds": round(self._seconds, 3),
            **{name: one for name, one in self._speed.items() if name != "speedup"},
        }
        return {name: one for name, one in facts.items() if one is not None}
