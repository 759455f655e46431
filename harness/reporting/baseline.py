"""What changed since an earlier set of results."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from kernsweep.harness.model.records import FAILING, RED
from kernsweep.harness.reporting.merging import Results, Run, StoredCase, severity

SLOWER_PERCENT = 10.0
_SPREADS = 3
_TIMER_MS = 0.001
"""About what device events resolve."""
_NOT_RUN = ("skipped", "listed")

Key = tuple[str, str, str | None]


class Change(NamedTuple):
    run: Run
    case: StoredCase
    other_status: str | None
    """The status on the other side, or None if the case is not there."""


class Slowdown(NamedTuple):
    run: Run
    case: StoredCase
    steps: dict[str, tuple[float, float]]
    """The median of each step that is slower, before and now."""


@dataclass
class Comparison:
    matched: int = 0
    newly_failing: list[Change] = field(default_factory=list)
    still_failing: list[Change] = field(default_factory=list)
    fixed: list[Change] = field(default_factory=list)
    no_longer_run: list[Change] = field(default_factory=list)
    """These alone hold the baseline's run and case."""
    slower: list[Slowdown] = field(default_factory=list)
    earlier_ms: dict[tuple[Key, str], float] = field(default_factory=dict)
    """The baseline's median for each case and step that both timed on one kind of device."""
    other_device: int = 0
    """Timed cases that were not compared, as the device differs."""


def key_of(run: Run, case: StoredCase) -> Key:
    return case.id, run.record.impl, run.record.cell


def compare(results: Results, baseline: Results, slower_percent: float = SLOWER_PERCENT) -> Comparison:
    before, now = _by_key(baseline), _by_key(results)
    comparison = Comparison(matched=len(before.keys() & now.keys()))
    for run, case in results.cases():
        if case.status in RED:
            was = before[key][1].status if (key := key_of(run, case)) in before else None
            # A known failure that now passes and a case that now fails are different news.
            still = was in RED and (was == "xpassed") == (case.status == "xpassed")
            (comparison.still_failing if still else comparison.newly_failing).append(Change(run, case, was))
    for key, (old_run, old) in before.items():
        status = now[key][1].status if key in now else None
        if old.status not in _NOT_RUN and status in (None, *_NOT_RUN):
            comparison.no_longer_run.append(Change(old_run, old, status))
        elif status == "passed" and (old.status in FAILING or old.status == "xfailed"):
            comparison.fixed.append(Change(*now[key], old.status))
    _compare_times(comparison, results, baseline, slower_percent)
    return comparison


def _by_key(results: Results) -> dict[Key, tuple[Run, StoredCase]]:
    worst: dict[Key, tuple[Run, StoredCase]] = {}
    for run, case in results.cases():
        key = key_of(run, case)
        if key not in worst or severity(case) > severity(worst[key][1]):
            worst[key] = run, case
    return worst


def _timed(results: Results) -> Iterator[tuple[Run, StoredCase]]:
    return ((run, case) for run, case in results.cases() if case.timed)


def _compare_times(comparison: Comparison, results: Results, baseline: Results, percent: float) -> None:
    before = {(key_of(run, case), run.record.device): case for run, case in _timed(baseline)}
    timed_anywhere = {key for key, _ in before}
    for run, case in _timed(results):
        key = key_of(run, case)
        if (key, run.record.device) not in before:
            comparison.other_device += key in timed_anywhere
            continue
        old, new = before[key, run.record.device].load(), case.load()
        steps = {}
        for step, now_ms in new.time_ms.items():
            if not (before_ms := old.time_ms.get(step)):
                continue
            comparison.earlier_ms[key, step] = before_ms
            spread = max(record.timing.get(step, {}).get("spread_ms") or 0 for record in (old, new))
            if now_ms - before_ms > max(before_ms * percent / 100, _SPREADS * spread, _TIMER_MS):
                steps[step] = before_ms, now_ms
        if steps:
            comparison.slower.append(Slowdown(run, case, steps))
    comparison.slower.sort(key=lambda slowdown: min(was / now for was, now in slowdown.steps.values()))
