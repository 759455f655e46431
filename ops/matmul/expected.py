"""What matmul's output should be, and how far from that a right kernel can land.

It takes one float64 matrix product where every sum is sure to be exact, and three elsewhere: of the values,
of their magnitudes, and of the nonzero ones. Subnormal operands that a kernel may lose take two more.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from kernsweep.harness.opkit import DTYPES, Conventions, DType, Expected, accumulator, gamma, sum_bound
from kernsweep.ops._shared.group_arithmetic import ONLY_FINAL_ROUNDING
from kernsweep.ops._shared.tf32 import TF32_PRECISION, Tf32, tf32
from kernsweep.ops.matmul.config import FLOAT8_TYPES, MatmulConfig
from kernsweep.ops.matmul.fills import FLOAT8_SUM_PRECISION, SCALE_STEP

# The fewest float8 products that a tensor core adds at once: Ada's 16, to Hopper's 32.
_FLOAT8_STEP = 16
_BFLOAT16 = DTYPES["bfloat16"]
# Of each operand, the scale is rounded, and then its product with it.
_IN_BFLOAT16 = Tf32(1, gamma(4, _BFLOAT16), 1 + gamma(4, _BFLOAT16))


class Survey(NamedTuple):
    """Of a tensor's finite magnitudes."""

    largest: float = 1.0
    smallest: float = 1.0
    """Zeros aside."""
    whole: bool = True
    """All are finite, and multiples of the step."""

    @classmethod
    def of(cls, values: np.ndarray, step: float = 1.0) -> "Survey":
        sizes = _finite_sizes(values)
        broken = (np.floor(sizes / step) * step != np.abs(values)).any() * 1.0
        smallest = np.where(sizes > 0, sizes, np.inf).min(initial=np.inf)
        found = np.stack([sizes.max(initial=0.0), smallest, broken]).tolist()
        return cls(found[0], found[1], not found[2])


def expected(config: MatmulConfig, inputs: Any, conventions: Conventions) -> Expected:
    a, b = inputs["a"], inputs["b"]
    scales = _spread_scales(config, inputs) if config.scaling != "none" else None
    product = (a * scales[0]) @ (b * scales[1]) if scales else a @ b
    addends = [factor * inputs[name] for name, factor in _addends(config).items()]
    value = sum(addends, config.alpha * product)
    if not math.prod(value.shape):
        return Expected(value)
    if config.out_dtype == "int32":
        # Integers that overflow on the way wrap back. Past the type's range, kernels wrap or clamp.
        return Expected(value, np.where(np.abs(value) <= DTYPES["int32"].max, 0.0, np.inf))
    return Expected(value, Arithmetic(config, inputs, conventions).bound(a, b, scales, product, addends))


def _addends(config: MatmulConfig) -> dict[str, float]:
    return {name: factor for name, factor in (("c", config.beta), ("bias", float(config.bias))) if factor}


