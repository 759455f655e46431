"""A task in KernelBench's format: `Model`, `get_inputs` and `get_init_inputs`, under any of its numbers."""

import contextlib
import math
import os
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode

from kernsweep.harness.base.errors import BadOp, Mismatch, UsageError, describe
from kernsweep.harness.base.python_files import import_file
from kernsweep.harness.functions.calling import identifier, positional_names
from kernsweep.harness.functions.libraries import dtype_name, stored_type
from kernsweep.harness.grading.modes import SEED, Making, Measuring, Redraw, seeded, tensors_in
from kernsweep.harness.grading.numbers import Numbers, Script
from kernsweep.harness.model.dtypes import DTYPES

# Two for each term of a product, and 64 terms cost a reference as much as an element does.
_FLOPS_FOR_AN_ELEMENT = 128


@dataclass(frozen=True)
class Tensor:
    shape: tuple[int, ...]
    dtype: str
    role: str
    """`input`, `parameter` or `buffer`."""
    place: int | str
    """Among the arguments of `forward`, or its name in the module."""
    draw: str | None = None
    """`rand` or `randn`, if it is that function's result and nothing more."""
    strides: tuple[int, ...] = ()
    """Of an input that is not contiguous."""

    @property
    def size(self) -> int:
        return math.prod(self.shape)


@dataclass(frozen=True)
class Outline:
    """What the task is under some numbers, found without making its tensors."""

    tensors: Mapping[str, Tensor]
    arguments: Sequence[Any]
    """Of `forward`, with None for each tensor."""
    largest: int = 0
    """Of all its tensors and intermediates, in elements."""
    returned: int = 0
    flops: int = 0
    operations: int = 0
    written: tuple[str, ...] = ()
    """The inputs that `Model` changes."""

    @property
    def cost(self) -> float:
        return max(self.largest, self.flops / _FLOPS_FOR_AN_ELEMENT)


