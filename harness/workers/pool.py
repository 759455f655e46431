"""A set of workers: hands out cases, and turns each death or hang into an outcome."""

import contextlib
import os
import select
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from kernsweep.harness.base import interrupts
from kernsweep.harness.base.errors import HarnessError, UsageError
from kernsweep.harness.execution.progress import Activity
from kernsweep.harness.model.case import Case
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.outcome import Outcome
from kernsweep.harness.model.settings import Settings
from kernsweep.harness.workers import sanitizer
from kernsweep.harness.workers.fork_client import Nursery, WorkerProcess
from kernsweep.harness.workers.messages import Fatal, Finished, Ready, Spoiled
from kernsweep.harness.workers.output import last_part, limit_output, take_output

_POLL_SECONDS = 0.1
_BATCH_SECONDS, _LARGEST_BATCH = 0.05, 64
_LEAST_LOAD_SECONDS = 120
_GRACE_SECONDS = 5


@dataclass(eq=False, slots=True)
class Ticket:
    number: int
    case: Case
    large: bool = False
    """Large cases run one at a time on each device, on all cores, which bounds the memory in use."""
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
class _Member:
    process: WorkerProcess
    seat: int
    ready: bool = False
    queue: deque[Ticket] = field(default_factory=deque)
    ran: tuple[int, ...] = ()


