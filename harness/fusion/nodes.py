"""What a recorded graph is made of: values to compute, the memory that holds them, and work still to do."""

import math
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

# fmt: off
ENCODINGS = (
    "float64", "float32", "float16", "bfloat16", "float8_e4m3fn", "float8_e5m2",
    "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "place",
)
# fmt: on
"""How elements lie in memory. `place` takes none: each element is its own offset."""

REAL, WHOLE, TRUTH = "double", "i64", "bool"
"""The kinds of value in a graph, by their names in CUDA."""
OWN_ENCODING = {REAL: "float64", WHOLE: "int64", TRUTH: "uint8"}

Shape = tuple[int, ...]


class Job(NamedTuple):
    """Stores `value` in `target`, combined along `dims` if it has a way to.

    While it waits, its target has no storage: that would be a cycle, which keeps the GPU's memory taken.
    """

    value: "Node"
    target: "Node"
    dims: Shape | None = None
    combine: str = ""


class Storage:
    __slots__ = ("address", "array", "is_ours", "job", "nbytes", "start", "written")

    def __init__(self, nbytes: int, array: Any = None, start: int = 0, address: int | None = None) -> None:
        self.nbytes, self.array, self.start, self.address = nbytes, array, start, address
        """With no address, it gets its memory when a kernel first needs it."""
        self.is_ours = array is None
        self.job: Job | None = None
        """What has yet to fill it."""
        self.written = 0
        """The device's count of assignments, after the last one to this."""


class Node:
    """Either `form` applied to `operands`, which are nodes and numbers, or a view of a storage."""

    __slots__ = (
        "born",
        "encoding",
        "form",
        "kind",
        "offset",
        "operands",
        "shape",
        "size",
        "storage",
        "strides",
    )
    form: str
    """A CUDA expression with a place for each operand. Empty in a view."""
    operands: Sequence[Any]
    born: int
    """The device's count of assignments when this was recorded. Not in a view."""
    shape: Shape
    size: int
    kind: str
    storage: Storage
    encoding: str
    offset: int
    strides: Shape
    """Both in elements."""

    def fill_later(self, value: "Node", dims: Shape | None = None, combine: str = "") -> None:
        target = Node()
        target.form, target.kind, target.encoding, target.offset = "", self.kind, self.encoding, 0
        target.shape, target.size, target.strides = self.shape, self.size, self.strides
        self.storage.job = Job(value, target, dims, combine)


@cache
def itemsize(encoding: str) -> int:
    bits = "".join(filter(str.isdigit, encoding.partition("_")[0]))
    return int(bits or 8) // 8


@lru_cache(maxsize=1024)
def row_major(shape: Shape) -> Shape:
    return tuple(math.prod(shape[dim + 1 :]) for dim in range(len(shape)))


def strides_as(view: tuple[Shape, Shape], shape: Shape) -> Shape:
    """Those of a view, given as its shape and strides, when it is broadcast to `shape`."""
    own = [stride if size != 1 else 0 for size, stride in zip(*view, strict=True)]
    return (0,) * (len(shape) - len(own)) + tuple(own)
