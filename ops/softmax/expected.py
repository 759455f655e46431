"""What softmax's outputs should be, and how far from that a right kernel can land."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from kernsweep.harness.opkit import Conventions, Expected, perhaps
from kernsweep.ops._shared.group_arithmetic import (
    DIVISION,
    ULP,
    WHOLE_SUM,
    Arithmetic,
    bounded,
    product_error,
)
from kernsweep.ops.softmax.config import SoftmaxConfig

Arrays = Mapping[str, np.ndarray]

# In roundoffs, from the CUDA programming guide's figures for the fast functions, which cover the accurate
# ones. `__expf(x)` errs by 2 + 1.173 |x| ulp. `__logf` errs by 2^-21.41 near 1, and by 3 ulp elsewhere.
_EXP, _EXP_SLOPE = 2 * ULP, 1.173 * ULP
_LOG_NEAR_ONE, _LOG = 2 ** (24 - 21.41), 3 * ULP
# exp2(x c - m c), with c = log2(e), rounds m c, and x c too unless that is fused. m is the maximum so far, so
# neither is larger than |max| + (max - x). Once such errors can take a sum out of range, nothing is required.
_FOLDING = 2
# Past this, exp is 0 in every type.
_DEEPEST = 746.0


class _Rows(NamedTuple):
    y: np.ndarray
    y_error: np.ndarray
    probability: np.ndarray
    free: np.ndarray
    """Chiefly rows whose maximum is infinite. The formula gives NaN there, and a guarded kernel gives 0."""


@np.errstate(all="ignore")
def forward(
    config: SoftmaxConfig, inputs: Arrays, conventions: Conventions, online: bool
) -> dict[str, Expected]:
    if not inputs["x"].size:
        return {"y": Expected(inputs["x"])}
    rows = _rows(config, inputs["x"], conventions, online)
    return {"y": bounded(rows.y, rows.y_error, rows.free)}


@np.errstate(all="ignore")
def backward(
    config: SoftmaxConfig, inputs: Arrays, conventions: Conventions, online: bool
) -> dict[str, Expected]:
    """From x, with room for the error of a saved y: so a kernel may use either."""
    dy, along = inputs["dy"], (config.axis,)
    if not dy.size:
        return {"dx": Expected(dy)}
    arithmetic = Arithmetic.declared(config.dtype, conventions)
    rows, size, unit = _rows(config, inputs["x"], conventions, online), np.abs(dy), arithmetic.unit
    p, dy_error = rows.probability, arithmetic.reading(dy)
    p_error = rows.y_error + arithmetic.storing(np.abs(rows.y))
    if config.log:
        # dx = dy - exp(y) sum(dy). An error of y is a relative error of exp(y).
        grown = np.exp(rows.y + p_error + unit * (_EXP + _EXP_SLOPE * np.abs(rows.y)))
        p_error = np.where(rows.y > -np.inf, grown - p, 0.0) + arithmetic.working.min_normal
        total = dy.sum(along, keepdims=True)
        total_error = arithmetic.adding(size, along) + (
            np.sum(dy_error, along, keepdims=True) if np.ndim(dy_error) else 0.0
        )
        dx = dy - p * total
        error = product_error(p, p_error, np.abs(total), total_error) + dy_error
        magnitude = size + p * np.abs(total)
    else:
        # dx = y (dy - sum(y dy)), or multiplied out. Like y, the product y dy may be a tensor of its own.
        terms = p * size
        kept = arithmetic.storing(terms)
        term_errors = product_error(p, p_error, size, dy_error) + unit * terms + kept
        total = (p * dy).sum(along, keepdims=True)
        total_error = arithmetic.adding(terms + term_errors, along) + term_errors.sum(along, keepdims=True)
        dx = p * (dy - total)
        error = product_error(p, p_error, np.abs(dy - total), total_error + dy_error) + kept
        magnitude = terms + p * np.abs(total)
    # A product and a difference; a kernel that differentiates step by step also divides by the sum again.
    error += arithmetic.after(2 + DIVISION) * (magnitude + error) + 2 * arithmetic.underflow
    return {"dx": bounded(dx, error, rows.free)}


def _rows(config: SoftmaxConfig, x: np.ndarray, conventions: Conventions, online: bool) -> _Rows:
    """With t = exp(x - max) and s = sum(t): y = t / s, or (x - max) - log(s).

    By default no error here grows with the size of x itself. That is what fails x - (max + log(s)). With
    `online`, there is room for a kernel that rescales its sum whenever the maximum rises.
    """
    arithmetic, folds = Arithmetic.declared(config.dtype, conventions), conventions.get("folds_scale")
    along, unit = (config.axis,), arithmetic.unit
    peak = x.max(along, keepdims=True)
    shifted = x - peak
    terms, depth = np.exp(shifted), np.minimum(-shifted, _DEEPEST)
    total = terms.sum(along, keepdims=True)
    misread = arithmetic.reading(x)
    if np.ndim(misread):
        misread = np.where(x > -np.inf, misread, 0.0).max(along, keepdims=True)

    # A term's exponent is rounded, and exp errs. An online kernel gets there in stages, whose exponents add
    # up to the same; the last stage is counted here, and the earlier ones in `_rescaling`.
    slope = 1 + _EXP_SLOPE + (_FOLDING if folds else 0)
    exponential = unit * (2 * _EXP + 1 + slope * depth) + 2 * misread
    drift = (terms * exponential).sum(along, keepdims=True)
    if online:
        drift += unit * (_EXP + 1) * _rescaling(terms, config.axis)
    # Logits of 0 give terms of 1, which add up with no error, unless a kernel scales them all.
    # Either way, their sum is held to the limit for whole numbers.
    exact = (peak == 0) & (total <= 1 / arithmetic.working.roundoff)
    if perhaps(exact):
        exact &= ((x == 0) | (x == -np.inf)).all(along, keepdims=True)
    added = drift + arithmetic.adding(terms, along, total)
    # What the logarithm is allowed counts toward that limit, or the two could hide a lost term.
    most = WHOLE_SUM - unit * _LOG * total * np.log(total) if config.log else WHOLE_SUM
    drift = np.where(exact, np.maximum(drift, np.minimum(added, most)), added)
    # Vector and fast forms of exp flush what is not a normal number.
    flushed: Any = arithmetic.working.min_normal
    free = np.isinf(peak) | (misread == np.inf)
    # The rest of what folding costs an exponent is the same for the whole row, so it scales the sum as much.
    folding: Any = 0.0
    if folds:
        folding = unit * _FOLDING * np.abs(peak)
        flushed = flushed * np.exp(folding)
        free = free | (folding > math.log(arithmetic.working.max) / 2)
    drift += x.shape[config.axis] * flushed
    log_total_error = folding - np.log1p(-np.minimum(np.expm1(drift / total), 1))

    probability = terms / total
    if config.log:
        # Adding the largest term, which is 1, would round away the rest where they are tiny.
        largest = shifted == 0
        rest = np.where(largest, 0.0, terms).sum(along, keepdims=True)
        log_total = np.log1p(rest + (largest.sum(along, keepdims=True) - 1))
        y = shifted - log_total
        error = log_total_error + folding + 2 * misread + unit * np.maximum(_LOG_NEAR_ONE, _LOG * log_total)
        if conventions.get("logsumexp"):
            # max + log(s) is rounded, which cannot lose more than the logarithm itself. That happens twice
            # in a kernel that joins the logsumexps of a row's pieces.
            error = error + 2 * np.minimum(unit * (np.abs(peak) + log_total + error), log_total + error)
        # A folding kernel may also stay in base 2, with a rounded log2(e), log(2) and product by that.
        error = error + arithmetic.after(2 + (_FOLDING + 3 if folds else 0)) * (np.abs(y) + error)
    else:
        y = probability
        error = y * np.expm1(exponential + log_total_error + folding + unit * DIVISION) + flushed
    return _Rows(y, error, probability, free)


def _rescaling(terms: np.ndarray, axis: int) -> np.ndarray:
    """Each term times how often an online kernel can rescale it: once for each distinct larger one."""
    rising, before = np.sort(terms, axis), (slice(None),) * axis
    lower, upper = (*before, slice(None, -1)), (*before, slice(1, None))
    return (np.cumsum(rising, axis)[lower] * (rising[upper] > rising[lower])).sum(axis, keepdims=True)
