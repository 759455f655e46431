"""Gives a solution's module the case's parameters, whatever it calls them and does with them.

They are written during its construction, at the moment when each has its first values. So any copy that the
constructor then makes, be it transposed, cast or multiplied out, is a copy of the case's values.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.nn.modules.module import register_module_parameter_registration_hook
from torch.utils._python_dispatch import TorchDispatchMode

from kernsweep.harness.grading.modes import tensors_in

Moment = tuple[str, tuple[int, ...], int]
"""An operation, its result's shape, and how many such came before."""
Tensors = Mapping[str, Any]

_FILLING = ("aten::fill_", "aten::zero_")


class _Writes(TorchDispatchMode):
    """Tells of each floating tensor that is given values, if it is as large as some parameter."""

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        """Or a function that the constructor warms up would never be compiled."""
        return True

    def __init__(self, like: Tensors, seen: Callable[[Moment, Any, Any], None]) -> None:
        super().__init__()
        self._sizes, self._seen = {one.numel() for one in like.values()}, seen
        self._counts = Counter[tuple[str, tuple[int, ...]]]()

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result, name = func(*args, **(kwargs or {})), func.name()
        writes = "lift_fresh" in name or not (func.is_view or "empty" in name)
        if writes and type(result) in (torch.Tensor, torch.nn.Parameter) and result.numel() in self._sizes:
            is_readable = not result.is_meta and not (
                result.is_cuda and torch.cuda.is_current_stream_capturing()
            )
            is_plain = is_readable and result.is_floating_point() and result.layout == torch.strided
            if is_plain and result.nbytes == result.untyped_storage().nbytes():
                self._counts[kind := (name, tuple(result.shape))] += 1
                self._seen((*kind, self._counts[kind]), result, args)
        return result


@dataclass(eq=False)
class _Memory:
    tensor: Any
    source: "_Memory | None" = None
    """The parameter, or likely parameter, from which it was made."""
    is_parameter: bool = False
    last: Moment | None = None
    equals: dict[str, Moment] = field(default_factory=dict)
    """When it first held what each of the task's parameters starts with."""
    refills: list[tuple[str, Moment]] = field(default_factory=list)
    """When it was filled with that again, as by `init.ones_` after a norm's own constructor."""


