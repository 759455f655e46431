"""In the guest: a solution's `ModelNew`, or the task's own module, as a kernel of the task's op."""

import hashlib
import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from kernsweep.cache.store import user_folder
from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.base.locks import locked
from kernsweep.harness.functions.calling import leaves
from kernsweep.harness.grading import launches
from kernsweep.harness.grading.modes import SEED, seeded
from kernsweep.harness.grading.numbers import Numbers
from kernsweep.harness.grading.parameters import Matching, oriented, parameters_of
from kernsweep.harness.grading.task import Task
from kernsweep.harness.implementations.results import BadResult
from kernsweep.harness.model.declaration import plain_kernel

BASELINES = {"eager": "the task's own module", "compiled": "that under torch.compile"}

_PLAIN_TYPES = (torch.Tensor, torch.nn.Parameter)


class Submission:
    def __init__(self, task: Task, impl: str, load: Callable[[], ModuleType], backward: bool) -> None:
        self._task, self._impl, self._backward = task, impl, backward
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
        self._class = task.Model if impl in BASELINES else _imported(impl, load)
        self._numbers: Numbers | None = None
        self._sums: list[int] | None = None
        self._module: Any = None
        self._calls = 0
        self._launched: str | None = None
        self._unset: list[str] = []

    def as_module(self, op: str, home: str) -> ModuleType:
        def ModelNew(**values: Any) -> Any:
            return self._call(values)

        written = self._task.outline(self._task.own).written
        # Fast math flushes subnormals, which no task can tell from zero.
        keywords: dict[str, Any] = {"arrays": "torch", "flush_subnormals": True, "overwrites": written}
        module = ModuleType(__name__ + "_of_task")
        vars(module)["kernel"] = plain_kernel(op, home, **keywords)(ModelNew)
        return module

    def take_in(self, numbers: Numbers, held: Mapping[str, Any], device: str, dtype: str | None) -> None:
        """The module is kept for as long as its parameters are, so that what it remembers can show."""
        task, sums = self._task, [launches.sum_of_bits(one) for one in held.values()]
        if (numbers, sums) == (self._numbers, self._sums):
            return
        self._module = self._sums = None
        if numbers != self._numbers:
            own = parameters_of(partial(task.new_model, numbers))
            buffers = {str(one.place) for one in task.tensors.values() if one.role == "buffer"}
            self._matching = Matching(partial(self._construct, numbers), own, buffers) if held else None
            self._numbers, self._unset = numbers, self._matching.unset if self._matching else []
        values = {str(task.tensors[name].place): one for name, one in held.items()}
        module = self._matching.built(values) if self._matching else self._construct(numbers)
        module = module.to(device=device, dtype=dtype and getattr(torch, dtype))
        self._module = torch.compile(module, dynamic=False) if self._impl == "compiled" else module
        self._sums = sums

    def remarks(self) -> dict[str, str]:
        found = {"launched": self._launched, "unset": ", ".join(self._unset)}
        return {name: text for name, text in found.items() if text}

    def _construct(self, numbers: Numbers) -> Any:
        arguments = self._task.init_arguments(numbers)
        with seeded(SEED):
            return self._class(*arguments)

    def _call(self, values: Mapping[str, Any]) -> Any:
        arguments, self._calls = self._task.arguments(values), self._calls + 1

        def call() -> Any:
            if self._backward:
                live = self._with_gradients(values)
                return torch.func.functional_call(self._module, live, tuple(arguments))
            with torch.no_grad():
                return self._module(*arguments)

        # On other data than the last call's, or a buffer that the module keeps would not change.
        if self._calls == 2 and self._impl not in BASELINES:
            result, self._launched = launches.watched(call, self._module, [*arguments, *values.values()])
        else:
            result = call()
        for _, one in leaves(result):
            if isinstance(one, torch.Tensor) and type(one) not in _PLAIN_TYPES:
                raise BadResult(
                    f"ModelNew returned a {type(one).__name__}; return a plain torch.Tensor", "failed"
                )
        return result

    def _with_gradients(self, values: Mapping[str, Any]) -> dict[str, Any]:
        given = {one.place: values[name] for name, one in self._task.tensors.items()}
        own, live = dict(self._module.named_parameters()), self._matching.live if self._matching else {}
        prefix = "_orig_mod." * (self._impl == "compiled")
        return {
            prefix + name: oriented(given[place], own[prefix + name], transposed).contiguous()
            for name, (place, transposed) in live.items()
        }


def _imported(path: str, load: Callable[[], ModuleType]) -> Any:
    """Each solution builds in a folder of its own, since many give their extensions one name."""
    root = Path(os.environ.get("TORCH_EXTENSIONS_DIR") or user_folder() / "extensions")
    folder = root / hashlib.sha256(torch.__version__.encode() + Path(path).read_bytes()).hexdigest()[:16]
    os.environ["TORCH_EXTENSIONS_DIR"] = str(folder)
    with locked(folder.with_suffix(".lock")):
        for stale in folder.glob("*/lock"):  # PyTorch would wait for ever for a build that was killed.
            stale.unlink()
        module = load()
    if not callable(found := vars(module).get("ModelNew")):
        raise UsageError(f"{path} has no class ModelNew")
    return found
