"""The traits of a config: short true statements about it, for any op, such as `pad above 0`."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache
from itertools import combinations
from operator import gt, lt
from typing import Any, NamedTuple

from kernsweep.harness.model.takes import is_exchanged
from kernsweep.harness.reporting.text import axis_value

# Where several traits fit the failures equally, the earliest kind reads best and is likeliest the cause.
BARE_WORD, WORD, LOW_BOUND, RANK, RELATION, BOUND, PART, EXACT = range(8)

_SELF_EXPLAINING = ("dtype", "layout")
_BOUNDS = (0, 1, 2, 3, 4, *(2**power - less for power in range(3, 41) for less in (1, 0)))
_MOST_EXACT_VALUES = 64
_MOST_REMEMBERED = 2048
_MULTIPLES = (2, 4, 8, 32)
_LARGEST_CODE = 8
_CEILING = (False, True)


class Trait(NamedTuple):
    kind: int
    phrase: str
    opposite: str
    gradual: tuple[bool, bool] = (False, False)
    """Whether it, and its opposite, may hold only because types and sizes decide how tight the bound is."""


class Traits:
    """Numbers the traits as they are met, and gives a config's as the bits of an integer."""

    def __init__(self) -> None:
        self.bits: dict[Trait, int] = {}
        self._exact: dict[str, set[Any]] = {}
        self._sizes: set[str] = set()
        # Values can be as many as the cases, but the arguments that `_mask` gets are few.
        self._mask = cache(self._numbered)
        self._of_value = lru_cache(_MOST_REMEMBERED, typed=True)(self._value_mask)
        self._of_pairs = lru_cache(_MOST_REMEMBERED)(self._pairs_mask)

    def of(self, config: Mapping[str, Any]) -> int:
        mask = 0
        by_rank: dict[int, list[tuple[str, Any]]] = {}
        for name, value in config.items():
            if type(value) is list and is_exchanged(name):
                mask |= self._mask(_strides, name, 0 in value, value[-1:] == [1])
                continue
            if type(value) is list:
                value = tuple(value)
                by_rank.setdefault(len(value), []).append((name, value))
            mask |= self._of_value(name, value)
        for alike in by_rank.values():
            mask |= self._of_pairs(*alike)
        return mask

    def telling(self) -> dict[Trait, int]:
        """Their bits. A number that stays small, as `axis` does, is no size: its remainders say nothing."""
        codes = tuple(f"{name} not a multiple" for name in self._exact.keys() - self._sizes)
        return {trait: bit for trait, bit in self.bits.items() if not trait.phrase.startswith(codes)}

    def codes(self) -> Iterator[tuple[str, dict[int, int]]]:
        """Each number that stays small, with the bit of each of its values."""
        for name, values in self._exact.items():
            if name not in self._sizes and all(type(value) is int for value in values):
                yield name, {value: self.bits[next(_exactly(name, value))] for value in sorted(values)}

    def _numbered(self, make: Callable[..., Iterator[Trait]], *arguments: Any) -> int:
        return sum({1 << self.bits.setdefault(trait, len(self.bits)) for trait in make(*arguments)})

    def _value_mask(self, name: str, value: Any) -> int:
        if isinstance(value, bool):
            return self._mask(_flag, name) if value else 0
        exact = self._exact.setdefault(name, set())
        if len(exact) < _MOST_EXACT_VALUES:
            exact.add(value)
        mask = self._mask(_exactly, name, value) if value in exact else 0
        if isinstance(value, int):
            self._sizes |= {name} if value > _LARGEST_CODE else set()
            mask |= self._above(name, value, BOUND) | self._mask(_outline, name, 0, value < 0, False, False)
            return mask | self._mask(_remainders, name, value % _MULTIPLES[-1])
        return mask | self._sizes_mask(name, value) if _are_sizes(value) else mask

    def _above(self, subject: str, value: int, kind: int) -> int:
        return self._mask(_bounds, subject, bisect_left(_BOUNDS, value), kind)

    def _sizes_mask(self, name: str, sizes: tuple[int, ...]) -> int:
        least, most = min(sizes), max(sizes)
        mask = self._mask(_outline, name, len(sizes), least < 0, 0 in sizes, least != most)
        mask |= self._mask(_largest_size, name, bisect_left(_BOUNDS, most))
        mask |= self._above(f"{name} elements", math.prod(sizes), PART)
        if len(sizes) > 2:
            mask |= self._above(f"{name}[0] x {name}[1]", sizes[0] * sizes[1], EXACT)
        for position in (*range(min(len(sizes) - 1, 2)), -1):
            part, size = f"{name}[{position}]", sizes[position]
            mask |= self._above(part, size, PART) | self._mask(_remainders, part, size % _MULTIPLES[-1])
        return mask

    def _pairs_mask(self, *alike: tuple[str, Any]) -> int:
        mask = 0
        for (name, ours), (other, theirs) in combinations([pair for pair in alike if _are_sizes(pair[1])], 2):
            mask |= self._mask(
                _relations, other, name, any(map(gt, theirs, ours)), any(map(lt, theirs, ours))
            )
        return mask


