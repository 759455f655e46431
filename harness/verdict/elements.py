"""The per-element rule, which the GPU runs too. Every test is positive, so a NaN never passes by default."""

from typing import NamedTuple

import numpy as np

from kernsweep.harness.base.compiled import compiled
from kernsweep.harness.model.dtypes import DType

_EXPONENT_BITS = 0x7FF << 52
RULE = "UniTuple(float64, 8)"
_BLOCK, _BLOCKS_BETWEEN_TRIES = 1024, 8

Totals = tuple[int, int, float, float, float]
"""The count of wrong elements; more than 0 if a zero would get any wrong; and over the finite ones the
largest magnitude, and the sums of squared errors and of squared values."""


class Rule(NamedTuple):
    epsilon: float
    min_subnormal: float
    largest: float
    scale: float = 1.0
    rtol: float = -1.0
    """If not negative, `rtol` and `atol` replace the bound."""
    atol: float = 0.0
    floor: float = 0.0
    """Allowed on top of everything else, to a kernel that flushes subnormals."""
    bound_decides: float = 1.0

    @classmethod
    def of(cls, dtype: DType) -> "Rule":
        return cls(dtype.epsilon, dtype.min_subnormal, float(dtype.max))


@compiled(inline="always")
def _bits(magnitude: float) -> np.int64:
    """They order as magnitudes do, and a maximum of integers can be vectorised."""
    return np.float64(magnitude).view(np.int64)


@compiled(inline="always")
def _ulp(magnitude: float, rule: Rule) -> float:
    power_of_two = np.int64(_bits(magnitude) & _EXPONENT_BITS).view(np.float64)
    return max(min(power_of_two, 2.0**1023) * rule[0], rule[1])


@compiled(inline="always")
def _allowed(value: float, bound: float, rule: Rule) -> float:
    _, _, _, scale, rtol, atol, floor, _ = rule
    allowed = (bound + 0.5 * _ulp(abs(value) + bound, rule)) * scale if bound > 0 else 0.0
    return (atol + rtol * abs(value) if rtol >= 0 else allowed) + floor


@compiled(inline="always")
def allowed_for(value: float, bound: float, rule: Rule) -> float:
    return np.inf if bound == np.inf else _allowed(value, bound, rule)


@compiled(inline="always")
def is_right(got: float, value: float, bound: float, rule: Rule) -> bool:
    largest, bound_decides, allowed = rule[2], rule[7] > 0, _allowed(value, bound, rule)
    finite = (abs(got) < np.inf) & (abs(value) < np.inf)
    same_kind = (got == value) | ((got != got) & (value != value))
    # The bound reaches past the largest number by half an ulp, from where rounding gives infinity.
    reach = (value if got > 0 else -value) - largest + allowed
    overflowed = (abs(got) == np.inf) & (abs(value) < np.inf) & (reach >= _ulp(largest, rule))
    is_near = finite & ((abs(got - value) <= allowed) | (not bound_decides))
    return (bound == np.inf) | same_kind | overflowed | is_near


@compiled(inline="always")
def refuses_zero(value: float, bound: float, rule: Rule) -> bool:
    return not ((bound == np.inf) | ((abs(value) <= _allowed(value, bound, rule)) & (abs(value) < np.inf)))


@compiled(inline="always")
def is_unequal(got: float, value: float, bound: float, rule: Rule) -> bool:
    """More than one ulp from the reference, rounded to the output's type."""
    ulp = _ulp(abs(value), rule)
    rounded = np.rint(value / ulp) * ulp if ulp else value
    counts = (bound < np.inf) & (abs(got) < np.inf) & (abs(value) < np.inf)
    return counts & (not abs(got - rounded) <= ulp + rule[6])


@compiled(f"void(in1, in1, {RULE}, out1)")
def allowed_errors(values: np.ndarray, bounds: np.ndarray, rule: Rule, allowed: np.ndarray) -> None:
    for i in range(len(values)):
        allowed[i] = allowed_for(values[i], bounds[i], rule)


@compiled(fastmath={"reassoc"})
def _compare_block(
    gots: np.ndarray, values: np.ndarray, bounds: np.ndarray, rule: Rule, wrong: np.ndarray
) -> Totals:
    wrong_count = nonzero_count = peak_bits = 0
    squared_errors = squared_values = 0.0
    for i in range(len(gots)):
        got, value, bound = gots[i], values[i], bounds[i]
        right, error = is_right(got, value, bound, rule), abs(got - value)
        wrong[i] = not right
        wrong_count += not right
        nonzero_count += refuses_zero(value, bound, rule)
        counted = (abs(got) < np.inf) & (abs(value) < np.inf) & (bound != np.inf)
        peak_bits = max(peak_bits, _bits(max(abs(got), abs(value)) if counted else 0.0))
        squared_errors += error * error if counted else 0.0
        squared_values += value * value if counted else 0.0
    return wrong_count, nonzero_count, np.int64(peak_bits).view(np.float64), squared_errors, squared_values


@compiled(fastmath={"reassoc"})
def _compare_easy_block(gots: np.ndarray, values: np.ndarray, bounds: np.ndarray) -> Totals:
    """Quicker, but it counts as wrong whatever is not finite or needs its half ulp."""
    doubtful = peak_bits = 0
    squared_errors = squared_values = 0.0
    for i in range(len(gots)):
        got, value, error = gots[i], values[i], abs(gots[i] - values[i])
        doubtful += not ((error <= bounds[i]) & (bounds[i] < np.inf))
        peak_bits = max(peak_bits, _bits(max(abs(got), abs(value))))
        squared_errors += error * error
        squared_values += value * value
    return doubtful, 0, np.int64(peak_bits).view(np.float64), squared_errors, squared_values


@compiled(f"(in1, in1, in1, {RULE}, boolean, boolean[::1])")
def compare(
    gots: np.ndarray, values: np.ndarray, bounds: np.ndarray, rule: Rule, zero_fails: bool, wrong: np.ndarray
) -> Totals:
    """Marks the wrong elements, and gives the totals. `zero_fails` is what earlier elements have shown."""
    bound_is_enough = rule[3] >= 1 and rule[4] < 0
    wrong_count, nonzero_count, easy_from = 0, int(zero_fails), 0
    peak = squared_errors = squared_values = 0.0
    wrong[:] = False
    for start in range(0, len(gots), _BLOCK):
        block = slice(start, start + _BLOCK)
        easy = bound_is_enough and nonzero_count > 0 and start >= easy_from
        totals = (
            _compare_easy_block(gots[block], values[block], bounds[block]) if easy else (1, 0, 0.0, 0.0, 0.0)
        )
        if totals[0]:
            easy_from = start + _BLOCKS_BETWEEN_TRIES * _BLOCK if easy else easy_from
            totals = _compare_block(gots[block], values[block], bounds[block], rule, wrong[block])
        wrong_count, nonzero_count = wrong_count + totals[0], nonzero_count + totals[1]
        peak = max(peak, totals[2])
        squared_errors, squared_values = squared_errors + totals[3], squared_values + totals[4]
    return wrong_count, nonzero_count, peak, squared_errors, squared_values


@compiled(f"int64(in1, in1, in1, {RULE}, boolean[::1])")
def mark_unequal(
    gots: np.ndarray, values: np.ndarray, bounds: np.ndarray, rule: Rule, wrong: np.ndarray
) -> int:
    count = 0
    for i in range(len(gots)):
        wrong[i] |= is_unequal(gots[i], values[i], bounds[i], rule)
        count += wrong[i]
    return count
