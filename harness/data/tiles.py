"""Cuts a step into tiles that can be computed and compared apart, and picks some of a huge one."""

import hashlib
import itertools
import math
import random
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from kernsweep.harness.base.errors import BadOp
from kernsweep.harness.model.op import Op, Step
from kernsweep.harness.model.tensors import TensorSpec

Region = tuple[slice, ...]
Tile = Mapping[str, Region]
"""Each tensor's part of a tile. A tensor that is left out is needed whole."""
Dims = Mapping[str, Sequence[int | None]]

# Small enough to stay in a core's cache, large enough that Python's share of the time is slight.
TILE_ELEMENTS = 2**19
_TILE_WORK = 2**23
_TILES_FOR_ALL_CORES = 48
_SAMPLED_TILES = 24
# A core computes a small tile while the GPU judges a layer. An op's own tiles may all have to be listed.
_SMALL_ELEMENTS, _SMALL_WORK, _SMALL_OWN_ELEMENTS = 2**12, 2**16, 2**16
_WRAP_POINTS = (2**31, 2**32)

WHOLE: Tile = {}


def region_shape(shape: tuple[int, ...], region: Region | None) -> tuple[int, ...]:
    return shape if region is None else tuple(part.stop - part.start for part in region)


def cut(sizes: Sequence[int], pieces: float) -> list[Region]:
    """About `pieces` boxes that cover `sizes`, each as whole along the last dimensions as it can be."""
    starts = _starts(sizes, pieces)
    return [_box(sizes, starts, corner) for corner in itertools.product(*starts)]


