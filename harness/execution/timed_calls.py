"""`--time`: calls a step again and again under a stopwatch, and judges every one of those calls."""

import math
from collections.abc import Coroutine
from typing import Any

from kernsweep.harness.execution.call import Call, Caller, KernelRaised
from kernsweep.harness.execution.context import Wait, WorkerContext
from kernsweep.harness.execution.fill_run import FillRun, StepRun
from kernsweep.harness.execution.timing import Launch
from kernsweep.harness.verdict.judge import Judge, Judgement


class WrongWhenTimed(Exception):
    def __init__(self, step: StepRun, judgement: Judgement, number: int) -> None:
        super().__init__(f"this was call {number} under --time; the calls before it passed")
        self.step, self.judgement = step, judgement


def time_step(context: WorkerContext, caller: Caller, fill_run: FillRun, step: StepRun) -> dict[str, float]:
    """`step` has just passed. Raises WrongWhenTimed."""
    calls = _TimedCalls(context, caller, fill_run, step)
    first = fill_run.steps[0].call
    # A step may use up what the first one kept for it. Autograd, for one, goes through a graph only once.
    primer = None if step.call is first else first
    if not (primer and {*first.sources, *first.wanted}.intersection(step.call.kernel.terms.overwrites)):
        try:
            return calls.measure()
        except KernelRaised:
            if not primer or calls.count:
                raise
    return calls.measure(primer)


def bytes_moved(step: StepRun) -> int:
    call = step.call
    read = [call.specs[name] for name in call.kernel.parameters if name in call.sources]
    return sum(
        math.prod(spec.stored_shape) * spec.dtype.itemsize for spec in (*read, *step.written.specs.values())
    )


def with_flops(context: WorkerContext, step: StepRun, timing: dict[str, float]) -> dict[str, float]:
    flops = context.op.flops(step.judge.question.config, step.call.kernel.step)
    return timing | ({"tflop_per_s": flops / max(timing["median_ms"], 1e-6) / 1e9} if flops else {})


class _TimedCalls:
    def __init__(self, context: WorkerContext, caller: Caller, fill_run: FillRun, step: StepRun) -> None:
        self._context, self._caller, self._step = context, caller, step
        self._criteria = fill_run.criteria(step.call.kernel.step, step.call.kernel.conventions)
        # On the CPU, bits that have passed before are quicker to recognise than to judge.
        self._remembers = context.settings.validate and isinstance(step.judge, Judge)
        self._passed = [step.fingerprints()] if self._remembers else []
        self._earlier_calls, self.count = len(caller.calls), 0
        self._unjudged: Call | None = None

    def measure(self, primer: Call | None = None) -> dict[str, float]:
        context, call, settings = self._context, self._step.call, self._context.settings
        stopwatch = context.stopwatches[call.kernel.device]
        timing = stopwatch.measure(
            lambda: self._next(primer), settings.warmup_iter, settings.time_iter, bytes_moved(self._step)
        )
        self._judge_the_last()
        return with_flops(context, self._step, timing)

    def _next(self, primer: Call | None) -> Launch:
        """Each call gets fresh poison, or one that did nothing would inherit a right answer."""
        self._judge_the_last()
        self._caller.release(keep=self._earlier_calls)
        if primer:
            self._see_through(self._caller.call_aside(primer))
        call = self._caller.stage(self._step.call.again(spare=False))
        self._context.wait(Wait.FOR_BUFFERS)
        self._caller.hand_over(call)

        def launch() -> None:
            self._caller.invoke(call)
            self._context.progress.keep_waiting()  # The stopwatch waits for the device.
            self._unjudged = call

        return launch

    def _judge_the_last(self) -> None:
        call, self._unjudged = self._unjudged, None
        if call is None:
            return
        self.count += 1
        self._context.wait(Wait.FOR_KERNEL)
        step = StepRun(call, self._step.judge, self._caller.collect(call))
        self._context.wait(Wait.FOR_BUFFERS)
        if not self._context.settings.validate:
            return
        # Poison that passes is a right answer by chance.
        harm = [damage for damage in step.written.damage if damage.kind != "unwritten"]
        bits = step.fingerprints() if self._remembers else {}
        if self._remembers and bits in self._passed and not harm:
            return
        judgement = step.judged(self._criteria)
        if judgement.passed:
            step.written.damage = harm
        if harm or not judgement.passed:
            raise WrongWhenTimed(step, judgement, self.count)
        self._passed.append(bits)

    def _see_through(self, work: Coroutine[Any, None, Any]) -> None:
        for wait in work.__await__():
            self._context.wait(wait)
