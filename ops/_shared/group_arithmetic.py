"""What one operation costs a kernel, for the ops' bounds."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernsweep.harness.opkit import DTYPES, Conventions, DType, Expected, accumulator, perhaps, roundoff

ULP = 2
"""An ulp is at most this many roundoffs."""

DIVISION = 2 * ULP + 1
"""Roundoffs in a quotient: `__fdividef` errs by 2 ulp (CUDA's guide), and a reciprocal's product rounds."""

WHOLE_SUM = 0.25
"""How far a sum of whole numbers may be off, while the accumulator can count that far.

Adding them is exact, but scaling them or their sum is not. With half an ulp of any type on top, this still
refuses every whole number that an exact sum would, so one lost term shows in a sum of any length.
"""

ONLY_FINAL_ROUNDING = DTYPES["float64"].min_normal
"""The bound of an exact result. A bound of 0 would forbid rounding to the output's type as well."""

Dims = tuple[int, ...]


@dataclass(frozen=True)
class Arithmetic:
    stored: DType
    working: DType
    flushes: bool

    @classmethod
    def declared(cls, dtype: str, conventions: Conventions) -> "Arithmetic":
        return cls(DTYPES[dtype], accumulator(conventions, dtype), conventions["flush_subnormals"])

    @property
    def unit(self) -> float:
        return roundoff(self.working)

    @property
    def underflow(self) -> float:
        """What an operation may lose besides its relative error."""
        return self.working.min_normal if self.flushes else self.working.min_subnormal

    def after(self, roundings: float) -> float:
        """The relative error after this many roundings in a row."""
        return math.expm1(min(roundings * math.log1p(self.unit), math.log(self.working.max) / 2))

    def reading(self, values: np.ndarray) -> np.ndarray | float:
        """What inputs lose on their way in: to a narrower type, or to flushing."""
        error: np.ndarray | float = 0.0
        if self.working.precision < self.stored.precision or self.working.max < self.stored.max:
            size = np.abs(values)
            error = np.where(size <= self.working.max, self.unit * size + self.underflow, np.inf)
        if self.flushes:
            error = error + np.where(np.abs(values) < self.stored.min_normal, np.abs(values), 0.0)
        return error

    def storing(self, magnitude: np.ndarray) -> np.ndarray:
        """What a value loses by a stay in the tensors' own type."""
        least = self.stored.min_normal if self.flushes else self.stored.min_subnormal
        return self.stored.roundoff * magnitude + least

    def by_way_of_mean(self, magnitude: np.ndarray) -> np.ndarray:
        """What a sum loses if it is divided by the count, and multiplied by it again."""
        return self.after(DIVISION + 1) * magnitude

    def adding(self, magnitudes: np.ndarray, dims: Dims, total: np.ndarray | None = None) -> np.ndarray:
        """The error of a sum along `dims` in any order, from its terms' magnitudes.

        Each addition errs by at most a roundoff of the total magnitude (Jeannerod and Rump, 2013), and never
        by more than its smaller operand. So terms too small to count cost only themselves.
        """
        total = magnitudes.sum(dims, keepdims=True) if total is None else total
        step = self.unit * total
        error = np.minimum(magnitudes, step).sum(dims, keepdims=True)
        return np.where(total <= self.working.max, error, np.inf)


def product_error(
    one: np.ndarray, one_error: np.ndarray | float, other: np.ndarray, other_error: np.ndarray | float
) -> Any:
    """How far the product of two inexact factors of these magnitudes is from the exact one."""
    if _is_nothing(other_error):
        return 0.0 if _is_nothing(one_error) else one_error * other
    return (
        one * other_error if _is_nothing(one_error) else one_error * (other + other_error) + one * other_error
    )


def _is_nothing(error: np.ndarray | float) -> bool:
    """Most inputs are read with no error, which spares some passes over them."""
    return isinstance(error, float) and not error


def bounded(value: np.ndarray, bound: np.ndarray, free: np.ndarray | bool = False) -> Expected:
    """NaN and infinities must be matched in kind, unless `free`. A bound that overflowed allows anything."""
    if np.shape(bound) != value.shape or perhaps(~np.isfinite(value + bound)):
        bound = np.where(np.isfinite(value), np.where(bound == bound, bound, np.inf), 0.0)
    return Expected(value, np.where(free, np.inf, bound) if perhaps(free) else bound)
