"""Matmul in JAX: `jnp.matmul` into a wide type, with the scales and the epilogue left for XLA to fuse."""

from typing import Any

import jax.numpy as jnp

import kernsweep as ks
from kernsweep.ops._shared.libraries.jax_calls import jitted, versions
from kernsweep.ops.matmul.config import MatmulConfig

__all__ = ["forward", "versions"]


# XLA treats subnormal numbers as zero on the CPU.
@ks.kernel("matmul.forward", arrays="jax", flush_subnormals=True, interleave=True)
def forward(config: MatmulConfig, a: Any, b: Any, c: Any, bias: Any, scale_a: Any, scale_b: Any) -> Any:
    return jitted(_matmul, config)(a, b, c, bias, scale_a, scale_b)


def _matmul(config: MatmulConfig, a: Any, b: Any, c: Any, bias: Any, scale_a: Any, scale_b: Any) -> Any:
    types = config.dtype, config.out_dtype
    wide = jnp.dtype("int32" if "int32" in types else "float64" if "float64" in types else "float32")
    if config.scaling == "block":
        along_k, along_n = jnp.arange(config.k) // config.block, jnp.arange(config.n) // config.block
        a, b = a.astype(wide) * scale_a[..., along_k], b.astype(wide) * scale_b[..., along_k, :][..., along_n]
    sums = jnp.int32 if a.dtype == jnp.int8 else wide
    # The default precision allows TF32, and float8 sums that are never promoted.
    total = jnp.matmul(a, b, precision="highest", preferred_element_type=sums).astype(wide)
    if config.scaling in ("tensor", "row"):
        total = total * scale_a * scale_b
    total = total * wide.type(config.alpha)
    total = total if c is None else total + c.astype(wide) * wide.type(config.beta)
    return (total if bias is None else total + bias.astype(wide)).astype(config.out_dtype)
