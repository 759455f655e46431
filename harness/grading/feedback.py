"""A short account of a grade, for whoever wrote the solution. It needs no knowledge of kernsweep."""

from collections.abc import Iterator, Mapping
from typing import Any

from kernsweep.harness.grading.fills import MEANINGS, WITH_OTHER_PARAMETERS
from kernsweep.harness.grading.grades import Verdict
from kernsweep.harness.grading.op import TaskOp
from kernsweep.harness.model.records import CaseRecord
from kernsweep.harness.reporting.describing import element_text
from kernsweep.harness.reporting.grades import fact_lines
from kernsweep.harness.reporting.symptoms import wrong_checks

_LONGEST = 1500


def feedback(op: TaskOp, verdict: Verdict, facts: Mapping[str, Any]) -> str:
    has_case = verdict.case and verdict.grade != "unbuilt"
    reason = "" if has_case and verdict.grade == "wrong" else _cut(verdict.reason)
    lines = [f"{verdict.grade}: {reason}" if reason else verdict.grade]
    if verdict.case:
        lines += _account(op, verdict.case)
    return "\n".join([*lines, *fact_lines({name: facts[name] for name in facts if "allclose" not in name})])


def _account(op: TaskOp, case: CaseRecord) -> Iterator[str]:
    tensors = op.task.outline(case.config).tensors
    arguments = ", ".join(map(repr, op.task.init_arguments(case.config)))
    inputs = ", ".join(f"{name} of shape {tensors[name].shape}" for name in op.task.inputs)
    data = f", holding {MEANINGS[case.fill]}" if case.fill in MEANINGS else ""
    yield f"ModelNew({arguments}) was called with {inputs}{data}."
    if case.fill in WITH_OTHER_PARAMETERS and op._held:
        yield "Its parameters held other values than they start with."
    yield _cut(case.reason.strip())
    for check in wrong_checks(case):
        if worst := check.get("worst"):
            yield f"The worst is {check['tensor']}{list(worst['at'])}: {element_text(worst)}."
        yield from ["The output is all zero."] * bool(check.get("all_zero"))
    if case.fill in MEANINGS and case.fill not in ("own", *WITH_OTHER_PARAMETERS):
        yield "If the data is not the cause, look for state that the module keeps between calls."
    yield from (note for note in case.notes if not note.startswith("precision="))


def _cut(text: str) -> str:
    """Of a compiler's output, the lines that name an error."""
    if len(text) <= _LONGEST:
        return text
    errors = [line[-300:] for line in text.splitlines()[1:] if "error" in line.lower()]
    return "\n".join([text.partition("\n")[0][:300], *errors])[:_LONGEST]
