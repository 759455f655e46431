"""An implementation as JSON. The worker checks what it reads as it would check the kernels' own marks."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from kernsweep.harness.implementations.autograd import keyword_only
from kernsweep.harness.implementations.checking import Kernel, check_kernels, params_of
from kernsweep.harness.implementations.loading import Loaded, deciding_takes
from kernsweep.harness.model.axes import format_value
from kernsweep.harness.model.declaration import ARRAY_KINDS, DEVICES, Declaration, Declared
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.params import narrowed
from kernsweep.harness.model.settings import Settings

Where = Callable[[str, Any], bool]
"""Of a step's name and a config."""


def described(loaded: Loaded) -> dict[str, Any]:
    kernels = {step: _described(kernel) for step, kernel in loaded.kernels.items()}
    return {"name": loaded.name, "versions": loaded.versions, "kernels": kernels}


def _described(kernel: Kernel) -> dict[str, Any]:
    terms = kernel.terms
    takes = {
        axis: ["..." if one is ... else "auto" if one is None else format_value(one) for one in values]
        for axis, values in terms.takes.items()
    }
    return {
        "label": kernel.label,
        "arrays": kernel.arrays,
        "device": kernel.device,
        "names": [*kernel.parameters, *kernel.params],
        "where": terms.where is not None,
        "takes": takes,
        "params": terms.params,
        "keywords": {**kernel.conventions, "overwrites": terms.overwrites, "aliases": terms.aliases},
    }


def stand_ins(op: Op, settings: Settings, told: Mapping[str, Any], where: Where) -> Loaded:
    """Its kernels have the guest's arguments and declarations, and are never called."""
    declared = [_declared(op, step, one, where) for step, one in told["kernels"].items()]
    kernels = {
        step: replace(kernel, label=str(told["kernels"][step]["label"]))
        for step, kernel in check_kernels(op, declared, settings.conventions == "default").items()
    }
    versions = {str(name): str(version) for name, version in told["versions"].items()}
    params = narrowed(op, params_of(op, declared), settings.params)
    # The name goes into repro lines, so the guest only chooses among those that the command may mean.
    name = told["name"] if told["name"] in (*op.implementations, op._file) else settings.impl
    name = name if settings.impl in ("auto", *op.implementations) else settings.impl
    return Loaded(
        name, kernels, None, versions, params, deciding_takes(op, kernels, settings.direction), None
    )


def _declared(op: Op, step: str, told: Mapping[str, Any], where: Where) -> Declared:
    def stand_in() -> None:
        raise AssertionError("it runs in the guest")

    if told["arrays"] not in ARRAY_KINDS or told["device"] not in DEVICES:
        raise ValueError(f"arrays {told['arrays']!r} on {told['device']!r}")
    vars(stand_in)["__signature__"] = inspect.Signature(keyword_only(told["names"]))
    keywords = {name: _with_tuples(one) for name, one in told["keywords"].items() if one not in ([], {})}
    takes = {axis: [... if one == "..." else one for one in words] for axis, words in told["takes"].items()}
    params = {name: _with_tuples(values) for name, values in told["params"].items()}
    further = {"takes": takes, "params": params, "where": told["where"] and partial(where, step)}
    keywords |= {name: one for name, one in further.items() if one}
    return stand_in, Declaration(op.name, step, told["arrays"], told["device"], keywords)


def _with_tuples(value: Any) -> Any:
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value
