"""Faults in which keys a query sees, and in what is added to its scores."""

from typing import Any

import numpy as np
from numpy import ndarray

from kernsweep.ops.attention.faults.model import in_forward
from kernsweep.ops.attention.kernels.flash import Flash

fault = in_forward.fault


@fault("causal-alignment", lambda config: config.causal == "bottom_right" and config.q_len != config.kv_len)
class anchored_top_left(Flash):
    """Anchors a bottom-right mask at the top left."""

    def diagonal(self) -> int:
        return 0


@fault("causal-alignment", lambda config: config.causal == "top_left" and config.q_len != config.kv_len)
class anchored_bottom_right(Flash):
    """Anchors a top-left mask at the bottom right."""

    def diagonal(self) -> int:
        return self.kv_len - self.q_len


@fault("causal-alignment", lambda config: config.causal == "bottom_right" and config.packing == "varlen")
class diagonal_of_the_longest(Flash):
    """Takes the diagonal from the longest lengths, not the sequence's own."""

    def diagonal(self) -> int:
        return self.config.kv_len - self.config.q_len


@fault("causal-alignment", lambda config: config.causal == "bottom_right" and config.q_len > config.kv_len)
class diagonal_clamped(Flash):
    """With more queries than keys, lets the first queries see a key."""

    def diagonal(self) -> int:
        return max(super().diagonal(), 0)


@fault("mask", lambda config: config.causal != "none" and config.kv_len >= 32768)
class diagonal_lost_in_long_rows(Flash):
    """Past 32,000 keys, hides the key on the diagonal."""

    def sees(self, rows: slice, keys: slice) -> ndarray:
        return super().sees(rows, keys) & ((self.distances(rows, keys) != 0) | (keys.stop <= 32000))


@fault("mask", lambda config: config.kv_len >= 32768 and config.dtype == "bfloat16")
class one_key_of_many_lost(Flash):
    """Hides key 21,845, where a third of 65,536 is rounded."""

    def sees(self, rows: slice, keys: slice) -> ndarray:
        return super().sees(rows, keys) & (np.arange(keys.start, keys.stop) != 21845)


@fault("mask", lambda config: config.causal != "none" and config.kv_len >= 32768 and config.q_len > 1)
class one_future_key_of_many_seen(Flash):
    """Past 32,000 keys, sees one key beyond the diagonal."""

    def sees(self, rows: slice, keys: slice) -> ndarray:
        return super().sees(rows, keys) | ((self.distances(rows, keys) == 1) & (keys.stop > 32000))


@fault("window", lambda config: config.window_left > 1000)
class wide_window_one_short(Flash):
    """Counts the query itself in a window of over 1,000 keys."""

    def window(self) -> tuple[float, float]:
        return self.config.window_left - 1, super().window()[1]


@fault("window", lambda config: config.window_left == 0)
class window_of_zero_is_none(Flash):
    """Takes a left window of 0 for no limit."""

    def window(self) -> tuple[float, float]:
        return np.inf, super().window()[1]


@fault("window", lambda config: config.window_right >= 0 and config.window_left < 0)
class right_window_needs_left(Flash):
    """Ignores a right window that comes alone."""

    def window(self) -> tuple[float, float]:
        return np.inf, np.inf if self.config.causal == "none" else 0


@fault("window", lambda config: config.window_left >= 0)
class first_tile_rounded_up(Flash):
    """Skips the tile in which the window begins."""

    def key_range(self, rows: slice) -> tuple[int, int]:
        first, end = super().key_range(rows)
        return first + self.keys_in_tile * bool(first), end


@fault("tail", lambda config: config.kv_len > 128)
class tail_of_one_key_dropped(Flash):
    """Rounds the count of key tiles down where one key is left."""

    def key_range(self, rows: slice) -> tuple[int, int]:
        first, end = super().key_range(rows)
        return first, end - (end % self.keys_in_tile == 1 < end)


@fault("tail", lambda config: config.kv_len > 8192)
class padding_key_counted(Flash):
    """In a long row, gives one key of the last tile's padding a score of 0."""

    def start(self, shape: tuple[int, ...]) -> tuple[ndarray, ndarray]:
        peak, total = super().start(shape)
        is_padded = self.sinks is None and self.kv_len % self.keys_in_tile
        return (np.zeros_like(peak), total + 1) if is_padded else (peak, total)


@fault("mask", lambda config: config.causal != "none")
class mask_of_ten_thousand(Flash):
    """Masks by adding -10,000."""

    def masked(self, scores: ndarray, rows: slice, keys: slice) -> ndarray:
        is_kept = self.sees(rows, keys).any(1, keepdims=True)
        penalty = np.where(self.sees(rows, keys), 0, np.where(is_kept, -1e4, -np.inf)).astype(np.float32)
        return scores + self.biases(rows, keys) + penalty


@fault("softcap", lambda config: config.softcap > 0)
class capped_before_scaling(Flash):
    """Caps the product of q and k, and scales afterwards."""

    def capped(self, scores: ndarray) -> ndarray:
        return super().capped(scores / self.config.scale) * self.config.scale


@fault("softcap", lambda config: config.softcap > 0 and config.bias != "none")
class bias_inside_the_cap(Flash):
    """Adds the bias before the cap."""

    def masked(self, scores: ndarray, rows: slice, keys: slice) -> ndarray:
        cap, biases = self.config.softcap, self.biases(rows, keys)
        inside = super().capped(cap * np.arctanh(scores / cap) + biases)
        return np.where(self.sees(rows, keys) & (biases > -np.inf), inside, -np.inf)


@fault("bias", lambda config: config.bias == "alibi" and config.causal == "none")
class alibi_without_magnitude(Flash):
    """Uses the signed distance, which is right only under a causal mask."""

    def biases(self, rows: slice, keys: slice) -> Any:
        return self.bias[:, None, None] * self.distances(rows, keys)


@fault("bias", lambda config: config.bias == "alibi" and config.group > 1)
class slope_of_the_key_head(Flash):
    """Takes ALiBi's slope by key head."""

    def biases(self, rows: slice, keys: slice) -> Any:
        return super().biases(rows, keys)[self.key_heads()]


@fault("bias", lambda config: config.bias == "dense" and config.batch > 1)
class bias_of_the_first_sequence(Flash):
    """Broadcasts the bias over the batch."""

    def biases(self, rows: slice, keys: slice) -> Any:
        return super().biases(rows, keys)[:1]


@fault("sinks", lambda config: config.sinks)
class sinks_scaled(Flash):
    """Multiplies the sinks by the scale."""

    def start(self, shape: tuple[int, ...]) -> tuple[ndarray, ndarray]:
        peak, total = super().start(shape)
        return peak * np.float32(self.config.scale), total


@fault("sinks", lambda config: config.sinks and config.kv_len > 1024)
class sink_in_every_split(Flash):
    """Counts the sink once for each 1,024 keys."""

    def start(self, shape: tuple[int, ...]) -> tuple[ndarray, ndarray]:
        peak, total = super().start(shape)
        return peak, total * max(-(-self.kv_len // 1024), 1)
