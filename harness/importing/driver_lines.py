"""One MIOpenDriver command line, read against its command's table of flags."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple, TypeVar

from kernsweep.harness.base.errors import BadValue, suggestion
from kernsweep.harness.importing.layouts import layout_of_order, layout_of_strides
from kernsweep.harness.importing.mappings import DriverCommand, Flag
from kernsweep.harness.model.axes import Sizes, normal_name, parse_real, parse_whole
from kernsweep.harness.model.tensors import MAX_RANK, Layout

T = TypeVar("T")

_RUN_FLAGS = (
    Flag("forw", "F", "0", "1 runs forward alone; 0 and 2 run forward and backward"),
    Flag("iter", "i", "10", "timed iterations"),
    Flag("verify", "V", "1", "0 leaves the results unchecked"),
    Flag("time", "t", "0", "1 times each step"),
    Flag("wall", "w", "0", "1 or 2 adds the wall-clock time; needs --time 1"),
    Flag("tuning_policy", "&", passed_over=True),
    Flag("gpubuffer_check", "~", passed_over=True),
    Flag("use_hip_graph", "J", passed_over=True),
)
_FLAG = re.compile(r"--?[^\d.]")
_DIMENSION_LETTERS = {2: "NW", 3: "NCW", 4: "NCHW", 5: "NCDHW"}
_parse_sizes = Sizes(minimum=0, most=MAX_RANK)


class DriverTensor(NamedTuple):
    """`NxCxHxW[,LAYOUT or STRIDES]`."""

    shape: tuple[int, ...]
    letters: str
    strides: tuple[int, ...]

    @property
    def layout(self) -> Layout:
        if self.strides:
            return layout_of_strides(self.shape, self.strides)
        return layout_of_letters(self.shape, self.letters)


def layout_of_letters(shape: Sequence[int], letters: str) -> Layout:
    """The layout that a word such as NHWC gives a tensor; channels first for no word."""
    if not letters:
        return "channels_first"
    logical = _DIMENSION_LETTERS.get(len(shape), "")
    if sorted(letters.upper()) != sorted(logical):
        remedy = f"; use the letters of {logical} in any order" if logical else ""
        raise BadValue(f"{letters!r} is no layout for {len(shape)} dimensions{remedy}")
    return layout_of_order(shape, [logical.index(letter) for letter in letters.upper()])


@cache
def flag_table(command: DriverCommand) -> dict[str, Flag]:
    """The command's flags by long name, with those that every command has."""
    table = {flag.name: flag for flag in command.flags}
    taken = {flag.letter for flag in command.flags}
    for flag in _RUN_FLAGS:
        letter = "" if flag.letter in taken else flag.letter
        table.setdefault(flag.name, replace(flag, letter=letter))
    return table


@dataclass(frozen=True)
class DriverLine:
    """Flags are asked for by long name. A value that will not do raises BadValue, which names its flag."""

    name: str
    command: DriverCommand
    written: Mapping[str, tuple[str, str]]
    """For each flag on the line: its spelling there, and its value."""
    logged: bool = False
    """The library's logger wrote the line, so it stands for a call that a program made."""

    @property
    def dtype(self) -> str:
        return self.command.names[self.name]

    @property
    def in_loggers_order(self) -> bool:
        """Whether the flags start as the logger's do, which tells a logged line that has lost its prefix."""
        spellings = [spelling for spelling, _ in self.written.values()]
        return any(spellings[: len(form)] == form for form in map(str.split, self.command.logged))

    def given(self, name: str) -> bool:
        return name in self.written

    def text(self, name: str) -> str:
        return self.written[name][1] if name in self.written else flag_table(self.command)[name].default

    def whole(self, name: str, minimum: int | None = 0) -> int:
        return self.read(name, lambda text: parse_whole(text, minimum))

    def wholes(self, *names: str, minimum: int | None = 0) -> tuple[int, ...]:
        return tuple(self.whole(name, minimum) for name in names)

    def real(self, name: str) -> float:
        return self.read(name, parse_real)

    def sizes(self, name: str) -> tuple[int, ...]:
        """A list such as `64,3,8` or `64x3x8`."""
        return self.read(name, _parse_sizes)

    def switch(self, name: str) -> bool:
        return self.choice(name, {"0": False, "1": True})

    def choice(self, name: str, meanings: Mapping[str, T]) -> T:
        for word, meaning in meanings.items():
            if word.lower() == self.text(name).lower():
                return meaning
        raise self.refusal(name, f"use one of {', '.join(meanings)}")

    def tensor(self, name: str) -> DriverTensor:
        return self.read(name, _parse_tensor)

    def read(self, name: str, parse: Callable[[str], T]) -> T:
        try:
            return parse(self.text(name))
        except BadValue as error:
            raise self.refusal(name, str(error)) from None

    def refusal(self, name: str, remedy: str) -> BadValue:
        spelling = self.written[name][0] if name in self.written else f"--{name}"
        return BadValue(f"{spelling} is {self.text(name)[:80]!r}; {remedy}")


