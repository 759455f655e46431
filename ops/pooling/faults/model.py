"""A right pooling kernel in many small methods, for faults and variants to replace one at a time."""

import math
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from kernsweep.harness.opkit import DTYPES, Planter
from kernsweep.ops.pooling.config import PoolingConfig

plant = Planter("pooling")


class Taps(NamedTuple):
    """A row for each window and a column for each tap."""

    offsets: ndarray
    """In the plane. Padding points at a spare element after it."""
    real: ndarray


class Model:
    """Between `load` and `store`, tensors are N x C x positions, and windows N x C x outputs x taps."""

    def __init__(self, config: PoolingConfig) -> None:
        self.config = self.understand(config)
        self.dtype = DTYPES[config.dtype]
        self.dims = range(len(config.window))
        self.plane = math.prod(config.input[2:])
        self.lowest = -np.inf if self.dtype.is_float else self.dtype.min

    def understand(self, config: PoolingConfig) -> PoolingConfig:
        return config

    def forward(self, x: ndarray, y: ndarray, indices: ndarray | None) -> Any:
        values = self.load("x", x)
        if self.config.mode != "max":
            self.store("y", y, self.rounded(self.divide(self.total(self.gather(values, 0)))))
            return
        windows = self.gather(values, self.padding())
        maxima = self.maxima(windows)
        self.store("y", y, maxima)
        if indices is not None:
            self.store("indices", indices, self.encode(self.choose(windows, maxima)))

    def backward(self, x: ndarray, dy: ndarray, indices: ndarray, dx: ndarray) -> Any:
        gradient = self.load("dy", dy)
        if self.config.mode == "max":
            self.store("dx", dx, self.route(gradient, x, indices))
        else:
            self.store("dx", dx, self.spread(self.divide(gradient)))

    # Memory

    def accumulator(self) -> Any:
        return np.float32 if self.dtype.is_float and self.dtype.itemsize <= 4 else np.float64

    def load(self, name: str, tensor: ndarray) -> ndarray:
        values = tensor.astype(np.int64 if name == "indices" else self.accumulator(), order="C")
        return values.reshape(*tensor.shape[:2], math.prod(tensor.shape[2:]))

    def store(self, name: str, tensor: ndarray, values: ndarray) -> None:
        tensor[...] = values.reshape(tensor.shape)

    # Geometry

    def starts(self, dim: int) -> ndarray:
        return np.arange(self.config.output[2 + dim]) * self.config.stride[dim] - self.config.pad[dim]

    def positions(self, dim: int) -> ndarray:
        return self.starts(dim)[:, None] + np.arange(self.config.window[dim]) * self.config.dilation[dim]

    def inside(self, dim: int, positions: ndarray) -> ndarray:
        return (positions >= 0) & (positions < self.config.input[2 + dim])

    def pitch(self, dim: int) -> int:
        return math.prod(self.config.input[3 + dim :])

    def make_taps(self) -> Taps:
        offsets = combine(np.add, [self.positions(dim) * self.pitch(dim) for dim in self.dims])
        real = combine(np.logical_and, [self.inside(dim, self.positions(dim)) for dim in self.dims])
        return Taps(np.where(real, offsets.clip(0, self.plane), self.plane), real)

    @property
    def taps(self) -> Taps:
        return _tables(self)[0]

    def gather(self, values: ndarray, padding: float) -> ndarray:
        spare = np.full((*values.shape[:2], 1), padding, values.dtype)
        return np.concatenate([values, spare], axis=2).take(self.taps.offsets, axis=2)

    # Maxima

    def padding(self) -> float:
        return self.lowest

    def maxima(self, windows: ndarray) -> ndarray:
        return across_taps(np.maximum, windows)

    def winners(self, windows: ndarray, maxima: ndarray) -> ndarray:
        maxima = maxima[..., None]
        return ((windows == maxima) | (np.isnan(windows) & np.isnan(maxima))) & self.taps.real

    def choose(self, windows: ndarray, maxima: ndarray) -> ndarray:
        return self.winners(windows, maxima).argmax(-1)

    def offsets_of(self, chosen: ndarray) -> ndarray:
        return self.taps.offsets[np.arange(len(self.taps.offsets)), chosen]

    def encode(self, chosen: ndarray) -> ndarray:
        indices = chosen if self.config.index_mode == "mask" else self.offsets_of(chosen)
        return np.where(self.taps.real.any(-1), indices, -1)

    def decode(self, indices: ndarray) -> ndarray:
        offsets = self.load("indices", indices)
        empty = ~self.taps.real.any(-1)
        if self.config.index_mode == "mask":
            offsets = self.offsets_of(offsets % self.taps.real.shape[1])
        return np.where(empty, self.plane, offsets % (self.plane + 1))

    # Averages

    def total(self, windows: ndarray) -> ndarray:
        return across_taps(np.add, windows)

    def counted(self, dim: int, positions: ndarray) -> ndarray:
        if self.config.mode == "avg":
            return self.inside(dim, positions)
        return positions < self.config.input[2 + dim] + max(self.config.pad_end[dim], 0)

    def make_divisors(self) -> ndarray:
        counts = [self.counted(dim, self.positions(dim)).sum(-1, keepdims=True) for dim in self.dims]
        return np.maximum(combine(np.multiply, counts)[:, 0], 1)

    @property
    def divisors(self) -> ndarray:
        return _tables(self)[1]

    def divide(self, totals: ndarray) -> ndarray:
        return totals / self.divisors.astype(totals.dtype)

    def rounded(self, means: ndarray) -> ndarray:
        return means if self.dtype.is_float else np.rint(means)

    # Gradients

    def route(self, gradient: ndarray, x: ndarray, indices: ndarray) -> ndarray:
        return self.scatter(self.decode(indices), gradient)

    def spread(self, shares: ndarray) -> ndarray:
        return self.scatter(self.taps.offsets[None, None], shares[..., None])

    def scatter(self, offsets: ndarray, amounts: ndarray) -> ndarray:
        planes = amounts.shape[:2]
        sums = np.zeros((*planes, self.plane + 1), amounts.dtype)
        bases = np.arange(math.prod(planes)).reshape(planes + (1,) * (amounts.ndim - 2)) * (self.plane + 1)
        places, amounts = np.broadcast_arrays(bases + offsets, amounts)
        self.add_into(sums.ravel(), places.ravel(), amounts.ravel())
        return sums[..., :-1]

    def add_into(self, sums: ndarray, places: ndarray, amounts: ndarray) -> None:
        np.add.at(sums, places, amounts)

    # A case calls its kernels many times, so models of one class and config share their tables.

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other)["config"] == self.config

    def __hash__(self) -> int:
        return hash(self.config)


@lru_cache(maxsize=2)
def _tables(model: Model) -> tuple[Taps, ndarray]:
    return model.make_taps(), model.make_divisors()


def combine(operation: Any, tables: list[ndarray]) -> ndarray:
    """Each axis's table of outputs x taps, joined into one for whole windows, both in row-major order."""

    def join(outer: ndarray, inner: ndarray) -> ndarray:
        joined = operation(outer[:, None, :, None], inner[None, :, None, :])
        return joined.reshape(len(outer) * len(inner), outer.shape[1] * inner.shape[1])

    return reduce(join, tables)


def across_taps(operation: Any, windows: ndarray) -> ndarray:
    """Folds the taps from first to last, rounding at each, as a kernel's loop does."""
    if windows.shape[-1] <= 9:
        return reduce(operation, np.moveaxis(windows, -1, 0))
    return operation.accumulate(windows, axis=-1, dtype=windows.dtype)[..., -1]


def through(values: ndarray, dtype: str) -> ndarray:
    """The values after a trip through another type."""
    return values.astype(DTYPES[dtype].numpy).astype(values.dtype)
