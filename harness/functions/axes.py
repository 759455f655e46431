"""A function's axes, and the config that holds one value of each."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from kernsweep.harness.base.errors import BadValue
from kernsweep.harness.functions.declaring import Size
from kernsweep.harness.functions.layouts import parse_layout
from kernsweep.harness.functions.signature import CASE_TYPES, Signature
from kernsweep.harness.model.axes import (
    Axis,
    Choice,
    Value,
    format_value,
    parse_boolean,
    parse_real,
    parse_whole,
    whole,
)
from kernsweep.harness.model.dtypes import DTYPE_SPELLINGS


class Config:
    """Its attributes are the axes. What the reference makes of them travels with it, and is in no record."""

    __slots__ = ("__dict__", "_results")

    def __init__(self, values: Mapping[str, Value], results: Any) -> None:
        vars(self).update(values)
        self._results = results

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Config) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).items()))

    def __repr__(self) -> str:
        return f"Config({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"


class PlainValues:
    """Parses a plain argument. One that a command line cannot hold, such as None, goes by a label."""

    def __init__(self, values: Sequence[Any]) -> None:
        self.by_label: dict[Value, Any] = {}
        for position, value in enumerate(values):
            label = _label(value)
            is_taken = label in self.by_label and repr(self.by_label[label]) != repr(value)
            self.by_label[f"{format_value(label)}_{position}" if is_taken else label] = value
        self._ranks = {len(one) for one in values if type(one) is tuple and {*map(type, one)} == {int}}

    def __call__(self, text: str) -> Value:
        """Any other number is taken where numbers were listed, and likewise tuples of whole numbers."""
        kinds = {type(label) for label in self.by_label}
        for label in self.by_label:
            if format_value(label) == text.strip():
                return label
        if kinds == {bool}:
            return parse_boolean(text)
        if float in kinds or int in kinds:
            return parse_real(text) if float in kinds else parse_whole(text)
        if len(sizes := text.strip().split("x")) in self._ranks and all(map(str.isdecimal, sizes)):
            return _label(tuple(map(int, sizes)))
        raise BadValue(f"use one of {', '.join(map(format_value, self.by_label))}")

    def value(self, label: Value) -> Any:
        if isinstance(label, str) and label not in self.by_label:
            return tuple(map(int, label.split("x")))
        return self.by_label.get(label, label)


def _label(value: Any) -> Value:
    if type(value) in (bool, int) or (type(value) is float and math.isfinite(value)):
        return value
    if isinstance(value, tuple | list):
        return "x".join(format_value(_label(item)) for item in value) or "()"
    text = str(getattr(value, "__name__", value)).removeprefix("torch.").strip()
    return type(value).__name__ if " at 0x" in text or not text else text


def axes_of(signature: Signature, plain: Mapping[str, PlainValues], base: Mapping[str, Any]) -> list[Axis]:
    axes = []
    for name, sizes in signature.sizes.items():
        users = [
            tensor for tensor, one in signature.tensors.items() if any(name in e.names for e in one.shape)
        ]
        help = f"a size of {', '.join(users)}" if users else "the end of a range"
        axes.append(
            Axis(name, whole(0), help, base[name], searched=() if isinstance(sizes, Size) else (*sizes,))
        )
    for name, values in plain.items():
        labels = tuple(values.by_label)
        axes.append(Axis(name, values, ", ".join(map(format_value, labels)), labels[0], searched=labels))
    types, layouts = tuple(signature.dtypes), tuple(signature.layouts)
    return [
        *axes,
        Axis("dtype", Choice(CASE_TYPES, DTYPE_SPELLINGS), ", ".join(types), types[0], searched=types),
        Axis(
            "layout", parse_layout, ", ".join(layouts), layouts[0], affects_reference=False, searched=layouts
        ),
    ]
