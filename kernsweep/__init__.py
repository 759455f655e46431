"""Sweep a kernel over shapes, windows, pads and strides, and say whether it is right."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from kernsweep.harness.api.checks import check
    from kernsweep.harness.api.grades import grade
    from kernsweep.harness.api.sweeps import (
        Dataset,
        Results,
        assert_passes,
        dataset_from_module,
        load_dataset,
        run,
        sweep,
    )
    from kernsweep.harness.base.errors import Unavailable, Unsupported, UsageError
    from kernsweep.harness.cuda.library import CudaLibrary
    from kernsweep.harness.cuda.source import CudaSource
    from kernsweep.harness.functions.declaring import Input, Size
    from kernsweep.harness.functions.reference import reference
    from kernsweep.harness.model.case import Case
    from kernsweep.harness.model.declaration import kernel
    from kernsweep.harness.model.records import CaseRecord, RunRecord, SummaryRecord

__all__ = [
    "Case",
    "CaseRecord",
    "CudaLibrary",
    "CudaSource",
    "Dataset",
    "Input",
    "Results",
    "RunRecord",
    "Size",
    "SummaryRecord",
    "Unavailable",
    "Unsupported",
    "UsageError",
    "assert_passes",
    "check",
    "dataset_from_module",
    "grade",
    "kernel",
    "load_dataset",
    "reference",
    "run",
    "sweep",
]

# Imported on first use, so that `--help` and pytest's start stay quick.
_HOMES = {
    "Case": "model.case",
    "CaseRecord": "model.records",
    "CudaLibrary": "cuda.library",
    "CudaSource": "cuda.source",
    "Dataset": "api.sweeps",
    "Input": "functions.declaring",
    "Results": "api.sweeps",
    "RunRecord": "model.records",
    "Size": "functions.declaring",
    "SummaryRecord": "model.records",
    "Unavailable": "base.errors",
    "Unsupported": "base.errors",
    "UsageError": "base.errors",
    "assert_passes": "api.sweeps",
    "check": "api.checks",
    "dataset_from_module": "api.sweeps",
    "grade": "api.grades",
    "kernel": "model.declaration",
    "load_dataset": "api.sweeps",
    "reference": "functions.reference",
    "run": "api.sweeps",
    "sweep": "api.sweeps",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kernsweep' has no attribute {name!r}")
    from kernsweep.harness.base.system import is_supported, require_support

    value: Any
    if _HOMES[name].startswith("api.") and not is_supported():
        # Only a call is refused. A class can still be imported, and stand in an annotation.
        value = type(name, (), {"__new__": lambda *_, **__: require_support()})
    else:
        value = getattr(import_module(f"kernsweep.harness.{_HOMES[name]}"), name)
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
