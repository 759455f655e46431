"""Lp pooling in float32, as the norm of each window's own copy of its elements."""

from typing import Any

import torch

from kernsweep.ops._shared.functions import by_parts
from kernsweep.ops.lp_pooling import Pair, lp_pooling


def windows(x: Any, window: Pair, stride: Pair, pad: Pair, ceil_mode: bool, filler: float = 0) -> Any:
    """In float32, along a new last dimension."""
    y = torch.nn.functional.pad(
        x.float(), (pad[1], window[1] + stride[1], pad[0], window[0] + stride[0]), value=filler
    )
    for dim, size, taps, step, edge in zip((2, 3), x.shape[2:], window, stride, pad, strict=True):
        count = (size + 2 * edge - taps + (step - 1 if ceil_mode else 0)) // step + 1
        count -= (count - 1) * step >= size + edge
        y = y.unfold(dim, taps, step).narrow(dim, 0, count)
    return y.flatten(-2)


@lp_pooling.kernel
def forward(x: Any, p: float, window: Pair, stride: Pair, pad: Pair, ceil_mode: bool) -> Any:
    def norms(x: Any) -> Any:
        return torch.linalg.vector_norm(windows(x, window, stride, pad, ceil_mode), p, -1).to(x.dtype)

    return by_parts(norms, x)
