"""A stand-in for the GPU's driver, with which the harness's own CUDA kernels run on the CPU."""

import contextlib
import ctypes

import numpy as np

from kernsweep.harness.memory.buffer import allocate_on_host


class DriverOnHost:
    arrays, memory, name = np, 2**36, "emulated"
    allocate = allocate_pinned = staticmethod(allocate_on_host)
    copy = staticmethod(ctypes.memmove)
    to_host = peek = staticmethod(np.array)
    in_scratch = staticmethod(contextlib.nullcontext)

    def scratch(self, size):
        array, address = allocate_on_host(size)
        array.fill(0xFF)  # NaN, so that reading what was never written shows.
        return array, address

    def address_of(self, array):
        return array.ctypes.data

    def view(self, array, start, shape, dtype, strides):
        return np.ndarray(shape, dtype, array, start, strides)

    def synchronize(self):
        pass

    trim_scratch = synchronize

    def mark(self):
        return self.synchronize


def install():
    """From a kernel's file: its worker then takes this for its GPU."""
    from kernsweep.harness.execution import context
    from kernsweep.harness.implementations import loading

    context.Driver = DriverOnHost
    context.gpu_problem = loading.gpu_problem = lambda: None
