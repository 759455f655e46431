"""Makes sense of what a kernel returned."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from kernsweep.harness.base.errors import Mismatch
from kernsweep.harness.data.widening import BITS
from kernsweep.harness.implementations.checking import Kernel
from kernsweep.harness.model.axes import format_value
from kernsweep.harness.model.dtypes import DTYPES
from kernsweep.harness.model.op import Step
from kernsweep.harness.model.tensors import TensorSpec, check_layout, tensor


class BadResult(Exception):
    def __init__(self, message: str, status: str = "error") -> None:
        super().__init__(message)
        self.status = status


def returned_outputs(
    label: str,
    step: Step,
    filled: Sequence[str],
    result: Any,
    wanted: Sequence[str],
    arguments: Mapping[str, Any],
) -> dict[str, Any]:
    """The outputs that the case wants and the kernel did not take as arguments, by name."""
    outputs = step.outputs
    unnamed = [name for name in outputs if name not in filled]
    if not any(name in wanted for name in unnamed):
        return {}
    if isinstance(result, Mapping):
        if strangers := [name for name in result if name not in outputs]:
            raise BadResult(f"{label} returned {strangers[0]!r}; its outputs are {', '.join(outputs)}")
        by_name = dict(result)
    else:
        values = list(result) if isinstance(result, tuple | list) else [result]
        if len(values) > len(outputs):
            raise BadResult(f"{label} returned {len(values)} values; expected {', '.join(outputs)}")
        echoes = any(
            value is arguments.get(name) is not None for name, value in zip(outputs, values, strict=False)
        )
        by_name = dict(
            zip(outputs if echoes or len(values) > len(unnamed) else unnamed, values, strict=False)
        )
    returned = {name: by_name[name] for name in unnamed if name in wanted and by_name.get(name) is not None}
    required = [name for name in wanted if name not in step.optional]
    if not required and not returned and not any(name in filled for name in wanted):
        required = list(wanted)  # A kernel that gives nothing at all would pass by default.
    for name in required:
        if name in unnamed and name not in returned:
            raise BadResult(f"{label} gave no {name}: return it, or take {name} as an argument and fill it")
    return returned


def checked_spec(kernel: Kernel, name: str, value: Any, native: Any, spec: TensorSpec) -> TensorSpec:
    """The spec of a returned output, whose positions may be of any integer type."""
    if native is None:
        raise BadResult(f"{kernel.label} returned a {type(value).__name__} for {name}; expected an array")
    if native.shape != spec.shape:
        shapes = [format_value(shape) or "()" for shape in (native.shape, spec.shape)]
        raise BadResult(
            f"{kernel.label} returned {name} of shape {shapes[0]}; expected {shapes[1]}", "failed"
        )
    spec = _laid_out_as(native, spec)
    if native.dtype == spec.dtype.numpy:
        return spec
    if (
        not spec.dtype.in_cupy
        and not isinstance(native, np.ndarray)
        and native.dtype == BITS[spec.dtype.itemsize]
    ):
        return spec
    positions = name in kernel.step.index_outputs
    if positions and native.dtype.name in DTYPES and not DTYPES[native.dtype.name].is_float:
        return spec.with_dtype(native.dtype.name)
    expected = "an integer type" if positions else spec.dtype.name
    raise BadResult(f"{kernel.label} returned {name} as {native.dtype}; expected {expected}", "failed")


def _laid_out_as(native: Any, spec: TensorSpec) -> TensorSpec:
    """A later step gets an output back as it was returned, whatever layout the case would have given it."""
    strides = tuple(
        stride // native.itemsize if size > 1 else max(stride // native.itemsize, 1)
        for size, stride in zip(native.shape, native.strides, strict=True)
    )
    if not spec.size or (strides == spec.strides and not (spec.offset or spec.is_reversed)):
        return spec
    try:
        check_layout("", strides, spec.shape, written=True)
    except Mismatch:
        return tensor(spec.shape, spec.dtype.name)
    return tensor(spec.shape, spec.dtype.name, strides)
