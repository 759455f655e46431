"""The faults and correct variants that layer norm and batch norm have in common."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import ndarray

from kernsweep.harness.opkit import Planted, Planter, Where, everywhere
from kernsweep.ops._shared import group_faults as on
from kernsweep.ops._shared.norm_numpy import Normalise

Moments = tuple[ndarray, ndarray]

_CHANGES: list[tuple[type, str | None, Where, dict[str, Any]]] = []


def common(plant: Planter, model: type, measures: Where) -> dict[str, Planted]:
    """Each change below, made to `model`, for the configs in which it `measures` a mean and a variance."""

    def planted(change: type, kind: str | None, where: Where, options: dict[str, Any]) -> Planted:
        def applies(config: Any) -> bool:
            return measures(config) and where(config)

        changed = type(change.__name__, (change, model), {"__doc__": change.__doc__})
        return (plant.fault(kind, applies, **options) if kind else plant.variant(applies, **options))(changed)

    return {change.__name__: planted(change, *rest) for change, *rest in _CHANGES}  # type: ignore[arg-type]


def _change(kind: str | None, where: Where = everywhere, **options: Any) -> Callable[[type], type]:
    def note(change: type) -> type:
        _CHANGES.append((change, kind, where, options))
        return change

    return note


def sample(config: Any) -> bool:
    """A variant's arithmetic is the same in every layout, and much the same at neighbouring sizes."""
    size = math.prod(config.input)
    scanned = len(config.input) == 2 and config.input[0] in (3, 4) and config.input[1] % 16 != 3
    return config.layout == "channels_first" and not scanned and size < 2**15


@_change("cancellation", step="forward")
class mean_of_squares(Normalise):
    """Takes the variance as E[x^2] - E[x]^2."""

    def moments(self, x: ndarray) -> Moments:
        mean = self.average(x)
        return mean, self.average(x * x) - mean * mean


@_change("cancellation", lambda config: math.prod(config.input) > 2**12, step="forward")
class clamped_mean_of_squares(Normalise):
    """On larger tensors, takes the variance as max(E[x^2] - E[x]^2, 0)."""

    def moments(self, x: ndarray) -> Moments:
        mean = self.average(x)
        return mean, np.maximum(self.average(x * x) - mean * mean, 0)


@_change("formula", step="forward")
class unbiased_variance(Normalise):
    """Normalises by the variance over n - 1."""

    def moments(self, x: ndarray) -> Moments:
        mean, variance = super().moments(x)
        return mean, variance * x.shape[1] / max(x.shape[1] - 1, 1)


@_change("epsilon", step="forward")
class epsilon_outside_root(Normalise):
    """Adds epsilon to the deviation."""

    def inverse_root(self, variance: ndarray) -> ndarray:
        return 1 / (np.sqrt(variance) + self.config.epsilon)


@_change("epsilon", step="forward")
class epsilon_as_floor(Normalise):
    """Takes the larger of the variance and epsilon."""

    def inverse_root(self, variance: ndarray) -> ndarray:
        return 1 / np.sqrt(np.maximum(variance, self.config.epsilon))


@_change("epsilon", lambda config: config.epsilon != 1e-5, step="forward")
class fixed_epsilon(Normalise):
    """Always uses 1e-5."""

    def inverse_root(self, variance: ndarray) -> ndarray:
        return 1 / np.sqrt(variance + 1e-5)


@_change("formula", step="forward")
class bias_before_weight(Normalise):
    """Scales the bias too."""

    def apply(self, x: ndarray, mean: ndarray, rstd: ndarray, weight: ndarray, bias: ndarray) -> ndarray:
        return ((x - mean) * rstd + bias) * weight


