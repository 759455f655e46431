"""The task that a Dask worker runs. Kernels get a child process here too, so a crash spares the worker."""

import contextlib
import shlex
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import kernsweep
from kernsweep.harness.base.errors import Unavailable
from kernsweep.harness.base.opened_files import ABSENT, PACKAGE
from kernsweep.harness.cluster.job import Job
from kernsweep.harness.model.case import Case
from kernsweep.harness.model.records import CaseRecord
from kernsweep.harness.model.registry import find_op
from kernsweep.harness.workers.messages import Ready
from kernsweep.harness.workers.runner import Runner

Answer = tuple[Ready, list[CaseRecord], dict[str, str]]
"""The last has the files that were read."""

# A sender that was killed never says that its job is over.
_IDLE_SECONDS = 120

_lock, _timing_lock = threading.Lock(), threading.Lock()
_idle: dict["_Seat", threading.Timer] = {}
_busy: set["_Seat"] = set()


def run_batch(job: Job, cases: Sequence[Case]) -> Answer:
    if job.version != kernsweep.__version__:
        raise Unavailable(f"a worker has kernsweep {kernsweep.__version__}; install {job.version} there")
    seat = _take_seat(job)
    try:
        with _timing_lock if job.settings.time else contextlib.nullcontext():
            result = seat.run(cases)
    except BaseException:
        seat.ended = True
        raise
    finally:
        _leave_seat(seat)
    return result


def end_job(name: str) -> None:
    with _lock:
        seats = [seat for seat in (*_idle, *_busy) if seat.job.name == name]
        for seat in seats:
            seat.ended = True
    for seat in seats:
        _close_if_idle(seat)


def _take_seat(job: Job) -> "_Seat":
    with _lock:
        seat = next((seat for seat in _idle if seat.job.name == job.name), None) or _Seat(job)
        if timer := _idle.pop(seat, None):
            timer.cancel()
        _busy.add(seat)
    return seat


def _leave_seat(seat: "_Seat") -> None:
    with _lock:
        _busy.discard(seat)
        _idle[seat] = timer = threading.Timer(0 if seat.ended else _IDLE_SECONDS, _close_if_idle, [seat])
        timer.daemon = True
        timer.start()


def _close_if_idle(seat: "_Seat") -> None:
    with _lock:
        timer = _idle.pop(seat, None)
    if timer:
        timer.cancel()
        seat.close()


class _Seat:
    """A job's files and one child process, kept between batches and used by one thread at a time."""

    def __init__(self, job: Job) -> None:
        self.job, self.ended = job, False
        self._stack = contextlib.ExitStack()
        self._runner: Runner | None = None
        self._folder, self._impl = "", job.settings.impl

    def run(self, cases: Sequence[Case]) -> Answer:
        runner = self._runner = self._runner or self._start()
        records = [self._as_at_home(record) for record in runner.run(cases)]
        info = replace(runner.info, impl=self.job.settings.impl) if self._folder else runner.info
        # The sender can check neither this machine's packages nor a file that it lacks.
        read = {
            self._home_paths(path): digest
            for path, digest in runner.read_files.items()
            if digest != ABSENT and not path.startswith(PACKAGE)
        }
        return info, records, read

    def close(self) -> None:
        self._stack.close()

    def _start(self) -> Runner:
        job = self.job
        if job.files:
            self._folder = self._stack.enter_context(tempfile.TemporaryDirectory(prefix="kernsweep-"))
            self._impl = f"{self._folder}/{job.main}"
        for name, content in job.files.items():
            path = Path(self._folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        settings = replace(job.settings, impl=self._impl, jobs=job.settings.jobs or 1)
        try:
            return self._stack.enter_context(Runner(find_op(job.op), settings, space_words=job.space_words))
        except Exception as error:
            error.args = (self._home_paths(str(error).replace(self._impl, job.settings.impl)),)
            raise

    def _as_at_home(self, record: CaseRecord) -> CaseRecord:
        """Records name the user's own files, and not the copies."""
        if not self._folder:
            return record
        here, home = shlex.quote(self._impl), shlex.quote(self.job.settings.impl)
        return replace(
            record,
            impl=self.job.settings.impl,
            repro=record.repro.replace(here, home),
            repro_index=record.repro_index and record.repro_index.replace(here, home),
            reason=self._home_paths(record.reason),
            output=self._home_paths(record.output),
            traceback=self._home_paths(record.traceback),
        )

    def _home_paths(self, text: str) -> str:
        return text.replace(self._folder, self.job.root.rstrip("/")) if self._folder else text
