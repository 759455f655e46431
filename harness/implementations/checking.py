"""Checks a decorated function against its op when it is loaded, not when a case first calls it."""

import inspect
import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kernsweep.harness.base.errors import Unsupported, UsageError, suggestion
from kernsweep.harness.implementations.terms import (
    KEYWORDS,
    Terms,
    read_params,
    read_terms,
    split_keywords,
    takes_keyword,
)
from kernsweep.harness.model.declaration import Declared, label_of
from kernsweep.harness.model.op import Convention, Op, Step
from kernsweep.harness.model.params import Params
from kernsweep.harness.model.takes import asks_for_negative_strides
from kernsweep.harness.model.tensors import REVERSED, TensorSpec

COMMON_CONVENTIONS = (
    Convention(
        "accumulate",
        ("float32", "input", "float16", "bfloat16", "float64"),
        precision=True,
        gives_up="all arithmetic on 16-bit tensors may be in 16 bits, which hides much in long sums",
    ),
    Convention("flush_subnormals", (False, True), precision=True, gives_up="subnormals may count as zero"),
)
_INTERLEAVE = Convention("interleave", (False, True))


@dataclass(frozen=True)
class Kernel:
    function: Callable[..., Any]
    label: str
    """The function's name and place, for messages."""
    step: Step
    arrays: str
    device: str | None
    parameters: tuple[str, ...]
    """`config` and the tensors that it names."""
    filled: tuple[str, ...]
    """The outputs among those, which it writes in place. It returns the others."""
    conventions: Mapping[str, Any]
    """All of them, defaults included."""
    interleave: bool
    """It keeps nothing between calls, so calls for several cases may be mixed."""
    terms: Terms
    params: tuple[str, ...]
    """The implementation's parameters that it is called with."""
    written: Mapping[str, Any] | None

    def aliases_for(self, specs: Mapping[str, TensorSpec]) -> dict[str, str]:
        """Those whose two tensors have one shape, type and layout."""
        pairs = self.terms.aliases.items()
        return {
            output: read for output, read in pairs if output in specs and specs[output] == specs.get(read)
        }

    def require_named(self, tensors: Collection[str]) -> None:
        """Raises Unsupported if the case has a tensor of which this kernel may never have heard."""
        added = [name for name in self.step.added if name in tensors]
        lacking = [name for name in added if name not in self.parameters]
        # An output may be returned, and need no input: there, one name shows that the kernel knows of both.
        if lacking and (lacking == added or {*added}.isdisjoint(self.step.outputs)):
            raise Unsupported(f"{self.step.name} does not name {' or '.join(lacking)}")


def check_kernels(op: Op, declared: Sequence[Declared], default_precision: bool = False) -> dict[str, Kernel]:
    """The kernels by the name of their step."""
    steps = {step.name: step for step in op.steps}
    shared_names = {convention.name for convention in op.conventions if convention.shared}
    shared: dict[str, Any] = {}
    for _, declaration in reversed(declared):
        shared |= {name: value for name, value in declaration.conventions.items() if name in shared_names}
    kernels: dict[str, Kernel] = {}
    params = params_of(op, declared)
    for function, declaration in declared:
        label, name = label_of(function), declaration.step
        if name not in steps:
            raise UsageError(f"{label}: {op.name} has no step {name!r}; {suggestion(name, steps)}")
        if name in kernels:
            raise UsageError(
                f"{label} and {kernels[name].label} are both {op.name}.{name}; "
                "keep one, or choose with --impl FILE:FUNCTION"
            )
        keywords, conventions = split_keywords(op, {**shared, **declaration.conventions})
        terms, conventions = (
            read_terms(op, steps[name], label, keywords),
            _conventions(op, label, conventions),
        )
        parameters = _parameters(function, label, steps[name], declaration.arrays, params)
        own_params = tuple(one for one in params if takes_keyword(function, one))
        if lacking := [one for one in terms.params if one not in own_params]:
            raise UsageError(f"{label}: params has {lacking[0]!r}; give the function that argument")
        if default_precision:
            conventions |= {one.name: one.choices[0] for one in _conventions_of(op) if one.precision}
        filled = tuple(
            one for one in parameters if one in steps[name].outputs and declaration.arrays != "jax"
        )
        conventions["zeroed"] = _zeroed(label, conventions["zeroed"], steps[name], filled)
        if declaration.arrays in ("torch", "jax") and asks_for_negative_strides(op, terms.takes):
            raise UsageError(
                f"{label}: takes has {REVERSED!r}, but {declaration.arrays} has no negative strides"
            )
        for output, read in terms.aliases.items():
            if output not in filled or read not in parameters or output in conventions["zeroed"]:
                raise UsageError(
                    f"{label}: aliases has {output!r}; the function must take {output} and {read} as "
                    f"arguments, and {output} cannot be zeroed"
                )
        interleave = conventions.pop("interleave")
        kernels[name] = Kernel(
            function,
            label,
            steps[name],
            declaration.arrays,
            declaration.device,
            parameters,
            filled,
            conventions,
            interleave,
            terms,
            own_params,
            declaration.written,
        )
    for name in (convention.name for convention in op.conventions if convention.must_agree):
        if len({kernel.conventions[name] for kernel in kernels.values()}) > 1:
            labels = " and ".join(kernel.label for kernel in kernels.values())
            raise UsageError(f"{labels} differ in {name}; declare one value")
    return kernels


