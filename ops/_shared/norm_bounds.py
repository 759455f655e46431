"""Normalising by a mean and a variance: the float64 values, and how far from them a right kernel can land.

Arrays keep every dimension, so that statistics and parameters broadcast against x.
"""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from kernsweep.harness.opkit import DTYPES, Expected, map_on_all_cores, perhaps
from kernsweep.ops._shared.group_arithmetic import (
    DIVISION,
    ULP,
    WHOLE_SUM,
    Arithmetic,
    Dims,
    bounded,
    product_error,
)

# Roundoffs: adding epsilon, `rsqrtf` (2 ulp in CUDA's guide), and dividing by a root instead.
_INVERSE_ROOT = 1 + 2 * ULP + DIVISION
# Merging two means rounds a difference, a weight, their product and a sum.
_MERGE = 4
# x * scale + (bias - mean * scale) rounds three numbers as large as mean * scale.
_FOLDING = 3
# More than float64's exp and log are off by.
_LEVEL_ERROR = 2.0**-42
# A long sum's stretches are added up in this many shares, so that no result depends on the number of cores.
_SHARES = 16

SCALAR_ROUNDOFF = DTYPES["float32"].roundoff
"""Epsilon and momentum are `float` in ONNX and in many a kernel, whatever the tensors' type."""


class Inexact(NamedTuple):
    value: np.ndarray
    error: Any
    """An array, or 0.0."""


class Statistics(NamedTuple):
    mean: Inexact
    variance: Inexact
    rstd: Inexact
    free: np.ndarray
    """Groups of which nothing is required: with an infinity, an overflow, or nothing under the root."""

    def expect(self, result: Inexact) -> Expected:
        return bounded(*result, self.free)


def measured(x: np.ndarray, dims: Dims, epsilon: float, centred: bool, arithmetic: Arithmetic) -> Statistics:
    """The statistics of x along `dims`; unless `centred`, those about a mean of 0.

    With u for a roundoff and k for mean / deviation, Welford's method and two passes err by about n u k,
    and E[x^2] - E[x]^2 by u k^2 at least (Chan, Golub and LeVeque, 1983). The bound has no k^2.
    """
    count, size = max(math.prod(x.shape[dim] for dim in dims), 1), np.abs(x)
    peak, magnitude = size.max(dims, keepdims=True, initial=0), size.sum(dims, keepdims=True)
    misread = arithmetic.reading(x)
    if np.ndim(misread):
        misread = np.max(misread, dims, keepdims=True, initial=0)
    mean, mean_error = np.zeros_like(peak), np.zeros_like(peak)
    # A kernel may also take deviations from the first element, and correct for that afterwards.
    first = x[tuple(slice(0, 1) if dim in dims else slice(None) for dim in range(x.ndim))] if x.size else 0.0
    if centred:
        mean = x.sum(dims, keepdims=True) / count
        # The j-th partial sum, or j times Welford's j-th mean, is at most j peaks and at most the magnitude.
        # Deviations from the first element add j of that.
        growth = arithmetic.after((count + 1) / 2)
        running = np.minimum(arithmetic.unit * magnitude + growth * np.abs(first), growth * peak)
        running = np.minimum(running, _near_a_level(mean, peak, first, count, arithmetic))
        merging = arithmetic.after(_MERGE * math.log2(count) + DIVISION) * peak
        mean_error = running + merging + misread + arithmetic.underflow
    squares = np.square(x - mean)
    total = squares.sum(dims, keepdims=True)
    variance = total / count
    # Deviations from a mean that is off by e move the standard deviation by at most e.
    moved = mean_error + misread
    most, least = np.square(np.sqrt(variance) + moved), np.square(np.maximum(np.sqrt(variance) - moved, 0))
    if centred and x.size:
        rounding = arithmetic.after(count + _MERGE + DIVISION) * (most + np.square(first - mean))
    else:
        rounding = arithmetic.adding(squares, dims, total) / count + arithmetic.after(1 + DIVISION) * most
    rounding += 2 * arithmetic.underflow
    span = np.maximum(least - rounding, 0), most + rounding
    rstd = _inverse_root(variance, span, epsilon, arithmetic)
    overflows = (np.maximum(count * span[1], magnitude) > arithmetic.working.max) | (rstd.error == np.inf)
    free = overflows | np.isinf(x).any(dims, keepdims=True) | (x.size == 0)
    return Statistics(Inexact(mean, mean_error), Inexact(variance, span[1] - variance), rstd, free)


