"""Splits a command into words as a shell would, but runs and expands nothing."""

import re

from kernsweep.harness.base.errors import BadValue
from kernsweep.harness.importing.mappings import LeftOut

_END = re.compile(r"\s*(?:$|[;|&)#]|\d?[<>])")
_WORD = re.compile(r"""\s*((?:"[^"]*"|'[^']*'|[^\s"';|&<>)])+)""")
_QUOTED = re.compile(r""""([^"]*)"|'([^']*)'""")
# `-$` alone is a flag of the driver's, and no shell expands it.
_EXPANSION = re.compile(r"(?<!-)\$|\$[^\"']|`|%\w+%|%%?\w$")


def split_words(text: str) -> list[str]:
    """The words up to the end of the first command: a pipe, a redirection, `;`, `&` or a comment."""
    words, at = [], 0
    while not _END.match(text, at):
        word = _WORD.match(text, at)
        if not word:
            raise BadValue("a quote is not closed; see whether the line was cut off")
        if _EXPANSION.search(word[1]):
            raise LeftOut("a shell variable or substitution, which is never expanded")
        words.append(_QUOTED.sub(lambda quoted: quoted[1] or quoted[2] or "", word[1]))
        at = word.end()
    return words
