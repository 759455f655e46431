"""Pooling in onnxruntime: a model of one MaxPool or AveragePool node. It has no backward."""

import math
from typing import Any

import numpy as np

import kernsweep as ks
from kernsweep.ops._shared.libraries.onnx_sessions import run_node, versions
from kernsweep.ops._shared.windows import extent
from kernsweep.ops.pooling.config import PoolingConfig

__all__ = ["forward", "versions"]

_AUTO_PADS = {"same": "SAME_UPPER", "same_lower": "SAME_LOWER", "valid": "VALID"}


# ONNX does not say what MaxPool makes of NaN, and onnxruntime's code paths differ.
@ks.kernel("pooling.forward", nan="any", index_mode="image")
def forward(config: PoolingConfig, x: np.ndarray) -> Any:
    _check_supported(config)
    attributes = {
        "kernel_shape": config.window,
        "strides": config.stride,
        "dilations": config.dilation,
        "ceil_mode": int(config.ceil_mode),
        **_padding(config),
    }
    if config.mode != "max":
        attributes["count_include_pad"] = int(config.mode == "avg_in")
        return run_node("AveragePool", {"x": x}, {"y": x.dtype}, attributes)[0]
    if not config.with_indices:
        return run_node("MaxPool", {"x": x}, {"y": x.dtype}, attributes)[0]
    y, indices = run_node("MaxPool", {"x": x}, {"y": x.dtype, "indices": np.int64}, attributes)
    return y, indices - _plane_starts(x.shape)


def _check_supported(config: PoolingConfig) -> None:
    if min(config.pad_end) < 0:
        raise ks.Unsupported("ONNX has no negative pads")
    pads = zip(config.pad + config.pad_end, config.window * 2, strict=True)
    if config.pad_mode == "explicit" and any(pad >= window for pad, window in pads):
        raise ks.Unsupported("onnxruntime needs pads smaller than the window")
    if 0 in config.input[1:]:
        raise ks.Unsupported("onnxruntime lets only the batch be empty")
    if config.pad_mode.startswith("same") and max(_unreached(config)) > 1:
        raise ks.Unsupported("ONNX's SAME crops both ends where the windows fall short of the input")
    if _is_short_of_one_window(config):
        raise ks.Unsupported("ONNX's shape inference gives an output to a window that does not fit")


def _is_short_of_one_window(config: PoolingConfig) -> bool:
    """By less than a stride, so that ONNX, which divides toward zero, counts one window where none fits."""
    dims = zip(config.output[2:], _unreached(config), config.pad, config.pad_end, strict=True)
    return not config.ceil_mode and any(
        outputs == 0 and left + pad + end > 0 for outputs, left, pad, end in dims
    )


def _unreached(config: PoolingConfig) -> list[int]:
    """In each dimension, the input's size less the span of all the windows."""
    sizes = zip(
        config.input[2:], config.output[2:], config.stride, config.window, config.dilation, strict=True
    )
    return [size - (outputs - 1) * stride - extent(*taps) for size, outputs, stride, *taps in sizes]


def _padding(config: PoolingConfig) -> dict[str, Any]:
    # ONNX defines VALID to round down whatever ceil_mode says, so rounding up is spelled with pads of 0.
    if config.pad_mode == "explicit" or (config.pad_mode == "valid" and config.ceil_mode):
        return {"pads": config.pad + config.pad_end}
    return {"auto_pad": _AUTO_PADS[config.pad_mode]}


def _plane_starts(shape: tuple[int, ...]) -> np.ndarray:
    """ONNX counts indices from the start of the tensor, not of the plane."""
    planes = np.arange(shape[0] * shape[1]).reshape(*shape[:2], *[1] * (len(shape) - 2))
    return planes * math.prod(shape[2:])
