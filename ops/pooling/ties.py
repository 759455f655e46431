"""A max gradient with no indices to go by: where it may land among ties, and what it must sum to.

Elements that tie in some window form a group, and groups that share an element are one. However a kernel
chooses or splits, each element's gradient lies in a known range, and each group's adds up to a known total.
"""

import numpy as np
from numba import prange

from kernsweep.harness.opkit import compiled, parallel_loop
from kernsweep.ops.pooling.reference import finite_magnitude
from kernsweep.ops.pooling.windowing import GEOMETRY, Geometry, position, real_taps

ALONE = -1


@compiled()
def _leader(groups: np.ndarray, p: int, element: int) -> int:
    if groups[p, element] == ALONE:
        groups[p, element] = element
    while groups[p, element] != element:
        groups[p, element] = groups[p, groups[p, element]]
        element = groups[p, element]
    return element


@parallel_loop(f"void(in4, in4, in4, {GEOMETRY}, boolean, out2, out2, out2, out2, out2, int64[:, ::1])")
def share_out(
    x: np.ndarray,
    y: np.ndarray,
    dy: np.ndarray,
    geometry: Geometry,
    any_tie: bool,
    low: np.ndarray,
    high: np.ndarray,
    owed: np.ndarray,
    magnitude: np.ndarray,
    terms: np.ndarray,
    groups: np.ndarray,
) -> None:
    """Finds each element's range and group. Over a group, `owed` adds up to its total."""
    depth, height, width = geometry
    for p in prange(y.shape[0]):
        for window in range(y.shape[1] * y.shape[2] * y.shape[3]):
            line, ow = window // y.shape[3], window % y.shape[3]
            od, oh = line // y.shape[2], line % y.shape[2]
            best, gradient, first, count = y[p, od, oh, ow], dy[p, od, oh, ow], -1, 0
            layers, rows, columns = real_taps(depth, od), real_taps(height, oh), real_taps(width, ow)
            for kd in range(layers[0], layers[1]):
                for kh in range(rows[0], rows[1]):
                    for kw in range(columns[0], columns[1]):
                        d, h, w = position(depth, od, kd), position(height, oh, kh), position(width, ow, kw)
                        value, element = x[p, d, h, w], (d * x.shape[2] + h) * x.shape[3] + w
                        if (value == best and (any_tie or count == 0)) or (value != value and best != best):
                            magnitude[p, element] += finite_magnitude(gradient)
                            terms[p, element] += gradient != 0
                            first, count = first if count else element, count + 1
                            if count > 1:
                                low[p, element] += 0.0 if gradient > 0 else gradient
                                high[p, element] += 0.0 if gradient < 0 else gradient
                                leader = _leader(groups, p, first)
                                groups[p, _leader(groups, p, element)] = leader
            if count:
                low[p, first] += 0.0 if count > 1 and gradient > 0 else gradient
                high[p, first] += 0.0 if count > 1 and gradient < 0 else gradient
                owed[p, first] += gradient


@parallel_loop("void(out2, in2, in2, in2, int64[:, ::1], out2, out2, out2)")
def balance(
    nearest: np.ndarray,
    got: np.ndarray,
    allowed: np.ndarray,
    owed: np.ndarray,
    groups: np.ndarray,
    missing: np.ndarray,
    room: np.ndarray,
    weight: np.ndarray,
) -> None:
    """Moves `nearest` so that each group has its total, each element by its share of the error left to it.

    So a kernel stays within every element's bound just if its sum is within the sum of the bounds. The last
    three arrays start as zeros, and gather each group's sums at its leader.
    """
    for p in prange(len(nearest)):
        for element in range(nearest.shape[1]):
            if groups[p, element] != ALONE:
                leader = _leader(groups, p, element)
                missing[p, leader] += owed[p, element] - nearest[p, element]
                room[p, leader] += allowed[p, element] - abs(got[p, element] - nearest[p, element])
                weight[p, leader] += allowed[p, element]
        for element in range(nearest.shape[1]):
            leader = ALONE if groups[p, element] == ALONE else _leader(groups, p, element)
            # A group with an element of which nothing is required has no known total.
            if leader != ALONE and 0 < weight[p, leader] < np.inf:
                spare = allowed[p, element] - abs(got[p, element] - nearest[p, element])
                fits = abs(missing[p, leader]) < room[p, leader]
                share = spare / room[p, leader] if fits else allowed[p, element] / weight[p, leader]
                nearest[p, element] += missing[p, leader] * share
