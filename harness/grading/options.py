"""What a user asks of `grade`. Nothing here loads PyTorch."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import kernsweep
from kernsweep.harness.model.flags import Given
from kernsweep.harness.model.settings import Conduct
from kernsweep.harness.options.reading import Reader, of_kind

_OF_THE_COMMAND = ("resume", "jsonl", "junit", "verbose", "scheduler")
"""Options that never reach the sweep of one solution."""


@dataclass(frozen=True)
class Asked:
    given: Sequence[Given] = ()
    """The options of `run`."""
    backward: bool = False
    any_size: bool = False
    arguments: Sequence[str] = ()
    """For the run's record."""
    shown: Sequence[str] = ()
    """The task and the solution as repro lines name them, if copies are being graded."""

    def has(self, name: str) -> bool:
        return any(one.name == name for one in self.given)


def parted(given: Sequence[Given]) -> tuple[list[Given], Conduct]:
    """The options for each solution's sweep, and those for the whole command."""
    conduct = Reader().values([one for one in given if one.name in _OF_THE_COMMAND])
    return [one for one in given if one.name not in _OF_THE_COMMAND], Conduct(**of_kind(Conduct, conduct))


def identity(task: str, solution: str, asked: Asked) -> dict[str, Any]:
    """For the run's record. `--resume` keeps a grade whose digest is still the same."""
    options = sorted(one.words() for one in asked.given if one.name not in ("jobs", "devices", "time_limit"))
    facts = [Path(task).read_bytes(), Path(solution).read_bytes(), options, asked.backward, asked.any_size]
    facts.append(kernsweep.__version__)
    return {"grade": {"digest": hashlib.sha256(repr(facts).encode()).hexdigest()[:16]}}
