"""How much Winograd's and Fourier transforms can magnify rounding errors.

Both mix the elements of a tile or a plane, so an output's error follows its neighbours' size and not that
of its own terms: zeros and whole numbers are no longer exact.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from kernsweep.harness.opkit import DTYPES, Conventions, DType, accumulator
from kernsweep.ops._shared.tf32 import PLAIN_TF32, TF32_ERROR, tf32
from kernsweep.ops._shared.windows import Dims, extent
from kernsweep.ops.convolution.config import ConvolutionConfig

# The usual points of Winograd's transforms, in the order in which tiles take them up. Infinity is the last.
_POINTS = (0, 1, -1, 2, -2, 0.5, -0.5)
# Libraries transform a small plane at a fixed size of up to this.
_SHORTEST_FFT = 32
# test_driver's RMS limit.
_RMS_EPSILONS = 80
# Far past the point where a bound requires nothing, and short of overflow.
_LARGEST_EXPONENT = 100


class Transform(NamedTuple):
    """An output errs by at most `growth` x `roundings` x u x the sum of |data plane| x |filter plane|."""

    growth: float
    roundings: float
    data_norm: float
    filter_norm: float
    """Which p-norm measures each plane."""
    headroom: float
    """How many times that sum a transformed value can be."""


def transforms(
    config: ConvolutionConfig, conventions: Conventions, filter: Dims, planes: int
) -> list[Transform]:
    """Those that the kernel may use, for sums over `planes` pairs of a data plane and a `filter` plane."""
    algorithm, found = conventions["algorithm"], []
    # Winograd's transform of a single tap is the direct product.
    if algorithm == "any" or (algorithm == "winograd" and max(config.window) > 1):
        found.append(_winograd(config, conventions["winograd_points"], filter, planes))
    if algorithm in ("fft", "any"):
        found.append(_fourier(config, planes))
    return found


def _winograd(config: ConvolutionConfig, points: int, filter: Dims, planes: int) -> Transform:
    """A^T [(G g) * (B^T d)] with every entry made positive is at most growth x max|d| x sum|g|.

    Along each dimension there are three matrices, whose rows have at most `points` rounded entries. Between
    them, products are added over the planes, and over the pieces into which a long filter is cut.
    """
    rank = sum(taps > 1 for taps in config.window)
    growth = winograd_growth(points) ** rank
    pieces = math.prod(math.ceil(size / (points // 2)) for size in filter)
    return Transform(growth, 3 * rank * (points + 1) + planes * pieces, math.inf, 1, growth)


@cache
def winograd_growth(points: int) -> float:
    """The largest entry of |A^T| diag(row sums of |B^T|) |G|, which no scaling of the rows changes.

    The rows of B^T are the points' Lagrange polynomials, and A and G hold their powers. The point at infinity
    joins in at the highest power. This is 4 for F(2, 3), and 29.3 for F(4, 3).
    """
    finite = _POINTS[: points - 1]
    lagrange = {
        point: _coefficient_sum([other for other in finite if other != point])
        / abs(math.prod(point - other for other in finite if other != point))
        for point in finite
    }
    by_power = [
        sum(abs(point) ** power * size for point, size in lagrange.items()) for power in range(points - 1)
    ]
    highest = sum(abs(point) ** (points - 1) * size for point, size in lagrange.items()) + _coefficient_sum(
        finite
    )
    return max(*by_power, highest)


def _coefficient_sum(roots: Sequence[float]) -> float:
    coefficients = [1.0]
    for root in roots:
        coefficients = [a - root * b for a, b in zip([0.0, *coefficients], [*coefficients, 0.0], strict=True)]
    return sum(map(abs, coefficients))


def _fourier(config: ConvolutionConfig, planes: int) -> Transform:
    """Percival's bound (2003) on convolution by FFT, in the planes' 2-norms.

    Each of the log2(length) stages of three transforms has an addition, a rounded root of unity, and a
    complex product, which is worth sqrt(5) roundings. The spectra are multiplied, added up and scaled.
    """
    dims = zip(config.input[2:], config.pad, config.pad_end, config.window, config.dilation, strict=True)
    length = math.prod(
        max(2 * (size + pad + max(pad_end, 0) + extent(taps, dilation)), _SHORTEST_FFT)
        for size, pad, pad_end, taps, dilation in dims
    )
    roundings = 3 * math.log2(length) * (2 + math.sqrt(5)) + math.sqrt(5) + planes + 1
    return Transform(1.0, roundings, 2, 2, float(length))


def relative_error(transform: Transform, config: ConvolutionConfig, conventions: Conventions) -> float:
    exponent = transform.roundings * _unit(accumulator(conventions, config.dtype))
    # Both transformed operands may be cut to TF32, in the real and in the imaginary part.
    if (way := tf32(config.dtype, conventions)) is PLAIN_TF32:
        exponent += 4 * TF32_ERROR
    elif way:
        # Beside so small an error, it counts that there are more sums, and that each is cut toward zero.
        exponent = 2 * way.products * exponent + 2 * way.error
    return transform.growth * math.expm1(min(exponent, _LARGEST_EXPONENT))


def rms_scale(config: ConvolutionConfig, conventions: Conventions) -> float:
    """The RMS limit is for exact sums. After a transform it grows as a single product's bound does."""
    errors = [relative_error(one, config, conventions) for one in transforms(config, conventions, (1,), 1)]
    return max([1.0, *(error / DTYPES[config.dtype].epsilon / _RMS_EPSILONS for error in errors)])


def _unit(kind: DType) -> float:
    return kind.roundoff + DTYPES["float64"].roundoff
