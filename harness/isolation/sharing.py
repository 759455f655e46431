"""Memory that a worker and its guest both see: a file in memory, or the GPU's by CUDA IPC."""

import contextlib
import ctypes
import itertools
import mmap
import os
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle
from typing import Any, NamedTuple

import numpy as np

from kernsweep.harness.base.processes import scratch_file
from kernsweep.harness.memory.buffer import Block, Buffer, allocate_on_host
from kernsweep.harness.memory.driver import Driver
from kernsweep.harness.memory.footprint import aligned
from kernsweep.harness.model.tensors import TensorSpec

# CUDA shares whole pages, so a smaller allocation would bring its neighbours along.
_GRAIN = 2**25
_numbers = itertools.count()


class Slot(NamedTuple):
    """A tensor's place in shared memory."""

    chunk: int
    start: int
    size: int
    """In bytes, guards included."""
    spec: TensorSpec
    guard: int

    def buffer(self, chunk: Block) -> Buffer:
        block = Block(chunk.array, self.start, chunk.address + self.start)
        return Buffer("", self.spec, block, self.guard, False)


class SharedMemory:
    """The worker's side. It holds only copies, so nothing that the guest does later can reach a verdict."""

    def __init__(self, driver: Driver | None) -> None:
        """With no driver it is the host's memory."""
        self._driver, self._used = driver, 0
        self._chunks: dict[int, Block] = {}
        self._unsent: list[tuple[int, int, Any]] = []

    def reset(self) -> None:
        """Keeps one small chunk, so that small cases share it and their tensors keep their addresses."""
        self._chunks = dict([pair for pair in self._chunks.items() if pair[1].array.size == _GRAIN][:1])
        self._used = 0

    def take(self, spec: TensorSpec, size: int, guard: int) -> Slot:
        """Raises MemoryError."""
        last = max(self._chunks, default=None)
        if last is None or self._used + size > self._chunks[last].array.size:
            last, self._used = self._add_chunk(-(-max(size, 1) // _GRAIN) * _GRAIN), 0
        start, self._used = self._used, self._used + aligned(size)
        return Slot(last, start, size, spec, guard)

    def offer(self, connection: Connection) -> None:
        """`attach` is the other end."""
        unsent, self._unsent = self._unsent, []
        connection.send((list(self._chunks), unsent))
        for *_, descriptor in () if self._driver else unsent:
            send_handle(connection, descriptor, 0)
            os.close(descriptor)

    def put(self, slot: Slot, address: int) -> None:
        self._copy(self._chunks[slot.chunk].address + slot.start, address, slot.size)

    def get(self, slot: Slot, address: int) -> None:
        self._copy(address, self._chunks[slot.chunk].address + slot.start, slot.size)

    def private(self, size: int) -> Block:
        array, address = (self._driver.scratch if self._driver else allocate_on_host)(max(size, 1))
        return Block(array, 0, address)

    def wait(self) -> None:
        if self._driver:
            self._driver.synchronize()

    def _copy(self, target: int, source: int, size: int) -> None:
        (self._driver.copy if self._driver else ctypes.memmove)(target, source, size)

    def _add_chunk(self, size: int) -> int:
        if self._driver:
            array, address = self._driver.allocate(size)
            chunk, handle = (
                Block(array, 0, address),
                self._driver.arrays.cuda.runtime.ipcGetMemHandle(address),
            )
        else:
            os.ftruncate(handle := scratch_file(), size)
            chunk = _mapped(handle, size)
        self._chunks[number := next(_numbers)] = chunk
        self._unsent.append((number, size, handle))
        return number


def attach(connection: Connection, chunks: dict[int, Block], driver: Driver | None) -> dict[int, Block]:
    """The guest's side: its chunks, after an offer."""
    numbers, new = connection.recv()
    for number, size, handle in new:
        if driver:
            cuda, opened = driver.arrays.cuda, _Opened(driver.arrays.cuda.runtime, handle)
            pointer = cuda.MemoryPointer(cuda.UnownedMemory(opened.address, size, opened), 0)
            chunks[number] = Block(driver.arrays.ndarray(size, np.uint8, pointer), 0, opened.address)
        else:
            chunks[number] = _mapped(descriptor := recv_handle(connection), size)
            os.close(descriptor)
    return {number: chunks[number] for number in numbers}


def _mapped(descriptor: int, size: int) -> Block:
    array = np.frombuffer(mmap.mmap(descriptor, size), np.uint8)
    return Block(array, 0, array.ctypes.data)


class _Opened:
    """Another process's allocation, which stays mapped for as long as any tensor lies in it."""

    def __init__(self, runtime: Any, handle: bytes) -> None:
        self._runtime, self.address = runtime, runtime.ipcOpenMemHandle(handle)

    def __del__(self) -> None:
        with contextlib.suppress(Exception):  # After a fault, CUDA refuses this too.
            self._runtime.ipcCloseMemHandle(self.address)
