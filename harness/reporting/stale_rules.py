"""Known-failure rules that no longer fail anywhere, found from the records of several runs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from kernsweep.harness.model.records import CaseRecord, RunRecord


def rules_of(case: CaseRecord) -> Sequence[str]:
    return (case.known or {}).get("rules") or ()


def rules_in_force(run: RunRecord) -> Mapping[str, Mapping[str, Any]]:
    return run.extra.get("known") or {}


def tells_of_failure(case: CaseRecord) -> bool:
    return case.flaky or case.status not in ("passed", "xpassed")


def as_xpassed(case: CaseRecord, place: str, rule: Mapping[str, Any]) -> CaseRecord:
    known = {"reason": rule.get("reason") or "", "link": rule.get("link") or "", **(case.known or {})}
    reason = f"no case of the rule at {place} fails any more; remove or narrow the rule"
    return replace(case, status="xpassed", reason=reason, known=known)


class RuleTally:
    def __init__(self) -> None:
        self.passes = Counter[str]()
        self._rules: dict[str, Mapping[str, Any]] = {}
        self._failing: set[str] = set()

    def add(self, run: RunRecord, case: CaseRecord) -> None:
        for place in rules_of(case):
            rule = rules_in_force(run).get(place, {})
            if tells_of_failure(case):
                self._failing.add(place)
            elif rule.get("tried"):
                self._rules[place] = rule
                self.passes[place] += 1

    def stale(self) -> dict[str, Mapping[str, Any]]:
        """By place. This holds only if no shard, cell or case is missing."""
        return {place: rule for place, rule in self._rules.items() if place not in self._failing}
