"""Convolution and its gradients in float64, as matrix products on blocks of unfolded windows.

Batch and channel counts come from the arrays, so these serve any tile, and any table of sums over channels.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numba import prange

from kernsweep.harness.opkit import parallel_loop
from kernsweep.ops._shared.windows import Dims
from kernsweep.ops.convolution.config import ConvolutionConfig

# A block has this many windows, which is enough for BLAS's full speed, unless it would pass so many elements.
_BLOCK_WINDOWS = 1024
_BLOCK_ELEMENTS, _BLOCK_ELEMENTS_ON_GPU = 2**21, 2**27


class Windows(NamedTuple):
    """Each field has one entry for each spatial dimension."""

    input: Dims
    output: Dims
    window: Dims
    stride: Dims
    pad: Dims
    dilation: Dims

    @classmethod
    def of(cls, config: ConvolutionConfig) -> "Windows":
        return cls(
            config.input[2:], config.output[2:], config.window, config.stride, config.pad, config.dilation
        )

    @classmethod
    def single(cls, rank: int) -> "Windows":
        """One element in, one tap and one element out: only the sums over channels or the batch remain."""
        ones = (1,) * rank
        return cls(ones, ones, ones, ones, (0,) * rank, ones)

    @property
    def is_identity(self) -> bool:
        return self.input == self.output and {*self.window, *self.stride} == {1} and not any(self.pad)


def forward(windows: Windows, groups: int, x: np.ndarray, weight: np.ndarray) -> np.ndarray:
    shape = (len(x), len(weight), *windows.output)
    if not (x.size and math.prod(shape)):
        return np.zeros(shape, like=x)
    y, filters = np.empty(shape, like=x), weight.reshape(groups, len(weight) // groups, -1)
    for images, places in _blocks(windows, x.shape, x):
        _put_product(_flat(y)[images, :, places], filters, _unfold(windows, groups, x[images], places))
    return y


def backward_data(windows: Windows, groups: int, dy: np.ndarray, weight: np.ndarray) -> np.ndarray:
    shape = (len(dy), groups * weight.shape[1], *windows.input)
    if not (dy.size and math.prod(shape)):
        return np.zeros(shape, like=dy)
    filters = weight.reshape(groups, len(weight) // groups, -1).swapaxes(1, 2)
    dx = np.empty(shape, like=dy) if windows.is_identity else np.zeros(shape, like=dy)
    for images, places in _blocks(windows, shape, dy):
        rows, block = _rows(groups, dy[images], places), _flat(dx)[images]
        if windows.is_identity:
            _put_product(block[:, :, places], filters, rows)
        else:
            offsets = _offsets(windows, places, dy)
            _scatter(block, offsets, (filters @ rows).reshape(shape[1], len(offsets), len(block), -1))
    return dx


def backward_weight(windows: Windows, groups: int, x: np.ndarray, dy: np.ndarray) -> np.ndarray:
    shape = (dy.shape[1], x.shape[1] // groups, *windows.window)
    if not (x.size and dy.size):
        return np.zeros(shape, like=x)
    parts = (
        _rows(groups, dy[images], places) @ _unfold(windows, groups, x[images], places).swapaxes(1, 2)
        for images, places in _blocks(windows, x.shape, x)
    )
    dweight = next(parts)
    for part in parts:
        dweight += part
    return dweight.reshape(shape)


def _put_product(block: np.ndarray, filters: np.ndarray, columns: np.ndarray) -> None:
    """`block` is images x channels x places."""
    if len(block) == 1 and isinstance(block, np.ndarray):
        np.matmul(filters, columns, out=block.reshape(*filters.shape[:2], -1))
    else:
        block[...] = (filters @ columns).reshape(block.shape[1], len(block), -1).swapaxes(0, 1)


def _blocks(windows: Windows, input: Dims, like: np.ndarray) -> Iterator[tuple[slice, slice]]:
    """Several whole images, or a stretch of one image's windows in row-major order."""
    outputs, rows = math.prod(windows.output), input[1] * math.prod(windows.window)
    on_cpu = isinstance(like, np.ndarray)
    most = max((_BLOCK_ELEMENTS if on_cpu else _BLOCK_ELEMENTS_ON_GPU) // rows, 1)
    images = max((min(max(_BLOCK_WINDOWS, most // 64), most) if on_cpu else most) // outputs, 1)
    length = math.ceil(outputs / math.ceil(outputs / most))
    for first in range(0, input[0], images):
        for start in range(0, outputs, length):
            yield slice(first, first + images), slice(start, min(start + length, outputs))


def _flat(tensor: np.ndarray) -> np.ndarray:
    return tensor.reshape(*tensor.shape[:2], -1)


def _rows(groups: int, tensor: np.ndarray, places: slice) -> np.ndarray:
    """Groups x channels x (images and places)."""
    return _flat(tensor)[:, :, places].swapaxes(0, 1).reshape(groups, tensor.shape[1] // groups, -1)


def _unfold(windows: Windows, groups: int, x: np.ndarray, places: slice) -> np.ndarray:
    """Groups x (channels and taps) x (images and windows), with 0 for padding."""
    if windows.is_identity:
        return _rows(groups, x, places)
    offsets = _offsets(windows, places, x)
    columns = np.empty((x.shape[1], len(offsets), len(x), offsets.shape[1]), like=x)
    _gather(_flat(x), offsets, columns)
    return columns.reshape(groups, -1, len(x) * offsets.shape[1])


def _offsets(windows: Windows, places: slice, like: np.ndarray) -> np.ndarray:
    """Taps x windows: where in its plane each tap lies, or -1 for padding."""
    if isinstance(like, np.ndarray):
        return _remembered_offsets(windows, places.start, places.stop)
    return _offsets_of(windows, np.arange(places.start, places.stop, like=like))


@lru_cache(maxsize=8)
def _remembered_offsets(windows: Windows, start: int, stop: int) -> np.ndarray:
    return _offsets_of(windows, np.arange(start, stop))


def _offsets_of(windows: Windows, places: np.ndarray) -> np.ndarray:
    taps = np.arange(math.prod(windows.window), like=places)[:, None]
    offsets, is_real, step = np.zeros_like(places), np.ones_like(places, bool), 1
    for size, outputs, window, stride, pad, dilation in reversed(list(zip(*windows, strict=True))):
        at = places % outputs * stride - pad + taps % window * dilation
        offsets, is_real = offsets + at * step, is_real & (at >= 0) & (at < size)
        places, taps, step = places // outputs, taps // window, step * size
    return np.where(is_real, offsets, -1)


@parallel_loop("void(in3, int64[:, ::1], out4)")
def _gather(x: np.ndarray, offsets: np.ndarray, columns: np.ndarray) -> None:
    for channel in prange(x.shape[1]):
        for tap in prange(len(offsets)):
            for image in prange(len(x)):
                for i in prange(offsets.shape[1]):
                    offset = offsets[tap, i]
                    columns[channel, tap, image, i] = x[image, channel, offset] if offset >= 0 else 0.0


@parallel_loop("void(out3, int64[:, ::1], in4)")
def _scatter(dx: np.ndarray, offsets: np.ndarray, columns: np.ndarray) -> None:
    for channel in prange(dx.shape[1]):
        for tap in prange(len(offsets)):
            for image in prange(len(dx)):
                for i in prange(offsets.shape[1]):
                    offset = offsets[tap, i]
                    if offset >= 0:
                        dx[image, channel, offset] += columns[channel, tap, image, i]
