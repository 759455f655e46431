"""What an audit finds, and its form as JSON Lines: one `audit`, a `planted` each, one `summary`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from kernsweep.harness.base.errors import ExitStatus
from kernsweep.harness.model.records import CaseRecord, to_json

FORMAT_VERSION = 1

FAULT_OUTCOMES = ("caught", "missed", "broken")
VARIANT_OUTCOMES = ("passed", "false_alarm", "unused")
BAD_OUTCOMES = frozenset({"missed", "broken", "false_alarm"})


@dataclass(frozen=True)
class Finding:
    name: str
    summary: str
    kind: str | None
    """None for a correct variant."""
    outcome: str
    """`broken` is a fault that did not end as it was written to; `unused`, a variant with no case."""
    cases: int
    """How many ran, the failing one included."""
    case: CaseRecord | None = None
    """The first that did not pass."""

    @property
    def check(self) -> str | None:
        """The rules that the case broke, or else the kind of its failure."""
        if self.case is None:
            return None
        rules = dict.fromkeys(rule for check in self.case.checks for rule in check.get("rules", ()))
        return ", ".join(rules) if rules and self.case.kind == "value" else self.case.kind or self.case.status

    def to_json(self) -> dict[str, Any]:
        return {
            "type": "planted",
            **vars(self),
            "check": self.check,
            "case": self.case and to_json(self.case),
        }


def count_outcomes(findings: Sequence[Finding]) -> dict[str, int]:
    counts = Counter(finding.outcome for finding in findings)
    return {outcome: counts[outcome] for outcome in FAULT_OUTCOMES + VARIANT_OUTCOMES}


def exit_status(findings: Sequence[Finding]) -> ExitStatus:
    if any(finding.outcome in BAD_OUTCOMES for finding in findings):
        return ExitStatus.FAILED
    return ExitStatus.PASSED if any(finding.cases for finding in findings) else ExitStatus.NOTHING_VERIFIED
