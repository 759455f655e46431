"""A worker: loads the implementation, then runs the cases that it is sent."""

import contextlib
import ctypes
import faulthandler
import os
import select
import sys
import traceback
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from typing import NoReturn

import ml_dtypes  # noqa: F401  # Slow, so the fork server does it once; np.dtype("bfloat16") needs it.
import numpy as np

from kernsweep.harness.base import opened_files
from kernsweep.harness.base.errors import HarnessError, NotHere, Unavailable, UsageError, message_of
from kernsweep.harness.execution.case_run import CaseRun
from kernsweep.harness.execution.context import WorkerContext
from kernsweep.harness.execution.driving import plan_case, run_together
from kernsweep.harness.execution.progress import Progress
from kernsweep.harness.implementations.checking import departures
from kernsweep.harness.isolation.link import Link
from kernsweep.harness.memory.driver import DeviceFailure
from kernsweep.harness.model.case import Case
from kernsweep.harness.model.outcome import Outcome
from kernsweep.harness.model.registry import find_op
from kernsweep.harness.model.spelling import keyword_sources
from kernsweep.harness.workers.messages import Fatal, Finished, Read, Ready, Spoiled
from kernsweep.harness.workers.output import last_part, take_output
from kernsweep.harness.workers.sanitizer import attach_finding, require_attachment

# Cases up to this much work share their waits for the GPU, up to this many at a time.
_SMALL_WORK, _MOST_TOGETHER = 2**18, 64
_COMPILING_THREADS = 4
_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3


def serve(channel: int, page: int, printed: int) -> NoReturn:
    for descriptor in (channel, page, printed):
        os.set_inheritable(descriptor, False)
    connection = Connection(channel)
    try:
        _set_up_process()
        folder, op_name, settings = connection.recv()
        os.chdir(folder)  # The fork server may have been started elsewhere.
        link = Link(op_name, settings, (channel, page, printed)) if settings.isolate else None
        Worker(connection, WorkerContext(find_op(op_name), settings, Progress(page), link), printed).run()
    except EOFError:
        pass
    except DeviceFailure as error:
        connection.send(Spoiled(str(error)))
        os._exit(0)  # At once: each buffer's destructor would print the same error again.
    except (UsageError, Unavailable) as error:
        # Not the error itself, which may be of a user's class.
        kind = next(kind for kind in (NotHere, UsageError, Unavailable) if isinstance(error, kind))
        connection.send(Fatal(kind(message_of(error))))
    except HarnessError as error:
        connection.send(Fatal(error))
    except Exception:
        connection.send(Fatal(HarnessError(f"the harness broke in a worker:\n{traceback.format_exc()}")))
    finally:
        os._exit(0)


def _set_up_process() -> None:
    opened_files.watch()
    np.seterr(all="ignore")  # NaN and infinity are ordinary data here.
    faulthandler.enable(all_threads=False)
    libc = ctypes.CDLL(None)
    with contextlib.suppress(AttributeError, ValueError):
        # Unbuffered, so that what C code prints just before a crash is not lost.
        libc.setvbuf(ctypes.c_void_p.in_dll(libc, "stdout"), None, 2, 0)
    with contextlib.suppress(AttributeError):
        # glibc would give each tile's memory back to the system, and fault it in again for the next.
        for option, value in ((_M_TRIM_THRESHOLD, 2**28), (_M_TOP_PAD, 2**26), (_M_MMAP_THRESHOLD, 2**25)):
            libc.mallopt(option, value)


class Worker:
    def __init__(self, connection: Connection, context: WorkerContext, printed: int) -> None:
        self._connection, self._context, self._printed = connection, context, printed
        self._queue: deque[tuple[int, Case, bool]] = deque()
        self._ahead: dict[int, CaseRun | Outcome | None] = {}
        self._poller = select.poll()
        self._poller.register(connection, select.POLLIN)
        self._compilers = ThreadPoolExecutor(_COMPILING_THREADS)

    def run(self) -> None:
        context, loaded = self._context, self._context.implementation
        context.progress.watch_the_collector()
        self._take_printed(Outcome())
        if tool := context.settings.sanitize:
            require_attachment(tool, self._printed)
        on_gpu = context.device_name != "cpu"
        conventions = {step: departures(context.op, kernel) for step, kernel in context.kernels.items()}
        about = loaded.name, context.device_name, loaded.versions, on_gpu, context.interleaves, conventions
        declarations = {
            step: keyword_sources(kernel.function, kernel.written)
            for step, kernel in context.kernels.items()
            if kernel.written is not None
        }
        gpu = context.capacity["GPU"], context.judges_on_gpu()
        self._send(Ready(*about, *gpu, loaded.takes, loaded.params, declarations))
        while True:
            self._receive(wait=not self._queue)
            group = self._next_group()
            context.progress.begin_cases(group[0][0], len(group))
            planned = [self._ahead.pop(ticket, None) or plan_case(context, case) for ticket, case in group]
            if not context.settings.time:
                self._begin_the_next_reference(planned[-1])
            outcomes = run_together(context, planned)
            for outcome in outcomes[:1]:
                self._take_printed(outcome)
            del planned  # What a kernel damaged may only come to light when it is freed.
            context.progress.begin_cases(0, 0)
            context.end_a_forked_child()
            named = [(ticket, case.id) for ticket, case in group]
            self._send(Finished(list(zip(named, outcomes, strict=True))))

    def _send(self, message: Ready | Finished) -> None:
        files, packages = opened_files.news()
        if link := self._context.link:
            files, packages, link.files, link.packages = link.files | files, link.packages + packages, {}, []
        if files or packages:
            self._connection.send(Read(files, packages))
        self._connection.send(message)

    def _receive(self, wait: bool) -> None:
        while wait or self._poller.poll(0):
            batch, wait = self._connection.recv(), False
            self._queue += batch
            prepare = self._context.implementation.prepare
            if prepare and self._context.driver and not self._context.settings.time:
                # An error here comes up again when the kernel is called, and is reported then.
                large = [case for _, case, _ in batch if self._context.op.work(case.config) > _SMALL_WORK]
                for case in large or [case for _, case, _ in batch[-1:]]:
                    self._compilers.submit(prepare, case.config)

    def _next_group(self) -> list[tuple[int, Case]]:
        group = [self._queue.popleft()]
        if self._context.interleaves and self._mixes(group[0]):
            while self._queue and len(group) < _MOST_TOGETHER and self._mixes(self._queue[0]):
                group.append(self._queue.popleft())
        return [(ticket, case) for ticket, case, _ in group]

    def _mixes(self, entry: tuple[int, Case, bool]) -> bool:
        _, case, alone = entry
        return not alone and self._context.op.work(case.config) <= _SMALL_WORK

    def _begin_the_next_reference(self, current: CaseRun | Outcome) -> None:
        """Threads then compute it whenever the current case has no work for them."""
        if self._queue and self._context.op.work(self._queue[0][1].config) > _SMALL_WORK:
            ticket, case, _ = self._queue[0]
            self._ahead[ticket] = planned = plan_case(self._context, case)
            for run in (current, planned):
                if isinstance(run, CaseRun):
                    run.begin_reference()

    def _take_printed(self, outcome: Outcome) -> None:
        printed, tool = take_output(self._printed), self._context.settings.sanitize
        outcome.output = last_part(attach_finding(tool, printed, outcome) if tool else printed)


if __name__ == "__main__":
    serve(*map(int, sys.argv[1:]))