def params_of(op: Op, declared: Sequence[Declared]) -> Params:
    """One kernel's parameter is the implementation's: any other that names it gets the same value."""
    params: dict[str, Any] = {}
    for function, declaration in declared:
        label = label_of(function)
        for name, values in read_params(op, label, split_keywords(op, declaration.conventions)[0]).items():
            if params.setdefault(name, values) != values:
                raise UsageError(
                    f"{label}: params has other values for {name} than another kernel; give each its own name"
                )
    return params


def departures(op: Op, kernel: Kernel) -> dict[str, Any]:
    """The conventions in force for it that are not defaults, as JSON has them."""
    defaults = {"zeroed": (), **{one.name: one.choices[0] for one in _conventions_of(op)}}
    changed = {name: value for name, value in kernel.conventions.items() if value != defaults[name]}
    return json.loads(json.dumps(changed, default=str))


def _conventions_of(op: Op) -> tuple[Convention, ...]:
    return (*COMMON_CONVENTIONS, _INTERLEAVE, *op.conventions)


def _parameters(
    function: Callable[..., Any], label: str, step: Step, arrays: str, params: Collection[str]
) -> tuple[str, ...]:
    known = ("config", *step.inputs, *step.carried, *step.outputs)
    if inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function):
        raise UsageError(f"{label}: a kernel must be a plain function, not a coroutine or a generator")
    named = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.POSITIONAL_ONLY:
            raise UsageError(f"{label}: {name} is positional-only, but a kernel gets its arguments by name")
        if name in known:
            named.append(name)
        elif (
            name not in params
            and parameter.default is parameter.empty
            and parameter.kind
            not in (
                parameter.VAR_POSITIONAL,
                parameter.VAR_KEYWORD,
            )
        ):
            raise UsageError(f"{label}: {step.name} has no argument {name!r}; it can take {', '.join(known)}")
    if arrays == "jax" and (
        handed := [name for name in named if name not in ("config", *step.inputs, *step.carried)]
    ):
        raise UsageError(
            f"{label}: a JAX array cannot be filled in place; return {handed[0]} instead of naming it"
        )
    return tuple(named)


def _conventions(op: Op, label: str, declared: Mapping[str, Any]) -> dict[str, Any]:
    known = {convention.name: convention.choices for convention in _conventions_of(op)}
    for name, value in declared.items():
        if name not in known and name != "zeroed":
            hint = suggestion(name, [*known, "zeroed", *KEYWORDS])
            raise UsageError(f"{label}: {op.name} has no convention {name!r}; {hint}")
        if name in known and value not in known[name]:
            choices = ", ".join(repr(choice) for choice in known[name] if choice is not None)
            raise UsageError(f"{label}: {name} is {value!r}; use one of {choices}")
    return {"zeroed": (), **{name: choices[0] for name, choices in known.items()}, **declared}


def _zeroed(label: str, declared: Any, step: Step, filled: Sequence[str]) -> tuple[str, ...]:
    names = tuple(declared) if isinstance(declared, list | tuple | set) else (declared,)
    for name in names:
        if name not in filled or name in step.inputs:
            raise UsageError(
                f"{label}: zeroed has {name!r}; list outputs that the function takes as arguments, "
                "and that are no inputs"
            )
    return names
