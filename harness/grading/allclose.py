"""KernelBench's own rule, which is `allclose` against the task's module, and what can slip past it."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch

from kernsweep.harness.grading.modes import tensors_in
from kernsweep.harness.grading.numbers import Numbers
from kernsweep.harness.grading.task import Task

NEVER = 1e30
"""The tolerance that a NaN would need. JSON has no infinity."""

_AT_ONCE = 2**24


def usual_tolerance(dtype: str) -> float:
    return 1e-2 if dtype in ("float16", "bfloat16") else 1e-4


def gap(expected: Any, got: Any) -> float:
    """The least `t` for which `torch.allclose(expected, got, atol=t, rtol=t)` holds."""
    worst, pieces = 0.0, (one.reshape(-1).split(_AT_ONCE) for one in torch.broadcast_tensors(expected, got))
    for ours, theirs in zip(*pieces, strict=True):
        gaps = (ours.double() - theirs.double()).abs_().div_(theirs.double().abs().add_(1))
        worst = max(worst, gaps.masked_fill_(ours == theirs, 0).nan_to_num_(NEVER, NEVER).max().item())
    return worst


def eager(task: Task, numbers: Numbers, tensors: Mapping[str, Any]) -> list[Any]:
    """With PyTorch's defaults, under which a convolution on the GPU may use TF32."""
    with torch.no_grad(), tensors[task.inputs[0]].device:
        return tensors_in(task(**{name: numbers.get(name, own) for name, own in task.own.items()}, **tensors))


def tolerance_needed(
    task: Task, numbers: Numbers, tensors: Mapping[str, Any], outputs: Sequence[str]
) -> float | None:
    """None if there is no room to find out."""
    given = {
        name: tensors[name].view(torch.bool) if one.dtype == "bool" else tensors[name]
        for name, one in task.tensors.items()
    }
    try:
        pairs = zip(eager(task, numbers, given), outputs, strict=True)
        return max(gap(expected, tensors[name]) for expected, name in pairs)
    except torch.OutOfMemoryError:
        return None
    finally:
        torch.cuda.empty_cache()
