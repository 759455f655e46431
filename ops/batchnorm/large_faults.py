"""Faults on the paths that only large batches, large planes or many channels take."""

import math

import numpy as np
from numpy import ndarray

from kernsweep.harness.opkit import Planter, Where
from kernsweep.ops._shared import group_faults as on
from kernsweep.ops._shared.large_norm_faults import Pair, Sums, in_long_sums
from kernsweep.ops.batchnorm.config import BatchNormConfig, member_count
from kernsweep.ops.batchnorm.kernels.with_numpy import BatchNorm

plant = Planter("batchnorm")


def _members(config: BatchNormConfig) -> int:
    return member_count(config) if config.training and 0 not in config.input else 0


def _plane(config: BatchNormConfig) -> int:
    return math.prod(config.input[2:])


def _training(mode: str, where: Where) -> Where:
    return lambda config: _members(config) > 0 and config.mode == mode and where(config)


globals().update(in_long_sums(plant, BatchNorm, lambda c: Sums(_members(c), _members(c), True, c.dtype)))


@plant.fault("long-sum", lambda c: _members(c) > 8192 and c.momentum > 0, step="forward")
class split_running_variance_is_biased(BatchNorm):
    """Past 8192, the kernel that merges the pieces forgets n / (n - 1) in the running variance."""

    def for_running(self, variance: ndarray) -> ndarray:
        return variance


@plant.fault(
    "long-sum",
    _training("spatial", lambda c: c.input[0] > 32 and _plane(c) > 1024 and _plane(c) % 4 > 0),
    step="backward",
)
class dbias_loses_each_planes_tail(BatchNorm):
    """With over 32 planes of over 1024, dbias sums only whole vectors of 4 in each."""

    def parameter_gradients(self, normal: ndarray, dy: ndarray) -> Pair:
        plane = _plane(self.config)
        kept = dy.reshape(len(dy), -1, plane)[..., : plane // 4 * 4]
        return self.total(dy * normal), self.total(kept.reshape(len(dy), -1))


@plant.fault(
    "feature-pair",
    _training("spatial", lambda c: on.strided(c) and c.input[1] > 128 and _members(c) > 1024),
    step="forward",
)
class later_channels_merge_one_piece(BatchNorm):
    """Channels last, the channels past 128 take their statistics from the first 1024 values alone."""

    def moments(self, x: ndarray) -> Pair:
        mean, variance = super().moments(x)
        mean[128:], variance[128:] = super().moments(x[128:, :1024])
        return mean, variance


@plant.fault(
    "feature-pair",
    _training("per_activation", lambda c: c.input[0] > 128 and _plane(c) > 32),
    step="backward",
)
class tiled_gradient_has_weight_by_channel(BatchNorm):
    """Per activation, with over 128 planes of over 32, backward reads one weight for a whole channel."""

    def input_gradient(self, normal: ndarray, dy: ndarray, weight: ndarray) -> ndarray:
        plane = _plane(self.config)
        return super().input_gradient(normal, dy, weight[::plane].repeat(plane, 0))


@plant.fault(
    "feature-pair",
    lambda c: not c.training and on.half(c) and c.input[1] > 1024 and 0 not in c.input,
    step="forward",
)
class cached_statistics_repeat(BatchNorm):
    """Inference on halves caches the running statistics of 1024 channels, and goes round them."""

    def statistic(self, tensor: ndarray) -> ndarray:
        return super().statistic(np.resize(tensor[:1024], tensor.shape))
