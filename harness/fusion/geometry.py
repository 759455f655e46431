"""How a fused kernel's threads go through its elements."""

import math
from functools import lru_cache
from typing import NamedTuple

from kernsweep.harness.fusion.nodes import Shape, strides_as

THREADS = 256
SPECIALISED_FROM = 2**21
"""A smaller launch is told its types and strides when it runs, so that few kernels need compiling."""

_WARP, _ENOUGH_BLOCKS = 32, 2048
_ELEMENTS_A_LANE, _FEWEST_A_LANE = 64, 16
_USUAL_KEPT_RANK, _USUAL_REDUCED_RANK = 3, 2

Walk = tuple[int | None, ...]
"""A view's strides along the kept dimensions and then the reduced ones; None where a word gives it."""


class Geometry(NamedTuple):
    """Each kept element has some lanes of a block, which share out its reduced ones."""

    ranks: tuple[int, int]
    walks: tuple[Walk, ...]
    walk_of_view: tuple[int, ...]
    words: tuple[int, ...]
    """Kept and reduced elements, lanes, threads between lanes, the sizes, and each walk's strides."""
    blocks: int
    splits: int
    """Blocks that share each reduction. Past one, their results need reducing in turn."""


@lru_cache(maxsize=4096)
def geometry_of(shape: Shape, reduced: Shape | None, views: tuple[tuple[Shape, Shape], ...]) -> Geometry:
    """`views` has the shape and strides of all that is read or written."""
    strides = [strides_as(view, shape) for view in views]
    widest = max(strides, key=lambda own: math.prod(n for n, step in zip(shape, own, strict=True) if step))
    order = sorted((dim for dim, size in enumerate(shape) if size != 1), key=lambda dim: -abs(widest[dim]))
    is_specialised = math.prod(shape) >= SPECIALISED_FROM
    kept_dims, reduced_dims = (
        _merged([dim for dim in order if (dim in (reduced or ())) == is_reduced], shape, strides, rank)
        for is_reduced, rank in (
            (False, 1 if is_specialised else _USUAL_KEPT_RANK),
            (True, 0 if reduced is None else 1 if is_specialised else _USUAL_REDUCED_RANK),
        )
    )
    sizes, *steps = zip(*kept_dims, *reduced_dims, strict=True)
    distinct = list(dict.fromkeys(steps)) if is_specialised else steps
    kept, length = (math.prod(dim[0] for dim in dims) for dims in (kept_dims, reduced_dims))
    along_memory = bool(order) and order[-1] in (reduced or ())
    lanes = _lanes(kept, length, along_memory)
    blocks = math.ceil(kept * lanes / THREADS)
    return Geometry(
        (len(kept_dims), len(reduced_dims)),
        tuple(tuple(n if is_specialised and n in (0, 1) else None for n in own) for own in distinct),
        tuple(map(distinct.index, steps) if is_specialised else range(len(steps))),
        (kept, length, lanes, 1 if along_memory else THREADS // lanes, *sizes, *sum(distinct, ())),
        blocks,
        max(min(_ENOUGH_BLOCKS // max(blocks, 1), length // (lanes * _FEWEST_A_LANE)), 1),
    )


def _merged(dims: list[int], shape: Shape, strides: list[Shape], rank: int) -> list[Shape]:
    """Each dimension's size and strides, joined with its neighbour where it can be, at least `rank` long."""
    found: list[Shape] = []
    for dim in dims:
        size, own = shape[dim], [view[dim] for view in strides]
        if found and list(found[-1][1:]) == [size * step for step in own]:
            size *= found.pop()[0]
        found.append((size, *own))
    return [(1, *[0] * len(strides))] * (rank - len(found)) + found


def _lanes(kept: int, length: int, along_memory: bool) -> int:
    """A warp reads neighbours in memory, whether those are kept or reduced."""
    if along_memory:
        return min(max(_power_of_two(length // _ELEMENTS_A_LANE), min(_power_of_two(length), _WARP)), THREADS)
    return min(THREADS // min(_power_of_two(kept), _WARP), _power_of_two(length // _FEWEST_A_LANE))


def _power_of_two(least: int) -> int:
    return 1 << max(least - 1, 0).bit_length()
