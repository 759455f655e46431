"""x as rows, one for each output, a piece at a time: a long row is never in memory at once in float64."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from kernsweep.ops.reduce.config import ReduceConfig

Parts = Sequence[np.ndarray]
Region = tuple[slice, ...]


def fold(
    config: ReduceConfig,
    inputs: Any,
    summarise: Callable[[np.ndarray, int, Region], Parts],
    combine: Callable[[Parts, Parts], Parts],
) -> Parts:
    """Arrays of the output's shape that sum up each row.

    `summarise(rows, first, outputs)` gets a stretch of the rows along the last dimension, the position at
    which it starts, and which outputs they belong to. `combine(earlier, later)` joins two of its results.
    """
    found: dict[tuple[int, ...], tuple[Region, Parts]] = {}
    for region, x in inputs.pieces("x", config.input):
        outputs = tuple(slice(0, 1) if dim in config.axes else part for dim, part in enumerate(region))
        shape = [part.stop - part.start for part in outputs]
        length = math.prod(x.shape[dim] for dim in config.axes)
        first = 0
        for dim in config.axes:
            first = first * config.input[dim] + region[dim].start
        parts = summarise(x.transpose(config.kept + config.axes).reshape(*shape, length), first, outputs)
        corner = tuple(part.start for part in outputs)
        found[corner] = outputs, combine(found[corner][1], parts) if corner in found else parts
    if len(found) == 1:
        return found[corner][1]
    wholes = [np.empty([part.stop for part in outputs], like=x) for _ in parts]
    for outputs, parts in found.values():
        for whole, part in zip(wholes, parts, strict=True):
            whole[outputs] = part
    return wholes
