"""A function's own sweep: hostile sizes, with every pair of values met as far as a small case allows."""

import itertools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from random import Random
from typing import Any, NamedTuple

from kernsweep.harness.functions.declaring import Size

# One and small odd ones; either side of a vector, a warp and a tile; a multiple of all those; past the
# threads of a block; a model's width; past a grid's y and z, and 16 bits.
HOSTILE_SIZES = (1, 2, 3, 7, 9, 31, 33, 64, 127, 129, 1025, 4096, 65537)

# In elements. The more sizes a function has, the smaller each case must be for the sweep to stay short.
_MOST_FOR_A_PAIR, _MOST_IN_ALL = (200_000, 2**16 + 2**12, 2**15 + 2**12, 2**14 + 2**10), 6_000_000
# Of the one case that a size is worth, and of a case that is no burden.
MOST_FOR_A_SIZE, _SLIGHT = 2**20 + 2**16, 2**12
_SEVERAL_TILES = ((129, 127), (33, 31), (9, 7))
_TRIES = 6

Row = dict[str, Any]
Pair = frozenset[tuple[str, Any]]


def hostile_sizes(size: Size) -> list[int]:
    return sorted({size.nearest(one) for one in (*HOSTILE_SIZES, size.min)})


class Ground(NamedTuple):
    """What a sweep is to cover."""

    axes: Mapping[str, Sequence[Any]]
    sizes: Collection[str]
    listed: Collection[str]
    """The axes whose values are met whatever they cost."""
    cost: Callable[[Row], float]
    runs: Callable[[Row], bool]


def covering_rows(ground: Ground, first: Row) -> list[Row]:
    """`first`, and then the cheapest first."""
    unprobed = ground._replace(runs=lambda _: True)
    totals = (
        (most, sum(map(ground.cost, _Cover(unprobed, most).rows(first)[1:]))) for most in _MOST_FOR_A_PAIR
    )
    most = next((most for most, total in totals if total <= _MOST_IN_ALL), _MOST_FOR_A_PAIR[-1])
    return _Cover(ground, most).rows(first)


class _Cover:
    """Greedy: each row starts from the costliest pair that is missing, and meets as many more as it can."""

    def __init__(self, ground: Ground, most: int) -> None:
        self._axes, self._sizes, self._listed, self._cost, self._runs = ground
        self._least = {name: min(own) if name in self._sizes else own[0] for name, own in self._axes.items()}
        self._most, self._random, self._met, self._rows = most, Random(0), set[Pair](), list[Row]()

    def rows(self, first: Row) -> list[Row]:
        self._add(first)
        for row in self._with_several_tiles():
            self._add(row)
        singles = [[(name, value) for value in values] for name, values in self._axes.items()]
        pairs = [dict(pair) for two in itertools.combinations(singles, 2) for pair in itertools.product(*two)]
        self._shuffle(pairs)
        pairs.sort(key=lambda pair: -self._cost(self._least | pair))
        for pair in pairs:
            self._meet(pair, self._limit(pair))
        for name, value in itertools.chain(*singles):
            self._meet({name: value}, max(self._limit({name: value}), self._limit({}), MOST_FOR_A_SIZE))
        return [first, *sorted(self._rows[1:], key=self._cost)]

    def _limit(self, fixed: Row) -> float:
        is_asked_for = all(name in self._listed or name not in self._sizes for name in fixed)
        return max(self._most, is_asked_for * self._cost(self._least | fixed))

    def _with_several_tiles(self) -> Iterator[Row]:
        """Pairs alone never give every size more than one tile at once."""
        for dtype in self._axes["dtype"]:
            for targets in _SEVERAL_TILES:
                row = self._least | {"dtype": dtype}
                for name, target in zip(self._sizes, itertools.cycle(targets)):
                    row[name] = min(self._axes[name], key=lambda size: abs(size - target))
                if self._cost(row) <= _MOST_FOR_A_PAIR[0] and self._runs(row):
                    yield row
                    break

    def _meet(self, fixed: Row, limit: float) -> None:
        cheapest = self._cost(self._least | fixed)
        if frozenset(fixed.items()) in self._met or cheapest > limit:
            return
        for attempt in range(_TRIES):
            row = self._completed(
                fixed, limit if attempt else max(cheapest, self._most), at_random=attempt > 0
            )
            if self._runs(row):
                self._add(row)
                return

    def _completed(self, fixed: Row, limit: float, at_random: bool) -> Row:
        row, settled = self._least | fixed, dict(fixed)
        others = [name for name in self._axes if name not in fixed]
        self._shuffle(others)
        for name in others:
            choices = [value for value in self._axes[name] if self._cost(row | {name: value}) <= limit]
            self._shuffle(choices)

            def merit(value: Any, name: str = name) -> tuple[int, float]:
                news = sum(frozenset({(name, value), one}) not in self._met for one in settled.items())
                # With nothing to gain, a case stays small, and mostly contiguous.
                plain = name == "layout" and value == self._axes[name][0]
                return news, plain - max(self._cost(row | {name: value}), _SLIGHT)

            row[name] = settled[name] = choices[0] if at_random else max(choices, key=merit)
        return row

    def _add(self, row: Row) -> None:
        if row not in self._rows:
            self._rows.append(row)
            self._met.update(map(frozenset, itertools.combinations_with_replacement(row.items(), 2)))

    def _shuffle(self, items: list[Any]) -> None:
        # Only `random()` is promised to stay the same from one Python version to the next.
        items.sort(key=lambda _: self._random.random())
