"""The shapes and strides of attention's tensors, for each packing and layout."""

from collections.abc import Mapping
from functools import lru_cache

from kernsweep.harness.opkit import TensorSpec, tensor
from kernsweep.ops.attention.config import AttentionConfig

PLACES = ("cu_seqlens_q", "cu_seqlens_k", "seqlens_k", "page_table")
"""The inputs that say where each sequence lies."""


@lru_cache(maxsize=256)
def tensors(config: AttentionConfig) -> Mapping[str, TensorSpec]:
    batch, heads, is_paged = config.batch, config.heads, config.packing == "paged"
    queries, keys = (
        (batch, config.q_len),
        (config.pages, config.page_size) if is_paged else (batch, config.kv_len),
    )
    if config.packing == "varlen":
        queries, keys = ((0, config.over_the_batch([*side])) for side in zip(*config.lengths, strict=True))
    is_fused = config.layout == "fused_qkv"
    token = is_fused * (heads * config.head_dim + config.kv_heads * (config.head_dim + config.v_dim))
    specs = {
        "q": _laid_out(config, *queries, heads, config.head_dim, token),
        "k": _laid_out(config, *keys, config.kv_heads, config.head_dim, 0 if is_paged else token),
        "v": _laid_out(config, *keys, config.kv_heads, config.v_dim, 0 if is_paged else token),
        "y": _laid_out(config, *queries, heads, config.v_dim, 0),
    }
    if not is_paged:
        specs |= {f"d{name}": spec for name, spec in specs.items()}
    rows = (heads, queries[1]) if config.packing == "varlen" else (batch, heads, config.q_len)
    specs["lse"] = tensor(rows, "float32")
    if config.bias == "dense":
        specs["bias"] = tensor((*rows, config.kv_len), config.dtype)
    elif config.bias == "alibi":
        specs["bias"] = tensor((heads,), "float32")
    if config.sinks:
        specs["sinks"] = tensor((heads,), "float32")
    if config.packing == "varlen":
        specs["cu_seqlens_q"] = specs["cu_seqlens_k"] = tensor((batch + 1,), "int32")
    elif is_paged:
        specs["seqlens_k"] = tensor((batch,), "int32")
        specs["page_table"] = tensor((batch, -(-config.kv_len // config.page_size)), "int32")
    return specs


def largest_operand(config: AttentionConfig) -> int:
    return max(tensors(config)[name].size for name in ("q", "k", "v", "y"))


def _laid_out(
    config: AttentionConfig, batch: int, length: int, heads: int, size: int, token: int
) -> TensorSpec:
    """`token` is the step from one token to the next, where it passes over the other tensors' parts."""
    is_packed = config.packing == "varlen"
    shape = (length, heads, size) if is_packed else (batch, heads, length, size)
    if config.layout in ("bhsd", "padded"):
        return tensor(shape, config.dtype, "padded" if config.layout == "padded" else "channels_first")
    token = token or heads * size
    return tensor(
        shape, config.dtype, (token, size, 1) if is_packed else (max(length, 1) * token, size, token, 1)
    )
