"""A tensor's place in memory, the marks written in and around it, and the damage that they can show."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kernsweep.harness.data.sources import Source
from kernsweep.harness.data.tiles import coordinates_at
from kernsweep.harness.data.widening import BITS
from kernsweep.harness.memory.footprint import ALIGNMENT, aligned
from kernsweep.harness.model.dtypes import DType
from kernsweep.harness.model.tensors import TensorSpec


class Marks(NamedTuple):
    """Bit patterns of one element."""

    poisons: tuple[int, int]
    """What an output's elements hold in turn before the kernel runs. For floats a NaN, which survives a
    multiplication by 0, and a huge number, which survives `fmax`."""
    around_output: int
    """Small and finite: adding to a NaN would leave its bits as they were."""
    around_input: tuple[int, int]
    """In turn, so that a result which reads them goes wrong even through `fmax`, which ignores NaN."""


ZEROED = (0, 0)
"""In place of poisons, for an output that a kernel adds into. No element of it can be seen unwritten."""


def marks_for(dtype: DType, positions: bool) -> Marks:
    if dtype.is_float:
        nan, huge, small, other_nan, largest = dtype.marks
        return Marks((nan, huge), small, (other_nan, largest))
    every_byte = int.from_bytes(b"\1" * dtype.itemsize)
    # A stray index does harm if it looks valid; a stray value, if it is the largest.
    around_input = (0, 1) if positions else (int(dtype.max),) * 2
    return Marks((0xA5 * every_byte, 0x5A * every_byte), 0xC3 * every_byte, around_input)


class Block(NamedTuple):
    array: Any
    """Bytes, of NumPy or CuPy."""
    start: int
    address: int


class Arena:
    """Hands out aligned blocks of one allocation, which lasts from case to case: fresh pages are slow."""

    def __init__(self, allocate: Callable[[int], tuple[Any, int]]) -> None:
        self._allocate = allocate
        self._whole: Block | None = None
        self._size = self._used = 0

    def reset(self, size: int) -> None:
        self._used = 0
        if size > self._size:
            # With room to grow: pinning takes about a second for two gigabytes, each time afresh.
            roomy = max(size + min(size // 2, 2**30) * (size < 2 * self._size), 2**22)
            self._whole, self._size = None, 0
            try:
                self._whole, self._size = self._fresh(roomy), roomy
            except MemoryError:
                self._whole, self._size = self._fresh(size), size

    def take(self, size: int) -> Block:
        if self._whole is None or self._used + size > self._size:
            return self._fresh(size)
        array, start, address = self._whole
        used, self._used = self._used, self._used + aligned(size)
        return Block(array, start + used, address + used)

    def _fresh(self, size: int) -> Block:
        array, address = self._allocate(size + ALIGNMENT)
        return Block(array, -address % ALIGNMENT, aligned(address))


def allocate_on_host(size: int) -> tuple[np.ndarray, int]:
    array = np.empty(size, np.uint8)
    return array, array.ctypes.data


class Buffer:
    """A guard band, the tensor's span, and another guard band. Counts are in elements."""

    def __init__(self, name: str, spec: TensorSpec, block: Block, guard: int, positions: bool) -> None:
        self.name, self.spec, self.block = name, spec, block
        self.itemsize = spec.dtype.itemsize
        self.first = guard // self.itemsize + spec.offset
        self.total = self.first + spec.span + guard // self.itemsize
        self.marks, self._positions = marks_for(spec.dtype, positions), positions
        self.byte_strides = tuple([stride * self.itemsize for stride in spec.strides])
        self.is_output = False
        self.poisons: tuple[int, ...] = ZEROED
        """For even and odd places."""
        self.guards: tuple[int, ...] = self.marks.around_input
        """The first lies next to each end of the span."""
        self.contents: object = None
        """The source whose values an input holds, so that a later step need not write them again."""
        self.pristine: Any = None
        """What the memory that owns this buffer compares it with."""
        self.mirror: Block | None = None
        """Pinned memory for a GPU buffer's values."""
        self.twin: Buffer | None = None
        """The GPU buffer to which this input's values are uploaded, if they come from the host."""

    @property
    def address(self) -> int:
        return self.block.address + self.first * self.itemsize

    def holds(self, address: int) -> bool:
        return 0 <= address - self.block.address < self.total * self.itemsize

    def guards_around(self, source: Source) -> tuple[int, int]:
        """The pair for an input with these values."""
        pair = self.marks.around_input
        if not self.spec.dtype.is_float and not self._positions and (ends := source.index_range()):
            # A kernel that reads one index too many must not follow it out of our memory.
            return ends[1] % 256**self.itemsize, ends[0] % 256**self.itemsize
        # Adding to a NaN leaves its bits as they were, so what is written too needs a finite guard as well.
        return (self.marks.around_output, pair[1]) if self.is_output else pair

    def host_view(self, block: Block | None = None, dtype: Any = None) -> np.ndarray:
        block, start = block or self.block, self.first * self.itemsize
        dtype = self.spec.dtype.numpy if dtype is None else dtype
        stored = np.ndarray(self.spec.shape, dtype, block.array, block.start + start, self.byte_strides)
        return self.spec.oriented(stored)

    def host_bits(self, block: Block | None = None) -> np.ndarray:
        """Guards, gaps and all."""
        block = block or self.block
        return np.ndarray(self.total, BITS[self.itemsize], block.array, block.start)


@dataclass(frozen=True)
class Damage:
    kind: str
    """stray_write, input_changed or unwritten."""
    buffer: Buffer
    count: int
    place: int
    """Of the first such element, counted from the start of the guard band."""

    def __str__(self) -> str:
        name, spec = self.buffer.name, self.buffer.spec
        offset, elements = self.place - self.buffer.first, f"{self.count} element{'s' * (self.count != 1)}"
        if offset < 0:
            return f"wrote {elements} outside {name}, the first {-offset} before its start"
        if offset >= spec.span:
            return f"wrote {elements} outside {name}, the first {offset - spec.span + 1} past its end"
        at = list(coordinates_at(offset, spec.shape, spec.strides))
        if spec.is_reversed:
            at = [size - 1 - index for size, index in zip(spec.shape, at, strict=True)]
        return {
            "stray_write": f"wrote {elements} outside {name}, the first in the gap after {at}",
            "input_changed": f"changed {elements} of the input {name}, the first at {at}",
            "unwritten": f"left {elements} of {name} unwritten, the first at {at}",
        }[self.kind]
