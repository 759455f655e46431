"""`Lazy`: an array on the GPU that stands in for NumPy's, and computes nothing until a value is needed.

Its elements are float64, int64 or bool. `a += b` makes a new array, so it does not show through a view.
What it cannot do as NumPy would, it refuses, and the CPU then judges.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache, reduce
from typing import Any, cast

import numpy as np

from kernsweep.harness.fusion import views
from kernsweep.harness.fusion.device import Device
from kernsweep.harness.fusion.emitting import COMBINES
from kernsweep.harness.fusion.forms import OPERATORS, UFUNCS
from kernsweep.harness.fusion.nodes import (
    OWN_ENCODING,
    REAL,
    TRUTH,
    WHOLE,
    Job,
    Node,
    Shape,
    Storage,
    itemsize,
    row_major,
    strides_as,
)

_DTYPES = {REAL: np.dtype(np.float64), WHOLE: np.dtype(np.int64), TRUTH: np.dtype(bool)}
_KINDS = {"b": TRUTH, "i": WHOLE, "u": WHOLE}
# A value that many elements share is computed once, unless the whole is too small for that to matter.
_SHARED_BY, _SHARED_FROM = 4, 2**12


class Lazy(Node):
    __slots__ = ("device",)
    device: Device

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> np.dtype:
        return _DTYPES[self.kind]

    def __len__(self) -> int:
        return self.shape[0]

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        name = ufunc.__name__
        if method == "__call__" and name in UFUNCS and not options:
            return applied(self.device, *UFUNCS[name], operands)
        if method == "reduce" and name in COMBINES:
            return self.reduced(name, **{"axis": 0, **options})
        return by_library(self.device, f"{name}.{method}".removesuffix(".__call__"), operands, options)

    def __array_function__(self, function: Any, _: Any, arguments: Sequence[Any], options: Any) -> Any:
        name = f"{function.__module__}.{function.__name__}".removeprefix("numpy.")
        if recorded := _functions().get(name):
            options = {key: value for key, value in options.items() if key not in ("order", "device")}
            return recorded(self.device, *arguments, **options)
        return by_library(self.device, name, arguments, options)

    def __matmul__(self, other: Any) -> Any:
        return np.matmul(self, other)

    def __pow__(self, power: Any) -> Any:
        return (
            reduce(np.multiply, [cast(Any, self)] * power)
            if type(power) is int and 0 < power < 4
            else np.power(self, power)
        )

    def reduced(
        self,
        combine: str,
        axis: Any = None,
        *,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = True,
    ) -> Any:
        dims, counts = views.dims_of(axis, self.ndim), self.kind == TRUTH and combine in ("add", "multiply")
        kind = UFUNCS[combine][1] or (WHOLE if counts else self.kind)
        value: Any = self.astype(_DTYPES[kind])
        if where is not True:
            value = np.where(where, value, getattr(np, combine).identity if initial is None else initial)
        result = empty(self.device, tuple(1 if dim in dims else n for dim, n in enumerate(self.shape)), kind)
        result.fill_later(value if value.form else value._recorded(), dims, combine)
        result = result if keepdims else result.squeeze(dims)
        return result if initial is None else getattr(np, combine)(result, initial)

    def astype(self, dtype: Any, **_: Any) -> "Lazy":
        kind = exact_kind(dtype)
        return self if kind == self.kind else applied(self.device, "({T}){0}", kind, (self,))

    def mean(self, axis: Any = None, **options: Any) -> Any:
        count = math.prod(self.shape[dim] for dim in views.dims_of(axis, self.ndim))
        return self.reduced("add", axis, **options) / count

    def clip(self, low: Any, high: Any) -> Any:
        return np.minimum(np.maximum(self, low), high)

    def argmax(self, axis: int) -> Any:
        is_largest = (self == self.reduced("maximum", axis, keepdims=True)) | (self != self)
        places = np.arange(self.shape[axis], like=self).reshape(-1, *[1] * (self.ndim - 1 - axis % self.ndim))
        return np.where(is_largest, places, self.shape[axis]).min(axis)

    def repeat(self, count: int, axis: int) -> "Lazy":
        axis %= self.ndim
        outer, inner = self.shape[:axis], self.shape[axis + 1 :]
        spread = self.reshape(*outer, self.shape[axis], 1, *inner).broadcast(
            (*outer, self.shape[axis], count, *inner)
        )
        return spread.reshape(*outer, self.shape[axis] * count, *inner)

    def stored(self) -> "Lazy":
        """Turns itself into a view of memory that a job will fill."""
        if self.form:
            value, target = self._like(), empty(self.device, self.shape, self.kind)
            value.form, value.operands, value.born = self.form, self.operands, self.born
            self.form, self.operands, self.storage = "", (), target.storage
            self.encoding, self.offset, self.strides = target.encoding, 0, target.strides
            self.fill_later(value)
        return self

    def copy(self, order: str = "C") -> "Lazy":
        """Row-major. A tensor's bits are moved as they are, which takes the least room."""
        if self.form or self.encoding == "place":
            return self._recorded().stored()
        bits = self._as(self.shape, self.strides)
        bits.kind, bits.encoding = WHOLE, f"uint{8 * itemsize(self.encoding)}"
        target = view_of(
            self.device, Storage(self.size * itemsize(self.encoding)), self.shape, bits.encoding, WHOLE
        )
        target.fill_later(bits._recorded())
        target.storage.is_ours = self.storage.is_ours
        return view_of(self.device, target.storage, self.shape, self.encoding, self.kind)

    def reshape(self, *sizes: Any) -> "Lazy":
        shape = views.full_shape(sizes[0] if len(sizes) == 1 else sizes, self.size)
        if shape == self.shape:
            return self
        strides = views.reshaped_strides(self.shape, self.stored().strides, shape) if self.size else None
        return self.copy()._as(shape, row_major(shape)) if strides is None else self._as(shape, strides)

    def transpose(self, order: Sequence[int]) -> "Lazy":
        strides = self.stored().strides
        return self._as(tuple(self.shape[dim] for dim in order), tuple(strides[dim] for dim in order))

    def swapaxes(self, one: int, other: int) -> "Lazy":
        order = list(range(self.ndim))
        order[one], order[other] = order[other], order[one]
        return self.transpose(order)

    def squeeze(self, axis: Any) -> "Lazy":
        dims = views.dims_of(axis, self.ndim)
        return self.reshape([size for dim, size in enumerate(self.shape) if dim not in dims])

    def broadcast(self, shape: Shape) -> "Lazy":
        if views.broadcast(self.shape, shape)[0] != shape:
            raise ValueError(f"cannot broadcast an array of shape {self.shape} to {shape}")
        if shape == self.shape:
            return self
        return self._as(shape, strides_as((self.shape, self.stored().strides), shape))

    def __getitem__(self, index: Any) -> Any:
        if not views.is_basic(index):
            return by_library(self.device, "ndarray.__getitem__", (self, index), {})
        return self._as(*views.indexed(self.shape, self.stored().strides, index))

    def __setitem__(self, index: Any, values: Any) -> None:
        if not views.is_basic(index) or self.stored().encoding != OWN_ENCODING[self.kind]:
            raise TypeError(
                "assign only to slices of an array from np.zeros, np.full or arithmetic; else use np.where"
            )
        target = self[index]
        if isinstance(values, Lazy) and _reads_elsewhere(values, target, set()):
            values = values._recorded().stored()
        value = applied(self.device, "({T}){0}", self.kind, (values, target))
        self.device.evaluate((value,))
        self.device.run([Job(value, target)])
        self.device.drain()
        self.device.note_assignment(target)

    def native(self) -> Any:
        """As an array of the GPU's library, in its own dtype."""
        if self.stored().encoding != OWN_ENCODING[self.kind]:
            return self._recorded().native()
        self.device.evaluate((self,))
        size, storage = self.dtype.itemsize, self.storage
        self.device.address_of(self)
        start, strides = storage.start + self.offset * size, tuple(step * size for step in self.strides)
        return self.device.driver.view(storage.array, start, self.shape, self.dtype, strides)

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.asarray(self.device.driver.to_host(self.native()), dtype)

    def __dlpack__(self, **options: Any) -> Any:
        return self.native().__dlpack__(**options)

    def __dlpack_device__(self) -> Any:
        return self.native().__dlpack_device__()

    def tolist(self) -> Any:
        return np.asarray(self).tolist()

    def item(self) -> Any:
        return np.asarray(self).item()

    def __bool__(self) -> bool:
        return bool(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def _recorded(self) -> "Lazy":
        """Its values as of now: `Device` refuses to compute that after they have been assigned to."""
        return applied(self.device, "{0}", self.kind, (self,))

    def _like(self) -> "Lazy":
        other = Lazy()
        other.device, other.kind, other.shape, other.size = self.device, self.kind, self.shape, self.size
        return other

    def _as(self, shape: Shape, strides: Shape, further: int = 0) -> "Lazy":
        view = view_of(self.device, self.storage, shape, self.encoding, self.kind, strides)
        view.offset = self.offset + further
        return view


def _reads_elsewhere(node: Node, target: Node, seen: set[Node]) -> bool:
    """Whether storing it in `target` could change what another thread has yet to read."""
    if node.form:
        seen.add(node)
        unseen = (one for one in node.operands if isinstance(one, Node) and one not in seen)
        return any(_reads_elsewhere(one, target, seen) for one in unseen)
    place, own = ((view.offset, view.shape, view.strides) for view in (node, target))
    return node.storage is target.storage and place != own


def exact_kind(dtype: Any) -> str:
    if np.dtype(dtype) not in _DTYPES.values():
        raise TypeError(f"its arrays are float64, int64 or bool, and not {np.dtype(dtype)}")
    return kind_of(dtype)


def kind_of(dtype: Any) -> str:
    return _KINDS.get(np.dtype(dtype).kind, REAL)


def view_of(
    device: Device, storage: Storage, shape: Shape, encoding: str, kind: str, strides: Shape | None = None
) -> Lazy:
    view = Lazy()
    view.device, view.storage, view.form, view.encoding, view.kind = device, storage, "", encoding, kind
    view.shape, view.size, view.offset = shape, math.prod(shape), 0
    view.strides = row_major(shape) if strides is None else strides
    return view


def empty(device: Device, shape: Shape, kind: str) -> Lazy:
    return view_of(
        device, Storage(math.prod(shape) * _DTYPES[kind].itemsize), shape, OWN_ENCODING[kind], kind
    )


def as_lazy(device: Device, values: Any) -> Lazy:
    """Of a number, an array on the host, or one of any library on the GPU."""
    if isinstance(values, Lazy):
        return values
    array = device.dense(values)
    kind, encoding = kind_of(array.dtype), "uint8" if array.dtype == bool else array.dtype.name
    storage = Storage(array.nbytes, array.reshape(-1).view(np.uint8), 0, device.driver.address_of(array))
    storage.is_ours = encoding == OWN_ENCODING[kind]
    return view_of(device, storage, array.shape, encoding, kind)


def applied(device: Device, form: str, kind: str, operands: Sequence[Any]) -> Lazy:
    """`form` of the operands, element by element. With no `kind`, the result has the widest of theirs."""
    shape: Shape = ()
    size, widest, taken = 1, TRUTH, list[Any]()
    for operand in operands:
        if type(operand) is not Lazy:
            if isinstance(operand, np.generic | np.ndarray) and operand.size == 1:
                shape, size = views.broadcast(shape, operand.shape)
                operand = operand.item()
            if isinstance(operand, int | float):
                own = REAL if isinstance(operand, float) else TRUTH if type(operand) is bool else WHOLE
                widest = own if own == REAL or widest == TRUTH else widest
                taken.append(operand)
                continue
            operand = as_lazy(device, operand)
        if operand.shape != shape:
            shape, size = views.broadcast(shape, operand.shape)
        if widest != REAL and operand.kind != TRUTH:
            widest = operand.kind
        taken.append(operand)
    for number, operand in enumerate(taken):
        if type(operand) is Lazy:
            if operand.size * _SHARED_BY <= size >= _SHARED_FROM:
                operand.stored()
        elif widest == REAL:
            taken[number] = float(operand)
    result = Lazy()
    result.device, result.form, result.operands, result.kind = device, form, taken, kind or widest
    result.shape, result.size, result.born = shape, size, device.assignments
    return result


def by_library(device: Device, name: str, arguments: Sequence[Any], options: dict[str, Any]) -> Any:
    """What is not fused, such as a sort or a matrix product, goes to the GPU library's function at once."""
    if "out" in options:
        raise TypeError(f"on the GPU, np.{name} takes no `out`")
    found: list[Lazy] = []
    _mapped((arguments, [*options.values()]), Lazy, lambda array: found.append(array.stored()))
    device.evaluate(found)
    natives = _mapped(
        (arguments, [*options.values()]), (Lazy, np.ndarray), lambda one: as_lazy(device, one).native()
    )
    result = device.call(name, *natives[0], **dict(zip(options, natives[1], strict=True)))
    return _mapped(result, (device.driver.arrays.ndarray, np.generic), lambda array: as_lazy(device, array))


def _mapped(value: Any, kinds: Any, function: Callable[[Any], Any]) -> Any:
    if isinstance(value, tuple | list):
        return (list if isinstance(value, list) else tuple)(_mapped(one, kinds, function) for one in value)
    return function(value) if isinstance(value, kinds) else value


@cache
def _functions() -> dict[str, Callable[..., Any]]:
    from kernsweep.harness.fusion.functions import FUNCTIONS  # They are built on this module.

    return FUNCTIONS


def _add_methods() -> None:
    def operator(name: str, order: int) -> Any:
        form, kind = UFUNCS[name]
        return lambda *operands: applied(operands[0].device, form, kind, operands[::order])

    def reduction(combine: str) -> Any:
        return lambda self, axis=None, **options: self.reduced(combine, axis, **options)

    for short, name in OPERATORS.items():
        setattr(Lazy, f"__{short}__", operator(name, 1))
        setattr(Lazy, f"__r{short}__", operator(name, -1))
    methods = {"sum": "add", "prod": "multiply", "max": "maximum", "min": "minimum"}
    for method, combine in (methods | {"any": "logical_or", "all": "logical_and"}).items():
        setattr(Lazy, method, reduction(combine))


_add_methods()
