"""Shapes and strides after indexing and reshaping, by NumPy's rules."""

import math
import operator
from functools import lru_cache
from typing import Any

import numpy as np

from kernsweep.harness.fusion.nodes import Shape


def is_basic(index: Any) -> bool:
    """Whether indexing by it gives a view."""
    parts = index if isinstance(index, tuple) else (index,)
    return all(part is None or part is ... or type(part) in (int, slice) for part in parts)


def indexed(shape: Shape, strides: Shape, index: Any) -> tuple[Shape, Shape, int]:
    """The view's shape, its strides, and how much further its first element lies."""
    parts = list(index) if isinstance(index, tuple) else [index]
    spare = len(shape) - sum(part is not None and part is not ... for part in parts)
    if spare < 0:
        raise IndexError(f"too many indices for an array of shape {shape}")
    at = parts.index(...) if ... in parts else len(parts)
    parts[at : at + 1] = [slice(None)] * spare
    dims, sizes, steps, offset = zip(shape, strides, strict=True), [], [], 0
    for part in parts:
        size, stride = (1, 0) if part is None else next(dims)
        chosen = range(size)[slice(None) if part is None else part]
        if isinstance(chosen, range):
            sizes.append(len(chosen))
            steps.append(stride * chosen.step)
        offset += stride * (chosen.start * bool(chosen) if isinstance(chosen, range) else chosen)
    return tuple(sizes), tuple(steps), offset


def full_shape(sizes: Any, size: int) -> Shape:
    """As `reshape` takes it, with a -1 worked out."""
    shape = tuple(map(operator.index, sizes if isinstance(sizes, tuple | list) else (sizes,)))
    if -1 in shape and (rest := -math.prod(shape)):
        shape = tuple(size // rest if n == -1 else n for n in shape)
    if math.prod(shape) != size or min(shape, default=0) < 0:
        raise ValueError(f"cannot reshape an array of size {size} into {sizes}")
    return shape


@lru_cache(maxsize=1024)
def reshaped_strides(shape: Shape, strides: Shape, new: Shape) -> Shape | None:
    """None if the elements would have to be copied."""
    old, found = [dim for dim in zip(shape, strides, strict=True) if dim[0] != 1], []
    left = step = 1
    for size in reversed(new):
        if left == 1 and size > 1 and old:
            left, step = old.pop()
        while size and left % size:
            if not old or old[-1][1] != left * step:
                return None
            left *= old.pop()[0]
        found.append(step)
        left, step = left // max(size, 1), step * size
    return tuple(reversed(found))


@lru_cache(maxsize=4096)
def broadcast(one: Shape, other: Shape) -> tuple[Shape, int]:
    shape = np.broadcast_shapes(one, other)
    return shape, math.prod(shape)


def dims_of(axis: Any, rank: int) -> Shape:
    if axis is None:
        return tuple(range(rank))
    return tuple(sorted(range(rank)[dim] for dim in (axis if isinstance(axis, tuple | list) else (axis,))))
