"""Finds what a kernel could declare so that a failed step would pass."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kernsweep.harness.data.sources import TileArrays
from kernsweep.harness.execution.fill_run import StepRun
from kernsweep.harness.execution.plan import Plan
from kernsweep.harness.implementations.checking import COMMON_CONVENTIONS, Kernel
from kernsweep.harness.model.op import Convention, Conventions, Op, Step
from kernsweep.harness.model.records import Need
from kernsweep.harness.model.tensors import TensorSpec
from kernsweep.harness.reporting.fixes import narrowest
from kernsweep.harness.verdict.judge import Judge, Judgement
from kernsweep.harness.verdict.references import Question, References
from kernsweep.harness.verdict.tally import Criteria, allowed_error

_TILES_TRIED, _WORK_OF_A_SLOW_TILE = 4, 2**25
_WIDEST = 1e6
_ZEROED = Convention("zeroed", (), gives_up="an element that is left unwritten passes where 0 is right")
_OVERWRITES = Convention("overwrites", (), gives_up="callers must not read it after the call")

CriteriaOf = Callable[[Step, Conventions], Mapping[str, Criteria]]


def needs_of(
    references: References,
    first: Kernel,
    step: StepRun,
    judgement: Judgement,
    kind: str | None,
    criteria: CriteriaOf,
) -> list[Need]:
    """One for each tensor at fault, or none. They are guesses until the case has run with them declared."""
    kernel = step.call.kernel
    fixes = _Rejudging(references, first, step, judgement, criteria).fixes() if kind == "value" else {}
    fixes = fixes if all(fixes.values()) else {}
    # Poison shows on the first fill, and passes under a convention that leaves no bound.
    is_first = step.call.fill == references.op.fill_names[0]
    is_doubtful = not fixes or (is_first and any(own[0]["blind"] for own in fixes.values()))
    if is_doubtful and (names := _outputs_to_zero(step, judgement, kind)):
        fixes = {names[0]: [_fix(_ZEROED, [*kernel.conventions["zeroed"], *names])]}
    elif kind == "input_changed" and (names := _inputs_to_overwrite(step)):
        fixes = {names[0]: [_fix(_OVERWRITES, [*kernel.terms.overwrites, *names])]}
    place = {"step": kernel.step.name, "fill": step.call.fill}
    return [{**place, "tensor": name, "fixes": own} for name, own in fixes.items()]


def declaring(op: Op, plan: Plan, needs: Sequence[Need], fill: str) -> Plan:
    """The plan from this fill on, for kernels that declare what they need."""

    def declared(kernel: Kernel) -> Kernel:
        keywords = narrowest(needs, kernel.step.name)
        terms = replace(kernel.terms, overwrites=keywords.pop("overwrites", kernel.terms.overwrites))
        return replace(kernel, conventions={**kernel.conventions, **keywords}, terms=terms)

    other = copy.copy(plan)
    other.kernels, other.judged = [*map(declared, plan.kernels)], [*map(declared, plan.judged)]
    other.config = op.adapt(plan.config, other.kernels[0].conventions)
    other.fills = plan.fills[plan.fills.index(fill) :]
    return other


def ops_own_notes(references: References, step: StepRun, judgement: Judgement) -> list[str]:
    op, asked = references.op, step.judge.question
    if type(op).describe_failure is Op.describe_failure:
        return []
    tile = (judgement.wrong_tiles or step.judge.tiles)[0]
    answer, got = references.answer(asked, tile), TileArrays(step.written.outputs, tile)
    note = op.describe_failure(
        asked.step, asked.config, answer.inputs, asked.conventions, answer.expected, got
    )
    return [note] if note else []


class _Rejudging:
    """Judges a few wrong tiles of a step's outputs again, under one other convention at a time."""

    def __init__(
        self, references: References, first: Kernel, step: StepRun, judgement: Judgement, criteria: CriteriaOf
    ) -> None:
        self._references, self._step, self._criteria = references, step, criteria
        self._asked = step.judge.question
        is_carried = not self._asked.sources.keys().isdisjoint(self._asked.step.carried)
        self._reads_flushed = is_carried and first.conventions["flush_subnormals"]
        is_slow = references.op.work(self._asked.config) > _WORK_OF_A_SLOW_TILE * len(step.judge.tiles)
        self._tiles = (judgement.wrong_tiles or step.judge.tiles)[: 1 if is_slow else _TILES_TRIED]
        is_whole = len(self._tiles) == len(step.judge.tiles)
        self._wrong = _wrong(judgement if is_whole else self._judged(self._asked))

    def fixes(self) -> dict[str, list[dict[str, Any]]]:
        """For each wrong output, those under which it passes, the narrowest first."""
        found: dict[str, list[dict[str, Any]]] = {name: [] for name in self._wrong}
        before = None
        for convention, value, other in self._other_questions() if found else ():
            again = self._judged(other)
            mended = [name for name in found if self._is_mended(name, convention, again)]
            if not mended or not found.keys() >= set(_wrong(again)):
                continue
            before, after = before or self._allowed(self._asked), self._allowed(other)
            for name in mended:
                fix = _fix(convention, value, _widening(before[name], after[name]))
                # Zeros are just what flushing gives, so there they say nothing against it.
                is_blind = name not in again.telling and convention.name != "flush_subnormals"
                found[name].append({**fix, "blind": convention.precision and is_blind})
        return {
            name: sorted(fixes, key=lambda fix: (fix["precision"], fix["widens"]))
            for name, fixes in found.items()
        }

    def _other_questions(self) -> Iterator[tuple[Convention, Any, Question]]:
        op, asked = self._references.op, self._asked
        for convention in (*op.conventions, *COMMON_CONVENTIONS):
            # A type named outright is no likelier than the tensor's own, and a narrow one would excuse much.
            for value in convention.choices[:2] if convention.name == "accumulate" else convention.choices:
                if value is not None and value != asked.conventions[convention.name]:
                    conventions = {**asked.conventions, convention.name: value}
                    config = op.adapt(asked.config, conventions)
                    yield convention, value, replace(asked, conventions=conventions, config=config)

    def _judged(self, question: Question) -> Judgement:
        judge = Judge(self._references, question, self._tiles, cache=False)
        return judge.judge(self._step.written.outputs, self._criteria(question.step, question.conventions))

    def _is_mended(self, name: str, convention: Convention, again: Judgement) -> bool:
        if not again.checks[name]["passed"]:
            return False
        if convention.name == "flush_subnormals":
            # Its allowance covers any error that is small enough, whatever the cause.
            return self._looks_flushed(name)
        # Positions that are all zeros fit many a convention by chance.
        return name in again.telling or name not in self._asked.step.index_outputs

    def _looks_flushed(self, name: str) -> bool:
        """The output has no subnormal, and has a zero or comes from an input that has a subnormal."""
        written, asked = self._step.written, self._asked
        if self._reads_flushed:
            return True
        outputs = [TileArrays(written.outputs, tile)[name] for tile in self._tiles]
        if any(_has_subnormals(values, written.specs[name]) for values in outputs):
            return False
        return not all(values.all() for values in outputs) or any(
            _has_subnormals(TileArrays(asked.sources, tile)[one], asked.specs[one])
            for tile in self._tiles
            for one in asked.sources
        )

    def _allowed(self, question: Question) -> dict[str, np.ndarray]:
        """Each element's allowed error, taken as at least a rounding so that it can be divided by."""
        criteria = self._criteria(question.step, question.conventions)
        parts: dict[str, list[np.ndarray]] = {name: [] for name in self._wrong}
        for tile in self._tiles:
            expected = self._references.answer(question, tile).expected
            for name, own in parts.items():
                rule = criteria[name].rule
                rounding = np.abs(expected[name].value) * rule.epsilon / 2 + (rule.min_subnormal or 1)
                own.append(np.fmax(allowed_error(expected[name], rule), rounding).ravel())
        return {name: np.concatenate(own) for name, own in parts.items()}


