"""Pooling in NumPy: one spatial axis at a time, on strided slices. It shares nothing with the reference."""

import math
from collections.abc import Iterator
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np

import kernsweep as ks
from kernsweep.harness.opkit import DTYPES
from kernsweep.ops._shared.implementations import ANY_LAYOUT
from kernsweep.ops.pooling.config import PoolingConfig

# Planes are pooled in blocks of about this many elements, so that temporaries stay in the CPU's cache.
_BLOCK = 2**17


class Piece(NamedTuple):
    """One tap of many windows, or all the real taps of one window: whichever makes the shorter loop."""

    outputs: tuple[Any, ...]
    inputs: tuple[Any, ...]


class Line(NamedTuple):
    """The windows along one axis. Its arrays broadcast against y."""

    axis: int
    pieces: list[Piece]
    by_window: bool
    starts: np.ndarray
    real_taps: np.ndarray
    padded_taps: np.ndarray


@ks.kernel("pooling.forward", takes=ANY_LAYOUT, ties="first")
def forward(config: PoolingConfig, x: np.ndarray, y: np.ndarray, indices: np.ndarray | None) -> None:
    if y.size == 0:
        return
    with np.errstate(all="ignore"):
        for block in _blocks(config):
            values = x[block].astype(_accumulator(config), order="C")
            if config.mode != "max":
                mean = _window_sums(config, values) / _divisors(config)
                y[block] = mean if DTYPES[config.dtype].is_float else np.rint(mean)
                continue
            y[block], offsets = _window_maxima(config, values, locate=indices is not None)
            if indices is not None:
                # An empty window has -1, which wraps to the type's largest value.
                indices[block] = offsets if config.index_mode == "image" else _tap_numbers(config, offsets)


@ks.kernel("pooling.backward", takes=ANY_LAYOUT)
def backward(config: PoolingConfig, dy: np.ndarray, indices: np.ndarray, dx: np.ndarray) -> None:
    if dy.size == 0 or dx.size == 0:
        dx[...] = 0
        return
    with np.errstate(all="ignore"):
        for block in _blocks(config):
            gradient = dy[block].astype(_accumulator(config), order="C")
            if config.mode == "max":
                dx[block] = _route(config, gradient, indices[block])
            else:
                dx[block] = _spread(config, gradient / _divisors(config))


def _accumulator(config: PoolingConfig) -> Any:
    # float64 holds any sum of 8-bit integers exactly.
    return np.float32 if config.dtype in ("float32", "float16", "bfloat16") else np.float64


