"""What convolution's outputs should be, and how far from that a right kernel can land."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from kernsweep.harness.opkit import DTYPES, Conventions, Expected, accumulator, map_on_all_cores, sum_bound
from kernsweep.ops._shared.group_arithmetic import ONLY_FINAL_ROUNDING
from kernsweep.ops._shared.tf32 import TF32_PRECISION, tf32
from kernsweep.ops.convolution import algorithms
from kernsweep.ops.convolution.config import LARGE, ConvolutionConfig, sum_lengths
from kernsweep.ops.convolution.reference import Windows
from kernsweep.ops.convolution.sums import (
    Product,
    Sums,
    Survey,
    counted_terms,
    estimated_terms,
    meets_padding,
)

Arrays = Mapping[str, np.ndarray]

# dweight is added up over pieces of the batch, with at most this many elements of x and dy if an image fits.
_PIECE_ELEMENTS = 2**20
# A large case has this many pieces for the cores to share, as long as each has enough windows for BLAS.
_PIECES, _PIECE_WINDOWS = 16, 192
# The cores then add up their sums together, in stretches of about this many elements.
_ADDED_AT_ONCE = 2**16


def expected(output: str, config: ConvolutionConfig, inputs: Arrays, conventions: Conventions) -> Expected:
    if output == "dbias":
        return _bias_gradient(config, inputs, conventions)
    arithmetic = Arithmetic(output, config, conventions)
    if output == "dweight":
        shapes = {"x": config.input, "dy": config.output}
        return arithmetic.bounded(_over_the_batch(config, inputs, shapes, arithmetic.sums))
    sums = arithmetic.sums(inputs["x" if output == "y" else "dy"], inputs["weight"])
    if output == "y" and config.bias:
        return arithmetic.biased(sums, inputs["bias"].reshape(1, -1, *[1] * len(config.window)))
    return arithmetic.bounded(sums)


def _bias_gradient(config: ConvolutionConfig, inputs: Arrays, conventions: Conventions) -> Expected:
    """The bias is a weight whose window is one element, on a channel of ones."""
    ones, zeros = (1,) * len(config.window), (0,) * len(config.window)
    plane = (config.output[0], 1, *config.output[2:])
    config = replace(
        config, input=plane, groups=1, window=ones, stride=ones, dilation=ones, pad=zeros, pad_end=zeros
    )
    arithmetic = Arithmetic("dweight", config, {**conventions, "algorithm": "direct"})

    def sums_of(dy: np.ndarray) -> Sums:
        return arithmetic.sums(np.ones((len(dy), *plane[1:]), like=dy), dy)

    found = arithmetic.bounded(_over_the_batch(config, inputs, {"dy": config.output}, sums_of))
    return Expected(found.value.reshape(-1), (found.bound + np.zeros_like(found.value)).reshape(-1))


class Arithmetic:
    """One kernel's way of computing one output, as its conventions describe it."""

    def __init__(self, output: str, config: ConvolutionConfig, conventions: Conventions) -> None:
        self.output, self.config, self.conventions = output, config, conventions
        self.dtype, self.kind = DTYPES[config.dtype], accumulator(conventions, config.dtype)
        self.tf32 = tf32(config.dtype, conventions)
        self.flushes = bool(conventions["flush_subnormals"] or self.tf32)
        self.splits = self.tf32 is not None and self.tf32.products > 1
        self.narrows = self.kind.precision < self.dtype.precision or self.kind.max < self.dtype.max / 2
        self.length = sum_lengths(config)[output]
        filter = config.output[2:] if output == "dweight" else config.window
        self.planes = self.length // max(math.prod(filter), 1)
        self.transforms = algorithms.transforms(config, conventions, filter, self.planes)
        # An operand below this may be lost: flushed, or cut to a type that has fewer subnormal numbers.
        self.lost_below = max(self.dtype.min_normal * self.flushes, self.kind.min_normal * self.narrows)
        # So may the low part of a split operand, unless the operand's last place is above that.
        self.loses_below = self.lost_below / self.dtype.roundoff if self.splits else self.lost_below

    def sums(self, data: np.ndarray, filter: np.ndarray) -> Sums:
        groups = data.shape[1] if self.config.is_channelwise else self.config.groups
        product, survey = Product(self.output, Windows.of(self.config), groups), Survey.of(data, filter)
        value = product(data, filter)
        if not (data.size and filter.size and value.size):
            # All is padding, which a kernel may skip or multiply.
            return Sums(value, np.zeros(()), np.zeros(()), 0.0 if survey.finite else math.inf, survey)
        slack: np.ndarray | float = 0.0
        if not survey.finite:
            slack = np.where(self._open_to_choice(product, data, filter, value, survey), np.inf, 0.0)
            data, filter = (np.where(np.isfinite(operand), operand, 0.0) for operand in (data, filter))
            survey = Survey.of(data, filter)._replace(whole=False)
        if survey.smallest < self.loses_below:
            slack = slack + self._lost_terms(product, np.abs(data), np.abs(filter))
        if self.narrows and survey.largest > self.kind.max:
            slack = np.where(_whole_tile(data), np.inf, 0.0)
        for transform in self.transforms:
            slack = slack + self._transform_error(transform, product, data, filter, survey)
        if self.config.multiplications < LARGE or not survey.squarable:
            return Sums(value, *counted_terms(product, data, filter), slack, survey)
        if self._adds_exactly(survey, self.length * survey.largest**2):
            # Exact whatever the terms are, so these are the plainest limits that hold.
            terms = np.asarray(
                len(data) * filter[0, 0].size if self.output == "dweight" else self.length, float
            )
            return Sums(value, terms * survey.largest**2, terms, slack, survey)
        return Sums(value, *estimated_terms(product, data, filter), slack, survey)

    def bounded(self, sums: Sums) -> Expected:
        """Each product is rounded once, or not at all if it is fused, and the terms are added in any order.

        Tensor cores, which serve the 16-bit types and TF32, cut sums toward zero, which errs twice as far.
        An accumulator that is narrower than the tensors rounds both operands first.
        """
        cuts = bool(self.tf32) or self.dtype.itemsize == 2 < self.kind.itemsize
        magnitude, terms = sums.magnitude, sums.terms
        exact = self._adds_exactly(sums.survey, magnitude) & (magnitude > 0)
        products, error, growth = self.tf32 or (1, 0.0, 1.0)
        operand_error = error * magnitude if self.tf32 else 0.0
        magnitude, terms = growth * magnitude, terms * (products * (1 + cuts))
        flushed_below = self.kind.min_normal * self.flushes
        roundings = 1 + cuts + 2 * self.narrows
        bound = sum_bound(magnitude, terms, self.kind, roundings, flushed_below=flushed_below)
        return Expected(sums.value, np.where(exact, ONLY_FINAL_ROUNDING, bound + operand_error) + sums.slack)

    def biased(self, sums: Sums, bias: np.ndarray) -> Expected:
        """The bias is one more term of each sum: its product with 1."""
        if self.conventions["affine"] == "input" and self.dtype.precision < self.kind.precision:
            sums.slack = sums.slack + self._storing(self.bounded(sums))
        size = np.where(np.isfinite(bias), np.abs(bias), 0.0)
        lost = np.where(size < self.loses_below, np.minimum(size, self.lost_below), 0.0)
        sums.add(Sums(bias, size, (size != 0) * 1.0, lost, Survey.of(bias, bias)))
        return self.bounded(sums)

    def _storing(self, sums: Expected) -> np.ndarray:
        """What they lose by a stay in the tensors' own type."""
        most = np.where(np.isfinite(sums.value), np.abs(sums.value) + sums.bound, 0.0)
        least = self.dtype.min_normal if self.flushes else self.dtype.min_subnormal
        return np.where(most <= self.dtype.max, self.dtype.roundoff * most + least, np.inf)

    def _adds_exactly(self, survey: Survey, magnitude: Any) -> Any:
        """Whole numbers do, as long as the accumulator holds every one up to the terms' magnitude."""
        operands_fit = not self.tf32 or survey.largest <= 2**TF32_PRECISION
        return (survey.whole and operands_fit) & (magnitude <= 2.0**self.kind.precision)

    def _open_to_choice(
        self, product: Product, data: np.ndarray, filter: np.ndarray, value: np.ndarray, survey: Survey
    ) -> np.ndarray | bool:
        """The outputs of which nothing is required, given that some operand is NaN or infinite."""
        if self.transforms or self.conventions["nan"] == "any":
            return _whole_tile(data)  # A transform spreads it over whatever shares its tile or its plane.
        # One kernel skips padding, and another multiplies it as 0, which gives NaN.
        free = meets_padding(product, data, ~np.isfinite(filter))
        # So does infinity times a lost operand, and splitting it: its low part is inf - inf.
        return free | np.isinf(value) if self.splits or survey.smallest < self.lost_below else free

    def _lost_terms(self, product: Product, data: np.ndarray, filter: np.ndarray) -> np.ndarray:
        small_data, small_filter = (
            np.where(each < self.loses_below, np.minimum(each, self.lost_below), 0.0)
            for each in (data, filter)
        )
        return product(small_data, filter) + product(data - small_data, small_filter)

    def _transform_error(
        self,
        transform: algorithms.Transform,
        product: Product,
        data: np.ndarray,
        filter: np.ndarray,
        survey: Survey,
    ) -> np.ndarray:
        scale = product.of_planes(
            _plane_norms(data, transform.data_norm), _plane_norms(filter, transform.filter_norm)
        )
        # A transformed operand that underflows is then multiplied by the other one.
        step = self.kind.min_normal if self.flushes else self.kind.min_subnormal
        underflow = step * transform.roundings * transform.headroom * self.length * (1 + survey.largest)
        error = scale * algorithms.relative_error(transform, self.config, self.conventions) + underflow
        # Of dweight, `scale` covers only this piece of the batch.
        share = len(data) / self.planes if self.output == "dweight" else 1
        return np.where(scale < self.kind.max * share / transform.headroom, error, np.inf)


