"""Error bounds that follow from floating-point arithmetic alone, for ops' references."""

import math
from typing import cast

import numpy as np

from kernsweep.harness.base.compiled import compiled
from kernsweep.harness.fusion.lazy import Lazy
from kernsweep.harness.fusion.loops import for_each
from kernsweep.harness.fusion.nodes import REAL
from kernsweep.harness.model.dtypes import DTYPES, DType

SumLimits = tuple[float, float, float, float]
SUM_LIMITS = "UniTuple(float64, 4)"

_REFERENCE_ROUNDOFF = DTYPES["float64"].roundoff


def roundoff(accumulator: DType) -> float:
    """The relative error of one operation: the kernel's, and the float64 reference's own."""
    return accumulator.roundoff + _REFERENCE_ROUNDOFF


def gamma(roundings: float, accumulator: DType) -> float:
    """The relative error after this many roundings in a row: (1 + u)^n - 1."""
    return math.expm1(roundings * math.log1p(roundoff(accumulator)))


def sum_limits(accumulator: DType, roundings: int, flushed_below: float) -> SumLimits:
    """For a compiled loop that calls `bound_one_sum` itself."""
    underflow = max(roundings * accumulator.min_subnormal, flushed_below)
    return roundoff(accumulator), gamma(roundings, accumulator), underflow, accumulator.max


def sum_bound(
    magnitude: np.ndarray,
    terms: np.ndarray | float,
    accumulator: DType,
    roundings: int = 0,
    *,
    divisors: np.ndarray | float = 1.0,
    flushed_below: float = 0.0,
) -> np.ndarray:
    """How far a sum, over `divisors`, may be off in any order of adding. It may overwrite `magnitude`.

    `magnitude` is the sum of the finite terms' absolute values, and `terms` counts the nonzero ones, since
    adding 0 is exact. `roundings` is how often each term is rounded besides, as by a division. `divisors`
    spans the last dimensions.

    Adding n terms errs by at most (n - 1) u times their magnitude, however large n is (Jeannerod and Rump,
    2013). A rounding that underflows errs by a subnormal step instead, and a flushed term is lost. A sum
    whose magnitude the accumulator cannot hold may overflow on the way, so nothing is required of it.
    """
    limits = sum_limits(accumulator, roundings, flushed_below)
    if any(isinstance(part, Lazy) for part in (magnitude, terms, divisors)):
        return cast(np.ndarray, for_each(bound_one_sum, REAL, magnitude, terms, 1 / divisors, limits))
    magnitude = np.require(magnitude, float, ["C", "W"])
    counts = np.ascontiguousarray(np.broadcast_to(terms, magnitude.shape), float)
    if magnitude.size:
        if isinstance(divisors, np.ndarray) and divisors.size > 1:
            shape = -1, divisors.size
            _bound_rows(magnitude.reshape(shape), counts.reshape(shape), 1 / divisors.reshape(-1), limits)
        else:
            _bound_all(
                magnitude.reshape(-1), counts.reshape(-1), 1 / np.asarray(divisors, float).item(), limits
            )
    return magnitude


@compiled(inline="always")
def bound_one_sum(magnitude: float, terms: float, scale: float, limits: SumLimits) -> float:
    unit, per_term, underflow, largest = limits
    adding = max(terms - 1, 0.0) * unit
    error = (adding + per_term + adding * per_term) * magnitude
    return error * scale + terms * underflow if magnitude + error <= largest else np.inf


@compiled(f"void(out1, in1, float64, {SUM_LIMITS})")
def _bound_all(magnitudes: np.ndarray, terms: np.ndarray, scale: float, limits: SumLimits) -> None:
    for i in range(len(magnitudes)):
        magnitudes[i] = bound_one_sum(magnitudes[i], terms[i], scale, limits)


@compiled(f"void(out2, in2, in1, {SUM_LIMITS})")
def _bound_rows(magnitudes: np.ndarray, terms: np.ndarray, scales: np.ndarray, limits: SumLimits) -> None:
    for row in range(len(magnitudes)):
        for i in range(len(scales)):
            magnitudes[row, i] = bound_one_sum(magnitudes[row, i], terms[row, i], scales[i], limits)


def flushed(values: np.ndarray, dtype: str) -> np.ndarray:
    """As a kernel that flushes subnormals reads them."""
    return np.where(np.abs(values) < DTYPES[dtype].min_normal, 0.0, values)
