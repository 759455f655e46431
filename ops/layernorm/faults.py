"""Wrong and right layer norm kernels. Run one with `--impl kernsweep.ops.layernorm.faults:NAME`."""

from typing import Any

import numpy as np
from numpy import ndarray

from kernsweep.harness.opkit import Planter, collect
from kernsweep.ops._shared import group_faults as on
from kernsweep.ops._shared.norm_faults import common, sample
from kernsweep.ops.layernorm import large_faults
from kernsweep.ops.layernorm.config import LayerNormConfig
from kernsweep.ops.layernorm.kernels.with_numpy import LayerNorm

plant = Planter("layernorm")
globals().update(collect(large_faults))

globals().update(common(plant, LayerNorm, lambda config: not config.rms))


def _rms(config: LayerNormConfig) -> bool:
    return config.rms


def _bias_alone(config: LayerNormConfig) -> bool:
    return config.parameters == "bias"


class ScalesInHalf(LayerNorm):
    def narrow(self, values: ndarray) -> ndarray:
        return on.rounded_to(self.config.dtype, values)

    def apply(self, x: ndarray, mean: ndarray, rstd: ndarray, weight: ndarray, bias: ndarray) -> ndarray:
        return self.narrow(self.narrow((x - mean) * rstd) * weight) + bias

    def input_gradient(self, normal: ndarray, dy: ndarray, weight: ndarray) -> ndarray:
        return super().input_gradient(normal, self.narrow(dy * weight), self.parameter(None, 1))

    def parameter_gradients(self, normal: ndarray, dy: ndarray) -> tuple[ndarray, ndarray]:
        return self.total(self.narrow(dy * self.narrow(normal)), 0), self.total(dy, 0)


@plant.fault("formula", _rms, step="forward")
class rms_takes_mean_off(LayerNorm):
    """Ignores the RMS form."""

    def __init__(self, config: LayerNormConfig) -> None:
        super().__init__(config)
        self.centred = True


@plant.fault("formula", _rms, step="forward")
class rms_of_sum(LayerNorm):
    """Divides by the root of the sum of squares, not of their mean."""

    def average(self, terms: ndarray) -> ndarray:
        return self.total(terms)


@plant.fault("gradient", _rms, step="backward")
class rms_gradient_centred(LayerNorm):
    """Takes the gradient's mean off in the RMS form too."""

    def input_gradient(self, normal: ndarray, dy: ndarray, weight: ndarray) -> ndarray:
        return super().input_gradient(normal, dy, weight) - self.average(dy * weight)


@plant.fault("axis-mixup", lambda config: config.axis < len(config.input) - 1, step="forward")
class last_dimension_only(LayerNorm):
    """Takes its statistics from the last dimension alone."""

    def moments(self, x: ndarray) -> tuple[ndarray, ndarray]:
        return super().moments(x[:, : self.config.width])


@plant.fault("size-threshold", lambda config: config.width > 1024, step="forward")
class weight_by_thread(LayerNorm):
    """Indexes weight and bias by the thread's number, which repeats after 1024."""

    def parameter(self, tensor: ndarray | None, absent: float = 0) -> ndarray:
        values = super().parameter(tensor, absent)
        return values[:, [column % 1024 for column in range(values.shape[1])]]


@plant.fault("saved-statistics", step="forward")
class saves_deviation(LayerNorm):
    """Saves the deviation where its inverse belongs."""

    def forward(self, x: ndarray, weight: Any, bias: Any, y: ndarray, mean: Any, rstd: ndarray) -> None:
        super().forward(x, weight, bias, y, mean, rstd)
        rstd[...] = 1 / rstd


@plant.fault("gradient", step="backward")
class weight_after_sums(LayerNorm):
    """Applies the weight after backward's sums, as batch norm may."""

    def input_gradient(self, normal: ndarray, dy: ndarray, weight: ndarray) -> ndarray:
        return super().input_gradient(normal, dy, self.parameter(None, 1)) * weight


@plant.fault("formula", _bias_alone, step="forward", takes={"parameters": "bias"})
class bias_needs_weight(LayerNorm):
    """Adds the bias only where there is a weight."""

    def normalise(self, x: ndarray, mean: ndarray, rstd: ndarray, weight: Any, bias: Any) -> ndarray:
        return super().normalise(x, mean, rstd, weight, None if weight is None else bias)


@plant.fault("gradient", _bias_alone, step="backward", takes={"parameters": "bias"})
class dbias_needs_dweight(LayerNorm):
    """Sums across the rows only where there is a weight, and else leaves dbias at zero."""

    def parameter_gradients(self, normal: ndarray, dy: ndarray) -> tuple[ndarray, ndarray]:
        return super().parameter_gradients(normal, np.zeros_like(dy))


@plant.fault("narrow-accumulator", on.half, step="backward")
class undeclared_half_gradients(ScalesInHalf):
    """Backward rounds dy * weight and dweight's terms to the tensor's 16-bit type, and does not say so."""


@plant.fault("narrow-accumulator", on.half, step="backward", affine="input")
class half_affine_and_row_sums(ScalesInHalf):
    """Declares that it scales in the tensor's 16-bit type, but keeps the sums for dx in it too."""

    def average(self, terms: ndarray) -> ndarray:
        return on.sum_in(self.config.dtype, terms, 1) / terms.shape[1]


@plant.fault("narrow-accumulator", on.half, step="backward", affine="input")
class half_affine_and_dweight(ScalesInHalf):
    """Declares that it scales in the tensor's 16-bit type, but adds up dweight in it too."""

    def parameter_gradients(self, normal: ndarray, dy: ndarray) -> tuple[ndarray, ndarray]:
        return on.sum_in(self.config.dtype, dy * self.narrow(normal), 0), self.total(dy, 0)


@plant.variant(lambda config: sample(config) and on.half(config), affine="input")
class scales_in_half(ScalesInHalf):
    """Applies weight and bias in the tensor's 16-bit type, as Llama does, with autograd's gradients."""


@plant.variant(lambda config: sample(config) and _rms(config))
class rms_without_bias(LayerNorm):
    """The RMS form, added in sequence, and with no use for a bias of zeros."""

    def total(self, terms: ndarray, axis: int = 1) -> ndarray:
        return on.sum_in(terms.dtype.name, terms, axis)

    def normalise(self, x: ndarray, mean: ndarray, rstd: ndarray, weight: Any, bias: Any) -> ndarray:
        return super().normalise(x, mean, rstd, weight, None if self.config.zero_bias else bias)
