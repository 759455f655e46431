"""Faults in the scales, and in alpha, beta and the bias."""

from typing import Any

import numpy as np
from numpy import ndarray

from kernsweep.ops.matmul.faults.model import Model, filled, plant, rounded

SCALED = ("tensor", "row", "block")


@plant.fault("tail", filled(lambda config: config.m > 1024 and config.m % 128, scaling="block"))
class tail_rows_get_the_wrong_scales(Model):
    """The last tile of rows copies its scales from one tile's height before the end."""

    def scales(self, block: int) -> tuple[Any, Any]:
        (scale_a, scale_b), rows = super().scales(block), np.arange(self.config.m)
        rows[self.config.m // 128 * 128 :] -= -self.config.m % 128
        return scale_a[:, rows], scale_b


@plant.fault(
    "tail", filled(lambda config: config.n > config.block and config.n % config.block, scaling="block")
)
class tail_columns_share_a_scale(Model):
    """Counts the blocks of n by rounding down."""

    def column_blocks(self) -> ndarray:
        return np.minimum(super().column_blocks(), self.config.n // self.config.block - 1)


@plant.fault("scale", filled(lambda config: config.k > 8192, scaling="block"), promote_every="never")
class one_stale_scale(Model):
    """One row keeps the scale of the block before, once in a long sum."""

    def load(self, name: str, tensor: ndarray) -> ndarray:
        values = super().load(name, tensor)
        if name == "scale_a":
            values[-1, -1, 64] = values[-1, -1, 63]
        return values


@plant.fault("scale", filled(lambda config: config.m == config.n, scaling="row"))
class row_and_column_scales_swapped(Model):
    """Tells the two apart by their length."""

    def scales(self, block: int) -> tuple[Any, Any]:
        scale_a, scale_b = super().scales(block)
        return scale_b.swapaxes(1, 2), scale_a.swapaxes(1, 2)


@plant.fault("scale", filled(scaling="tensor", out_dtype="bfloat16"))
class scales_in_float16(Model):
    """Rounds the scales to 11 bits."""

    def load(self, name: str, tensor: ndarray) -> ndarray:
        return super().load(name, rounded(tensor, "float16") if name.startswith("scale") else tensor)


@plant.fault("scale", filled(scaling=("tensor", "row"), out_dtype="float16"))
class scales_after_narrowing(Model):
    """Converts the sum to float16 before the scales have brought it into range."""

    def multiply(self, a: ndarray, b: ndarray) -> ndarray:
        return np.where(np.isinf(rounded(a @ b, "float16")), np.inf, a @ b).astype(self.wide)


@plant.fault("batch", filled(lambda config: config.batch > 1, scaling="tensor"))
class one_scale_for_the_batch(Model):
    """Reads the first matrix's scale of b for them all."""

    def load(self, name: str, tensor: ndarray) -> ndarray:
        return super().load(name, tensor[:1] if name == "scale_b" else tensor)


@plant.fault("optional-argument", filled(dtype="int8", scaling=SCALED))
class int8_ignores_scale_b(Model):
    """Drops one of the arguments that say how int8 was quantised."""

    def scales(self, block: int) -> tuple[Any, Any]:
        return super().scales(block)[0], 1


@plant.fault("optional-argument", filled(lambda config: config.beta, bias=True))
class bias_or_c(Model):
    """Ignores the bias when there is a c."""

    def addend(self) -> Any:
        return self.config.beta * self.tensors["c"]


@plant.fault("optional-argument", filled(beta=0))
class beta_zero_reads_y(Model):
    """Multiplies what y held by 0."""

    def store(self, y: ndarray, values: ndarray) -> None:
        super().store(y, values + 0 * self.load("y", y))


@plant.fault("epilogue", filled(lambda config: config.alpha != 1, bias=True))
class alpha_scales_the_bias(Model):
    """Starts the sum from the bias."""

    def addend(self) -> Any:
        return super().addend() + (self.config.alpha - 1) * self.tensors["bias"]


@plant.fault("epilogue", filled(alpha=0))
class alpha_zero_copies_c(Model):
    """With alpha 0, takes a short cut that forgets beta."""

    def addend(self) -> Any:
        return self.tensors.get("c", 0) + self.tensors.get("bias", 0)


@plant.fault("epilogue", filled(lambda config: config.alpha % 1, out_dtype="float16"))
class alpha_in_float16(Model):
    """Passes alpha in the tensors' type."""

    def epilogue(self, total: ndarray) -> ndarray:
        return float(np.float16(self.config.alpha)) * total + self.addend()


@plant.fault("epilogue", filled(bias=True, out_dtype="bfloat16"))
class undeclared_stored_product(Model):
    """Rounds the product to bfloat16 before it adds the bias."""

    def epilogue(self, total: ndarray) -> ndarray:
        return super().epilogue(rounded(total, "bfloat16"))
