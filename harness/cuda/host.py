"""Launches kernels on the CPU."""

import ctypes
import os
import struct
import sys
import threading
from collections.abc import Sequence
from functools import cache
from typing import Any

from kernsweep.harness.base.errors import Unavailable
from kernsweep.harness.cuda import host_compiler, nvrtc
from kernsweep.harness.cuda.arrays import KINDS, host_span
from kernsweep.harness.cuda.errors import KernelFault, LaunchError
from kernsweep.harness.cuda.program import Instance
from kernsweep.harness.cuda.signature import ArgumentBuffer, Signature

_ARGUMENT = struct.Struct("=6Q")  # Argument in runtime/pages.h
_OUTCOMES = {1: KernelFault, 2: LaunchError, 3: MemoryError}  # Outcome in runtime/faults.h
_loading = threading.Lock()
_running = threading.Lock()  # the runtime holds one launch's state


@cache
def _runtime() -> ctypes.CDLL:
    if sys.platform != "linux":
        raise Unavailable("CUDA source runs on the CPU only under Linux")
    library = host_compiler.load_runtime()
    address, size = ctypes.c_void_p, ctypes.c_size_t
    library.kernsweep_launch.argtypes = [address, address, size, address, address, size]
    library.kernsweep_message.restype = ctypes.c_char_p
    return library


class HostKernel:
    def __init__(self, instance: Instance) -> None:
        with _loading:
            self._runtime = _runtime()
        self._library, binary = host_compiler.load_kernel(instance)
        if arch := os.environ.get("KERNSWEEP_CHECK_NVRTC"):
            nvrtc.compile_cubin(instance, arch)
        self._signature = Signature(binary, instance.name)
        self._buffer = ArgumentBuffer(self._signature)

    def launch(
        self, shape: tuple[int, ...], shared: int, arguments: Sequence[Any], types: tuple[type, ...]
    ) -> None:
        with _running:
            self._signature.pack(self._buffer, arguments, types)
            described = b"".join(map(_describe, arguments, self._signature.parameters))
            outcome = self._runtime.kernsweep_launch(
                self._library.kernsweep_thread,
                struct.pack("=6I", *shape),
                shared,
                self._buffer.table_address,
                described,
                len(arguments),
            )
            if outcome:
                message = self._runtime.kernsweep_message().decode(errors="replace")
                raise _OUTCOMES[outcome](f"{self._signature.title}: {message}")


def _describe(argument: Any, parameter: tuple[str, int]) -> bytes:
    if kind := KINDS[type(argument)]:
        return _ARGUMENT.pack(True, *host_span(argument, kind), 0)
    return _ARGUMENT.pack(False, 0, 0, 0, 0, parameter[1] if parameter[0] == "s" else 0)
