"""Wrong and right reduce kernels. Run one with `--impl kernsweep.ops.reduce.faults:NAME`."""

import math

import numpy as np
from numpy.lib.stride_tricks import as_strided

from kernsweep.harness.opkit import Planter, Where, collect
from kernsweep.ops._shared.implementations import ANY_LAYOUT
from kernsweep.ops.reduce import large_faults
from kernsweep.ops.reduce.config import SELECTING, ReduceConfig

plant = Planter("reduce", steps=("forward",))
globals().update(collect(large_faults))
Array = np.ndarray

_ADDING = ("sum", "mean", "norm1", "norm2")


def modes(*names: str, dtype: str | None = None) -> Where:
    return lambda config: config.mode in names and dtype in (None, config.dtype)


def small(where: Where) -> Where:
    """A variant runs every case that it applies to, so leaving out the largest keeps the audit quick."""
    return lambda config: where(config) and math.prod(config.input) < 2**17


def with_indices(config: ReduceConfig) -> bool:
    return config.has_indices and config.mode == "max"


class Model:
    """A right kernel in small parts. Each output has a row along the last dimension."""

    def __init__(self, config: ReduceConfig) -> None:
        self.config, self.mode = config, config.mode

    def forward(self, x: Array, y: Array, indices: Array | None) -> None:
        rows = self.rows(x.astype(np.float32) if x.itemsize < 4 else x)
        y[...] = self.value(rows)
        if indices is not None:
            indices[...] = self.index(self.keys(rows))

    def rows(self, x: Array) -> Array:
        config = self.config
        return x.transpose(config.kept + config.axes).reshape(*config.output, config.length)

    def value(self, rows: Array) -> Array:
        if self.mode in SELECTING:
            return self.largest(self.keys(rows)) * (-1 if self.mode == "min" else 1)
        if self.mode in ("product", "mean", "norm2"):
            return getattr(self, self.mode)(rows)
        return self.add(np.abs(rows) if self.mode == "norm1" else rows)

    def add(self, terms: Array) -> Array:
        return terms.sum(-1)

    def mean(self, rows: Array) -> Array:
        return self.add(rows) / self.config.length

    def norm2(self, rows: Array) -> Array:
        return np.sqrt(self.add(rows * rows))

    def product(self, rows: Array) -> Array:
        return rows.prod(-1)

    def keys(self, rows: Array) -> Array:
        return -rows if self.mode == "min" else np.abs(rows) if self.mode == "norm_inf" else rows

    def largest(self, keys: Array) -> Array:
        return keys.max(-1, initial=0 if self.mode == "norm_inf" else -np.inf)

    def index(self, keys: Array) -> Array:
        return keys.argmax(-1)


class MeanTimesCount(Model):
    def add(self, terms: Array) -> Array:
        count = max(self.config.length, 1)
        return terms.sum(-1) * (1 / count) * count


def _in_sequence(terms: Array) -> Array:
    return terms.cumsum(-1, terms.dtype)[..., -1] if terms.shape[-1] else terms.sum(-1)


