"""Between a tensor's own type and the float64 in which it is judged."""

from functools import cache

import numpy as np

from kernsweep.harness.base.compiled import compiled
from kernsweep.harness.model.dtypes import DTYPES, DType
from kernsweep.harness.model.tensors import TensorSpec

BITS = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}
BYTES = "Array(uint8, 1, 'C', True)"

_ENCODINGS = ("float64", "float32", "float16", "bfloat16", "uint8", "uint16", "uint32", "uint64", "int64")
_FLOAT64, _FLOAT32, _FLOAT16, _BFLOAT16, _UINT8, _UINT16, _UINT32, _UINT64, _INT64 = range(len(_ENCODINGS))
_SMALL = 2048


def bits_of(array: np.ndarray) -> np.ndarray:
    return array.view(BITS[array.itemsize])


def widen(array: np.ndarray) -> np.ndarray:
    if array.itemsize != 2 or array.size < _SMALL:
        return array.astype(np.float64, order="C")
    wide = np.empty(array.shape)  # NumPy converts 16-bit floats in software, several times slower.
    decode(wide.reshape(-1), 0, *encoded(array))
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


def encoded(array: np.ndarray) -> tuple[np.ndarray, int]:
    """For `decode`: the elements' bytes in row-major order, copied only if need be, and their encoding."""
    encoding = _encoding(array.dtype)
    if encoding is None:
        array, encoding = array.astype(np.float64, order="C"), _FLOAT64
    elif not array.flags.c_contiguous:
        array = np.ascontiguousarray(bits_of(array))
    return array.reshape(-1).view(np.uint8), encoding


@cache
def _encoding(dtype: np.dtype) -> int | None:
    return _ENCODINGS.index(dtype.name) if dtype.name in _ENCODINGS and dtype.isnative else None


@compiled(inline="always")
def _convert(wide: np.ndarray, elements: np.ndarray) -> None:
    for i in range(len(wide)):
        wide[i] = elements[i]


@compiled(inline="always")
def _from_float16(bits: np.uint16) -> float:
    magnitude = np.int64(bits) & 0x7FFF
    exponent_bias = 2047 - 31 if magnitude >= 0x7C00 else 1023 - 15
    normal = np.int64((magnitude << 42) + (exponent_bias << 52)).view(np.float64)
    value = normal if magnitude >= 0x400 else np.int32(magnitude) * 2.0**-24
    return -value if bits & 0x8000 else value


@compiled(f"void(out1, int64, {BYTES}, int64)")
def decode(wide: np.ndarray, first: int, content: np.ndarray, encoding: int) -> None:
    """Fills `wide` with the elements from number `first` on."""
    if encoding == _FLOAT64:
        _convert(wide, content.view(np.float64)[first:])
    elif encoding == _FLOAT32:
        _convert(wide, content.view(np.float32)[first:])
    elif encoding == _FLOAT16:
        halves = content.view(np.uint16)[first:]
        for i in range(len(wide)):
            wide[i] = _from_float16(halves[i])
    elif encoding == _BFLOAT16:
        halves = content.view(np.uint16)[first:]
        for i in range(len(wide)):
            wide[i] = np.uint32(np.uint32(halves[i]) << 16).view(np.float32)
    elif encoding == _UINT8:
        _convert(wide, content[first:])
    elif encoding == _UINT16:
        _convert(wide, content.view(np.uint16)[first:])
    elif encoding == _UINT32:
        _convert(wide, content.view(np.uint32)[first:])
    elif encoding == _UINT64:
        _convert(wide, content.view(np.uint64)[first:])
    else:
        _convert(wide, content.view(np.int64)[first:])
