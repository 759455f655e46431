"""A dataset: an op with axes, rows, variants and skip rules, found by name and read from YAML."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from kernsweep.harness.base.errors import UsageError, suggestion
from kernsweep.harness.model import registry
from kernsweep.harness.model.axes import Value, normal_name, parse_boolean
from kernsweep.harness.model.op import MakesAnOp, Op
from kernsweep.harness.space.nodes import Node, shown
from kernsweep.harness.space.rules import SkipRule, read_skip_rule
from kernsweep.harness.space.values import ValueList, axis_named, axis_namer, read_value, read_value_list
from kernsweep.harness.space.yaml_nodes import collector_paused, read_yaml

FORMAT_VERSION = 1

_KEYS = ("op", "axes", "cases", "variants", "skip", "description", "version", "sampled")
_ANCHOR_HOLDERS = ("x_", ".")

Axes = Mapping[str, ValueList]


@dataclass(frozen=True, slots=True)
class Row:
    values: Mapping[str, Value]
    name: str | None = None
    line: int | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Dataset:
    op: Op
    name: str
    """As the user gave it, so that it can be given again."""
    axes: Axes = field(default_factory=dict)
    rows: Sequence[Row] = ()
    variants: Mapping[str, Axes] = field(default_factory=dict)
    skip: Sequence[SkipRule] = ()
    description: str = ""
    sampled: bool = False

    @property
    def is_an_op(self) -> bool:
        """Whether an op itself was named, which gives its example."""
        return self.name == registry.op_target(self.op) or normal_name(self.name) == normal_name(self.op.name)


def load_dataset(name: str) -> Dataset:
    """A shipped dataset, a YAML file, or an op's example, by name or .py file. `./NAME` is a file."""
    if registry.is_op_file(name):
        return _example_of(name)
    if registry.is_shipped(name) and registry.is_op_name(name):
        return _example_of(name)
    if os.path.dirname(name) or (os.path.splitext(name)[1] and os.path.exists(name)):
        return _load_file(name)
    if shipped := registry.find_shipped_dataset(name):
        return read_dataset(read_yaml(shipped), name)
    if registry.is_op_name(name):
        return _example_of(name)
    if os.path.exists(name):
        return _load_file(name)
    nearby = sorted(file for file in os.listdir() if file.lower().endswith((".yaml", ".yml")))[:20]
    known = [*registry.shipped_datasets(), *registry.op_names(), *nearby]
    raise UsageError(f"no dataset, op or file is named {shown(name)}; {suggestion(name, known)}")


def describe_if_a_function(path: Path) -> str | None:
    """The description of a function's dataset, which cannot be read in full without PyTorch."""
    fields = {word: node for word, (_, node) in read_yaml(path).entries("the dataset").items()}
    if "op" not in fields or registry.is_op_file(name := _op_name(fields["op"])):
        return None
    if not isinstance(registry.find_definition(name), MakesAnOp):
        return None
    return fields["description"].as_text("description").strip() if "description" in fields else ""


def _example_of(name: str) -> Dataset:
    op = registry.find_op(name)
    axes = {axis: ValueList([value]) for axis, value in op.example.items()}
    return Dataset(op, name, axes, description=op.summary)


def _load_file(name: str) -> Dataset:
    """Every file that a user names comes through here."""
    with collector_paused():
        return read_dataset(read_yaml(name), name)


def dataset_from_rows(op: Op, name: str, rows: Sequence[Row]) -> Dataset:
    if not rows:
        raise UsageError(f"{name}: there is no {op.name} case in it")
    return Dataset(op, name, rows=tuple(rows))


def read_dataset(root: Node, name: str) -> Dataset:
    entries = root.entries("the dataset")
    fields = {word: node for word, (_, node) in entries.items()}
    if "version" in fields:
        fields["version"].check_version(FORMAT_VERSION)
    op = _read_op(fields["op"]) if "op" in fields else None
    for word, (key, _) in entries.items():
        if word not in _KEYS and not word.startswith(_ANCHOR_HOLDERS):
            hint = "indent it under `axes`" if op and op.find_axis(word) else suggestion(word, _KEYS)
            raise key.error(f"unknown key {shown(key.text)} in the dataset; {hint}")
    if op is None:
        raise root.error(f"the dataset has no `op`; add `op:` with one of {', '.join(registry.op_names())}")
    given = {word: node for word, node in fields.items() if word in ("cases", "sampled") or not node.is_null}
    rules = given["skip"].as_list("skip") if "skip" in given else ()
    return Dataset(
        op,
        name,
        axes=_read_axes(op, given["axes"], "axes") if "axes" in given else {},
        rows=_read_rows(op, given["cases"]) if "cases" in given else (),
        variants=_read_variants(op, given["variants"]) if "variants" in given else {},
        skip=tuple(read_skip_rule(op, rule) for rule in rules),
        description=given["description"].as_text("description").strip() if "description" in given else "",
        sampled="sampled" in given and given["sampled"].parsed("sampled", parse_boolean),
    )


def _op_name(node: Node) -> str:
    name = node.as_text("op")
    if registry.is_op_file(name):
        name = os.path.normpath(os.path.join(os.path.dirname(node.file), name))
    elif os.path.dirname(node.file) == str(registry.shipped_path()):
        name = registry.shipped_name(name)
    return name


def _read_op(node: Node) -> Op:
    name = _op_name(node)
    try:
        return registry.find_op(name)
    except UsageError as error:
        raise node.error(str(error)) from None


def _read_axes(op: Op, node: Node, what: str) -> Axes:
    entries = node.entries(what, axis_namer(op))
    return {name: read_value_list(axis_named(op, name), value) for name, (_, value) in entries.items()}


def _read_variants(op: Op, node: Node) -> dict[str, Axes]:
    variants = {}
    for number, (word, (key, value)) in enumerate(node.entries("variants").items(), 1):
        if word.isdecimal() and word.lstrip("0") != str(number):
            raise key.error(f"variant number {number} is named {shown(key.text)}; use {number} or a word")
        variants[key.text] = _read_axes(op, value, f"the variant {shown(key.text)}")
    return variants


def _read_rows(op: Op, node: Node) -> list[Row]:
    node.as_list("cases")
    name_of = axis_namer(op, ("name",))
    axes = {axis.name: replace(axis, parse=cache(axis.parse)) for axis in op.axes}
    rows = []
    for item in node.one_or_more("cases"):
        entries = item.entries("a row of cases", name_of)
        label = entries.pop("name")[1] if "name" in entries else None
        values = {name: read_value(axes[name], value) for name, (_, value) in entries.items()}
        rows.append(Row(values, None if label is None or label.is_null else label.as_text("name"), item.line))
    return rows
