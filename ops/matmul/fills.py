"""The data that shows matmul's faults.

Rounding lets a long sum of real numbers stray further than one lost term would take it. So most of the
weight is on whole numbers, whose sums are exact in any order, and on data so sparse that sums are short.
"""

import math
from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any

from kernsweep.harness.opkit import DTYPES, Fill, Made, Mixture, Pattern
from kernsweep.ops.matmul.config import FLOAT8_TYPES, MatmulConfig, Shape

NAMES = ("signed", "signed_integer", "sparse", "positive", "impulse", "huge", "tiny", "tiny_b", "nan", "inf")
# `--time` measures the first, and tensor cores run faster on zeros and ones than on real data.
_FOR_LARGE_CASES = ("signed", "signed_integer", "sparse", "positive", "impulse")
_LARGE_PRODUCTS, _LARGE_TENSOR = 2**26, 2**20

SCALE_STEP = 1 / 8
"""The exact fills' scales are multiples of this, from 9/8 to 15/8, so their products are exact too."""
FLOAT8_SUM_PRECISION = 14
"""The bits that Hopper's and Ada's tensor cores keep of a sum of float8 products."""

# Every input type holds the whole numbers up to this.
_LARGEST_WHOLE = 7
# Every output type holds a sum of this many ones.
_SPARSE_TERMS = 8
# Stripes are made whole, on the host. In a larger operand each k is in about this many lines, by chance.
_MOST_STRIPED, _LINES_A_TERM = 2**22, 16

Content = Pattern | Mixture | Made


def default_fills(config: MatmulConfig) -> tuple[str, ...]:
    is_large = config.multiplications >= _LARGE_PRODUCTS or config.largest_tensor >= _LARGE_TENSOR
    return _FOR_LARGE_CASES if is_large else tuple(fills(config))


@lru_cache(maxsize=1024)
def fills(config: MatmulConfig) -> Mapping[str, Fill]:
    dtype, out, k = DTYPES[config.dtype], DTYPES[config.out_dtype], max(config.k, 1)
    gain, is_scaled = max(abs(config.alpha), 1.0), config.scaling != "none"
    # Operands up to this size overflow neither the accumulator nor, since signs cancel, the output.
    sums = DTYPES["int32" if not dtype.is_float else "float64" if dtype.itemsize == 8 else "float32"]
    in_sums, in_output = (math.sqrt(room / gain) / 2 for room in (sums.max / k, out.max / math.sqrt(k)))
    # Scales undo an operand's size, and their product must stay a normal float32.
    largest = min(-dtype.min, in_sums, DTYPES["float16"].max if is_scaled else in_output)
    usual = min(largest, 2.0) if dtype.is_float else max(largest, 1)

    def real(size: float, **options: Any) -> Pattern:
        return (
            Pattern(-size, size, **options) if dtype.is_float else Pattern(-int(size), int(size), **options)
        )

    def fill(a: Content, b: Content, size: float, added: Content | None = None) -> dict[str, Content]:
        """Scales bring operands of this size to about 2, as quantising does. A size of 0 means exact ones."""
        top = min(2.0, in_output) / (size or 1)
        scales: dict[str, Content] = {
            name: Pattern(top / 2, top, spread=2) if size else Made(partial(_exact_scales, shape))
            for name, shape in config.shapes.items()
            if name.startswith("scale")
        }
        if added is None:
            most = min(2.0 if is_scaled else usual**2, out.max / 8 / max(abs(config.beta), 1))
            added = Pattern(-most, most) if out.is_float else Pattern(-int(most), int(most))
        return {"a": a, "b": b, "c": added, "bias": added, **scales}

    # A signed sum grows as the root of its length. It stays where the output's type shows an error of 1.
    exact = 2 ** (FLOAT8_SUM_PRECISION if config.dtype in FLOAT8_TYPES else 16)
    shown = min(2**out.precision if out.is_float else math.inf, out.max / gain)
    signed_whole = _nonzero(_whole_up_to(min(exact / k, shown / math.sqrt(k) / 2), _LARGEST_WHOLE))
    # Sums that only grow are soon too large for a narrow accumulator, and show the bias of cutting.
    room = min(2**24 if dtype.is_float else sums.max / 2, math.inf if is_scaled else out.max / 2) / k / gain
    high = _whole_up_to(room, _LARGEST_WHOLE if dtype.is_float else int(dtype.max))
    positive = Pattern(1, high, whole=True, density=min(math.sqrt(room), 1.0))
    # For int8: the ends of its range, where a pair of products overflows 16 bits.
    extreme = _nonzero(int(usual), int(usual * 0.99) or 1)
    # About two terms a sum. The operand with more lines is the sparse one, so that more of k is met.
    few = real(usual, density=min(2 / k, 1.0))
    rare = min(0.1, 0.25 / k)
    made = {
        "signed": fill(real(usual, spread=3), real(usual, spread=3), usual),
        "signed_integer": fill(signed_whole, signed_whole, 0, _nonzero(_LARGEST_WHOLE)),
        "sparse": fill(*_sparse(config), 0, _nonzero(1)),
        "positive": fill(positive, positive, high * max(math.sqrt(k / out.max) * 2, 1)),
        "impulse": fill(few, real(usual), usual) if config.m >= config.n else fill(real(usual), few, usual),
        "huge": fill(real(largest), real(largest), largest)
        if dtype.is_float
        else fill(extreme, extreme, usual),
    }
    if dtype.is_float:
        tiny = real(2 * dtype.min_normal)
        made["tiny"] = fill(tiny, real(usual), usual, tiny)
        made["tiny_b"] = fill(real(usual), tiny, usual, tiny)
        with_nan, with_inf = real(usual, nan=rare), real(usual, inf=rare / 2, neg_inf=rare / 2)
        made["nan"] = fill(with_nan, with_nan, usual, Pattern(-2, 2, nan=0.03))
        if dtype.has_infinity:
            made["inf"] = fill(with_inf, with_inf, usual)
    return made


