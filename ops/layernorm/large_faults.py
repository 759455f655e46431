"""Faults on the paths that only long rows, many rows or two features together take."""

import math
from typing import Any

import numpy as np
from numpy import ndarray

from kernsweep.harness.opkit import Planter, tensor
from kernsweep.ops._shared.large_norm_faults import Pair, Sums, in_long_sums
from kernsweep.ops.layernorm.config import LayerNormConfig
from kernsweep.ops.layernorm.kernels.with_numpy import LayerNorm

plant = Planter("layernorm")


def _length(config: LayerNormConfig) -> int:
    return math.prod(config.input[config.axis :])


def _rows(config: LayerNormConfig) -> int:
    return math.prod(config.input[: config.axis])


def _dweight_terms(config: LayerNormConfig) -> int:
    return 0 if config.parameters == "none" else _rows(config)


def _rms_rows_do_not_merge(config: LayerNormConfig) -> bool:
    if not (config.rms and config.axis == len(config.input) - 1 > 1) or 0 in config.input:
        return False
    *sizes, _ = config.input
    *strides, step = tensor(config.input, config.dtype, config.layout).strides
    reach = sum((size - 1) * stride for size, stride in zip(sizes, strides, strict=True))
    # Rows that would be read from outside x are another fault.
    return step == 1 and (_rows(config) - 1) * strides[-1] < reach


globals().update(
    in_long_sums(plant, LayerNorm, lambda c: Sums(_length(c), _dweight_terms(c), not c.rms, c.dtype))
)


@plant.fault("feature-pair", lambda c: _dweight_terms(c) > 16 and _length(c) > 1024, step="backward")
class wide_dweight_overwritten(LayerNorm):
    """In the columns past 1024, each block of 16 rows stores its dweight where it should add it."""

    def parameter_gradients(self, normal: ndarray, dy: ndarray) -> Pair:
        dweight, dbias = super().parameter_gradients(normal, dy)
        last = np.s_[(len(dy) - 1) // 16 * 16 :, 1024:]
        dweight[:, 1024:] = self.total(dy[last] * normal[last], 0)
        return dweight, dbias


@plant.fault("feature-pair", lambda c: _dweight_terms(c) > 2**16 and _length(c) > c.width, step="backward")
class scratch_sized_by_last_dimension(LayerNorm):
    """Past 65536 rows, sizes dweight's scratch by the last dimension, not by all the normalised ones."""

    def parameter_gradients(self, normal: ndarray, dy: ndarray) -> Pair:
        dweight, dbias = super().parameter_gradients(normal, dy)
        dweight[:, self.config.width :] = 0
        return dweight, dbias


@plant.fault("feature-pair", lambda c: c.parameters == "weight" and 0 not in c.input, step="forward")
class weight_only_with_bias(LayerNorm):
    """Applies the weight only if there is a bias too."""

    def normalise(self, x: ndarray, mean: ndarray, rstd: ndarray, weight: Any, bias: Any) -> ndarray:
        return super().normalise(x, mean, rstd, None, bias)


@plant.fault("feature-pair", _rms_rows_do_not_merge, step="forward")
class rms_with_one_row_stride(LayerNorm):
    """The RMS form takes one row stride, which is wrong for heads cut from a wider projection."""

    def load(self, tensor: ndarray) -> ndarray:
        shape = _rows(self.config), self.config.width
        rows = np.lib.stride_tricks.as_strided(tensor, shape, tensor.strides[-2:])
        return rows.astype(self.wide)


@plant.fault(
    "feature-pair",
    lambda c: c.rms and c.dtype == "bfloat16" and _dweight_terms(c) > 0 and _length(c) > 8192,
    step="backward",
)
class cached_weight_repeats(LayerNorm):
    """The RMS form's backward caches 8192 bfloat16 weights, and goes round them in longer rows."""

    def input_gradient(self, normal: ndarray, dy: ndarray, weight: ndarray) -> ndarray:
        return super().input_gradient(normal, dy, np.resize(weight[:, :8192], weight.shape))
