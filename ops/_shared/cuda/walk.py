"""The host's half of walk.cuh."""

import math
import struct
from collections.abc import Sequence
from typing import Any

THREADS = 256

_MOST_DIMENSIONS = 8
# Kernels loop by `thread_count`, so any number of blocks covers any size.
_MOST_BLOCKS = 2**16
_WALK = struct.Struct(f"{2 + 4 * _MOST_DIMENSIONS}q")


def blocks_for(threads: int) -> int:
    return min(-(-threads // THREADS), _MOST_BLOCKS)


def element_strides(array: Any) -> list[int]:
    return [stride // array.itemsize for stride in array.strides]


def walk(sizes: Sequence[int], first: Sequence[int], second: Sequence[int], third: Sequence[int]) -> bytes:
    """A `Walk` in the first tensor's memory order, so that the accesses of a warp coalesce."""
    dimensions = [list(each) for each in zip(sizes, first, second, third, strict=True) if each[0] > 1]
    merged: list[list[int]] = []
    for size, *strides in sorted(dimensions, key=lambda dimension: abs(dimension[1]) or math.inf):
        if merged and strides == [merged[-1][0] * stride for stride in merged[-1][1:]]:
            merged[-1][0] *= size
        else:
            merged.append([size, *strides])
    fields = [field for dimension in merged for field in dimension]
    return _WALK.pack(math.prod(sizes), len(merged), *fields, *[0] * (4 * _MOST_DIMENSIONS - len(fields)))