def _starts(sizes: Sequence[int], pieces: float) -> list[range]:
    room, starts = max(1, int(math.prod(sizes) / max(pieces, 1))), []
    for size in reversed(sizes):
        starts.append(range(0, max(size, 1), math.ceil(size / math.ceil(size / room)) if size else 1))
        room = max(1, room // max(size, 1))
    return starts[::-1]


def _box(sizes: Sequence[int], starts: Sequence[range], corner: Sequence[int]) -> Region:
    return tuple(
        slice(at, min(at + own.step, size)) for size, own, at in zip(sizes, starts, corner, strict=True)
    )


def has_some(tile: Tile, name: str) -> bool:
    """False if it has an empty region of that tensor. One with no dimensions is marked by `()`."""
    region = tile.get(name)
    return region is None or (bool(region) and all(part.start < part.stop for part in region))


def overlap(one: Tile, other: Tile, name: str) -> bool:
    """Whether they share an element of that tensor."""
    regions = [region for tile in (one, other) if (region := tile.get(name)) is not None]
    dims = zip(*regions, strict=True)
    return all(max(part.start for part in parts) < min(part.stop for part in parts) for parts in dims)


def tiles_of(
    op: Op,
    config: Any,
    step: Step,
    specs: Mapping[str, TensorSpec],
    sample_seed: int | None,
    inputs: Any = None,
) -> list[Tile]:
    """The step's tiles, or with a seed a sample of them. They never depend on the machine."""
    pieces = max(max(spec.size for spec in specs.values()) / TILE_ELEMENTS, op.work(config) / _TILE_WORK)
    # Each tile makes its thread queue for the GIL a dozen times, which tells once there are many.
    tiles = split(op, config, step, specs, inputs, min(pieces, max(pieces / 2, _TILES_FOR_ALL_CORES)))
    return (
        _sample(tiles, specs, sample_seed)
        if sample_seed is not None and len(tiles) > _SAMPLED_TILES
        else tiles
    )


def split(
    op: Op, config: Any, step: Step, specs: Mapping[str, TensorSpec], inputs: Any, pieces: float
) -> list[Tile]:
    """Into about that many tiles."""
    if pieces <= 1:
        return [WHOLE]
    own = op.split_into_tiles(config, step, inputs, math.ceil(pieces))
    if own is None:
        dims, sizes = _problems(op.independent_dims(config, step), specs)
        boxes = cut(sizes, pieces)
        tiles = [_tile(dims, specs, box) for box in boxes] if len(boxes) > 1 else [WHOLE]
    else:
        tiles = [_own_tile(tile, specs) for tile in own]
    for name in op.outputs_for(config, step):
        if name in specs and not _cover_once([tile.get(name) for tile in tiles], specs[name].shape):
            raise BadOp(f"the tiles of {op.name}.{step.name} must hold each element of {name} exactly once")
    return tiles


def small_tile(
    op: Op, config: Any, step: Step, specs: Mapping[str, TensorSpec], inputs: Any, seed: str
) -> Tile:
    """One that is drawn without listing the others. It may hold nothing of some outputs."""
    pieces = max(max(spec.size for spec in specs.values()) / _SMALL_ELEMENTS, op.work(config) / _SMALL_WORK)
    if pieces <= 1:
        return WHOLE
    draw, (dims, sizes) = random.Random(seed), _problems(op.sample_dims(config, step), specs)
    if not dims:
        own = op.split_into_tiles(
            config, step, inputs, math.ceil(pieces * _SMALL_ELEMENTS / _SMALL_OWN_ELEMENTS)
        )
        return _own_tile(draw.choice(own), specs) if own else WHOLE
    starts = _starts(sizes, pieces)
    left_out = [name for name in step.outputs if name in specs and name not in dims]
    nothing = {name: (slice(0, 0),) * len(specs[name].shape) for name in left_out}
    return {**nothing, **_tile(dims, specs, _box(sizes, starts, [*map(draw.choice, starts)]))}


def largest_tile(tiles: Sequence[Tile], step: Step, specs: Mapping[str, TensorSpec]) -> Tile:
    return max(tiles, key=lambda tile: tile_bytes(tile, step, specs))


def tile_bytes(tile: Tile, step: Step, specs: Mapping[str, TensorSpec]) -> int:
    """About what judging it takes: float64 for each input, and for an output its value, bound and so on."""
    sizes = {name: math.prod(region_shape(spec.shape, tile.get(name))) for name, spec in specs.items()}
    return sum(8 * size * (4 if name in step.outputs else 1) for name, size in sizes.items())


def _problems(dims: Dims, specs: Mapping[str, TensorSpec]) -> tuple[Dims, list[int]]:
    """The tensors that are cut, and the size of each independent dimension."""
    dims = {name: own for name, own in dims.items() if name in specs and any(dim is not None for dim in own)}
    sizes: dict[int, int] = {}
    for name, own in dims.items():
        sizes |= {at: specs[name].shape[dim] for at, dim in enumerate(own) if dim is not None}
    return dims, [sizes[at] for at in sorted(sizes)]


def _tile(dims: Dims, specs: Mapping[str, TensorSpec], box: Region) -> Tile:
    return {name: _region(specs[name].shape, own, box) for name, own in dims.items()}


def _own_tile(tile: Tile, specs: Mapping[str, TensorSpec]) -> Tile:
    return {name: _in_full(tile[name], specs[name]) for name in tile if name in specs and specs[name].shape}


def _region(shape: tuple[int, ...], dims: Sequence[int | None], box: Region) -> Region:
    parts = dict(zip(dims, box, strict=True))
    return tuple(parts.get(dim, slice(0, size)) for dim, size in enumerate(shape))


def _in_full(region: Region | slice, spec: TensorSpec) -> Region:
    """With a start and a stop for every dimension."""
    parts = region if isinstance(region, tuple) else (region,)
    if len(parts) > len(spec.shape) or not all(isinstance(p, slice) and p.step in (None, 1) for p in parts):
        raise BadOp(f"a tile has {region!r} for a tensor of shape {spec.shape}; use slices with no step")
    pairs = zip((*parts, *[slice(None)] * len(spec.shape)), spec.shape, strict=False)
    ends = [part.indices(size)[:2] for part, size in pairs]
    return tuple(slice(start, max(start, stop)) for start, stop in ends)


def _cover_once(regions: Sequence[Region | None], shape: tuple[int, ...]) -> bool:
    """With a random weight on every element, the boxes' weights add up to the whole's only if they do."""

    def weight(region: Region | None) -> int:
        parts = region or [slice(0, size) for size in shape]
        return math.prod(
            _weight_before(dim, at.stop) - _weight_before(dim, at.start) for dim, at in enumerate(parts)
        )

    return sum(map(weight, regions)) == weight(None)


@lru_cache(maxsize=2**14)
def _weight_before(dim: int, place: int) -> int:
    return int.from_bytes(hashlib.blake2b(f"{dim} {place}".encode(), digest_size=8).digest())


def _sample(tiles: list[Tile], specs: Mapping[str, TensorSpec], seed: int) -> list[Tile]:
    """Both ends, both sides of each point where a 32-bit offset wraps, and seeded others."""
    chosen = {0, len(tiles) - 1, *random.Random(seed).sample(range(len(tiles)), _SAMPLED_TILES)}
    places = {(name, coordinates) for name in tiles[0] for coordinates in _near_wrap_points(specs[name])}
    for number, tile in enumerate(tiles):
        for name, place in places:
            if all(part.start <= at < part.stop for at, part in zip(place, tile.get(name, ()), strict=False)):
                chosen.add(number)
    return [tiles[number] for number in sorted(chosen)]


def _near_wrap_points(spec: TensorSpec) -> list[tuple[int, ...]]:
    points = {
        point // unit - back for point in _WRAP_POINTS for unit in (1, spec.dtype.itemsize) for back in (0, 1)
    }
    row_major = [math.prod(spec.shape[dim + 1 :]) for dim in range(len(spec.shape))]
    return [
        coordinates_at(point, spec.shape, strides)
        for strides, end in ((spec.strides, spec.span), (row_major, spec.size))
        for point in points
        if point < end
    ]


def coordinates_at(offset: int, shape: Sequence[int], strides: Sequence[int]) -> tuple[int, ...]:
    """The element that lies `offset` elements into memory, or the last one before that place."""
    coordinates = [0] * len(shape)
    for dim in sorted(range(len(shape)), key=lambda dim: -strides[dim]):
        if strides[dim]:
            coordinates[dim] = min(offset // strides[dim], shape[dim] - 1)
            offset -= coordinates[dim] * strides[dim]
    return tuple(coordinates)
