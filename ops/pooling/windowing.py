"""Where a window's taps lie, for compiled loops.

Tensors are (planes, depth, height, width); lower ranks have leading sizes of 1.
"""

import numpy as np

from kernsweep.harness.opkit import compiled

# A geometry has an axis for each of depth, height and width, and an axis has these fields.
SIZE, WINDOW, STRIDE, PAD, DILATION = range(5)
AxisGeometry = tuple[int, ...]
Geometry = tuple[AxisGeometry, ...]
GEOMETRY = "UniTuple(UniTuple(int64, 5), 3)"


@compiled(inline="always")
def position(axis: AxisGeometry, output: int, tap: int) -> int:
    """Where along the input this tap of this window lies. Outside 0 to size - 1 it is padding."""
    return output * axis[STRIDE] - axis[PAD] + tap * axis[DILATION]


@compiled(inline="always")
def real_taps(axis: AxisGeometry, output: int) -> range:
    """The taps of this window that lie inside the input."""
    start = position(axis, output, 0)
    first, end = -start, axis[SIZE] - start
    if axis[DILATION] > 1:
        first, end = -(-first // axis[DILATION]), -(-end // axis[DILATION])
    return range(max(first, 0), min(end, axis[WINDOW]))


@compiled()
def real_columns(axis: AxisGeometry, outputs: int) -> np.ndarray:
    """For each tap that is ever real: its number, the first window in which it is, in how many, and where.

    Unsigned, which spares the innermost loops a check for negative indices.
    """
    columns, used = np.empty((axis[WINDOW], 4), np.uint64), 0
    for tap in range(axis[WINDOW]):
        start = position(axis, 0, tap)
        first, end = max(-(start // axis[STRIDE]), 0), min(-((start - axis[SIZE]) // axis[STRIDE]), outputs)
        if first < end:
            for field, number in enumerate((tap, first, end - first, position(axis, first, tap))):
                columns[used, field] = number
            used += 1
    return columns[:used]


@compiled()
def _windows(axis: AxisGeometry, outputs: int, by_tap: bool) -> np.ndarray:
    """Rows of: what an index calls each window's first real element, its place, and how many are real."""
    windows = np.empty((3, outputs))
    for output in range(outputs):
        taps = real_taps(axis, output)
        place = position(axis, output, taps.start)
        windows[0, output], windows[1, output] = taps.start if by_tap else place, place
        windows[2, output] = taps.stop - taps.start
    return windows


@compiled(inline="always")
def _place(part: float, window: tuple[float, float, float], step: float, dilation: float) -> float:
    """Where along the input one part of an index points, or NaN if its window has no real element there."""
    first, place, count = window
    taps = np.rint((part - first) * (1 / step))
    is_real = (taps * step == part - first) & (taps >= 0) & (taps < count)
    return place + (taps if is_real else np.nan) * dilation


@compiled(f"void(in4, {GEOMETRY}, boolean, out4)")
def index_offsets(indices: np.ndarray, geometry: Geometry, by_tap: bool, offsets: np.ndarray) -> None:
    """The offset in the plane that each index stands for, or -1 if that is no real element of its window.

    In floats, which hold these numbers exactly, and unlike 64-bit integers multiply in vectors.
    """
    depth, height, width = geometry
    counted = WINDOW if by_tap else SIZE
    row, layer = np.float64(width[counted]), np.float64(height[counted] * width[counted])
    gaps = np.float64(depth[DILATION]), np.float64(height[DILATION]), np.float64(width[DILATION])
    steps = (1.0, 1.0, 1.0) if by_tap else gaps
    layers, rows = _windows(depth, indices.shape[1], by_tap), _windows(height, indices.shape[2], by_tap)
    columns = _windows(width, indices.shape[3], by_tap)
    firsts, places, counts = columns[0], columns[1], columns[2]
    read, written, length = indices.reshape(-1), offsets.reshape(-1), np.uint64(indices.shape[3])
    for line, (_, od, oh) in enumerate(np.ndindex(indices.shape[:3])):
        in_depth, at = (layers[0, od], layers[1, od], layers[2, od]), np.uint64(line) * length
        in_height = rows[0, oh], rows[1, oh], rows[2, oh]
        for ow in range(length):
            # Quicker than dividing; the halves absorb the rounding.
            a = np.floor((read[at + ow] + 0.5) * (1 / layer))
            rest = read[at + ow] - a * layer
            b = np.floor((rest + 0.5) * (1 / row))
            d, h = _place(a, in_depth, steps[0], gaps[0]), _place(b, in_height, steps[1], gaps[1])
            w = _place(rest - b * row, (firsts[ow], places[ow], counts[ow]), steps[2], gaps[2])
            offset = (d * height[SIZE] + h) * width[SIZE] + w
            written[at + ow] = offset if offset >= 0 else -1.0
