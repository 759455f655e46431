"""Faults on the paths that only long rows, or many rows, take."""

import math

import numpy as np
from numpy import ndarray

from kernsweep.harness.opkit import Planter, Where, everywhere
from kernsweep.ops._shared.group_faults import GRID, rounded_to
from kernsweep.ops.reduce.config import ReduceConfig
from kernsweep.ops.reduce.kernels import with_numpy

plant = Planter("reduce", steps=("forward",))

_PIECE = 4096


def _past(length: int, modes: str, where: Where = everywhere, outputs: int = 0) -> Where:
    return lambda c: (
        c.length > length and c.mode in modes.split() and math.prod(c.output) > outputs and where(c)
    )


def _by_piece(operation: np.ufunc, rows: ndarray) -> ndarray:
    return operation.reduceat(rows, np.arange(0, rows.shape[1], _PIECE), 1)


class Rows:
    """Works on a copy of x with a row for each output."""

    def __init__(self, config: ReduceConfig) -> None:
        self.config, self.length = config, config.length

    def forward(self, x: ndarray, y: ndarray, indices: ndarray | None) -> None:
        moved = x.transpose(self.config.kept + self.config.axes)
        rows = moved.astype(np.float64 if x.itemsize == 8 else np.float32, order="C").reshape(y.size, -1)
        self.spoil(rows)
        y[...] = self.value(rows).reshape(y.shape)
        if indices is not None:
            indices[...] = self.index(rows).reshape(y.shape)

    def spoil(self, rows: ndarray) -> None:
        """Changes what the kernel reads."""

    def value(self, rows: ndarray) -> ndarray:
        return getattr(np, self.config.mode)(rows, 1)

    def index(self, rows: ndarray) -> ndarray:
        return rows.argmin(1) if self.config.mode == "min" else rows.argmax(1)


@plant.fault("rare-data", _past(1024, "max", lambda c: c.length % 4 > 0), step="forward")
class maximum_skips_scalar_tail(Rows):
    """Past 1024, a maximum skips what follows the last vector of 4."""

    def spoil(self, rows: ndarray) -> None:
        rows[:, self.length // 4 * 4 :] = -np.inf


@plant.fault("rare-data", _past(2**16, "min", lambda c: c.length % 1024 > 0), step="forward")
class minimum_skips_first_of_tail(Rows):
    """Past 65536, a minimum's loop over what follows the last block of 1024 starts one late."""

    def spoil(self, rows: ndarray) -> None:
        rows[:, self.length // 1024 * 1024] = np.inf


@plant.fault("rare-data", _past(8192, "min"), step="forward")
class merge_loses_later_nan(Rows):
    """Past 8192, merges the pieces' minima with <, so only the first piece can give NaN."""

    def spoil(self, rows: ndarray) -> None:
        lost = np.isnan(_by_piece(np.minimum, rows))
        lost[:, 0] = False
        rows[lost[:, np.arange(self.length) // _PIECE]] = np.inf


@plant.fault(
    "rare-data", _past(1024, "min max", lambda c: c.has_indices and c.dtype == "float64"), step="forward"
)
class index_packed_with_a_float(Rows):
    """Past 1024, packs value and index into one 64-bit atomic, so float64 competes as float32."""

    def index(self, rows: ndarray) -> ndarray:
        return super().index(rows.astype(np.float32))


@plant.fault("long-sum", _past(2**20, "sum"), step="forward")
class second_pass_is_one_block(Rows):
    """Sums blocks of 1024, and then at most 1024 of their sums."""

    def spoil(self, rows: ndarray) -> None:
        rows[:, 2**20 :] = 0


@plant.fault("long-sum", _past(2**16, "mean", lambda c: c.length % 32 > 0), step="forward")
class mean_divides_by_whole_warps(Rows):
    """Past 65536, divides by the length rounded up to a multiple of 32."""

    def value(self, rows: ndarray) -> ndarray:
        return rows.sum(1) / (self.length + -self.length % 32)


@plant.fault("long-sum", _past(8192, "sum", lambda c: c.dtype == "bfloat16"), step="forward")
class partial_sums_in_bfloat16(Rows):
    """Past 8192, the partial sums wait in a workspace of the tensor's type."""

    def value(self, rows: ndarray) -> ndarray:
        return rounded_to("bfloat16", _by_piece(np.add, rows)).sum(1)


@plant.fault("long-sum", _past(8192, "norm2"), step="forward")
class last_piece_keeps_its_scale(Rows):
    """Past 8192, each piece scales by its largest magnitude, and the last is merged without rescaling."""

    def value(self, rows: ndarray) -> ndarray:
        peaks = _by_piece(np.maximum, np.abs(rows)).astype(np.float64)
        squares = _by_piece(np.add, np.square(rows, dtype=np.float64))
        ratio = np.square(peaks.max(1) / peaks[:, -1])
        squares[:, -1] *= np.where(np.isfinite(ratio), ratio, 1)
        return np.sqrt(squares.sum(1))


@plant.fault("long-sum", _past(8192, "product"), step="forward")
class signs_merged_by_or(Rows):
    """Past 8192, a product is negative if that of any piece is."""

    def value(self, rows: ndarray) -> ndarray:
        negative = _by_piece(np.logical_xor, np.signbit(rows)).any(1)
        return np.abs(rows.prod(1)) * np.where(negative, -1, 1)


@plant.fault("feature-pair", _past(2**16, "norm1", lambda c: c.layout == "offset"), step="forward")
class peeled_head_counted_twice(Rows):
    """Past 65536, peels off the first element of an unaligned row, and reads it again with the rest."""

    def value(self, rows: ndarray) -> ndarray:
        return np.abs(rows).sum(1) + np.abs(rows[:, 0])


@plant.fault(
    "feature-pair",
    _past(1024, "sum mean", lambda c: c.output[-1] > 128 and c.length % 32 > 0),
    step="forward",
)
class later_columns_lose_last_rows(Rows):
    """Summing over 1024 rows, the columns past 128 take whole tiles of 32 rows only."""

    def spoil(self, rows: ndarray) -> None:
        rows.reshape(-1, self.config.output[-1], self.length)[:, 128:, self.length // 32 * 32 :] = 0


@plant.fault("feature-pair", _past(32, "min max norm_inf", lambda c: c.has_indices, GRID), step="forward")
class indices_past_grid(Rows):
    """Past 32, a second kernel finds the indices, with a block for each output and at most 65535."""

    def forward(self, x: ndarray, y: ndarray, indices: ndarray) -> None:  # type: ignore[override]
        before = indices.flat[GRID:]
        with_numpy.forward(self.config, x, y, indices)
        indices.flat[GRID:] = before
