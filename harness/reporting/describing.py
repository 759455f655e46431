"""Records in words, shared by every format. The lines are plain text: each format escapes them itself."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

from kernsweep.harness.model.records import STATUSES, CaseRecord
from kernsweep.harness.reporting.advice import keyword_source
from kernsweep.harness.reporting.symptoms import NEAR, deepest, wrong_checks
from kernsweep.harness.reporting.text import axis_value, block, counted, marked, number, one_line, shell_line

NATURES = {
    "wrong": "Wrong results",
    "other": "Other failures",
    "near": f"Up to {NEAR} times the allowed error, which no convention explains",
    "suspect": "Within a much wider bound that most cases like them do not need, so perhaps a bug",
    "precision": "Differences of precision",
    "undeclared": "Behaviour that is not declared",
}
_LONGEST_REASON = 300


def tally(counts: Mapping[str, int]) -> str:
    """Such as `10 passed, 2 failed`."""
    return ", ".join(f"{counts[status]} {status}" for status in STATUSES if counts.get(status)) or "no cases"


def rank(group: Mapping[str, Any]) -> tuple[int, int]:
    """Wrong results first, and then the larger group."""
    return list(NATURES).index(group["nature"]), -group["count"]


def group_line(group: Mapping[str, Any]) -> str:
    shared = ", ".join(group.get("shared", ())) or "nothing in common that passing cases lack"
    alike = f" ({group['also_passed']} like them passed)" if group.get("also_passed") else ""
    keywords = ", ".join(keyword_source(*one) for one in (group.get("explained_by") or {}).items())
    return (
        f"{group.get('count')} {group.get('status')}: {shared}{alike}"
        + f"; explained by {keywords}" * bool(keywords)
    )


def example_line(case: CaseRecord) -> str:
    failure = deepest(case)
    behind = ", behind an explained failure" * (failure is not case)
    reason = failure.reason.strip().partition("\n")[0][:_LONGEST_REASON]
    line = f"{case_title(case)}{behind}: {reason.removeprefix(f'{failure.step}: ') or failure.status}"
    worst = [(check.get("tensor"), check["worst"]) for check in wrong_checks(failure) if check.get("worst")]
    return line + "".join(f"; {name}{list(at.get('at') or ())}: {element_text(at)}" for name, at in worst[:1])


def findings_lines(groups: Iterable[Mapping[str, Any]], advice: Mapping[str, Any] | None) -> Iterator[str]:
    """A few failures of each group, and what would settle those that are explained."""
    for nature, alike in groupby(groups, lambda group: group.get("nature", "")):
        yield f"{NATURES.get(nature, 'Failures')}:"
        for group in alike:
            yield f"  {group_line(group)}"
            examples = group.get("examples") or [f"case {group.get('index')}"]
            first, *more = examples[: 1 if nature in ("precision", "undeclared") else None]
            yield from (f"    {first}", f"      {shell_line(group.get('repro', ''))}")
            yield from (f"    {line}" for line in more)
    if advice:
        yield from ("", f"{advice_heading(advice)}:", "", *advice["decorators"], "", "That gives up:")
        yield from (f"  {sentence}" for sentence in advice["gives_up"])


def advice_heading(advice: Mapping[str, Any]) -> str:
    decorators = "decorators" if len(advice["decorators"]) > 1 else "decorator"
    edit = f"use {'these' if len(advice['decorators']) > 1 else 'this'} {decorators}"
    edit = edit if advice["is_whole"] else f"add these keywords to its {decorators}"
    gain = (
        f"settle {counted(advice['settles'], 'failure')}" if advice["settles"] else "see the failures behind"
    )
    return f"If the kernel is meant to work so, {edit} to {gain}"


def case_title(case: CaseRecord) -> str:
    about = "; ".join(filter(None, (case.name, params_text(case))))
    return f"case {case.index} ({one_line(about)})" if about else f"case {case.index}"


def params_text(case: CaseRecord) -> str:
    return " ".join(f"{name}={axis_value(value)}" for name, value in case.params.items())


def cause(case: CaseRecord) -> str:
    """The reason's first line, with the step and the fill unless it names them itself."""
    reason = case.reason.strip().partition("\n")[0]
    place = [case.step] if case.step and case.step not in reason else []
    place += [f"fill {case.fill}"] if case.fill and case.fill not in reason else []
    return f"{reason} [{', '.join(place)}]".strip() if place else reason


