"""What two failures must share to count as the same kind."""

from typing import NamedTuple

from kernsweep.harness.model.records import FAILING, CaseRecord
from kernsweep.harness.reporting.symptoms import message_of

SHRUNK = "shrunk"
"""The name of a case that shrinking gave."""


class Symptom(NamedTuple):
    status: str
    kind: str | None
    step: str | None
    detail: str
    """The output that is wrong, the signal, or the exception and where it was raised."""


def symptom_of(record: CaseRecord) -> Symptom | None:
    if record.status not in FAILING:
        return None
    return Symptom(record.status, record.kind, record.step, _detail(record))


def _detail(record: CaseRecord) -> str:
    if record.kind == "value":
        return next((check["tensor"] for check in record.checks if not check["passed"]), "")
    return message_of(record) if record.kind in ("crash", "exception") else ""
