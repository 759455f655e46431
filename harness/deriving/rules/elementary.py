"""Functions of one or two numbers from a maths library."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from kernsweep.harness.deriving.estimate import (
    SIGMAS,
    Error,
    Estimate,
    deviation,
    facts,
    plus,
    through,
    times,
)
from kernsweep.harness.deriving.problem import Tensor
from kernsweep.harness.deriving.rules.pointwise import ULP, operands
from kernsweep.harness.deriving.rules.table import Call, decomposition, rule


@dataclass(frozen=True)
class Accuracy:
    """The error of the quickest form in common use, in ulps of the registers. The sum of three parts:"""

    relative: float
    """Of the result."""
    absolute: float = 0.0
    """Of 1, for a function that is computed as a difference near 1."""
    growing: float = 0.0
    """Of the result, for each unit of the argument, which is first multiplied by log2(e)."""
    pole: Callable[[Tensor], Tensor] | None = None
    """The distance to the nearest pole that has numbers on both sides."""


def _to_a_whole_number(x: Tensor) -> Tensor:
    return torch.where(x > 0, x, (x - x.round()).abs())


# From the tables in CUDA's programming guide, for the intrinsics where there is one. tanh, erf and the
# sigmoid are often made from one another or from exp, and then err by an ulp of 1.
_ACCURACY = {
    **dict.fromkeys(("exp", "exp2", "sinh", "cosh"), Accuracy(2, growing=1.2)),
    "expm1": Accuracy(2),
    **dict.fromkeys(("log", "log2", "log10"), Accuracy(3, absolute=4)),
    **dict.fromkeys(("log1p", "sqrt", "rsqrt", "asin", "acos", "atan"), Accuracy(2)),
    **dict.fromkeys(("asinh", "acosh", "atanh", "erfinv", "special_ndtri", "special_erfcx"), Accuracy(4)),
    **dict.fromkeys(("tanh", "erf"), Accuracy(2, absolute=2)),
    "sigmoid": Accuracy(4, absolute=0.5),
    "erfc": Accuracy(4, absolute=1),
    "reciprocal": Accuracy(2, pole=torch.abs),
    "tan": Accuracy(4, pole=lambda x: x.cos().abs()),
    **dict.fromkeys(("lgamma", "digamma"), Accuracy(6, absolute=6, pole=_to_a_whole_number)),
}


def _never_if_free(doubt: Error, *inputs: Estimate) -> Error:
    """Even a bounded function hands on a NaN."""
    for x in inputs:
        doubt = doubt if x.doubt is None else torch.where(x.doubt.isinf(), math.inf, doubt)
    return doubt


def _flushed(call: Call, dtype: Any) -> float:
    """The quick forms give zero for a subnormal result."""
    return call.arithmetic.precision.working(facts(dtype)).min_normal / SIGMAS


@rule(" ".join(_ACCURACY))
def _library_function(call: Call) -> Estimate:
    dtype, accuracy = call.pointwise_type(), _ACCURACY[call.name]
    x = call.promoted(call.args[0], dtype)
    x = call.arithmetic.as_exponent(x) if call.name == "exp" else x
    x = x.saturating() if call.name in ("tanh", "erf", "erfc", "sigmoid", "atan") else x
    value = call.func(x.value)
    sigma, doubt = deviation(call.func, x, value)
    ulps = (
        accuracy.relative + x.value.abs().nan_to_num_(0, 0) * accuracy.growing
        if accuracy.growing
        else accuracy.relative
    )
    size = value.abs()
    own = (size * ulps).add_(accuracy.absolute).mul_(ULP * call.arithmetic.unit(dtype))
    if accuracy.growing:
        own.add_(size.clamp_max_(_flushed(call, dtype)))
    if accuracy.pole and not x.is_exact:
        own.masked_fill_(accuracy.pole(x.value) <= x.radius, math.inf)
    return call.arithmetic.rounded(Estimate(value, dtype, sigma, _never_if_free(doubt, x)), own, (x,))


@rule("sin cos")
def _wave(call: Call) -> Estimate:
    dtype = call.pointwise_type()
    x = call.promoted(call.args[0], dtype).saturating()
    value = call.func(x.value)
    # The steepest slope within the allowance; and no two values are more than 2 apart.
    slope = ((1 - value.square()).sqrt() + x.radius).clamp_max(1)
    sigma = times(x.sigma, slope)
    doubt = through(lambda error: (error * slope).clamp_max(2), x.doubt)
    # The intrinsics err by 4 ulps of 1, and round the argument as they divide it by 2 pi.
    own = (x.value.abs() + 4) * (ULP * call.arithmetic.unit(dtype))
    return call.arithmetic.rounded(Estimate(value, dtype, sigma, _never_if_free(doubt, x)), own, (x,))


@decomposition("pow")
def _small_power(base: Any, exponent: Any) -> Any:
    if isinstance(exponent, torch.Tensor) or exponent not in (1, 2) or not base.is_floating_point():
        return NotImplemented
    return base * base if exponent == 2 else base.clone()


@rule("pow")
def _power(call: Call) -> Any:
    dtype, base, exponent = operands(call)
    if not dtype.is_floating_point:
        return NotImplemented
    value = base.value**exponent.value
    by_base = deviation(lambda x: x**exponent.value, base, value)
    by_exponent = deviation(lambda y: base.value**y, exponent, value)
    # The quick form is exp2(y log2(x)), whose argument is rounded, and whose logarithm errs near 1.
    ulps = 2 + (exponent.value.abs() * (2 + 2 * base.value.abs().log().abs())).nan_to_num(0, 0)
    own = value.abs() * ulps * (ULP * call.arithmetic.unit(dtype))
    if not base.is_exact:
        own = own.masked_fill((exponent.value < 0) & (base.value.abs() <= base.radius), math.inf)
    sigma, doubt = map(plus, by_base, by_exponent)
    exact = Estimate(value, dtype, sigma, _never_if_free(doubt, base, exponent))
    return call.arithmetic.rounded(exact, own, (base, exponent))


@rule("atan2")
def _angle(call: Call) -> Estimate:
    dtype, y, x = operands(call)
    value = torch.atan2(y.value, x.value)
    slope = 1 / (torch.hypot(x.value, y.value) - x.radius - y.radius).clamp_min(0)
    over_the_cut = (x.value < x.radius) & (y.value.abs() <= y.radius) & (y.radius > 0)
    doubt = plus(times(plus(x.doubt, y.doubt), slope), over_the_cut.double() * (2 * math.pi))
    exact = Estimate(value, dtype, times(plus(x.sigma, y.sigma), slope), doubt)
    return call.arithmetic.rounded(exact, value.abs() * (3 * ULP * call.arithmetic.unit(dtype)), (x, y))
