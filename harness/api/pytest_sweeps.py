"""The sweeps of a pytest run: their cases as parameters, and one runner that judges test after test."""

import contextlib
import os
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from kernsweep.harness.api.carrying import keep_for_repro
from kernsweep.harness.api.failure_text import case_text
from kernsweep.harness.api.keywords import read_keywords
from kernsweep.harness.api.sweeps import unpack
from kernsweep.harness.base.errors import HarnessError, Unavailable, UsageError
from kernsweep.harness.model.axes import Value, format_value
from kernsweep.harness.model.case import Case
from kernsweep.harness.model.flags import OPTIONS_BY_NAME
from kernsweep.harness.model.option import Place
from kernsweep.harness.model.params import combinations
from kernsweep.harness.model.records import RED, CaseRecord
from kernsweep.harness.model.registry import op_target
from kernsweep.harness.sweep.known_failures import KnownFailures
from kernsweep.harness.sweep.request import Request
from kernsweep.harness.sweep.retrying import retried
from kernsweep.harness.sweep.sweep import planned_run, select_cases, with_loaded
from kernsweep.harness.workers.fork_client import ForkClient
from kernsweep.harness.workers.runner import Runner

ARGUMENT = "kernsweep_case"

_MOST_TESTS = 200_000
_LONGEST_NAME = 60


class Sweeps:
    def __init__(self) -> None:
        self._requests: dict[int, tuple[Case, Request]] = {}
        self._fork_clients: dict[str, ForkClient] = {}
        self._running: tuple[object, Runner | Exception] | None = None
        self._stop_runner = contextlib.ExitStack()

    def close(self) -> None:
        self._stop_runner.close()
        for fork_client in self._fork_clients.values():
            fork_client.close()

    def parametrize(self, metafunc: pytest.Metafunc, marks: Sequence[pytest.Mark]) -> None:
        try:
            requests = [_read_mark(mark, metafunc.definition.path.parent) for mark in reversed(marks)]
            swept = [(case, request) for request in requests for case in _cases(request)]
        except UsageError as error:
            raise pytest.Collector.CollectError(f"{metafunc.definition.nodeid}: {error}") from None
        # Several marks on one test may have cases in common.
        labels = {
            id(r): f"{_words(os.path.basename(r.settings.impl))}-" * (len(requests) > 1) for r in requests
        }
        self._requests |= {id(case): (case, request) for case, request in swept}
        if ARGUMENT not in metafunc.fixturenames:
            metafunc.fixturenames.append(ARGUMENT)
        ids = [labels[id(request)] + _test_id(case) for case, request in swept]
        metafunc.parametrize(ARGUMENT, [case for case, _ in swept], ids=ids)

    def add_keywords(self, item: pytest.Item) -> None:
        """An id leaves out defaults, but `-k float32` should still find them."""
        if found := self._case_of(item):
            case, request = found
            defaults = [
                a.default for a in request.dataset.op.axes if a.name not in case.values and not a.derived
            ]
            item.extra_keyword_matches.update(word for word in defaults if isinstance(word, str))

    def judge(self, item: pytest.Item) -> bool:
        """Fails or skips the test unless its case passes. False if it has none."""
        __tracebackhide__ = True
        found = self._case_of(item)
        if found is None:
            return False
        case, request = found
        if case.skip_reason:
            _skip(case.skip_reason)
        try:
            record = self._run(case, request)
        except (UsageError, Unavailable, HarnessError) as error:
            raise pytest.fail.Exception(f"kernsweep: {error}", pytrace=False) from None
        item.user_properties.append(("repro", record.repro))
        for text in (*record.warnings, *(record.notes[:1] if record.flaky else ())):
            warnings.warn(text, stacklevel=1)
        if record.status in RED:
            keep_for_repro(record.impl)
            pytest.fail(case_text(record), pytrace=False)
        if record.status == "xfailed":
            pytest.xfail((record.known or {}).get("reason", ""))
        if record.status != "passed":
            _skip(record.reason)
        return True

    def _case_of(self, item: pytest.Item) -> tuple[Case, Request] | None:
        callspec = getattr(item, "callspec", None)
        return self._requests.get(id(callspec.params.get(ARGUMENT))) if callspec else None

    def _run(self, case: Case, request: Request) -> CaseRecord:
        runner = self._runner(request)
        run = with_loaded(planned_run(request), runner.info)
        known_failures = KnownFailures([rule for rule in request.known if rule.holds_for(run)], (), ())

        def run_once(params: Mapping[str, Value]) -> CaseRecord:
            try:
                (record,) = runner.run([replace(case, params=params)])
            except BaseException:
                self._running = None  # Its workers are in no known state.
                raise
            return known_failures.marked(record)

        records = []
        for params in combinations(runner.info.params):
            records.append(retried(run_once(params), request.retries, partial(run_once, params)))
            if records[-1].status in RED:
                return records[-1]
        return max(records, key=lambda record: ("skipped", "passed", "xfailed").index(record.status))

    def _runner(self, request: Request) -> Runner:
        """An implementation that does not load is tried once, and fails each of its tests."""
        op, settings = request.dataset.op, replace(request.settings, jobs=1)
        if self._running is None or self._running[0] != (op_target(op), settings):
            self._running = None
            self._stop_runner.close()
            if op.name not in self._fork_clients:
                self._fork_clients[op.name] = ForkClient()
            try:
                runner = self._stop_runner.enter_context(Runner(op, settings, self._fork_clients[op.name]))
                self._running = (op_target(op), settings), runner
            except (UsageError, Unavailable) as error:
                self._running = (op_target(op), settings), error
        if isinstance(self._running[1], Exception):
            raise self._running[1].with_traceback(None)
        return self._running[1]


