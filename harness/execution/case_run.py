"""One case from start to end: each fill through each kernel, up to the first failure.

An `await` is a wait for the GPU, during which `driving.py` may give other small cases a turn.
"""

import contextlib
import copy
import itertools
from collections.abc import Mapping
from functools import partial

from kernsweep.harness.base.errors import Unsupported
from kernsweep.harness.execution.call import Call, Caller, KernelRaised, Written
from kernsweep.harness.execution.context import Wait, WorkerContext
from kernsweep.harness.execution.evidence import Evidence
from kernsweep.harness.execution.explaining import declaring, needs_of, ops_own_notes
from kernsweep.harness.execution.fill_run import AnyJudge, FillRun, StepRun
from kernsweep.harness.execution.plan import Plan
from kernsweep.harness.execution.timed_calls import WrongWhenTimed, bytes_moved, time_step, with_flops
from kernsweep.harness.execution.timing import figures_of
from kernsweep.harness.implementations.checking import Kernel
from kernsweep.harness.implementations.results import BadResult
from kernsweep.harness.isolation.link import Link
from kernsweep.harness.model.case import Case
from kernsweep.harness.model.params import chosen
from kernsweep.harness.model.records import Need
from kernsweep.harness.verdict.judge import Judgement

_MOST_TRIALS = 6


