"""Pooling in float64, as plain loops.

Each loop walks a row of windows at a time, tap by tap, so that its innermost loop is long and regular. Along
rows and across them are separate passes: sums are linear, and a window's first maximum is the first one of
the first row that holds one. The harness runs tiles of planes on all cores.

Places in flat arrays are unsigned, which spares the innermost loops a check for negative indices.
"""

import numpy as np

from kernsweep.harness.opkit import SUM_LIMITS, SumLimits, bound_one_sum, compiled
from kernsweep.ops.pooling.windowing import (
    DILATION,
    GEOMETRY,
    SIZE,
    STRIDE,
    WINDOW,
    AxisGeometry,
    Geometry,
    position,
    real_columns,
    real_taps,
)

NO_TAP = -1

Sums = tuple[np.ndarray, np.ndarray, np.ndarray]
"""The total, the sum of finite magnitudes, and the count of nonzero terms."""


@compiled(inline="always")
def _either(wins: bool, new: float, old: float, minus_zero: float) -> float:
    """Adding -0 changes no number. Without it only a winner is stored, by a slow branch or masked store."""
    return (new if wins else old) + minus_zero


@compiled(inline="always")
def _compete(
    x: np.ndarray,
    column: tuple[int, int, int, float],
    stride: int,
    ramp: np.ndarray,
    nan_wins: bool,
    minus_zero: float,
    best: np.ndarray,
    chosen: np.ndarray,
) -> None:
    """One tap of each window in a row, against the best so far. Along the row, its label rises by `ramp`."""
    first, count, start, label = column
    for n in range(count):
        value, held, index = x[start + n * stride], best[first + n], chosen[first + n]
        wins = (value >= held) | (nan_wins & (value != value))
        best[first + n] = _either(wins, value, held, minus_zero)
        chosen[first + n] = _either(wins, label + ramp[n], index, minus_zero)


@compiled()
def _rows_to_keep(height: AxisGeometry, width: AxisGeometry) -> int:
    """Those under one window in each layer, or 0 where windows share too few rows to gain by it."""
    rows, fresh = np.float64(height[WINDOW]), np.float64(min(height[STRIDE], height[WINDOW]))
    if fresh * width[WINDOW] + rows >= rows * width[WINDOW]:
        return 0
    return int(min((rows - 1) * height[DILATION] + 1, height[SIZE]))


