"""The nodes of an ONNX model, with shapes inferred. Weights that lie in other files are never opened."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from kernsweep.harness.base.errors import Unavailable, UsageError
from kernsweep.harness.importing.catalog import mappings_by_name
from kernsweep.harness.importing.findings import (
    Findings,
    Imported,
    Outcome,
    Refused,
    another_op,
    attempt_layer,
)
from kernsweep.harness.importing.mappings import Layer, OnnxNodes, Operand
from kernsweep.harness.importing.sources import Source

try:
    import onnx
    from google.protobuf.message import DecodeError  # type: ignore[import-untyped, unused-ignore]
    from onnx import helper, inliner, numpy_helper, shape_inference
except ImportError as error:
    raise Unavailable(f"reading an ONNX model needs onnx ({error}); install kernsweep[onnx]") from None

_OWN_DOMAINS = ("", "ai.onnx")
_LARGEST_CONSTANT = 64
_TYPE_NAMES = {"FLOAT": "float32", "DOUBLE": "float64"}
_UNKNOWN_SHAPE = Refused("a shape that could not be inferred")


def read_model(source: Source, batch: int | None, dims: Mapping[str, int]) -> Findings:
    findings = Findings(source.path, "ONNX", "node")
    try:
        model = onnx.load_model_from_string(source.stream.read())
    except DecodeError:
        model = None
    if model is None or not model.HasField("graph"):
        raise UsageError(f"{source.path}: not an ONNX model, or one that is cut off; export it again")
    findings.notes += _fix_sizes(model.graph, batch, dims)
    _drop_weights(model.graph)
    while True:
        model = _with_shapes(model, source.path)
        outcomes = list(_outcomes(model))
        if not any(_correct_shape(model.graph, node, outcome) for node, outcome in outcomes):
            break
    for number, (node, outcome) in enumerate(outcomes):
        findings.add(outcome, _text(node.name) or f"{_text(node.op_type)} node {number}")
    return findings


def _with_shapes(model: Any, path: str) -> Any:
    try:
        model = inliner.inline_local_functions(model) if model.functions else model
        return shape_inference.infer_shapes(model, data_prop=True)
    except Exception as error:  # onnx's C++ raises several types, with no common base.
        raise UsageError(f"{path}: the model is not valid: {error}") from None


def _outcomes(model: Any) -> Iterator[tuple[Any, Outcome]]:
    opset = next((entry.version for entry in model.opset_import if entry.domain in _OWN_DOMAINS), 0)
    known = mappings_by_name(OnnxNodes)
    for node, operands in _nodes(model.graph, {}):
        if node.domain not in _OWN_DOMAINS or node.op_type not in known:
            domain = "" if node.domain in _OWN_DOMAINS else f"{_text(node.domain)}."
            yield node, another_op(domain + _text(node.op_type))
            continue
        inputs, outputs = (
            [operands.get(name, Operand(None, "")) if name else None for name in names]
            for names in (node.input, node.output)
        )
        if not inputs or inputs[0] is None or inputs[0].shape is None:
            yield node, _UNKNOWN_SHAPE
            continue
        attributes = {attribute.name: _attribute(attribute) for attribute in node.attribute}
        op, mapping = known[node.op_type]
        yield (
            node,
            attempt_layer(op, mapping.convert, Layer(node.op_type, attributes, inputs, outputs, opset)),
        )


def _correct_shape(graph: Any, node: Any, outcome: Outcome) -> bool:
    """Where ONNX infers another output than the op gives, gives later nodes an input of the op's shape."""
    if not isinstance(outcome, Imported) or outcome.case.skip_reason or not node.output:
        return False
    if not mappings_by_name(OnnxNodes)[node.op_type][1].decides_shape:
        return False
    name, shape = _text(node.output[0]), outcome.case.config.output
    noted = next((entry for entry in graph.value_info if entry.name == name), None)
    if not name or noted is None or tuple(dim.dim_value for dim in noted.type.tensor_type.shape.dim) == shape:
        return False
    graph.input.append(helper.make_tensor_value_info(name, noted.type.tensor_type.elem_type, shape))
    node.output[0] = ""
    graph.ClearField("value_info")
    graph.ClearField("output")
    return True


