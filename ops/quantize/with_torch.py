"""Quantising by max pooling, reciprocals, and the bits of the exponent."""

from typing import Any

import torch
import torch.nn.functional as F

from kernsweep.ops._shared.functions import by_parts
from kernsweep.ops.quantize import quantize


def scaled(
    x: Any, scale: Any, scaling: str, out_dtype: str, block: int, power_of_two: bool, floor: float
) -> Any:
    """x over its scales, in float32 and not yet saturated; and the scales."""
    if scaling == "static":
        return x.float() * scale.reciprocal(), None
    down = min(len(x), {"tensor": len(x), "block": block}.get(scaling, 1))
    across = min(x.shape[1], block) if scaling in ("group", "block") else x.shape[1]
    peaks = F.max_pool2d(x.float().abs().contiguous()[None], (down, across), ceil_mode=True)[0]
    scales = peaks.clamp_min(floor) * (1 / torch.finfo(getattr(torch, out_dtype)).max)
    if power_of_two:
        scales = ((scales.view(torch.int32) + 0x7FFFFF) & 0x7F800000).view(torch.float32)
    factors = scales.reciprocal().repeat_interleave(down, 0).repeat_interleave(across, 1)
    return x.float() * factors[: len(x), : x.shape[1]], scales


def saturated(wide: Any, out_dtype: str) -> Any:
    limits = torch.finfo(dtype := getattr(torch, out_dtype))
    return wide.clamp(limits.min, limits.max).to(dtype)


@quantize.kernel
def forward(x: Any, scale: Any, scaling: str, out_dtype: str, *rest: Any) -> Any:
    def quantized(x: Any) -> Any:
        wide, scales = scaled(x, scale, scaling, out_dtype, *rest)
        return saturated(wide, out_dtype), scales

    return by_parts(quantized, x) if scaling in ("row", "group") else quantized(x)
