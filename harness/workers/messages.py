"""What a supervisor and its worker tell each other. A batch is a list of (ticket, case)."""

from collections.abc import Mapping
from dataclasses import dataclass

from kernsweep.harness.model.outcome import Outcome


@dataclass(frozen=True)
class Ready:
    impl: str
    device: str
    versions: Mapping[str, str]
    on_gpu: bool
    interleaves: bool


@dataclass(frozen=True)
class Finished:
    outcomes: list[tuple[tuple[int, str], Outcome]]
    """Each with its ticket's number and its case's id."""


@dataclass(frozen=True)
class Spoiled:
    """The GPU is in an error that only a new process is rid of."""

    message: str


@dataclass(frozen=True)
class Fatal:
    """Ends the run: a UsageError, Unavailable or HarnessError."""

    error: Exception
