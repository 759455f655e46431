"""The tables of rules and decompositions, by an operation's name, and what a rule is given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import torch

from kernsweep.harness.deriving.arithmetic import Arithmetic
from kernsweep.harness.deriving.estimate import Estimate

Function = TypeVar("Function", bound=Callable[..., Any])

RULES: dict[str, Callable[["Call"], Any]] = {}
"""From estimates to estimates."""
DECOMPOSITIONS: dict[str, Callable[..., Any]] = {}
"""Plain PyTorch, in simpler operations. Either kind may give NotImplemented, and leave it to the next."""

_POINTWISE_TYPES: dict[Any, Any] = {}


@dataclass(slots=True)
class Call:
    func: Any
    arithmetic: Arithmetic
    args: Sequence[Any]
    kwargs: Mapping[str, Any]

    @property
    def name(self) -> str:
        return str(self.func.overloadpacket.__name__)

    @property
    def inputs(self) -> list[Estimate]:
        return flat((self.args, self.kwargs), Estimate)

    def __getitem__(self, name: str) -> Any:
        """An argument by its name in the schema, with its default; None if this overload lacks it."""
        place, default = _parameters(self.func).get(name, (len(self.args), None))
        return self.args[place] if place < len(self.args) else self.kwargs.get(name, default)

    def run(self, part: Callable[[Estimate], Any] = lambda x: x.value, /, **changed: Any) -> Any:
        """The operation itself, on one part of each estimate, and with other values for some arguments."""
        args, kwargs = each(part, (list(self.args), dict(self.kwargs)), Estimate)
        for name, value in changed.items():
            if (place := _parameters(self.func)[name][0]) < len(args):
                args[place] = value
            else:
                kwargs[name] = value
        return self.func(*args, **kwargs)

    def pointwise_type(self) -> Any:
        """PyTorch's promotion rules are asked, on one element, and not restated."""
        kinds = [(x.dtype, not x.value.dim()) if isinstance(x, Estimate) else type(x) for x in self.args]
        key = self.func, *kinds, *self.kwargs.items()
        if key not in _POINTWISE_TYPES:
            one = self.run(lambda x: torch.ones((1,) * min(x.value.dim(), 1), dtype=x.dtype))
            _POINTWISE_TYPES[key] = one.dtype
        return _POINTWISE_TYPES[key]

    def promoted(self, x: Any, dtype: Any) -> Estimate:
        """A number or a tensor, as an operand of arithmetic in `dtype`."""
        if not isinstance(x, Estimate):
            if dtype.is_floating_point:
                return self.arithmetic.scalar(x, dtype)
            return Estimate(torch.tensor(x, device=self.arithmetic.device), dtype)
        if x.is_float or not dtype.is_floating_point:
            return x
        value = x.value.double()
        sigma = None if x.dtype == torch.bool else self.arithmetic.constant(value, dtype).sigma
        return Estimate(value, dtype, sigma, x.doubt)


@cache
def _parameters(func: Any) -> dict[str, tuple[int, Any]]:
    return {one.name: (place, one.default_value) for place, one in enumerate(func._schema.arguments)}


def rule(names: str) -> Callable[[Function], Function]:
    return _registrar(RULES, names)


def decomposition(names: str) -> Callable[[Function], Function]:
    return _registrar(DECOMPOSITIONS, names)


def _registrar(table: dict[str, Any], names: str) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        table.update(dict.fromkeys(names.split(), function))
        return function

    return register


def each(function: Callable[[Any], Any], nested: Any, kind: type) -> Any:
    if isinstance(nested, kind):
        return function(nested)
    if isinstance(nested, list):
        return [each(function, one, kind) for one in nested]
    if isinstance(nested, tuple):
        return tuple([each(function, one, kind) for one in nested])
    if isinstance(nested, dict):
        return {name: each(function, one, kind) for name, one in nested.items()}
    return nested


def flat(nested: Any, kind: type) -> list[Any]:
    found: list[Any] = []
    each(found.append, nested, kind)
    return found
