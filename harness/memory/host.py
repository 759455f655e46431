"""Buffers in the host's memory."""

import ctypes
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from kernsweep.harness.base.compiled import compiled
from kernsweep.harness.base.threads import map_on_all_cores
from kernsweep.harness.data.sources import Source, Stored
from kernsweep.harness.data.tiles import TILE_ELEMENTS, Region, cut
from kernsweep.harness.data.widening import BITS
from kernsweep.harness.memory.base import Memory
from kernsweep.harness.memory.buffer import ZEROED, Arena, Block, Buffer, Damage, allocate_on_host
from kernsweep.harness.memory.footprint import guard_and_total_bytes, guarded_bytes
from kernsweep.harness.model.tensors import TensorSpec

_memcmp = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)(
    ("memcmp", ctypes.CDLL(None))
)
_BYTES_FOR_A_THREAD = 2**23
_TYPES = ("uint8", "uint16", "uint32", "uint64")


@compiled([f"int64({name}[::1], uint64, uint64)" for name in _TYPES])
def _count_equal(bits: np.ndarray, one: int, other: int) -> int:
    count = 0
    for i in range(len(bits)):
        count += (bits[i] == one) | (bits[i] == other)
    return count


@compiled([f"void({name}[::1], uint64, uint64)" for name in _TYPES])
def _alternate(bits: np.ndarray, even: int, odd: int) -> None:
    for i in range(len(bits)):
        bits[i] = odd if i & 1 else even


def _in_turn(marks: tuple[int, ...], size: int, dtype: np.dtype) -> np.ndarray:
    bits = np.empty(size, dtype)
    _alternate(bits, *marks)
    return bits


def _pieces(size: int, piece: int) -> list[slice]:
    return [slice(start, min(start + piece, size)) for start in range(0, max(size, 1), piece)]


def write_values(view: np.ndarray, source: Source) -> None:
    """Copies a source into a strided view, on all cores if it is large."""

    def write(region: Region | None) -> None:
        view[region or ...] = source.fetch(region) if isinstance(source, Stored) else source.read(region)

    if view.size <= TILE_ELEMENTS:
        write(None)
    else:
        map_on_all_cores(write, cut(view.shape, view.size / TILE_ELEMENTS))


class HostMemory(Memory):
    def __init__(self) -> None:
        self._arena = Arena(allocate_on_host)

    def needs(self, inputs: list[TensorSpec], outputs: list[TensorSpec]) -> Mapping[str, int]:
        return {"host": 2 * guarded_bytes(inputs) + guarded_bytes(outputs)}

    def reset(self, needs: Mapping[str, int]) -> None:
        self._arena.reset(needs["host"])

    def allocate(self, name: str, spec: TensorSpec, positions: bool) -> Buffer:
        guard, total = guard_and_total_bytes(spec.span, spec.dtype.itemsize)
        return Buffer(name, spec, self._arena.take(total), guard, positions)

    def write_input(self, buffer: Buffer, source: Source) -> None:
        self._write_guards(buffer)
        write_values(buffer.host_view(), source)
        size = buffer.total * buffer.itemsize
        buffer.pristine = copy = buffer.pristine or self._arena.take(size)
        map_on_all_cores(
            lambda at: ctypes.memmove(
                copy.address + at.start, buffer.block.address + at.start, at.stop - at.start
            ),
            _pieces(size, _BYTES_FOR_A_THREAD),
        )

    def poison_output(self, buffer: Buffer) -> None:
        self._write_guards(buffer)
        if _has_gaps(buffer):
            bits = BITS[buffer.itemsize]
            turns = Block(_in_turn(buffer.poisons, buffer.total, bits), 0, 0)
            buffer.host_view(dtype=bits)[...] = buffer.host_view(turns, bits)
        else:
            span, poisons = buffer.host_bits()[buffer.first : buffer.first + buffer.spec.span], buffer.poisons
            even, odd = poisons[::-1] if buffer.first % 2 else poisons
            map_on_all_cores(
                lambda at: _alternate(span[at], even, odd), _pieces(len(span), _BYTES_FOR_A_THREAD)
            )

    def _write_guards(self, buffer: Buffer) -> None:
        bits, end = buffer.host_bits(), buffer.first + buffer.spec.span
        even, odd = buffer.guards if buffer.first % 2 else buffer.guards[::-1]
        _alternate(bits[: end if _has_gaps(buffer) else buffer.first], even, odd)
        _alternate(bits[end:], *buffer.guards)

    def inspect(self, buffer: Buffer, damage: list[Damage], earlier: Buffer | None = None) -> None:
        if self._looks_intact(buffer):
            return
        bits, inside = buffer.host_bits(), np.zeros(buffer.total, bool)
        np.ndarray(buffer.spec.shape, bool, inside, buffer.first, buffer.spec.strides).fill(True)
        if buffer.pristine is None:
            stray = bits != buffer.guards[0]
            inner = (bits == _in_turn(buffer.poisons, buffer.total, bits.dtype)) & (buffer.poisons != ZEROED)
            if earlier:
                inner &= earlier.host_bits() == _in_turn(earlier.poisons, buffer.total, bits.dtype)
        else:
            stray = bits != buffer.host_bits(buffer.pristine)
            inner = stray & (not buffer.is_output)
        inner_kind = "unwritten" if buffer.is_output else "input_changed"
        for kind, found in (("stray_write", stray & ~inside), (inner_kind, inner & inside)):
            if count := int(np.count_nonzero(found)):
                damage.append(Damage(kind, buffer, count, int(found.argmax())))

    def _looks_intact(self, buffer: Buffer) -> bool:
        if buffer.pristine is not None:
            now, before = buffer.block.address, buffer.pristine.address
            pieces = _pieces(buffer.total * buffer.itemsize, _BYTES_FOR_A_THREAD)
            return not any(
                map_on_all_cores(
                    lambda at: _memcmp(now + at.start, before + at.start, at.stop - at.start), pieces
                )
            )
        bits, guard, end = buffer.host_bits(), buffer.guards[0], buffer.first + buffer.spec.span
        span = bits[buffer.first : end]
        guards = _count_equal(bits[: buffer.first], guard, guard) + _count_equal(bits[end:], guard, guard)
        if _has_gaps(buffer):
            elements = buffer.host_view(dtype=bits.dtype)
            guards += _count_equal(span, guard, guard) - int(np.count_nonzero(elements == guard))
        if guards != buffer.total - buffer.spec.size:
            return False
        pieces = _pieces(len(span), _BYTES_FOR_A_THREAD)
        return buffer.poisons == ZEROED or not any(
            map_on_all_cores(lambda at: _count_equal(span[at], *buffer.poisons), pieces)
        )

    def read_output(self, buffer: Buffer) -> Stored:
        return Stored.of(buffer.host_view())

    def adopt(self, make_buffer: Callable[[], Buffer], array: Any) -> Stored:
        return Stored.of(array if isinstance(array, np.ndarray) else array.get())

    def view(self, buffer: Buffer, *, flat_bits: bool = False) -> np.ndarray:
        if flat_bits:
            return buffer.host_bits()[buffer.first : buffer.first + buffer.spec.span].view(
                f"i{buffer.itemsize}"
            )
        return buffer.host_view()

    def flush(self) -> None:
        """Everything here is done when it is asked for."""


def _has_gaps(buffer: Buffer) -> bool:
    spec = buffer.spec
    return spec.span != (math.prod(spec.stored_shape) if 0 in spec.strides else spec.size)
