"""Softmax and its kin. Their inputs' errors largely cancel, which no step taken alone would show."""

import math
from dataclasses import replace
from typing import Any

import torch

from kernsweep.harness.deriving.arithmetic import EVEN, storage
from kernsweep.harness.deriving.estimate import SIGMAS, Error, Estimate, deviation, facts, plus, times
from kernsweep.harness.deriving.problem import Tensor
from kernsweep.harness.deriving.rules.pointwise import ULP
from kernsweep.harness.deriving.rules.sums import adding_error
from kernsweep.harness.deriving.rules.table import Call, decomposition, rule

# An exponential, a quotient or logarithm, and the rescalings of a running sum.
_LIBRARY_ULPS = 8
_WIDEST_HEAD = 512


def _in_registers(call: Call, x: Estimate, log_total: Tensor) -> Tensor:
    """The logit, and the largest one or the sum's logarithm, may each be multiplied by log2(e) first."""
    return (x.value.abs() + log_total.abs() + _LIBRARY_ULPS) * (ULP * call.arithmetic.unit(x.dtype))


def _recomputed(call: Call, x: Estimate, log_total: Tensor, largest: Tensor) -> Tensor:
    """The sigma of exp(x - logsumexp), as flash attention's gradient has it: no division evens it out."""
    sigma = _in_registers(call, x, log_total)
    if not x.is_exact:  # The logit is computed anew too, perhaps in another order.
        of_adding = adding_error(_WIDEST_HEAD, call.arithmetic.precision.working(facts(x.dtype)))
        sigma = sigma + (x.radius / SIGMAS).minimum(x.value.abs() * of_adding)
    growth = (sigma * SIGMAS).expm1()
    return torch.where(largest > 0, largest * growth / SIGMAS, 0)


def _own_errors(call: Call, x: Estimate, dim: Any, log_total: Tensor) -> tuple[Tensor, Tensor]:
    """The sigmas, relative to itself, of each exponential and of their sum."""
    arithmetic, finite = call.arithmetic, x.value.isfinite()
    accumulator = arithmetic.precision.accumulator(facts(x.dtype))
    # The logit less the largest, and the exponential of that, are intermediates.
    kept = storage(arithmetic.precision, x.dtype)
    each = _in_registers(call, x, log_total) + ((x.value - log_total).abs() + 1) * (EVEN * kept.unit)
    each = each.masked_fill(~finite, 0).nan_to_num(0, 0)
    terms = finite.sum(dim, keepdim=True).double()
    total = (each * (x.value - log_total).exp().nan_to_num(0)).sum(dim, keepdim=True)
    lost = terms * (kept.underflow / SIGMAS)
    return each, total + adding_error(terms, accumulator) + lost + EVEN * kept.unit


@decomposition("_softmax")
def _softmax_in_float(x: Any, dim: int, half_to_float: bool) -> Any:
    return x.float().softmax(dim) if half_to_float else NotImplemented


@rule("_softmax")
def _softmax(call: Call) -> Any:
    if not call.args[0].value.numel():
        return NotImplemented
    if call.arithmetic.is_sampling:
        return _sampled_softmax(call, call.args[0], call["dim"])
    x, dim = call.arithmetic.as_exponent(call.args[0], call["dim"]).saturating(), call["dim"]
    value = x.value.softmax(dim)

    def furthest(radius: Tensor) -> Tensor:
        """A probability is largest where its own logit is raised and all the others are lowered."""
        ends = []
        for way in (1, -1):
            others = x.value - way * radius
            total = others.logsumexp(dim, keepdim=True)
            # The share of the others is known only to float64's roundoff.
            share = (-(others - total).expm1() - way * 2.0**-52 * (1 + total.abs())).clamp_min(0)
            ends.append(((x.value + way * radius - total - share.log()).sigmoid() - value).abs())
        return torch.maximum(*ends).nan_to_num(1).masked_fill(x.value == -math.inf, 0)

    by_rounding = None if x.sigma is None else furthest(x.sigma * SIGMAS)
    doubt = None
    if x.doubt is not None:
        doubt = plus(furthest(x.radius), times(by_rounding, -1)).clamp_min(0)  # type: ignore[union-attr]
        doubt = doubt.masked_fill(x.doubt.isinf().any(dim, keepdim=True), math.inf)
    log_total = x.value.logsumexp(dim, keepdim=True)
    each, total = _own_errors(call, x, dim, log_total)
    # An exponential may underflow before it is divided, and the quick one flushes.
    least = max(
        storage(call.arithmetic.precision, x.dtype).underflow,
        call.arithmetic.precision.working(facts(x.dtype)).min_normal,
    )
    recomputed = _recomputed(call, x, log_total, plus(value, by_rounding, doubt))
    own = (value * torch.hypot(each, total)).maximum(recomputed) + value.clamp_max(least) * EVEN
    exact = Estimate(value, x.dtype, times(by_rounding, 1 / SIGMAS), doubt)
    return call.arithmetic.rounded(exact, own, (x,))


