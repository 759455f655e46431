"""A sweep from start to end, as a stream of records."""

import contextlib
import platform
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import kernsweep
from kernsweep.harness.base import interrupts
from kernsweep.harness.base.errors import ExitStatus, HarnessError, Unavailable, UsageError
from kernsweep.harness.implementations.finding import find_target
from kernsweep.harness.model.case import Case
from kernsweep.harness.model.outcome import Outcome
from kernsweep.harness.model.params import TRITON_CONFIG, Params, named
from kernsweep.harness.model.records import CaseRecord, Record, RunRecord
from kernsweep.harness.model.repro import Repro
from kernsweep.harness.space.selecting import Selected, select
from kernsweep.harness.space.space import Space
from kernsweep.harness.sweep.identity import input_digests, sweep_digest
from kernsweep.harness.sweep.known_failures import KnownFailures
from kernsweep.harness.sweep.read_ahead import ReadAhead
from kernsweep.harness.sweep.read_files import ReadFiles
from kernsweep.harness.sweep.request import Request
from kernsweep.harness.sweep.rerunning import only_failed
from kernsweep.harness.sweep.resuming import Resumption
from kernsweep.harness.sweep.retrying import retried
from kernsweep.harness.sweep.summary import Summarizer
from kernsweep.harness.sweep.time_limit import TimeLimit
from kernsweep.harness.workers.fork_client import ForkClient
from kernsweep.harness.workers.messages import Ready
from kernsweep.harness.workers.runner import Runner, make_record


def sweep(request: Request, fork_client: ForkClient | None = None) -> Generator[Record, None, None]:
    """A run record, a record for each case, and a summary. Errors found before any case runs are raised."""
    return _Sweep(request, fork_client).records()


def select_cases(request: Request, params: Params | None = None) -> tuple[Space, Selected]:
    """A kernel's `params` are known once it has loaded."""
    # Saved tensors do not say under which parameters they failed.
    if params and not request.selection.is_sweep and not request.settings.load:
        pinned = {named(params, word) for word, _ in request.settings.params}
        pinned |= {TRITON_CONFIG} if request.settings.each_config else set()
        params = {name: values if name in pinned else values[:1] for name, values in params.items()}
    space = Space(request.dataset, request.selection, params)
    selected = select(space)
    if not space.is_sweep and (only := space.case(0)).config is None:
        raise UsageError(f"{request.dataset.name}: {only.skip_reason}")
    if request.rerun_failed:
        selected = only_failed(request.rerun_failed, space, selected, request.impl_names())
    return space, selected


def planned_run(request: Request) -> RunRecord:
    """The run record, as far as the request alone tells it."""
    method = request.dataset.op.bound_method
    return RunRecord(
        op=request.dataset.op.name,
        dataset=request.dataset.name,
        impl=request.settings.impl,
        device="none",
        seed=request.settings.seed,
        arguments=list(request.arguments),
        options=request.options(),
        versions={"kernsweep": kernsweep.__version__, "python": platform.python_version()},
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        shard=request.selection.shard and list(request.selection.shard),
        cell=request.cell,
        extra={**request.extra, "bound": method} if method else request.extra,
    )


def with_loaded(run: RunRecord, info: Ready) -> RunRecord:
    fields = "impl", "device", "versions", "conventions", "declarations"
    return replace(run, **{name: getattr(info, name) for name in fields})


