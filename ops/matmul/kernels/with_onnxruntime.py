"""Matmul in onnxruntime: a model of one MatMul, MatMulInteger or Gemm node, with b stored in it."""

from typing import Any

import numpy as np

import kernsweep as ks
from kernsweep.harness.opkit import DTYPES
from kernsweep.ops._shared.libraries.onnx_sessions import run_node, versions
from kernsweep.ops.matmul.config import MatmulConfig

__all__ = ["forward", "versions"]


@ks.kernel("matmul.forward", takes={"scaling": "none"})
def forward(config: MatmulConfig, a: np.ndarray, b: np.ndarray, c: Any, bias: Any) -> Any:
    if config.out_dtype != ("int32" if config.dtype == "int8" else config.dtype):
        raise ks.Unsupported("ONNX's products have their operands' type, or int32 for int8")
    outputs = {"y": DTYPES[config.out_dtype].numpy}
    if c is None and bias is None and config.alpha == 1:
        node = "MatMulInteger" if config.dtype == "int8" else "MatMul"
        return run_node(node, {"a": a, "b": b}, outputs, {}, constants=("b",))[0]
    if config.batch or (c is not None and bias is not None):
        raise ks.Unsupported("ONNX's Gemm has no batch, and adds c or a bias but not both")
    factors = {"alpha": config.alpha, "beta": config.beta or 1.0}
    if config.dtype == "float64" and any(float(np.float32(one)) != one for one in factors.values()):
        raise ks.Unsupported("ONNX holds alpha and beta in float32")
    turned = {"transA": int(config.a_layout == "column"), "transB": int(config.b_layout == "column")}
    inputs = {
        "a": a.T if turned["transA"] else a,
        "b": b.T if turned["transB"] else b,
        "c": bias if c is None else c,
    }
    return run_node("Gemm", inputs, outputs, factors | turned, constants=("b",))[0]
