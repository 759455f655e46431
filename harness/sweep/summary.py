"""Counts a run's records as they pass, and decides its exit status."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence

from kernsweep.harness.base.errors import ExitStatus
from kernsweep.harness.model.records import (
    FAILING,
    NO_KERNEL,
    RED,
    STATUSES,
    CaseRecord,
    RunRecord,
    SummaryRecord,
)
from kernsweep.harness.model.settings import Conduct
from kernsweep.harness.reporting.groups import FailureGroups
from kernsweep.harness.reporting.text import counted

_MOST_REASONS = 200


class Summarizer:
    def __init__(self, conduct: Conduct) -> None:
        self._conduct = conduct
        self.counts: Counter[str] = Counter()
        self._started = time.perf_counter()
        self._reasons: Counter[str] = Counter()
        self._declined: Counter[str] = Counter()
        self._groups = FailureGroups()
        self._cache_hits = self._weak = self._flaky = self._verified = self._declined_in_part = 0

    @property
    def failures(self) -> int:
        return sum(self.counts[status] for status in FAILING)

    def add(self, record: CaseRecord) -> None:
        self.counts[record.status] += 1
        self._cache_hits += record.cache_hits
        self._weak += record.weak
        self._flaky += record.flaky
        self._verified += record.status == "passed" and not record.weak
        self._declined_in_part += any(reason != NO_KERNEL for reason in record.skipped_steps.values())
        self._groups.add(record)
        if record.status == "skipped":
            _count(self._reasons, record.reason)
        for step, reason in record.skipped_steps.items():
            _count(self._declined, f"{step}: {reason}")

    def finish(
        self,
        run: RunRecord,
        *,
        may_be_empty: bool = False,
        is_part: bool = False,
        left_out: Sequence[str] = (),
        notes: Sequence[str] = (),
        stopped: str | None = None,
        forced_status: ExitStatus | None = None,
    ) -> SummaryRecord:
        """`may_be_empty` is for a dry run, and for a shard that got none of a sweep's runnable cases.

        A part of a sweep may hold only weak cases and known failures; `report` judges the whole.
        """
        declined = self._declined.most_common()
        notes = [*notes, *(f"{counted(count, 'case')} did not run {why}" for why, count in declined)]
        excesses = list(self._excesses())
        notes += excesses
        weak_or_known = self._weak + self.counts["xfailed"]
        if forced_status is not None:
            status = forced_status
        elif excesses or any(self.counts[status] for status in RED):
            status = ExitStatus.FAILED
        elif may_be_empty or self._verified or (weak_or_known and (is_part or self._conduct.allow_weak)):
            status = ExitStatus.PASSED
        else:
            status = ExitStatus.NOTHING_VERIFIED
            if weak_or_known:
                notes.append("every case that ran is weak or a known failure; --allow-weak accepts that")
        findings = self._groups.findings()
        return SummaryRecord(
            counts={name: self.counts[name] for name in STATUSES if self.counts[name]},
            cache_hits=self._cache_hits,
            seconds=round(time.perf_counter() - self._started, 3),
            exit_status=int(status),
            impl=run.impl,
            device=run.device,
            weak=self._weak,
            flaky=self._flaky,
            skip_reasons=dict(self._reasons.most_common()),
            groups=findings.groups,
            advice=findings.advice(run),
            left_out=list(left_out),
            stopped=stopped,
            notes=notes,
        )

    def _excesses(self) -> Iterator[str]:
        total, skipped = self.counts.total(), self.counts["skipped"]
        most, share = self._conduct.max_skipped, 100 * (skipped + self._declined_in_part) / max(total, 1)
        if most is not None and share > most:
            in_part = ", whole or in part" * bool(self._declined_in_part)
            yield f"{share:.3g}% of the cases were skipped{in_part}, and --max-skipped allows {most:g}%"
        most, share = self._conduct.max_weak, 100 * self._weak / max(total - skipped, 1)
        if most is not None and share > most:
            yield f"{share:.3g}% of the cases that ran were weak, and --max-weak allows {most:g}%"


def _count(reasons: Counter[str], reason: str) -> None:
    # A kernel may put sizes into its reasons, and memory has to stay flat.
    reasons[reason if reason in reasons or len(reasons) < _MOST_REASONS else "other reasons"] += 1
