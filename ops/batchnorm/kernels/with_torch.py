"""Batch norm in PyTorch: `functional.batch_norm`, and autograd for backward."""

import math
from typing import Any

from torch.nn import functional

import kernsweep as ks
from kernsweep.ops._shared.libraries.torch_autograd import gradients, unrecorded, versions
from kernsweep.ops.batchnorm.config import BatchNormConfig, member_count

__all__ = ["backward", "backward_inference", "forward", "versions"]


@ks.kernel("batchnorm.forward", arrays="torch", interleave=True)
def forward(
    config: BatchNormConfig, x: Any, weight: Any, bias: Any, running_mean: Any, running_var: Any
) -> Any:
    _check_supported(config)
    new = {"new_running_mean": running_mean.clone(), "new_running_var": running_var.clone()}
    y = unrecorded(_normalise, config, x, weight, bias, *new.values())
    return {"y": y, **new} if config.training else y


@ks.kernel("batchnorm.backward", arrays="torch", interleave=True)
def backward(config: BatchNormConfig, x: Any, weight: Any, bias: Any, dy: Any) -> Any:
    _check_supported(config)
    return gradients(_normalise, config, dy, x, weight, bias)


@ks.kernel("batchnorm.backward_inference", arrays="torch", interleave=True)
def backward_inference(
    config: BatchNormConfig, x: Any, weight: Any, bias: Any, running_mean: Any, running_var: Any, dy: Any
) -> Any:
    _check_supported(config)
    return gradients(
        lambda *leading: _normalise(*leading, running_mean, running_var), config, dy, x, weight, bias
    )


def _check_supported(config: BatchNormConfig) -> None:
    if config.training and member_count(config) == 1:
        raise ks.Unsupported("PyTorch trains on more than one value for each channel")
    if not config.epsilon:
        raise ks.Unsupported("PyTorch needs an epsilon above 0")


def _normalise(config: BatchNormConfig, x: Any, weight: Any, bias: Any, *running: Any) -> Any:
    mean, variance = (tensor.view(-1) for tensor in running) if running else (None, None)
    rest = mean, variance, weight.view(-1), bias.view(-1), config.training, config.momentum, config.epsilon
    if config.mode == "spatial":
        return functional.batch_norm(x, *rest)
    # As users get it per activation: BatchNorm1d on the flattened samples.
    return functional.batch_norm(x.reshape(len(x), math.prod(x.shape[1:])), *rest).view(x.shape)
