"""Makes any region of a filled tensor on the host. `memory/buffers.cu` makes the same bits on the GPU.

An element is a hash of the tensor's key and its own row-major number, so no element needs another.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import xxhash
from numba import types
from numba.extending import intrinsic

from kernsweep.harness.base.compiled import compiled
from kernsweep.harness.data.tiles import Region, region_shape
from kernsweep.harness.model.dtypes import DTYPES, DType
from kernsweep.harness.model.fills import Mixture, Pattern

PATTERN_FIELDS = 12

_ONE_RUN, _MANY_RUNS = 2**62, 64
# Stays in the first-level cache, and divides 2^32.
_STRETCH = 2048
_FROM_START = np.zeros(1, np.int64)


@dataclass(slots=True)
class Recipe:
    """A tensor's fill, as numbers that both generators read."""

    key: int
    run: int
    patterns: np.ndarray

    def ends(self) -> tuple[int, int]:
        return int(self.patterns[:, 0].min()), int(self.patterns[:, 2].max())

    def last_run(self, shape: tuple[int, ...]) -> int:
        """Where there are many runs, the first and this one hold the first pattern; else it is 0.

        Stray reads happen at a tensor's ends, and a run of NaN or infinity there would hide them.
        """
        last = (math.prod(shape) - 1) // self.run
        return last if last >= _MANY_RUNS else 0


def make_recipe(content: Pattern | Mixture, dtype: DType, identity: str) -> Recipe:
    patterns, run = (
        (content.patterns, content.run) if isinstance(content, Mixture) else ((content,), _ONE_RUN)
    )
    return Recipe(xxhash.xxh3_64_intdigest(identity.encode()) >> 1, run, _table(patterns, dtype.name))


@lru_cache(maxsize=4096)
def _table(patterns: tuple[Pattern, ...], dtype_name: str) -> np.ndarray:
    dtype = DTYPES[dtype_name]
    narrow = dtype.is_float and dtype.itemsize < 8
    rows = []
    for pattern in patterns:
        whole = pattern.whole or not dtype.is_float
        # The largest 64-bit integer would round up, out of its type.
        top = dtype.max if dtype.is_float else math.floor(math.nextafter(dtype.max + 1.0, 0))
        low, high = (float(min(max(end, dtype.min), top)) for end in (pattern.low, pattern.high))
        if not math.isfinite(high - low):
            raise ValueError(f"{pattern} is wider than float64 holds; use a Mixture of its halves")
        nan = pattern.nan * dtype.is_float
        inf, neg_inf = (
            share * dtype.is_float * dtype.has_infinity for share in (pattern.inf, pattern.neg_inf)
        )
        special = nan + inf + neg_inf
        limits = [nan, nan + inf, special, special + (1 - special) * pattern.density]
        grid = [53 - dtype.precision, dtype.min_normal, dtype.min_subnormal] if narrow else [0, 0, 1]
        spread = 0 if whole else pattern.spread
        rows.append([low, high - low + whole, high, whole, spread, *(2**32 * at for at in limits), *grid])
    return np.array(rows, np.float64)


def is_plain(pattern: np.ndarray) -> bool:
    """Whether this row of a table has no whole numbers, special values or zeros."""
    return not (pattern[3] or pattern[7]) and pattern[8] >= 2**32


def generate(recipe: Recipe, shape: tuple[int, ...], region: Region | None = None) -> np.ndarray:
    """The region of a tensor of `shape`, or all of it, in float64. Each value fits the tensor's type."""
    values = np.empty(region_shape(shape, region))
    if values.size:
        starts = _FROM_START if region is None else _run_starts(shape, region)
        _fill_rows(
            values.reshape(len(starts), -1),
            starts,
            recipe.key,
            recipe.run,
            recipe.last_run(shape),
            recipe.patterns,
        )
    return values


def _run_starts(shape: tuple[int, ...], region: Region) -> np.ndarray:
    """The row-major number at which each stretch of consecutive elements in the region starts."""
    cut = max((dim for dim, part in enumerate(region) if part.stop - part.start < shape[dim]), default=0)
    starts = np.array([region[cut].start * math.prod(shape[cut + 1 :])], np.int64)
    for dim in reversed(range(cut)):
        steps = np.arange(region[dim].start, region[dim].stop) * math.prod(shape[dim + 1 :])
        starts = np.add.outer(steps, starts).ravel()
    return starts


