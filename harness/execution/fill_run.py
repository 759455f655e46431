"""One fill of a case: its inputs, what each step is judged against, and what each has written."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from kernsweep.harness.base.errors import Unsupported
from kernsweep.harness.base.threads import map_on_all_cores
from kernsweep.harness.data.files import dump_case
from kernsweep.harness.data.sources import Source, Stored
from kernsweep.harness.execution.call import Call, Written
from kernsweep.harness.execution.context import WorkerContext
from kernsweep.harness.execution.plan import Plan
from kernsweep.harness.implementations.arrays import TorchArrays
from kernsweep.harness.implementations.checking import Kernel
from kernsweep.harness.memory.base import Memory
from kernsweep.harness.model.case import Case
from kernsweep.harness.model.fills import RMS_FILL
from kernsweep.harness.model.op import Conventions, Step, accumulator
from kernsweep.harness.verdict.gpu_judge import GpuJudge
from kernsweep.harness.verdict.judge import Judge, Judgement
from kernsweep.harness.verdict.references import Question
from kernsweep.harness.verdict.tally import Criteria

AnyJudge = Judge | GpuJudge


@dataclass(slots=True)
class StepRun:
    call: Call
    judge: AnyJudge
    written: Written

    def judged(self, criteria: Mapping[str, Criteria]) -> Judgement:
        return self.judge.judge(self.written.outputs, criteria, self.written.holders())

    def for_torch(self, memory: Memory) -> dict[str, Any]:
        """Its inputs as they were given, and its outputs. Nothing may write to them."""
        arrays = TorchArrays(memory, str(self.call.kernel.device))
        damaged = [damage.buffer for damage in self.written.damage]
        tensors = {}
        for name, source in {**self.call.sources, **self.written.outputs}.items():
            is_intact = name not in self.written.outputs and self.call.buffers.get(name) not in damaged
            buffer = self.call.buffers.get(name) if is_intact else getattr(source, "buffer", None)
            is_usable = buffer and (name in self.written.outputs or not buffer.is_output)
            tensors[name] = arrays.give(buffer) if buffer and is_usable else arrays.of(source.fetch(None))
        return tensors

    def fingerprints(self) -> dict[str, str]:
        """Of each output, as far as it is judged."""
        outputs = self.written.outputs
        by_tile = map_on_all_cores(
            lambda tile: {name: one.fingerprint(tile.get(name)) for name, one in outputs.items()},
            self.judge.tiles,
        )
        return {name: "".join(tile[name] for tile in by_tile) for name in outputs}


class FillRun:
    def __init__(self, context: WorkerContext, plan: Plan, fill: str, draw: int = 0) -> None:
        self.fill = fill
        self.steps: list[StepRun] = []
        self._context, self._plan = context, plan
        self._inputs, self._specs = plan.sources(fill, draw), dict(plan.specs)
        self._carried: dict[str, Source] = {}
        self._judges: dict[str, AnyJudge] = {}

    def judge_of(self, kernel: Kernel) -> AnyJudge:
        step = kernel.step
        if step.name not in self._judges:
            carried = [name for name in step.carried if name in kernel.parameters and name in self._specs]
            if lacking := [name for name in carried if name not in self._carried]:
                self._carry_the_references(lacking, kernel.conventions)
            self._judges[step.name] = self._new_judge(self._question(step, kernel.conventions, carried))
        return self._judges[step.name]

    def criteria(self, step: Step, conventions: Conventions) -> dict[str, Criteria]:
        specs, flushes = self._plan.specs, conventions["flush_subnormals"]
        # The RMS rule presumes sums of integers to be exact, which a 16-bit accumulator's are not.
        rms_fill = self.fill == RMS_FILL and all(
            accumulator(conventions, specs[name].dtype.name).itemsize > 2
            for name in step.inputs
            if name in specs
        )
        scale = self._context.op.rms_scale(self._plan.config, conventions)
        scales = scale if isinstance(scale, Mapping) else dict.fromkeys(step.outputs, scale)
        return {
            name: self._context.criteria(
                specs[name].dtype.name, name in step.index_outputs, flushes, rms_fill, scales.get(name, 1.0)
            )
            for name in self._plan.wanted[step.name]
        }

    def add(self, step: StepRun) -> StepRun:
        self.steps.append(step)
        return step

    def carry(self, written: Written) -> None:
        """These outputs have passed, so a later step gets them as they are."""
        self._carried |= written.outputs
        self._specs |= written.specs

    def clear(self) -> None:
        """Lets go of all that the kernel made."""
        self.steps, self._carried, self._judges = [], {}, {}

    def dump(self, root: str, case: Case) -> Path:
        op = self._context.op
        inputs = [name for step in op.steps for name in step.inputs]
        tensors = {name: self._inputs[name].fetch(None) for name in inputs if name in self._specs}
        for step in self.steps:
            for name, output in step.written.outputs.items():
                tensors[f"got_{name}" if name in inputs else name] = output.fetch(None)
            if self._context.settings.validate:
                expected = step.judge.whole_reference(step.written.specs, step.written.outputs)
                tensors |= {f"expected_{name}": values for name, values in expected.items()}
        prefixes = "", "got_", "expected_"
        known = [prefix + name for step in op.steps for name in step.outputs for prefix in prefixes]
        return dump_case(root, case, self.fill, tensors, known)

    def _question(self, step: Step, conventions: Conventions, carried: list[str]) -> Question:
        sources = {name: self._inputs[name] for name in step.inputs if name in self._specs}
        sources |= {name: self._carried[name] for name in carried}
        specs = {name: self._specs[name] for name in (*sources, *self._plan.wanted[step.name])}
        return Question(self._plan.config, step, conventions, specs, sources)

    def _new_judge(self, question: Question) -> AnyJudge:
        context, plan, step, inputs = self._context, self._plan, question.step, self._inputs
        report, on_cpu = context.progress.judged, partial(_on_cpu, context, plan, question, inputs)
        if not plan.on_gpu:
            return on_cpu(True)
        cuts = plan.pieces(step, inputs), plan.sample(step, inputs, self.fill)
        return GpuJudge(context.gpu, context.references, question, *cuts, on_cpu, report)

    def _carry_the_references(self, names: list[str], conventions: Conventions) -> None:
        if self._context.settings.sampled:
            raise Unsupported(
                f"--sampled cannot take {names[0]} from the reference; it needs a forward kernel"
            )
        specs = {name: self._plan.specs[name] for name in names}
        question = self._question(self._context.op.steps[0], conventions, [])
        judge = _on_cpu(self._context, self._plan, question, self._inputs, False)
        for name, values in judge.whole_reference(specs, {}, rounded=True).items():
            self._carried[name] = Stored.of(values)


def _on_cpu(
    context: WorkerContext, plan: Plan, question: Question, inputs: Mapping[str, Source], may_sample: bool
) -> Judge:
    tiles = plan.tiles(question.step, inputs, may_sample)
    return Judge(context.references, question, tiles, report=context.progress.judged)
