"""Many failures, few causes: groups failures by what they share that the passing cases lack."""

import marshal
import zlib
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from kernsweep.harness.model.records import RED, CaseRecord
from kernsweep.harness.reporting.causes import Condition, find_causes, meeting
from kernsweep.harness.reporting.traits import BOUND, Traits

_BLOCK = 256
# Past this many, every other block of passing cases is let go. Failures are all kept, so counts are exact.
_MOST_PASSING_BLOCKS = 256
_SYMPTOMS = {
    "unwritten": "output left unwritten",
    "stray_write": "stray write",
    "input_changed": "input changed",
    "shape": "wrong shape",
    "sanitizer": "sanitizer finding",
}


class _Rows:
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


class FailureGroups:
    def __init__(self) -> None:
        self._failing = _Rows()
        self._passing = _Rows(_MOST_PASSING_BLOCKS)

    def add(self, case: CaseRecord, apart: bool = False) -> None:
        """Failures that are set `apart` share no group with the others."""
        if case.status in RED:
            symptom = (case.status, case.step, _SYMPTOMS.get(case.kind or ""), apart)
            self._failing.append((dict(case.config), symptom, case.index, case.repro))
        elif case.status == "passed":
            self._passing.append((dict(case.config), tuple(check.get("step") for check in case.checks)))

    def groups(self) -> list[dict[str, Any]]:
        """Largest first: `count`, `status`, `shared`, `also_passed`, and a member's `index` and `repro`."""
        return [group for group, _ in self.groups_with_members()]

    def groups_with_members(self) -> list[tuple[dict[str, Any], int]]:
        """Each group with an integer whose bit N is set if the Nth failure that was added belongs to it."""
        table = _Table()
        symptoms = table.extend(self._failing)
        if not symptoms:
            return []
        steps_run = table.extend(self._passing)
        conditions = table.conditions()
        found = []
        for (status, step, symptom, _), failing in symptoms.items():
            # A case that never ran this step says nothing about it.
            passing = sum(
                cases for steps, cases in steps_run.items() if not (step and steps) or step in steps
            )
            for rule, members in find_causes(conditions, failing, passing):
                phrases = [step, symptom, *(condition.phrase for condition in sorted(rule))]
                group = {
                    "count": members.bit_count(),
                    "status": status,
                    "shared": [phrase for phrase in phrases if phrase],
                    "also_passed": meeting(rule, passing).bit_count() * self._passing.thinning,
                }
                found.append((group, members))
        self._name_examples(found)
        return sorted(found, key=lambda pair: -pair[0]["count"])

    def _name_examples(self, found: list[tuple[dict[str, Any], int]]) -> None:
        firsts = {(members & -members).bit_length() - 1: group for group, members in found}
        rows = (row for block in self._failing.blocks() for row in block)
        for position, (_, _, index, repro) in enumerate(rows):
            if position in firsts:
                firsts[position].update(index=index, repro=repro)


class _Table:
    """For each trait, the cases that have it, as the bits of an integer."""

    def __init__(self) -> None:
        self._traits = Traits()
        self._columns: defaultdict[int, int] = defaultdict(int)
        self._height = 0

    def extend(self, rows: _Rows) -> dict[Any, int]:
        """Adds rows, and returns the cases that have each label."""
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
        for trait, bit in self._traits.bits.items():
            cases = self._columns[bit]
            for condition in (
                Condition(trait.kind, trait.phrase, cases),
                Condition(trait.kind + 0.5, trait.opposite, everything ^ cases),
            ):
                rival = plainest.get(condition.cases)
                if rival is None or condition.kind < rival.kind or _is_tighter(condition, rival):
                    plainest[condition.cases] = condition
        return list(plainest.values())


def _is_tighter(later: Condition, earlier: Condition) -> bool:
    """Bounds are met in rising order, and of two that fit, `above 65535` tells more than `above 127`."""
    subject, above, bound = later.phrase.partition(" above ")
    return (
        bound.isdigit() and later.kind == earlier.kind >= BOUND and earlier.phrase.startswith(subject + above)
    )
