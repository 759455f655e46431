"""Convolution in JAX: `lax.conv_general_dilated`, and reverse-mode differentiation for the gradients."""

from functools import partial
from typing import Any

import jax
from jax import lax

import kernsweep as ks
from kernsweep.ops._shared.libraries.jax_calls import jitted, versions
from kernsweep.ops.convolution.config import ConvolutionConfig

__all__ = ["backward_data", "backward_weight", "forward", "versions"]

# XLA treats subnormal numbers as zero on the CPU. On the GPU it takes whichever algorithm runs fastest.
_CONVENTIONS: dict[str, Any] = {
    "flush_subnormals": True,
    "algorithm": "direct" if jax.default_backend() == "cpu" else "any",
}


@ks.kernel("convolution.forward", arrays="jax", affine="input", interleave=True, **_CONVENTIONS)
def forward(config: ConvolutionConfig, x: Any, weight: Any, bias: Any) -> Any:
    return jitted(_convolve, config)(x, weight, bias)


@ks.kernel("convolution.backward_data", arrays="jax", interleave=True, **_CONVENTIONS)
def backward_data(config: ConvolutionConfig, x: Any, weight: Any, dy: Any) -> Any:
    return jitted(_data_gradient, config)(x, weight, dy)


# On the CPU, a NaN in one group's dy reaches the other groups' weight gradients.
@ks.kernel("convolution.backward_weight", arrays="jax", nan="any", interleave=True, **_CONVENTIONS)
def backward_weight(config: ConvolutionConfig, x: Any, weight: Any, bias: Any, dy: Any) -> Any:
    dweight = jitted(_weight_gradient, config)(x, weight, dy)
    return dweight, None if bias is None else dy.sum((0, *range(2, dy.ndim)))


def _convolve(config: ConvolutionConfig, x: Any, weight: Any, bias: Any = None) -> Any:
    explicit = tuple(zip(config.pad, config.pad_end, strict=True))
    y = lax.conv_general_dilated(
        x,
        weight,
        config.stride,
        explicit if config.pad_mode == "explicit" else config.pad_mode.upper(),
        rhs_dilation=config.dilation,
        feature_group_count=config.groups,
        precision=lax.Precision.HIGHEST,  # The default allows TF32.
    )
    return y if bias is None else y + bias.reshape(-1, *[1] * len(config.window))


def _data_gradient(config: ConvolutionConfig, x: Any, weight: Any, dy: Any) -> Any:
    return jax.vjp(lambda x: _convolve(config, x, weight), x)[1](dy)[0]


def _weight_gradient(config: ConvolutionConfig, x: Any, weight: Any, dy: Any) -> Any:
    return jax.vjp(partial(_convolve, config, x), weight)[1](dy)[0]
