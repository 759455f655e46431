"""How other tools' layer norm and RMS norm problems become cases."""

from kernsweep.harness.opkit import (
    DTYPES,
    DriverCommand,
    DriverLine,
    DriverTensor,
    Flag,
    Layer,
    OnnxNodes,
    TorchCalls,
    Values,
    layout_of_letters,
)
from kernsweep.ops._shared.importing_floats import as_written

_SIZE_FLAGS = (
    Flag("in_n", "N", "100", "batch size"),
    Flag("in_c", "C", "3", "channels; 0 for none"),
    Flag("in_d", "D", "0", "depth; 0 for none"),
    Flag("in_h", "H", "32", "height; 0 for none"),
    Flag("in_w", "W", "32", "width; 0 for none"),
)
_LOGGED_NAMES = {"in_n": "batchsize", "in_c": "in_channels"}
_FLAGS = (
    *_SIZE_FLAGS,
    Flag("batchsize", "n", "", "-N, as the logger and ROCm 6.0 and 6.1 write it"),
    Flag("in_channels", "c", "", "-C, likewise"),
    Flag("input", "X", "", "all the sizes at once, as sizes[,layout or strides]"),
    Flag("layout", "L", "", "NCHW, NHWC, NCDHW, NDHWC or NW"),
    Flag("normalized_dim", "o", "3", "the first of the normalised dimensions"),
    Flag("eps", "e", "0.00001", "epsilon"),
    Flag("mode", "m", "0", "0 has neither weight nor bias; 1 has both"),
    Flag("mt", "u", "0", "1 words the verification lines as for the multi-threaded reference"),
)


def _from_driver(line: DriverLine) -> Values:
    # The logger writes only the sizes that its tensor has, and never the dimension.
    as_logged = line.logged or line.in_loggers_order
    x = _input(line, as_logged)
    last = len(x.shape) - 1
    axis = line.whole("normalized_dim")
    if not line.given("normalized_dim"):
        axis = last if as_logged else min(axis, last)
    if axis > last:
        raise line.refusal("normalized_dim", f"use 0 to {last}")
    layout = line.read("layout", lambda letters: layout_of_letters(x.shape, letters) if letters else x.layout)
    return {
        "input": x.shape,
        "layout": layout,
        "axis": axis,
        "epsilon": line.real("eps"),
        "parameters": line.choice("mode", {"0": "none", "1": "both"}),
    }


def _input(line: DriverLine, as_logged: bool) -> DriverTensor:
    renamed = {name: logged for name, logged in _LOGGED_NAMES.items() if line.given(logged)}
    names = [renamed.get(flag.name, flag.name) for flag in _SIZE_FLAGS]
    given = [name for name in names if line.given(name)]
    if line.given("input"):
        if given:
            raise line.refusal(given[0], "--input already gives the sizes; drop one")
        return line.tensor("input")
    if as_logged and given:
        return DriverTensor(line.wholes(*given), "", ())
    # Only the other sizes can be absent, so a batch of 0 is an empty tensor.
    batch, *others = line.wholes(*names)
    return DriverTensor((batch, *filter(None, others)), "", ())


def _from_onnx(layer: Layer) -> Values:
    return {
        "input": layer.shape(),
        "axis": layer.attributes.get("axis"),
        "epsilon": as_written(layer.attributes.get("epsilon", 1e-5)),
        "rms": layer.type == "RMSNormalization",
        "parameters": _parameters(layer),
    }


def _from_torch(layer: Layer) -> Values:
    epsilon = layer.attributes["eps"]
    if epsilon is None:
        epsilon = DTYPES["float64" if layer.dtype == "float64" else "float32"].epsilon
    return {
        "input": layer.shape(),
        "layout": layer.layout,
        "axis": -len(layer.attributes["normalized_shape"]),
        "epsilon": epsilon,
        "rms": "rms" in layer.type,
        "parameters": _parameters(layer),
    }


def _parameters(layer: Layer) -> str:
    weight, bias = layer.operand(1), layer.operand(2)
    if weight is None:
        return "none" if bias is None else "bias"
    # The RMS form's usual bias of zeros stands for none, and suits every kernel.
    return "both" if bias or "rms" in layer.type.lower() else "weight"


MAPPINGS = (
    DriverCommand(
        # The logger writes layernormfp32, which the driver itself does not know.
        names={
            "layernorm": "float32",
            "layernormfp32": "float32",
            "layernormfp16": "float16",
            "layernormbfp16": "bfloat16",
        },
        title="LayerNorm",
        flags=_FLAGS,
        convert=_from_driver,
        logged=tuple(f"-n -c {sizes} -F -m" for sizes in ("", "-W", "-H -W", "-D -H -W")),
    ),
    OnnxNodes(["LayerNormalization", "RMSNormalization"], _from_onnx),
    TorchCalls(["layer_norm", "native_layer_norm", "rms_norm"], _from_torch),
)
