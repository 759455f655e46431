"""Sums, in any order: reductions, scans, and terms that are scattered and added."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from kernsweep.harness.deriving.arithmetic import EVEN, Arithmetic, storage
from kernsweep.harness.deriving.estimate import (
    SIGMAS,
    Error,
    Estimate,
    Factors,
    dense,
    deviation,
    facts,
    plus,
    times,
)
from kernsweep.harness.deriving.problem import Tensor
from kernsweep.harness.deriving.rules.moves import by_unsure_indices, data_of, move, on_data
from kernsweep.harness.deriving.rules.table import Call, decomposition, rule
from kernsweep.harness.model.dtypes import DTYPES, DType

_DOUBLE = DTYPES["float64"]
_REDUCTIONS = ("sum", "mean", "cumsum")
# PyTorch adds these up in the tensor itself, as a kernel with atomics does.
_SCATTERED = """scatter_add index_add embedding_dense_backward unfold_backward col2im
    reflection_pad1d_backward reflection_pad2d_backward reflection_pad3d_backward
    replication_pad1d_backward replication_pad2d_backward replication_pad3d_backward
    upsample_nearest1d_backward upsample_nearest2d_backward upsample_nearest3d_backward
    _upsample_nearest_exact1d_backward _upsample_nearest_exact2d_backward
    _upsample_nearest_exact3d_backward"""

Adder = Callable[[Callable[[Estimate], Tensor]], Tensor]
"""Adds up, as the operation does, whatever the function given makes of each input."""


@dataclass(frozen=True)
class Summed:
    terms: int
    accumulator: DType


def adding_error(terms: Any, accumulator: DType) -> Any:
    """The sigma of adding this many terms, for partial sums of size 1.

    Each addition errs by at most a roundoff. The first part lets them all err the same way, as they do for
    equal terms and in tensor cores, which truncate. The second is for short sums, whose partial sums may
    pass their usual size.
    """
    return (terms / SIGMAS + terms**0.5 / 2) * (accumulator.roundoff + _DOUBLE.roundoff)


def summing_error(
    arithmetic: Arithmetic, dtype: Any, accumulator: DType, total: Tensor, squares: Tensor, terms: Tensor
) -> tuple[Tensor, Tensor]:
    """The own and inner sigmas that a sum adds, from its terms' squares and the count of nonzero terms.

    Partial sums are about as large as the total where the terms share a sign, and as the root of their
    squares where they do not.
    """
    # A square may underflow in float64.
    spread = (squares + terms * _DOUBLE.min_normal).sqrt_()
    own = (total.abs() + spread).mul_(adding_error((terms - 1).clamp_min_(0), accumulator))
    # Each term is an intermediate too: a kernel may round it, or fold a scale into it first.
    kept = storage(arithmetic.precision, dtype)
    unit, underflow = (0.0, 0.0) if arithmetic.precision.strict else (kept.unit, kept.underflow)
    least = accumulator.min_normal if arithmetic.precision.flush_subnormals else accumulator.min_subnormal
    own.add_(spread, alpha=EVEN * accumulator.roundoff).add_(terms, alpha=least / SIGMAS)
    root = terms.sqrt()
    inner = torch.minimum(spread, root * underflow).maximum(spread * unit).mul_(EVEN)
    # The terms' magnitudes add up to at most this, and some order reaches half of that.
    return own.masked_fill_(spread.mul_(root) > accumulator.max, math.inf), inner


def handed_on(squared: Tensor, alike: Tensor, in_proportion: Tensor) -> Tensor:
    """The sigma that one factor's errors give a sum of products: the largest of three accounts of them.

    They may be independent; all alike, as when a mean was subtracted; or alike in proportion, as after a
    common factor. The worst case of all signs would grow by the root of the length at every such sum.
    """
    return squared.clamp_min(0).sqrt_().maximum(alike.abs()).maximum(in_proportion.abs())


def _of_products(add: Adder, x: Estimate) -> Error:
    (first, second), signs = x.origin.values, x.value.sign()

    def share(errors: Tensor, other: Tensor) -> Tensor:
        squared = add(lambda _: errors.square() + errors.sign() * _DOUBLE.min_normal)
        return handed_on(squared, add(lambda _: errors.copysign(other)), add(lambda _: errors * signs))

    if x.sigma is None or x.origin.second_sigma is None:
        return None if x.sigma is None else share(x.sigma, second)
    # The product's own rounding is counted with the first factor.
    of_second = (x.origin.second_sigma * first.abs()).nan_to_num(0, 0).minimum(x.sigma)
    return share(x.sigma - of_second, second) + share(of_second, first)


def _added(
    call: Call, add: Adder, inputs: Sequence[Estimate], dtype: Any, accumulator: DType, divisor: int = 1
) -> Estimate:
    def errors(name: str) -> Error:
        # The deviations are added as they are: the terms' errors may all be one, as after a broadcast.
        is_exact = all(getattr(x, name) is None for x in inputs)
        return None if is_exact else add(lambda x: dense(getattr(x, name), x.value))

    is_dot_product = isinstance(inputs[0].origin, Factors) and call.name in _REDUCTIONS
    sigma = _of_products(add, inputs[0]) if is_dot_product else errors("sigma")
    value = add(lambda x: x.value.double())
    squares, terms = add(lambda x: x.value.double().square()), add(lambda x: (x.value != 0).double())
    added = summing_error(call.arithmetic, dtype, accumulator, value, squares, terms)
    doubt = plus(errors("doubt"), by_unsure_indices(call, value))
    if doubt is not None:
        doubt = doubt * (
            1 + SIGMAS * adding_error(add(lambda x: (x.radius > 0).double()) + terms, accumulator)
        )
    parts = [value, sigma, doubt, *added]
    value, sigma, doubt, own, inner = (
        parts if divisor == 1 else (None if one is None else one / divisor for one in parts)
    )
    return call.arithmetic.rounded(Estimate(value, dtype, sigma, doubt), own, inputs, inner)


def _counted(call: Call, add: Adder) -> Estimate:
    value = call.run()
    is_exact = all(x.is_exact for x in call.inputs)
    return Estimate(
        value,
        value.dtype,
        None,
        None if is_exact else plus(add(lambda x: x.radius), by_unsure_indices(call, value)),
    )


@rule(" ".join(_REDUCTIONS))
def _reduce(call: Call) -> Any:
    x = call.args[0]
    dtype = call["dtype"] or x.dtype

    def add(part: Callable[[Estimate], Tensor]) -> Tensor:
        return (
            part(x).cumsum(call["dim"])
            if call.name == "cumsum"
            else part(x).sum(call["dim"], bool(call["keepdim"]))
        )

    if not dtype.is_floating_point:
        return _counted(call, add)
    count = (
        math.prod(x.value.shape[dim] for dim in call["dim"])
        if call.name == "mean" and call["dim"] and x.value.dim()
        else x.value.numel()
    )
    accumulator = call.arithmetic.precision.accumulator(facts(dtype))
    return _added(call, add, [x], dtype, accumulator, count if call.name == "mean" else 1)


@decomposition("index_add")
def _scaled_index_add(x: Any, dim: int, index: Any, source: Any, alpha: Any = 1) -> Any:
    return NotImplemented if alpha == 1 else x.index_add(dim, index, source * alpha)


@rule(f"{_SCATTERED} index_put")
def _scatter_and_add(call: Call) -> Any:
    if call.name == "index_put" and not call["accumulate"]:
        return move(call)
    inputs = data_of(call)[: 1 if call.name.endswith("backward") else None]
    dtype = inputs[0].dtype

    def add(part: Callable[[Estimate], Tensor]) -> Tensor:
        return on_data(call, part)

    if not dtype.is_floating_point:
        return _counted(call, add)
    precision = call.arithmetic.precision
    types = (*precision.stored(facts(dtype)), precision.accumulator(facts(dtype)))
    return _added(call, add, inputs, dtype, max(types, key=lambda one: one.roundoff))


@decomposition("scatter_reduce")
def _scatter_sum(x: Any, dim: int, index: Any, source: Any, reduce: str, include_self: bool = True) -> Any:
    if reduce not in ("sum", "mean"):
        return NotImplemented
    total = (x if include_self else x.scatter(dim, index, 0)).scatter_add(dim, index, source)
    if reduce == "sum":
        return total
    counts = (
        torch.full(x.shape, int(include_self)).scatter_add(dim, index, torch.ones_like(index)).clamp_min(1)
    )
    return total / counts if x.is_floating_point() else total // counts


@rule("scatter_reduce")
def _scatter_extreme(call: Call) -> Any:
    if call["reduce"] == "prod":
        return NotImplemented
    value, target, source = call.run(), call["self"], call["src"]
    by_target = (
        deviation(lambda ends: call.run(self=ends), target, value) if target.is_float else (None, None)
    )
    by_source = deviation(lambda ends: call.run(src=ends), source, value) if source.is_float else (None, None)
    sigma, doubt = map(plus, by_target, by_source)
    return Estimate(value, target.dtype, sigma, plus(doubt, by_unsure_indices(call, value)))


@rule("prod cumprod")
def _product(call: Call) -> Any:
    x = call.args[0]
    dtype = call["dtype"] or x.dtype
    if not dtype.is_floating_point:
        return NotImplemented
    x = call.promoted(x, dtype)

    def multiply(factors: Tensor) -> Tensor:
        return call.run(self=factors, dtype=None)

    value, size = multiply(x.value), x.value.abs()
    sigma, doubt = deviation(
        lambda ends: multiply(ends.maximum(size)), Estimate(size, dtype, x.sigma, x.doubt), value.abs()
    )
    accumulator = call.arithmetic.precision.accumulator(facts(dtype))
    factors = x.value.shape[call["dim"]] if call["dim"] is not None and x.value.dim() else x.value.numel()
    # Some order multiplies the large factors first and overflows; another the small, and loses a subnormal.
    largest = multiply((size + x.radius).clamp_min(1))
    kept = storage(call.arithmetic.precision, dtype)
    own = plus(
        value.abs() * adding_error(factors, accumulator), times(largest, factors * accumulator.min_normal)
    )
    own = dense(own, value).masked_fill(largest > max(accumulator.max, kept.overflow), math.inf)
    return call.arithmetic.rounded(Estimate(value, dtype, sigma, doubt), own, [x])
