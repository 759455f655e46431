"""Wrong and right activation kernels. Run one with `--impl kernsweep.ops.activation.faults:NAME`."""

import math

import numpy as np

from kernsweep.harness.opkit import DTYPES, Planter, Where, collect
from kernsweep.ops.activation import large_faults
from kernsweep.ops.activation.config import RECTIFIERS, ActivationConfig
from kernsweep.ops.activation.kernels.with_numpy import erf, widened

plant = Planter("activation")
globals().update(collect(large_faults))
Array = np.ndarray


def modes(*names: str) -> Where:
    return lambda config: config.mode in names


class Model:
    """A right kernel in small parts, which works from x alone."""

    cubic, bent_cubic = 0.044715, 3 * 0.044715

    def __init__(self, config: ActivationConfig) -> None:
        self.config, self.mode = config, config.mode
        self.slope = config.slope if config.mode == "leaky_relu" else 0.0

    def forward(self, x: Array, y: Array) -> None:
        self.store(y, self.value(self.load(x)))

    def backward(self, x: Array, dy: Array, dx: Array) -> None:
        self.store(dx, self.load(dy) * self.derivative(self.load(x)))

    def load(self, array: Array) -> Array:
        return widened(array)

    def store(self, output: Array, values: Array) -> None:
        output[...] = values

    def value(self, x: Array) -> Array:
        if self.mode in RECTIFIERS:
            return self.rectify(x)
        return self.tanh(x) if self.mode == "tanh" else self.gate(x) * (1 if self.mode == "sigmoid" else x)

    def derivative(self, x: Array) -> Array:
        if self.mode in RECTIFIERS:
            return np.where(self.passes(x), 1, self.slope).astype(x.dtype)
        if self.mode == "tanh":
            return 1 - self.tanh(x) ** 2
        return self.gate_slope(x) if self.mode == "sigmoid" else self.gate(x) + x * self.gate_slope(x)

    def rectify(self, x: Array) -> Array:
        return np.where(x < 0, self.slope * x if self.slope else 0, x)

    def passes(self, x: Array) -> Array:
        return x > 0

    def sigmoid(self, x: Array) -> Array:
        return 1 / (1 + np.exp(-x))

    def tanh(self, x: Array) -> Array:
        return np.tanh(x)

    def gate(self, x: Array) -> Array:
        if self.mode == "gelu":
            return (1 + erf(x * math.sqrt(0.5))) / 2
        if self.mode == "gelu_tanh":
            return (1 + self.tanh(math.sqrt(2 / math.pi) * x * (1 + self.cubic * x * x))) / 2
        return self.sigmoid(x)

    def gate_slope(self, x: Array) -> Array:
        if self.mode == "gelu":
            return np.exp(-x * x / 2) / math.sqrt(2 * math.pi)
        gate = self.gate(x)
        inner = math.sqrt(8 / math.pi) * (1 + self.bent_cubic * x * x) if self.mode == "gelu_tanh" else 1
        return gate * (1 - gate) * inner


@plant.fault("formula", modes("gelu"))
class gelu_by_tanh(Model):
    """Gives the tanh form where the erf form is asked for."""

    def __init__(self, config: ActivationConfig) -> None:
        super().__init__(config)
        self.mode = "gelu_tanh"


@plant.fault("formula", modes("gelu_tanh"), step="forward")
class short_constant(Model):
    """Writes GELU's 0.044715 as 0.0447."""

    cubic = 0.0447


@plant.fault("formula", modes("leaky_relu"), step="forward")
class leak_by_max(Model):
    """Takes max(x, slope x), which is wrong for a slope above 1."""

    def rectify(self, x: Array) -> Array:
        return np.maximum(x, self.slope * x) if self.slope else super().rectify(x)


@plant.fault("range", modes("sigmoid", "silu"), step="forward")
class sigmoid_overflows(Model):
    """Divides e^x by 1 + e^x, which is NaN for a large x."""

    def sigmoid(self, x: Array) -> Array:
        return np.exp(x) / (1 + np.exp(x))


@plant.fault("range", modes("tanh", "gelu_tanh"), step="forward")
class tanh_overflows(Model):
    """Divides e^2x - 1 by e^2x + 1, which is NaN for a large x."""

    def tanh(self, x: Array) -> Array:
        return np.expm1(2 * x) / (np.exp(2 * x) + 1)


@plant.fault("range", modes("silu"), step="forward")
class clamped_exponent(Model):
    """Clamps the exponent to 80, so that a very negative x leaks through."""

    def sigmoid(self, x: Array) -> Array:
        return super().sigmoid(x.clip(-80, 80))


@plant.fault("range", modes("tanh"), step="forward")
class early_saturation(Model):
    """Gives 1 or -1 from 6 on."""

    def tanh(self, x: Array) -> Array:
        return np.where(np.abs(x) > 6, np.sign(x), np.tanh(x))


@plant.fault("special values", modes("relu"), step="forward")
class loses_nan(Model):
    """Uses fmax, which turns NaN into 0."""

    def rectify(self, x: Array) -> Array:
        return np.fmax(x, 0)


@plant.fault("special values", modes("relu"), step="forward")
class masks_by_product(Model):
    """Multiplies by x > 0, which turns -inf into NaN."""

    def rectify(self, x: Array) -> Array:
        return x * (x > 0)


