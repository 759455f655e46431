"""Where right pooling kernels may differ: among equal maxima, and in how an integer average rounds."""

import math
from collections.abc import Mapping

import numpy as np

from kernsweep.harness.opkit import DTYPES, Conventions, Expected, allowed_error
from kernsweep.ops.pooling import ties
from kernsweep.ops.pooling.config import PoolingConfig
from kernsweep.ops.pooling.expected import (
    Arrays,
    bound_of_sums,
    compared_values,
    elements_in,
    maxima,
    scatter_arithmetic,
)
from kernsweep.ops.pooling.planes import geometry, offsets_of, rows, taps_inside, volumes

Answers = Mapping[str, Expected]

# An even split divides by the number of ties, perhaps through a rounded reciprocal.
_SPLIT_ROUNDINGS = 2
_LARGEST_PLANE_FOR_A_THREAD = 2**16


def settle_forward(
    config: PoolingConfig, inputs: Arrays, conventions: Conventions, expected: Answers, got: Arrays
) -> Answers:
    if config.mode != "max" and not DTYPES[config.dtype].is_float:
        return {"y": _rounded_average(expected["y"], got["y"], conventions["integer_rounding"])}
    if "indices" not in got or np.array_equal(got["indices"], expected["indices"].value):
        return expected
    x, y, first = compared_values(config, inputs, conventions), expected["y"].value, expected["indices"]
    if x.size == 0:
        return expected
    offsets = offsets_of(config, got["indices"], config.index_mode)
    chosen = np.take_along_axis(rows(x), rows(np.maximum(offsets, 0).astype(np.int64)), axis=1).reshape(
        y.shape
    )
    # NaNs have no order among themselves, so even under ties="first" any of them will do.
    legal = np.isnan(chosen) & np.isnan(y) | (chosen == y) & (conventions["ties"] == "any")
    settled = np.where(legal & (offsets >= 0), got["indices"], first.value)
    return {"y": expected["y"], "indices": Expected(settled, first.bound)}


def _rounded_average(exact: Expected, got: np.ndarray, rounding: str) -> Expected:
    """Any whole number that a quotient within the bound rounds to; a half may go either way."""
    low, high = exact.value - exact.bound, exact.value + exact.bound
    if rounding == "truncate":
        low, high = np.trunc(low), np.trunc(high)
    else:
        low, high = np.ceil(low - 0.5), np.floor(high + 0.5)
    free = np.isinf(exact.bound)
    return Expected(np.where(free, 0.0, np.clip(got, low, high)), np.where(free, np.inf, 0.0))


def settle_backward(
    config: PoolingConfig, inputs: Arrays, conventions: Conventions, expected: Answers, got: Arrays
) -> Answers:
    if config.mode != "max" or "indices" in inputs:
        return expected
    first, dx = expected["dx"], got["dx"]
    loose = np.isinf(first.bound)
    if (loose | (np.abs(dx - first.value) <= allowed_error(first, config.dtype))).all():
        return expected
    if not isinstance(dx, np.ndarray) and math.prod(dx.shape[2:]) > _LARGEST_PLANE_FOR_A_THREAD:
        raise NotImplementedError("ties are followed through a plane in order, which a core does sooner")

    x = compared_values(config, inputs, conventions)
    y = maxima(config, x, conventions, "image")[0]
    any_tie = conventions["ties"] == "any"
    # Padding ties with a maximum of -inf, so such a window's gradient may go there and be lost.
    padded = taps_inside(config, with_padding=False, like=y) < math.prod(config.window)
    if any_tie and (tied_with_padding := padded & (y == -np.inf)).any():
        loose = loose | elements_in(config, tied_with_padding)
    low, high, owed, magnitude, terms = (np.zeros(x.shape, like=x) for _ in range(5))
    groups = np.full(x.shape, ties.ALONE, np.int64, like=x)
    ties.share_out(
        *map(volumes, (x, y, inputs["dy"])),
        geometry(config),
        any_tie,
        *map(rows, (low, high, owed, magnitude, terms, groups)),
    )
    tied = (groups != ties.ALONE).copy()  # The GPU then has it before `balance` changes the groups.
    # A NaN or an infinity is no share of a finite gradient.
    nearest = np.where(tied, np.clip(np.where(np.isfinite(dx), dx, low), low, high), first.value)
    splitting = scatter_arithmetic(config, conventions, _SPLIT_ROUNDINGS)
    bound = np.where(tied, bound_of_sums(magnitude, terms, splitting), first.bound)
    # Nor can a non-finite gradient be traced through ties.
    bound = np.where(loose | tied & ~np.isfinite(high - low), np.inf, bound)
    allowed = allowed_error(Expected(nearest, bound), config.dtype)
    sums_of_groups = (np.zeros(x.shape, like=x) for _ in range(3))
    ties.balance(*map(rows, (nearest, dx, allowed, owed, groups, *sums_of_groups)))
    # Moved below a power of two, a value's half ulp is smaller than the one that was shared out.
    now = allowed_error(Expected(nearest, bound), config.dtype)
    shrunk = np.where(now < allowed, allowed - now, 0.0)
    return {"dx": Expected(nearest, bound + shrunk)}
