"""Failures as the text of an exception."""

from collections.abc import Sequence

from kernsweep.harness.model.records import CaseRecord, SummaryRecord
from kernsweep.harness.reporting import describing
from kernsweep.harness.reporting.text import for_log, shell_line

_SHOWN = 3


def case_text(case: CaseRecord) -> str:
    return for_log(_case_lines(case))


def _case_lines(case: CaseRecord) -> list[str]:
    details = [*describing.detail_lines(case), "to reproduce:", f"  {shell_line(case.repro)}"]
    title = f"{describing.case_title(case)} {case.status}: {describing.cause(case)}"
    return [title, *(f"  {line}" for line in details)]


def _leading(failures: Sequence[CaseRecord], summary: SummaryRecord) -> Sequence[CaseRecord]:
    """One of each group, unless there is room for all."""
    by_repro = {case.repro: case for case in failures}
    firsts = [by_repro[group["repro"]] for group in summary.groups if group["repro"] in by_repro]
    return firsts if firsts and len(failures) > _SHOWN else failures


def sweep_text(name: str, failures: Sequence[CaseRecord], summary: SummaryRecord) -> str:
    tally = f"{name}{f' on {summary.impl}' * (summary.impl != name)}: {describing.tally(summary.counts)}"
    lines = [tally if failures or summary.counts.get("passed") else f"nothing was verified; {tally}"]
    lines += [line for case in _leading(failures, summary)[:_SHOWN] for line in _case_lines(case)]
    if len(failures) > 1 or summary.advice:
        lines += describing.findings_lines(summary.groups, summary.advice)
    if not failures:
        lines += [
            f"{count} skipped: {reason}" for reason, count in list(summary.skip_reasons.items())[:_SHOWN]
        ]
    lines += [f"note: {note}".replace("--allow-weak", "allow_weak=True") for note in summary.notes]
    return for_log(lines + [f"stopped: {summary.stopped}"] * bool(summary.stopped))
