"""How a function's tensors lie in memory."""

import zlib
from collections.abc import Sequence

from kernsweep.harness.model.axes import Choice
from kernsweep.harness.model.tensors import TensorSpec, tensor

DEFAULT_LAYOUTS = ("contiguous", "padded", "offset", "transposed", "mixed")
EXAMPLE_LAYOUT = "example"

parse_layout = Choice((*DEFAULT_LAYOUTS, "channels_last", EXAMPLE_LAYOUT), {"channels_first": "contiguous"})

# A kernel that takes one tensor's strides for another's fails only where they differ. There are two orders,
# so that even the first two tensors differ in both ways: in their gaps, and in their order of dimensions.
_IN_TURN = (
    ("contiguous", "padded", "transposed", "offset"),
    ("contiguous", "transposed", "padded", "offset"),
)


def laid_out(shape: tuple[int, ...], dtype: str, layout: str, number: int) -> TensorSpec:
    """`number` counts the case's tensors."""
    if layout == "mixed":
        in_turn = _IN_TURN[zlib.crc32(repr(shape).encode()) % 2]
        layout = in_turn[number % len(in_turn)]
    if layout == "transposed" and len(shape) > 1:
        *outer, rows, columns = tensor((*shape[:-2], shape[-1], shape[-2]), dtype).strides
        return tensor(shape, dtype, (*outer, columns, rows))
    return tensor(
        shape, dtype, layout if layout in ("padded", "offset", "channels_last") else "channels_first"
    )


def laid_out_like(
    shape: tuple[int, ...], dtype: str, example_shape: Sequence[int], example_strides: Sequence[int]
) -> TensorSpec:
    """With the example's order of dimensions, and its broadcasts, steps and gaps."""
    strides, reach, its_reach = [0] * len(shape), 1, 1
    for dim in sorted(range(len(shape)), key=lambda dim: (example_strides[dim], -dim)):
        if stride := example_strides[dim]:
            strides[dim] = reach + max(stride - its_reach, 0)
            reach, its_reach = strides[dim] * max(shape[dim], 1), stride * max(example_shape[dim], 1)
    return tensor(shape, dtype, tuple(strides))
