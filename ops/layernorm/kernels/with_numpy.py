"""Layer norm in NumPy: two passes over each row."""

from typing import Any

import numpy as np
from numpy import ndarray

import kernsweep as ks
from kernsweep.ops._shared.implementations import ANY_LAYOUT
from kernsweep.ops._shared.norm_numpy import Normalise
from kernsweep.ops.layernorm.config import ANY_PARAMETERS, LayerNormConfig


class LayerNorm(Normalise):
    parameter_axis = 0

    def __init__(self, config: LayerNormConfig) -> None:
        super().__init__(config)
        self.centred = not config.rms

    def group_dims(self) -> tuple[int, ...]:
        return tuple(range(self.config.axis))

    def forward(self, x: ndarray, weight: Any, bias: Any, y: ndarray, mean: Any, rstd: ndarray) -> None:
        rows = self.load(x)
        centre, variance = self.moments(rows)
        scale = self.inverse_root(variance)
        self.store(y, self.normalise(rows, centre, scale, weight, bias))
        self.save(mean, centre)
        self.save(rstd, scale)


@ks.kernel("layernorm.forward", takes=ANY_PARAMETERS | ANY_LAYOUT)
def forward(config: LayerNormConfig, x: Any, weight: Any, bias: Any, y: Any, mean: Any, rstd: Any) -> None:
    with np.errstate(all="ignore"):
        LayerNorm(config).forward(x, weight, bias, y, mean, rstd)


@ks.kernel("layernorm.backward", takes=ANY_PARAMETERS | ANY_LAYOUT)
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
    with np.errstate(all="ignore"):
        LayerNorm(config).backward(x, weight, dy, mean, rstd, dx, dweight, dbias)
