"""The faults in long sums that layer norm and batch norm have in common."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from kernsweep.harness.opkit import Planted, Planter
from kernsweep.ops._shared.group_faults import rounded_to
from kernsweep.ops._shared.norm_numpy import Normalise

Pair = tuple[ndarray, ndarray]

_PIECE = 4096


class Sums(NamedTuple):
    """What a config adds up. A length is 0 where there is no such sum."""

    statistics: int
    dweight: int
    centred: bool
    dtype: str


def _piece_sums(terms: ndarray) -> ndarray:
    return np.add.reduceat(terms, np.arange(0, terms.shape[1], _PIECE), 1)


class ChangesVariance(Normalise):
    def squares(self, x: ndarray, mean: ndarray) -> ndarray:
        raise NotImplementedError

    def moments(self, x: ndarray) -> Pair:
        mean, _ = super().moments(x)
        return mean, self.total(self.squares(x, mean)) / self.wide(x.shape[1])


class merge_without_delta(ChangesVariance):
    """Past 8192, merges Welford's pieces of 4096 without the term for the difference of their means."""

    def squares(self, x: ndarray, mean: ndarray) -> ndarray:
        counts = np.bincount(np.arange(x.shape[1]) // _PIECE)
        means = _piece_sums(x - mean) / counts.astype(x.dtype)
        return np.square(x - mean - means.repeat(counts, 1))


class long_mean_of_squares(Normalise):
    """Past 8192, saves a pass by taking the variance as max(E[x^2] - E[x]^2, 0)."""

    def moments(self, x: ndarray) -> Pair:
        mean = self.average(x)
        return mean, np.maximum(self.average(x * x) - mean * mean, 0)


class long_variance_loses_tail(ChangesVariance):
    """Past 65536, the pass for the variance covers whole groups of 128 only."""

    def squares(self, x: ndarray, mean: ndarray) -> ndarray:
        return np.square(x[:, : x.shape[1] // 128 * 128] - mean)


class double_variance_merged_as_floats(ChangesVariance):
    """Past 8192, the partial sums of float64 squares wait in a workspace of floats."""

    def squares(self, x: ndarray, mean: ndarray) -> ndarray:
        return rounded_to("float32", _piece_sums(np.square(x - mean)))


class tail_squares_overflow(ChangesVariance):
    """Past 1024, holds the squares that follow the last vector of 8 in float16's range."""

    def squares(self, x: ndarray, mean: ndarray) -> ndarray:
        squares = np.square(x - mean)
        tail = squares[:, x.shape[1] // 8 * 8 :]
        tail[np.isinf(tail.astype(np.float16))] = np.inf
        return squares


class long_projection_loses_tail(Normalise):
    """Past 8192, dx's sum of dy times the normalised x covers whole vectors of 4 only."""

    def input_gradient(self, normal: ndarray, dy: ndarray, weight: ndarray) -> ndarray:
        lost = (dy * weight * normal)[:, dy.shape[1] // 4 * 4 :]
        return super().input_gradient(normal, dy, weight) + normal * (self.total(lost) / dy.shape[1])


class long_dweight_loses_tail(Normalise):
    """Past 65536 terms, dweight sums whole groups of 128 only."""

    def parameter_gradients(self, normal: ndarray, dy: ndarray) -> Pair:
        axis = self.parameter_axis
        kept = (slice(None),) * axis + (slice(dy.shape[axis] // 128 * 128),)
        return self.total(dy[kept] * normal[kept], axis), self.total(dy, axis)


def _with_tail(length: int, past: int, group: int) -> bool:
    return length > past and length % group > 0


_CHANGES: list[tuple[type, str, str, Callable[[Sums], bool]]] = [
    (merge_without_delta, "long-sum", "forward", lambda s: s.centred and s.statistics > 8192),
    (long_mean_of_squares, "long-sum", "forward", lambda s: s.centred and s.statistics > 8192),
    (long_variance_loses_tail, "long-sum", "forward", lambda s: _with_tail(s.statistics, 2**16, 128)),
    (
        double_variance_merged_as_floats,
        "long-sum",
        "forward",
        lambda s: s.dtype == "float64" and s.statistics > 8192,
    ),
    (
        tail_squares_overflow,
        "rare-data",
        "forward",
        lambda s: s.dtype == "float16" and _with_tail(s.statistics, 1024, 8),
    ),
    (long_projection_loses_tail, "long-sum", "backward", lambda s: _with_tail(s.statistics, 8192, 4)),
    (long_dweight_loses_tail, "long-sum", "backward", lambda s: _with_tail(s.dweight, 2**16, 128)),
]


def in_long_sums(plant: Planter, model: type, sums: Callable[[Any], Sums]) -> dict[str, Planted]:
    """Each change above, made to `model`."""

    def planted(change: type, kind: str, step: str, on_path: Callable[[Sums], bool]) -> Planted:
        changed = type(change.__name__, (change, model), {"__doc__": change.__doc__})
        return plant.fault(kind, lambda c: 0 not in c.input and on_path(sums(c)), step=step)(changed)

    return {change.__name__: planted(change, *rest) for change, *rest in _CHANGES}  # type: ignore[arg-type]
