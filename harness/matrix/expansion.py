"""Turns a matrix's blocks into combinations of values, as GitHub Actions does."""

import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from kernsweep.harness.matrix.files import Block, Choices, Setting, is_dimension
from kernsweep.harness.model.axes import normal_name
from kernsweep.harness.model.dtypes import DTYPE_SPELLINGS
from kernsweep.harness.model.flags import OPTIONS
from kernsweep.harness.space.nodes import Node, shown

MOST_CELLS = 2000

_LEADING = ("tier", "dataset", "impl")
_NOT_IN_NAMES = ("optional", *(option.name for option in OPTIONS if not option.names_cells))


@dataclass
class Combination:
    node: Node
    settings: dict[str, Setting]
    naming: Sequence[str]
    """The keys whose values make its name."""

    def text(self, word: str) -> str:
        return self.settings[word].text if word in self.settings else ""

    @property
    def name(self) -> str:
        words = [word for word in dict.fromkeys((*_LEADING, *self.naming)) if self.text(word)]
        parts = [self.text(w) if w in (*_LEADING, "dtype") else f"{w}={self.text(w)}" for w in words]
        return self.text("name") or "/".join(re.sub(r"^(\.\.?/)+", "", part) for part in parts)


def expand(blocks: Sequence[Block]) -> list[Combination]:
    named: dict[str, Combination] = {}
    for combination in (one for block in blocks for one in _expand(block)):
        if not combination.text("dataset"):
            raise combination.node.error(
                "a cell here has no dataset; add one, as in `dataset: pooling-edges`"
            )
        if (first := named.setdefault(combination.name, combination)) is not combination:
            place = combination.settings["name"].node if combination.text("name") else combination.node
            raise place.error(
                f"two cells are named {shown(first.name)}; remove the repeated value, or give each a `name`"
            )
    if not named:
        raise blocks[0].node.error("the matrix has no cell; `exclude` removes them all")
    return list(named.values())


def _expand(block: Block) -> Iterator[Combination]:
    dimensions = {word: values for word, values in block.values.items() if is_dimension(word, values)}
    common = {word: values[0] for word, values in block.values.items() if word not in dimensions}
    stands_alone = not block.include or {"dataset", "impl"} <= dimensions.keys()
    originals = [
        Combination(block.node, common | values, list(dimensions))
        for values in (_product(block.node, dimensions) if stands_alone else ())
        if not _is_excluded(block, common | values)
    ]
    added: list[Combination] = []
    copies: list[Combination] = []
    for entry in (one for choices in block.include for one in _product(block.node, choices)):
        shared = {word: [setting] for word, setting in entry.items() if word in dimensions}
        if "tier" in shared and not any(_fits("tier", shared["tier"], tier) for tier in dimensions["tier"]):
            continue
        extended = [one for one in originals if "name" not in entry and _matches(shared, one.settings)]
        extra = {word: setting for word, setting in entry.items() if word not in dimensions}
        # A copy takes later keys as its original does, unless they are what tells the two apart.
        for one in copies if extended else ():
            if _matches(shared, one.settings) and extra.keys().isdisjoint(one.naming):
                one.settings |= extra
        copies += _extend(extended, extra, originals, common)
        if not extended:
            lacking = {
                word: values
                for word, values in dimensions.items()
                if word not in entry and (word in _LEADING or not stands_alone)
            }
            naming = [word for word in (*lacking, *entry) if word not in _NOT_IN_NAMES]
            node = next(iter(entry.values())).key
            added += [Combination(node, common | rest | entry, naming) for rest in _product(node, lacking)]
    yield from (*originals, *copies, *added)


def _extend(
    cells: Sequence[Combination],
    extra: Mapping[str, Setting],
    originals: Sequence[Combination],
    common: Mapping[str, Setting],
) -> list[Combination]:
    """Adds keys to cells. Where that would leave an earlier entry's value in no cell, it gives copies."""
    others = [one for one in originals if not any(one is cell for cell in cells)]

    def would_lose(word: str, held: Setting | None) -> bool:
        if held is None or held is common.get(word) or held.text == extra[word].text:
            return False
        return not any(one.settings.get(word) is held for one in others)

    tested = [word for word in extra if word not in _NOT_IN_NAMES]
    copies = []
    for cell in cells:
        if any(would_lose(word, cell.settings.get(word)) for word in tested):
            copies.append(
                Combination(extra[tested[0]].key, {**cell.settings, **extra}, [*cell.naming, *tested])
            )
        else:
            cell.settings |= extra
    return copies


def _product(node: Node, choices: Choices) -> Iterator[dict[str, Setting]]:
    if (size := math.prod(map(len, choices.values()))) > MOST_CELLS:
        raise node.error(
            f"this makes {size} cells, and the limit is {MOST_CELLS}; move some axes to a dataset"
        )
    return (dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values()))


def _is_excluded(block: Block, settings: Mapping[str, Setting]) -> bool:
    return any(_matches(entry, settings) for entry in block.exclude)


def _matches(entry: Choices, settings: Mapping[str, Setting]) -> bool:
    return all(word in settings and _fits(word, wanted, settings[word]) for word, wanted in entry.items())


def _fits(word: str, wanted: Sequence[Setting], setting: Setting) -> bool:
    text, patterns = _spelled(word, setting), [_spelled(word, one) for one in wanted]
    return any(text == pattern or fnmatchcase(text, pattern) for pattern in patterns)


def _spelled(word: str, setting: Setting) -> str:
    text = normal_name(re.sub(r"(?<=\d)[,\s]+(?=\d)", "x", setting.text))
    return DTYPE_SPELLINGS.get(text, text) if word == "dtype" else text