def _fix_sizes(graph: Any, batch: int | None, dims: Mapping[str, int]) -> list[str]:
    """Gives the inputs' dynamic sizes their values, and returns what users should know about them."""
    weights = {tensor.name for tensor in graph.initializer}
    shapes = [entry.type.tensor_type.shape.dim for entry in graph.input if entry.name not in weights]
    names = sorted({_text(dim.dim_param) for shape in shapes for dim in shape} - {""})
    for name in dims.keys() - set(names):
        raise UsageError(f"--dim names {name!r}; the model's dynamic sizes are: {', '.join(names) or 'none'}")
    batches = [s[0] for s in shapes if s and s[0].dim_value <= 0 and s[0].dim_param not in dims]
    sizes = {dim.dim_param: batch or 1 for dim in batches if dim.dim_param} | dict(dims)
    for dim in batches:
        dim.dim_value = batch or 1
    for entry in (*graph.input, *graph.value_info, *graph.output):
        for dim in entry.type.tensor_type.shape.dim:
            if dim.dim_param in sizes:
                dim.dim_value = sizes[dim.dim_param]
            elif dim.dim_value < 0:
                dim.ClearField("dim_value")
    if batches:
        _forget_stale_batch(graph, batch or 1)
    notes = []
    if batches and not batch:
        notes.append("the batch size is dynamic, and was taken as 1; --batch N sets it")
    if batch and not batches:
        notes.append(f"--batch {batch} changes nothing: the model's batch size is fixed")
    if open_names := [name for name in names if name not in sizes]:
        notes.append(f"dynamic sizes with no value: {', '.join(open_names)}; --dim NAME=SIZE sets one")
    return notes


def _forget_stale_batch(graph: Any, batch: int) -> None:
    # A model whose input was made dynamic after export still notes the old batch size on the other tensors,
    # and inference would keep those.
    for entry in (*graph.value_info, *graph.output):
        shape = entry.type.tensor_type.shape.dim
        if len(shape) > 1 and shape[0].dim_value not in (0, batch):
            shape[0].ClearField("dim_value")


def _drop_weights(graph: Any) -> None:
    """Inference copies the model several times, and needs only the shapes of large tensors."""
    for tensor in graph.initializer:
        if math.prod(tensor.dims) > 16 * _LARGEST_CONSTANT:
            tensor.ClearField("raw_data")


def _nodes(graph: Any, outer: Mapping[str, Operand]) -> Iterator[tuple[Any, Mapping[str, Operand]]]:
    """Every node, those of branches and loops too, with the tensors that it can see."""
    operands = dict(outer)
    for entry in (*graph.value_info, *graph.output, *graph.input):
        kind = entry.type.tensor_type
        is_known = kind.HasField("shape") and all(dim.HasField("dim_value") for dim in kind.shape.dim)
        shape = tuple(dim.dim_value for dim in kind.shape.dim) if is_known else None
        if shape is not None or entry.name not in operands:
            operands[entry.name] = Operand(shape, _type_name(kind.elem_type))
    operands |= {tensor.name: _constant(tensor) for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "Constant" and node.output and node.attribute:
            value = _attribute(node.attribute[0])
            if not isinstance(value, Operand):
                noted = operands.get(node.output[0], Operand(None, ""))
                value = Operand(noted.shape, noted.dtype, values=value if type(value) is tuple else (value,))
            operands[node.output[0]] = value
        yield node, operands
        for attribute in node.attribute:
            for inner in (attribute.g, *attribute.graphs):
                yield from _nodes(inner, operands) if inner.node else ()


def _constant(tensor: Any) -> Operand:
    values = None
    if math.prod(tensor.dims) <= _LARGEST_CONSTANT and tensor.data_location != tensor.EXTERNAL:
        try:
            values = tuple(numpy_helper.to_array(tensor).ravel().tolist())
        except (ValueError, TypeError, KeyError):
            values = None  # A mapping that needs them leaves its node out.
    return Operand(tuple(tensor.dims), _type_name(tensor.data_type), values=values)


def _attribute(attribute: Any) -> Any:
    if attribute.type == attribute.TENSOR:
        return _constant(attribute.t)
    value = None if attribute.ref_attr_name else helper.get_attribute_value(attribute)
    return tuple(value) if isinstance(value, list) else _text(value) if isinstance(value, bytes) else value


def _text(value: str | bytes) -> str:
    # protobuf hands over bytes for a string that is not UTF-8.
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _type_name(number: int) -> str:
    types = onnx.TensorProto.DataType
    name = types.Name(number) if number in types.values() else "unknown"
    return _TYPE_NAMES.get(name, name.lower())
