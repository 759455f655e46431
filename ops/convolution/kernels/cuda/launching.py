"""Chooses a kernel of convolution.cu for a contraction, and launches it."""

import math
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import kernsweep as ks
from kernsweep.ops._shared.cuda import groups
from kernsweep.ops._shared.windows import Dims
from kernsweep.ops.convolution.config import ConvolutionConfig
from kernsweep.ops.convolution.kernels.cuda.contractions import Contraction

SOURCE = ks.CudaSource(Path(__file__).with_name("convolution.cu"))
BIAS_SOURCE = ks.CudaSource(Path(__file__).with_name("bias_gradient.cu"))
KERNELS = ("tiled", "direct", "add_partials")

# As in convolution.cu.
_THREADS, _TILE = 256, 64
_FEWEST_COLUMNS_FOR_A_TILE = 8
# Few sums are split until they make this many blocks, enough to fill a large GPU, while each split keeps a
# depth that is worth its partial sum.
_BLOCKS_WANTED, _LEAST_DEPTH = 1024, 256
_MOST_BLOCKS = 2**20


class Launch(NamedTuple):
    kernel: str
    blocks: int
    splits: int
    packed: bytes


def run(
    contractions: Callable[[ConvolutionConfig, Dims, Dims, Dims], list[Contraction]],
    config: ConvolutionConfig,
    data: Any,
    filter: Any,
    out: Any,
    bias: Any = None,
) -> None:
    if out.size == 0:
        return
    strides = (tuple(stride // array.itemsize for stride in array.strides) for array in (data, filter, out))
    for contraction in contractions(config, *strides):
        kernel, blocks, splits, packed = _choose(contraction)
        partial = _workspace(out, splits * contraction.elements) if splits > 1 else None
        SOURCE.launch(f"{kernel}<{config.dtype}>", blocks, _THREADS, data, filter, bias, out, partial, packed)
        if splits > 1:
            blocks = math.ceil(contraction.elements / _THREADS)
            SOURCE.launch(f"add_partials<{config.dtype}>", blocks, _THREADS, partial, bias, out, packed)


def add_up_by_filter(config: ConvolutionConfig, dy: Any, dbias: Any) -> None:
    others, strides = (
        (0, *range(2, dy.ndim)),
        (groups.strides_of(dy), groups.spread_over(config.output, (1,))),
    )
    groups.launch(BIAS_SOURCE, f"bias_gradient<{config.dtype}>", config.output, others, strides, dy, dbias)


@lru_cache(maxsize=1024)
def _choose(contraction: Contraction) -> Launch:
    if contraction.columns >= _FEWEST_COLUMNS_FOR_A_TILE:
        tiles = math.ceil(contraction.rows.places / _TILE) * math.ceil(contraction.columns / _TILE)
        kernel, blocks = "tiled", float(contraction.groups * tiles)
    else:
        kernel, blocks = "direct", contraction.elements / _THREADS
    splits = max(min(int(_BLOCKS_WANTED / blocks), contraction.depth.places // _LEAST_DEPTH), 1)
    return Launch(kernel, min(math.ceil(blocks * splits), _MOST_BLOCKS), splits, contraction.packed(splits))


def _workspace(out: Any, elements: int) -> Any:
    dtype = np.float64 if out.itemsize == 8 else np.float32
    if isinstance(out, np.ndarray):
        return np.empty(elements, dtype)
    import cupy

    return cupy.empty(elements, dtype)
