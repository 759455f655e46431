"""Fills: what a case's inputs hold, declared so that the host and the GPU can each make any element."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Pattern:
    """Values drawn evenly from `low` to `high`, then cut toward zero to what the tensor's type holds."""

    low: float
    high: float
    whole: bool = False
    """Whole numbers only, both ends included. Always so in an integer type."""
    spread: int = 0
    """Each value is divided by a power of two from 1 to 2^spread, so that magnitudes vary."""
    density: float = 1.0
    """The share of elements that hold a drawn value; the rest hold 0."""
    nan: float = 0.0
    inf: float = 0.0
    neg_inf: float = 0.0
    """`nan`, `inf` and `neg_inf` are the shares of elements that hold these instead."""


@dataclass(frozen=True)
class Mixture:
    """Several patterns in one tensor: each `run` elements, in logical row-major order, draw one of them.

    In a long tensor both ends hold the first, which should be finite.
    """

    patterns: tuple[Pattern, ...]
    run: int


@dataclass(frozen=True)
class Made:
    """A tensor with structure, such as a permutation or a page table. It is made whole, on the host."""

    make: Callable[[Any, Mapping[str, Any]], Any]
    """`make(random, inputs)` gives the values. `random` is a NumPy generator, seeded by the case and the
    tensor's name. `inputs` has the fill's other tensors, in their own types."""


Fill = Mapping[str, Pattern | Mixture | Made]
"""What each input tensor holds, by the tensor's name."""

MIXED_FILL = "mixed"
RMS_FILL = "integer"
"""The fill on which test_driver's RMS rule must hold by default. No sum may cancel in it."""
