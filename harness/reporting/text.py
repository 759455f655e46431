"""Users' text and our numbers, made fit to show in any format."""

import re
import shlex
from collections.abc import Iterable, Iterator
from typing import Any

# What a terminal would obey or XML refuses: controls, direction overrides, surrogates and non-characters.
_UNSAFE = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff"
_UNSAFE_IN_BLOCK = re.compile(f"[{_UNSAFE}]")
# GitHub's runner obeys `##[` anywhere in a line, as Azure's does `##vso[` and TeamCity's `##teamcity[`, and
# `::` after any white space. Its search may pass over characters that have no width.
_UNSEEN = "[^ -~]*"
CI_COMMAND = f"#(?={_UNSEEN}#{_UNSEEN}(?:vso|teamcity)?\\[)"
_LEADING_CI_COMMAND = re.compile(f"^([^!-~]*):(?={_UNSEEN}:)")
_UNSAFE_IN_LINE = re.compile(f"[\t\n{_UNSAFE}]|{CI_COMMAND}")


def _spell(match: re.Match[str]) -> str:
    return r"\x23" if match[0] == "#" else ascii(match[0])[1:-1]


def one_line(text: str) -> str:
    """The text with line ends, control characters and a CI's commands spelled out, as `\\n` and `\\x1b`."""
    return _UNSAFE_IN_LINE.sub(_spell, text)


def block(text: str) -> str:
    """The text with control characters spelled out, but for line ends and tabs."""
    return _UNSAFE_IN_BLOCK.sub(_spell, text.replace("\r\n", "\n"))


def marked(texts: Iterable[str]) -> Iterator[str]:
    """The lines of each text, the later ones after `| `, so that none can pass for a line of ours."""
    for text in texts:
        first, *later = block(text).rstrip("\n").split("\n")
        indent = " " * (len(first) - len(first.lstrip(" ")))
        yield first
        yield from (f"{indent}| {line}" for line in later)


def for_log(texts: Iterable[str]) -> str:
    """The `marked` lines, with nothing in them that a terminal or a CI would obey."""
    lines = (one_line(line.expandtabs()) for line in marked(texts))
    return "\n".join(_LEADING_CI_COMMAND.sub(r"\1\\x3a", line) for line in lines)


def shell_line(command: str) -> str:
    """A command that is safe to show and still runs: words that need spelling out get `$'...'` quotes."""
    if not _UNSAFE_IN_LINE.search(command):
        return command
    try:
        return " ".join(map(_quote, shlex.split(command)))
    except ValueError:
        return one_line(command)


def _quote(word: str) -> str:
    if not _UNSAFE_IN_LINE.search(word):
        return shlex.quote(word)
    data = word.encode(errors="surrogateescape")
    return "$'" + "".join(chr(b) if 32 <= b < 127 and b not in b"'\\#" else f"\\{b:03o}" for b in data) + "'"


def is_web_link(text: str) -> bool:
    """Only these become links: a `javascript:` one would run."""
    return text.lower().startswith(("https://", "http://")) and not _UNSAFE_IN_LINE.search(text)


def number(value: Any, digits: int = 3) -> str:
    return f"{value:.{digits}g}" if isinstance(value, float) else str(value)


def axis_value(value: Any) -> str:
    """A config's value as the command line writes it: `3x2`, `true`."""
    if isinstance(value, list | tuple):
        return "x".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"
