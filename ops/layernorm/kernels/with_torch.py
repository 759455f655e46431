"""PyTorch's norms on any device. On the CPU, a 16-bit tensor's statistics and gradient sums have its type."""

from typing import Any

import kernsweep as ks
from kernsweep.ops.layernorm.config import ANY_PARAMETERS, LayerNormConfig
from kernsweep.ops.layernorm.kernels import with_torch_cuda as calls
from kernsweep.ops.layernorm.kernels.with_torch_cuda import versions

__all__ = ["backward", "forward", "versions"]


@ks.kernel("layernorm.forward", arrays="torch", takes=ANY_PARAMETERS, statistics="input", interleave=True)
def forward(config: LayerNormConfig, x: Any, weight: Any, bias: Any) -> Any:
    y, *saved = calls.forward(config, x, weight, bias)
    return y, *(statistic for statistic in saved if statistic.element_size() > 2)


@ks.kernel("layernorm.backward", arrays="torch", takes=ANY_PARAMETERS, accumulate="input", interleave=True)
def backward(config: LayerNormConfig, x: Any, weight: Any, bias: Any, dy: Any) -> Any:
    return calls.backward(config, x, weight, bias, dy)
