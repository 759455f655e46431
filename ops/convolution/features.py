"""What can send a convolution kernel down another path, for `kernsweep audit --coverage`."""

import math
from collections.abc import Mapping
from typing import Any

from kernsweep.harness.opkit import Features, Value
from kernsweep.ops._shared.features import ANY_SIZE, WINDOW_CHOICES, storage_choices, windows_of, windows_with
from kernsweep.ops.convolution.config import ConvolutionConfig
from kernsweep.ops.convolution.fills import default_fills

# Its three steps take about this many times as long over an element as another op's, fill for fill.
_SLOWER, _PRODUCTS_AN_ELEMENT = 2.5, 8


_FORMS = ("dense", "grouped", "depthwise", "depthwise with a multiplier")


def _form(config: ConvolutionConfig) -> str:
    if config.groups == 1 or config.groups < config.input[1]:
        return _FORMS[config.groups > 1]
    return _FORMS[2 if config.is_channelwise else 3]


def _of(config: ConvolutionConfig) -> dict[str, Any]:
    return {
        **windows_of(config),
        "form": _form(config),
        "channels": config.input[1] // config.groups,
        "filters": config.filters // config.groups,
    }


def _values(features: Mapping[str, Any]) -> dict[str, Value]:
    groups, channels, filters = features["groups"], features["channels"], features["filters"]
    groups, channels, filters = {
        "grouped": (max(groups, 3), max(channels, 2), filters),
        "depthwise": (max(groups, 3), 1, 1),
        "depthwise with a multiplier": (max(groups, 3), 1, max(filters, 2)),
    }.get(features["form"], (groups, channels, filters))
    return {**windows_with(features, groups * channels), "groups": groups, "filters": groups * filters}


def _cost(config: ConvolutionConfig) -> float:
    largest = max(map(math.prod, (config.input, config.output, config.weight_shape)))
    return max(_SLOWER * largest * len(default_fills(config)), config.multiplications / _PRODUCTS_AN_ELEMENT)


FEATURES = Features(
    {
        "form": _FORMS,
        "bias": (False, True),
        **WINDOW_CHOICES,
        **storage_choices("weight", "y", "dy", "dx"),
    },
    {
        "batch": ANY_SIZE,
        "groups": range(1, 8193),
        "channels": ANY_SIZE,
        "filters": ANY_SIZE,
        "plane": ANY_SIZE,
        "taps": range(1, 1025),
    },
    _of,
    _values,
    _cost,
)
