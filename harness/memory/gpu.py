"""Buffers on the GPU. It fills and inspects them itself, so at most outputs cross the bus."""

import math
import struct
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from kernsweep.harness.cuda.source import CudaSource
from kernsweep.harness.data.generate import PATTERN_FIELDS, is_plain
from kernsweep.harness.data.sources import Filled, Source, Stored
from kernsweep.harness.data.tiles import Region
from kernsweep.harness.data.widening import BITS
from kernsweep.harness.memory import downloads
from kernsweep.harness.memory.base import Memory
from kernsweep.harness.memory.buffer import Arena, Block, Buffer, Damage
from kernsweep.harness.memory.downloads import Download
from kernsweep.harness.memory.driver import Driver
from kernsweep.harness.memory.footprint import guard_and_total_bytes, guarded_bytes
from kernsweep.harness.memory.host import write_values
from kernsweep.harness.model.dtypes import DTYPES
from kernsweep.harness.model.tensors import MAX_RANK, TensorSpec

KERNELS = CudaSource(Path(__file__).with_name("buffers.cu"))

# These follow `Job` and `Results` in buffers.cu.
_WRITE_INPUT, _POISON_OUTPUT, _INSPECT_INPUT, _INSPECT_OUTPUT = range(4)
_JOB_HEAD = struct.Struct("16Q")
_JOB_TAIL = struct.Struct(f"{6 + 3 * MAX_RANK}Q")
_RESULT_BYTES = 32

_MOST_JOBS, _THREADS, _AT_ONCE, _MOST_BLOCKS = 1024, 256, 8, 1024
_SPAN_APART_FROM = 2**20
_POISON, _COPY, _PLAIN, _ONE_PATTERN, _MIXTURE = range(5)
_BITS = {1: "unsigned char", 2: "unsigned short", 4: "unsigned", 8: "u64"}
_TABLE_BYTES = _MOST_JOBS * (_JOB_HEAD.size + _JOB_TAIL.size + _RESULT_BYTES)
_PATTERN_BYTES = 2**22
# Up to this size the inspecting kernel writes an output to the host itself, which saves a call.
_DIRECT_BYTES = 2**16


