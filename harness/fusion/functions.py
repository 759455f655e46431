"""The NumPy functions that are recorded. Any other goes to the GPU library's function of the same name."""

from collections.abc import Callable
from typing import Any

import numpy as np

from kernsweep.harness.fusion import views
from kernsweep.harness.fusion.device import Device
from kernsweep.harness.fusion.lazy import Lazy, applied, as_lazy, empty, exact_kind, view_of
from kernsweep.harness.fusion.nodes import WHOLE, Shape, Storage


def _shape(sizes: Any) -> Shape:
    return tuple(sizes) if isinstance(sizes, tuple | list) else (sizes,)


def _full(device: Device, shape: Any, value: Any, dtype: Any = None) -> Lazy:
    result = applied(device, "({T}){0}", exact_kind(dtype or type(value)), (value,))
    result.shape, result.size = views.broadcast(result.shape, _shape(shape))
    return result


def _arange(device: Device, *ends: int) -> Lazy:
    numbers = range(*ends)
    places = view_of(device, Storage(0, address=0), (len(numbers),), "place", WHOLE, (numbers.step,))
    places.offset = numbers.start
    return places


def _expand_dims(_: Device, array: Lazy, axis: Any) -> Lazy:
    rank, sizes = array.ndim + len(_shape(axis)), iter(array.shape)
    return array.reshape([1 if dim in views.dims_of(axis, rank) else next(sizes) for dim in range(rank)])


def _method(name: str) -> Callable[..., Any]:
    return lambda device, array, *rest, **options: getattr(as_lazy(device, array), name)(*rest, **options)


def _filled(value: float) -> dict[str, Callable[..., Any]]:
    return {
        "": lambda device, shape, dtype=float: _full(device, shape, value, dtype),
        "_like": lambda device, array, dtype=None: _full(device, array.shape, value, dtype or array.dtype),
    }


_METHODS = "sum mean prod max min any all argmax clip repeat reshape transpose swapaxes squeeze copy"

FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: _method(name) for name in _METHODS.split()},
    **{name + end: one for name, n in (("zeros", 0), ("ones", 1)) for end, one in _filled(n).items()},
    "full": lambda device, shape, fill_value, dtype=None: _full(device, shape, fill_value, dtype),
    "full_like": lambda device, array, value: _full(device, array.shape, value, array.dtype),
    "empty": lambda device, shape, dtype=float: empty(device, _shape(shape), exact_kind(dtype)),
    "empty_like": lambda device, array: empty(device, array.shape, array.kind),
    "arange": _arange,
    "where": lambda device, *operands: applied(device, "{0} ? ({T}){1} : ({T}){2}", "", _chosen(*operands)),
    "broadcast_to": lambda device, array, shape: as_lazy(device, array).broadcast(_shape(shape)),
    "expand_dims": _expand_dims,
    "shape": lambda _, array: array.shape,
    "ndim": lambda _, array: array.ndim,
    "array_equal": lambda _, one, other: np.shape(one) == np.shape(other) and bool((one == other).all()),
    # Kernels read any strides, so nothing is copied.
    **dict.fromkeys(
        ("asarray", "ascontiguousarray"),
        lambda device, array, dtype=None: as_lazy(device, array).astype(dtype or np.result_type(array.dtype)),
    ),
}


def _chosen(condition: Any, one: Any, other: Any) -> tuple[Any, Any, Any]:
    return (
        condition != 0 if isinstance(condition, Lazy) and condition.dtype != bool else condition,
        one,
        other,
    )
