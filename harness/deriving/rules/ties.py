"""Elementwise decisions. One whose operands are within their errors of each other may fall either way."""

from dataclasses import dataclass, replace
from typing import Any

import torch

from kernsweep.harness.deriving.estimate import (
    SIGMAS,
    WHOLE,
    ByElement,
    Error,
    Estimate,
    are_whole,
    dense,
    deviation,
    if_any,
    plus,
    through,
    times,
)
from kernsweep.harness.deriving.problem import Tensor
from kernsweep.harness.deriving.rules.orderings import Extreme
from kernsweep.harness.deriving.rules.table import Call, decomposition, rule


@dataclass(frozen=True)
class Rectified(ByElement):
    """ReLU's gradient looks at its result, in which every negative input has become a tie with zero."""

    source: Estimate


def _as_doubt(marks: Tensor) -> Error:
    return through(lambda some: some.double(), if_any(marks))


def _near(a: Estimate, b: Estimate, even_if_exact: bool) -> Error:
    if a.is_exact and b.is_exact:
        return _as_doubt(a.value == b.value) if even_if_exact else None
    reach = a.radius + b.radius
    near = ((a.value.double() - b.value.double()).abs() <= reach) | reach.isinf()
    return _as_doubt(near if even_if_exact else near & (reach > 0))


@rule("eq ne lt le gt ge")
def _compare(call: Call) -> Estimate:
    floating = [x.dtype for x in call.inputs if x.is_float]
    if not floating and all(x.is_exact for x in call.inputs):
        return Estimate(call.run(), torch.bool)
    a, b = (call.promoted(x, floating[0] if floating else torch.float64) for x in call.args)
    value, in_backward = getattr(torch, call.name)(a.value, b.value), call.arithmetic.in_backward
    for one, other in ((a, b), (b, a)):
        # A maximum is one of the elements, error and all, so only a rival puts that in doubt.
        if call.name in ("eq", "ne") and isinstance(one.origin, Extreme) and one.origin.is_of(other):
            is_certain = other.is_exact and not in_backward
            return Estimate(value, torch.bool, None, None if is_certain else _as_doubt(one.origin.rivals()))
    if isinstance(a.origin, Rectified) and in_backward and call.name == "le" and call.args[1] == 0:
        a = a.origin.source
    # At a kink either side's gradient is right. A test for one number is a guard, as against 0 / 0.
    is_guard = call.name in ("eq", "ne") and len(call.inputs) == 1
    return Estimate(value, torch.bool, None, _near(a, b, in_backward and bool(floating) and not is_guard))


@rule("isnan isinf isposinf isneginf")
def _classify(call: Call) -> Estimate:
    return Estimate(
        call.run(), torch.bool, None, through(lambda doubt: _as_doubt(doubt.isinf()), call.args[0].doubt)
    )


@rule("where")
def _select(call: Call) -> Any:
    if len(call.args) < 3:
        return NotImplemented
    dtype, condition = call.pointwise_type(), call.args[0]
    a, b = (call.promoted(x, dtype) for x in call.args[1:])
    return _either(
        condition.value.bool(), through(lambda doubt: doubt > 0, condition.doubt), a, b, dtype, jumps=True
    )


def _either(first: Tensor, unsure: Error, a: Estimate, b: Estimate, dtype: Any, jumps: bool) -> Estimate:
    def chosen(of_a: Error, of_b: Error) -> Error:
        if of_a is None and of_b is None:
            return None
        of_a, of_b = dense(of_a, a.value), dense(of_b, b.value)
        error = torch.where(first, of_a, of_b)
        return error if unsure is None else torch.where(unsure, of_a.maximum(of_b), error)

    value, doubt = torch.where(first, a.value, b.value), chosen(a.doubt, b.doubt)
    if jumps and unsure is not None:
        gap = (a.value.double() - b.value.double()).abs().nan_to_num(torch.inf, torch.inf)
        doubt = plus(doubt, torch.where(unsure & (a.value != b.value), gap, 0))
    value = value if dtype.is_floating_point else value.to(dtype)
    return Estimate(value, dtype, chosen(a.sigma, b.sigma), if_any(doubt))


