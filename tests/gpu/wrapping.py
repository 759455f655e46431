"""Any op's own CUDA kernel, reading x as if through a 32-bit offset. Nothing outside x is touched."""

import functools
import importlib

import kernsweep as ks
from kernsweep.harness.model.declaration import KernelsFor


def wrapped(op):
    right = importlib.import_module(op.implementations["cuda"].module).forward

    @functools.wraps(right)
    def forward(x, **others):
        if x.size <= 2**32 or not x.flags.c_contiguous:
            raise ks.Unsupported("its offsets do not wrap")
        seen = x.view(f"u{x.itemsize}").copy()
        flat = seen.reshape(-1)
        flat[2**32 :] = flat[: x.size - 2**32]
        right(x=seen.view(x.dtype), **others)

    return [forward]


kernels = KernelsFor(wrapped)