def _near_a_level(mean: np.ndarray, peak: np.ndarray, first: Any, count: int, arithmetic: Arithmetic) -> Any:
    """A mean's error in a group that falls short of c, a power of two, by A in all.

    Multiples of c are exact, so a sum loses little more than A. Welford's j-th mean lies A / j below c, and
    stalls once its steps are under u c. So it is off by at most 3 A / j + j u c / 2, for any j.
    """
    if count * arithmetic.unit > 1 / 4:
        return np.inf
    level = np.exp(np.rint(np.log(peak) / math.log(2)) * math.log(2)) * (1 + _LEVEL_ERROR)
    short = level - mean
    error = np.sqrt(6 * count * short * arithmetic.unit * level) + 2 * short
    return np.where(peak <= level, error + arithmetic.after(count / 2) * (level - first), np.inf)


def given(mean: np.ndarray, variance: np.ndarray, epsilon: float, arithmetic: Arithmetic) -> Statistics:
    """Statistics that a kernel only reads."""
    known = [Inexact(value, arithmetic.reading(value) + np.zeros_like(value)) for value in (mean, variance)]
    span = variance - known[1].error, variance + known[1].error
    rstd = _inverse_root(variance, span, epsilon, arithmetic)
    return Statistics(known[0], known[1], rstd, rstd.error == np.inf)


def stored_narrow(statistics: Statistics, arithmetic: Arithmetic) -> Statistics:
    """After a stay in the tensors' own type."""
    mean, rstd = _stored(statistics.mean, arithmetic), _stored(statistics.rstd, arithmetic)
    overflows = rstd.value + rstd.error > arithmetic.stored.max
    return Statistics(mean, statistics.variance, rstd, statistics.free | overflows)


def _inverse_root(
    variance: np.ndarray, span: tuple[np.ndarray, np.ndarray], epsilon: float, arithmetic: Arithmetic
) -> Inexact:
    slack = epsilon * max(arithmetic.unit, SCALAR_ROUNDOFF) + arithmetic.underflow
    rstd = 1 / np.sqrt(variance + epsilon)
    highest = 1 / np.sqrt(np.maximum(span[0] + epsilon - slack, 0))
    lowest = 1 / np.sqrt(span[1] + epsilon + slack)
    error = np.maximum(highest - rstd, rstd - lowest) + arithmetic.after(_INVERSE_ROOT) * highest
    return Inexact(rstd, np.where(highest == np.inf, np.inf, error))


def standardised(x: np.ndarray, statistics: Statistics, arithmetic: Arithmetic) -> Inexact:
    """(x - mean) * rstd."""
    mean, rstd = statistics.mean, statistics.rstd
    deviation = x - mean.value
    shift = mean.error + arithmetic.after(_FOLDING) * np.abs(mean.value) + arithmetic.reading(x)
    value, error = deviation * rstd.value, product_error(np.abs(deviation), shift, *rstd)
    return Inexact(value, error + arithmetic.after(2) * (np.abs(value) + error) + arithmetic.underflow)


def scaled(
    normal: Inexact, weight: np.ndarray, bias: np.ndarray, arithmetic: Arithmetic, narrow: bool = False
) -> Inexact:
    """normal * weight + bias. If `narrow`, both `normal` and the product are rounded to the tensors' type."""
    size, product = np.abs(normal.value), normal.value * weight
    error = _stored(normal, arithmetic).error if narrow else normal.error
    error = product_error(size, error, np.abs(weight), arithmetic.reading(weight))
    if narrow:
        error += arithmetic.storing(np.abs(product) + error)
    error += arithmetic.after(2) * (np.abs(product) + np.abs(bias) + error)
    return Inexact(product + bias, error + arithmetic.reading(bias) + 2 * arithmetic.underflow)


def input_gradient(
    normal: Inexact,
    dy: np.ndarray,
    weight: np.ndarray,
    rstd: Inexact,
    dims: Dims,
    centred: bool,
    arithmetic: Arithmetic,
    narrow: bool = False,
) -> Inexact:
    """With g = dy * weight: rstd * (g - mean(g) - normal * mean(g * normal)); mean(g) only if `centred`.

    If `narrow`, g is rounded to the tensors' type, as the gradient of a `normal` of that type is.
    """
    count = max(math.prod(dy.shape[dim] for dim in dims), 1)

    def mean(terms: Inexact) -> Inexact:
        value, error = (part / count for part in _sum(terms, dims, arithmetic))
        return Inexact(value, error + arithmetic.after(DIVISION) * (np.abs(value) + error))

    g = _product(_read(dy, arithmetic), _read(weight, arithmetic), arithmetic)
    if narrow:
        g = _stored(g, arithmetic)
    parts = [_product(normal, mean(_product(g, normal, arithmetic)), arithmetic)]
    if centred:
        parts.append(mean(g))
    value = g.value - reduce(operator.add, (part.value for part in parts))
    error = sum((part.error for part in parts), g.error)
    magnitude = sum((np.abs(part.value) for part in parts), np.abs(g.value))
    # Multiplied out, the last part holds rstd three times, and a kernel may scale by the count and back.
    error += arithmetic.after(len(parts) + 3 + DIVISION) * (magnitude + error)
    return _product(Inexact(value, error), rstd, arithmetic)