class GpuMemory(Memory):
    def __init__(self, driver: Driver, *, guarded: bool = True) -> None:
        """Unguarded, each tensor is its own allocation, for memcheck."""
        self.driver, self.guarded, self._mirrored = driver, guarded, True
        self._arena, self._pinned = Arena(driver.allocate), Arena(driver.allocate_pinned)
        self._table, self._table_address = driver.allocate(_TABLE_BYTES)
        self._host_table, self._host_table_address = driver.allocate_pinned(_TABLE_BYTES)
        self._patterns = Arena(driver.allocate)
        self._patterns.reset(_PATTERN_BYTES)
        self._uploaded: dict[int, tuple[np.ndarray, Block]] = {}
        self._first_patterns: dict[int, bytes] = {}
        self._jobs: list[bytes] = []
        self._spans: list[tuple[str, int, int, bytes]] = []
        self._inspections: list[tuple[int, Buffer, list[Damage]]] = []
        self._downloads: list[Buffer] = []
        self._large_downloads: list[Download] = []
        self._largest = 0

    def needs(self, inputs: list[TensorSpec], outputs: list[TensorSpec]) -> Mapping[str, int]:
        written = guarded_bytes(outputs)
        return {"GPU": guarded_bytes(inputs) + written, "host": written}

    def reset(self, needs: Mapping[str, int]) -> None:
        """With no `host` memory, outputs stay where they are, and are read by region."""
        self._jobs, self._inspections, self._downloads, self._largest = [], [], [], 0
        self._spans, self._large_downloads, self._mirrored = [], [], needs["host"] > 0
        self.driver.trim_scratch()
        self._arena.reset(needs["GPU"] * self.guarded)
        self._pinned.reset(needs["host"])
        if len(self._uploaded) > _MOST_JOBS:
            self._uploaded.clear()
            self._first_patterns.clear()
            self._patterns.reset(_PATTERN_BYTES)

    def allocate(self, name: str, spec: TensorSpec, positions: bool) -> Buffer:
        if self.guarded:
            guard, total = guard_and_total_bytes(spec.span, spec.dtype.itemsize)
            return Buffer(name, spec, self._arena.take(total), guard, positions)
        array, address = self.driver.allocate(max(spec.nbytes + spec.offset * spec.dtype.itemsize, 1))
        return Buffer(name, spec, Block(array, 0, address), 0, positions)

    def write_input(self, buffer: Buffer, source: Source) -> None:
        if isinstance(source, Filled) and not buffer.spec.is_reversed:  # The GPU fills in rising order only.
            recipe = source.recipe
            numbers = len(recipe.patterns), recipe.key, recipe.run, recipe.last_run(buffer.spec.stored_shape)
            buffer.pristine = 0, 0, self._address_of(recipe.patterns), *numbers
        else:
            twin = getattr(source, "buffer", None)
            if not isinstance(twin, Buffer) or twin.spec != buffer.spec:
                twin = buffer.twin = buffer.twin or self.allocate(buffer.name, buffer.spec, False)
                self._upload(twin, source)
            buffer.pristine = twin.block.address, 0, 0, 0, 0, 0, 0
        self._queue(_WRITE_INPUT, buffer, buffer.pristine)

    def filled_aside(self, source: Filled) -> Buffer:
        """A copy that no kernel is given."""
        spec = replace(source.spec, is_reversed=False)
        array, address = self.driver.scratch(spec.nbytes + spec.offset * spec.dtype.itemsize)
        buffer = Buffer("", spec, Block(array, 0, address), 0, False)
        self.write_input(buffer, source)
        self.flush()
        return buffer

    def poison_output(self, buffer: Buffer) -> None:
        self._queue(_POISON_OUTPUT, buffer, (0, 0, 0, 0, 0, 0, 0))

    def inspect(self, buffer: Buffer, damage: list[Damage], earlier: Buffer | None = None) -> None:
        if not buffer.is_output:
            self._queue(_INSPECT_INPUT, buffer, buffer.pristine)
        elif earlier:
            self._queue(_INSPECT_OUTPUT, buffer, (earlier.block.address, 0, 0, 0, 0, 0, 0))
        else:
            mirror = self._mirror(buffer).address if self._copied_directly(buffer) else 0
            self._queue(_INSPECT_OUTPUT, buffer, (0, mirror, 0, 0, 0, 0, 0))
        self._inspections.append((len(self._jobs) - 1, buffer, damage))

    def read_output(self, buffer: Buffer) -> Stored:
        """Of a buffer that is being inspected."""
        return self._read(buffer, download=not self._copied_directly(buffer))

    def adopt(self, make_buffer: Callable[[], Buffer], array: Any) -> Stored:
        if isinstance(array, np.ndarray) and self.driver.arrays is not np:
            return Stored.of(array)
        buffer = make_buffer()
        if buffer.spec.size:
            self._strided(buffer, BITS[buffer.itemsize])[...] = array.view(BITS[buffer.itemsize])
        return self._read(buffer, download=True)

    def view(self, buffer: Buffer, *, flat_bits: bool = False) -> Any:
        if not flat_bits:
            dtype = buffer.spec.dtype
            return self._strided(buffer, dtype.numpy if dtype.in_cupy else BITS[dtype.itemsize])
        start, size = buffer.block.start + buffer.first * buffer.itemsize, buffer.itemsize
        return self.driver.view(buffer.block.array, start, (buffer.spec.span,), np.dtype(f"i{size}"), (size,))

    def flush(self) -> None:
        jobs, inspections, self._jobs, self._inspections = self._jobs, self._inspections, [], []
        results = len(jobs) * (_JOB_HEAD.size + _JOB_TAIL.size)
        end = results + len(jobs) * _RESULT_BYTES
        if jobs:
            self._host_table.data[:end] = b"".join(jobs).ljust(end, b"\0")
            self.driver.copy(self._table_address, self._host_table_address, end)
            while self._spans:
                name, number, span, pattern = self._spans.pop()
                in_table = self._table[number * len(jobs[number]) :]
                blocks = math.ceil(span / (_AT_ONCE * _THREADS))
                KERNELS.launch(name, blocks, _THREADS, jobs[number], pattern, in_table)
            blocks = min(max(math.ceil(self._largest / (_AT_ONCE * _THREADS)), 1), _MOST_BLOCKS)
            KERNELS.launch(
                "serve_jobs<0>",
                (blocks, len(jobs)),
                (_THREADS,),
                self._table[:results],
                self._table[results:end],
            )
        if inspections:
            self.driver.copy(self._host_table_address + results, self._table_address + results, end - results)
        for buffer in self._downloads:
            start = buffer.first * buffer.itemsize
            self.driver.copy(self._mirror(buffer).address + start, buffer.address, buffer.spec.nbytes)
        self._downloads, self._largest = [], 0
        self.driver.synchronize()
        # These may still be under way on return. The next flush, which comes before any kernel, ends them.
        while self._large_downloads:
            self._large_downloads.pop(0).start()
        if inspections and self._host_table[results:end].any():
            _report(inspections, self._host_table[results:end].view(np.uint64).reshape(-1, 4))

    def _queue(self, action: int, buffer: Buffer, pointers: tuple[int, ...]) -> None:
        if len(self._jobs) == _MOST_JOBS:
            self.flush()
        spec, total = buffer.spec, buffer.total
        other, mirror, patterns, pattern_count, *_ = pointers
        is_apart = spec.span >= _SPAN_APART_FROM and spec.span == math.prod(spec.stored_shape) and not mirror
        if is_apart:
            first = self._first_patterns.get(patterns, bytes(8 * PATTERN_FIELDS))
            one = _PLAIN if is_plain(np.frombuffer(first)) else _ONE_PATTERN
            content = _COPY if other else _MIXTURE if pattern_count > 1 else one
            self._spans.append((_span_kernel(action, spec, content), len(self._jobs), spec.span, first))
        head = _JOB_HEAD.pack(
            action,
            *buffer.guards,
            *buffer.poisons,
            *pointers,
            buffer.block.address,
            total,
            buffer.first,
            is_apart,
        )
        self._jobs.append(head + _describe(spec.shape, spec.strides, spec.span, spec.dtype.name))
        if total > self._largest:
            self._largest = total

    def _strided(self, buffer: Buffer, dtype: Any) -> Any:
        start = buffer.block.start + buffer.first * buffer.itemsize
        stored = self.driver.view(buffer.block.array, start, buffer.spec.shape, dtype, buffer.byte_strides)
        return buffer.spec.oriented(stored)

    def _copied_directly(self, buffer: Buffer) -> bool:
        return self._mirrored and buffer.spec.nbytes <= _DIRECT_BYTES

    def _mirror(self, buffer: Buffer) -> Block:
        buffer.mirror = buffer.mirror or self._pinned.take(buffer.total * buffer.itemsize)
        return buffer.mirror

    def _read(self, buffer: Buffer, download: bool) -> Stored:
        if self._mirrored and buffer.spec.nbytes > downloads.PIECE_BYTES and download:
            self._large_downloads.append(large := Download(self.driver, buffer, self._mirror(buffer)))
            return Stored(large.fetch, buffer)
        if self._mirrored:
            if download:
                self._downloads.append(buffer)
            return Stored.of(buffer.host_view(self._mirror(buffer)), buffer)
        bits = self._strided(buffer, BITS[buffer.itemsize])

        def fetch(region: Region | None) -> np.ndarray:
            return self.driver.peek(bits[region or ...]).view(buffer.spec.dtype.numpy)

        return Stored(fetch, buffer)

    def _upload(self, twin: Buffer, source: Source) -> None:
        mirror = self._mirror(twin)
        write_values(twin.host_view(mirror), source)
        self.driver.copy(twin.address, mirror.address + twin.first * twin.itemsize, twin.spec.nbytes)

    def _address_of(self, patterns: np.ndarray) -> int:
        if id(patterns) not in self._uploaded:
            block = self._patterns.take(patterns.nbytes)
            self.driver.copy(block.address, patterns.ctypes.data, patterns.nbytes)
            self._uploaded[id(patterns)] = patterns, block  # Kept, so that its id is not given out again.
            self._first_patterns[block.address] = patterns[0].tobytes()
        return self._uploaded[id(patterns)][1].address


