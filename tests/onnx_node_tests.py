"""ONNX's own node tests, from the installed package: a check of a reference from outside."""

import importlib
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx.backend.test.case import node as node_cases


@dataclass(frozen=True)
class NodeTest:
    name: str
    op_type: str
    attributes: dict[str, Any]
    """Lists as tuples, and text as str."""
    inputs: list[np.ndarray]
    outputs: list[np.ndarray]
    rtol: float
    atol: float


def node_tests(*modules: str) -> list[NodeTest]:
    """The tests that modules of `onnx.backend.test.case.node` make, such as `maxpool` or `reducesum`.

    Importing a module makes its tests. ONNX's loader imports those of every operator, which takes seconds.
    Tests of an operator's expansion into others are left out: their data is the same.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        imported = [importlib.import_module(f"{node_cases.__name__}.{module}") for module in modules]
    # Each module has a class named after its operator.
    op_types = {name.lower() for module in imported for name in vars(module)}
    return [
        _node_test(case)
        for case in node_cases._NodeTestCases
        if "_expanded" not in case.name and case.model.graph.node[0].op_type.lower() in op_types
    ]


def _node_test(case: Any) -> NodeTest:
    node = case.model.graph.node[0]
    attributes = {each.name: _plain(onnx.helper.get_attribute_value(each)) for each in node.attribute}
    inputs, outputs = ([np.asarray(array) for array in arrays] for arrays in case.data_sets[0])
    return NodeTest(case.name, node.op_type, attributes, inputs, outputs, case.rtol, case.atol)


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode()
    return tuple(value) if isinstance(value, list) else value
