"""Layer norm's axes, and the config that they resolve to."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from kernsweep.harness.opkit import Axis, Choice, cut, parse_boolean, real, whole
from kernsweep.ops._shared.group_axes import (
    STORAGE_AXES,
    GroupedConfig,
    dimension_axis,
    grouped_fields,
    input_axis,
    resized,
    resolve_dimension,
)


@dataclass(frozen=True)
class LayerNormConfig(GroupedConfig):
    axis: int
    width: int
    epsilon: float
    rms: bool
    parameters: str
    zero_bias: bool


ANY_PARAMETERS = {"parameters": [..., "bias"]}
"""For `takes`."""

AXES = (
    input_axis("1 to 8 sizes"),
    dimension_axis("the first of the normalised dimensions", "normalized_dim"),
    Axis(
        "width",
        whole(0),
        "replaces the input's last size, so that a range can scan it",
        derived=lambda config: config.width,
    ),
    Axis("epsilon", real(0), "added to the variance, under the root", 1e-5, aliases=("eps",)),
    Axis("rms", parse_boolean, "the RMS form: no mean is taken off", False),
    Axis(
        "parameters",
        Choice(("both", "weight", "bias", "none")),
        "both (weight and bias), weight, bias or none; a kernel gets None for the rest",
        "both",
        on_request=("bias",),  # A kernel may well look for a bias only where it has a weight.
    ),
    Axis(
        "zero_bias",
        parse_boolean,
        "bias holds zeros, so a kernel may add it or not (default: as rms)",
        derived=lambda config: config.rms,
    ),
    *STORAGE_AXES,
)


def configure(values: Mapping[str, Any]) -> LayerNormConfig:
    shape = resized(values["input"], len(values["input"]) - 1, values["width"])
    return LayerNormConfig(
        **grouped_fields(values, shape),
        axis=resolve_dimension(values),
        width=shape[-1],
        epsilon=values["epsilon"],
        rms=values["rms"],
        parameters=values["parameters"],
        zero_bias=values["rms"] if values["zero_bias"] is None else values["zero_bias"],
    )


def stretches_of_rows(config: LayerNormConfig, count: float) -> list[tuple[slice, ...]]:
    """About that many regions of x that hold whole rows."""
    whole_row = tuple(slice(0, size) for size in config.input[config.axis :])
    return [(*rows, *whole_row) for rows in cut(config.input[: config.axis], count)]