def _blocks(config: PoolingConfig) -> Iterator[tuple[slice, slice]]:
    batch, channels = config.input[:2]
    planes = max(1, _BLOCK // max(math.prod(config.input[2:]), math.prod(config.output[2:]), 1))
    images = max(1, planes // channels)
    for n in range(0, batch, images):
        for c in range(0, channels, planes):
            yield slice(n, n + images), slice(c, c + planes)


@lru_cache(maxsize=8)
def _lines(config: PoolingConfig) -> list[Line]:
    return [_line(config, dim) for dim in range(len(config.window))]


def _line(config: PoolingConfig, dim: int) -> Line:
    size, count, window = config.input[2 + dim], config.output[2 + dim], config.window[dim]
    stride, pad, dilation = config.stride[dim], config.pad[dim], config.dilation[dim]
    inner = (slice(None),) * (len(config.window) - 1 - dim)
    starts = np.arange(count) * stride - pad

    def taps_before(position: int) -> np.ndarray:
        return np.clip(-((starts - position) // dilation), 0, window)

    def along(first: int, length: int, step: int = 1) -> tuple[Any, ...]:
        return (..., slice(first, first + (length - 1) * step + 1, step), *inner)

    leading = taps_before(0)
    real = taps_before(size) - leading
    pieces = []
    by_window = 4 * count < window
    if by_window:
        for output in np.flatnonzero(real).tolist():
            first = int(starts[output] + leading[output] * dilation)
            pieces.append(Piece(along(output, 1), along(first, int(real[output]), dilation)))
    else:
        for shift in range(-pad, window * dilation - pad, dilation):
            low, high = max(0, -(shift // stride)), min(count, -((shift - size) // stride))
            if low < high:
                pieces.append(Piece(along(low, high - low), along(low * stride + shift, high - low, stride)))
    columns = (starts, real, taps_before(size + max(config.pad_end[dim], 0)))
    return Line(2 + dim, pieces, by_window, *(a.reshape(-1, *[1] * len(inner)) for a in columns))


@lru_cache(maxsize=8)
def _divisors(config: PoolingConfig) -> np.ndarray:
    counts = (line.real_taps if config.mode == "avg" else line.padded_taps for line in _lines(config))
    return np.maximum(reduce(np.multiply, counts), 1).astype(_accumulator(config))


def _resized(array: np.ndarray, axis: int, sizes: tuple[int, ...], value: float) -> np.ndarray:
    return np.full((*array.shape[:axis], sizes[axis], *array.shape[axis + 1 :]), value, array.dtype)


def _window_sums(config: PoolingConfig, values: np.ndarray) -> np.ndarray:
    for line in _lines(config):
        sums = _resized(values, line.axis, config.output, 0)
        for outputs, inputs in line.pieces:
            taps = values[inputs]
            sums[outputs] += taps.sum(line.axis, keepdims=True) if line.by_window else taps
        values = sums
    return values


def _spread(config: PoolingConfig, shares: np.ndarray) -> np.ndarray:
    for line in _lines(config):
        sums = _resized(shares, line.axis, config.input, 0)
        for outputs, inputs in line.pieces:
            sums[inputs] += shares[outputs]
        shares = sums
    return shares


def _window_maxima(config: PoolingConfig, values: np.ndarray, locate: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each window's maximum and, if asked, the offset in the plane of the first element that holds it."""
    plane, dtype = config.input[2:], DTYPES[config.dtype]
    lowest = -np.inf if dtype.is_float else dtype.min
    offsets = np.broadcast_to(np.arange(math.prod(plane)).reshape(plane), values.shape)
    # The innermost axis goes first, so that ties fall in row-major order.
    for line in reversed(_lines(config)):
        maxima = _resized(values, line.axis, config.output, lowest)
        for outputs, inputs in line.pieces:
            taps, best = values[inputs], maxima[outputs]
            np.maximum(best, taps.max(line.axis, keepdims=True) if line.by_window else taps, out=best)
        if locate:
            offsets = _winners(config, line, values, offsets, maxima)
        values = maxima
    return values, offsets


def _winners(
    config: PoolingConfig, line: Line, values: np.ndarray, offsets: np.ndarray, maxima: np.ndarray
) -> np.ndarray:
    winners = _resized(offsets, line.axis, config.output, -1)
    for outputs, inputs in reversed(line.pieces):
        taps = values[inputs]
        if line.by_window:
            first = taps.argmax(line.axis, keepdims=True)
            winners[outputs] = np.take_along_axis(offsets[inputs], first, line.axis)
        else:
            wins = (taps == maxima[outputs]) | np.isnan(taps)
            winners[outputs] = np.where(wins, offsets[inputs], winners[outputs])
    return winners


def _tap_numbers(config: PoolingConfig, offsets: np.ndarray) -> np.ndarray:
    numbers, rest, scale = np.zeros_like(offsets), offsets, 1
    for dim, line in reversed(list(enumerate(_lines(config)))):
        rest, position = np.divmod(rest, max(config.input[line.axis], 1))
        numbers += (position - line.starts) // config.dilation[dim] * scale
        scale *= config.window[dim]
    return np.where(offsets < 0, -1, numbers)


def _plane_offsets(config: PoolingConfig, numbers: np.ndarray) -> np.ndarray:
    offsets, scale = np.zeros_like(numbers), 1
    for dim, line in reversed(list(enumerate(_lines(config)))):
        numbers, tap = np.divmod(numbers, config.window[dim])
        offsets += (line.starts + tap * config.dilation[dim]) * scale
        scale *= config.input[line.axis]
    return offsets


def _route(config: PoolingConfig, gradient: np.ndarray, indices: np.ndarray) -> np.ndarray:
    planes, plane = gradient.shape[:2], config.input[2:]
    offsets = indices.astype(np.int64)
    if config.index_mode == "mask":
        offsets = _plane_offsets(config, offsets)
    offsets += np.arange(math.prod(planes)).reshape(planes + (1,) * len(plane)) * math.prod(plane)
    live = indices != np.iinfo(indices.dtype).max
    sums = np.zeros(math.prod(planes + plane), gradient.dtype)
    np.add.at(sums, offsets[live], gradient[live])
    return sums.reshape(planes + plane)
