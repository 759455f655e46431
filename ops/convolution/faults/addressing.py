"""Faults in tails, layouts, size limits and what gets written."""

import math

import numpy as np
from numpy import ndarray
from numpy.lib.stride_tricks import as_strided

from kernsweep.ops.convolution.faults import slices as on
from kernsweep.ops.convolution.faults.model import Model, plant


def _as_if_dense(tensor: ndarray) -> ndarray:
    strides = [math.prod(tensor.shape[dim + 1 :]) * tensor.itemsize for dim in range(tensor.ndim)]
    return as_strided(tensor, strides=strides)


class MisreadsLayout(Model):
    tensor: str

    def load(self, name: str, tensor: ndarray) -> ndarray:
        return super().load(name, _as_if_dense(tensor) if name == self.tensor else tensor)


@plant.fault("layout", lambda config: config.weight_layout == "channels_last")
class weights_as_channels_first(MisreadsLayout):
    """Ignores the weights' strides."""

    tensor = "weight"


@plant.fault("layout", lambda config: config.layout == "padded")
class ignores_row_pitch(MisreadsLayout):
    """Takes the rows of x to follow one another."""

    tensor = "x"


@plant.fault("layout", lambda c: (c.layout, c.dy_layout) == ("channels_first", "channels_last"))
class dy_in_the_layout_of_x(MisreadsLayout):
    """Chooses its path by x's layout, and reads dy the same way."""

    tensor = "dy"


@plant.fault("tail", lambda config: config.input[1] > 16, step="forward")
class channel_tail(Model):
    """Its path for many channels takes them in sixteens, and drops the rest."""

    def columns(self, x: ndarray) -> ndarray:
        x[:, x.shape[1] // 16 * 16 :] = 0
        return super().columns(x)


@plant.fault("tail", lambda config: config.filters > 64, step="forward")
class filter_tail(Model):
    """Every tile of 64 filters after the first reads the first one's weights."""

    def filters(self, weight: ndarray) -> ndarray:
        return super().filters(weight[np.arange(len(weight)) % 64])


@plant.fault("tail", lambda config: config.input[-1] > 32, step="forward")
class missing_halo(Model):
    """A tile 32 wide loads no halo on its right."""

    def inside(self, dim: int, positions: ndarray) -> ndarray:
        return super().inside(dim, positions) & (positions // 32 <= np.maximum(positions[:1], 0) // 32)


@plant.fault(
    "tail", lambda config: config.input[0] * math.prod(config.output[2:]) > 4096, step="backward_weight"
)
class last_term_of_a_long_sum(Model):
    """Splits a sum of over 4096 terms, and loses the last one."""

    def multiply(self, left: ndarray, right: ndarray) -> ndarray:
        return left[:, :, :-1] @ right[:, :-1]


@plant.fault("tail", lambda config: config.dtype == "bfloat16" and config.input[1] > 256, step="forward")
class one_product_in_thousands(Model):
    """Loses one product of a long bfloat16 sum."""

    def multiply(self, left: ndarray, right: ndarray) -> ndarray:
        return left[:, :, 1:] @ right[:, 1:]


@plant.fault("size-threshold", lambda config: config.input[0] > 2**12, step="forward")
class batch_past_the_grid(Model):
    """Gives zeros for the images past 65535, the limit of a grid's third dimension."""

    def columns(self, x: ndarray) -> ndarray:
        x[65535:] = 0
        return super().columns(x)


@plant.fault("size-threshold", lambda config: math.prod(config.input[2:]) > 2**12, step="forward")
class offsets_in_16_bits(Model):
    """Keeps its table of offsets in 16 bits."""

    def make_offsets(self) -> ndarray:
        return np.fmod(super().make_offsets(), 2**16)


@plant.fault("overlap-or-race", on.plain_2d, step="backward_weight")
class last_image_wins(Model):
    """Each image's weight gradient replaces the one before."""

    def rows(self, dy: ndarray) -> ndarray:
        dy[:-1] = 0
        return super().rows(dy)


@plant.fault("unwritten", lambda config: on.filled(config) and on.strided(config), step="backward_data")
class gaps_left_unwritten(Model):
    """Writes only the elements of dx that some window reaches."""

    def store(self, name: str, tensor: ndarray, values: ndarray) -> None:
        reached = np.isin(np.arange(self.plane), self.offsets).reshape(tensor.shape[2:])
        tensor[:, :, reached] = values.reshape(tensor.shape)[:, :, reached]


@plant.fault("unwritten", on.plain_2d, step="backward_weight")
class uncleared_weight_gradient(Model):
    """Adds into dweight without clearing it."""

    def store(self, name: str, tensor: ndarray, values: ndarray) -> None:
        tensor += values.reshape(tensor.shape)


@plant.fault("degenerate", lambda config: config.input[0] == 0, step="backward_weight")
class returns_on_empty_batch(Model):
    """Returns at once for an empty batch, whose weight gradient is 0."""

    def store(self, name: str, tensor: ndarray, values: ndarray) -> None:
        return


@plant.fault("input-changed", on.plain_2d, step="backward_data")
class flips_weights_in_place(Model):
    """Turns the caller's weights round, and leaves them so."""

    def backward_data(self, dy: ndarray, weight: ndarray, dx: ndarray) -> None:
        super().backward_data(dy, weight, dx)
        weight[...] = weight[:, :, ::-1, ::-1].copy()


@plant.fault("stale-state", on.plain_2d, step="forward")
class weights_cached_by_address(Model):
    """Packs the weights once for each address, and misses a change of their values."""

    packed: tuple[object, ndarray] | None = None

    def load(self, name: str, tensor: ndarray) -> ndarray:
        if name != "weight":
            return super().load(name, tensor)
        key, kept = (tensor.ctypes.data, self.config), self.packed
        if kept is None or kept[0] != key:
            type(self).packed = kept = key, super().load(name, tensor)
        return kept[1]
