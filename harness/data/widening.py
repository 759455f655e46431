"""Between a tensor's own type and the float64 in which it is judged."""

import numpy as np

from kernsweep.harness.base.compiled import compiled
from kernsweep.harness.model.dtypes import DTYPES, DType
from kernsweep.harness.model.tensors import TensorSpec

BITS = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}
_SMALL = 2048


def bits_of(array: np.ndarray) -> np.ndarray:
    return array.view(BITS[array.itemsize])


def widen(array: np.ndarray) -> np.ndarray:
    if array.size < _SMALL or array.dtype.name not in ("float16", "bfloat16") or not array.dtype.isnative:
        return array.astype(np.float64, order="C")
    wide = np.empty(array.shape)  # NumPy converts 16-bit floats in software, several times slower.
    halves = np.ascontiguousarray(bits_of(array)).reshape(-1)
    _widen_halves(wide.reshape(-1), halves, array.dtype.name == "bfloat16")
    return wide


def narrow(values: np.ndarray, dtype: DType) -> np.ndarray:
    """Rounded to nearest; an integer type saturates, and takes NaN as 0."""
    if dtype.is_float:
        return values.astype(dtype.numpy)
    if values.dtype.kind in "iu":
        own = np.iinfo(values.dtype)
        return values.clip(max(dtype.min, own.min), min(dtype.max, own.max)).astype(dtype.numpy)
    values = values.astype(np.float64, copy=False)
    within = np.rint(np.nan_to_num(values)).clip(dtype.min, np.nextafter(dtype.max + 1.0, 0))
    return np.where(values >= dtype.max, np.array(dtype.max, dtype.numpy), within.astype(dtype.numpy))


def fitted(values: np.ndarray, spec: TensorSpec) -> np.ndarray:
    """As the tensor can hold them: in its type, and equal along each broadcast dimension."""
    stored = np.asarray(values[tuple(slice(0, size) for size in spec.stored_shape)])
    return np.broadcast_to(narrow(stored, spec.dtype), spec.shape)


def for_npy(array: np.ndarray) -> np.ndarray:
    """.npy has no bfloat16 or float8; float32 holds each of their values."""
    dtype = DTYPES.get(array.dtype.name)
    return array.astype(np.float32 if dtype and not dtype.in_numpy else array.dtype, "C", copy=False)


@compiled(inline="always")
def _from_float16(bits: np.uint16) -> float:
    magnitude = np.int64(bits) & 0x7FFF
    exponent_bias = 2047 - 31 if magnitude >= 0x7C00 else 1023 - 15
    normal = np.int64((magnitude << 42) + (exponent_bias << 52)).view(np.float64)
    value = normal if magnitude >= 0x400 else np.int32(magnitude) * 2.0**-24
    return -value if bits & 0x8000 else value


@compiled("void(out1, Array(uint16, 1, 'C', True), boolean)")
def _widen_halves(wide: np.ndarray, halves: np.ndarray, is_bfloat16: bool) -> None:
    if is_bfloat16:
        for i in range(len(wide)):
            wide[i] = np.uint32(np.uint32(halves[i]) << 16).view(np.float32)
    else:
        for i in range(len(wide)):
            wide[i] = _from_float16(halves[i])
