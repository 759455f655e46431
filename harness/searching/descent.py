"""Walks down from a failing case, rerunning the kernel, until nothing simpler fails in the same way."""

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from kernsweep.harness.base import interrupts
from kernsweep.harness.model.axes import Value
from kernsweep.harness.model.case import Case, identity
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.params import Params
from kernsweep.harness.model.records import CaseRecord
from kernsweep.harness.searching.exploring import explore
from kernsweep.harness.searching.reductions import Reductions, complexity

# Hypothesis gets this many draws, or as many as come to this much work.
_MOST_EXAMPLES, _EXPLORING_WORK = 150, 2**24


class OutOfTime(Exception):
    pass


@dataclass(frozen=True)
class Failure:
    case: Case
    record: CaseRecord


class Descent:
    """`attempt` gives the record of a case that fails in the way sought, and else None."""

    def __init__(
        self,
        op: Op,
        start: Failure,
        held: Mapping[str, Value],
        attempt: Callable[[Failure, Case], CaseRecord | None],
        deadline: float,
        params: Callable[[], Params] = dict,
    ) -> None:
        self.best = start
        self._op, self._held, self._attempt, self._deadline = op, held, attempt, deadline
        self._params = params
        self._answers: dict[str, bool] = {}

    def run(self) -> None:
        """Raises OutOfTime, and `best` is then the smallest so far."""
        while True:
            before, reductions = self.best, Reductions(self._op, self.best.case, self._held)
            if any(
                self._fails(case) for case in reductions.candidates() if identity(case) not in self._answers
            ):
                continue
            if any(map(self._fails, self._with_earlier_params())):
                continue
            examples = min(_MOST_EXAMPLES, int(_EXPLORING_WORK / max(self._op.work(before.case.config), 1)))
            if examples and reductions.numbers:
                explore(reductions, self._fails, examples)
            if self.best is before:
                return

    def _with_earlier_params(self) -> Iterator[Case]:
        case = self.best.case
        for name, values in self._params().items():
            for value in values[: values.index(case.params[name])]:
                if identity(other := replace(case, params={**case.params, name: value})) not in self._answers:
                    yield other

    def _fails(self, case: Case) -> bool:
        if (key := identity(case)) not in self._answers:
            interrupts.check()
            if time.monotonic() > self._deadline:
                raise OutOfTime
            record, best = self._attempt(self.best, case), self.best.case
            self._answers[key] = record is not None
            if record and (
                case.params != best.params or complexity(self._op, case) < complexity(self._op, best)
            ):
                self.best = Failure(case, record)
        return self._answers[key]
