"""Records as JUnit XML: a suite for each run, a test for each case."""

import tempfile
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

from kernsweep.harness.base.errors import ExitStatus
from kernsweep.harness.model.case import identity
from kernsweep.harness.model.records import RED, CaseRecord, Record, RunRecord, SummaryRecord
from kernsweep.harness.reporting import describing
from kernsweep.harness.reporting.destination import Destination
from kernsweep.harness.reporting.groups import FailureGroups
from kernsweep.harness.reporting.run_facts import is_optional
from kernsweep.harness.reporting.text import axis_value, for_log, one_line

_ELEMENTS = {
    **dict.fromkeys(("failed", "xpassed"), "failure"),
    **dict.fromkeys(("crashed", "timeout", "error"), "error"),
    **dict.fromkeys(("skipped", "xfailed", "listed"), "skipped"),
}


@dataclass
class _Suite:
    name: str
    run: RunRecord | None = None
    elements: Counter[str | None] = field(default_factory=Counter)
    lines: int = 0
    seconds: float = 0.0
    finished: bool = False
    findings: list[str] = field(default_factory=list)


class JUnitFile:
    """A suite's counts come before its tests, so the tests wait in a temporary file until `close`."""

    def __init__(self, path: str | Path) -> None:
        self._destination = Destination(path)
        with self._destination.explained():
            self._tests = tempfile.TemporaryFile()  # noqa: SIM115
        self._suites: list[_Suite] = []

    def write(self, record: Record) -> None:
        if isinstance(record, RunRecord):
            self._suites.append(_Suite(record.cell or f"{record.dataset} {record.impl}", record))
            return
        if not self._suites:
            self._suites.append(_Suite("kernsweep"))
        if isinstance(record, CaseRecord):
            self._case(record)
        else:
            self._summary(record)

    def write_merged(self, run: RunRecord, cases: Iterable[CaseRecord]) -> None:
        """A suite of cases alone. What the run lacks comes through `write_gap`."""
        self.write(run)
        self._suites[-1].finished = True
        groups = FailureGroups()
        for case in cases:
            self._case(case)
            groups.add(case)
        found = groups.findings()
        self._suites[-1].findings += describing.findings_lines(found.groups, found.advice(run))

    def write_gap(self, subject: str, message: str, excused: bool) -> None:
        self._suites.append(_Suite(subject))
        self._add(*_about_the_run("skipped" if excused else "error", message))

    def close(self) -> None:
        if self._tests.closed:
            return
        with self._destination.explained(), self._tests:
            self._tests.seek(0)
            self._put('<?xml version="1.0" encoding="UTF-8"?>\n')
            self._put(f'<testsuites name="kernsweep" {self._totals()}>\n')
            for suite in self._suites:
                self._put_suite(suite)
            self._put("</testsuites>\n")
        self._destination.close()

    def _case(self, case: CaseRecord) -> None:
        element = _ELEMENTS.get(case.status)
        if case.status in RED:
            lines = [*describing.detail_lines(case), "to reproduce:", *describing.repro_lines(case)]
            message = f"{describing.case_title(case)}: {describing.cause(case)}"
            body = f'<{element} type="{case.status}" message="{_text(message)}">{_lines(lines)}</{element}>'
        elif element:
            reason = (case.known or {}).get("reason") or case.reason or "dry run"
            message = f"{case.status}: {reason}"
            body = f'<skipped message="{_text(message)}"/>'
        else:
            lines = ["flaky: passed only when tried again"] if case.flaky else []
            lines += [*describing.timing_lines(case), *(f"warning: {text}" for text in case.warnings)]
            body = f"<system-out>{_lines(lines)}</system-out>" if lines else ""
        # CI systems follow a test by its name, so the name leaves out the index, which edits change.
        first_axis = axis_value(next(iter(case.config.values()), ""))
        title = f"{case.name or case.op} {first_axis} {describing.params_text(case)}".removesuffix(" ")
        self._add(f"{title} [{identity(case)}]", element, body, case.seconds)

    def _summary(self, summary: SummaryRecord) -> None:
        """A run that went wrong outside its cases must not look green."""
        suite = self._suites[-1]
        suite.finished = True
        suite.findings += describing.findings_lines(summary.groups, summary.advice)
        red = suite.elements["failure"] or suite.elements["error"]
        if summary.exit_status == ExitStatus.PASSED or (summary.exit_status == ExitStatus.FAILED and red):
            return
        message = summary.stopped or "; ".join(summary.notes) or describing.tally(summary.counts)
        could_not_start = summary.exit_status == ExitStatus.BROKEN and not summary.counts
        idle = could_not_start or summary.exit_status == ExitStatus.NOTHING_VERIFIED
        excused = idle and suite.run and is_optional(suite.run)
        element = "skipped" if excused and not red else "error"
        self._add(*_about_the_run(element, f"exit status {summary.exit_status}: {message}"))

    def _add(self, name: str, element: str | None, body: str, seconds: float = 0.0) -> None:
        suite = self._suites[-1]
        test = _test(suite, name, body, seconds)
        with self._destination.explained():
            self._tests.write(test.encode())
        suite.elements[element] += 1
        suite.lines += test.count("\n")
        suite.seconds += seconds

    def _totals(self) -> str:
        elements = sum(map(_elements, self._suites), Counter[str | None]())
        return _counts(elements, sum(suite.seconds for suite in self._suites))

    def _put_suite(self, suite: _Suite) -> None:
        counts = _counts(_elements(suite), suite.seconds)
        self._put(f'<testsuite name="{_text(suite.name)}" {counts} skipped="{suite.elements["skipped"]}">\n')
        if run := suite.run:
            facts = {"impl": run.impl, "device": run.device, "seed": run.seed, **run.versions}
            pairs = (f'<property name="{_text(k)}" value="{_text(str(v))}"/>' for k, v in facts.items())
            self._put(f"<properties>{''.join(pairs)}</properties>\n")
        for _ in range(suite.lines):
            self._destination.put(self._tests.readline())
        if _unfinished(suite):
            name, _element, body = _about_the_run("error", "the run did not finish")
            self._put(_test(suite, name, body, 0.0))
        if suite.findings:
            self._put(f"<system-out>{_lines(suite.findings)}</system-out>\n")
        self._put("</testsuite>\n")

    def _put(self, text: str) -> None:
        self._destination.put(text.encode())


def _unfinished(suite: _Suite) -> bool:
    return suite.run is not None and not suite.finished


def _elements(suite: _Suite) -> Counter[str | None]:
    return suite.elements + Counter(["error"] * _unfinished(suite))


def _about_the_run(element: str, message: str) -> tuple[str, str, str]:
    return "the run as a whole", element, f'<{element} message="{_text(message)}"/>'


def _test(suite: _Suite, name: str, body: str, seconds: float) -> str:
    names = f'classname="{_text(suite.name)}" name="{_text(name)}"'
    return f'<testcase {names} time="{seconds:.3f}">{body}</testcase>\n'


def _counts(elements: Counter[str | None], seconds: float) -> str:
    red = f'failures="{elements["failure"]}" errors="{elements["error"]}"'
    return f'tests="{elements.total()}" {red} time="{seconds:.3f}"'


def _text(text: str) -> str:
    return escape(one_line(text))


def _lines(lines: list[str]) -> str:
    return escape(for_log(lines))
