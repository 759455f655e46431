"""MIOpenDriver's raw files, which are a tensor's memory as it is, to and from our .npy files."""

import os
from pathlib import Path

import numpy as np

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.data.widening import for_npy
from kernsweep.harness.model.axes import format_value
from kernsweep.harness.model.tensors import TensorSpec


def _logical_view(memory: np.ndarray, spec: TensorSpec) -> np.ndarray:
    strides = [stride * spec.dtype.itemsize for stride in spec.strides]
    return np.ndarray(spec.shape, spec.dtype.numpy, memory.view(np.uint8), strides=strides)


def raw_to_npy(flag: str, raw: str, spec: TensorSpec, npy: Path) -> None:
    try:
        if (size := os.path.getsize(raw)) != spec.nbytes and not os.path.isdir(raw):
            needed = f"{format_value(spec.shape)} of {spec.dtype.name} takes {spec.nbytes}"
            raise UsageError(f"{flag} {raw}: it has {size} bytes, and {needed}; check the sizes and the type")
        array = _logical_view(np.fromfile(raw, np.uint8), spec)
    except OSError as error:
        raise UsageError(f"{flag} {raw}: cannot be read: {error.strerror}") from None
    np.save(npy, for_npy(array))


def npy_to_raw(npy: Path | None, spec: TensorSpec, raw: Path) -> None:
    """Gaps between elements hold zeros, and with no `npy` so does the rest."""
    memory = np.zeros(spec.span, spec.dtype.numpy)
    if npy:
        _logical_view(memory, spec)[...] = np.load(npy, mmap_mode="r")
    try:
        raw.write_bytes(memory.view(np.uint8).data)
    except OSError as error:
        raise UsageError(f"--dump_root: {raw} cannot be written: {error.strerror}") from None
