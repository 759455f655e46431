"""Runs cases in supervised workers, and gives their records in order."""

import itertools
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Self

from kernsweep.harness.base.threads import core_count
from kernsweep.harness.cuda.presence import has_driver
from kernsweep.harness.implementations.finding import find_target
from kernsweep.harness.model.case import Case, as_json
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.outcome import Outcome
from kernsweep.harness.model.params import chosen
from kernsweep.harness.model.records import FAILING, CaseRecord
from kernsweep.harness.model.repro import Repro
from kernsweep.harness.model.settings import Settings
from kernsweep.harness.model.takes import as_taken
from kernsweep.harness.workers.fork_client import ForkClient
from kernsweep.harness.workers.messages import Ready
from kernsweep.harness.workers.pool import Ticket, WorkerPool

# How far ahead of the oldest unfinished case the workers may get, and how many are read at a time.
_WINDOW, _READ_AT_ONCE = 2048, 128
_LARGE_BYTES = 2**26
# Of the card, for the tensors of cases that run together. Copies and temporaries take several times as much.
_SHARED = 1 / 8
# More workers only slow a GPU that they keep busy, and each takes some of its memory.
_USUAL_GPU_JOBS, _GPU_BYTES_FOR_A_JOB, _MOST_JOBS = 8, 2**31, 16
_CASES_FOR_A_JOB = 32
# Crashes are always confirmed. Of other failures the first few are, unless workers are slow to start.
_FAILURES_CONFIRMED, _CONFIRM_SECONDS = 10, 3
_MOST_REPEATS, _REPEAT_SECONDS = 400, 10


def make_record(case: Case, outcome: Outcome, repro: Repro) -> CaseRecord:
    return CaseRecord(
        index=case.index,
        id=case.id,
        op=case.op,
        impl=repro.impl,
        name=case.name,
        config=case.config_fields(),
        params=as_json(case.params),
        repro=repro.alone(case),
        repro_index=repro.by_index(case) if outcome.status in FAILING else None,
        **vars(outcome),
    )


