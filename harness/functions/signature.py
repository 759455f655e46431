"""What a function takes, read from the `inputs` and the options of `kernsweep.reference`."""

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

from kernsweep.harness.base.errors import BadValue, UsageError, suggestion
from kernsweep.harness.functions.declaring import Input, Size
from kernsweep.harness.functions.layouts import DEFAULT_LAYOUTS, EXAMPLE_LAYOUT, parse_layout
from kernsweep.harness.functions.libraries import BOOL, dtype_name, is_floating
from kernsweep.harness.functions.shapes import Extent, parse_shape
from kernsweep.harness.model.axes import Choice, normal_name
from kernsweep.harness.model.dtypes import DTYPE_SPELLINGS, DTYPES, FLOAT_TYPES

CASE_TYPES = (*FLOAT_TYPES, "float8_e4m3fn", "float8_e5m2")
_DEFAULT_TYPES = ("float32", "float16", "bfloat16")
_RESERVED = ("dtype", "layout", "config")

Sizes = Mapping[str, int]


@dataclass(frozen=True)
class TensorInput:
    shape: tuple[Extent, ...]
    dtype: str | None = None
    """None for the case's."""
    low: float | Extent | None = None
    high: float | Extent | None = None
    make: Callable[[Sizes, Any], Any] | None = None
    grad: bool | Sequence[bool] = True
    scale: float | None = None
    """For a module's parameter: the magnitude of its own values, which a deep module needs kept."""
    example: Any = field(default=None, repr=False)
    """A NumPy array."""
    strides: tuple[int, ...] = ()
    """The example's."""

    @property
    def text(self) -> str:
        return " ".join(extent.text for extent in self.shape)

    def shape_at(self, sizes: Sizes) -> tuple[int, ...]:
        return tuple(extent.at(sizes) for extent in self.shape)

    def range_at(self, sizes: Sizes) -> tuple[float, float]:
        low, high = (end.at(sizes) if isinstance(end, Extent) else end for end in (self.low, self.high))
        return -math.inf if low is None else low, math.inf if high is None else high


@dataclass(frozen=True)
class Signature:
    order: tuple[str, ...]
    """The names of all inputs, tensors and plain ones."""
    tensors: Mapping[str, TensorInput]
    plain: Mapping[str, Sequence[Any]]
    sizes: Mapping[str, Size | Sequence[int]]
    dtypes: Sequence[str]
    layouts: Sequence[str]
    chosen: frozenset[str]
    """The axes whose values the user listed."""
    example_sizes: Sizes

    def dtype_of(self, name: str, case_dtype: str) -> str:
        return self.tensors[name].dtype or case_dtype

    def has_gradient(self, name: str, values: Mapping[str, Any]) -> bool:
        dtype, grad = self.dtype_of(name, values["dtype"]), self.tensors[name].grad
        is_wanted = values.get(f"{name}_grad", True) if isinstance(grad, list) else grad
        return bool(is_wanted) and is_floating(dtype) and DTYPES[dtype].itemsize > 1


def read_signature(
    title: str, inputs: Mapping[str, Any], sizes: Any, dtype: Any, layout: Any, example_sizes: Sizes
) -> Signature:
    tensors, plain = {}, {}
    for name, given in inputs.items():
        if not isinstance(name, str) or not name.isidentifier() or name in _RESERVED:
            raise UsageError(f"{title}: an input cannot be named {name!r}; rename that argument")
        with _about(title, f"the input {name}", given):
            if isinstance(given, str | Input | TensorInput):
                tensors[name] = _tensor(given)
            else:
                plain[name] = _plain_values(given)
    for name, one in tensors.items():
        if isinstance(one.grad, list):
            if f"{name}_grad" in inputs:
                raise UsageError(f"{title}: {name}_grad is the axis of {name}'s grad; rename that argument")
            plain[f"{name}_grad"] = one.grad
    if not tensors:
        raise UsageError(
            f'{title}: no input is a tensor; give one a shape string, as in {{"x": "rows width"}}'
        )
    named = _size_names(title, tensors, plain)
    if not isinstance(sizes, Mapping | None):
        raise UsageError(f'{title}: sizes is {sizes!r}; give a dict, as in {{"width": [768, 4096]}}')
    ranges: dict[str, Size | Sequence[int]] = dict.fromkeys(named, Size())
    # A plain argument that is named like a size is that size.
    for name, given in {**{name: plain[name] for name in named if name in plain}, **(sizes or {})}.items():
        if name not in named:
            raise UsageError(f"{title}: sizes has {name!r}, which is in no shape; {suggestion(name, named)}")
        with _about(title, f"the size {name}", given):
            ranges[name] = given if isinstance(given, Size) else _listed_sizes(given)
    with _about(title, "dtype", dtype):
        types = _listed(_DEFAULT_TYPES if dtype is None else dtype, _case_type)
    with _about(title, "layout", layout):
        layouts = _listed(DEFAULT_LAYOUTS if layout is None else layout, lambda one: parse_layout(str(one)))
        if EXAMPLE_LAYOUT in layouts and not any(one.strides for one in tensors.values()):
            raise BadValue("that one is for example arguments")
    chosen = {name for name, one in ranges.items() if not isinstance(one, Size)} | {*plain}
    chosen |= {"layout"} | ({"dtype"} if dtype is not None else set())
    if all(one.dtype for one in tensors.values()):
        types = types[:1]
    return Signature(tuple(inputs), tensors, plain, ranges, types, layouts, frozenset(chosen), example_sizes)


