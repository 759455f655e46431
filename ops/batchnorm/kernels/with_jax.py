"""Batch norm in JAX: `jax.nn.standardize`, and reverse mode for backward. It has no running statistics."""

from functools import partial
from typing import Any

import jax

import kernsweep as ks
from kernsweep.ops._shared.libraries.jax_calls import jitted, jitted_gradients, versions
from kernsweep.ops._shared.libraries.jax_norms import standardised
from kernsweep.ops.batchnorm.config import BatchNormConfig, reduced_dims

__all__ = ["backward", "backward_inference", "forward", "versions"]


# XLA treats subnormal numbers as zero on the CPU.
@ks.kernel("batchnorm.forward", arrays="jax", flush_subnormals=True, interleave=True)
def forward(
    config: BatchNormConfig, x: Any, weight: Any, bias: Any, running_mean: Any, running_var: Any
) -> Any:
    return jitted(_normalise, config)(x, weight, bias, running_mean, running_var)


@ks.kernel("batchnorm.backward", arrays="jax", flush_subnormals=True, interleave=True)
def backward(config: BatchNormConfig, x: Any, weight: Any, bias: Any, dy: Any) -> Any:
    return jitted_gradients(_normalise, config)(dy, x, weight, bias)


@ks.kernel("batchnorm.backward_inference", arrays="jax", flush_subnormals=True, interleave=True)
def backward_inference(
    config: BatchNormConfig, x: Any, weight: Any, bias: Any, running_mean: Any, running_var: Any, dy: Any
) -> Any:
    return jitted_gradients(_normalise, config)(dy, x, weight, bias, running_mean, running_var)[:3]


def _normalise(config: BatchNormConfig, x: Any, weight: Any, bias: Any, *running: Any) -> Any:
    dims, wide = reduced_dims(config), x.astype(weight.dtype)
    spread = partial(jax.numpy.expand_dims, axis=dims)
    if config.training:
        normal = standardised(wide, dims, config.epsilon)
    else:
        normal = jax.nn.standardize(wide, dims, *map(spread, running), config.epsilon)
    return (normal * spread(weight) + spread(bias)).astype(x.dtype)
