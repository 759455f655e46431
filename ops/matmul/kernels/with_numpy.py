"""Matmul in NumPy: a product for each block of scales, in float32, float64 or for int8 in whole numbers."""

from typing import Any

import numpy as np

import kernsweep as ks
from kernsweep.ops.matmul.config import MatmulConfig


@ks.kernel("matmul.forward", promote_every=1)
def forward(
    config: MatmulConfig,
    a: np.ndarray,
    b: np.ndarray,
    c: np.ndarray | None,
    bias: np.ndarray | None,
    scale_a: np.ndarray | None,
    scale_b: np.ndarray | None,
    y: np.ndarray,
) -> None:
    # float64 holds any sum of int8 products, and BLAS has no integers.
    work: Any = np.float64 if config.dtype in ("float64", "int8") else np.float32
    a, b = a.astype(work), b.astype(work)
    if scale_a is None or scale_b is None:
        total = a @ b
    elif config.scaling == "block":
        total, column_blocks = np.zeros(y.shape, work), np.arange(config.n) // config.block
        for number, start in enumerate(range(0, config.k, config.block)):
            part = a[..., start : start + config.block] @ b[..., start : start + config.block, :]
            total += part * scale_a[..., number, None] * scale_b[..., number : number + 1, column_blocks]
    else:
        total = a @ b * scale_a * scale_b
    total *= config.alpha
    if c is not None:
        total += config.beta * c.astype(work)
    if bias is not None:
        total += bias.astype(work)
    y[...] = total
