"""A function's default sweep: the values of each axis that its reference takes, and rows that meet them."""

from collections.abc import Mapping, Sequence
from typing import Any

from kernsweep.harness.functions.cases import MOST_FOR_A_SIZE, Ground, Row, covering_rows, hostile_sizes
from kernsweep.harness.functions.declaring import Size
from kernsweep.harness.functions.probing import Raised
from kernsweep.harness.functions.subject import Subject
from kernsweep.harness.model.axes import format_value

_MULTIPLES = (2, 4, 8, 16, 32, 64, 128, 256)
_QUICK = 2**18


def default_sweep(subject: Subject, pins: Mapping[str, Any]) -> tuple[list[Row], list[str]]:
    """The rows, and notes on what the reference would not take. Raises BadOp if that was asked for."""
    signature, notes = subject.signature, []
    axes: dict[str, Sequence[Any]] = {
        name: hostile_sizes(one) if isinstance(one, Size) else one for name, one in signature.sizes.items()
    }
    axes |= {name: list(values.by_label) for name, values in subject.plain.items()}
    axes |= {"dtype": signature.dtypes, "layout": signature.layouts}
    axes |= {name: [value] for name, value in pins.items()}
    listed, first = {*signature.chosen, *pins}, subject.base | dict(pins)
    thin = subject.base | {name: _least(subject, name, axes[name]) for name in signature.sizes}
    for name in [name for name in axes if name not in listed]:
        axes[name], refused = _taken(subject, name, axes[name], thin)
        if refused:
            value, error = next(iter(refused.items()))
            values = ", ".join(map(format_value, refused))
            notes.append(f"{name} {values} did not run: at {value}, {error}".partition("\n")[0])
    rows = covering_rows(Ground(axes, list(signature.sizes), listed, subject.cost, subject.runs), first)
    for name in sorted(signature.chosen) if not pins else ():
        for value in (value for value in axes[name] if all(row[name] != value for row in rows)):
            row = first | {name: value}
            if objection := subject.objection(row):
                raise subject.complaint(row, objection)
            rows.append(row)
    return [row for row in rows if subject.runs(row)] or [first], notes


def _least(subject: Subject, name: str, sizes: Sequence[int]) -> int:
    smaller = sorted(size for size in sizes if size < subject.base[name])
    return next((size for size in smaller if subject.runs(subject.base | {name: size})), subject.base[name])


def _taken(
    subject: Subject, name: str, values: Sequence[Any], thin: Row
) -> tuple[list[Any], dict[Any, Raised]]:
    """Those that the reference takes, with the next multiple in place of a size that it does not."""

    def objection(value: Any) -> Exception | None:
        """With the first case's other sizes, or with thin ones if that would be slow."""
        for row, most in ((subject.base, _QUICK), (thin, MOST_FOR_A_SIZE)):
            if subject.cost(row | {name: value}) <= most:
                return subject.objection(row | {name: value})
        return None

    size, taken, refused = subject.signature.sizes.get(name), [], {}
    for value in values:
        near = [value]
        if isinstance(size, Size):
            near += filter(size.takes, (-(-value // step) * step for step in _MULTIPLES))
        found = next((one for one in near if not objection(one)), None)
        taken += [found] * (found is not None)
        if isinstance(error := objection(value), Raised):
            refused[value] = error
    return list(dict.fromkeys(taken)) or [subject.base[name]], refused
