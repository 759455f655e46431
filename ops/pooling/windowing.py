"""Where a window's taps lie, for compiled loops.

Tensors are (planes, depth, height, width); lower ranks have leading sizes of 1.
"""

import numpy as np
from numba import prange

from kernsweep.harness.opkit import compiled, parallel_loop

# A geometry has an axis for each of depth, height and width, and an axis has these fields.
SIZE, WINDOW, STRIDE, PAD, DILATION = range(5)
AxisGeometry = tuple[int, ...]
Geometry = tuple[AxisGeometry, ...]
AXIS = "UniTuple(int64, 5)"
GEOMETRY = f"UniTuple({AXIS}, 3)"


@compiled(inline="always")
def position(axis: AxisGeometry, output: int, tap: int) -> int:
    """Where along the input this tap of this window lies. Outside 0 to size - 1 it is padding."""
    return output * axis[STRIDE] - axis[PAD] + tap * axis[DILATION]


@compiled(inline="always")
def real_taps(axis: AxisGeometry, output: int) -> tuple[int, int]:
    """The first tap of this window that lies inside the input, and the end of those."""
    start = position(axis, output, 0)
    first, end = -start, axis[SIZE] - start
    if axis[DILATION] > 1:
        first, end = -(-first // axis[DILATION]), -(-end // axis[DILATION])
    return max(first, 0), min(end, axis[WINDOW])


@compiled(inline="always")
def reaching_windows(axis: AxisGeometry, place: int, outputs: int) -> tuple[int, int]:
    """The first window that spans this place of the input, and the end of those."""
    last = place + axis[PAD]
    before = last - (axis[WINDOW] - 1) * axis[DILATION] - 1
    if axis[STRIDE] > 1:
        before, last = before // axis[STRIDE], last // axis[STRIDE]
    return max(before + 1, 0), min(last + 1, outputs)


@compiled(inline="always")
def _place(axis: AxisGeometry, output: int, part: int, by_tap: bool) -> int:
    """Where along the input one part of an index points, or -1 if its window has no real element there."""
    tap = part if by_tap else part - position(axis, output, 0)
    if not by_tap and axis[DILATION] > 1:
        tap = -1 if tap % axis[DILATION] else tap // axis[DILATION]
    first, end = real_taps(axis, output)
    return position(axis, output, tap) if first <= tap < end else -1


@parallel_loop(f"void(in4, {GEOMETRY}, boolean, out4)")
def index_offsets(indices: np.ndarray, geometry: Geometry, by_tap: bool, offsets: np.ndarray) -> None:
    """The offset in the plane that each index stands for, or -1 if that is no real element of its window."""
    depth, height, width = geometry
    row = width[WINDOW] if by_tap else width[SIZE]
    layer = row * (height[WINDOW] if by_tap else height[SIZE])
    for plane in prange(indices.shape[0]):
        for od in prange(indices.shape[1]):
            for oh in prange(indices.shape[2]):
                for ow in prange(indices.shape[3]):
                    index, offset = indices[plane, od, oh, ow], -1
                    if 0 <= index < 2.0**53 and layer > 0:
                        # Floats divide more quickly than integers; the halves absorb the rounding.
                        a = int((index + 0.5) / layer)
                        rest = int(index) - a * layer
                        b = int((rest + 0.5) / row)
                        d, h = _place(depth, od, a, by_tap), _place(height, oh, b, by_tap)
                        w = _place(width, ow, rest - b * row, by_tap)
                        if d >= 0 and h >= 0 and w >= 0:
                            offset = (d * height[SIZE] + h) * width[SIZE] + w
                    offsets[plane, od, oh, ow] = offset
