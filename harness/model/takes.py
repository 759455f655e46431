"""The values of an axis that a kernel takes, and the case that runs in place of one with another."""

import zlib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from kernsweep.harness.base.errors import Mismatch
from kernsweep.harness.model.axes import Axis, Value, format_value, same_value
from kernsweep.harness.model.case import Case, make_case
from kernsweep.harness.model.op import Op

Takes = Mapping[str, tuple[Value, ...]]

_MOST_SHOWN = 6


def is_exchanged(name: str) -> bool:
    """Such an axis says how a problem is stored, so with another value it is still the same problem."""
    return name in ("dtype", "layout") or name.endswith("_layout")


def refusal(op: Op, step: str, takes: Takes, config: Any, pinned: Collection[str]) -> str | None:
    for axis in _untaken(op, takes, config):
        words = [format_value(value) for value in takes.get(axis.name, ())]
        shown = " or ".join([*words[:_MOST_SHOWN], *["others"] * (len(words) > _MOST_SHOWN)]) or "as layout"
        pin = ", and the command pins another" * (axis.name in pinned)
        return f"{step} takes only {axis.name} {shown}{pin}"
    return None


def as_taken(op: Op, case: Case, takes: Takes, pinned: Collection[str]) -> Case:
    """With a type and layouts that are taken, as far as the pins allow. Its index and id stay."""
    for axis in op.axes if takes and not case.skip_reason else ():
        if is_exchanged(axis.name) and axis.name not in pinned and axis in _untaken(op, takes, case.config):
            choices = takes.get(axis.name, (axis.default,))
            first = zlib.crc32(f"{case.id} {axis.name}".encode()) % max(len(choices), 1)
            others = (
                make_case(op, {**case.values, axis.name: one}) for one in (*choices[first:], *choices[:first])
            )
            if other := next((one for one in others if not one.skip_reason), None):
                case = replace(case, values=other.values, config=other.config)
    return case


def _resolved(op: Op, config: Any, name: str, value: Value) -> Value:
    """A config may hold a negative value otherwise, as it does a dimension that is counted from the end."""
    if not any(type(one) is int and one < 0 for one in (value if isinstance(value, tuple) else (value,))):
        return value
    try:
        return getattr(op.configure({one: getattr(config, one) for one in op.defaults} | {name: value}), name)
    except Mismatch:
        return value


def _untaken(op: Op, takes: Takes, config: Any) -> Iterator[Axis]:
    for axis in op.axes if takes else ():
        if axis.name in takes:
            values = (_resolved(op, config, axis.name, value) for value in takes[axis.name])
            if not any(same_value(getattr(config, axis.name), value) for value in values):
                yield axis
        elif "layout" in takes and axis.name.endswith("_layout") and not axis.is_default(config):
            yield axis
