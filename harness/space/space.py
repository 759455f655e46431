"""The product of a dataset's rows and axes under a limit, a variant and pins. It is never built in memory."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate

from kernsweep.harness.base.errors import UsageError, suggestion
from kernsweep.harness.model.axes import Several, Value, format_value, normal_name
from kernsweep.harness.model.case import Case, make_case
from kernsweep.harness.model.flags import pin_words
from kernsweep.harness.model.params import Params
from kernsweep.harness.model.records import CaseRecord
from kernsweep.harness.model.settings import Selection
from kernsweep.harness.space.dataset import Axes, Dataset, Row
from kernsweep.harness.space.nodes import shown
from kernsweep.harness.space.rules import SkipRule
from kernsweep.harness.space.values import ValueList, describe_values

Point = Sequence[int]
"""A case's position among the rows, and then along each axis of the product.

A row is crossed only with the axes that it leaves open, so the position along any other has no effect."""


class Space:
    def __init__(self, dataset: Dataset, selection: Selection, params: Params | None = None) -> None:
        """A kernel's `params` vary fastest, and each case keeps its index under all their values."""
        self.dataset, self.selection, self.op, self.params = dataset, selection, dataset.op, params or {}
        several = {name: pin.values for name, pin in selection.pins.items() if isinstance(pin, Several)}
        self._pins = {name: pin for name, pin in selection.pins.items() if not isinstance(pin, Several)}
        self.rows = dataset.rows or (Row({}),)
        if several:
            kept = [
                {name: one for name, one in row.values.items() if name not in several} for row in self.rows
            ]
            self.rows = [replace(row, values=values) for row, values in zip(self.rows, kept, strict=True)]
        self.per_case = math.prod(map(len, self.params.values()))
        self.per_point = self.per_case * math.prod(map(len, several.values()))
        """How many run where the dataset's own axes stay at their first values."""
        self._declared = _with_variant(dataset, selection.variant)
        self.axes = {name: values for name, values in self._declared.items() if name not in selection.pins}
        self.axes |= {name: ValueList(values) for name, values in (*several.items(), *self.params.items())}
        self.shape = (len(self.rows), *map(self._kept, self.axes.values()))
        self._row_starts = list(accumulate(map(math.prod, map(self._open_shape, self.rows)), initial=0))
        self.size = self._row_starts[-1]
        self._batched = [axis.name for axis in self.op.axes if axis.batched and selection.batch_factor > 1]
        self._check_required_axes()

    @property
    def is_sweep(self) -> bool:
        return self.selection.is_sweep

    def case(self, index: int) -> Case:
        """Case `index`, whatever the dataset's skip rules say."""
        return self._case_at(self.point(index), index)

    def case_of(self, record: CaseRecord) -> Case:
        params = {name: tuple(one) if isinstance(one, list) else one for name, one in record.params.items()}
        return replace(self.case(record.index * self.per_case), params=params)

    def swept_case(self, index: int) -> Case:
        """Case `index` as a sweep has it: skipped if a rule of the dataset says so."""
        point = self.point(index)
        case = self._case_at(point, index)
        rule = next(self.rules_against(case, point), None)
        return replace(case, skip_reason=rule.reason) if rule else case

    def rules_against(self, case: Case, point: Point) -> Iterator[SkipRule]:
        if case.config is not None:
            for rule in self.dataset.skip:
                if rule.matcher.matches(vars(case.config)) and self._is_repeat(rule, point):
                    yield rule

    def point(self, index: int) -> Point:
        if not 0 <= index < self.size:
            raise UsageError(
                f"index {index} is out of range: {self.dataset.name} has {self.size} "
                f"case{'s' * (self.size != 1)} with this limit, variant and pins; use 0 to {self.size - 1}"
            )
        row = bisect_right(self._row_starts, index) - 1
        rest = index - self._row_starts[row]
        positions = []
        for size in reversed(self._open_shape(self.rows[row])):
            rest, position = divmod(rest, size)
            positions.append(position)
        return [row, *reversed(positions)]

    def index(self, point: Point) -> int:
        rest = 0
        for position, size in zip(point[1:], self._open_shape(self.rows[point[0]]), strict=True):
            rest = rest * size + position % size
        return self._row_starts[point[0]] + rest

    def value(self, name: str, position: int) -> Value:
        """One value of an axis of the product, after `--batch-factor`."""
        return self._scaled(name, self.axes[name][position])

    def describe_position(self, dimension: int, position: int) -> str:
        if dimension == 0:
            return f"row {shown(self.rows[position].name or str(position + 1))}"
        name = list(self.axes)[dimension - 1]
        return f"{name} {format_value(self.value(name, position))}"

    def axes_as_read(self) -> dict[str, list[str]]:
        """The values that this run takes, in the product's order, and pins. `cases` counts the rows."""
        read = {}
        if self.dataset.rows:
            count = len(self.rows)
            read["cases"] = [f"{count} row{'s' * (count != 1)}" if self.is_sweep else f"row 1 of {count}"]
        for name in {**self._declared, **self.selection.pins, **self.params}:
            if name in self._pins:
                read[name] = [format_value(self._scaled(name, self._pins[name]))]
            else:
                is_swept = self.is_sweep or name in self.selection.pins or name in self.params
                size = self._kept(self.axes[name]) if is_swept else 1
                read[name] = describe_values(partial(self.value, name), size)
        return read

    def left_out(self) -> list[str]:
        """What `--limit` cut, a phrase for each axis."""
        return [
            f"{values.size - self._kept(values)} of {values.size} values of {name}, "
            f"by --limit {self.selection.limit} (--limit 0 keeps all)"
            for name, values in self.axes.items()
            if self.is_sweep and self._kept(values) < values.size
        ]

    def _case_at(self, point: Point, index: int) -> Case:
        row = self.rows[point[0]]
        values = {name: axis[at] for (name, axis), at in zip(self.axes.items(), point[1:], strict=True)}
        values.update(row.values)
        values.update(self._pins)
        for name in self._batched:
            values[name] = self._scaled(name, values.get(name, self.op.defaults[name]))
        params = {name: values.pop(name) for name in self.params}
        case = make_case(self.op, values, index // self.per_case, row.name)
        return replace(case, params=params) if params else case

    def _is_repeat(self, rule: SkipRule, point: Point) -> bool:
        set_by_row = self.rows[point[0]].values
        return not rule.repeats_over or any(
            position and name in rule.repeats_over and name not in set_by_row
            for name, position in zip(self.axes, point[1:], strict=True)
        )

    def _open_shape(self, row: Row) -> Sequence[int]:
        if not row.values:
            return self.shape[1:]
        return [
            1 if name in row.values else size for name, size in zip(self.axes, self.shape[1:], strict=True)
        ]

    def _kept(self, values: ValueList) -> int:
        if values.per_limit is None or self.selection.limit <= 0:
            return values.size
        return min(values.size, values.per_limit * self.selection.limit)

    def _scaled(self, name: str, value: Value) -> Value:
        # An empty batch is there on purpose, and stays empty.
        if name in self._batched and isinstance(value, tuple) and value[0]:
            return (max(value[0] // self.selection.batch_factor, 1), *value[1:])
        return value

    def _check_required_axes(self) -> None:
        for axis in self.op.axes:
            if not axis.required or axis.name in self.axes or axis.name in self.selection.pins:
                continue
            for row in self.rows:
                if axis.name not in row.values:
                    where = f":{row.line}: this row" if row.line else ": the dataset"
                    raise UsageError(
                        f"{self.dataset.name}{where} has no {axis.name} ({axis.help}); "
                        f"add it, or pin it with {' '.join(pin_words(axis.name, 'VALUE'))}"
                    )


def _with_variant(dataset: Dataset, wanted: str) -> Axes:
    numbered = list(enumerate([("0", {}), *dataset.variants.items()]))
    word = normal_name(str(wanted))
    for number, (name, variant) in numbered:
        if word == normal_name(name) or (word.isdecimal() and (word.lstrip("0") or "0") == str(number)):
            axes = dict(dataset.axes)
            for axis, values in variant.items():
                inherited = axes[axis].per_limit if axis in axes else None
                axes[axis] = ValueList(values.parts, values.per_limit or inherited)
            return axes
    listed = [name if name == str(number) else f"{number} ({name})" for number, (name, _) in numbered]
    hint = suggestion(word, ["0", *dataset.variants]) if word.isidentifier() else ""
    raise UsageError(
        f"--dataset is {shown(str(wanted))}, but {dataset.name} has only {', '.join(listed)}; "
        + (hint or "use one of these")
    )
