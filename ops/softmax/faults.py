"""Wrong and right softmax kernels. Run one with `--impl kernsweep.ops.softmax.faults:NAME`."""

from dataclasses import replace

import numpy as np
from numpy import ndarray

from kernsweep.harness.opkit import Planter, collect
from kernsweep.ops._shared import group_faults as on
from kernsweep.ops.softmax import large_faults
from kernsweep.ops.softmax.config import SoftmaxConfig
from kernsweep.ops.softmax.kernels.with_numpy import Softmax

plant = Planter("softmax")
globals().update(collect(large_faults))


def _log(config: SoftmaxConfig) -> bool:
    return config.log


def _plain(config: SoftmaxConfig) -> bool:
    return not config.log


def _single(config: SoftmaxConfig) -> bool:
    return config.dtype == "float32"


def _sample(config: SoftmaxConfig) -> bool:
    """A variant's arithmetic is the same in every layout, and much the same at neighbouring lengths."""
    return config.layout == "channels_first" and (config.input[0] > 3 or config.length % 16 == 3)


def _laid_out_alike(config: SoftmaxConfig) -> bool:
    return config.layout == config.y_layout == config.dy_layout == config.dx_layout


class Online(Softmax):
    """One pass: the total is rescaled whenever the running maximum rises."""

    def rescaled(self, total: ndarray, old: ndarray, new: ndarray) -> ndarray:
        return total * self.exp(old - new)

    def usable(self, peak: ndarray) -> ndarray:
        return np.where(peak == -np.inf, 0, peak)

    def peak_and_total(self, x: ndarray) -> tuple[ndarray, ndarray]:
        peak = np.full_like(x, -np.inf, shape=(*x.shape[:-1], 1))
        total = np.zeros_like(peak)
        for block in np.array_split(x, min(max(x.shape[-1], 1), 8), axis=-1):
            old, peak = peak, np.maximum(peak, self.peak(block))
            shift = self.usable(peak)
            total = self.rescaled(total, old, shift) + self.total(self.terms(block, shift))
        return peak, total


class Folded(Online):
    """As FlashAttention: each exponent is one multiply-add, but the total is rescaled by a difference."""

    log2_e = 1 / np.log(2)

    def exp(self, x: ndarray) -> ndarray:
        return self.exp2(x * x.dtype.type(self.log2_e))

    def exp2(self, x: ndarray) -> ndarray:
        return np.exp2(x)

    def terms(self, x: ndarray, peak: ndarray) -> ndarray:
        scale = x.dtype.type(self.log2_e)
        return self.exp2((x.astype(np.longdouble) * scale - peak * scale).astype(x.dtype))


class LogSumExp(Softmax):
    def logsumexp(self, peak: ndarray, total: ndarray) -> ndarray:
        return peak + np.log(total)

    def finish(self, x: ndarray, peak: ndarray, total: ndarray) -> ndarray:
        return x - self.logsumexp(peak, total)


@plant.fault("overflow", step="forward")
class no_shift(Softmax):
    """Does not subtract the maximum."""

    def peak(self, x: ndarray) -> ndarray:
        return np.zeros_like(x[..., :1])


@plant.fault("max-init", step="forward")
class maximum_starts_at_zero(Softmax):
    """Starts its maximum at 0, so a very negative row underflows."""

    def peak(self, x: ndarray) -> ndarray:
        return np.maximum(super().peak(x), 0)


@plant.fault("max-init", step="forward")
class maximum_starts_at_minus_1e30(Softmax):
    """Starts its maximum at -1e30, which is not the lowest number."""

    def peak(self, x: ndarray) -> ndarray:
        return np.maximum(super().peak(x), -1e30)


@plant.fault("axis-mixup", step="forward")
class maximum_of_all_rows(Softmax):
    """Subtracts one maximum for the whole tensor."""

    def peak(self, x: ndarray) -> ndarray:
        return x.max(keepdims=True, initial=-np.inf)


@plant.fault("tail", lambda config: config.length > 32, step="forward")
class maximum_of_one_warp(Softmax):
    """Takes the maximum from the first 32 elements."""

    def peak(self, x: ndarray) -> ndarray:
        return super().peak(x[..., :32])


