"""Runs one case: each fill through each kernel, up to the first failure."""

import contextlib
import math
from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import Any

from kernsweep.harness.base.errors import Unsupported
from kernsweep.harness.data.sources import Stored
from kernsweep.harness.data.widening import narrow
from kernsweep.harness.execution.call import Caller, KernelRaised, Written
from kernsweep.harness.execution.context import WorkerContext
from kernsweep.harness.execution.explaining import (
    explaining_conventions,
    holds_poison,
    would_explain,
    wrong_values,
)
from kernsweep.harness.execution.fill_run import FillRun
from kernsweep.harness.execution.plan import Plan
from kernsweep.harness.implementations.checking import Kernel
from kernsweep.harness.implementations.results import BadResult
from kernsweep.harness.model.case import Case
from kernsweep.harness.model.fills import RMS_FILL
from kernsweep.harness.model.op import Conventions, Step, accumulator
from kernsweep.harness.model.outcome import Outcome
from kernsweep.harness.verdict.judge import Judge, Judgement
from kernsweep.harness.verdict.references import Question
from kernsweep.harness.verdict.tally import Criteria

UNVERIFIED = "ran, but validation is off"
_DAMAGE_ORDER = ("stray_write", "input_changed", "unwritten")


class CaseRun:
    def __init__(self, context: WorkerContext, case: Case) -> None:
        """Raises Unsupported."""
        self.plan = Plan(context, case)
        self.outcome = Outcome(warnings=self.plan.warnings)
        self.on_last_call: Callable[[], None] | None = None
        self._context, self._settings, self._case = context, context.settings, case
        self._caller = Caller(context, self.plan.config)
        self._checks: dict[tuple[str, str], dict[str, Any]] = {}
        self._telling: set[tuple[str, str]] = set()
        self._fill_run = self._new_fill_run(self.plan.fills[0])
        self._kernel, self._dumped = self.plan.kernels[0], False

    def get_ready(self) -> None:
        """Starts on the first reference, while an earlier case is still running."""
        kernel = self.plan.kernels[0]
        if self._settings.validate and kernel.step is self._context.op.steps[0]:
            self._fill_run.first_judge = judge = self._judge_for(kernel.step, kernel.conventions, ())
            if not judge.is_patient:
                judge.start()

    def run(self) -> Generator[bool, None, None]:
        try:
            yield from self._run_fills()
            if self.outcome.status == "passed" and self._settings.time:
                yield from self._time()
        except Unsupported as declined:
            self.outcome = Outcome("skipped", str(declined) or "the kernel declined this case")
            return
        except BadResult as error:
            self._fail(error.status, "shape" if error.status == "failed" else "exception", str(error))
        except KernelRaised as error:
            self._fail("error", "exception", f"{self._kernel.step.name} raised {error}")
            self.outcome.traceback = error.traceback if self._settings.rethrow else ""
            self.outcome.notes += [
                f"this case has no {name}, so the kernel got None for it" for name in error.absent
            ]
        self._conclude()

    def _run_fills(self) -> Generator[bool, None, None]:
        for number, fill in enumerate(self.plan.fills):
            self.outcome.fills.append(fill)
            first_bits: dict[str, str] = {}
            for repeat in range(self._settings.repeat):
                if number or repeat:
                    self._caller.release_returned()
                    self._fill_run = self._new_fill_run(fill)
                last = number == len(self.plan.fills) - 1 and repeat == self._settings.repeat - 1
                for kernel in self.plan.kernels:
                    yield from self._run_step(kernel, last and kernel is self.plan.kernels[-1])
                    if self.outcome.status != "passed":
                        self.outcome.notes += [f"this was repeat {repeat + 1}; those before it passed"] * (
                            repeat > 0
                        )
                        return
                if self._settings.repeat > 1:
                    self._compare_bits(first_bits)

    def _run_step(self, kernel: Kernel, last: bool) -> Generator[bool, None, None]:
        self._kernel, fill_run, step = kernel, self._fill_run, kernel.step
        if step.name in self.outcome.skipped_steps:
            return
        carried = [name for name in step.carried if name in kernel.parameters and name in fill_run.specs]
        self._supply_from_reference(
            [name for name in carried if name not in fill_run.sources], kernel.conventions
        )
        judge = fill_run.first_judge or self._judge_for(step, kernel.conventions, carried)
        fill_run.first_judge, validate = None, self._settings.validate
        try:
            written = yield from self._call(kernel, judge, self._meanwhile(judge, last) if validate else None)
        except Unsupported as declined:
            self._decline(kernel, declined)
            return
        finally:
            judge.stop()
        fill_run.calls.append((judge, written))
        if validate:
            judgement = judge.judge(written.outputs, self._criteria_for(step, kernel.conventions))
            self.outcome.cache_hits += judge.cache_hit
            if kernel in self.plan.judged:
                yield from self._record(kernel, judge, judgement, written)
            if written.damage or not judgement.passed:
                return
        fill_run.sources |= written.outputs
        fill_run.specs |= written.specs

    @contextlib.contextmanager
    def _meanwhile(self, judge: Judge, last: bool) -> Iterator[None]:
        # No sooner: the threads serve in order, and filling the inputs must not wait for a reference.
        judge.start()
        if last and self.on_last_call:
            self.on_last_call()
        yield
        judge.while_waiting()

    def _call(
        self,
        kernel: Kernel,
        judge: Judge,
        meanwhile: contextlib.AbstractContextManager[None] | None = None,
        zeroed: tuple[str, ...] = (),
    ) -> Generator[bool, None, Written]:
        wanted, asked = self.plan.wanted[kernel.step.name], judge.question
        return self._caller.call(
            kernel, self._fill_run.fill, asked.specs, asked.sources, wanted, meanwhile, zeroed
        )

    def _decline(self, kernel: Kernel, declined: Unsupported) -> None:
        """A kernel may decline a later step while its first is still judged."""
        self.outcome.skipped_steps[kernel.step.name] = str(declined)
        rest = [other for other in self.plan.judged if other.step.name not in self.outcome.skipped_steps]
        if not rest or (kernel in self.plan.judged and kernel.step is self._context.op.steps[0]):
            raise declined

    def _new_fill_run(self, fill: str) -> FillRun:
        return FillRun(fill, self.plan.sources(fill), dict(self.plan.specs))

    def _judge_for(self, step: Step, conventions: Conventions, carried: Any) -> Judge:
        fill_run = self._fill_run
        sources = {
            name: fill_run.sources[name] for name in (*step.inputs, *carried) if name in fill_run.specs
        }
        specs = {name: fill_run.specs[name] for name in (*sources, *self.plan.wanted[step.name])}
        question = Question(self.plan.config, step, conventions, specs, sources)
        return Judge(self._context.references, question, self.plan.tiles(step))

    def _supply_from_reference(self, names: list[str], conventions: Conventions) -> None:
        if not names:
            return
        if self._settings.sampled:
            raise Unsupported(
                f"--sampled cannot take {names[0]} from the reference; it needs a forward kernel"
            )
        judge = self._judge_for(self._context.op.steps[0], conventions, ())
        for name, values in judge.whole_reference(
            {name: self.plan.specs[name] for name in names}, {}
        ).items():
            self._fill_run.sources[name] = Stored.of(narrow(values, self.plan.specs[name].dtype))

    def _criteria_for(self, step: Step, conventions: Conventions) -> dict[str, Criteria]:
        specs, flushes = self.plan.specs, conventions["flush_subnormals"]
        # The RMS rule presumes sums of integers to be exact, which a 16-bit accumulator's are not.
        dtype = specs[step.inputs[0]].dtype.name
        rms_fill = self._fill_run.fill == RMS_FILL and accumulator(conventions, dtype).itemsize > 2
        rms_scale = self._context.op.rms_scale(self.plan.config, conventions)
        return {
            name: self._context.criteria(
                specs[name].dtype.name, name in step.index_outputs, flushes, rms_fill, rms_scale
            )
            for name in self.plan.wanted[step.name]
        }

    def _record(
        self, kernel: Kernel, judge: Judge, judgement: Judgement, written: Written
    ) -> Generator[bool, None, None]:
        step, failed = kernel.step.name, bool(written.damage) or not judgement.passed
        for name, check in judgement.checks.items():
            before, size = self._checks.get((step, name)), written.specs[name].size
            # On other fills RMS may be far above its limit in a right kernel, which would only confuse.
            telling_rms = self._fill_run.fill == RMS_FILL or (
                self._settings.checks and before and check["rms"] > before["rms"]
            )
            if not before or not check["passed"] or telling_rms:
                self._checks[step, name] = {
                    "step": step,
                    "tensor": name,
                    "fill": self._fill_run.fill,
                    **check,
                }
            if name in judgement.telling or name in kernel.step.index_outputs:
                self._telling.add((step, name))
            if not check["passed"]:
                zeros = not any(written.outputs[name].fetch(tile.get(name)).any() for tile in judge.tiles)
                self._checks[step, name] |= {"shape": list(written.specs[name].shape), "all_zero": zeros}
            self.outcome.compared = min(self.outcome.compared, check["elements"] / size if size else 1.0)
        if not failed:
            return
        if written.damage:
            damage = min(written.damage, key=lambda damage: _DAMAGE_ORDER.index(damage.kind))
            self._fail("failed", damage.kind, f"{step} {damage}")
        else:
            name = next(name for name, check in judgement.checks.items() if not check["passed"])
            self._fail("failed", "value", f"{step}: {wrong_values(name, judgement.checks[name])}")
            criteria = partial(self._criteria_for, kernel.step)
            references = self._context.references
            self.outcome.notes += explaining_conventions(
                references, judge.question, judgement, written.outputs, criteria
            )
        self._dump()
        if self.outcome.kind == "unwritten" and written.ignored_result:
            self.outcome.notes.append(
                "an output that a kernel takes as an argument must be filled in place, not returned"
            )
        elif self.outcome.kind == "unwritten" or holds_poison(judgement, written.specs):
            yield from self._try_zeroed(kernel, judge, judgement)

    def _try_zeroed(self, kernel: Kernel, judge: Judge, judgement: Judgement) -> Generator[bool, None, None]:
        names = [
            name
            for name, check in judgement.checks.items()
            if not check["passed"] and name in kernel.parameters
        ]
        if names and not kernel.conventions["zeroed"] and not self._settings.sampled:
            try:
                written = yield from self._call(kernel, judge, zeroed=tuple(names))
            except (KernelRaised, BadResult, Unsupported):
                return  # The failure stands as it was found.
            if (
                not written.damage
                and judge.judge(written.outputs, self._criteria_for(kernel.step, kernel.conventions)).passed
            ):
                listed = ", ".join(f'"{name}"' for name in names)
                self.outcome.notes.append(would_explain(f"zeroed=[{listed}]"))

    def _compare_bits(self, first_bits: dict[str, str]) -> None:
        for judge, written in self._fill_run.calls:
            for name, output in written.outputs.items():
                bits = "".join(output.fingerprint(tile.get(name)) for tile in judge.tiles)
                warning = f"the bits of {name} differ between repeats"
                if first_bits.setdefault(name, bits) != bits and warning not in self.outcome.warnings:
                    self.outcome.warnings.append(warning)

    def _time(self) -> Generator[bool, None, None]:
        if self._settings.dump_all:
            self._dump()
        self._caller.release_returned()
        self._fill_run = self._new_fill_run(self.plan.fills[0])
        for kernel in self.plan.kernels:
            yield from self._run_step(kernel, last=False)
            if self.outcome.status != "passed":
                return
            if kernel in self.plan.judged and kernel.step.name not in self.outcome.skipped_steps:
                self._time_kernel(kernel)
                if kernel is self.plan.kernels[0] and len(self.plan.kernels) > 1:
                    # Timing ran it many times over outputs that a later step may need.
                    yield from self._run_step(kernel, last=False)

    def _time_kernel(self, kernel: Kernel) -> None:
        judge, written = self._fill_run.calls[-1]
        named = {name: spec for name, spec in judge.question.specs.items() if name in kernel.parameters}
        moved = sum(
            math.prod(spec.stored_shape) * spec.dtype.itemsize for spec in (named | written.specs).values()
        )

        def measure(primer: Kernel | None) -> dict[str, float]:
            launcher = partial(self._caller.launcher, kernel, self._fill_run.fill, primer)
            stopwatch = self._context.stopwatches[kernel.device]
            return stopwatch.measure(launcher, self._settings.warmup_iter, self._settings.time_iter, moved)

        try:
            timing = measure(None)
        except KernelRaised:
            if kernel is self.plan.kernels[0]:
                raise
            timing = measure(self.plan.kernels[0])  # Autograd, for one, goes through a graph only once.
        self._context.progress.leave_kernel()
        self.outcome.timing[kernel.step.name] = timing
        self.outcome.time_ms[kernel.step.name] = timing["median_ms"]

    def _fail(self, status: str, kind: str, reason: str) -> None:
        outcome = self.outcome
        outcome.status, outcome.kind, outcome.reason = status, kind, reason
        outcome.step, outcome.fill = self._kernel.step.name, self._fill_run.fill
        outcome.time_ms, outcome.timing = {}, {}

    def _dump(self) -> None:
        folder, self._dumped = self._settings.dump, True
        if folder is None:
            return
        if self._settings.sampled:
            self.outcome.warnings.append("nothing was dumped: --sampled computes only part of the reference")
            return
        try:
            saved = self._fill_run.dump(
                folder, self._context.op, self._case, with_reference=self._settings.validate
            )
            self.outcome.notes.append(f"its tensors are in {saved}")
        except OSError as error:
            self.outcome.warnings.append(f"nothing was dumped: {error}")

    def _conclude(self) -> None:
        outcome = self.outcome
        if not self._dumped and (outcome.status != "passed" or self._settings.dump_all):
            self._dump()
        self._caller.release_returned()
        outcome.checks = list(self._checks.values())
        outcome.skipped_steps |= dict.fromkeys(self.plan.lacking, "the implementation has no kernel for it")
        if self._settings.validate:
            outcome.memory_checks = self.plan.memory_checks(self._checks)
            outcome.weak = outcome.status == "passed" and not self._telling.issuperset(self._checks)
        elif outcome.status == "passed":
            outcome.status, outcome.reason = "skipped", UNVERIFIED
