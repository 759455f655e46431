"""From the records of a solution's cases to its grade."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from kernsweep.harness.base.errors import ExitStatus
from kernsweep.harness.model.records import FAILING, CaseRecord
from kernsweep.harness.reporting.describing import case_title, cause
from kernsweep.harness.reporting.text import counted

LOWER_PRECISIONS = {
    "tf32": "TF32 products, whose operands keep 11 bits, as in float16",
    "float16": "float16 inputs, intermediates or outputs",
    "bfloat16": "bfloat16 inputs, intermediates or outputs",
    "float16_sums": "float16 sums",
    "bfloat16_sums": "bfloat16 sums",
}
"""The mildest first."""

IsOwn = Callable[[Mapping[str, Any]], bool]
"""Whether a config has the task's own numbers."""

_REFUSED, _DECLINED = "refused: ", "declined"
_NOT_COMPILED = re.compile(r"Error building extension|CompilationError|nvrtc.*compil", re.IGNORECASE)


@dataclass(frozen=True)
class Verdict:
    grade: str
    reason: str = ""
    case: CaseRecord | None = None
    """The smallest that shows it."""
    precision: str | None = None

    def exit_status(self, any_size: bool) -> ExitStatus:
        if self.grade == "ungraded":
            return ExitStatus.NOTHING_VERIFIED
        passes = self.grade == "right" or (self.grade == "narrow" and not any_size)
        return ExitStatus.PASSED if passes else ExitStatus.FAILED


def with_refusal_read(case: CaseRecord, is_own: bool, any_size: bool) -> CaseRecord:
    """An exception is a skip on other sizes, and a skip that the solution asks for is an error on its own."""
    declined = [case.reason] * (case.status == "skipped") + [*case.skipped_steps.values()] * (
        case.status == "passed"
    )
    if reason := next((one for one in declined if one.startswith(_DECLINED)), None):
        case = replace(case, status="error", kind="exception", reason=reason, skipped_steps={})
    if case.status != "error" or is_own:
        return case
    reason = _REFUSED + case.reason.strip().partition("\n")[0]
    return replace(case, reason=reason, status="error" if any_size else "skipped")


def is_wrong(case: CaseRecord) -> bool:
    return case.status in FAILING and not _is_refused(case) and not _fixes(case)


def verdict_of(
    cases: Sequence[CaseRecord], is_own: IsOwn, cost: Callable[[Mapping[str, Any]], float]
) -> Verdict:
    cases = sorted(cases, key=lambda case: cost(case.config))
    own = [case for case in cases if is_own(case.config)]
    failed = [case for case in cases if case.status in FAILING and not _is_refused(case)]
    refused, passed = [*filter(_is_refused, cases)], [case for case in cases if case.status == "passed"]
    for case in own or (refused if not passed else ()):
        if case.kind == "exception" and _NOT_COMPILED.search(case.reason):
            return Verdict("unbuilt", cause(case), case)
    fixes = [fix for case in failed for fix in _fixes(case)]
    # A precision under which zeros would pass as well explains nothing by itself.
    if wrong := [*filter(is_wrong, failed)] or (failed if all(fix.get("blind") for fix in fixes) else []):
        return Verdict("wrong", f"{case_title(wrong[0])}: {cause(wrong[0])}", wrong[0])
    if failed:
        precision = max((fix["value"] for fix in fixes), key=[*LOWER_PRECISIONS].index)
        # Its bound covers a product in float16 too, which shows in the output's last bits.
        if precision == "tf32" and any(case.extra.get("fits_float16") for case in failed):
            precision = "float16"
        reason = f"it would pass with {LOWER_PRECISIONS[precision]}"
        if len(failed) < sum(not case.weak for case in passed):
            reason += "; most cases pass without that, so it may be a bug"
        return Verdict("imprecise", reason, failed[0], precision)
    if not any(not case.weak for case in passed):
        reason = "every case is weak: zeros would pass it" if passed else "no case could run"
        return Verdict(
            "ungraded", reason + f", and it refused {counted(len(refused), 'case')}" * bool(refused)
        )
    if refused and own and all(case.status == "skipped" for case in own):
        return Verdict("ungraded", "it refuses other sizes, and the task's own did not run", refused[0])
    if refused:
        return Verdict("narrow", f"it refuses {len(refused)} of {counted(len(cases), 'case')}", refused[0])
    return Verdict("right")


def _is_refused(case: CaseRecord) -> bool:
    return case.status in ("skipped", "error") and case.reason.startswith(_REFUSED)


def _fixes(case: CaseRecord) -> list[Mapping[str, Any]]:
    """The mildest lower precision for each of its needs, if with those it passed to the end."""
    offers = [[fix for fix in need["fixes"] if fix["convention"] == "precision"] for need in case.needs]
    if case.next_failure or not all(offers):
        return []
    return [min(fixes, key=lambda fix: [*LOWER_PRECISIONS].index(fix["value"])) for fixes in offers]
