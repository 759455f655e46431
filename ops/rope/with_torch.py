"""RoPE in float32, as x cos + partner sin over the whole head."""

from typing import Any

import torch

from kernsweep.ops._shared.functions import by_parts
from kernsweep.ops.rope import rope


@rope.kernel
def forward(q: Any, k: Any, cos: Any, sin: Any, positions: Any, style: str, in_place: bool) -> Any:
    half, at = cos.shape[1], torch.arange(2 * cos.shape[1], device=q.device)
    if style == "halves":
        column, partner = at % half, (at + half) % (2 * half)
    else:
        column, partner = at // 2, at ^ 1

    def turned(q: Any, k: Any, rows: Any) -> Any:
        along, across = cos[rows, column].float(), sin[rows, column].float() * (at - partner).sign()
        results = [x if in_place else x.clone() for x in (q, k)]
        for x in results:
            wide = x[..., : 2 * half].to(torch.float32, copy=True)
            x[..., : 2 * half] = (wide * along + wide[..., partner] * across).to(x.dtype)
        return results

    given = q, k, positions[:, :, None, None]
    return turned(*given) if in_place else by_parts(turned, *given)
