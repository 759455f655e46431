"""Covering arrays: few cases that between them meet every runnable combination of T axis values.

Greedy, one case at a time: start from a combination that is still missing, and choose the other axes'
values to meet as many more as possible.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from random import Random

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.space.completing import Combination, Completer, Met, Point, overlay, pick
from kernsweep.harness.space.space import Space
from kernsweep.harness.space.tightening import tighten

MAX_CASES = 250_000
MAX_COMBINATIONS = 5_000_000

_EFFORT = 200_000
"""Sets how many candidates are tried for each case: several in a small array, one in a large one."""
_MOST_TIGHTENED = 8000
"""Cases times groups of axes. A larger array gains too little from tightening for the time it takes."""


def cover(space: Space, strength: int) -> tuple[list[int], list[str]]:
    """The indices of the cover, rising, and notes on it for the user."""
    varying = [dimension for dimension, size in enumerate(space.shape) if size > 1]
    fewest = math.prod(sorted(space.shape)[-strength:])
    groups = [group for size in range(strength, 0, -1) for group in itertools.combinations(varying, size)]
    combinations = sum(math.prod(space.shape[d] for d in group) for group in groups)
    if fewest > MAX_CASES or combinations > MAX_COMBINATIONS:
        raise UsageError(
            f"--cover {strength} would need {fewest} cases or more for {combinations} combinations, and the "
            f"limits are {MAX_CASES} and {MAX_COMBINATIONS}; pin or shorten the longest axes, or use --sample"
        )
    completer = Completer(space)
    candidates = min(max(_EFFORT // (fewest * (len(groups) + 10) * strength**2), 1), 8)
    points, unmet = _build(completer, groups, candidates, Random(0))
    if len(points) * len(groups) <= _MOST_TIGHTENED:
        points = tighten(points, fewest, strength, completer)
    unsettled = [combination for combination in completer.unsettled if unmet.has(combination)]
    notes = [_unsettled_note(space, unsettled)] if unsettled else []
    # Where nothing can run, the first case is there to say why.
    return sorted({space.index(point) for point in points}) or [0], notes


def _unsettled_note(space: Space, unsettled: list[Combination]) -> str:
    example = min(unsettled, key=lambda combination: (len(combination), combination))
    words = ", ".join(space.describe_position(*pair) for pair in example) or "any values"
    return (
        f"--cover searched in vain for a runnable case of {len(unsettled)} "
        f"combination{'s' * (len(unsettled) > 1)}, such as {words}"
    )


class _Group:
    """A byte for each combination of some dimensions' positions: 1 while it is missing."""

    def __init__(self, dimensions: Sequence[int], shape: Sequence[int]) -> None:
        sizes = [shape[dimension] for dimension in dimensions]
        self.strides = [(d, math.prod(sizes[n + 1 :])) for n, d in enumerate(dimensions)]
        self.missing = bytearray(b"\1") * math.prod(sizes)
        self.count = len(self.missing)

    def offset(self, met: Met) -> int | None:
        offset = 0
        for dimension, stride in self.strides:
            position = met[dimension]
            if position is None:
                return None
            offset += position * stride
        return offset

    def combination(self, offset: int) -> Combination:
        pairs = []
        for dimension, stride in self.strides:
            position, offset = divmod(offset, stride)
            pairs.append((dimension, position))
        return tuple(pairs)

    def set(self, offset: int, missing: bool) -> None:
        self.count += missing - self.missing[offset]
        self.missing[offset] = missing


