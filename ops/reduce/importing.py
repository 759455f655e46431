"""How MIOpenDriver lines, ONNX nodes and PyTorch calls become reduce cases."""

import math
from collections.abc import Sequence

from kernsweep.harness.opkit import (
    DriverCommand,
    DriverLine,
    Flag,
    Layer,
    LeftOut,
    OnnxNodes,
    TorchCalls,
    Values,
)
from kernsweep.ops.reduce.config import SELECTING

_FLAGS = (
    Flag("DimLengths", "D", "100,60,16,240", "the sizes of x"),
    Flag("DimsToReduce", "R", "0,2", "the dimensions to reduce"),
    Flag("ReduceOp", "O", "0", "0 sum, 1 product, 2 min, 3 max, 4 norm_inf, 5 mean, 6 norm1, 7 norm2"),
    Flag("CompType", "C", help="passed over: a kernel declares its own accumulator", passed_over=True),
    Flag("NanPropagation", "N", help="passed over: a kernel declares what it makes of NaN", passed_over=True),
    Flag("IndicesUsed", "I", "0", "1 asks min, max and norm_inf for indices"),
    Flag("alpha", "A", "1", "only 1"),
    Flag("beta", "B", "0", "only 0"),
    Flag("dump_output", "o", "0", "only 0; use --dump"),
    Flag("in_data", "d", "", "a raw file that holds x"),
    Flag("multithreaded", "m", passed_over=True),
    Flag("forw", "F", "1", "forward is all that there is"),
    Flag("iter", "i", "1", "timed iterations"),
)
_DRIVER_MODES = ("sum", "product", "min", "max", "norm_inf", "mean", "norm1", "norm2")
_ONNX_MODES = {
    "ReduceSum": "sum",
    "ReduceMean": "mean",
    "ReduceProd": "product",
    "ReduceMin": "min",
    "ReduceMax": "max",
    "ReduceL1": "norm1",
    "ReduceL2": "norm2",
    "ArgMin": "min",
    "ArgMax": "max",
}
_TORCH_MODES = {
    "sum": "sum",
    "mean": "mean",
    "prod": "product",
    **{prefix + mode: mode for prefix in ("", "a", "arg") for mode in ("min", "max")},
}
_NORMS = {1: "norm1", 2: "norm2", math.inf: "norm_inf"}


def _values(shape: tuple[int, ...], axes: Sequence[int] | None, mode: str, indices: bool) -> Values:
    return {
        "input": shape or (1,),
        "axes": tuple(axes) if axes and shape else None,
        "mode": mode,
        "with_indices": indices or mode not in SELECTING,
    }


def _from_driver(line: DriverLine) -> Values:
    mode = line.choice("ReduceOp", {str(number): mode for number, mode in enumerate(_DRIVER_MODES)})
    shape, axes = line.sizes("DimLengths"), line.sizes("DimsToReduce")
    indices = line.switch("IndicesUsed") and mode in SELECTING
    if max(axes) >= len(shape) or len(set(axes)) < len(axes):
        raise line.refusal("DimsToReduce", f"use dimensions from 0 to {len(shape) - 1}, each once")
    # The driver itself sets both aside when it asks for indices.
    if (line.real("alpha"), line.real("beta")) != (1, 0) and not indices:
        raise LeftOut("an --alpha other than 1 or a --beta other than 0")
    if line.switch("dump_output"):
        raise LeftOut("--dump_output cannot be honoured; --dump saves the tensors")
    return {**_values(shape, axes, mode, indices), "index_type": "int32" if indices else None}


def _from_onnx(layer: Layer) -> Values:
    shape, mode = layer.shape(), _ONNX_MODES[layer.type]
    if layer.type.startswith("Arg"):
        return _values(shape, [layer.attributes.get("axis", 0)], mode, indices=True)
    given = layer.operand(1)
    axes = given.values if given else layer.attributes.get("axes", ())
    if axes is None:
        raise LeftOut("axes that are not constant")
    if not axes and layer.attributes.get("noop_with_empty_axes"):
        # Over no dimension is the same as over a new one of size 1.
        shape, axes = (*shape, 1), [-1]
    return _values(shape, axes, mode, indices=False)


def _from_torch(layer: Layer) -> Values:
    arguments = layer.attributes
    if "other" in arguments:
        raise LeftOut(f"an elementwise {layer.type} of two tensors")
    if arguments.get("dtype") is not None and layer.outputs[0] and layer.outputs[0].dtype != layer.dtype:
        raise LeftOut("a reduction into another type")
    mode = _TORCH_MODES.get(layer.type) or _NORMS.get(arguments.get("ord", 2))
    if mode is None:
        raise LeftOut("a norm other than 1, 2 or infinity")
    dims, indices = arguments.get("dim"), layer.type.startswith("arg") or len(layer.outputs) > 1
    values = _values(layer.shape(), [dims] if isinstance(dims, int) else dims, mode, indices)
    return {**values, "layout": layer.layout}


MAPPINGS = (
    DriverCommand(
        # The logger writes reducefp for float32, which the driver itself does not take.
        names={"reduce": "float32", "reducefp": "float32", "reducefp16": "float16", "reducefp64": "float64"}
        | {"reducebfp16": "bfloat16"},
        title="Reduce",
        flags=_FLAGS,
        convert=_from_driver,
        direction=lambda line: "forward",
        logged=("-A -B -C -D -I -N -O -R",),
        data_flags={"in_data": "x"},
    ),
    OnnxNodes(list(_ONNX_MODES), _from_onnx),
    TorchCalls([*_TORCH_MODES, "linalg_vector_norm"], _from_torch),
)
