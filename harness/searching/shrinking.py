"""Shrinks one failure, and finds the settings under which the result fails in a fresh process."""

import contextlib
import tempfile
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from kernsweep.harness.model.axes import Value
from kernsweep.harness.model.case import Case, identity
from kernsweep.harness.model.records import CaseRecord
from kernsweep.harness.model.settings import Settings
from kernsweep.harness.reporting.text import counted
from kernsweep.harness.searching.descent import Descent, Failure, OutOfTime
from kernsweep.harness.searching.reductions import input_elements
from kernsweep.harness.searching.symptoms import SHRUNK, symptom_of
from kernsweep.harness.searching.tensor_text import is_showable, tensor_lines
from kernsweep.harness.searching.trials import Trials

# A fault that strikes one call in fifty gets past this many once in 3,000 times.
_MANY_REPEATS = 400
_QUICK_WORK, _MOST_REPEATED_WORK = 2**22, 2**26
_RERUNS, _RERUN_SECONDS = 8, 1.0
# Every step down from a hang waits out a timeout, so the steps get a short one and the result a longer.
_HANG_PROBE_SECONDS, _HANG_CHECK_SECONDS = 1.0, 15.0
_LEAST_PROBE_SECONDS = 20.0


class _Way(NamedTuple):
    """How each case is run. All but the first are for faults that depend on earlier calls."""

    one_fill: bool
    repeated: bool


_WAYS: tuple[_Way, ...] = (_Way(True, False), _Way(False, False), _Way(True, True))