@decomposition("masked_fill")
def _masked_fill(x: Any, mask: Any, value: Any) -> Any:
    is_tensor = isinstance(value, torch.Tensor)
    return torch.where(mask, value.to(x.dtype) if is_tensor else torch.full((), value, dtype=x.dtype), x)


@rule("maximum minimum clamp_min clamp_max relu")
def _larger_or_smaller(call: Call) -> Estimate:
    dtype = call.pointwise_type()
    a, b = (call.promoted(x, dtype) for x in (*call.args, 0)[:2])
    takes_larger = call.name in ("maximum", "clamp_min", "relu")
    origin = WHOLE if are_whole(a, b) else None
    if takes_larger:
        a, b = map(call.arithmetic.as_exponent, (a, b))
    first = (a.value >= b.value if takes_larger else a.value <= b.value) | a.value.isnan()
    unsure = through(lambda near: near > 0, _near(a, b, False))
    made = _either(first, unsure, a, b, dtype, jumps=False)
    if call.name == "relu":
        return replace(made, origin=Rectified(replace(a, origin=None)))
    return replace(made, origin=origin)


@decomposition("clamp")
def _clamp(x: Any, min: Any = None, max: Any = None) -> Any:
    x = x if min is None else x.clamp_min(min)
    return x if max is None else x.clamp_max(max)


@decomposition("round")
def _round_to_decimals(x: Any, decimals: int = 0) -> Any:
    return (x * 10.0**decimals).round() / 10.0**decimals if decimals else NotImplemented


@rule("floor ceil round trunc sign sgn")
def _step(call: Call) -> Any:
    x = call.args[0]
    if not x.is_float:
        return NotImplemented
    step = getattr(torch, call.name)
    value = step(x.value)
    sigma, doubt = deviation(step, x, value)
    doubt = plus(times(sigma, SIGMAS), doubt)
    if x.doubt is not None:
        doubt = torch.where(x.doubt.isinf(), torch.inf, doubt)
    if call.name in ("sign", "sgn") and call.arithmetic.in_backward:
        doubt = plus(doubt, (x.value == 0).double())
    return Estimate(value, x.dtype, None, if_any(doubt), WHOLE)


@rule("frexp")
def _fraction_and_exponent(call: Call) -> Any:
    x = call.args[0]
    fraction, exponent = call.run()
    sigma, doubt = deviation(lambda ends: ends.frexp()[1].double(), x, exponent.double())
    doubt = dense(plus(times(sigma, SIGMAS), doubt), fraction)
    doubt = doubt.masked_fill((x.value.abs() <= x.radius) & (x.radius > 0), torch.inf)
    scale = (-exponent.double()).exp2()
    return (
        Estimate(fraction, x.dtype, times(x.sigma, scale), if_any(plus(doubt, times(x.doubt, scale)))),
        Estimate(exponent, exponent.dtype, None, if_any(doubt)),
    )


@rule("signbit")
def _sign_bit(call: Call) -> Estimate:
    x = call.args[0]
    return Estimate(call.run(), torch.bool, None, _near(x, call.promoted(0, x.dtype), False))


@decomposition("logical_not")
def _logical_not(x: Any) -> Any:
    return ~x.bool()


decomposition("logical_and")(lambda a, b: a.bool() & b.bool())
decomposition("logical_or")(lambda a, b: a.bool() | b.bool())
decomposition("logical_xor")(lambda a, b: a.bool() ^ b.bool())


@rule("bitwise_not bitwise_and bitwise_or bitwise_xor any all")
def _logic(call: Call) -> Any:
    if any(x.dtype != torch.bool for x in call.inputs) or all(x.is_exact for x in call.inputs):
        return NotImplemented
    if call.name == "bitwise_xor":
        return Estimate(call.run(), torch.bool, None, _as_doubt(sum(x.radius for x in call.inputs) > 0))
    # The others are monotonic, so the two extremes show whether the doubt matters.
    all_true, all_false = (
        call.run(lambda x: x.value | (x.radius > 0)),
        call.run(lambda x: x.value & (x.radius == 0)),
    )
    return Estimate(call.run(), torch.bool, None, _as_doubt(all_true != all_false))
