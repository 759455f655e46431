"""Turns what a user gave, whether as flags, keywords or matrix keys, into a request."""

import os
import re
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

from kernsweep.harness.base.errors import BadValue, UsageError, suggestion
from kernsweep.harness.data.files import saved_axes
from kernsweep.harness.model.axes import Axis, Choice, Pin, Several, Value
from kernsweep.harness.model.flags import OPTIONS_BY_NAME, SHORTHANDS, Given, has_own_flag, meaning
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.option import Option, Place
from kernsweep.harness.model.settings import Conduct, Importing, Selection, Settings
from kernsweep.harness.options.clashes import refuse_clashes, spelled
from kernsweep.harness.space.dataset import Dataset, Row, load_dataset
from kernsweep.harness.sweep.request import Request

IMPORT_OPTIONS = [field.name for field in fields(Importing)]

_REFUSALS = {
    Place.SHRINK: "does not apply to kernsweep shrink; leave it out, or use kernsweep run",
    Place.FUZZ: "does not apply to kernsweep fuzz; leave it out: fuzz draws cases until --seconds or --cases",
    Place.AUDIT: "has no use in audit, which runs the op's planted kernels on the CPU; leave it out, "
    "or use kernsweep run",
    Place.GRADE: "does not apply to kernsweep grade; leave it out",
    Place.PYTHON: "is for the command line; leave it out",
    Place.MARK: "is for a whole sweep; use pytest's own flags, or kernsweep.assert_passes",
}


class UnknownName(UsageError):
    def __init__(self, name: str, op: Op, place: Place) -> None:
        options = [word for word, option in OPTIONS_BY_NAME.items() if option.is_taken_by(place)]
        self.keyword = name
        self.known = [
            *options,
            *SHORTHANDS,
            *(word for axis in op.axes for word in (axis.name, *axis.aliases)),
        ]
        super().__init__(f"unknown keyword {name}; {suggestion(name, self.known)}")


