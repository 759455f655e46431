"""A solution's speedup over the task's own module. Each of them is timed in a guest, in the same way."""

from dataclasses import replace

from kernsweep.harness.grading.fills import OWN
from kernsweep.harness.model.case import Case
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.records import CaseRecord
from kernsweep.harness.model.settings import Settings
from kernsweep.harness.workers.fork_client import ForkClient
from kernsweep.harness.workers.runner import Runner


def speed_of(
    op: Op, case: Case, settings: Settings, fork_client: ForkClient | None
) -> tuple[CaseRecord, dict[str, float]]:
    """The solution's record of the timed calls, and the figures if those passed."""

    def timed(**changes: object) -> CaseRecord:
        own = replace(settings, fills=OWN[:1], **changes)  # type: ignore[arg-type]
        with Runner(op, own, fork_client, confirm=False) as runner:
            (record,) = runner.run([case])
        return record

    record = timed()
    if not record.time_ms:
        return record, {}
    figures = {"ms": sum(record.time_ms.values())}
    for impl, name in (("eager", "speedup"), ("compiled", "speedup_over_compiled")):
        other = timed(impl=impl, validate=False, dump=None)
        if times := {step: timing["median_ms"] for step, timing in other.timing.items()}:
            figures |= {f"{impl}_ms": sum(times.values()), name: sum(times.values()) / figures["ms"]}
        if impl == "eager":
            outcome = (
                {"status": "passed", "reason": ""}
                if times
                else {"status": other.status, "reason": other.reason}
            )
            record = replace(
                record, against={"impl": impl, **outcome, "time_ms": times, "timing": other.timing}
            )
    return record, figures