@contextlib.contextmanager
def _about(title: str, what: str, value: Any) -> Iterator[None]:
    try:
        yield
    except BadValue as error:
        shown = f"ks.Input({value.shape!r}, ...)" if isinstance(value, Input) else repr(value)
        raise UsageError(f"{title}: {what} is {shown}; {error}") from None


def _tensor(given: str | Input | TensorInput) -> TensorInput:
    if isinstance(given, TensorInput):
        return given
    one = Input(given) if isinstance(given, str) else given
    if not isinstance(one.shape, str):
        raise BadValue('give its shape as a string, such as "rows 128"')
    if one.make is not None and not callable(one.make):
        raise BadValue("make must be a function, make(sizes, random)")
    if isinstance(one.grad, list) and one.grad not in ([True, False], [False, True]):
        raise BadValue(f"grad is {one.grad}; use True, False or [True, False]")
    dtype = None if one.dtype is None else Choice((*DTYPES, BOOL), DTYPE_SPELLINGS)(dtype_name(one.dtype))
    low, high = _end("low", one.low), _end("high", one.high)
    if isinstance(low, Real) and isinstance(high, Real) and low >= high:
        raise BadValue(f"low is {low} and high is {high}; high is left out of the range, so make it greater")
    return TensorInput(parse_shape(one.shape), dtype, low, high, one.make, one.grad)


def _end(which: str, value: Any) -> float | Extent | None:
    if isinstance(value, str):
        return Extent(value.strip())
    if value is not None and (not isinstance(value, Real) or value != value):
        raise BadValue(f"{which} is {value!r}; use a number or a size's name")
    return None if value is None else float(value)


def _plain_values(given: Any) -> list[Any]:
    if isinstance(given, tuple):
        raise BadValue(
            'write a shape as a string, such as "rows 128", and the values of an argument as a list'
        )
    values = list(given) if isinstance(given, list | range) else [given]
    if not values:
        raise BadValue("list at least one value")
    if any(isinstance(value, Input) or getattr(value, "ndim", 0) for value in values):
        raise BadValue('a list holds plain values; give a tensor one shape string, such as "rows width"')
    return values


def _size_names(title: str, tensors: Mapping[str, TensorInput], plain: Mapping[str, Any]) -> list[str]:
    users = {
        size: name
        for name, one in tensors.items()
        for extent in (*one.shape, one.low, one.high)
        if isinstance(extent, Extent)
        for size in extent.names
    }
    spellings = {normal_name(name): name for name in _RESERVED}
    for name in dict.fromkeys((*plain, *users)):
        if name in _RESERVED or spellings.setdefault(normal_name(name), name) != name:
            place = f"in the shape of {users[name]}, " if name in users else ""
            raise UsageError(
                f"{title}: {place}{name} cannot be told from {spellings[normal_name(name)]} "
                "on a command line; rename one"
            )
    return list(users)


def _listed(given: Any, parse: Callable[[Any], Any]) -> list[Any]:
    values = list(dict.fromkeys(map(parse, given if isinstance(given, list | tuple | range) else [given])))
    if not values:
        raise BadValue("list at least one value")
    return values


def _listed_sizes(given: Any) -> list[int]:
    def parse(size: Any) -> int:
        if not isinstance(size, Integral) or isinstance(size, bool) or size < 0:
            raise BadValue("list whole numbers, 0 or more, or give a ks.Size")
        return int(size)

    return _listed(given, parse)


def _case_type(given: Any) -> str:
    return Choice(CASE_TYPES, DTYPE_SPELLINGS)(dtype_name(given))