def _spread_scales(config: MatmulConfig, inputs: Any) -> tuple[np.ndarray, np.ndarray]:
    """Ready to broadcast against the tile's a and b."""
    scale_a, scale_b = inputs["scale_a"], inputs["scale_b"]
    if config.scaling != "block":
        return scale_a, scale_b
    region = inputs.region("b") if hasattr(inputs, "region") else None
    first, count = region[-1].start if region else 0, inputs["b"].shape[-1]
    deep, wide = (min(config.block, max(size, 1)) for size in (config.k, config.n))
    blocks = scale_b[..., first // wide : math.ceil((first + count) / wide)]
    columns = blocks.repeat(wide, -1)[..., first % wide : first % wide + count]
    return scale_a.repeat(deep, -1)[..., : config.k], columns.repeat(deep, -2)[..., : config.k, :]


def _finite_sizes(values: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(values), np.abs(values), 0.0)


class Arithmetic:
    """One kernel's way of computing a tile, as its conventions describe it."""

    def __init__(self, config: MatmulConfig, inputs: Any, conventions: Conventions) -> None:
        self.config, self.conventions = config, conventions
        self.dtype, self.out = DTYPES[config.dtype], DTYPES[config.out_dtype]
        self.kind = accumulator(conventions, config.dtype)
        self.is_scaled = config.scaling != "none"
        self.a, self.b = Survey.of(inputs["a"]), Survey.of(inputs["b"])
        self.scales = [Survey.of(inputs[f"scale_{name}"], SCALE_STEP) for name in "ab" if self.is_scaled]
        self.addends = [(abs(factor), Survey.of(inputs[name])) for name, factor in _addends(config).items()]
        self.largest = max(self.a.largest, self.b.largest)
        # Alpha and the scales may be applied at any point, so a number on the way is off by some of them.
        self.most_gain = math.prod(max(x, 1) for x in (abs(config.alpha), *(s.largest for s in self.scales)))
        self.least_gain = math.prod(
            min(x or 1, 1) for x in (abs(config.alpha), *(s.smallest for s in self.scales))
        )

        self.shortened, self.operand_precision = tf32(config.dtype, conventions), self.kind.precision
        self.flushes = bool(conventions["flush_subnormals"] or self.shortened)
        if self.is_scaled and conventions["scales"] == "bfloat16":
            self.shortened, self.operand_precision = _IN_BFLOAT16, _BFLOAT16.precision
        elif self.shortened:
            self.operand_precision = TF32_PRECISION
        self.is_split = self.shortened is not None and self.shortened.products > 1
        self.cuts = bool(self.shortened) or self.dtype.itemsize <= 2 < self.kind.itemsize
        self.narrows = self.kind.precision < self.dtype.precision or self.kind.max < self.dtype.max / 2
        is_running = config.scaling == "block" and conventions["scales"] == "running"
        self.rescalings = math.ceil(config.k / config.block) if is_running else 0
        every = conventions["promote_every"] if config.dtype in FLOAT8_TYPES else 1
        # A sum must leave the tensor cores to meet a block's scales, unless it is rescaled where it is.
        longest = min(config.k, config.block) if config.scaling == "block" and not is_running else config.k
        self.float8_run = 0 if every == 1 else longest if every == "never" else min(every, longest)
        self.splits = conventions["narrow_splits"] if self.out.precision < self.kind.precision else 1
        has_epilogue = config.alpha != 1 or bool(self.addends)
        self.stores_product = conventions["epilogue"] == "output" and has_epilogue
        # An operand below this may be lost: flushed, or cut to a type that has fewer subnormal numbers.
        self.lost_below = max(self.dtype.min_normal * self.flushes, self.kind.min_normal * self.narrows)

    def bound(
        self,
        a: np.ndarray,
        b: np.ndarray,
        scales: tuple[np.ndarray, np.ndarray] | None,
        product: np.ndarray,
        addends: list[np.ndarray],
    ) -> np.ndarray | float:
        config, alpha = self.config, abs(self.config.alpha)
        most = config.k * alpha * math.prod(one.largest for one in (self.a, self.b, *self.scales))
        most += sum(factor * one.largest for factor, one in self.addends)
        narrowest = self.out if self.splits > 1 or self.stores_product else self.kind
        if (
            self._is_exact(most, narrowest)
            and self._is_exact(most, self.kind)
            and self._fits_float8(config.k)
        ):
            return ONLY_FINAL_ROUNDING

        def sums_of(a_sizes: np.ndarray, b_sizes: np.ndarray) -> np.ndarray:
            if scales:
                a_sizes, b_sizes = a_sizes * _finite_sizes(scales[0]), b_sizes * _finite_sizes(scales[1])
            return alpha * (a_sizes @ b_sizes)

        a, b = _finite_sizes(a), _finite_sizes(b)
        terms = ((a > 0) * 1.0) @ ((b > 0) * 1.0)
        added: Any = sum(map(_finite_sizes, addends), 0.0)
        magnitude = sums_of(self._as_aligned(a), self._as_aligned(b)) + added
        error = self._adding(magnitude, terms)
        if self.float8_run:
            error = error + self._float8_cuts(magnitude, terms)
        # The low part of a split operand may be lost too, unless the operand's last place is above the limit.
        at_risk = self.lost_below / self.dtype.roundoff if self.is_split else self.lost_below
        if min(self.a.smallest, self.b.smallest) < at_risk:
            lost_a, lost_b = (np.where(x < at_risk, np.minimum(x, self.lost_below), 0.0) for x in (a, b))
            error = error + sums_of(lost_a, b) + sums_of(a - lost_a, lost_b)
        if self.flushes:
            error = error + sum(factor for factor, _ in self.addends) * self.out.min_normal
        if self.splits > 1:
            # Each partial sum is rounded, and so is each addition of one: to the others, to c or to the bias.
            stays = np.minimum(terms, self.splits) + len(addends)
            error = error + self._storing(magnitude, magnitude + error, stays, 1 / self.least_gain)
        if self.stores_product:
            # The product is rounded, then alpha, then their product, and then the sum with c.
            result = alpha * _finite_sizes(product) + added + error
            error = error + self._storing(magnitude, result, 4, 1 / min(alpha or 1, 1))
        # A lost operand or a split one's low part times infinity is NaN, and BLAS skips what alpha makes 0.
        if self.is_split or min(self.a.smallest, self.b.smallest) < self.lost_below or not alpha:
            error = np.where(np.isinf(product) if alpha else ~np.isfinite(product), np.inf, error)
        return error + ONLY_FINAL_ROUNDING

    def _as_aligned(self, sizes: np.ndarray) -> np.ndarray:
        """A tensor core lines products up by their exponents, and a subnormal has the least normal's."""
        return np.where(sizes > 0, np.maximum(sizes, self.dtype.min_normal), 0.0) if self.cuts else sizes

    def _is_exact(self, magnitude: Any, kind: DType) -> Any:
        """Multiples of a step add exactly, as long as the type holds every one up to their magnitude."""
        surveys = (self.a, self.b, *self.scales, *(one for _, one in self.addends))
        steps = max(x.as_integer_ratio()[1] for x in (self.config.alpha, self.config.beta))
        if steps > 2**kind.precision or self.rescalings or not all(one.whole for one in surveys):
            return False
        scale = max((one.largest / SCALE_STEP for one in self.scales), default=1)
        fits = self.largest * scale * max(abs(self.config.alpha) * steps, 1) <= 2**self.operand_precision
        step = SCALE_STEP ** len(self.scales) / steps
        return (fits and step >= kind.min_normal) & (magnitude <= step * 2**kind.precision)

    def _adding(self, magnitude: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """Each product is rounded once, or not at all if it is fused, and the terms are added in any order.

        Tensor cores cut sums toward zero, which errs twice as far. Alpha and beta are rounded, and so is a
        product with either or with a scale. An accumulator that is narrower than the operands rounds them.
        A running sum that moves to the next block's scales is rounded with both of them and their ratio.
        """
        products, operand_error, growth = self.shortened or (1, 0.0, 1.0)
        factors = 2 * (self.config.alpha != 1 or self.config.beta not in (0, 1)) + len(self.scales)
        roundings = 1 + self.cuts + 2 * self.narrows + factors + 4 * self.rescalings
        additions = (terms * products + len(self.addends)) * (1 + self.cuts)
        # What underflows on the way may be multiplied afterwards.
        least = self.kind.min_normal if self.flushes else roundings * self.kind.min_subnormal
        lost = least * self.most_gain * (max(self.largest, 1) if factors else 1)
        error = sum_bound(growth * magnitude, additions, self.kind, roundings, flushed_below=lost)
        error = np.where(self._is_exact(magnitude, self.kind), 0.0, error + operand_error * magnitude)
        # The sum may overflow before alpha and the scales have shrunk it.
        unscaled = np.minimum(magnitude / self.least_gain, terms * self.a.largest * self.b.largest)
        room = min(self.kind.max, math.inf if self.dtype.is_float else DTYPES["int32"].max)
        return np.where((unscaled <= room) & (self.largest <= self.kind.max), error, np.inf)

    def _fits_float8(self, terms: Any) -> Any:
        """Whether each run of float8 products is sure to be a whole number that a tensor core holds."""
        if not self.float8_run:
            return True
        most = np.minimum(terms, self.float8_run) * self.a.largest * self.b.largest
        return (self.a.whole and self.b.whole and not self.rescalings) & (most <= 2**FLOAT8_SUM_PRECISION)

    def _float8_cuts(self, magnitude: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """An instruction cuts all but the largest of its products and the sum so far, and then their total.

        Each cut loses less than the last place of a number that is no larger than the run's magnitude, since
        cutting only shrinks. The runs' magnitudes add up to the whole.
        """
        run = np.minimum(terms, self.float8_run)
        cuts = run + np.minimum(run, math.ceil(self.float8_run / _FLOAT8_STEP)) + self.rescalings
        return np.where(self._fits_float8(terms), 0.0, cuts * 2.0 ** (1 - FLOAT8_SUM_PRECISION) * magnitude)

    def _storing(self, magnitude: np.ndarray, size: np.ndarray, stays: Any, unscaled: float) -> np.ndarray:
        """What numbers of this size, or `unscaled` times it, lose by so many stays in the output's type."""
        least = (self.out.min_normal if self.flushes else self.out.min_subnormal) * self.most_gain
        growth = np.expm1(stays * math.log1p(self.out.roundoff))
        error = np.where(
            size * (1 + growth) * unscaled <= self.out.max, growth * size + stays * least, np.inf
        )
        return np.where(self._is_exact(magnitude, self.out), 0.0, error)
