"""Gated linear units in float32, with each activation written out."""

import math
from typing import Any

from kernsweep.ops._shared.functions import by_parts
from kernsweep.ops.glu import glu


def gates_and_values(x: Any, gate: str) -> Any:
    both = x.unflatten(1, (-1, 2)).mT if gate == "interleaved" else x.unflatten(1, (2, -1))
    return both[:, int(gate == "second")], both[:, int(gate != "second")]


@glu.kernel
def forward(x: Any, activation: str, gate: str) -> Any:
    return by_parts(lambda x: _gated(x, activation, gate), x)


def _gated(x: Any, activation: str, gate: str) -> Any:
    gates, values = gates_and_values(x.float(), gate)
    if activation == "gelu":
        opening = 0.5 * (-gates * math.sqrt(0.5)).erfc()
    elif activation == "gelu_tanh":
        opening = (math.sqrt(8 / math.pi) * gates * (1 + 0.044715 * gates * gates)).sigmoid()
    else:
        opening = gates.sigmoid()
    return (opening * (values if activation == "sigmoid" else gates * values)).to(x.dtype)
