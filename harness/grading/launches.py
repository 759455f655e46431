"""Whether a module computes anything itself: whether a tensor changes while no operator of PyTorch runs."""

import gc
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from kernsweep.harness.grading.modes import tensors_in

OWN, PYTORCH, GRAPH = "own", "pytorch", "graph"

_MOST_OPERATIONS = 2000


def watched(call: Callable[[], Any], module: Any, arguments: Sequence[Any]) -> tuple[Any, str | None]:
    """The call's result, and whose kernels made it. None if that could not be seen."""
    if torch.cuda.is_initialized() and any(type(one) is torch.cuda.CUDAGraph for one in gc.get_objects()):
        return call(), GRAPH  # A replay shows no operator, whoever wrote its kernels.
    watch = _Watch()
    watch.note([arguments, [vars(part) for part in module.modules()]])
    # torch.compile would give up for good on any function that it met under the watch.
    with torch.compiler.set_stance("force_eager"), watch:
        result = call()
    watch.check(result, must_be_known=True)
    return result, watch.found


def checksum(tensor: Any) -> int:
    """Of its whole storage."""
    raw = tensor.new_empty(0, dtype=torch.uint8).set_(tensor.untyped_storage())
    return sum_of_bits(raw)


def sum_of_bits(tensor: Any) -> int:
    raw = tensor.reshape(-1).view(torch.uint8)
    return int((raw if raw.numel() % 4 else raw.view(torch.int32)).sum(dtype=torch.int32))


class _Watch(TorchDispatchMode):
    """The call is one that is judged, so nothing here may fail it."""

    supports_higher_order_operators = True

    def __init__(self) -> None:
        super().__init__()
        self.found: str | None = PYTORCH
        self._operations, self._sums = 0, dict[int, int]()

    def note(self, value: Any) -> None:
        self._sums |= dict(self._checksums(value))

    def check(self, value: Any, must_be_known: bool = False) -> None:
        for address, now in self._checksums(value):
            if self._sums.get(address, None if must_be_known else now) != now:
                self.found = OWN

    def _checksums(self, value: Any) -> list[tuple[int, int]]:
        try:
            tensors = tensors_in(value) if self.found == PYTORCH else []
            return [(one.untyped_storage().data_ptr(), checksum(one)) for one in tensors]
        except RuntimeError:  # It has no plain storage.
            self.found = None
            return []

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self._operations += 1
        if self.found == PYTORCH:
            if torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing():
                self.found = GRAPH
            elif func.namespace == "higher_order" or self._operations > _MOST_OPERATIONS:
                self.found = None
            elif func.namespace not in ("aten", "prims", "profiler"):
                self.found = OWN
        if self.found != PYTORCH or func.is_view:
            return func(*args, **(kwargs or {}))
        self.check([args, kwargs])
        result = func(*args, **(kwargs or {}))
        for tensor in tensors_in(result) if "empty" in func.name() else ():
            tensor.zero_()  # It may still hold what an earlier call wrote.
        self.note([args, kwargs, result])
        return result