def blind_spot(config: MatmulConfig) -> str | None:
    """Where even the sparse fill has sums too long to show one term under the default conventions."""
    if _is_striped(config):
        terms = config.k / math.prod(_periods(config))
        longest = 2**15 if config.scaling != "none" else 2**23
    else:
        terms, longest = config.k * math.prod(_sparse_shares(config)), 2**14
    # n terms may be off by 2 n^2 roundoffs, once alpha makes them inexact.
    longest = 2**11 if config.alpha % SCALE_STEP or config.beta % SCALE_STEP else longest
    if (
        terms <= longest
        or not config.multiplications
        or config.dtype == "float64"
        or config.out_dtype == "int32"
    ):
        return None
    return "k is so long, for so few rows and columns, that one lost term may not show"


def _whole_up_to(product: float, most: int) -> int:
    return min(max(int(math.sqrt(product)), 1), most)


def _nonzero(high: int, low: int = 1, density: float = 1.0) -> Mixture:
    """Whole numbers of either sign. A term that is 0 could be lost unseen."""
    sides = ((low, high), (-high, -low))
    return Mixture(tuple(Pattern(*ends, whole=True, density=density) for ends in sides), run=1)


def _exact_scales(shape: Shape, random: Any, _: object) -> Any:
    """No two neighbours are equal, in any direction."""
    walks = [random.integers(1, 7, size).cumsum() % 7 for size in shape]
    total = sum(walk.reshape(-1, *[1] * after) for after, walk in enumerate(reversed(walks)))
    return (9 + total % 7) * SCALE_STEP


def _sparse(config: MatmulConfig) -> tuple[Content, Content]:
    """Ones, in sums that are as short as they can be while every k is a term of some."""
    if _is_striped(config):
        return Made(partial(_striped_a, config)), Made(partial(_striped_b, config))
    a_share, b_share = _sparse_shares(config)
    return _nonzero(1, density=a_share), Pattern(1, 1, whole=True, density=b_share)


def _is_striped(config: MatmulConfig) -> bool:
    return max(config.batch, 1) * max(config.m, config.n) * config.k <= _MOST_STRIPED


def _sparse_shares(config: MatmulConfig) -> tuple[float, float]:
    wanted = min(_SPARSE_TERMS / config.k, 1.0)
    a_least, b_least = (min(_LINES_A_TERM / max(lines, 1), 1.0) for lines in (config.m, config.n))
    a_share = max(a_least, wanted)
    return a_share, max(b_least, wanted / a_share)


def _periods(config: MatmulConfig) -> tuple[int, int]:
    """The k are dealt in turn to the elements of a corner of y that has so many rows and columns."""
    sums = max(math.ceil(config.k / _SPARSE_TERMS), 1)
    rows = max(min(config.m, sums), 1)
    return rows, max(min(config.n, math.ceil(sums / rows)), 1)


def _striped_a(config: MatmulConfig, random: Any, _: object) -> Any:
    """Each sum's signs all but cancel, so that any output type shows one term, however many there are."""
    import numpy as np

    (rows, columns), places = _periods(config), np.arange(config.k)
    turns = math.ceil(config.k / (rows * columns))
    signs = random.permutation(np.where(np.arange(turns) <= turns // 2, 1, -1).astype(np.int8))
    stripes = (np.arange(config.m)[:, None] % rows == places % rows) * signs[places // (rows * columns)]
    return stripes * random.choice(np.array([-1, 1], np.int8), (*config.output[:-1], 1))


def _striped_b(config: MatmulConfig, random: Any, _: object) -> Any:
    import numpy as np

    rows, columns = _periods(config)
    stripes = np.arange(config.k)[:, None] // rows % columns == np.arange(config.n) % columns
    return stripes * random.choice(np.array([-1, 1], np.int8), (*config.output[:-2], 1, config.n))
