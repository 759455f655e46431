"""A run as text, for a terminal or a log."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TextIO

from kernsweep.harness.base.errors import ExitStatus
from kernsweep.harness.model.records import RED, CaseRecord, Record, RunRecord, SummaryRecord
from kernsweep.harness.reporting import describing
from kernsweep.harness.reporting.fixes import excuses_of
from kernsweep.harness.reporting.grades import fact_lines, first_line
from kernsweep.harness.reporting.progress import (
    BarProgress,
    Listener,
    LogProgress,
    is_terminal,
    within_a_case,
)
from kernsweep.harness.reporting.run_facts import is_dry_run
from kernsweep.harness.reporting.symptoms import Symptom, deepest, symptom_of
from kernsweep.harness.reporting.text import counted, duration, for_log, marked, shell_line

SHOWN_IN_FULL = 10
"""Of symptoms, and of warnings. The summary has the other failures, and counts the other warnings."""
SKIP_REASONS_SHOWN = 12

_COLOURS = {"red": "1;31", "green": "1;32", "amber": "1;33", "plain": "1"}
_OUTCOMES: dict[int, tuple[str, str]] = {
    ExitStatus.PASSED: ("PASSED", "green"),
    ExitStatus.FAILED: ("FAILED", "red"),
    ExitStatus.NOTHING_VERIFIED: ("NOTHING VERIFIED", "amber"),
    ExitStatus.INTERRUPTED: ("INTERRUPTED", "amber"),
}


def put_lines(stream: TextIO, lines: Iterable[str], colour: str = "") -> None:
    """Writes lines unwrapped and made safe by `for_log`, spelling out what the stream cannot encode."""
    text = for_log(lines)
    encoding = getattr(stream, "encoding", None) or "utf-8"
    text = text.encode(encoding, "backslashreplace").decode(encoding)
    if colour and is_terminal(stream) and not os.environ.get("NO_COLOR"):
        text = f"\x1b[{_COLOURS[colour]}m{text}\x1b[0m"
    stream.write(text + "\n")
    stream.flush()


class Console:
    def __init__(self, stream: TextIO, verbose: bool = False) -> None:
        self._stream, self._verbose = stream, verbose
        self._progress: BarProgress | LogProgress | None = None
        self._listener = Listener(self._say)
        self._run: RunRecord | None = None
        self._shown: set[Symptom] = set()
        self._unshown = 0
        self._done = self._red = self._warned = 0

    def write(self, record: Record) -> None:
        if isinstance(record, CaseRecord):
            self._case(record)
        elif isinstance(record, RunRecord):
            self._start(record)
        else:
            self._finish(record)

    def close(self) -> None:
        within_a_case.removeHandler(self._listener)
        if self._progress:
            self._progress.erase()
        self._progress = None

    def _say(self, *lines: str, colour: str = "") -> None:
        if lines:
            if self._progress:
                self._progress.erase()
            put_lines(self._stream, lines, colour)

    def _start(self, run: RunRecord) -> None:
        self.close()
        self._run, self._shown, self._unshown = run, set(), 0
        self._done = self._red = self._warned = 0
        self._say(*_heading(run))
        within_a_case.addHandler(self._listener)
        if run.selected != 1 and is_terminal(self._stream):
            self._progress = BarProgress(run.selected, self._stream)
        else:
            self._progress = LogProgress(run.selected, self._say)

    def _case(self, case: CaseRecord) -> None:
        self._done += 1
        in_full = self._shows_all()
        if case.status in RED:
            self._failure(case)
        elif case.status == "listed":
            self._say(f"{case.index}: {shell_line(case.repro)}")
        elif case.status == "skipped":
            if in_full or self._is_dry_run():
                self._say(f"{case.index}: skipped ({case.reason}): {shell_line(case.repro)}")
        elif in_full or case.time_ms or case.against or case.flaky:
            self._say(*_passing(case, in_full))
        elif case.warnings:
            self._warned += 1
            if self._warned <= SHOWN_IN_FULL:
                self._say(*(f"warning: {describing.case_title(case)}: {text}" for text in case.warnings))
        if self._progress:
            self._progress.update(self._done, self._red)

    def _is_dry_run(self) -> bool:
        return self._run is not None and is_dry_run(self._run)

    def _failure(self, case: CaseRecord) -> None:
        """The first of each symptom. One that is explained waits for the summary, so as to bury none."""
        self._red += 1
        symptom = symptom_of(deepest(case))
        is_explained = (case.explained_by and not case.next_failure) or excuses_of(case.needs)
        is_news = not is_explained and symptom not in self._shown and len(self._shown) < SHOWN_IN_FULL
        if is_news or self._shows_all():
            self._shown.add(symptom)
            self._in_full(case)
        else:
            self._unshown += 1

    def _in_full(self, case: CaseRecord) -> None:
        title = f"{case.status.upper()} {describing.case_title(case)}: {describing.cause(case)}"
        self._say("", title, colour="red")
        self._say(*_indented(describing.detail_lines(case)), *_indented(describing.timing_lines(case)))
        self._say("  to reproduce:", *(f"    {line}" for line in describing.repro_lines(case)))

    def _shows_all(self) -> bool:
        return self._verbose or (self._run is not None and self._run.selected == 1)

    def _finish(self, summary: SummaryRecord) -> None:
        self.close()
        self._say("", *self._findings(summary))
        outcome, colour = _OUTCOMES.get(summary.exit_status, ("COULD NOT RUN", "red"))
        if summary.exit_status == ExitStatus.PASSED and (summary.counts.get("listed") or self._is_dry_run()):
            outcome, colour = "DRY RUN", ""
        if summary.grade:
            reason = str(summary.grading.get("reason") or "")
            facts = fact_lines({**summary.grading, "speedup": summary.speedup})
            is_shown = summary.grade == "unbuilt" and self._red
            self._say(*marked([first_line(summary) if is_shown else reason] * bool(reason)), *facts)
            outcome = summary.grade.upper()
        impl = summary.impl or (self._run.impl if self._run else "")
        device = summary.device or (self._run.device if self._run else "")
        self._say(
            f"{outcome}: {describing.tally(summary.counts)} in {duration(summary.seconds)}, "
            f"{counted(summary.cache_hits, 'cache hit')}; {_subject(impl, device)}"
            + (_declared(self._run) if self._run else ""),
            colour=colour,
        )

    def _findings(self, summary: SummaryRecord) -> Iterator[str]:
        reasons = Counter(summary.skip_reasons).most_common()
        shown = len(reasons) if self._verbose else SKIP_REASONS_SHOWN
        yield from (f"{count} skipped: {reason}" for reason, count in reasons[:shown])
        if rest := reasons[shown:]:
            skipped = sum(count for _, count in rest)
            yield f"{skipped} skipped for {counted(len(rest), 'other reason')}; --verbose lists them"
        yield from (f"left out: {sentence}" for sentence in summary.left_out)
        if summary.weak:
            yield f"{summary.weak} weak: an all-zero or unchanged output would also pass"
        if summary.flaky:
            yield f"{summary.flaky} flaky: passed only when tried again"
        if self._warned > SHOWN_IN_FULL:
            yield f"{self._warned} cases had warnings; --verbose shows them all"
        yield from (f"note: {note}" for note in summary.notes)
        if self._unshown:
            failures = counted(self._unshown, "failure")
            yield f"{failures} not shown in full: --verbose shows all, and --index N one"
        if summary.groups:
            yield from ("", *describing.findings_lines(summary.groups, summary.advice), "")
        if summary.stopped:
            yield f"stopped: {summary.stopped}"


def _subject(impl: str, device: str) -> str:
    return f"implementation {impl} on {device}" if device not in ("", "none") else f"implementation {impl}"


def _declared(run: RunRecord) -> str:
    words = dict.fromkeys(
        f"{name}={value}" for declared in run.conventions.values() for name, value in declared.items()
    )
    return f", which declares {', '.join(words)}" if words else ""


def _heading(run: RunRecord) -> Iterator[str]:
    facts = [_subject(run.impl, run.device), f"seed {run.seed}"]
    if run.selected is not None:
        facts.append(counted(run.selected, "case") + (f" of {run.space}" if run.space > run.selected else ""))
    if run.shard:
        facts.append(f"shard {run.shard[0]}/{run.shard[1]}")
    if run.cell:
        facts.append(f"cell {run.cell}")
    yield f"kernsweep {run.dataset}: {', '.join(facts)}"
    yield from (f"  {name}: {', '.join(values)}" for name, values in run.axes.items())


def _passing(case: CaseRecord, in_full: bool) -> Iterator[str]:
    flags = "".join(f", {flag}" for flag in ("weak", "flaky") if getattr(case, flag))
    remark = describing.cause(case) if case.status == "xfailed" else describing.rms_line(case)
    yield f"{case.status}{flags} {describing.case_title(case)}{': ' if remark else ''}{remark}"
    yield f"  {shell_line(case.repro)}"
    yield from _indented(describing.timing_lines(case))
    if in_full or case.flaky:
        yield from _indented(describing.detail_lines(case))
    else:
        yield from (f"  warning: {text}" for text in case.warnings)


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"  {line}" for line in lines)
