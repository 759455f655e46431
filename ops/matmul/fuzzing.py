"""The matmul configs that `kernsweep fuzz` draws."""

from collections.abc import Mapping

from hypothesis import strategies as st

from kernsweep.harness.opkit import FLOAT_TYPES, Value
from kernsweep.ops._shared.fuzzing import EDGES, LONG, Drawing
from kernsweep.ops.matmul.config import INPUT_TYPES, LAYOUTS, SCALINGS, usual_out_dtype


@st.composite
def strategy(draw: st.DrawFn, pins: Mapping[str, Value]) -> dict[str, Value]:
    axes = Drawing(draw, pins)
    # Many kernels take only sizes that are aligned, and some only one long one.
    multiple, long = axes.one_of((1, 1, 1, 8, 16)), axes.one_of("mnk") if axes.chance(5) else None
    for name in "mnk":
        size = (
            axes.one_of(LONG)
            if name == long
            else axes.size()
            if long or axes.chance(50)
            else axes.one_of(EDGES)
        )
        size = min(size, 9) if long and name != long else size
        axes.set(name, 0 if axes.unusual() and axes.chance(5) else -(-size // multiple) * multiple)
    axes.rarely("batch", (1, 2, 3, 5))
    is_whole = pins.get("out_dtype") == "int32"
    dtype = axes.set("dtype", "int8") if is_whole else axes.dtype(INPUT_TYPES[1:])
    scaling = axes.pick("scaling", SCALINGS[:1] if dtype in FLOAT_TYPES or is_whole else SCALINGS)
    if scaling == "block":
        axes.rarely("block", (16, 32, 64))
    out_dtype = axes.rarely("out_dtype", ("float32", "float16", "bfloat16")) or usual_out_dtype(
        dtype, scaling
    )
    axes.rarely("layout", LAYOUTS)
    for name in ("a_layout", "b_layout", "y_layout"):
        axes.rarely(name, LAYOUTS)
    fractions = () if out_dtype == "int32" else (0.5, 0.3, -1.7)
    axes.rarely("alpha", (2.0, -1.0, 0.0, *fractions))
    axes.rarely("beta", (1.0, 1.0, -2.0, *fractions))
    axes.rarely("bias", (True,))
    return axes.values
