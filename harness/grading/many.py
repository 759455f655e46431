"""Grades many solutions at once, on this machine's cores or on a cluster, and resumes."""

import contextlib
import json
import multiprocessing
import os
import signal
import tempfile
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from kernsweep.harness.base import interrupts
from kernsweep.harness.base.errors import HarnessError, UsageError
from kernsweep.harness.base.processes import end_with_parent
from kernsweep.harness.base.threads import core_count
from kernsweep.harness.cuda.presence import has_driver
from kernsweep.harness.grading.options import Asked, identity
from kernsweep.harness.grading.pairing import Pair
from kernsweep.harness.implementations.finding import Target
from kernsweep.harness.model.flags import Given
from kernsweep.harness.model.records import Record, RunRecord, SummaryRecord
from kernsweep.harness.reporting.reading import read_records
from kernsweep.harness.sweep.read_files import ReadFiles, packages_now
from kernsweep.harness.workers.fork_client import ForkClient

Graded = list[Record]
"""All the records of one solution."""

# Each holds two processes on the GPU while it waits for its turn.
_MOST_JOBS_ON_A_GPU, _POLL_SECONDS = 16, 0.05


def earlier_grades(path: str | None, pairs: Sequence[Pair], asked: Asked) -> dict[Pair, Graded]:
    """Those whose options are as they were, and all the files that were read."""
    found: dict[Pair, Graded] = {}
    digests = {pair: identity(*pair, asked)["grade"] for pair in pairs}
    for record in read_records(path) if path and os.path.exists(path) else ():
        if isinstance(record, RunRecord):
            if "grade" not in record.extra:
                raise UsageError(f"--resume {path}: it holds results of another command; name another file")
            pair, records = Pair(record.dataset, record.impl), list[Record]()
            is_current = record.extra["grade"] == digests.get(pair)
        records.append(record)
        # What kept it from building may have been the machine.
        if isinstance(record, SummaryRecord) and record.grade not in (None, "unbuilt") and is_current:
            found[pair] = records
    read = {
        pair: {name: one for record in records for name, one in vars(record).get("read_files", {}).items()}
        for pair, records in found.items()
    }
    packages = packages_now(name for files in read.values() for name in files)
    return {
        pair: records
        for pair, records in found.items()
        if not ReadFiles({}, Target(pair.solution, pair.solution)).first_changed(read[pair], packages)
    }


def grade_all(
    pairs: Sequence[Pair], asked: Asked, jobs: int | None, devices: Sequence[int], scheduler: str | None
) -> Generator[Graded, None, None]:
    """In the order in which they finish."""
    with contextlib.ExitStack() as stack:
        submit = (
            _on_a_cluster(stack, scheduler) if scheduler else _here(stack, jobs, len(pairs), len(devices))
        )
        waiting = []
        for at, pair in enumerate(pairs):
            device = [Given("devices", str(devices[at % len(devices)]))] if devices else []
            waiting.append(submit(pair, replace(asked, given=[*asked.given, *device])))
        while waiting:
            interrupts.check()
            done = [future for future in waiting if future.done()]
            for future in done:
                waiting.remove(future)
                yield future.result()
            time.sleep(_POLL_SECONDS * (not done))


def _here(stack: contextlib.ExitStack, jobs: int | None, count: int, devices: int) -> Callable[..., Any]:
    usual = min(core_count(), _MOST_JOBS_ON_A_GPU * max(devices, 1)) if has_driver() else core_count()
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(
        max(min(jobs or usual, count), 1), multiprocessing.get_context("spawn"), _begin
    )
    stack.callback(pool.shutdown, cancel_futures=True)

    @stack.callback
    def end_them() -> None:
        for process in set(multiprocessing.active_children()) - others:
            process.kill()

    return lambda pair, asked: pool.submit(_graded, pair, asked, True)


def _begin() -> None:
    end_with_parent()
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # Each job's idle threads would spin on every core.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the command, which ends this process.


def _on_a_cluster(stack: contextlib.ExitStack, scheduler: str) -> Callable[..., Any]:
    from kernsweep.harness.cluster.connecting import connect

    client = stack.enter_context(connect(scheduler))
    return lambda pair, asked: client.submit(
        _graded_from_copies, pair, [Path(path).read_bytes() for path in pair], asked, pure=False
    )


@cache
def _fork_client() -> ForkClient:
    """Its server ends with this process."""
    return ForkClient()


def _graded(pair: Pair, asked: Asked, keeps_server: bool) -> Graded:
    """A task that is no task, or a fault of the harness, costs only its own solutions."""
    from kernsweep.harness.grading.grading import grade, ungraded

    with contextlib.nullcontext(_fork_client()) if keeps_server else ForkClient() as fork_client:
        try:
            return list(grade(*pair, asked, fork_client))
        except (UsageError, HarnessError) as error:
            return list(ungraded(*pair, asked, str(error)))


def _graded_from_copies(pair: Pair, contents: Sequence[bytes], asked: Asked) -> Graded:
    """The records name the user's own files."""
    with tempfile.TemporaryDirectory(prefix="kernsweep-") as folder:
        copies = Pair(*(f"{folder}/{kind}/{Path(path).name}" for kind, path in pair._asdict().items()))
        for path, content in zip(copies, contents, strict=True):
            Path(path).parent.mkdir()
            Path(path).write_bytes(content)
        records = _graded(copies, replace(asked, shown=pair), False)
    # What was read there says nothing of the user's machine.
    texts = [
        json.dumps({key: one for key, one in vars(record).items() if key != "read_files"})
        for record in records
    ]
    for copy, path in zip(copies, pair, strict=True):
        texts = [text.replace(json.dumps(copy)[1:-1], json.dumps(path)[1:-1]) for text in texts]
    return [type(record)(**json.loads(text)) for record, text in zip(records, texts, strict=True)]
