"""Shortens workers' start on the GPU, whose driver makes contexts one at a time."""

import contextlib
import ctypes
import fcntl
import os
import threading
from collections.abc import Callable, Iterator

turns: int | None = None
"""A file that all the workers of one fork server have open."""


def driver_library() -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL("libcuda.so.1", mode=os.RTLD_LAZY)
    except OSError:
        return None


@contextlib.contextmanager
def in_turn() -> Iterator[None]:
    """Contexts that are made together are all ready last. In turn, the first ones can work meanwhile."""
    global turns
    file, turns = turns, None  # A process makes one context, so it need not queue again.
    if file is None:
        yield
        return
    with contextlib.suppress(OSError):
        fcntl.lockf(file, fcntl.LOCK_EX)
    try:
        yield
    finally:
        os.close(file)


def make_context(meanwhile: Callable[[], None]) -> None:
    """For kernsweep's own CUDA kernels. An error is left to come up again when CuPy starts."""
    # Most of a context's start and end goes on its work queues. Fewer of them could hide a race between
    # streams, so a user's kernels keep them all; ours use a single stream.
    os.environ.setdefault("CUDA_DEVICE_MAX_CONNECTIONS", "1")

    def make() -> None:
        if (driver := driver_library()) and driver.cuInit(0) == 0:
            with in_turn():
                driver.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0)

    maker = threading.Thread(target=make)
    maker.start()
    meanwhile()
    maker.join()
