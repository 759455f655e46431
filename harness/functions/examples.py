"""Reads example arguments as inputs: sizes that are equal there stay equal."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.functions.layouts import EXAMPLE_LAYOUT
from kernsweep.harness.functions.libraries import BOOL, dtype_name, is_floating, library_of, to_numpy
from kernsweep.harness.functions.shapes import Extent
from kernsweep.harness.functions.signature import Sizes, TensorInput
from kernsweep.harness.model.dtypes import DTYPES
from kernsweep.harness.model.tensors import MAX_RANK, tensor


@dataclass(frozen=True)
class Examples:
    inputs: Mapping[str, Any]
    sizes: Sizes
    dtype: str | None
    layout: str
    library: str


def is_example(value: Any) -> bool:
    """A NumPy scalar is a plain value."""
    return library_of(value) is not None and (library_of(value) != "numpy" or hasattr(value, "__len__"))


def read_examples(title: str, given: Mapping[str, Any], fixed: set[int]) -> Examples:
    """A size is named after its first place, such as `x_1`. Those in `fixed` stay as they are, like 1."""
    examples = {name: _as_it_is(title, name, value) for name, value in given.items() if is_example(value)}
    plain_sizes = {size for name in given if name not in examples for size in _whole_numbers(given[name])}
    fixed = fixed | {0, 1} | plain_sizes | {size for one in examples.values() for size in _sizes_summed(one)}
    names: dict[int, str] = {}
    for name, one in examples.items():
        for dim, size in enumerate(one.example.shape):
            names.setdefault(size, str(size) if size in fixed else f"{name}_{dim}")
    floating = [str(one.dtype) for one in examples.values() if is_floating(str(one.dtype))]
    dtype = next((name for name in floating if DTYPES[name].itemsize > 1), None)
    inputs = dict(given)
    for name, one in examples.items():
        one = replace(one, shape=tuple(Extent(names[size]) for size in one.example.shape))
        if is_floating(str(one.dtype)):
            inputs[name] = replace(one, dtype=None if one.dtype == dtype else one.dtype)
        else:
            inputs[name] = _integers(one, names)
    return Examples(
        inputs,
        {name: size for size, name in names.items() if size not in fixed},
        dtype,
        "contiguous" if all(map(_is_dense, examples.values())) else EXAMPLE_LAYOUT,
        str(library_of(given[next(iter(examples))])),
    )


def _as_it_is(title: str, name: str, value: Any) -> TensorInput:
    dtype = dtype_name(value.dtype)
    if dtype not in (*DTYPES, BOOL) or value.ndim > MAX_RANK:
        raise UsageError(
            f"{title}: the example for {name} is {dtype}, with {value.ndim} dimensions; "
            f"use a floating, integer or bool type, and {MAX_RANK} dimensions at most"
        )
    values = to_numpy(value)
    strides = tuple(abs(stride) // values.itemsize for stride in values.strides)
    return TensorInput((), dtype, example=values.copy(), strides=strides)


def _is_dense(one: TensorInput) -> bool:
    shape = one.example.shape
    pairs = zip(shape, one.strides, tensor(shape, "uint8").strides, strict=True)
    return not one.example.size or all(size == 1 or stride == dense for size, stride, dense in pairs)


def _whole_numbers(value: Any) -> list[int]:
    """An argument that equals a size may be that size, which then cannot change without it."""
    if isinstance(value, list | tuple):
        return [number for item in value for number in _whole_numbers(item)]
    return [value] if type(value) is int else []


def _sizes_summed(one: TensorInput) -> list[int]:
    """Prefix sums hold only for their own length and total."""
    values = one.example
    if values.dtype.kind not in "iu" or values.ndim != 1 or len(values) < 2 or values[0]:
        return []
    rises = (values[1:] >= values[:-1]).all() and values[-1] >= len(values)
    return [len(values), len(values) - 1, int(values[-1])] if rises else []


def _integers(one: TensorInput, names: Mapping[int, str]) -> TensorInput:
    """Other sizes reuse the example's own numbers, since nothing says what else would be legal."""
    import numpy as np

    values = one.example
    if not values.size:
        return one
    if one.dtype != BOOL and values.itemsize == 1:  # Quantised data.
        return replace(one, low=float(values.min()), high=float(values.max()) + 1)
    # They may be positions along, or lengths of, the smallest size that holds them.
    limit = min((size for size in names if size >= values.max() > 1), default=0)
    is_permutation = values.ndim == 1 and np.array_equal(np.sort(values), np.arange(len(values)))
    extent = Extent(names.get(limit, "0"))

    def make(sizes: Sizes, random: Any) -> Any:
        shape, room = one.shape_at(sizes), extent.at(sizes)
        if is_permutation:
            return random.permutation(shape[0])
        repeated = np.resize(values, shape)
        if not room or room == limit:
            return repeated
        return np.minimum(repeated, room - int(values.max() < limit))

    return replace(one, make=make)
