"""`kernsweep matrix`: runs or lists the cells of a nightly."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TextIO

from kernsweep.harness.base.errors import ExitStatus, UsageError
from kernsweep.harness.cli.reporters import reporting
from kernsweep.harness.matrix.cells import Cell, in_tiers, load_matrix, named
from kernsweep.harness.matrix.running import CellResult, MatrixRun
from kernsweep.harness.model.flags import OPTIONS
from kernsweep.harness.model.option import Place
from kernsweep.harness.model.settings import Conduct
from kernsweep.harness.options.clashes import refuse_lost_files
from kernsweep.harness.options.parser import Parser
from kernsweep.harness.options.reading import Reader, of_kind
from kernsweep.harness.options.run_flags import add_flags
from kernsweep.harness.reporting.console import put_lines
from kernsweep.harness.reporting.describing import tally
from kernsweep.harness.reporting.text import counted, duration
from kernsweep.harness.sweep.sweep import select_cases

_OF_THE_WHOLE = ("verbose", "jsonl", "junit")
_OUTCOMES: dict[int, str] = {
    ExitStatus.PASSED: "PASSED",
    ExitStatus.FAILED: "FAILED",
    ExitStatus.NOTHING_VERIFIED: "NOTHING VERIFIED",
    ExitStatus.INTERRUPTED: "INTERRUPTED",
}


def main(arguments: Sequence[str]) -> int:
    options, conduct = _parse(arguments)
    for_each_cell = [one for one in options.given if one.name not in _OF_THE_WHOLE]
    night = chosen = in_tiers(load_matrix(options.file, for_each_cell), options.tier)
    if options.cell:
        chosen = named(night, options.cell)
        tiers = {cell.tier for cell in chosen}
        night = [cell for cell in night if options.tier or cell.tier in tiers]
    if options.json:
        print(json.dumps({"include": [_as_json(cell) for cell in chosen]}))
    elif options.list:
        put_lines(sys.stdout, _listing(chosen, conduct.verbose))
    else:
        return _run(MatrixRun(night, chosen), conduct)
    return ExitStatus.PASSED


def _parse(arguments: Sequence[str]) -> tuple[argparse.Namespace, Conduct]:
    parser = Parser(
        "matrix",
        "Run or list the cells of a matrix. Flags of `run` go to every cell, after the cell's own.",
        usage="%(prog)s FILE [flags]",
        epilog="Exit status: 0 passed; 1 a cell failed; 3 a cell could not run; 5 a cell verified nothing.",
    )
    add = parser.add_argument
    add("file", metavar="FILE", help="a YAML file, or the shipped matrix `nightly`")
    add(
        "--tier", action="append", default=[], metavar="NAME", help="the cells of this tier (default: of all)"
    )
    add("--cell", action="append", metavar="NAME", help="this cell, or those that fit a glob; repeatable")
    add(
        "--list",
        action="store_true",
        help="list the cells with their case counts, and with -v their commands",
    )
    add("--json", action="store_true", help="print the cells for a CI's own matrix, and run none")
    add_flags(parser, [option for option in OPTIONS if option.is_taken_by(Place.MATRIX)])
    options = parser.parse(arguments)
    options.tier = [tier for tiers in options.tier for tier in tiers.split(",")]
    conduct = Conduct(**of_kind(Conduct, Reader().values(options.given)))
    refuse_lost_files(conduct, [options.file], Place.MATRIX)
    if (options.list or options.json) and (conduct.jsonl or conduct.junit):
        raise UsageError(
            "--list and --json run nothing, so there are no results; leave out --jsonl and --junit"
        )
    return options, conduct


def _as_json(cell: Cell) -> dict[str, object]:
    names = {"name": cell.name, "cell": cell.name, "slug": cell.slug, "tier": cell.tier or ""}
    facts = {"optional": cell.optional, "cases": select_cases(cell.request)[1].count, "command": cell.command}
    return {**names, **cell.values, **facts}


def _listing(cells: Sequence[Cell], verbose: bool) -> Iterator[str]:
    counts = [select_cases(cell.request)[1].count for cell in cells]
    width, digits = max(len(cell.name) for cell in cells), len(str(max(counts)))
    for cell, count in zip(cells, counts, strict=True):
        yield f"{cell.name:{width}}  {count:{digits}} case{'s' * (count != 1)}{', optional' * cell.optional}"
        yield from [f"  {cell.command}"] * verbose
    yield f"{counted(len(cells), 'cell')}, {counted(sum(counts), 'case')}"


def _run(matrix: MatrixRun, options: Conduct) -> int:
    with reporting(matrix.records(), options) as (records, reporters):
        for record in records:
            reporters.write(record)
            if record.type == "summary":
                put_lines(reporters.text, [""])
        for finding, strict in matrix.stale_rules():
            if strict and reporters.junit:
                reporters.junit.write_gap("known failures", f"xpassed: {finding}", excused=False)
    _conclude(matrix, reporters.text, options.dry_run)
    return matrix.exit_status()


def _conclude(matrix: MatrixRun, stream: TextIO, dry_run: bool) -> None:
    width = max(len(cell.name) for cell in matrix.chosen)
    lines = [f"  {result.cell.name:{width}}  {_outcome(result)}" for result in matrix.results]
    lines += [f"  {cell.name:{width}}  never ran" for cell in matrix.chosen[len(matrix.results) :]]
    for finding, strict in matrix.stale_rules():
        lines.append(f"xpassed: {finding}; remove it" if strict else f"xpassed, but not strict: {finding}")
    put_lines(stream, ["Cells", *lines])
    status, summaries = matrix.exit_status(), [result.summary for result in matrix.results]
    outcome = "DRY RUN" if dry_run and not status else _OUTCOMES.get(status, "COULD NOT RUN")
    counts = sum((Counter(summary.counts) for summary in summaries), Counter[str]())
    excused = sum(result.is_excused for result in matrix.results)
    cells = counted(len(summaries), "cell") + f", of which {excused} optional tested nothing" * bool(excused)
    seconds = duration(sum(summary.seconds for summary in summaries))
    put_lines(stream, [f"{outcome}: {tally(counts)} in {seconds}; {cells}"], "red" if status else "green")


def _outcome(result: CellResult) -> str:
    summary, optional = result.summary, " (optional)" * result.is_excused
    if result.could_not_run:
        return f"could not run{optional}: {summary.stopped}"
    outcome = (
        ""
        if summary.counts.get("listed")
        else f"{_OUTCOMES.get(summary.exit_status, 'broke').lower()}{optional}: "
    )
    stopped = summary.stopped if summary.exit_status != ExitStatus.INTERRUPTED else None
    remarks = [tally(summary.counts), *[f"{summary.flaky} flaky"] * bool(summary.flaky), stopped]
    return outcome + "; ".join(filter(None, remarks))