class Reader:
    """One reader opens each file once, however many requests it makes."""

    def __init__(self, place: Place = Place.RUN, in_memory: Sequence[Dataset] = ()) -> None:
        self._place = place
        self._datasets = {dataset.name: dataset for dataset in in_memory}
        self._imported: dict[tuple[str, Importing], tuple[Dataset, Sequence[str]]] = {}

    def op_of(self, name: str, given: Sequence[Given]) -> Op:
        """Of `given`, only the options that say how a file is imported count."""
        return self._open(name, given)[0].op

    def request(self, name: str, given: Sequence[Given], arguments: Sequence[str]) -> Request:
        dataset, notes = self._open(name, given)
        op, options, pins = dataset.op, [], []
        for one in (SHORTHANDS.get(one.name, one) for one in given):
            found = meaning(one, op)
            if isinstance(found, Axis):
                pins.append((found.name, one.text or "true"))
            elif found:
                self._refuse_unless_it_applies(found, one, dataset)
                options.append(one)
                if op.find_axis(one.name) and not has_own_flag(one.name):
                    how = f"{spelled('set', self._place)} {one.name}=VALUE"
                    notes = [*notes, f"{spelled(one.name, self._place)} is the option; {how} pins the axis"]
            elif one.name == "dtype":
                raise UsageError(f"{op.name} has no dtype axis; {suggestion('dtype', op.defaults)}")
            else:
                raise UnknownName(one.name, op, self._place)
        values = self.values(options, op)
        loaded = (
            saved_axes(values["load"], op)
            if dataset.is_an_op and os.path.isdir(values.get("load", ""))
            else {}
        )
        pins += values.get("pins", ())
        # Only a worker can tell a parameter of the kernel from a misspelt axis.
        is_users = values.get("impl", op._file) not in (None, *op.implementations)
        may_have_params = is_users and "dry_run" not in values
        values["params"] = tuple(pin for pin in pins if may_have_params and not op.find_axis(pin[0]))
        values["pins"] = {**loaded, **self._pins(op, [pin for pin in pins if pin not in values["params"]])}
        values["pinned"] = tuple(values["pins"])
        implied = {"sampled": dataset.sampled, "time": "against" in values, "all": "rerun_failed" in values}
        values = implied | values
        if values["time"] and values.get("impl") != op.timed_beside and "scheduler" not in values:
            values.setdefault("against", op.timed_beside)
        selection = Selection(**of_kind(Selection, values))
        if dataset.is_an_op and selection.is_sweep:
            rows, further_notes = op.own_cases({name: _largest(pin) for name, pin in values["pins"].items()})
            dataset, notes = replace(dataset, rows=[Row(row) for row in rows]), [*notes, *further_notes]
        request = Request(
            dataset,
            selection,
            Settings(**of_kind(Settings, values)),
            Importing(**of_kind(Importing, values)),
            arguments,
            notes,
            **of_kind(Conduct, values),
        )
        refuse_clashes(request, self._place)
        if not request.known_files:
            return request
        from kernsweep.harness.sweep.known_files import load_rules

        return replace(request, known=load_rules(request.known_files, op))

    def values(self, given: Sequence[Given], op: Op | None = None) -> dict[str, Any]:
        """Of options, by the name of their field."""
        values: dict[str, Any] = {}
        for name, text in given:
            option = OPTIONS_BY_NAME[name]
            if option.parse is None:
                values[option.attribute] = not option.name.startswith("disable_")
                continue
            if not text:
                raise UsageError(f"{spelled(name, self._place)} is empty; give it a value, or leave it out")
            try:
                value = option.parse(text)
                if op and option.name == "fill":
                    value = list(map(Choice(op.fill_names), value))
            except BadValue as error:
                raise UsageError(f"{spelled(name, self._place)}: {text!r} will not do; {error}") from None
            if option.repeats:
                gathered = [*values.get(option.attribute, ()), *(value if option.joiner else [value])]
                value = tuple(dict.fromkeys(gathered))
            values[option.attribute] = value
        return values

    def values_without_op(self, given: Sequence[Given]) -> dict[str, Any]:
        """For options that go to several ops, and so are checked before any is known."""
        given = [one for one in given if one.name in OPTIONS_BY_NAME]
        for name in (one.name for one in given if not OPTIONS_BY_NAME[one.name].is_taken_by(self._place)):
            raise UsageError(f"{spelled(name, self._place)} {_REFUSALS[self._place]}")
        return self.values(given)

    def _open(self, name: str, given: Sequence[Given]) -> tuple[Dataset, Sequence[str]]:
        if name not in self._datasets and _is_importable(name):
            from kernsweep.harness.importing.files import import_dataset

            sizes = [one for one in given if one.name != "dim" or "=" in (one.text or "")]
            asked = Importing(**self.values([one for one in sizes if one.name in IMPORT_OPTIONS]))
            if (name, asked) not in self._imported:
                self._imported[name, asked] = import_dataset(name, asked.op, asked.batch, asked.sizes())
            return self._imported[name, asked]
        if name not in self._datasets:
            self._datasets[name] = load_dataset(name)
        return self._datasets[name], ()

    def _refuse_unless_it_applies(self, option: Option, given: Given, dataset: Dataset) -> None:
        if not option.is_taken_by(self._place):
            problem = _REFUSALS[self._place]
        elif option.name in IMPORT_OPTIONS and self._datasets.get(dataset.name) is dataset:
            problem = f"is for a file that is imported, and {dataset.name} is a dataset"
        else:
            return
        if dataset.op.find_axis(given.name):
            problem = f"is an option here; pin the axis with {spelled('set', self._place)} {given.name}=VALUE"
        raise UsageError(f"{spelled(given.name, self._place)} {problem}")

    def _pins(self, op: Op, given: Sequence[tuple[str, str]]) -> dict[str, Pin]:
        pins: dict[str, tuple[Pin, str]] = {}
        for name, text in given:
            if (axis := op.find_axis(name)) is None:
                hint = suggestion(name, op.defaults)
                raise UsageError(f"{spelled('set', self._place)}: {op.name} has no axis {name!r}; {hint}")
            label = spelled(axis.name, self._place) if has_own_flag(axis.name) else f"the axis {axis.name}"
            try:
                value = _parse_pin(axis, text)
            except BadValue as error:
                raise UsageError(f"{label} is {text!r}; {error}") from None
            earlier, its_text = pins.setdefault(axis.name, (value, text))
            if earlier != value:
                remedy = (
                    "a flag pins one value"
                    if isinstance(value, tuple)
                    else "give it once, with commas between"
                )
                raise UsageError(f"{label} is given as {its_text} and {text}; {remedy}")
        return {axis.name: pins[axis.name][0] for axis in op.axes if axis.name in pins}


def _parse_pin(axis: Axis, text: str) -> Pin:
    """A comma or a space parts several values, unless they are sizes, or it may be part of one number."""
    try:
        return axis.parse(text)
    except BadValue as error:
        words = re.split(r"[,\s]+", text.strip())
        if len(words) == 1 or any(re.search(r"\dx\d", word) for word in words):
            raise
        refusal = error
    values = tuple(dict.fromkeys(map(axis.parse, words)))
    one_number = r"\d+,\d+([eE][-+]?\d+)?" if isinstance(values[0], float) else r".*\d,0\d.*"
    if any(isinstance(value, tuple) for value in values) or re.fullmatch(one_number, text.strip()):
        raise refusal
    return Several(values) if len(values) > 1 else values[0]


def _largest(pin: Pin) -> Value:
    """Cases that are small enough with it are so with the other values."""
    return (
        max(pin.values, key=lambda one: one if type(one) is int else 0) if isinstance(pin, Several) else pin
    )


def of_kind(kind: Any, values: dict[str, Any]) -> dict[str, Any]:
    return {field.name: values[field.name] for field in fields(kind) if field.name in values}


def _is_importable(name: str) -> bool:
    if not os.path.isfile(name) or name.lower().endswith((".yaml", ".yml", ".py")):
        return False
    from kernsweep.harness.importing.files import is_importable

    return is_importable(name)
