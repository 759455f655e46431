"""Reductions in NumPy, in float32 or float64. Shares nothing with the reference."""

import numpy as np

import kernsweep as ks
from kernsweep.ops._shared.implementations import ANY_LAYOUT
from kernsweep.ops.reduce.config import ReduceConfig


@ks.kernel("reduce.forward", takes=ANY_LAYOUT, ties="first")
@np.errstate(all="ignore")
def forward(config: ReduceConfig, x: np.ndarray, y: np.ndarray, indices: np.ndarray | None) -> None:
    x = x.astype(np.float32) if x.itemsize < 4 else x
    x = np.abs(x) if config.mode in ("norm1", "norm_inf") else x
    match config.mode:
        case "sum" | "norm1":
            y[...] = x.sum(config.axes, keepdims=True)
        case "mean":
            y[...] = x.sum(config.axes, keepdims=True) / config.length
        case "product":
            y[...] = x.prod(config.axes, keepdims=True)
        case "norm2":
            y[...] = np.sqrt(np.square(x).sum(config.axes, keepdims=True))
        case "min":
            y[...] = x.min(config.axes, keepdims=True, initial=np.inf)
        case "max":
            y[...] = x.max(config.axes, keepdims=True, initial=-np.inf)
        case "norm_inf":
            y[...] = x.max(config.axes, keepdims=True, initial=0)
    if indices is not None:
        rows = np.moveaxis(x, config.axes, range(-len(config.axes), 0)).reshape(*y.shape, config.length)
        indices[...] = rows.argmin(-1) if config.mode == "min" else rows.argmax(-1)
