"""Reads a matrix file into blocks: one for each tier, with what the top of the file gives to all."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from kernsweep.harness.base.errors import suggestion
from kernsweep.harness.model.axes import normal_name, parse_boolean, real, whole
from kernsweep.harness.space.nodes import Entry, ListNode, MapNode, Node, Scalar, repeated_key, shown

FORMAT_VERSION = 1

_NESTS = ("matrix", "strategy", "options", "defaults", "axes")
_SPELLINGS = {
    **{f"{key}s": key for key in ("dataset", "impl", "dtype", "layout", "fill", "seed", "variant", "tier")},
    **dict.fromkeys(("implementation", "implementations"), "impl"),
    "known_failures": "known",
    "cells": "include",
}
# A list here is one value, and no dimension of the matrix.
_TAKE_A_LIST = ("known", "devices")


@dataclass(frozen=True)
class Setting:
    """One value of one key."""

    key: Scalar
    node: Node
    words: Sequence[str]
    """Empty for null, which takes back an inherited value."""

    @property
    def text(self) -> str:
        return ",".join(self.words)


Choices = Mapping[str, Sequence[Setting]]


@dataclass
class Block:
    node: Node
    values: dict[str, Sequence[Setting]] = field(default_factory=dict)
    include: list[Choices] = field(default_factory=list)
    exclude: list[Choices] = field(default_factory=list)


def read_blocks(root: Node) -> list[Block]:
    top, tiers = Block(root), None
    for word, (key, value) in _entries(root, "a matrix").items():
        if word == "version":
            value.check_version(FORMAT_VERSION)
        elif word == "tier" and isinstance(value, MapNode):
            tiers = value
        elif word != "name":
            _read_into(top, word, key, value)
    if tiers is None:
        return _checked([top])
    if not tiers.pairs:
        raise tiers.error("`tiers` is empty; add one, or remove it")
    blocks = []
    for key, value in tiers.entries("tiers").values():
        block = Block(
            key, {**top.values, "tier": [Setting(key, key, [key.text])]}, [*top.include], [*top.exclude]
        )
        for word, entry in () if value.is_null else _entries(value, f"the tier {shown(key.text)}").items():
            if word == "tier":
                raise entry[0].error("a tier has no tiers of its own; remove this key")
            _read_into(block, word, *entry)
        blocks.append(block)
    return _checked(blocks)


def is_dimension(word: str, settings: Sequence[Setting]) -> bool:
    return word in ("tier", "dataset", "impl") or isinstance(settings[0], _Listed)


class _Listed(Setting):
    """A value that was written in a list."""


def _entries(node: Node, what: str) -> dict[str, Entry]:
    found: dict[str, Entry] = {}
    for word, entry in _unnested(node, what):
        if found.setdefault(word, entry) is not entry:
            raise repeated_key(entry[0], found[word][0])
    return found


def _unnested(node: Node, what: str) -> Iterator[tuple[str, Entry]]:
    for word, (key, value) in node.entries(what).items():
        if word in _NESTS:
            yield from () if value.is_null else _unnested(value, key.text)
        elif word == "timeout_minutes":
            minutes = value.parsed(key.text, real(0))
            yield "time_limit", (key, Scalar(value.file, value.line, value.column, f"{minutes:g}m", True))
        elif word == "fail_fast":
            if value.parsed(key.text, parse_boolean):
                raise value.error("a matrix always goes on after a cell that fails; remove this key")
        elif word == "max_parallel":
            value.parsed(key.text, whole(1))  # Cells run one at a time, which meets any such limit.
        elif word != "description" and not word.startswith(("x_", ".")):
            yield _SPELLINGS.get(word, word), (key, value)


def _read_into(block: Block, word: str, key: Scalar, value: Node) -> None:
    if word not in ("include", "exclude"):
        block.values[word] = _read_settings(word, key, value)
        return
    for item in () if value.is_null else [value] if isinstance(value, MapNode) else value.as_list(word):
        entries = _entries(item, f"an entry of {word}")
        if not entries:
            raise item.error(f"this entry of {word} is empty; give it a key, or remove it")
        getattr(block, word).append({name: _read_settings(name, *entry) for name, entry in entries.items()})


def _read_settings(word: str, key: Scalar, node: Node) -> list[Setting]:
    if not isinstance(node, ListNode) or word in _TAKE_A_LIST or (word == "input" and _is_shape(node)):
        return [Setting(key, node, _read_words(key, node))]
    return [_Listed(key, item, _read_words(key, item)) for item in node.one_or_more(key.text)]


def _is_shape(node: ListNode) -> bool:
    return all(isinstance(item, Scalar) and item.text.isdecimal() for item in node.items)


def _read_words(key: Scalar, node: Node) -> list[str]:
    if isinstance(node, Scalar) and node.is_null and node.text:
        return []
    if isinstance(node, MapNode):
        hint = suggestion(key.text, ("include", "exclude", "tiers", *_NESTS))
        remedy = hint if hint.endswith("?") else "use one value, or a list of them"
        raise key.error(f"{shown(key.text)} has {node.describe()}; {remedy}")
    return [item.as_text(key.text).strip() for item in node.one_or_more(key.text)]


def _checked(blocks: list[Block]) -> list[Block]:
    """A misspelt key or tier in `include` or `exclude` would match nothing, and pass unseen."""
    keys = [word for block in blocks for word in block.values]
    tiers = [normal_name(tier.text) for block in blocks for tier in block.values.get("tier", ())]
    for block in blocks:
        for word, (first, *_) in (pair for entry in block.exclude for pair in entry.items()):
            if word not in keys:
                raise first.key.error(
                    f"exclude has {shown(first.key.text)}, which the matrix does not set; "
                    f"{suggestion(word, keys)}"
                )
        for tier in (tier for entry in (*block.include, *block.exclude) for tier in entry.get("tier", ())):
            if tiers and normal_name(tier.text) not in tiers:
                raise tier.node.error(f"there is no tier {shown(tier.text)}; {suggestion(tier.text, tiers)}")
    return blocks
