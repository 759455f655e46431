"""The arrays that a reference reads from outside. A kernel that changed one would change what is right."""

import contextlib
import inspect
import math
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

from kernsweep.harness.functions.libraries import (
    DEEPEST_CALL,
    is_module,
    library_of,
    to_numpy,
    variables_of,
)

# They are looked at for every verdict, so of a larger one only this many elements are.
_MOST_ELEMENTS = 2**16


class SharedArrays:
    def __init__(self, function: Any) -> None:
        self._known = {}
        # A reference that is a module runs on a copy of its own tensors.
        code = type(function).forward if is_module(function) else function
        for name, array in _arrays("", code, DEEPEST_CALL):
            with contextlib.suppress(Exception):  # It has no plain values, as a sparse tensor has none.
                self._known[id(array)] = name, array, _checksum(array)

    def changed(self) -> list[str]:
        return [name for name, array, checksum in self._known.values() if _checksum(array) != checksum]

    def forget_the_changed(self) -> None:
        """Those are the reference's own to change."""
        self._known = {key: one for key, one in self._known.items() if _checksum(one[1]) == one[2]}


def _arrays(name: str, value: Any, depth: int) -> Iterator[tuple[str, Any]]:
    if library_of(value) in ("torch", "numpy"):
        yield name, value
    elif is_module(value):
        yield from ((f"{name}.{own}", one) for own, one in value.named_parameters())
    elif depth and isinstance(value, Mapping | list | tuple):
        for key, one in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _arrays(f"{name}[{key!r}]", one, depth - 1)
    elif depth and inspect.isfunction(value):
        for own, one in variables_of(value).items():
            yield from _arrays(own, one, depth - 1)


def _checksum(array: Any) -> int:
    step = math.prod(array.shape) // _MOST_ELEMENTS | 1
    return zlib.crc32(to_numpy(array.reshape(-1)[::step]).tobytes())
