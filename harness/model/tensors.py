"""Where a tensor's elements lie in memory: layouts, strides and spans."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from kernsweep.harness.base.errors import BadValue, Mismatch
from kernsweep.harness.model.axes import Choice, Sizes
from kernsweep.harness.model.dtypes import DTYPES, DType

Layout = str | tuple[int, ...]

MAX_RANK = 8
LAYOUTS = ("channels_first", "channels_last", "padded", "offset")
REVERSED = "reversed"
"""Dense, with every stride negative. It reaches only a kernel that asks for it."""
LAYOUT_HELP = "channels_first, channels_last, padded, offset, reversed, or strides in elements"

# Odd, so that no row of a padded tensor keeps the alignment of the one before.
_ROW_GAP = 3

_parse_name = Choice(
    (*LAYOUTS, REVERSED),
    dict.fromkeys(("NCW", "NCL", "NCHW", "NCDHW", "contiguous"), "channels_first")
    | dict.fromkeys(("NWC", "NLC", "NHWC", "NDHWC"), "channels_last"),
)
_parse_strides = Sizes(minimum=0, most=MAX_RANK)


def parse_layout(text: str) -> Layout:
    if text.strip()[:1].isalpha():
        try:
            return _parse_name(text)
        except BadValue as error:
            raise BadValue(f"{error} (or give strides, like 192x64x8x1)") from None
    return _parse_strides(text)


@dataclass(frozen=True, slots=True)
class TensorSpec:
    shape: tuple[int, ...]
    dtype: DType
    strides: tuple[int, ...]
    """In elements. An input may have strides of 0."""
    offset: int
    """Elements from an aligned address to the first one."""
    size: int
    span: int
    """Elements from the first one to the last, gaps included."""
    is_reversed: bool = False
    """The tensor is the one that the fields above describe, flipped along every dimension."""

    @property
    def nbytes(self) -> int:
        return self.span * self.dtype.itemsize

    @property
    def stored_shape(self) -> tuple[int, ...]:
        """The shape with each broadcast dimension counted once."""
        if 0 not in self.strides:
            return self.shape
        return tuple(n if s else min(n, 1) for n, s in zip(self.shape, self.strides, strict=True))

    def with_dtype(self, dtype: str) -> "TensorSpec":
        return replace(self, dtype=DTYPES[dtype])

    def oriented(self, stored: Any) -> Any:
        """The tensor, given a view with its `strides`."""
        return stored[(slice(None, None, -1),) * len(self.shape) or ...] if self.is_reversed else stored


@lru_cache(maxsize=4096)
def tensor(shape: tuple[int, ...], dtype: str, layout: Layout = "channels_first") -> TensorSpec:
    """The spec of a tensor in a layout. Explicit strides are taken as given: see `check_layout`."""
    strides = layout if isinstance(layout, tuple) else _named_strides(shape, layout)
    size = math.prod(shape)
    span = size and 1 + sum((n - 1) * s for n, s in zip(shape, strides, strict=True))
    return TensorSpec(shape, DTYPES[dtype], strides, int(layout == "offset"), size, span, layout == REVERSED)


def _named_strides(shape: Sequence[int], layout: str) -> tuple[int, ...]:
    order = list(range(len(shape)))
    if layout == "channels_last" and len(shape) > 2:
        order.append(order.pop(1))
    strides, step = [0] * len(shape), 1
    for dim in reversed(order):
        strides[dim] = step
        step *= max(shape[dim], 1)
        if layout == "padded" and dim == order[-1]:
            step += _ROW_GAP
    return tuple(strides)


def layout_like(layout: Layout) -> str:
    """The named layout for a tensor of another shape that goes with one in `layout`."""
    if isinstance(layout, str):
        return layout
    channels_innermost = len(layout) > 2 and 0 < layout[1] < max(layout[2:]) and layout[1] <= min(layout[2:])
    return "channels_last" if channels_innermost else "channels_first"


def check_layout(axis: str, layout: Layout, shape: Sequence[int], *, written: bool) -> None:
    """Raises Mismatch unless explicit strides give each element its own place; inputs may broadcast."""
    if isinstance(layout, str):
        return
    if len(layout) != len(shape):
        raise Mismatch(f"{axis} has {len(layout)} strides, but its tensor has {len(shape)} dimensions")
    if min(shape, default=1) <= 0:
        return
    reach = 1
    for stride, size in sorted(zip(layout, shape, strict=True)):
        if size > 1 and (stride or written):
            if stride < reach:
                raise Mismatch(f"the strides of {axis} make elements overlap")
            reach += (size - 1) * stride
