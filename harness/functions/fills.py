"""Data for a function of which nothing is known but its inputs' shapes and ranges."""

import math
import zlib
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from kernsweep.harness.functions.libraries import BOOL, is_floating
from kernsweep.harness.functions.signature import Sizes, TensorInput
from kernsweep.harness.model.dtypes import DTYPES, DType
from kernsweep.harness.model.fills import Made, Pattern

# None is named `integer`: the RMS rule fails right kernels where sums cancel, as they may in any function.
ALWAYS = ("signed", "positive", "drifting", "sparse")
IN_TURN = ("tiny", "wide", "large", "offset", "negative", "ties", "whole")
LARGE_WEIGHTS = "large_weights"
ON_REQUEST = ("nan", "inf", "masked", "peaks", "spikes")
EXAMPLE = "example"
NAMES = (*ALWAYS, *IN_TURN, LARGE_WEIGHTS, *ON_REQUEST, EXAMPLE)

DATA, WEIGHT, GRADIENT = "data", "weight", "gradient"

# Few enough that the loss of one stands far above the rounding of their sum, in a row of any length.
_IMPULSES = 8
_SIGNED, _POSITIVE, _WHOLE = Pattern(-2, 2), Pattern(0.5, 2), Pattern(-4, 4, whole=True)
_UNBOUNDED_INTEGERS = 100
# A spike overflows exp, unless the maximum that is taken off has seen it.
_HEIGHTS = {"peaks": 32, "spikes": 128}

Content = Pattern | Made


def content(fill: str, one: TensorInput, role: str, dtype: str, sizes: Sizes, sparse: bool) -> Content:
    """`sparse` says whether this is one of the tensors that the fill of that name thins out."""
    shape = one.shape_at(sizes)
    if fill == EXAMPLE and one.example is not None:
        return Made(lambda *_: one.example)
    if make := one.make:
        return Made(lambda random, _: make(_SizesByName(sizes), random))
    if not is_floating(dtype):
        return _integers(fill, dtype, *one.range_at(sizes))
    low, high = _held(DTYPES[dtype], *one.range_at(sizes))
    if fill == "drifting" and role != WEIGHT:
        return Made(partial(_drifting, shape, role, low, high))
    if fill == "sparse" and sparse and low <= 0 <= high:
        return Made(partial(_impulses, shape, _within(_POSITIVE, low, high)))
    if fill in _HEIGHTS and role == DATA and shape:
        return Made(partial(_peaks, shape, _HEIGHTS[fill], low, high))
    pattern = _patterns(dtype, max(shape, default=1))[fill][(DATA, WEIGHT, GRADIENT).index(role)]
    if one.scale and not pattern.whole:
        pattern = replace(pattern, low=pattern.low * one.scale / 2, high=pattern.high * one.scale / 2)
    if fill == "signed" and math.isfinite(high - low):
        return Pattern(low, high)
    return _within(pattern, low, high)


class _SizesByName(dict[str, int]):
    """`sizes["rows"]` and `sizes.rows` alike."""

    def __getattr__(self, name: str) -> int:
        if name not in self:
            raise AttributeError(f"there is no size {name}; there are {', '.join(self)}")
        return self[name]


@lru_cache(maxsize=256)
def _patterns(dtype: str, longest: int) -> Mapping[str, tuple[Pattern, Pattern, Pattern]]:
    """For data, for the lesser inputs such as weights, and for the outputs' gradients."""
    # So far out that a variance taken as E[x^2] - E[x]^2 keeps no digit, and yet the values differ.
    far = min(2.0 ** (DTYPES[dtype].precision - 3), 1449.0)
    # A mean square near the usual epsilons shows which is added, and where.
    tiny = Pattern(-(2.0**-8), 2.0**-8, spread=3)
    few, share = Pattern(-1, 1, whole=True), min(0.25, 1 / max(longest, 1))
    signed = Pattern(-3, 4), _SIGNED, _SIGNED
    return {
        "signed": signed,
        "drifting": signed,
        **dict.fromkeys(_HEIGHTS, signed),
        EXAMPLE: signed,
        # Nothing cancels, so a sum that is kept in too few bits falls behind.
        "positive": (_POSITIVE,) * 3,
        "sparse": (_POSITIVE,) * 3,
        "tiny": (tiny, _SIGNED, _SIGNED),
        # The tails of activations, and the points at which they switch formula.
        "wide": (Pattern(-32, 32, spread=4), _SIGNED, _SIGNED),
        # Past where exp overflows, and where a sum of squares overflows float16.
        "large": (Pattern(-240, 240), _SIGNED, _SIGNED),
        # What has fewer dimensions may be no weight at all, but a router's logits or a gate.
        LARGE_WEIGHTS: (_SIGNED, Pattern(-240, 240), _SIGNED),
        "offset": (Pattern(far, far + 2), _POSITIVE, _POSITIVE),
        # A maximum that starts from 0 is wrong here, and exp(x - 0) underflows.
        "negative": (Pattern(-128, -112), _SIGNED, _SIGNED),
        "ties": (few, few, _SIGNED),
        "whole": (_WHOLE,) * 3,
        "nan": (Pattern(-3, 4, nan=share), _SIGNED, _SIGNED),
        "inf": (Pattern(-3, 4, inf=share / 2, neg_inf=share / 2), _SIGNED, _SIGNED),
        "masked": (Pattern(-3, 4, neg_inf=0.5), _SIGNED, _SIGNED),
    }


