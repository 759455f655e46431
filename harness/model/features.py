"""What can send a kernel down another path: an op's choices, and the classes and tails of its sizes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kernsweep.harness.model.axes import Value

LIMITS = (1, 32, 128, 1024, 8192, 65536)
"""Where kernels change paths: a warp, a tile, a block, shared memory, and 16 bits or a grid's height."""

FULL_GRID = 65535 * 256
"""The threads in a grid that is capped at 65,535 blocks of 256."""

TAILS = ("with no tail", "with a tail of one", "with a long tail")
_WIDEST_TILE = 128


@dataclass(frozen=True)
class Features:
    """`FEATURES` in an op's `features` module. One that is named as an axis needs neither function."""

    choices: Mapping[str, Sequence[Value]]
    """Each feature's values, the plainest first."""
    sizes: Mapping[str, range]
    """A case with a size below its range meets nothing, since it proves next to nothing."""
    of: Callable[[Any], Mapping[str, Any]] = lambda config: {}
    """A config's features, with None for one that has no effect there. `threads` counts its outputs."""
    values: Callable[[Mapping[str, Any]], Mapping[str, Value]] = lambda features: {}
    """The axes of a case that has these features, or as many of them as can be."""
    cost: Callable[[Any], float] = lambda config: 0
    """The number of elements that a config's work is worth, where that is more than its largest tensor."""
    fits: Callable[[Mapping[str, Any]], bool] = lambda features: True
    """False where a case with these features is too costly to ask for. No config is made for it."""


def class_of(size: int) -> str:
    passed = [limit for limit in LIMITS if size > limit]
    return "1" if not passed else "2 to 32" if len(passed) == 1 else f"past {passed[-1]}"


def tail_of(size: int) -> str | None:
    """What is left after whole tiles of 128, or of 32 in a size up to 128."""
    tile = _WIDEST_TILE if size > _WIDEST_TILE else LIMITS[1]
    rest = size % tile
    # An odd one is a tail for vectors too.
    is_long = rest > tile // 2 and rest % 2 == 1
    return None if size <= tile else TAILS[rest] if rest < 2 else TAILS[2] if is_long else None
