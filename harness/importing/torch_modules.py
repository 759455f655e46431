"""The layers of a PyTorch module, as seen in one forward pass."""

import os
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from kernsweep.harness.importing.findings import Findings
from kernsweep.harness.model.registry import find_op
from kernsweep.harness.space.dataset import Dataset, dataset_from_rows
from kernsweep.harness.space.writing import write_cases


def dataset_from_module(
    module: Callable[..., Any],
    example_input: Any,
    op: str | None = None,
    path: str | os.PathLike[str] | None = None,
) -> Dataset:
    """The cases of one op in `module(example_input)`, each named for its submodule; written to `path` too.

    A tuple is several arguments, and a dict is keyword arguments. The module is left as it was. The
    dataset's `description` is the account of the import, and a layer that no case can stand for is a warning.
    """
    from kernsweep.harness.importing.torch_tracing import trace

    name = getattr(module, "__name__", type(module).__name__)
    findings = Findings(name, "PyTorch", "call", op_option="op=")
    trace(module, example_input, findings)
    chosen = findings.ops(find_op(op) if op else None)[0]
    report = "\n".join(findings.report([chosen]))
    if findings.has_refusals(chosen):
        warnings.warn(report, stacklevel=3)
    if path is not None:
        write_cases(os.fspath(path), chosen, findings.rows(chosen))
        name = os.fspath(path)
    return replace(dataset_from_rows(chosen, name, findings.rows(chosen)), description=report)