def _parse_tensor(text: str) -> DriverTensor:
    sizes, comma, placement = text.partition(",")
    if "," in placement or (comma and not placement):
        raise BadValue("write sizes and at most a layout or strides, like 1x3x8x8,NHWC or 1x3x8x8,192x64x8x1")
    shape = _parse_sizes(sizes)
    if not placement[:1].isdigit():
        layout_of_letters(shape, placement)
        return DriverTensor(shape, placement.upper(), ())
    strides = _parse_sizes(placement)
    if len(strides) != len(shape):
        raise BadValue(f"give {len(shape)} strides, one for each size, not {len(strides)}")
    return DriverTensor(shape, "", strides)


def find_flag(command: DriverCommand, spelling: str, value: str = "") -> Flag | None:
    table = flag_table(command)
    if spelling.startswith("--"):
        wanted = normal_name(spelling[2:])
        return table.get(spelling[2:]) or next((table[n] for n in table if normal_name(n) == wanted), None)
    sharing = [flag for flag in table.values() if flag.letter and f"-{flag.letter}" == spelling]
    fitting = [flag for flag in sharing if flag.when and re.fullmatch(flag.when, value)]
    return next(iter(fitting + [flag for flag in sharing if not flag.when]), None)


def parse_driver_line(
    name: str,
    command: DriverCommand,
    words: Sequence[str],
    logged: bool = False,
    also_known: Sequence[str] = (),
) -> DriverLine:
    """Reads the words after the command's name. As in the driver, a repeated flag keeps its last value."""
    written = {}
    spellings = []
    remaining = list(reversed(words))
    while remaining:
        word = remaining.pop()
        if not word.startswith("-"):
            raise BadValue(f"{word[:80]!r} stands where a flag should; each flag takes one value")
        spelling, equals, value = word.partition("=")
        has_value = bool(equals or (remaining and not _FLAG.match(remaining[-1])))
        if has_value and not equals:
            value = remaining.pop()
        flag = find_flag(command, spelling, value)
        if flag is None:
            known = [f"--{known}" for known in flag_table(command)]
            nearest = suggestion(spelling[:80], [*known, *also_known])
            remedy = nearest if nearest.endswith("?") else f"see kernsweep miopen {name} --help"
            raise BadValue(f"{name} has no flag {spelling[:80]!r}; {remedy}")
        if not has_value:
            raise BadValue(f"{spelling} has no value; give one, or see whether the line was cut off")
        written[flag.name] = (spelling, value)
        spellings.append(spelling)
    for form in map(str.split, command.logged if logged else ()):
        if len(spellings) < len(form) and spellings == form[: len(spellings)]:
            raise BadValue(f"cut off: the logger goes on with {form[len(spellings)]}")
    return DriverLine(name, command, written, logged)
