"""Faults in the running softmax, and arithmetic that is narrower than was declared."""

from typing import Any

import numpy as np
from numpy import ndarray

from kernsweep.ops.attention.faults.model import cut_to_tf32, in_forward, is_narrow, rounded
from kernsweep.ops.attention.kernels.flash import Flash

fault = in_forward.fault


@fault("overflow")
class no_maximum(Flash):
    """Does not subtract the maximum."""

    def raised(self, peak: ndarray, scores: ndarray) -> ndarray:
        return np.zeros_like(peak)


@fault("max-init")
class maximum_starts_at_zero(Flash):
    """Starts the running maximum from 0."""

    def raised(self, peak: ndarray, scores: ndarray) -> ndarray:
        return np.maximum(super().raised(peak, scores), 0)


@fault("running-max", lambda config: config.kv_len > 128)
class maximum_of_the_first_tile(Flash):
    """Keeps the first tile's maximum."""

    def raised(self, peak: ndarray, scores: ndarray) -> ndarray:
        return np.where(np.isinf(peak), super().raised(peak, scores), peak)


@fault("running-max", lambda config: config.kv_len > 128)
class small_rises_not_rescaled(Flash):
    """Rescales the output only where the maximum rises by more than a half."""

    def add_values(self, sums: ndarray, factor: ndarray, share: ndarray) -> ndarray:
        return super().add_values(sums, np.where(factor > 0.6, np.float32(1), factor), share)


@fault("running-max", lambda config: config.kv_len > 16384 and config.q_len == 1)
class last_tile_not_rescaled(Flash):
    """In a long decode, does not rescale the output at the last tile."""

    def load_keys(self, tensor: ndarray, keys: slice) -> ndarray:
        self.is_last = keys.stop == self.kv_len
        return super().load_keys(tensor, keys)

    def add_values(self, sums: ndarray, factor: ndarray, share: ndarray) -> ndarray:
        return sums + share if self.is_last else super().add_values(sums, factor, share)


@fault("nan-inf", lambda config: config.bias == "dense" or config.window_left >= 0)
class masked_first_tile_gives_nan(Flash):
    """Subtracts a maximum of minus infinity, where a row's first tile is all masked."""

    def shift(self, peak: ndarray) -> ndarray:
        return peak

    def divided(self, sums: ndarray, total: ndarray) -> ndarray:
        return np.where(total == 0, 0, sums / total)


@fault("degenerate", lambda config: config.causal == "bottom_right" and config.q_len > config.kv_len)
class empty_row_gives_nan(Flash):
    """Divides 0 by 0 in a row that sees no key."""

    def divided(self, sums: ndarray, total: ndarray) -> ndarray:
        return sums / total


@fault("lse", lambda config: config.causal == "bottom_right" and config.q_len > config.kv_len)
class empty_lse_is_infinite(Flash):
    """Gives an empty row an lse of plus infinity, undeclared."""

    def logsumexp(self, peak: ndarray, total: ndarray) -> ndarray:
        return np.where(total == 0, np.inf, super().logsumexp(peak, total))


@fault("lse")
class lse_mixes_bases(Flash):
    """Adds a logarithm in base 2 to the maximum."""

    def logsumexp(self, peak: ndarray, total: ndarray) -> ndarray:
        return peak + np.log2(total)


@fault("lse", is_narrow)
class lse_in_16_bits(Flash):
    """Passes lse through the input's type."""

    def logsumexp(self, peak: ndarray, total: ndarray) -> ndarray:
        return rounded(super().logsumexp(peak, total), self.config.dtype)


@fault("divisor", lambda config: config.dtype == "float16")
class epsilon_in_the_denominator(Flash):
    """Adds 0.005 to the sum of the weights."""

    def divided(self, sums: ndarray, total: ndarray) -> ndarray:
        return sums / (total + np.float32(0.005))


@fault("narrow-accumulator", is_narrow)
class scores_in_16_bits(Flash):
    """Stores the scores in the input's type, undeclared."""

    def scores(self, q: ndarray, k: ndarray) -> ndarray:
        return rounded(super().scores(q, k), self.config.dtype)


@fault("narrow-accumulator", is_narrow)
class q_scaled_in_16_bits(Flash):
    """Rounds q times the scale and log2(e) to the input's type, undeclared."""

    def scores(self, q: ndarray, k: ndarray) -> ndarray:
        scaled = rounded(q * np.float32(self.config.scale * np.log2(np.e)), self.config.dtype)
        return self.product(scaled, k.swapaxes(2, 3)) * np.float32(np.log(2))


@fault("narrow-accumulator", lambda config: is_narrow(config) and config.kv_len > 1024)
class output_added_in_16_bits(Flash):
    """Keeps the output's running sum in the input's type."""

    def add_values(self, sums: ndarray, factor: ndarray, share: ndarray) -> ndarray:
        return rounded(super().add_values(sums, factor, share), self.config.dtype)


@fault("narrow-accumulator", lambda config: is_narrow(config) and config.kv_len > 1024)
class weights_added_in_16_bits(Flash):
    """Keeps the weights' running sum in the input's type."""

    def add_weights(self, total: ndarray, factor: ndarray, weights: ndarray) -> ndarray:
        return rounded(super().add_weights(total, factor, weights), self.config.dtype)


@fault("overflow", lambda config: config.dtype == "float16" and config.kv_len > 1024)
class stored_before_dividing(Flash):
    """Stores the output in float16, and then divides it."""

    def divided(self, sums: ndarray, total: ndarray) -> ndarray:
        return super().divided(rounded(sums, "float16"), total)


@fault("narrow-accumulator", lambda config: config.dtype == "float16")
class probabilities_in_bfloat16(Flash):
    """Rounds the probabilities of a float16 case to bfloat16."""

    def stored(self, probabilities: ndarray) -> ndarray:
        return rounded(probabilities, "bfloat16")


@fault("narrow-accumulator", lambda config: config.dtype == "bfloat16")
class probabilities_in_float8(Flash):
    """Rounds the probabilities to float8."""

    def stored(self, probabilities: ndarray) -> ndarray:
        return rounded(probabilities * 256, "float8_e4m3fn") / 256


class InTf32(Flash):
    def product(self, one: ndarray, other: ndarray) -> Any:
        return cut_to_tf32(one) @ cut_to_tf32(other)


@fault("narrow-accumulator", lambda config: config.dtype == "float32" and config.head_dim >= 128)
class undeclared_tf32(InTf32):
    """Multiplies float32 in TF32."""
