"""A function's own sweep: hostile sizes, with every pair of values met as far as a small case allows."""

import itertools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from random import Random
from typing import Any

from kernsweep.harness.functions.declaring import Size

# One and small odd ones; either side of a vector, a warp and a tile; a multiple of all those; past the
# threads of a block; a model's width; past a grid's y and z, and 16 bits.
HOSTILE_SIZES = (1, 2, 3, 7, 9, 31, 33, 64, 127, 129, 1025, 4096, 65537)

# In elements: of a case that meets a pair; of the one case that a size is worth; of one that is no burden.
_MOST_FOR_A_PAIR, _MOST_FOR_A_SIZE, _SLIGHT = 200_000, 2**22 + 2**16, 2**12
_SEVERAL_TILES = ((129, 127), (33, 31), (9, 7))
_TRIES = 6

Row = dict[str, Any]
Pair = frozenset[tuple[str, Any]]


def hostile_sizes(size: Size) -> list[int]:
    return sorted({size.nearest(one) for one in (*HOSTILE_SIZES, size.min)})


class Cover:
    """Greedy: each row starts from the costliest pair that is missing, and meets as many more as it can."""

    def __init__(
        self,
        axes: Mapping[str, Sequence[Any]],
        sizes: Collection[str],
        listed: Collection[str],
        cost: Callable[[Row], float],
        runs: Callable[[Row], bool],
    ) -> None:
        """The values of `listed` axes are met whatever they cost."""
        self._axes, self._sizes, self._listed, self._cost, self._runs = axes, sizes, listed, cost, runs
        self._least = {name: min(values) if name in sizes else values[0] for name, values in axes.items()}
        self._random, self._met, self._rows = Random(0), set[Pair](), list[Row]()

    def rows(self, first: Row) -> list[Row]:
        """`first`, and then the cheapest first."""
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
            self._meet({name: value}, max(self._limit({name: value}), _MOST_FOR_A_SIZE))
        return [first, *sorted(self._rows[1:], key=self._cost)]

    def _limit(self, fixed: Row) -> float:
        asked = {name: value for name, value in fixed.items() if name in self._listed}
        return max(_MOST_FOR_A_PAIR, self._cost(self._least | asked))

    def _with_several_tiles(self) -> Iterator[Row]:
        """Pairs alone never give every size more than one tile at once."""
        for dtype in self._axes["dtype"]:
            for targets in _SEVERAL_TILES:
                row = self._least | {"dtype": dtype}
                for name, target in zip(self._sizes, itertools.cycle(targets)):
                    row[name] = min(self._axes[name], key=lambda size: abs(size - target))
                if self._cost(row) <= _MOST_FOR_A_PAIR and self._runs(row):
                    yield row
                    break

    def _meet(self, fixed: Row, limit: float) -> None:
        if frozenset(fixed.items()) in self._met or self._cost(self._least | fixed) > limit:
            return
        for attempt in range(_TRIES):
            row = self._completed(fixed, limit, at_random=attempt > 0)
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
