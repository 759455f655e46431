"""Lp pooling."""

from typing import Any

import kernsweep as ks

Pair = tuple[int, int]


@ks.reference(
    {
        "x": "batch channels height width",
        "p": [2.0, 1.0, 3.0],
        "window": [(3, 2), (2, 2), (5, 7)],
        "stride": [(2, 1), (2, 2), (4, 3)],
        "pad": [(0, 0), (1, 1)],
        "ceil_mode": [False, True],
    },
    layout=["contiguous", "channels_last", "padded", "offset", "mixed"],
    backward=True,
)
def lp_pooling(x: Any, p: float, window: Pair, stride: Pair, pad: Pair, ceil_mode: bool) -> Any:
    """the p-norm of each window

    Padding, and what ceil_mode lets hang over the edge, add nothing. A window of zeros has no gradient.
    """
    import torch

    powers = x.float().abs() ** p  # They must not overflow float16.
    total = torch.nn.functional.avg_pool2d(powers, window, stride, pad, ceil_mode, divisor_override=1)
    is_zero = total == 0
    return (total.masked_fill(is_zero, 1) ** (1 / p)).masked_fill(is_zero, 0).to(x.dtype)


OP = lp_pooling
