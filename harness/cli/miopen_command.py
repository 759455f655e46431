"""`kernsweep miopen`: runs one MIOpenDriver command line, and judges it by our verdict."""

import re
import sys
import tempfile
import textwrap
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from kernsweep.harness.base.errors import BadValue, ExitStatus, UsageError, suggestion
from kernsweep.harness.cli.reporters import report_records
from kernsweep.harness.importing.catalog import mappings, mappings_by_name
from kernsweep.harness.importing.driver_data import DriverData
from kernsweep.harness.importing.driver_lines import DriverLine, find_flag, flag_table, parse_driver_line
from kernsweep.harness.importing.driver_output import DriverOutput, is_on
from kernsweep.harness.importing.findings import case_of
from kernsweep.harness.importing.mappings import DriverCommand, LeftOut
from kernsweep.harness.importing.miopen_commands import DRIVER, forward_only_values, line_values
from kernsweep.harness.importing.shell_words import split_words
from kernsweep.harness.importing.sources import plain
from kernsweep.harness.model.axes import normal_name
from kernsweep.harness.model.case import Case
from kernsweep.harness.model.flags import OPTIONS, flag_of
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.option import Place
from kernsweep.harness.model.records import CaseRecord, Record
from kernsweep.harness.options.run_flags import parse_run
from kernsweep.harness.reporting.console import put_lines
from kernsweep.harness.sweep.request import Request
from kernsweep.harness.sweep.sweep import sweep

# The flags of `run` that work beside the driver's, and whether each takes a value.
_RUN_FLAGS = {flag_of(one.name): one.parse is not None for one in OPTIONS if one.is_taken_by(Place.MIOPEN)}
_HELP_FLAGS = {"-h", "-?", "--help"}
_PROGRAM = re.compile(rf"(?:.*[/\\])?{DRIVER}(?:\.exe|:)?")


def main(arguments: Sequence[str]) -> int:
    try:
        return _run(arguments)
    except (BadValue, LeftOut) as error:
        raise UsageError(f"miopen: {error}") from None


def _run(arguments: Sequence[str]) -> int:
    commands = mappings_by_name(DriverCommand)
    words, run_flags = _split(arguments)
    name = words[0] if words else ""
    if _HELP_FLAGS & set(words):
        put_lines(sys.stdout, _command_help(name, commands[name][1]) if name in commands else _help())
        return ExitStatus.PASSED
    if name not in commands:
        problem = (
            f"no op has the command {name!r}" if name[:1].isalnum() else "give the driver's command first"
        )
        raise BadValue(f"{problem}; {suggestion(name, filter(str.isalnum, commands))}")
    op, command = commands[name]
    line = parse_driver_line(name, command, words[1:], also_known=list(_RUN_FLAGS))
    case = case_of(op, {**line_values(line), **forward_only_values(line)})
    request, _ = parse_run([op.name, *case.flags(), *_settings_flags(line), *run_flags])
    request = replace(request, arguments=["miopen", *arguments])
    with tempfile.TemporaryDirectory(prefix="kernsweep-") as scratch:
        data = DriverData(line, op, case, Path(scratch))
        if not request.dry_run:
            request = replace(request, settings=data.prepare(request.settings))
        return report_records(_records(request, line, op, case, data), request)


def _split(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """The driver's words from its command on, and the flags for `run`."""
    words: list[str] = []
    run_flags: list[str] = []
    remaining = list(reversed(arguments))
    commands = mappings_by_name(DriverCommand)
    while remaining:
        word = remaining.pop()
        flag, equals, _ = word.partition("=")
        spelled = "--" + normal_name(flag[2:]).replace("_", "-") if flag.startswith("--") else ""
        is_the_drivers = words and words[0] in commands and find_flag(commands[words[0]][1], flag)
        if spelled in _RUN_FLAGS and not is_the_drivers:
            run_flags += [
                word,
                *([remaining.pop()] if _RUN_FLAGS[spelled] and not equals and remaining else []),
            ]
        elif not words and " -" in word:
            # A whole line in quotes, perhaps with its logger's prefix.
            remaining += reversed(split_words(re.sub(rf".*{DRIVER}(?:\.exe|:)?", "", plain(word))))
        elif words or not _PROGRAM.fullmatch(word):
            words.append(word)
    return words, run_flags


def _settings_flags(line: DriverLine) -> list[str]:
    flags = ["--direction", line.command.direction(line)]
    flags += [] if line.switch("verify") else ["--disable-validation"]
    flags += ["--time", "--time-iter", str(line.whole("iter", 1))] if line.switch("time") else []
    for name in ("wall", "print", "mt"):
        is_on(line, name)  # Refuses a bad value before anything runs.
    return flags


def _records(
    request: Request, line: DriverLine, op: Op, case: Case, data: DriverData
) -> Generator[Record, None, None]:
    stream = sys.stderr if request.jsonl == "-" else sys.stdout
    output = DriverOutput(line, op, case)
    with closing(sweep(request)) as records:
        for record in records:
            if isinstance(record, CaseRecord):
                record = data.finish(record)
            yield data.with_lasting_repro(record if request.allow_weak else output.with_exit_status(record))
            if lines := output.lines(record):
                put_lines(stream, lines)


def _help() -> list[str]:
    return [
        "usage: kernsweep miopen COMMAND [the driver's flags] [our flags]",
        "",
        "Run one MIOpenDriver command line. COMMAND --help lists its flags.",
        "",
        *(f"  {op.name:14}{', '.join(command.names)}" for op, command in mappings(DriverCommand)),
    ]


def _command_help(name: str, command: DriverCommand) -> list[str]:
    lines = [f"usage: kernsweep miopen {name} [flags]", ""]
    for flag in flag_table(command).values():
        spellings = f"{f'-{flag.letter},' if flag.letter else '':4}--{flag.name}"
        meaning = flag.help or "passed over" * flag.passed_over
        lines.append(f"  {spellings:24} {meaning}" + (f" (default: {flag.default})" if flag.default else ""))
    return [
        *lines,
        "",
        *textwrap.wrap(f"As for kernsweep run: {' '.join(_RUN_FLAGS)}", 100, break_on_hyphens=False),
    ]
