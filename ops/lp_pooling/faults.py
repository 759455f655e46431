"""Planted faults and correct variants of Lp pooling."""

from typing import Any

import torch
import torch.nn.functional as F

from kernsweep.harness.opkit import Planter
from kernsweep.ops._shared.functions import as_if, is_strided, strides_ignored, upstream, zero_from
from kernsweep.ops.lp_pooling import lp_pooling, with_torch
from kernsweep.ops.lp_pooling.with_torch import windows

plant = Planter(lp_pooling)


@plant.fault("formula", lambda config: config.p == 1)
def signs_kept(x: Any, p: float, *rest: Any) -> Any:
    """Sums the powers of x, and not of its absolute value."""
    return windows(x, *rest).sum(-1).to(x.dtype)


@plant.fault("optional-argument")
def gradient_is_for_p_of_two(x: Any, p: float, *rest: Any) -> Any:
    """Backward ignores p."""
    return as_if(lp_pooling(x, 2, *rest), lp_pooling(x, p, *rest))


@plant.fault("degenerate", lambda config: config.p == 2)
def gradient_of_zeros_is_nan(x: Any, p: float, *rest: Any) -> Any:
    """Divides by the norm of a window of zeros."""
    return windows(x, *rest).square().sum(-1).sqrt().to(x.dtype)


@plant.fault("nan-inf", lambda config: config.dtype == "float16")
def powers_in_float16(x: Any, p: float, *rest: Any) -> Any:
    """The sum of the powers overflows."""
    total = windows(x.detach().abs() ** p, *rest).sum(-1).half()
    return lp_pooling(x, p, *rest).masked_fill(total.isinf(), torch.inf)


@plant.fault("ceil-divisor", lambda config: config.ceil_mode and config.pad == "0x0")
def overhang_scaled_up(x: Any, p: float, *rest: Any) -> Any:
    """Multiplies the mean of what is inside by the size of a whole window."""
    return (lp_pooling(x, p, *rest) / windows(torch.ones_like(x), *rest).mean(-1) ** (1 / p)).to(x.dtype)


@plant.fault("ceil-last-window", lambda config: config.ceil_mode)
def window_in_the_padding(x: Any, p: float, window: Any, stride: Any, pad: Any, ceil_mode: bool) -> Any:
    """Keeps a last window that starts past the input."""
    y = lp_pooling(x, p, window, stride, pad, ceil_mode)
    return F.pad(y, (0, -(-(x.shape[3] + 2 * pad[1] - window[1]) // stride[1]) + 1 - y.shape[3]))


@plant.fault("padding", lambda config: config.pad != "0x0")
def edge_repeated(x: Any, p: float, window: Any, stride: Any, pad: Any, ceil_mode: bool) -> Any:
    """Clamps a position in the padding to the edge."""
    height, width = lp_pooling(x, p, window, stride, pad, ceil_mode).shape[2:]
    padded = F.pad(x, (pad[1], pad[1], pad[0], pad[0]), "replicate")
    return lp_pooling(padded, p, window, stride, (0, 0), ceil_mode)[..., :height, :width]


@plant.fault("overlap-or-race")
def gradients_overwrite(x: Any, p: float, window: Any, stride: Any, *rest: Any) -> Any:
    """Where windows share a row, its gradient is the later one's alone."""
    taps = windows(x, window, stride, *rest)
    is_shared = torch.arange(taps.shape[-1], device=x.device) // window[1] >= stride[0]
    return torch.where(is_shared, taps.detach(), taps).norm(p, -1).to(x.dtype)


@plant.fault("tail", lambda config: config.channels > 32)
def last_channels_lost(x: Any, *rest: Any) -> Any:
    """Covers whole groups of 32 channels."""
    return zero_from(lp_pooling(x, *rest), x.shape[1] // 32 * 32, 1)


@plant.fault("layout", is_strided)
def gradient_taken_as_dense(*given: Any) -> Any:
    """Ignores the strides of the result's gradient."""
    return upstream(lp_pooling(*given), strides_ignored)


@plant.variant()
def norm_of_each_window(*given: Any) -> Any:
    """In float32."""
    return with_torch.forward(*given)


@plant.variant()
def scaled_by_the_largest(x: Any, p: float, *rest: Any) -> Any:
    """Divides each window by its largest element first, as hypot does."""
    taps = windows(x, *rest)
    top = taps.detach().abs().amax(-1).clamp_min(1e-30)
    return ((taps / top[..., None]).norm(p, -1) * top).to(x.dtype)
