"""`fuzz` as a stream of records: the drawn cases, then each distinct failure shrunk, the smallest last."""

import itertools
import random
import time
from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace

from kernsweep.harness.base import interrupts
from kernsweep.harness.base.errors import ExitStatus, HarnessError, Unavailable, UsageError
from kernsweep.harness.model.axes import Several, format_value
from kernsweep.harness.model.case import Case
from kernsweep.harness.model.params import Params, combinations
from kernsweep.harness.model.records import FAILING, CaseRecord, Record, RunRecord
from kernsweep.harness.reporting.text import counted
from kernsweep.harness.searching.descent import Failure
from kernsweep.harness.searching.distinct import Traits, is_accounted_for
from kernsweep.harness.searching.drawing import drawn_cases
from kernsweep.harness.searching.reductions import complexity
from kernsweep.harness.searching.shrinking import Shrinker
from kernsweep.harness.searching.symptoms import symptom_of
from kernsweep.harness.searching.trials import Trials
from kernsweep.harness.space.dataset import Row
from kernsweep.harness.space.writing import append_cases, check_appendable
from kernsweep.harness.sweep.request import Request
from kernsweep.harness.sweep.summary import Summarizer
from kernsweep.harness.sweep.sweep import planned_run, with_loaded
from kernsweep.harness.workers.runner import Runner

MOST_FINDINGS = 10
_MOST_SHRUNK, _MOST_KEPT_ALIKE = 30, 500
_BATCH_SECONDS, _LARGEST_BATCH = 0.5, 128


@dataclass(frozen=True)
class Limits:
    seconds: float | None
    """Of drawing and running cases."""
    cases: int | None
    shrink_seconds: float
    """For all failures together."""


