"""Gated linear units."""

from typing import Any

import kernsweep as ks


@ks.reference(
    {
        "x": "rows 2*width",
        "activation": ["silu", "gelu", "gelu_tanh", "sigmoid"],
        "gate": ["first", "second", "interleaved"],
    },
    backward=True,
)
def glu(x: Any, activation: str, gate: str) -> Any:
    """SwiGLU, GeGLU and GLU: an activation of half of each row, times the other half

    `gate` says which half goes through the activation; if interleaved, it is the even places.
    """
    import torch.nn.functional as F

    halves = (x[:, ::2], x[:, 1::2]) if gate == "interleaved" else x.chunk(2, -1)
    gates, values = halves[::-1] if gate == "second" else halves
    if activation in ("silu", "sigmoid"):
        return (F.silu(gates) if activation == "silu" else gates.sigmoid()) * values
    return F.gelu(gates, approximate="tanh" if activation == "gelu_tanh" else "none") * values


OP = glu
