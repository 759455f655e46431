"""Maxima, sorting and top-k. The values move no further than their inputs; the indices may change places."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import torch

from kernsweep.harness.deriving.estimate import ByElement, Estimate, deviation, if_any
from kernsweep.harness.deriving.problem import Tensor
from kernsweep.harness.deriving.rules.table import Call, decomposition, rule


@dataclass(frozen=True)
class Extreme:
    """The origin of a maximum or a minimum."""

    source: Estimate
    dims: tuple[int, ...]
    sign: int

    def is_of(self, x: Estimate) -> bool:
        return bool(x.value.is_set_to(self.source.value))

    def rivals(self) -> Tensor:
        """The elements that may be the extreme, where there is more than one."""
        value, radius = self.source.value * self.sign, self.source.radius
        may_win = value + radius >= (value - radius).amax(self.dims, keepdim=True)
        return may_win & (may_win.sum(self.dims, keepdim=True) > 1)


@dataclass(frozen=True)
class Ranking(ByElement):
    """The origin of indices. Each element, and each place in the order, has a range of values."""

    dim: int
    elements: tuple[Tensor, Tensor]
    places: tuple[Tensor, Tensor]
    unsure: Tensor
    at: Tensor
    """Shaped as the result, which may be any part of the ranking: the number of the place that each holds."""

    def viewed(self, view: Callable[[Tensor], Tensor]) -> "Ranking":
        return replace(self, at=view(self.at))

    def allows(self, got: Tensor) -> Tensor:
        """Which indices name an element that may be in that place, and that no other place names."""
        # The places that the result leaves out hold numbers that match no index, nor each other.
        indices = torch.arange(-self.unsure.numel(), 0, device=got.device)
        indices[self.at] = got
        return self._allows(indices.view(self.unsure.shape)).flatten()[self.at] & (indices[self.at] == got)

    def _allows(self, indices: Tensor) -> Tensor:
        low, high = self.elements
        inside = indices.clamp(0, low.shape[self.dim] - 1)
        fits = (high.gather(self.dim, inside) >= self.places[0]) & (
            low.gather(self.dim, inside) <= self.places[1]
        )
        ordered, order = indices.sort(dim=self.dim, stable=True)
        repeats = ordered.diff(dim=self.dim, prepend=ordered.narrow(self.dim, 0, 1) - 1) == 0
        # Where a sure place has the same index, it is the unsure one that is wrong.
        repeats |= ordered.diff(dim=self.dim, append=ordered.narrow(self.dim, -1, 1) + 1) == 0
        return self.unsure & fits & (inside == indices) & ~repeats.scatter(self.dim, order, repeats)

    def keeps_its_lines(self) -> bool:
        """Whether the result is the ranking, or some of the places in each of its lines."""
        shape = self.unsure.shape
        if self.at.dim() != len(shape) or self.at.sum(self.dim).shape != self.unsure.sum(self.dim).shape:
            return False
        first = torch.arange(shape.numel(), device=self.at.device).view(shape).narrow(self.dim, 0, 1)
        step, ahead = shape[self.dim + 1 :].numel(), self.at - first
        return bool(((ahead % step == 0) & (ahead >= 0) & (ahead < step * shape[self.dim])).all())

    def rivals(self) -> Tensor:
        """The elements that may take one of the result's places which is in doubt. It must keep its lines."""
        low, high, unsure = (part.take(self.at) for part in (*self.places, self.unsure))
        lowest = low.masked_fill(~unsure, torch.inf).amin(self.dim, keepdim=True)
        highest = high.masked_fill(~unsure, -torch.inf).amax(self.dim, keepdim=True)
        return (self.elements[1] >= lowest) & (self.elements[0] <= highest)


@rule("amax amin")
def _extreme(call: Call) -> Estimate:
    x = call.arithmetic.as_exponent(call.args[0], call["dim"]) if call.name == "amax" else call.args[0]
    value = call.run()
    sigma, doubt = deviation(lambda ends: call.run(self=ends), x, value)
    dims = tuple(call["dim"] or range(x.value.dim()))
    return Estimate(
        value,
        x.dtype,
        sigma,
        if_any(doubt),
        Extreme(replace(x, origin=None), dims, 1 if call.name == "amax" else -1),
    )


