"""Faults in types, rounding and special values."""

import numpy as np
from numpy import ndarray

from kernsweep.harness.opkit import DTYPES
from kernsweep.ops.matmul.config import FLOAT8_TYPES
from kernsweep.ops.matmul.faults.model import Model, filled, plant, rounded
from kernsweep.ops.matmul.faults.tensor_cores import Hopper, in_tf32


@plant.fault("narrow-accumulator", filled(out_dtype="int32"))
class int8_result_wraps(Model):
    """The result passes through the operands' type."""

    def epilogue(self, total: ndarray) -> ndarray:
        return super().epilogue(total).astype(np.int64).astype(np.int8)


@plant.fault("narrow-accumulator", filled(lambda config: config.k > 1024, out_dtype="int32"))
class int8_added_in_float32(Model):
    """Sums past 2^24 lose their last bits."""

    def multiply(self, a: ndarray, b: ndarray) -> ndarray:
        return rounded(a @ b, "float32")


@plant.fault("narrow-accumulator", filled(lambda config: config.k > 256, dtype="bfloat16"))
class float16_between_tiles(Model):
    """Keeps a bfloat16 product's running sum in float16, which has more digits than the output."""

    def depth(self) -> int:
        return 64

    def add(self, total: ndarray, part: ndarray) -> ndarray:
        return np.where(abs(total) < 2**15, rounded(total, "float16"), total) + part


@plant.fault("narrow-accumulator", filled(lambda config: config.k > 1024, dtype=FLOAT8_TYPES))
class float8_never_promoted(Hopper):
    """Leaves a long sum in the tensor cores' 14 bits, and does not say so."""


@plant.fault("precision", filled(lambda config: config.k > 8192, dtype="float32"))
class undeclared_tf32(Model):
    """Multiplies in TF32, where the sum is long enough to hide that."""

    def multiply(self, a: ndarray, b: ndarray) -> ndarray:
        return in_tf32(a) @ in_tf32(b)


@plant.fault("precision", filled(dtype="float32"), tf32=True)
class bfloat16_for_tf32(Model):
    """Declares TF32, and multiplies in bfloat16."""

    def multiply(self, a: ndarray, b: ndarray) -> ndarray:
        return rounded(a, "bfloat16") @ rounded(b, "bfloat16")


@plant.fault("precision", filled(dtype="bfloat16", out_dtype="float32"))
class wide_output_through_16_bits(Model):
    """Rounds to the operands' type on the way to a float32 y."""

    def store(self, y: ndarray, values: ndarray) -> None:
        super().store(y, rounded(values, "bfloat16"))


@plant.fault("rounding", filled(dtype=FLOAT8_TYPES, out_dtype="bfloat16"))
class output_cut(Model):
    """Makes bfloat16 by dropping the low half of a float32."""

    def store(self, y: ndarray, values: ndarray) -> None:
        super().store(y, (values.view(np.uint32) & 0xFFFF0000).view(np.float32))


@plant.fault("format", filled(dtype="float8_e4m3fn"))
class e4m3_stops_at_240(Model):
    """Reads e4m3's last exponent as IEEE would: as no number."""

    def multiply(self, a: ndarray, b: ndarray) -> ndarray:
        return a.clip(-240, 240) @ b


@plant.fault("format", filled(dtype="int8"))
class int8_is_symmetric(Model):
    """Reads -128 in b as -127."""

    def multiply(self, a: ndarray, b: ndarray) -> ndarray:
        return a @ np.maximum(b, -127)


@plant.fault("subnormal", filled(dtype="bfloat16"))
class subnormal_b_flushed(Model):
    """Flushes one operand's subnormals, and does not say so."""

    def multiply(self, a: ndarray, b: ndarray) -> ndarray:
        return a @ (b * ~(abs(b) < DTYPES[self.config.dtype].min_normal))


@plant.fault("nan-inf", filled(dtype="float8_e4m3fn"))
class e4m3_nan_is_480(Model):
    """Decodes b by shifting bits, which makes a number of NaN."""

    def multiply(self, a: ndarray, b: ndarray) -> ndarray:
        return a @ np.where(np.isnan(b), 480, b)
