"""The values of an axis that a kernel takes, and the case that runs in place of one with another."""

import zlib
from collections.abc import Collection, Mapping
from dataclasses import replace
from types import EllipsisType
from typing import Any

from kernsweep.harness.base.errors import Mismatch
from kernsweep.harness.model.axes import Axis, Value, format_value, same_value
from kernsweep.harness.model.case import Case, make_case
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.tensors import REVERSED, parse_layout

Taken = tuple[Value | EllipsisType, ...]
"""`...` stands for every value that need not be asked for."""
Takes = Mapping[str, Taken]

_MOST_SHOWN = 6


def is_exchanged(name: str) -> bool:
    """Such an axis says how a problem is stored, so with another value it is still the same problem."""
    return name in ("dtype", "out_dtype", "layout") or name.endswith("_layout")


def refusal(op: Op, step: str, takes: Takes, config: Any, pinned: Collection[str]) -> str | None:
    for axis in (axis for axis in op.axes if not _is_taken(op, takes, axis, config)):
        if ... in (taken := _taken(takes, axis)):
            if _is_of_other_steps(op, step, axis):
                continue
            return (
                f"{step} does not ask for {axis.name} {format_value(getattr(config, axis.name))} in `takes`"
            )
        words = [format_value(value) for value in taken if value is not ...]
        shown = " or ".join([*words[:_MOST_SHOWN], *["others"] * (len(words) > _MOST_SHOWN)]) or "as layout"
        pin = ", and the command pins another" * (axis.name in pinned)
        return f"{step} takes only {axis.name} {shown}{pin}"
    return None


def as_taken(op: Op, case: Case, takes: Takes, pinned: Collection[str]) -> Case:
    """With a type and layouts that are taken, as far as the pins allow. Its index and id stay."""
    for axis in () if case.skip_reason else op.axes:
        if (
            is_exchanged(axis.name)
            and axis.name not in pinned
            and not _is_taken(op, takes, axis, case.config)
        ):
            taken = _taken(takes, axis)
            choices = (
                [one for one in taken if one is not ...] if taken and ... not in taken else [axis.default]
            )
            first = zlib.crc32(f"{case.id} {axis.name}".encode()) % max(len(choices), 1)
            others = (
                make_case(op, {**case.values, axis.name: one}) for one in (*choices[first:], *choices[:first])
            )
            if other := next((one for one in others if not one.skip_reason), None):
                case = replace(case, values=other.values, config=other.config)
    return case


def asks_for_negative_strides(op: Op, takes: Takes) -> bool:
    return any(axis.parse is parse_layout and REVERSED in takes.get(axis.name, ()) for axis in op.axes)


def _is_of_other_steps(op: Op, step: str, axis: Axis) -> bool:
    """As `dy_layout` is, for forward."""
    tensor = axis.name.removesuffix("_layout")
    users = [one.name for one in op.steps if tensor in (*one.inputs, *one.carried, *one.outputs)]
    return tensor != axis.name and bool(users) and step not in users


def _is_taken(op: Op, takes: Takes, axis: Axis, config: Any) -> bool:
    value, taken = getattr(config, axis.name), _taken(takes, axis)
    if not taken:
        return axis.is_default(config)
    if ... in taken and not _is_on_request(axis, value):
        return True
    return any(same_value(value, _resolved(op, config, axis.name, one)) for one in taken if one is not ...)


def _is_on_request(axis: Axis, value: Value) -> bool:
    return value in axis.on_request or (value == REVERSED and axis.parse is parse_layout)


def _taken(takes: Takes, axis: Axis) -> Taken:
    """Nothing, for a layout axis that must follow `layout`."""
    if axis.name in takes or not axis.name.endswith("_layout"):
        return takes.get(axis.name, (...,))
    leading = takes.get("layout", (...,))
    return leading if ... in leading else ()


def _resolved(op: Op, config: Any, name: str, value: Value) -> Value:
    """A config holds some values otherwise: a derived default, or a dimension counted from the end."""
    numbers = value if isinstance(value, tuple) else (value,)
    if value is not None and not any(type(one) is int and one < 0 for one in numbers):
        return value
    try:
        return getattr(op.configure({one: getattr(config, one) for one in op.defaults} | {name: value}), name)
    except Mismatch:
        return value
