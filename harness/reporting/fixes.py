"""Chooses the few, narrow declarations that meet the needs of many cases."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from kernsweep.harness.model.records import CaseRecord, Need

NAME_LISTS = ("zeroed", "overwrites")
"""Keywords that list tensors, so that several fixes add up."""


class Fix(NamedTuple):
    step: str | None
    """None if it holds for all the steps, whichever kernel declares it."""
    keyword: str
    value: Any


class Want(NamedTuple):
    """A need, in a form that is equal for all cases that have it."""

    step: str
    tensor: str
    fixes: frozenset[Fix]


@dataclass
class Cost:
    step: str
    is_precision: bool
    gives_up: str
    offers: int = 0
    blind_offers: int = 0
    log_widening: float = 0.0

    @property
    def widening(self) -> float:
        return math.exp(self.log_widening / self.offers)

    @property
    def is_blind(self) -> bool:
        """Zeros would have passed too wherever it was offered, so it tells nothing of the kernel."""
        return self.blind_offers == self.offers


def needs_of(case: CaseRecord) -> Iterable[Need]:
    """Older results have only `explained_by`."""
    if case.needs or not case.explained_by:
        return case.needs
    return [
        {"step": case.step, "fixes": [{"convention": name, "value": value}]}
        for name, value in case.explained_by.items()
    ]


class Fixes:
    """Those that have been offered for one implementation."""

    def __init__(self) -> None:
        self.costs: dict[Fix, Cost] = {}

    def add(self, needs: Iterable[Need]) -> tuple[Want, ...]:
        wants = []
        for need in needs:
            step = need.get("step") or ""
            fixes = frozenset(self._noted(step, offer) for offer in need.get("fixes") or ())
            wants.append(Want(step, need.get("tensor") or "", fixes))
        return tuple(dict.fromkeys(wants))

    def _noted(self, step: str, offer: Mapping[str, Any]) -> Fix:
        value = tuple(value) if isinstance(value := offer.get("value"), list) else value
        fix = Fix(None if offer.get("shared") else step, offer.get("convention") or "", value)
        cost = Cost(step, bool(offer.get("precision")), offer.get("gives_up") or "")
        cost = self.costs.setdefault(fix, cost)
        cost.offers += 1
        cost.blind_offers += bool(offer.get("blind"))
        cost.log_widening += math.log(max(offer.get("widens") or 1, 1))
        return fix

    def width(self, fix: Fix) -> tuple[bool, float, int]:
        return self.costs[fix].is_precision, self.costs[fix].widening, list(self.costs).index(fix)

    def choose(self, wants: Counter[Want]) -> list[Fix]:
        """For each tensor the narrowest fix of all its cases, or else the fewest. The narrowest is first."""
        chosen = []
        for place in dict.fromkeys((want.step, want.tensor) for want in wants):
            unmet = [want for want in wants if (want.step, want.tensor) == place and want.fixes]
            while unmet:
                met = sum((Counter(dict.fromkeys(want.fixes, wants[want])) for want in unmet), Counter[Fix]())
                chosen.append(max(sorted(met, key=self.width), key=met.__getitem__))
                unmet = [want for want in unmet if chosen[-1] not in want.fixes]
        kept = set(chosen)
        for fix in sorted(kept, key=self.width, reverse=True):
            if all(want.fixes & (kept - {fix}) for want in wants if fix in want.fixes):
                kept.remove(fix)
        return self._without_clashes(sorted(kept, key=self.width), wants)

    def _without_clashes(self, fixes: list[Fix], wants: Collection[Want]) -> list[Fix]:
        """A keyword has one value. If none does for all that need the keyword, none is offered."""
        for slot, count in Counter(fix[:2] for fix in fixes if fix.keyword not in NAME_LISTS).items():
            if count > 1:
                fixes = [fix for fix in fixes if fix[:2] != slot]
                unmet = [want.fixes for want in wants if want.fixes and want.fixes.isdisjoint(fixes)]
                common = frozenset.intersection(*(own for own in unmet if slot in {fix[:2] for fix in own}))
                fixes += sorted(common, key=self.width)[:1]
        return fixes


def keywords_of(fixes: Iterable[Fix]) -> dict[str, Any]:
    keywords: dict[str, Any] = {}
    for _, keyword, value in fixes:
        is_list = keyword in NAME_LISTS and isinstance(value, tuple)
        keywords[keyword] = list(dict.fromkeys([*keywords.get(keyword, ()), *value])) if is_list else value
    return keywords


def narrowest(needs: Iterable[Need], step: str) -> dict[str, Any]:
    """The keywords with which a step's kernel would meet one case's needs."""
    fixes = Fixes()
    return keywords_of(fix for fix in fixes.choose(Counter(fixes.add(needs))) if fix.step in (step, None))
