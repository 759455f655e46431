"""A max gradient with no indices to go by: where it may land among ties, and what it must sum to.

Elements that tie in some window form a group, and groups that share an element are one. However a kernel
chooses or splits, each element's gradient lies in a known range, and each group's adds up to a known total.
"""

import numpy as np

from kernsweep.harness.opkit import compiled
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


@compiled(f"void(in4, in4, in4, {GEOMETRY}, boolean, out2, out2, out2, out2, out2, int64[:, ::1])")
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
    holders = np.empty(low.shape[1], np.int64)
    for p, od, oh, ow in np.ndindex(y.shape):
        best, gradient, count = y[p, od, oh, ow], dy[p, od, oh, ow], 0
        for kd in real_taps(depth, od):
            for kh in real_taps(height, oh):
                for kw in real_taps(width, ow):
                    d, h, w = position(depth, od, kd), position(height, oh, kh), position(width, ow, kw)
                    value = x[p, d, h, w]
                    if (value == best and (any_tie or count == 0)) or (value != value and best != best):
                        holders[count] = (d * x.shape[2] + h) * x.shape[3] + w
                        count += 1
        for n in range(count):
            element = holders[n]
            low[p, element] += gradient if count == 1 or not gradient > 0 else 0.0
            high[p, element] += gradient if count == 1 or not gradient < 0 else 0.0
            owed[p, element] += gradient if n == 0 else 0.0
            magnitude[p, element] += finite_magnitude(gradient)
            terms[p, element] += gradient != 0
            if count > 1:
                leader = _leader(groups, p, holders[0])
                groups[p, _leader(groups, p, element)] = leader


@compiled("void(out2, in2, in2, in2, int64[:, ::1])")
def balance(
    nearest: np.ndarray, got: np.ndarray, allowed: np.ndarray, owed: np.ndarray, groups: np.ndarray
) -> None:
    """Moves `nearest` so that each group has its total, each element by its share of the error left to it.

    So a kernel stays within every element's bound just if its sum is within the sum of the bounds.
    """
    for p in range(len(nearest)):
        tied = [element for element in range(nearest.shape[1]) if groups[p, element] != ALONE]
        missing, room, weight = np.zeros((3, nearest.shape[1]))
        for element in tied:
            leader = _leader(groups, p, element)
            missing[leader] += owed[p, element] - nearest[p, element]
            room[leader] += allowed[p, element] - abs(got[p, element] - nearest[p, element])
            weight[leader] += allowed[p, element]
        for element in tied:
            leader = _leader(groups, p, element)
            spare = allowed[p, element] - abs(got[p, element] - nearest[p, element])
            # A group with an element of which nothing is required has no known total.
            if 0 < weight[leader] < np.inf:
                fits = abs(missing[leader]) < room[leader]
                share = spare / room[leader] if fits else allowed[p, element] / weight[leader]
                nearest[p, element] += missing[leader] * share
