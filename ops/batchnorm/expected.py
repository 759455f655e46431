"""What batch norm's outputs should be. Most bounds are derived in `_shared/norm_bounds.py`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kernsweep.harness.opkit import Conventions, Expected
from kernsweep.ops._shared import norm_bounds as norms
from kernsweep.ops._shared.group_arithmetic import DIVISION, Arithmetic, bounded
from kernsweep.ops.batchnorm.config import BatchNormConfig, member_count, reduced_dims

Arrays = Mapping[str, np.ndarray]


@np.errstate(all="ignore")
def forward(config: BatchNormConfig, inputs: Any, conventions: Conventions) -> dict[str, Expected]:
    x, dims, arithmetic = inputs["x"], reduced_dims(config), Arithmetic.declared(config.dtype, conventions)
    weight, bias, old_mean, old_variance = (
        np.expand_dims(inputs[name], dims) for name in ("weight", "bias", "running_mean", "running_var")
    )
    if config.training:
        statistics = norms.measured(x, dims, config.epsilon, True, arithmetic)
    else:
        statistics = norms.given(old_mean, old_variance, config.epsilon, arithmetic)
    if hasattr(inputs, "region") and inputs.region("y") != inputs.region("x"):
        x = inputs.read("x", inputs.region("y"))  # A sample of y.
    y = statistics.expect(
        norms.scaled(norms.standardised(x, statistics, arithmetic), weight, bias, arithmetic)
    )
    if not config.training:
        return {"y": y}
    count = member_count(config)
    divisor = count - (conventions["running_variance"] == "unbiased")
    variance, error = (part * count / max(divisor, 1) for part in statistics.variance)
    # A kernel may scale by a quotient, or get the variance back from rstd, which rounds it with epsilon.
    error += arithmetic.after(1 + DIVISION) * (variance + error + config.epsilon)
    new_variance = _blend(config, old_variance, norms.Inexact(variance, error), arithmetic)
    small = {
        "mean": statistics.expect(statistics.mean),
        "rstd": statistics.expect(statistics.rstd),
        "new_running_mean": statistics.expect(_blend(config, old_mean, statistics.mean, arithmetic)),
        # One element has no unbiased variance.
        "new_running_var": bounded(*new_variance, statistics.free | (divisor < 1)),
    }
    return {"y": y, **_squeezed(small, dims)}


@np.errstate(all="ignore")
def backward(config: BatchNormConfig, inputs: Arrays, conventions: Conventions) -> dict[str, Expected]:
    """From x, with room for the error of saved statistics: so a kernel may use those, or make its own."""
    x, dy, dims = inputs["x"], inputs["dy"], reduced_dims(config)
    arithmetic, weight = (
        Arithmetic.declared(config.dtype, conventions),
        np.expand_dims(inputs["weight"], dims),
    )
    statistics = norms.measured(x, dims, config.epsilon, True, arithmetic)
    normal = norms.standardised(x, statistics, arithmetic)
    dx = norms.input_gradient(normal, dy, weight, statistics.rstd, dims, True, arithmetic)
    dweight, dbias = norms.parameter_gradients([lambda: (normal, dy)], dims, arithmetic)
    # An empty batch has no statistics, but its gradients are plain zeros.
    small = {"dweight": bounded(*dweight, statistics.free & (x.size > 0)), "dbias": bounded(*dbias)}
    return {"dx": statistics.expect(dx), **_squeezed(small, dims)}


@np.errstate(all="ignore")
def backward_inference(
    config: BatchNormConfig, inputs: Arrays, conventions: Conventions
) -> dict[str, Expected]:
    """The running statistics are constants, so dx is dy * weight * rstd and owes nothing to x."""
    x, dy, dims = inputs["x"], inputs["dy"], reduced_dims(config)
    arithmetic = Arithmetic.declared(config.dtype, conventions)
    weight, mean, variance = (
        np.expand_dims(inputs[name], dims) for name in ("weight", "running_mean", "running_var")
    )
    statistics = norms.given(mean, variance, config.epsilon, arithmetic)
    dx = norms.fixed_input_gradient(dy, weight, statistics.rstd, arithmetic)
    normal = norms.standardised(x, statistics, arithmetic)
    dweight, dbias = norms.parameter_gradients([lambda: (normal, dy)], dims, arithmetic)
    # Forward may be x * scale + shift, whose gradient adds up dy * x and dy apart, and subtracts afterwards.
    apart = np.abs(dy) * (np.abs(x) + np.abs(mean)) * (statistics.rstd.value + statistics.rstd.error)
    total = apart.sum(dims, keepdims=True)
    error = dweight.error + arithmetic.adding(apart, dims, total) + arithmetic.after(2) * total
    small = {
        "dweight": bounded(dweight.value, error, statistics.free & (x.size > 0)),
        "dbias": bounded(*dbias),
    }
    return {"dx": statistics.expect(dx), **_squeezed(small, dims)}


def _blend(
    config: BatchNormConfig, old: np.ndarray, new: norms.Inexact, arithmetic: Arithmetic
) -> norms.Inexact:
    """(1 - momentum) old + momentum new, or old + momentum (new - old)."""
    share = config.momentum
    error = share * new.error + arithmetic.reading(old)
    # One share may be 1 minus the other's nearest float, which is an absolute error in both.
    error += max(norms.SCALAR_ROUNDOFF, arithmetic.unit) * (np.abs(old) + np.abs(new.value))
    error += (
        arithmetic.after(3) * (np.abs(old) + share * np.abs(new.value) + error) + 2 * arithmetic.underflow
    )
    return norms.Inexact((1 - share) * old + share * new.value, error)


def _squeezed(results: Mapping[str, Expected], dims: tuple[int, ...]) -> dict[str, Expected]:
    return {
        name: Expected(one.value.squeeze(dims), np.squeeze(one.bound, dims)) for name, one in results.items()
    }
