"""`kernsweep grade`."""

import argparse
import contextlib
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TextIO

from kernsweep.harness.base.errors import BadOp, ExitStatus, UsageError
from kernsweep.harness.cli.reporters import report_records, reporting
from kernsweep.harness.grading.many import earlier_grades, grade_all
from kernsweep.harness.grading.options import Asked, parted
from kernsweep.harness.grading.pairing import Pair, pairs_of, python_files
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.option import Place
from kernsweep.harness.model.records import Record, RunRecord, SummaryRecord
from kernsweep.harness.model.settings import Conduct
from kernsweep.harness.options.clashes import refuse_lost_files
from kernsweep.harness.options.parser import Parser
from kernsweep.harness.options.reading import Reader
from kernsweep.harness.options.run_flags import name_position, parser_for
from kernsweep.harness.reporting.console import Console, put_lines
from kernsweep.harness.reporting.grades import share_lines, solution_line
from kernsweep.harness.reporting.text import counted
from kernsweep.harness.space.sharding import check_shard
from kernsweep.harness.workers.fork_client import ForkClient

_DESCRIPTION = (
    "Grade a solution of a KernelBench task, or a folder of them. With no SOLUTION, say whether the task's "
    "own check can tell right from wrong. A solution runs with your rights: this is no sandbox."
)


def main(arguments: Sequence[str]) -> int:
    paths, flags = _parse(arguments)
    given, conduct = parted(flags.given)
    asked = Asked(given, flags.backward, flags.any_size, ["grade", *arguments])
    if len(paths) == 1:
        return _check_tasks(paths[0], flags)
    is_one = not any(map(os.path.isdir, paths))
    pairs, notes = ([Pair(*paths)], []) if is_one else pairs_of(*paths)
    refuse_lost_files(conduct, [path for pair in pairs for path in pair], Place.GRADE)
    if not is_one or conduct.scheduler or conduct.resume:
        return _grade_many(pairs, notes, asked, conduct)
    with contextlib.nullcontext() if asked.has("dry_run") else ForkClient() as fork_client:
        from kernsweep.harness.grading.grading import grade

        return report_records(grade(*pairs[0], asked, fork_client), conduct)


def _parse(arguments: Sequence[str]) -> tuple[list[str], argparse.Namespace]:
    paths, rest, plain = list[str](), list(arguments), _parser(None)
    while len(paths) < 2 and (position := name_position(rest, plain)) is not None:
        paths.append(rest.pop(position))
    if not paths:
        plain.parse(rest)
        raise UsageError("give a task and a solution, as in: kernsweep grade 19_ReLU.py solution.py")
    if missing := [path for path in paths if not os.path.exists(path)]:
        raise UsageError(f"there is no file or folder {missing[0]}")
    flags = [word.partition("=")[0].lower().replace("_", "-") for word in rest if word.startswith("--")]
    if os.path.isdir(paths[0]) or all(plain.has(flag) and flag != "--help" for flag in flags):
        return paths, plain.parse(rest)
    from kernsweep.harness.grading.op import TaskOp

    return paths, _parser(TaskOp(paths[0], backward=False)).parse(rest)


def _parser(op: Op | None) -> Parser:
    def extend(parser: Parser) -> None:
        parser.usage, parser.description = "%(prog)s TASK [SOLUTION] [flags]", _DESCRIPTION
        add = parser.add_argument_group("grading").add_argument
        add("--backward", action="store_true", help="check the gradients of the inputs and parameters too")
        add("--any-size", action="store_true", help="fail a solution that refuses other sizes")

    return parser_for(Place.GRADE, op, extend)


def _check_tasks(path: str, flags: argparse.Namespace) -> int:
    from kernsweep.harness.grading.task_check import weaknesses

    if others := [one for one in flags.given if one.name != "device"]:
        raise UsageError(f"{others[0].words()[0]} is for grading a solution; name one, or leave it out")
    tasks, weak = python_files(path), 0
    for task in tasks:
        try:
            found, notes = weaknesses(task, Reader().values(flags.given).get("device"))
        except UsageError as error:
            if task == path and not isinstance(error, BadOp):
                raise
            found, notes = [str(error)], []
        weak += bool(found)
        verdict = "WEAK" if found else "SOUND"
        account = "; ".join(found) or "zeros, an input and a constant would all fail its check"
        put_lines(sys.stdout, [f"{verdict} {task}: {account}", *(f"  note: {note}" for note in notes)])
    if len(tasks) > 1:
        put_lines(sys.stdout, [f"{weak} of {counted(len(tasks), 'task')} cannot tell right from wrong"])
    return ExitStatus.FAILED if weak else ExitStatus.PASSED


class _Brief(Console):
    """A line for each solution."""

    def write(self, record: Record) -> None:
        if self._verbose:
            super().write(record)
        elif isinstance(record, SummaryRecord):
            self._say(solution_line(record))


def _grade_many(pairs: Sequence[Pair], notes: list[str], asked: Asked, conduct: Conduct) -> int:
    reader = Reader(Place.GRADE)
    values = reader.values_without_op(asked.given)
    shard, shards = values.get("shard", (1, 1))
    check_shard(shard, shards)
    asked = replace(asked, given=[one for one in asked.given if one.name not in ("shard", "jobs", "devices")])
    chosen = pairs[shard - 1 :: shards]
    if asked.has("dry_run") or not chosen:
        put_lines(sys.stdout, [*(f"{pair.solution}: {pair.task}" for pair in chosen), *notes])
        return ExitStatus.PASSED
    earlier = earlier_grades(conduct.resume, chosen, asked)
    left = [pair for pair in chosen if pair not in earlier]
    finished = grade_all(left, asked, values.get("jobs"), values.get("devices", ()), conduct.scheduler)
    summaries: list[SummaryRecord] = []

    def records() -> Iterator[Record]:
        with contextlib.closing(finished):
            # The first names them all, so that a report misses those that never ran.
            extra = {"matrix": {"cells": [pair.solution for pair in pairs]}}
            for record in (
                one for group in (earlier.values(), finished) for graded in group for one in graded
            ):
                if isinstance(record, RunRecord):
                    record, extra = replace(record, cell=record.impl, extra={**record.extra, **extra}), {}
                yield record

    with reporting(records(), conduct, _Brief) as (started, reporters):
        try:
            for record in started:
                reporters.write(record, is_new=len(summaries) >= len(earlier))
                summaries += [record] if isinstance(record, SummaryRecord) else []
        finally:
            _conclude(reporters.text, summaries, notes)
    statuses = {one.exit_status for one in summaries}
    return next(one for one in (ExitStatus.FAILED, ExitStatus.PASSED, *statuses) if one in statuses)


def _conclude(stream: TextIO, summaries: Sequence[SummaryRecord], notes: Sequence[str]) -> None:
    if graded := [one for one in summaries if one.grade]:
        put_lines(stream, ["", *share_lines(graded), *(f"note: {note}" for note in notes)])