class Crew:
    def __init__(self, op: Op, settings: Settings, nursery: Nursery, preload: Sequence[str]) -> None:
        self.size, self.preload = 1, list(preload)
        self.info: Ready | None = None
        self._op, self._settings, self._nursery = op, settings, nursery
        self._wrapper = sanitizer.wrapper(settings.sanitize) if settings.sanitize else []
        self._members: dict[int, _Member] = {}
        self._small: deque[Ticket] = deque()
        self._large: deque[Ticket] = deque()
        self._seconds_per_case = _BATCH_SECONDS

    def start(self, workers: int, meanwhile: Callable[[], bool]) -> Ready:
        """Waits until one worker has loaded the implementation. `meanwhile` says if it had work to do."""
        for seat in range(workers):
            self._hire(seat)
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
        self._dismiss([member for member in self._members.values() if member.queue])

    @property
    def is_busy(self) -> bool:
        return any(member.queue for member in self._members.values())

    def close(self) -> None:
        self._dismiss(list(self._members.values()))

    def _hire(self, seat: int) -> None:
        environment, devices = {}, self._settings.devices
        if devices:
            environment["CUDA_VISIBLE_DEVICES"] = _visible_device(devices[seat % len(devices)])
        if self._settings.sanitize:
            environment["PYTORCH_NO_CUDA_MEMORY_CACHING"] = "1"
        self._members[seat] = member = _Member(
            self._nursery.spawn(self.preload, environment, self._wrapper), seat
        )
        self._send(member, (self._op.name, self._settings))

    def _dismiss(self, members: list[_Member]) -> None:
        for member in members:
            member.process.kill()
        for member in members:
            if member.process.pid is not None:
                member.process.await_end(_GRACE_SECONDS)
            member.process.close()
            del self._members[member.seat]

    def _send(self, member: _Member, message: object) -> None:
        with contextlib.suppress(OSError):  # Its death is noticed through its status.
            member.process.connection.send(message)

    def _hand_out(self) -> None:
        large_seats = max(len(self._settings.devices), 1)
        batch_size = max(1, min(int(_BATCH_SECONDS / self._seconds_per_case), _LARGEST_BATCH))
        if self.info and self.info.interleaves:
            batch_size = _LARGEST_BATCH
        unclaimed = len(self._small) - sum(not member.ready for member in self._members.values())
        # Idle workers come first; a second batch then waits at each, so that none stands still.
        for depth in (0, batch_size):
            for seat in range(self.size):
                member, takes_large = self._members.get(seat), self._large and seat < large_seats
                if member is None and depth == 0 and (takes_large or unclaimed > 0):
                    self._hire(seat)
                    unclaimed -= 1
                elif (
                    member and member.ready and len(member.queue) <= (min(depth, 2) if takes_large else depth)
                ):
                    share = min(batch_size, -(-len(self._small) // (2 * self.size)))
                    batch = (
                        [self._large.popleft()]
                        if takes_large
                        else [self._small.popleft() for _ in range(share)]
                    )
                    if batch:
                        unclaimed -= 0 if takes_large else len(batch)
                        member.queue += batch
                        self._send(member, [(t.number, t.case, t.suspicion is not None) for t in batch])

    def _listen(self, seconds: float) -> None:
        interrupts.check()
        members = list(self._members.values())
        poller = select.poll()
        for member in members:
            poller.register(member.process.connection, select.POLLIN)
            poller.register(member.process.status, select.POLLIN)
        readable = {descriptor for descriptor, _ in poller.poll(1000 * seconds)}
        for member in members:
            process = member.process
            if process.status in readable:
                process.read_status()
            if (process.connection.fileno() in readable or process.ended) and not self._read_messages(member):
                continue
            if process.ended:
                self._bury(member, "crashed", process.describe_end())
            else:
                self._check_hang(member)

    def _read_messages(self, member: _Member) -> bool:
        """Whether the worker is still there."""
        connection, poller = member.process.connection, select.poll()
        poller.register(connection, select.POLLIN)
        while True:
            try:
                if not poller.poll(0):
                    return True
                message = connection.recv()
            except Exception:  # The end of the stream, or a kernel's scribbles on it.
                member.process.await_end(_GRACE_SECONDS)
                self._bury(member, "crashed", member.process.describe_end())
                return False
            if isinstance(message, Fatal):
                raise message.error
            if isinstance(message, Spoiled):
                self._bury(member, "crashed", message.message)
                return False
            if isinstance(message, Ready):
                member.ready, self.info = True, self.info or message
                self.preload = list(message.versions)
            elif isinstance(message, Finished):
                for _, outcome in message.outcomes:
                    self._seconds_per_case += (max(outcome.seconds, 1e-5) - self._seconds_per_case) / 4
                    self._finish(member, member.queue.popleft(), outcome)

    def _finish(self, member: _Member, ticket: Ticket, outcome: Outcome) -> None:
        if suspicion := ticket.suspicion:
            suspicion.left -= 1
            suspicion.explained |= outcome.status in ("crashed", "timeout")
            if not suspicion.left and not suspicion.explained:
                outcome = suspicion.outcome
                outcome.notes.append("this came while several cases were running, and none repeated it alone")
        ticket.outcome, ticket.earlier = outcome, member.ran
        member.ran = (member.ran[0] if member.ran else ticket.case.index), ticket.case.index

    def _check_hang(self, member: _Member) -> None:
        process, limit = member.process, self._settings.timeout
        limit_output(process.printed)
        since = process.progress.read().since if member.ready else process.pid and process.started
        limit = limit if member.ready else limit and max(limit, _LEAST_LOAD_SECONDS)
        if limit and since and time.monotonic() - since > limit:
            self._bury(member, "timeout", f"no answer in {limit:g} s")

    def _bury(self, member: _Member, status: str, cause: str) -> None:
        activity = member.process.progress.read()
        member.process.kill()
        member.process.await_end(_GRACE_SECONDS)
        printed = take_output(member.process.printed)
        self._dismiss([member])
        if not member.ready:
            error = HarnessError if member.process.exit_code is None and status == "crashed" else UsageError
            raise error(f"--impl {self._settings.impl} did not load: {cause}\n{last_part(printed)}".rstrip())
        tickets = list(member.queue)
        # A death between cases is laid at the next one's door, and confirmed or not like any other.
        suspects = tickets[: max(activity.together, 1)] if _is_current(activity, tickets) else tickets[:1]
        outcome = _casualty(activity, status, cause, printed, self._settings.sanitize)
        if len(suspects) == 1:
            self._finish(member, tickets.pop(0), outcome)
        elif suspects:
            suspicion = Suspicion(outcome, len(suspects))
            for ticket in suspects:
                ticket.suspicion = suspicion
        for ticket in reversed(tickets):
            (self._large if ticket.large else self._small).appendleft(ticket)


def _is_current(activity: Activity, tickets: Sequence[Ticket]) -> bool:
    return bool(tickets) and tickets[0].number == activity.ticket


def _casualty(activity: Activity, status: str, cause: str, printed: str, tool: str | None) -> Outcome:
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
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is None:
        return str(number)
    if number >= len(names := [name for name in visible.split(",") if name]):
        raise UsageError(
            f"--devices has {number}, but CUDA_VISIBLE_DEVICES is {visible!r}; they count from 0 in it"
        )
    return names[number]
