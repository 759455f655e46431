"""A set of workers: hands out cases, and turns each death or hang into an outcome."""

import contextlib
import os
import re
import select
import statistics
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from kernsweep.harness.base import interrupts, opened_files
from kernsweep.harness.base.errors import HarnessError, UsageError
from kernsweep.harness.execution.progress import Activity
from kernsweep.harness.model.case import Case
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.outcome import Outcome
from kernsweep.harness.model.registry import op_target
from kernsweep.harness.model.settings import Settings
from kernsweep.harness.reporting.progress import within_a_case
from kernsweep.harness.workers import sanitizer
from kernsweep.harness.workers.fork_client import ForkClient, WorkerProcess
from kernsweep.harness.workers.messages import Fatal, Finished, Read, Ready, Spoiled
from kernsweep.harness.workers.output import last_part, limit_output, take_output

_POLL_SECONDS = 0.1
_BATCH_SECONDS, _LARGEST_BATCH = 0.05, 64
_LEAST_LOAD_SECONDS, _SLOW_SECONDS = 120, 0.2
_MOST_SHARERS, _CASES_FOR_A_SHARER = 8, 4
_OUT_OF_MEMORY = re.compile("out of memory|alloc_failed|the memory that is free", re.IGNORECASE)
_GRACE_SECONDS, _SECONDS_BETWEEN_NEWS = 5, 10
# Safe to import before a fork: none starts CUDA or a thread pool until it is used.
FORKABLE = ("cupy", "torch", "jax")
_DEVICE_VARIABLES = ("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES")


@dataclass(eq=False, slots=True)
class Ticket:
    number: int
    case: Case
    large: bool = False
    """Large cases run one at a time on each device, on all cores, which bounds the memory in use."""
    sharers: int = 1
    """Or this many, if the GPU judges them and has room: one's Python then runs during another's kernels."""
    outcome: Outcome | None = None
    suspicion: "Suspicion | None" = None
    earlier: Sequence[int] = ()
    """For a failure: the first and the last index that its worker ran before it."""


@dataclass(eq=False)
class Suspicion:
    """A crash among cases whose calls were interleaved. Each then runs alone."""

    outcome: Outcome
    left: int
    explained: bool = False


@dataclass(eq=False)
class _Worker:
    process: WorkerProcess
    slot: int
    ready: bool = False
    took_large: bool = False
    queue: deque[Ticket] = field(default_factory=deque)
    ran: tuple[int, ...] = ()
    watched: tuple[int, float, float] = (0, 0.0, 0.0)
    """A ticket's number, when it was first seen running, and when it was last spoken of."""


