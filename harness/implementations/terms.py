"""Reads what a kernel says that it takes: `takes`, `where`, `overwrites`, `aliases` and `params`."""

import inspect
import itertools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from kernsweep.harness.base.errors import BadValue, UsageError, suggestion
from kernsweep.harness.model.axes import Axis, format_value, word_for
from kernsweep.harness.model.op import Op, Step
from kernsweep.harness.model.params import Params
from kernsweep.harness.model.takes import Taken, Takes

KEYWORDS = ("takes", "where", "overwrites", "aliases", "params", "backward")
_MOST_VALUES = 2**16


@dataclass(frozen=True)
class Terms:
    takes: Takes
    where: Callable[[Any], object] | None
    overwrites: tuple[str, ...]
    params: Params
    aliases: Mapping[str, str]
    """For some outputs, the input in whose buffer each may lie."""


def split_keywords(op: Op, keywords: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """These keywords, and the conventions. An op that has a convention of such a name keeps it."""
    ours = set(KEYWORDS).difference(convention.name for convention in op.conventions)
    return (
        {name: value for name, value in keywords.items() if name in ours and value is not None},
        {name: value for name, value in keywords.items() if name not in ours},
    )


def read_terms(op: Op, step: Step, label: str, keywords: Mapping[str, Any]) -> Terms:
    where = keywords.get("where")
    if where is not None and not callable(where):
        raise UsageError(f"{label}: where is {where!r}; give a function of the config")
    takes = {}
    for name, values in _by_name(label, "takes", keywords).items():
        if (axis := op.find_axis(name)) is None:
            raise UsageError(
                f"{label}: takes has {name!r}, which is no axis; {suggestion(name, op.defaults)}"
            )
        takes[axis.name] = _taken(f"{label}: takes[{name!r}]", axis, values)
    (overwrites,) = overwrites_by_step(label, keywords, [step]).values()
    return Terms(takes, where, overwrites, read_params(op, label, keywords), _aliases(step, label, keywords))


def _aliases(step: Step, label: str, keywords: Mapping[str, Any]) -> Mapping[str, str]:
    aliases = keywords.get("aliases", {})
    if not isinstance(aliases, Mapping):
        raise UsageError(f'{label}: aliases is {aliases!r}; give a dict, as in {{"OUTPUT": "INPUT"}}')
    read = [name for name in (*step.inputs, *step.carried) if name not in step.outputs]
    written = [name for name in step.outputs if name not in step.inputs]
    for names, known, what in ((aliases, written, "output"), (aliases.values(), read, "input")):
        for name in names:
            if name not in known:
                raise UsageError(
                    f"{label}: aliases has {name!r}, which is no {what}; {suggestion(str(name), known)}"
                )
    if len(set(aliases.values())) < len(aliases):
        raise UsageError(f"{label}: aliases puts two outputs in one input's buffer; give each its own")
    return dict(aliases)


def overwrites_by_step(
    label: str, keywords: Mapping[str, Any], steps: Iterable[Step]
) -> dict[str, tuple[str, ...]]:
    names = tuple(
        map(str, _several(f"{label}: overwrites", keywords.get("overwrites", ()), may_be_empty=True))
    )
    read = {step.name: (*step.inputs, *step.carried) for step in steps}
    known = list(dict.fromkeys(itertools.chain(*read.values())))
    for name in names:
        if name not in known:
            raise UsageError(
                f"{label}: overwrites has {name!r}, which is no input; {suggestion(name, known)}"
            )
    return {step: tuple(name for name in names if name in inputs) for step, inputs in read.items()}


def read_params(op: Op, label: str, keywords: Mapping[str, Any]) -> Params:
    used = {"config", *op.defaults, *(name for step in op.steps for name in (*step.inputs, *step.outputs))}
    params = {}
    for name, given in _by_name(label, "params", keywords).items():
        place = f"{label}: params[{name!r}]"
        if name in used or not name.isidentifier():
            raise UsageError(f"{place}: use an argument's name that is no axis or tensor of {op.name}")
        params[name] = values = tuple(_several(place, given))
        for value in values:
            is_sizes = type(value) is tuple and value and all(type(size) is int for size in value)
            if not (is_sizes or value is None or type(value) in (bool, int, float, str)) or value == "":
                raise UsageError(f"{place} has {value!r}; use numbers, words, booleans or tuples of sizes")
        if len(set(map(format_value, values))) < len(values):
            raise UsageError(f"{place} has a value twice; list each once")
    return params


def takes_keyword(function: Callable[..., Any], name: str) -> bool:
    parameters = inspect.signature(function).parameters
    return name in parameters or any(one.kind is one.VAR_KEYWORD for one in parameters.values())


def _by_name(label: str, keyword: str, keywords: Mapping[str, Any]) -> Mapping[str, Any]:
    given = keywords.get(keyword, {})
    if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
        raise UsageError(f'{label}: {keyword} is {given!r}; give a dict, as in {{"NAME": [VALUE, ...]}}')
    return given


def _several(place: str, given: Any, may_be_empty: bool = False) -> list[Any]:
    if isinstance(given, set | frozenset):
        given = sorted(given, key=str)  # Every worker must see one order.
    if isinstance(given, str) or not isinstance(given, Iterable):
        return [given]
    values = list(itertools.islice(given, _MOST_VALUES + 1))
    if not (values or may_be_empty) or len(values) > _MOST_VALUES:
        raise UsageError(f"{place} must list from 1 to {_MOST_VALUES} values")
    return values


def _taken(place: str, axis: Axis, given: Any) -> Taken:
    """A tuple of numbers is one value if the axis has sizes, and a list is always several."""
    if isinstance(given, tuple) and given and all(isinstance(size, int) for size in given):
        try:
            return (axis.parse(word_for(given)),)
        except BadValue:
            pass
    values: list[Any] = []
    for one in _several(place, given):
        try:
            is_derived = axis.derived and isinstance(one, str) and one == "auto"
            values.append(one if one is ... else None if is_derived else axis.parse(word_for(one)))
        except BadValue as error:
            raise UsageError(f"{place} has {one!r}; {error}") from None
    return tuple(dict.fromkeys(values))