def _held(dtype: DType, low: float, high: float) -> tuple[float, float]:
    """The least and the greatest number of the type from `low` up to, but without, `high`."""

    def rounded_up(value: float) -> float:
        if not math.isfinite(value):
            return value
        spacing = max(math.ldexp(dtype.epsilon, math.frexp(value)[1] - 1), dtype.min_subnormal)
        return math.ceil(value / spacing) * spacing

    least = rounded_up(low)
    below = high if math.isinf(high) else math.nextafter(high, -math.inf) if high else -dtype.min_normal
    return least, max(least, -rounded_up(-below))


def _within(pattern: Pattern, low: float, high: float) -> Pattern:
    """The part of it that is in the range, or else as wide a stretch at the range's nearer end."""
    width = pattern.high - pattern.low
    if pattern.high <= low:
        start, end = low, min(low + width, high)
    elif pattern.low >= high:
        start, end = max(high - width, low), high
    else:
        start, end = max(pattern.low, low), min(pattern.high, high)
    whole = pattern.whole and math.ceil(start) < math.floor(end)
    if whole:
        start, end = math.ceil(start), math.floor(end)
    return replace(pattern, low=start, high=end, whole=whole, spread=pattern.spread * (low <= 0 <= high))


def _integers(fill: str, dtype: str, low: float, high: float) -> Pattern:
    if dtype == BOOL:
        return Pattern(1, 1, density={"sparse": 0.1, "positive": 1.0, "wide": 0.9}.get(fill, 0.5))
    info = DTYPES[dtype]
    is_data = info.itemsize == 1  # Wider ones are likelier to be positions.
    if math.isinf(low):
        low = info.min if is_data else 0 if high > 0 else high - _UNBOUNDED_INTEGERS
    if math.isinf(high):
        high = info.max + 1 if is_data else max(low, 0) + _UNBOUNDED_INTEGERS
    least, most = math.ceil(max(low, info.min)), math.ceil(min(high, info.max + 1)) - 1
    # Equal indices collide, and the ends of a range are where they go wrong.
    ends = {"ties": (max(least, most - 1), most), "tiny": (least, min(least + 1, most))}
    return Pattern(*ends.get(fill, (least, most)))


def _drifting(shape: tuple[int, ...], role: str, low: float, high: float, random: Any, _: Any) -> Any:
    """It rises along every dimension: no stretch stands for the rest, and a running maximum jumps late."""
    import numpy as np

    values = random.uniform(-1, 1, shape)
    for dim, size in enumerate(shape):
        rise = np.linspace(0, 1, size).reshape(-1, *[1] * (len(shape) - dim - 1))
        values += (8 if role == DATA else 1) * (rise**3 - 0.25)
    span = _within(Pattern(float(values.min(initial=-1)), float(values.max(initial=1))), low, high)
    return np.interp(values, (values.min(initial=-1), values.max(initial=1)), (span.low, span.high))


def _peaks(shape: tuple[int, ...], height: float, low: float, high: float, random: Any, _: Any) -> Any:
    """One value in each row outweighs all the rest, even in a sum of exponentials. It is often at an end."""
    import numpy as np

    rows, width = math.prod(shape[:-1]), shape[-1]
    values = random.uniform(-1, 1, (rows, width))
    if width:
        places = random.integers(width, size=rows)
        places[::3], places[2::6] = width - 1, 0
        values[np.arange(rows), places] += height
    return values.reshape(shape).clip(low, high)


def _impulses(shape: tuple[int, ...], pattern: Pattern, random: Any, _: Any) -> Any:
    """A few in each line, at the same places in tensors of one shape, and often at the ends."""
    import numpy as np

    places = np.random.default_rng(zlib.crc32(repr(shape).encode()))
    chances = np.full(shape, min(0.25, _IMPULSES / max((1, *shape))))
    if chances.size and shape:
        chances.swapaxes(0, int(np.argmax(shape)))[[0, -1]] = 0.75
    return random.uniform(pattern.low, pattern.high, shape) * (places.random(shape) < chances)
