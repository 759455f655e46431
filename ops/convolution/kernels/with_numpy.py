"""Convolution in NumPy, one tap at a time. It shares no code with the reference."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

import kernsweep as ks
from kernsweep.ops._shared.implementations import ANY_LAYOUT
from kernsweep.ops.convolution.config import ConvolutionConfig

Index = tuple[slice, ...]


@ks.kernel("convolution.forward", takes=ANY_LAYOUT, interleave=True)
def forward(
    config: ConvolutionConfig, x: np.ndarray, weight: np.ndarray, y: np.ndarray, bias: Any = None
) -> None:
    x, sums = _widened(x), _zeros_for(y)
    for tap, inputs, outputs in _taps(config):
        sums[outputs] += _mix(_filters(config, weight[tap]), x[inputs])
    y[...] = sums if bias is None else sums + _widened(bias).reshape(-1, *[1] * len(config.window))


@ks.kernel("convolution.backward_data", takes=ANY_LAYOUT, interleave=True)
def backward_data(config: ConvolutionConfig, dy: np.ndarray, weight: np.ndarray, dx: np.ndarray) -> None:
    dy, sums = _widened(dy), _zeros_for(dx)
    for tap, inputs, outputs in _taps(config):
        sums[inputs] += _mix(_filters(config, weight[tap]).swapaxes(1, 2), dy[outputs])
    dx[...] = sums


@ks.kernel("convolution.backward_weight", takes=ANY_LAYOUT, interleave=True)
def backward_weight(
    config: ConvolutionConfig, x: np.ndarray, dy: np.ndarray, dweight: np.ndarray, dbias: Any = None
) -> None:
    x, dy, sums = _widened(x), _widened(dy), _zeros_for(dweight)
    for tap, inputs, outputs in _taps(config):
        by_image = _grouped(dy[outputs], config.groups) @ _grouped(x[inputs], config.groups).swapaxes(2, 3)
        sums[tap] = by_image.sum(0).reshape(sums[tap].shape)
    dweight[...] = sums
    if dbias is not None:
        dbias[...] = dy.sum((0, *range(2, dy.ndim)))


def _taps(config: ConvolutionConfig) -> Iterator[tuple[Index, Index, Index]]:
    """For each tap that meets the input at all: its place in the weights, in x and in y."""
    along = [list(_taps_along(config, dim)) for dim in range(len(config.window))]
    for combination in itertools.product(*along):
        tap, inputs, outputs = (
            (slice(None), slice(None), *parts) for parts in zip(*combination, strict=True)
        )
        yield tap, inputs, outputs


def _taps_along(config: ConvolutionConfig, dim: int) -> Iterator[Index]:
    stride = config.stride[dim]
    for tap in range(config.window[dim]):
        shift = tap * config.dilation[dim] - config.pad[dim]
        first = max(-(shift // stride), 0)
        last = min((config.input[2 + dim] - 1 - shift) // stride, config.output[2 + dim] - 1)
        if first <= last:
            inputs = slice(first * stride + shift, last * stride + shift + 1, stride)
            yield slice(tap, tap + 1), inputs, slice(first, last + 1)


def _mix(filters: np.ndarray, tensor: np.ndarray) -> np.ndarray:
    groups, channels = filters.shape[:2]
    return (filters @ _grouped(tensor, groups)).reshape(len(tensor), groups * channels, *tensor.shape[2:])


def _filters(config: ConvolutionConfig, tap: np.ndarray) -> np.ndarray:
    return _widened(tap).reshape(config.groups, config.filters // config.groups, tap.shape[1])


def _grouped(tensor: np.ndarray, groups: int) -> np.ndarray:
    return tensor.reshape(len(tensor), groups, tensor.shape[1] // groups, math.prod(tensor.shape[2:]))


def _widened(tensor: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(tensor, np.float64 if tensor.itemsize == 8 else np.float32)


def _zeros_for(tensor: np.ndarray) -> np.ndarray:
    return np.zeros(tensor.shape, np.float64 if tensor.itemsize == 8 else np.float32)
