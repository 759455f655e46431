"""Gathers what a case's calls have shown into its outcome."""

from collections.abc import Mapping
from typing import Any

from kernsweep.harness.base.errors import Unsupported
from kernsweep.harness.execution.call import KernelRaised
from kernsweep.harness.execution.context import WorkerContext
from kernsweep.harness.execution.fill_run import FillRun, StepRun
from kernsweep.harness.execution.plan import Plan
from kernsweep.harness.implementations.checking import Kernel
from kernsweep.harness.implementations.results import BadResult
from kernsweep.harness.model.case import Case
from kernsweep.harness.model.fills import RMS_FILL
from kernsweep.harness.model.outcome import Outcome
from kernsweep.harness.model.records import FAILING, FAILURE_FIELDS, NO_KERNEL, Need
from kernsweep.harness.model.spelling import source_of
from kernsweep.harness.reporting.fixes import narrowest
from kernsweep.harness.verdict.judge import Judgement

_DAMAGE_ORDER = ("stray_write", "input_changed", "unwritten")


class Evidence:
    def __init__(self, context: WorkerContext, plan: Plan, case: Case) -> None:
        self.outcome = Outcome(warnings=plan.warnings)
        self._context, self._settings, self._plan, self._case = context, context.settings, plan, case
        self._step, self._fill, self._dumped = plan.kernels[0].step.name, plan.fills[0], False
        self._checks: dict[tuple[str, str], dict[str, Any]] = {}
        self._telling: set[tuple[str, str]] = set()
        self._first_bits: dict[tuple[object, ...], str] = {}
        self._aliases: Mapping[str, str] = {}
        self._has_aliased = False

    @property
    def passed(self) -> bool:
        """So far."""
        return self.outcome.status == "passed"

    def enter(self, kernel: Kernel, fill: str, aliases: Mapping[str, str]) -> None:
        """What follows is about this step on this fill."""
        self._step, self._fill, self._aliases = kernel.step.name, fill, aliases

    def skip(self, reason: str) -> None:
        self.outcome = Outcome("skipped", reason or "the kernel declined this case")

    def decline(self, kernel: Kernel, declined: Unsupported) -> None:
        """A kernel may decline a later step while its first is still judged. Else the case is skipped."""
        skipped, judged = self.outcome.skipped_steps, self._plan.judged
        skipped[kernel.step.name] = str(declined)
        is_first = kernel in judged and kernel.step is self._context.op.steps[0]
        if is_first or all(other.step.name in skipped for other in judged):
            raise declined

    def add_error(self, error: BadResult | KernelRaised) -> None:
        if isinstance(error, BadResult):
            self._fail(error.status, "shape" if error.status == "failed" else "exception", str(error))
            return
        self._fail("error", "exception", f"{self._step} raised {error}")
        self.outcome.traceback = error.traceback if self._settings.rethrow else ""
        self.outcome.notes += [
            f"this case has no {name}, so the kernel got None for it" for name in error.absent
        ]

    def add_judgement(self, step: StepRun, judgement: Judgement) -> None:
        self.outcome.judged_on = "cpu" if self.outcome.judged_on == "cpu" else judgement.judged_on
        self.outcome.notes += judgement.notes
        self._has_aliased |= bool(step.call.aliases)
        if judgement.warning and judgement.warning not in self.outcome.warnings:
            self.outcome.warnings.append(judgement.warning)
        for name, check in judgement.checks.items():
            self._add_check(step, name, check)
            if name in judgement.telling or name in step.call.kernel.step.index_outputs:
                self._telling.add((self._step, name))
        if step.written.damage:
            damage = min(step.written.damage, key=lambda damage: _DAMAGE_ORDER.index(damage.kind))
            self._fail("failed", damage.kind, f"{self._step} {damage}")
        elif not judgement.passed:
            name, check = next(pair for pair in judgement.checks.items() if not pair[1]["passed"])
            self._fail("failed", "value", f"{self._step}: {_wrong_values(name, check)}")
        if self.outcome.kind in ("unwritten", "value") and step.written.ignored_result:
            self.outcome.notes += [
                "an output that a kernel takes as an argument must be filled in place, not returned"
            ] * (self.outcome.kind == "unwritten" or bool(step.call.kernel.step.in_place))

    def add_explanation(self, guesses: list[Need], trial: "Evidence") -> None:
        """`trial` ran with the guesses declared. Those that got it no further explain nothing."""
        outcome, last = self.outcome, trial.outcome
        needs = [need for need in guesses if (need["step"], need["fill"]) != (last.step, last.fill)]
        if not (
            own := [need for need in needs if (need["step"], need["fill"]) == (outcome.step, outcome.fill)]
        ):
            return
        outcome.explained_by, outcome.needs = narrowest(own, self._step), needs
        written = ", ".join(f"{name}={source_of(value)}" for name, value in outcome.explained_by.items())
        is_blind = any(all(fix.get("blind") for fix in need["fixes"]) for need in own)
        though, marking = ", though zeros would then pass too" * is_blind, self._context.op.marking()
        outcome.notes.append(
            f"{written} would explain this{though}; if that is meant, declare it in {marking}"
        )
        if last.status in FAILING:
            checks = [check for check in trial._checks.values() if not check["passed"]]
            outcome.next_failure = {name: getattr(last, name) for name in FAILURE_FIELDS} | {"checks": checks}

    def add_timing(self, timing: dict[str, float]) -> None:
        self.outcome.timing = {self._step: timing, **self.outcome.timing}

    def note_repeat(self, repeat: int) -> None:
        if repeat:
            self.outcome.notes.append(f"this was repeat {repeat + 1}; those before it passed")

    def compare_bits(self, fill_run: FillRun, is_aliasing: bool) -> None:
        for step in fill_run.steps:
            for name, bits in step.fingerprints().items():
                warning = f"the bits of {name} differ between repeats"
                first = self._first_bits.setdefault((fill_run.fill, name, is_aliasing), bits)
                if first != bits and warning not in self.outcome.warnings:
                    self.outcome.warnings.append(warning)

    def dump(self, fill_run: FillRun) -> None:
        folder, self._dumped = self._settings.dump, True
        if folder is None:
            return
        if self._settings.sampled:
            self.outcome.warnings.append("nothing was dumped: --sampled never holds the whole reference")
            return
        try:
            self.outcome.notes.append(f"its tensors are in {fill_run.dump(folder, self._case)}")
        except OSError as error:
            self.outcome.warnings.append(f"nothing was dumped: {error}")

    def conclude(self, fill_run: FillRun) -> None:
        outcome = self.outcome
        if outcome.status == "skipped":
            return
        if not self._dumped and (not self.passed or self._settings.dump_all):
            self.dump(fill_run)
        outcome.checks = list(self._checks.values())
        outcome.skipped_steps |= dict.fromkeys(self._plan.lacking, NO_KERNEL)
        if self._settings.validate:
            outcome.memory_checks = self._plan.memory_checks(self._checks) + ["aliases"] * self._has_aliased
            outcome.weak = self.passed and not (self._checks and self._telling.issuperset(self._checks))
            if self.passed and (blind_spot := self._context.op.blind_spot(self._plan.config)):
                outcome.notes.append(blind_spot)
            outcome.time_ms = {step: timing["median_ms"] for step, timing in outcome.timing.items()}
        elif self.passed:
            outcome.status, outcome.reason = "skipped", "ran, but validation is off"

    def _add_check(self, step: StepRun, name: str, check: dict[str, Any]) -> None:
        key, spec = (self._step, name), step.written.specs[name]
        before = self._checks.get(key)
        # On other fills RMS may be far above its limit in a right kernel, which would only confuse.
        telling_rms = self._fill == RMS_FILL or (
            self._settings.checks and before and float(check["rms"]) > float(before["rms"])
        )
        if not before or not check["passed"] or telling_rms:
            self._checks[key] = {"step": self._step, "tensor": name, "fill": self._fill, **check}
        if unjudged := check.get("unjudged", 0) + (before or {}).get("unjudged", 0):
            self._checks[key]["unjudged"] = unjudged
        if not check["passed"]:
            zeros = not any(
                step.written.outputs[name].fetch(tile.get(name)).any() for tile in step.judge.tiles
            )
            self._checks[key] |= {"shape": list(spec.shape), "all_zero": zeros}
        self.outcome.compared = min(
            self.outcome.compared, check["elements"] / spec.size if spec.size else 1.0
        )

    def _fail(self, status: str, kind: str, reason: str) -> None:
        outcome = self.outcome
        outcome.status, outcome.kind, outcome.reason = status, kind, reason
        outcome.step, outcome.fill, outcome.timing = self._step, self._fill, {}
        if places := " and ".join(f"{output} in {name}'s buffer" for output, name in self._aliases.items()):
            outcome.notes.append(f"this call had {places}; with separate buffers every fill passed")


def _wrong_values(name: str, check: dict[str, Any]) -> str:
    if check["wrong"]:
        return f"{check['wrong']} of {check['elements']} elements of {name} are wrong"
    if "objection" in check:
        return f"each element of {name} is within its bound, but {check['objection']}"
    return f"the RMS error of {name} is {float(check['rms']):.3g}, above {check['rms_limit']:.3g}"
