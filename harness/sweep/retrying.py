"""Runs a failing case again, and says so if it then passes."""

from collections.abc import Callable
from dataclasses import replace

from kernsweep.harness.model.records import FAILING, CaseRecord
from kernsweep.harness.reporting.describing import cause


def retried(first: CaseRecord, retries: int, run_again: Callable[[], CaseRecord]) -> CaseRecord:
    """The first failure stands unless a later try passes."""
    if not retries or first.status not in FAILING or first.traceback:
        return first
    for attempt in range(2, retries + 2):
        again = run_again()
        if again.status == "passed":
            note = f"passed on try {attempt}; the first try gave {first.status}: {cause(first)}"
            return replace(again, flaky=True, notes=[note, *again.notes], repro_index=first.repro_index)
    return replace(first, notes=[*first.notes, f"it did not pass in {retries + 1} tries"])
