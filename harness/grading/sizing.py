"""Other numbers for a task: found by changing its own, and keeping what its `Model` accepts."""

import contextlib
import itertools
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

from kernsweep.harness.grading.numbers import Numbers
from kernsweep.harness.grading.task import Outline, Task

Row = dict[str, Any]

# In the units of `Outline.cost`.
SMALL, _ODD, _LONG, MIDDLING = 2**12, 2**15, 2**17, 2**18
# A larger number that only the constructor takes is a size, such as of a hidden layer.
_LARGEST_SETTING = 16
# With the last, one element that is lost is too large a share to pass for rounding.
_ODD_SIZES = ((33, 7, 9, 3), (5, 31, 3, 7), (3,))
# Past several blocks of threads, past one, and past a tile.
_LONG_SIZES = (4099, 1025, 129, 33)
_MULTIPLES = (1, 2, 4, 8, 16, 32, 64)


class Sizing:
    def __init__(self, task: Task) -> None:
        self._task = task
        self.own: Row = {}
        """The numbers that make a difference."""
        self.shaping: dict[str, set[tuple[str, int]]] = {}
        """For each of those, the tensors and dimensions that follow it."""
        outline, arguments = task.given(task.own)
        for name, value in task.own.items():
            self._classify(name, value, outline, arguments)
        self.sizes = [name for name in self.own if self._is_a_size(name)]
        self.small = self.halved(lambda row: task.cost(row) <= SMALL)
        self.sizes = [name for name in self.own if name in self.sizes or self.small[name] != self.own[name]]

    def halved(self, fits: Callable[[Row], bool], first: Collection[str] = ()) -> Row:
        """The largest size goes first, unless one is named. It ends where it fits, or nothing gives way."""
        row = dict(self.own)
        while not fits(row):
            names = sorted(
                (name for name in self.sizes if row[name] > 3),
                key=lambda one: (one in first and row[one] > 7, row[one]),
            )
            others = (other for name in reversed(names) for other in self._moves(row, name, row[name] // 2))
            if (smaller := next(filter(self._task.accepts, others), None)) is None:
                break
            row = smaller
        return row

    def batch(self) -> list[str]:
        """The sizes that decide the first input's first dimension and no other of it."""
        first = self._task.inputs[0]
        return [
            name for name in self.sizes if {dim for one, dim in self.shaping[name] if one == first} == {0}
        ]

    def others(self) -> list[Row]:
        """Small cases, the cheapest first."""
        rows = [self._odd(self.sizes[::-1], values) for values in _ODD_SIZES]
        thin = self.halved(lambda row: self._task.cost(row) <= SMALL / 16)
        for name in self.sizes:
            longs = [self.own[name] + 1] * (self.own[name] > _LONG_SIZES[0]) + [*_LONG_SIZES]
            rows += self._first(self._near(thin, name, longs), _LONG)
            rows += self._first(self._with_one(name), _LONG)
        together = rows[0]
        for name in (name for name in self.own if name not in self.sizes):
            rows += self._changed(rows[0], name)
            (together,) = self._changed(together, name) or [together]
        return sorted([*rows, together], key=self._task.cost)

    def _changed(self, row: Numbers, name: str) -> list[Row]:
        return self._first(({**row, name: one} for one in _neighbours(self.own[name])), _LONG)

    def _classify(self, name: str, value: Any, own: Outline, arguments: list[Any]) -> None:
        self.shaping[name], matters = set(), True
        for other in (2 * value or 1, value + 1, value - 1):
            with contextlib.suppress(
                Exception
            ):  # Whatever the task raises for a number that it does not take.
                changed, its_arguments = self._task.given({**self._task.own, name: other})
                matters = repr((changed, its_arguments)) != repr((own, arguments))
                for tensor, one in own.tensors.items():
                    pairs = enumerate(zip(one.shape, changed.tensors[tensor].shape, strict=True))
                    self.shaping[name] |= {(tensor, dim) for dim, (a, b) in pairs if a != b}
                break
        # As in `bias_shape = (1, 1, 1)`: it is there to broadcast.
        is_a_unit = value == 1 and self._task.script.places[name].position is not None and self.shaping[name]
        if matters and not is_a_unit:
            self.own[name] = value

    def _is_a_size(self, name: str) -> bool:
        value, shapes_an_input = (
            self.own[name],
            any(one in self._task.inputs for one, _ in self.shaping[name]),
        )
        return type(value) is int and (value > _LARGEST_SETTING or (value > 0 and shapes_an_input))

    def _moves(self, row: Numbers, name: str, value: int) -> Iterator[Row]:
        """Alone; else with a number that it must equal or be a multiple of; else with more of its equals."""
        yield {**row, name: value}
        partners = [one for one in row if one != name and type(row[one]) is int and row[one] > 1]
        for one in partners:
            if row[one] == row[name]:
                yield {**row, name: value, one: value}
            elif value < row[name] and row[name] % row[one] == 0 and row[one] > 3:
                yield {**row, name: value, one: row[one] // 2}
        equals = [one for one in partners if row[one] == row[name]]
        for group in (*itertools.combinations(equals, 2), equals):
            yield {**row, name: value, **dict.fromkeys(group, value)}

    def _near(self, row: Numbers, name: str, values: Sequence[int]) -> Iterator[Row]:
        """Each value, or the next multiple that the task takes."""
        for value in values:
            nearest = dict.fromkeys(-(-value // step) * step for step in (*_MULTIPLES, row[name]))
            others = (other for one in nearest for other in self._moves(row, name, one))
            yield from self._first(others, float("inf"))

    def _odd(self, names: Sequence[str], values: Sequence[int]) -> Row:
        row = self.small
        for at, name in enumerate(names):
            turned = [*values[at % len(values) :], *values[: at % len(values)]]
            (row,) = self._first(self._near(row, name, turned), _ODD) or [row]
        return row

    def _with_one(self, name: str) -> Iterator[Row]:
        """Not where a size must equal another, and 1 would pass only by broadcasting."""
        if self._task.accepts({**self.small, name: 2 * self.small[name]}):
            yield {**self.small, name: 1}

    def _first(self, rows: Iterator[Row], most: float) -> list[Row]:
        return next(([row] for row in rows if self._task.accepts(row) and self._task.cost(row) <= most), [])


def _neighbours(value: Any) -> list[Any]:
    if isinstance(value, float):
        return [float(f"{0.75 * value:.6g}") or 0.25]
    return [value + 1, value - 1, 2 * value, value // 2]
