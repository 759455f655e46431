"""Runs single cases under changing settings, in warm workers or in fresh ones."""

import contextlib
from collections.abc import Iterator
from typing import Self

from kernsweep.harness.model.case import Case
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.params import Params
from kernsweep.harness.model.records import CaseRecord
from kernsweep.harness.model.settings import Settings
from kernsweep.harness.workers.fork_client import ForkClient
from kernsweep.harness.workers.pool import FORKABLE
from kernsweep.harness.workers.runner import Runner


class Trials:
    def __init__(self, op: Op) -> None:
        self.op = op
        self.params: Params = {}
        """Of the last kernel that loaded."""
        self._warm: tuple[Settings, Runner] | None = None
        self._closing = contextlib.ExitStack()

    def __enter__(self) -> Self:
        self.fork_client = ForkClient()
        return self

    def __exit__(self, *_: object) -> None:
        with self.fork_client:
            self._closing.close()

    @contextlib.contextmanager
    def runner(self, settings: Settings) -> Iterator[Runner]:
        with Runner(self.op, settings, self.fork_client, confirm=False) as runner:
            self.fork_client.preload = [name for name in runner.info.versions if name in FORKABLE]
            self.params = runner.info.params
            yield runner

    def run(self, case: Case, settings: Settings) -> CaseRecord:
        """In the worker that ran the last case, if that had the same settings."""
        if self._warm is None or self._warm[0] != settings:
            self._warm = None
            self._closing.close()
            self._warm = settings, self._closing.enter_context(self.runner(settings))
        (record,) = self._warm[1].run([case])
        return record

    def run_fresh(self, case: Case, settings: Settings) -> CaseRecord:
        """As the repro line would."""
        with self.runner(settings) as runner:
            (record,) = runner.run([case])
        return record