class Matching:
    """Made from one construction, under the seed that gave the task's module its `own` parameters."""

    def __init__(self, construct: Callable[[], Any], own: Tensors, buffers: set[str]) -> None:
        """`own` and `buffers` go by the names in the task's module."""
        self._construct, self._own = construct, own
        self._memories: dict[int, _Memory] = {}
        self._varied = {name for name, one in own.items() if one.min() != one.max()}
        self._registered: list[tuple[Any, _Memory]] = []
        with register_module_parameter_registration_hook(self._register), _Writes(own, self._note):
            module = construct()
        homes = self._homes(module, buffers)
        seen = [name for name, home in homes.items() if name in home.equals]
        self._namesakes = [
            name
            for name, one in module.named_parameters()
            if name in own and name not in seen and one.shape == own[name].shape and _same(own[name], one)
        ]
        self.unset = [name for name in own if name not in (*homes, *self._namesakes)]
        self._moments = {home.equals.get(name, home.last): name for name, home in homes.items()}
        self._moments |= {
            at: name for name, home in homes.items() for refilled, at in home.refills if refilled == name
        }
        self.live: dict[str, tuple[str, bool]] = {}
        """For each of its parameters that is one of the task's: which, and whether it is transposed."""
        for its_name, one in module.named_parameters():
            memory = self._memories.get(_address(one))
            for name, home in homes.items():
                is_copy = memory and home in (memory, memory.source)
                ways = [
                    way for way in (False, True) if is_copy and _same(oriented(home.tensor, one, way), one)
                ]
                if ways:
                    self.live[its_name] = name, ways[0] != _is_transposed(own[name], home.tensor)
        self.live |= {name: (name, False) for name in self._namesakes}
        self._memories, self._registered = {}, []

    def built(self, values: Tensors) -> Any:
        def write(moment: Moment, result: Any, _: Any) -> None:
            if name := self._moments.get(moment):
                result.detach().copy_(oriented(values[name], result, _is_transposed(values[name], result)))

        with _Writes(self._own, write):
            module = self._construct()
        # These came by their first values in pieces, so that no one moment has them.
        for name in self._namesakes:
            module.get_parameter(name).detach().copy_(values[name])
        return module

    def _register(self, _: Any, __: str, parameter: Any) -> None:
        if parameter is not None:
            memory = self._memories.setdefault(_address(parameter), _Memory(parameter.data))
            memory.is_parameter = True
            self._registered.append((parameter, memory))

    def _note(self, moment: Moment, result: Any, arguments: Any) -> None:
        memory = self._memories.setdefault(_address(result), _Memory(result))
        memory.last = moment
        for other in filter(None, (self._memories.get(_address(one)) for one in tensors_in(arguments))):
            if other is not memory and (other.source or other.is_parameter or self._varied & {*other.equals}):
                memory.source = other.source or other
        for name, own in self._own.items():
            if name not in memory.equals and _same(own, result):
                memory.equals[name] = moment
            elif moment[0].startswith(_FILLING) and _same(own, result):
                memory.refills.append((name, moment))

    def _homes(self, module: Any, buffers: set[str]) -> dict[str, _Memory]:
        """By their random values; else by name; else in order, by constant values and then by shape."""
        names = {id(one): name for name, one in module.named_parameters()}
        named = [(names.get(id(one), ""), memory) for one, memory in self._registered]
        for prefix, part in module.named_modules():
            for word, one in (*vars(part).items(), *part.named_buffers(recurse=False)):
                name = f"{prefix}.{word}".lstrip(".")
                is_statistic = any(word == buffer.rpartition(".")[2] for buffer in buffers)
                if isinstance(one, torch.Tensor) and _address(one) in self._memories and not is_statistic:
                    named.append((name, self._memories[_address(one)]))
        originals = [(name, memory) for name, memory in named if memory.last and not memory.source]
        every = [("", one) for one in self._memories.values()]
        # Their values cannot tell deep copies apart, nor from an original that is then dropped.
        twins = [
            (name, self._memories[_address(one)])
            for name, one in module.named_parameters()
            if _address(one) in self._memories and sum(_same(one, own) for own in self._own.values()) > 1
        ]
        rules: list[tuple[list[tuple[str, _Memory]], Callable[[str, str, _Memory], bool]]] = [
            (twins, lambda own, name, one: own == name and own in one.equals),
            (every, lambda own, _, one: own in self._varied & {*one.equals}),
            (originals, lambda own, name, one: own == name and _fits(self._own[own], one.tensor)),
            (originals, lambda own, name, one: own in one.equals and _last_word(own) == _last_word(name)),
            (originals, lambda own, _, one: own in one.equals),
            (originals, lambda own, _, one: one.is_parameter and _fits(self._own[own], one.tensor)),
            (every, lambda own, _, one: own in one.equals and not one.source),  # It went into a larger one.
        ]
        homes: dict[str, _Memory] = {}
        for candidates, rule in rules:
            for own in (own for own in self._own if own not in homes):
                found = (
                    one for name, one in candidates if one not in homes.values() and rule(own, name, one)
                )
                if home := next(found, None):
                    homes[own] = home
        return homes


def parameters_of(construct: Callable[[], Any]) -> dict[str, Any]:
    """By name, in the order in which the constructor makes them."""
    made: list[int] = []
    with register_module_parameter_registration_hook(lambda _, __, one: made.append(id(one))):
        found = [*construct().named_parameters()]
    order = {number: at for at, number in enumerate(made)}
    found.sort(key=lambda pair: order.get(id(pair[1]), len(made)))  # A deep copy follows its original.
    return {name: one.detach() for name, one in found}


def oriented(values: Any, like: Any, transposed: bool) -> Any:
    values = values.t() if transposed and values.ndim == 2 else values
    return values.reshape(like.shape) if values.numel() == like.numel() else values


def _is_transposed(own: Any, other: Any) -> bool:
    return (
        own.ndim == 2 and 1 not in own.shape and own.shape != other.shape and own.shape == other.shape[::-1]
    )


def _fits(own: Any, other: Any) -> bool:
    return own.squeeze().shape == other.squeeze().shape or _is_transposed(own, other)


def _same(one: Any, other: Any) -> bool:
    if one.numel() != other.numel() or one.dtype != other.dtype:
        return False
    return torch.equal(one.detach().reshape(-1).cpu(), other.detach().reshape(-1).cpu())


def _address(tensor: Any) -> int:
    return tensor.untyped_storage().data_ptr() if tensor.layout == torch.strided else 0


def _last_word(name: str) -> str:
    return name.replace(".", "_").rpartition("_")[2]
