"""What one operation of a right kernel adds to the error."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

import torch

from kernsweep.harness.deriving.estimate import SIGMAS, Error, Estimate, dense, facts, if_any
from kernsweep.harness.deriving.problem import Precision, Tensor
from kernsweep.harness.model.dtypes import DTYPES, DType

EVEN = 1 / math.sqrt(3)
"""The standard deviation of an error that is spread evenly over -1 to 1, as a rounding's is."""

_REFERENCE_ROUNDOFF = DTYPES["float64"].roundoff
# Its result, a term or an operand, and a library's own error.
_ROUNDINGS_OF_A_STEP = 4


class Storage(NamedTuple):
    """What a stay in memory does to a result."""

    types: tuple[DType, ...]
    unit: float
    underflow: float
    overflow: float
    """From here on the reference's own type gives infinity."""


@lru_cache(maxsize=256)
def storage(precision: Precision, dtype: Any) -> Storage:
    own = facts(dtype)
    types = precision.stored(own)
    unit = max(one.roundoff for one in types) + _REFERENCE_ROUNDOFF
    underflow = max(one.min_normal if precision.flush_subnormals else one.min_subnormal / 2 for one in types)
    own = min(types, key=lambda one: one.max) if precision.narrows_inputs else own
    half_a_step = math.ldexp(own.roundoff, math.frexp(own.max)[1] - 1)
    return Storage(types, unit, underflow, min(own.max + half_a_step, DTYPES["float64"].max))


def narrowed(value: Tensor, dtype: DType) -> Tensor:
    return value.to(getattr(torch, dtype.name)).double()


