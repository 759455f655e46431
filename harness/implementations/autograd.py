"""`backward="autograd"`: the later steps of an op, made from the gradients of its forward kernel."""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from kernsweep.harness.base.errors import Unsupported, UsageError
from kernsweep.harness.implementations.results import BadResult, returned_outputs
from kernsweep.harness.implementations.terms import overwrites_by_step, split_keywords
from kernsweep.harness.model.declaration import MARK, Declaration, Declared, label_of
from kernsweep.harness.model.op import Op, Step

Arrays = Mapping[str, Any]
Method = Callable[[Any, Arrays], Any]
"""Takes the config and the other arguments."""
Pullback = Callable[[Arrays, Sequence[str], bool], Arrays]
"""From the outputs' gradients to those of the named inputs. The last says whether to keep the graph."""


def with_backward(op: Op, function: Callable[..., Any], declaration: Declaration) -> list[Declared]:
    """The kernel as it is, unless it says that its gradients are the later steps."""
    label, (first, *later) = label_of(function), op.steps
    keywords = split_keywords(op, declaration.conventions)[0]
    if "backward" not in keywords:
        return [(function, declaration)]
    parameters = inspect.signature(function).parameters
    if problem := _problem(op, declaration, keywords["backward"], parameters):
        raise UsageError(f"{label}: {problem}")
    graph = _Graph(
        op, function, declaration.arrays, overwrites_by_step(label, keywords, op.steps)[first.name]
    )
    methods = {first: (graph.forward, [one for name, one in parameters.items() if name != "config"])}
    for step in later:
        known = [name for name in step.added if name in parameters]
        methods[step] = partial(graph.backward, step), keyword_only([*_gradients_read(op, step), *known])
    return kernels_for_steps(op, function, declaration, methods)


def kernels_for_steps(
    op: Op,
    function: Any,
    declaration: Declaration,
    methods: Mapping[Step, tuple[Method, Sequence[inspect.Parameter]]],
) -> list[Declared]:
    """A kernel for each step, with those arguments, from one function and what it declares."""
    keywords, conventions = split_keywords(op, declaration.conventions)
    overwrites = overwrites_by_step(label_of(function), keywords, methods)
    if len(methods) > 1:
        conventions.pop("interleave", None)  # It keeps a graph from one call to the next.
    kernels = []
    for step, (method, parameters) in methods.items():
        is_first = step is op.steps[0]
        names = {"takes", "where", *("params", "aliases") * is_first}
        passed = {name: keywords[name] for name in keywords.keys() & names}
        passed |= {"overwrites": overwrites[step.name]} if overwrites[step.name] else {}
        written = declaration.written if is_first else None
        own = replace(
            declaration, step=step.name, conventions=conventions | passed, written=written, is_plain=False
        )
        kernels.append((made := _named_like(function, method, parameters), own))
        setattr(made, MARK, (own,))
    return kernels


def keyword_only(names: Collection[str]) -> list[inspect.Parameter]:
    return [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in names]


