"""Where a tensor's values come from. Each source gives any region of them in float64."""

import math
from collections.abc import Callable, Iterator, Mapping

import numpy as np
import xxhash

from kernsweep.harness.base.errors import BadOp
from kernsweep.harness.data.generate import Recipe, generate
from kernsweep.harness.data.tiles import TILE_ELEMENTS, Region, Tile, cut, has_some, region_shape
from kernsweep.harness.data.widening import bits_of, narrow, widen
from kernsweep.harness.model.tensors import TensorSpec


class Source:
    _whole: np.ndarray | None = None
    fetch: Callable[[Region | None], np.ndarray]
    """The region in the tensor's own type."""

    def read(self, region: Region | None) -> np.ndarray:
        if region is not None:
            return self._make(region)
        if self._whole is None:
            self._whole = self._make(None)
        return self._whole

    def _make(self, region: Region | None) -> np.ndarray:
        raise NotImplementedError

    def fingerprint(self, region: Region | None) -> str:
        """Equal only for equal values, and cheaper than reading them."""
        raise NotImplementedError

    def index_range(self) -> tuple[int, int] | None:
        """Of integers that may be indices: the least and the greatest."""
        raise NotImplementedError


class Filled(Source):
    def __init__(self, spec: TensorSpec, recipe: Recipe) -> None:
        self.spec, self.recipe = spec, recipe

    def fetch(self, region: Region | None) -> np.ndarray:
        return narrow(self.read(region), self.spec.dtype)

    def index_range(self) -> tuple[int, int] | None:
        # Narrower ones are quantised data, for which the type's largest value is the better guard.
        return self.recipe.ends() if self.spec.dtype.itemsize >= 4 else None

    def _make(self, region: Region | None) -> np.ndarray:
        shape, stored = self.spec.shape, self.spec.stored_shape
        if stored == shape:
            return generate(self.recipe, shape, region)
        inner = region and tuple(
            slice(0, 1) if n == 1 else part for n, part in zip(stored, region, strict=True)
        )
        return np.broadcast_to(generate(self.recipe, stored, inner), region_shape(shape, region)).copy()

    def fingerprint(self, region: Region | None) -> str:
        patterns = xxhash.xxh3_64_hexdigest(self.recipe.patterns.data)
        return f"{self.recipe.key} {self.recipe.run} {patterns} {self.spec.stored_shape} {region}"


class Stored(Source):
    """Values that exist already, in the tensor's own type: a kernel's output, or a file."""

    def __init__(self, fetch: Callable[[Region | None], np.ndarray], buffer: object = None) -> None:
        self.fetch, self.buffer = fetch, buffer

    @classmethod
    def of(cls, array: np.ndarray, buffer: object = None) -> "Stored":
        return cls(lambda region: array if region is None else array[region], buffer)

    def _make(self, region: Region | None) -> np.ndarray:
        return widen(self.fetch(region))

    def fingerprint(self, region: Region | None) -> str:
        return _fingerprint(self.fetch(region))

    def index_range(self) -> tuple[int, int] | None:
        values = self.fetch(None)
        return (int(values.min()), int(values.max())) if values.size else (0, 0)


class Given(Stored):
    """An input that a function made, or a file holds."""

    def _make(self, region: Region | None) -> np.ndarray:
        values = self.fetch(region)
        wide = widen(values)
        if values.dtype.kind in "iu" and values.itemsize == 8 and np.any(wide.astype(values.dtype) != values):
            raise BadOp("float64 cannot hold an input's integers; read it as inputs.exact(NAME)")
        return wide


def _fingerprint(array: np.ndarray) -> str:
    if array.dtype.kind in "iu":
        array = _in_a_type_of_their_own(array)
    digest = xxhash.xxh3_128()
    digest.update(np.ascontiguousarray(bits_of(array)).reshape(-1).data)
    return f"{array.dtype} {array.shape} {digest.hexdigest()}"


def _in_a_type_of_their_own(integers: np.ndarray) -> np.ndarray:
    """A type that follows from the values alone, so that equal indices of any type hash alike."""
    low, high = int(integers.min(initial=0)), int(integers.max(initial=0))
    fitting = (
        kind for kind in ("u1", "i4", "i8", "u8") if np.iinfo(kind).min <= low <= high <= np.iinfo(kind).max
    )
    return integers.astype(next(fitting), order="C", copy=False)


class TileArrays(Mapping[str, np.ndarray]):
    """One tile of several tensors, each made when it is first read."""

    def __init__(self, sources: Mapping[str, Source], tile: Tile, room_on_gpu: int = 0) -> None:
        self._sources, self._tile, self.on_gpu = sources, tile, bool(room_on_gpu)
        self.room = room_on_gpu or TILE_ELEMENTS
        """About how many elements to work on at once: far more on the GPU than on a core."""
        self._made: dict[str, np.ndarray] = {}

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._made:
            self._made[name] = self._sources[name].read(self._tile.get(name))
        return self._made[name]

    def read(self, name: str, region: Region) -> np.ndarray:
        """Any region of the whole tensor, made now and not kept: for a sum that runs across tiles."""
        return self._sources[name].read(region)

    def exact(self, name: str) -> np.ndarray:
        """The tile in the tensor's own type: for indices, and for integers beyond 2^53."""
        return self._sources[name].fetch(self._tile.get(name))

    def region(self, name: str) -> Region | None:
        """Where this tile lies in any tensor of the step; None if it has the whole."""
        return self._tile.get(name)

    def has_some(self, name: str) -> bool:
        """Whether this tile holds any of that output. If not, the reference may leave it out."""
        return has_some(self._tile, name)

    def pieces(self, name: str, shape: tuple[int, ...]) -> Iterator[tuple[Region, np.ndarray]]:
        """The tile of a tensor of `shape`, in row-major pieces, each with its place in the tile."""
        tile = self._tile.get(name) or tuple(slice(0, size) for size in shape)
        sizes = region_shape(shape, tile)
        if math.prod(sizes) <= 2 * self.room:
            yield tuple(slice(0, size) for size in sizes), self[name]
            return
        for box in cut(sizes, math.prod(sizes) / self.room):
            pairs = zip(tile, box, strict=True)
            yield box, self.read(name, tuple(slice(a.start + b.start, a.start + b.stop) for a, b in pairs))

    @property
    def nbytes(self) -> int:
        """Of what was made for this tile alone."""
        return sum(array.nbytes for name, array in self._made.items() if name in self._tile)

    def __contains__(self, name: object) -> bool:
        return name in self._sources

    def __iter__(self) -> Iterator[str]:
        return iter(self._sources)

    def __len__(self) -> int:
        return len(self._sources)