def _fix(convention: Convention, value: Any, widens: float = 1.0) -> dict[str, Any]:
    return {
        "convention": convention.name,
        "value": value,
        "precision": convention.precision,
        "shared": convention.shared,
        "widens": widens,
        "gives_up": convention.gives_up,
    }


def _has_subnormals(values: np.ndarray, spec: TensorSpec) -> bool:
    return bool(((values != 0) & (np.abs(values) < spec.dtype.min_normal)).any())


def _widening(before: np.ndarray, after: np.ndarray) -> float:
    """The geometric mean, so that a few elements with no bound do not decide."""
    with np.errstate(all="ignore"):
        ratios = np.nan_to_num(after / before, nan=1).clip(1, _WIDEST)
    return float(f"{np.exp(np.log(ratios).mean()):.4g}")


def _outputs_to_zero(step: StepRun, judgement: Judgement, kind: str | None) -> list[str]:
    """The wrong outputs, if it looks as though the kernel adds into them."""
    kernel, written = step.call.kernel, step.written
    worst = {name: check["worst"] for name, check in judgement.checks.items() if check.get("worst")}
    # A sum that began from the poison is huge, or not finite.
    poisoned = [
        name for name, at in worst.items() if not abs(float(at["got"])) < written.specs[name].dtype.max / 2
    ]
    names = _wrong(judgement) if kind == "unwritten" and not written.ignored_result else poisoned
    taken = (*kernel.step.inputs, *kernel.conventions["zeroed"])
    return [name for name in names if name in kernel.filled and name not in taken]


def _inputs_to_overwrite(step: StepRun) -> list[str]:
    read = (*step.call.kernel.step.inputs, *step.call.kernel.step.carried)
    changed = (damage.buffer.name for damage in step.written.damage if damage.kind == "input_changed")
    return [name for name in dict.fromkeys(changed) if name in read]


def _wrong(judgement: Judgement) -> list[str]:
    return [name for name, check in judgement.checks.items() if not check["passed"]]
