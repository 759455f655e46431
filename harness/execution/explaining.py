"""Puts a failure into words, and finds a convention under which the same outputs would pass."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from kernsweep.harness.data.sources import Source
from kernsweep.harness.implementations.checking import COMMON_CONVENTIONS
from kernsweep.harness.model.op import Conventions
from kernsweep.harness.model.tensors import TensorSpec
from kernsweep.harness.verdict.judge import Judge, Judgement
from kernsweep.harness.verdict.references import Question, References
from kernsweep.harness.verdict.tally import Criteria

_TILES_TRIED = 4


def wrong_values(name: str, check: Mapping[str, Any]) -> str:
    if check["wrong"]:
        return f"{check['wrong']} of {check['elements']} elements of {name} are wrong"
    return f"the RMS error of {name} is {float(check['rms']):.3g}, above {check['rms_limit']:.3g}"


def holds_poison(judgement: Judgement, specs: Mapping[str, TensorSpec]) -> bool:
    """Whether a wrong element looks like a sum that began from the poison: not finite, or huge."""
    worst = {name: check["worst"] for name, check in judgement.checks.items() if check.get("worst")}
    return any(not abs(float(at["got"])) < specs[name].dtype.max / 2 for name, at in worst.items())


def would_explain(declaration: str) -> str:
    return f"{declaration} would explain this; if that is meant, declare it in @kernsweep.kernel"


def explaining_conventions(
    references: References,
    question: Question,
    judgement: Judgement,
    outputs: Mapping[str, Source],
    criteria: Callable[[Conventions], Mapping[str, Criteria]],
) -> Iterator[str]:
    op, tiles = references.op, judgement.wrong_tiles[:_TILES_TRIED]
    wrong = [name for name, check in judgement.checks.items() if not check["passed"]]
    wrong_positions = [name for name in wrong if name in question.step.index_outputs]
    for convention in (*op.conventions, *COMMON_CONVENTIONS) if tiles else ():
        # A type named outright is no likelier than the tensor's own, and a narrow one would excuse much.
        choices = convention.choices[:2] if convention.name == "accumulate" else convention.choices
        for choice in choices:
            if choice is not None and choice != question.conventions[convention.name]:
                conventions = {**question.conventions, convention.name: choice}
                other = replace(
                    question, conventions=conventions, config=op.adapt(question.config, conventions)
                )
                again = Judge(references, other, tiles, cache=False).judge(outputs, criteria(conventions))
                # Positions that are all zeros fit many a convention by chance.
                if again.passed and again.telling.issuperset(wrong_positions):
                    written = f'"{choice}"' if isinstance(choice, str) else choice
                    yield would_explain(f"{convention.name}={written}")
                    break
