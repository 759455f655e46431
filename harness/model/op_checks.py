"""Refuses a bad op when it loads, by its declarations and by trying its example."""

import json
import pickle
from collections.abc import Iterator, Sequence

from kernsweep.harness.base.errors import BadOp, describe
from kernsweep.harness.model.axes import Axis, normal_name
from kernsweep.harness.model.case import make_case
from kernsweep.harness.model.fills import Made, Mixture, Pattern
from kernsweep.harness.model.op import MakesAnOp, Op, Step
from kernsweep.harness.model.tensors import MAX_RANK, TensorSpec

_REQUIRED = ("name", "summary", "axes", "steps", "example", "fill_names")


def checked_op(op: object, name: str) -> Op:
    op = op.op if isinstance(op, MakesAnOp) else op
    if not isinstance(op, Op):
        what = f"the class {op.__name__}" if isinstance(op, type) else f"a {type(op).__name__}"
        raise BadOp(f"the op {name} is {what}; use an instance of a subclass of Op")
    try:
        problem = next(_declared_problems(op), None) or next(_example_problems(op), None)
    except Exception as error:
        problem = f"its example raised {describe(error)}"
    if problem:
        raise BadOp(f"the op {name} ({type(op).__qualname__}) cannot be used: {problem}")
    return op


def _declared_problems(op: Op) -> Iterator[str]:
    yield from (f"it has no {field}" for field in _REQUIRED if not hasattr(op, field))
    if not isinstance(op.name, str) or not op.name or "." in op.name:
        yield f"its name is {op.name!r}; use a word with no dot"
    for field, kind in (("axes", Axis), ("steps", Step), ("fill_names", str)):
        yield from _unless_tuple_of(kind, field, getattr(op, field))
    yield from _repeats(
        "axes", [word for axis in op.axes for word in {*map(normal_name, (axis.name, *axis.aliases))}]
    )
    yield from _repeats("steps", [step.name for step in op.steps])
    if not op.steps:
        yield "it has no step"
    for step in op.steps:
        yield from (f"in the step {step.name}, {problem}" for problem in _step_problems(step, op.steps[0]))
    yield from (f"its example has {name}, which is no axis" for name in op.example if name not in op.defaults)
    for axis in op.axes:
        if axis.required and axis.name not in op.example:
            yield f"its example lacks {axis.name}, which is required"


def _step_problems(step: Step, first: Step) -> Iterator[str]:
    for field in ("inputs", "outputs", "carried", "optional", "index_outputs", "added"):
        yield from _unless_tuple_of(str, field, getattr(step, field))
    if step.direction not in ("forward", "backward"):
        yield f"the direction is {step.direction!r}; use forward or backward"
    if not step.outputs:
        yield "there is no output to judge"
    for name in (*step.inputs, *step.outputs):
        if not name.isidentifier() or name == "config":
            yield f"a kernel's argument cannot be named {name!r}"
    yield from (
        f"{name} is no output" for name in (*step.optional, *step.index_outputs) if name not in step.outputs
    )
    yield from (
        f"{name} is no input or output" for name in step.added if name not in (*step.inputs, *step.outputs)
    )
    for name in step.carried:
        if step is first or name not in first.outputs:
            yield f"{name} is carried, but is no output of an earlier first step"
        if name in step.inputs or name in step.outputs:
            yield f"{name} is carried, so it cannot be an input or an output too"


def _example_problems(op: Op) -> Iterator[str]:
    case = make_case(op, op.example)
    if case.config is None:
        yield f"its example makes no config: {case.skip_reason}"
    for axis in op.axes:
        if not hasattr(case.config, axis.name):
            yield f"its config has no field {axis.name}; give it one for each axis"
    json.dumps(case.config_fields())  # It goes into records,
    pickle.dumps(case)  # and to workers.
    specs, fills = op.tensors(case.config), op.fills(case.config)
    for name, spec in specs.items():
        if not isinstance(spec, TensorSpec) or len(spec.shape) > MAX_RANK:
            yield f"tensors() has {spec!r} for {name}; use tensor(shape, dtype), with up to {MAX_RANK} sizes"
    if not fills:
        yield "fills() gives none for its example"
    for step in op.steps_for(case.config):
        if not any(name in specs for name in step.outputs):
            yield f"tensors() has no output of {step.name}: {', '.join(step.outputs)}"
        for fill, contents in fills.items():
            for name in filter(specs.__contains__, step.inputs):
                if not isinstance(contents.get(name), Pattern | Mixture | Made):
                    yield f"the fill {fill} needs a Pattern, a Mixture or a Made for {name}"


def _unless_tuple_of(kind: type, field: str, value: object) -> Iterator[str]:
    if not isinstance(value, tuple | list) or not all(isinstance(item, kind) for item in value):
        yield f"{field} must be a tuple of {kind.__name__}; a tuple of one needs its comma"


def _repeats(field: str, names: Sequence[str]) -> Iterator[str]:
    yield from (f"two of its {field} are named {name}" for name in names if names.count(name) > 1)
