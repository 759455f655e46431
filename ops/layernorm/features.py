"""What can send a layer norm kernel down another path, for `kernsweep audit --coverage`."""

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
from kernsweep.ops.layernorm.config import LayerNormConfig


def _of(config: LayerNormConfig) -> dict[str, Any]:
    rows, normalised = config.input[: config.axis], config.input[config.axis :]
    return {
        **layouts_of(config),
        "row_dimensions": "up to 1" if len(rows) <= 1 else "more",
        "normalised_dimensions": "1" if math.prod(normalised) == config.width else "more",
        "rows": math.prod(rows),
        "length": math.prod(normalised),
        "threads": math.prod(config.input),
    }


def _values(features: Mapping[str, Any]) -> dict[str, Value]:
    rows = spread(features["rows"], 1 if features["row_dimensions"] == "up to 1" else 2)
    normalised = spread(features["length"], 1 if features["normalised_dimensions"] == "1" else 2)
    return {**shape_and_layouts(features, rows + normalised), "axis": len(rows)}


FEATURES = Features(
    {
        "rms": (False, True),
        "parameters": ("both", "weight", "none", "bias"),
        "epsilon": (1e-5, 0.1),
        "row_dimensions": ("up to 1", "more"),
        "normalised_dimensions": ("1", "more"),
        **storage_choices("y", "dy", "dx"),
    },
    # Two numbers normalise to 1 and -1, whatever they are.
    {"rows": ANY_SIZE, "length": ANY_SIZE[2:]},
    _of,
    _values,
)
