"""Reads axis values from YAML nodes: one value, a list of them, or a range that is never expanded."""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate

from kernsweep.harness.base.errors import UsageError, suggestion
from kernsweep.harness.model.axes import Axis, Value, format_value, normal_name, parse_whole
from kernsweep.harness.model.op import Op
from kernsweep.harness.space.nodes import ListNode, MapNode, Node, Scalar, shown

_NUMBER = re.compile(r"\s*[-+\N{MINUS SIGN}]?[\d.]+([eE][-+]?\d+)?\s*")
_MOST_SHOWN = 32
_ONE_VALUE = "use one value here; only `axes`, `variants` and rules take several"


@dataclass(frozen=True)
class Range:
    axis: Axis
    first: int
    step: int
    size: int
    place: str

    def __getitem__(self, position: int) -> Value:
        number = self.first + position * self.step
        try:
            return self.axis.parse(str(number))
        except ValueError as error:
            raise UsageError(f"{self.place}: {self.axis.name} is {number} in this range; {error}") from None


class ValueList:
    """An axis's values in order. It has `size` and no `len`, which ends at 2^63."""

    def __init__(self, parts: Sequence[Value | Range], per_limit: int | None = None) -> None:
        self.parts = tuple(parts)
        self.per_limit = per_limit
        sizes = (part.size if isinstance(part, Range) else 1 for part in parts)
        self._starts = list(accumulate(sizes, initial=0))
        self.size = self._starts[-1]
        listed = [part for part in self.parts if not isinstance(part, Range)]
        self._listed = listed if len(listed) == len(self.parts) else []

    def __getitem__(self, position: int) -> Value:
        if self._listed:
            return self._listed[position]
        which = bisect_right(self._starts, position) - 1
        part = self.parts[which]
        return part[position - self._starts[which]] if isinstance(part, Range) else part


def describe_values(value_at: Callable[[int], Value], size: int) -> list[str]:
    """The values as text, with the middle of a long list left out."""
    if size <= _MOST_SHOWN:
        return [format_value(value_at(position)) for position in range(size)]
    return [*describe_values(value_at, 3), "...", f"{format_value(value_at(size - 1))} ({size} values)"]


def axis_namer(op: Op, other_keys: Collection[str] = ()) -> Callable[[Scalar], str]:
    """For `Node.entries`: gives a key's axis, or the one of `other_keys` that it spells."""
    names: dict[str, str] = {}

    def name_of(key: Scalar) -> str:
        if key.text not in names:
            word, axis = normal_name(key.text), op.find_axis(key.text)
            if word not in other_keys and axis is None:
                hint = suggestion(word, [*op.defaults, *other_keys])
                raise key.error(f"unknown axis {shown(key.text)} for {op.name}; {hint}")
            names[key.text] = axis.name if axis and word not in other_keys else word
        return names[key.text]

    return name_of


def axis_named(op: Op, name: str) -> Axis:
    axis = op.find_axis(name)
    assert axis is not None, "names come from axis_namer"
    return axis


def read_value(axis: Axis, node: Node) -> Value:
    """One value. A list is its sizes, and `auto` is a default that follows from the other axes."""
    if isinstance(node, ListNode):
        text = ",".join(item.as_text(f"a size of {axis.name}") for item in node.one_or_more(axis.name))
    else:
        text = node.as_text(axis.name)
    try:
        value = axis.parse(text)
    except ValueError as error:
        if axis.derived and axis.default is None and normal_name(text) == "auto":
            return None
        remedy = _ONE_VALUE if _holds_several(node) else str(error)
        if re.fullmatch(r"\d+\s*(:|\.\.+|-)\s*\d+(:\d+)?", text):
            remedy += ", or under `axes` a range such as {from: 1, to: 8, step: 2}"
        raise node.error(f"{axis.name} is {node.describe()}; {remedy}") from None
    if isinstance(value, tuple) and _holds_several(node):
        # Joined, [2x2, 3] would pass for 2x2x3.
        raise node.error(f"{axis.name} is {node.describe()}; {_ONE_VALUE}")
    return value


def _holds_several(node: Node) -> bool:
    return isinstance(node, ListNode) and len(node.items) > 1 and not _is_flat_numbers(node)


def _is_flat_numbers(node: ListNode) -> bool:
    return all(isinstance(item, Scalar) and _NUMBER.fullmatch(item.text) for item in node.items)


def value_nodes(axis: Axis, node: Node) -> Sequence[Node]:
    """A node for each value or range, where several may be given."""
    items = node.one_or_more(axis.name)
    return (node,) if axis.is_shape and isinstance(node, ListNode) and _is_flat_numbers(node) else items


def read_value_list(axis: Axis, node: Node) -> ValueList:
    per_limit = None
    if isinstance(node, MapNode):
        fields = node.fields(axis.name, ("values", "per_limit", "from", "to", "step"))
        if "per_limit" in fields:
            per_limit = fields.pop("per_limit").parsed("per_limit", lambda text: parse_whole(text, 1))
        if "values" not in fields:
            return ValueList([_read_range(axis, node, fields)], per_limit)
        if len(fields) > 1:
            raise node.error(f"{axis.name} has both `values` and a range; keep one")
        node = fields["values"]
    parts = [
        _read_range(axis, item, item.fields(f"a range of {axis.name}", ("from", "to", "step")))
        if isinstance(item, MapNode)
        else read_value(axis, item)
        for item in value_nodes(axis, node)
    ]
    return ValueList(parts, per_limit)


def _read_range(axis: Axis, node: Node, fields: dict[str, Node]) -> Range:
    for end in ("from", "to"):
        if end not in fields:
            raise node.error(f"{axis.name} has no `{end}`; use {{from: 1, to: 3}} or {{values: [1, 2, 3]}}")
    numbers = {key: value.parsed(f"`{key}` of {axis.name}", parse_whole) for key, value in fields.items()}
    first, last, step = numbers["from"], numbers["to"], numbers.get("step", 1)
    if step == 0:
        raise fields["step"].error(f"`step` of {axis.name} is 0; use 1 or more")
    size = (last - first) // step + 1
    if size < 1:
        raise node.error(f"{axis.name} from {first} to {last} in steps of {step} is empty; swap the ends")
    values = Range(axis, first, step, size, node.place)
    for position in (*range(min(size, 16)), size - 1):
        values[position]  # Raises now, rather than in the middle of a sweep.
    return values
