"""PyTorch's convolution with the conventions that it has on the GPU."""

from typing import Any

import torch

import kernsweep as ks
from kernsweep.ops.convolution.config import ConvolutionConfig
from kernsweep.ops.convolution.kernels.with_torch import convolve, gradients, versions

__all__ = ["backward_data", "backward_weight", "forward", "versions"]

# cuDNN chooses the algorithm. The bound for Winograd's in TF32 would exclude almost nothing.
torch.backends.cudnn.allow_tf32 = False

# `--impl torch` comes here too, and runs on the CPU where there is no GPU.
# Some of cuDNN's kernels flush, as atomic additions do. The bias is added to the y that cuDNN has stored.
_FLUSHES, _ON_GPU = {"flush_subnormals": True}, torch.cuda.is_available()
_FORWARD: dict[str, Any] = {**_FLUSHES, **({"algorithm": "any", "affine": "input"} if _ON_GPU else {})}
_BACKWARD: dict[str, Any] = {**_FLUSHES, **({"algorithm": "any"} if _ON_GPU else {"accumulate": "input"})}


@ks.kernel("convolution.forward", arrays="torch", interleave=True, **_FORWARD)
def forward(config: ConvolutionConfig, x: Any, weight: Any, bias: Any) -> Any:
    return convolve(config, x, weight, bias)


@ks.kernel("convolution.backward_data", arrays="torch", interleave=True, **_BACKWARD)
def backward_data(config: ConvolutionConfig, x: Any, weight: Any, dy: Any) -> Any:
    return gradients(config, dy, x, weight, None, of=(0,))[0]


@ks.kernel("convolution.backward_weight", arrays="torch", interleave=True, **_BACKWARD)
def backward_weight(config: ConvolutionConfig, x: Any, weight: Any, bias: Any, dy: Any) -> Any:
    return gradients(config, dy, x, weight, bias, of=(1,) if bias is None else (1, 2))
