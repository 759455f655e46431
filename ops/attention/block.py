"""Some rows of attention in float64, against all the keys that they see, each number beside its error.

Matrices are sequences x key heads x rows x columns. The rows are those of each query head of a group in turn.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from kernsweep.ops._shared.group_arithmetic import DIVISION, ULP
from kernsweep.ops.attention.arithmetic import Precision
from kernsweep.ops.attention.config import AttentionConfig

# In roundoffs, from the CUDA programming guide. `__expf(x)` errs by 2 + 1.173 |x| ulp, and a product by it
# rounds once more. `__logf` errs by 2^-21.41 near 1. tanh by way of exp errs as that and a quotient do.
_EXP, _EXP_SLOPE, _LOG_NEAR_ONE = 2 * ULP + 1, 1.173 * ULP, 2 ** (24 - 21.41)
_TANH = 2 * (_EXP + DIVISION)
# In exp2(score c - maximum c), c, both products and the difference are rounded. A weight goes through two
# such steps: its own, and one by way of a logsumexp, as when splits are joined.
_EXPONENT = 2 * (3 + _EXP_SLOPE)
# A kernel may let its running maximum lag by eight binades.
_LAG = 8 * math.log(2)


class Inexact(NamedTuple):
    value: Any
    error: Any


class Operands(NamedTuple):
    q: np.ndarray
    k: np.ndarray
    v: np.ndarray
    seen: np.ndarray
    """Whether the mask lets each row see each key."""
    bias: Inexact | None
    sinks: np.ndarray | None
    nonzero: Mapping[str, np.ndarray]
    """Of each column of an operand, over the whole sequence: no bound may depend on how the rows are cut."""


class Block:
    def __init__(self, config: AttentionConfig, precision: Precision, operands: Operands) -> None:
        self._config, self._precision, self._operands = config, precision, operands
        scores, error, sizes, self._slope = self._scores()
        seen, sinks, unit = operands.seen, operands.sinks, precision.unit
        if operands.bias:
            seen = seen & (operands.bias.value > -np.inf)
            bias = np.where(seen, operands.bias.value, 0.0)
            scores, sizes = scores + bias, sizes + np.abs(bias)
            error = error + operands.bias.error + (3 * unit + 2 * precision.scores) * sizes
        self.keys = seen.sum(-1, keepdims=True)
        masked = np.where(seen, scores, -np.inf)
        peak = masked.max(-1, keepdims=True, initial=-np.inf)
        peak = peak if sinks is None else np.maximum(peak, sinks)
        peak = np.where(peak > -np.inf, peak, 0.0)
        weights, sunk = np.exp(masked - peak), 0.0 if sinks is None else np.exp(sinks - peak)
        total = weights.sum(-1, keepdims=True) + sunk
        self.is_empty, total = total == 0, np.where(total == 0, 1.0, total)
        self._p = p = weights / total

        # An error in a score is a relative error of its weight. No maximum on the way is larger than the
        # score and the last maximum together.
        common = unit * (_EXPONENT * (np.abs(peak) + np.log(total) + _LAG) + 2 * _EXP)
        exponent = masked - peak + error + unit * _EXPONENT * np.abs(scores) + common
        self._fine = np.where(seen, np.exp(exponent) / total - p, 0.0) + np.minimum(
            p, precision.working.min_normal
        )
        # Where every score is exactly 0, no maximum rises, and all weights are rounded alike.
        self._is_even = ~(seen & (sizes > 0)).any(-1, keepdims=True) & (peak == 0)
        # Elsewhere a weight is rescaled at most once for each larger one, and of those there are under 1 / p.
        rescaling = np.where(self._is_even, 0.0, (_EXP + 1) * unit) * np.minimum(self.keys * p, 2.0)
        self._p_error = self._fine + rescaling + precision.storing(p + self._fine, precision.probabilities)
        # An addition errs by no more than its smaller operand.
        drift = (self._p_error + np.minimum(p, 2 * unit)).sum(-1, keepdims=True) + DIVISION * unit
        if sinks is not None:
            own = (unit * _EXPONENT + precision.scores) * np.abs(sinks) + common
            drift = drift + sunk / total * (np.expm1(own) + (_EXP + 1) * unit * self.keys)
        self._drift = np.where(drift < 1, drift / (1 - drift), np.inf)
        """The relative error of dividing by the weights' sum."""
        lse = peak + np.log(total)
        rounding = unit * (_EXPONENT * (np.abs(peak) + np.log(total)) + _LOG_NEAR_ONE)
        self.lse = Inexact(lse, self._drift + rounding + precision.scores * np.abs(lse))

    def _scores(self) -> tuple[Any, Any, Any, Inexact | None]:
        """With their errors, a limit on their magnitudes, and the slope of the softcap."""
        (q, k, *_), precision = self._operands, self._precision
        scale, cap, step = abs(self._config.scale), self._config.softcap, precision.unit + precision.scores
        # The scale is rounded, and may be put on the product or shared between q and k, which may underflow.
        lost = precision.stored.min_subnormal / min(scale or 1, 1) * bool(precision.scores)
        sizes, error = precision.of_inputs(q, k, 4 * step, lost)
        if precision.scores or precision.working.max <= precision.stored.max:
            error = np.where(sizes * max(scale, 1) <= precision.stored.max, error, np.inf)
        scores, error, sizes = (q * self._config.scale) @ k.swapaxes(2, 3), error * scale, sizes * scale
        if not cap:
            return scores, error, sizes, None
        tanh = np.tanh(scores / cap)
        error = error / cap + (precision.tanh + 4 * step) * np.abs(tanh) + _TANH * precision.unit
        slope = Inexact(1 - tanh * tanh, error * (2 * np.abs(tanh) + error) + 2 * step)
        return cap * tanh, cap * error, cap * np.abs(tanh), slope

    def output(self) -> Inexact:
        """y = sum(weight v) / sum(weight), with the division before or after the product.

        That equal weights are rounded alike is what lets one key show among any number. It no longer holds
        for a kernel that stores the results of its splits.
        """
        precision, v = self._precision, self._operands.v
        y, alike = self._p @ v, self._is_even & (not precision.partials)
        errors = np.where(alike, self._fine, self._p_error)
        error = precision.of_product(self._p, errors, v, self._terms("v"), precision.partials)
        error = error + precision.stored.min_subnormal * bool(precision.partials)
        return Inexact(y, error * (1 + self._drift) + np.abs(y) * self._drift * (1 + alike))

    def gradients(self, dy: np.ndarray) -> dict[str, Inexact]:
        """dq, and these rows' share of dk and dv.

        With dp = dy v', and delta = sum(p dp) = sum(dy y), the scores' gradient is p (dp - delta).
        """
        (q, k, v, *_, nonzero), precision, p = self._operands, self._precision, self._p
        scale, step = self._config.scale, precision.unit + precision.scores
        p_error = self._p_error + (p + self._p_error) * np.expm1(self.lse.error)
        dp = dy @ v.swapaxes(2, 3)
        sizes, dp_error = precision.of_inputs(dy, v, 0.0)
        dp_size = np.abs(dp)
        dp_error = dp_error + precision.storing(dp_size, precision.probabilities)
        delta = (p * dp).sum(-1, keepdims=True)
        # Weights that are off move both forms of delta alike. The second also has y's own sum and rounding.
        y, dy_size = np.abs(p @ v), np.abs(dy)
        of_y = precision.of_sum(self.keys + v.shape[-1]) + precision.partials
        stored = 2 * precision.stored.roundoff * y + precision.stored.min_subnormal + precision.lost
        delta_error = (p_error * dp_size + (p + p_error) * (dp_error + of_y * sizes)).sum(-1, keepdims=True)
        delta_error = delta_error + (dy_size * stored).sum(-1, keepdims=True)

        ds, spread = p * (dp - delta), 3 * step * (dp_size + np.abs(delta))
        error = p_error * np.abs(dp - delta) + (p + p_error) * (dp_error + delta_error + spread)
        if slope := self._slope:
            ds, error = ds * slope.value, error * (slope.value + slope.error) + np.abs(ds) * slope.error
        size = np.abs(ds)
        error = error + precision.storing(size + error, precision.probabilities, abs(scale))
        error = error + np.minimum(size, precision.working.min_normal / min(abs(scale) or 1, 1))

        dq = precision.of_product(size, error, k, self._terms("k"), precision.partials + 4 * step)
        dk = precision.of_product(_turned(size), _turned(error), q, nonzero["q"], precision.shares + 4 * step)
        dv = precision.of_product(_turned(p), _turned(p_error), dy, nonzero["dy"], precision.shares)
        return {
            "dq": Inexact(scale * (ds @ k), abs(scale) * dq),
            "dk": Inexact(scale * (_turned(ds) @ q), abs(scale) * dk),
            "dv": Inexact(_turned(p) @ dy, dv),
        }

    def _terms(self, operand: str) -> np.ndarray:
        """In a sum over the keys, for each row and each of the operand's columns."""
        return np.minimum(self.keys, self._operands.nonzero[operand])


def _turned(matrices: np.ndarray) -> np.ndarray:
    return matrices.swapaxes(2, 3)
