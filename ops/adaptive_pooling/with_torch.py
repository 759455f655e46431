"""Adaptive pooling in float32, along one dimension and then the other."""

from collections.abc import Callable
from typing import Any

import torch

from kernsweep.ops._shared.functions import by_parts
from kernsweep.ops.adaptive_pooling import adaptive_pooling

Window = Callable[[int, int, int], slice]


def window(at: int, size: int, count: int) -> slice:
    return slice(at * size // count, -(-(at + 1) * size // count))


def pooled(x: Any, output: tuple[int, int], mode: str, window: Window = window) -> Any:
    y = x.float()
    for count in reversed(output):
        parts = (y[..., window(at, y.shape[-1], count)] for at in range(count))
        y = torch.stack([one.mean(-1) if mode == "avg" else one.max(-1).values for one in parts], -2)
    return y.to(x.dtype)


@adaptive_pooling.kernel
def forward(x: Any, output: tuple[int, int], mode: str) -> Any:
    return by_parts(lambda x: pooled(x, output, mode), x)
