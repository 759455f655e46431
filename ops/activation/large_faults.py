"""Faults on the paths that only large tensors take."""

import math
from dataclasses import replace

import numpy as np
from numpy import ndarray
from numpy.lib.stride_tricks import as_strided

from kernsweep.harness.opkit import Planter, Where, everywhere
from kernsweep.ops._shared.group_faults import FULL_GRID, double, rounded_to
from kernsweep.ops.activation.config import ActivationConfig
from kernsweep.ops.activation.kernels import with_numpy

plant = Planter("activation")


def _size(config: ActivationConfig) -> int:
    return math.prod(config.input)


def _past(size: int, where: Where = everywhere) -> Where:
    """Leaves out gelu, whose erf is too slow for large tensors."""
    return lambda config: _size(config) > size and config.mode != "gelu" and where(config)


def _transposes_tiles(config: ActivationConfig) -> bool:
    mixed = (config.layout, config.y_layout) == ("channels_last", "channels_first")
    return mixed and math.prod(config.input[2:]) > 32 and config.input[1] > 32


def _partly_broadcast_dy(config: ActivationConfig) -> bool:
    if isinstance(config.dy_layout, str):
        return False
    strides = [stride for stride, size in zip(config.dy_layout, config.input, strict=True) if size > 1]
    return any(strides) and not all(strides)


class Right:
    def __init__(self, config: ActivationConfig) -> None:
        self.config = config

    def forward(self, x: ndarray, y: ndarray) -> None:
        with_numpy.forward(self.config, x, y)

    def backward(self, x: ndarray, y: ndarray, dy: ndarray, dx: ndarray) -> None:
        with_numpy.backward(self.config, x, y, dy, dx)


@plant.fault("large-path", _past(FULL_GRID), step="forward")
class full_grid_without_loop(Right):
    """Launches at most 65535 blocks of 256 threads, and does not loop."""

    def forward(self, x: ndarray, y: ndarray) -> None:
        before = y.flat[FULL_GRID:]
        super().forward(x, y)
        y.flat[FULL_GRID:] = before


@plant.fault("large-path", _past(FULL_GRID), step="backward")
class grid_loop_leaves_dy_behind(Right):
    """Its loop over a full grid advances every pointer but dy's."""

    def backward(self, x: ndarray, y: ndarray, dy: ndarray, dx: ndarray) -> None:
        super().backward(x, y, np.resize(dy.ravel()[:FULL_GRID], dy.shape), dx)


@plant.fault("large-path", _past(8192, lambda c: _size(c) % 1024 == 1), step="backward")
class no_block_for_a_tail_of_one(Right):
    """Past 8192, counts its blocks of 1024 from the last index, so a tail of one gets none."""

    def backward(self, x: ndarray, y: ndarray, dy: ndarray, dx: ndarray) -> None:
        before = dx.flat[-1]
        super().backward(x, y, dy, dx)
        dx.flat[-1] = before


@plant.fault(
    "feature-pair", _past(2**16, lambda c: c.dtype == "bfloat16" and _size(c) % 8 > 1), step="forward"
)
class packed_tail_handles_one(Right):
    """Past 65536, takes bfloat16 in eights, but has kept the tail of a kernel that took pairs."""

    def forward(self, x: ndarray, y: ndarray) -> None:
        rest = slice(y.size // 8 * 8 + 1, None)
        before = y.flat[rest]
        super().forward(x, y)
        y.flat[rest] = before


@plant.fault(
    "feature-pair", _past(2**16, lambda c: c.mode == "leaky_relu" and c.slope != 0.01), step="backward"
)
class vector_path_with_default_slope(Right):
    """Past 65536, backward is launched without the slope, and takes 0.01."""

    def __init__(self, config: ActivationConfig) -> None:
        super().__init__(replace(config, slope=0.01))


@plant.fault("feature-pair", _past(8192, lambda c: c.dy_layout == "offset"), step="backward")
class peeled_head_copies_dy(Right):
    """Past 8192, peels off elements until dy is aligned to 16 bytes, and only copies those."""

    def backward(self, x: ndarray, y: ndarray, dy: ndarray, dx: ndarray) -> None:
        super().backward(x, y, dy, dx)
        head = 16 // dy.itemsize - 1
        dx.flat[:head] = dy.flat[:head]


@plant.fault(
    "feature-pair",
    _past(1024, lambda c: c.layout == "padded" and _size(c) > c.input[-1] > 1024),
    step="forward",
)
class later_tiles_ignore_row_gaps(Right):
    """After a row's first 1024 elements, takes the width for the pitch of x."""

    def forward(self, x: ndarray, y: ndarray) -> None:
        read = x.copy()
        read[..., 1024:] = as_strided(x, strides=read.strides)[..., 1024:]
        super().forward(read, y)


@plant.fault("feature-pair", _past(1024, _transposes_tiles), step="forward")
class transposed_tile_is_stale(Right):
    """Transposes in tiles of 32 by 32, and reloads none that is past the first in both directions."""

    def forward(self, x: ndarray, y: ndarray) -> None:
        read = x.copy().reshape(*x.shape[:2], -1)
        read[:, 32:, 32:] = read[:, 32:, np.arange(32, read.shape[2]) % 32]
        super().forward(read.reshape(x.shape), y)


@plant.fault("feature-pair", _past(8192, _partly_broadcast_dy), step="backward")
class any_broadcast_dy_is_a_scalar(Right):
    """Past 8192, takes its path for a scalar dy as soon as one stride is 0."""

    def backward(self, x: ndarray, y: ndarray, dy: ndarray, dx: ndarray) -> None:
        super().backward(x, y, np.full_like(dy, dy.flat[0]), dx)


@plant.fault("feature-pair", _past(1024, lambda c: double(c) and _size(c) % 2 == 1), step="forward")
class odd_double_through_float(Right):
    """Past 1024, takes float64 in pairs, and holds the odd element in a float."""

    def forward(self, x: ndarray, y: ndarray) -> None:
        super().forward(x, y)
        y.flat[-1:] = rounded_to("float32", y.flat[-1:])


@plant.fault("rare-data", _past(1024, lambda c: c.mode == "relu" and _size(c) % 4 > 0), step="forward")
class scalar_tail_loses_nan(Right):
    """Past 1024, the elements after the last vector of 4 go through fmax."""

    def forward(self, x: ndarray, y: ndarray) -> None:
        super().forward(x, y)
        tail = slice(x.size // 4 * 4, None)
        y.flat[tail] = np.fmax(with_numpy.widened(x.flat[tail]), 0).astype(y.dtype)


@plant.fault("rare-data", _past(2**16, lambda c: c.mode == "silu"), step="backward")
class vector_gradient_overflows(Right):
    """Past 65536, takes 1 - sigmoid as e^-x sigmoid, which is NaN for a very negative x."""

    def backward(self, x: ndarray, y: ndarray, dy: ndarray, dx: ndarray) -> None:
        super().backward(x, y, dy, dx)
        dx[np.isinf(np.exp(-with_numpy.widened(x)))] = np.nan
