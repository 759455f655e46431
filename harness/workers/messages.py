"""What a supervisor and its worker tell each other. A batch is a list of (ticket, case)."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from kernsweep.harness.model.outcome import Outcome
from kernsweep.harness.model.params import Params
from kernsweep.harness.model.takes import Takes


@dataclass(frozen=True)
class Ready:
    impl: str
    device: str
    versions: Mapping[str, str]
    on_gpu: bool
    interleaves: bool
    conventions: Mapping[str, Mapping[str, Any]]
    gpu_memory: int
    judges_on_gpu: bool
    takes: Takes
    params: Params
    declarations: Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class Read:
    """What the worker has read since it last said. It comes before any outcome that may depend on it."""

    files: Mapping[str, str]
    """Each with its digest."""
    packages: Collection[str]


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
