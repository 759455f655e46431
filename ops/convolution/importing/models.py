"""The convolutions of ONNX models and PyTorch modules. A bias is passed over, so any kernel can run them."""

from typing import Any

from kernsweep.harness.opkit import BadValue, Layer, LeftOut, OnnxNodes, TorchCalls, Values, layout_like
from kernsweep.ops._shared.importing_windows import onnx_window, torch_input
from kernsweep.ops._shared.windows import Dims, per_dimension
from kernsweep.ops.convolution.importing.transposed import ordinary_twin


def _weight_shape(layer: Layer) -> Dims:
    if not 3 <= len(layer.shape(1)) <= 5:
        raise LeftOut("not 1 to 3 spatial dimensions")
    return layer.shape(1)


def _onnx_groups(layer: Layer) -> int:
    groups = layer.attributes.get("group", 1)
    if type(groups) is not int or groups < 1:
        raise BadValue(f"group is {groups!r}; give 1 or more")
    return groups


def _onnx_conv(layer: Layer) -> Values:
    weight = _weight_shape(layer)
    return {**onnx_window(layer, weight[2:]), "filters": weight[0], "groups": _onnx_groups(layer)}


def _onnx_transposed(layer: Layer) -> Values:
    weight, groups = _weight_shape(layer), _onnx_groups(layer)
    given: dict[str, Any] = onnx_window(layer, weight[2:])
    if layer.attributes.get("output_shape") or given.pop("pad_mode").startswith("same"):
        raise LeftOut("a transposed convolution whose pads follow from its output's size")
    zeros = (0,) * len(given["window"])
    extra = layer.attributes.get("output_padding") or zeros
    if not isinstance(extra, tuple) or len(extra) != len(zeros) or any(type(n) is not int for n in extra):
        raise BadValue(f"output_padding is {extra!r}; give {len(zeros)} whole numbers")
    geometry = {"pad": zeros, "pad_end": zeros, **given}
    return {**ordinary_twin(out_channels=weight[1] * groups, extra=extra, **geometry), "groups": groups}


def _torch(layer: Layer) -> Values:
    arguments, weight = layer.attributes, _weight_shape(layer)
    rank, groups, padding = len(weight) - 2, arguments["groups"], arguments["padding"]
    data: dict[str, Any] = torch_input(layer, rank)

    def sizes(name: str) -> Dims:
        given = arguments[name]
        return per_dimension(name, given if isinstance(given, tuple) else (given,), rank)

    geometry = {"window": weight[2:], "stride": sizes("stride"), "dilation": sizes("dilation")}
    # PyTorch works channels last if either operand is so.
    weight_layout, layout = arguments["weight"].layout, layout_like(data["layout"])
    y_layout = "channels_last" if weight_layout == "channels_last" else layout
    common = {"groups": groups, "weight_layout": weight_layout}
    if "transpose" in layer.type or arguments.get("transposed"):
        pad, extra = sizes("padding"), sizes("output_padding")
        twin = ordinary_twin(data["input"], weight[1] * groups, pad=pad, pad_end=pad, extra=extra, **geometry)
        return {**twin, **common, "layout": y_layout, "y_layout": layout, "dy_layout": layout}
    pads: Values = {"pad_mode": padding} if isinstance(padding, str) else {"pad": sizes("padding")}
    return {
        **data,
        **geometry,
        **pads,
        **common,
        "filters": weight[0],
        "y_layout": y_layout,
        "dy_layout": y_layout,
    }


MAPPINGS = (
    OnnxNodes(["Conv"], _onnx_conv),
    OnnxNodes(["ConvTranspose"], _onnx_transposed),
    TorchCalls(
        ["convolution", *(f"{name}{rank}d" for name in ("conv", "conv_transpose") for rank in (1, 2, 3))],
        _torch,
    ),
)