@_change("tail", step="forward")
class sums_whole_vectors(Normalise):
    """Leaves what follows the last multiple of 4 out of its sums."""

    def total(self, terms: ndarray, axis: int = 1) -> ndarray:
        return super().total(terms[:, : terms.shape[1] // 4 * 4])


@_change("tail", step="forward")
class padding_in_variance(Normalise):
    """Pads with zeros to a multiple of 32, and counts their deviations."""

    def moments(self, x: ndarray) -> Moments:
        mean, variance = super().moments(x)
        return mean, variance + mean * mean * (-x.shape[1] % 32) / x.shape[1]


@_change("narrow-accumulator", on.half, step="forward")
class sums_in_half(Normalise):
    """Keeps its sums in the tensor's 16-bit type."""

    def total(self, terms: ndarray, axis: int = 1) -> ndarray:
        return on.sum_in(self.config.dtype, terms, axis)


@_change("overflow", lambda config: config.dtype == "float16", step="forward")
class squares_overflow(Normalise):
    """Holds squares in float16's range."""

    def total(self, terms: ndarray, axis: int = 1) -> ndarray:
        return super().total(np.where(terms > np.finfo(np.float16).max, np.inf, terms), axis)


@_change("narrow-accumulator", on.double, step="forward")
class rsqrtf_for_double(Normalise):
    """Calls rsqrtf on float64."""

    def inverse_root(self, variance: ndarray) -> ndarray:
        return on.rounded_to("float32", super().inverse_root(variance))


@_change("nan-inf", step="forward")
class skips_nan(Normalise):
    """Leaves NaN out of its sums."""

    def total(self, terms: ndarray, axis: int = 1) -> ndarray:
        return np.nansum(terms, axis, keepdims=True)


@_change("layout", on.strided, step="forward")
class ignores_strides(Normalise):
    """Reads x as if it were contiguous."""

    def load(self, tensor: ndarray) -> ndarray:
        return super().load(on.as_if_contiguous(tensor))


@_change("size-threshold", on.past_grid, step="forward")
class stops_at_grid_limit(Normalise):
    """Writes at most 65535 entries of the batch."""

    def store(self, tensor: ndarray, rows: ndarray) -> None:
        whole = np.empty_like(tensor)
        super().store(whole, rows)
        tensor[: on.GRID] = whole[: on.GRID]


@_change("gradient", step="backward")
class gradient_without_variance(Normalise):
    """Treats the variance as a constant."""

    def input_gradient(self, normal: ndarray, dy: ndarray, weight: ndarray) -> ndarray:
        return super().input_gradient(np.zeros_like(normal), dy, weight)


@_change("gradient", step="backward")
class gradient_without_mean(Normalise):
    """Treats the mean as a constant."""

    def input_gradient(self, normal: ndarray, dy: ndarray, weight: ndarray) -> ndarray:
        return super().input_gradient(normal, dy, weight) + self.average(dy * weight)


@_change("gradient", step="backward")
class swapped_parameter_gradients(Normalise):
    """Swaps dweight and dbias."""

    def parameter_gradients(self, normal: ndarray, dy: ndarray) -> Moments:
        return super().parameter_gradients(normal, dy)[::-1]


@_change("size-threshold", lambda config: config.input[0] > 1024, step="backward")
class gradients_of_one_block(Normalise):
    """Sums only 1024 terms into dweight and dbias."""

    def parameter_gradients(self, normal: ndarray, dy: ndarray) -> Moments:
        first = (slice(None),) * self.parameter_axis + (slice(1024),)
        return super().parameter_gradients(normal[first], dy[first])


@_change(None, sample, step="backward")
class mean_times_count(Normalise):
    """Takes dweight and dbias as the means that dx needs, times the count."""

    def parameter_gradients(self, normal: ndarray, dy: ndarray) -> Moments:
        count = max(dy.shape[self.parameter_axis], 1)
        dweight, dbias = super().parameter_gradients(normal, dy)
        return dweight * (1 / count) * count, dbias * (1 / count) * count


@_change("tail", lambda config: config.input[0] > 2**16, step="backward")
class mean_times_count_drops_one(mean_times_count):
    """Takes a long sum as a mean times the count, and leaves the last term out of dbias."""

    def parameter_gradients(self, normal: ndarray, dy: ndarray) -> Moments:
        short = np.delete(dy, -1, self.parameter_axis)
        return super().parameter_gradients(normal, dy)[0], super().parameter_gradients(short, short)[1]


@_change(None, sample, step="forward")
class welford(Normalise):
    """Welford's method in up to 64 lanes, merged one after another."""

    def moments(self, x: ndarray) -> Moments:
        lanes = max(min(x.shape[1] // 8, 64), 1)
        means, squares, counts = np.zeros((3, len(x), lanes), x.dtype)
        for start in range(0, x.shape[1], lanes):
            values = x[:, start : start + lanes]
            active = np.s_[:, : values.shape[1]]
            counts[active] += 1
            step = values - means[active]
            means[active] += step / counts[active]
            squares[active] += step * (values - means[active])
        mean, total, seen = means[:, 0], squares[:, 0], counts[:, 0]
        for other, own, count in zip(means.T[1:], squares.T[1:], counts.T[1:], strict=True):
            step, share = other - mean, count / (seen + count)
            mean, total, seen = mean + step * share, total + own + step * step * seen * share, seen + count
        return mean[:, None], (total / seen)[:, None]


@_change(None, sample)
class sequential_and_folded(Normalise):
    """Adds in sequence, and folds the statistics into one scale and one shift."""

    def total(self, terms: ndarray, axis: int = 1) -> ndarray:
        return on.sum_in(terms.dtype.name, terms, axis)

    def apply(self, x: ndarray, mean: ndarray, rstd: ndarray, weight: ndarray, bias: ndarray) -> ndarray:
        scale = rstd * weight
        return x * scale + (bias - mean * scale)


@_change(None, sample)
class shifted_and_recomputed(Normalise):
    """One pass over deviations from the first element; backward makes its own statistics."""

    def moments(self, x: ndarray) -> Moments:
        first = self.total(x[:, :1])
        offset = self.average(x - first)
        return first + offset, np.maximum(self.average(np.square(x - first)) - offset * offset, 0)

    def recall(self, x: ndarray, mean: ndarray | None, rstd: ndarray) -> Moments:
        own, variance = self.moments(x)
        return own, self.inverse_root(variance)
