"""Our CUDA kernel, for the GPU (`cuda`) and for the CPU (`cuda-host`)."""

from pathlib import Path
from typing import Any

import kernsweep as ks
from kernsweep.ops._shared.cuda.walk import THREADS, blocks_for, element_strides, walk
from kernsweep.ops._shared.implementations import ANY_LAYOUT
from kernsweep.ops.activation.config import MODES, ActivationConfig

_SOURCE = ks.CudaSource(Path(__file__).with_name("activation.cu"))


@ks.kernel("activation.forward", arrays="cuda", takes=ANY_LAYOUT, interleave=True)
def forward(config: ActivationConfig, x: Any, y: Any) -> None:
    _launch(config, y, x, None)


@ks.kernel("activation.backward", arrays="cuda", takes=ANY_LAYOUT, interleave=True)
def backward(config: ActivationConfig, x: Any, dy: Any, dx: Any) -> None:
    _launch(config, dx, x, dy)


def _launch(config: ActivationConfig, output: Any, x: Any, dy: Any) -> None:
    elements = walk(config.input, *map(element_strides, (output, x, x if dy is None else dy)))
    arguments = output, x, dy, elements, MODES.index(config.mode), config.slope
    _SOURCE.launch(f"activate<{config.dtype}>", blocks_for(x.size), THREADS, *arguments)
