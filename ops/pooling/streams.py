"""The reference for the harness's quick way, in pieces: a few small planes, or a band of a large one."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kernsweep.harness.opkit import DTYPES, Conventions, sum_limits
from kernsweep.ops._shared.windows import extent
from kernsweep.ops.pooling import expected, pieces
from kernsweep.ops.pooling.config import PoolingConfig
from kernsweep.ops.pooling.planes import geometry, may_have_empty_windows, output_sizes, taps_along

BAND_ELEMENTS = 2**14
# Neighbouring bands share about a window's rows, which each of them makes anew.
_FEWEST_WINDOWS_A_BAND = 3
_LARGEST_PIECE = 2**20

_TENSORS = {
    pieces.MAXIMA: (("x",), ("y", "indices")),
    pieces.AVERAGES: (("x",), ("y",)),
    pieces.GRADIENT_BY_INDEX: (("dy", "indices"), ("dx",)),
    pieces.GRADIENT_BY_VALUE: (("dy", "x"), ("dx",)),
    pieces.GRADIENT_OF_AVERAGES: (("dy",), ("dx",)),
}


class Stream(NamedTuple):
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    problems: int
    bands: np.ndarray
    integers: np.ndarray
    reals: np.ndarray
    loop: Callable[..., int] = pieces.compute


def stream_of(config: PoolingConfig, conventions: Conventions, forward: bool, indexed: bool) -> Stream | None:
    """None where the reference needs more than one plain pass."""
    layout = _layout(config)
    if layout is None:
        return None
    if config.mode == "max":
        if conventions["nan"] != "propagate" or conventions["flush_subnormals"]:
            return None
        job = pieces.MAXIMA if forward else pieces.GRADIENT_BY_INDEX if indexed else pieces.GRADIENT_BY_VALUE
        reals = np.array(sum_limits(*expected.scatter_arithmetic(config, conventions)))
    elif DTYPES[config.dtype].is_float:
        job = pieces.AVERAGES if forward else pieces.GRADIENT_OF_AVERAGES
        reals = _divisors(config, conventions)
    else:
        return None
    inputs, outputs = _TENSORS[job]
    bands = _bands(config, forward, inputs + outputs)
    if bands is None:
        return None
    integers = np.array((job, *layout))
    return Stream(inputs, outputs, config.input[0] * config.input[1], bands, integers, reals)


@lru_cache(maxsize=128)
def _layout(config: PoolingConfig) -> tuple[int, ...] | None:
    if 0 in config.input or 0 in config.output or may_have_empty_windows(config):
        return None
    depth, height, width = geometry(config)
    return config.index_mode == "mask", 5 - len(config.input), *depth, *height, *width, *output_sizes(config)


def _divisors(config: PoolingConfig, conventions: Conventions) -> np.ndarray:
    limits = sum_limits(*expected.average_arithmetic(config, conventions))
    if expected.divides_by_window(config, conventions):
        return np.array((*limits, math.prod(config.window)))
    counts = taps_along(config, with_padding=config.mode == "avg_in")
    return np.concatenate(((*limits, 0), [1] * (3 - len(counts)), *counts))


def _bands(config: PoolingConfig, forward: bool, names: tuple[str, ...]) -> np.ndarray | None:
    """Cut along the first spatial dimension, so that the outputs' bands do not overlap."""
    size, outputs = config.input[2], config.output[2]
    row, output_row = math.prod(config.input[3:]), math.prod(config.output[3:])
    stride, pad, reach = config.stride[0], config.pad[0], extent(config.window[0], config.dilation[0])
    rows = max(BAND_ELEMENTS // row, _FEWEST_WINDOWS_A_BAND * reach, stride)
    if min(rows + 2 * reach, size) * row > _LARGEST_PIECE:
        return None
    if rows >= size:
        return np.array(
            [[(0, size * row if name in ("x", "dx") else outputs * output_row) for name in names]]
        )
    if forward:
        first = np.arange(0, outputs, rows // stride)
        end = np.minimum(first + rows // stride, outputs)
        spans = {}
    else:
        top = np.arange(0, size, rows)
        bottom = np.minimum(top + rows, size)
        first = np.clip((top + pad - reach) // stride + 1, 0, outputs)
        end = np.clip((bottom - 1 + pad) // stride + 1, first, outputs)
        spans = {"dx": np.stack((top, bottom), 1) * row}
    x_top = np.clip(first * stride - pad, 0, size)
    spans["x"] = np.stack((x_top, np.clip((end - 1) * stride - pad + reach, x_top, size)), 1) * row
    windows = np.stack((first, end), 1) * output_row
    return np.stack([spans.get(name, windows) for name in names], 1)
