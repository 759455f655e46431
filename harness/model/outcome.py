"""What a worker finds out about a case. The supervisor makes the record from it."""

from dataclasses import dataclass, field
from typing import Any

from kernsweep.harness.model.records import Need


@dataclass
class Outcome:
    """Each field is the `CaseRecord` field of that name."""

    status: str = "passed"
    reason: str = ""
    step: str | None = None
    fill: str | None = None
    kind: str | None = None
    explained_by: dict[str, Any] | None = None
    needs: list[Need] = field(default_factory=list)
    next_failure: dict[str, Any] | None = None
    checks: list[dict[str, Any]] = field(default_factory=list)
    fills: list[str] = field(default_factory=list)
    skipped_steps: dict[str, str] = field(default_factory=dict)
    memory_checks: list[str] = field(default_factory=list)
    compared: float = 1.0
    judged_on: str | None = None
    weak: bool = False
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    output: str = ""
    traceback: str = ""
    cache_hits: int = 0
    seconds: float = 0.0
    time_ms: dict[str, float] = field(default_factory=dict)
    timing: dict[str, dict[str, float]] = field(default_factory=dict)
    extra: dict[str, Any] = field(default_factory=dict)
