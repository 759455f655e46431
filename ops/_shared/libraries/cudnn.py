"""cuDNN through ctypes, on CuPy arrays. Importing this raises `Unavailable` where there is no cuDNN 9.

    pooling = Descriptor("Pooling")
    call("cudnnSetPoolingNdDescriptor", pooling, mode, nan, 2, ints(window), ints(pad), ints(stride))
    call("cudnnPoolingForward", handle(), pooling, one(x), *tensor(x), zero(x), *tensor(y))

Python ints pass as C ints; wrap any other number in its ctypes type.
"""

import ctypes
import sys
import weakref
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import cupy

import kernsweep as ks

DATA_TYPES = {"float32": 0, "float64": 1, "float16": 2, "int8": 3, "int32": 4, "uint8": 6, "bfloat16": 9}
PROPAGATE_NAN = 1

_SONAME = "libcudnn.so.9"
_FEWEST_DIMENSIONS = 4
_INT_MAX = 2**31 - 1
# Of the NOT_SUPPORTED statuses, 3005 to 3009 are about the installation: no case could run.
_NOT_SUPPORTED = range(3000, 4000)
_BAD_INSTALLATION = range(3005, 3010)
_MISALIGNED_POINTER = 2003


class CudnnError(RuntimeError):
    """A call returned neither success nor a refusal."""


def _load() -> ctypes.CDLL:
    in_wheels = (Path(folder, "nvidia", "cudnn", "lib", _SONAME) for folder in sys.path)
    path = next((str(path) for path in in_wheels if path.exists()), _SONAME)
    try:
        library = ctypes.CDLL(path)
    except OSError as error:
        raise ks.Unavailable(f"cuDNN 9 does not load ({error}); pip install nvidia-cudnn-cu13") from None
    library.cudnnGetVersion.restype = ctypes.c_size_t
    library.cudnnGetErrorString.restype = ctypes.c_char_p
    return library


_library = _load()


def versions() -> dict[str, str]:
    number = _library.cudnnGetVersion()
    return {"cudnn": f"{number // 10000}.{number // 100 % 100}.{number % 100}"}


def call(function: str, *arguments: Any) -> None:
    """Calls a function that returns a status. A refusal skips the case; any other failure raises."""
    status = getattr(_library, function)(*arguments)
    if status == 0:
        return
    outcome = f"{function} returned {_library.cudnnGetErrorString(status).decode()}"
    if status == _MISALIGNED_POINTER or (status in _NOT_SUPPORTED and status not in _BAD_INSTALLATION):
        raise ks.Unsupported(outcome)
    detail = ctypes.create_string_buffer(1024)
    _library.cudnnGetLastErrorString(detail, ctypes.c_size_t(len(detail)))
    raise CudnnError(f"{outcome}: {detail.value.decode(errors='replace')}".rstrip(": \n"))


def handle() -> ctypes.c_void_p:
    """This process's handle, set to CuPy's current stream."""
    created = _handle_on(cupy.cuda.runtime.getDevice())
    call("cudnnSetStream", created, ctypes.c_void_p(cupy.cuda.get_current_stream().ptr))
    return created


@cache
def _handle_on(device: int) -> ctypes.c_void_p:
    created = ctypes.c_void_p()
    call("cudnnCreate", ctypes.byref(created))
    return created


class Descriptor:
    """A new descriptor of a kind such as Tensor, Pooling or Filter. Pass it to `call` as it is."""

    def __init__(self, kind: str) -> None:
        self._as_parameter_ = ctypes.c_void_p()
        call(f"cudnnCreate{kind}Descriptor", ctypes.byref(self._as_parameter_))
        weakref.finalize(self, getattr(_library, f"cudnnDestroy{kind}Descriptor"), self._as_parameter_)


def ints(values: Sequence[int]) -> Any:
    if any(abs(value) > _INT_MAX for value in values):
        raise ks.Unsupported("cuDNN takes sizes and strides as 32-bit integers")
    return (ctypes.c_int * len(values))(*values)


def pointer(array: Any) -> ctypes.c_void_p:
    return ctypes.c_void_p(None if array is None else array.data.ptr)


def tensor(array: Any) -> tuple[Descriptor, ctypes.c_void_p]:
    """An array's descriptor and its address, as most calls take them."""
    strides = tuple(stride // array.itemsize for stride in array.strides)
    return tensor_descriptor(array.shape, strides, array.dtype), pointer(array)


@lru_cache(maxsize=256)
def tensor_descriptor(shape: tuple[int, ...], strides: tuple[int, ...], dtype: Any) -> Descriptor:
    """Strides are in elements. As cuDNN's manual asks, dimensions of size 1 are appended to make four."""
    if 0 in shape:
        raise ks.Unsupported("cuDNN takes no empty tensor")
    if 0 in strides:
        raise ks.Unsupported("cuDNN takes no stride of 0")
    missing = max(_FEWEST_DIMENSIONS - len(shape), 0)
    shape, strides = shape + (1,) * missing, strides + (strides[-1:] or (1,)) * missing
    descriptor = Descriptor("Tensor")
    data_type = DATA_TYPES[dtype.name]
    call("cudnnSetTensorNdDescriptor", descriptor, data_type, len(shape), ints(shape), ints(strides))
    return descriptor


def one(array: Any) -> Any:
    """The scaling factor 1 for tensors of this array's type."""
    return _scale(1, array.itemsize == 8)


def zero(array: Any) -> Any:
    return _scale(0, array.itemsize == 8)


@cache
def _scale(value: int, is_double: bool) -> Any:
    return ctypes.pointer((ctypes.c_double if is_double else ctypes.c_float)(value))