class Task:
    def __init__(self, path: str) -> None:
        """Raises UsageError for a file that is no task, and BadOp for one that does not run."""
        self.path, self.name = path, identifier(Path(path).stem)
        if not os.path.isfile(path) or not path.endswith(".py"):
            raise UsageError(f"there is no Python file {path}")
        try:
            module = import_file(Path(path), plain_name=False)
        except (Exception, SystemExit) as error:
            raise UsageError(f"{path} failed to import: {describe(error)}") from None
        if lacking := [
            name for name in ("Model", "get_inputs", "get_init_inputs") if name not in vars(module)
        ]:
            raise UsageError(f"{path} has no {lacking[0]}; a task has Model, get_inputs and get_init_inputs")
        self.Model, self.script = module.Model, Script(module, Path(path).read_bytes())
        self.own, self._device, self._turn = dict(self.script.own), "meta", threading.RLock()
        self._outlines, self._models = lru_cache(4096)(self._outline), lru_cache(24)(self._model)
        if not self.accepts(self.own):  # It may need values, as for a mask or an `if`.
            self._device = "cpu"
            self._outlines.cache_clear()
        if isinstance(refusal := self._outlines(self._key(self.own)), str):
            raise BadOp(f"{path} does not run as it is: {refusal}")
        self.tensors = self.outline(self.own).tensors
        if not self.inputs:
            raise BadOp(f"{path}: get_inputs gives no tensor")

    @property
    def inputs(self) -> list[str]:
        return [name for name, one in self.tensors.items() if one.role == "input"]

    def outline(self, numbers: Numbers) -> Outline:
        """Raises Mismatch."""
        if isinstance(found := self._outlines(self._key(numbers)), str):
            raise Mismatch(f"the task does not take these numbers: {found}")
        return found

    def accepts(self, numbers: Numbers) -> bool:
        return not isinstance(self._outlines(self._key(numbers)), str)

    def cost(self, numbers: Numbers) -> float:
        return self.outline(numbers).cost if self.accepts(numbers) else math.inf

    def given(self, numbers: Numbers) -> tuple[Outline, list[Any]]:
        """Its tensors and its constructor's arguments, even if `forward` does not take them. Raises."""
        with self._making(self._device) as making:
            variables = self.script.with_numbers(numbers)
            inputs, arguments = list(variables["get_inputs"]()), list(variables["get_init_inputs"]())
            return self._described(inputs, self.Model(*arguments), making), arguments

    def init_arguments(self, numbers: Numbers) -> list[Any]:
        with self._making("cpu"):
            return list(self.script.with_numbers(numbers)["get_init_inputs"]())

    def new_model(self, numbers: Numbers, device: str = "cpu") -> Any:
        """With the parameters that a seed gives it, as in KernelBench."""
        arguments = self.init_arguments(numbers)
        with self._making(device):
            return self.Model(*arguments)

    def model(self, numbers: Numbers) -> Any:
        with self._turn:
            return self._models(self._key(numbers))

    def state(self, numbers: Numbers) -> dict[str, Any]:
        """That module's parameters and buffers."""
        with self._turn:
            model = self.model(numbers)
            held = dict(model.named_parameters()) | dict(model.named_buffers())
        return {name: held[one.place].detach() for name, one in self.tensors.items() if one.role != "input"}

    def drawn(self, numbers: Numbers, seed: int, redraw: Redraw | None = None) -> dict[str, Any]:
        """The tensors of `get_inputs`."""
        with self._making("cpu", seed, redraw):
            inputs = list(self.script.with_numbers(numbers)["get_inputs"]())
        return {name: inputs[int(self.tensors[name].place)].detach() for name in self.inputs}

    def arguments(self, values: Mapping[str, Any]) -> list[Any]:
        """Of `forward`. `values` has the numbers and the input tensors."""
        placed = {self.tensors[name].place: values[name] for name in self.inputs}
        return [placed.get(at, plain) for at, plain in enumerate(self.outline(values).arguments)]

    def __call__(self, **values: Any) -> Any:
        """`Model` as a function of the numbers and all its tensors, which it leaves as they are."""
        outline, state = self.outline(values), {}
        values |= {name: values[name].clone() for name in outline.written}
        for name, one in outline.tensors.items():
            if one.strides:
                values[name] = _in_the_order_of(one.strides, values[name])
            elif one.role != "input":
                state[one.place] = values[name].clone() if one.role == "buffer" else values[name]
        is_hollow = values[self.inputs[0]].is_meta
        with self._turn, warnings.catch_warnings(action="ignore"):  # The call swaps the module's parameters.
            model = self._models(self._key(values), "meta") if is_hollow else self.model(values)
            return torch.func.functional_call(model, state, tuple(self.arguments(values)))

    def _key(self, numbers: Numbers) -> tuple[Any, ...]:
        return tuple(numbers.get(name, own) for name, own in self.script.own.items())

    def _numbers(self, key: tuple[Any, ...]) -> dict[str, Any]:
        return dict(zip(self.script.own, key, strict=True))

    def _model(self, key: tuple[Any, ...], device: str = "cpu") -> Any:
        return self.new_model(self._numbers(key), device)

    def _outline(self, key: tuple[Any, ...]) -> Outline | str:
        """Or why the task does not take these numbers."""
        try:
            with self._making(self._device) as making, torch.no_grad():
                variables = self.script.with_numbers(self._numbers(key))
                inputs, model = list(variables["get_inputs"]()), self.Model(*variables["get_init_inputs"]())
                outline = self._described(inputs, model, making)
                given = {
                    name: inputs[one.place] for name, one in outline.tensors.items() if type(one.place) is int
                }
                versions = {name: one._version for name, one in given.items()}
                with FlopCounterMode(display=False) as counter, Measuring() as made:
                    returned = [one.numel() for one in tensors_in(model(*inputs))]
        except Exception as error:
            return describe(error).partition("\n")[0]
        sizes = [*(one.size for one in outline.tensors.values()), *returned]
        if not (all(sizes) and returned):
            return "a tensor is empty, or none is returned"
        if _kinds(outline.tensors) != _kinds(vars(self).get("tensors", outline.tensors)):
            return "it has other tensors"
        return replace(
            outline,
            largest=max(sizes + made.sizes),
            returned=sum(returned),
            flops=counter.get_total_flops(),
            operations=len(made.sizes),
            written=tuple(name for name, one in given.items() if one._version != versions[name]),
        )

    def _described(self, inputs: Sequence[Any], model: Any, making: Making) -> Outline:
        if any(tensors_in(one) and not isinstance(one, torch.Tensor) for one in inputs):
            raise TypeError("get_inputs gives a list or a dict of tensors; pass each as an argument")
        names = positional_names(model, len(inputs))
        found = [(names[at], "input", at, one) for at, one in enumerate(inputs) if tensors_in(one)]
        found += [(name, "parameter", name, one) for name, one in model.named_parameters()]
        found += [(name, "buffer", name, one) for name, one in model.named_buffers()]
        tensors: dict[str, Tensor] = {}
        for word, role, place, one in found:
            name = identifier(word)
            while name in (*tensors, *self.script.own, "dtype", "layout", "config", "out", "self"):
                name += "_in"
            if stored_type(dtype_name(one.dtype)) not in DTYPES:
                raise TypeError(f"{word} is {dtype_name(one.dtype)}, which kernsweep cannot judge")
            strides = one.stride() if role == "input" and not one.is_contiguous() else ()
            dtype, draw = dtype_name(one.dtype), making.draw_of(one)
            tensors[name] = Tensor(tuple(one.shape), dtype, role, place, draw, strides)
        return Outline(tensors, [None if tensors_in(one) else one for one in inputs])

    @contextlib.contextmanager
    def _making(self, device: str, seed: int = SEED, redraw: Redraw | None = None) -> Iterator[Making]:
        with self._turn, seeded(seed), torch.device(device), Making(device, redraw) as making:
            yield making


def _in_the_order_of(strides: Sequence[int], tensor: Any) -> Any:
    """A dense copy."""
    order = sorted(range(len(strides)), key=lambda dim: -strides[dim])
    copy = tensor.permute(order).clone(memory_format=torch.contiguous_format)
    return copy.permute([order.index(dim) for dim in range(len(order))])


def _kinds(tensors: Mapping[str, Tensor]) -> list[tuple[Any, ...]]:
    return [(name, len(one.shape), one.dtype, one.place) for name, one in tensors.items()]
