"""The data that shows pooling's faults."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from kernsweep.harness.opkit import DTYPES, Fill, Mixture, Pattern
from kernsweep.ops._shared import aimed
from kernsweep.ops._shared.windows import extent
from kernsweep.ops.pooling.config import PoolingConfig

NAMES = (
    "signed",
    "negative",
    "ties",
    "offset",
    "integer",
    "impulse",
    "huge",
    "tiny",
    "nan",
    "inf",
    "neg_inf",
    "mixed",
    "aimed",
    "aimed_nan",
)

# From this size on one mixed tensor stands for all the fills, provided that it has many runs of each.
_LARGE = 2**18
_FEWEST_RUNS = 256
# A second call shows results kept from the first, and swaps the guards; below this size it is worth its time.
_ONE_FILL = 2**22
# With no more terms than this, what keeps within the bound on the integer fill also keeps the RMS rule: the
# bound is then under 160 roundings, of half an epsilon each.
_TERMS_WITHIN_RMS = 150

# A right kernel that divides each term first rounds with a bias, and breaks the RMS rule at some thousands.
_MOST_RMS_TERMS = 512
# One of n ones is outside the float32 bound of their sum while n^2 is below 2^24.
_MOST_COUNTED_ONES = 3072

_SIGNED = Pattern(-8, 8, spread=3)
_SMALL_INTEGERS = Pattern(0, 16, whole=True)


def fills(config: PoolingConfig) -> Mapping[str, Fill]:
    overlaps = math.prod(map(min, config.window, config.output[2:]))
    made = _fills(config.dtype, config.mode == "max", math.prod(config.window), overlaps, _run(config))
    if not is_aimed(config):
        return made
    planes, dtype = aimed.Grouping(config.input, tuple(range(2, len(config.input)))), config.dtype
    placed = {"aimed": aimed.terms(planes, dtype)}
    if config.mode == "max":
        placed = {"aimed": aimed.peaks(planes, dtype, 4), "aimed_nan": aimed.peaks(planes, dtype, math.nan)}
    return {**made, **{name: {**made["signed"], "x": x} for name, x in placed.items()}}


def is_aimed(config: PoolingConfig) -> bool:
    is_long = math.prod(config.window) > aimed.LONG
    return is_long and DTYPES[config.dtype].is_float and aimed.can_be_made(config.input)


def default_fills(config: PoolingConfig) -> tuple[str, ...]:
    size = math.prod(config.input)
    if size < _LARGE or size < _FEWEST_RUNS * _run(config):
        return tuple(name for name in fills(config) if name != "mixed")
    long_sums = config.mode != "max" and math.prod(config.window) > _TERMS_WITHIN_RMS
    return (
        *["signed"] * (size < _ONE_FILL),
        "mixed",
        *["integer"] * long_sums,
        *(name for name in fills(config) if name.startswith("aimed")),
    )


def _run(config: PoolingConfig) -> int:
    """Enough consecutive elements to hold whole windows: a band of a plane, or all of a small one."""
    band = 2 * extent(config.window[0], config.dilation[0]) + config.stride[0]
    return max(1, min(band, config.input[2]) * math.prod(config.input[3:]))


@lru_cache(maxsize=1024)
def _fills(dtype: str, selects: bool, taps: int, overlaps: int, run: int) -> Mapping[str, Fill]:
    made = _float_fills(dtype, selects, taps, run) if DTYPES[dtype].is_float else _integer_fills(dtype, taps)
    if DTYPES[dtype].is_float and not selects:
        made |= _long_sum_fills(taps, overlaps)

    def mixture(name: str) -> Mixture:
        parts = [part for fill in made.values() if isinstance(part := fill[name], Pattern | Mixture)]
        patterns = [p for part in parts for p in (part.patterns if isinstance(part, Mixture) else [part])]
        # The first fill shows the most kinds of fault, so it gets the most room.
        return Mixture((*patterns, *[patterns[0]] * (len(patterns) // 2)), run)

    # dy has another shape than x, so its runs cannot follow x's; finite values suit all of them.
    return {**made, "mixed": {"x": mixture("x"), "dy": Mixture((_SIGNED, _SIGNED, _SMALL_INTEGERS), run)}}


def _integer_fills(dtype: str, taps: int) -> dict[str, Fill]:
    low, high = DTYPES[dtype].min, DTYPES[dtype].max
    x = {
        "signed": Pattern(low, high),
        "negative": Pattern(low, -1) if low else Pattern(0, 3),
        "ties": Pattern(low, low + 1),
        "offset": Pattern(high - 8, high),
        "integer": _SMALL_INTEGERS,
        "impulse": Pattern(high // 2, high, density=_one_a_window(taps)),
    }
    return {name: {"x": pattern, "dy": pattern} for name, pattern in x.items()}


def _float_fills(dtype: str, selects: bool, taps: int, run: int) -> dict[str, Fill]:
    info, rare = DTYPES[dtype], _one_a_window(taps)
    # Near the type's limit, but no right sum overflows: its accumulator has float32's range at least.
    huge = info.max / 2 if selects else min(info.max, max(info.max, DTYPES["float32"].max) / taps) / 2
    tiny = Pattern(-2 * info.min_normal, 2 * info.min_normal)
    # Close enough to tie once rounded to a narrower type, and far enough apart not to in their own.
    offset = Pattern(1024, 1024 * (1 + 64 * info.epsilon)) if selects else Pattern(1000, 1064)
    some_nan = Pattern(-8, 8, nan=rare / 2)
    some_inf = Pattern(-8, 8, inf=rare / 2, neg_inf=rare / 2)
    mostly_neg_inf = Pattern(-8, 8, neg_inf=1 - rare)
    nan = Mixture((some_nan, some_nan, Pattern(-8, 8, nan=1 - rare / 2)), run)
    inf = Mixture((some_inf, some_inf, Pattern(-8, 8, inf=1 - rare / 2)), run)
    impulse = Pattern(1, 8, density=rare)
    # The lowest finite value is data too, though kernels use it to mean "nothing yet".
    lowest = (Pattern(info.min, info.min),) if selects else ()
    neg_inf = Mixture((Pattern(0, 0, neg_inf=1), mostly_neg_inf) * 2 + lowest, run)
    # A GPU's atomic add flushes float32 subnormals, so these gradients keep clear of both ends of the range.
    large_dy, small_dy = (_SIGNED, tiny) if dtype == "float16" else (_up_to(2.0**60), _up_to(2.0**-60))
    pairs: dict[str, tuple[Pattern | Mixture, Pattern]] = {
        "signed": (_SIGNED, _SIGNED),
        "negative": (Pattern(-9, -1), Pattern(-9, -1)),
        "ties": (Pattern(-1, 1, whole=True), Pattern(1, 2)),
        "offset": (offset, Pattern(100, 108)),
        "integer": (_SMALL_INTEGERS, _SMALL_INTEGERS),
        "impulse": (impulse, _SIGNED if selects else impulse),
        "huge": (Mixture((Pattern(-huge, -huge / 2), Pattern(huge / 2, huge)), run), large_dy),
        "tiny": (tiny, small_dy),
        # Routing a gradient by multiplying with a mask is right only for a finite one, so max gets no other.
        "nan": (nan, _SIGNED if selects else some_nan),
        "inf": (inf, _SIGNED if selects else some_inf),
        "neg_inf": (neg_inf, _SIGNED),
    }
    return {name: {"x": x, "dy": dy} for name, (x, dy) in pairs.items()}


def _long_sum_fills(taps: int, overlaps: int) -> dict[str, Fill]:
    """For averages over large windows: zeros shorten the sums, since adding them is exact."""

    def integers(terms: int) -> Pattern:
        return replace(_SMALL_INTEGERS, density=min(1, _MOST_RMS_TERMS / max(terms, 1)))

    made: dict[str, Fill] = {"integer": {"x": integers(taps), "dy": integers(overlaps)}}
    if taps > _MOST_COUNTED_ONES:
        made["ties"] = {"x": Pattern(1, 1, density=_MOST_COUNTED_ONES / taps), "dy": Pattern(1, 2)}
    return made


def _up_to(magnitude: float) -> Pattern:
    return Pattern(-magnitude, magnitude)


def _one_a_window(taps: int) -> float:
    return min(0.5, 1 / taps)
