"""Makes ordinary kernels of a function that is called as the reference is. Backward is by autograd."""

import contextlib
import inspect
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from kernsweep.harness.base.errors import Unsupported, UsageError
from kernsweep.harness.functions.calling import Invocation, behind, kernel_invocation, state_of
from kernsweep.harness.functions.home import TORCH_PART
from kernsweep.harness.functions.libraries import (
    BOOL,
    gradient_name,
    named_libraries,
    reinterpreted,
)
from kernsweep.harness.functions.matching import matched_results
from kernsweep.harness.functions.op import FunctionOp
from kernsweep.harness.implementations.autograd import (
    Arrays,
    Pullback,
    kernels_for_steps,
    keyword_only,
    recorder,
)
from kernsweep.harness.implementations.results import BadResult
from kernsweep.harness.implementations.terms import overwrites_by_step, read_params
from kernsweep.harness.model.declaration import MARK, Declaration, KernelsFor, label_of

REFERENCE = KernelsFor(lambda op: op.kernels_of(op.subject.prober.invoke.function, None))


def ordinary_kernels(
    op: FunctionOp, marked: Any, declaration: Declaration | None
) -> list[Callable[..., Any]]:
    function, reference = behind(marked), op.subject.prober.invoke
    declaration = declaration or Declaration(op.name, "forward", "", None, {}, written={})
    conventions, arrays = dict(declaration.conventions), declaration.arrays or _arrays_for(op, function)
    label, backward = label_of(function), conventions.pop("backward", True) and len(op.steps) > 1
    if backward and arrays not in ("torch", "jax"):
        raise UsageError(
            f"{label} takes {arrays} arrays, which have no autograd; declare it with backward=False, and "
            f'mark a function that gives the gradients with @kernsweep.kernel("{op.name}.backward")'
        )
    if arrays == "torch":
        _keep_compiling()
    params = list(read_params(op, label, conventions))
    invoke = (
        reference if function is reference.function else kernel_invocation(label, function, reference, params)
    )
    calls = _Calls(op, invoke, label, arrays, backward, conventions.get("overwrites") or ())
    forward, *later = op.steps
    methods = {forward: (calls.forward, keyword_only([*forward.inputs, *params]))}
    if backward:
        methods[later[0]] = (
            calls.backward,
            keyword_only([n for n in later[0].inputs if n not in forward.outputs]),
        )
    ordinary = replace(declaration, op=op.name, arrays=arrays, conventions=conventions)
    return [made for made, _ in kernels_for_steps(op, function, ordinary, methods)]


def _compiled(op: FunctionOp) -> list[Callable[..., Any]]:
    """Each shape gets its own code, so that a case runs alone as it did in the sweep."""
    import torch

    ((function, declaration),) = (
        (one, mark)
        for one in vars(op.part(TORCH_PART)).values()
        if inspect.isfunction(one)
        for mark in getattr(one, MARK, ())
    )
    return ordinary_kernels(op, torch.compile(function, dynamic=False, fullgraph=True), declaration)


COMPILED = KernelsFor(_compiled)


def _keep_compiling() -> None:
    """After eight variants `torch.compile` runs a function uncompiled, and that would pass in its place."""
    import torch._dynamo.config as config

    config.cache_size_limit = config.accumulated_cache_size_limit = sys.maxsize  # As PyTorch 2.6 names them.


def _arrays_for(op: FunctionOp, function: Any) -> str:
    """The reference's, unless that is made of operators alone and so belongs to no library."""
    has_examples = any(one.example is not None for one in op.signature.tensors.values())
    if has_examples or named_libraries(op.subject.prober.invoke.function):
        return op.library
    named = next(iter(named_libraries(function)), op.library)
    # A kernel for PyTorch may well use NumPy for its constants or its grid.
    is_incidental = named == "numpy" and (len(op.steps) > 1 or not op.subject.runs_in(named))
    return op.library if is_incidental else named


class _Calls:
    def __init__(
        self, op: FunctionOp, invoke: Invocation, label: str, arrays: str, backward: bool, overwrites: Any
    ) -> None:
        self._op, self._invoke, self._label = op, invoke, label
        self._arrays, self._backward = arrays, backward
        self._overwrites = overwrites_by_step(label, {"overwrites": overwrites}, op.steps)["forward"]
        self._pullback: Pullback | None = None

    def forward(self, config: Any, arrays: Arrays) -> Arrays | None:
        dtypes, results, self._pullback = self._op.dtypes(config), self._op.results(config), None
        given = {
            name: reinterpreted(one, BOOL) if dtypes.get(name) == BOOL else one
            for name, one in arrays.items()
        }
        if self._backward:
            record = recorder(self._arrays, self._label, (*results.changed, *self._overwrites))
            call, names = partial(self._call, config), self._with_gradients(config)
            returned, self._pullback = record(call, given, names, results.differentiable)
        else:
            returned = self._call(config, given)
        return {
            name: reinterpreted(one, "uint8") if dtypes[name] == BOOL else one
            for name, one in returned.items()
        } or None

    def backward(self, config: Any, arrays: Arrays) -> Arrays:
        # Once only, since a backward kernel may use up what forward saved. Timing then runs forward anew.
        pullback, self._pullback = self._pullback, None
        if pullback is None:
            raise RuntimeError("backward needs a forward call before it")
        names, results = self._op.output_gradients, self._op.results(config)
        given = {name: arrays[names[name]] for name in results.differentiable}
        gradients = pullback(given, self._with_gradients(config), False)
        for name, one in gradients.items():
            if name not in results.reached and one.any():
                raise BadResult(
                    f"{self._label} gives {name} a gradient, and the reference gives it none", "failed"
                )
        return {gradient_name(name): gradients[name] for name in results.reached}

    def _with_gradients(self, config: Any) -> list[str]:
        signature = self._op.signature
        return [name for name in signature.tensors if signature.has_gradient(name, vars(config))]

    def _call(self, config: Any, given: Arrays) -> dict[str, Any]:
        held = state_of(self._invoke.function).values()
        shapes = {own: value.shape for own, value in held}
        for name, own in self._invoke.state.items():
            if given[name].shape != shapes[own]:
                raise Unsupported(f"the module's {own} has a shape of its own")
        device = next(iter(given.values())).device if self._arrays == "torch" else None
        with self._constants_on(device):
            result = self._invoke(self._op.subject.arguments(vars(config)) | dict(given), device)
        return matched_results(self._label, result, self._op.results(config).returned)

    def _constants_on(self, device: Any) -> contextlib.AbstractContextManager[Any]:
        """A reference need not say where its constants go. A kernel is called as its users call it."""
        is_reference = self._invoke is self._op.subject.prober.invoke
        return device if device is not None and is_reference else contextlib.nullcontext()
