"""What can send a reduction kernel down another path, for `kernsweep audit --coverage`."""

import math
from collections.abc import Mapping
from typing import Any

from kernsweep.harness.opkit import Features, Value
from kernsweep.ops._shared.features import (
    ANY_SIZE,
    SEVERAL,
    layouts_of,
    shape_and_layouts,
    spread,
    storage_choices,
)
from kernsweep.ops.reduce.config import MODES, SELECTING, ReduceConfig


def _of(config: ReduceConfig) -> dict[str, Any]:
    first, last = config.axes[0], config.axes[-1]
    inner = math.prod(config.input[last + 1 :])
    return {
        **layouts_of(config),
        "with_indices": config.with_indices if config.mode in SELECTING else None,
        "index_type": config.index_type if config.has_indices else None,
        "reduced": "one" if first == last else "adjacent" if last - first < len(config.axes) else "apart",
        "outer": math.prod(config.output[:last]),
        "length": config.length,
        "inner": inner,
        "threads": math.prod(config.input),
    }


def _values(features: Mapping[str, Any]) -> dict[str, Value]:
    outer, length, (one, other) = features["outer"], features["length"], spread(features["length"], 2)
    shape, axes = {
        "one": ((outer, length), (1,)),
        "adjacent": ((outer, one, other), (1, 2)),
        "apart": ((one, outer, other), (0, 2)),
    }[features["reduced"]]
    return {
        **shape_and_layouts(features, (*shape, *[features["inner"]] * (features["inner"] > 1))),
        "axes": axes,
    }


FEATURES = Features(
    {
        "mode": MODES,
        "with_indices": (True, False),
        "index_type": ("int64", "int32"),
        "reduced": ("one", "adjacent", "apart"),
        **storage_choices("y"),
    },
    {"outer": ANY_SIZE, "length": SEVERAL, "inner": ANY_SIZE},
    _of,
    _values,
)
