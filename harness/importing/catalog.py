"""Gathers every op's mappings."""

from functools import cache
from typing import Any, TypeVar

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.registry import find_op, op_names, op_or_function

M = TypeVar("M")

_DEFAULT_ORDER = 100


@cache
def _parts() -> tuple[tuple[Op, Any], ...]:
    parts = []
    for name in op_names():
        try:
            found = op_or_function(name)
        except UsageError:
            continue  # Its problems are listed as another op's, and `list` says why it did not load.
        if hasattr(part := found.part("importing"), "MAPPINGS"):
            parts.append((find_op(name), part))
    return tuple(sorted(parts, key=lambda pair: _rank(pair[1])))


def _rank(part: Any) -> tuple[bool, float]:
    return getattr(part, "COMES_LATE", False), getattr(part, "ORDER", _DEFAULT_ORDER)


def importing_ops() -> list[Op]:
    """The ops that have mappings, by their modules' `ORDER` and then by name."""
    return [op for op, _ in _parts()]


def mappings(kind: type[M]) -> list[tuple[Op, M]]:
    return [(op, mapping) for op, part in _parts() for mapping in part.MAPPINGS if isinstance(mapping, kind)]


def mappings_by_name(kind: type[M]) -> dict[str, tuple[Op, M]]:
    found: dict[str, tuple[Op, M]] = {}
    for op, mapping in mappings(kind):
        for name in getattr(mapping, "names", ()):
            found.setdefault(name, (op, mapping))
    return found
