"""Convolution in onnxruntime: a model of one Conv node, with its weights stored in it. It has no backward."""

from typing import Any

import numpy as np

import kernsweep as ks
from kernsweep.ops._shared.libraries.onnx_sessions import run_node, versions
from kernsweep.ops.convolution.config import ConvolutionConfig

__all__ = ["forward", "versions"]

_AUTO_PADS = {"same": "SAME_UPPER", "same_lower": "SAME_LOWER", "valid": "VALID"}


@ks.kernel("convolution.forward")
def forward(config: ConvolutionConfig, x: np.ndarray, weight: np.ndarray, bias: Any) -> Any:
    if min(config.pad_end) < 0:
        raise ks.Unsupported("ONNX has no negative pads")
    if config.pad_mode.startswith("same") and max(config.dilation) > 1:
        raise ks.Unsupported("onnxruntime's Conv says that it supports no dilation with SAME padding")
    if 0 in config.output[2:]:
        raise ks.Unsupported("onnxruntime's Conv needs room for one window")
    explicit = config.pad_mode == "explicit"
    attributes = {
        "kernel_shape": config.window,
        "strides": config.stride,
        "dilations": config.dilation,
        "group": config.groups,
        **({"pads": config.pad + config.pad_end} if explicit else {"auto_pad": _AUTO_PADS[config.pad_mode]}),
    }
    stored = {"weight": weight} if bias is None else {"weight": weight, "bias": bias}
    return run_node("Conv", {"x": x, **stored}, {"y": x.dtype}, attributes, constants=tuple(stored))[0]
