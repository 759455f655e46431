"""What makes one case smaller than another, and the smaller cases worth trying. Works from the axes alone."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from kernsweep.harness.base.errors import BadValue
from kernsweep.harness.model.axes import Axis, Value, format_value
from kernsweep.harness.model.case import Case, make_case
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.tensors import LAYOUTS, parse_layout

Values = dict[str, Any]

_EVERY_NUMBER_UP_TO = 9
# A smaller stride makes a larger output, which is no gain while the input is still large.
_MOST_GROWTH, _NEGLIGIBLE_WORK = 2, 2**16


class Number(NamedTuple):
    """One whole number of a case."""

    axis: str
    dim: int | None
    """Counted from the last, -1, so that a window lines up with its input. None for a lone number."""
    value: int
    least: int


@lru_cache(maxsize=2**14)
def is_legal(axis: Axis, value: Value) -> bool:
    try:
        return value is None or axis.parse(format_value(value)) == value
    except BadValue:
        return False


def input_elements(op: Op, case: Case) -> int:
    specs = op.tensors(case.config)
    return sum(specs[name].size for name in op.steps[0].inputs if name in specs)


def is_feature(axis: Axis, value: Value) -> bool:
    """Whether a value that is not the default is a choice, rather than a size to bring down."""
    is_size = isinstance(value, tuple) and (axis.required or isinstance(axis.default, tuple))
    return not is_size


def complexity(op: Op, case: Case) -> tuple[int, ...]:
    """The lower, the simpler. An empty tensor is a special case, not a small one."""
    specs, axes = op.tensors(case.config), [(axis, getattr(case.config, axis.name)) for axis in op.axes]
    shapes = [specs[name].shape for name in op.steps[0].inputs if name in specs]
    return (
        sum(math.prod(max(size, 1) for size in shape) for shape in shapes),
        sum(not spec.size for spec in specs.values()),
        sum(is_feature(axis, value) for axis, value in axes if axis.name in case.values),
        sum(abs(number) + (number < 0) for _, value in axes for number in _whole_numbers(value)),
        len(" ".join(case.flags())),
    )


class Reductions:
    """The cases near `case` that are simpler, with the `held` axes left as they are."""

    def __init__(self, op: Op, case: Case, held: Mapping[str, Value]) -> None:
        self._op, self._case, self._held = op, case, held
        self._complexity = complexity(op, case)
        self._most_work = max(_MOST_GROWTH * op.work(case.config), _NEGLIGIBLE_WORK)
        self._resolved = {axis.name: getattr(case.config, axis.name) for axis in op.axes}
        # A derived axis that is left out goes on following the others.
        self._values = {
            axis.name: self._resolved[axis.name]
            for axis in op.axes
            if axis.name in case.values or not axis.derived
        }
        numbers = [number for axis in op.axes if axis.name not in held for number in self._numbers_of(axis)]
        self.numbers = [number for number in numbers if number.value != number.least]
        self.features = [
            axis
            for axis in op.axes
            if axis.name in case.values and axis.name not in held and not axis.required
        ]

    def candidates(self) -> Iterator[Case]:
        """Bold and cheap ones first: a case nearly as large costs as much to run, and gains little."""
        changes = itertools.chain(
            self._everything_capped(),
            (self._capped((n for n in self.numbers if n.axis == name), 0) for name in self._values),
            self._each_number(_far_below),
            self._whole_dimensions(),
            self._whole_axes(),
            self._fewer_features(),
            (self._values | {axis.name: value} for axis in self._op.axes for value in axis.searched),
            self._fewer_dimensions(),
            self._each_number(_just_below),
            self._coupled_numbers(),
            self._flattened(),
        )
        return filter(None, map(self.simpler_case, changes))

    def simpler_case(self, values: Values) -> Case | None:
        op, values = self._op, {**values, **self._held}
        if not all(is_legal(axis, values.get(axis.name)) for axis in op.axes):
            return None
        for axis in op.axes:
            if axis.searched and values[axis.name] not in (*axis.searched, self._resolved[axis.name]):
                return None
        case = replace(make_case(op, values, self._case.index), params=self._case.params)
        if case.skip_reason or op.work(case.config) > self._most_work:
            return None
        measure = complexity(op, case)
        # Empty tensors have faults of their own, which would be mistaken for the one in hand.
        return case if measure < self._complexity and measure[1] <= self._complexity[1] else None

    def changed(self, numbers: Iterable[tuple[Number, int]], without: Iterable[Axis] = ()) -> Values:
        values = dict(self._values)
        for number, new in numbers:
            if number.dim is None:
                values[number.axis] = new
            else:
                sizes = list(values[number.axis])
                sizes[number.dim] = new
                values[number.axis] = tuple(sizes)
        return values | {axis.name: axis.default for axis in without}

    def _numbers_of(self, axis: Axis) -> Iterator[Number]:
        value = self._values.get(axis.name)
        if isinstance(value, tuple):
            least = int(axis.required or axis.is_shape or not is_legal(axis, (0,) * len(value)))
            yield from (Number(axis.name, dim, value[dim], least) for dim in range(-len(value), 0))
        elif type(value) is int and (value > 1 or value != axis.default):
            yield Number(axis.name, None, value, int(value > 0))

    def _capped(self, numbers: Iterable[Number], cap: int) -> Values:
        return self.changed((number, max(min(number.value, cap), number.least)) for number in numbers)

    def _everything_capped(self) -> Iterator[Values]:
        return (self._capped(self.numbers, cap) for cap in (0, 1, 2, 3, 4, 5, 8, 9, 16, 17, 33, 65))

    def _each_number(self, lower: Callable[[int, int], Iterable[int]]) -> Iterator[Values]:
        for number in self.numbers:
            sign = -1 if number.value < 0 else 1
            for new in (number.least, *lower(abs(number.value), number.least)):
                yield self.changed([(number, new if new == number.least else sign * new)])

    def _whole_dimensions(self) -> Iterator[Values]:
        for dim in dict.fromkeys(number.dim for number in self.numbers):
            along = [number for number in self.numbers if number.dim == dim]
            yield from (self._capped(along, cap) for cap in range(5))

    def _whole_axes(self) -> Iterator[Values]:
        """Equal numbers move together, for kernels that take only squares, and for sizes that must match."""
        groups = [[number for number in self.numbers if number.axis == name] for name in self._values]
        groups += [[other for other in self.numbers if other.value == one.value] for one in self.numbers]
        groups += [
            [other for other in group if other.value == one.value] for group in groups for one in group
        ]
        for group in dict.fromkeys(tuple(group) for group in groups if len(group) > 1):
            largest = max(number.value for number in group)
            yield from (self._capped(group, cap) for cap in (0, *_far_below(largest, 0), largest - 1))

    def _fewer_features(self) -> Iterator[Values]:
        choices = [axis for axis in self.features if is_feature(axis, self._values[axis.name])]
        yield self.changed((), choices)
        for axis in self.features:
            yield self.changed((), [axis])
            # What the feature implied is spelled out instead, such as the pads of `same`.
            yield self._resolved | {axis.name: axis.default}
            if axis.parse is parse_layout:
                yield from (self._values | {axis.name: name} for name in LAYOUTS)
            elif isinstance(self._values[axis.name], float):
                yield from (self._values | {axis.name: round_number} for round_number in (0.0, 1.0, 0.5))
        yield from (self.changed((), pair) for pair in itertools.combinations(choices, 2))
        # A count that follows the input by default need not be as large as it.
        counts = [name for name, value in self._resolved.items() if type(value) is int]
        for name, small in itertools.product(sorted({*counts} - {*self._values}), range(1, 5)):
            for dropped in ([], *([axis] for axis in choices)):
                yield self.changed((), dropped) | {name: small}

    def _fewer_dimensions(self) -> Iterator[Values]:
        tuples = {name: value for name, value in self._values.items() if isinstance(value, tuple)}
        counters = [name for name, value in self._values.items() if type(value) is int]
        for back in range(max(map(len, tuples.values()), default=0), 0, -1):
            values: Values = self._values | {
                name: sizes[:-back] + sizes[len(sizes) - back + 1 :]
                for name, sizes in tuples.items()
                if len(sizes) >= max(back, 2)
            }
            yield values
            # An axis that names a dimension has to follow it.
            yield from (values | {name: values[name] + step} for name in counters for step in (-1, 1))

    def _coupled_numbers(self) -> Iterator[Values]:
        for factor in (2, 3, 5, 7):
            yield self.changed(
                (n, n.value // factor) for n in self.numbers if n.value and not n.value % factor
            )
        for count in (2, 3):
            for group in itertools.combinations(self.numbers, count):
                if count == 2 or len({number.dim for number in group} - {None}) <= 1:
                    yield from map(self.changed, _lowered_together(group))

    def _flattened(self) -> Iterator[Values]:
        """Fewer elements, all along one dimension. Each shape has data of its own, so a fault that needs a
        rare value gets more chances, and one that needs a count of elements gets no more than that."""
        for name in (axis.name for axis in self._op.axes if axis.required):
            sizes = [number for number in self.numbers if number.axis == name and number.value > 1]
            total = math.prod(number.value for number in sizes)
            for count in sorted({*_far_below(total, 1), *_just_below(total, 1)}) if len(sizes) > 1 else ():
                for kept in sizes:
                    yield self.changed((number, count if number is kept else 1) for number in sizes)


def _lowered_together(group: tuple[Number, ...]) -> Iterator[list[tuple[Number, int]]]:
    room = min(number.value - number.least for number in group)
    if room <= 0:
        return
    yield [(number, number.least) for number in group]
    for factor in (math.gcd(*(number.value for number in group)), 2):
        yield [(number, max(number.value // factor, number.least)) for number in group]
    for step in (room, *(room >> shift for shift in range(1, room.bit_length()))):
        yield [(number, number.value - step) for number in group]
    if len({number.dim for number in group} - {None}) <= 1:
        for steps in itertools.product((1, 2, 3), repeat=len(group)):
            yield [(n, max(n.value - step, n.least)) for n, step in zip(group, steps, strict=True)]


def _far_below(value: int, least: int) -> list[int]:
    """Every small number, then those around powers of two, where limits tend to lie."""
    around_powers = (2**power + step for power in range(4, value.bit_length()) for step in (0, 1))
    numbers = {*range(_EVERY_NUMBER_UP_TO + 1), *around_powers, value // 2}
    return sorted(number for number in numbers if least < number < value)


def _just_below(value: int, least: int) -> list[int]:
    """Bisects toward a threshold. Steps that are powers of two also keep the remainders that tails have."""
    numbers = {value - 2**power for power in range(value.bit_length())} | {value // 3, value - 3}
    return sorted(number for number in numbers if least < number < value)


def _whole_numbers(value: Value) -> tuple[int, ...]:
    return value if isinstance(value, tuple) else (value,) if type(value) is int else ()
