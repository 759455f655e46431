"""Our CUDA kernels, for the GPU (`cuda`) and for the CPU (`cuda-host`)."""

from pathlib import Path
from typing import Any

import kernsweep as ks
from kernsweep.ops._shared.cuda import groups
from kernsweep.ops._shared.implementations import ANY_LAYOUT
from kernsweep.ops.softmax.config import SoftmaxConfig

SOURCE = ks.CudaSource(Path(__file__).with_name("softmax.cu"))


@ks.kernel("softmax.forward", arrays="cuda", takes=ANY_LAYOUT, interleave=True)
def forward(config: SoftmaxConfig, x: Any, y: Any) -> None:
    _launch("forward", config, x, y)


@ks.kernel("softmax.backward", arrays="cuda", takes=ANY_LAYOUT, interleave=True)
def backward(config: SoftmaxConfig, y: Any, dy: Any, dx: Any) -> None:
    _launch("backward", config, y, dy, dx)


def prepare(config: SoftmaxConfig) -> None:
    for direction in ("forward", "backward"):
        SOURCE.compile(_kernel(direction, config))


def _kernel(direction: str, config: SoftmaxConfig) -> str:
    return f"softmax_{direction}<{config.dtype}>"


def _launch(direction: str, config: SoftmaxConfig, *arrays: Any) -> None:
    strides = tuple(map(groups.strides_of, arrays))
    groups.launch(
        SOURCE, _kernel(direction, config), config.input, (config.axis,), strides, *arrays, config.log
    )
