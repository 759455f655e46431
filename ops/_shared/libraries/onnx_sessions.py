"""Runs one ONNX node in onnxruntime as users run a model: fixed shapes, and all graph optimisation on."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import onnx
import onnxruntime
from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as NoKernel

import kernsweep as ks

OPSET = 22

# Under this many input elements, starting a session's threads costs more than running the node.
_FEWEST_FOR_THREADS = 2**18


class _Input(NamedTuple):
    name: str
    dtype: Any
    shape: tuple[int, ...]
    constant: bytes | None


def versions() -> dict[str, str]:
    return {"onnxruntime": onnxruntime.__version__, "onnx": onnx.__version__}


def run_node(
    op_type: str,
    inputs: Mapping[str, np.ndarray | None],
    outputs: Mapping[str, Any],
    attributes: Mapping[str, Any],
    *,
    constants: tuple[str, ...] = (),
    opset: int = OPSET,
) -> list[np.ndarray]:
    """The node's outputs. `inputs` and `outputs` (names to dtypes) are in the operator's order.

    An input that is None is left out. Those named in `constants` become initialisers, as a model's weights
    are. Attribute values must be hashable: give tuples for lists. A type that the operator or the CPU
    provider does not have skips the case.
    """
    described = tuple(
        None
        if array is None
        else _Input(name, array.dtype, array.shape, array.tobytes() if name in constants else None)
        for name, array in inputs.items()
    )
    session = _session(op_type, opset, described, tuple(outputs.items()), tuple(attributes.items()))
    feeds = {name: array for name, array in inputs.items() if array is not None and name not in constants}
    return list(session.run(None, feeds))


# A case's fills come one after another, and share a session.
@lru_cache(maxsize=4)
def _session(
    op_type: str,
    opset: int,
    inputs: tuple[_Input | None, ...],
    outputs: tuple[tuple[str, Any], ...],
    attributes: tuple[tuple[str, Any], ...],
) -> Any:
    given = [each for each in inputs if each is not None]
    _check_type(op_type, opset, given[0].dtype)
    names = ["" if each is None else each.name for each in inputs]
    while not names[-1]:
        names.pop()  # An empty last name is legal, but crashes onnxruntime's layer norm.
    node = onnx.helper.make_node(op_type, names, [name for name, _ in outputs], **dict(attributes))
    graph = onnx.helper.make_graph(
        [node],
        op_type,
        [_value_info(each.name, each.dtype, each.shape) for each in given if each.constant is None],
        [_value_info(name, dtype, None) for name, dtype in outputs],
        [
            onnx.numpy_helper.from_array(np.frombuffer(constant, dtype).reshape(shape), name)
            for name, dtype, shape, constant in given
            if constant is not None
        ],
    )
    model = onnx.helper.make_model_gen_version(graph, opset_imports=[onnx.helper.make_opsetid("", opset)])
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.log_severity_level = 4  # Errors are raised as well.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if np.prod(given[0].shape) < _FEWEST_FOR_THREADS:
        options.intra_op_num_threads = 1
    try:
        return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    except NoKernel:
        raise ks.Unsupported(f"onnxruntime has no {given[0].dtype} {op_type} for the CPU") from None


def _value_info(name: str, dtype: Any, shape: tuple[int, ...] | None) -> Any:
    return onnx.helper.make_tensor_value_info(name, _element_type(dtype), shape)


def _element_type(dtype: Any) -> int:
    return int(onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


def _check_type(op_type: str, opset: int, dtype: Any) -> None:
    name = onnx.TensorProto.DataType.Name(_element_type(dtype)).lower()
    if f"tensor({name})" not in onnx.defs.get_schema(op_type, opset).inputs[0].types:
        raise ks.Unsupported(f"ONNX's {op_type} does not take {dtype}")
