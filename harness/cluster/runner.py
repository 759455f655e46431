"""Runs cases on a Dask cluster, and gives their records in order, as the local Runner does."""

import contextlib
import copy
import itertools
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Any, Self

from kernsweep.harness.base import interrupts
from kernsweep.harness.base.errors import HarnessError, Unavailable, UsageError
from kernsweep.harness.base.opened_files import merged
from kernsweep.harness.cluster import remote
from kernsweep.harness.cluster.connecting import CONNECT_SECONDS, connect
from kernsweep.harness.cluster.job import make_job
from kernsweep.harness.model.case import Case
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.records import CaseRecord
from kernsweep.harness.model.settings import Settings
from kernsweep.harness.workers.messages import Ready

_POLL_SECONDS, _CENSUS_SECONDS = 0.2, 1.0
_BATCH_SECONDS, _LARGEST_BATCH = 0.5, 128
_BATCHES_FOR_A_THREAD = 4
_RESUBMISSIONS = 2


@dataclass
class _Batch:
    cases: Sequence[Case]
    future: Any
    lost: int = 0


class ClusterRunner:
    info: Ready

    def __init__(self, address: str, op: Op, settings: Settings, space_words: Sequence[str] = ()) -> None:
        self._address, self._job = address, make_job(op, settings, space_words)
        self.read_files: dict[str, str] = {}
        self._seconds_per_case = _BATCH_SECONDS
        self._threads, self._counted_at, self._staffed_at = 0, -_CENSUS_SECONDS, time.monotonic()

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            self._client = stack.enter_context(connect(self._address))
            stack.callback(self._end_job)
            # A task's result, unlike scattered data, is made again when the worker that held it dies.
            self._job_there = self._client.submit(copy.copy, self._job, key=self._job.name)
            self.info, _ = self._result(_Batch((), self._submit(())))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def run(self, cases: Iterable[Case]) -> Iterator[CaseRecord]:
        unread, batches = iter(cases), deque[_Batch]()
        while True:
            while len(batches) < _BATCHES_FOR_A_THREAD * max(self._threads, 1):
                size = max(1, min(int(_BATCH_SECONDS / self._seconds_per_case), _LARGEST_BATCH))
                if not (some := list(itertools.islice(unread, size))):
                    break
                batches.append(_Batch(some, self._submit(some)))
            if not batches:
                return
            info, records = self._result(batches.popleft())
            if _in_words(info) != _in_words(self.info):
                raise Unavailable(
                    f"the workers differ: one has {_in_words(self.info)}, and another {_in_words(info)}; "
                    "use a cluster of like workers"
                )
            for record in records:
                if record.status != "skipped":
                    self._seconds_per_case += (max(record.seconds, 1e-4) - self._seconds_per_case) / 2
                yield record

    def _submit(self, cases: Sequence[Case]) -> Any:
        try:
            return self._client.submit(remote.run_batch, self._job_there, tuple(cases), pure=False)
        except Exception as error:
            raise self._lost(error) from None

    def _result(self, batch: _Batch) -> tuple[Ready, list[CaseRecord]]:
        from distributed import KilledWorker

        while True:
            interrupts.check()
            try:
                self._count_workers()
                info, records, read = batch.future.result(timeout=_POLL_SECONDS)
                self.read_files |= {path: merged(self.read_files.get(path), read[path]) for path in read}
                return info, records
            except TimeoutError:
                continue
            except KilledWorker:
                batch.lost += 1
                if batch.lost > _RESUBMISSIONS:
                    which = (
                        f"cases {batch.cases[0].index} to {batch.cases[-1].index}"
                        if batch.cases
                        else "the start"
                    )
                    raise HarnessError(
                        f"every worker that was given {which} died; see the cluster's logs"
                    ) from None
                batch.future = self._submit(batch.cases)
            except (UsageError, Unavailable, HarnessError):
                raise
            except ImportError as error:
                raise Unavailable(
                    f"a worker cannot import {error.name}; install it on every worker"
                ) from None
            except (Exception, CancelledError) as error:
                raise self._lost(error) from None

    def _count_workers(self) -> None:
        now, limit = time.monotonic(), self._job.settings.timeout
        if now - self._counted_at < _CENSUS_SECONDS:
            return
        self._threads, self._counted_at = sum(self._client.nthreads().values()), now
        if self._threads:
            self._staffed_at = now
        elif limit and now - self._staffed_at > limit:
            raise Unavailable(
                f"the cluster at {self._address} has had no worker for {limit:g} s; "
                "start one, or raise --timeout"
            )

    def _lost(self, error: BaseException) -> HarnessError:
        return HarnessError(f"the cluster at {self._address} failed: {type(error).__name__}: {error}")

    def _end_job(self) -> None:
        with contextlib.suppress(Exception):  # Workers that are not told give up by themselves.
            self._client.run(
                remote.end_job, self._job.name, on_error="ignore", callback_timeout=CONNECT_SECONDS
            )


def _in_words(info: Ready) -> str:
    versions = ", ".join(
        f"{name} {version}" for name, version in sorted(info.versions.items()) if name != "python"
    )
    return f"{info.impl} on {info.device} with {versions}"
