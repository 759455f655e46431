"""Whether a module computes anything itself: whether a tensor changes while no operator of PyTorch runs."""

import contextlib
import gc
from collections.abc import Sequence
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from kernsweep.harness.grading.modes import tensors_in

OWN, PYTORCH, GRAPH = "own", "pytorch", "graph"

_MOST_OPERATIONS = 2000


def launched(module: Any, arguments: Sequence[Any]) -> str | None:
    """Calls it once more. None if that cannot be watched."""
    if torch.cuda.is_initialized() and any(type(one) is torch.cuda.CUDAGraph for one in gc.get_objects()):
        return GRAPH  # A replay shows no operator, whoever wrote its kernels.
    with contextlib.suppress(Exception), torch.no_grad():
        watch = _Watch()
        for tensor in tensors_in([arguments, [[vars(part) for part in module.modules()]]]):
            watch.note(tensor)
        with watch:
            returned = tensors_in(module(*arguments))
        is_own = watch.saw_other_work or not all(
            watch.knows(one) and not watch.changed(one) for one in returned
        )
        return OWN if is_own else PYTORCH
    return None


def checksum(tensor: Any) -> int:
    """Of its whole storage."""
    raw = tensor.new_empty(0, dtype=torch.uint8).set_(tensor.untyped_storage())
    return sum_of_bits(raw)


def sum_of_bits(tensor: Any) -> int:
    raw = tensor.reshape(-1).view(torch.uint8)
    return int((raw if raw.numel() % 4 else raw.view(torch.int32)).sum(dtype=torch.int32))


class _Watch(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.saw_other_work, self._operations = False, 0
        self._sums: dict[int, int] = {}

    def note(self, tensor: Any) -> None:
        self._sums[tensor.untyped_storage().data_ptr()] = checksum(tensor)

    def knows(self, tensor: Any) -> bool:
        return tensor.untyped_storage().data_ptr() in self._sums

    def changed(self, tensor: Any) -> bool:
        return self.knows(tensor) and self._sums[tensor.untyped_storage().data_ptr()] != checksum(tensor)

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self._operations += 1
        if self._operations > _MOST_OPERATIONS:
            raise TimeoutError
        given = tensors_in([args, kwargs])
        self.saw_other_work |= func.namespace not in ("aten", "prims", "profiler")
        if self.saw_other_work or func.is_view:
            return func(*args, **(kwargs or {}))
        self.saw_other_work = any(map(self.changed, given))
        result = func(*args, **(kwargs or {}))
        for tensor in tensors_in(result) if "empty" in func.name() else ():
            tensor.zero_()  # It may still hold what an earlier call wrote.
        for tensor in (*given, *tensors_in(result)):
            self.note(tensor)
        return result
