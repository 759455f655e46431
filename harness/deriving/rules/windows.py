"""Pooling and interpolation."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import torch

from kernsweep.harness.deriving.arithmetic import EVEN, Storage, storage
from kernsweep.harness.deriving.estimate import SIGMAS, ByElement, Estimate, facts, through
from kernsweep.harness.deriving.problem import Tensor
from kernsweep.harness.deriving.rules.sums import adding_error
from kernsweep.harness.deriving.rules.table import DECOMPOSITIONS, Call, rule

_AVERAGES = """avg_pool2d avg_pool3d _adaptive_avg_pool2d _adaptive_avg_pool3d upsample_linear1d
    upsample_bilinear2d upsample_trilinear3d"""


@rule(" ".join(f"{name} {name}_backward" for name in _AVERAGES.split()))
def _weighted_mean(call: Call) -> Any:
    """Linear with weights of one sign, so the operation itself carries the errors."""
    x, arithmetic = call.args[0], call.arithmetic
    if not x.is_float:
        return NotImplemented

    def average(errors: Tensor) -> Tensor:
        return call.run(lambda one: errors if one is x else one.value).abs()

    value, rank = call.run(), int(call.name.removesuffix("_backward")[-2])
    sizes = list(zip(x.value.shape[-rank:], value.shape[-rank:], strict=True))
    window = (
        _spread(call["kernel_size"], rank)
        if call["kernel_size"]
        else [2 * -(-max(pair) // max(min(pair), 1)) for pair in sizes]
    )
    if call.name.endswith("backward") and "pool" in call.name:
        # An element's gradient has a term for each window that holds it, however large those are.
        steps = _spread(call["stride"] or window, rank) if call["kernel_size"] else []
        spans = zip(window, steps, strict=True) if steps else sizes
        window = [min(most, -(-a // max(b, 1)) + 1) for most, (a, b) in zip(window, spans, strict=True)]
    kept = storage(arithmetic.precision, x.dtype)
    accumulator = arithmetic.precision.accumulator(facts(x.dtype))
    # Gradients are scattered and added in the tensor itself.
    if call.name.endswith("backward"):
        accumulator = max(*kept.types, accumulator, key=lambda one: one.roundoff)
    terms, size = math.prod(window), average(x.value.abs())
    own = size * adding_error(terms, accumulator)
    inner = size.clamp_max(terms * kept.underflow).maximum(size * kept.unit) * EVEN
    if call.name.startswith("upsample") and x.value.numel():
        # A weight is the fraction of a coordinate, which is rounded in the registers, and may then be stored.
        of_coordinates = sum(map(max, sizes)) * terms * EVEN * arithmetic.unit(x.dtype)
        own += size * (rank * kept.unit / SIGMAS) + x.value.abs().max() * (
            of_coordinates + kept.unit / SIGMAS
        )
    return arithmetic.rounded(
        Estimate(value, x.dtype, through(average, x.sigma), through(average, x.doubt)), own, (x,), inner
    )


def _spread(values: Sequence[int] | int, rank: int) -> list[int]:
    values = [values] if isinstance(values, int) else list(values)
    return values * rank if len(values) == 1 else values


def _fixed(size: int, window: int, stride: int, pad: int, dilation: int, ceil: bool) -> list[list[int]]:
    span = size + 2 * pad - dilation * (window - 1) - 1
    count = (-(-span // stride) if ceil else span // stride) + 1
    count -= ceil and (count - 1) * stride >= size + pad
    return [[at * stride - pad + step * dilation for step in range(window)] for at in range(count)]


def _adaptive(size: int, count: int) -> list[list[int]]:
    spans = [range(at * size // count, -(-(at + 1) * size // count)) for at in range(count)]
    widest = max(map(len, spans), default=0)
    return [[*span, *[-1] * (widest - len(span))] for span in spans]


def _pool_windows(
    x: Tensor, rank: int, window: Any, stride: Any = (), pad: Any = 0, dilation: Any = 1, ceil: bool = False
) -> list[Any]:
    geometry = (_spread(one, rank) for one in (window, stride or window, pad, dilation))
    return list(map(partial(_fixed, ceil=ceil), x.shape[-rank:], *geometry))


def _contest(x: Tensor, windows: Sequence[list[list[int]]]) -> tuple[Tensor, Tensor, Tensor]:
    """Each window as a row: its elements' positions in their plane, its maximum, and which element won."""
    rank = len(windows)
    positions, outside = torch.zeros((), dtype=torch.int64), torch.zeros((), dtype=torch.bool)
    for dim, (size, taps) in enumerate(zip(x.shape[-rank:], windows, strict=True)):
        shape = [1] * (2 * rank)
        shape[dim], shape[rank + dim] = len(taps), -1
        along = torch.tensor(taps).view(shape)
        positions, outside = (
            positions * size + along.clamp(0, size - 1),
            outside | (along < 0) | (along >= size),
        )
    positions, lowest = (
        positions.flatten(rank),
        -math.inf if x.is_floating_point() else torch.iinfo(x.dtype).min,
    )
    rows = x.flatten(-rank)[..., positions].masked_fill(outside.flatten(rank), lowest)
    return positions.expand(rows.shape), *rows.max(-1, keepdim=True)


