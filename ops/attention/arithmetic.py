"""What each part of attention may cost a kernel, as its conventions describe it."""

from typing import Any

import numpy as np

from kernsweep.harness.opkit import Conventions
from kernsweep.ops._shared.group_arithmetic import Arithmetic
from kernsweep.ops._shared.tf32 import tf32
from kernsweep.ops.attention.config import AttentionConfig

# PTX's `tanh.approx`, which flash kernels use beside 16-bit and TF32 products.
_FAST_TANH = 2.0**-11


class Precision:
    def __init__(self, config: AttentionConfig, conventions: Conventions) -> None:
        arithmetic = Arithmetic.declared(config.dtype, conventions)
        self.unit, self.stored, self.working = arithmetic.unit, arithmetic.stored, arithmetic.working
        self._tf32 = tf32(config.dtype, conventions)
        is_narrow = self.stored.precision < self.working.precision
        self.probabilities, self.scores, self.partials = (
            self.stored.roundoff * (is_narrow and conventions[name] == "input")
            for name in ("probabilities", "scores", "partials")
        )
        """The relative error of storing each: 0 where it stays in the working type."""
        # Flash kernels store each query head's share of dk and dv, and then add up the group.
        self.shares = self.stored.roundoff * (config.group > 1) + self.partials
        self.underflow = self.stored.min_subnormal * (config.group + 1) * bool(self.shares or self.scores)
        """Of the parts of a gradient that are stored."""
        self._cuts = is_narrow or bool(self._tf32)
        self.tanh = _FAST_TANH * self._cuts
        self.lost = max(self.stored.min_normal * arithmetic.flushes, self.working.min_subnormal)
        """What an input may lose besides its relative error."""

    def of_sum(self, terms: Any) -> Any:
        """The error of a sum of so many nonzero products, relative to the sum of their magnitudes.

        It holds for any order. Tensor cores cut their sums toward zero, which errs twice as far. A working
        type that is narrower than the tensors rounds both operands first.
        """
        products, error, growth = self._tf32 or (1, 0.0, 1.0)
        narrows = self.working.precision < self.stored.precision
        return (terms * products + 1 + 2 * narrows) * (1 + self._cuts) * self.unit * growth + error

    def storing(self, sizes: np.ndarray, roundoff: float, factor: float = 1.0) -> Any:
        """What values lose by a stay in the tensors' type, as they are or multiplied by `factor`."""
        if not roundoff:
            return 0.0
        error = roundoff * sizes + np.minimum(sizes, self.stored.min_subnormal / min(factor or 1, 1))
        return np.where(sizes <= self.stored.max / max(factor, 1), error, np.inf)

    def of_product(self, sizes: np.ndarray, errors: Any, input: np.ndarray, terms: Any, more: float) -> Any:
        """The error of A @ input, from A's magnitudes and errors. `more` is a further relative error."""
        most, input = sizes + errors, np.abs(input)
        lost = self.lost * most.sum(-1, keepdims=True) + self.working.min_normal * terms
        return errors @ input + (self.of_sum(terms) + more) * (most @ input) + lost

    def of_inputs(self, one: np.ndarray, other: np.ndarray, more: float, lost: float = 0.0) -> Any:
        """The magnitudes of the products of two inputs' rows, and the errors."""
        one, other = np.abs(one), np.abs(other)
        sizes, terms = one @ other.swapaxes(2, 3), (one > 0).sum(-1, keepdims=True)
        errors = sizes * (self.of_sum(terms) + more)
        if (lost := lost + self.lost) > self.working.min_subnormal:
            errors = errors + lost * (one.sum(-1, keepdims=True) + other.sum(-1)[:, :, None])
        return sizes, errors
