"""The matrix products of ONNX models and PyTorch modules."""

from dataclasses import replace
from typing import Any

from kernsweep.harness.opkit import BadValue, Layer, LeftOut, OnnxNodes, Operand, TorchCalls, Values
from kernsweep.ops._shared.importing_floats import as_written
from kernsweep.ops.matmul.importing.product import (
    OTHER_SCALES,
    is_row_of,
    output_shape,
    product,
    transposed,
)

# Pairs of torch.nn.functional.ScalingType: TensorWise, RowWise, and BlockWise1x128 with BlockWise128x128.
_RECIPES = {((0,), (0,)): "tensor", ((1,), (1,)): "row", ((4,), (5,)): "block"}


def _operands(layer: Layer, first: int = 0) -> tuple[Operand, Operand]:
    a, b = layer.operand(first), layer.operand(first + 1)
    if a is None or b is None:
        raise BadValue(f"{layer.type} needs two operands")
    layer.shape(first + 1)  # Without a shape its type is not known either, and the shape is the reason.
    return a, b


def _with_addend(a: Operand, b: Operand, y: Operand, addend: Operand | None, alpha: Any, beta: Any) -> Values:
    """Gemm and addmm have one input for both a bias and a c."""
    if addend and beta == 1 and is_row_of(addend, output_shape(a, b)[-1]):
        return product(a, b, y, alpha=alpha, bias=addend)
    return product(a, b, y, alpha=alpha, beta=beta, c=addend)


def _onnx_matmul(layer: Layer) -> Values:
    if layer.type == "QLinearMatMul":
        raise LeftOut("an output that is quantised again (QLinearMatMul)")
    for zero_point in filter(None, layer.inputs[2:]):
        if zero_point.values is None or any(zero_point.values):
            raise LeftOut("zero points")
    return product(
        *_operands(layer), Operand(None, "int32" if layer.type == "MatMulInteger" else layer.dtype)
    )


def _onnx_gemm(layer: Layer) -> Values:
    factors = [layer.attributes.get(name, 1.0) for name in ("alpha", "beta")]
    if not all(isinstance(factor, int | float) for factor in factors):
        raise BadValue(f"alpha and beta are {factors}; give a number for each")
    a, b = (
        transposed(operand) if layer.attributes.get(name) else operand
        for operand, name in zip(_operands(layer), ("transA", "transB"), strict=True)
    )
    return _with_addend(a, b, Operand(None, layer.dtype), layer.operand(2), *map(as_written, factors))


def _result(layer: Layer) -> Operand:
    result = layer.outputs[0]
    assert result
    # The others may drop a vector's dimension, and say nothing of how a kernel stores its output.
    return result if layer.type.endswith("mm") else replace(result, layout="channels_first")


def _torch_matmul(layer: Layer) -> Values:
    a, b = _operands(layer)
    if layer.type == "linear":
        return _with_addend(a, transposed(b), _result(layer), layer.attributes["bias"], 1, 1)
    return product(a, b, _result(layer))


def _torch_addmm(layer: Layer) -> Values:
    (a, b), addend = _operands(layer, 1), layer.attributes["self"]
    if layer.type == "addmv":
        addend = Operand((*addend.shape, 1), addend.dtype)
    return _with_addend(a, b, _result(layer), addend, layer.attributes["alpha"], layer.attributes["beta"])


def _torch_scaled(layer: Layer) -> Values:
    given = layer.attributes
    if given.get("scale_result"):
        raise LeftOut("a scale for the output")
    if given.get("contraction_dim") not in (None, (), (1, 0)):
        raise LeftOut("contraction_dim")
    notes = ["use_fast_accum, which a kernel declares as a convention"] * given["use_fast_accum"]
    operands = (*_operands(layer), _result(layer))
    if layer.type == "_scaled_mm":
        scales = given["scale_a"], given["scale_b"]
        return product(*operands, bias=given["bias"], scales=scales, passed_over=notes)
    scaling = _RECIPES.get((given["recipe_a"], given["recipe_b"]))
    if not scaling:
        raise LeftOut(OTHER_SCALES)
    return {**product(*operands, bias=given["bias"], passed_over=notes), "scaling": scaling}


MAPPINGS = (
    OnnxNodes(["MatMul", "MatMulInteger", "QLinearMatMul"], _onnx_matmul),
    OnnxNodes(["Gemm"], _onnx_gemm),
    TorchCalls(["linear", "matmul", "mm", "bmm", "mv", "dot", "_int_mm"], _torch_matmul),
    TorchCalls(["addmm", "baddbmm", "addmv"], _torch_addmm),
    TorchCalls(["_scaled_mm", "_scaled_mm_v2"], _torch_scaled),
)
