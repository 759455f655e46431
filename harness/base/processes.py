"""What a process and its children need of the system."""

import contextlib
import ctypes
import os
import signal
import tempfile

_PR_SET_PDEATHSIG = 1


def scratch_file() -> int:
    if hasattr(os, "memfd_create"):
        return os.memfd_create("kernsweep")
    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())


def end_with_parent() -> None:
    with contextlib.suppress(AttributeError):
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def describe_exit(code: int) -> str:
    if code >= 0:
        return f"the process exited with status {code}"
    name = signal.Signals(-code).name if -code in set(signal.Signals) else f"signal {-code}"
    meaning = "as when memory runs out" if -code == signal.SIGKILL else signal.strsignal(-code)
    return f"killed by {name} ({meaning})"
