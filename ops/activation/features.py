"""What can send an activation kernel down another path, for `kernsweep audit --coverage`."""

import math
from collections.abc import Mapping
from typing import Any

from kernsweep.harness.opkit import Features, Value
from kernsweep.ops._shared.features import (
    ANY_SIZE,
    layouts_of,
    shape_and_layouts,
    spread,
    storage_choices,
)
from kernsweep.ops.activation.config import MODES, ActivationConfig


def _of(config: ActivationConfig) -> dict[str, Any]:
    return {
        **layouts_of(config),
        "slope": config.slope if config.mode == "leaky_relu" else None,
        "dimensions": "up to 2" if len(config.input) <= 2 else "more",
        "rows": math.prod(config.input[:-1]),
        "width": config.input[-1],
        "threads": math.prod(config.input),
    }


def _values(features: Mapping[str, Any]) -> dict[str, Value]:
    rows = spread(features["rows"], 1 if features["dimensions"] == "up to 2" else 2)
    return shape_and_layouts(features, (*rows, features["width"]))


FEATURES = Features(
    {
        "mode": MODES,
        "slope": (0.01, 1.5),
        "dimensions": ("up to 2", "more"),
        **storage_choices("y", "dy", "dx"),
    },
    {"rows": ANY_SIZE, "width": ANY_SIZE},
    _of,
    _values,
)
