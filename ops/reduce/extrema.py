"""Minima and maxima, where they lie, and the freedom to choose among equal ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kernsweep.harness.opkit import Conventions, Expected, flushed
from kernsweep.ops.reduce.config import ReduceConfig
from kernsweep.ops.reduce.rows import Parts, Region, fold


def extrema(config: ReduceConfig, inputs: Any, conventions: Conventions) -> dict[str, Expected]:
    """Both are exact. A row with no element gives what a kernel would start from."""
    nan_wins = conventions["nan"] != "ignore"

    def summarise(rows: np.ndarray, first: int, outputs: Region) -> Parts:
        keys = _keys(config, rows, conventions)
        start = 0.0 if config.mode == "norm_inf" and not config.length else -np.inf if nan_wins else np.nan
        best = (np.maximum if nan_wins else np.fmax).reduce(keys, -1, initial=start)
        found = _same(keys, best[..., None])
        return best, first + (found.argmax(-1) if config.length else np.zeros(best.shape))

    def combine(earlier: Parts, later: Parts) -> Parts:
        best = (np.maximum if nan_wins else np.fmax)(earlier[0], later[0])
        return best, np.where(_same(earlier[0], best), earlier[1], later[1])

    best, indices = fold(config, inputs, summarise, combine)
    bound = np.where(np.isnan(best), np.inf, 0.0) if conventions["nan"] != "propagate" else 0.0
    y = -best if config.mode == "min" else best
    return {"y": Expected(y, bound), "indices": Expected(indices.astype(float), bound)}


def settle_ties(
    config: ReduceConfig,
    inputs: Any,
    conventions: Conventions,
    expected: Mapping[str, Expected],
    got: np.ndarray,
) -> Expected:
    """The kernel's own index wherever that points at an extremum, and else the first."""
    first = expected["indices"]
    if np.array_equal(got, first.value):
        return first
    best = -expected["y"].value if config.mode == "min" else expected["y"].value

    def summarise(rows: np.ndarray, start: int, outputs: Region) -> Parts:
        at, last = got[outputs] - start, rows.shape[-1] - 1
        chosen = np.take_along_axis(rows, at.clip(0, last).astype(np.int64)[..., None], -1)[..., 0]
        return [(at >= 0) & (at <= last) & _same(_keys(config, chosen, conventions), best[outputs])]

    [tied] = fold(config, inputs, summarise, lambda earlier, later: [earlier[0] | later[0]])
    # Even under ties="first": NaNs have no order, and a kernel that may flush subnormals need not.
    unordered = np.isnan(best) | (best == 0) & conventions["flush_subnormals"]
    legal = (tied > 0) & (unordered | (conventions["ties"] == "any"))
    return Expected(np.where(legal, got, first.value), first.bound)


def _keys(config: ReduceConfig, values: np.ndarray, conventions: Conventions) -> np.ndarray:
    """What every mode takes the maximum of."""
    values = flushed(values, config.dtype) if conventions["flush_subnormals"] else values
    return -values if config.mode == "min" else np.abs(values) if config.mode == "norm_inf" else values


def _same(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return (one == other) | (np.isnan(one) & np.isnan(other))