class _Table:
    """The combinations that are still missing."""

    def __init__(self, groups: Sequence[tuple[int, ...]], shape: Sequence[int]) -> None:
        self.shape = shape
        self.groups = {dimensions: _Group(dimensions, shape) for dimensions in groups}
        self._lines: list[list[tuple[_Group, int, list[tuple[int, int]]]]] = [[] for _ in shape]
        for group in self.groups.values():
            for dimension, stride in group.strides:
                others = [pair for pair in group.strides if pair[0] != dimension]
                self._lines[dimension].append((group, stride, others))

    def count(self) -> int:
        return sum(group.count for group in self.groups.values())

    def has(self, combination: Combination) -> bool:
        if not combination:
            return all(group.count == len(group.missing) for group in self.groups.values())
        group = self.groups[tuple(dimension for dimension, _ in combination)]
        return bool(group.missing[group.offset(overlay((0,) * len(self.shape), combination)) or 0])

    def newly_met(self, met: Met | None) -> Iterator[tuple[_Group, int]]:
        for group in self.groups.values() if met else ():
            if group.count and (offset := group.offset(met or ())) is not None and group.missing[offset]:
                yield group, offset

    def gain(self, met: Met | None) -> int:
        return sum(1 for _ in self.newly_met(met))

    def strike(self, met: Met | None) -> None:
        for group, offset in self.newly_met(met):
            group.set(offset, False)

    def gains_along(self, dimension: int, positions: Sequence[int | None]) -> list[int]:
        """For each position along `dimension`, how many missing combinations it makes with `positions`."""
        size = self.shape[dimension]
        lines = []
        for group, stride, others in self._lines[dimension]:
            if not group.count:
                continue
            start = 0
            for other, other_stride in others:
                position = positions[other]
                if position is None:
                    break
                start += position * other_stride
            else:
                lines.append(group.missing[start : start + size * stride : stride])
        return list(map(sum, zip(*lines, strict=True))) if lines else [0] * size


def _build(
    completer: Completer, groups: Sequence[tuple[int, ...]], candidates: int, random: Random
) -> tuple[list[Point], _Table]:
    """A covering array, and the combinations that it found no case for."""
    table = _Table(groups, completer.space.shape)
    completer.strict = True
    points = _cover_missing(table, completer, candidates, random)
    if completer.saw_value_set_aside:
        # What no config keeps is still asked for once, since the op may only have spelt it another way.
        completer.strict = False
        for point in points:
            table.strike(completer.met(point))
        points += _cover_missing(table, completer, candidates, random)
    return points, table


def _cover_missing(table: _Table, completer: Completer, candidates: int, random: Random) -> list[Point]:
    points, impossible = [], []
    while table.count():
        group = max(table.groups.values(), key=lambda group: group.count)
        found = []
        for _ in range(candidates):
            offset = group.missing.find(1, pick(random, len(group.missing)))
            offset = group.missing.find(1) if offset < 0 else offset
            point = _case_around(group.combination(offset), table, completer, random)
            if point is None:
                group.set(offset, False)
                impossible.append((group, offset))
                break
            found.append(point)
        if found:
            points.append(max(found, key=lambda point: table.gain(completer.met(point))))
            table.strike(completer.met(points[-1]))
    for group, offset in impossible:
        group.set(offset, True)
    for point in points if impossible else ():
        table.strike(completer.met(point))
    return points


def _case_around(seed: Combination, table: _Table, completer: Completer, random: Random) -> Point | None:
    if completer.is_known_impossible(seed):
        return None
    fixed = dict(seed)
    positions = [fixed.get(d, None if size > 1 else 0) for d, size in enumerate(table.shape)]
    free = sorted((d for d, at in enumerate(positions) if at is None), key=lambda _: random.random())
    for dimension in free * 3 if len(free) > 1 else free:
        gains = table.gains_along(dimension, positions)
        most = max(gains)
        best = [position for position, gain in enumerate(gains) if gain == most]
        positions[dimension] = best[pick(random, len(best))]
    ideal = tuple(position or 0 for position in positions)
    if completer.met(ideal) == ideal:
        return ideal
    start = ideal if completer.meets(ideal, seed) else completer.complete(seed)
    return None if start is None else _improve(start, seed, free, table, completer)


def _improve(point: Point, seed: Combination, free: list[int], table: _Table, completer: Completer) -> Point:
    """Changes one axis at a time for the better, while the case still runs."""
    gain = table.gain(completer.met(point))
    for dimension in free * 2:
        gains = table.gains_along(dimension, point)
        for position in sorted(range(len(gains)), key=gains.__getitem__, reverse=True)[:4]:
            other = overlay(point, ((dimension, position),))
            if other != point and gains[position] and completer.meets(other, seed):
                other_gain = table.gain(completer.met(other))
                if other_gain > gain:
                    point, gain = other, other_gain
                    break
    return point