def fixed_input_gradient(
    dy: np.ndarray, weight: np.ndarray, rstd: Inexact, arithmetic: Arithmetic
) -> Inexact:
    """dy * weight * rstd, where the statistics do not depend on x."""
    return _product(_product(_read(dy, arithmetic), _read(weight, arithmetic), arithmetic), rstd, arithmetic)


def parameter_gradients(
    parts: Sequence[Callable[[], tuple[Inexact, np.ndarray]]],
    dims: Dims,
    arithmetic: Arithmetic,
    narrow: bool = False,
) -> tuple[Inexact, Inexact]:
    """Those of weight and bias. Each of `parts` gives `normal` and dy for a stretch of the sums along `dims`.

    It is asked twice, since the error of adding depends on the whole sum's magnitude. If `narrow`, `normal`
    and its product with dy are rounded to the tensors' type, but the sums are not.
    """

    def over_parts(summarise: Callable[[Inexact, Inexact], list[np.ndarray]]) -> list[np.ndarray]:
        def of_share(share: Sequence[Callable[[], tuple[Inexact, np.ndarray]]]) -> list[np.ndarray]:
            return _added(summarise(*(only or terms(*part()))) for part in share)

        return _added(
            map_on_all_cores(of_share, [parts[n::_SHARES] for n in range(min(len(parts), _SHARES))])
        )

    def terms(normal: Inexact, dy: np.ndarray) -> tuple[Inexact, Inexact]:
        read = _read(dy, arithmetic)
        if narrow:
            return _stored(_product(read, _stored(normal, arithmetic), arithmetic), arithmetic), read
        return _product(read, normal, arithmetic), read

    def totals(of_weight: Inexact, of_bias: Inexact) -> list[np.ndarray]:
        dy = of_bias.value
        arrays = *_spelled_out(of_weight), *_spelled_out(of_bias), np.abs(dy), dy != np.rint(dy)
        return [array.sum(dims, keepdims=True) for array in arrays]

    def adding(*both: Inexact) -> list[np.ndarray]:
        pairs = zip(both, (weight_total, bias_total), strict=True)
        return [arithmetic.adding(np.abs(one.value) + one.error, dims, total) for one, total in pairs]

    only = terms(*parts[0]()) if len(parts) == 1 else None
    dweight, weight_error, weight_total, dbias, bias_error, bias_total, size, fractions = over_parts(totals)
    adding_weight, adding_bias = over_parts(adding)
    # Either may be a mean times the count. dweight has room for that: rstd's error allows for both a root
    # and a quotient, in every term.
    bias_error = bias_error + adding_bias + arithmetic.by_way_of_mean(np.abs(dbias))
    whole = (size <= 1 / arithmetic.working.roundoff) & (fractions == 0)
    bias_error = np.where(whole, np.minimum(bias_error, WHOLE_SUM), bias_error) + arithmetic.underflow
    return Inexact(dweight, weight_error + adding_weight), Inexact(dbias, bias_error)


def _added(lists: Iterable[list[np.ndarray]]) -> list[np.ndarray]:
    return reduce(lambda one, other: list(map(operator.add, one, other)), lists)


def _spelled_out(terms: Inexact) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each term's value, error and greatest magnitude."""
    errors = (
        terms.error
        if np.shape(terms.error) == terms.value.shape
        else terms.error + np.zeros_like(terms.value)
    )
    return terms.value, errors, np.abs(terms.value) + errors


def _read(values: np.ndarray, arithmetic: Arithmetic) -> Inexact:
    return Inexact(values, arithmetic.reading(values))


def _stored(values: Inexact, arithmetic: Arithmetic) -> Inexact:
    return Inexact(values.value, values.error + arithmetic.storing(np.abs(values.value) + values.error))


def _product(one: Inexact, other: Inexact, arithmetic: Arithmetic) -> Inexact:
    value = one.value * other.value
    error = product_error(np.abs(one.value), one.error, np.abs(other.value), other.error)
    most = np.abs(value) + error
    error += arithmetic.unit * most + np.minimum(most, arithmetic.underflow)
    overflows = most > arithmetic.working.max
    return Inexact(value, np.where(overflows, np.inf, error) if perhaps(overflows) else error)


def _sum(terms: Inexact, dims: Dims, arithmetic: Arithmetic) -> Inexact:
    values, errors, magnitudes = _spelled_out(terms)
    error = errors.sum(dims, keepdims=True) + arithmetic.adding(magnitudes, dims)
    return Inexact(values.sum(dims, keepdims=True), error)
