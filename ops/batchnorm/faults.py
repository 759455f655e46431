"""Wrong and right batch norm kernels. Run one with `--impl kernsweep.ops.batchnorm.faults:NAME`."""

import numpy as np
from numpy import ndarray

from kernsweep.harness.opkit import Planter, collect
from kernsweep.ops._shared import group_faults as on
from kernsweep.ops._shared.norm_faults import common, sample
from kernsweep.ops.batchnorm import large_faults
from kernsweep.ops.batchnorm.config import BatchNormConfig
from kernsweep.ops.batchnorm.kernels.with_numpy import BatchNorm

plant = Planter("batchnorm")
globals().update(collect(large_faults))


def _training(config: BatchNormConfig) -> bool:
    return config.training


def _inference(config: BatchNormConfig) -> bool:
    return not config.training


globals().update(common(plant, BatchNorm, _training))


@plant.fault("running-statistics", _training, step="forward")
class biased_running_variance(BatchNorm):
    """Feeds the running variance with the variance over n."""

    def for_running(self, variance: ndarray) -> ndarray:
        return variance


@plant.fault("running-statistics", lambda c: c.training and c.mode == "spatial", step="forward")
class unbiased_by_batch(BatchNorm):
    """Corrects the running variance by N / (N - 1), not by the number of values."""

    def for_running(self, variance: ndarray) -> ndarray:
        return variance * self.config.input[0] / max(self.config.input[0] - 1, 1)


@plant.fault("running-statistics", _training, step="forward")
class epsilon_in_running_variance(BatchNorm):
    """Lets epsilon into the running variance."""

    def for_running(self, variance: ndarray) -> ndarray:
        return super().for_running(variance + self.config.epsilon)


@plant.fault("running-statistics", _training, step="forward")
class momentum_of_the_old(BatchNorm):
    """Gives the momentum's share to the old value."""

    def blend(self, old: ndarray, new: ndarray) -> ndarray:
        return super().blend(new, old)


@plant.fault("running-statistics", lambda c: c.training and c.momentum != 0.1, step="forward")
class fixed_momentum(BatchNorm):
    """Always uses a momentum of 0.1."""

    def blend(self, old: ndarray, new: ndarray) -> ndarray:
        return 0.9 * old + 0.1 * new


@plant.fault("formula", _inference, step="forward")
class inference_uses_batch(BatchNorm):
    """Normalises by the batch's statistics in inference too."""

    def uses_batch(self) -> bool:
        return True


@plant.fault("epsilon", _inference, step="forward")
class inference_without_epsilon(BatchNorm):
    """Forgets epsilon in inference."""

    def inverse_root(self, variance: ndarray) -> ndarray:
        return 1 / np.sqrt(variance)


@plant.fault("gradient", _inference, step="backward_inference")
class inference_gradient_of_training(BatchNorm):
    """Takes the batch's two means off dx in inference too."""

    def fixed_input_gradient(self, normal: ndarray, dy: ndarray, weight: ndarray) -> ndarray:
        return self.input_gradient(normal, dy, weight)


@plant.fault("gradient", _inference, step="backward_inference")
class inference_dweight_about_batch_mean(BatchNorm):
    """Centres dweight's terms on the batch's mean, not on the running one."""

    def parameter_gradients(self, normal: ndarray, dy: ndarray) -> tuple[ndarray, ndarray]:
        return super().parameter_gradients(normal - self.average(normal), dy)


@plant.fault("axis-mixup", lambda c: c.training and c.mode == "per_activation", step="forward")
class always_spatial(BatchNorm):
    """Shares statistics across a channel in the per-activation mode too."""

    def moments(self, x: ndarray) -> tuple[ndarray, ndarray]:
        mean, variance = super().moments(x.reshape(self.config.input[1], -1))
        return mean.repeat(len(x) // len(mean), 0), variance.repeat(len(x) // len(mean), 0)


@plant.fault("tail", lambda config: config.input[1] > 32, step="forward")
class channel_tail(BatchNorm):
    """Gives the channels after the last multiple of 32 the parameters of the first ones."""

    def parameter(self, tensor: ndarray | None, absent: float = 0) -> ndarray:
        values = super().parameter(tensor, absent)
        return np.resize(values[: len(values) // 32 * 32], values.shape)


@plant.variant(sample, step="forward", running_variance="biased")
class as_in_onnx(BatchNorm):
    """A biased running variance, declared; moves each running statistic by a share of the difference."""

    def for_running(self, variance: ndarray) -> ndarray:
        return variance

    def blend(self, old: ndarray, new: ndarray) -> ndarray:
        return old + self.wide(self.config.momentum) * (new - old)


@plant.variant(lambda config: sample(config) and _inference(config), step="backward_inference")
class frozen_scale_and_shift(BatchNorm):
    """The gradients of x * scale + shift, added in sequence."""

    def total(self, terms: ndarray, axis: int = 1) -> ndarray:
        return on.sum_in(terms.dtype.name, terms, axis)

    def backward_inference(
        self, x: ndarray, weight: ndarray, running_mean: ndarray, running_var: ndarray, dy: ndarray,
        dx: ndarray, dweight: ndarray, dbias: ndarray,
    ) -> None:  # fmt: skip
        rstd, dy = self.inverse_root(self.statistic(running_var)), self.load(dy)
        self.store(dx, dy * (self.parameter(weight) * rstd))
        dscale, dshift = self.parameter_gradients(self.load(x), dy)
        self.save(dweight, (dscale - self.statistic(running_mean) * dshift) * rstd)
        self.save(dbias, dshift)
