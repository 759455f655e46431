"""A step's sums of products, with what their error bound needs to know of the terms.

Every step multiplies data, which has padding (x, or dy for dx), by a filter (weight, or dy for dweight).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kernsweep.ops.convolution import reference
from kernsweep.ops.convolution.reference import Windows

_PRODUCTS: dict[str, Callable[[Windows, int, np.ndarray, np.ndarray], np.ndarray]] = {
    "y": reference.forward,
    "dx": reference.backward_data,
    "dweight": reference.backward_weight,
}
# Within these magnitudes, squares and their sums stay in float64's normal range.
_SQUARABLE = (2.0**-400, 2.0**400)


class Product(NamedTuple):
    output: str
    windows: Windows
    groups: int

    def __call__(self, data: np.ndarray, filter: np.ndarray) -> np.ndarray:
        operands = (np.ascontiguousarray(operand, float, like=data) for operand in (data, filter))
        return _PRODUCTS[self.output](self.windows, self.groups, *operands)

    def of_planes(self, data: np.ndarray, filter: np.ndarray) -> np.ndarray:
        """For operands with one number a plane. The result broadcasts against the output."""
        return self._replace(windows=Windows.single(data.ndim - 2))(data, filter)


class Survey(NamedTuple):
    """Of both operands' magnitudes."""

    largest: float
    """NaN if any is."""
    smallest: float
    """Zeros aside."""
    whole: bool

    @classmethod
    def of(cls, data: np.ndarray, filter: np.ndarray) -> "Survey":
        found = np.stack([*_surveyed(data), *_surveyed(filter)]).tolist()
        one, other = (
            cls(largest, smallest, not fraction) for largest, smallest, fraction in (found[:3], found[3:])
        )
        return one.joined(other)

    def joined(self, other: "Survey") -> "Survey":
        largest = float(np.maximum(self.largest, other.largest))
        return Survey(largest, min(self.smallest, other.smallest), self.whole and other.whole)

    @property
    def finite(self) -> bool:
        return self.largest < math.inf

    @property
    def squarable(self) -> bool:
        return _SQUARABLE[0] < self.smallest and self.largest < _SQUARABLE[1]


@dataclass
class Sums:
    """All but `value` need only broadcast against it."""

    value: np.ndarray
    magnitude: np.ndarray
    """At least the sum of the finite terms' absolute values."""
    terms: np.ndarray
    """At least the count of those that are not 0."""
    slack: np.ndarray | float
    """Error that does not come from adding; infinite where nothing is required."""
    survey: Survey

    def add(self, other: "Sums") -> None:
        self.value += other.value
        self.add_all_but_values(other)

    def add_all_but_values(self, other: "Sums") -> None:
        self.magnitude, self.terms = self.magnitude + other.magnitude, self.terms + other.terms
        self.slack, self.survey = self.slack + other.slack, self.survey.joined(other.survey)


def counted_terms(product: Product, data: np.ndarray, filter: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The magnitudes and the counts themselves, at the price of two more products. Operands are finite."""
    return product(np.abs(data), np.abs(filter)), product(data != 0, filter != 0)


def estimated_terms(product: Product, data: np.ndarray, filter: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Upper bounds on them from one pass over each operand.

    By Cauchy and Schwarz, the magnitude is at most the window's 2-norm times the filter's. There are no more
    terms than either has elements other than 0.
    """
    if product.output == "dweight":
        return _estimated_by_image(product, data, filter)
    filter_squares, filter_counts = _filter_sums(product, filter)
    box = np.ones((product.groups, 1, *filter.shape[2:]), like=data)
    across_channels = _squares_and_counts(data.reshape(len(data), product.groups, -1, *data.shape[2:]), (2,))
    squares, counts = (product(part, box) for part in across_channels)
    # One group's window broadcasts against all its filters.
    per_group = filter_squares.shape[1] // product.groups if product.groups > 1 else 1
    norms, counts = np.sqrt(squares).repeat(per_group, 1), counts.repeat(per_group, 1)
    return norms * np.sqrt(filter_squares), np.minimum(counts, filter_counts)


def _estimated_by_image(product: Product, x: np.ndarray, dy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Image by image, so that it does not depend on how the batch is cut."""
    spatial, groups = tuple(range(2, x.ndim)), product.groups
    (x_squares, x_counts), (dy_squares, dy_counts) = (_squares_and_counts(one, spatial) for one in (x, dy))
    norms = (np.sqrt(part).reshape(*part.shape, *[1] * len(spatial)) for part in (x_squares, dy_squares))
    magnitude = product.of_planes(*norms)
    counts = np.minimum(x_counts.reshape(len(x), groups, 1, -1), dy_counts.reshape(len(x), groups, -1, 1))
    return magnitude, counts.sum(0).reshape(magnitude.shape)


def meets_padding(product: Product, data: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """The outputs for which a marked element of the filter falls on padding."""
    return product(np.ones_like(data), marked) < _filter_sums(product, marked.astype(float))[1]


def _filter_sums(product: Product, filter: np.ndarray) -> list[np.ndarray]:
    """The sum of squares and the nonzero count of the filter that each output meets, ready to broadcast."""
    spatial, rest = (1,) * (filter.ndim - 2), tuple(range(2, filter.ndim))
    if product.output == "dweight":
        return [part.reshape(-1, 1, *spatial) for part in _squares_and_counts(filter, (0, *rest))]
    if product.output == "dx":
        filter, rest = filter.reshape(product.groups, -1, filter.shape[1], math.prod(filter.shape[2:])), (3,)
    return [part.reshape(1, -1, *spatial) for part in _squares_and_counts(filter, (1, *rest))]


def _squares_and_counts(values: np.ndarray, dims: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    return np.square(values).sum(dims), (values != 0).sum(dims).astype(float)


def _surveyed(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The largest magnitude, the smallest but 0, and whether any is not whole."""
    sizes = np.abs(values)
    smallest = np.where(sizes > 0, sizes, np.inf).min(initial=np.inf)
    return sizes.max(initial=0.0), smallest, (sizes != np.floor(sizes)).any() * 1.0
