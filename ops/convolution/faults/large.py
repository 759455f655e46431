"""Faults on the paths that only large sizes, or two features together, take."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy import ndarray

from kernsweep.harness.opkit import Where
from kernsweep.ops._shared.group_faults import FULL_GRID, rounded_to
from kernsweep.ops.convolution.config import ConvolutionConfig
from kernsweep.ops.convolution.faults import slices as on
from kernsweep.ops.convolution.faults.model import plant
from kernsweep.ops.convolution.kernels import with_numpy


def _fault(kind: str, step: str, where: Where) -> Any:
    return plant.fault(kind, lambda config: on.filled(config) and where(config), step=step)


def _pixels(config: ConvolutionConfig) -> int:
    return config.output[0] * math.prod(config.output[2:])


def _pixel_numbers(tensor: ndarray) -> ndarray:
    """Counted through the whole batch. They broadcast against the tensor."""
    return np.arange(tensor[:, 0].size).reshape(len(tensor), 1, *tensor.shape[2:])


def _channels_last(config: ConvolutionConfig) -> bool:
    return config.layout == "channels_last"


class Right:
    """Unfolds nothing, so it stays small on large tensors."""

    def __init__(self, config: ConvolutionConfig) -> None:
        self.config = config

    def forward(self, x: ndarray, weight: ndarray, y: ndarray) -> None:
        with_numpy.forward(self.config, x, weight, y)

    def backward_data(self, dy: ndarray, weight: ndarray, dx: ndarray) -> None:
        with_numpy.backward_data(self.config, dy, weight, dx)

    def backward_weight(self, x: ndarray, dy: ndarray, dweight: ndarray) -> None:
        with_numpy.backward_weight(self.config, x, dy, dweight)


@_fault("feature-pair", "forward", lambda c: c.filters // c.groups > 128 and _pixels(c) > 128)
class later_filters_read_stale_pixels(Right):
    """In tiles of 128 by 128, the filters past the first tile go on reading the first tile of pixels."""

    def forward(self, x: ndarray, weight: ndarray, y: ndarray) -> None:
        super().forward(x, weight, y)
        later = np.arange(y.shape[1]) % (y.shape[1] // self.config.groups) >= 128
        moved = y.swapaxes(0, 1)
        rows = moved[later].reshape(later.sum(), -1)
        moved[later] = rows[:, np.arange(rows.shape[1]) % 128].reshape(-1, *moved.shape[1:])


@_fault(
    "feature-pair",
    "forward",
    lambda c: (
        (c.input[1], c.layout, c.weight_layout) == (1, "channels_first", "channels_last")
        and min(c.filters, math.prod(c.output[2:])) > 1
    ),
)
class one_channel_takes_weights_layout(Right):
    """With one channel, x fits either layout, so channels-last weights make it store y in the other order."""

    def forward(self, x: ndarray, weight: ndarray, y: ndarray) -> None:
        super().forward(x, weight, y)
        y[...] = np.moveaxis(y, 1, -1).copy().reshape(y.shape)


@_fault("feature-pair", "forward", lambda c: c.output[-1] > 128 and min(c.dilation[-1], c.window[-1]) > 1)
class dilated_halo_too_short(Right):
    """A tile 128 wide sizes its halo for a dense window, so its last output loses its last dilated tap."""

    def forward(self, x: ndarray, weight: ndarray, y: ndarray) -> None:
        cut, short = weight.copy(), np.empty_like(y)
        cut[..., -1] = 0
        super().forward(x, weight, y)
        super().forward(x, cut, short)
        y[..., 127::128] = short[..., 127::128]


@_fault("long-sum", "forward", lambda c: on.half(c) and c.weight_shape[1] > 1024)
class split_channels_meet_in_half(Right):
    """Past 1024 channels, splits the sum in two, and rounds the first part to y's 16-bit type."""

    def forward(self, x: ndarray, weight: ndarray, y: ndarray) -> None:
        first, second = np.empty((2, *y.shape), np.float32)
        early, late, middle = weight.copy(), weight.copy(), weight.shape[1] // 2
        early[:, middle:] = late[:, :middle] = 0
        super().forward(x, early, first)
        super().forward(x, late, second)
        y[...] = rounded_to(self.config.dtype, first) + second


