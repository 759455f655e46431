"""PyTorch, NumPy and JAX as a function's array library: which one it is written in, and its arrays."""

import contextlib
import functools
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Iterator
from types import CodeType, ModuleType
from typing import Any

from kernsweep.harness.model.dtypes import DTYPES

LIBRARIES = ("torch", "jax", "numpy")
BOOL = "bool"

_ARRAY_TYPES = (("torch", "Tensor"), ("jax", "Array"), ("numpy", "ndarray"), ("numpy", "generic"))
DEEPEST_CALL = 3


def library_of(value: Any) -> str | None:
    """Of an array; None for anything else."""
    for library, kind in (*_ARRAY_TYPES, ("cupy", "ndarray")):
        if isinstance(value, getattr(sys.modules.get(library), kind, ())):
            return library
    return None


def is_module(value: Any) -> bool:
    return (torch := sys.modules.get("torch")) is not None and isinstance(value, torch.nn.Module)


def dtype_name(dtype: Any) -> str:
    """Of a type of any library, or its name."""
    return str(getattr(dtype, "__name__", dtype)).removeprefix("torch.").removesuffix("_")


def gradient_name(name: str) -> str:
    return f"grad_{name}"


def stored_type(dtype: str) -> str:
    """The harness keeps a bool in a byte."""
    return "uint8" if dtype == BOOL else dtype


def is_floating(dtype: str) -> bool:
    return DTYPES[stored_type(dtype)].is_float


def from_numpy(values: Any, dtype: str, library: str) -> Any:
    """A copy, on the CPU."""
    import numpy as np

    array = np.array(values, bool if dtype == BOOL else DTYPES[dtype].numpy, order="C")
    if library != "torch":
        return array
    torch = importlib.import_module("torch")
    return torch.from_numpy(array.view(f"i{array.itemsize}")).view(getattr(torch, dtype))


def to_numpy(value: Any) -> Any:
    import numpy as np

    from kernsweep.harness.implementations.arrays import to_native

    native = to_native(value, on_gpu=False)
    return native if isinstance(native, np.ndarray) else native.get()


def reinterpreted(array: Any, dtype: str) -> Any:
    """Between bool and the byte that holds it, in the same memory where the library allows."""
    library = library_of(array)
    if library == "jax":
        return array.astype(dtype)
    return array.view(getattr(sys.modules["torch"], dtype) if library == "torch" else dtype)


def named_libraries(function: Any) -> list[str]:
    """Those that its code refers to, the likeliest first: NumPy often serves the other two."""
    homes = {home.partition(".")[0] for home in _homes(function, DEEPEST_CALL)}
    return [library for library in LIBRARIES if library in homes]


def installed_libraries() -> list[str]:
    return [library for library in ("torch", "numpy") if importlib.util.find_spec(library)]


def _homes(value: Any, depth: int) -> Iterator[str]:
    if isinstance(value, ModuleType):
        yield value.__name__
        return
    yield "torch" if is_module(value) else str(getattr(value, "__module__", None) or type(value).__module__)
    if isinstance(value, functools.partial):
        yield from _homes(value.func, depth)
    elif inspect.isfunction(value) and depth and value.__module__ not in LIBRARIES:
        yield from set(_names_in(value.__code__)).intersection(LIBRARIES)  # Imported inside the function.
        for other in variables_of(value).values():
            yield from _homes(other, depth - 1)


def variables_of(function: Any) -> dict[str, Any]:
    """Those from outside that its code names."""
    code, outer = function.__code__, function.__globals__
    used = {name: outer[name] for name in _names_in(code) if name in outer}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # Not yet assigned.
            used[name] = cell.cell_contents
    return used


def _names_in(code: CodeType) -> Iterator[str]:
    yield from (name.partition(".")[0] for name in code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