class Runner:
    info: Ready

    def __init__(
        self,
        op: Op,
        settings: Settings,
        fork_client: ForkClient | None = None,
        *,
        space_words: Sequence[str] = (),
        expected_cases: int = 1,
        confirm: bool = True,
        while_starting: Callable[[], bool] = lambda: False,
    ) -> None:
        """With `confirm`, a failure is run again in a fresh worker, to see that its repro line holds."""
        self._op, self._settings, self._space_words = op, settings, space_words
        self._expected_cases, self._confirm = expected_cases, confirm
        self._preload = self._libraries()
        self._shared_fork_client, self._while_starting = fork_client, while_starting
        self._numbers = itertools.count(1)
        self._confirmed, self._confirming_seconds, self._repeats_needed = 0, 0.0, 0

    def __enter__(self) -> Self:
        self._fork_client = self._shared_fork_client or ForkClient()
        try:
            self._pool = WorkerPool(self._op, self._settings, self._fork_client, self._preload)
            # With few cases one worker starts, and others join only if work waits.
            eager = min(self._jobs(on_gpu=True), self._expected_cases // _CASES_FOR_A_JOB)
            self.info = self._pool.start(max(eager, len(self._settings.devices), 1), self._while_starting)
        except BaseException:
            self._close()
            raise
        self._pool.size, self.read_files = self._jobs(self.info.on_gpu), self._pool.read_files
        self._pool.largest_size = self._jobs(self.info.on_gpu, self.info.gpu_memory // _GPU_BYTES_FOR_A_JOB)
        self._repro = Repro(self._op, self.info.impl, self._settings, self._space_words)
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def run(self, cases: Iterable[Case]) -> Iterator[CaseRecord]:
        unread, tickets, more = iter(cases), deque[Ticket](), True
        try:
            while more or tickets:
                room = more and len(tickets) + _READ_AT_ONCE <= _WINDOW
                if room:
                    read = [
                        self._admit(self.as_run(case)) for case in itertools.islice(unread, _READ_AT_ONCE)
                    ]
                    tickets += read
                    more = len(read) == _READ_AT_ONCE
                self._pool.work(block=not room and bool(tickets) and tickets[0].outcome is None)
                for _ in range(_READ_AT_ONCE):
                    if not tickets or tickets[0].outcome is None:
                        break
                    yield self._record(tickets.popleft())
        finally:
            if tickets:
                self._pool.cancel()

    def as_run(self, case: Case) -> Case:
        """With a type and layouts that the kernel takes, and a value for each of its parameters."""
        case = as_taken(self._op, case, self.info.takes, self._settings.pinned)
        return replace(case, params=chosen(self.info.params, case.params)) if self.info.params else case

    def _close(self) -> None:
        if hasattr(self, "_pool"):
            self._pool.close()
        if self._shared_fork_client is None:
            self._fork_client.close()

    def _libraries(self) -> Sequence[str]:
        if self._settings.impl != "auto":
            judging = ("cupy",) * (self._settings.judge == "gpu")
            return (*find_target(self._op, self._settings.impl).requires, *judging)
        return ("cupy",) if has_driver() else ()

    def _jobs(self, on_gpu: bool, on_each_gpu: int = _USUAL_GPU_JOBS) -> int:
        settings, devices = self._settings, max(len(self._settings.devices), 1)
        if settings.time:
            return devices  # Nothing else may use a device while a kernel is timed on it.
        usual = min(core_count(), on_each_gpu * devices if on_gpu else _MOST_JOBS)
        return max(settings.jobs or usual, devices)

    def _admit(self, case: Case) -> Ticket:
        ticket = Ticket(next(self._numbers), case)
        if case.skip_reason:
            ticket.outcome = Outcome("skipped", case.skip_reason)
        else:
            size = sum([spec.nbytes for spec in self._op.tensors(case.config).values()])
            if size > _LARGE_BYTES:
                room = _SHARED * self.info.gpu_memory * self.info.judges_on_gpu
                ticket.large, ticket.sharers = True, max(int(room / size), 1)
            self._pool.submit(ticket)
        return ticket

    def _record(self, ticket: Ticket) -> CaseRecord:
        outcome, repro = ticket.outcome, self._repro
        assert outcome is not None
        if not self._confirm or outcome.status not in ("crashed", "failed", "error"):
            return make_record(ticket.case, outcome, repro)
        if outcome.status == "crashed":
            return self._confirmed_record(ticket, outcome)
        if (
            self._confirmed < _FAILURES_CONFIRMED
            and self._confirming_seconds < _CONFIRM_SECONDS
            and not ticket.large
        ):
            started = time.monotonic()
            record = self._confirmed_record(ticket, outcome)
            self._confirmed += 1
            self._confirming_seconds += time.monotonic() - started
            return record
        if self._repeats_needed and not ticket.large:
            repro = self._repeating(outcome, self._repeats_needed)
        return make_record(ticket.case, outcome, repro)

    def _confirmed_record(self, ticket: Ticket, outcome: Outcome) -> CaseRecord:
        """Never turns a failure into a pass: it only finds the line that shows it again."""
        case, repro = ticket.case, self._repro
        alone = self._run_alone(case, self._settings)
        if alone.status in FAILING:
            if alone.status != outcome.status:
                outcome.notes.append(f"it did not repeat alone in a fresh worker, but gave: {alone.reason}")
            return make_record(case, outcome, repro)
        seconds_per_fill = max(alone.seconds, 1e-6) / max(len(alone.fills), 1) / self._settings.repeat
        repeats = min(_MOST_REPEATS, int(_REPEAT_SECONDS / seconds_per_fill))
        if repeats > self._settings.repeat:
            repeating = self._repeating(outcome, repeats)
            if self._run_alone(case, repeating.settings).status in FAILING:
                self._repeats_needed = repeats
                outcome.notes.append(
                    "it did not repeat alone in a fresh worker at first: it strikes only some calls"
                )
                return make_record(case, outcome, repeating)
        outcome.notes.append(
            "it did not repeat alone in a fresh worker: an earlier case may have left state or damage"
        )
        record = make_record(case, outcome, repro)
        first = min([*ticket.earlier, case.index])
        return replace(record, repro_index=repro.from_index(first, case.index))

    def _repeating(self, outcome: Outcome, repeats: int) -> Repro:
        fills = (outcome.fill,) if outcome.fill in self._op.fill_names else self._settings.fills
        return Repro(
            self._op, self.info.impl, replace(self._settings, repeat=repeats, fills=fills), self._space_words
        )

    def _run_alone(self, case: Case, settings: Settings) -> Outcome:
        quiet = replace(settings, dump=None, devices=settings.devices[:1])
        pool, ticket = WorkerPool(self._op, quiet, self._fork_client, self._pool.preload), Ticket(1, case)
        try:
            pool.submit(ticket)
            while ticket.outcome is None:
                pool.work(block=True)
                if not self._settings.time:
                    self._pool.work(block=False)  # The sweep goes on meanwhile.
            return ticket.outcome
        finally:
            pool.close()
