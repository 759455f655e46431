"""Batch norm in NumPy: two passes over each channel."""

from typing import Any

import numpy as np
from numpy import ndarray

import kernsweep as ks
from kernsweep.ops._shared.implementations import ANY_LAYOUT
from kernsweep.ops._shared.norm_numpy import Normalise
from kernsweep.ops.batchnorm.config import BatchNormConfig, kept_dims, member_count


class BatchNorm(Normalise):
    parameter_axis = 1

    def group_dims(self) -> tuple[int, ...]:
        return kept_dims(self.config)

    def uses_batch(self) -> bool:
        return self.config.training

    def for_running(self, variance: ndarray) -> ndarray:
        count = member_count(self.config)
        return variance * self.wide(count) / self.wide(count - 1)

    def blend(self, old: ndarray, new: ndarray) -> ndarray:
        return self.wide(1 - self.config.momentum) * old + self.wide(self.config.momentum) * new

    def forward(
        self, x: ndarray, weight: ndarray, bias: ndarray, running_mean: ndarray, running_var: ndarray,
        y: ndarray, mean: Any, rstd: Any, new_running_mean: Any, new_running_var: Any,
    ) -> None:  # fmt: skip
        rows, old_mean, old_variance = self.load(x), self.statistic(running_mean), self.statistic(running_var)
        centre, variance = self.moments(rows) if self.uses_batch() else (old_mean, old_variance)
        scale = self.inverse_root(variance)
        self.store(y, self.normalise(rows, centre, scale, weight, bias))
        self.save(mean, centre)
        self.save(rstd, scale)
        self.save(new_running_mean, self.blend(old_mean, centre))
        self.save(new_running_var, self.blend(old_variance, self.for_running(variance)))

    def backward_inference(
        self, x: ndarray, weight: ndarray, running_mean: ndarray, running_var: ndarray, dy: ndarray,
        dx: ndarray, dweight: ndarray, dbias: ndarray,
    ) -> None:  # fmt: skip
        rstd, dy = self.inverse_root(self.statistic(running_var)), self.load(dy)
        normal = (self.load(x) - self.statistic(running_mean)) * rstd
        self.store(dx, rstd * self.fixed_input_gradient(normal, dy, self.parameter(weight)))
        for tensor, values in zip((dweight, dbias), self.parameter_gradients(normal, dy), strict=True):
            self.save(tensor, values)

    def fixed_input_gradient(self, normal: ndarray, dy: ndarray, weight: ndarray) -> ndarray:
        """Before it is scaled by rstd."""
        return dy * weight


@ks.kernel("batchnorm.forward", takes=ANY_LAYOUT)
def forward(
    config: BatchNormConfig, x: Any, weight: Any, bias: Any, running_mean: Any, running_var: Any,
    y: Any, mean: Any, rstd: Any, new_running_mean: Any, new_running_var: Any,
) -> None:  # fmt: skip
    with np.errstate(all="ignore"):
        written = y, mean, rstd, new_running_mean, new_running_var
        BatchNorm(config).forward(x, weight, bias, running_mean, running_var, *written)


@ks.kernel("batchnorm.backward", takes=ANY_LAYOUT)
def backward(
    config: BatchNormConfig,
    x: Any,
    weight: Any,
    dy: Any,
    mean: Any,
    rstd: Any,
    dx: Any,
    dweight: Any,
    dbias: Any,
) -> None:
    with np.errstate(all="ignore"):
        BatchNorm(config).backward(x, weight, dy, mean, rstd, dx, dweight, dbias)


@ks.kernel("batchnorm.backward_inference", takes=ANY_LAYOUT)
def backward_inference(
    config: BatchNormConfig, x: Any, weight: Any, running_mean: Any, running_var: Any, dy: Any,
    dx: Any, dweight: Any, dbias: Any,
) -> None:  # fmt: skip
    with np.errstate(all="ignore"):
        BatchNorm(config).backward_inference(x, weight, running_mean, running_var, dy, dx, dweight, dbias)
