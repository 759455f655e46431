"""The public API for writing an op. Kernel authors need only what `kernsweep` itself exports."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kernsweep.harness.auditing.planted import Planted, Planter, Where, collect, everywhere
from kernsweep.harness.base.compiled import compiled
from kernsweep.harness.base.errors import BadValue, Mismatch
from kernsweep.harness.base.threads import map_on_all_cores
from kernsweep.harness.data.tiles import cut
from kernsweep.harness.importing.descriptors import Problem
from kernsweep.harness.importing.driver_lines import DriverLine, DriverTensor, layout_of_letters
from kernsweep.harness.importing.layouts import layout_of_strides
from kernsweep.harness.importing.mappings import (
    BenchdnnDriver,
    BenchProgram,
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
from kernsweep.harness.model.features import Features
from kernsweep.harness.model.fills import Fill, Made, Mixture, Pattern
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

if TYPE_CHECKING:
    from kernsweep.harness.fusion.loops import parallel_loop, perhaps
    from kernsweep.harness.verdict.sum_bounds import (
        SUM_LIMITS,
        SumLimits,
        bound_one_sum,
        flushed,
        gamma,
        roundoff,
        sum_bound,
        sum_limits,
    )

__all__ = [
    "DTYPES",
    "FLOAT_TYPES",
    "LAYOUT_HELP",
    "SUM_LIMITS",
    "Axis",
    "BadValue",
    "BenchProgram",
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
    "Features",
    "Fill",
    "Flag",
    "Implementation",
    "Layer",
    "Layout",
    "LeftOut",
    "Made",
    "Mismatch",
    "Mixture",
    "OnnxNodes",
    "Op",
    "Operand",
    "Pattern",
    "Planted",
    "Planter",
    "Problem",
    "Sizes",
    "Step",
    "SumLimits",
    "TensorSpec",
    "TorchCalls",
    "Value",
    "Values",
    "Where",
    "accumulator",
    "allowed_error",
    "bound_one_sum",
    "check_layout",
    "collect",
    "compiled",
    "cut",
    "dtype_axis",
    "everywhere",
    "flushed",
    "format_value",
    "gamma",
    "layout_like",
    "layout_of_letters",
    "layout_of_strides",
    "map_on_all_cores",
    "parallel_loop",
    "parse_boolean",
    "parse_layout",
    "perhaps",
    "real",
    "roundoff",
    "sum_bound",
    "sum_limits",
    "tensor",
    "whole",
]


def __getattr__(name: str) -> Any:
    """The helpers for bounds and loops load NumPy and Numba, so they are imported on first use."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "fusion.loops" if name in ("parallel_loop", "perhaps") else "verdict.sum_bounds"
    return getattr(import_module(f"kernsweep.harness.{module}"), name)
