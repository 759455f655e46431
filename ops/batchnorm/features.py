"""What can send a batch norm kernel down another path, for `kernsweep audit --coverage`."""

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
from kernsweep.ops.batchnorm.config import BatchNormConfig, member_count


def _of(config: BatchNormConfig) -> dict[str, Any]:
    # Two numbers normalise to 1 and -1, whatever they are.
    is_trivial = config.training and member_count(config) < 3
    return {
        **layouts_of(config),
        "momentum": config.momentum if config.training else None,
        "rank": len(config.input) - 2,
        "batch": 0 if is_trivial else config.input[0],
        "channels": config.input[1],
        "plane": math.prod(config.input[2:]),
        "threads": math.prod(config.input),
    }


def _values(features: Mapping[str, Any]) -> dict[str, Value]:
    plane = spread(features["plane"], features["rank"]) if features["rank"] else ()
    return shape_and_layouts(features, (features["batch"], features["channels"], *plane), repeated=1)


FEATURES = Features(
    {
        "mode": ("spatial", "per_activation"),
        "training": (True, False),
        "epsilon": (1e-5, 0.1),
        "momentum": (0.1, 0.01),
        "rank": (2, 0, 1, 3),
        **storage_choices("y", "dy", "dx"),
    },
    {"batch": ANY_SIZE, "channels": ANY_SIZE, "plane": ANY_SIZE},
    _of,
    _values,
)
