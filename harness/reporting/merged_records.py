"""Merged results as records again, for the reporters that stream."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from kernsweep.harness.base.errors import ExitStatus
from kernsweep.harness.model.records import RED, CaseRecord, Record, SummaryRecord
from kernsweep.harness.reporting.groups import FailureGroups
from kernsweep.harness.reporting.merging import Run
from kernsweep.harness.reporting.sweeps import Sweep


def records_of(sweep: Sweep) -> Iterator[Record]:
    """A whole sweep comes out as one run. Any other keeps its shards, so that what it lacks still shows."""
    one_device = len({run.record.device for run in sweep.runs}) == 1
    for run in [_joined(sweep)] if sweep.shards > 1 and one_device and not sweep.gaps else sweep.runs:
        yield replace(run.record, selected=run.expected())
        yield from _cases_and_summary(run)


def cases_of(sweep: Sweep) -> Iterator[CaseRecord]:
    cases = (case for run in sweep.runs for case in run.cases.values())
    return (case.load() for case in sorted(cases, key=lambda case: case.position))


def _joined(sweep: Sweep) -> Run:
    summaries = [run.summary for run in sweep.runs if run.summary]
    summary = replace(
        summaries[0],
        cache_hits=sum(summary.cache_hits for summary in summaries),
        seconds=sum(summary.seconds for summary in summaries),
        exit_status=int(ExitStatus.FAILED if sweep.red else ExitStatus.PASSED),
        notes=list(dict.fromkeys(note for summary in summaries for note in summary.notes)),
    )
    cases = {key: case for run in sweep.runs for key, case in run.cases.items()}
    record = replace(sweep.record, shard=None, arguments=_without_shard(sweep.record.arguments))
    return Run(record, sweep.runs[0].path, len(cases), summary, cases)


def _without_shard(words: Sequence[str]) -> list[str]:
    pairs = zip(["", *words], words, strict=False)
    return [word for before, word in pairs if "--shard" not in (before, word.partition("=")[0])]


def _cases_and_summary(run: Run) -> Iterator[Record]:
    counts, groups, skip_reasons = run.counts(), FailureGroups(), Counter[str]()
    any_red = not RED.isdisjoint(counts)
    weak = flaky = 0
    for stored in sorted(run.cases.values(), key=lambda case: case.position):
        case = stored.load()
        weak, flaky = weak + case.weak, flaky + case.flaky
        if case.status == "skipped":
            skip_reasons[case.reason] += 1
        if any_red:
            groups.add(case)
        yield case
    if run.summary:
        found = groups.findings()
        summary: SummaryRecord = replace(
            run.summary, weak=weak, flaky=flaky, groups=found.groups, advice=found.advice(run.record)
        )
        status = summary.exit_status or int(ExitStatus.FAILED if any_red else ExitStatus.PASSED)
        yield replace(summary, counts=dict(counts), skip_reasons=dict(skip_reasons), exit_status=status)
