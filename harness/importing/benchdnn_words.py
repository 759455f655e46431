"""The words of a benchdnn batch file, with the files that it includes in their places."""

import os
import re
from collections.abc import Iterator

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.importing.sources import LONGEST_PIECE, Source, open_source, plain

MAX_DEPTH = 64
MAX_INCLUDES = 20_000

_SHAPES = r"\d+(?:x\d+)+:\d+x\d"
_DESCRIPTOR = re.compile(rf"(?:(?:mb|g|[io]c|[iokspd][dhw])\d+_?){{2}}|{_SHAPES}")
_OPTION = re.compile(r"--(?:reset$|(?:batch|dir|dt|tag|alg|mb|match)=)")
# In benchdnn's own output, or in a script that runs it, the arguments follow one of these.
_COMMAND = re.compile(r"(?:__REPRO:|\bbenchdnn(?:\.exe)?)\s+(?=--)")

NEW_COMMAND = "\n"
"""Comes before each command of such a file, since no option carries over."""


def looks_like_benchdnn(text: str) -> bool:
    lines = _uncommented(text)
    if any(map(_COMMAND.search, lines)):
        return True
    telling = any(_DESCRIPTOR.match(word) or _OPTION.match(word) for line in lines for word in line.split())
    alike = sum(bool(re.match(rf"--[a-z]|(?:mb|g|[io]c|[iokspd][dhw])\d|{_SHAPES}", line)) for line in lines)
    return telling and 3 * alike >= len(lines)


def _uncommented(text: str) -> list[str]:
    lines = (re.sub(r"(?:^|\s)#.*", "", line).strip() for line in text.splitlines())
    return [line for line in lines if line]


class BatchWords:
    """Yields each word with its place."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._folders: dict[str, None] = {}
        self._includes = 0

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return self._expand(self._source, [])

    def _expand(self, source: Source, outer: list[str]) -> Iterator[tuple[str, str]]:
        chain = [*outer, os.path.realpath(source.path)]
        self._folders[os.path.dirname(source.path)] = None
        for word, place in _words(source):
            if not word.startswith("--batch="):
                yield word, place
                continue
            path = self._find(word.removeprefix("--batch="), source, place)
            self._includes += 1
            if os.path.realpath(path) in chain:
                cycle = " -> ".join(map(os.path.basename, [*chain, path]))
                raise UsageError(f"{place}: --batch makes a cycle ({cycle}); remove one of these includes")
            if len(chain) >= MAX_DEPTH or self._includes > MAX_INCLUDES:
                limits = f"{MAX_DEPTH} levels and {MAX_INCLUDES} includes"
                raise UsageError(f"{place}: --batch is past the limits of {limits}; import fewer at once")
            with open_source(path) as included:
                yield from self._expand(included, chain)

    def _find(self, name: str, source: Source, place: str) -> str:
        # benchdnn tries the working folder first, but is never run from one that holds other batch files.
        folders = dict.fromkeys([os.path.dirname(source.path), "", *self._folders])
        for path in (os.path.join(folder, name) for folder in folders):
            if os.path.isfile(path):
                return path
        tried = ", ".join(folder or "." for folder in folders)
        raise UsageError(f"{place}: --batch names {name[:200]!r}, which is no file in {tried}; put it there")


def _words(source: Source) -> Iterator[tuple[str, str]]:
    file = os.path.basename(source.path)
    has_commands = any(map(_COMMAND.search, _uncommented(source.head_text)))
    joined, start, continued = "", 0, False
    for number, text, ends in source.lines():
        if not ends:
            raise UsageError(f"{file}:{number}: the line is past the limit of {LONGEST_PIECE} characters")
        words = re.split(r"(?:^|\s)#", plain(text), maxsplit=1)[0].split()
        if has_commands:
            command = _COMMAND.search(line := " ".join(words))
            if not command and not continued:
                continue
            if command:
                yield NEW_COMMAND, ""
            continued = line.endswith("\\")
            arguments = line[command.end() if command else 0 :].removesuffix("\\")
            words = re.split(r"\s\d?[|>;&]", arguments, maxsplit=1)[0].split()
        for position, word in enumerate(words):
            start = start if joined else number
            joined += word.removesuffix("\\")
            if not word.endswith("\\") and words[position + 1 : position + 2] != ["\\"]:
                yield joined, f"{file}:{start}"
                joined = ""
    if joined:
        yield joined + "\\", f"{file}:{start}"