class Shrinker:
    def __init__(
        self, trials: Trials, start: Failure, settings: Settings, seconds: float, held: Mapping[str, Value]
    ) -> None:
        """The `held` axes keep their values."""
        self._trials, self._op, self._start, self._held = trials, trials.op, start, held
        self._dump, self._symptom = settings.dump, symptom_of(start.record)
        # With every axis pinned, a case that the kernel does not take is skipped, and not exchanged.
        self._settings = replace(
            settings,
            dump=None,
            time=False,
            jobs=1,
            devices=settings.devices[:1],
            pinned=tuple(self._op.defaults),
        )
        self._deadline = time.monotonic() + seconds
        limit, hangs = settings.timeout or float("inf"), start.record.status == "timeout"
        probe = _HANG_PROBE_SECONDS if hangs else max(_LEAST_PROBE_SECONDS, 10 * start.record.seconds)
        self._probe_timeout = min(limit, probe)
        self._check_timeout = min(limit, _HANG_CHECK_SECONDS) if hangs else settings.timeout
        self._runs, self._notes = 0, list[str]()
        self.interrupted = False

    def shrink(self) -> Failure:
        """The smallest failure found. Its record says how that went, and shows its tensors."""
        self._reached = self._start
        try:
            found = self._search()
            if found:
                return self._described(self._with_tensors(*found))
            self._notes.append(
                "it could not be shrunk, as it does not fail alone in a fresh worker: an earlier case "
                "may have left state or damage"
            )
        except KeyboardInterrupt:
            self.interrupted = True
            self._notes.append("shrinking was interrupted, and this repro line was not checked")
            return self._described(self._reached)
        return self._described(self._start)

    def _search(self) -> tuple[Failure, _Way] | None:
        start, ways = self._start, self._likely_ways()
        for way in ways:
            self._descend(self._reached, way, fresh=False)
            if checked := self._checked(self._reached, way):
                return checked, way
        # The smaller cases failed only because of what ran before them, so each now gets its own worker.
        for way in ways:
            if record := self._attempt(way, True, start, start.case):
                self._descend(Failure(start.case, record), way, fresh=True)
                return self._reached, way
        return None

    def _likely_ways(self) -> tuple[_Way, ...]:
        """Leaves out those that do not show the first failure again, where that is quick to find out."""
        start = self._start
        if start.record.status == "timeout":
            return _WAYS[:1]
        if self._op.work(start.case.config) > _QUICK_WORK:
            return _WAYS
        showing = (n for n, way in enumerate(_WAYS[:-1]) if self._attempt(way, True, start, start.case))
        return _WAYS[next(showing, -1) :]

    def _descend(self, start: Failure, way: _Way, fresh: bool) -> None:
        attempt = partial(self._attempt, way, fresh)
        descent = Descent(self._op, start, self._held, attempt, self._deadline, lambda: self._trials.params)
        try:
            descent.run()
        except OutOfTime:
            self._notes = ["time ran out, so a smaller case may exist; --shrink-seconds allows more"]
        finally:
            self._reached = descent.best

    def _checked(self, failure: Failure, way: _Way) -> Failure | None:
        """The failure as a fresh worker gives it, provided that it then comes every time."""
        record = self._attempt(way, True, failure, failure.case)
        if record and record.status != "timeout" and not way.repeated:
            until = time.monotonic() + _RERUN_SECONDS
            reruns = (
                self._attempt(way, False, failure, failure.case)
                for _ in range(_RERUNS)
                if time.monotonic() < until
            )
            if not all(reruns):
                return None
        return Failure(failure.case, record) if record else None

    def _attempt(self, way: _Way, fresh: bool, best: Failure, case: Case) -> CaseRecord | None:
        settings = self._settings_for(way, best, case)
        if way.repeated and not fresh and self._op.work(case.config) * settings.repeat > _MOST_REPEATED_WORK:
            return None
        self._runs += 1
        if fresh:
            record = self._trials.run_fresh(case, settings)
        else:
            record = self._trials.run(case, replace(settings, timeout=self._probe_timeout))
        return record if symptom_of(record) == self._symptom else None

    def _settings_for(self, way: _Way, best: Failure, case: Case) -> Settings:
        """Keeps to the fill that failed, as another may show another fault. One that only large cases get
        gives way to the usual ones."""
        settings, fill = self._settings, best.record.fill
        usual = settings.fills or self._op.default_fills(case.config)
        fills = (fill,) if way.one_fill and fill and fill in usual else settings.fills
        repeat = 1
        if way.repeated:
            affordable = int(_MOST_REPEATED_WORK / max(self._op.work(case.config), 1))
            repeat = max(min(_MANY_REPEATS, affordable), 1)
        return replace(
            settings, fills=fills, repeat=max(repeat, settings.repeat), timeout=self._check_timeout
        )

    def _with_tensors(self, failure: Failure, way: _Way) -> Failure:
        case, record = failure.case, failure.record
        if way.repeated:
            self._notes.append("it strikes only some calls, so the repro line repeats the case")
        shown = is_showable(self._op, case)
        if not (shown or self._dump) or self._settings.sampled:
            return failure
        with contextlib.ExitStack() as stack:
            folder = self._dump or stack.enter_context(tempfile.TemporaryDirectory(prefix="kernsweep-"))
            settings = replace(self._settings_for(way, failure, case), dump=folder)
            if record.status not in ("crashed", "timeout"):
                dumped = self._trials.run_fresh(case, settings)
                if symptom_of(dumped) != self._symptom:
                    return failure
                kept = [note for note in dumped.notes if self._dump or folder not in note]
                record = replace(dumped, notes=kept)
            elif not self._dump_inputs(case, record, settings):
                return failure
            if shown and (lines := tensor_lines(self._op, record, Path(folder) / identity(case))):
                record = replace(record, notes=[*record.notes, "\n".join(["its tensors:", *lines])])
        return Failure(case, record)

    def _dump_inputs(self, case: Case, record: CaseRecord, settings: Settings) -> bool:
        """A kernel that died left nothing, but the op's own implementation gets the same inputs."""
        if "numpy" not in self._op.implementations or not record.fill or not settings.dump:
            return False
        plain = Settings(impl="numpy", fills=(record.fill,), seed=settings.seed, cache="off", dump_all=True)
        self._trials.run_fresh(case, replace(plain, dump=settings.dump))
        folder = Path(settings.dump) / identity(case)
        for name in {name for step in self._op.steps for name in step.outputs}:
            (folder / f"{name}.npy").unlink(missing_ok=True)
        self._notes += [f"its inputs and the reference are in {folder}"] * bool(self._dump)
        return True

    def _described(self, failure: Failure) -> Failure:
        before, after = (input_elements(self._op, one.case) for one in (self._start, failure))
        account = f"shrunk from {before} to {counted(after, 'input element')} in {counted(self._runs, 'run')}"
        notes = [account] * (failure is not self._start) + self._notes + list(failure.record.notes)
        return Failure(failure.case, replace(failure.record, name=SHRUNK, notes=notes))
