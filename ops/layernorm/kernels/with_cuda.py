"""Our CUDA kernels, for the GPU (`cuda`) and for the CPU (`cuda-host`)."""

from typing import Any

import kernsweep as ks
from kernsweep.ops._shared.cuda.norms import Norm
from kernsweep.ops._shared.implementations import ANY_LAYOUT
from kernsweep.ops.layernorm.config import ANY_PARAMETERS, LayerNormConfig


@ks.kernel("layernorm.forward", arrays="cuda", takes=ANY_PARAMETERS | ANY_LAYOUT, interleave=True)
def forward(config: LayerNormConfig, x: Any, weight: Any, bias: Any, y: Any, mean: Any, rstd: Any) -> None:
    _norm(config).forward(
        (x, y), (weight, bias), (mean, rstd), epsilon=config.epsilon, centred=not config.rms
    )


@ks.kernel("layernorm.backward", arrays="cuda", takes=ANY_PARAMETERS | ANY_LAYOUT, interleave=True)
def backward(
    config: LayerNormConfig,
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


def prepare(config: LayerNormConfig) -> None:
    _norm(config).compile()


def _norm(config: LayerNormConfig) -> Norm:
    dims = tuple(range(len(config.input)))
    return Norm(config.input, config.dtype, config.dtype, dims[config.axis :], dims[: config.axis])
