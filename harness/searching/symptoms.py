"""What two failures must share to count as the same kind."""

import re
from typing import NamedTuple

from kernsweep.harness.model.records import FAILING, CaseRecord

SHRUNK = "shrunk"
"""The name of a case that shrinking gave."""

_PLACE = re.compile(r"\([^()]+:\d+, in [^()]+\)$")
# Later words of a message tend to hold sizes, names of types and the like.
_TELLING_WORDS = 6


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
    if record.kind not in ("crash", "exception"):
        return ""
    place = _PLACE.search(record.reason)
    message = record.reason[: place.start()] if place else record.reason
    return " ".join([*re.findall(r"[A-Za-z]+", message)[:_TELLING_WORDS], place[0] if place else ""]).strip()
