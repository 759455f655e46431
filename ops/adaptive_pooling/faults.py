"""Planted faults and correct variants of adaptive pooling."""

from typing import Any

import torch

from kernsweep.harness.opkit import Planter
from kernsweep.ops._shared.functions import (
    as_if,
    is_strided,
    narrow_sum,
    strides_ignored,
    upstream,
    zero_from,
)
from kernsweep.ops.adaptive_pooling import adaptive_pooling
from kernsweep.ops.adaptive_pooling.with_torch import pooled, window

plant = Planter(adaptive_pooling)


def _is_max(config: Any) -> bool:
    return bool(config.mode == "max")


@plant.fault("layout", lambda config: _is_max(config) and config.layout == "channels_last")
def output_written_channels_first(*given: Any) -> Any:
    """Writes a channels-last result in channels-first order."""
    y = pooled(*given)
    return as_if(y, y.reshape(y.permute(0, 2, 3, 1).shape).permute(0, 3, 1, 2))


@plant.fault("upstream-gradient", is_strided)
def gradient_taken_as_dense(*given: Any) -> Any:
    """Ignores the strides of the result's gradient."""
    return upstream(pooled(*given), strides_ignored)


@plant.fault("geometry")
def windows_never_overlap(x: Any, output: Any, mode: str) -> Any:
    """Rounds a window's end down."""
    return pooled(
        x, output, mode, lambda at, n, m: slice(at * n // m, max((at + 1) * n // m, at * n // m + 1))
    )


@plant.fault("geometry")
def windows_of_one_size(x: Any, output: Any, mode: str) -> Any:
    """Pools with a fixed window and stride, which is right only where the output divides the input."""
    return pooled(x, output, mode, lambda at, n, m: slice(at * (n // m), n - (m - 1 - at) * (n // m)))


@plant.fault("geometry", lambda config: config.width > 32)
def end_in_floating_point(x: Any, output: Any, mode: str) -> Any:
    """Multiplies by a rounded ratio, so that a window which ends on a whole number may take one more."""

    def rounded(at: int, size: int, count: int) -> slice:
        return slice(window(at, size, count).start, int((torch.tensor(size / count) * (at + 1)).ceil()))

    return pooled(x, output, mode, rounded)


@plant.fault("max-init", lambda config: _is_max(config) and not config.x_grad)
def maximum_starts_at_the_lowest_number(x: Any, *rest: Any) -> Any:
    """A window that holds only -inf gives a finite number."""
    return pooled(x, *rest).clamp_min(torch.finfo(x.dtype).min)


@plant.fault("ties", lambda config: _is_max(config) and config.x_grad)
def every_maximum_gets_the_gradient(x: Any, output: Any, mode: str) -> Any:
    """Backward finds the winners by comparing with the result, and gives each the whole amount."""
    rows, columns = ([window(at, n, m) for at in range(m)] for n, m in zip(x.shape[2:], output, strict=True))
    parts = (x[:, :, down, across].flatten(2) for down in rows for across in columns)
    sums = [(one * (one == one.amax(2, keepdim=True))).sum(2) for one in parts]
    return as_if(torch.stack(sums, 2).unflatten(2, output), pooled(x, output, mode))


@plant.fault("nan-inf", lambda config: _is_max(config) and not config.x_grad)
def maximum_drops_nan(x: Any, *rest: Any) -> Any:
    """Compares with fmax."""
    return pooled(x.masked_fill(x.isnan(), -torch.inf), *rest)


@plant.fault(
    "narrow-accumulator",
    lambda config: (config.mode, config.output, config.dtype) == ("avg", "1x1", "float16"),
)
def sum_in_float16(x: Any, *_: Any) -> Any:
    """Each of 32 lanes adds its part of a plane in float16."""
    return (narrow_sum(x.float().flatten(2), x.dtype)[..., None] / x[0, 0].numel()).to(x.dtype)


@plant.fault(
    "divisor",
    lambda config: (
        config.mode == "avg" and config.height * config.width > 4096 and config.dtype == "bfloat16"
    ),
)
def gradient_of_large_windows_too_large(*given: Any) -> Any:
    """Backward divides by a window's size less a tenth."""
    return upstream(pooled(*given), lambda dy: dy / 0.9 if dy[0, 0].numel() > 1 else dy)


@plant.fault("tail", lambda config: config.channels > 32)
def last_channels_lost(x: Any, *rest: Any) -> Any:
    """Covers whole groups of 32 channels."""
    return zero_from(pooled(x, *rest), x.shape[1] // 32 * 32, 1)


@plant.fault("overlap-or-race", lambda config: config.mode == "avg" and config.x_grad)
def gradients_overwrite(x: Any, output: Any, mode: str) -> Any:
    """Where two windows share a column, its gradient is the second one's alone."""
    width, count, columns = x.shape[3], output[1], []
    for at in range(count):
        is_shared = torch.arange(width, device=x.device) >= window(at + 1, width, count).start
        columns.append(pooled(torch.where(is_shared, x.detach(), x), output, mode)[..., at])
    return torch.stack(columns, -1)


@plant.variant()
def one_dimension_at_a_time(*given: Any) -> Any:
    """In float32."""
    return pooled(*given)


@plant.variant()
def last_of_equal_maxima(x: Any, *rest: Any) -> Any:
    """PyTorch's own kernels, on the mirror image."""
    return adaptive_pooling(x.float().flip(2, 3), *rest).flip(2, 3).to(x.dtype)
