"""The functions and their derivatives in float64, in forms that do not cancel in the tails."""

import math

import numpy as np
from numba import prange

from kernsweep.harness.opkit import parallel_loop
from kernsweep.ops.activation.config import ActivationConfig

# GELU's tanh form is x sigmoid(z), with z = _LINEAR x + _CUBIC x^3.
_LINEAR = 2 * math.sqrt(2 / math.pi)
_CUBIC = 0.044715 * _LINEAR


def value(config: ActivationConfig, x: np.ndarray) -> np.ndarray:
    match config.mode:
        case "relu":
            return np.maximum(x, 0)
        case "leaky_relu":
            return np.where(x > 0, x, config.slope * x)
        case "sigmoid":
            return _sigmoid(x)
        case "tanh":
            return np.tanh(x)
        case "gelu":
            return x * _normal_cdf(x)
        case "gelu_tanh":
            return x * _sigmoid(x * (_LINEAR + _CUBIC * x * x))
        case _:
            return x * _sigmoid(x)


def derivative(config: ActivationConfig, x: np.ndarray) -> np.ndarray:
    match config.mode:
        case "relu" | "leaky_relu":
            return np.where(x > 0, 1.0, slope_below_zero(config))
        case "sigmoid":
            return _sigmoid_slope(x)
        case "tanh":
            return 4 * _sigmoid_slope(2 * x)
        case "gelu":
            return _normal_cdf(x) + x * np.exp(-x * x / 2) / math.sqrt(2 * math.pi)
        case "gelu_tanh":
            z = x * (_LINEAR + _CUBIC * x * x)
            return _sigmoid(z) + _sigmoid_slope(z) * lever(config, x)
        case _:
            return _sigmoid(x) + _sigmoid_slope(x) * x


def slope_below_zero(config: ActivationConfig) -> float:
    return config.slope if config.mode == "leaky_relu" else 0.0


def lever(config: ActivationConfig, x: np.ndarray) -> np.ndarray:
    """For a function x gate(z): x dz/dx, which multiplies the gate's slope in the derivative."""
    return x * (_LINEAR + 3 * _CUBIC * x * x) if config.mode == "gelu_tanh" else x


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-x))


def _sigmoid_slope(x: np.ndarray) -> np.ndarray:
    tail = np.exp(-np.abs(x))
    return tail / (1 + tail) ** 2


def _normal_cdf(x: np.ndarray) -> np.ndarray:
    result = np.empty(x.shape, like=x)
    _fill_normal_cdf(x.reshape(-1), result.reshape(-1))
    return result


@parallel_loop("void(in1, out1)")
def _fill_normal_cdf(x: np.ndarray, result: np.ndarray) -> None:
    for i in prange(len(x)):
        result[i] = math.erfc(-x[i] / math.sqrt(2)) / 2
