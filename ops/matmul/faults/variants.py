"""Right kernels, which add and round in all the ways that the conventions allow."""

from typing import Any

import numpy as np
from numpy import ndarray

from kernsweep.harness.opkit import DTYPES, Where
from kernsweep.ops.matmul.config import FLOAT8_TYPES
from kernsweep.ops.matmul.faults.model import Model, SplitK, filled, plant, rounded
from kernsweep.ops.matmul.faults.tensor_cores import Hopper, in_tf32

HALVES = ("float16", "bfloat16")


def slow(**values: Any) -> Where:
    """For a kernel that goes through the products one by one."""
    return filled(lambda config: config.multiplications <= 2**22 and config.batch < 64, **values)


@plant.variant(promote_every=1)
class plain(Model):
    """The kernel that the faults are made from."""


@plant.variant(slow(), promote_every=1)
class one_term_at_a_time(Model):
    """Adds in the order of k, in float32, which is the least accurate order."""

    def multiply(self, a: ndarray, b: ndarray) -> ndarray:
        return np.add.accumulate(a[..., None] * b[:, None], axis=2)[:, :, -1]


@plant.variant(filled(), promote_every=1)
class factors_first(Model):
    """Multiplies the operands by their scales and by alpha, and starts the sum from c and the bias."""

    def sum_over(self, spans: Any) -> ndarray:
        return sum(map(self.part, spans), self.addend())

    def part(self, span: slice) -> ndarray:
        scale_a, scale_b = self.scales(span.start // self.config.block * (self.config.scaling == "block"))
        a, b = self.tensors["a"][..., span] * scale_a, self.tensors["b"][:, span] * scale_b
        return self.multiply(a * self.config.alpha, b)

    def epilogue(self, total: ndarray) -> ndarray:
        return total


@plant.variant(filled(lambda config: config.k > 16))
class split_k(SplitK):
    """Keeps the splits' sums in float32."""


@plant.variant(filled(lambda config: config.k > 16, out_dtype=HALVES), narrow_splits=4)
class split_k_in_the_output(SplitK):
    """Each split adds its sum into y atomically, in 16 bits."""

    def reduce(self, partials: list[ndarray]) -> ndarray:
        out, total = self.config.out_dtype, np.zeros_like(partials[0])
        for part in partials:
            total = rounded(total + rounded(part, out), out)
        return total


@plant.variant(slow(dtype=HALVES))
class hopper_16_bit(Hopper):
    """Hopper's tensor cores, which cut where others round."""


@plant.variant(slow(dtype="float32"), tf32=True)
class hopper_tf32(Hopper):
    """Gives float32 to the tensor cores as it is, as Triton does."""


@plant.variant(slow(dtype="float32"), tf32="x3")
class hopper_three_tf32(Hopper):
    """Splits each operand in two, and adds three products on the tensor cores."""

    def multiply(self, a: ndarray, b: ndarray) -> ndarray:
        a_high, b_high = in_tf32(a), in_tf32(b)
        a_parts, b_parts = (a - a_high, a_high, a_high), (b_high, b - b_high, b_high)
        return super().multiply(np.concatenate(a_parts, 2), np.concatenate(b_parts, 1))


@plant.variant(slow(dtype=FLOAT8_TYPES))
class hopper_float8_promoted(Hopper):
    """Moves the tensor cores' 14-bit sum to float32 after every four instructions."""

    def depth(self) -> int:
        return 128


@plant.variant(slow(dtype=FLOAT8_TYPES), promote_every="never")
class hopper_float8_fast(Hopper):
    """Leaves the whole sum to the tensor cores."""


@plant.variant(filled(scaling="block"), scales="running")
class rescales_its_sum(Model):
    """Keeps one sum, which it moves from each block's scales to the next's."""

    def sum_over(self, spans: Any) -> ndarray:
        total: Any = 0
        scale = np.float32(1)
        for block, span in enumerate(spans):
            before, scale = scale, np.multiply(*self.scales(block))
            total = total * (before / scale) + self.tensors["a"][..., span] @ self.tensors["b"][:, span]
        return total * scale


@plant.variant(
    filled(lambda config: config.scaling != "none" and DTYPES[config.dtype].itemsize == 1), scales="bfloat16"
)
class dequantises_to_bfloat16(Model):
    """Multiplies each operand by its scale in bfloat16, as a GPU with no 8-bit products would."""

    def part(self, span: slice) -> ndarray:
        scales = self.scales(span.start // self.config.block * (self.config.scaling == "block"))
        operands = self.tensors["a"][..., span], self.tensors["b"][:, span]
        a, b = (
            rounded(x * rounded(s, "bfloat16"), "bfloat16") for x, s in zip(operands, scales, strict=True)
        )
        return a @ b


@plant.variant(
    filled(lambda config: config.alpha != 1 or config.beta or config.bias, out_dtype=HALVES),
    epilogue="output",
)
class unfused(Model):
    """Stores the product in 16 bits, and each step of the epilogue too."""

    def epilogue(self, total: ndarray) -> ndarray:
        def stored(values: Any) -> Any:
            return rounded(np.asarray(values, self.wide), self.config.out_dtype)

        product = stored(stored(self.config.alpha) * stored(total))
        added = stored(stored(self.config.beta) * self.tensors.get("c", 0))
        return stored(product + added) + self.tensors.get("bias", 0)


@plant.variant(filled(lambda config: config.k < 2**13, dtype="float16"), accumulate="input")
class float16_accumulator(Model):
    """Rounds its sum to float16 after each instruction."""

    def depth(self) -> int:
        return 16

    def add(self, total: ndarray, part: ndarray) -> ndarray:
        return rounded(total + part, "float16")


@plant.variant(filled(lambda config: config.dtype != "int8"), flush_subnormals=True)
class flushes(Model):
    """Treats subnormal inputs and results as zero."""

    def load(self, name: str, tensor: ndarray) -> ndarray:
        values = super().load(name, tensor)
        return values * ~(abs(values) < DTYPES[tensor.dtype.name].min_normal)

    def store(self, y: ndarray, values: ndarray) -> None:
        super().store(y, values * ~(abs(values) < DTYPES[y.dtype.name].min_normal))
