"""Activations in NumPy by the textbook formulas, in float32 or float64, independent of the reference."""

import math

import numpy as np

import kernsweep as ks
from kernsweep.ops._shared.implementations import ANY_LAYOUT
from kernsweep.ops.activation.config import ActivationConfig

_ROOT_TWO_OVER_PI = math.sqrt(2 / math.pi)


@ks.kernel("activation.forward", takes=ANY_LAYOUT)
@np.errstate(all="ignore")
def forward(config: ActivationConfig, x: np.ndarray, y: np.ndarray) -> None:
    x = widened(x)
    match config.mode:
        case "relu":
            y[...] = np.maximum(x, 0)
        case "leaky_relu":
            y[...] = np.where(x > 0, x, config.slope * x)
        case "sigmoid":
            y[...] = 1 / (1 + np.exp(-x))
        case "tanh":
            y[...] = np.tanh(x)
        case "gelu":
            y[...] = 0.5 * x * (1 + erf(x / math.sqrt(2)))
        case "gelu_tanh":
            y[...] = 0.5 * x * (1 + _inner_tanh(x))
        case "silu":
            y[...] = x / (1 + np.exp(-x))


@ks.kernel("activation.backward", takes=ANY_LAYOUT)
@np.errstate(all="ignore")
def backward(config: ActivationConfig, x: np.ndarray, y: np.ndarray, dy: np.ndarray, dx: np.ndarray) -> None:
    x, y, dy = widened(x), widened(y), widened(dy)
    match config.mode:
        case "relu":
            dx[...] = np.where(x > 0, dy, 0)
        case "leaky_relu":
            dx[...] = np.where(x > 0, dy, config.slope * dy)
        case "sigmoid":
            dx[...] = dy * y * (1 - y)
        case "tanh":
            dx[...] = dy * (1 - y * y)
        case "gelu":
            dx[...] = dy * 0.5 * (1 + erf(x / math.sqrt(2)) + _ROOT_TWO_OVER_PI * x * np.exp(-0.5 * x * x))
        case "gelu_tanh":
            tanh, inner_slope = _inner_tanh(x), _ROOT_TWO_OVER_PI * (1 + 3 * 0.044715 * x * x)
            dx[...] = dy * 0.5 * (1 + tanh + x * (1 - tanh * tanh) * inner_slope)
        case "silu":
            gate = 1 / (1 + np.exp(-x))
            dx[...] = dy * gate * (1 + x * (1 - gate))


def widened(array: np.ndarray) -> np.ndarray:
    return array.astype(np.float32) if array.itemsize < 4 else array


def erf(x: np.ndarray) -> np.ndarray:
    """NumPy has none."""
    values = x.astype(np.float64, order="C").reshape(-1).data
    return np.fromiter(map(math.erf, values), x.dtype, x.size).reshape(x.shape)


def _inner_tanh(x: np.ndarray) -> np.ndarray:
    return np.tanh(_ROOT_TWO_OVER_PI * (x + 0.044715 * x * x * x))
