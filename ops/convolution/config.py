"""Convolution's axes, and the config that they resolve to."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from kernsweep.harness.opkit import (
    FLOAT_TYPES,
    LAYOUT_HELP,
    Axis,
    Layout,
    Mismatch,
    check_layout,
    dtype_axis,
    layout_like,
    parse_boolean,
    parse_layout,
    whole,
)
from kernsweep.ops._shared.windows import INPUT_AXIS, WINDOW_AXES, Dims, resolve_geometry

# From this many multiplications a case is large: it runs fewer fills, and its bound comes from norms.
LARGE = 2**25


@dataclass(frozen=True)
class ConvolutionConfig:
    input: Dims
    output: Dims
    filters: int
    groups: int
    window: Dims
    stride: Dims
    pad: Dims
    pad_end: Dims
    pad_mode: str
    dilation: Dims
    dtype: str
    layout: Layout
    weight_layout: Layout
    y_layout: Layout
    dy_layout: Layout
    dx_layout: Layout
    bias: bool = False

    @property
    def weight_shape(self) -> Dims:
        return (self.filters, self.input[1] // self.groups, *self.window)

    @property
    def multiplications(self) -> int:
        """In any one step, those with padding included."""
        return math.prod(self.output) * math.prod(self.weight_shape[1:])

    @property
    def is_channelwise(self) -> bool:
        """Whether each channel has one filter of its own."""
        return 1 < self.groups == self.filters == self.input[1]


def sum_lengths(config: ConvolutionConfig) -> dict[str, int]:
    """For each output, the most terms that one of its elements can have."""
    taps = math.prod(config.window)
    return {
        "y": config.input[1] // config.groups * taps,
        "dx": config.filters // config.groups * taps,
        "dweight": config.output[0] * math.prod(config.output[2:]),
    }


def writable(layout: Layout) -> Layout:
    """A gradient has its tensor's shape and so can have its strides, unless they broadcast."""
    return layout_like(layout) if isinstance(layout, tuple) and 0 in layout else layout


def _layout_axis(name: str, help: str, **fields: Any) -> Axis:
    return Axis(name, parse_layout, help, is_shape=True, affects_reference=False, **fields)


def _following_layout(name: str, tensors: str, *aliases: str) -> Axis:
    help = f"of {tensors} (default: as layout)"
    return _layout_axis(name, help, derived=lambda config: layout_like(config.layout), aliases=aliases)


AXES = (
    INPUT_AXIS,
    Axis(
        "filters",
        whole(0),
        "output channels, over all groups (default: as the input's)",
        derived=lambda config: config.input[1],
        aliases=("out_channels", "output_channels"),
    ),
    Axis(
        "groups", whole(1), "separate sets of channels; C of them is depthwise", 1, aliases=("group_count",)
    ),
    *WINDOW_AXES,
    Axis("bias", parse_boolean, "add a value for each filter to y", False),
    dtype_axis(FLOAT_TYPES),
    _layout_axis("layout", f"of x: {LAYOUT_HELP}", default="channels_first", aliases=("in_layout",)),
    _following_layout("weight_layout", "weight and dweight", "fil_layout"),
    _following_layout("y_layout", "y", "out_layout"),
    _following_layout("dy_layout", "dy"),
    _layout_axis("dx_layout", "of dx (default: as layout)", derived=lambda config: writable(config.layout)),
)


def configure(values: Mapping[str, Any]) -> ConvolutionConfig:
    geometry = resolve_geometry(values)
    input, layout, groups = values["input"], values["layout"], values["groups"]
    filters = input[1] if values["filters"] is None else values["filters"]
    if input[1] % groups or filters % groups:
        raise Mismatch("groups must divide both the input's channels and the filters")
    config = ConvolutionConfig(
        input=input,
        output=(input[0], filters, *geometry.output),
        filters=filters,
        groups=groups,
        window=geometry.window,
        stride=geometry.stride,
        pad=geometry.pad,
        pad_end=geometry.pad_end,
        pad_mode=values["pad_mode"],
        dilation=geometry.dilation,
        dtype=values["dtype"],
        layout=layout,
        weight_layout=values["weight_layout"] or layout_like(layout),
        y_layout=values["y_layout"] or layout_like(layout),
        dy_layout=values["dy_layout"] or layout_like(layout),
        dx_layout=values["dx_layout"] or writable(layout),
        bias=values["bias"],
    )
    check_layout("layout", layout, input, written=False)
    check_layout("weight_layout", config.weight_layout, config.weight_shape, written=False)
    check_layout("y_layout", config.y_layout, config.output, written=True)
    check_layout("dy_layout", config.dy_layout, config.output, written=False)
    check_layout("dx_layout", config.dx_layout, input, written=True)
    return config
