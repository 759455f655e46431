"""Whether a task can be graded, and whether its own check can tell right from wrong."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import torch

from kernsweep.harness.base.errors import BadOp
from kernsweep.harness.grading.allclose import eager, gap, usual_tolerance
from kernsweep.harness.grading.modes import SEED, seeded, tensors_in
from kernsweep.harness.grading.op import TaskOp
from kernsweep.harness.grading.parameters import Matching, parameters_of
from kernsweep.harness.grading.task import Task
from kernsweep.harness.model.axes import format_value

# Eager PyTorch alone runs here, in seconds.
_MOST_ELEMENTS, _MOST_FLOPS = 2**25, 2**37


def require_gradable(op: TaskOp) -> None:
    """Raises BadOp where a copy of `Model` itself might be called wrong."""
    task, numbers = op.task, op.sizing.small
    if _is_random(op):
        raise BadOp(f"{task.path} is random, or keeps state: two calls of Model give different results")
    # `Subject` cannot tell: where a task needs values to run at all, it gets the same ones in every probe.
    fills = filter(op.fills_of_task.is_in_domain, ("own", "signed"))
    results = [op.fills_of_task.run(fill, numbers) for fill in (*fills, "own_again")]
    if len({tuple(one.shape for one in tensors_in(result)) for result in results}) > 1:
        raise BadOp(f"{task.path}: the shape of Model's result depends on the values of its inputs")
    construct = partial(task.new_model, numbers)
    own = parameters_of(construct)
    values = {name: one + at for at, (name, one) in enumerate(own.items(), 1)}
    module = Matching(construct, own, set()).built(values)
    if lost := [name for name, one in module.named_parameters() if not one.equal(values[name])]:
        raise BadOp(f"{task.path}: kernsweep cannot follow how Model sets {lost[0]}")


def _is_random(op: TaskOp) -> bool:
    outputs = []
    for seed in (1, 2):
        with seeded(seed):
            outputs.append(tensors_in(op.fills_of_task.run("own", op.sizing.small)))
    pairs = zip(*outputs, strict=True)
    return any(a.shape != b.shape or gap(a.nan_to_num(), b.nan_to_num()) > 1e-5 for a, b in pairs)


def weaknesses(path: str, device: str | None) -> tuple[list[str], list[str]]:
    """What is no solution, and yet would pass the task under KernelBench's rule; and notes."""
    op = TaskOp(path, backward=False)
    if _is_random(op):
        return ["it is random, so even its own Model may fail"], []
    task, sizing = op.task, op.sizing
    numbers = sizing.halved(lambda row: _is_quick(task, row), sizing.batch())
    changed = [f"{name} {format_value(one)}" for name, one in numbers.items() if one != sizing.own[name]]
    device = device or ("cuda" if torch.cuda.is_available() else "cpu")
    trials = []
    for seed in (SEED, SEED + 1):
        tensors = {
            name: one.to(device) for name, one in (task.drawn(numbers, seed) | task.state(numbers)).items()
        }
        trials.append(([tensors[name] for name in task.inputs], eager(task, numbers, tensors)))
    found = list(_impostors(task, trials, usual_tolerance(op.signature.dtypes[0])))
    return found, [f"it is large, so it was tried with {', '.join(changed)}"] * bool(changed)


def _is_quick(task: Task, numbers: Any) -> bool:
    if not task.accepts(numbers):
        return False
    outline = task.outline(numbers)
    return outline.largest <= _MOST_ELEMENTS and outline.flops <= _MOST_FLOPS


def _impostors(task: Task, trials: Sequence[tuple[list[Any], list[Any]]], tolerance: float) -> Iterator[str]:
    def passes(guesses: Sequence[Sequence[Any]]) -> bool:
        pairs = (
            pair
            for (_, outputs), own in zip(trials, guesses, strict=True)
            for pair in zip(outputs, own, strict=True)
        )
        return all(gap(expected, guess) <= tolerance for expected, guess in pairs)

    (inputs, outputs), (_, later) = trials
    middles = [
        (torch.maximum(a.max(), b.max()).double() + torch.minimum(a.min(), b.min())) / 2
        for a, b in zip(outputs, later, strict=True)
    ]
    if passes([[one.new_zeros(()) for one in outputs]] * 2):
        yield "zeros would pass"
    elif passes([middles] * 2):
        yield f"the constant {', '.join(f'{one.item():.6g}' for one in middles)} would pass"
    elif passes([outputs] * 2):
        yield "a constant tensor would pass, as the result hardly depends on the inputs"
    for at, name in enumerate(task.inputs):
        fits = all(one.shape == inputs[at].shape for one in outputs)
        if fits and passes([[given[at]] * len(outputs) for given, _ in trials]):
            yield f"the input {name}, returned as it is, would pass"