@intrinsic
def _scramble(_: Any, word: Any) -> Any:
    """Mixes a number's low 32 bits. Numba would widen each step to 64, which costs most of the speed."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = context.cast(builder, arguments[0], word, types.uint32)
        for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
            bits = builder.mul(builder.xor(bits, builder.lshr(bits, bits.type(shift))), bits.type(factor))
        return bits

    return types.uint32(word), emit


@compiled(inline="always")
def _upper_salt(number: int, key: int) -> int:
    return (key >> 32) + (number >> 32) * 0x9E3779B9


@compiled()
def _fill_run(values: np.ndarray, first: int, key: int, pattern: np.ndarray, draws: np.ndarray) -> None:
    """A stretch with one pattern, in which the numbers' upper 32 bits do not change."""
    low, width, high, whole, spread, nan_below, inf_below, neg_inf_below, drawn_below = pattern[:9]
    kept_bits, min_normal, min_subnormal = np.int64(-1) << np.int64(pattern[9]), pattern[10], pattern[11]
    salt, exponents, subnormals = _upper_salt(first, key), np.uint64(np.uint32(spread + 1)), 0
    coarse, fine = draws[0], draws[1]
    # Apart from the floats, the hashes get vectors of twice as many lanes.
    for i in range(len(values)):
        draw = _scramble(_scramble((first + i) ^ key) + salt)
        coarse[i], fine[i] = draw, _scramble(draw + 0x7F4A7C15)
    for i in range(len(values)):
        fraction = (np.float64(coarse[i]) + np.float64(np.int32(fine[i] >> 11)) * 2.0**-21) * 2.0**-32
        value = min(low + width * fraction, high)
        value = np.floor(value) if whole else value
        halvings = np.int64(np.uint64(np.uint8(fine[i])) * exponents) >> 8
        value *= np.int64((1023 - halvings) << 52).view(np.float64)
        values[i] = np.int64(np.float64(value).view(np.int64) & kept_bits).view(np.float64)
        subnormals += (abs(value) < min_normal) & (value != 0)
    for i in range(len(values) if subnormals else 0):
        on_the_grid = np.trunc(values[i] * (1 / min_subnormal)) * min_subnormal
        values[i] = on_the_grid if abs(values[i]) < min_normal else values[i]
    for i in range(len(values) if neg_inf_below or drawn_below < 2**32 else 0):
        chance = np.float64(fine[i])
        value = values[i] if chance < drawn_below else 0.0
        value = -np.inf if chance < neg_inf_below else value
        value = np.inf if chance < inf_below else value
        # Of either sign: a max that orders floats by their bits propagates only one.
        nan = np.int64(np.int64(fine[i]) << 63 | 0x7FF8 << 48).view(np.float64)
        values[i] = nan if chance < nan_below else value


@compiled("void(out1, int64, int64, int64, int64, in2)")
def fill_stretch(
    values: np.ndarray, first: int, key: int, run: int, last_run: int, patterns: np.ndarray
) -> None:
    """The elements from number `first` on."""
    draws, done = np.empty((2, min(len(values), _STRETCH)), np.uint32), 0
    while done < len(values):
        number = first + done
        count = min(run - number % run, len(values) - done, _STRETCH - number % _STRETCH)
        choice = _scramble(_scramble((number // run) ^ ~key) + _upper_salt(number // run, ~key))
        at_an_end = last_run > 0 and (number < run or number // run == last_run)
        pattern = 0 if at_an_end else np.int64(choice) % len(patterns)
        _fill_run(values[done : done + count], number, key, patterns[pattern], draws)
        done += count


@compiled("void(out2, int64[::1], int64, int64, int64, in2)")
def _fill_rows(
    rows: np.ndarray, starts: np.ndarray, key: int, run: int, last_run: int, patterns: np.ndarray
) -> None:
    for row in range(len(rows)):
        fill_stretch(rows[row], starts[row], key, run, last_run, patterns)
