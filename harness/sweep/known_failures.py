"""Applies known failures to a stream of records, and finds the rules that no longer fail."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from kernsweep.harness.model.records import FAILING, CaseRecord
from kernsweep.harness.reporting.stale_rules import as_xpassed, rules_of, tells_of_failure
from kernsweep.harness.reporting.text import counted
from kernsweep.harness.sweep.known_rules import KnownRule

MOST_HELD = 1000
"""For each rule. Further passing cases go out at once, so that memory stays flat and a kill loses little."""


class KnownFailures:
    """Whether a passing case is `xpassed` depends on the cases to come, so it waits until that is known."""

    def __init__(self, rules: Sequence[KnownRule], tried: Collection[str], decided: Collection[str]) -> None:
        """`tried` are the rules that the whole sweep tries in full; this run judges those in `decided`."""
        self._rules = {rule.place: rule for rule in rules}
        self._tried, self._decided = tried, decided
        self._passes, self._holds = Counter[str](), Counter[str]()
        self._failing: set[str] = set()
        self._held: list[CaseRecord] = []

    def describe(self) -> dict[str, Any]:
        """For the run record: what `report` needs in order to judge rules across shards and cells."""
        return {
            place: {"reason": rule.reason, "link": rule.link, "strict": rule.strict}
            | {"tried": place in self._tried}
            for place, rule in self._rules.items()
        }

    def marked(self, case: CaseRecord) -> CaseRecord:
        """The case with the rules that bear on it, and `xfailed` if one of them excuses it."""
        if not self._rules or (case.status != "passed" and case.status not in FAILING):
            return case
        rules = [rule for rule in self._rules.values() if rule.covers(case)]
        if case.status == "passed":
            rules = [rule for rule in rules if rule.was_tried_on(case)]
        if not rules:
            return case
        known = {"status": case.status, "rules": [rule.place for rule in rules]}
        if case.status == "passed":
            return replace(case, known=known)
        if excuse := next((rule for rule in rules if rule.excuses(case)), None):
            return replace(
                case, status="xfailed", known={"reason": excuse.reason, "link": excuse.link, **known}
            )
        how = f"status {case.status}, kind {case.kind}, step {case.step}, fill {case.fill}"
        note = f"the rule at {rules[0].place} covers this case, but not this way of failing ({how})"
        return replace(case, known=known, notes=[*case.notes, note])

    def count(self, case: CaseRecord) -> None:
        if tells_of_failure(case):
            self._failing.update(rules_of(case))
        else:
            self._passes.update(rules_of(case))

    def admit(self, case: CaseRecord) -> Iterator[CaseRecord]:
        """Counts a marked case, and gives the records that can go out now."""
        failing_before = len(self._failing)
        self.count(case)
        if len(self._failing) > failing_before:
            held, self._held = self._held, [record for record in self._held if self._in_doubt(record)]
            yield from (record for record in held if not self._in_doubt(record))
        doubted = self._in_doubt(case)
        if any(self._holds[place] < MOST_HELD for place in doubted):
            self._holds.update(doubted)
            self._held.append(case)
        else:
            yield case

    def settle(self, complete: bool) -> Iterator[CaseRecord]:
        """What was held. A stopped run keeps one case of each rule back, for `--resume` to judge it by."""
        kept: set[str] = set()
        held, self._held = self._held, []
        for case in held:
            doubted = self._in_doubt(case)
            if complete:
                yield as_xpassed(case, doubted[0], self.describe()[doubted[0]])
            elif kept.issuperset(doubted):
                yield case
            kept.update(doubted)

    def notes(self, complete: bool) -> Iterator[str]:
        for place, passes in self._passes.items():
            if place in self._failing or place not in self._rules:
                continue
            found = f"the rule at {place} had {counted(passes, 'case')} and no failure"
            if complete and place in self._decided:
                strict = self._rules[place].strict
                yield f"xpassed: {found}; remove it" if strict else f"xpassed, but not strict: {found}"
            elif place not in self._tried:
                yield f"{found}, but the flags leave some of its cases, steps or fills untried"

    def _in_doubt(self, case: CaseRecord) -> list[str]:
        return [
            place
            for place in rules_of(case)
            if place in self._decided and place not in self._failing and self._rules[place].strict
        ]
