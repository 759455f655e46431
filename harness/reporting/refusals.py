"""Finds the types and layouts that a kernel does not support, and so could leave out of `takes`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from kernsweep.harness.model.takes import is_exchanged

_STRIDES = ""
_DENSE = ("channels_first", "contiguous")


class Storage(NamedTuple):
    values: tuple[tuple[str, str], ...]
    """Of the dtype axis and the layout axes. Strides suit only one shape, so they are all alike."""
    may_be_dense: bool
    """Whatever its layouts are called, as with a single row."""
    is_empty: bool


def storage_of(config: Mapping[str, Any]) -> Storage:
    values = [
        (name, one if type(one) is str else _STRIDES) for name, one in config.items() if is_exchanged(name)
    ]
    shape = config.get("input")
    sizes = [size for size in (shape if type(shape) is list else config.values()) if type(size) is int]
    least_rank = 3 if config.get("layout") == "channels_last" else 2
    return Storage(
        tuple(values), len(sizes) < least_rank or min(sizes) <= 1, type(shape) is list and 0 in shape
    )


def refusals(
    stored: Mapping[Storage, int], errors: Sequence[int], rounded: int, right: int, bugs: Sequence[int]
) -> Iterator[tuple[str, list[str], int]]:
    """Each axis with the values to take, and the errors that would go.

    `errors` has the cases of each exception, and `bugs` those of each group that must stay in sight.
    `rounded` are the float64 cases that were computed in float32, which is as good as a refusal.
    """
    errors = [*errors, rounded]
    axes: defaultdict[str, defaultdict[str, int]] = defaultdict(lambda: defaultdict(int))
    for storage, cases in stored.items():
        for axis, value in storage.values:
            axes[axis][value] |= cases
    raised, left = sum(errors), sum(stored.values())
    dense = sum(cases for storage, cases in stored.items() if storage.may_be_dense)
    for axis in sorted(axes, key=lambda axis: (axis != "dtype", axis != "layout")):
        values = {value: cases & left for value, cases in axes[axis].items() if cases & left}
        excused = {value: 0 if axis == "dtype" else right if value == _STRIDES else dense for value in values}
        excused |= {value: cases for value, cases in values.items() if axis == "dtype" and cases & rounded}
        refused = [v for v, cases in values.items() if cases & raised and not cases & ~raised & ~excused[v]]
        kept = sum(cases for value, cases in values.items() if value not in (*refused, _STRIDES))
        # An exception that other values get too is no refusal of this one.
        refusing = sum(cases for cases in errors if not cases & kept)
        refused = [value for value in refused if values[value] & refusing]
        taken = [value for value in values if value not in (*refused, _STRIDES)]
        kept = sum(values[value] for value in taken)
        kept &= ~_laid_out_otherwise(stored) if axis == "layout" else -1
        is_hiding = any(2 * (bug & left & ~kept).bit_count() > (bug & left).bit_count() for bug in bugs)
        if refused and kept & right and not is_hiding:
            gone = left & ~kept & refusing
            yield axis, sorted("contiguous" if value in _DENSE else value for value in taken), gone
            left &= kept
        raised, errors = raised & ~rounded, [cases for cases in errors if cases != rounded]


def _laid_out_otherwise(stored: Mapping[Storage, int]) -> int:
    """Once `layout` is in `takes`, the other layout axes follow it."""
    return sum(
        cases
        for storage, cases in stored.items()
        if len({value for axis, value in storage.values if axis.endswith("layout")}) > 1
    )