def _skip(reason: str) -> None:
    raise pytest.skip.Exception(reason, _use_item_location=True)


def _read_mark(mark: pytest.Mark, folder: Path) -> Request:
    if not 1 <= len(mark.args) <= 2 - ("impl" in mark.kwargs):
        raise UsageError(
            'give the mark one dataset, as in @pytest.mark.kernsweep("NAME", impl="my_kernel.py")'
        )
    options = dict(zip(("impl",), mark.args[1:], strict=False)) | dict(mark.kwargs)
    paths = [name for name in options if name in OPTIONS_BY_NAME and OPTIONS_BY_NAME[name].is_path]
    options |= {name: _anchored(options[name], folder) for name in paths}
    return read_keywords(*unpack(_anchored(mark.args[0], folder), options), Place.MARK)


def _anchored(value: Any, folder: Path) -> Any:
    """A relative path is looked for beside the test first, so that it does not matter where pytest starts."""
    if isinstance(value, list | tuple):
        return [_anchored(item, folder) for item in value]
    if not isinstance(value, str | os.PathLike):
        return value
    text = os.fsdecode(value)
    file = text.rpartition(".py:")[0] + ".py" if ".py:" in text else text
    looks_like_a_path = not isinstance(value, str) or "." in file or os.sep in file
    bases = [base for base in (folder, Path.cwd()) if looks_like_a_path and (base / file).exists()]
    return str(bases[0] / text) if bases else text


def _cases(request: Request) -> list[Case]:
    selected = select_cases(request)[1]
    if not 0 < selected.count <= _MOST_TESTS:
        remedy = (
            f"use cover, sample or pins to make {_MOST_TESTS} at most" if selected.count else "select some"
        )
        raise UsageError(f"{request.dataset.name} has {selected.count} cases with these options; {remedy}")
    return list(selected)


def _test_id(case: Case) -> str:
    """From the case alone, so that `--lf` outlasts edits to the dataset; in characters that `-k` takes."""
    name = [_words(case.name)[:_LONGEST_NAME]] if case.name else []
    return "-".join([*name, *(f"{axis}_{format_value(value)}" for axis, value in case.values.items())])


def _words(text: str) -> str:
    return re.sub(r"[^\w.]+", "_", text, flags=re.ASCII).strip("_")
