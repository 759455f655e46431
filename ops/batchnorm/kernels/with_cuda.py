"""Our CUDA kernels, for the GPU (`cuda`) and for the CPU (`cuda-host`)."""

from typing import Any

import kernsweep as ks
from kernsweep.ops._shared.cuda.norms import Norm
from kernsweep.ops._shared.implementations import ANY_LAYOUT
from kernsweep.ops._shared.norm_fills import statistics_type
from kernsweep.ops.batchnorm.config import BatchNormConfig, kept_dims


@ks.kernel("batchnorm.forward", arrays="cuda", takes=ANY_LAYOUT, interleave=True)
def forward(
    config: BatchNormConfig, x: Any, weight: Any, bias: Any, running_mean: Any, running_var: Any,
    y: Any, mean: Any, rstd: Any, new_running_mean: Any, new_running_var: Any,
) -> None:  # fmt: skip
    tensors = (
        (x, y),
        (weight, bias),
        (mean, rstd),
        (running_mean, running_var, new_running_mean, new_running_var),
    )
    _norm(config).forward(
        *tensors, epsilon=config.epsilon, momentum=config.momentum, measures=config.training
    )


@ks.kernel("batchnorm.backward", arrays="cuda", takes=ANY_LAYOUT, interleave=True)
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
    _norm(config).backward(x, weight, dy, mean, rstd, dx, dweight, dbias)


@ks.kernel("batchnorm.backward_inference", arrays="cuda", takes=ANY_LAYOUT, interleave=True)
def backward_inference(
    config: BatchNormConfig, x: Any, weight: Any, running_mean: Any, running_var: Any, dy: Any,
    dx: Any, dweight: Any, dbias: Any,
) -> None:  # fmt: skip
    _norm(config).fixed_backward(x, weight, running_mean, running_var, dy, dx, dweight, dbias, config.epsilon)


def prepare(config: BatchNormConfig) -> None:
    _norm(config).compile(measures=config.training)


def _norm(config: BatchNormConfig) -> Norm:
    return Norm(
        config.input, config.dtype, statistics_type(config.dtype), kept_dims(config), kept_dims(config)
    )
