"""`jax.nn.dot_product_attention` as XLA compiles it, and reverse-mode differentiation for the gradients."""

from typing import Any

import jax
import jax.numpy as jnp

import kernsweep as ks
from kernsweep.ops._shared.libraries.jax_calls import jitted, jitted_gradients, versions
from kernsweep.ops.attention.config import AttentionConfig

__all__ = ["backward", "forward", "versions"]

# It masks with a large finite number, so a row that sees no key gives the mean of all values.
_DECLARED: dict[str, Any] = {"takes": {"softcap": 0}, "empty_rows": "any", "flush_subnormals": True}
if jax.default_backend() == "cpu":  # There, it asks XLA for a float16 product that does not compile.
    _DECLARED["takes"]["dtype"] = ["bfloat16", "float32"]


@ks.kernel("attention.forward", arrays="jax", interleave=True, **_DECLARED)
def forward(config: AttentionConfig, q: Any, k: Any, v: Any, bias: Any) -> Any:
    if config.v_dim != config.head_dim or not config.kv_len:
        raise ks.Unsupported("JAX needs a key, and values of a key's size")
    if config.heads * config.q_len * config.kv_len > 2**28:
        raise ks.Unsupported("XLA would hold a score matrix that is too large")
    return jitted(_attend, config)(q, k, v, bias)


@ks.kernel("attention.backward", arrays="jax", interleave=True, **_DECLARED)
def backward(config: AttentionConfig, q: Any, k: Any, v: Any, bias: Any, dy: Any) -> Any:
    return jitted_gradients(_attend, config)(dy, q, k, v, bias)[:3]


def _attend(config: AttentionConfig, q: Any, k: Any, v: Any, bias: Any) -> Any:
    (left, right), diagonal = config.reach, config.diagonal(config.q_len, config.kv_len)
    if config.bias == "alibi":
        past = jnp.arange(config.kv_len) - jnp.arange(config.q_len)[:, None] - diagonal
        bias = (-bias[:, None, None] * abs(past)).astype("float32")[None]
    # JAX's diagonal starts at the top left.
    is_causal, window = diagonal + right == 0, (left - diagonal, right + diagonal)
    with jax.default_matmul_precision("highest"):  # The default allows TF32.
        tokens = (one.swapaxes(1, 2) for one in (q, k, v))
        options = {"scale": config.scale, "is_causal": is_causal, "local_window_size": window}
        return jax.nn.dot_product_attention(*tokens, bias, **options).swapaxes(1, 2)