@plant.fault("cancellation", _log, step="forward")
class adds_maximum_to_log(LogSumExp):
    """Computes x - (max + log(sum)), which cancels for large logits, and does not say so."""


@plant.fault("cancellation", lambda config: config.log and on.half(config), step="forward", logsumexp=True)
class logsumexp_in_half(LogSumExp):
    """Declares logsumexp, but keeps that in the tensor's 16-bit type."""

    def logsumexp(self, peak: ndarray, total: ndarray) -> ndarray:
        return on.rounded_to(self.config.dtype, super().logsumexp(peak, total))


@plant.fault("max-init", lambda config: config.log and _single(config), step="forward", logsumexp=True)
class logsumexp_starts_at_minus_1e30(LogSumExp):
    """Declares logsumexp, but starts its maximum at -1e30."""

    def peak(self, x: ndarray) -> ndarray:
        return np.maximum(super().peak(x), -1e30)


@plant.fault("precision", lambda config: config.log and _single(config), step="forward", logsumexp=True)
class logsumexp_with_short_constant(LogSumExp):
    """Declares logsumexp, but takes its logarithm as 0.69315 log2."""

    def logsumexp(self, peak: ndarray, total: ndarray) -> ndarray:
        return peak + 0.69315 * np.log2(total)


@plant.fault("cancellation", step="forward")
class undeclared_folding(Folded):
    """Folds log2(e) and the maximum into one multiply-add, and does not say so."""


@plant.fault("precision", _single, step="forward", folds_scale=True)
class folded_with_short_constant(Folded):
    """Declares folding, but has 1.4427 for log2(e)."""

    log2_e = 1.4427


@plant.fault("precision", _single, step="forward", folds_scale=True)
class folded_with_rough_exp2(Folded):
    """Declares folding, but its exp2 is right to only 16 bits."""

    def exp2(self, x: ndarray) -> ndarray:
        return (np.exp2(x).view(np.uint32) & np.uint32(0xFFFFFF00)).view(np.float32)


@plant.fault("max-init", _single, step="forward", folds_scale=True)
class folded_from_zero(Folded):
    """Declares folding, but starts its maximum at 0."""

    def peak(self, x: ndarray) -> ndarray:
        return np.maximum(super().peak(x), 0)


@plant.fault("underflow", _log, step="forward")
class log_of_softmax(Softmax):
    """Takes the logarithm of probabilities that may have underflowed."""

    def finish(self, x: ndarray, peak: ndarray, total: ndarray) -> ndarray:
        return np.log(self.exp(x - peak) / total)


@plant.fault("formula", _plain, step="forward")
class guarded_division(Softmax):
    """Adds 1e-5 to the sum before dividing."""

    def finish(self, x: ndarray, peak: ndarray, total: ndarray) -> ndarray:
        return super().finish(x, peak, total + 1e-5)


@plant.fault("nan-inf", step="forward")
class clamped_exponent(Softmax):
    """Clamps the exponent at -50, so masked elements get a share."""

    def exp(self, x: ndarray) -> ndarray:
        return np.exp(np.maximum(x, -50))


@plant.fault("nan-inf", step="forward")
class nan_as_masked(Softmax):
    """Treats NaN as a masked element."""

    def rows(self, x: ndarray) -> ndarray:
        return super().rows(np.fmax(x, -np.inf))


@plant.fault("nan-inf", step="forward")
class online_masked_start(Online):
    """Online; subtracts -inf from -inf where a row starts masked."""

    def usable(self, peak: ndarray) -> ndarray:
        return peak


@plant.fault("formula", step="forward")
class online_without_rescaling(Online):
    """Online; keeps the old total when the maximum rises."""

    def rescaled(self, total: ndarray, old: ndarray, new: ndarray) -> ndarray:
        return total


