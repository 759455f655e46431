"""Data placed where long sums and searches lose an element: at the ends of rows, tiles and tails.

Random data leaves each such place to chance, and a long sum's rounding hides one term among many.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from kernsweep.harness.opkit import Made

LONG = 128
"""In a group up to this size, the other fills show the loss of any one element."""

_MOST_ELEMENTS = 2**22
# A float32 sum of n like terms may be off by n^2 / 2^24 of them.
_MOST_TERMS_SEEN = 2**12
_WARP = 32
_TILES = (4, 32, 128, 1024, 8192, 65536)


def can_be_made(shape: tuple[int, ...]) -> bool:
    """Such data is made whole on the host, which a larger case should not wait for."""
    return 0 < math.prod(shape) < _MOST_ELEMENTS


class Grouping(NamedTuple):
    """A tensor's elements as a matrix, with a row for each group that shares a sum or a maximum."""

    shape: tuple[int, ...]
    dims: tuple[int, ...]
    """Those along which a group lies."""

    @property
    def across(self) -> "Grouping":
        return Grouping(self.shape, tuple(dim for dim in range(len(self.shape)) if dim not in self.dims))

    @property
    def members(self) -> int:
        return math.prod(self.shape[dim] for dim in self.dims)

    def risky(self) -> list[int]:
        """Places in a group, the last first. A kernel may walk it whole, or as an outer and an inner loop."""
        places = _risky(self.members)
        for cut in range(1, len(self.dims)):
            inner = Grouping(self.shape, self.dims[cut:]).members
            places += [self.members - inner + place for place in _risky(inner) if inner > _WARP]
            outer = self.members // inner
            places += [(place + 1) * inner - 1 for place in _risky(outer) if outer > _WARP]
        return list(dict.fromkeys(places))

    def made(self, write: Callable[[Any, Any], None], dtype: str) -> Made:
        """`write(random, matrix)` puts values into a matrix of zeros."""

        def make(random: Any, inputs: Any) -> Any:
            import numpy as np

            order = self.across.dims + self.dims
            matrix = np.zeros((self.across.members, self.members), "f8" if dtype == "float64" else "f4")
            write(random, matrix)
            return matrix.reshape([self.shape[dim] for dim in order]).transpose(np.argsort(order))

        return Made(make)


def _risky(size: int) -> list[int]:
    tails = [size - 1 - (size - 1) % 2**power for power in range(min(size.bit_length(), 17))]
    seams = [place for tile in _TILES if tile < size for place in (size - size % tile - 1, tile)]
    return list(dict.fromkeys([*tails, *seams, 0]))


def terms(grouping: Grouping, dtype: str, *, in_risky_groups: bool = False, from_zero: bool = False) -> Made:
    """Numbers from 1 to 2 at the risky places, which use every bit of the type.

    With `from_zero`, every other group starts with 0: a mean's bound grows with the first element.
    """

    def write(random: Any, matrix: Any) -> None:
        groups, places = grouping.across.risky() if in_risky_groups else range(len(matrix)), grouping.risky()
        for place in places:
            matrix[groups, place] = random.uniform(1, 2, len(groups))
        if from_zero:
            matrix[::2, 0] = 0

    return grouping.made(write, dtype)


def peaks(grouping: Grouping, dtype: str, height: float, first: int = 0) -> Made:
    """Numbers from -1 to 1, and in each group one of `height`. The groups take the risky places in turn."""

    def write(random: Any, matrix: Any) -> None:
        import numpy as np

        places, groups = np.array(grouping.risky()), np.arange(len(matrix))
        matrix[...] = 2 * random.random(matrix.shape, matrix.dtype) - 1
        matrix[groups, places[(groups + first) % len(places)]] = height

    return grouping.made(write, dtype)


def unseen(terms: int, is_aimed: bool) -> str | None:
    """For `Op.blind_spot`."""
    if is_aimed or terms <= _MOST_TERMS_SEEN:
        return None
    return f"it is too large to show a few elements lost among {terms}; check that on a smaller case"
