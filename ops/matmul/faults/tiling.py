"""Faults in how the work is cut up: tails, splits of k, and the paths that only some sizes take."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy import ndarray

from kernsweep.ops.matmul.faults.model import Model, SplitK, filled, plant, rounded


class Losing(Model):
    """Leaves some terms out."""

    lost: Any

    def load(self, name: str, tensor: ndarray) -> ndarray:
        values = super().load(name, tensor)
        if name == "b":
            values[:, self.lost] = 0
        return values


@plant.fault("tail", filled(lambda config: config.k > 32 and config.k % 32))
class k_tail_dropped(Model):
    """Goes through the whole tiles of k only."""

    def spans(self) -> Iterator[slice]:
        end = self.config.k // 32 * 32
        return (slice(span.start, min(span.stop, end)) for span in super().spans())


@plant.fault("tail", filled(lambda config: config.k % 16 == 0 and config.n % 16 == 0 < config.n % 64))
class aligned_n_tail_unwritten(Model):
    """Takes a multiple of 16 for a multiple of its tile."""

    def store(self, y: ndarray, values: ndarray) -> None:
        end = self.config.n // 64 * 64
        super().store(y[..., :end], values[..., :end])


@plant.fault(
    "tail",
    filled(lambda config: config.m > 128 and config.n > 128 and config.m % 128 * (config.n % 128), bias=True),
)
class corner_tile_gets_no_epilogue(Model):
    """The tile that is a tail both ways forgets alpha, c and the bias."""

    def epilogue(self, total: ndarray) -> ndarray:
        values, corner = (
            super().epilogue(total),
            np.s_[:, self.config.m // 128 * 128 :, self.config.n // 128 * 128 :],
        )
        values[corner] = total[corner]
        return values


@plant.fault("long-sum", filled(lambda config: config.k > 65536, dtype="bfloat16"))
class one_term_of_65537(Losing):
    """Loses a term where a 16-bit counter wraps."""

    lost = 65535


@plant.fault(
    "long-sum", filled(lambda config: config.k > 2**14, dtype="float8_e4m3fn"), promote_every="never"
)
class one_float8_term(Losing):
    """Loses one term of a sum that is never promoted."""

    lost = 12345


@plant.fault(
    "long-sum", filled(lambda config: config.k > 8192 and config.m > 4, dtype="bfloat16"), narrow_splits=64
)
class one_term_among_narrow_splits(Losing):
    """Loses one term, under a convention that allows a quarter of the sum's magnitude."""

    lost = 4099


@plant.fault("long-sum", filled(lambda config: config.k > 8192 and config.alpha % 1))
class one_term_with_alpha(Losing):
    """Loses the last term of a sum that alpha makes inexact."""

    lost = -1


@plant.fault("split-k", filled(lambda config: config.k > 1024 and config.k % 4))
class split_remainder_lost(Losing):
    """Each of four splits takes k // 4 terms."""

    @property
    def lost(self) -> slice:
        return slice(self.config.k // 4 * 4, None)


@plant.fault("split-k", filled(lambda config: config.k > 1024 and config.m <= 16, scaling=("tensor", "row")))
class splits_skip_the_scales(SplitK):
    """Only the path with one split applies the scales."""

    def scales(self, block: int) -> tuple[Any, Any]:
        return 1, 1


@plant.fault("split-k", filled(lambda config: config.k > 1024 and config.m > 64 and config.m % 64))
class split_workspace_too_small(SplitK):
    """Each split has room for m rows but writes whole tiles, so it zeroes the start of the next one's."""

    def reduce(self, partials: list[ndarray]) -> ndarray:
        for part in partials[1:]:
            part[:, : -self.config.m % 64] = 0
        return super().reduce(partials)


@plant.fault("split-k", filled(lambda config: config.k > 1024, bias=True))
class each_split_adds_the_bias(SplitK):
    """The bias is added four times."""

    def addend(self) -> Any:
        return super().addend() + (self.splits - 1) * self.tensors["bias"]


@plant.fault("split-k", filled(lambda config: config.k > 1024, out_dtype=("float16", "bfloat16")))
class undeclared_narrow_splits(SplitK):
    """Stores each split's sum in y's type."""

    def reduce(self, partials: list[ndarray]) -> ndarray:
        return super().reduce([rounded(part, self.config.out_dtype) for part in partials])


@plant.fault(
    "large-path", filled(lambda config: config.m > 1024 and config.n > 128 and -(-config.m // 128) % 8)
)
class last_group_of_tiles_misplaced(Model):
    """Orders tiles in groups of 8 rows, and does not shrink the last group: its later columns get no tile."""

    def store(self, y: ndarray, values: ndarray) -> None:
        full = self.config.m // 1024 * 1024
        super().store(y[..., :full, :], values[:, :full])
        super().store(y[..., full:, :128], values[:, full:, :128])


@plant.fault("degenerate", lambda config: config.k == 0 < config.m * config.n)
class empty_sum_skips_the_epilogue(Model):
    """With k = 0, writes zeros whatever c and the bias are."""

    def epilogue(self, total: ndarray) -> ndarray:
        return total
