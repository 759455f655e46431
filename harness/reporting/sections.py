"""What a report says and in what order, for text, Markdown and HTML alike."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from kernsweep.harness.reporting import describing
from kernsweep.harness.reporting.baseline import Change, Comparison, Slowdown
from kernsweep.harness.reporting.grades import share_lines, solution_line
from kernsweep.harness.reporting.merging import Run, StoredCase
from kernsweep.harness.reporting.report import Group, Report
from kernsweep.harness.reporting.sweeps import Sweep
from kernsweep.harness.reporting.text import counted, number, shell_line

ITEMS_SHOWN = 20


@dataclass(frozen=True)
class Item:
    """Plain text, all of it: each format escapes it."""

    text: str
    details: Sequence[str] = ()
    commands: Sequence[str] = ()
    link: str = ""
    group: int | None = None
    case: StoredCase | None = None
    """The group's example."""
    language: str = "sh"
    """Of the commands."""


@dataclass(frozen=True)
class Section:
    title: str
    count: int | None
    tone: str
    """`red`, `amber`, `green` or `plain`."""
    items: Sequence[Item]
    more: int = 0
    """How many items were left off."""

    @property
    def heading(self) -> str:
        return self.title if self.count is None else f"{self.title} ({self.count})"


def sections(report: Report, limit: int | None = ITEMS_SHOWN) -> list[Section]:
    """The news comes first. A section with nothing to say is left out."""

    def section(title: str, count: int | None, tone: str, items: Iterable[Item]) -> Section:
        remaining = iter(items)
        return Section(title, count, tone, list(islice(remaining, limit)), sum(1 for _ in remaining))

    def of_cases(title: str, tone: str, count: int, items: Iterable[Item]) -> Section:
        shown = list(islice(items, limit))
        return Section(title, count, tone, shown, count - len(shown))

    changes = report.comparison or Comparison()
    new = [group for group in report.groups if group.is_new]
    old = [group for group in report.groups if not group.is_new]
    was = {id(change.case): change.other_status for change in changes.newly_failing}
    fixed = (_case(run, case, f"was {status}") for run, case, status in changes.fixed)
    flaky = (_case(run, case, "passed only when tried again") for run, case in report.flaky)
    known = (
        Item(f"{count} xfailed: {reason}", link=link) for (reason, link), count in report.known.most_common()
    )
    skipped = (Item(f"{count} skipped: {reason}") for reason, count in report.skip_reasons.most_common())
    new_cases = (
        _case(run, case, f"was {was[id(case)] or 'not in the baseline'}") for run, case in _in_turn(new)
    )
    old_cases = (_case(run, case, "") for run, case in _in_turn(old))
    failing = "Still failing" if report.comparison else "Failing"
    graded = [run.summary for run in report.results.runs if run.summary and run.summary.grade]
    shares = [Item("The share of each grade", list(share_lines(graded)))] if graded else []
    found = [
        Section("Grades", len(graded), "plain", shares),
        section("Solutions", len(graded), "plain", (Item(solution_line(one)) for one in graded)),
        Section("Newly failing", len(was), "red", [_group(group) for group in new]),
        of_cases("Newly failing cases", "red", len(was), new_cases),
        Section("Never ran", len(report.gaps), "amber", [Item(str(gap)) for gap in report.gaps]),
        Section(failing, report.red - len(was), "red", [_group(group) for group in old]),
        of_cases(f"{failing} cases", "red", report.red - len(was), old_cases),
        Section("What to declare", None, "plain", [_advice(*pair) for pair in report.advice]),
        section(
            "No longer run", len(changes.no_longer_run), "amber", _no_longer_run(changes.no_longer_run, limit)
        ),
        of_cases("Slower", "amber", len(changes.slower), map(_slowdown, changes.slower)),
        of_cases("Flaky", "amber", len(report.flaky), flaky),
        of_cases("Fixed", "green", len(changes.fixed), fixed),
        section("Known failures", report.known.total(), "plain", known),
        section("Skipped", report.skip_reasons.total(), "plain", skipped),
        section("Notes", None, "plain", map(Item, _notes(report))),
    ]
    return [section for section in found if section.items]


