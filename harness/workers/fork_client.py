"""The supervisor's side of the fork server, which starts a worker in milliseconds."""

import contextlib
import fcntl
import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from multiprocessing.connection import Connection, wait
from typing import Any, Self

from kernsweep.harness.base.errors import HarnessError
from kernsweep.harness.base.processes import describe_exit, scratch_file
from kernsweep.harness.execution import progress
from kernsweep.harness.workers.fork_server import NUMBER, kill_group

_ENVIRONMENT = {
    # Else JAX takes most of the GPU for the first worker.
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    # Else a library's idle threads spin on the cores that the reference needs.
    "OMP_WAIT_POLICY": "passive",
    # Tiles already use every core, and each may call BLAS.
    "OPENBLAS_NUM_THREADS": "1",
}
_START = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[2]); "
    "from kernsweep.harness.workers.fork_server import main; "
    "main(int(sys.argv[1]))"
)
_EXIT_SECONDS = 10


class WorkerProcess:
    """The supervisor's end of one worker."""

    def __init__(self, channel: int, status: int, page: int, printed: int) -> None:
        self.connection, self.status, self.printed = Connection(channel), status, printed
        self.progress = progress.Progress(page)
        self.pid: int | None = None
        self.exit_code: int | None = None
        self.ended = False
        self.started = time.monotonic()
        os.close(page)

    def read_status(self) -> None:
        """When `status` is readable: first comes the process id, and at the end its exit code."""
        data = os.read(self.status, NUMBER.size)
        if data and self.pid is None:
            (self.pid,), self.started = NUMBER.unpack(data), time.monotonic()
        else:
            self.ended, self.exit_code = True, NUMBER.unpack(data)[0] if data else None

    def await_end(self, seconds: float) -> None:
        while not self.ended and wait([self.status], seconds):
            self.read_status()

    def kill(self) -> None:
        if self.pid is None and wait([self.status], 0):
            self.read_status()
        if self.pid is not None and not self.ended:
            kill_group(self.pid)

    def close(self) -> None:
        self.connection.close()
        self.progress.close()
        os.close(self.status)
        os.close(self.printed)

    def describe_end(self) -> str:
        return "the worker vanished" if self.exit_code is None else describe_exit(self.exit_code)


class ForkClient:
    def __init__(self, preload: Sequence[str] = ()) -> None:
        """`preload` names modules to import once for all its workers; none may start a thread."""
        self.preload = list(preload)
        self._first: WorkerProcess | None = None
        self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self) -> None:
        self._control, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [
                    sys.executable,
                    "-u",
                    "-c",
                    _START,
                    str(theirs.fileno()),
                    json.dumps(list(map(str, sys.path))),
                ],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=_ENVIRONMENT | dict(os.environ),
                process_group=0,  # Ctrl-C is for the supervisor, which ends everything in order.
            )

    def spawn(
        self,
        preload: Sequence[str],
        environment: Mapping[str, str],
        wrapper: Sequence[str],
    ) -> WorkerProcess:
        if self._process.poll() is not None:
            self._control.close()
            self._start()
        channel, their_channel = (end.detach() for end in socket.socketpair())
        status, their_status = os.pipe()
        page, printed = scratch_file(), scratch_file()
        os.ftruncate(page, progress.SIZE)
        fcntl.fcntl(printed, fcntl.F_SETFL, os.O_APPEND)
        request: dict[str, Any] = {
            "preload": [] if wrapper else [*preload, *self.preload],
            "environment": dict(environment),
            "wrapper": list(wrapper),
        }
        encoded = json.dumps(request).encode()
        try:
            socket.send_fds(
                self._control, [NUMBER.pack(len(encoded))], [their_channel, page, printed, their_status]
            )
            self._control.sendall(encoded)
        except OSError as error:
            raise HarnessError(f"no worker could be started: {error}") from None
        finally:
            os.close(their_channel)
            os.close(their_status)
        worker = WorkerProcess(channel, status, page, printed)
        self._first = self._first or worker
        return worker

    @property
    def _has_forked(self) -> bool:
        return self._first is not None and self._first.pid is not None

    def close(self) -> None:
        """The server ends its workers first. Before its first one it may be compiling, and is killed."""
        if self._control.fileno() < 0:
            return
        self._control.close()
        if self._has_forked:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_EXIT_SECONDS)
        self._process.kill()
        self._process.wait()