@plant.fault("coverage", modes("sum"))
class drops_tail(Model):
    """Adds whole vectors of 4 only."""

    def add(self, terms: Array) -> Array:
        return terms[..., : terms.shape[-1] // 4 * 4].sum(-1)


@plant.fault("coverage", modes("mean", "norm2"))
class drops_one_of_a_long_row(Model):
    """Loses the last element of a row longer than 65536."""

    def rows(self, x: Array) -> Array:
        return super().rows(x)[..., : -1 if self.config.length > 2**16 else None]


@plant.fault("coverage", lambda config: config.mode == "norm1" and config.length > 2**16)
class mean_times_count_drops_one(MeanTimesCount):
    """Takes a long row's sum as its mean times its length, and loses the last element."""

    def add(self, terms: Array) -> Array:
        return super().add(terms[..., :-1])


@plant.fault("coverage", modes("max"))
class one_block_only(Model):
    """Looks at the first 1024 elements only."""

    def rows(self, x: Array) -> Array:
        return super().rows(x)[..., :1024]


@plant.fault("coverage", modes("norm1"))
class overlapping_blocks(Model):
    """Counts the first element of each later block of 4096 twice."""

    def add(self, terms: Array) -> Array:
        return terms.sum(-1) + terms[..., 4096::4096].sum(-1)


@plant.fault("identity", modes("max"))
class starts_at_zero(Model):
    """Starts a maximum at 0."""

    def largest(self, keys: Array) -> Array:
        return keys.max(-1, initial=0)


@plant.fault("identity", modes("min"))
class starts_at_the_largest_number(Model):
    """Starts a minimum at FLT_MAX rather than infinity."""

    def largest(self, keys: Array) -> Array:
        return keys.max(-1, initial=np.finfo(keys.dtype).min)


@plant.fault("identity", modes("max"), nan="any")
class max_starts_from_y(Model):
    """Folds into whatever y held, as an atomic maximum does when nothing clears it first."""

    def forward(self, x: Array, y: Array) -> None:  # type: ignore[override]
        y[...] = np.fmax(y, self.value(self.rows(x)))


@plant.fault("identity", modes("min"), nan="any")
class min_starts_from_y(Model):
    """Folds a minimum into whatever y held."""

    def forward(self, x: Array, y: Array) -> None:  # type: ignore[override]
        y[...] = np.fmin(y, self.value(self.rows(x)))


@plant.fault("identity", modes("product"))
class empty_product_is_zero(Model):
    """Clears the output when there is nothing to reduce."""

    def product(self, rows: Array) -> Array:
        return rows.prod(-1) * bool(self.config.length)


@plant.fault("formula", modes("mean"))
class mean_of_means(Model):
    """Averages the means of blocks of 1024, though the last block is shorter."""

    def mean(self, rows: Array) -> Array:
        means = [rows[..., at : at + 1024].mean(-1) for at in range(0, self.config.length, 1024)]
        return np.mean(means, 0) if means else super().mean(rows)


@plant.fault("formula", modes("norm2"))
class root_in_each_pass(Model):
    """Adds the norms of blocks of 1024."""

    def norm2(self, rows: Array) -> Array:
        blocks = np.split(rows, range(1024, self.config.length, 1024), -1)
        return np.sum([Model.norm2(self, block) for block in blocks], 0)


@plant.fault("formula", modes("norm_inf"))
class keeps_the_sign(Model):
    """Gives the element of largest magnitude, rather than that magnitude."""

    def value(self, rows: Array) -> Array:
        return np.where(-rows.min(-1) > rows.max(-1), rows.min(-1), rows.max(-1))


@plant.fault("formula", modes("product"))
class product_by_logarithms(Model):
    """Adds the logarithms of the magnitudes, and forgets the sign."""

    def product(self, rows: Array) -> Array:
        return np.exp(np.log(np.abs(rows).astype(float)).sum(-1))


@plant.fault("precision", modes("sum", dtype="float16"))
class adds_in_float16(Model):
    """Adds in float16 without saying so."""

    def add(self, terms: Array) -> Array:
        return _in_sequence(terms.astype(np.float16))


@plant.fault("precision", modes("mean", "norm2", dtype="float16"))
class narrows_before_the_last_step(Model):
    """Stores the sum as float16, where it overflows, before the division or the root."""

    def add(self, terms: Array) -> Array:
        total = terms.sum(-1)
        return np.where(np.isinf(total.astype(np.float16)), total * np.inf, total)


@plant.fault("precision", modes("sum", dtype="float64"))
class float64_in_float32(Model):
    """Adds float64 tensors in float32."""

    def add(self, terms: Array) -> Array:
        return terms.sum(-1, np.float32)


@plant.fault("special values", modes("max"))
class loses_nan(Model):
    """Uses fmax, which passes over NaN."""

    def largest(self, keys: Array) -> Array:
        return np.fmax.reduce(keys, -1, initial=-np.inf)


@plant.fault("special values", modes("norm2"))
class scales_by_infinity(Model):
    """Divides by the largest magnitude, even when that is infinite."""

    def norm2(self, rows: Array) -> Array:
        scale = np.abs(rows).max(-1, initial=np.finfo(rows.dtype).tiny)
        return scale * super().norm2(rows / scale[..., None])


@plant.fault("indices", with_indices)
class index_in_16_bits(Model):
    """Keeps the index in 16 bits."""

    def index(self, keys: Array) -> Array:
        return keys.argmax(-1) % 2**16


@plant.fault("indices", with_indices)
class index_in_memory_order(Model):
    """Counts positions in x's memory order."""

    def forward(self, x: Array, y: Array, indices: Array | None) -> None:
        order = sorted(self.config.axes, key=lambda dim: -x.strides[dim])
        moved = [order.pop(0) if dim in self.config.axes else dim for dim in range(x.ndim)]
        super().forward(x.transpose(moved), y, indices)


@plant.fault("indices", with_indices)
class index_never_set(Model):
    """Leaves the index at -1 when no element is above -inf."""

    def index(self, keys: Array) -> Array:
        return np.where(keys.max(-1) == -np.inf, -1, keys.argmax(-1))


@plant.fault("indices", with_indices)
class adds_tied_indices(Model):
    """Adds up the positions that equal the maximum."""

    def index(self, keys: Array) -> Array:
        tied = (keys == keys.max(-1, keepdims=True)) | np.isnan(keys)
        return (tied * np.arange(keys.shape[-1])).sum(-1)


@plant.fault("addressing", modes("sum", dtype="float32"))
class ignores_gaps(Model):
    """Takes rows with gaps between them to be packed."""

    def rows(self, x: Array) -> Array:
        packed = self.config.layout == "padded"
        return super().rows(as_strided(x, strides=np.empty(x.shape, x.dtype).strides) if packed else x)


@plant.fault("addressing", modes("sum"))
class axes_taken_to_be_adjacent(Model):
    """Views x as outer, reduced and inner sizes, though a kept dimension lies between two reduced ones."""

    def rows(self, x: Array) -> Array:
        config = self.config
        outer, inner = math.prod(config.output[: config.axes[0]]), math.prod(config.output[config.axes[0] :])
        return x.reshape(outer, config.length, inner).swapaxes(1, 2).reshape(*config.output, config.length)


def _reversed(config: ReduceConfig) -> bool:
    return config.layout == "reversed"


@plant.fault("layout", _reversed, takes=ANY_LAYOUT)
class dense_means_contiguous(Model):
    """Reads a tensor with no gaps from its lowest address up, whatever the signs of its strides."""

    def rows(self, x: Array) -> Array:
        return super().rows(np.flip(x))


@plant.fault(
    "layout", lambda c: _reversed(c) and c.dtype == "float32" and math.prod(c.input) < 2**17, takes=ANY_LAYOUT
)
class drops_stride_signs(Model):
    """Walks up from the first element, where the strides say down."""

    def rows(self, x: Array) -> Array:
        return super().rows(as_strided(x, x.shape, np.abs(x.strides).tolist()))


@plant.variant(small(modes(*_ADDING)))
class backwards_in_sequence(Model):
    """Adds one term at a time, from the last."""

    def add(self, terms: Array) -> Array:
        return _in_sequence(terms[..., ::-1])


@plant.variant(modes("sum", "norm1", dtype="float32"))
class mean_times_count(MeanTimesCount):
    """Takes a sum as the mean times the row's length."""


@plant.variant(small(modes("mean")), scales_terms=True)
class scales_each_term(Model):
    """Multiplies each term by a rounded reciprocal, adds them in sequence, and says so."""

    def mean(self, rows: Array) -> Array:
        return _in_sequence(rows * (1 / max(self.config.length, 1)))


@plant.variant(lambda config: config.mode == "norm2" and config.length <= 1025)
class by_hypot(Model):
    """Takes a norm by one hypot after another, which cannot overflow."""

    def norm2(self, rows: Array) -> Array:
        return np.hypot.reduce(rows, -1, initial=0)


@plant.variant(lambda config: config.has_indices and config.mode != "norm_inf")
class last_of_the_ties(Model):
    """Points at the last of equal extrema."""

    def index(self, keys: Array) -> Array:
        return keys.shape[-1] - 1 - keys[..., ::-1].argmax(-1)


@plant.variant(modes(*_ADDING, "product", dtype="float16"), accumulate="input")
class in_the_tensors_type(Model):
    """Works in float16, one element at a time, and says so."""

    def add(self, terms: Array) -> Array:
        return _in_sequence(terms.astype(np.float16)).astype(np.float32)

    def product(self, rows: Array) -> Array:
        return rows.astype(np.float16).cumprod(-1)[..., -1] if rows.shape[-1] else rows.prod(-1)


@plant.variant(small(modes("max")), nan="ignore")
class ignores_nan(Model):
    """Passes over NaN, and says so."""

    def keys(self, rows: Array) -> Array:
        return np.where(np.isnan(rows), -np.inf, rows)
