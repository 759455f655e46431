"""Faults outside the arithmetic: stray accesses, crashes, and state that outlives a call."""

import ctypes
import itertools
import os
import signal
from typing import Any, ClassVar

import numpy as np
from numpy import ndarray

from kernsweep.ops.pooling.faults import slices as on
from kernsweep.ops.pooling.faults.model import Model, Taps, plant

_contiguous = on.both(on.filled, on.having(layout="channels_first", y_layout="channels_first"))


def _element(tensor: ndarray, offset: int) -> ndarray:
    """One writable element of memory, counted from the tensor's first, with no bounds check."""
    address = tensor.ctypes.data + offset * tensor.itemsize
    return np.frombuffer(memoryview((ctypes.c_char * tensor.itemsize).from_address(address)), tensor.dtype)


class Strays(Model):
    """Stores everything right, then a 0 where it should not."""

    tensor: str

    def offset(self, tensor: ndarray) -> int:
        return tensor.size

    def store(self, name: str, tensor: ndarray, values: ndarray) -> None:
        super().store(name, tensor, values)
        if name == self.tensor:
            _element(tensor, self.offset(tensor))[0] = 0


@plant.fault("stray-write", on.both(on.filled, on.padded), step="backward")
class write_before_dx(Strays):
    """Clears the padding's place, just before dx."""

    tensor = "dx"

    def offset(self, tensor: ndarray) -> int:
        return -1


@plant.fault("stray-write", on.both(on.filled, on.of_rank(2), on.having(y_layout="padded")), step="forward")
class write_between_rows(Strays):
    """Stores a whole vector at the end of a row, into the gap."""

    tensor = "y"

    def offset(self, tensor: ndarray) -> int:
        return tensor.shape[-1]


@plant.fault("nan-inf", on.both(on.maximum, on.filled), step="backward")
class minus_infinity_writes_before_dx(Model):
    """A window of -inf keeps index -1, and backward writes there."""

    def backward(self, x: ndarray, dy: ndarray, indices: ndarray, dx: ndarray) -> None:
        super().backward(x, dy, indices, dx)
        maxima = self.maxima(self.gather(self.load("x", x[:1, :1]), self.padding()))
        if (maxima == -np.inf).any():
            _element(dx, -1)[0] = dy.flat[0]


@plant.fault("stray-read", on.both(_contiguous, on.maximum, on.floating), step="forward", nan="ignore")
class read_after_x(Model):
    """The last window takes the element after x into its fmax."""

    def forward(self, x: ndarray, y: ndarray, indices: ndarray | None) -> None:
        self.beyond = _element(x, x.size).astype(self.accumulator())[0]
        super().forward(x, y, indices)

    def maxima(self, windows: ndarray) -> ndarray:
        maxima = np.fmax.reduce(windows, axis=-1)
        maxima[-1, -1, -1] = np.fmax(maxima[-1, -1, -1], self.beyond)
        return maxima


@plant.fault("stray-read", on.both(_contiguous, on.average, on.floating, on.padded), step="forward")
class read_before_x_times_zero(Model):
    """Reads the padding's place before x and multiplies it by 0."""

    def forward(self, x: ndarray, y: ndarray, indices: ndarray | None) -> None:
        super().forward(x, y, indices)
        y.flat[0] += _element(x, -1)[0] * x.dtype.type(0)


@plant.fault("input-changed", on.filled, step="forward")
class x_used_as_scratch(Model):
    """Leaves a result in x."""

    def forward(self, x: ndarray, y: ndarray, indices: ndarray | None) -> None:
        super().forward(x, y, indices)
        _element(x, 0)[0] = y.flat[-1]


@plant.fault("input-changed", on.both(on.filled, on.average), step="backward")
class dy_divided_in_place(Model):
    """Leaves a divided gradient in dy."""

    def backward(self, x: ndarray, dy: ndarray, indices: ndarray, dx: ndarray) -> None:
        super().backward(x, dy, indices, dx)
        _element(dy, 0)[0] = float(dy.flat[0]) / self.divisors[0]


