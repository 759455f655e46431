"""Rules that pick out cases by their resolved axis values: a dataset's `skip`, and known failures."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from kernsweep.harness.model.axes import Axis, Choice, Value, parse_boolean, parse_real, same_value
from kernsweep.harness.model.op import Op
from kernsweep.harness.space.nodes import MapNode, Node, Scalar
from kernsweep.harness.space.values import axis_named, axis_namer, read_value, value_nodes


@dataclass(frozen=True)
class Bounds:
    """A range in a rule. Sizes are in it if any one of them is."""

    low: float
    high: float
    step: float | None = None

    def holds(self, value: Value) -> bool:
        return any(
            isinstance(number, int | float)
            and self.low <= number <= self.high
            and (self.step is None or (number - self.low) % self.step == 0)
            for number in (value if isinstance(value, tuple) else (value,))
        )


@dataclass(frozen=True)
class Matcher:
    wanted: Mapping[str, tuple[Value | Bounds, ...]]
    """Every axis here must have one of its values."""

    def matches(self, config: Mapping[str, Any]) -> bool:
        """`config` is a record's config, or the `vars` of a case's."""
        for name, choices in self.wanted.items():
            if name not in config:
                return False
            value = tuple(config[name]) if isinstance(config[name], list) else config[name]
            for choice in choices:
                if choice.holds(value) if isinstance(choice, Bounds) else same_value(choice, value):
                    break
            else:
                return False
        return True


def read_matcher(
    op: Op, node: Node, what: str, other_keys: Collection[str] = ()
) -> tuple[Matcher, dict[str, Node]]:
    """Reads a mapping of axes to values, lists or ranges. Also gives the nodes of its `other_keys`."""
    wanted, others = {}, {}
    for name, (_, value) in node.entries(what, axis_namer(op, other_keys)).items():
        if name in other_keys:
            others[name] = value
        else:
            axis = axis_named(op, name)
            wanted[name] = tuple(_read_choice(axis, item) for item in value_nodes(axis, value))
    return Matcher(wanted), others


def _read_choice(axis: Axis, node: Node) -> Value | Bounds:
    if not isinstance(node, MapNode):
        value = read_value(axis, node)
        if value is None:
            raise node.error(f"{axis.name} is auto, but a rule sees resolved values; name one")
        return value
    if isinstance(axis.parse, Choice) or axis.parse is parse_boolean:
        raise node.error(f"{axis.name} has a range, but is not a number; use a value or a list of them")
    fields = node.fields(f"a range of {axis.name}", ("from", "to", "step"))
    numbers = {key: value.parsed(f"`{key}` of {axis.name}", parse_real) for key, value in fields.items()}
    bounds = Bounds(numbers.get("from", -math.inf), numbers.get("to", math.inf), numbers.get("step"))
    if not numbers or bounds.low > bounds.high:
        raise node.error(f"the range of {axis.name} is empty; give `from`, `to` or both, the smaller first")
    if bounds.step is not None and (bounds.step <= 0 or "from" not in numbers):
        raise fields["step"].error(f"`step` of {axis.name} is {bounds.step:g}; use 1 or more, with a `from`")
    return bounds


@dataclass(frozen=True)
class SkipRule:
    matcher: Matcher
    reason: str
    repeats_over: tuple[str, ...] = ()
    """If given, a matching case still runs where each of these axes is at its first value."""


def read_skip_rule(op: Op, node: Node) -> SkipRule:
    matcher, others = read_matcher(op, node, "a skip rule", ("reason", "repeats_over"))
    repeats_over = []
    if "repeats_over" in others:
        for item in others["repeats_over"].one_or_more("repeats_over"):
            word = item.as_text("an axis in repeats_over")
            repeats_over.append(axis_namer(op)(Scalar(item.file, item.line, item.column, word, True)))
    if not matcher.wanted and not repeats_over:
        raise node.error("this skip rule names no axis, and would skip every case; add one")
    reason = others["reason"].as_text("reason").strip() if "reason" in others else ""
    return SkipRule(matcher, reason or f"the dataset's skip rule on line {node.line}", tuple(repeats_over))
