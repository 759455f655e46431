"""What a reduction should give, and how far from that a right kernel can land, in any order."""

import math
from typing import Any

import numpy as np

from kernsweep.harness.opkit import Conventions, Expected, perhaps, sum_bound
from kernsweep.ops._shared.group_arithmetic import DIVISION, ULP, WHOLE_SUM, Arithmetic
from kernsweep.ops.reduce.config import SELECTING, ReduceConfig
from kernsweep.ops.reduce.extrema import extrema
from kernsweep.ops.reduce.rows import Parts, Region, fold

# A root may be taken as s rsqrtf(s), and rsqrtf errs by 2 ulp (CUDA's programming guide).
_ROOT = 2 * ULP + 1


@np.errstate(all="ignore")
def forward(config: ReduceConfig, inputs: Any, conventions: Conventions) -> dict[str, Expected]:
    if config.mode in SELECTING:
        return extrema(config, inputs, conventions)
    arithmetic = Arithmetic.declared(config.dtype, conventions)
    if config.mode == "product":
        y, bound = _product(config, inputs, arithmetic)
    else:
        y, bound = _sum(config, inputs, arithmetic, conventions["scales_terms"])
    # A bound of 0 would deny the output its own rounding.
    return {"y": Expected(y, np.maximum(bound, math.ulp(0)))}


def _sum(
    config: ReduceConfig, inputs: Any, arithmetic: Arithmetic, scales_terms: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Sums, means, and the norms that add."""

    def summarise(rows: np.ndarray, first: int, outputs: Region) -> Parts:
        terms = rows * rows if config.mode == "norm2" else np.abs(rows) if config.mode == "norm1" else rows
        magnitude = np.abs(terms).sum(-1)
        if perhaps(~np.isfinite(magnitude)):
            magnitude = np.abs(terms).sum(-1, where=np.isfinite(rows))
        return terms.sum(-1), magnitude, (rows != np.rint(rows)).any(-1)

    total, magnitude, fractional = fold(
        config, inputs, summarise, lambda earlier, later: [a + b for a, b in zip(earlier, later, strict=True)]
    )
    # Whole numbers add exactly in any order, for as long as the accumulator holds every one up to their sum.
    exact = (fractional == 0) & (magnitude <= 2.0**arithmetic.working.precision)
    error = _sum_error(config, magnitude, arithmetic)
    if config.mode in ("sum", "norm1"):
        # It may be a mean times the length. In millions of terms that can cost as much as losing one.
        scaling = arithmetic.by_way_of_mean(_finite(total)) + config.length * arithmetic.underflow
        most = np.maximum(scaling, WHOLE_SUM) if scales_terms else WHOLE_SUM
        return total, np.where(exact, np.minimum(error + scaling, most), error + scaling)
    # A kernel may also scale its terms or partial sums, which then round. Unless it says so, it must still
    # tell one whole sum from the next, or a long row could lose a term unseen.
    error = np.where(exact & (not scales_terms), np.minimum(error, 0.5), error)
    if config.mode == "mean":
        y = total / config.length
        last_step = arithmetic.after(DIVISION + 1) * _finite(y) + arithmetic.underflow
        # No mean of nothing is agreed on: NumPy and PyTorch give NaN, and ONNX leaves it open.
        return y, error / config.length + last_step if config.length else np.full(y.shape, np.inf)
    y, size = np.sqrt(total), _finite(total)
    shift = np.fmin(error / (np.sqrt(size) + np.sqrt(np.maximum(size - error, 0))), np.sqrt(error))
    return y, shift + arithmetic.after(_ROOT) * (_finite(y) + shift)


def _sum_error(config: ReduceConfig, magnitude: np.ndarray, arithmetic: Arithmetic) -> np.ndarray:
    # A mean may divide along each dimension in turn, and a running mean at each step: those quotients shrink
    # as 1/k, and add up to a logarithm. A norm may square a scaled term, or join two parts by hypot.
    steps = len(config.axes) + math.log(max(config.length, 1))
    roundings = {"mean": math.ceil((DIVISION + 1) * steps), "norm2": 2 * DIVISION + 1}.get(config.mode, 0)
    roundings += 2 * (arithmetic.working.precision < arithmetic.stored.precision)
    lost = max(arithmetic.stored.min_normal, arithmetic.underflow) if arithmetic.flushes else 0.0
    return sum_bound(
        magnitude.copy(order="C"), float(config.length), arithmetic.working, roundings, flushed_below=lost
    )


def _product(config: ReduceConfig, inputs: Any, arithmetic: Arithmetic) -> tuple[np.ndarray, np.ndarray]:
    """Each factor but 1 and -1 rounds once, unless a partial product can leave the accumulator's range."""

    def summarise(rows: np.ndarray, first: int, outputs: Region) -> Parts:
        sizes = np.abs(rows)
        largest = np.maximum(sizes, 1).prod(-1, where=np.isfinite(rows))
        smallest = np.minimum(sizes, 1).prod(-1, where=sizes > 0)
        return rows.prod(-1), largest, smallest, (sizes != 1).sum(-1)

    def combine(earlier: Parts, later: Parts) -> Parts:
        return *(a * b for a, b in zip(earlier[:3], later[:3], strict=True)), earlier[3] + later[3]

    y, largest, smallest, factors = fold(config, inputs, summarise, combine)
    narrowed = arithmetic.working.precision < arithmetic.stored.precision
    relative = np.expm1(factors * (1 + narrowed) * math.log1p(arithmetic.unit))
    # What a partial product loses to underflow, the larger factors multiply.
    normal = max(arithmetic.working.min_normal, arithmetic.stored.min_normal * arithmetic.flushes)
    lost = np.where(
        smallest < 2 * normal, factors * (normal if arithmetic.flushes else arithmetic.underflow), 0
    )
    bound = relative * _finite(y) + lost * largest * (1 + relative)
    # After an overflow, or an underflow that meets an infinity, anything may come out.
    in_range = (largest * (1 + relative) <= arithmetic.working.max) & (np.isfinite(y) | (lost == 0))
    return y, np.where(in_range, bound, np.inf)


def _finite(values: np.ndarray) -> np.ndarray:
    """Magnitudes, with 0 for NaN and infinities: those are matched by kind."""
    return np.where(np.isfinite(values), np.abs(values), 0.0)