class CaseRun:
    def __init__(self, context: WorkerContext, case: Case) -> None:
        """Raises Unsupported."""
        self.plan = Plan(context, case)
        self.evidence = Evidence(context, self.plan, case)
        self._context, self._settings = context, context.settings
        self._caller = Caller(context, self.plan.config, chosen(context.implementation.params, case.params))
        self._fill_run = FillRun(context, self.plan, self.plan.fills[0])
        self._case, self._is_a_trial, self._needs = case, False, list[Need]()
        self._is_timing = False

    def begin_reference(self) -> None:
        """Sets threads to work on the first reference, before the case's turn has come."""
        kernel = self.plan.kernels[0]
        if self._settings.validate and kernel.step is self._context.op.steps[0]:
            with contextlib.suppress(Unsupported):  # Its turn will say so.
                self._fill_run.judge_of(kernel).start()

    async def run(self) -> None:
        evidence = self.evidence
        try:
            await self._run_fills()
            self._caller.require_launched(evidence.outcome)
            if evidence.passed and self._settings.time:
                await (self._time_in_guest(link) if (link := self._context.link) else self._time())
            evidence.outcome.extra |= self._caller.remarks()
        except Unsupported as declined:
            evidence.skip(str(declined))
        except (BadResult, KernelRaised) as error:
            evidence.add_error(error)
        if self._needs:
            await self._try_declaring()
        evidence.conclude(self._fill_run)
        self._fill_run.clear()
        self._caller.release()

    async def _run_fills(self) -> None:
        """Aliased calls come last, so that what they alone get wrong is told apart."""
        has_aliases = any(kernel.aliases_for(self.plan.specs) for kernel in self.plan.judged)
        for is_aliasing, fill in itertools.product((False, True)[: 1 + has_aliases], self.plan.fills):
            self.evidence.outcome.fills += [fill] * (not is_aliasing)
            for repeat in range(self._settings.repeat):
                await self._run_fill(fill, is_aliasing)
                if not self.evidence.passed:
                    self.evidence.note_repeat(repeat)
                    return
                if self._settings.repeat > 1:
                    self.evidence.compare_bits(self._fill_run, is_aliasing)

    async def _run_fill(self, fill: str, is_aliasing: bool = False, draw: int = 0) -> None:
        if self._caller.calls:
            # Not before the fill's last step, since backward may still use what forward returned.
            self._fill_run.clear()
            self._caller.release()
            self._fill_run = FillRun(self._context, self.plan, fill, draw)
        for kernel in self.plan.kernels:
            if self.evidence.passed and kernel.step.name not in self.evidence.outcome.skipped_steps:
                await self._run_step(kernel, is_aliasing and kernel in self.plan.judged)

    async def _run_step(self, kernel: Kernel, is_aliasing: bool) -> None:
        judge = self._fill_run.judge_of(kernel)
        aliases = kernel.aliases_for(judge.question.specs) if is_aliasing else {}
        self.evidence.enter(kernel, self._fill_run.fill, aliases)
        try:
            kernel.require_named(self.plan.specs)
            self._caller.require_taken(kernel, self._fill_run.fill)
            call, written = await self._call(kernel, judge, aliases)
        except Unsupported as declined:
            self.evidence.decline(kernel, declined)
            return
        finally:
            judge.stop()
        step = self._fill_run.add(StepRun(call, judge, written))
        if self._settings.validate:
            if kernel.step is self._context.op.steps[0] and not (self._is_a_trial or self._is_timing):
                tensors = partial(step.for_torch, self._context.arrays[kernel.step.name].memory)
                self._context.op._observe(self.plan.config, call.fill, tensors, self.evidence.outcome.extra)
            judgement = step.judged(self._fill_run.criteria(kernel.step, kernel.conventions))
            self.evidence.outcome.cache_hits += judge.cache_hit
            if kernel in self.plan.judged:
                self.evidence.add_judgement(step, judgement)
                if not self.evidence.passed:
                    self._explain(step, judgement)
            if written.damage or not judgement.passed:
                return  # A later step then gets the reference's outputs.
        self._fill_run.carry(written)

    async def _call(
        self, kernel: Kernel, judge: AnyJudge, aliases: Mapping[str, str]
    ) -> tuple[Call, Written]:
        asked, wanted, caller = judge.question, self.plan.wanted[kernel.step.name], self._caller
        fill, zeroed = self._fill_run.fill, kernel.conventions["zeroed"]
        call = caller.stage(Call(kernel, fill, asked.specs, asked.sources, wanted, zeroed, aliases))
        await Wait.FOR_BUFFERS
        caller.hand_over(call)
        if works_ahead := self._settings.validate and not self._is_timing:
            judge.start()  # No sooner: filling the inputs takes the same threads.
        caller.invoke(call)
        if works_ahead:
            judge.while_waiting()
        await Wait.FOR_KERNEL
        written = caller.collect(call)
        await Wait.FOR_BUFFERS
        await caller.confirm_unwritten(call, written)
        return call, written

    def _explain(self, step: StepRun, judgement: Judgement) -> None:
        references, outcome = self._context.references, self.evidence.outcome
        if not self._is_a_trial:
            outcome.notes += ops_own_notes(references, step, judgement) if outcome.kind == "value" else []
            self.evidence.dump(self._fill_run)
        self._needs = needs_of(
            references, self.plan.kernels[0], step, judgement, outcome.kind, self._fill_run.criteria
        )

    async def _try_declaring(self) -> None:
        """Runs on as though the kernels declared what they seem to need. The failure stands in any case."""
        run, guesses = self, list[Need]()
        for _ in range(_MOST_TRIALS):
            if run._needs:
                guesses += run._needs
                run = await run._trial()
        self._fill_run = run._fill_run
        self.evidence.add_explanation(guesses, run.evidence)

    async def _trial(self) -> "CaseRun":
        trial = copy.copy(self)
        trial.plan = declaring(self._context.op, self.plan, self._needs, self._fill_run.fill)
        trial.evidence = Evidence(self._context, trial.plan, self._case)
        trial._is_a_trial, trial._needs = True, []
        try:
            await trial._run_fills()
        except Unsupported as declined:
            trial.evidence.skip(str(declined))
        except (BadResult, KernelRaised) as error:
            trial.evidence.add_error(error)
        return trial

    async def _time_in_guest(self, link: Link) -> None:
        """Each call is an ordinary one, on data that the guest has never seen."""
        settings, laps, self._is_timing = self._settings, [], True
        for draw in range(1, 1 + settings.warmup_iter + settings.time_iter):
            await self._run_fill(self.plan.fills[0], draw=draw)
            if not self.evidence.passed:
                self.evidence.outcome.notes.append(
                    f"this was call {draw} under --time; those before it passed"
                )
                return
            laps.append(dict(link.laps))
        for step in reversed(self._fill_run.steps):
            if (kernel := step.call.kernel) in self.plan.judged:
                samples = [lap[kernel.step.name] for lap in laps[settings.warmup_iter :]]
                self.evidence.enter(kernel, self._fill_run.fill, {})
                self.evidence.add_timing(
                    with_flops(self._context, step, figures_of(samples, bytes_moved(step)))
                )

    async def _time(self) -> None:
        if self._settings.dump_all:
            self.evidence.dump(self._fill_run)
        await self._run_fill(self.plan.fills[0])
        # The last step first, since timing a step writes over the outputs that later ones read.
        for step in reversed(self._fill_run.steps):
            if self.evidence.passed and step.call.kernel in self.plan.judged:
                self.evidence.enter(step.call.kernel, self._fill_run.fill, {})
                try:
                    self.evidence.add_timing(time_step(self._context, self._caller, self._fill_run, step))
                except WrongWhenTimed as wrong:
                    self.evidence.add_judgement(wrong.step, wrong.judgement)
                    self.evidence.outcome.notes.append(str(wrong))