def _span_kernel(action: int, spec: TensorSpec, content: int) -> str:
    content = content if action in (_WRITE_INPUT, _INSPECT_INPUT) else _POISON
    strides = [stride for size, stride in zip(spec.shape, spec.strides, strict=True) if size > 1 and stride]
    in_order = content in (_POISON, _COPY) or strides == sorted(strides, reverse=True)
    inspects = action in (_INSPECT_INPUT, _INSPECT_OUTPUT)
    return f"serve_span<{_BITS[spec.dtype.itemsize]}, {content}, {inspects:d}, {in_order:d}>"


def _report(inspections: list[tuple[int, Buffer, list[Damage]]], results: np.ndarray) -> None:
    for job, buffer, damage in inspections:
        inner_kind = "unwritten" if buffer.is_output else "input_changed"
        for kind, (count, place) in zip(("stray_write", inner_kind), results[job].reshape(2, 2), strict=True):
            if count:
                damage.append(Damage(kind, buffer, int(count), int(~place)))


@lru_cache(maxsize=1024)
def _describe(shape: tuple[int, ...], strides: tuple[int, ...], span: int, dtype_name: str) -> bytes:
    """The dimensions by falling stride, neighbours merged where they can be, so that few need dividing."""
    dims: list[list[int]] = []
    number_stride = 1
    for size, stride in zip(reversed(shape), reversed(strides), strict=True):
        if size > 1 and stride:
            if dims and dims[-1][0] * dims[-1][1] == stride:
                dims[-1][1] *= size
            else:
                dims.append([stride, size, number_stride])
            number_stride *= size
    fields = [field for dim in sorted(dims, reverse=True) for field in dim]
    dtype = DTYPES[dtype_name]
    encoding = dtype.itemsize, dtype.precision, 1 - dtype.min_exponent, dtype.has_infinity
    return _JOB_TAIL.pack(span, *encoding, len(dims), *fields, *[0] * (3 * MAX_RANK - len(fields)))