def _strides(name: str, broadcasts: bool, is_dense_last: bool) -> Iterator[Trait]:
    """Strides are no sizes, and the axis's other values are words."""
    yield Trait(RANK, f"{name} given as strides", f"{name} not given as strides")
    if broadcasts:
        yield Trait(RELATION, f"{name} with a stride of 0", f"{name} with no stride of 0")
    if not is_dense_last:
        yield Trait(RELATION, f"{name} with a last stride not 1", f"{name} named, or with a last stride of 1")


def _are_sizes(value: Any) -> bool:
    return isinstance(value, tuple) and set(map(type, value)) == {int}


def _flag(name: str) -> Iterator[Trait]:
    yield Trait(WORD, f"{name} true", f"{name} false")


def _exactly(name: str, value: Any) -> Iterator[Trait]:
    text = axis_value(value)
    if isinstance(value, str) and name in _SELF_EXPLAINING:
        yield Trait(BARE_WORD, text, f"{name} not {text}", (name == "dtype", name == "dtype"))
        if value in ("float16", "bfloat16"):
            yield Trait(BARE_WORD, "16-bit floats", "dtype not a 16-bit float", (True, True))
    else:
        yield Trait(WORD if isinstance(value, str | None) else EXACT, f"{name} {text}", f"{name} not {text}")


def _bounds(subject: str, passed: int, kind: int) -> Iterator[Trait]:
    for bound in _BOUNDS[:passed]:
        low = kind == BOUND and bound <= 1
        yield Trait(
            LOW_BOUND if low else kind, f"{subject} above {bound}", f"{subject} at most {bound}", _CEILING
        )


def _largest_size(name: str, passed: int) -> Iterator[Trait]:
    for trait in _bounds(name, passed, BOUND):
        above = trait.phrase.removeprefix(name)
        spelled_out = Trait(BOUND, f"{name} with a size{above}", f"{name} with no size{above}", _CEILING)
        yield trait if trait.kind == LOW_BOUND else spelled_out


def _outline(name: str, rank: int, negative: bool, zero: bool, unequal: bool) -> Iterator[Trait]:
    if rank:
        yield Trait(RANK, f"{name} of rank {rank}", f"{name} not of rank {rank}")
    if negative:
        yield Trait(LOW_BOUND, f"{name} below 0", f"{name} not below 0")
    if zero:
        yield Trait(BOUND, f"{name} with a 0", f"{name} with no 0")
    if unequal:
        yield Trait(RELATION, f"{name} sizes unequal", f"{name} sizes equal")


def _remainders(part: str, remainder: int) -> Iterator[Trait]:
    for multiple in _MULTIPLES:
        if remainder % multiple:
            yield Trait(PART, f"{part} not a multiple of {multiple}", f"{part} a multiple of {multiple}")


def _relations(name: str, other: str, above: bool, below: bool) -> Iterator[Trait]:
    if above or below:
        yield Trait(RELATION, f"{name} unlike {other}", f"{name} equal to {other}")
    if above:
        yield Trait(RELATION, f"{name} above {other}", f"{name} at most {other}")
    if below:
        yield Trait(RELATION, f"{name} below {other}", f"{name} at least {other}")