@_fault(
    "rare-data",
    "forward",
    lambda c: _channels_last(c) and c.groups == 1 and c.input[1] > 32 and c.input[1] % 8 > 0,
)
class channel_tail_reads_next_pixel(Right):
    """Past 32 channels, the last vector of 8 runs into the next pixel, and zero weights keep its NaN."""

    def forward(self, x: ndarray, weight: ndarray, y: ndarray) -> None:
        moved = np.moveaxis(x, 1, -1).copy()
        pixels = moved.reshape(-1, x.shape[1])
        pixels[:-1, -1][~np.isfinite(pixels[1:, : -x.shape[1] % 8]).all(1)] = np.nan
        super().forward(np.moveaxis(moved, -1, 1), weight, y)


@_fault("large-path", "backward_data", lambda c: math.prod(c.input) > FULL_GRID)
class data_gradient_past_full_grid(Right):
    """Has a thread for each element of dx, in at most 65535 blocks of 256."""

    def backward_data(self, dy: ndarray, weight: ndarray, dx: ndarray) -> None:
        before = dx.flat[FULL_GRID:]
        super().backward_data(dy, weight, dx)
        dx.flat[FULL_GRID:] = before


@_fault("long-sum", "backward_data", lambda c: c.groups == 1 and c.filters > 1024 and c.filters % 32 > 0)
class data_gradient_loses_last_filters(Right):
    """Past 1024 filters, dx sums whole slabs of 32 only."""

    def backward_data(self, dy: ndarray, weight: ndarray, dx: ndarray) -> None:
        whole = len(weight) // 32 * 32
        Right(replace(self.config, filters=whole)).backward_data(dy[:, :whole], weight[:whole], dx)


@_fault("feature-pair", "backward_data", lambda c: c.is_channelwise and c.groups > 128 and on.strided(c))
class strided_depthwise_weights_repeat(Right):
    """The strided depthwise data gradient caches the weights of 128 channels, and goes round them."""

    def backward_data(self, dy: ndarray, weight: ndarray, dx: ndarray) -> None:
        super().backward_data(dy, weight[np.arange(len(weight)) % 128], dx)


@_fault(
    "long-sum",
    "backward_weight",
    lambda c: c.dtype == "bfloat16" and _pixels(c) > 2**16 and _pixels(c) % 32 > 0,
)
class long_bfloat16_dweight_loses_tail(Right):
    """Past 65536 pixels, the bfloat16 weight gradient sums whole slabs of 32 only."""

    def backward_weight(self, x: ndarray, dy: ndarray, dweight: ndarray) -> None:
        kept = _pixel_numbers(dy) < _pixels(self.config) // 32 * 32
        super().backward_weight(x, np.where(kept, dy, np.zeros_like(dy)), dweight)


@_fault("long-sum", "backward_weight", lambda c: c.dtype == "float64" and _pixels(c) > 8192)
class double_dweight_merged_as_floats(Right):
    """Past 8192 pixels, the float64 weight gradient is merged in a workspace of floats."""

    def backward_weight(self, x: ndarray, dy: ndarray, dweight: ndarray) -> None:
        super().backward_weight(x, dy, dweight)
        dweight[...] = rounded_to("float32", dweight)


@_fault(
    "feature-pair", "backward_weight", lambda c: c.groups > 32 and c.weight_shape[1] > 1 and _pixels(c) > 128
)
class later_groups_keep_one_slab(Right):
    """The groups past 32, if not depthwise, store each slab of 128 pixels where they should add it."""

    def backward_weight(self, x: ndarray, dy: ndarray, dweight: ndarray) -> None:
        read, earlier = dy.copy(), _pixel_numbers(dy) < (_pixels(self.config) - 1) // 128 * 128
        np.copyto(read[:, dy.shape[1] // self.config.groups * 32 :], dy.dtype.type(0), where=earlier)
        super().backward_weight(x, read, dweight)


@_fault(
    "feature-pair",
    "backward_weight",
    lambda c: len(c.window) == 3 and _channels_last(c) and c.weight_shape[1] > 32 and c.pad[0] > 0,
)
class wide_3d_dweight_without_depth_pad(Right):
    """Channels last, the 3-D weight gradient for over 32 channels forgets the depth's pad."""

    def __init__(self, config: ConvolutionConfig) -> None:
        super().__init__(replace(config, pad=(0, *config.pad[1:])))
