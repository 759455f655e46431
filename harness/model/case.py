"""A case: one point of a sweep, with its config, its lasting id and the flags that name it."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from kernsweep.harness.base.errors import Mismatch
from kernsweep.harness.model.axes import Value, format_value
from kernsweep.harness.model.flags import pin_words
from kernsweep.harness.model.op import Op


@dataclass(frozen=True, slots=True)
class Case:
    index: int
    op: str
    id: str
    values: Mapping[str, Value]
    """The axes that differ from their defaults: enough to make the case again."""
    config: Any
    """None where the values make no config together."""
    skip_reason: str | None = None
    name: str | None = None
    params: Mapping[str, Value] = field(default_factory=dict)
    """The values of the kernel's own axes, once the kernel has loaded."""

    def __reduce__(self) -> tuple[Any, ...]:
        # Several times quicker than a frozen dataclass's own way, and every case goes to a worker.
        fields = self.index, self.op, self.id, self.values, self.config, self.skip_reason, self.name
        return Case, (*fields, self.params)

    def flags(self) -> list[str]:
        return [word for name, value in self.values.items() for word in pin_words(name, value)]

    def config_fields(self) -> dict[str, Any]:
        return as_json(self.values if self.config is None else vars(self.config))


def as_json(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: [*value] if isinstance(value, tuple) else value for name, value in values.items()}


def identity(case: Any) -> str:
    """What a case or its record is matched on: its id, and its parameters if it has any."""
    return f"{case.id}{params_digest(case.params)}"


def params_digest(params: Mapping[str, Value]) -> str:
    return f"-{case_id('', params)[:8]}" if params else ""


def make_case(op: Op, values: Mapping[str, Value], index: int = 0, name: str | None = None) -> Case:
    """The case with these parsed axis values, and defaults for the rest."""
    try:
        config = op.configure({**op.defaults, **values})
    except Mismatch as error:
        given = {axis.name: values[axis.name] for axis in op.axes if values.get(axis.name) is not None}
        return Case(index, op.name, case_id(op.name, given), given, None, str(error), name)
    given_axes = [axis for axis in op.axes if axis.name in values]
    distinct = {axis.name: getattr(config, axis.name) for axis in given_axes if not axis.is_default(config)}
    return Case(index, op.name, case_id(op.name, distinct), distinct, config, op.skip_reason(config), name)


def case_id(op: str, values: Mapping[str, Value]) -> str:
    """Stored results are matched on this, so its form never changes."""
    text = " ".join([op, *(f"{name}={format_value(values[name])}" for name in sorted(values))])
    return hashlib.sha256(text.encode()).hexdigest()[:12]
