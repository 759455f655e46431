"""Pooling in float64, as plain loops that run on the CPU and the GPU.

A window is taken one dimension at a time: sums are linear, and a window's first maximum is the first one of
the first row that holds one. So arrays here are (all before the dimension, the dimension, all after it).
"""

import numpy as np
from numba import prange

from kernsweep.harness.opkit import compiled, parallel_loop
from kernsweep.ops.pooling.windowing import (
    AXIS,
    DILATION,
    AxisGeometry,
    position,
    reaching_windows,
    real_taps,
)

NO_TAP = -1.0


@parallel_loop(f"void(in3, in3, boolean, {AXIS}, boolean, boolean, float64, out3, out3)")
def maxima_along(
    values: np.ndarray,
    labels: np.ndarray,
    has_labels: bool,
    axis: AxisGeometry,
    by_tap: bool,
    nan_wins: bool,
    label_step: float,
    best: np.ndarray,
    chosen: np.ndarray,
) -> None:
    """Each window's maximum, and the first place that holds it, counted in taps or in elements."""
    for outer in prange(best.shape[0]):
        for window in prange(best.shape[1]):
            first, end = real_taps(axis, window)
            for inner in prange(best.shape[2]):
                held, winner = -np.inf, -1
                # From the last tap to the first, so that the first of equals is the one that stays.
                for passed in range(end - first):
                    tap = end - 1 - passed
                    value = values[outer, position(axis, window, tap), inner]
                    wins = (value >= held) | (nan_wins & (value != value))
                    if has_labels:
                        wins &= labels[outer, position(axis, window, tap), inner] != NO_TAP
                    held, winner = value if wins else held, tap if wins else winner
                label, at = NO_TAP, position(axis, window, winner)
                if winner >= 0:
                    label = label_step * (winner if by_tap else at) + (
                        labels[outer, at, inner] if has_labels else 0.0
                    )
                best[outer, window, inner], chosen[outer, window, inner] = held, label


@compiled(inline="always")
def finite_magnitude(value: float) -> float:
    return abs(value) if abs(value) < np.inf else 0.0


@parallel_loop(f"void(in3, in3, in3, boolean, {AXIS}, boolean, out3, out3, out3)")
def sums_along(
    values: np.ndarray,
    sizes: np.ndarray,
    counts: np.ndarray,
    are_sums: bool,
    axis: AxisGeometry,
    spread: bool,
    totals: np.ndarray,
    magnitudes: np.ndarray,
    terms: np.ndarray,
) -> None:
    """Adds up each window, its finite absolute values and its nonzero terms, or else such sums.

    With `spread` it is the adjoint: `values` has one for each window, which is added to every element in it.
    """
    for outer in prange(totals.shape[0]):
        for here in prange(totals.shape[1]):
            first, end = reaching_windows(axis, here, values.shape[1]) if spread else real_taps(axis, here)
            for inner in prange(totals.shape[2]):
                total, magnitude, count = 0.0, 0.0, 0.0
                for step in range(first, end):
                    at = step if spread else position(axis, here, step)
                    if not (
                        spread and axis[DILATION] > 1 and (here - position(axis, at, 0)) % axis[DILATION]
                    ):
                        value = values[outer, at, inner]
                        total += value
                        magnitude += sizes[outer, at, inner] if are_sums else finite_magnitude(value)
                        count += counts[outer, at, inner] if are_sums else 1.0 * (value != 0)
                totals[outer, here, inner], magnitudes[outer, here, inner] = total, magnitude
                terms[outer, here, inner] = count


@parallel_loop("void(in2, in2, out2, out2, out2)")
def scatter(
    dy: np.ndarray, offsets: np.ndarray, dx: np.ndarray, magnitudes: np.ndarray, terms: np.ndarray
) -> None:
    """Adds each window's gradient to the element that it chose. Here a plane is one row."""
    for plane in prange(dy.shape[0]):
        for window in prange(dy.shape[1]):
            gradient, offset = dy[plane, window], np.int64(offsets[plane, window])
            if offset >= 0:
                dx[plane, offset] += gradient
                magnitudes[plane, offset] += finite_magnitude(gradient)
                terms[plane, offset] += gradient != 0
