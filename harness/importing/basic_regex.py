"""POSIX basic regular expressions, which benchdnn's `--match` takes."""

import re
from functools import lru_cache

from kernsweep.harness.base.errors import BadValue

_PIECE = re.compile(r"\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|\\.|.", re.DOTALL)
_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "digit": "0-9",
    "lower": "a-z",
    "upper": "A-Z",
    "space": r"\s",
    "xdigit": "0-9A-Fa-f",
}


@lru_cache(maxsize=64)
def compile_basic(pattern: str) -> re.Pattern[str]:
    """`+ ? | ( ) { }` stand for themselves, and a backslash makes groups and counts."""
    pieces = _PIECE.findall(pattern)
    translated: list[str] = []
    for position, piece in enumerate(pieces):
        starts = position == 0 or pieces[position - 1] == r"\("
        ends = pieces[position + 1 : position + 2] in ([], [r"\)"])
        if piece in (r"\(", r"\)", r"\{", r"\}"):
            translated.append(piece[1])
        elif piece == "*" and not starts and translated[-1] != "^":
            translated += [] if translated[-1] == "*" else ["*"]
        elif re.fullmatch(r"[.,\[]|\\[1-9]?", piece) or (piece == "^" and starts) or (piece == "$" and ends):
            translated.append(piece)
        elif piece.startswith("["):
            translated.append("[" + re.sub(r"\[:(\w+):\]|[^-^]", _member, piece[1:-1]) + "]")
        else:
            translated.append(re.escape(piece[-1]))
    try:
        return re.compile("".join(translated))
    except (re.error, OverflowError, RecursionError) as error:
        raise BadValue(f"--match is {pattern[:80]!r}, which is no regular expression: {error}") from None


def _member(match: re.Match[str]) -> str:
    if match[1] and match[1] not in _CLASSES:
        raise BadValue(f"--match has the class {match[0]}; use one of {', '.join(_CLASSES)}")
    return _CLASSES[match[1]] if match[1] else re.escape(match[0])
