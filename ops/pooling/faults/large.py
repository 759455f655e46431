"""Faults on the paths that only large sizes, or two features together, take."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy import ndarray

from kernsweep.harness.opkit import DTYPES, Where
from kernsweep.ops._shared.group_faults import FULL_GRID
from kernsweep.ops.pooling.config import PoolingConfig
from kernsweep.ops.pooling.faults import slices as on
from kernsweep.ops.pooling.faults.model import plant
from kernsweep.ops.pooling.kernels import with_numpy


def _fault(kind: str, step: str, *tests: Where) -> Any:
    return plant.fault(kind, on.both(on.filled, *tests), step=step)


def _plane(config: PoolingConfig) -> int:
    return math.prod(config.input[2:])


def _global(past: int, tail_after: int | None = None) -> Where:
    """One window of more taps than that covers the plane."""
    return lambda c: (
        c.window == c.input[2:]
        and not (on.padded(c) or on.dilated(c))
        and _plane(c) > past
        and (tail_after is None or _plane(c) % tail_after > 0)
    )


class Right:
    """Has no table of taps, so it stays small on large tensors."""

    def __init__(self, config: PoolingConfig) -> None:
        self.config = config

    def forward(self, x: ndarray, y: ndarray, indices: ndarray | None) -> None:
        with_numpy.forward(self.config, x, y, indices)

    def backward(self, dy: ndarray, indices: ndarray, dx: ndarray) -> None:
        with_numpy.backward(self.config, dy, indices, dx)


class MisreadsPlanes(Right):
    def spoil(self, planes: ndarray) -> None:
        raise NotImplementedError

    def forward(self, x: ndarray, y: ndarray, indices: ndarray | None) -> None:
        read = x.copy()
        self.spoil(read.reshape(-1, _plane(self.config)))
        super().forward(read, y, indices)


@_fault("rare-data", "forward", on.maximum, _global(8192, tail_after=1024))
class global_max_skips_first_of_tail(MisreadsPlanes):
    """Past 8,192 taps, a global maximum's loop over what follows the last 1,024 starts one late."""

    def spoil(self, planes: ndarray) -> None:
        lowest = -np.inf if on.floating(self.config) else DTYPES[self.config.dtype].min
        planes[:, planes.shape[1] // 1024 * 1024] = lowest


@_fault("rare-data", "forward", on.maximum, on.floating, _global(1024))
class global_max_loses_later_nan(MisreadsPlanes):
    """A global maximum keeps a NaN among each thread's first taps, and uses fmax after 1,024."""

    def spoil(self, planes: ndarray) -> None:
        later = planes[:, 1024:]
        later[np.isnan(later)] = -np.inf


@_fault("long-sum", "forward", on.average, on.half, _global(2**16, tail_after=8))
class long_half_average_loses_tail(MisreadsPlanes):
    """Past 65,536 taps, a global average of halves sums whole vectors of 8 only."""

    def spoil(self, planes: ndarray) -> None:
        planes[:, planes.shape[1] // 8 * 8 :] = 0


@_fault("long-sum", "forward", on.average, on.floating, _global(8192, tail_after=2))
class global_average_of_two_means(Right):
    """Past 8,192 taps, averages the means of a plane's two halves, though one is a tap longer."""

    def forward(self, x: ndarray, y: ndarray, indices: ndarray | None) -> None:
        halves = np.array_split(x.astype(np.float64).reshape(y.size, -1), 2, 1)
        y[...] = (halves[0].mean(1) / 2 + halves[1].mean(1) / 2).reshape(y.shape)


@_fault("rare-data", "forward", on.indexed, on.having(dtype="float64"), lambda c: on.tap_count(c) > 128)
class index_packed_with_a_float(Right):
    """Past 128 taps, packs value and index into 64 bits, so float64 competes as float32."""

    def forward(self, x: ndarray, y: ndarray, indices: ndarray | None) -> None:
        super().forward(x.astype(np.float32), y, indices)
        super().forward(x, y, None)


@_fault("feature-pair", "forward", on.channels_last, lambda c: c.input[1] > 128 and c.output[-1] > 32)
class later_channels_read_stale_columns(Right):
    """Channels last, the channels past 128 go on reading the tile of the first 32 columns."""

    def forward(self, x: ndarray, y: ndarray, indices: ndarray | None) -> None:
        super().forward(x, y, indices)
        y[:, 128:] = y[:, 128:][..., np.arange(y.shape[-1]) % 32]


@_fault("feature-pair", "forward", on.having(mode="avg_in"), on.padded, lambda c: _plane(c) > 2**16)
class large_plane_leaves_out_padding(Right):
    """A plane of over 65,536 falls back on a kernel that has `avg` for `avg_in`."""

    def __init__(self, config: PoolingConfig) -> None:
        super().__init__(replace(config, mode="avg"))


@_fault(
    "feature-pair",
    "forward",
    on.having(mode="max", dtype="uint8", layout="channels_last"),
    lambda c: c.input[1] > 128 and c.input[1] % 16 > 0 and on.tap_count(c) > 1,
)
class uint8_channel_tail_is_signed(Right):
    """Past 128 channels, those after the last vector of 16 compare uint8 as signed."""

    def forward(self, x: ndarray, y: ndarray, indices: ndarray | None) -> None:
        tail, read = np.s_[:, x.shape[1] // 16 * 16 :], x.copy()
        read[tail] ^= 0x80
        super().forward(read, y, indices)
        y[tail] ^= 0x80


@_fault("large-path", "backward", lambda c: math.prod(c.input) > FULL_GRID)
class gradient_past_full_grid(Right):
    """Backward has a thread for each element of dx, in at most 65,535 blocks of 256."""

    def backward(self, dy: ndarray, indices: ndarray, dx: ndarray) -> None:
        before = dx.flat[FULL_GRID:]
        super().backward(dy, indices, dx)
        dx.flat[FULL_GRID:] = before


@_fault(
    "large-path",
    "backward",
    on.maximum,
    lambda c: c.output[-1] > 1024 and c.dilation[-1] == 1 and c.window[-1] > c.stride[-1],
)
class gradient_lost_at_tile_seam(Right):
    """A tile of 1,024 windows overwrites what the window before it gave to its first column."""

    def backward(self, dy: ndarray, indices: ndarray, dx: ndarray) -> None:
        cut, short = dy.copy(), np.empty_like(dx)
        cut[..., 1023::1024] = 0
        super().backward(dy, indices, dx)
        super().backward(cut, indices, short)
        seams = np.arange(1024, dy.shape[-1], 1024) * self.config.stride[-1] - self.config.pad[-1]
        seams = seams[(seams >= 0) & (seams < dx.shape[-1])]
        dx[..., seams] = short[..., seams]


@_fault("feature-pair", "backward", on.average, on.dilated, lambda c: c.input[1] > 128)
class wide_gradient_ignores_dilation(Right):
    """Past 128 channels, an average's backward takes dense windows."""

    def __init__(self, config: PoolingConfig) -> None:
        super().__init__(replace(config, dilation=(1,) * len(config.dilation)))


@_fault(
    "feature-pair",
    "backward",
    on.having(mode="max", dx_layout="padded"),
    lambda c: _plane(c) > 8192 and math.prod(c.input[:-1]) > 1,
)
class clearing_ignores_row_gaps(Right):
    """For planes of over 8,192, clears dx as if it had no gaps, and so adds into what its end held."""

    def backward(self, dy: ndarray, indices: ndarray, dx: ndarray) -> None:
        rows, columns = divmod(dx.size, dx.strides[-2] // dx.itemsize)
        end = slice(rows * dx.shape[-1] + min(columns, dx.shape[-1]), None)
        before = dx.flat[end]
        super().backward(dy, indices, dx)
        dx.flat[end] += before
