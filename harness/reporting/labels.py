"""All that grouping knows of a case, but for its config. Many cases have the same label."""

from typing import NamedTuple

from kernsweep.harness.model.records import CaseRecord
from kernsweep.harness.reporting.fixes import Fixes, Want, excuses_of, needs_of
from kernsweep.harness.reporting.refusals import Storage, storage_of
from kernsweep.harness.reporting.symptoms import (
    NEAR,
    Symptom,
    deepest,
    excess_of,
    is_only_float32,
    symptom_of,
    wrong_checks,
)


class Label(NamedTuple):
    impl: str
    storage: Storage
    steps: frozenset[str | None]
    fills: tuple[str, ...]
    symptom: Symptom
    """Of the failure that is left after all that can be declared, or else of the first."""
    first: Symptom | None = None
    apart: bool = False
    wrong: frozenset[str | None] = frozenset()
    is_near: bool = False
    is_only_float32: bool = False
    wants: tuple[Want, ...] = ()
    is_explained: bool = False
    """It passed with its wants met."""
    excuses: frozenset[tuple[str | None, ...]] = frozenset()

    @property
    def passed(self) -> bool:
        return self.symptom.status == "passed"

    def is_free_of(self, symptom: Symptom) -> bool:
        """Whether it got past the symptom's step on its fill, or on some fill if it names none."""
        step, fill = symptom.step, symptom.fill
        if symptom in (self.first, self.symptom):
            return False
        ran = not (step and self.steps) or step in self.steps
        if self.passed:
            return ran and (not (fill and self.fills) or fill in self.fills)
        if self.is_explained and not (fill and self.excuses):
            return True
        is_past = step in self.steps and step != self.symptom.step and not self.wants
        fills = self.fills if is_past else self.fills[:-1]
        return ran and (fill in fills if fill else bool(fills))


_NO_SYMPTOM = Symptom("passed", None, None, "", None, "")


def label_of_pass(case: CaseRecord) -> Label:
    steps = frozenset(check.get("step") for check in case.checks)
    return Label(case.impl, storage_of(case.config), steps, tuple(case.fills), _NO_SYMPTOM)


def label_of_failure(case: CaseRecord, fixes: Fixes, apart: bool) -> Label:
    failure, needs = deepest(case), needs_of(case)
    return label_of_pass(case)._replace(
        symptom=symptom_of(failure),
        first=symptom_of(case),
        apart=apart,
        wrong=frozenset(check.get("tensor") for check in wrong_checks(failure)),
        is_near=failure.kind == "value" and excess_of(failure) <= NEAR,
        is_only_float32=is_only_float32(failure),
        wants=fixes.add(needs),
        is_explained=bool(needs) and failure is case,
        excuses=excuses_of(needs),
    )