def _sampled_softmax(call: Call, x: Estimate, dim: int) -> Estimate:
    def rounded(value: Tensor, own: Error = None) -> Tensor:
        return call.arithmetic.rounded(Estimate(value, x.dtype), own).value

    powers = rounded(rounded(x.value - x.value.amax(dim, keepdim=True)).exp())
    accumulator = call.arithmetic.precision.accumulator(facts(x.dtype))
    total, terms = powers.sum(dim, keepdim=True), (powers > 0).sum(dim, keepdim=True).double()
    value = powers / rounded(total, total * adding_error(terms, accumulator))
    return Estimate(
        rounded(value, _recomputed(call, x, x.value.logsumexp(dim, keepdim=True), value)), x.dtype
    )


@rule("logsumexp")
def _log_of_sum(call: Call) -> Any:
    x = call.arithmetic.as_exponent(call.args[0], call["dim"])
    if call.arithmetic.is_sampling or not x.is_float or not x.value.numel():
        return NotImplemented
    dims = call["dim"] or list(range(x.value.dim()))
    value = x.value.logsumexp(dims, keepdim=True)
    sigma, doubt = deviation(lambda ends: ends.logsumexp(dims, keepdim=True), x, value)
    # The logarithm of the sum is an intermediate before the maximum is added back.
    logarithm = (value - x.value.amax(dims, keepdim=True)).nan_to_num(0)
    own = _own_errors(call, x, dims, value)[1] + logarithm * (
        EVEN * storage(call.arithmetic.precision, x.dtype).unit
    )
    made = call.arithmetic.rounded(Estimate(value, x.dtype, sigma, doubt), own, (x,))
    return made if call["keepdim"] else made.moved(lambda part: part.expand(value.shape).squeeze(dims))


@decomposition("_log_softmax")
def _log_softmax(x: Any, dim: int, half_to_float: bool) -> Any:
    """Most kernels form the logarithm of the sum, maximum and all, so its rounding is allowed."""
    wide = x.to(torch.promote_types(x.dtype, torch.float32))
    return (wide - wide.logsumexp(dim, keepdim=True)).to(wide.dtype if half_to_float else x.dtype)


@rule("logcumsumexp")
def _running_log_of_sum(call: Call) -> Estimate:
    x, value = call.arithmetic.as_exponent(call.args[0]), call.run()
    sigma, doubt = deviation(lambda ends: call.run(self=ends), x, value)
    steps = torch.ones_like(value).cumsum(call["dim"])
    accumulator = call.arithmetic.precision.accumulator(facts(x.dtype))
    # The running value is a logarithm, so each step rounds it, and costs a few ulps of 1.
    size = value.abs().nan_to_num(0, 0).cummax(call["dim"]).values + _LIBRARY_ULPS
    exact = replace(x, value=value, sigma=sigma, doubt=doubt, origin=None)
    return call.arithmetic.rounded(exact, size * adding_error(steps, accumulator), (x,))
