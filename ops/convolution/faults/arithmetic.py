"""Faults in precision and in special values, and faults that a declared algorithm must not excuse."""

from functools import reduce
from typing import Any

import numpy as np
from numpy import ndarray

from kernsweep.harness.opkit import DTYPES
from kernsweep.ops.convolution.faults import slices as on
from kernsweep.ops.convolution.faults.model import Model, in_slabs, plant, to_tf32
from kernsweep.ops.convolution.faults.transforms import Fourier, Winograd


class CutsToTf32(Model):
    def load(self, name: str, tensor: ndarray) -> ndarray:
        return to_tf32(super().load(name, tensor))


class ThreeProducts(Model):
    def cut(self, values: ndarray) -> ndarray:
        return to_tf32(values)

    def split(self, values: ndarray) -> tuple[ndarray, ndarray]:
        high = self.cut(values)
        return high, self.cut(values - high)

    def multiply(self, left: ndarray, right: ndarray) -> ndarray:
        (left, left_low), (right, right_low) = self.split(left), self.split(right)
        return left_low @ right + left @ right_low + left @ right


class AddsInItsOwnType(Model):
    def multiply(self, left: ndarray, right: ndarray) -> ndarray:
        narrow = DTYPES[self.config.dtype].numpy
        slabs = (slab.astype(narrow) for slab in in_slabs(left, right, 16))
        return reduce(np.add, slabs)


@plant.fault("precision", on.plain_2d)
class undeclared_tf32(CutsToTf32):
    """Multiplies in TF32, and does not say so."""


@plant.fault("precision", lambda config: on.float32(config) and config.input[1] > 256, step="forward")
class tf32_for_many_channels(CutsToTf32):
    """Moves to TF32 only for long sums, where rounding could hide it."""


@plant.fault("precision", on.plain_2d, tf32=True)
class bfloat16_for_tf32(Model):
    """Declares TF32, but multiplies in bfloat16."""

    def load(self, name: str, tensor: ndarray) -> ndarray:
        return super().load(name, tensor.astype(DTYPES["bfloat16"].numpy))


@plant.fault("precision", on.plain_2d)
class undeclared_three_products(ThreeProducts):
    """Multiplies by three TF32 products, and does not say so."""


@plant.fault("precision", on.plain_2d, tf32="x3")
class one_product_for_three(CutsToTf32):
    """Declares three TF32 products, but makes only the first."""


@plant.fault("precision", on.plain_2d, tf32="x3")
class two_products_for_three(ThreeProducts):
    """Declares three TF32 products, but splits only one operand."""

    def multiply(self, left: ndarray, right: ndarray) -> ndarray:
        return super().multiply(self.cut(left), right)


@plant.fault("precision", on.plain_2d, tf32="x3")
class three_bfloat16_products(ThreeProducts):
    """Declares three TF32 products, but splits its operands into bfloat16."""

    def cut(self, values: ndarray) -> ndarray:
        return values.astype(DTYPES["bfloat16"].numpy).astype(np.float32)


@plant.fault("precision", lambda config: config.dtype == "float64")
class float64_in_float32(Model):
    """Computes float64 in float32."""

    def accumulator(self) -> Any:
        return np.float32


@plant.fault("narrow-accumulator", on.half, step="forward")
class half_accumulator(AddsInItsOwnType):
    """Keeps its running sums in the tensors' 16-bit type."""


@plant.fault("narrow-accumulator", on.half, step="backward_weight")
class half_atomics(AddsInItsOwnType):
    """Adds partial weight gradients into a 16-bit dweight."""


@plant.fault("rounding", lambda config: config.dtype == "bfloat16", step="forward")
class truncated_output(Model):
    """Cuts its sums to bfloat16 instead of rounding them."""

    def store(self, name: str, tensor: ndarray, values: ndarray) -> None:
        super().store(name, tensor, (values.view(np.uint32) & np.uint32(0xFFFF0000)).view(np.float32))


@plant.fault("overflow", lambda config: config.dtype == "bfloat16", step="forward")
class bfloat16_through_float16(Model):
    """Converts bfloat16 to float16, which has the digits but not the range."""

    def load(self, name: str, tensor: ndarray) -> ndarray:
        return super().load(name, tensor.astype(np.float32).astype(np.float16))


@plant.fault("subnormal", on.plain_2d, step="forward")
class flushes_subnormals(Model):
    """Reads subnormal numbers as 0, and does not say so."""

    def load(self, name: str, tensor: ndarray) -> ndarray:
        return super().load(name, np.where(abs(tensor) < DTYPES["float32"].min_normal, 0, tensor))


@plant.fault("nan-inf", on.plain_2d, step="forward")
class skips_what_is_not_above_zero(Model):
    """Skips zeros by testing |x| > 0, which also skips NaN."""

    def columns(self, x: ndarray) -> ndarray:
        return super().columns(np.where(abs(x) > 0, x, 0))


@plant.fault("transform", on.winograd, step="forward")
class undeclared_winograd(Winograd):
    """Uses F(4x4, 3x3), and does not say so."""


@plant.fault("transform", on.winograd, step="forward", algorithm="winograd")
class winograd_short_constants(Winograd):
    """Declares Winograd, but has its sixths and twelfths to three places."""

    def matrices(self) -> list[ndarray]:
        return [matrix.round(3) for matrix in super().matrices()]


@plant.fault(
    "transform", lambda config: on.plain_2d(config) and on.padded(config), step="forward", algorithm="fft"
)
class fft_wraps_round(Fourier):
    """Declares FFT, but leaves no room for the padding, so its edges wrap round."""

    def lengths(self) -> list[int]:
        return list(self.config.input[2:])
