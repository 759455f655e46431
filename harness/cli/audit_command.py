"""`kernsweep audit`."""

import argparse
import contextlib
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import kernsweep
from kernsweep.harness.auditing.audit import audit, planted_in
from kernsweep.harness.auditing.coverage import score, unmet_lines, unmet_records
from kernsweep.harness.auditing.describing import closing_lines, finding_line, heading, listing_line
from kernsweep.harness.auditing.findings import FORMAT_VERSION, Finding, count_outcomes, exit_status
from kernsweep.harness.auditing.meeting import rows_meeting
from kernsweep.harness.auditing.pairs import Pairs, features_of
from kernsweep.harness.auditing.planted import Planted
from kernsweep.harness.base import interrupts
from kernsweep.harness.base.errors import ExitStatus, UsageError, suggestion
from kernsweep.harness.model.axes import Several
from kernsweep.harness.model.option import Place
from kernsweep.harness.options.parser import Parser
from kernsweep.harness.options.run_flags import parse_run
from kernsweep.harness.reporting.destination import Destination
from kernsweep.harness.reporting.jsonl import strict_json
from kernsweep.harness.reporting.text import counted, for_log
from kernsweep.harness.space.selecting import select
from kernsweep.harness.space.space import Space
from kernsweep.harness.space.writing import append_cases, check_appendable
from kernsweep.harness.sweep.request import Request


def main(arguments: Sequence[str]) -> int:
    request, options = parse_run(arguments, Place.AUDIT, _add_flags)
    say = partial(print, file=sys.stderr if request.jsonl == "-" else sys.stdout, flush=True)
    if options.coverage:
        return _cover(*parse_run([*arguments, "--all"], Place.AUDIT, _add_flags), say)
    if options.save:
        raise UsageError("--save adds the rows that --coverage finds; give both")
    chosen = _choose(planted_in(request.dataset.op), options)
    space = Space(request.dataset, request.selection)
    selected, started = select(space), time.monotonic()
    width = max(map(len, chosen))
    with interrupts.deferred(), contextlib.ExitStack() as stack:
        write = _record_writer(request.jsonl, stack)
        write(_opening_record(request, selected.count))
        say(heading(request.dataset.name, selected.count, space.is_sweep, chosen.values()))
        findings: list[Finding] = []
        try:
            for finding in stack.enter_context(contextlib.closing(audit(request, selected, chosen))):
                findings.append(finding)
                write(finding.to_json())
                say(listing_line(finding, width) if request.dry_run else finding_line(finding, width))
            status = ExitStatus.PASSED if request.dry_run else exit_status(findings)
        except KeyboardInterrupt:
            say(f"interrupted after {len(findings)} of {len(chosen)}")
            status = ExitStatus.INTERRUPTED
        seconds = time.monotonic() - started
        write(
            {"type": "summary", "counts": count_outcomes(findings), "seconds": seconds, "exit_status": status}
        )
    if not request.dry_run:
        say("\n".join(closing_lines(findings, seconds)))
    return status


def _cover(request: Request, options: argparse.Namespace, say: Callable[[str], None]) -> int:
    if options.only or options.faults or options.variants:
        raise UsageError("--coverage runs no planted kernel; leave out --only, --faults and --variants")
    op, pins = request.dataset.op, request.selection.pins
    features = features_of(op)
    if options.save:
        check_appendable(options.save, op)
        varied = [
            name for name, pin in pins.items() if isinstance(pin, Several) and name not in features.choices
        ]
        if changing := ["--batch-factor"] * (request.selection.batch_factor > 1) + varied:
            raise UsageError(
                f"--save cannot allow for {changing[0]}, which would change the rows; leave it out"
            )
    selected = select(Space(request.dataset, request.selection))
    pairs = Pairs(op, features, pins)
    met, unmet, unreached = pairs.unmet(selected)
    status = ExitStatus.FAILED if unmet else ExitStatus.PASSED if met else ExitStatus.NOTHING_VERIFIED
    summary = {
        "type": "summary",
        "counts": {"met": met, "unmet": len(unmet), "unreached": unreached},
        "exit_status": status,
    }
    with contextlib.ExitStack() as stack:
        write = _record_writer(request.jsonl, stack)
        for record in (_opening_record(request, selected.count), *unmet_records(pairs, unmet), summary):
            write(record)
    say(
        "\n".join(
            [
                *unmet_lines(pairs, unmet),
                score(request.dataset.name, selected.count, met, len(unmet), unreached),
            ]
        )
    )
    if unmet and options.save and not request.dry_run:
        added = append_cases(options.save, op, rows_meeting(pairs, unmet))
        say(for_log([f"added {counted(added, 'row')} to {options.save} that meet the rest"]))
    elif unmet:
        say("--save FILE adds rows that meet the rest")
    return status


def _add_flags(parser: Parser) -> None:
    parser.description = (
        f"Runs the op's planted faults and correct variants on these cases. {parser.description}"
    )
    group = parser.add_argument_group("which planted kernels (--dry-run lists them)")
    group.add_argument("--only", nargs="+", action="extend", metavar="NAME", help="these, by name or kind")
    either = group.add_mutually_exclusive_group()
    either.add_argument("--faults", action="store_true", help="the faults alone")
    either.add_argument("--variants", action="store_true", help="the correct variants alone")
    group = parser.add_argument_group("in place of running them")
    group.add_argument(
        "--coverage", action="store_true", help="list the pairs of features that no case meets"
    )
    group.add_argument(
        "--save", metavar="FILE", help="with --coverage, add rows that meet them to this dataset"
    )


def _choose(planted: Mapping[str, Planted], options: argparse.Namespace) -> dict[str, Planted]:
    wanted = [word for words in options.only or () for word in words.split(",")]
    known = [*planted, *(one.kind for one in planted.values() if one.kind)]
    for word in wanted:
        if _spelled(word) not in map(_spelled, known):
            remedy = suggestion(word, known)
            raise UsageError(
                f"--only is {word!r}; {remedy if remedy.endswith('?') else '--dry-run lists the names'}"
            )
    chosen = {
        name: one
        for name, one in planted.items()
        if not (options.variants if one.kind else options.faults)
        and (not wanted or {_spelled(name), _spelled(one.kind or name)} & set(map(_spelled, wanted)))
    }
    if not chosen:
        raise UsageError(
            f"--{'faults' if options.faults else 'variants'} leaves nothing to run; leave it out"
        )
    return chosen


def _spelled(word: str) -> str:
    return word.lower().replace("-", "_")


def _record_writer(path: str | None, stack: contextlib.ExitStack) -> Callable[[Mapping[str, Any]], None]:
    if path is None:
        return lambda record: None
    destination = stack.enter_context(contextlib.closing(Destination(path)))
    return lambda record: destination.put(strict_json(record).encode() + b"\n")


def _opening_record(request: Request, cases: int) -> dict[str, Any]:
    return {
        "type": "audit",
        "format": FORMAT_VERSION,
        "kernsweep": kernsweep.__version__,
        "op": request.dataset.op.name,
        "dataset": request.dataset.name,
        "seed": request.settings.seed,
        "arguments": list(request.arguments),
        "selected": cases,
    }
