"""Which cases of a space a run takes: one index, or a cover, then a window, a sample and a shard of that."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.model.case import Case
from kernsweep.harness.model.settings import Selection
from kernsweep.harness.space.draws import draw
from kernsweep.harness.space.sharding import MOST_WEIGHED, check_shard, dealt_shard, weighed_shard
from kernsweep.harness.space.space import Space


@dataclass(frozen=True)
class Selected:
    """The cases in index order, made as they are asked for. It can be walked more than once."""

    count: int
    total_before_shard: int
    case_at: Callable[[int], Case]
    notes: Sequence[str] = ()
    """What the user should know of this selection, as sentences."""

    def __iter__(self) -> Iterator[Case]:
        return map(self.case_at, range(self.count))


class _Indices(NamedTuple):
    """Rising indices of the space, too many to list."""

    size: int
    at: Callable[[int], int]


def select(space: Space) -> Selected:
    asked = space.selection
    _check(asked)
    each = space.per_case
    if asked.index is not None or not space.is_sweep:
        count, first = each if space.is_sweep else space.per_point, (asked.index or 0) * each
        cases = [space.case(first + number) for number in range(count)]
        return Selected(count, count, cases.__getitem__)
    start = asked.start * each
    end = space.size if asked.end is None or asked.end < 0 else min(asked.end * each, space.size)
    indices = _Indices(max(end - start, 0) // each, lambda position: start + position * each)
    notes: Sequence[str] = ()
    if asked.cover is not None:
        from kernsweep.harness.space.covering import cover

        covering, notes = cover(space, asked.cover)
        inside = [index for index in covering if start <= index < end]
        # A cover chooses the parameters too. Otherwise each case that is selected meets them all.
        indices, each = _Indices(len(inside), inside.__getitem__), 1
    if asked.sample is not None and asked.sample < indices.size:
        indices = _sample(indices, asked.sample, asked.seed)
    mine = _shard(space, indices, *asked.shard) if asked.shard and asked.shard[1] > 1 else indices
    return Selected(
        mine.size * each,
        indices.size * each,
        lambda at: space.swept_case(mine.at(at // each) + at % each),
        notes,
    )


def _check(asked: Selection) -> None:
    if asked.start < 0:
        raise UsageError(f"--config-iter-start is {asked.start}; use 0 or more")
    if asked.batch_factor < 0:
        raise UsageError(f"--batch-factor is {asked.batch_factor}; use 0 or more")
    if asked.cover not in (None, 2, 3):
        raise UsageError(f"--cover is {asked.cover}; use 2 or 3")
    if asked.sample is not None and asked.sample < 1:
        raise UsageError(f"--sample is {asked.sample}; use 1 or more")
    if asked.shard:
        check_shard(*asked.shard)


def _sample(indices: _Indices, count: int, seed: int) -> _Indices:
    """One from each of `count` equal stretches: spread over the slow axes, in order, and in no memory."""
    shift = draw(count, "stretches", seed)

    def at(number: int) -> int:
        low, high = ((edge * indices.size + shift) // count for edge in (number, number + 1))
        return indices.at(low + draw(high - low, "sample", seed, number))

    return _Indices(count, at)


def _shard(space: Space, indices: _Indices, shard: int, shards: int) -> _Indices:
    if indices.size > MOST_WEIGHED:
        count, position = dealt_shard(indices.size, shard - 1, shards)
        return _Indices(count, lambda number: indices.at(position(number)))

    def work_at(position: int) -> float | None:
        case = space.swept_case(indices.at(position))
        return None if case.skip_reason else space.op.work(case.config)

    positions = weighed_shard(work_at, indices.size, shard - 1, shards)
    return _Indices(len(positions), lambda number: indices.at(positions[number]))
