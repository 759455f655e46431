"""Finds the commands in a script or in the log of MIOpen or hipBLASLt, among whatever else is there."""

import os
import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial

from kernsweep.harness.importing.findings import Findings, Outcome, Refused
from kernsweep.harness.importing.miopen_commands import DRIVER, TYPE_FLAGS, CommandReader
from kernsweep.harness.importing.sources import Source, plain
from kernsweep.harness.reporting.text import counted

LONGEST_COMMAND = 8192
# Logs repeat a few commands, once for each step of training, so each is read once.
_REMEMBERED_LINES = 4096
_LONGEST_REMEMBERED = 1024

_TEST_PROGRAM = r"""test_\w{1,80}(?=(?:\.exe)?["']?\s+--)"""
# Older drivers echo their command after a colon.
_AFTER_PROGRAM = r"""(?:\.exe|:(?=\s+\w+\s+-))?(["']?)(?:(?=\s)|$)"""
_COMMAND = re.compile(rf"{DRIVER}\S*\s+[\w?]+|test_\w+\S*\s+--(?:{'|'.join(TYPE_FLAGS)}|input)\b")
_LOGGED = "Command ["
_MORE_THAN_A_STAMP = re.compile(rf"[`\"']|{DRIVER}|test_")
_LOGGER = re.compile(r"MIOpen[^:]{0,40}: Command \[")
_CONTINUES = re.compile(r"(?:\\|\s[\^`])\s*$")
_SECOND_PROMPT = re.compile(r"^\s*>+ ")
_MORE_FLAGS = re.compile(r"[\s>]*(?:-[A-Za-z]|--[a-z_]+) +[\w.]+(?:,\S*)?(?: +-|\s*$)")
_MORE_BENCH_FLAGS = re.compile(r"[\s>]*--?[a-z]")
_COMMENT = re.compile(r"\s*(?:#|::|(?i:rem) )")

_NO_PROGRAM = Refused("cut off: the logger's prefix has no command after it", malformed=True)
_COMMENTED = Refused("commented out (if the # is a prompt, remove it)")
_WRAPPED = Refused("the next line holds more flags; join the two, or end this one with \\", malformed=True)
_UNFINISHED = Refused("cut off: the line is continued, but nothing follows", malformed=True)
_TOO_LONG = Refused(f"the command is longer than the limit of {LONGEST_COMMAND} characters", malformed=True)


def holds_commands(text: str) -> bool:
    return any(_COMMAND.search(line) and not _COMMENT.match(line) for line in text.splitlines())


def read_log(source: Source) -> Findings:
    findings = Findings(source.path, "MIOpen commands", "command")
    reader = CommandReader()
    scanner = _Scanner(source, reader)
    programs: set[str] = set()

    @lru_cache(_REMEMBERED_LINES)
    def read(program: str, text: str, logged: bool) -> Outcome | None:
        if outcome := reader.read(program, text, logged):
            programs.add(program if program in reader.benches.programs else DRIVER)
        return outcome

    outcomes_of = partial(_outcomes, scanner.program, read)
    remembered = lru_cache(_REMEMBERED_LINES)(outcomes_of)
    file = os.path.basename(source.path)
    for number, line, flaw in scanner:
        outcomes = remembered(_without_stamp(line)) if len(line) < _LONGEST_REMEMBERED else outcomes_of(line)
        if not outcomes and _LOGGER.search(line):
            outcomes = [_NO_PROGRAM]
        elif outcomes and flaw:
            outcomes = [*outcomes[:-1], flaw]
        for outcome in outcomes:
            findings.add(outcome, f"{file}:{number}")
        scanner.other_lines += not outcomes
    if programs and DRIVER not in programs:
        findings.format = f"{' and '.join(sorted(programs))} commands"
    if scanner.other_lines:
        findings.notes.append(f"{counted(scanner.other_lines, 'other line')} held no command")
    return findings


def _without_stamp(line: str) -> str:
    """Drops the time or process that makes each logged line differ, where nothing else comes before it."""
    stamp, logger, rest = line.partition(_LOGGED)
    return line if not logger or _MORE_THAN_A_STAMP.search(stamp) or _COMMENT.match(stamp) else logger + rest


