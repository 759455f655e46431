"""Layer norm in JAX: `jax.nn.standardize`, and reverse-mode differentiation for backward."""

from typing import Any

import kernsweep as ks
from kernsweep.ops._shared.libraries.jax_calls import jitted, jitted_gradients, versions
from kernsweep.ops._shared.libraries.jax_norms import standardised
from kernsweep.ops.layernorm.config import ANY_PARAMETERS, LayerNormConfig

__all__ = ["backward", "forward", "versions"]


# jax.nn works in its operand's type, and XLA treats subnormal numbers as zero on the CPU.
@ks.kernel(
    "layernorm.forward",
    arrays="jax",
    takes=ANY_PARAMETERS,
    accumulate="input",
    flush_subnormals=True,
    interleave=True,
)
def forward(config: LayerNormConfig, x: Any, weight: Any, bias: Any) -> Any:
    _check_supported(config)
    return jitted(_normalise, config)(x, weight, bias)


@ks.kernel(
    "layernorm.backward",
    arrays="jax",
    takes=ANY_PARAMETERS,
    accumulate="input",
    flush_subnormals=True,
    interleave=True,
)
def backward(config: LayerNormConfig, x: Any, weight: Any, bias: Any, dy: Any) -> Any:
    _check_supported(config)
    return jitted_gradients(_normalise, config)(dy, x, weight, bias)


def _check_supported(config: LayerNormConfig) -> None:
    if config.rms:
        raise ks.Unsupported("JAX has no RMS norm")


def _normalise(config: LayerNormConfig, x: Any, weight: Any, bias: Any) -> Any:
    y = standardised(x, tuple(range(config.axis, x.ndim)), config.epsilon)
    y = y if weight is None else y * weight
    return y if bias is None else y + bias
