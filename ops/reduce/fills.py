"""The data that shows a reduction's faults."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from kernsweep.harness.opkit import DTYPES, DType, Fill, Made, Mixture, Pattern
from kernsweep.ops._shared import aimed
from kernsweep.ops.reduce.config import SELECTING, ReduceConfig

NAMES = (
    "signed",
    "negative",
    "positive",
    "ties",
    "offset",
    "integer",
    "counting",
    "balanced",
    "impulse",
    "zeros",
    "huge",
    "tiny",
    "nan",
    "inf",
    "neg_inf",
    "extreme",
    "aimed",
    "aimed_next",
    "aimed_nan",
)

_LARGE = 2**20
_FOR_LARGE = (
    "signed",
    "negative",
    "positive",
    "integer",
    "counting",
    "balanced",
    "nan",
    "aimed",
    "aimed_next",
    "aimed_nan",
)
# Up to this length any order of adding keeps within the RMS rule's 160 roundoffs, scaled terms or not.
_RMS_LENGTH = 128
# A quotient or a root is off by up to 12 roundoffs of the sum. With these bits to spare, that is below 1/2.
_SPARE_BITS = 5
_MANY_ROWS = 8

_SIGNED = Pattern(-8, 8, spread=3)

Contents = dict[str, Pattern | Mixture]


def fills(config: ReduceConfig) -> Mapping[str, Fill]:
    rows = min(max(math.prod(config.output), 1), _MANY_ROWS)
    made = _fills(config.mode, config.dtype, max(config.length, 1), rows)
    placed = {name: {"x": x} for name, x in _placed(config).items()} if is_aimed(config) else {}
    return {**made, **placed}


def is_aimed(config: ReduceConfig) -> bool:
    return config.length > aimed.LONG and aimed.can_be_made(config.input)


def _placed(config: ReduceConfig) -> dict[str, Made]:
    rows = aimed.Grouping(config.input, config.axes)
    if config.mode not in SELECTING:
        return {"aimed": aimed.terms(rows, config.dtype)} if config.mode != "product" else {}
    height, count = -4 if config.mode == "min" else 4, math.prod(config.output)
    # A row has one extremum, so a few rows get a second turn.
    turns = ("aimed", "aimed_next")[: 1 + (count < _MANY_ROWS)]
    peaks = {name: aimed.peaks(rows, config.dtype, height, turn * count) for turn, name in enumerate(turns)}
    return {**peaks, "aimed_nan": aimed.peaks(rows, config.dtype, math.nan)}


def default_fills(config: ReduceConfig) -> list[str]:
    return [name for name in fills(config) if math.prod(config.input) < _LARGE or name in _FOR_LARGE]


@lru_cache(maxsize=1024)
def _fills(mode: str, dtype: str, length: int, rows: int) -> Mapping[str, Fill]:
    make = _for_extrema if mode in SELECTING else _for_products if mode == "product" else _for_sums
    return {name: {"x": content} for name, content in make(mode, DTYPES[dtype], length, rows).items()}


def _rare(length: int, rows: int) -> float:
    """A share that reaches half of many rows, so the rest show that it did not spread, or most of a few."""
    return min(0.5, 0.75 * _MANY_ROWS / rows / length)


def _with_specials(pattern: Pattern, rare: float) -> Contents:
    return {
        "nan": replace(pattern, nan=rare),
        "inf": replace(pattern, inf=rare),
        "neg_inf": replace(pattern, inf=rare / 4, neg_inf=rare),
    }


def _for_extrema(mode: str, info: DType, length: int, rows: int) -> Contents:
    lowest = mode == "min"
    worst, nearly_all = info.max if lowest else info.min, 1 - min(0.25, rows / _MANY_ROWS / 2 / length)
    return {
        "signed": _SIGNED,
        "positive" if lowest else "negative": Pattern(1, 9) if lowest else Pattern(-9, -1),
        "ties": Pattern(-1, 1, whole=True),
        # Close enough to tie once rounded to a narrower type, and far enough apart not to in their own.
        "offset": Pattern(1024, 1024 * (1 + 64 * info.epsilon)),
        "integer": Pattern(0, 16, whole=True),
        # A long row of 16-bit values has its maximum many times over, unless few elements are in the running.
        "impulse": replace(_SIGNED, density=min(0.5, 8 / length)),
        "huge": Pattern(worst / 2, worst) if lowest else Pattern(worst, worst / 2),
        "tiny": Pattern(-2 * info.min_normal, 2 * info.min_normal),
        **_with_specials(_SIGNED, _rare(length, rows)),
        # What a kernel starts from, and the finite value that is often mistaken for it.
        "extreme": Pattern(worst, worst, inf=nearly_all * lowest, neg_inf=nearly_all * (not lowest)),
    }


def _for_products(mode: str, info: DType, length: int, rows: int) -> Contents:
    """Factors near 1 and -1, so that no partial product leaves the range, in any order."""
    reach = min(0.5, 8 / length)
    # Cutting toward zero would move half of the factors below 1 by more than they are meant to differ.
    near_one = Pattern(1 - reach * (reach >= 4 * info.epsilon), 1 + reach)
    negative = Pattern(-near_one.high, -near_one.low)
    contents: Contents = {"signed": Mixture((near_one, negative), 1), "negative": negative}
    if length < math.log2(DTYPES["float16"].max):
        contents["integer"] = Pattern(1, 2, whole=True)
    zeros = replace(near_one, density=1 - _rare(length, rows))
    return {**contents, "zeros": zeros, **_with_specials(near_one, _rare(length, rows))}


def _for_sums(mode: str, info: DType, length: int, rows: int) -> Contents:
    power, working = 2 if mode == "norm2" else 1, DTYPES["float64" if info.itemsize == 8 else "float32"]
    scaled = mode in ("mean", "norm2")
    exact = 2.0 ** (working.precision - _SPARE_BITS * scaled)
    # The largest whole number whose sums stay exact, and past that, how many elements can be 1.
    high = max(1, min(16, int((exact / length) ** (1 / power))))
    density = 1.0 if length <= exact else exact / length / 2
    # Near the output's limit, but no right sum overflows on the way.
    growth = 1 if mode == "mean" else length ** (1 / power)
    huge = min(info.max / growth, (working.max / length) ** (1 / power)) / 2
    # A GPU's atomic add flushes float32 subnormals, so only float16 gets subnormal terms.
    tiny = 2 * info.min_normal if info.name == "float16" else working.min_normal ** (1 / 3)
    integers = "counting" if scaled and length > _RMS_LENGTH else "integer"
    return {
        "signed": _SIGNED,
        "offset": Pattern(huge / 2, huge) if huge < 1064 else Pattern(1000, 1064),
        integers: Pattern(1, high, whole=True, density=density),
        # Its sums stay small, so that even a 16-bit output shows one lost term.
        "balanced": Mixture(tuple(Pattern(one, one, whole=True, density=density) for one in (-1, 1)), 1),
        "impulse": Pattern(1, 4, whole=True, density=min(0.5, 16 / length)),
        "huge": Pattern(-huge, huge),
        "tiny": Pattern(-tiny, tiny),
        **_with_specials(_SIGNED, _rare(length, rows)),
    }
