"""`shrink` as a stream of records: a sweep up to its first failure, then the smallest case like it."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace

from kernsweep.harness.base.errors import ExitStatus
from kernsweep.harness.model.records import FAILING, CaseRecord, Record, RunRecord
from kernsweep.harness.searching.descent import Failure
from kernsweep.harness.searching.shrinking import Shrinker
from kernsweep.harness.searching.trials import Trials
from kernsweep.harness.space.space import Space
from kernsweep.harness.sweep.request import Request
from kernsweep.harness.sweep.summary import Summarizer
from kernsweep.harness.sweep.sweep import sweep


def shrink_first_failure(request: Request, seconds: float) -> Generator[Record, None, None]:
    summarizer, failed = Summarizer(request), None
    to_first_failure = replace(request, maxfail=1, settings=replace(request.settings, dump=None))
    with Trials(request.dataset.op) as trials:
        with closing(sweep(to_first_failure, trials.fork_client)) as records:
            for record in records:
                if isinstance(record, RunRecord):
                    # It stops early and adds a case, so it is no part of the sweep that `run` would make.
                    run = record = replace(record, selected=None, shard=None, sweep="")
                elif isinstance(record, CaseRecord):
                    summarizer.add(record)
                    failed = failed or (record if record.status in FAILING else None)
                elif failed is None:
                    record = replace(record, notes=[*record.notes, "no case failed, so none was shrunk"])
                elif record.exit_status == ExitStatus.FAILED:
                    break
                yield record
            else:
                return
        case = Space(request.dataset, request.selection).case_of(failed)
        with trials.runner(request.settings) as runner:
            case = runner.as_run(case)
        shrinker = Shrinker(trials, Failure(case, failed), replace(request.settings, params=()), seconds, {})
        smallest = shrinker.shrink().record
    summarizer.add(smallest)
    yield smallest
    stopped, status = ("interrupted", ExitStatus.INTERRUPTED) if shrinker.interrupted else (None, None)
    summary = summarizer.finish(run, notes=request.notes, stopped=stopped, forced_status=status)
    yield replace(summary, groups=())