def _named_like(function: Any, method: Method, parameters: Sequence[inspect.Parameter]) -> Callable[..., Any]:
    def call(config: Any, **arguments: Any) -> Any:
        return method(config, arguments)

    config = inspect.Parameter("config", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    signature = inspect.Signature(sorted([config, *parameters], key=lambda one: one.kind))
    vars(call).update(__signature__=signature, __wrapped__=function)
    call.__name__ = getattr(function, "__name__", type(function).__name__)
    return call


def _problem(op: Op, declaration: Declaration, value: Any, parameters: Collection[str]) -> str | None:
    first, *later = op.steps
    if value != "autograd":
        return f'backward is {value!r}; use "autograd", or leave it out'
    if declaration.step != first.name or declaration.arrays not in ("torch", "jax"):
        return f'backward="autograd" is for a {first.name} kernel with arrays="torch" or "jax"'
    inputs = {f"d{name}" for name in first.inputs}
    if not later or not all(_gradients_read(op, step) and inputs >= {*step.outputs} for step in later):
        return f"{op.name} has no backward that takes dY for an output Y and gives dX for an input X"
    if filled := [name for name in first.outputs if name in parameters and name not in first.inputs]:
        return f"autograd cannot follow an output that is filled in place; return {filled[0]} instead"
    return None


def _gradients_read(op: Op, step: Step) -> list[str]:
    return [f"d{name}" for name in op.steps[0].outputs if f"d{name}" in step.inputs]


class _Graph:
    def __init__(
        self, op: Op, function: Callable[..., Any], arrays: str, overwrites: Collection[str]
    ) -> None:
        self._op, self._function, self._label = op, function, label_of(function)
        self._record = recorder(arrays, self._label, (*overwrites, *op.steps[0].in_place))
        self._takes_config = "config" in inspect.signature(function).parameters
        self._pullback: Pullback | Unsupported | None = None
        self._sources: list[str] = []

    def forward(self, config: Any, arguments: Arrays) -> Any:
        first, *later = self._op.steps_for(config)
        self._pullback, specs = None, self._op.tensors(config)
        wanted = [name for name in self._op.outputs_for(config, first) if name in specs]
        asked = {name for step in later for name in self._op.outputs_for(config, step) if name in specs}
        self._sources = [name for name in arguments if f"d{name}" in asked and specs[name].dtype.is_float]

        def call(given: Arrays) -> Arrays:
            result = self._function(**given, **({"config": config} if self._takes_config else {}))
            return returned_outputs(self._label, first, first.in_place, result, wanted, given)

        ends = [name[1:] for step in later for name in _gradients_read(self._op, step) if name in specs]
        try:
            returned, self._pullback = self._record(call, arguments, self._sources, ends)
        except Unsupported as declined:
            self._pullback = Unsupported(str(declined))
            raise
        return returned

    def backward(self, step: Step, config: Any, arguments: Arrays) -> Arrays:
        pullback, is_last = self._pullback, step is self._op.steps_for(config)[-1]
        if isinstance(pullback, Unsupported):
            raise pullback
        if pullback is None:
            raise RuntimeError("backward needs a forward call before it")
        # A backward kernel may use up what forward saved. Timing then runs forward anew.
        self._pullback = None if is_last else pullback
        if not (names := [name for name in self._sources if f"d{name}" in step.outputs]):
            raise Unsupported("autograd has no floating input to give a gradient")
        read = _gradients_read(self._op, step)
        gradients = {name[1:]: arguments[name] for name in read if arguments[name] is not None}
        return {f"d{name}": one for name, one in pullback(gradients, names, not is_last).items()}


def recorder(arrays: str, label: str, changed: Collection[str]) -> Callable[..., tuple[Arrays, Pullback]]:
    """A function of `(call, given, names, ends)`, where `call` may write to the inputs in `changed`.

    It gives what `call(given)` returns, and the way from the gradients of `ends` to those of `names`.
    """
    return partial(_recorded_by_torch, label, changed) if arrays == "torch" else _recorded_by_jax


@cache
def _following() -> Any:
    import torch

    class Following(torch.autograd.Function):
        """Makes a tensor follow from a leaf, with no copy. Autograd lets nothing write to a leaf itself."""

        @staticmethod
        def forward(context: Any, tensor: Any, leaf: Any) -> Any:
            context.mark_dirty(tensor)
            return tensor

        @staticmethod
        def backward(context: Any, gradient: Any) -> Any:
            return None, gradient

    return Following


def _recorded_by_torch(
    label: str,
    changed: Collection[str],
    call: Callable[[Arrays], Arrays],
    given: Arrays,
    names: Sequence[str],
    ends: Sequence[str],
) -> tuple[Arrays, Pullback]:
    import torch

    sources = {n: (given[n].detach() if n in changed else given[n]).requires_grad_() for n in names}
    with torch.enable_grad():
        for name in sources.keys() & changed:
            _following().apply(given[name], sources[name])
        returned = call(given)

    def pullback(gradients: Arrays, wanted: Sequence[str], keep: bool) -> Arrays:
        tensors = {name: returned[name] if name in returned else given[name] for name in gradients}
        for name, end in tensors.items():
            if not getattr(end, "requires_grad", False):
                raise BadResult(
                    f"{label} returned {name} with no gradient; wrap the kernel in a "
                    "torch.autograd.Function, and do not detach its result"
                )
        leaves = [sources[name] for name in wanted]
        found = torch.autograd.grad(
            [*tensors.values()], leaves, [*gradients.values()], retain_graph=keep, materialize_grads=True
        )
        return dict(zip(wanted, found, strict=True))

    return returned, pullback


def _recorded_by_jax(
    call: Callable[[Arrays], Arrays], given: Arrays, names: Sequence[str], ends: Sequence[str]
) -> tuple[Arrays, Pullback]:
    import jax

    def differentiated(sources: Arrays) -> tuple[Arrays, Arrays]:
        returned = call({**given, **sources})
        return {name: returned[name] for name in ends}, returned

    _, vjp, returned = jax.vjp(differentiated, {name: given[name] for name in names}, has_aux=True)

    def pullback(gradients: Arrays, wanted: Sequence[str], keep: bool) -> Arrays:
        (found,) = vjp(dict(gradients))
        return {name: found[name] for name in wanted}

    return returned, pullback
