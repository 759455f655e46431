"""What went wrong in a case, without the sizes and numbers in which cases of one bug differ."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from kernsweep.harness.model.records import FAILURE_FIELDS, CaseRecord

NEAR = 8
"""An error of at most this many times what is allowed is just outside the bound."""
# The default limit of the RMS rule for float32.
_FLOAT32_RMS = 80 * 2.0**-23

_PLACE = re.compile(r"\([^()]+:\d+, in [^()]+\)$")
_DAMAGED = re.compile(r"(?<= outside )\S+(?=,)|(?<= the input )\S+(?=,)|\S+(?= unwritten,)")
# Later words of a message tend to hold sizes, names of types and the like.
_TELLING_WORDS = 6
_PHRASES = {
    "value": "{} wrong",
    "unwritten": "{} left unwritten",
    "stray_write": "stray write near {}",
    "input_changed": "{} changed",
    "shape": "wrong shape",
    "sanitizer": "sanitizer finding",
}


class Symptom(NamedTuple):
    status: str
    step: str | None
    kind: str | None
    tensor: str
    fill: str | None
    """Of wrong values alone: the other kinds seldom depend on the data."""
    message: str
    """Of an exception or a crash."""


def deepest(case: CaseRecord) -> CaseRecord:
    """The case with the failure that would be left after all that can be declared."""
    if case.next_failure:
        later = {name: case.next_failure.get(name) or getattr(case, name) for name in FAILURE_FIELDS}
        later["checks"] = case.next_failure.get("checks") or ()
        return replace(case, **later, explained_by=None, needs=(), next_failure=None)
    return case


def symptom_of(case: CaseRecord) -> Symptom:
    kind, wrong = case.kind, wrong_checks(case)
    if kind == "input_changed" and wrong and not case.explained_by:
        kind = "value"  # The input may be meant to change; the output is not meant to be wrong.
    if kind == "value":
        return Symptom(
            case.status, case.step, kind, wrong[0].get("tensor") or "" if wrong else "", case.fill, ""
        )
    damaged = _DAMAGED.search(case.reason) if kind in _PHRASES else None
    message = message_of(case) if kind in ("crash", "exception") else ""
    return Symptom(case.status, case.step, kind, damaged[0] if damaged else "", None, message)


def phrases_of(symptoms: Sequence[Symptom]) -> list[str]:
    """For symptoms that differ only in tensor and fill."""
    first = symptoms[0]
    tensors, fills = (
        " or ".join(dict.fromkeys(filter(None, words)))
        for words in zip(*(one[3:5] for one in symptoms), strict=True)
    )
    what = _PHRASES.get(first.kind or "", "").format(tensors or "a tensor")
    return [phrase for phrase in (first.step, what, fills and f"fill {fills}") if phrase]


def wrong_checks(case: CaseRecord) -> list[Mapping[str, Any]]:
    return [check for check in case.checks if not check.get("passed", True)]


def is_only_float32(case: CaseRecord) -> bool:
    """Whether a float64 case is wrong by no more than float32 arithmetic would make it."""
    errors = [check.get("rms") for check in wrong_checks(case)]
    is_small = all(isinstance(rms, float) and rms <= _FLOAT32_RMS for rms in errors)
    return case.config.get("dtype") == "float64" and case.kind == "value" and bool(errors) and is_small


def message_of(case: CaseRecord) -> str:
    """The signal, or the exception and where it was raised."""
    reason = case.reason.partition("\n")[0]
    place = _PLACE.search(reason)
    message = reason[: place.start()] if place else reason
    return " ".join([*re.findall(r"[A-Za-z]+", message)[:_TELLING_WORDS], place[0] if place else ""]).strip()


def excess_of(case: CaseRecord) -> float:
    """The first wrong output's worst error over what is allowed there; 1 if no one element is wrong."""
    worst = next((check.get("worst") for check in wrong_checks(case)), None)
    if not worst:
        return 1.0
    try:
        excess = abs(worst["got"] - worst["expected"]) / worst["allowed"]
    except (TypeError, KeyError, ArithmeticError):  # NaN and infinity are text, and an exact output allows 0.
        return math.inf
    return float(excess)
