"""Convolution in PyTorch: `torch.nn.functional`, and the operator that autograd calls for the gradients."""

from typing import Any

import torch
from torch.nn import functional

import kernsweep as ks
from kernsweep.ops._shared.libraries.torch_autograd import versions
from kernsweep.ops.convolution.config import ConvolutionConfig

__all__ = ["backward_data", "backward_weight", "forward", "versions"]

_CONVOLUTIONS = (functional.conv1d, functional.conv2d, functional.conv3d)


# A processor's bfloat16 dot product flushes subnormals.
@ks.kernel("convolution.forward", arrays="torch", flush_subnormals=True, interleave=True)
def forward(config: ConvolutionConfig, x: Any, weight: Any, bias: Any) -> Any:
    return convolve(config, x, weight, bias)


# Where oneDNN has no 16-bit kernel, each tap's or each image's share is added into the gradient itself.
@ks.kernel(
    "convolution.backward_data", arrays="torch", accumulate="input", flush_subnormals=True, interleave=True
)
def backward_data(config: ConvolutionConfig, x: Any, weight: Any, dy: Any) -> Any:
    return gradients(config, dy, x, weight, None, of=(0,))[0]


@ks.kernel(
    "convolution.backward_weight", arrays="torch", accumulate="input", flush_subnormals=True, interleave=True
)
def backward_weight(config: ConvolutionConfig, x: Any, weight: Any, bias: Any, dy: Any) -> Any:
    return gradients(config, dy, x, weight, bias, of=(1,) if bias is None else (1, 2))


def convolve(config: ConvolutionConfig, x: Any, weight: Any, bias: Any) -> Any:
    if 0 in config.input[1:] or 0 in config.output[1:]:
        raise ks.Unsupported("PyTorch lets only the batch be empty")
    if config.pad != config.pad_end and not (config.pad_mode == "same" and max(config.stride) == 1):
        raise ks.Unsupported("PyTorch pads both ends alike, but for 'same' with a stride of 1")
    padding = config.pad if config.pad == config.pad_end else "same"
    geometry = config.stride, padding, config.dilation, config.groups
    return _CONVOLUTIONS[len(config.window) - 1](x, weight, bias, *geometry)


def gradients(config: ConvolutionConfig, dy: Any, *operands: Any, of: tuple[int, ...]) -> tuple[Any, ...]:
    """Some of the gradients of x (0), the weights (1) and the bias (2). The others are not computed."""
    if config.pad != config.pad_end:
        leaves = [one.detach().requires_grad_() if at in of else one for at, one in enumerate(operands)]
        with torch.enable_grad():
            return torch.autograd.grad(convolve(config, *leaves), [leaves[at] for at in of], dy)
    x, weight, bias = operands
    geometry = config.stride, config.pad, config.dilation, False, (0,) * len(config.window), config.groups
    sizes, wanted = None if bias is None else bias.shape, [at in of for at in range(3)]
    found = torch.ops.aten.convolution_backward(dy, x, weight, sizes, *geometry, wanted)
    return tuple(found[at] for at in of)
