"""The data that shows the faults of layer norm and batch norm."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from kernsweep.harness.opkit import DTYPES, Fill, Made, Pattern
from kernsweep.ops._shared import aimed

_PLACED = ("aimed", "drift", "level")
NAMES = (
    "signed",
    "offset",
    "tiny",
    "impulse",
    "integer",
    "whole",
    "large",
    "flat",
    "constant",
    "nan",
    *_PLACED,
)

_LARGE = 2**18
_FOR_LARGE_CASES = ("signed", "offset", "impulse", "whole", *_PLACED)
# The RMS rule holds for right kernels only between these counts. With fewer terms or results a whole
# output can cancel, and with more terms adding the same few values in sequence drifts.
_RMS_COUNTS = range(8, 1025)
# Few enough that the loss of one stands far above the rounding of their sum, in a group of any size.
_IMPULSES = 32
# Past this, a right variance may be off by as much as one aimed term adds to it.
_MOST_AIMED_AT = 2**19
# Below these counts `offset` shows a variance by E[x^2] - E[x]^2. Past them a right one may be as far off.
_LEVEL_COUNTS = range(2**11, 70_000)
_LEVEL = 2.0**14

_SIGNED = Pattern(-2, 2)
_POSITIVE = Pattern(1, 2)


class Groups(NamedTuple):
    """What the fills depend on."""

    dtype: str
    grouping: aimed.Grouping
    epsilon: float
    broadcast: bool
    centred: bool = True
    summed_across: bool = False
    """Gradients are added up across the groups too."""

    @property
    def number(self) -> int:
        return self.grouping.across.members

    @property
    def members(self) -> int:
        return self.grouping.members

    @property
    def longest_sum(self) -> int:
        return max(self.members, self.number * self.summed_across)


def statistics_type(dtype: str) -> str:
    return "float64" if dtype == "float64" else "float32"


def default_fills(groups: Groups) -> tuple[str, ...]:
    large = groups.number * groups.members >= _LARGE
    return tuple(name for name in fills(groups) if not large or name in _FOR_LARGE_CASES)


@lru_cache(maxsize=1024)
def fills(groups: Groups) -> Mapping[str, Fill]:
    stored, working = DTYPES[groups.dtype], DTYPES[statistics_type(groups.dtype)]
    members = max(groups.members, 1)
    # Its square is just past a power of two, where one rounding loses the most. 1449 for float32.
    far = 1.415 * 2.0 ** (working.precision // 2 - 2)
    step = stored.epsilon * far
    # The mean over the deviation: enough that E[x^2] - E[x]^2 keeps no digit, unless a right sum of this
    # many terms could then be off by more than half a deviation.
    ratio = min(2 / math.sqrt(working.roundoff), 1 / (members * working.roundoff))
    width = max(min(math.sqrt(12) * far / ratio, far), 2 * step)
    # A variance near epsilon shows where that is added.
    small = 2 * math.sqrt(groups.epsilon or working.epsilon)
    # Squares overflow float16, while rstd cubed, which a backward kernel may form, is still a normal number.
    large = min(stored.max / 2, working.max ** (1 / 4))
    impulse = Pattern(1, 2, density=min(0.5, _IMPULSES / members))
    whole = Pattern(1, 4, whole=True)
    keeps_rms = groups.members in _RMS_COUNTS and groups.number in _RMS_COUNTS and not groups.broadcast
    keeps_rms &= groups.dtype != "float64"  # There, an epsilon passed as a float is enough to break it.
    made = {
        "signed": _fill(Pattern(-3, 5), running_mean=_SIGNED),
        "offset": _fill(Pattern(far, far + width), dy=_POSITIVE, weight=_POSITIVE),
        "tiny": _fill(Pattern(-small, small), running_var=Pattern(small**2 / 16, small**2 / 2)),
        "impulse": _fill(impulse, dy=impulse),
        "integer" if keeps_rms else "whole": _fill(
            Pattern(0, 16, whole=True), dy=Pattern(-8, 8, whole=True), weight=whole, bias=whole
        ),
        "large": _fill(Pattern(-large, large), running_var=Pattern(large**2 / 4, large**2)),
        "flat": _fill(Pattern(far, far + 4 * step)),
        "constant": _fill(Pattern(far, far), running_var=Pattern(0, 0)),
        "nan": _fill(Pattern(-3, 5, nan=0.5 / members), running_mean=_SIGNED),
    }
    if stored is not working:
        del made["flat"]  # `offset` is already as narrow as a 16-bit type allows.
    if aimed.can_be_made(groups.grouping.shape) and groups.longest_sum > aimed.LONG:
        made |= _placed(groups)
    return made


def blind_spot(groups: Groups) -> str | None:
    if groups.dtype == "float64":
        return None
    is_aimed = aimed.can_be_made(groups.grouping.shape) and groups.members <= _MOST_AIMED_AT
    if groups.centred and groups.members >= _LEVEL_COUNTS.stop and is_aimed:
        return "its groups are too long to tell a variance by E[x^2] - E[x]^2 from a right one"
    return aimed.unseen(groups.longest_sum, is_aimed)


def _placed(groups: Groups) -> dict[str, Fill]:
    grouping, dtype = groups.grouping, groups.dtype
    dy = aimed.terms(grouping, dtype, in_risky_groups=groups.summed_across)
    sparse = aimed.terms(grouping, dtype, from_zero=groups.centred and groups.members > aimed.LONG)
    made = {"aimed": _fill(sparse, dy=dy, weight=_POSITIVE, running_mean=_SIGNED)}
    if groups.members > aimed.LONG and groups.centred:
        made["drift"] = _fill(grouping.made(_drifting, dtype), running_mean=_SIGNED)
    if groups.members in _LEVEL_COUNTS and groups.centred and dtype != "float64":
        made["level"] = _fill(grouping.made(_level, dtype), running_mean=_SIGNED)
    return made


def _drifting(random: Any, matrix: Any) -> None:
    """A slope and a step for each bit of the place, so that stretches and strided lanes differ in mean."""
    import numpy as np

    places = np.arange(matrix.shape[1], dtype=np.uint32)
    bits = sum((places >> bit) & 1 for bit in range(len(places).bit_length()))
    matrix[...] = random.random(matrix.shape, matrix.dtype)
    matrix += bits + places * (8 / len(places))


def _level(random: Any, matrix: Any) -> None:
    """A power of two, on which right means are nearly exact, with one dip that E[x^2] has no digit for."""
    groups, members = matrix.shape
    dip = _LEVEL * math.sqrt(members * DTYPES["float32"].roundoff) / 1.5
    matrix[...] = _LEVEL
    matrix[range(groups), random.integers(1, members, groups)] -= dip * random.uniform(0.75, 1, groups)


def _fill(x: Pattern | Made, **others: Pattern | Made) -> Fill:
    usual = {"dy": _SIGNED, "weight": _SIGNED, "bias": _SIGNED, "running_mean": x, "running_var": _POSITIVE}
    return {"x": x, **usual, **others}
