"""What an activation's outputs should be, and how far from that a right kernel can land.

Each smooth function is made of a gate g, which rises from 0 to 1: sigmoid is g, tanh is 2 g - 1, and GELU and
SiLU are x g. The usual formulas, such as (1 + erf) / 2, (1 + tanh) / 2 and 1 - y y, cancel in a tail. So a
right gate has a small absolute error, not a small relative one, and every bound here starts from that.
"""

import math

import numpy as np

from kernsweep.harness.opkit import Conventions, Expected
from kernsweep.ops._shared.group_arithmetic import ULP, Arithmetic, bounded
from kernsweep.ops.activation import reference
from kernsweep.ops.activation.config import RECTIFIERS, ActivationConfig

# In roundoffs. Of the ways to a gate in CUDA's programming guide, normcdff errs most, by 5 ulp; erfcf, erff,
# tanhf, and __expf with a fast division all do better. Its argument z takes up to 8 roundings besides, and
# they count for a quarter at most, since z g'(z) < 1/4.
_GATE = 5 * ULP + 8 / 4
# No smooth function here, and none of their derivatives, is steeper than this.
_STEEPEST = 1.13

_TIMES_X = ("gelu", "gelu_tanh", "silu")


@np.errstate(all="ignore")
def forward(config: ActivationConfig, x: np.ndarray, conventions: Conventions) -> Expected:
    arithmetic, y = Arithmetic.declared(config.dtype, conventions), reference.value(config, x)
    gate, steepest = _GATE * arithmetic.unit, _STEEPEST
    if config.mode in RECTIFIERS:
        bound = np.where(x < 0, _leaking(config, x, arithmetic), 0.0)
        steepest = max(1.0, abs(reference.slope_below_zero(config)))
    elif config.mode in _TIMES_X:
        # x multiplies the gate's error, and its product takes two roundings.
        reach = np.maximum(np.minimum(np.abs(x), _saturation(arithmetic)), np.abs(y))
        bound = gate * reach + arithmetic.after(2) * np.abs(y) + 2 * arithmetic.underflow
    else:
        bound = np.full_like(x, 2 * gate if config.mode == "tanh" else gate)
    # Where the formula is -inf times 0, NaN is as right as the limit.
    free = np.isnan(y) & (~np.isnan(x) | (conventions["nan"] != "propagate"))
    return bounded(y, bound + steepest * arithmetic.reading(x), free)


@np.errstate(all="ignore")
def backward(config: ActivationConfig, x: np.ndarray, dy: np.ndarray, conventions: Conventions) -> Expected:
    arithmetic, slope = Arithmetic.declared(config.dtype, conventions), reference.derivative(config, x)
    if config.mode in RECTIFIERS:
        bound = np.where(x > arithmetic.reading(x), 0.0, _leaking(config, dy, arithmetic))
        free = np.isnan(x)
    else:
        error = _derivative_error(config, x, arithmetic) + _STEEPEST * arithmetic.reading(x)
        # dy may be multiplied into each of three factors in turn.
        bound = np.abs(dy) * (error + arithmetic.after(3) * np.abs(slope)) + 3 * arithmetic.underflow
        free = np.isnan(x) & (conventions["nan"] != "propagate")
    if config.mode in _TIMES_X:
        # The usual formulas multiply the gate's slope, 0, by a power of x that has overflowed.
        free |= np.abs(x) ** (3 if config.mode == "gelu_tanh" else 1) > arithmetic.working.max
    return bounded(dy * slope, bound + np.abs(slope) * arithmetic.reading(dy), free)


@np.errstate(all="ignore")
def settle_kink(
    config: ActivationConfig,
    x: np.ndarray,
    dy: np.ndarray,
    conventions: Conventions,
    expected: Expected,
    dx: np.ndarray,
) -> Expected:
    """A rectifier has no derivative at 0, so there any slope from the left one to the right one passes."""
    # A kernel that flushes x, or narrows it, may see 0 where there is none.
    at_kink = np.abs(x) <= Arithmetic.declared(config.dtype, conventions).reading(x)
    left = reference.slope_below_zero(config) * dy
    nearest = np.clip(dx, np.minimum(left, dy), np.maximum(left, dy))
    return Expected(np.where(at_kink & np.isfinite(dx), nearest, expected.value), expected.bound)


def _leaking(config: ActivationConfig, values: np.ndarray, arithmetic: Arithmetic) -> np.ndarray | float:
    """The error of a product with the slope: that is rounded to the working type, and so is the result."""
    if not (slope := abs(reference.slope_below_zero(config))):
        return 0.0
    return (arithmetic.after(2) * slope + arithmetic.underflow) * np.abs(values) + arithmetic.underflow


def _derivative_error(config: ActivationConfig, x: np.ndarray, arithmetic: Arithmetic) -> np.ndarray:
    """A kernel may work from x, or from a y that has been rounded to the tensors' type."""
    gate = _GATE * arithmetic.unit
    if config.mode in _TIMES_X:
        # g + lever g (1 - g): one gate's error, another's on the lever, and at most a third for the roundings
        # of a term below 1/2. The lever is at most 3 z.
        error = gate * (2 + np.minimum(np.abs(reference.lever(config, x)), 3 * _saturation(arithmetic)))
        if config.mode != "silu":
            return error
        # SiLU's is also written y + g (1 - y), which cancels for a large y.
        size = np.abs(reference.value(config, x))
        return error + (gate * size + arithmetic.storing(np.minimum(size, 1)))
    y = reference.value(config, x)
    # y (1 - y) and 1 - y y are off by y's error times their own slope, by its square, and by two roundings.
    y_error = (2 * gate if config.mode == "tanh" else gate) + arithmetic.storing(np.abs(y))
    return y_error * (np.abs(2 * y if config.mode == "tanh" else 1 - 2 * y) + y_error) + arithmetic.after(2)


def _saturation(arithmetic: Arithmetic) -> float:
    """Beyond this z, a gate is within a roundoff of 0 or 1, so its error falls faster than x grows."""
    return -math.log(arithmetic.unit)