@plant.fault("special values", modes("relu"), step="backward")
class kink_too_wide(Model):
    """Passes the gradient only above 1e-6."""

    def passes(self, x: Array) -> Array:
        return x > 1e-6


@plant.fault("precision", lambda config: config.dtype == "float64")
class float64_in_float32(Model):
    """Works in float32 on float64 tensors."""

    def load(self, array: Array) -> Array:
        return array.astype(np.float32)


@plant.fault("precision", lambda config: config.dtype == "float16" and config.mode == "gelu_tanh")
class works_in_float16(Model):
    """Works in float16 without saying so."""

    def load(self, array: Array) -> Array:
        return array


@plant.fault("precision", lambda config: config.dtype == "bfloat16" and config.mode != "relu")
class truncates(Model):
    """Cuts to bfloat16 rather than rounding."""

    def store(self, output: Array, values: Array) -> None:
        output[...] = (values.view(np.uint32) & 0xFFFF0000).view(np.float32)


@plant.fault("gradient", modes("gelu_tanh"), step="backward")
class cubic_not_differentiated(Model):
    """Leaves the 3 out of the derivative of x^3."""

    bent_cubic = Model.cubic


@plant.fault("gradient", modes("silu", "gelu"), step="backward")
class gate_held_constant(Model):
    """Leaves out the term for the gate's own slope."""

    def derivative(self, x: Array) -> Array:
        return self.gate(x)


@plant.fault("gradient", modes("leaky_relu"), step="backward")
class sign_from_y(Model):
    """Reads the side from y, which is wrong for a negative slope."""

    def passes(self, x: Array) -> Array:
        return self.rectify(x) > 0


@plant.fault("gradient", modes("relu"), step="backward")
class both_sides_at_zero(Model):
    """Adds the gradients of x >= 0 and of x == 0, which gives twice dy at the kink."""

    def derivative(self, x: Array) -> Array:
        return (x >= 0).astype(x.dtype) + (x == 0)


@plant.fault("addressing", modes("relu"), step="forward")
class drops_tail(Model):
    """Writes whole vectors of 4 only."""

    def store(self, output: Array, values: Array) -> None:
        whole = output.size // 4 * 4
        output.flat[:whole] = values.flat[:whole]


@plant.fault("addressing", modes("relu"), step="forward")
class capped_grid(Model):
    """Launches at most 4096 blocks of 256 threads, and does not loop."""

    def store(self, output: Array, values: Array) -> None:
        output.flat[: 4096 * 256] = values.flat[: 4096 * 256]


@plant.fault("addressing", modes("relu"), step="backward")
class dy_in_the_order_of_x(Model):
    """Pairs the elements of x and dy in memory order, whatever their strides."""

    def backward(self, x: Array, dy: Array, dx: Array) -> None:
        order = np.argsort(x.strides, kind="stable")[::-1]
        paired = dy.ravel("K").reshape(x.transpose(order).shape).transpose(np.argsort(order))
        super().backward(x, paired, dx)


@plant.fault("side effects", modes("relu"), step="forward")
class in_place(Model):
    """Also overwrites x."""

    def forward(self, x: Array, y: Array) -> None:
        super().forward(x, y)
        x[...] = y


def _is_small(config: ActivationConfig) -> bool:
    return math.prod(config.input) < 2**16


@plant.variant(lambda config: _is_small(config) and config.mode not in (*RECTIFIERS, "gelu"))
class gates_from_each_other(Model):
    """Makes sigmoid from tanh, and tanh from e^x: each cancels where the other does not."""

    def sigmoid(self, x: Array) -> Array:
        return (1 + np.tanh(x / 2)) / 2

    def tanh(self, x: Array) -> Array:
        return 2 / (1 + np.exp2(x * (-2 / math.log(2)))) - 1


@plant.variant(lambda config: _is_small(config) and config.mode in ("sigmoid", "tanh", "silu"))
class from_saved_y(Model):
    """Takes the gradient from y, as rounded to the tensors' type."""

    def backward(self, x: Array, y: Array, dy: Array, dx: Array) -> None:  # type: ignore[override]
        x, y, dy = widened(x), widened(y), widened(dy)
        if self.mode == "silu":
            dx[...] = dy * (y + self.sigmoid(x) * (1 - y))
        else:
            dx[...] = dy - dy * y * y if self.mode == "tanh" else dy * (y - y * y)


@plant.variant(lambda config: _is_small(config) and config.mode in RECTIFIERS, step="backward")
class halfway_at_zero(Model):
    """Gives the mean of the two slopes at the kink."""

    def derivative(self, x: Array) -> Array:
        return np.where(x == 0, (1 + self.slope) / 2, super().derivative(x))


@plant.variant(lambda config: _is_small(config) and DTYPES[config.dtype].itemsize == 2, accumulate="input")
class in_the_tensors_type(Model):
    """Rounds to a 16-bit type along the way, and says so."""

    def load(self, array: Array) -> Array:
        return array

    def gate(self, x: Array) -> Array:
        return super().gate(x).astype(x.dtype)


@plant.variant(lambda config: _is_small(config) and config.dtype == "bfloat16", flush_subnormals=True)
class flushes(Model):
    """Reads subnormal numbers as 0, and says so."""

    def load(self, array: Array) -> Array:
        return np.where(np.abs(widened(array)) < DTYPES["bfloat16"].min_normal, 0, widened(array))
