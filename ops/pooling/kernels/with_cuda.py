"""Our CUDA kernels, for the GPU (`cuda`) and for the CPU (`cuda-host`). See docs/pooling-kernels.md."""

from typing import Any

import kernsweep as ks
from kernsweep.ops._shared.implementations import ANY_LAYOUT
from kernsweep.ops.pooling.config import PoolingConfig
from kernsweep.ops.pooling.kernels.cuda import general, paths
from kernsweep.ops.pooling.kernels.cuda.launches import Call, Placement


@ks.kernel("pooling.forward", arrays="cuda", takes=ANY_LAYOUT, ties="first", interleave=True)
def forward(config: PoolingConfig, x: Any, y: Any, indices: Any) -> None:
    _launch("forward", config, x, y, indices)


@ks.kernel("pooling.backward", arrays="cuda", takes=ANY_LAYOUT, interleave=True)
def backward(config: PoolingConfig, dy: Any, indices: Any, dx: Any) -> None:
    _launch("backward", config, dy, dx, indices)


def prepare(config: PoolingConfig) -> None:
    for direction, launch in paths.expected_launches(config).items():
        if launch:
            launch.source.compile(launch.kernel, defines=launch.defines)
        else:
            general.SOURCE.compile(general.kernel_name(direction, config))


def _launch(direction: str, config: PoolingConfig, read: Any, written: Any, indices: Any) -> None:
    if paths.is_worth_tuning(config):
        placed = None if indices is None else Placement.of_array(indices)
        call = Call(direction, config, Placement.of_array(read), Placement.of_array(written), placed)
        if launch := paths.tuned_launch(call):
            launch.run(read, written, indices)
            return
    general.launch(direction, config, read, written, indices)
