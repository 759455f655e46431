"""Pooling in PyTorch: `torch.nn.functional`, and autograd for backward."""

from typing import Any

from torch.nn import functional

import kernsweep as ks
from kernsweep.harness.opkit import DTYPES
from kernsweep.ops._shared.libraries.torch_autograd import Function, gradients, recorded, unrecorded, versions
from kernsweep.ops.pooling.config import PoolingConfig

__all__ = ["backward", "forward", "versions"]

_MAX_POOLS = (functional.max_pool1d, functional.max_pool2d, functional.max_pool3d)
_AVERAGE_POOLS = (functional.avg_pool1d, functional.avg_pool2d, functional.avg_pool3d)


@ks.kernel("pooling.forward", arrays="torch", index_mode="image", interleave=True)
def forward(config: PoolingConfig, x: Any) -> Any:
    return run_forward(pool, config, x)


# On the CPU, and in 3-D on the GPU, gradients are added up in dx itself.
@ks.kernel("pooling.backward", arrays="torch", accumulate="input", interleave=True)
def backward(config: PoolingConfig, x: Any, dy: Any) -> Any:
    return run_backward(pool, config, x, dy)


def pool(config: PoolingConfig, x: Any) -> Any:
    rank = len(config.window)
    geometry = config.window, config.stride, config.pad
    if config.mode == "max":
        return _MAX_POOLS[rank - 1](
            x, *geometry, config.dilation, ceil_mode=config.ceil_mode, return_indices=config.with_indices
        )
    return _AVERAGE_POOLS[rank - 1](
        x, *geometry, ceil_mode=config.ceil_mode, count_include_pad=config.mode == "avg_in"
    )


def run_forward(function: Function, config: PoolingConfig, x: Any) -> Any:
    _check_supported(config)
    return (recorded if config.with_indices else unrecorded)(function, config, x)


def run_backward(function: Function, config: PoolingConfig, x: Any, dy: Any) -> Any:
    _check_supported(config)
    return gradients(function, config, dy, x)[0]


def _check_supported(config: PoolingConfig) -> None:
    if config.pad != config.pad_end:
        raise ks.Unsupported("PyTorch pads both ends alike")
    if any(pad > window // 2 for pad, window in zip(config.pad, config.window, strict=True)):
        raise ks.Unsupported("PyTorch pads by at most half the window")
    if config.mode != "max" and max(config.dilation) > 1:
        raise ks.Unsupported("PyTorch's average pooling has no dilation")
    if config.mode != "max" and not DTYPES[config.dtype].is_float:
        raise ks.Unsupported("PyTorch's average pooling takes no 8-bit integers")
    sizes = zip(config.input[2:], config.window, strict=True)
    if config.mode != "max" and len(config.window) == 3 and any(size < window for size, window in sizes):
        raise ks.Unsupported("PyTorch's 3-D average needs an input as large as the window, before padding")
    if 0 in config.input[1:] or 0 in config.output[1:]:
        raise ks.Unsupported("PyTorch lets only the batch be empty")
