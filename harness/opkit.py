"""The public API for writing an op. Kernel authors need only what `kernsweep` itself exports."""

from kernsweep.harness.auditing.planted import Planted
from kernsweep.harness.base.compiled import compiled
from kernsweep.harness.base.errors import BadValue, Mismatch
from kernsweep.harness.importing.descriptors import Problem
from kernsweep.harness.importing.driver_lines import DriverLine, DriverTensor, layout_of_letters
from kernsweep.harness.importing.layouts import layout_of_strides
from kernsweep.harness.importing.mappings import (
    BenchdnnDriver,
    DriverCommand,
    DriverTest,
    Flag,
    Layer,
    LeftOut,
    OnnxNodes,
    Operand,
    TorchCalls,
    Values,
)
from kernsweep.harness.model.axes import (
    Axis,
    Choice,
    Sizes,
    Value,
    dtype_axis,
    format_value,
    parse_boolean,
    real,
    whole,
)
from kernsweep.harness.model.dtypes import DTYPES, FLOAT_TYPES, DType
from kernsweep.harness.model.fills import Fill, Mixture, Pattern
from kernsweep.harness.model.op import (
    Convention,
    Conventions,
    Expected,
    Implementation,
    Op,
    Step,
    accumulator,
)
from kernsweep.harness.model.tensors import (
    LAYOUT_HELP,
    Layout,
    TensorSpec,
    check_layout,
    layout_like,
    parse_layout,
    tensor,
)
from kernsweep.harness.verdict.bounds import allowed_error

__all__ = [
    "DTYPES",
    "FLOAT_TYPES",
    "LAYOUT_HELP",
    "Axis",
    "BadValue",
    "BenchdnnDriver",
    "Choice",
    "Convention",
    "Conventions",
    "DType",
    "DriverCommand",
    "DriverLine",
    "DriverTensor",
    "DriverTest",
    "Expected",
    "Fill",
    "Flag",
    "Implementation",
    "Layer",
    "Layout",
    "LeftOut",
    "Mismatch",
    "Mixture",
    "OnnxNodes",
    "Op",
    "Operand",
    "Pattern",
    "Planted",
    "Problem",
    "Sizes",
    "Step",
    "TensorSpec",
    "TorchCalls",
    "Value",
    "Values",
    "accumulator",
    "allowed_error",
    "check_layout",
    "compiled",
    "dtype_axis",
    "format_value",
    "layout_like",
    "layout_of_letters",
    "layout_of_strides",
    "parse_boolean",
    "parse_layout",
    "real",
    "tensor",
    "whole",
]
