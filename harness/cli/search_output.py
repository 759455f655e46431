"""The text of a search, which keeps its room for the shrunk failures. Files get every record."""

from typing import TextIO

from kernsweep.harness.model.records import FAILING, CaseRecord
from kernsweep.harness.reporting.console import Console
from kernsweep.harness.reporting.describing import case_title, cause
from kernsweep.harness.searching.symptoms import SHRUNK, Symptom, symptom_of


class SearchConsole(Console):
    def __init__(self, stream: TextIO, verbose: bool) -> None:
        super().__init__(stream, verbose)
        self._met: set[Symptom | None] = set()

    def _failure(self, case: CaseRecord) -> None:
        if self._verbose or case.status not in FAILING or case.name == SHRUNK:
            self._red += 1
            self._in_full(case)
        elif symptom_of(case) not in self._met:
            self._met.add(symptom_of(case))
            self._say(f"to be shrunk: {case_title(case)}: {cause(case)}")
