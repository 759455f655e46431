"""Counts a run's records as they pass, and decides its exit status."""

import time
from collections import Counter
from collections.abc import Sequence

from kernsweep.harness.base.errors import ExitStatus
from kernsweep.harness.model.records import FAILING, RED, STATUSES, CaseRecord, RunRecord, SummaryRecord
from kernsweep.harness.reporting.groups import FailureGroups

_MOST_REASONS = 200
_VERIFIED = ("passed", "xfailed")


class Summarizer:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._started = time.perf_counter()
        self._reasons: Counter[str] = Counter()
        self._declined: Counter[str] = Counter()
        self._groups = FailureGroups()
        self._cache_hits = self._weak = self._flaky = 0

    @property
    def failures(self) -> int:
        return sum(self.counts[status] for status in FAILING)

    def add(self, record: CaseRecord) -> None:
        self.counts[record.status] += 1
        self._cache_hits += record.cache_hits
        self._weak += record.weak
        self._flaky += record.flaky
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
        max_skipped: float | None = None,
        left_out: Sequence[str] = (),
        notes: Sequence[str] = (),
        stopped: str | None = None,
        forced_status: ExitStatus | None = None,
    ) -> SummaryRecord:
        """`may_be_empty` is for a dry run, and for a shard that got none of a sweep's runnable cases."""
        notes = [*notes, *(f"{count} cases did not run {why}" for why, count in self._declined.most_common())]
        skipped = 100 * self.counts["skipped"] / max(self.counts.total(), 1)
        too_many = max_skipped is not None and skipped > max_skipped
        if too_many:
            notes.append(
                f"{skipped:.3g}% of the cases were skipped, and --max-skipped allows {max_skipped:g}%"
            )
        if forced_status is not None:
            status = forced_status
        elif too_many or any(self.counts[status] for status in RED):
            status = ExitStatus.FAILED
        elif may_be_empty or any(self.counts[status] for status in _VERIFIED):
            status = ExitStatus.PASSED
        else:
            status = ExitStatus.NOTHING_VERIFIED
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
            groups=self._groups.groups(),
            left_out=list(left_out),
            stopped=stopped,
            notes=notes,
        )


def _count(reasons: Counter[str], reason: str) -> None:
    # A kernel may put sizes into its reasons, and memory has to stay flat.
    reasons[reason if reason in reasons or len(reasons) < _MOST_REASONS else "other reasons"] += 1
