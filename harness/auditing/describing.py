"""An audit's findings in words."""

from collections.abc import Collection, Iterator, Sequence

from kernsweep.harness.auditing.findings import Finding, count_outcomes
from kernsweep.harness.auditing.planted import Planted
from kernsweep.harness.reporting.describing import case_title, cause, repro_lines
from kernsweep.harness.reporting.text import counted, duration, for_log

_HEADINGS = {
    "missed": "Missed faults:",
    "broken": "Faults that went wrong in another way than they were written to:",
    "false_alarm": "False alarms, on kernels that are right:",
}


def heading(dataset: str, cases: int, is_sweep: bool, planted: Collection[Planted]) -> str:
    faults = sum(one.kind is not None for one in planted)
    kernels = f"{counted(faults, 'fault')} and {counted(len(planted) - faults, 'correct variant')}"
    hint = "" if is_sweep else "; --all takes them all"
    return for_log([f"{dataset}: {kernels} on {counted(cases, 'case')}{hint}"])


def listing_line(finding: Finding, name_width: int) -> str:
    return for_log([f"{finding.name:{name_width}}  {finding.kind or 'correct'}: {finding.summary}"])


def finding_line(finding: Finding, name_width: int) -> str:
    outcome = finding.outcome.replace("_", " ")
    return for_log([f"{outcome:12}{finding.name:{name_width}}  {_evidence(finding)}"])


def _evidence(finding: Finding) -> str:
    case = finding.case
    if case is None:
        return f"{counted(finding.cases, 'case')} passed" if finding.cases else "no case reaches it"
    parts = (case_title(case), case.step, case.fill and f"fill {case.fill}", f"check {finding.check}")
    return ", ".join(filter(None, parts))


def closing_lines(findings: Sequence[Finding], seconds: float) -> Iterator[str]:
    for outcome, title in _HEADINGS.items():
        listed = [finding for finding in findings if finding.outcome == outcome]
        if listed:
            yield from ("", title)
        for finding in listed:
            kind = f" ({finding.kind})" if finding.kind else ""
            evidence = [cause(finding.case), *repro_lines(finding.case)] if finding.case else []
            yield for_log(
                [f"  {finding.name}{kind}: {finding.summary}", *(f"    {line}" for line in evidence)]
            )
    yield from ("", f"{_score(findings)}, in {duration(seconds)}")


def _score(findings: Sequence[Finding]) -> str:
    counts = count_outcomes(findings)
    faults = sum(finding.kind is not None for finding in findings)
    parts = [f"caught {counts['caught']} of {counted(faults, 'fault')}"] if faults else []
    if faults < len(findings):
        tried = counted(counts["passed"] + counts["false_alarm"], "correct variant")
        unused = f" ({counts['unused']} more had no case)" if counts["unused"] else ""
        parts.append(f"{counted(counts['false_alarm'], 'false alarm')} on {tried}{unused}")
    return "; ".join(parts)