class Arithmetic:
    """Bounds every right kernel at once, by carrying an error beside each value."""

    is_sampling = False

    def __init__(self, precision: Precision, device: Any, if_unsure: bool | None = None) -> None:
        """`if_unsure` is taken for each truth that a near-tie decides, where it sets a shape or a branch."""
        self.precision, self.device, self._if_unsure = precision, device, if_unsure
        self.in_backward = self.has_branched = False
        self.lost_track = False
        """A near-tie decided a number that became a shape or left the tensors, so nothing can be required."""
        self.widened_from: Any = None
        """The reference's own 16-bit type, inside a decomposition that works in float32."""
        self._scalars: dict[tuple[float, Any, str], Estimate] = {}

    def unit(self, dtype: Any) -> float:
        """The roundoff of the registers in which a result of this type is computed."""
        return self.precision.working(facts(dtype)).roundoff + _REFERENCE_ROUNDOFF

    def operand(self, value: Tensor, dtype: Any) -> Estimate:
        """It loses something only to flushing, or on its way into the case's type if that is narrower."""
        with self.on_tables(dtype.itemsize > 2):
            may_change = dtype.is_floating_point and (
                self.precision.flush_subnormals or len(set(storage(self.precision, dtype).types)) > 1
            )
            return self.kept(self.constant(value, dtype)) if may_change else Estimate(value, dtype)

    @contextmanager
    def on_tables(self, is_so: bool) -> Iterator[None]:
        declared = self.precision
        self.precision = declared.for_tables() if is_so else declared
        try:
            yield
        finally:
            self.precision = declared

    def meeting_data(self, table: Estimate) -> Estimate:
        """Here, and no sooner, a table may be rounded to the case's type."""
        if not table.is_float or self.precision.for_tables() is self.precision:
            return table
        is_known = table.is_exact
        return self.kept(
            self.constant(table.value, table.dtype) if is_known else self.rounded(table, None, [table])
        )

    def kept(self, result: Estimate) -> Estimate:
        """A result as later operations get it."""
        return result

    def decided(self, x: Estimate) -> Estimate:
        """A mask or a condition, where the reference can go on only with one answer."""
        if x.dtype != torch.bool or if_any(x.doubt) is None:
            return x
        self.has_branched = True
        value = x.value if self._if_unsure is None else x.value.masked_fill(x.radius > 0, self._if_unsure)
        return Estimate(value, x.dtype)

    def constant(self, value: Tensor, dtype: Any) -> Estimate:
        """A number that every kernel has in advance, so what rounding does to it is known: often nothing."""
        kept, error = storage(self.precision, dtype), torch.zeros_like(value)
        for one in kept.types:
            error = error.maximum((narrowed(value, one) - value).abs().nan_to_num(0, 0))
        if self.precision.flush_subnormals:
            error = torch.where(value.abs() < kept.underflow, value.abs(), error)
        return Estimate(value, dtype, if_any(error * EVEN))

    def scalar(self, number: float, dtype: Any) -> Estimate:
        if (key := (number, dtype, self.precision.dtype)) not in self._scalars:
            made = self.constant(torch.tensor(float(number), dtype=torch.float64), dtype)
            self._scalars[key] = made.moved(lambda part: part.to(self.device))
        return self._scalars[key]

    def rounded(
        self, exact: Estimate, own: Error = None, inputs: Sequence[Estimate] = (), inner: Error = None
    ) -> Estimate:
        """Adds an operation's errors to `exact`, which has those that its `inputs` hand on.

        `own` is the sigma of its work in registers, and `inner` that of intermediates which it may round.
        """
        value, dtype, doubt = exact.value, exact.dtype, exact.doubt
        if not exact.is_float or not value.numel():
            return Estimate(value, dtype, None, if_any(doubt), exact.origin)
        kept, size = storage(self.precision, dtype), value.abs()
        # Zero is among the results of rounding, so no value loses more than itself.
        fresh = size.clamp_max(kept.underflow).maximum(size * kept.unit).mul_(EVEN)
        for more in (own, inner):
            fresh = fresh if more is None else fresh.add_(more)
        sigma = fresh if exact.sigma is None else torch.hypot(exact.sigma, fresh)
        if doubt is not None:  # What a near-tie brings is worked on and rounded too.
            doubt = doubt * (1 + _ROUNDINGS_OF_A_STEP * kept.unit) + doubt.clamp_max(kept.underflow)
        reach = size.add_(sigma, alpha=SIGMAS) if doubt is None else size + sigma * SIGMAS + doubt
        made = Estimate(value, dtype, sigma, doubt, exact.origin)
        return made if reach.max().item() < kept.overflow else self._beyond_range(made, inputs)

    def _beyond_range(self, made: Estimate, inputs: Sequence[Estimate]) -> Estimate:
        """Frees the elements that may overflow or have left the domain. What an input brought is kept."""
        value = made.value
        # Of a sum's terms, those which went into each element are not known here: any of them may have.
        brought = torch.zeros_like(value, dtype=torch.bool)
        for one in inputs:
            marks = torch.where(
                value.isnan(), _onto(one.value.isnan(), value), _onto(one.value.isinf(), value)
            )
            brought |= marks
        finite = value.isfinite()
        # An infinite input times a zero error is no error.
        sigma = dense(made.sigma, value)
        sigma = torch.where(sigma.isnan(), value.abs() * storage(self.precision, made.dtype).unit, sigma)
        reach = value.abs() + sigma * SIGMAS + dense(made.doubt, value)
        free = torch.where(finite, ~(reach < storage(self.precision, made.dtype).overflow), ~brought)
        doubt = dense(made.doubt, value).nan_to_num(math.inf, math.inf).masked_fill(free, math.inf)
        # What may be NaN gets no sigma, and so differs from a mask that may only have become -inf.
        inherited = [_onto(one.doubt.isinf(), value).int() for one in inputs if one.doubt is not None]
        masks = [_onto(self._masked(one), value).int() for one in inputs if one.doubt is not None]
        may_be_nan = (sum(inherited, free * 0) > sum(masks, free * 0).clamp_max(1)) | ~sigma.isfinite()
        sigma = sigma.masked_fill(free & may_be_nan | ~finite, 0)
        return Estimate(value, made.dtype, sigma, if_any(doubt), made.origin)

    def _masked(self, x: Estimate) -> Tensor:
        """Which elements are free only because they lie near or below the type's lowest number."""
        is_low = x.value.isfinite() & (x.value < -DTYPES[self.precision.dtype].max / 2)
        return is_low & dense(x.doubt, x.value).isinf() & (dense(x.sigma, x.value) > 0)

    def as_exponent(self, x: Estimate, dims: Any = None) -> Estimate:
        """For an exponential or a maximum, to which a mask of the type's lowest number is as good as -inf.

        Along `dims`, it is so only beside some element that is not masked.
        """
        if x.doubt is None or not DTYPES[self.precision.dtype].is_float:
            return x
        masked = self._masked(x)
        if dims is not None:
            masked &= (x.doubt.isfinite() & x.value.isfinite()).sum(dims, keepdim=True) > 0
        return Estimate(x.value, x.dtype, x.sigma, if_any(torch.where(masked, x.value / -2, x.doubt)))


def _onto(marks: Tensor, value: Tensor) -> Tensor:
    sizes = zip(reversed(marks.shape), reversed(value.shape), strict=False)
    fits = marks.dim() <= value.dim() and all(own in (1, other) for own, other in sizes)
    return marks if fits else marks.any()
