"""What can send a softmax kernel down another path, for `kernsweep audit --coverage`."""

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
from kernsweep.ops.softmax.config import SoftmaxConfig


def _of(config: SoftmaxConfig) -> dict[str, Any]:
    return {
        **layouts_of(config),
        "outer_dimensions": "up to 1" if config.axis <= 1 else "more",
        "outer": math.prod(config.input[: config.axis]),
        "inner": math.prod(config.input[config.axis + 1 :]),
        "threads": math.prod(config.input),
    }


def _values(features: Mapping[str, Any]) -> dict[str, Value]:
    outer = spread(features["outer"], 1 if features["outer_dimensions"] == "up to 1" else 2)
    shape = (*outer, features["length"], *[features["inner"]] * (features["inner"] > 1))
    return {**shape_and_layouts(features, shape), "axis": len(outer)}


FEATURES = Features(
    {"log": (False, True), "outer_dimensions": ("up to 1", "more"), **storage_choices("y", "dy", "dx")},
    {"outer": ANY_SIZE, "length": SEVERAL, "inner": ANY_SIZE},
    _of,
    _values,
)
