"""Makes ordinary kernels of a function that is called as the reference is. Backward is by autograd."""

import contextlib
import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from kernsweep.harness.base.errors import Unsupported, UsageError
from kernsweep.harness.functions.calling import Invocation, behind, kernel_invocation, state_of
from kernsweep.harness.functions.libraries import (
    BOOL,
    gradient_name,
    named_libraries,
    reinterpreted,
)
from kernsweep.harness.functions.matching import matched_results
from kernsweep.harness.functions.op import FunctionOp
from kernsweep.harness.implementations.checking import label_of
from kernsweep.harness.implementations.results import BadResult
from kernsweep.harness.model.declaration import Declaration, KernelsFor, kernel

Arrays = Mapping[str, Any]
Pullback = Callable[[Arrays], Arrays]
"""From the outputs' gradients to the inputs'."""

REFERENCE = KernelsFor(lambda op: op.kernels_of(op.subject.prober.invoke.function, None))


def ordinary_kernels(
    op: FunctionOp, marked: Any, declaration: Declaration | None
) -> list[Callable[..., Any]]:
    function, reference = behind(marked), op.subject.prober.invoke
    conventions = dict(declaration.conventions if declaration else {})
    arrays, device = (declaration.arrays, declaration.device) if declaration else ("", None)
    arrays = arrays or _arrays_for(op, function)
    label, backward = label_of(function), conventions.pop("backward", True) and len(op.steps) > 1
    if backward and arrays not in ("torch", "jax"):
        raise UsageError(
            f"{label} takes {arrays} arrays, which have no autograd; declare it with backward=False, and "
            f'mark a function that gives the gradients with @kernsweep.kernel("{op.name}.backward")'
        )
    if backward:
        conventions.pop("interleave", None)  # It keeps a graph from one call to the next.
    if arrays == "torch":
        _keep_compiling()
    invoke = reference if function is reference.function else kernel_invocation(label, function, reference)
    calls = _Calls(op, invoke, label, arrays, backward)
    forward, *later = op.steps
    steps = {forward.name: (calls.forward, forward.inputs)}
    if backward:
        steps["backward"] = calls.backward, tuple(n for n in later[0].inputs if n not in forward.outputs)
    return [
        kernel(f"{op.name}.{step}", arrays=arrays, device=device, **conventions)(
            _named(method, function, names)
        )
        for step, (method, names) in steps.items()
    ]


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


def _named(method: Callable[..., Any], function: Any, tensors: Sequence[str]) -> Callable[..., Any]:
    def call(config: Any, **arrays: Any) -> Any:
        return method(config, arrays)

    parameters = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in ("config", *tensors)]
    vars(call).update(__signature__=inspect.Signature(parameters), __wrapped__=function)
    call.__name__ = getattr(function, "__name__", type(function).__name__)
    return call


class _Calls:
    def __init__(self, op: FunctionOp, invoke: Invocation, label: str, arrays: str, backward: bool) -> None:
        self._op, self._invoke, self._label = op, invoke, label
        self._arrays, self._backward = arrays, backward
        self._pullback: Pullback | None = None

    def forward(self, config: Any, arrays: Arrays) -> Arrays | None:
        dtypes, self._pullback = self._op.dtypes(config), None
        given = {
            name: reinterpreted(one, BOOL) if dtypes[name] == BOOL else one for name, one in arrays.items()
        }
        returned: Arrays
        if not self._backward:
            returned = self._call(config, given)
        else:
            recorded = self._recorded_by_torch if self._arrays == "torch" else self._recorded_by_jax
            returned, self._pullback = recorded(config, given)
        return {
            name: reinterpreted(one, "uint8") if dtypes[name] == BOOL else one
            for name, one in returned.items()
        } or None

    def backward(self, config: Any, arrays: Arrays) -> Arrays:
        # Once only, since a backward kernel may use up what forward saved. Timing then runs forward anew.
        pullback, self._pullback = self._pullback, None
        if pullback is None:
            raise RuntimeError("backward needs a forward call before it")
        names = self._op.output_gradients
        gradients = pullback({name: arrays[names[name]] for name in self._op.results(config).differentiable})
        return {gradient_name(name): one for name, one in gradients.items()}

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

    def _recorded_by_torch(self, config: Any, given: Arrays) -> tuple[Arrays, Pullback]:
        import torch

        results, label = self._op.results(config), self._label
        names = [name for name in given if self._op.signature.has_gradient(name, config.dtype)]
        sources = {
            n: (given[n].clone() if n in results.changed else given[n]).requires_grad_() for n in names
        }
        with torch.enable_grad():
            for name in sources.keys() & results.changed:
                given[name].copy_(sources[name])  # Autograd lets nothing write to a leaf.
            returned = self._call(config, given)

        def pullback(gradients: Arrays) -> Arrays:
            ends = {name: returned[name] if name in returned else given[name] for name in gradients}
            for name, end in ends.items():
                if not getattr(end, "requires_grad", False):
                    raise BadResult(
                        f"{label} returned {name} with no gradient; wrap the kernel in a "
                        f"torch.autograd.Function, or detach {name} in the reference too"
                    )
            found = torch.autograd.grad(
                [*ends.values()], [*sources.values()], [*gradients.values()], allow_unused=True
            )
            by_name = dict(zip(sources, found, strict=True))
            for name, one in by_name.items():
                if name not in results.reached and one is not None and one.any():
                    raise BadResult(
                        f"{label} gives {name} a gradient, and the reference gives it none", "failed"
                    )
            return {
                n: torch.zeros_like(sources[n]) if by_name[n] is None else by_name[n] for n in results.reached
            }

        return returned, pullback

    def _recorded_by_jax(self, config: Any, given: Arrays) -> tuple[Arrays, Pullback]:
        import jax

        results = self._op.results(config)

        def call(sources: Arrays) -> tuple[Arrays, Arrays]:
            returned = self._call(config, {**given, **sources})
            return {name: returned[name] for name in results.differentiable}, returned

        _, vjp, returned = jax.vjp(call, {name: given[name] for name in results.reached}, has_aux=True)
        return returned, lambda gradients: vjp(dict(gradients))[0]
