"""Our CUDA kernel, for the GPU (`cuda`) and for the CPU (`cuda-host`)."""

import importlib
import math
import struct
from pathlib import Path
from typing import Any

import numpy as np

import kernsweep as ks
from kernsweep.ops._shared.cuda.walk import THREADS, blocks_for, element_strides, walk
from kernsweep.ops._shared.implementations import ANY_LAYOUT
from kernsweep.ops.reduce.config import MODES, ReduceConfig

_SOURCE = ks.CudaSource(Path(__file__).with_name("reduce.cu"))

_FEWEST_STEPS = 16
_ENOUGH_THREADS = 2**19
_WARP = 32


@ks.kernel("reduce.forward", arrays="cuda", takes=ANY_LAYOUT, ties="first", interleave=True)
def forward(config: ReduceConfig, x: Any, y: Any, indices: Any) -> None:
    if y.size == 0:
        return
    along_rows = _rows_are_innermost(config, x)
    index_bytes = 0 if indices is None else indices.itemsize
    problem = _walks(config, x, y, indices) + struct.pack(
        "3q", MODES.index(config.mode), index_bytes, along_rows
    )
    # However many rows there are, a warp's loads are neighbours only if it shares one.
    most_shares = max(_ENOUGH_THREADS // y.size, _WARP if along_rows else 1)
    length, earlier = config.length, None
    while True:
        shares = max(1, min(length // _FEWEST_STEPS, most_shares))
        later = _partials(y.size * shares, beside=y) if shares > 1 else None
        arguments = x, earlier, later, y, indices, length, shares, problem
        _SOURCE.launch(f"reduce<{config.dtype}>", blocks_for(y.size * shares), THREADS, *arguments)
        if later is None:
            return
        length, earlier = shares, later


def _partials(count: int, beside: Any) -> Any:
    library = np if isinstance(beside, np.ndarray) else importlib.import_module("cupy")
    return library.empty(count, np.complex128)  # A type of a Partial's size and alignment.


def _rows_are_innermost(config: ReduceConfig, x: Any) -> bool:
    moving = [dim for dim in range(x.ndim) if x.shape[dim] > 1 and x.strides[dim]]
    return min(moving, key=lambda dim: abs(x.strides[dim]), default=None) in config.axes


def _walks(config: ReduceConfig, x: Any, y: Any, indices: Any) -> bytes:
    strides = [element_strides(array) for array in (x, y, y if indices is None else indices)]
    rows = walk(config.output, *strides)
    sizes = [size if dim in config.axes else 1 for dim, size in enumerate(config.input)]
    positions = [math.prod(sizes[dim + 1 :]) for dim in range(len(sizes))]
    return rows + walk(sizes, strides[0], positions, [0] * len(sizes))
