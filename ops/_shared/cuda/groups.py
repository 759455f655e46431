"""The host's half of groups.cuh: shares out a block so that its threads read neighbouring elements."""

import math
import struct
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import kernsweep as ks

Dims = tuple[int, ...]

_MOST_DIMENSIONS, _OPERANDS, _MOST_THREADS, _WARP = 8, 5, 512, 32
_USUAL_THREADS = 128
_ELEMENTS_A_THREAD = 8
# The kernels loop, so any number of blocks covers any size.
_MOST_BLOCKS = 2**16


class _Dimension(NamedTuple):
    size: int
    strides: Dims


def strides_of(array: Any) -> Dims:
    return tuple(stride // array.itemsize for stride in array.strides)


def spread_over(shape: Dims, dims: Sequence[int]) -> Dims:
    """The strides that a contiguous tensor with only `dims` has when it is broadcast to `shape`."""
    return tuple(
        math.prod(shape[later] for later in dims if later > dim) if dim in dims else 0
        for dim in range(len(shape))
    )


def launch(
    source: ks.CudaSource, kernel: str, shape: Dims, reduced: Dims, strides: tuple[Dims, ...], *arguments: Any
) -> None:
    """Runs a kernel whose first parameter is a `Grouping`. `strides` are the operands', an input first."""
    blocks, threads, grouping = _plan(shape, reduced, strides)
    if blocks:
        source.launch(kernel, blocks, threads, grouping, *arguments)


@lru_cache(maxsize=256)
def _plan(shape: Dims, reduced: Dims, strides: tuple[Dims, ...]) -> tuple[int, int, bytes]:
    unused = (0,) * (_OPERANDS - len(strides))
    every = [_Dimension(size, (*own, *unused)) for size, *own in zip(shape, *strides, strict=True)]
    groups = _merged([one for dim, one in enumerate(every) if dim not in reduced])
    members = _merged([every[dim] for dim in reduced])
    group_count, member_count = _count(groups), _count(members)
    busy_lanes = _power_of_two(member_count / _ELEMENTS_A_THREAD)
    if members and (not groups or _distance(members[0]) < _distance(groups[0])):
        member_lanes = min(max(busy_lanes, min(_power_of_two(member_count), _WARP)), _MOST_THREADS)
        group_lanes = _filling(member_lanes, group_count)
        steps = member_lanes, 1
    else:
        across = min(_power_of_two(group_count), _WARP)
        member_lanes = min(busy_lanes, _MOST_THREADS // across)
        group_lanes = max(across, _filling(member_lanes, group_count))
        steps = 1, group_lanes
    grouping = _packed(groups, group_lanes, steps[0]) + _packed(members, member_lanes, steps[1])
    return min(-(-group_count // group_lanes), _MOST_BLOCKS), group_lanes * member_lanes, grouping


def _filling(member_lanes: int, group_count: int) -> int:
    """How many groups make a block of the usual size, if there are so many, and whole warps in any case."""
    return max(min(_USUAL_THREADS // member_lanes, _power_of_two(group_count)), _WARP // member_lanes, 1)


def _distance(dimension: _Dimension) -> float:
    return abs(dimension.strides[0]) or math.inf


def _merged(dimensions: list[_Dimension]) -> list[_Dimension]:
    """Innermost first, with those that every operand lays end to end made one."""
    merged: list[_Dimension] = []
    for one in sorted((one for one in dimensions if one.size != 1), key=_distance):
        if merged and one.strides == tuple(stride * merged[-1].size for stride in merged[-1].strides):
            merged[-1] = _Dimension(merged[-1].size * one.size, merged[-1].strides)
        else:
            merged.append(one)
    return merged


def _count(dimensions: list[_Dimension]) -> int:
    return math.prod(one.size for one in dimensions)


def _power_of_two(at_least: float) -> int:
    return 1 << max(math.ceil(at_least) - 1, 0).bit_length()


def _packed(dimensions: list[_Dimension], lanes: int, lane_step: int) -> bytes:
    padded = dimensions + [_Dimension(1, (0,) * _OPERANDS)] * (_MOST_DIMENSIONS - len(dimensions))
    fields = [_count(dimensions), len(dimensions), lanes, lane_step, *(one.size for one in padded)]
    fields += [stride for one in padded for stride in one.strides]
    return struct.pack(f"{len(fields)}q", *fields)
