"""The few things that the harness asks of a GPU, through CuPy."""

import contextlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from kernsweep.harness.base.errors import Unavailable
from kernsweep.harness.cuda.presence import has_driver

_SCRATCH_KEPT = 1 / 8


class DeviceFailure(Exception):
    """The GPU reported an error that outlasts the call, so this process can no longer use it."""


def gpu_problem() -> str | None:
    """Why no GPU can be used here, if none can. Finding out may start CUDA in this process."""
    if not has_driver():
        return "no NVIDIA driver was found"
    try:
        import cupy

        cupy.cuda.runtime.getDeviceCount()
        cupy.cuda.runtime.free(0)
    except ImportError:
        return "CuPy is not installed; install kernsweep[cuda13] or kernsweep[cuda12]"
    except Exception as error:
        return f"CUDA does not start: {error}"
    return None


class Driver:
    def __init__(self) -> None:
        if problem := gpu_problem():
            raise Unavailable(f"this needs a GPU, and {problem}")
        import cupy

        self.arrays: Any = cupy
        self._runtime = cupy.cuda.runtime
        properties = self._runtime.getDeviceProperties(self._runtime.getDevice())
        self.name, self.memory = properties["name"].decode(), properties["totalGlobalMem"]
        self.cache_bytes = properties["l2CacheSize"]
        # Apart from CuPy's own pool, which would hand a kernel memory that holds the right answer.
        self._scratch = cupy.cuda.MemoryPool()
        self._aside = cupy.cuda.Stream(non_blocking=True)

    def stop_pooling(self) -> None:
        """CuPy's pool would hide a kernel's own stray and uninitialised reads from the sanitizer."""
        self.arrays.cuda.set_allocator(None)

    def allocate(self, size: int) -> tuple[Any, int]:
        """Straight from the driver: CuPy's pool would keep every size that was ever used."""
        with self._memory_errors():
            pointer = self.arrays.cuda.MemoryPointer(self.arrays.cuda.Memory(size), 0)
        return self.arrays.ndarray(size, np.uint8, pointer), pointer.ptr

    def scratch(self, size: int) -> tuple[Any, int]:
        """For the judge's own work. It is used again as soon as the array is let go."""
        pointer = self._scratch.malloc(size)
        return self.arrays.ndarray(size, np.uint8, pointer), pointer.ptr

    def in_scratch(self) -> contextlib.AbstractContextManager[None]:
        return self.arrays.cuda.using_allocator(self._scratch.malloc)

    def trim_scratch(self) -> None:
        if self._scratch.total_bytes() > _SCRATCH_KEPT * self.memory:
            self._scratch.free_all_blocks()

    def address_of(self, array: Any) -> int:
        return array.data.ptr

    def allocate_pinned(self, size: int) -> tuple[np.ndarray, int]:
        with self._memory_errors():
            pointer = self.arrays.cuda.PinnedMemoryPointer(self.arrays.cuda.PinnedMemory(size), 0)
        return np.frombuffer(pointer, np.uint8, size), pointer.ptr

    def view(
        self, array: Any, start: int, shape: tuple[int, ...], dtype: Any, strides: tuple[int, ...]
    ) -> Any:
        return self.arrays.ndarray(shape, dtype, array.data + start, strides)

    def copy(self, target: int, source: int, size: int) -> None:
        if size:
            stream = self.arrays.cuda.get_current_stream().ptr
            self._runtime.memcpyAsync(target, source, size, self._runtime.memcpyDefault, stream)

    def to_host(self, array: Any) -> np.ndarray:
        """Once all that was asked for so far is done."""
        with self.in_scratch(), self._failures():
            return array.get()

    def peek(self, array: Any) -> np.ndarray:
        """Of values that are complete already, so it waits for no other work."""
        with self._aside:
            return self.to_host(array)

    def synchronize(self) -> None:
        """Waits for every stream, since a kernel may have used any."""
        self._wait(self._runtime.deviceSynchronize)

    def mark(self) -> Callable[[], None]:
        """Gives a function by which any thread can wait for the copies that were asked for so far."""
        event = self.arrays.cuda.Event(disable_timing=True)
        event.record()
        return partial(self._wait, event.synchronize)

    def _wait(self, wait: Callable[[], None]) -> None:
        with self._failures():
            wait()

    @contextlib.contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except self._runtime.CUDARuntimeError as error:
            raise DeviceFailure(str(error)) from None

    @contextlib.contextmanager
    def _memory_errors(self) -> Iterator[None]:
        try:
            yield
        except self._runtime.CUDARuntimeError as error:
            self.synchronize()
            raise MemoryError(str(error)) from None
