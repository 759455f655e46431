"""Layer norm and RMS norm in PyTorch, and autograd for backward, with the conventions of the GPU."""

from typing import Any

import torch

import kernsweep as ks
from kernsweep.ops._shared.libraries.torch_autograd import gradients, recorded, versions
from kernsweep.ops.layernorm.config import ANY_PARAMETERS, LayerNormConfig

__all__ = ["backward", "forward", "versions"]


@ks.kernel("layernorm.forward", arrays="torch", takes=ANY_PARAMETERS, interleave=True)
def forward(config: LayerNormConfig, x: Any, weight: Any, bias: Any) -> Any:
    return recorded(_normalise, config, x, weight, _used(config, bias))


@ks.kernel("layernorm.backward", arrays="torch", takes=ANY_PARAMETERS, interleave=True)
def backward(config: LayerNormConfig, x: Any, weight: Any, bias: Any, dy: Any) -> Any:
    return gradients(_normalise, config, dy, x, weight, _used(config, bias))


def _used(config: LayerNormConfig, bias: Any) -> Any:
    if config.rms and bias is not None and not config.zero_bias:
        raise ks.Unsupported("PyTorch's RMS norm has no bias")
    return None if config.rms else bias


def _normalise(config: LayerNormConfig, x: Any, weight: Any, bias: Any) -> tuple[Any, ...]:
    shape = config.input[config.axis :]
    if config.rms:
        return (torch.nn.functional.rms_norm(x, shape, weight, config.epsilon),)
    # What functional.layer_norm calls; it also gives the statistics.
    return tuple(torch.native_layer_norm(x, shape, weight, bias, config.epsilon))