def _whole_tile(data: np.ndarray) -> bool:
    if not isinstance(data, np.ndarray):
        raise NotImplementedError("the GPU's pieces are far larger than tiles, so it would require less")
    return True


def _plane_norms(tensor: np.ndarray, order: float) -> np.ndarray:
    planes = np.abs(tensor).reshape(*tensor.shape[:2], -1)
    # Scaled by each plane's largest, so that no square leaves float64's range.
    largest = planes.max(2)
    if order == math.inf:
        return largest.reshape(largest.shape + (1,) * (tensor.ndim - 2))
    planes /= np.where(largest > 0, largest, 1.0)[..., None]
    norms = largest * (np.sqrt(np.square(planes).sum(2)) if order == 2 else planes.sum(2))
    return norms.reshape(norms.shape + (1,) * (tensor.ndim - 2))


def _over_the_batch(
    config: ConvolutionConfig,
    inputs: Any,
    shapes: Mapping[str, tuple[int, ...]],
    sums_of: Callable[..., Sums],
) -> Sums:
    """Each core holds one piece of the batch of these tensors at a time, and a running sum."""
    on_gpu = getattr(inputs, "on_gpu", False)
    regions = {name: _region(inputs, name, shape) for name, shape in shapes.items()}
    image = sum(math.prod(part.stop - part.start for part in region[1:]) for region in regions.values())
    batch, size = config.input[0], max((inputs.room if on_gpu else _PIECE_ELEMENTS) // max(image, 1), 1)
    if (
        config.multiplications >= LARGE
        and not on_gpu
        and image == sum(math.prod(one[1:]) for one in shapes.values())
    ):
        size = min(size, math.ceil(max(batch / _PIECES, _PIECE_WINDOWS / math.prod(config.output[2:]))))
    if size >= batch:
        return sums_of(*(inputs[name] for name in shapes))
    starts = range(0, batch, math.ceil(batch / math.ceil(batch / size)))

    def pieces(own: range) -> Iterator[Sums]:
        for start in own:
            images = slice(start, min(start + starts.step, batch))
            yield sums_of(*(_read(inputs, name, (images, *regions[name][1:])) for name in shapes))

    if on_gpu:
        return _total(pieces(starts))
    shares = [starts[core :: _cores()] for core in range(min(_cores(), len(starts)))]
    total, *others = map_on_all_cores(lambda own: _total(pieces(own)), shares)

    def add_values(filters: slice) -> None:
        for other in others:
            total.value[filters] += other.value[filters]

    step = max(_ADDED_AT_ONCE // max(math.prod(config.weight_shape[1:]), 1), 1)
    map_on_all_cores(add_values, [slice(first, first + step) for first in range(0, config.filters, step)])
    for other in others:
        total.add_all_but_values(other)
    return total


def _region(inputs: Any, name: str, shape: tuple[int, ...]) -> tuple[slice, ...]:
    return (hasattr(inputs, "region") and inputs.region(name)) or tuple(slice(0, size) for size in shape)


def _read(inputs: Any, name: str, region: tuple[slice, ...]) -> np.ndarray:
    return inputs.read(name, region) if hasattr(inputs, "read") else inputs[name][region]


def _total(parts: Iterable[Sums]) -> Sums:
    parts = iter(parts)
    total = next(parts)
    for part in parts:
        total.add(part)
    return total


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
