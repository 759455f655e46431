"""A kernel's own axes, such as a block size. Only a worker, which loads the kernel, can find them out."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence

from kernsweep.harness.base.errors import UsageError, suggestion
from kernsweep.harness.model.axes import Value, format_value, normal_name
from kernsweep.harness.model.flags import Given
from kernsweep.harness.model.op import Op

Params = Mapping[str, tuple[Value, ...]]

TRITON_CONFIG = "triton_config"
"""The one that `--each-config` adds."""

# For one whose name would be taken for an axis's, as BLOCK for block.
_PREFIX = "params."


def combinations(params: Params) -> Iterator[dict[str, Value]]:
    return (dict(zip(params, values, strict=True)) for values in itertools.product(*params.values()))


def chosen(params: Params, given: Mapping[str, Value]) -> dict[str, Value]:
    """Each one's first value stands in where none is given."""
    return {name: given.get(name, values[0]) for name, values in params.items()}


def param_words(op: Op, params: Mapping[str, Value]) -> list[str]:
    pins = [f"{_PREFIX * bool(op.find_axis(name))}{name}={format_value(one)}" for name, one in params.items()]
    return [word for pin in pins for word in Given("set", pin).words()]


def narrowed(op: Op, params: Params, pins: Sequence[tuple[str, str]]) -> Params:
    """With the pinned values alone."""
    pinned: dict[str, tuple[Value, ...]] = {}
    for word, text in pins:
        if (name := named(params, word)) is None:
            what = f"{op.name} has no axis {word!r}" + ", and the kernel no such parameter" * bool(params)
            raise UsageError(f"--set: {what}; {suggestion(word, [*op.defaults, *params])}")
        if name in pinned:
            raise UsageError(f"--set: {name} is given twice; put a comma between its values")
        known = {format_value(value): value for value in params[name]}
        spelt = {normal_name(one): value for one, value in known.items()} | known
        words = [text] if text in spelt else re.split(r"[,\s]+", text.strip())
        words = [one if one in spelt else normal_name(one) for one in words]
        if not spelt.keys() >= set(words):
            raise UsageError(f"--set: {name} is {text!r}; the kernel declares {', '.join(known)}")
        pinned[name] = tuple(spelt[one] for one in dict.fromkeys(words))
    return {**params, **pinned}


def named(params: Params, word: str) -> str | None:
    word = word.removeprefix(_PREFIX)
    alike = (name for name in params if normal_name(name) == normal_name(word))
    return word if word in params else next(alike, None)
