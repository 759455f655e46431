"""Pieces for the planted faults of softmax and the norms."""

import numpy as np
from numpy import ndarray

from kernsweep.harness.opkit import DTYPES
from kernsweep.ops._shared.group_axes import GroupedConfig

GRID = 65535
FULL_GRID = GRID * 256
"""The most blocks along a grid's second or third dimension."""


def half(config: GroupedConfig) -> bool:
    return DTYPES[config.dtype].itemsize == 2


def double(config: GroupedConfig) -> bool:
    return config.dtype == "float64"


def strided(config: GroupedConfig) -> bool:
    return config.layout == "channels_last"


def past_grid(config: GroupedConfig) -> bool:
    return config.input[0] > GRID


def as_if_contiguous(tensor: ndarray) -> ndarray:
    return tensor.ravel("K").reshape(tensor.shape)


def rounded_to(dtype: str, values: ndarray) -> ndarray:
    return values.astype(DTYPES[dtype].numpy).astype(values.dtype)


def sum_in(dtype: str, terms: ndarray, axis: int) -> ndarray:
    """Adds one term at a time, rounding each partial sum to `dtype`."""
    if not terms.shape[axis]:
        return terms.sum(axis, keepdims=True)
    partial_sums = np.add.accumulate(terms.astype(DTYPES[dtype].numpy), axis)
    return np.take(partial_sums, [-1], axis).astype(terms.dtype)
