"""Finds a convention under which a failed step would pass."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from kernsweep.harness.data.sources import TileArrays
from kernsweep.harness.execution.fill_run import StepRun
from kernsweep.harness.implementations.checking import COMMON_CONVENTIONS
from kernsweep.harness.model.op import Conventions, Op, Step
from kernsweep.harness.verdict.judge import Judge, Judgement
from kernsweep.harness.verdict.references import References
from kernsweep.harness.verdict.tally import Criteria

_TILES_TRIED = 4


def explaining_conventions(
    references: References,
    step: StepRun,
    judgement: Judgement,
    criteria: Callable[[Step, Conventions], Mapping[str, Criteria]],
) -> Iterator[tuple[str, Any]]:
    op, question, tiles = references.op, step.judge.question, judgement.wrong_tiles[:_TILES_TRIED]
    wrong_positions = [name for name in _wrong(judgement) if name in question.step.index_outputs]
    for convention in (*op.conventions, *COMMON_CONVENTIONS) if tiles else ():
        # A type named outright is no likelier than the tensor's own, and a narrow one would excuse much.
        choices = convention.choices[:2] if convention.name == "accumulate" else convention.choices
        for choice in choices:
            if choice is not None and choice != question.conventions[convention.name]:
                conventions = {**question.conventions, convention.name: choice}
                other = replace(
                    question, conventions=conventions, config=op.adapt(question.config, conventions)
                )
                judge = Judge(references, other, tiles, cache=False)
                again = judge.judge(step.written.outputs, criteria(question.step, conventions))
                # Positions that are all zeros fit many a convention by chance.
                if again.passed and again.telling.issuperset(wrong_positions):
                    yield convention.name, choice
                    break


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


def outputs_to_zero(step: StepRun, judgement: Judgement, kind: str | None) -> list[str]:
    """The wrong outputs, if it looks as though the kernel adds into them."""
    kernel, written = step.call.kernel, step.written
    worst = {name: check["worst"] for name, check in judgement.checks.items() if check.get("worst")}
    # A sum that began from the poison is huge, or not finite.
    holds_poison = any(
        not abs(float(at["got"])) < written.specs[name].dtype.max / 2 for name, at in worst.items()
    )
    if kernel.conventions["zeroed"] or not (
        not written.ignored_result if kind == "unwritten" else holds_poison
    ):
        return []
    return [name for name in _wrong(judgement) if name in kernel.filled and name not in kernel.step.inputs]


def _wrong(judgement: Judgement) -> list[str]:
    return [name for name, check in judgement.checks.items() if not check["passed"]]
