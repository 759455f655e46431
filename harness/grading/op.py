"""A task as the op of a function, whose arguments are its numbers, its inputs and its module's tensors."""

import json
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from types import ModuleType
from typing import Any

from kernsweep.harness.cuda.presence import has_driver
from kernsweep.harness.deriving.problem import Precision
from kernsweep.harness.functions import fills as function_fills
from kernsweep.harness.functions.calling import Invocation
from kernsweep.harness.functions.declaring import Size
from kernsweep.harness.functions.layouts import laid_out_like
from kernsweep.harness.functions.libraries import is_floating, to_numpy
from kernsweep.harness.functions.op import FunctionOp
from kernsweep.harness.functions.shapes import Extent
from kernsweep.harness.functions.signature import Signature, TensorInput
from kernsweep.harness.functions.subject import Subject
from kernsweep.harness.grading import fills
from kernsweep.harness.grading.allclose import tolerance_needed
from kernsweep.harness.grading.grades import LOWER_PRECISIONS
from kernsweep.harness.grading.modes import SEED
from kernsweep.harness.grading.numbers import Numbers
from kernsweep.harness.grading.sizing import MIDDLING, Sizing
from kernsweep.harness.grading.submission import BASELINES, Submission
from kernsweep.harness.grading.task import Task
from kernsweep.harness.model.fills import Fill
from kernsweep.harness.model.op import Convention, Conventions, Implementation, Op, Step
from kernsweep.harness.model.registry import TASK
from kernsweep.harness.model.tensors import TensorSpec

_MOST_FOR_THE_HOST, _MOST_FOR_ALL_FILLS = 2**22, 2**29
_PRELOADED = (__name__, "kernsweep.harness.functions.expected", "kernsweep.harness.functions.kernels")
_SAMPLED = 2**12
_FOR_THE_HUGE = (*fills.OWN, "signed", "large", "parameters")


def task_op(target: str) -> "TaskOp":
    return TaskOp(*json.loads(target.removeprefix(TASK)))


class TaskOp(FunctionOp):
    conventions = (Convention("precision", ("full", *LOWER_PRECISIONS), precision=True),)
    fill_names = fills.NAMES
    timed_beside = None
    describe_failure = Op.describe_failure  # The convention names the lower precision already.

    def __init__(self, path: str, backward: bool) -> None:
        self.task = task = Task(path)
        self.sizing = sizing = Sizing(task)
        self.fills_of_task = fills.TaskFills(task, sizing.small)
        self.too_large: Callable[[Numbers], str | None] = lambda _: None
        self._submission: Submission | None = None
        signature = _signature(task, sizing, self.fills_of_task)
        invoke = Invocation(task, (), signature.order, {})
        super().__init__(task.name, path, _Subject(task, signature, invoke, backward), False, __name__, {})
        vars(self).update(
            axes=tuple(replace(axis, default=sizing.own.get(axis.name, axis.default)) for axis in self.axes),
            safe_to_preload=(*self.safe_to_preload, *_PRELOADED, *["cupy"] * has_driver()),
            implementations={name: Implementation(name, about) for name, about in BASELINES.items()},
        )
        self._target = TASK + json.dumps([path, backward])
        self._held = tuple(name for name, one in task.tensors.items() if one.role == "parameter")

    def is_own(self, numbers: Numbers) -> bool:
        return all(numbers.get(name, own) == own for name, own in self.sizing.own.items())

    def skip_reason(self, config: Any) -> str | None:
        return self.too_large(vars(config))

    def tensors(self, config: Any) -> Mapping[str, TensorSpec]:
        specs = dict(super().tensors(config))
        for name, one in self.task.outline(vars(config)).tensors.items():
            if one.strides:
                specs[name] = laid_out_like(one.shape, specs[name].dtype.name, one.shape, one.strides)
        return specs

    def fills(self, config: Any) -> Mapping[str, Fill]:
        for_gradients = super().fills(config)
        return {
            name: {
                **for_gradients.get(name, for_gradients["signed"]),
                **self.fills_of_task.contents(name, vars(config), config.dtype),
            }
            for name in fills.NAMES
        }

    def default_fills(self, config: Any) -> Sequence[str]:
        """The task's own sizes and the first small case take them all, and other cases a few."""
        numbers, outline = vars(config), self.task.outline(vars(config))
        is_first_small = all(numbers[name] == size for name, size in self.sizing.small.items())
        names: Sequence[str] = fills.NAMES
        if outline.largest > _MOST_FOR_ALL_FILLS:
            names = _FOR_THE_HUGE
        elif outline.largest > _MOST_FOR_THE_HOST:
            names = [name for name in names if name not in fills.MADE_ON_THE_HOST]
        elif not (self.is_own(numbers) or is_first_small):
            is_slight = outline.cost <= MIDDLING
            in_turn = function_fills.IN_TURN[zlib.crc32(repr(config).encode()) % len(function_fills.IN_TURN)]
            names = ("own", "signed", "parameters", *(in_turn, "spikes", "sparse") * is_slight)
        if not self._held:
            names = [*dict.fromkeys("signed" if one == "parameters" else one for one in names)]
        return [name for name in names if name in fills.OWN or self.fills_of_task.is_in_domain(name)]

    def precision(self, config: Any, conventions: Conventions) -> Precision:
        full = super().precision(config, {**conventions, "tf32": conventions["precision"] == "tf32"})
        dtype, _, sums = conventions["precision"].partition("_")
        if dtype in ("full", "tf32"):
            return full
        return replace(full, dtype=dtype, narrows_inputs=True, accumulate=dtype if sums else full.accumulate)

    def _derivation(self, step: Step, config: Any, inputs: Any, conventions: Conventions) -> Any:
        self.task.model(vars(config))  # Now, since nothing random may happen while a bound is being derived.
        return super()._derivation(step, config, inputs, conventions)

    def _largest_intermediate(self, config: Any) -> float:
        return self.task.outline(vars(config)).largest

    def _observe(
        self, config: Any, fill: str, tensors: Callable[[], Mapping[str, Any]], extra: dict[str, Any]
    ) -> None:
        is_large = self.task.cost(vars(config)) > MIDDLING / 4
        if fill in fills.OWN and (self.is_own(vars(config)) or is_large):
            given, outputs = tensors(), list(self.results(config).returned)
            needed = tolerance_needed(self.task, vars(config), given, outputs)
            extra |= {} if needed is None else {"allclose": max(needed, extra.get("allclose", 0))}
            sample = given[outputs[0]].reshape(-1)[:_SAMPLED]
            extra["fits_float16"] = bool((sample.half() == sample).all())

    def _module_for(self, impl: str, load: Callable[[], ModuleType]) -> ModuleType:
        self._submission = Submission(self.task, impl, load, backward=len(self.steps) > 1)
        return self._submission.as_module(self.name, __name__)

    def _take_in(self, config: Any, held: Mapping[str, Any], device: str) -> None:
        assert self._submission
        cast = None if config.dtype == self.signature.dtypes[0] else config.dtype
        self._submission.take_in(vars(config), held, device, cast)

    def _remarks(self) -> Mapping[str, str]:
        return self._submission.remarks() if self._submission else {}