class _Sweep:
    def __init__(self, request: Request, fork_client: ForkClient | None) -> None:
        self._request, self._fork_client = request, fork_client
        self._summarizer, self._known_failures = Summarizer(request), KnownFailures((), (), ())
        self._limit = TimeLimit(request.time_limit or None)
        self._resumption: Resumption | None = None
        self._read_files = ReadFiles({}, None)

    def records(self) -> Generator[Record, None, None]:
        request, summarizer, limit = self._request, self._summarizer, self._limit
        self._space, self._selected = select_cases(request)
        stopped, status, error = None, None, None
        with contextlib.ExitStack() as stack:
            stack.enter_context(limit.running())
            run, cases = self._start(stack)
            yield run
            try:
                for record in self._resumption.earlier_cases() if self._resumption else ():
                    self._known_failures.count(record)
                    summarizer.add(record)
                    yield record
                for record in cases:
                    yield from self._counted(self._known_failures.admit(record))
                    if stopped := self._reason_to_stop(record):
                        break
                    if summarizer.counts.total() < self._selected.count:
                        interrupts.check()
            except KeyboardInterrupt:
                stopped = str(limit) if limit.reached else "interrupted"
                status = ExitStatus.FAILED if limit.reached else ExitStatus.INTERRUPTED
            except (UsageError, Unavailable, HarnessError) as fatal:
                stopped, error = str(fatal).partition("\n")[0], fatal
                status = ExitStatus.USAGE if isinstance(fatal, UsageError) else ExitStatus.BROKEN
        yield from self._counted(self._known_failures.settle(complete=not stopped))
        yield summarizer.finish(
            run,
            may_be_empty=request.dry_run or self._is_empty_shard(),
            is_part=self._is_part(),
            left_out=self._space.left_out(),
            notes=[*self._notes(), *self._known_failures.notes(complete=not stopped)],
            stopped=stopped,
            forced_status=status,
        )
        if error:
            raise error

    def _start(self, stack: contextlib.ExitStack) -> tuple[RunRecord, Iterator[CaseRecord]]:
        request, op, settings = self._request, self._space.op, self._request.settings
        target = None if settings.impl == "auto" else find_target(op, settings.impl)
        run = replace(planned_run(request), impl=target.name if target else "auto")
        if request.dry_run:
            return self._with_cases(run), _listed(self._selected, Repro(op, run.impl, settings))
        self._cases = ReadAhead(() if request.resume else self._selected)
        try:
            runner = stack.enter_context(self._runner())
            peer = stack.enter_context(self._peer()) if request.against else None
        except UsageError as error:
            # An import's account says which op was taken, and how to take another.
            raise type(error)("\n".join([str(error), *request.notes])) from None
        except KeyboardInterrupt:
            if not self._limit.reached:
                raise
            raise HarnessError(f"{self._limit} before {settings.impl} had loaded") from None
        self._read_files = ReadFiles(runner.read_files, target)
        if runner.info.params:
            self._space, self._selected = select_cases(request, runner.info.params)
            self._cases = ReadAhead(self._selected)
        space, selected = self._space, self._selected
        run = replace(with_loaded(self._with_cases(run), runner.info), read_files=self._read_files.news())
        rules = [rule for rule in request.known if rule.holds_for(run)]
        is_whole = selected.total_before_shard == space.size and not request.rerun_failed
        tried = {rule.place for rule in rules if is_whole and rule.is_fully_tried_by(op, settings)}
        is_shard = bool(run.shard and run.shard[1] > 1)
        self._known_failures = KnownFailures(
            rules, tried, () if is_shard else tried.difference(request.judged_elsewhere)
        )
        added = {"known": self._known_failures.describe(), "digests": input_digests(target, rules)}
        run = replace(run, extra={**run.extra, **{key: value for key, value in added.items() if value}})
        if request.resume:
            self._resumption = Resumption(request.resume, run, selected, self._read_files)
            self._cases = ReadAhead(self._resumption.remaining())
        return run, stack.enter_context(contextlib.closing(self._judged(runner, peer)))

    def _with_cases(self, run: RunRecord) -> RunRecord:
        space, selected = self._space, self._selected
        only = [case.index for case in selected] if self._request.rerun_failed else None
        digest = sweep_digest(space, self._request.settings, only)
        return replace(
            run, axes=space.axes_as_read(), space=space.size, selected=selected.count, sweep=digest
        )

    def _runner(self) -> Any:
        request, op = self._request, self._space.op
        if request.scheduler:
            from kernsweep.harness.cluster.runner import ClusterRunner

            return ClusterRunner(request.scheduler, op, request.settings, request.space_words())
        return Runner(
            op,
            request.settings,
            self._fork_client,
            space_words=request.space_words(),
            expected_cases=self._selected.count,
            while_starting=self._cases.read_some,
        )

    def _peer(self) -> Runner:
        impl = self._request.against or ""
        settings = replace(self._request.settings, impl=impl, dump=None, params=(), each_config=False)
        return Runner(self._space.op, settings, confirm=False)

    def _judged(self, runner: Runner, peer: Runner | None) -> Generator[CaseRecord, None, None]:
        def run(cases: Iterable[Case]) -> Iterator[CaseRecord]:
            return _side_by_side(cases, runner, peer) if peer else runner.run(cases)

        def run_again() -> CaseRecord:
            (again,) = run([self._space.case_of(record)])
            return self._known_failures.marked(again)

        records = run(self._cases)
        try:
            for record in records:
                yield retried(self._known_failures.marked(record), self._request.retries, run_again)
        finally:
            getattr(records, "close", lambda: None)()

    def _counted(self, records: Iterable[CaseRecord]) -> Iterator[CaseRecord]:
        for record in records:
            self._summarizer.add(record)
            news = self._read_files.news()
            yield replace(record, read_files=news) if news else record

    def _reason_to_stop(self, record: CaseRecord) -> str | None:
        maxfail = self._request.maxfail
        if maxfail and self._summarizer.failures >= maxfail:
            return f"--maxfail {maxfail} was reached"
        return (
            "the kernel raised, under --rethrow" if record.traceback and record.status != "xfailed" else None
        )

    def _notes(self) -> Iterator[str]:
        yield from (*self._request.notes, *self._selected.notes)
        if self._resumption:
            yield f"--resume: {self._request.resume} already held {self._resumption.done} of these cases"

    def _is_part(self) -> bool:
        space, asked = self._space, self._request.selection
        if self._request.rerun_failed or (asked.shard or (1, 1))[1] > 1:
            return True
        is_one_case = not space.is_sweep or (
            space.dataset.is_an_op and space.size == space.per_point and bool(asked.pins)
        )
        is_range = (
            asked.index is not None
            or asked.start > 0
            or 0 <= (asked.end or -1) < space.size // space.per_case
        )
        return (is_one_case or is_range) and not self._request.cell

    def _is_empty_shard(self) -> bool:
        """Whether the sweep has cases to run, and none fell to this shard."""
        request, counts = self._request, self._summarizer.counts
        if not request.selection.shard or counts["passed"] or counts["failed"]:
            return False
        _, whole = select_cases(replace(request, selection=replace(request.selection, shard=None)))
        return all(case.skip_reason for case in self._selected) and not all(
            case.skip_reason for case in whole
        )


def _listed(cases: Iterable[Case], repro: Repro) -> Iterator[CaseRecord]:
    for case in cases:
        yield make_record(
            case, Outcome("skipped", case.skip_reason) if case.skip_reason else Outcome("listed"), repro
        )


def _side_by_side(cases: Iterable[Case], runner: Runner, peer: Runner) -> Iterator[CaseRecord]:
    """One case at a time, so that neither is timed while the other works."""
    for case in cases:
        (record,) = runner.run([case])
        if record.timing:
            (other,) = peer.run([replace(runner.as_run(case), params={})])
            fields = ("impl", "status", "reason", "time_ms", "timing")
            record = replace(record, against={name: getattr(other, name) for name in fields})
        yield record
