"""Matrix products and convolutions: sums of products of two inputs' elements."""

import math
from collections.abc import Callable
from typing import Any

import torch

from kernsweep.harness.deriving.arithmetic import EVEN, storage
from kernsweep.harness.deriving.estimate import SIGMAS, Error, Estimate, facts, plus, through, times
from kernsweep.harness.deriving.problem import Tensor
from kernsweep.harness.deriving.rules.sums import Summed, adding_error, handed_on, summing_error
from kernsweep.harness.deriving.rules.table import Call, decomposition, rule

# TF32 keeps 10 bits of fraction, and Triton truncates both operands to them. So a product errs by up to
# 2^-9, with a deviation under 2^-10 and a mean that may reach 2^-9 of the total.
_TF32_SPREAD, _TF32_BIAS = 2.0**-10, 2.0**-9

# A slice of a split sum has a tile's terms at least. Rounding a running total after each of 16 slices gives
# twice the deviation that one rounding at its largest does.
_SHORTEST_SLICE, _SLICES, _OF_SLICES = 64, 16, 2.0

Product = Callable[[Tensor, Tensor], Tensor]


def _handed_on(product: Product, x: Estimate, other: Tensor, other_squared: Tensor) -> Error:
    if x.sigma is None:
        return None
    squared = product(x.sigma.square(), other_squared)
    return handed_on(squared, product(x.sigma, other), product(x.sigma * x.value.sign(), other))


def _of_slices(call: Call, a: Tensor, b: Tensor, dtype: Any, spread: Tensor) -> Error:
    """The sigma of splitting a long sum into slices that are kept in 16 bits, as PyTorch lets cuBLAS do.

    It counts only as far as a stretch outgrows the usual size of partial sums, as where the data drifts.
    """
    arithmetic, count = call.arithmetic, min(a.shape[-1] // _SHORTEST_SLICE, _SLICES)
    kept = storage(arithmetic.precision, arithmetic.widened_from or dtype)
    if count < 2 or all(one.itemsize > 2 for one in kept.types):
        return None
    total, lowest, highest = (torch.zeros_like(spread) for _ in range(3))
    for left, right in zip(a.tensor_split(count, -1), b.tensor_split(count, -2), strict=True):
        total += left @ right
        lowest, highest = lowest.minimum(total), highest.maximum(total)
    stretch = (highest - lowest).nan_to_num_(0, 0)
    sigma = (stretch - total.abs() - spread).nan_to_num_(0, 0).clamp_min_(0) * (_OF_SLICES * EVEN * kept.unit)
    return sigma.masked_fill_(stretch + spread > kept.overflow, math.inf)


def _multiplied(
    call: Call, product: Product, a: Estimate, b: Estimate, length: int, dtype: Any = None
) -> Estimate:
    arithmetic, dtype = call.arithmetic, dtype or a.dtype
    value, squares = product(a.value, b.value), (a.value.square(), b.value.square())
    # Each error meets the other factor's error too.
    reach = squares[1] if b.sigma is None else squares[1] + b.sigma.square() * SIGMAS
    sigma = plus(
        _handed_on(product, a, b.value, reach), _handed_on(lambda y, x: product(x, y), b, a.value, squares[0])
    )
    doubt = plus(
        through(lambda doubt: product(doubt, b.value.abs() + b.radius), a.doubt),
        through(lambda doubt: product(a.value.abs() + a.radius, doubt), b.doubt),
    )
    squared = product(*squares).clamp_min_(0)
    terms = product((a.value != 0).double(), (b.value != 0).double()).round_().clamp_min_(0)
    accumulator = arithmetic.precision.accumulator(facts(dtype))
    doubt = times(
        doubt, 1 + SIGMAS * adding_error(length, accumulator) + _TF32_BIAS * arithmetic.precision.tf32
    )
    inner: Error
    own, inner = summing_error(arithmetic, a.dtype, accumulator, value, squared, terms)
    if product is torch.matmul:
        inner = plus(inner, _of_slices(call, a.value, b.value, dtype, squared.sqrt()))
    if arithmetic.precision.tf32 and a.dtype == torch.float32:
        own += squared.sqrt() * _TF32_SPREAD + value.abs() * (_TF32_BIAS / SIGMAS)
    return arithmetic.rounded(
        Estimate(value, dtype, sigma, doubt, Summed(length, accumulator)), own, (a, b), inner
    )


@rule("mm bmm")
def _matrix_product(call: Call) -> Any:
    a, b = call.args[:2]
    if not a.is_float:
        return NotImplemented
    return _multiplied(call, torch.matmul, a, b, a.value.shape[-1], call["out_dtype"])


decomposition("mv")(lambda matrix, vector: matrix.mm(vector[:, None])[:, 0])
decomposition("dot vdot")(lambda a, b: a[None].mm(b[:, None])[0, 0])


@decomposition("convolution")
def _convolution_and_bias(x: Any, weight: Any, bias: Any, *geometry: Any) -> Any:
    if bias is None:
        return NotImplemented
    return torch.convolution(x, weight, None, *geometry) + bias.view(-1, *[1] * (x.dim() - 2))


@rule("convolution")
def _convolution(call: Call) -> Any:
    x, weight = call.args[:2]
    if not x.is_float:
        return NotImplemented
    length = weight.value.numel() // max(weight.value.shape[int(call["transposed"])], 1)
    return _multiplied(call, lambda a, b: call.run(input=a, weight=b), x, weight, length)


@decomposition("convolution_backward")
def _gradients_and_bias(dy: Any, x: Any, weight: Any, bias_sizes: Any, *rest: Any) -> Any:
    *geometry, wanted = rest
    if not wanted[2]:
        return NotImplemented
    dx, dw, _ = torch.ops.aten.convolution_backward(dy, x, weight, None, *geometry, [*wanted[:2], False])
    return dx, dw, dy.sum([0, *range(2, dy.dim())])


@rule("convolution_backward")
def _convolution_gradients(call: Call) -> Any:
    dy, x, weight = call.args[:3]

    def gradient(place: int, name: str, other: Estimate) -> Estimate | None:
        mask = [place == 0, place == 1, False]

        def product(a: Tensor, b: Tensor) -> Tensor:
            return call.run(grad_output=a, output_mask=mask, **{name: b})[place]

        length = (dy if place else weight).value.numel() // max((dy if place else x).value.shape[1], 1)
        return _multiplied(call, product, dy, other, length) if call["output_mask"][place] else None

    return gradient(0, "weight", weight), gradient(1, "input", x), None
