"""What can send a pooling kernel down another path, for `kernsweep audit --coverage`."""

import math
from collections.abc import Mapping
from typing import Any

from kernsweep.harness.opkit import FLOAT_TYPES, Features, Value
from kernsweep.ops._shared.features import (
    ANY_SIZE,
    SEVERAL,
    WINDOW_CHOICES,
    storage_choices,
    windows_of,
    windows_with,
)
from kernsweep.ops.pooling.config import INDEX_TYPES, PoolingConfig
from kernsweep.ops.pooling.fills import default_fills

# Making and judging an element takes about as long as visiting this many taps.
_TAPS_AN_ELEMENT = 4


def _of(config: PoolingConfig) -> dict[str, Any]:
    has_indices = config.mode == "max" and config.with_indices
    return {
        **windows_of(config),
        **({} if has_indices else dict.fromkeys(("index_type", "index_mode"))),
        "with_indices": config.with_indices if config.mode == "max" else None,
        "channels": config.input[1],
    }


def _values(features: Mapping[str, Any]) -> dict[str, Value]:
    values = windows_with(features, features["channels"])
    if features["mode"] == "max" and features["with_indices"]:
        return values
    return {**values, "index_type": None, "index_mode": "mask", "with_indices": features["mode"] != "max"}


def _cost(config: PoolingConfig) -> float:
    visits = math.prod(config.output) * math.prod(config.window) / _TAPS_AN_ELEMENT
    return (math.prod(config.input) + visits) * len(default_fills(config))


FEATURES = Features(
    {
        "mode": ("max", "avg", "avg_in"),
        "with_indices": (True, False),
        "index_type": sorted(INDEX_TYPES, key=lambda name: name != "uint32"),
        "index_mode": ("mask", "image"),
        "ceil_mode": (False, True),
        **WINDOW_CHOICES,
        **storage_choices("y", "dy", "dx", dtypes=(*FLOAT_TYPES, "int8", "uint8")),
    },
    {"batch": ANY_SIZE, "channels": ANY_SIZE, "plane": ANY_SIZE, "taps": SEVERAL},
    _of,
    _values,
    _cost,
)