def sweep_tone(sweep: Sweep) -> str:
    if sweep.red:
        return "red"
    if not sweep.gaps:
        return "green"
    return "plain" if all(gap.excused for gap in sweep.gaps) else "amber"


def sweep_outcome(sweep: Sweep) -> str:
    gaps = dict.fromkeys(f"{gap.kind} (optional)" if gap.excused else gap.kind for gap in sweep.gaps)
    grades = [run.summary.grade for run in sweep.runs if run.summary and run.summary.grade]
    return "; ".join([*grades, describing.tally(sweep.counts), *gaps])


def sweep_place(sweep: Sweep) -> str:
    devices = ", ".join(dict.fromkeys(run.record.device for run in sweep.runs if run.record.device))
    shards = f", {len(sweep.present)} of {sweep.shards} shards" if sweep.shards > 1 else ""
    return f"{sweep.record.impl}{' on ' if devices else ''}{devices}, seed {sweep.record.seed}{shards}"


def _in_turn(groups: Sequence[Group]) -> Iterator[tuple[Run, StoredCase]]:
    """A case from each group in turn, so that a short list shows every cause."""
    for turn in range(max((len(group.members) for group in groups), default=0)):
        yield from (group.members[turn] for group in groups if turn < len(group.members))


def _group(group: Group) -> Item:
    run, stored = group.members[0]
    case = stored.load()
    example = f"such as {run.title}, {describing.case_title(case)}: {describing.cause(case)}"
    details = [example, *describing.detail_lines(case)]
    commands = describing.repro_lines(case)
    text = f"{describing.NATURES[group.fields['nature']]}: {describing.group_line(group.fields)}"
    return Item(text, details, commands, case=stored, group=group.number)


def _advice(impl: str, advice: Mapping[str, Any]) -> Item:
    details = ["that gives up:", *(f"  {sentence}" for sentence in advice["gives_up"])]
    return Item(
        f"{impl}: {describing.advice_heading(advice)}", details, advice["decorators"], language="python"
    )


def _case(run: Run, stored: StoredCase, remark: str) -> Item:
    case = stored.load()
    outcome = f"{case.status}, {remark}" if remark else case.status
    cause = describing.cause(case)
    text = f"{run.title}, {describing.case_title(case)} [{case.id}]: {outcome}{': ' if cause else ''}{cause}"
    return Item(text, commands=[shell_line(case.repro)])


def _slowdown(slowdown: Slowdown) -> Item:
    steps = (
        f"{step} takes {now / before:.2f} times as long ({number(before, 4)} to {number(now, 4)} ms)"
        for step, (before, now) in slowdown.steps.items()
    )
    return _case(slowdown.run, slowdown.case, ", ".join(steps))


def _no_longer_run(gone: Sequence[Change], limit: int | None) -> list[Item]:
    """A lost cell or shard would crowd out the rest, so a long list is told by sweep."""
    if limit is None or len(gone) <= limit:
        return [_case(run, case, f"in the baseline, and now {now or 'absent'}") for run, case, now in gone]
    alike = defaultdict(list)
    for run, case, now in gone:
        alike[run.title, now or "absent"].append(case)
    return [
        Item(
            f"{title}: {counted(len(cases), 'case')} now {now}, such as [{cases[0].id}]",
            commands=[shell_line(cases[0].load().repro)],
        )
        for (title, now), cases in alike.items()
    ]


def _notes(report: Report) -> Iterator[str]:
    yield from report.results.notes
    if report.comparison and not report.comparison.matched:
        yield "no case matches one in the baseline; cases are matched on id, implementation and matrix cell"
    if report.comparison and report.comparison.other_device:
        cases = counted(report.comparison.other_device, "case")
        yield f"the times of {cases} were not compared, as the baseline ran on another device"
    if report.weak:
        yield f"{report.weak} weak: an all-zero or unchanged output would also pass"
    summaries = [(run.title, run.summary) for run in report.results.runs if run.summary]
    yield from dict.fromkeys(f"{title}: {note}" for title, summary in summaries for note in summary.notes)
    yield from dict.fromkeys(f"{title}: left out: {cut}" for title, s in summaries for cut in s.left_out)
