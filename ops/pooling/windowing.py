"""Runs the reference's loops: in one pass, or for large overlapping windows along rows and then across them.

Sums are linear, and the first maximum of a window is the first maximum of the first row that holds one, so
two passes give what one would, for a fraction of the taps.
"""

import math

import numpy as np

from kernsweep.ops.pooling import reference
from kernsweep.ops.pooling.config import PoolingConfig
from kernsweep.ops.pooling.planes import geometry, rows, volumes
from kernsweep.ops.pooling.reference import DILATION, NO_TAP, PAD, SIZE, STRIDE, WINDOW, Geometry, Sums

# Two passes keep an intermediate tensor, and go over it three times.
LEAST_SAVING = 8


def window_sums(config: PoolingConfig, x: np.ndarray) -> Sums:
    return _sums(config, x, spread=False)


def spread_sums(config: PoolingConfig, shares: np.ndarray) -> Sums:
    return _sums(config, shares, spread=True)


def window_maxima(
    config: PoolingConfig, x: np.ndarray, by_tap: bool, nan_wins: bool
) -> tuple[np.ndarray, np.ndarray]:
    if not two_passes_pay(config):
        return _max(x, geometry(config), by_tap, nan_wins, config.output)
    along, across, between = _split(config)
    row_maxima, row_taps = _max(x, along, True, nan_wins, between)
    if not nan_wins:
        row_maxima[row_taps == NO_TAP] = np.nan  # So that a row of NaN alone is passed over in turn.
    y, places = _max(row_maxima, across, False, nan_wins, config.output)
    taps = np.take_along_axis(rows(row_taps), rows(places).astype(np.int64), axis=1).reshape(y.shape)
    width, columns = along[2], config.output[-1]
    if by_tap:
        indices = _max(row_maxima, across, True, nan_wins, config.output)[1] * width[WINDOW] + taps
    else:
        starts = np.arange(columns) * width[STRIDE] - width[PAD]
        indices = places // columns * width[SIZE] + starts + taps * width[DILATION]
    indices[(places == NO_TAP) | (taps == NO_TAP)] = NO_TAP
    return y, indices


def two_passes_pay(config: PoolingConfig) -> bool:
    outputs, lines = math.prod(config.output[2:]), math.prod(config.input[2:-1])
    two = lines * config.output[-1] * config.window[-1] + outputs * math.prod(config.window[:-1])
    return lines > 0 and 0 < LEAST_SAVING * two < outputs * math.prod(config.window)


def _split(config: PoolingConfig) -> tuple[Geometry, Geometry, tuple[int, ...]]:
    """The geometry along rows, that across them, and the shape between the two."""
    depth, height, width = geometry(config)
    layers, lines, columns = ((size, 1, 1, 0, 1) for size in (depth[SIZE], height[SIZE], config.output[-1]))
    return (layers, lines, width), (depth, height, columns), (*config.input[:-1], config.output[-1])


def _sums(config: PoolingConfig, values: np.ndarray, spread: bool) -> Sums:
    shape = config.input if spread else config.output
    if not two_passes_pay(config):
        return _add(values, geometry(config), spread, shape)
    along, across, between = _split(config)
    first, second = (across, along) if spread else (along, across)
    total, magnitude, terms = (
        _add(part, second, spread, shape)[0] for part in _add(values, first, spread, between)
    )
    return total, magnitude, terms


def _add(values: np.ndarray, geometry: Geometry, spread: bool, shape: tuple[int, ...]) -> Sums:
    total, magnitude, terms = (np.empty(values.shape[:2] + shape[2:]) for _ in range(3))
    reference.window_sums(
        volumes(values), geometry, spread, volumes(total), volumes(magnitude), volumes(terms)
    )
    return total, magnitude, terms


def _max(
    x: np.ndarray, geometry: Geometry, by_tap: bool, nan_wins: bool, shape: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray]:
    y, indices = (np.empty(x.shape[:2] + shape[2:]) for _ in range(2))
    reference.window_max(volumes(x), geometry, by_tap, nan_wins, volumes(y), volumes(indices))
    return y, indices
