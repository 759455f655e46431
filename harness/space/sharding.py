"""Splits a list of cases into shards of about equal cost. Every shard works out the same split alone."""

import heapq
from collections.abc import Callable

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.space.draws import draw

MOST_WEIGHED = 30_000
"""Longer lists are dealt out unseen: weighing would delay the start, and chance evens out so many cases."""

FIXED_COST = 100_000
"""What a case costs however small it is, in the units of `Op.work`."""


def check_shard(shard: int, shards: int) -> None:
    """As the user gives it, counted from 1."""
    if not 1 <= shard <= shards:
        raise UsageError(f"--shard is {shard}/{shards}; use K/N with K from 1 to N")


def weighed_shard(work_at: Callable[[int], float | None], count: int, shard: int, shards: int) -> list[int]:
    """The positions in `shard`, counted from 0. `work_at` gives None for a skipped case."""
    works = [work_at(position) for position in range(count)]
    heaviest_first = sorted((-work, position) for position, work in enumerate(works) if work is not None)
    loads: list[tuple[float, int]] = [(0, number) for number in range(min(shards, count))]
    owners = {}
    for negated_work, position in heaviest_first:
        load, owners[position] = loads[0]
        heapq.heapreplace(loads, (load - negated_work + FIXED_COST, owners[position]))
    # Skips follow the cases that run, so that each shard has the whole's share and none has only skips.
    followed = sorted(owners.values()) or range(min(shards, count))
    skipped = [position for position, work in enumerate(works) if work is None]
    for number, position in enumerate(skipped):
        owners[position] = followed[number * len(followed) // len(skipped)]
    return [position for position in range(count) if owners[position] == shard]


def dealt_shard(count: int, shard: int, shards: int) -> tuple[int, Callable[[int], int]]:
    """How many positions `shard` has, and a function that gives the Nth.

    Each round of `shards` positions starts at a random shard, or one would get all of the last axis's
    first value.
    """

    def position(round: int) -> int:
        return round * shards + (shard + draw(shards, "shard", round)) % shards

    rounds = count // shards
    return rounds + (position(rounds) < count), position
