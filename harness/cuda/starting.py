"""Shortens a worker's start on the GPU, for our own CUDA kernels."""

import contextlib
import ctypes
import importlib
import os
import threading

from kernsweep.harness.cuda import nvrtc


def start_gpu() -> None:
    """Loads the libraries while the driver makes the context. An error is left to come up again."""
    # The driver makes and ends contexts one at a time, and most of that goes on their work queues. Fewer
    # could hide a race between streams, so a user's kernels keep them all; ours use a single stream.
    os.environ.setdefault("CUDA_DEVICE_MAX_CONNECTIONS", "1")
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return

    def make_context() -> None:
        if driver.cuInit(0) == 0:
            driver.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0)

    maker = threading.Thread(target=make_context)
    maker.start()
    with contextlib.suppress(Exception):
        importlib.import_module("cupy")
        nvrtc.version()
    maker.join()
