"""Failures as the text of an exception."""

from collections.abc import Sequence

from kernsweep.harness.model.records import CaseRecord, SummaryRecord
from kernsweep.harness.reporting import describing
from kernsweep.harness.reporting.text import shell_line

_SHOWN = 3


def case_text(case: CaseRecord) -> str:
    details = [*describing.detail_lines(case), "to reproduce:", f"  {shell_line(case.repro)}"]
    title = f"{describing.case_title(case)} {case.status}: {describing.cause(case)}"
    return "\n".join([title, *(f"  {line}" for line in details)])


def sweep_text(name: str, failures: Sequence[CaseRecord], summary: SummaryRecord) -> str:
    tally = f"{name} on {summary.impl}: {describing.tally(summary.counts)}"
    lines = [tally if failures or summary.counts.get("passed") else f"nothing was verified; {tally}"]
    lines += map(case_text, failures[:_SHOWN])
    if len(failures) > _SHOWN:
        lines.append("all failures, by what they share that passing cases lack:")
        for group in summary.groups:
            lines += [f"  {describing.group_line(group)}", f"    {shell_line(group.get('repro', ''))}"]
    if not failures:
        lines += [
            f"{count} skipped: {reason}" for reason, count in list(summary.skip_reasons.items())[:_SHOWN]
        ]
    lines += [f"note: {note}" for note in summary.notes]
    return "\n".join(lines + [f"stopped: {summary.stopped}"] * bool(summary.stopped))
