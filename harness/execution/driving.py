"""Takes a group of cases through their waits for the device together."""

import contextlib
import time
from collections import Counter
from collections.abc import Sequence

from kernsweep.harness.base.byte_sizes import format_bytes
from kernsweep.harness.base.errors import Unsupported
from kernsweep.harness.execution.case_run import CaseRun
from kernsweep.harness.execution.context import Wait, WorkerContext
from kernsweep.harness.model.case import Case
from kernsweep.harness.model.outcome import Outcome


def plan_case(context: WorkerContext, case: Case) -> CaseRun | Outcome:
    """The run, or else the skip."""
    try:
        return CaseRun(context, case)
    except Unsupported as declined:
        return Outcome("skipped", str(declined))


def run_together(context: WorkerContext, planned: Sequence[CaseRun | Outcome]) -> list[Outcome]:
    """Raises DeviceFailure."""
    runs, started = [run for run in planned if isinstance(run, CaseRun)], time.perf_counter()
    try:
        _drive(context, runs)
    except Exception as error:
        # An error left on the device breaks whatever touches it next, and is still the kernel's.
        if context.driver:
            context.driver.synchronize()
        if len(runs) > 1 or not isinstance(error, MemoryError):
            raise
        needed = sum((Counter(needs) for needs in runs[0].plan.needs.values()), Counter())
        sizes = " and ".join(f"{format_bytes(size)} of {place} memory" for place, size in needed.items())
        if runs[0].evidence.passed:
            runs[0].evidence.skip(
                f"too large for the memory that is free ({error}); its buffers take {sizes}"
            )
    for run in runs:
        run.evidence.outcome.seconds = (time.perf_counter() - started) / len(runs)
    return [run.evidence.outcome if isinstance(run, CaseRun) else run for run in planned]


def _drive(context: WorkerContext, runs: Sequence[CaseRun]) -> None:
    for memory in context.memories:
        needs: Counter[str] = Counter()
        for run in runs:
            needs.update(run.plan.needs[memory])
        memory.reset(needs)
    active = [run.run() for run in runs]
    while active:
        waits = {}
        for case in active:
            with contextlib.suppress(StopIteration):
                waits[case] = case.send(None)
        active = list(waits)
        # Once more at the end: a kernel that raised may have left the device in error, or still busy.
        context.wait(Wait.FOR_KERNEL if Wait.FOR_KERNEL in waits.values() or not active else Wait.FOR_BUFFERS)
