"""A right convolution in many small methods, for faults and variants to replace one at a time."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy import ndarray

from kernsweep.harness.opkit import Planter
from kernsweep.ops.convolution.config import ConvolutionConfig

plant = Planter("convolution", ("forward", "backward_data", "backward_weight"))

PADDING = -1


class Model:
    """Between `load` and `store`, a tensor is two dimensions and a flat plane. Products are by group."""

    def __init__(self, config: ConvolutionConfig) -> None:
        self.config = self.understand(config)
        self.batch, self.groups, self.plane = config.input[0], config.groups, math.prod(config.input[2:])

    def understand(self, config: ConvolutionConfig) -> ConvolutionConfig:
        return config

    def forward(self, x: ndarray, weight: ndarray, y: ndarray) -> None:
        sums = self.multiply(self.filters(self.load("weight", weight)), self.columns(self.load("x", x)))
        by_filter = sums.reshape(self.config.filters, self.batch, math.prod(y.shape[2:]))
        self.store("y", y, by_filter.swapaxes(0, 1))

    def backward_data(self, dy: ndarray, weight: ndarray, dx: ndarray) -> None:
        filters = self.filters(self.load("weight", weight)).swapaxes(1, 2)
        shares = self.multiply(filters, self.rows(self.load("dy", dy)))
        taps, windows = self.offsets.shape
        self.store(
            "dx", dx, self.fold(shares.reshape(dx.shape[1], taps, self.batch, windows).transpose(2, 0, 1, 3))
        )

    def backward_weight(self, x: ndarray, dy: ndarray, dweight: ndarray) -> None:
        columns = self.columns(self.load("x", x)).swapaxes(1, 2)
        self.store("dweight", dweight, self.multiply(self.rows(self.load("dy", dy)), columns))

    # Memory

    def accumulator(self) -> Any:
        return np.float64 if self.config.dtype == "float64" else np.float32

    def load(self, name: str, tensor: ndarray) -> ndarray:
        return tensor.astype(self.accumulator(), order="C").reshape(
            *tensor.shape[:2], math.prod(tensor.shape[2:])
        )

    def store(self, name: str, tensor: ndarray, values: ndarray) -> None:
        tensor[...] = values.reshape(tensor.shape)

    # Geometry

    def positions(self, dim: int) -> ndarray:
        """Taps x windows."""
        config = self.config
        starts = np.arange(config.output[2 + dim]) * config.stride[dim] - config.pad[dim]
        return starts + np.arange(config.window[dim])[:, None] * config.dilation[dim]

    def inside(self, dim: int, positions: ndarray) -> ndarray:
        return (positions >= 0) & (positions < self.config.input[2 + dim])

    def make_offsets(self) -> ndarray:
        offsets, real = np.zeros((1, 1), np.int64), np.ones((1, 1), bool)
        for dim, size in enumerate(self.config.input[2:]):
            positions = self.positions(dim)
            offsets = np.kron(offsets * size, np.ones_like(positions)) + np.tile(positions, offsets.shape)
            real = np.kron(real, self.inside(dim, positions))
        return np.where(real & (offsets >= 0) & (offsets < self.plane), offsets, PADDING)

    @property
    def offsets(self) -> ndarray:
        model: Any = type(self)
        return _offsets(model, self.config)

    def gather(self, x: ndarray) -> ndarray:
        """Images x channels x taps x windows."""
        return np.concatenate([x, np.zeros((*x.shape[:2], 1), x.dtype)], axis=2).take(self.offsets, axis=2)

    def fold(self, shares: ndarray) -> ndarray:
        dx = np.zeros((*shares.shape[:2], self.plane + 1), shares.dtype)
        for tap, offsets in enumerate(self.offsets):
            dx[:, :, offsets] += shares[:, :, tap]
        return dx[:, :, :-1]

    # Matrices, one for each group

    def filters(self, weight: ndarray) -> ndarray:
        return weight.reshape(self.groups, len(weight) // self.groups, math.prod(weight.shape[1:]))

    def columns(self, x: ndarray) -> ndarray:
        taps, windows = self.offsets.shape
        shape = self.groups, x.shape[1] // self.groups * taps, self.batch * windows
        return self.gather(x).transpose(1, 2, 0, 3).reshape(shape)

    def rows(self, dy: ndarray) -> ndarray:
        return dy.swapaxes(0, 1).reshape(self.groups, dy.shape[1] // self.groups, self.batch * dy.shape[2])

    def multiply(self, left: ndarray, right: ndarray) -> ndarray:
        return left @ right


# A case calls its kernels many times.
@lru_cache(maxsize=2)
def _offsets(model: Any, config: ConvolutionConfig) -> ndarray:
    made = model.__new__(model)
    made.config, made.plane = config, math.prod(config.input[2:])
    return made.make_offsets()


def to_tf32(values: ndarray) -> ndarray:
    """Cut toward zero, as a tensor core reads float32."""
    return (values.view(np.uint32) & np.uint32(0xFFFFE000)).view(np.float32)


def in_slabs(left: ndarray, right: ndarray, depth: int) -> list[ndarray]:
    """The products of successive slabs of the shared dimension."""
    starts = range(0, max(left.shape[2], 1), depth)
    return [left[:, :, start : start + depth] @ right[:, start : start + depth] for start in starts]
