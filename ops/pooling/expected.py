"""What pooling's outputs should be, and how far from that a right kernel can land."""

import math
from collections.abc import Mapping

import numpy as np

from kernsweep.harness.opkit import (
    DTYPES,
    Conventions,
    DType,
    Expected,
    accumulator,
    flushed,
    sum_bound,
)
from kernsweep.ops.pooling import reference
from kernsweep.ops.pooling.config import PoolingConfig
from kernsweep.ops.pooling.planes import (
    may_have_empty_windows,
    offsets_of,
    rows,
    taps_along,
    taps_inside,
    window_maxima,
    window_sums,
)

Arrays = Mapping[str, np.ndarray]
Arithmetic = tuple[DType, int, float]
"""A sum's accumulator, how often each term is rounded besides, and how much of one underflow may lose."""


def forward(config: PoolingConfig, inputs: Arrays, conventions: Conventions) -> dict[str, Expected]:
    if config.mode != "max":
        return {"y": _average(config, inputs["x"], conventions)}
    x = compared_values(config, inputs, conventions)
    y, indices = maxima(config, x, conventions, config.index_mode)
    free = _nan_windows(config, x, indices, conventions)
    if free is None and may_have_empty_windows(config):
        free = indices == reference.NO_TAP
    if free is None:
        return {"y": Expected(y), "indices": Expected(indices)}
    # Larger than any index type: stored as one, it becomes the largest value, which marks an empty window.
    indices = np.where(indices == reference.NO_TAP, 2.0**64, indices)
    bound = np.where(free, np.inf, 0.0)
    return {"y": Expected(y, bound), "indices": Expected(indices, bound)}


def backward(config: PoolingConfig, inputs: Arrays, conventions: Conventions) -> dict[str, Expected]:
    dy = inputs["dy"]
    if config.mode != "max":
        return {"dx": _average_gradient(config, dy, conventions)}
    if "indices" in inputs:
        offsets = offsets_of(config, inputs["indices"], config.index_mode)
    else:
        offsets = maxima(config, compared_values(config, inputs, conventions), conventions, "image")[1]
    dx, magnitude, terms = (np.zeros(dy.shape[:2] + config.input[2:], like=dy) for _ in range(3))
    reference.scatter(*map(rows, (dy, offsets, dx, magnitude, terms)))
    bound = bound_of_sums(magnitude, terms, scatter_arithmetic(config, conventions))
    if (loose := loose_elements(config, inputs, conventions)) is not None:
        bound = np.where(loose, np.inf, bound)
    return {"dx": Expected(dx, bound)}


def compared_values(config: PoolingConfig, inputs: Arrays, conventions: Conventions) -> np.ndarray:
    return flushed(inputs["x"], config.dtype) if conventions["flush_subnormals"] else inputs["x"]


def maxima(
    config: PoolingConfig, x: np.ndarray, conventions: Conventions, index_mode: str
) -> tuple[np.ndarray, np.ndarray]:
    return window_maxima(config, x, index_mode == "mask", conventions["nan"] != "ignore")


def bound_of_sums(
    magnitude: np.ndarray, terms: np.ndarray, arithmetic: Arithmetic, divisors: np.ndarray | float = 1.0
) -> np.ndarray:
    kind, roundings, flushed_below = arithmetic
    return sum_bound(magnitude, terms, kind, roundings, divisors=divisors, flushed_below=flushed_below)


def scatter_arithmetic(config: PoolingConfig, conventions: Conventions, roundings: int = 0) -> Arithmetic:
    kind, dtype = accumulator(conventions, config.dtype), DTYPES[config.dtype]
    roundings += kind.precision < dtype.precision  # Each term is rounded on its way into the accumulator.
    return kind, roundings, dtype.min_normal if conventions["flush_subnormals"] else 0.0


def average_arithmetic(config: PoolingConfig, conventions: Conventions) -> Arithmetic:
    # A kernel may divide along each dimension in turn, and each time by a rounded reciprocal.
    kind, roundings, flushed_below = scatter_arithmetic(config, conventions, 2 * len(config.window))
    scale = 1.0
    if not divides_by_window(config, conventions) and 0 not in config.output[2:]:
        # It may take the whole window's mean and scale it up, and with it what underflow has lost.
        counts = taps_along(config, with_padding=config.mode == "avg_in")
        scale = math.prod(config.window) / max(math.prod(float(along.min()) for along in counts), 1)
    return kind, roundings, scale * max(flushed_below, roundings * kind.min_subnormal)


def loose_elements(config: PoolingConfig, inputs: Arrays, conventions: Conventions) -> np.ndarray | None:
    """The elements of windows of which the kernel's NaN convention requires nothing."""
    if conventions["nan"] == "propagate" or not np.isnan(x := inputs["x"]).any():
        return None
    free = _nan_windows(config, x, maxima(config, x, conventions, "image")[1], conventions)
    assert free is not None
    return elements_in(config, free)


def elements_in(config: PoolingConfig, windows: np.ndarray) -> np.ndarray:
    """Marks the input's elements that lie in any marked window."""
    return window_sums(config, windows.astype(float), spread=True)[0] > 0


def _nan_windows(
    config: PoolingConfig, x: np.ndarray, indices: np.ndarray, conventions: Conventions
) -> np.ndarray | None:
    """The windows of which nothing is required, empty ones included, if NaN makes any so."""
    if conventions["nan"] == "propagate" or not np.isnan(x).any():
        return None
    free = indices == reference.NO_TAP
    return (
        free | np.isnan(maxima(config, x, conventions, "image")[0]) if conventions["nan"] == "any" else free
    )


def divides_by_window(config: PoolingConfig, conventions: Conventions) -> bool:
    """Whether every average has the window's size for its divisor."""
    counts_padding = config.mode == "avg_in"
    overhangs = config.ceil_mode and not (counts_padding and conventions["overhang"] == "count")
    return not overhangs and (counts_padding or max(*config.pad, *config.pad_end) <= 0)


def _divisors(config: PoolingConfig, conventions: Conventions, like: np.ndarray) -> np.ndarray | float:
    if divides_by_window(config, conventions):
        return float(math.prod(config.window))
    return np.maximum(taps_inside(config, with_padding=config.mode == "avg_in", like=like), 1)


def _average(config: PoolingConfig, x: np.ndarray, conventions: Conventions) -> Expected:
    total, magnitude, terms = window_sums(config, x)
    divisors = _divisors(config, conventions, x)
    bound = bound_of_sums(magnitude, terms, average_arithmetic(config, conventions), divisors)
    if may_have_empty_windows(config):
        bound = np.where(taps_inside(config, with_padding=False, like=x) == 0, np.inf, bound)
    total /= divisors
    return Expected(total, bound)


def _average_gradient(config: PoolingConfig, dy: np.ndarray, conventions: Conventions) -> Expected:
    dx, magnitude, terms = window_sums(config, dy / _divisors(config, conventions, dy), spread=True)
    return Expected(dx, bound_of_sums(magnitude, terms, average_arithmetic(config, conventions)))
