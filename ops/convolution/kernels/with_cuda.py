"""Our CUDA kernels, for the GPU (`cuda`) and for the CPU (`cuda-host`)."""

from typing import Any

import kernsweep as ks
from kernsweep.ops._shared.implementations import ANY_LAYOUT
from kernsweep.ops.convolution.config import ConvolutionConfig
from kernsweep.ops.convolution.kernels.cuda import contractions, launching


@ks.kernel("convolution.forward", arrays="cuda", takes=ANY_LAYOUT, interleave=True)
def forward(config: ConvolutionConfig, x: Any, weight: Any, y: Any, bias: Any = None) -> None:
    launching.run(contractions.forward, config, x, weight, y, bias)


@ks.kernel("convolution.backward_data", arrays="cuda", takes=ANY_LAYOUT, interleave=True)
def backward_data(config: ConvolutionConfig, dy: Any, weight: Any, dx: Any) -> None:
    launching.run(contractions.backward_data, config, dy, weight, dx)


@ks.kernel("convolution.backward_weight", arrays="cuda", takes=ANY_LAYOUT, interleave=True)
def backward_weight(config: ConvolutionConfig, x: Any, dy: Any, dweight: Any, dbias: Any = None) -> None:
    launching.run(contractions.backward_weight, config, x, dy, dweight)
    if dbias is not None:
        launching.add_up_by_filter(config, dy, dbias)


def prepare(config: ConvolutionConfig) -> None:
    for kernel in launching.KERNELS:
        launching.SOURCE.compile(f"{kernel}<{config.dtype}>")