@compiled(f"void(in4, {GEOMETRY}, boolean, boolean, out4, out4)")
def window_max(
    x: np.ndarray, geometry: Geometry, by_tap: bool, nan_wins: bool, y: np.ndarray, indices: np.ndarray
) -> None:
    """Each window's maximum, and the first place that holds it: a tap's number, or an offset in the plane."""
    depth, height, width = geometry
    columns, stride, length = real_columns(width, y.shape[3]), np.uint64(width[STRIDE]), np.uint64(y.shape[3])
    elements, best, chosen, ramp = x.reshape(-1), y.reshape(-1), indices.reshape(-1), np.empty(y.shape[3])
    minus_zero = -0.0 * width[WINDOW]  # Not a constant, which the compiler would drop from the sums.
    for n in range(len(ramp)):
        ramp[n] = 0 if by_tap else n * width[STRIDE]
    for i in range(len(best)):
        best[i], chosen[i] = -np.inf, NO_TAP
    # A row that many windows share is gone along once, and its maxima are kept while it lies under them.
    rows_kept = _rows_to_keep(height, width)
    kept = np.empty(min(depth[WINDOW], depth[SIZE]) * rows_kept, np.int64)
    for slot in range(len(kept)):
        kept[slot] = -1
    row_best = np.empty(len(kept) * y.shape[3]) if len(kept) else best
    row_chosen = np.empty(len(kept) * y.shape[3]) if len(kept) else chosen
    for line, (p, od, oh) in enumerate(np.ndindex(y.shape[:3])):
        layers, rows, at = real_taps(depth, od), real_taps(height, oh), np.uint64(line) * length
        # From the last tap to the first, so that the first of equals is the one that stays.
        for kd in range(layers.stop - 1, layers.start - 1, -1):
            for kh in range(rows.stop - 1, rows.start - 1, -1):
                d, h = position(depth, od, kd), position(height, oh, kh)
                offset = (d * height[SIZE] + h) * width[SIZE]
                row = p * depth[SIZE] * height[SIZE] * width[SIZE] + offset
                row_label = float((kd * height[WINDOW] + kh) * width[WINDOW] if by_tap else offset)
                target, base, is_new = at, row_label, True
                if len(kept):
                    slot = (kd - layers.start) * rows_kept + h % rows_kept
                    target, base, is_new, kept[slot] = np.uint64(slot) * length, 0.0, kept[slot] != row, row
                    for n in range(length if is_new else np.uint64(0)):
                        row_best[target + n], row_chosen[target + n] = -np.inf, NO_TAP
                for c in range(len(columns) - 1 if is_new else -1, -1, -1):
                    tap, first, count, w = columns[c, 0], columns[c, 1], columns[c, 2], columns[c, 3]
                    column = target + first, count, np.uint64(row) + w, base + (tap if by_tap else w)
                    # The compiler vectorises a stride of 1 by itself, and one of 2 only if it is told.
                    if stride == 2:
                        _compete(
                            elements, column, np.uint64(2), ramp, nan_wins, minus_zero, row_best, row_chosen
                        )
                    else:
                        _compete(elements, column, stride, ramp, nan_wins, minus_zero, row_best, row_chosen)
                for n in range(length if len(kept) else np.uint64(0)):
                    value, label = row_best[target + n], row_chosen[target + n]
                    held, index = best[at + n], chosen[at + n]
                    wins = ((value >= held) | (value != value)) & (label != NO_TAP)
                    best[at + n] = _either(wins, value, held, minus_zero)
                    chosen[at + n] = _either(wins, row_label + label, index, minus_zero)


@compiled(inline="always")
def clear(values: np.ndarray) -> None:
    """`np.zeros` would do this while holding the GIL, and so on one core at a time."""
    for i in range(len(values)):
        values[i] = 0


@compiled(inline="always")
def finite_magnitude(value: float) -> float:
    return abs(value) if abs(value) < np.inf else 0.0


@compiled(inline="always")
def _add_value(sums: Sums, at: int, value: float) -> None:
    sums[0][at] += value
    sums[1][at] += finite_magnitude(value)
    sums[2][at] += 1.0 if value != 0 else 0.0


@compiled(inline="always")
def _add_sums(sums: Sums, at: int, others: Sums, place: int) -> None:
    sums[0][at] += others[0][place]
    sums[1][at] += others[1][place]
    sums[2][at] += others[2][place]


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
    columns, stride, length = (
        real_columns(width, windows[3]),
        np.uint64(width[STRIDE]),
        np.uint64(width[SIZE]),
    )
    sums = total.reshape(-1), magnitude.reshape(-1), terms.reshape(-1)
    # What lies between the two passes: one number for each column of the input.
    between = np.empty(width[SIZE]), np.empty(width[SIZE]), np.empty(width[SIZE])
    for flat in sums:
        clear(flat)
    for line, (p, od, oh) in enumerate(np.ndindex(windows[:3])):
        at = np.uint64(line * windows[3])
        for n in range(length):
            between[0][n] = between[1][n] = between[2][n] = 0
        for c in range(len(columns) if spread else 0):
            first, start = at + columns[c, 1], columns[c, 3]
            for n in range(columns[c, 2]):
                _add_value(between, start + n * stride, read[first + n])
        for kd in real_taps(depth, od):
            for kh in real_taps(height, oh):
                d, h = position(depth, od, kd), position(height, oh, kh)
                row = np.uint64((p * depth[SIZE] + d) * height[SIZE] + h) * length
                if spread:
                    for n in range(length):
                        _add_sums(sums, row + n, between, n)
                else:
                    for n in range(length):
                        _add_value(between, n, read[row + n])
        for c in range(0 if spread else len(columns)):
            first, start = at + columns[c, 1], columns[c, 3]
            for n in range(columns[c, 2]):
                _add_sums(sums, first + n, between, start + n * stride)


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
