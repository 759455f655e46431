"""The four operations, and casts."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import torch

from kernsweep.harness.deriving.arithmetic import EVEN, narrowed, storage
from kernsweep.harness.deriving.estimate import (
    SIGMAS,
    WHOLE,
    ByElement,
    Error,
    Estimate,
    Factors,
    are_whole,
    dense,
    deviation,
    facts,
    if_any,
    plus,
    through,
    times,
)
from kernsweep.harness.deriving.problem import Tensor
from kernsweep.harness.deriving.rules.sums import Summed, adding_error
from kernsweep.harness.deriving.rules.table import Call, decomposition, rule

ULP = 2 / 3
"""The sigma, in roundoffs, of a library's error of one ulp. An ulp is at most two roundoffs. Such an error
may be a bias, so it takes up only half the allowance, and four in a row still fit."""


@dataclass(frozen=True)
class Cast(ByElement):
    """The verdict itself allows for an output's last rounding, so it needs the error before that."""

    sigma: Error

    def viewed(self, view: Callable[[Tensor], Tensor]) -> "Cast":
        return Cast(through(view, self.sigma))


def operands(call: Call) -> tuple[Any, Estimate, Estimate]:
    dtype = call.pointwise_type()
    return dtype, call.promoted(call.args[0], dtype), call.promoted(call.args[1], dtype)


@decomposition("add")
def _add_scaled(a: Any, b: Any, alpha: Any = 1) -> Any:
    return NotImplemented if alpha == 1 else a + b * alpha


@decomposition("sub")
def _subtract_scaled(a: Any, b: Any, alpha: Any = 1) -> Any:
    return NotImplemented if alpha == 1 else a - b * alpha


@decomposition("rsub")
def _subtract_from(a: Any, b: Any, alpha: Any = 1) -> Any:
    return torch.sub(b, a, alpha=alpha)


@rule("add sub")
def _add(call: Call) -> Estimate:
    dtype, a, b = operands(call)
    if not dtype.is_floating_point:
        value = call.run()
        return Estimate(value, dtype, None, plus(a.doubt, b.doubt))
    value = a.value + b.value if call.name == "add" else a.value - b.value
    # Else the cast to an integer that follows `round(x) + zero_point` would be a near-tie everywhere.
    if are_whole(a, b) and value.numel():
        doubt = plus(a.doubt, b.doubt)
        digits = min(one.precision for one in storage(call.arithmetic.precision, dtype).types)
        if (value.abs() + dense(doubt, value)).max() <= 2**digits:
            return Estimate(value, dtype, None, doubt, WHOLE)
    # A kernel may multiply out (a - b) c, or add in another order. Its registers then round a and b.
    sizes = a.value.abs(), b.value.abs()
    own = (sizes[0] + sizes[1]).mul_(EVEN * call.arithmetic.unit(dtype))
    if call.name == "sub" and a.sigma is None and b.sigma is None:
        # One minus a mask is often multiplied by a huge number.
        own.masked_fill_((a.value == 1) & (b.value == 1), 0)
    # A bias may be what a sum starts from, and is then part of every partial sum.
    for one, other_size in ((a, sizes[1]), (b, sizes[0])):
        if isinstance(one.origin, Summed):
            own = own + other_size * adding_error(one.origin.terms, one.origin.accumulator)
    exact = Estimate(value, dtype, plus(a.sigma, b.sigma), plus(a.doubt, b.doubt))
    return call.arithmetic.rounded(exact, own, (a, b))


@rule("mul")
def _multiply(call: Call) -> Estimate:
    dtype, a, b = operands(call)
    value = a.value * b.value if dtype.is_floating_point else call.run()
    sigma = doubt = None
    if not a.is_exact:
        reach = plus(b.value.double().abs(), times(b.sigma, SIGMAS), b.doubt)
        sigma, doubt = times(a.sigma, reach), times(a.doubt, reach)
    if not b.is_exact:
        size = a.value.double().abs()
        sigma, doubt = plus(sigma, times(b.sigma, size)), plus(doubt, times(b.doubt, size))
    return call.arithmetic.rounded(
        Estimate(value, dtype, sigma, doubt, Factors((a.value, b.value), b.sigma)), None, (a, b)
    )


