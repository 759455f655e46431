"""Wrong and right ways to add a bias, and to take its gradient."""

from typing import Any

import numpy as np
from numpy import ndarray

from kernsweep.ops.convolution.config import ConvolutionConfig
from kernsweep.ops.convolution.faults import slices as on
from kernsweep.ops.convolution.faults.model import Model, plant


def _biased(config: ConvolutionConfig) -> bool:
    return config.bias


def _biased_half(config: ConvolutionConfig) -> bool:
    return config.bias and on.half(config)


class Biased:
    def __init__(self, config: ConvolutionConfig) -> None:
        self.config, self.plain = config, Model(config)

    def forward(self, x: ndarray, weight: ndarray, bias: ndarray, y: ndarray) -> None:
        sums = np.empty(y.shape, self.sums_type(y))
        self.plain.forward(x, weight, sums)
        y[...] = sums + self.by_filter(bias).astype(self.plain.accumulator()).reshape(-1, *[1] * (y.ndim - 2))

    def backward_weight(self, x: ndarray, dy: ndarray, dweight: ndarray, dbias: ndarray) -> None:
        self.plain.backward_weight(x, dy, dweight)
        dbias[...] = self.terms(self.plain.load("dy", dy)).sum((0, 2))

    def sums_type(self, y: ndarray) -> Any:
        return self.plain.accumulator()

    def by_filter(self, bias: ndarray) -> ndarray:
        return bias

    def terms(self, dy: ndarray) -> ndarray:
        return dy


class StoresFirst(Biased):
    def sums_type(self, y: ndarray) -> Any:
        return y.dtype


@plant.fault("axis-mixup", lambda config: config.bias and on.grouped(config), step="forward")
class bias_of_first_group(Biased):
    """Gives every group the first one's bias."""

    def by_filter(self, bias: ndarray) -> ndarray:
        return np.tile(bias[: len(bias) // self.config.groups], self.config.groups)


@plant.fault("narrow-accumulator", _biased_half, step="forward")
class undeclared_late_bias(StoresFirst):
    """Rounds y to its 16-bit type before it adds the bias, and does not say so."""


@plant.fault("tail", _biased, step="backward_weight")
class dbias_drops_last_place(Biased):
    """Leaves the last place of each plane out of dbias."""

    def terms(self, dy: ndarray) -> ndarray:
        return dy[:, :, :-1]


@plant.variant(_biased)
class bias_in_the_accumulator(Biased):
    """Adds the bias before it rounds."""


@plant.variant(_biased_half, step="forward", affine="input")
class declared_late_bias(StoresFirst):
    """Rounds y to its 16-bit type before it adds the bias, and says so."""
