"""Calls a function or a module with inputs by name, and names what it returns."""

import contextlib
import copy
import inspect
import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from kernsweep.harness.base.errors import UsageError, suggestion
from kernsweep.harness.functions.libraries import is_module

_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
_BEHIND = "_kernsweep_stands_for"
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def name_of(function: Any) -> str:
    name = getattr(getattr(function, "func", function), "__name__", type(function).__name__)
    return identifier(name) if name != "<lambda>" else "function"


def identifier(text: str) -> str:
    word = re.sub(r"\W+", "_", text, flags=re.ASCII).strip("_")
    return word if word.isidentifier() else f"n{word}"


def signature_of(function: Any) -> inspect.Signature | None:
    """None where it does not say, as PyTorch's built-in functions do not."""
    with contextlib.suppress(TypeError, ValueError):
        return inspect.signature(function.forward if is_module(function) else function)
    return None


def stand_in(kernel: Any) -> Callable[..., Any]:
    """Takes a mark in place of a kernel that cannot, or that is not ours to mark."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        return kernel(*arguments, **keywords)

    vars(call)[_BEHIND] = behind(kernel)
    return call


def behind(kernel: Any) -> Any:
    return getattr(kernel, "__dict__", {}).get(_BEHIND, kernel)


def positional_names(function: Any, count: int) -> list[str]:
    """Names for that many arguments."""
    signature = signature_of(function)
    names = (
        [one.name for one in signature.parameters.values() if one.kind in _POSITIONAL] if signature else []
    )
    return [names[at] if at < len(names) else f"arg{at}" for at in range(count)]


def state_of(module: Any) -> dict[str, tuple[str, Any]]:
    """A module's parameters, and then its saved buffers: by an input's name, their own name and value."""
    if not is_module(module):
        return {}
    saved = module.state_dict().keys()
    found = [*module.named_parameters(), *(one for one in module.named_buffers() if one[0] in saved)]
    return {identifier(name.replace("_orig_mod.", "")): (name, value) for name, value in found}


class Invocation:
    """How one function takes the inputs."""

    def __init__(
        self, function: Any, positional: Sequence[str], keywords: Sequence[str], state: Mapping[str, str]
    ) -> None:
        """`state` has, for each input that a module holds, its name there."""
        self.function, self.positional, self.keywords, self.state = function, positional, keywords, state
        self._copies: dict[str, Any] = {}
        self._turn = threading.Lock()

    def on(self, device: Any) -> Any:
        """A module is copied, so that the user's own is never moved or changed."""
        if is_module(self.function) and str(device) not in self._copies:
            self._copies[str(device)] = copy.deepcopy(self.function).to(device)
        return self._copies.get(str(device), self.function)

    def __call__(self, values: Mapping[str, Any], device: Any = None) -> Any:
        arguments = tuple(values[name] for name in self.positional)
        keywords = {name: values[name] for name in self.keywords}
        if not is_module(self.function):
            return self.function(*arguments, **keywords)
        import torch

        state = {own: values[name] for name, own in self.state.items()}
        with self._turn:  # The call swaps the module's parameters.
            return torch.func.functional_call(self.on(device), state, arguments, keywords)


def reference_invocation(title: str, function: Any, names: Sequence[str]) -> Invocation:
    """By position as far as that goes, so that a kernel may name its arguments otherwise."""
    state = {name: own for name, (own, _) in state_of(function).items()}
    names = [name for name in names if name not in state]
    signature = signature_of(function)
    parameters = list(signature.parameters.values()) if signature else []
    known = [one.name for one in parameters if one.kind not in _VARIADIC]
    kinds = {one.kind for one in parameters} if signature else {inspect.Parameter.VAR_POSITIONAL}
    others = [name for name in names if name not in known]
    if others and kinds.isdisjoint(_VARIADIC):
        hint = suggestion(others[0], known) if known else "it takes none"
        raise UsageError(f"{title}: inputs has {others[0]!r}, but the reference has no such argument; {hint}")
    positional = []
    for one in parameters:
        if one.name in known and one.name not in names and one.default is one.empty:
            raise UsageError(
                f"{title}: the reference takes {one.name}, which inputs lacks; "
                "give it a shape string, or a list of values"
            )
    for one in parameters:
        if one.kind not in _POSITIONAL or one.name not in names:
            break
        positional.append(one.name)
    if inspect.Parameter.VAR_POSITIONAL in kinds:
        positional += others
    return Invocation(function, positional, [name for name in names if name not in positional], state)


def kernel_invocation(
    label: str, kernel: Any, reference: Invocation, params: Sequence[str] = ()
) -> Invocation:
    """As the reference is called. A module's parameters follow the arguments, unless it is a module too."""
    held, buffers = list(reference.state), _buffers(reference)
    names = [*reference.positional, *reference.keywords, *held]
    state = _matched_state(label, kernel, reference, names)
    positional, keywords, held = (
        [name for name in group if name not in state]
        for group in (reference.positional, reference.keywords, held)
    )
    signature, learnt = signature_of(kernel), [name for name in held if name not in buffers]
    ways = [
        way
        for extra in (held, learnt)
        for way in (
            (positional, [*keywords, *extra]),
            ([*positional, *extra], keywords),
            ([], [*positional, *keywords, *extra]),
            ([*positional, *keywords, *extra], []),
        )
    ]
    for by_position, by_name in ways:
        with contextlib.suppress(TypeError):
            if signature:
                signature.bind(*by_position, **dict.fromkeys((*by_name, *params)))
            return Invocation(kernel, by_position, [*by_name, *params], state)
    raise UsageError(
        f"{label} takes {signature}, but is called as the reference is, with "
        f"({', '.join([*positional, *keywords, *learnt, *params])}); give it those arguments"
    )


def _buffers(reference: Invocation) -> set[str]:
    learnt = dict(reference.function.named_parameters()) if reference.state else {}
    return {name for name, own in reference.state.items() if own not in learnt}


def _matched_state(label: str, kernel: Any, reference: Invocation, names: Sequence[str]) -> dict[str, str]:
    """By name, and else in order, where the two modules have parameters of the same shapes left."""
    own, theirs = state_of(kernel), state_of(reference.function)
    matched = {name: own[name][0] for name in own if name in names}
    learnt = dict(kernel.named_parameters()) if own else {}
    left = [(name, value) for key, (name, value) in own.items() if key not in names and name in learnt]
    spare = [name for name in theirs if name not in matched and name not in _buffers(reference)]
    if left and [value.shape for _, value in left] != [theirs[name][1].shape for name in spare]:
        raise UsageError(
            f"{label} has the parameter {left[0][0]}, which is no input of the reference; "
            f"name it after one of {', '.join(spare or names)}"
        )
    return matched | {name: own_name for name, (own_name, _) in zip(spare, left, strict=False)}


def leaves(result: Any, name: str = "out") -> Iterator[tuple[str, Any]]:
    """Everything in nested tuples, lists and dicts but None, with a name for each."""
    if isinstance(result, Mapping):
        for key in sorted(result, key=str):
            yield from leaves(result[key], identifier(str(key) if name == "out" else f"{name}_{key}"))
    elif isinstance(result, tuple | list):
        for position, item in enumerate(result):
            yield from leaves(item, f"{name}{'_' * (name != 'out')}{position}")
    elif result is not None:
        yield name, result
