"""The attention configs that `kernsweep fuzz` draws."""

from collections.abc import Mapping

from hypothesis import strategies as st

from kernsweep.harness.opkit import Value
from kernsweep.ops._shared.fuzzing import LONG, Drawing
from kernsweep.ops.attention.config import BIASES, CORNERS, LAYOUTS, TYPES

_MOST_SCORES = 2**17


@st.composite
def strategy(draw: st.DrawFn, pins: Mapping[str, Value]) -> dict[str, Value]:
    axes = Drawing(draw, pins)
    packing = axes.rarely("packing", ("dense",) if pins.get("bias") == "dense" else ("varlen", "paged"))
    batch = axes.pick("batch", (1, 1, 2, 3) if packing in (None, "dense") else (2, 3, 4, 5, 8, 9))
    heads = axes.set("heads", (axes.values.get("kv_heads") or 1) * axes.one_of((1, 1, 2, 3, 4, 6)))
    axes.rarely("kv_heads", [count for count in range(1, min(heads, 64) + 1) if heads % count == 0])
    keys = axes.set("kv_len", axes.one_of(LONG[:8]) if axes.chance(10) else axes.size())
    room = max(_MOST_SCORES // max(batch * heads * keys, 1), 1)
    axes.set("q_len", min(keys if axes.chance(50) else axes.size(), room))
    axes.pick("head_dim", (64, 64, 64, 128, 128, 32, 16, 256, 80, 40, axes.size()))
    axes.rarely("v_dim", (32, 64, 128, axes.size()))
    axes.pick("causal", CORNERS)
    axes.pick("dtype", (*TYPES[:2], *TYPES))
    for side in ("window_left", "window_right"):
        axes.rarely(side, (0, axes.size(), keys // 2))
    axes.rarely("layout", LAYOUTS[1:])
    axes.rarely("scale", (1.0, 0.3, 0.01))
    axes.rarely("softcap", (2.0, 30.0, 50.0))
    axes.rarely("bias", BIASES[1 if packing in (None, "dense") else 2 :])
    axes.rarely("sinks", (True,))
    axes.pick("page_size", (16, 16, 1, 5, 64, 256))
    return axes.values
