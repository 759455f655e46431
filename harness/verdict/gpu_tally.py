"""Compares outputs with their reference on the GPU. Five numbers for each come back."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from kernsweep.harness.base.compiled import compiled
from kernsweep.harness.fusion.device import Device
from kernsweep.harness.fusion.loops import for_each
from kernsweep.harness.fusion.nodes import TRUTH, WHOLE
from kernsweep.harness.model.op import Expected
from kernsweep.harness.verdict.elements import Rule, allowed_for, is_right, is_unequal, refuses_zero
from kernsweep.harness.verdict.tally import EXACT_BELOW, Criteria, Tally, shrinking, with_either_overflow

Comparison = tuple[Any, Expected, Criteria]

_WRONG, _TELLING = 1, 2
_TOTALS = 5


@compiled()
def _marks(got: float, value: float, bound: float, rule: Rule) -> int:
    """Both in one call, so that the allowed error is worked out once."""
    allowed = allowed_for(value, bound, rule)
    if (abs(got - value) <= allowed) & (allowed < np.inf):
        return _TELLING * (abs(value) > allowed)
    return _WRONG * (not is_right(got, value, bound, rule)) + _TELLING * refuses_zero(value, bound, rule)


def tally_on_gpu(device: Device, comparisons: Sequence[Comparison]) -> list[Tally]:
    numbers = device.numbers([total for one in comparisons for total in _totals(*one, 1.0)])
    tallies = []
    for number, (got, expected, criteria) in enumerate(comparisons):
        wrong, telling, peak, errors, values = numbers[_TOTALS * number : _TOTALS * (number + 1)]
        peak = max(peak, 0.0)  # That of nothing is -inf.
        if peak >= EXACT_BELOW and not criteria.dtype.is_float:
            raise NotImplementedError("integers that float64 cannot tell apart")
        if (shrink := shrinking(peak)) != 1:
            *_, errors, values = device.numbers(_totals(got, expected, criteria, shrink))
        norms = (math.sqrt(squares) / (peak * shrink or 1.0) for squares in (errors, values))
        tallies.append(Tally(got.size, int(wrong), int(telling), peak, next(norms), next(norms)))
    return tallies


def _totals(got: Any, expected: Expected, criteria: Criteria, shrink: float) -> list[Any]:
    """As `elements.compare` gives them."""
    if criteria.equal and criteria.dtype.name == "float64":
        raise NotImplementedError("the last bit of a reference depends on where it ran")
    if criteria.dtype.saturates:
        expected = with_either_overflow(got, expected, criteria)
    arguments = got, expected.value, expected.bound, tuple(criteria.rule)
    marks: Any = for_each(_marks, WHOLE, *arguments)
    wrong = marks & _WRONG
    if criteria.equal:
        wrong |= for_each(is_unequal, TRUTH, *arguments)
    counted = np.isfinite(got) & np.isfinite(expected.value) & (expected.bound != np.inf)
    got, value = np.where(counted, got, 0.0), np.where(counted, expected.value, 0.0)
    peak, shrunk = np.maximum(np.abs(got), np.abs(value)).max(), value * shrink
    errors, values = np.square(got * shrink - shrunk).sum(), np.square(shrunk).sum()
    return [wrong.sum(), (marks & _TELLING).sum(), peak, errors, values]