class _Costs:
    """Measured for each case, where a function's are estimated."""

    def __init__(self, task: Task) -> None:
        self._task = task

    def __call__(self, numbers: Numbers) -> float:
        return self._task.cost(numbers)

    def takes_one_path(self, *cases: Numbers) -> bool:
        return len({self._task.accepts(one) and self._task.outline(one).operations for one in cases}) == 1


class _Subject(Subject):
    def __init__(self, task: Task, signature: Signature, invoke: Invocation, backward: bool) -> None:
        vars(self)["cost"] = _Costs(task)
        super().__init__(task.path, signature, invoke, ["torch"], backward)


@dataclass(frozen=True)
class _Extent(Extent):
    """A dimension that the task works out. Its text is the name of a size only if it is that size."""

    of: Callable[[Numbers], int] = field(kw_only=True)

    def __post_init__(self) -> None:
        """It needs no check, and would not pass one with made-up sizes."""

    def at(self, sizes: Numbers) -> int:
        return self.of(sizes)


def _signature(task: Task, sizing: Sizing, task_fills: fills.TaskFills) -> Signature:
    def size_of(name: str, dim: int, numbers: Numbers) -> int:
        return task.outline(numbers).tensors[name].shape[dim]

    def extent(name: str, dim: int) -> _Extent:
        names, of = (
            [one for one in sizing.sizes if (name, dim) in sizing.shaping[one]],
            partial(size_of, name, dim),
        )
        is_plain = len(names) == 1 and all(of(row) == row[names[0]] for row in (sizing.own, sizing.small))
        return _Extent(names[0] if is_plain else f"({' '.join(names) or of(sizing.own)})", of=of)

    def own_values(name: str, numbers: Numbers, _: Any) -> Any:
        return to_numpy((task.drawn(numbers, SEED) if name in task.inputs else task.state(numbers))[name])

    floating = [one.dtype for one in task.tensors.values() if is_floating(one.dtype)]
    dtype, tensors = next(iter(floating), "float32"), {}
    for name, one in task.tensors.items():
        is_free = one.role == "parameter" or (one.draw and task_fills.is_in_domain("signed"))
        tensors[name] = TensorInput(
            tuple(extent(name, dim) for dim in range(len(one.shape))),
            None if one.dtype == dtype else one.dtype,
            make=None if is_free else partial(own_values, name),
            grad=one.role != "buffer",
            scale=1.0 if one.role == "parameter" else None,
        )
    plain = {name: [value] for name, value in sizing.small.items() if name not in sizing.sizes}
    sizes = dict.fromkeys(sizing.sizes, Size())
    order = (*sizing.own, *tensors)
    return Signature(order, tensors, plain, sizes, [dtype], ["contiguous"], frozenset(), sizing.small)