def _maxima(x: Tensor, windows: Sequence[Any]) -> tuple[Tensor, Tensor]:
    positions, values, winners = _contest(x, windows)
    return values.squeeze(-1), positions.gather(-1, winners).squeeze(-1)


@dataclass(frozen=True)
class Routed(ByElement):
    """The origin of a max pool's gradient. However ties are broken, each plane sums to what came in."""

    dy: Estimate
    rank: int
    sharers: int
    """The most windows that hold one element."""

    def objection(self, dx: Tensor, kept: Storage) -> str | None:
        def total(values: Tensor) -> Tensor:
            return values.flatten(-self.rank).sum(-1)

        # The worst case: a tie's shares are rounded, and so is every addition.
        growth = math.expm1(min((self.sharers + 2) * kept.unit, 1))
        sizes = self.dy.value.abs() + self.dy.radius
        lost = math.prod(dx.shape[-self.rank :]) * (self.sharers + 2) * kept.underflow
        gaps = (total(dx) - total(self.dy.value)).abs()
        if not (wrong := gaps > total(sizes * growth + self.dy.radius) + lost).any():
            return None
        return f"a plane's sum is {gaps[wrong].max():.3g} off, which no choice among equal maxima explains"


def _gradient(dy: Tensor, x: Tensor, windows: Sequence[Any]) -> Tensor:
    """The winners are found again, so that a near-tie puts in doubt only the rivals in its own window."""
    positions, _, winners = _contest(x, windows)
    rank = len(windows)
    rows = dy.new_zeros(positions.shape).scatter(-1, winners, dy.unsqueeze(-1))
    planes = x.new_zeros(x.shape).flatten(-rank)
    dx = planes.scatter_add(-1, positions.flatten(-rank - 1), rows.flatten(-rank - 1)).view(x.shape).clone()
    sharers = math.prod(
        max(Counter(tap for one in taps for tap in one if tap >= 0).values(), default=0) for taps in windows
    )
    # Taking a view's estimate here would itself be tracked.
    given = dy.clone(memory_format=torch.contiguous_format).memory.estimate
    dx.memory.estimate = replace(dx.memory.estimate, origin=Routed(given, rank, sharers))
    return dx


def _register(rank: int) -> None:
    def adaptive(x: Tensor, sizes: Sequence[int]) -> list[Any]:
        return list(map(_adaptive, x.shape[-rank:], sizes[-rank:]))

    DECOMPOSITIONS.update(
        {
            f"max_pool{rank}d_with_indices": lambda x, *how: _maxima(x, _pool_windows(x, rank, *how)),
            f"max_pool{rank}d_with_indices_backward": lambda dy, x, *how: _gradient(
                dy, x, _pool_windows(x, rank, *how[:-1])
            ),
            f"adaptive_max_pool{rank}d": lambda x, sizes: _maxima(x, adaptive(x, sizes)),
            f"adaptive_max_pool{rank}d_backward": lambda dy, x, _: _gradient(dy, x, adaptive(x, dy.shape)),
        }
    )


_register(2)
_register(3)
