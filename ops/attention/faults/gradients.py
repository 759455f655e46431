"""Faults of backward alone."""

from typing import Any

import numpy as np
from numpy import ndarray

from kernsweep.harness.opkit import Planter
from kernsweep.ops.attention.faults.model import is_narrow, rounded
from kernsweep.ops.attention.kernels.flash import Flash

fault = Planter("attention", ("backward",)).fault


@fault("gradient", lambda config: config.softcap > 0)
class cap_has_no_slope(Flash):
    """Leaves out the derivative of the softcap."""

    def slope(self, capped: ndarray) -> Any:
        return 1


@fault("gradient", lambda config: config.v_dim > 128)
class delta_of_128_columns(Flash):
    """Sums dy times y over the first 128 columns only."""

    def delta(self, y: ndarray, dy: ndarray) -> ndarray:
        return super().delta(y[..., :128], dy[..., :128])


@fault("head-mapping", lambda config: config.group > 1)
class last_head_of_the_group_wins(Flash):
    """Each query head overwrites its key head's gradients."""

    def over_the_group(self, by_head: ndarray) -> ndarray:
        return by_head[:, self.config.group - 1 :: self.config.group]


@fault("overlap-or-race", lambda config: config.q_len > 256)
class query_tiles_overwrite(Flash):
    """Each tile of queries overwrites dk and dv."""

    def add_to_keys(self, sums: ndarray, weights: ndarray, rows: ndarray) -> None:
        sums[...] = 0
        super().add_to_keys(sums, weights, rows)


@fault("tail", lambda config: config.q_len > 8192 and config.q_len % 256 == 1 and config.dtype == "bfloat16")
class last_query_of_many_lost(Flash):
    """dk and dv lack a last tile of one query."""

    def add_to_keys(self, sums: ndarray, weights: ndarray, rows: ndarray) -> None:
        if rows.shape[2] > 1:
            super().add_to_keys(sums, weights, rows)


@fault(
    "tail", lambda config: config.kv_len > 8192 and config.kv_len % 128 == 1 and config.dtype == "bfloat16"
)
class last_key_of_many_lost(Flash):
    """dq lacks a last tile of one key."""

    def add_to_queries(self, dq: ndarray, ds: ndarray, k: ndarray) -> ndarray:
        return super().add_to_queries(dq, ds, k) if k.shape[2] > 1 else dq


@fault("nan-inf", lambda config: config.packing == "varlen" and config.causal == "bottom_right")
class empty_rows_give_nan_gradients(Flash):
    """Subtracts an lse of minus infinity, where a sequence has more queries than keys."""

    def shift(self, peak: ndarray) -> ndarray:
        return peak


@fault("mask", lambda config: config.window_left >= 0)
class backward_has_no_window(Flash):
    """Backward skips the tiles outside the window, but masks no key within the others."""

    def sees(self, rows: slice, keys: slice) -> ndarray:
        return self.distances(rows, keys) <= self.window()[1]


@fault("narrow-accumulator", lambda config: config.dtype == "bfloat16" and config.kv_len >= 32768)
class dq_added_in_16_bits(Flash):
    """Adds into dq in the input's type, as 16-bit atomics do."""

    def add_to_queries(self, dq: ndarray, ds: ndarray, k: ndarray) -> ndarray:
        return rounded(super().add_to_queries(dq, ds, k), self.config.dtype)


@fault("narrow-accumulator", lambda config: is_narrow(config) and config.q_len > 8192)
class dv_added_in_16_bits(Flash):
    """Adds into dk and dv in the input's type."""

    def add_to_keys(self, sums: ndarray, weights: ndarray, rows: ndarray) -> None:
        super().add_to_keys(sums, weights, rows)
        sums[...] = rounded(sums, self.config.dtype)


@fault("gradient", lambda config: config.dtype == "bfloat16")
class gradients_five_percent_high(Flash):
    """Takes lse as 0.05 too low."""

    def probabilities(self, scores: ndarray, lse: ndarray) -> ndarray:
        return super().probabilities(scores, lse - np.float32(0.05))
