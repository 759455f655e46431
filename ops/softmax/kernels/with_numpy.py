"""Softmax in NumPy, in float32 or float64. Its steps are methods, so that a planted fault can replace one."""

import numpy as np
from numpy import ndarray

import kernsweep as ks
from kernsweep.ops._shared.implementations import ANY_LAYOUT
from kernsweep.ops.softmax.config import SoftmaxConfig


class Softmax:
    def __init__(self, config: SoftmaxConfig) -> None:
        self.config = config

    def load(self, tensor: ndarray) -> ndarray:
        """With the rows along the last dimension."""
        wide = np.float64 if self.config.dtype == "float64" else np.float32
        return np.moveaxis(tensor, self.config.axis, -1).astype(wide)

    def store(self, tensor: ndarray, rows: ndarray) -> None:
        np.moveaxis(tensor, self.config.axis, -1)[...] = rows

    def peak(self, x: ndarray) -> ndarray:
        return x.max(-1, keepdims=True, initial=-np.inf)

    def exp(self, x: ndarray) -> ndarray:
        return np.exp(x)

    def terms(self, x: ndarray, peak: ndarray) -> ndarray:
        return self.exp(x - peak)

    def total(self, terms: ndarray) -> ndarray:
        return terms.sum(-1, keepdims=True)

    def peak_and_total(self, x: ndarray) -> tuple[ndarray, ndarray]:
        peak = self.peak(x)
        return peak, self.total(self.terms(x, peak))

    def finish(self, x: ndarray, peak: ndarray, total: ndarray) -> ndarray:
        return x - peak - np.log(total) if self.config.log else self.terms(x, peak) / total

    def rows(self, x: ndarray) -> ndarray:
        return self.finish(x, *self.peak_and_total(x))

    def gradient(self, y: ndarray, dy: ndarray) -> ndarray:
        return dy - self.exp(y) * self.total(dy) if self.config.log else y * (dy - self.total(y * dy))

    def forward(self, x: ndarray, y: ndarray) -> None:
        self.store(y, self.rows(self.load(x)))

    def backward(self, y: ndarray, dy: ndarray, dx: ndarray) -> None:
        self.store(dx, self.gradient(self.load(y), self.load(dy)))


@ks.kernel("softmax.forward", takes=ANY_LAYOUT)
def forward(config: SoftmaxConfig, x: ndarray, y: ndarray) -> None:
    with np.errstate(all="ignore"):
        Softmax(config).forward(x, y)


@ks.kernel("softmax.backward", takes=ANY_LAYOUT)
def backward(config: SoftmaxConfig, y: ndarray, dy: ndarray, dx: ndarray) -> None:
    with np.errstate(all="ignore"):
        Softmax(config).backward(y, dy, dx)
