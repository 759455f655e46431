"""The data that shows softmax's faults."""

import math
from collections.abc import Mapping
from functools import lru_cache

from kernsweep.harness.opkit import DTYPES, Fill, Mixture, Pattern
from kernsweep.ops._shared import aimed
from kernsweep.ops._shared.group_axes import broadcasts
from kernsweep.ops.softmax.config import SoftmaxConfig

NAMES = (
    "signed",
    "wide",
    "offset",
    "equal",
    "integer",
    "huge",
    "lowest",
    "masked",
    "sparse",
    "nan",
    "mixed",
    "aimed",
)

# From this size on one mixed tensor stands for most fills, provided that it has many runs of each.
_LARGE = 2**18
_FEWEST_RUNS = 64
# The RMS rule holds for right kernels only between these lengths. In a shorter row the whole gradient can
# cancel, and in a longer one adding the same few terms in sequence drifts.
_RMS_LENGTHS = range(8, 513)
_RMS_FEWEST_ELEMENTS = 32
# Few enough that the loss of one stands far above the rounding of their sum, in a row of any length.
_IMPULSES = 256

_SIGNED = Pattern(-4, 4)


def fills(config: SoftmaxConfig) -> Mapping[str, Fill]:
    enough = math.prod(config.input) >= _RMS_FEWEST_ELEMENTS and not broadcasts(config)
    made = _fills(config.dtype, max(config.length, 1), _run(config), enough and config.length in _RMS_LENGTHS)
    if not is_aimed(config):
        return made
    rows = aimed.Grouping(config.input, (config.axis,))
    # A maximum that misses the peak overflows, and a sum that misses it is next to nothing.
    x = aimed.peaks(rows, config.dtype, _beyond(config.dtype))
    return {**made, "aimed": {"x": x, "dy": aimed.terms(rows, config.dtype)}}


def is_aimed(config: SoftmaxConfig) -> bool:
    return config.length > aimed.LONG and aimed.can_be_made(config.input)


def _beyond(dtype: str) -> float:
    """Twice the logit at which exp overflows. A 16-bit kernel works in float32."""
    return 2 * math.log(max(DTYPES[dtype].max, DTYPES["float32"].max))


def default_fills(config: SoftmaxConfig) -> tuple[str, ...]:
    size = math.prod(config.input)
    if size < _LARGE:
        return tuple(name for name in fills(config) if name != "mixed")
    few = (
        ("signed", "wide", "offset", "equal", "sparse")
        if size < _FEWEST_RUNS * _run(config)
        else ("mixed", "equal")
    )
    return (*few, *["aimed"] * is_aimed(config))


def _run(config: SoftmaxConfig) -> int:
    """The fewest consecutive elements that hold whole rows."""
    return max(1, math.prod(config.input[config.axis :]))


@lru_cache(maxsize=1024)
def _fills(dtype: str, length: int, run: int, keeps_rms: bool) -> Mapping[str, Fill]:
    info = DTYPES[dtype]
    # The largest magnitude at which the type still tells logits apart by 1/2.
    far = 2.0 ** (info.precision - 1)
    beyond = _beyond(dtype)
    pairs = {
        "signed": (_SIGNED, _SIGNED),
        "wide": (Pattern(-beyond, beyond), _SIGNED),
        "offset": (Pattern(-far, 8 - far), Pattern(1, 2)),
        "equal": (Pattern(0, 0), Pattern(1, 2, density=min(0.75, _IMPULSES / length))),
        "integer": (Pattern(0, 4, whole=True), Pattern(-8, 8, whole=True)),
        "huge": (Pattern(-info.max / 2, info.max / 2), _SIGNED),
        "lowest": (Pattern(-info.max, -info.max * (1 - 2 * info.epsilon)), _SIGNED),
        "masked": (Pattern(-4, 4, neg_inf=0.5), _SIGNED),
        "sparse": (Pattern(-4, 4, neg_inf=1 - min(0.25, 2 / length)), _SIGNED),
        "nan": (Pattern(-4, 4, nan=0.5 / length), _SIGNED),
    }
    made: dict[str, Fill] = {name: {"x": x, "dy": dy} for name, (x, dy) in pairs.items()}
    if not keeps_rms:
        del made["integer"]
    # NaN stays out, so that a library which loses it is still judged on all the rest.
    logits = (_SIGNED, *(x for name, (x, _) in pairs.items() if name not in ("nan", "equal", "integer")))
    return {**made, "mixed": {"x": Mixture(logits, run), "dy": Mixture((_SIGNED, Pattern(1, 2)), run)}}
