"""One command of a library's benchmark program, such as hipblaslt-bench, as a case."""

import re
from collections.abc import Sequence

from kernsweep.harness.base.errors import BadValue, suggestion
from kernsweep.harness.importing.catalog import mappings_by_name
from kernsweep.harness.importing.driver_lines import DriverLine, find_flag
from kernsweep.harness.importing.findings import Outcome, attempt
from kernsweep.harness.importing.mappings import BenchProgram, DriverCommand
from kernsweep.harness.importing.shell_words import split_words

_FLAG = re.compile(r"--?[A-Za-z]")
_NO_PROBLEM = re.compile(r"(?:-h|--help|--version)\b")


class BenchReader:
    def __init__(self) -> None:
        self.programs = {
            name: (op, DriverCommand({name: ""}, name, program.flags, program.convert, logged=program.logged))
            for name, (op, program) in mappings_by_name(BenchProgram).items()
        }

    def read(self, name: str, text: str) -> Outcome | None:
        """`text` is what follows the program's name. None where it names no problem."""
        if not text.startswith(("-", "$", '"$', "%")) or _NO_PROBLEM.match(text) or text.startswith("- "):
            return None
        op, command = self.programs[name]
        return attempt(op, lambda: command.convert(_line(name, command, split_words(text))))


def _line(name: str, command: DriverCommand, words: Sequence[str]) -> DriverLine:
    written: dict[str, tuple[str, str]] = {}
    remaining = list(reversed(words))
    while remaining:
        word = remaining.pop()
        spelling, equals, value = word.partition("=")
        if not _FLAG.match(word):
            raise BadValue(f"{word[:80]!r} stands where a flag should; each flag takes at most one value")
        if remaining and not equals and not _FLAG.match(remaining[-1]):
            value = remaining.pop()
        flag = find_flag(command, spelling)
        if flag is None:
            nearest = suggestion(spelling[:80], [f"--{known.name}" for known in command.flags])
            remedy = nearest if nearest.endswith("?") else "remove it, if it does not change the problem"
            raise BadValue(f"{name} has no flag {spelling[:80]!r}; {remedy}")
        # Programs differ in which of two values counts, so both are kept, and reading them fails.
        earlier = written.get(flag.name, (spelling, value))[1]
        written[flag.name] = (spelling, value if earlier == value else f"{earlier} {value}")
    return DriverLine(name, command, written)
