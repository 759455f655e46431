"""The data that shows convolution's faults.

Rounding lets a long sum of real numbers stray further than one lost term would take it. So most of the
weight is on whole numbers, whose sums are exact in any order, and on data so sparse that sums are short.
"""

import math
from collections.abc import Mapping
from functools import lru_cache

from kernsweep.harness.opkit import DTYPES, Fill, Pattern
from kernsweep.ops.convolution.config import LARGE, ConvolutionConfig, sum_lengths

NAMES = ("signed", "signed_integer", "integer", "impulse", "huge", "tiny", "nan", "inf")
_FOR_LARGE_CASES = ("signed_integer", "integer", "impulse")

_SIGNED = Pattern(-2, 2, spread=3)
_LARGEST_WHOLE = 7
_EXACT_IN_FLOAT32 = 2 ** DTYPES["float32"].precision


def fills(config: ConvolutionConfig) -> Mapping[str, Fill]:
    return _fills(config.dtype, *(max(length, 1) for length in sum_lengths(config).values()))


def default_fills(config: ConvolutionConfig) -> tuple[str, ...]:
    return _FOR_LARGE_CASES if config.multiplications >= LARGE else tuple(fills(config))


@lru_cache(maxsize=1024)
def _fills(dtype: str, y_terms: int, dx_terms: int, dweight_terms: int) -> Mapping[str, Fill]:
    info, longest = DTYPES[dtype], max(y_terms, dx_terms, dweight_terms)
    # A signed sum grows as the root of its length. It stays where the output's type shows an error of 1.
    signed_whole = _whole_numbers(longest, min(_EXACT_IN_FLOAT32, 4 ** (info.precision - 1)), signed=True)
    whole = _whole_numbers(longest, min(_EXACT_IN_FLOAT32, info.max), signed=False)
    # No sum overflows, though a narrower type could not hold the operands.
    huge = math.sqrt(info.max / longest) / 2
    tiny = Pattern(-2 * info.min_normal, 2 * info.min_normal)
    # About two terms in y and dx, and few in dweight.
    x_share, dy_share = min(0.5, 2 / y_terms, 256 / dweight_terms), min(0.5, 2 / dx_terms, 8 / dweight_terms)
    # Rare enough that most sums stay finite.
    x_rare, dy_rare = min(0.1, 0.5 / y_terms), min(0.1, 0.5 / dx_terms, 0.5 / dweight_terms)
    made = {
        "signed": (_SIGNED, _SIGNED, _SIGNED),
        "signed_integer": (signed_whole, signed_whole, signed_whole),
        "integer": (whole, whole, whole),
        "impulse": (Pattern(-2, 2, density=x_share), Pattern(-2, 2), Pattern(-2, 2, density=dy_share)),
        "huge": (Pattern(-huge, huge),) * 3,
        "tiny": (tiny, Pattern(-2, 2), tiny),
        # The weights stay finite: what they make of padding would be the kernel's choice.
        "nan": (Pattern(-2, 2, nan=x_rare), Pattern(-2, 2), Pattern(-2, 2, nan=dy_rare)),
        "inf": (_with_infinities(x_rare), Pattern(-2, 2), _with_infinities(dy_rare)),
    }
    named = {name: dict(zip(("x", "weight", "dy"), made[name], strict=True)) for name in NAMES}
    # Any larger bias would swamp the tiny sums.
    return {name: {**fill, "bias": fill["x" if name == "tiny" else "weight"]} for name, fill in named.items()}


def _whole_numbers(terms: int, limit: float, signed: bool) -> Pattern:
    """Small enough, or failing that sparse enough, that the magnitudes of so many products fit `limit`."""
    largest = math.sqrt(limit / terms)
    high = min(max(int(largest), 1), _LARGEST_WHOLE)
    return Pattern(-high if signed else 0, high, whole=True, density=min(largest, 1.0))


def _with_infinities(share: float) -> Pattern:
    return Pattern(-2, 2, inf=share / 2, neg_inf=share / 2)
