"""Planted faults and correct variants of the fused addition and RMS norm."""

from collections.abc import Callable
from typing import Any

import torch

from kernsweep.harness.opkit import Planter
from kernsweep.ops._shared.functions import as_if, narrow_sum, strides_ignored, upstream, zero_from
from kernsweep.ops.add_rmsnorm import add_rmsnorm, with_torch

plant = Planter(add_rmsnorm)


def _with_sum(
    add: Callable[[Any], Any], x: Any, residual: Any, weight: Any, eps: float, offset: float
) -> Any:
    """`add` sums each row of squares. The norm is rounded before the weight meets it."""
    total = x + residual
    wide = total.float()
    normed = wide / (add(wide.square()).view(-1, 1) / x.shape[1] + eps).sqrt()
    return normed.to(x.dtype) * (weight + offset), total


@plant.fault("tail", lambda config: config.width > 1024)
def last_square_lost(*given: Any) -> Any:
    """In a long row, leaves the last element out of the sum of squares."""
    return _with_sum(lambda squares: squares[:, :-1].sum(1), *given)


@plant.fault("narrow-accumulator", lambda config: config.dtype == "bfloat16" and config.width > 1024)
def sum_in_bfloat16(*given: Any) -> Any:
    """Each of 32 lanes adds its squares in bfloat16."""
    return _with_sum(lambda squares: narrow_sum(squares, torch.bfloat16), *given)


@plant.fault("nan-inf", lambda config: config.dtype == "float16")
def squares_in_float16(*given: Any) -> Any:
    """Rounds each square to float16, which overflows from 256 on."""
    return _with_sum(lambda squares: as_if(squares, squares.half().float()).sum(1), *given)


@plant.fault("formula")
def gradient_skips_the_mean_square(*given: Any) -> Any:
    """Backward takes the mean square for a constant."""
    return _with_sum(lambda squares: squares.detach().sum(1), *given)


@plant.fault("optional-argument", lambda config: config.eps != 1e-6)
def eps_is_fixed(x: Any, residual: Any, weight: Any, eps: float, offset: float) -> Any:
    """Always adds 1e-6."""
    return add_rmsnorm(x, residual, weight, 1e-6, offset)


@plant.fault("optional-argument", lambda config: config.weight_offset)
def gradient_lacks_the_offset(x: Any, residual: Any, weight: Any, eps: float, offset: float) -> Any:
    """Backward multiplies by the weight, and not by 1 + weight."""
    return list(map(as_if, *(add_rmsnorm(x, residual, weight, eps, one) for one in (0, offset))))


@plant.fault("optional-argument", lambda config: not config.weight_grad)
def frozen_weight_left_out(x: Any, residual: Any, weight: Any, *rest: Any) -> Any:
    """Saves the weight for backward only if that needs a gradient, and else takes ones."""
    saved = weight if weight.requires_grad else torch.ones_like(weight)
    return list(map(as_if, *(add_rmsnorm(x, residual, one, *rest) for one in (saved, weight))))


@plant.fault("upstream-gradient")
def gradient_of_the_sum_lost(*given: Any) -> Any:
    """Backward ignores the gradient of the second result."""
    normed, total = add_rmsnorm(*given)
    return normed, total.detach() + 0 * total


@plant.fault("size-threshold", lambda config: config.rows > 1024 and config.weight_grad)
def weight_gradient_of_1024_rows(x: Any, residual: Any, weight: Any, *rest: Any) -> Any:
    """Has room for 1024 partial sums of the weight's gradient."""
    return add_rmsnorm(
        x, residual, upstream(weight.expand(x.shape), lambda dw: zero_from(dw, 1024, 0)), *rest
    )


@plant.fault("narrow-accumulator", lambda config: config.rows > 8192 and config.dtype == "bfloat16")
def weight_gradient_in_bfloat16(x: Any, residual: Any, weight: Any, *rest: Any) -> Any:
    """Each of 32 blocks adds its rows' part of the weight's gradient in bfloat16."""
    rows = upstream(
        weight.float().expand(x.shape), lambda dw: narrow_sum(dw.T, x.dtype).T.expand_as(dw) / len(dw)
    )
    return add_rmsnorm(x, residual, rows, *rest)


@plant.fault("layout", lambda config: config.layout == "transposed")
def transposed_input(x: Any, residual: Any, *rest: Any) -> Any:
    """Takes the elements of a row to be next to each other."""
    return add_rmsnorm(strides_ignored(x), strides_ignored(residual), *rest)


@plant.variant()
def rounds_after_the_weight(*given: Any) -> Any:
    """As Gemma does, and it norms the sum before that is rounded."""
    return with_torch.forward(*given)


@plant.variant(overwrites=["x", "residual"])
def in_place_and_rounds_before_the_weight(x: Any, residual: Any, *rest: Any) -> Any:
    """As Llama does, and it leaves its results in x and residual."""
    normed, total = _with_sum(lambda squares: squares.sum(1), x, residual, *rest)
    return x.copy_(normed), residual.copy_(total)
