"""Right kernels that differ from the reference in every way that is allowed."""

from functools import reduce

import numpy as np
from numpy import ndarray

from kernsweep.harness.opkit import DTYPES
from kernsweep.ops.convolution.faults import slices as on
from kernsweep.ops.convolution.faults.arithmetic import AddsInItsOwnType, CutsToTf32, ThreeProducts
from kernsweep.ops.convolution.faults.model import Model, in_slabs, plant
from kernsweep.ops.convolution.faults.transforms import Fourier, Winograd


@plant.variant(lambda config: on.small(config) and config.layout != "channels_last")
class unfolded(Model):
    """Multiplies unfolded windows, padding included."""


@plant.variant(lambda config: on.half(config) and config.layout == "channels_last")
class tensor_cores(Model):
    """Adds slabs of 16 products from last to first, cutting each sum toward zero."""

    def multiply(self, left: ndarray, right: ndarray) -> ndarray:
        def add(total: ndarray, slab: ndarray) -> ndarray:
            exact = total + slab
            near = exact.astype(np.float32)
            return np.where(abs(near) > abs(exact), np.nextafter(near, np.float32(0)), near)

        return reduce(
            add, in_slabs(left.astype(float), right.astype(float), 16)[::-1], np.zeros((), np.float32)
        )


@plant.variant(
    lambda config: on.half(config) and on.channels_first(config) and on.padded(config), accumulate="input"
)
class declared_half_accumulator(AddsInItsOwnType):
    """Keeps its running sums in the tensors' 16-bit type, and says so."""


@plant.variant(lambda config: on.plain_2d(config) and on.padded(config), tf32=True)
class declared_tf32(CutsToTf32):
    """Cuts its operands to TF32, and says so."""


@plant.variant(lambda config: on.plain_2d(config) and on.small(config), tf32="x3")
class three_tf32_products(ThreeProducts):
    """Splits each operand into two TF32 numbers, makes three of their four products, and says so."""


@plant.variant(lambda config: on.plain_2d(config) and on.strided(config), flush_subnormals=True)
class declared_flushing(Model):
    """Reads and writes subnormal numbers as 0, and says so."""

    def load(self, name: str, tensor: ndarray) -> ndarray:
        return _flushed(super().load(name, tensor))

    def multiply(self, left: ndarray, right: ndarray) -> ndarray:
        return _flushed(_flushed(left[..., None] * right[:, None]).sum(2))


@plant.variant(on.winograd, step="forward", algorithm="winograd")
class winograd_4x4(Winograd):
    """Uses F(4x4, 3x3), and says so."""


@plant.variant(on.winograd, step="forward", algorithm="winograd", winograd_points=4)
class winograd_2x2(Winograd):
    """Uses F(2x2, 3x3), under the tighter bound for that."""

    points = 4


@plant.variant(lambda config: on.plain_2d(config) and on.small(config), algorithm="fft")
class by_fft(Fourier):
    """Multiplies float32 spectra, and says so."""


def _flushed(values: ndarray) -> ndarray:
    return np.where(abs(values) < DTYPES["float32"].min_normal, np.float32(0), values)
