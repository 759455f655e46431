"""The fused residual addition and RMS norm of a transformer's block."""

from typing import Any

import kernsweep as ks


@ks.reference(
    {
        "x": "rows width",
        "residual": "rows width",
        "weight": ks.Input("width", grad=[True, False]),
        "eps": [1e-6, 1e-5],
        "weight_offset": [0.0, 1.0],
    },
    backward=True,
)
def add_rmsnorm(x: Any, residual: Any, weight: Any, eps: float, weight_offset: float) -> Any:
    """the RMS norm of x + residual, and that sum

    The norm is multiplied by weight_offset + weight. Returns the norm, and then the sum.
    """
    import torch

    total = x + residual
    wide = total.float()  # Its squares must not overflow float16.
    normed = wide * torch.rsqrt(wide.square().mean(-1, keepdim=True) + eps)
    return (normed * (weight_offset + weight if weight_offset else weight)).to(x.dtype), total


OP = add_rmsnorm
