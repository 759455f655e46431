"""One command of a log or script, from MIOpenDriver or a test_driver program, as a case."""

import re
from collections.abc import Sequence

from kernsweep.harness.base.errors import BadValue
from kernsweep.harness.importing.bench_commands import BenchReader
from kernsweep.harness.importing.catalog import mappings_by_name
from kernsweep.harness.importing.driver_lines import DriverLine, flag_table, parse_driver_line
from kernsweep.harness.importing.findings import Outcome, Refused, another_op, attempt, passing_over
from kernsweep.harness.importing.mappings import DriverCommand, DriverTest, Flag, LeftOut, Values
from kernsweep.harness.importing.shell_words import split_words
from kernsweep.harness.model.axes import normal_name
from kernsweep.harness.model.dtypes import DTYPE_SPELLINGS

DRIVER = "MIOpenDriver"

TYPE_FLAGS = ("float", "half", "double", "bfloat16", "bf16", "int8", "int32", "int64", "float8", "bfloat8")
# test_driver's flags that say how to run a case, and not which case it is.
_RUN_FLAGS = re.compile(
    "[vtcnie]|verbose|tolerance|time|(time|warmup)_iter|disable_validation|repeat|rethrow|dry_run|limit"
    "|(disable_)?verification_cache|dataset|batch_factor|config_iter_(start|end)"
)
_TYPED_COMMAND = re.compile(r"([a-z]+?)(?:(?:b?fp|int)\d{0,2}){1,2}")
_TEST_FLAG = re.compile(r"--?[A-Za-z]")


def line_values(line: DriverLine) -> Values:
    for name in ("iter", "verify", "time", "wall"):
        line.whole(name)
    return {"dtype": line.dtype, **line.command.convert(line)}


def forward_only_values(line: DriverLine) -> Values:
    further = line.command.forward_only
    return further(line) if line.command.direction(line) == "forward" and further else {}


def passed_over(line: DriverLine) -> list[str]:
    """The line's flags that cannot change the problem."""
    flags = (flag_table(line.command)[name] for name in line.written)
    return [_spellings(flag) for flag in flags if flag.passed_over]


def additions(line: DriverLine) -> list[str]:
    """What the line's flags add to the problem, and its case lacks."""
    flags = (flag_table(line.command)[name] for name in line.written)
    added = (flag for flag in flags if flag.adds and line.text(flag.name) != flag.default)
    return [f"{flag.adds} from {_spellings(flag)}" for flag in added]


def _spellings(flag: Flag) -> str:
    return f"--{flag.name} (-{flag.letter})" if flag.letter else f"--{flag.name}"


class CommandReader:
    def __init__(self) -> None:
        self.commands = mappings_by_name(DriverCommand)
        self.tests = mappings_by_name(DriverTest)
        self.benches = BenchReader()

    def read(self, program: str, text: str, logged: bool) -> Outcome | None:
        """`text` is what follows the program's name. None where the name is only mentioned."""
        if program in self.benches.programs:
            return self.benches.read(program, text)
        try:
            return self._driver(text, logged) if program == DRIVER else self._test(program, text)
        except LeftOut as error:
            return Refused(str(error))
        except BadValue as error:
            return Refused(str(error), malformed=True)

    def _driver(self, text: str, logged: bool) -> Outcome | None:
        first, second = (*text.split(None, 2), "", "")[:2]
        has_flags = second.startswith("-")
        name = first.strip("\"'").rstrip(";)")
        if name in self.commands:
            op, command = self.commands[name]
            line = parse_driver_line(name, command, split_words(text)[1:], logged)
            outcome = attempt(op, lambda: line_values(line), lambda: forward_only_values(line))
            return passing_over(outcome, [*passed_over(line), *additions(line)])
        if not second and (logged or (name and any(known.startswith(name) for known in self.commands))):
            raise BadValue(f"cut off after {f'{DRIVER} {name[:40]}'.strip()!r}")
        if re.fullmatch("-[^-h?]|--(?!help|version).*", name) and second:
            raise BadValue(f"{DRIVER} has no command before its flags")
        if name.startswith(("$", "%")):
            split_words(text)
        if has_flags and (typed := _TYPED_COMMAND.fullmatch(name)) and typed[1] in self.commands:
            return Refused(f"a type that {self.commands[typed[1]][0].name} has no command for ({name})")
        return another_op(name) if has_flags and name[:1] != "-" else None

    def _test(self, program: str, text: str) -> Outcome | None:
        if program not in self.tests:
            return another_op(program) if text.split()[0].removeprefix("--") in TYPE_FLAGS else None
        op, test = self.tests[program]
        flags = _test_flags(split_words(text))
        return attempt(op, lambda: test.convert(program, flags))


def _test_flags(words: Sequence[str]) -> dict[str, str]:
    """Words gather under the last flag. They are joined by commas, so `1, 2` and `1 2` both give `1,2`."""
    gathered: dict[str, list[str]] = {}
    values: list[str] = []
    for word in words:
        if _TEST_FLAG.match(word):
            values = gathered[normal_name(word.lstrip("-"))] = []
        else:
            values += word.replace(",", " ").split()
    if "all" in gathered:
        raise LeftOut("a whole sweep (--all), which names no one case")
    flags = {}
    for name, values in gathered.items():
        if name in TYPE_FLAGS and not values:
            flags["dtype"] = DTYPE_SPELLINGS.get(name, name)
        elif not _RUN_FLAGS.fullmatch(name):
            flags[name] = ",".join(values)
    return flags