@plant.fault("tail", lambda c: c.dtype == "float64" and 513 <= c.length <= 1021, step="forward")
class odd_float64_widths(Softmax):
    """In float64, at odd lengths from 513 to 1021, leaves the last element out of the sum."""

    def total(self, terms: ndarray) -> ndarray:
        return super().total(terms[..., : terms.shape[-1] // 2 * 2])


@plant.fault("tail", lambda config: config.length > 2**15, step="forward")
class long_row_loses_last(Softmax):
    """In rows past 32768, leaves the last element out of the sum."""

    def total(self, terms: ndarray) -> ndarray:
        return super().total(terms[..., :-1])


@plant.fault("tail", step="forward")
class pads_with_zero(Softmax):
    """Pads rows to a multiple of 4 with 0 instead of -inf."""

    def peak_and_total(self, x: ndarray) -> tuple[ndarray, ndarray]:
        return super().peak_and_total(np.pad(x, [(0, 0)] * (x.ndim - 1) + [(0, -x.shape[-1] % 4)]))


@plant.fault("size-threshold", lambda config: config.length > 1024, step="backward")
class gradient_of_one_block(Softmax):
    """Backward sums only the first 1024 elements."""

    def total(self, terms: ndarray) -> ndarray:
        return super().total(terms[..., :1024])


@plant.fault("narrow-accumulator", on.half, step="forward")
class sums_in_half(Softmax):
    """Keeps the sum in the tensor's 16-bit type."""

    def total(self, terms: ndarray) -> ndarray:
        return on.sum_in(self.config.dtype, terms, -1)


@plant.fault("narrow-accumulator", on.half, step="backward")
class gradient_sums_in_half(Softmax):
    """Backward keeps its sum in the tensor's 16-bit type."""

    def total(self, terms: ndarray) -> ndarray:
        return on.sum_in(self.config.dtype, terms, -1)


@plant.fault("narrow-accumulator", on.double, step="forward")
class expf_for_double(Softmax):
    """Calls expf on float64."""

    def exp(self, x: ndarray) -> ndarray:
        return np.exp(x.astype(np.float32)).astype(x.dtype)


@plant.fault("axis-mixup", lambda config: config.axis < len(config.input) - 1)
class always_last_axis(Softmax):
    """Ignores the axis."""

    def __init__(self, config: SoftmaxConfig) -> None:
        super().__init__(replace(config, axis=len(config.input) - 1))


@plant.fault("layout", on.strided, step="forward")
class ignores_strides(Softmax):
    """Reads x as if it were contiguous."""

    def load(self, tensor: ndarray) -> ndarray:
        return super().load(on.as_if_contiguous(tensor))


@plant.fault("size-threshold", on.past_grid, step="forward")
class rows_past_grid(Softmax):
    """Launches at most 65535 rows."""

    def store(self, tensor: ndarray, rows: ndarray) -> None:
        super().store(tensor[: on.GRID], rows[: on.GRID])


@plant.fault("gradient", _plain, step="backward")
class diagonal_jacobian(Softmax):
    """Keeps only the Jacobian's diagonal."""

    def gradient(self, y: ndarray, dy: ndarray) -> ndarray:
        return y * (1 - y) * dy


@plant.fault("gradient", _log, step="backward")
class log_gradient_without_exp(Softmax):
    """Uses the saved logarithms as probabilities."""

    def exp(self, x: ndarray) -> ndarray:
        return x


@plant.fault("nan-inf", _plain, step="backward")
class gradient_divides_by_y(Softmax):
    """Divides by y and multiplies back, which gives NaN for masked elements."""

    def gradient(self, y: ndarray, dy: ndarray) -> ndarray:
        return super().gradient(y, dy * y / y)


@plant.fault("aliasing", _laid_out_alike, step="forward", aliases={"y": "x"})
class parks_terms_in_y(Softmax):
    """Keeps its terms in y and then reads x again, though it takes y in x's buffer."""

    def forward(self, x: ndarray, y: ndarray) -> None:
        peak, total = self.peak_and_total(self.load(x))
        self.store(y, self.terms(self.load(x), peak))
        self.store(y, self.finish(self.load(x), peak, total))


@plant.fault("aliasing", _laid_out_alike, step="backward", aliases={"dx": "dy"})
class clears_dx_first(Softmax):
    """Clears dx before it reads dy, though it takes dx in dy's buffer."""

    def backward(self, y: ndarray, dy: ndarray, dx: ndarray) -> None:
        dx[...] = 0
        super().backward(y, dy, dx)


@plant.variant(lambda config: _sample(config) and _single(config), step="forward", aliases={"y": "x"})
class in_the_inputs_buffer(Softmax):
    """Reads all of a row before it writes any, and so takes y in x's buffer."""


@plant.variant(_sample, step="forward")
class online(Online):
    """One pass, rescaling the total whenever the maximum rises."""


@plant.variant(_sample, folds_scale=True)
class folded_exp2(Folded):
    """Online, by exp2 with log2(e) and the maximum folded into one multiply-add, and says so."""


@plant.variant(lambda config: _sample(config) and _log(config), logsumexp=True)
class by_logsumexp(LogSumExp):
    """Computes x - logsumexp(x), and says so."""


@plant.variant(lambda config: _sample(config) and _log(config), step="forward", logsumexp=True)
class by_logsumexp_of_pieces(Softmax):
    """Takes the logsumexp of the logsumexps of a row's pieces, and says so."""

    def logsumexp(self, x: ndarray) -> ndarray:
        peak, total = self.peak_and_total(x)
        return np.where(peak == -np.inf, peak, peak + np.log(total))

    def rows(self, x: ndarray) -> ndarray:
        pieces = [self.logsumexp(piece) for piece in np.array_split(x, 4, axis=-1)]
        return x - self.logsumexp(np.concatenate(pieces, -1))


@plant.variant(lambda config: _sample(config) and _single(config) and config.length < 2**11, step="forward")
class with_headroom(Softmax):
    """Subtracts 2 more than the maximum, so equal logits give no whole terms, and adds them in sequence."""

    def peak(self, x: ndarray) -> ndarray:
        return super().peak(x) + 2

    def total(self, terms: ndarray) -> ndarray:
        return on.sum_in(terms.dtype.name, terms, -1)


@plant.variant(_sample)
class sequential_and_fast(Softmax):
    """Adds in sequence, takes exp as a flushing exp2, and multiplies by a reciprocal."""

    def total(self, terms: ndarray) -> ndarray:
        return on.sum_in(terms.dtype.name, terms, -1)

    def exp(self, x: ndarray) -> ndarray:
        result = np.exp2(x * x.dtype.type(1 / np.log(2)))
        return np.where(result < np.finfo(x.dtype).smallest_normal, 0, result)

    def finish(self, x: ndarray, peak: ndarray, total: ndarray) -> ndarray:
        return super().finish(x, peak, total) if self.config.log else self.exp(x - peak) * (1 / total)


@plant.variant(_sample, step="backward")
class gradient_from_x(Softmax):
    """Recomputes y from x, and multiplies the gradient out."""

    def backward(self, x: ndarray, dy: ndarray, dx: ndarray) -> None:
        y, given = self.rows(self.load(x)), self.load(dy)
        self.store(dx, self.gradient(y, given) if self.config.log else y * given - y * self.total(y * given))


@plant.variant(lambda config: _sample(config) and _plain(config) and on.half(config), step="backward")
class product_as_a_tensor(Softmax):
    """Stores y * dy in the tensor's type before it sums, as PyTorch does on the GPU."""

    def gradient(self, y: ndarray, dy: ndarray) -> ndarray:
        product = on.rounded_to(self.config.dtype, y * dy)
        return product - y * self.total(product)


@plant.variant(lambda config: _sample(config) and _plain(config), step="forward")
class zero_for_masked_rows(Softmax):
    """Gives zeros for a row that is masked throughout."""

    def finish(self, x: ndarray, peak: ndarray, total: ndarray) -> ndarray:
        return np.where(peak == -np.inf, 0, super().finish(x, peak, total))


@plant.variant(lambda config: _sample(config) and on.half(config), accumulate="input")
class declared_half_sums(Softmax):
    """Keeps its sums in the tensor's 16-bit type, and says so."""

    def total(self, terms: ndarray) -> ndarray:
        return on.sum_in(self.config.dtype, terms, -1)
