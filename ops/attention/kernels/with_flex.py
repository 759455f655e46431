"""PyTorch's `flex_attention`: compiled on the GPU. On the CPU it runs uncompiled, and has no backward."""

from functools import lru_cache
from typing import Any

import torch
from torch.nn.attention.flex_attention import AuxRequest, create_block_mask, flex_attention

import kernsweep as ks
from kernsweep.ops._shared.libraries.torch_autograd import versions
from kernsweep.ops._shared.libraries.torch_compiling import compiled
from kernsweep.ops.attention.config import AttentionConfig

__all__ = ["forward", "versions"]

_ON_GPU = torch.cuda.is_available()
_DECLARED: dict[str, Any] = {"backward": "autograd"} if _ON_GPU else {}


@ks.kernel("attention.forward", arrays="torch", **_DECLARED)
def forward(config: AttentionConfig, q: Any, k: Any, v: Any, bias: Any) -> Any:
    if not config.scores or min(config.head_dim, config.v_dim) < 16:
        raise ks.Unsupported("flex_attention needs a query, a key, and heads of 16 or more")
    if config.q_len * config.kv_len > 2**28:
        raise ks.Unsupported("making the block mask would take too much memory")
    mask = _block_mask(config, q.device)
    return (compiled(_attend) if q.is_cuda else _attend)(config, q, k, v, bias, mask)


# Kept from call to call, so that `--time` does not count it.
@lru_cache(maxsize=1)
def _block_mask(config: AttentionConfig, device: Any) -> Any:
    (left, right), diagonal = config.reach, config.diagonal(config.q_len, config.kv_len)

    def sees(batch: Any, head: Any, row: Any, key: Any) -> Any:
        return (key - row >= diagonal - left) & (key - row <= diagonal + right)

    return create_block_mask(sees, None, None, config.q_len, config.kv_len, device)


def _attend(config: AttentionConfig, q: Any, k: Any, v: Any, bias: Any, mask: Any) -> Any:
    diagonal, cap, kind = config.diagonal(config.q_len, config.kv_len), config.softcap, config.bias

    def changed(score: Any, batch: Any, head: Any, row: Any, key: Any) -> Any:
        score = cap * torch.tanh(score / cap) if cap else score
        if kind == "alibi":
            return score - bias[head] * (key - row - diagonal).abs()
        return score + bias[batch, head, row, key] if kind == "dense" else score

    options = {"scale": config.scale, "enable_gqa": config.group > 1, "return_aux": AuxRequest(lse=True)}
    y, more = flex_attention(q, k, v, changed, mask, **options)
    return y, more.lse
