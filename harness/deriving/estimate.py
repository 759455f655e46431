"""A tensor's exact value, with how far a right kernel's may lie from it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch

from kernsweep.harness.deriving.problem import Refused, Tensor
from kernsweep.harness.model.dtypes import DTYPES, DType

SIGMAS = 6.0
"""Standard deviations allowed. A sum of independent, evenly spread errors passes this many with a chance
under 2 exp(-18), or 3e-8. A sum of twelve or fewer cannot: m equal ones reach sqrt(3 m) deviations."""

Error = Tensor | None
"""None is zero everywhere, and costs nothing."""


@dataclass(frozen=True, slots=True)
class Estimate:
    value: Tensor
    """In float64 if `dtype` is floating, else in `dtype`."""
    dtype: Any
    """PyTorch's type, as the reference sees it."""
    sigma: Error = None
    """At least the standard deviation of the error that rounding leaves."""
    doubt: Error = None
    """A further error that never averages out, as from a near-tie. Infinity means any value, NaN too."""
    origin: Any = None
    """What a later rule, or the verdict, needs to know of the operation that made it."""

    @property
    def is_exact(self) -> bool:
        return self.sigma is None and self.doubt is None

    @property
    def is_float(self) -> bool:
        return bool(self.dtype.is_floating_point)

    @property
    def radius(self) -> Tensor:
        """The whole allowance."""
        radius = plus(times(self.sigma, SIGMAS), self.doubt)
        return torch.zeros_like(self.value, dtype=torch.float64) if radius is None else radius

    def saturating(self) -> "Estimate":
        """For a function that levels off, as a sigmoid does.

        An error of over 1 may carry it from one end to the other, which is a near-tie and no small rounding.
        """
        if self.sigma is None or not (is_wide := self.sigma > 1 / SIGMAS).any():
            return self
        doubt = plus(self.doubt, torch.where(is_wide, self.sigma * SIGMAS, 0))
        return Estimate(self.value, self.dtype, self.sigma.masked_fill(is_wide, 0), doubt)

    def moved(self, move: Callable[[Tensor], Tensor], origin: Any = None) -> "Estimate":
        """After an operation that only rearranges elements."""
        return Estimate(
            move(self.value), self.dtype, through(move, self.sigma), through(move, self.doubt), origin
        )


class ByElement:
    """An origin that holds tensors shaped as the result, and so must follow a view of it."""

    def viewed(self, view: Callable[[Tensor], Tensor]) -> Any:
        return None


@dataclass(frozen=True)
class Factors(ByElement):
    """The origin of a product, for a sum that may follow."""

    values: tuple[Tensor, Tensor]
    second_sigma: Error


WHOLE = "whole"
"""The origin of numbers that are whole by design, as after `round`, and not just in this data."""


def are_whole(a: Estimate, b: Estimate) -> bool:
    if not (a.origin is WHOLE or b.origin is WHOLE):
        return False
    return all(x.sigma is None and not x.value.frac().any() for x in (a, b))


def plus(*errors: Error) -> Error:
    """Deviations are added, not their squares, so the sum holds however the errors are correlated."""
    total = None
    for error in errors:
        total = total if error is None else error if total is None else total + error
    return total


def times(error: Error, factor: Any) -> Error:
    return None if error is None else error * factor


def through(function: Callable[[Tensor], Tensor], error: Error) -> Error:
    return None if error is None else function(error)


def dense(error: Error, like: Tensor) -> Tensor:
    return torch.zeros_like(like, dtype=torch.float64) if error is None else error


def if_any(error: Error) -> Error:
    return error if error is not None and error.any() else None


def deviation(function: Callable[[Tensor], Tensor], x: Estimate, value: Tensor) -> tuple[Error, Error]:
    """The sigma and doubt of `value`, which is `function` of x, for one that is furthest off at an end.

    It takes the ends of the whole allowance, not a derivative, so it holds at kinks and for large errors.
    """

    def furthest(radius: Tensor) -> Tensor:
        ends = function(x.value + radius), function(x.value - radius)
        far = torch.maximum((ends[0] - value).abs_(), (ends[1] - value).abs_())
        if far.sum().isfinite():
            return far
        same = ((ends[0] == value) & (ends[1] == value)) | value.isnan()
        return far.nan_to_num(math.inf, math.inf).masked_fill(same, 0)

    by_rounding = through(furthest, times(x.sigma, SIGMAS))
    if x.doubt is None:
        return times(by_rounding, 1 / SIGMAS), None
    rest = (furthest(x.radius) - dense(by_rounding, value)).nan_to_num(math.inf, math.inf).clamp_min(0)
    return times(by_rounding, 1 / SIGMAS), rest


def type_name(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


@cache
def facts(dtype: Any) -> DType:
    if type_name(dtype) not in DTYPES:
        raise Refused(f"the reference computes in {dtype}, for which there is no bound; use a real type")
    return DTYPES[type_name(dtype)]
