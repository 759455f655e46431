"""One piece of a stream, by the loops of `reference.py`. A band is a smaller problem with another pad."""

import numpy as np

from kernsweep.harness.opkit import SumLimits, bound_one_sum, compiled
from kernsweep.ops.pooling.reference import clear, scatter, window_max, window_sums
from kernsweep.ops.pooling.windowing import (
    DILATION,
    PAD,
    SIZE,
    STRIDE,
    WINDOW,
    AxisGeometry,
    Geometry,
    index_offsets,
)

MAXIMA, AVERAGES, GRADIENT_BY_INDEX, GRADIENT_BY_VALUE, GRADIENT_OF_AVERAGES = range(5)

# The integers: the job, whether indices count taps, the axis that bands cut, the geometry, y's sizes.
_JOB, _BY_TAP, _CUT, _AXES, _OUTPUTS = 0, 1, 2, 3, 18
# The reals: a sum's limits; then every window's divisor, or else 0 and its factors along each axis.
_DIVISOR = 4

Shape = tuple[int, ...]


@compiled()
def _part(
    integers: np.ndarray, elements: np.ndarray, windows: np.ndarray, count: int
) -> tuple[Geometry, Shape, Shape, int]:
    """The geometry of these spans of a plane, both their shapes, and the first window along the cut axis."""
    cut, axes, outputs = (
        integers[_CUT],
        integers[_AXES:_OUTPUTS].copy().reshape(3, 5),
        integers[_OUTPUTS:].copy(),
    )
    row = output_row = 1
    for axis in range(cut + 1, 3):
        row, output_row = row * axes[axis, SIZE], output_row * outputs[axis]
    first = windows[0] // output_row
    axes[cut, SIZE], outputs[cut] = (
        (elements[1] - elements[0]) // row,
        (windows[1] - windows[0]) // output_row,
    )
    axes[cut, PAD] += elements[0] // row - first * axes[cut, STRIDE]
    return (
        (_axis(axes, 0), _axis(axes, 1), _axis(axes, 2)),
        (count, axes[0, SIZE], axes[1, SIZE], axes[2, SIZE]),
        (count, outputs[0], outputs[1], outputs[2]),
        first,
    )


@compiled(inline="always")
def _axis(axes: np.ndarray, n: int) -> AxisGeometry:
    return axes[n, SIZE], axes[n, WINDOW], axes[n, STRIDE], axes[n, PAD], axes[n, DILATION]


@compiled()
def _volumes(row: np.ndarray, shape: Shape) -> np.ndarray:
    return row[: shape[0] * shape[1] * shape[2] * shape[3]].reshape(shape)


@compiled()
def _shift(indices: np.ndarray, by: int) -> None:
    for i in range(len(indices) if by else 0):
        indices[i] += by


@compiled()
def _find_divisors(integers: np.ndarray, reals: np.ndarray, first: int, divisors: np.ndarray) -> None:
    """For all of a piece's windows."""
    flat, cut = divisors.reshape(-1), integers[_CUT]
    plane = len(flat) // len(divisors)
    if reals[_DIVISOR]:
        for i in range(plane):
            flat[i] = reals[_DIVISOR]
    else:
        d_at = _DIVISOR + 1
        h_at, w_at = d_at + integers[_OUTPUTS], d_at + integers[_OUTPUTS] + integers[_OUTPUTS + 1]
        d_at, h_at, w_at = d_at + first * (cut == 0), h_at + first * (cut == 1), w_at + first * (cut == 2)
        for d in range(divisors.shape[1]):
            for h in range(divisors.shape[2]):
                for w in range(divisors.shape[3]):
                    divisors[0, d, h, w] = reals[d_at + d] * reals[h_at + h] * reals[w_at + w]
    for i in range(plane, len(flat)):
        flat[i] = flat[i - plane]


@compiled()
def _divide(values: np.ndarray, divisors: np.ndarray) -> None:
    for i in range(len(values)):
        values[i] /= divisors[i]


def compute(
    integers: np.ndarray,
    reals: np.ndarray,
    band: np.ndarray,
    count: int,
    values: np.ndarray,
    work: np.ndarray,
) -> int:
    job, by_tap, forward = integers[_JOB], integers[_BY_TAP] != 0, integers[_JOB] <= AVERAGES
    limits: SumLimits = reals[0], reals[1], reals[2], reals[3]
    elements, windows = (band[0], band[1]) if forward else (band[-1], band[0])
    geometry, inner, outer, first = _part(integers, elements, windows, count)
    size, outputs = count * (elements[1] - elements[0]), count * (windows[1] - windows[0])
    if job == MAXIMA:
        x, y, indices = _volumes(values[0], inner), _volumes(values[1], outer), _volumes(values[2], outer)
        window_max(x, geometry, by_tap, True, y, indices)
        _shift(values[2, :outputs], 0 if by_tap else elements[0])
        clear(work[0, :outputs])
        clear(work[1, :outputs])
    elif job == AVERAGES:
        total, magnitude, terms, divisors = values[1], work[0], work[1], work[2]
        x, y = _volumes(values[0], inner), _volumes(total, outer)
        window_sums(x, geometry, False, y, _volumes(magnitude, outer), _volumes(terms, outer))
        _find_divisors(integers, reals, first, _volumes(divisors, outer))
        _divide(total[:outputs], divisors)
        for i in range(outputs):
            magnitude[i] = bound_one_sum(magnitude[i], terms[i], 1 / divisors[i], limits)
    elif job == GRADIENT_OF_AVERAGES:
        magnitude, terms, divisors = work[0], work[1], work[2]
        _find_divisors(integers, reals, first, _volumes(divisors, outer))
        _divide(values[0, :outputs], divisors)
        shares, dx = _volumes(values[0], outer), _volumes(values[1], inner)
        window_sums(shares, geometry, True, dx, _volumes(magnitude, inner), _volumes(terms, inner))
        for i in range(size):
            magnitude[i] = bound_one_sum(magnitude[i], terms[i], 1.0, limits)
    else:
        offsets = work[1, :outputs]
        if job == GRADIENT_BY_INDEX:
            _shift(values[1, :outputs], 0 if by_tap else -elements[0])
            index_offsets(_volumes(values[1], outer), geometry, by_tap, offsets.reshape(outer))
        else:
            around, held, _, _ = _part(integers, band[1], windows, count)
            x, places = _volumes(values[1], held), work[3]
            window_max(x, around, False, True, _volumes(work[2], outer), _volumes(places, outer))
            for i in range(outputs):
                offset = places[i] + band[1, 0] - elements[0]
                offsets[i] = offset if offset < elements[1] - elements[0] else -1
        by_plane, by_window = (count, size // count), (count, outputs // count)
        dy, dx = values[0, :outputs].reshape(by_window), values[2, :size].reshape(by_plane)
        scatter(dy, offsets.reshape(by_window), limits, dx, work[0, :size].reshape(by_plane))
    return 1