class WorkerPool:
    def __init__(self, op: Op, settings: Settings, fork_client: ForkClient, preload: Sequence[str]) -> None:
        self.size = self.largest_size = 1
        self.preload = list(preload)
        self.info: Ready | None = None
        self.read_files: dict[str, str] = {}
        """A digest of each file and package that any worker has read."""
        self._packages: set[str] = set()
        self._op, self._settings, self._fork_client = op, settings, fork_client
        self._wrapper = sanitizer.wrapper(settings.sanitize) if settings.sanitize else []
        self._workers: dict[int, _Worker] = {}
        self._small: deque[Ticket] = deque()
        self._large: deque[Ticket] = deque()
        self._seconds_per_case, self._sharers = _BATCH_SECONDS, _MOST_SHARERS
        self._recent_seconds, self._start_seconds = deque[float](maxlen=_LARGEST_BATCH), 0.0

    def start(self, count: int, meanwhile: Callable[[], bool]) -> Ready:
        """Waits until one worker has loaded the implementation. `meanwhile` says if it had work to do."""
        for slot in range(count):
            self._start_worker(slot)
        while self.info is None:
            self._listen(0 if meanwhile() else _POLL_SECONDS)
        return self.info

    def submit(self, ticket: Ticket) -> None:
        (self._large if ticket.large else self._small).append(ticket)

    def work(self, *, block: bool) -> None:
        self._hand_out()
        self._listen(_POLL_SECONDS if block else 0)

    def cancel(self) -> None:
        self._small.clear()
        self._large.clear()
        self._stop([worker for worker in self._workers.values() if worker.queue])

    def close(self) -> None:
        self._stop(list(self._workers.values()))

    def _start_worker(self, slot: int) -> None:
        environment, devices = {}, self._settings.devices
        if devices:
            # ROCm reads its own variable first, and CUDA's only where that is not set.
            environment = dict.fromkeys(_DEVICE_VARIABLES, _visible_device(devices[slot % len(devices)]))
        if self._settings.sanitize:
            environment["PYTORCH_NO_CUDA_MEMORY_CACHING"] = "1"
        preload = [*self._op.safe_to_preload, *filter(FORKABLE.__contains__, self.preload)]
        self._workers[slot] = worker = _Worker(
            self._fork_client.spawn(preload, environment, self._wrapper), slot
        )
        self._send(worker, (os.getcwd(), op_target(self._op), self._settings))

    def _stop(self, workers: list[_Worker]) -> None:
        for worker in workers:
            worker.process.kill()
        for worker in workers:
            if worker.process.pid is not None:
                worker.process.await_end(_GRACE_SECONDS)
            worker.process.close()
            del self._workers[worker.slot]

    def _send(self, worker: _Worker, message: object) -> None:
        with contextlib.suppress(OSError):  # Its death is noticed through its status.
            worker.process.connection.send(message)

    def _takes_large(self, slot: int) -> bool:
        if not self._large:
            return False
        if self.size == 1 and self._small and self._small[0].number < self._large[0].number:
            return False  # No other worker would run the earlier cases, whose records come first.
        # It never rises again, since a worker keeps its memory from case to case.
        self._sharers = min(self._sharers, self._large[0].sharers)
        devices = max(len(self._settings.devices), 1)
        slots = self._sharers * devices
        too_many = [one for one in self._workers.values() if one.took_large and one.slot >= slots]
        self._stop([worker for worker in too_many if not worker.queue])
        is_needed = slot < devices or slot in self._workers or len(self._large) >= _CASES_FOR_A_SHARER * slot
        return slot < slots and is_needed and not any(worker.queue for worker in too_many)

    def _hand_out(self) -> None:
        batch_size = max(1, min(int(_BATCH_SECONDS / self._seconds_per_case), _LARGEST_BATCH))
        if self.info and self.info.interleaves:
            batch_size = _LARGEST_BATCH
        unclaimed = len(self._small) - sum(not worker.ready for worker in self._workers.values())
        # Idle workers come first. More cases then wait at each, so that it can begin the next reference.
        for depth in (0, max(batch_size, 2)):
            for slot in range(self.size):
                takes_large, worker = self._takes_large(slot), self._workers.get(slot)
                if worker is None and depth == 0 and (takes_large or unclaimed > 0):
                    self._start_worker(slot)
                    unclaimed -= 1
                elif (
                    worker and worker.ready and len(worker.queue) <= (min(depth, 2) if takes_large else depth)
                ):
                    share = min(batch_size, -(-len(self._small) // (2 * self.size)))
                    batch = (
                        [self._large.popleft()]
                        if takes_large
                        else [self._small.popleft() for _ in range(share)]
                    )
                    if batch:
                        unclaimed -= 0 if takes_large else len(batch)
                        worker.queue += batch
                        worker.took_large |= takes_large
                        self._send(worker, [(t.number, t.case, t.suspicion is not None) for t in batch])

    def _listen(self, seconds: float) -> None:
        interrupts.check()
        workers = list(self._workers.values())
        poller = select.poll()
        for worker in workers:
            poller.register(worker.process.connection, select.POLLIN)
            poller.register(worker.process.status, select.POLLIN)
        readable = {descriptor for descriptor, _ in poller.poll(1000 * seconds)}
        for worker in workers:
            process = worker.process
            if process.status in readable:
                process.read_status()
            if (process.connection.fileno() in readable or process.ended) and not self._read_messages(worker):
                continue
            if process.ended:
                self._record_death(worker, "crashed", process.describe_end())
            else:
                _tell_of_a_long_case(worker)
                self._check_hang(worker)

    def _read_messages(self, worker: _Worker) -> bool:
        """Whether the worker is still there."""
        connection, poller = worker.process.connection, select.poll()
        poller.register(connection, select.POLLIN)
        while True:
            try:
                if not poller.poll(0):
                    return True
                message = connection.recv()
            except Exception:  # The end of the stream, or a kernel's scribbles on it.
                worker.process.await_end(_GRACE_SECONDS)
                self._record_death(worker, "crashed", worker.process.describe_end())
                return False
            if isinstance(message, Fatal):
                raise message.error
            if isinstance(message, Spoiled):
                self._record_death(worker, "crashed", message.message)
                return False
            if isinstance(message, Ready):
                worker.ready, self.info = True, self.info or message
                self.preload = list(message.versions)
                self._start_seconds = time.monotonic() - worker.process.started
            elif isinstance(message, Read):
                self._note_read(message)
            elif isinstance(message, Finished):
                for named, outcome in message.outcomes:
                    if not worker.queue or named != (worker.queue[0].number, worker.queue[0].case.id):
                        self._record_death(worker, "crashed", "the worker answered for another case")
                        return False
                    self._seconds_per_case += (max(outcome.seconds, 1e-5) - self._seconds_per_case) / 4
                    self._finish(worker, worker.queue.popleft(), outcome)

    def _note_read(self, read: Read) -> None:
        self.read_files |= opened_files.digests_of_packages(set(read.packages) - self._packages)
        self._packages.update(read.packages)
        for path, digest in read.files.items():
            self.read_files[path] = opened_files.merged(self.read_files.get(path), digest)

    def _finish(self, worker: _Worker, ticket: Ticket, outcome: Outcome) -> None:
        if ticket.sharers > 1 and _lacked_memory(outcome):
            ticket.sharers = 1  # Its neighbours may have had it.
            self._large.appendleft(ticket)
            return
        if suspicion := ticket.suspicion:
            suspicion.left -= 1
            suspicion.explained |= outcome.status in ("crashed", "timeout")
            if not suspicion.left and not suspicion.explained:
                outcome = suspicion.outcome
                outcome.notes.append("this came while several cases were running, and none repeated it alone")
        if worker.ran and not ticket.large:  # A worker's first case is slow in any event.
            self._grow(outcome.seconds)
        ticket.outcome, ticket.earlier = outcome, worker.ran
        worker.ran = (worker.ran[0] if worker.ran else ticket.case.index), ticket.case.index

    def _grow(self, seconds: float) -> None:
        """A small case that is slow waits for the host, most often for a compiler. Another core then helps,
        if the cases that wait will outlast a worker's start."""
        self._recent_seconds.append(seconds)
        wait = len(self._small) * statistics.fmean(self._recent_seconds) / self.size
        if seconds > _SLOW_SECONDS and wait > self._start_seconds:
            self.size += self.size < self.largest_size

    def _check_hang(self, worker: _Worker) -> None:
        process, limit = worker.process, self._settings.timeout
        limit_output(process.printed)
        since = process.progress.read().since if worker.ready else process.pid and process.started
        limit = limit if worker.ready else limit and max(limit, _LEAST_LOAD_SECONDS)
        if limit and since and time.monotonic() - since > limit:
            self._record_death(worker, "timeout", f"no answer in {limit:g} s")

    def _record_death(self, worker: _Worker, status: str, cause: str) -> None:
        activity = worker.process.progress.read()
        worker.process.kill()
        worker.process.await_end(_GRACE_SECONDS)
        printed = take_output(worker.process.printed)
        self._stop([worker])
        if not worker.ready:
            error = HarnessError if worker.process.exit_code is None and status == "crashed" else UsageError
            raise error(f"--impl {self._settings.impl} did not load: {cause}\n{last_part(printed)}".rstrip())
        tickets = list(worker.queue)
        # A death between cases is laid at the next one's door, and confirmed or not like any other.
        suspects = tickets[: max(activity.together, 1)] if _is_current(activity, tickets) else tickets[:1]
        outcome = _outcome_of_death(activity, status, cause, printed, self._settings.sanitize)
        if len(suspects) == 1:
            self._finish(worker, tickets.pop(0), outcome)
        elif suspects:
            suspicion = Suspicion(outcome, len(suspects))
            for ticket in suspects:
                ticket.suspicion = suspicion
        for ticket in reversed(tickets):
            (self._large if ticket.large else self._small).appendleft(ticket)


def _tell_of_a_long_case(worker: _Worker) -> None:
    activity, now = worker.process.progress.read(), time.monotonic()
    number, began, told = worker.watched
    if activity.ticket != number:
        worker.watched = activity.ticket, now, now
    elif now - told > _SECONDS_BETWEEN_NEWS and _is_current(activity, worker.queue):
        worker.watched = number, began, now
        doing = "the kernel is running" if activity.since else f"{activity.judged:.0%} judged"
        stage = f"fill {activity.fill}, {activity.step}, {doing}" if activity.step else "making its inputs"
        within_a_case.info("case %d after %.0f s: %s", worker.queue[0].case.index, now - began, stage)


def _lacked_memory(outcome: Outcome) -> bool:
    return outcome.status in ("skipped", "error", "crashed") and bool(
        _OUT_OF_MEMORY.search(outcome.reason or "")
    )


def _is_current(activity: Activity, tickets: Sequence[Ticket]) -> bool:
    return bool(tickets) and tickets[0].number == activity.ticket


def _outcome_of_death(activity: Activity, status: str, cause: str, printed: str, tool: str | None) -> Outcome:
    outcome = Outcome(status, f"{activity.step}: {cause}" if activity.step else cause)
    outcome.kind = "crash" if status == "crashed" else "timeout"
    outcome.step, outcome.fill = activity.step or None, activity.fill or None
    if not activity.since:
        outcome.notes.append("this came after the kernel had returned; damage to the heap surfaces late")
    if tool:
        printed = sanitizer.attach_finding(tool, printed, outcome)
    # Python's account of a fatal signal lists the harness's frames too, which would crowd out the kernel's.
    ours = (f"{os.sep}kernsweep{os.sep}harness{os.sep}", 'File "<string>"', "Extension modules:")
    lines = [line for line in printed.splitlines() if line and not any(mark in line for mark in ours)]
    outcome.output = last_part("\n".join(lines))
    return outcome


def _visible_device(number: int) -> str:
    variable = next((name for name in _DEVICE_VARIABLES if name in os.environ), None)
    if variable is None:
        return str(number)
    visible = os.environ[variable]
    if number >= len(names := [name for name in visible.split(",") if name]):
        raise UsageError(f"--devices has {number}, but {variable} is {visible!r}; they count from 0 in it")
    return names[number]
