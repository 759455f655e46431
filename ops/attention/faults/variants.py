"""Right kernels, each with another way of working."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy import ndarray

from kernsweep.ops.attention.config import AttentionConfig
from kernsweep.ops.attention.faults.arithmetic import InTf32
from kernsweep.ops.attention.faults.model import cut_to_tf32, is_narrow, plant, rounded
from kernsweep.ops.attention.kernels.flash import Flash

_LOG2_E = np.float32(np.log2(np.e))


def _is_small(config: AttentionConfig) -> bool:
    return config.scores < 2**18


class Rounds(Flash):
    def stored(self, probabilities: ndarray) -> ndarray:
        return rounded(probabilities, self.config.dtype)


@plant.variant(lse_empty="inf")
class like_flash_attention(Rounds):
    """Takes the last tile first, cuts tanh to 12 bits, and stores each head's dk and dv."""

    keys_in_tile = 64

    def key_tiles(self, rows: slice) -> Iterator[slice]:
        return reversed([*super().key_tiles(rows)])

    def capped(self, scores: ndarray) -> ndarray:
        if not (self.config.softcap and is_narrow(self.config)):
            return super().capped(scores)
        tanh = np.tanh(scores / np.float32(self.config.softcap))
        return (tanh.view(np.uint32) & np.uint32(0xFFFFF000)).view(np.float32) * np.float32(
            self.config.softcap
        )

    def logsumexp(self, peak: ndarray, total: ndarray) -> ndarray:
        return np.where(total == 0, np.inf, super().logsumexp(peak, total))

    def over_the_group(self, by_head: ndarray) -> ndarray:
        is_stored = self.config.group > 1 and self.q_len <= self.rows_in_tile
        return super().over_the_group(self.stored(by_head) if is_stored else by_head)


@plant.variant(lambda config: is_narrow(config) and _is_small(config))
class on_tensor_cores(Rounds):
    """Adds 16 exact products at a time, and cuts each sum toward zero."""

    def product(self, one: ndarray, other: ndarray) -> ndarray:
        sums = np.zeros((*one.shape[:3], other.shape[3]), np.float32)
        for first in range(0, one.shape[3], 16):
            exact = sums + one[..., first : first + 16].astype(float) @ other[:, :, first : first + 16]
            sums = (exact.view(np.int64) & np.int64(-1 << 29)).view(float).astype(np.float32)
        return sums


@plant.variant(lambda config: _is_small(config) and config.kv_len < 2000, lse_base=2)
class key_by_key_in_base_two(Flash):
    """Rescales at every third key, and gives lse in base 2."""

    keys_in_tile = 3

    def logsumexp(self, peak: ndarray, total: ndarray) -> ndarray:
        return peak * _LOG2_E + np.log2(total)

    def probabilities(self, scores: ndarray, lse: ndarray) -> ndarray:
        return np.exp2(scores * _LOG2_E - self.shift(lse))


@plant.variant()
class lagging_maximum(Rounds):
    """Raises the maximum only by more than eight binades, and adds up the rounded weights."""

    def raised(self, peak: ndarray, scores: ndarray) -> ndarray:
        raised = super().raised(peak, scores)
        return np.where(raised > peak + 8 / _LOG2_E, raised, peak)

    def add_weights(self, total: ndarray, factor: ndarray, weights: ndarray) -> ndarray:
        return super().add_weights(total, factor, self.stored(weights))


@plant.variant(lambda config: not config.sinks, partials="input")
class stored_splits(Rounds):
    """Splits the keys in seven, stores each part's y, and joins them by their logsumexps."""

    part: int | None = None

    def key_range(self, rows: slice) -> tuple[int, int]:
        first, end = super().key_range(rows)
        if self.part is None:
            return first, end
        return max(first, self.kv_len * self.part // 7), min(end, self.kv_len * (self.part + 1) // 7)

    def attend(self, q: ndarray, k: ndarray, v: ndarray, rows: slice) -> tuple[ndarray, ndarray]:
        parts = []
        for self.part in range(7):
            parts.append(super().attend(q, k, v, rows))
        outputs, logs = map(np.stack, zip(*parts, strict=True))
        lse = np.logaddexp.reduce(logs)
        return (self.stored(outputs) * np.exp(logs - self.shift(lse))).sum(0), lse


@plant.variant(lambda config: is_narrow(config) and config.q_len <= 4096, scores="input")
class as_eager_mode(Rounds):
    """Stores every intermediate in the input's type, and normalises before the product."""

    def scores(self, q: ndarray, k: ndarray) -> ndarray:
        return self.stored(self.stored(self.product(q, k.swapaxes(2, 3))) * np.float32(self.config.scale))

    def masked(self, scores: ndarray, rows: slice, keys: slice) -> ndarray:
        return self.stored(super().masked(self.stored(scores), rows, keys))

    def attend(self, q: ndarray, k: ndarray, v: ndarray, rows: slice) -> tuple[ndarray, ndarray]:
        lse, keys = super().attend(q, k, v, rows)[1], slice(0, self.kv_len)
        scores = self.masked(self.capped(self.scores(q, self.load_keys(k, keys))), rows, keys)
        return self.product(self.stored(self.probabilities(scores, lse)), self.load_keys(v, keys)), lse


@plant.variant(lambda config: config.dtype == "float32", tf32=True)
class declared_tf32(InTf32):
    """Multiplies in TF32, and says so."""


@plant.variant(lambda config: config.dtype == "float32", tf32="x3")
class three_tf32_products(Flash):
    """Splits each operand into two TF32 numbers."""

    def product(self, one: ndarray, other: ndarray) -> Any:
        high, other_high = cut_to_tf32(one), cut_to_tf32(other)
        return (
            cut_to_tf32(one - high) @ other_high + high @ cut_to_tf32(other - other_high) + high @ other_high
        )


@plant.variant(empty_rows="any")
class nan_in_empty_rows(Flash):
    """Divides 0 by 0 in a row that sees no key, and says so."""

    def divided(self, sums: ndarray, total: ndarray) -> ndarray:
        return sums / total


@plant.variant(flush_subnormals=True)
class flushing(Rounds):
    """Reads subnormal inputs as 0."""

    def load(self, tensor: ndarray, places: slice) -> ndarray:
        values, least = super().load(tensor, places), 2.0**-14 if tensor.dtype == np.float16 else 2.0**-126
        return np.where(np.abs(values) < least, np.float32(0), values)