@decomposition("div")
def _divide_and_round(a: Any, b: Any, rounding_mode: str | None = None) -> Any:
    if rounding_mode is None or not torch.result_type(a, b).is_floating_point:
        return NotImplemented
    return getattr(torch, rounding_mode)(a / b)


@rule("div")
def _divide(call: Call) -> Any:
    if call["rounding_mode"]:
        return NotImplemented
    dtype, a, b = operands(call)
    value = a.value / b.value
    size, least = value.abs(), b.value.abs()
    if not b.is_exact:
        least = (least - b.radius).clamp_min_(0)
        # A count, such as of the elements that tie for a maximum, is at least one if it can divide at all.
        if isinstance(divisor := call.args[1], Estimate) and not divisor.is_float:
            least = least.maximum(b.value.abs().clamp_max(1))
    sigma = times(plus(a.sigma, times(b.sigma, size)), 1 / least)
    doubt = times(plus(a.doubt, times(b.doubt, size)), 1 / least)
    # CUDA's quick division errs by 2 ulp.
    own = size * (2 * ULP * call.arithmetic.unit(dtype))
    if not b.is_exact:
        own.masked_fill_(least == 0, math.inf)
    return call.arithmetic.rounded(Estimate(value, dtype, sigma, doubt), own, (a, b))


@rule("neg abs")
def _change_sign(call: Call) -> Estimate:
    return replace(call.args[0], value=call.run(), origin=None)


@decomposition("copy")
def _copy(target: Any, source: Any, non_blocking: bool = False) -> Any:
    source = source if isinstance(source, torch.Tensor) else torch.full((), source, dtype=target.dtype)
    return source.to(target.dtype).expand(target.shape).clone()


@rule("_to_copy")
def _cast(call: Call) -> Estimate:
    x: Estimate = call.args[0]
    dtype = call["dtype"] or x.dtype
    if dtype == torch.bool:
        may_change = None if x.is_exact else if_any((x.value.double().abs() <= x.radius) & (x.radius > 0))
        return Estimate(x.value.bool(), dtype, None, None if may_change is None else may_change.double())
    if not facts(dtype).is_float:
        return _to_integer(x, dtype) if x.is_float else replace(x, value=x.value.to(dtype), dtype=dtype)
    if not x.is_float:
        return replace(call.promoted(x, dtype), origin=None)
    old, new = facts(x.dtype), facts(dtype)
    if new.precision >= old.precision and new.min_exponent <= old.min_exponent:
        return replace(x, dtype=dtype, origin=None if isinstance(x.origin, Cast) else x.origin)
    if new.itemsize == 1:
        return _quantised(call, x, dtype)
    # The value stays as it is, since a kernel may leave the rounding out.
    return call.arithmetic.rounded(replace(x, dtype=dtype, origin=Cast(x.sigma)), None, (x,))


def _quantised(call: Call, x: Estimate, dtype: Any) -> Estimate:
    """A cast to 8 bits is the point of the function, so no kernel may leave it out."""
    own = facts(dtype)

    def nearest(values: Tensor) -> Tensor:
        return narrowed(values.clamp(-own.max, own.max), own)

    value = torch.where(x.value.isfinite(), nearest(x.value), x.value)
    sigma, doubt = deviation(nearest, x, value)
    error = dense(plus(times(sigma, SIGMAS), doubt), value)
    is_beyond = x.value.abs() + x.radius >= storage(call.arithmetic.precision, dtype).overflow
    return Estimate(value, dtype, None, if_any(error.masked_fill(is_beyond, math.inf)))


def _to_integer(x: Estimate, dtype: Any) -> Estimate:
    whole, limits = x.value.trunc(), facts(dtype)
    sigma, doubt = deviation(torch.trunc, x, whole)
    error = dense(plus(times(sigma, SIGMAS), doubt), whole)
    # What becomes of a number outside the type is undefined.
    outside = ~((whole + error <= float(limits.max)) & (whole - error >= float(limits.min)))
    return Estimate(
        whole.masked_fill(whole.isnan(), 0).clamp(float(limits.min), float(limits.max)).to(dtype),
        dtype,
        None,
        if_any(error.masked_fill(outside, math.inf)),
    )