def _outcomes(
    programs: re.Pattern[str], read: Callable[[str, str, bool], Outcome | None], line: str
) -> list[Outcome]:
    outcomes = []
    for program, text, before in _commands(programs, line):
        outcome = _TOO_LONG if len(text) > LONGEST_COMMAND else read(program, text, _LOGGED in before)
        if outcome:
            outcomes.append(_COMMENTED if _COMMENT.match(before) else outcome)
    return outcomes


def _commands(programs: re.Pattern[str], line: str) -> Iterator[tuple[str, str, str]]:
    """Each program on the line, what follows it, and what comes before it."""
    for part in line.split("\r"):
        found = list(programs.finditer(part))
        for match, following in zip(found, [*found[1:], None], strict=False):
            before = part[max(0, match.start() - LONGEST_COMMAND) : match.start()]
            text = part[match.end() : following.start() if following else None]
            # A command inside quotes, as in `sh -c "..."`, JSON or Markdown, ends with them.
            for quote in "`\"'":
                if before.count(quote) % 2 and quote != match[2] and text.count(quote) % 2:
                    text = text.partition(quote)[0].removesuffix("\\n")
            yield match[1], text.strip(), before


class _Scanner:
    """The lines that may hold a command, joined with those that continue them, and any flaw at their end."""

    def __init__(self, source: Source, reader: CommandReader) -> None:
        self._source = source
        benches = list(map(re.escape, reader.benches.programs))
        self._bench = re.compile("|".join(benches) or "(?!)")
        self.program = re.compile(
            f"({'|'.join([DRIVER, _TEST_PROGRAM, *benches])}){_AFTER_PROGRAM}", re.ASCII
        )
        # Lists of problems leave the program out, and scripts keep its path in a variable.
        names = "|".join(map(re.escape, reader.commands)) or DRIVER
        self._unnamed = re.compile(rf"""\s*(?:[$>]\s+)?(?:"?[$%]\S+\s+)?(?=(?:{names})\s+-)""")
        self.other_lines = 0

    def __iter__(self) -> Iterator[tuple[int, str, Refused | None]]:
        first, held, continued, carried = 0, "", False, ""
        for number, text, ends in self._source.lines():
            if carried or not ends:
                text, carried = (
                    (carried + text, "") if ends else _cut_outside_commands(self.program, carried + text)
                )
            if not continued and " -" in text and (start := self._unnamed.match(text.lstrip("\ufeff"))):
                text = f"{DRIVER} {start.string[start.end() :]}"
            names_program = DRIVER in text or self._bench.search(text)
            if continued and text.strip() and not names_program and len(held) < 4 * LONGEST_COMMAND:
                held, continued = _without_continuation(held + _SECOND_PROMPT.sub("", plain(text)))
                continue
            if held:
                more = _MORE_BENCH_FLAGS if self._bench.search(held) else _MORE_FLAGS
                yield first, held, _UNFINISHED if continued else _WRAPPED if more.match(text) else None
                held, continued = "", False
            if names_program or _LOGGED in text or ("test_" in text and "--" in text):
                first = number
                held, continued = _without_continuation(plain(text))
            else:
                self.other_lines += ends
        if held:
            yield first, held, _UNFINISHED if continued else None
        if carried:
            yield number, plain(carried), None


def _without_continuation(text: str) -> tuple[str, bool]:
    text = text.rstrip()
    if text[-1:] in ("\\", "^", "`") and _CONTINUES.search(text[-2:]):
        return text[:-1], True
    return text, False


def _cut_outside_commands(programs: re.Pattern[str], text: str) -> tuple[str, str]:
    """Splits a piece of a very long line so that a command near its end goes whole into the next piece."""
    cut = len(text) - LONGEST_COMMAND
    start = text.rfind("\r", cut - LONGEST_COMMAND, cut)
    if start < 0 and (match := programs.search(text, cut - LONGEST_COMMAND)):
        start = min(cut, match.start() - 200)
    cut = cut if start < 0 else start
    return text[:cut], text[cut:]
