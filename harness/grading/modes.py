"""The conditions under which a task's own code runs: seeded, on a chosen device, and watched."""

import contextlib
import random
import threading
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from kernsweep.harness.functions.calling import leaves

Redraw = Callable[[Any], Any]
"""Gives what takes the place of a tensor of random numbers."""

SEED = 42

_DRAWS = {torch.rand: "rand", torch.rand_like: "rand", torch.randn: "randn", torch.randn_like: "randn"}
_OTHER_DRAWS = (torch.normal, torch.Tensor.uniform_, torch.Tensor.normal_, nn.init.uniform_, nn.init.normal_)
_generators = threading.RLock()


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    with _generators, torch.random.fork_rng(devices=[]), warnings.catch_warnings(action="ignore"):
        pythons, numpys = random.getstate(), np.random.get_state()
        for start in (random.seed, np.random.seed, torch.default_generator.manual_seed):
            start(seed)
        try:
            yield
        finally:
            random.setstate(pythons)
            np.random.set_state(numpys)


class Making(TorchFunctionMode):
    """Keeps new tensors on one device, whichever the task names, and notes those that are plain draws."""

    def __init__(self, device: str, redraw: Redraw | None = None) -> None:
        super().__init__()
        self._device, self._redraw = device, redraw
        self._drawn: list[tuple[Any, str]] = []

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is torch.Tensor.cuda:
            return args[0]
        kwargs = {**kwargs, "device": self._device} if kwargs and "device" in kwargs else kwargs or {}
        if func is torch.Tensor.to:
            args = [self._device if isinstance(one, str | torch.device) else one for one in args]
        made = func(*args, **kwargs)
        if func in _DRAWS:
            made = self._redraw(made) if self._redraw else made
            self._drawn += [(made, _DRAWS[func])] * (self._device == "meta")
        elif self._redraw and func in _OTHER_DRAWS:
            made.detach().copy_(self._redraw(made))
        return made

    def draw_of(self, tensor: Any) -> str | None:
        return next((kind for one, kind in self._drawn if one is tensor and not one._version), None)


class Measuring(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.sizes: list[int] = []
        """The elements of each tensor that is made."""

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if not func.is_view:
            self.sizes.append(max((one.numel() for one in tensors_in(result)), default=1))
        return result


def tensors_in(value: Any) -> list[Any]:
    return [one for _, one in leaves(value) if isinstance(one, torch.Tensor)]
