"""Shape strings, such as "rows 2*width 3"."""

import ast
import keyword
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from kernsweep.harness.base.errors import BadValue
from kernsweep.harness.model.tensors import MAX_RANK

_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
}
_NAME = re.compile(r"\b[A-Za-z_]\w*", re.ASCII)
_REMEDY = 'use names, whole numbers, + - * // and brackets, with spaces only between sizes: "rows 2*width 3"'


@dataclass(frozen=True)
class Extent:
    """One size of a shape: a name, a number, or arithmetic on them."""

    text: str

    def __post_init__(self) -> None:
        try:
            self.at(dict.fromkeys(self.names, 7))
        except ZeroDivisionError:
            if not self.names:
                raise BadValue(f"{self.text!r} divides by 0") from None
        except (SyntaxError, ValueError, KeyError):
            raise BadValue(f"{self.text!r} is no size; {_REMEDY}") from None

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(_NAME.findall(self.text)))

    def at(self, sizes: Mapping[str, int]) -> int:
        return sizes[self.text] if self.text in sizes else _value(_tree(self.text), sizes)


def parse_shape(text: str) -> tuple[Extent, ...]:
    """Raises BadValue. An empty string is a tensor with no dimensions."""
    shape = tuple(map(Extent, text.split()))
    if len(shape) > MAX_RANK:
        raise BadValue(f"use {MAX_RANK} sizes at most")
    for extent in shape:
        if not extent.names and extent.at({}) < 0:
            raise BadValue(f"{extent.text} is negative; {_REMEDY}")
    return shape


@lru_cache(maxsize=1024)
def _tree(text: str) -> ast.expr:
    # Sizes are often named `in` or `out`, and one of those is Python's.
    escaped = _NAME.sub(lambda name: f"_{name[0]}" if keyword.iskeyword(name[0]) else name[0], text)
    return ast.parse(escaped.replace("#", "?"), mode="eval").body


def _value(node: ast.expr, sizes: Mapping[str, int]) -> int:
    if isinstance(node, ast.Constant) and type(node.value) is int:
        return node.value
    if isinstance(node, ast.Name):
        return sizes[node.id if node.id in sizes else node.id[1:]]
    if isinstance(node, ast.BinOp):
        return _OPERATORS[type(node.op)](_value(node.left, sizes), _value(node.right, sizes))
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return -_value(node.operand, sizes)
    raise ValueError(node)
