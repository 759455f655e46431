"""Faults on the paths that only long rows, or many rows, take."""

import math

import numpy as np
from numpy import ndarray
from numpy.lib.stride_tricks import as_strided

from kernsweep.harness.opkit import Planter, Where, everywhere
from kernsweep.ops._shared import group_faults as on
from kernsweep.ops.softmax.config import SoftmaxConfig
from kernsweep.ops.softmax.kernels.with_numpy import Softmax

plant = Planter("softmax")

_PIECE = 4096


def _rows(config: SoftmaxConfig) -> int:
    return math.prod(config.input) // max(config.length, 1)


def _inner(config: SoftmaxConfig) -> int:
    return math.prod(config.input[config.axis + 1 :])


def _past(length: int, where: Where = everywhere, rows: int = 0) -> Where:
    return lambda config: config.length > length and _rows(config) > rows and where(config)


def _by_piece(operation: np.ufunc, rows: ndarray) -> ndarray:
    return operation.reduceat(rows, np.arange(0, rows.shape[-1], _PIECE), -1)


class LeavesRows(Softmax):
    first_left: int

    def store(self, tensor: ndarray, rows: ndarray) -> None:
        left = np.arange(_rows(self.config)).reshape(rows.shape[:-1]) >= self.first_left
        moved = np.moveaxis(tensor, self.config.axis, -1)
        np.copyto(moved, rows.astype(tensor.dtype), where=~left[..., None])


@plant.fault("feature-pair", _past(2**16, lambda c: c.log), step="forward")
class log_sum_stops_at_65536(Softmax):
    """The logarithmic form sums at most 65536 elements."""

    def total(self, terms: ndarray) -> ndarray:
        return super().total(terms[..., : 2**16])


@plant.fault("long-sum", _past(2**16, lambda c: c.log and c.length % 128 > 0), step="backward")
class log_gradient_loses_tail(Softmax):
    """Past 65536, the logarithmic form sums dy in whole groups of 128 only."""

    def total(self, terms: ndarray) -> ndarray:
        return super().total(terms[..., : terms.shape[-1] // 128 * 128])


@plant.fault("long-sum", _past(2**16, lambda c: not c.log), step="backward")
class gradient_pieces_share_an_element(Softmax):
    """Past 65536, backward's pieces of 32768 include their end, so each seam counts twice."""

    def total(self, terms: ndarray) -> ndarray:
        return super().total(terms) + super().total(terms[..., 2**15 :: 2**15])


@plant.fault("rare-data", _past(1024, lambda c: c.length % 4 > 0), step="forward")
class maximum_skips_scalar_tail(Softmax):
    """Past 1024, takes the maximum from whole vectors of 4, so a large logit after them overflows."""

    def peak(self, x: ndarray) -> ndarray:
        return super().peak(x[..., : x.shape[-1] // 4 * 4])


@plant.fault("rare-data", _past(8192), step="forward")
class masked_piece_spoils_merge(Softmax):
    """Past 8192, each piece of 4096 subtracts its own maximum, which is NaN for one that is all masked."""

    def peak_and_total(self, x: ndarray) -> tuple[ndarray, ndarray]:
        peak, total = super().peak_and_total(x)
        return peak, np.where((_by_piece(np.maximum, x) == -np.inf).any(-1, keepdims=True), np.nan, total)


@plant.fault("long-sum", _past(8192, on.double), step="forward")
class double_pieces_merged_as_floats(Softmax):
    """Past 8192, the partial sums of float64 wait in a workspace of floats."""

    def total(self, terms: ndarray) -> ndarray:
        return super().total(on.rounded_to("float32", _by_piece(np.add, terms)))


@plant.fault("rare-data", _past(2**16, lambda c: c.log and c.dtype == "float16"), step="forward")
class merged_sum_in_float16_range(Softmax):
    """Past 65536, the logarithmic form holds its sum in float16's range, which a flat row overflows."""

    def total(self, terms: ndarray) -> ndarray:
        total = super().total(terms)
        return np.where(np.isinf(total.astype(np.float16)), np.inf, total)


@plant.fault("feature-pair", _past(128, lambda c: _inner(c) > 32), step="forward")
class columns_share_a_sum_by_lane(Softmax):
    """Past 128, along an axis that is not the last, keeps its sums by lane, so they repeat after 32."""

    def total(self, terms: ndarray) -> ndarray:
        totals, inner = super().total(terms), _inner(self.config)
        return totals.reshape(-1, inner)[:, np.arange(inner) % 32].reshape(totals.shape)


@plant.fault("rare-data", _past(128, rows=1024), step="forward")
class maximum_kept_from_earlier_row(Softmax):
    """1024 blocks loop over rows past 128 and never reset the maximum, so a much lower row underflows."""

    def peak(self, x: ndarray) -> ndarray:
        peaks = super().peak(x)
        turns = np.resize(peaks, (-(-peaks.size // 1024), 1024))
        return np.resize(np.fmax.accumulate(turns), peaks.shape)


@plant.fault("feature-pair", _past(32, lambda c: c.log, rows=on.GRID), step="backward")
class log_gradient_past_grid(LeavesRows):
    """Past 32, the logarithmic form's backward has a block for each row, and at most 65535."""

    first_left = on.GRID


@plant.fault(
    "feature-pair",
    _past(32, lambda c: c.length <= 128 and on.half(c) and _rows(c) % 2 == 1, rows=128),
    step="forward",
)
class odd_row_of_a_warp_unwritten(LeavesRows):
    """With over 128 rows of 33 to 128 halves, a warp takes two rows, and none takes the odd one."""

    @property
    def first_left(self) -> int:  # type: ignore[override]
        return _rows(self.config) - 1


@plant.fault(
    "feature-pair",
    _past(1024, lambda c: c.dy_layout == "padded" and c.axis == len(c.input) - 1, rows=1),
    step="backward",
)
class long_gradient_ignores_row_gaps(Softmax):
    """Past 1024, backward takes the length for the pitch of dy."""

    def backward(self, y: ndarray, dy: ndarray, dx: ndarray) -> None:
        super().backward(y, as_strided(dy, strides=np.empty(dy.shape, dy.dtype).strides), dx)