def detail_lines(case: CaseRecord) -> Iterator[str]:
    """All that is known of a case that did not pass, beyond `cause` and the repro lines."""
    _first, *later = marked([case.reason.strip()])
    yield from later
    yield from marked(_details(case))
    if (failure := deepest(case)) is not case:
        checks = (line for check in wrong_checks(failure) for line in _failed_check(check))
        yield from marked(
            [f"with that declared, it fails later: {cause(failure)}", *(f"  {line}" for line in checks)]
        )


def _details(case: CaseRecord) -> Iterator[str]:
    for check in wrong_checks(case):
        yield from _failed_check(check)
    if case.known and case.status in ("xfailed", "xpassed"):
        link = f" ({case.known['link']})" if case.known.get("link") else ""
        yield f"known failure: {case.known.get('reason', '')}{link}"
    yield from (f"{step} was skipped: {reason}" for step, reason in case.skipped_steps.items())
    if case.compared < 1:
        yield f"{100 * case.compared:.3g}% of the output was compared"
    for label, texts in (("note", case.notes), ("warning", case.warnings)):
        yield from (f"{label}: {text}" for text in texts)
    yield from quoted("traceback", case.traceback)
    yield from quoted("the kernel's last output", case.output)


def repro_lines(case: CaseRecord) -> list[str]:
    return [shell_line(line) for line in (case.repro_index, case.repro) if line]


def quoted(label: str, text: str) -> Iterator[str]:
    if text.strip():
        yield f"{label}:"
        yield from (f"| {line}" for line in block(text).rstrip().split("\n"))


def rms_line(case: CaseRecord) -> str:
    """Each output's RMS against its limit."""
    return "; ".join(
        f"{check.get('tensor')} {_rms(check)}" for check in case.checks if check.get("rms") is not None
    )


def timing_lines(case: CaseRecord) -> Iterator[str]:
    other = case.against or {}
    for step, median in case.time_ms.items():
        yield f"{step}: {_timing(median, case.timing.get(step, {}))}"
        if (theirs := (other.get("time_ms") or {}).get(step)) is not None:
            ratio = f"; {theirs / median:.2f} times as long as {case.impl}" if median else ""
            figures = _timing(theirs, (other.get("timing") or {}).get(step, {}))
            yield f"  against {other.get('impl')}: {figures}{ratio}"
    if other and not other.get("time_ms"):
        outcome = ": ".join(str(other[key]) for key in ("status", "reason") if other.get(key))
        yield f"against {other.get('impl')}: not timed, {outcome}"


def _timing(median: float, timing: Mapping[str, float]) -> str:
    parts = [f"median {number(median, 4)} ms"]
    if timing.get("spread_ms") is not None:
        parts.append(f"spread {number(timing['spread_ms'], 2)} ms")
    for key, unit in (("tflop_per_s", "TFLOP/s"), ("gb_per_s", "GB/s")):
        if timing.get(key) is not None:
            parts.append(f"{number(timing[key], 4)} {unit}")
    if isinstance(timing.get("copy_share"), int | float):
        parts.append(f"{100 * timing['copy_share']:.1f}% of copy bandwidth")
    return ", ".join(parts)


def _rms(check: Mapping[str, Any]) -> str:
    limit = "" if check.get("rms_limit") is None else f" (limit {number(check['rms_limit'])})"
    return f"RMS {number(check['rms'])}{limit}"


def _failed_check(check: Mapping[str, Any]) -> Iterator[str]:
    shape = f" {axis_value(check['shape'])}" if check.get("shape") else ""
    facts = []
    if check.get("wrong") is not None:
        facts.append(f"{check['wrong']} of {check.get('elements')} elements wrong")
    if check.get("rms") is not None:
        facts.append(_rms(check))
    if check.get("rules"):
        facts.append(f"broke: {', '.join(check['rules'])}")
    yield f"{check.get('step')} {check.get('tensor')}{shape}, fill {check.get('fill')}: {'; '.join(facts)}"
    for label in ("first", "worst"):
        if element := check.get(label):
            yield f"  {label} at {list(element.get('at') or ())}: {element_text(element)}"
    if check.get("non_finite"):
        yield f"  non-finite output: {check['non_finite']} unexpected NaN or infinite"
    if check.get("all_zero"):
        yield "  the output is all zero"


def element_text(element: Mapping[str, Any]) -> str:
    got, expected = element.get("got"), element.get("expected")
    digits = next((n for n in (9, 13) if number(got, n) != number(expected, n)), 17)
    allowed = f", allowed error {number(element['allowed'])}" if element.get("allowed") else ""
    return f"got {number(got, digits)}, expected {number(expected, digits)}{allowed}"
