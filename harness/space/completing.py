"""Finds a runnable case that has a given combination of axis values, without walking the space."""

import itertools
import math
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from kernsweep.harness.model.axes import same_value
from kernsweep.harness.space.space import Space

Point = tuple[int, ...]
Combination = tuple[tuple[int, int], ...]
"""Pairs of a dimension of the space and a position along it. Dimension 0 is the rows."""
Met = tuple[int | None, ...]
"""A point, with None along each dimension whose value the case does not really have."""

_MOST_TRIED_IN_TURN = 2000
_TRIES = 1000
_TRIES_WHEN_TIRED = 150
_TIRED_AFTER = 100_000


class Outcome(NamedTuple):
    obstacles: int
    """How many skip rules and objections of the op stand against the case; 0 if it runs."""
    given: Met = ()
    """The values that no row overrides."""
    resolved: Met = ()
    """Those that the config also keeps: `pad_mode: valid`, for one, sets `pad` aside."""


def pick(random: Random, below: int) -> int:
    # Only `random()` is promised to stay the same from one Python version to the next.
    return int(random.random() * below)


def overlay(point: Point, combination: Combination) -> Point:
    positions = list(point)
    for dimension, position in combination:
        positions[dimension] = position
    return tuple(positions)


class Completer:
    """The op's objections are a black box, so a large space is searched and a small one is tried in turn."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.strict = True
        """Whether a value counts only where the resolved config keeps it."""
        self.saw_value_set_aside = False
        self.unsettled: set[Combination] = set()
        """Combinations for which the search gave up, with no proof that they cannot run."""
        self._names = ["", *space.axes]
        self._set_by_rows = {name for row in space.rows for name in row.values}
        self._outcomes: dict[Point, Outcome] = {}
        self._runnable: list[Point] = []
        self._found: dict[tuple[bool, Combination], Point | None] = {}
        self._wasted = 0

    def met(self, point: Point) -> Met | None:
        outcome = self.outcome(point)
        if outcome.obstacles:
            return None
        return outcome.resolved if self.strict else outcome.given

    def meets(self, point: Point, combination: Combination) -> bool:
        met = self.met(point)
        return met is not None and all(met[dimension] == position for dimension, position in combination)

    def is_known_impossible(self, combination: Combination) -> bool:
        parts = (p for size in range(len(combination) + 1) for p in itertools.combinations(combination, size))
        return any(self._found.get((self.strict, part), ()) is None for part in parts)

    def complete(self, combination: Combination) -> Point | None:
        key = (self.strict, combination)
        if key not in self._found:
            self._found[key] = None if self._is_ruled_out(combination) else self._search(combination)
        return self._found[key]

    def outcome(self, point: Point) -> Outcome:
        if point not in self._outcomes:
            self._outcomes[point] = self._judge(point)
        return self._outcomes[point]

    def _judge(self, point: Point) -> Outcome:
        case = self.space.case(self.space.index(point))
        obstacles = bool(case.skip_reason) + sum(1 for _ in self.space.rules_against(case, point))
        if obstacles:
            return Outcome(obstacles)
        self._runnable.append(point)
        given: list[int | None] = list(point)
        resolved = list(given)
        for dimension, name in enumerate(self.space.axes, 1):
            value = self.space.value(name, point[dimension])
            if self._row_overrides(point[0], dimension, point[dimension]):
                given[dimension] = resolved[dimension] = None
            elif value is not None and not same_value(value, getattr(case.config, name, value)):
                resolved[dimension] = None
                self.saw_value_set_aside = True
        return Outcome(0, tuple(given), tuple(resolved))

    def _row_overrides(self, row: int, dimension: int, position: int) -> bool:
        name, values = self._names[dimension], self.space.rows[row].values
        return name in values and not same_value(values[name], self.space.axes[name][position])

    def _is_ruled_out(self, combination: Combination) -> bool:
        """Whether the combination's own values clash with its row or satisfy a skip rule."""
        positions = dict(combination)
        row = positions.pop(0, 0 if len(self.space.rows) == 1 else None)
        if row is not None and any(self._row_overrides(row, *pair) for pair in positions.items()):
            return True
        values = {self._names[d]: self.space.value(self._names[d], at) for d, at in positions.items()}
        past_first = {self._names[d] for d, position in positions.items() if position} - self._set_by_rows
        return any(
            rule.matcher.matches(values)
            and (not rule.repeats_over or past_first.intersection(rule.repeats_over))
            for rule in self.space.dataset.skip
        )

    def _search(self, combination: Combination) -> Point | None:
        starts = []
        for part in itertools.combinations(combination, len(combination) - 1) if combination else ():
            start = self.complete(part)
            if start is None:
                return None
            starts.append(start)
        fixed = dict(combination)
        choices = [[fixed[d]] if d in fixed else range(size) for d, size in enumerate(self.space.shape)]
        completions = math.prod(map(len, choices))
        tries = _TRIES_WHEN_TIRED if self._wasted > _TIRED_AFTER else _TRIES * (1 if len(fixed) > 1 else 4)
        in_turn = completions <= max(_MOST_TRIED_IN_TURN, tries)
        guesses = itertools.islice(
            self._guesses(combination, starts), min(completions, 50) if in_turn else tries
        )
        for point in itertools.chain(guesses, itertools.product(*choices) if in_turn else ()):
            if self.meets(point, combination):
                return point
        if not in_turn:
            self._wasted += tries
            self.unsettled.add(combination)
        return None

    def _guesses(self, combination: Combination, starts: list[Point]) -> Iterator[Point]:
        """In turn: a blend of cases that run, a fresh point, and steps down from the least obstructed."""
        random, shape = Random(repr(combination)), self.space.shape
        free = [d for d, size in enumerate(shape) if size > 1 and d not in dict(combination)] or [0]
        yield from (overlay(start, combination) for start in starts)
        best = overlay(starts[0] if starts else (0,) * len(shape), combination)
        yield best
        for turn in itertools.count():
            if turn % 5 == 0 and starts:
                parents = [*starts, self._runnable[pick(random, len(self._runnable))]]
                point = tuple(parents[pick(random, len(parents))][d] for d in range(len(shape)))
            elif turn % 5 == 1:
                point = tuple(pick(random, size) for size in shape)
            elif turn % 5 == 2:
                # What fits only with the largest input and the smallest dilation lies in a corner.
                point = tuple(pick(random, 2) * (size - 1) for size in shape)
            else:
                dimension = free[pick(random, len(free))]
                point = overlay(best, ((dimension, pick(random, shape[dimension])),))
            point = overlay(point, combination)
            yield point
            if self.outcome(point).obstacles <= self.outcome(best).obstacles:
                best = point
