"""A config and its tensors, in the form that the reference's loops take."""

import math
from collections.abc import Iterator
from functools import lru_cache, reduce

import numpy as np

from kernsweep.ops._shared.windows import Dims
from kernsweep.ops.pooling import reference, windowing
from kernsweep.ops.pooling.config import PoolingConfig

_UNIT_AXIS = (1, 1, 1, 0, 1)


def geometry(config: PoolingConfig) -> windowing.Geometry:
    axes = zip(config.input[2:], config.window, config.stride, config.pad, config.dilation, strict=True)
    return (_UNIT_AXIS, _UNIT_AXIS, *axes)[-3:]


def output_sizes(config: PoolingConfig) -> tuple[int, ...]:
    """Along each axis of the geometry."""
    return (1, 1, *config.output[2:])[-3:]


def volumes(array: np.ndarray) -> np.ndarray:
    """As (planes, depth, height, width)."""
    return array.reshape(array.shape[0] * array.shape[1], *(1, 1, *array.shape[2:])[-3:])


def rows(array: np.ndarray) -> np.ndarray:
    """As (planes, elements)."""
    return array.reshape(array.shape[0] * array.shape[1], math.prod(array.shape[2:]))


def window_maxima(
    config: PoolingConfig, x: np.ndarray, by_tap: bool, nan_wins: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each window's maximum, and the first place that holds it: a tap's number, or an offset in the plane."""
    best, labels, step = x, x, 1.0
    for number, (axis, before, after) in enumerate(_passes(config, x.shape, config.output)):
        read = best.reshape(before)
        known = labels.reshape(before) if number else read
        best, labels = np.empty(after, like=x), np.empty(after, like=x)
        reference.maxima_along(read, known, number > 0, axis, by_tap, nan_wins, step, best, labels)
        step *= axis[windowing.WINDOW if by_tap else windowing.SIZE]
    shape = x.shape[:2] + config.output[2:]
    return best.reshape(shape), labels.reshape(shape)


def window_sums(config: PoolingConfig, values: np.ndarray, *, spread: bool = False) -> list[np.ndarray]:
    """The total, the sum of finite magnitudes, and the count of nonzero terms."""
    sums, sizes = [values], config.input if spread else config.output
    for number, (axis, before, after) in enumerate(_passes(config, values.shape, sizes)):
        read = [part.reshape(before) for part in sums] * (1 if number else 3)
        sums = [np.empty(after, like=values) for _ in range(3)]
        reference.sums_along(*read, number > 0, axis, spread, *sums)
    return [part.reshape(values.shape[:2] + sizes[2:]) for part in sums]


def _passes(config: PoolingConfig, shape: Dims, sizes: Dims) -> Iterator[tuple[Dims, Dims, Dims]]:
    """From the last dimension to the first: its geometry, and the array's shape before and after its turn."""
    for dim, axis in zip(range(len(shape) - 1, 1, -1), reversed(geometry(config)), strict=False):
        outer, inner = math.prod(shape[:dim]), math.prod(sizes[dim + 1 :])
        yield axis, (outer, shape[dim], inner), (outer, sizes[dim], inner)


def offsets_of(config: PoolingConfig, indices: np.ndarray, index_mode: str) -> np.ndarray:
    offsets = np.empty(indices.shape, like=indices)
    windowing.index_offsets(volumes(indices), geometry(config), index_mode == "mask", volumes(offsets))
    return offsets


@lru_cache(maxsize=2)
def taps_along(config: PoolingConfig, *, with_padding: bool) -> list[np.ndarray]:
    """For each spatial dimension and window, how many taps lie in the input, or in that and its padding."""
    axes = zip(geometry(config)[-len(config.window) :], config.output[2:], config.pad_end, strict=True)
    return [_taps_along(axis, outputs, pad_end if with_padding else None) for axis, outputs, pad_end in axes]


def taps_inside(config: PoolingConfig, *, with_padding: bool, like: np.ndarray) -> np.ndarray:
    """The same for whole windows."""
    counts = (np.asarray(along, like=like) for along in taps_along(config, with_padding=with_padding))
    return reduce(lambda outer, inner: outer[..., None] * inner, counts)


def _taps_along(axis: windowing.AxisGeometry, outputs: int, pad_end: int | None) -> np.ndarray:
    size, window, stride, pad, dilation = axis
    low, high = (0, size) if pad_end is None else (-pad, size + max(pad_end, 0))
    starts = np.arange(outputs) * stride - pad
    first, end = -((starts - low) // dilation), -((starts - high) // dilation)
    return np.maximum(np.minimum(end, window) - np.maximum(first, 0), 0).astype(float)


def may_have_empty_windows(config: PoolingConfig) -> bool:
    """False only if every window holds a real element."""
    for (size, window, stride, pad, dilation), outputs in zip(
        geometry(config), output_sizes(config), strict=True
    ):
        if size < dilation or pad > (window - 1) * dilation or (outputs - 1) * stride - pad >= size:
            return True
    return False