@plant.fault("unwritten", step="forward")
class writes_nothing(Model):
    """Never launches."""

    def store(self, name: str, tensor: ndarray, values: ndarray) -> None:
        pass


@plant.fault("unwritten", on.both(on.maximum, on.floating), step="forward")
class nan_result_unwritten(Model):
    """Stores only results that compare equal to themselves, so a NaN is left to whatever y held."""

    def store(self, name: str, tensor: ndarray, values: ndarray) -> None:
        values = values.reshape(tensor.shape)
        tensor[~np.isnan(values)] = values[~np.isnan(values)]


@plant.fault("nan-inf", on.floating, step="forward")
class all_nan(Model):
    """Gives NaN everywhere, which passes any test of the form `error > limit`."""

    def store(self, name: str, tensor: ndarray, values: ndarray) -> None:
        super().store(name, tensor, values * np.nan if name == "y" else values)


@plant.fault(
    "crash", on.both(on.filled, on.maximum, on.padded, on.dilated), step="backward", status="crashed"
)
class empty_window_aborts(Model):
    """Follows the index of a window of padding, and the process aborts."""

    def decode(self, indices: ndarray) -> ndarray:
        if not self.taps.real.any(-1).all():
            os.abort()
        return super().decode(indices)


@plant.fault("crash", lambda c: 0 in c.output[2:] and c.input[1] in (8, 16), step="forward", status="crashed")
class empty_output_divides_by_zero(Model):
    """Its path for blocked channels divides by the number of outputs, and dies of SIGFPE."""

    def load(self, name: str, tensor: ndarray) -> ndarray:
        signal.raise_signal(signal.SIGFPE)
        return tensor


@plant.fault("stale-state", step="forward")
class result_kept_by_shape(Model):
    """Keeps its input by config, and never uploads another."""

    kept: ClassVar[dict[Any, ndarray]] = {}

    def load(self, name: str, tensor: ndarray) -> ndarray:
        return self.kept.setdefault(self.config, super().load(name, tensor))


@plant.fault("stale-state", on.small, step="forward")
class plan_kept_by_sizes(Model):
    """Keeps its table of taps by the input, output and window sizes, whatever the stride and padding."""

    kept: ClassVar[dict[Any, Taps]] = {}

    def make_taps(self) -> Taps:
        key = (self.config.input, self.config.output, self.config.window)
        return self.kept.setdefault(key, super().make_taps())


@plant.fault("stale-state", step="backward")
class workspace_cleared_once(Model):
    """Adds into a workspace that it clears only when it allocates it."""

    kept: ClassVar[dict[Any, ndarray]] = {}

    def store(self, name: str, tensor: ndarray, values: ndarray) -> None:
        self.kept[tensor.shape] = self.kept.get(tensor.shape, 0) + values
        super().store(name, tensor, self.kept[tensor.shape])


@plant.fault("intermittent", on.filled, step="forward")
class stale_element_one_call_in_50(Model):
    """One call in fifty misses a barrier, and one output gets its neighbour's value."""

    calls = itertools.count(1)

    def store(self, name: str, tensor: ndarray, values: ndarray) -> None:
        super().store(name, tensor, values)
        if name == "y" and next(self.calls) % 50 == 0:
            tensor.flat[tensor.size // 2] = tensor.flat[tensor.size // 2 - 1]


@plant.fault("intermittent", on.both(on.filled, on.maximum), step="backward")
class lost_update_one_call_in_50(Model):
    """One call in fifty loses one window's gradient."""

    calls = itertools.count(1)

    def add_into(self, sums: ndarray, places: ndarray, amounts: ndarray) -> None:
        lost = int(next(self.calls) % 50 == 0)
        super().add_into(sums, places[lost:], amounts[lost:])
