"""Plays one right kernel among many, by really rounding each result."""

import math
import random
from collections.abc import Sequence
from typing import Any

import torch

from kernsweep.harness.deriving.arithmetic import EVEN, Arithmetic, narrowed, storage
from kernsweep.harness.deriving.estimate import Error, Estimate, plus, times
from kernsweep.harness.deriving.problem import Precision, Tensor
from kernsweep.harness.model.dtypes import DType

EVERY_STEP, OUTPUTS_ONLY = 0, 1
"""The first two samples round as PyTorch and as a fused kernel do."""

# A constant's sigma is its known error over the root of 3. Half of that, under the limit on the whole
# tensor, still allows twice the error.
_CONSTANTS_SHARE = 0.5


def ulp(value: Tensor, dtype: DType) -> Tensor:
    power_of_two = (value.view(torch.int64) & 0x7FF << 52).view(torch.float64)
    return (power_of_two * dtype.epsilon).clamp(dtype.min_subnormal, dtype.max)


class Sample(Arithmetic):
    """It draws only a few numbers for each operation, on the host, so every device gets the same sample."""

    is_sampling = True

    def __init__(self, precision: Precision, device: Any, number: int) -> None:
        super().__init__(precision, device)
        self._number, self._random = number, random.Random(number)

    def kept(self, result: Estimate) -> Estimate:
        return Estimate(self._biased(result.value, times(result.sigma, _CONSTANTS_SHARE)), result.dtype)

    def rounded(
        self, exact: Estimate, own: Error = None, inputs: Sequence[Estimate] = (), inner: Error = None
    ) -> Estimate:
        value = exact.value
        if not exact.is_float:
            return exact
        # Another order of operations has other constants, each rounded in the registers.
        bias = plus(value.abs() * (EVEN * self.unit(exact.dtype)), own, times(exact.sigma, _CONSTANTS_SHARE))
        dtype = max(storage(self.precision, exact.dtype).types, key=lambda one: one.roundoff)
        if self._number == OUTPUTS_ONLY or dtype.itemsize >= 4:
            return Estimate(self._biased(value, bias), exact.dtype)
        if self._number == EVERY_STEP:
            near = narrowed(value, dtype)
            return Estimate(self._biased(torch.where(near.isfinite(), near, value), bias), exact.dtype)
        # Equal values must err alike, or data with few distinct values would seem to average out. So the
        # grid is shifted by a hash of the step that a value lies in.
        step = ulp(value, dtype)
        steps = (value.abs() / step).nan_to_num_(0, 0)
        shifted = steps + self._hash(steps.round())
        error = (shifted.round() - shifted).mul_(step).clamp_(-value.abs(), value.abs()).mul_(value.sign())
        if inner is not None:
            error += (inner * self._hash(steps.round()) / EVEN).nan_to_num_(0, 0, 0)
        return Estimate(self._biased(value + error, bias), exact.dtype)

    def _biased(self, value: Tensor, sigma: Error) -> Tensor:
        """An error in the registers may be the same all over the tensor, or the same in proportion."""
        if sigma is None:
            return value
        direction = value.sign() * self._random.gauss() + self._random.gauss()
        return value + (direction * sigma).nan_to_num_(0, 0, 0)

    def _hash(self, whole: Tensor) -> Tensor:
        """Evenly spread from -1 to 1."""
        wave = (whole * self._random.uniform(1, 2) + self._random.uniform(0, math.tau)).sin_()
        return wave.mul_(2**14).remainder_(2).sub_(1)
