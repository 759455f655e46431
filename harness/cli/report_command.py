"""`kernsweep report`: merges results, compares them with a baseline, and writes them in other formats."""

import argparse
import math
import os
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from kernsweep.harness.base.errors import BadValue, UsageError
from kernsweep.harness.options.parser import Parser, checked
from kernsweep.harness.reporting.baseline import SLOWER_PERCENT, compare
from kernsweep.harness.reporting.destination import Destination
from kernsweep.harness.reporting.jsonl import JsonLinesFile
from kernsweep.harness.reporting.judging_rules import with_rules_judged
from kernsweep.harness.reporting.junit import JUnitFile
from kernsweep.harness.reporting.markdown import markdown
from kernsweep.harness.reporting.merged_records import cases_of, records_of
from kernsweep.harness.reporting.merging import merge
from kernsweep.harness.reporting.page import html_page
from kernsweep.harness.reporting.plain_report import print_report
from kernsweep.harness.reporting.report import Report

_FORMATS = {
    "html": "one self-contained page",
    "markdown": "Markdown, for a job summary",
    "junit": "JUnit XML",
    "jsonl": "the merged records, which can be the next baseline",
}


def main(arguments: Sequence[str]) -> int:
    options = _parse(arguments)
    outputs = {name: path for name in _FORMATS if (path := getattr(options, name)) is not None}
    files, earlier = _expanded(options.files, outputs), _expanded(options.baseline, outputs)
    _check_outputs(outputs, [*files, *earlier])
    results, baseline = with_rules_judged(merge(files)), with_rules_judged(merge(earlier))
    report = Report(results, compare(results, baseline, options.slower) if earlier else None)
    for name, path in outputs.items():
        _write(report, name, path)
    print_report(report, sys.stderr if "-" in outputs.values() else sys.stdout, options.verbose)
    return report.exit_status


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = Parser(
        "report",
        "Merge results, and say what is newly failing, what is known and what never ran.",
        epilog="Exit status: 0 passed; 1 a case is red, or something never ran; 5 nothing was verified.",
    )
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="written by --jsonl; a folder stands for its .jsonl files")
    add("--baseline", nargs="+", action="extend", default=[], metavar="FILE", help="results to compare with")
    for name, description in _FORMATS.items():
        add(f"--{name}", metavar="FILE", help=f"write {description}")
    add(
        "--slower",
        type=checked(_percent),
        default=SLOWER_PERCENT,
        metavar="PERCENT",
        help=f"the least slowdown to list (default {SLOWER_PERCENT:g})",
    )
    add("-v", "--verbose", action="store_true", help="list every case, not just the first few of each kind")
    options = parser.parse(arguments)
    if not options.files:
        # As in `--baseline old.jsonl new.jsonl`.
        options.baseline, options.files = options.baseline[:1], options.baseline[1:]
    if not options.files:
        parser.error("name at least one results file, as written by `kernsweep run --jsonl FILE`")
    return options


def _percent(text: str) -> float:
    try:
        percent = float(text.removesuffix("%"))
    except ValueError:
        percent = math.nan
    if not 0 <= percent < math.inf:
        raise BadValue("use a percentage, 0 or more")
    return percent


def _expanded(paths: Sequence[str], outputs: dict[str, str]) -> list[str]:
    """Folders as their results files, less the one that an earlier run of this same command wrote."""
    files = []
    for path in paths:
        if not os.path.isdir(path):
            files.append(path)
            continue
        found = sorted(str(file) for file in Path(path).rglob("*.jsonl"))
        found = [file for file in found if not _same_file(file, outputs.get("jsonl", "-"))]
        if not found:
            raise UsageError(f"the folder {path} holds no .jsonl file; name the results files themselves")
        files += found
    return files


def _same_file(one: str, other: str) -> bool:
    if os.path.exists(one) and os.path.exists(other):
        return os.path.samefile(one, other)
    return os.path.realpath(one) == os.path.realpath(other)


def _check_outputs(outputs: dict[str, str], inputs: Sequence[str]) -> None:
    taken = dict.fromkeys(inputs, "is being read")
    for name, path in outputs.items():
        for other, use in taken.items():
            if _same_file(path, other):
                raise UsageError(f"--{name} {path} would overwrite a file that {use}; choose another name")
        taken[path] = f"--{name} writes"


def _write(report: Report, name: str, path: str) -> None:
    if name == "junit":
        with closing(JUnitFile(path)) as junit:
            for sweep in report.sweeps:
                junit.write_merged(sweep.record, cases_of(sweep))
            for gap in report.gaps:
                junit.write_gap(gap.subject, f"{gap.kind}: {gap.detail}", gap.excused)
    elif name == "jsonl":
        with closing(JsonLinesFile(path)) as file:
            for sweep in report.sweeps:
                for record in records_of(sweep):
                    file.write(record)
    else:
        with closing(Destination(path)) as destination:
            destination.put((html_page(report) if name == "html" else markdown(report)).encode())