def _ranked(
    x: Estimate, dim: int, places: slice, descending: bool, keeps_ties: bool = False
) -> tuple[Estimate, Estimate]:
    """The values at these places of the order, and their indices."""
    if not x.value.dim():
        both = _ranked(x.moved(torch.atleast_1d), 0, places, descending)
        return both[0].moved(torch.squeeze), both[1].moved(torch.squeeze)
    dim %= x.value.dim()
    wanted = (*[slice(None)] * dim, places)

    def in_order(values: Tensor) -> Any:
        # The GPU sorts a long row by its bits, which would put a NaN with a minus sign lowest.
        values = values.masked_fill(values.isnan(), torch.nan) if x.is_float else values
        return values.sort(dim=dim, descending=descending, stable=True)

    ordered, indices = in_order(x.value)
    sigma, doubt = deviation(lambda ends: in_order(ends)[0][wanted], x, ordered[wanted])
    values = Estimate(ordered[wanted], x.dtype, sigma, if_any(doubt))
    if (keeps_ties and x.is_exact) or not ordered[wanted].numel():
        return values, Estimate(indices[wanted], torch.int64)
    # NaN sorts as the largest number.
    low, high = ((x.value + way * x.radius).nan_to_num(torch.inf, torch.inf, -torch.inf) for way in (-1, 1))
    low = low.masked_fill(x.radius.isinf(), -torch.inf)
    lows, highs = (in_order(end)[0] for end in (low, high))
    # Two places are apart for certain if no value that the lower may hold reaches one of the higher.
    count = lows.shape[dim] - 1
    overlap = highs.narrow(dim, int(descending), count) >= lows.narrow(dim, int(not descending), count)
    edge = torch.zeros_like(lows.narrow(dim, 0, 1), dtype=torch.bool)
    unsure = (torch.cat([edge, overlap], dim) | torch.cat([overlap, edge], dim))[wanted]
    at = torch.arange(unsure.numel(), device=unsure.device).view(unsure.shape)
    ranking = Ranking(dim, (low, high), (lows[wanted], highs[wanted]), unsure, at)
    return values, Estimate(
        indices[wanted].contiguous(), torch.int64, None, if_any(unsure.double() * count), ranking
    )


@rule("sort")
def _sort(call: Call) -> Any:
    return _ranked(call.args[0], call["dim"], slice(None), call["descending"], bool(call["stable"]))


@rule("topk")
def _top(call: Call) -> Any:
    call.run()  # For PyTorch's own complaint, if k is too large.
    return _ranked(call.args[0], call["dim"], slice(call["k"]), call["largest"])


@decomposition("max")
def _max(x: Any, *dim: Any) -> Any:
    return NotImplemented if dim else x.amax()


@decomposition("min")
def _min(x: Any, *dim: Any) -> Any:
    return NotImplemented if dim else x.amin()


@rule("max min argmax argmin kthvalue median")
def _one_place(call: Call) -> Any:
    x, dim = call.args[0], call["dim"]
    shape = call.run()[0].shape if dim is not None and not call.name.startswith("arg") else call.run().shape
    x = call.arithmetic.as_exponent(x, [] if dim is None else dim) if call.name.endswith("max") else x
    if dim is None:
        x = x.moved(torch.flatten)
    size = x.value.shape[dim or 0] if x.value.dim() else 1
    place = (size - 1) // 2 if call.name == "median" else (call["k"] or 1) - 1
    if call.name.endswith("min") and x.is_float:
        # A NaN is the minimum too, so it must come first.
        value, index = _ranked(Estimate(-x.value, x.dtype, x.sigma, x.doubt), dim or 0, slice(1), True)
        value = Estimate(-value.value, x.dtype, value.sigma, value.doubt)
    else:
        value, index = _ranked(x, dim or 0, slice(place, place + 1), call.name.endswith("max"))

    def shaped(part: Tensor) -> Tensor:
        return part.reshape(shape)

    value, index = value.moved(shaped), index.moved(shaped, index.origin and index.origin.viewed(shaped))
    return index if call.name.startswith("arg") else value if dim is None else (value, index)


@rule("cummax cummin")
def _running_extreme(call: Call) -> Any:
    x, dim = call.args
    value, index = call.run()
    sigma, doubt = deviation(lambda ends: call.run(self=ends)[0], x, value)
    if not x.value.dim() or not x.value.numel():
        return Estimate(value, x.dtype, sigma, doubt), Estimate(index, torch.int64)
    # The index is in doubt from a near-tie between an element and the extreme before it, until a clear lead.
    made = Estimate(value, x.dtype, sigma, if_any(doubt))
    near = (x.value - value.roll(1, dim)).abs() <= x.radius + made.radius.roll(1, dim)
    near.narrow(dim, 0, 1).fill_(False)
    seen = near.cumsum(dim)
    unsure = seen > (seen - near.long()).gather(dim, index)
    return made, Estimate(index, torch.int64, None, if_any(unsure.double() * x.value.shape[dim]))


@rule("searchsorted bucketize")
def _search(call: Call) -> Estimate:
    """Monotonic in both: the numbers raised and the edges lowered give the last place."""
    wanted, value = call["self"], call.run()
    if all(x.is_exact for x in call.inputs):
        return Estimate(value, value.dtype)

    def place(way: int) -> Tensor:
        return call.run(
            lambda x: x.value + (way if x is wanted else -way) * x.radius if x.is_float else x.value
        )

    last, first = place(1), place(-1)
    return Estimate(value, value.dtype, None, if_any(torch.maximum(last - value, value - first).double()))
