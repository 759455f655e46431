"""Rotary position embedding."""

from typing import Any

import kernsweep as ks

_TABLE = ks.Input("table head_dim*percent//200", low=-1, high=1, grad=False)


@ks.reference(
    {
        "q": "batch length heads head_dim",
        "k": "batch length kv_heads head_dim",
        "cos": _TABLE,
        "sin": _TABLE,
        "positions": ks.Input("batch length", dtype="int64", low=0, high="table"),
        "style": ["halves", "pairs"],
        "in_place": [False, True],
    },
    sizes={
        "head_dim": ks.Size(multiple_of=2, max=1024),
        "heads": ks.Size(max=256),
        "kv_heads": [1, 2, 5],
        "percent": [100, 75, 50, 25],
        "table": [300, 1],
    },
    backward=True,
)
def rope(q: Any, k: Any, cos: Any, sin: Any, positions: Any, style: str, in_place: bool) -> Any:
    """rotary position embedding of queries and keys

    A row of cos and sin turns the first `percent` of each head, and the rest is copied.
    Returns q and k, or with in_place changes them and returns nothing.
    """
    import torch

    cos, sin, rotary = cos[positions][:, :, None], sin[positions][:, :, None], 2 * cos.shape[1]

    def turned(x: Any) -> Any:
        part = x[..., :rotary]
        a, b = part.chunk(2, -1) if style == "halves" else (part[..., ::2], part[..., 1::2])
        both = torch.stack([a * cos - b * sin, b * cos + a * sin], -2 if style == "halves" else -1)
        return torch.cat([both.flatten(-2), x[..., rotary:]], -1)

    if not in_place:
        return turned(q), turned(k)
    q.copy_(turned(q))
    k.copy_(turned(k))
    return None


OP = rope
