"""Reads keywords as options and pins."""

import os
import re
from collections.abc import Mapping
from typing import Any

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.model.axes import Axis, normal_name, word_for
from kernsweep.harness.model.flags import SHORTHANDS, Given, meaning
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.option import Option, Place
from kernsweep.harness.options.reading import IMPORT_OPTIONS, Reader, UnknownName
from kernsweep.harness.space.dataset import Dataset
from kernsweep.harness.sweep.request import Request

_SPELLINGS = {"variant": "dataset", "fills": "fill", "checks": "check"}


def read_keywords(source: str | Dataset, keywords: Mapping[str, Any], place: Place = Place.PYTHON) -> Request:
    """`source` is what `run` takes as NAME, or a dataset in memory. A keyword of None is left out."""
    name = source if isinstance(source, str) else source.name
    name = os.path.join(os.curdir, name) if isinstance(source, str) and name.startswith("-") else name
    reader = Reader(place, [] if isinstance(source, str) else [source])
    named = _named(keywords)
    named.setdefault("all", True)
    op = reader.op_of(
        name, [one for word in IMPORT_OPTIONS if word in named for one in _given(None, word, named[word])]
    )
    for word in named:
        if word not in SHORTHANDS and word != "dtype" and not meaning(Given(word), op):
            raise UnknownName(word, op, place)
    given = [one for word, value in named.items() for one in _given(op, word, value)]
    return reader.request(name, given, ["run", name, *(word for one in given for word in one.words())])


def given_of(keywords: Mapping[str, Any]) -> list[Given]:
    """Where the op is not known yet. Whoever reads them refuses a name that is neither option nor axis."""
    return [one for word, value in _named(keywords).items() for one in _given(None, word, value)]


def _named(keywords: Mapping[str, Any]) -> dict[str, Any]:
    return {
        normal_name(_SPELLINGS.get(word, word)): value
        for word, value in keywords.items()
        if value is not None
    }


def _given(op: Op | None, keyword: str, value: Any) -> list[Given]:
    found = meaning(Given(keyword), None if isinstance(value, Mapping) else op)
    if keyword in SHORTHANDS or (isinstance(found, Option) and found.parse is None):
        if not isinstance(value, bool):
            raise UsageError(f"{keyword} is {value!r}; use True or False")
        return [Given(keyword)] * value
    if isinstance(found, Axis | None):
        return [Given(keyword, _pin_text(op, keyword, value))]
    if found.repeats and isinstance(value, Mapping):
        return [Given(keyword, f"{name}={_pin_text(op, name, one)}") for name, one in value.items()]
    items = _items(keyword, value)
    if any(isinstance(item, bool) for item in items):
        raise UsageError(f"{keyword} is {value!r}; give it a value, or leave it out")
    texts = [_text(keyword, item) for item in items]
    if len(texts) > 1 and not (found.joiner or found.repeats):
        raise UsageError(f"{keyword} is {value!r}; give one value")
    return [Given(keyword, text) for text in ([found.joiner.join(texts)] if found.joiner else texts)]


def _pin_text(op: Op | None, keyword: str, value: Any) -> str:
    """Whole numbers together are one value if the axis has sizes."""
    texts, axis = [_text(keyword, item) for item in _items(keyword, value)], op and op.find_axis(keyword)
    usual = axis and op and op.example.get(axis.name, axis.default)
    has_sizes = isinstance(value, tuple) or (axis and not isinstance(usual, int | float))
    if any(re.search(r"\dx\d", text) for text in texts) and len(texts) > 1:
        raise UsageError(f"{keyword} is {value!r}; give one value; a dataset can list several")
    return ("x" if has_sizes and all(text.lstrip("-").isdigit() for text in texts) else ",").join(texts)


def _items(keyword: str, value: Any) -> list[Any]:
    items = list(value) if isinstance(value, list | tuple) else [value]
    if not items:
        raise UsageError(f"{keyword} is {value!r}; give it a value, or leave it out")
    return items


def _text(keyword: str, value: Any) -> str:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if keyword == "dtype" and not isinstance(value, str):
        return word_for(value)
    if isinstance(value, str | int | float) or hasattr(value, "__float__"):
        return str(value)
    raise UsageError(f"{keyword} cannot hold {value!r}; use a number, a word, or sizes such as (3, 2)")
