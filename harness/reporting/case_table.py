"""Many cases in little memory, and sets of them as the bits of an integer."""

import marshal
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from kernsweep.harness.reporting.causes import Condition, Rule, meeting
from kernsweep.harness.reporting.traits import BOUND, Traits

_BLOCK = 256

Label = TypeVar("Label")


class Rows:
    """Rows in compressed blocks, where a case takes some ten bytes."""

    def __init__(self, most_blocks: int | None = None) -> None:
        self._most_blocks = most_blocks
        self._blocks: list[bytes] = []
        self._open: list[tuple[Any, ...]] = []
        self._filled = 0
        self.thinning = 1

    def append(self, row: tuple[Any, ...]) -> None:
        self._open.append(row)
        if len(self._open) < _BLOCK:
            return
        if self._filled % self.thinning == 0:
            self._blocks.append(zlib.compress(marshal.dumps(self._open), 3))
        self._open = []
        self._filled += 1
        if len(self._blocks) == self._most_blocks:
            del self._blocks[1::2]
            self.thinning *= 2

    def blocks(self) -> Iterator[list[tuple[Any, ...]]]:
        yield from (marshal.loads(zlib.decompress(block)) for block in self._blocks)
        if self._open:
            yield self._open


class Table:
    """For each trait, the cases that have it, as the bits of an integer."""

    def __init__(self) -> None:
        self._traits = Traits()
        self._columns: defaultdict[int, int] = defaultdict(int)
        self._height = 0

    def extend(self, rows: Rows) -> dict[Any, int]:
        """Adds rows that start with a config and a label, and returns the cases that have each label."""
        labelled: defaultdict[Any, int] = defaultdict(int)
        for block in rows.blocks():
            masks = [self._traits.of(row[0]) for row in block]
            width = len(self._traits.bits)
            # Slicing text turns rows of bits into columns far faster than a loop over bits.
            digits = "".join(f"{mask:0{width}b}" for mask in masks)[::-1]
            for bit in range(width):
                if column := int(digits[bit::width], 2):
                    self._columns[bit] |= column << self._height
            for position, row in enumerate(block):
                labelled[row[1]] |= 1 << (self._height + position)
            self._height += len(block)
        return labelled

    def conditions(self) -> list[Condition]:
        """Each trait and its opposite. Of those that pick out the same cases, the plainest alone."""
        everything = (1 << self._height) - 1
        plainest: dict[int, Condition] = {}
        for trait, bit in self._traits.telling().items():
            cases = self._columns[bit]
            for condition in (
                Condition(trait.kind, trait.phrase, cases, trait.gradual[0]),
                Condition(trait.kind + 0.5, trait.opposite, everything ^ cases, trait.gradual[1]),
            ):
                rival = plainest.get(condition.cases)
                if rival is None or condition.kind < rival.kind or _is_tighter(condition, rival):
                    plainest[condition.cases] = condition
        return list(plainest.values())

    def phrases(self, rule: Rule) -> list[str]:
        """A code reads better by its few values: `kernel 6 or 8`, and not by what bounds them."""
        phrases = [condition.phrase for condition in rule]
        for name, bits in self._traits.codes():
            own = [condition for condition in rule if condition.phrase.startswith(f"{name} ")]
            cases = meeting(own, (1 << self._height) - 1)
            values = {str(value): part for value, bit in bits.items() if (part := cases & self._columns[bit])}
            if own and len(values) <= len(own) + 1 < len(bits) and sum(values.values()) == cases:
                phrases[phrases.index(own[0].phrase)] = f"{name} {' or '.join(values)}"
                phrases = [one for one in phrases if one not in [other.phrase for other in own[1:]]]
        return phrases


def select(labelled: Mapping[Label, int], test: Callable[[Label], object]) -> int:
    return sum(cases for label, cases in labelled.items() if test(label))


def positions(cases: int) -> Iterator[int]:
    return (position for position, bit in enumerate(f"{cases:b}"[::-1]) if bit == "1")


def _is_tighter(later: Condition, earlier: Condition) -> bool:
    """Bounds are met in rising order, and of two that fit, `above 65535` tells more than `above 127`."""
    subject, above, bound = later.phrase.partition(" above ")
    return (
        bound.isdigit() and later.kind == earlier.kind >= BOUND and earlier.phrase.startswith(subject + above)
    )
