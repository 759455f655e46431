"""Pooling in float64, as plain loops.

Tensors are (planes, depth, height, width); lower ranks have leading sizes of 1. Each loop walks a row of
windows at a time, tap by tap, so that its innermost loop is long and regular. The harness runs tiles of
planes on all cores.
"""

import numpy as np

from kernsweep.harness.opkit import compiled
from kernsweep.ops._shared.bounds import SUM_LIMITS, SumLimits, bound_one_sum

# A geometry has an axis for each of depth, height and width, and an axis has these fields.
SIZE, WINDOW, STRIDE, PAD, DILATION = range(5)
AxisGeometry = tuple[int, ...]
Geometry = tuple[AxisGeometry, ...]
GEOMETRY = "UniTuple(UniTuple(int64, 5), 3)"

NO_TAP = -1

Walk = tuple[int, int]
"""A start and a step."""
Sums = tuple[np.ndarray, np.ndarray, np.ndarray]
"""The total, the sum of finite magnitudes, and the count of nonzero terms."""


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
def _columns(axis: AxisGeometry, outputs: int) -> np.ndarray:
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


@compiled(inline="always")
def _compete(
    x: np.ndarray,
    column: tuple[int, ...],
    stride: int,
    label: float,
    nan_wins: bool,
    best: np.ndarray,
    chosen: np.ndarray,
) -> None:
    """One tap of each window in a row, against the best so far."""
    first, count, start = column
    for n in range(count):
        value, held, index = x[start + n * stride], best[first + n], chosen[first + n]
        wins = (value >= held) | (nan_wins & (value != value))
        # Without the sums, the compiler stores only where it wins: a branch or a masked store, both slow.
        best[first + n] = (value if wins else held) + 0.0
        chosen[first + n] = (label if wins else index) + 0.0


@compiled(f"void(in4, {GEOMETRY}, boolean, boolean, out4, out4)")
def window_max(
    x: np.ndarray, geometry: Geometry, by_tap: bool, nan_wins: bool, y: np.ndarray, indices: np.ndarray
) -> None:
    """Each window's maximum, and the first place that holds it: a tap's number, or an offset in the plane."""
    depth, height, width = geometry
    columns, stride = _columns(width, y.shape[3]), np.uint64(width[STRIDE])
    elements, best, chosen = x.reshape(-1), y.reshape(-1), indices.reshape(-1)
    for i in range(len(best)):
        best[i] = chosen[i] = -np.inf
    for line, (p, od, oh) in enumerate(np.ndindex(y.shape[:3])):
        layers, rows, at = real_taps(depth, od), real_taps(height, oh), np.uint64(line * y.shape[3])
        # From the last tap to the first, so that the first of equals is the one that stays.
        for kd in range(layers.stop - 1, layers.start - 1, -1):
            for kh in range(rows.stop - 1, rows.start - 1, -1):
                row_tap = (kd * height[WINDOW] + kh) * width[WINDOW]
                row_offset = (position(depth, od, kd) * height[SIZE] + position(height, oh, kh)) * width[SIZE]
                row = np.uint64(p * depth[SIZE] * height[SIZE] * width[SIZE] + row_offset)
                for c in range(len(columns) - 1, -1, -1):
                    kw, first, count, w = columns[c, 0], columns[c, 1], columns[c, 2], columns[c, 3]
                    # An offset as it would be in the row's first window.
                    label = (
                        row_tap + np.int64(kw) if by_tap else row_offset + position(width, 0, np.int64(kw))
                    )
                    column = at + first, count, row + w
                    # The compiler vectorises a stride of 1 by itself, and one of 2 only if it is told.
                    if stride == 2:
                        _compete(elements, column, np.uint64(2), np.float64(label), nan_wins, best, chosen)
                    else:
                        _compete(elements, column, stride, np.float64(label), nan_wins, best, chosen)
        for ow in range(0 if by_tap else y.shape[3]):
            indices[p, od, oh, ow] += ow * width[STRIDE]
    for i in range(len(chosen)):
        chosen[i] = max(chosen[i], NO_TAP)


@compiled(inline="always")
def clear(values: np.ndarray) -> None:
    """`np.zeros` would do this while holding the GIL, and so on one core at a time."""
    for i in range(len(values)):
        values[i] = 0


@compiled(inline="always")
def finite_magnitude(value: float) -> float:
    return abs(value) if abs(value) < np.inf else 0.0


@compiled(inline="always")
def _add_along(values: np.ndarray, source: Walk, target: Walk, count: int, sums: Sums) -> None:
    total, magnitude, terms = sums
    for n in range(count):
        value, at = values[source[0] + n * source[1]], target[0] + n * target[1]
        total[at] += value
        magnitude[at] += finite_magnitude(value)
        terms[at] += 1.0 if value != 0 else 0.0


@compiled(f"void(in4, {GEOMETRY}, boolean, out4, out4, out4)")
def window_sums(
    values: np.ndarray,
    geometry: Geometry,
    spread: bool,
    total: np.ndarray,
    magnitude: np.ndarray,
    terms: np.ndarray,
) -> None:
    """Adds up each window, its absolute values and its nonzero terms.

    With `spread` it is the adjoint: `values` has one for each window, which is added to every element in it.
    """
    depth, height, width = geometry
    windows, read = values.shape if spread else total.shape, values.reshape(-1)
    columns, stride, one = _columns(width, windows[3]), np.uint64(width[STRIDE]), np.uint64(1)
    sums = total.reshape(-1), magnitude.reshape(-1), terms.reshape(-1)
    for flat in sums:
        clear(flat)
    for line, (p, od, oh) in enumerate(np.ndindex(windows[:3])):
        for kd in real_taps(depth, od):
            for kh in real_taps(height, oh):
                row = (p * depth[SIZE] + position(depth, od, kd)) * height[SIZE] + position(height, oh, kh)
                for c in range(len(columns)):
                    window, count = np.uint64(line * windows[3]) + columns[c, 1], columns[c, 2]
                    element = np.uint64(row * width[SIZE]) + columns[c, 3]
                    if spread:
                        _add_along(read, (window, one), (element, stride), count, sums)
                    else:
                        _add_along(read, (element, stride), (window, one), count, sums)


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


@compiled(f"void(in2, in2, {SUM_LIMITS}, out2, out2)")
def scatter(
    dy: np.ndarray, offsets: np.ndarray, limits: SumLimits, dx: np.ndarray, bound: np.ndarray
) -> None:
    """Adds each window's gradient to the element that it chose. Here a plane is one row."""
    terms = np.empty(dx.shape[1])
    for p in range(len(dy)):
        total, magnitude = dx[p], bound[p]
        for sums in (total, magnitude, terms):
            clear(sums)
        for window in range(dy.shape[1]):
            gradient, offset = dy[p, window], np.int64(offsets[p, window])
            if offset >= 0:
                total[offset] += gradient
                magnitude[offset] += finite_magnitude(gradient)
                terms[offset] += gradient != 0
        # While the plane is still in the cache.
        for i in range(len(terms)):
            magnitude[i] = bound_one_sum(magnitude[i], terms[i], 1.0, limits)
