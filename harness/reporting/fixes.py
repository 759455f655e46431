"""Chooses the few, narrow declarations that meet the needs of many cases."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from kernsweep.harness.model.records import CaseRecord, Need
from kernsweep.harness.reporting.symptoms import NEAR, symptom_of

NAME_LISTS = ("zeroed", "overwrites")
"""Keywords that list tensors, so that several fixes add up."""
_OF_PRECISION = ("accumulate", "flush_subnormals")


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
    is_blind: bool
    """Under each of them zeros would have passed too, so it says nothing of the kernel."""


@dataclass
class Cost:
    step: str
    is_precision: bool
    gives_up: str
    offers: int = 0
    log_widening: float = 0.0

    @property
    def widening(self) -> float:
        return math.exp(self.log_widening / self.offers)

    def sentence(self) -> str:
        growth = f"the allowed error of these cases grows about {float(f'{self.widening:.2g}'):,g} times"
        parts = [self.gives_up] * bool(self.gives_up) + [growth] * (
            self.is_precision and self.widening >= 1.5
        )
        return "; ".join(parts) or "it is judged by that convention instead"


def needs_of(case: CaseRecord) -> Sequence[Need]:
    """Older results have only `explained_by`."""
    if case.needs or not case.explained_by:
        return case.needs
    place = {"step": case.step, "tensor": symptom_of(case).tensor, "fill": case.fill}
    return [
        {**place, "fixes": [{"convention": name, "value": value, "precision": name in _OF_PRECISION}]}
        for name, value in case.explained_by.items()
    ]


def excuses_of(needs: Iterable[Need]) -> frozenset[tuple[Any, ...]]:
    """Each step, tensor and fill at which a case needs a wider bound."""
    return frozenset(
        (need.get("step"), need.get("tensor"), need.get("fill"))
        for need in needs
        if all(fix.get("precision") for fix in need.get("fixes") or ())
    )


class Fixes:
    """Those that have been offered for one implementation."""

    def __init__(self) -> None:
        self.costs: dict[Fix, Cost] = {}

    def add(self, needs: Iterable[Need]) -> tuple[Want, ...]:
        wants = []
        for need in needs:
            step = need.get("step") or ""
            offers = {self._noted(step, offer): offer.get("blind") for offer in need.get("fixes") or ()}
            wants.append(Want(step, need.get("tensor") or "", frozenset(offers), all(offers.values())))
        return tuple(dict.fromkeys(wants))

    def _noted(self, step: str, offer: Mapping[str, Any]) -> Fix:
        value = tuple(value) if isinstance(value := offer.get("value"), list) else value
        fix = Fix(None if offer.get("shared") else step, offer.get("convention") or "", value)
        cost = Cost(step, bool(offer.get("precision")), offer.get("gives_up") or "")
        cost = self.costs.setdefault(fix, cost)
        cost.offers += 1
        cost.log_widening += math.log(max(offer.get("widens") or 1, 1))
        return fix

    def width(self, fix: Fix) -> tuple[bool, float, int]:
        """Flushing widens only the bounds of tiny values, and is offered only where the output shows it."""
        widening = 1.0 if fix.keyword == "flush_subnormals" else self.costs[fix].widening
        return self.costs[fix].is_precision, widening, list(self.costs).index(fix)

    def is_wide(self, fix: Fix) -> bool:
        """It has room for a real bug."""
        is_precision, widening, _ = self.width(fix)
        return is_precision and widening > NEAR

    def is_needed(self, fix: Fix, wants: Iterable[Want]) -> bool:
        """Whether no narrower one would do for one of them."""
        return any(fix == min(want.fixes, key=self.width, default=None) for want in wants)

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