class Fuzzer:
    def __init__(self, request: Request, limits: Limits, save: str | None = None) -> None:
        self._request, self._limits, self._save = request, limits, save
        self._op, self._pins = request.dataset.op, request.selection.pins
        self._summarizer, self._notes = Summarizer(request), list[str]()
        self._failures: defaultdict[object, list[Failure]] = defaultdict(list)
        self._findings: list[Failure] = []
        self._stopped: str | None = None

    def records(self) -> Generator[Record, None, None]:
        request, status, error = self._request, None, None
        if self._save:
            check_appendable(self._save, self._op)
        cases = drawn_cases(self._op, self._pins, request.settings.seed)
        cases = itertools.chain([next(cases)], cases)  # Pins that allow no case are refused before the start.
        with Trials(self._op) as trials:
            run = None
            try:
                with trials.runner(replace(request.settings, dump=None)) as runner:
                    yield (run := self._run_record(runner))
                    cases = map(runner.as_run, self._with_params(cases, runner.info.params))
                    yield from self._search(runner, itertools.islice(cases, self._limits.cases))
                self._shrink_distinct(trials)
            except KeyboardInterrupt:
                if run is None:
                    raise
                self._stopped, status = "interrupted", ExitStatus.INTERRUPTED
            except (UsageError, Unavailable, HarnessError) as fatal:
                if run is None:
                    raise
                self._stopped, error = str(fatal).partition("\n")[0], fatal
                status = ExitStatus.USAGE if isinstance(fatal, UsageError) else ExitStatus.BROKEN
        self._findings.sort(key=lambda found: complexity(self._op, found.case), reverse=True)
        self._remark()
        # Groups tell what the drawn failures share; shrunk cases would blur that.
        drawn = self._summarizer.finish(run)
        for finding in self._findings:
            self._summarizer.add(finding.record)
            yield finding.record
        if self._save:
            added = append_cases(
                self._save, self._op, [_row(finding) for finding in reversed(self._findings)]
            )
            self._notes.append(f"{counted(added, 'case')} added to {self._save}")
        summary = self._summarizer.finish(
            run,
            notes=self._notes,
            stopped=self._stopped,
            forced_status=status,
        )
        yield replace(summary, groups=drawn.groups, advice=drawn.advice)
        if error:
            raise error

    def _run_record(self, runner: Runner) -> RunRecord:
        return replace(
            with_loaded(planned_run(self._request), runner.info),
            axes={name: [format_value(value)] for name, value in self._pins.items()},
            extra={"fuzz": vars(self._limits)},
        )

    def _with_params(self, cases: Iterator[Case], params: Params) -> Iterator[Case]:
        """Drawn for each case. If the cases run out, they come again with the other values."""
        drawn = []
        for case in cases:
            choice = random.Random(f"{self._request.settings.seed} {case.id}").choice
            yield (case := replace(case, params={name: choice(values) for name, values in params.items()}))
            drawn += [case] * bool(params)
        for case in drawn:
            yield from (replace(case, params=other) for other in combinations(params) if other != case.params)

    def _search(self, runner: Runner, cases: Iterator[Case]) -> Iterator[CaseRecord]:
        deadline = time.monotonic() + (self._limits.seconds or float("inf"))
        size, maxfail = 1, self._request.maxfail
        while batch := list(itertools.islice(cases, size)):
            began = time.monotonic()
            with closing(record for record in runner.run(batch)) as records:
                for case, record in zip(batch, records, strict=True):
                    self._note(case, record)
                    yield record
                    interrupts.check()
                    if maxfail and self._summarizer.failures >= maxfail:
                        self._stopped = f"--maxfail {maxfail} was reached"
                    elif record.traceback:
                        self._stopped = "the kernel raised, under --rethrow"
                    if self._stopped or time.monotonic() > deadline:
                        return
            size = (
                min(2 * size, _LARGEST_BATCH)
                if time.monotonic() - began < _BATCH_SECONDS
                else max(size // 2, 1)
            )
        if self._summarizer.counts.total() != self._limits.cases:
            self._notes.append("the pins leave no more cases to draw")

    def _note(self, case: Case, record: CaseRecord) -> None:
        self._summarizer.add(record)
        if record.status in FAILING and len(alike := self._failures[symptom_of(record)]) < _MOST_KEPT_ALIKE:
            alike.append(Failure(case, record))

    def _shrink_distinct(self, trials: Trials) -> None:
        deadline = time.monotonic() + self._limits.shrink_seconds
        known: list[Traits] = []
        shrunk = unshrunk = 0
        # Each symptom has its turn before any has a second.
        for failure in filter(None, itertools.chain(*itertools.zip_longest(*self._failures.values()))):
            traits, left = Traits.of(self._op, failure), deadline - time.monotonic()
            if is_accounted_for(traits, known):
                continue
            if len(self._findings) == MOST_FINDINGS or shrunk == _MOST_SHRUNK or (shrunk and left <= 0):
                unshrunk += 1
                continue
            unmet = len(self._failures.keys() - {one.symptom for one in known})
            shrinker = self._shrinker(trials, failure, left / max(unmet, 1))
            found, shrunk = shrinker.shrink(), shrunk + 1
            self._add_finding(found, known)
            known += [traits, Traits.of(self._op, found)]
            if shrinker.interrupted:
                raise KeyboardInterrupt
        if unshrunk:
            self._notes.append(
                f"{counted(unshrunk, 'failure')} unlike those shown were not shrunk: "
                f"the limits are {MOST_FINDINGS} distinct ones and --shrink-seconds"
            )

    def _shrinker(self, trials: Trials, failure: Failure, seconds: float) -> Shrinker:
        """On the default seed's data where that fails too, so that a saved case fails in a plain run."""
        settings = self._request.settings
        if settings.seed and failure.record.status != "timeout":
            record = trials.run(failure.case, replace(settings, seed=0, dump=None))
            if symptom_of(record) == symptom_of(failure.record):
                failure, settings = Failure(failure.case, record), replace(settings, seed=0)
        config = failure.case.config
        held = {
            name: getattr(config, name) if isinstance(pin, Several) else pin
            for name, pin in self._pins.items()
        }
        return Shrinker(trials, failure, settings, seconds, held)

    def _add_finding(self, found: Failure, known: list[Traits]) -> None:
        traits = Traits.of(self._op, found)
        if not is_accounted_for(traits, known):
            narrower = [old for old in self._findings if traits.accounts_for(Traits.of(self._op, old))]
            self._findings = [old for old in self._findings if old not in narrower] + [found]

    def _remark(self) -> None:
        counts = self._summarizer.counts
        if self._findings:
            drawn = counted(self._summarizer.failures, "drawn case")
            self._notes.insert(0, f"{drawn} failed, and came down to the {len(self._findings)} shown")
        if counts["skipped"] > counts.total() / 2:
            self._notes.append(
                "most draws were skipped; pin the axes that the kernel needs, and more will run"
            )


def _row(finding: Failure) -> Row:
    """Named for what went wrong, and for the flags that a run needs to show it."""
    record, words = finding.record, finding.record.repro.split()
    needs = [f"{flag} {words[words.index(flag) + 1]}" for flag in ("--seed", "--repeat") if flag in words]
    what = " ".join(word for word in (record.step, record.kind) if word)
    return Row(finding.case.values, ", ".join([f"{what} {finding.case.id}", *needs]))
