"""Reads a file to import as a stream, however it was saved, in bounded memory."""

import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from kernsweep.harness.base.decoding import text_stream
from kernsweep.harness.base.errors import UsageError

HEAD_BYTES = 2**16
LONGEST_PIECE = 2**20

_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# What mail and word processors make of a pasted command.
_PLAIN = str.maketrans(
    dict.fromkeys("\xa0\u202f", " ")
    | dict.fromkeys("\u2010\u2011\u2013\u2212", "-")
    | dict.fromkeys("\u2014", "--")
    | dict.fromkeys("\u201c\u201d", '"')
    | dict.fromkeys("\u2018\u2019", "'")
    | dict.fromkeys("\ufeff\u200b", "")
)


def plain(text: str) -> str:
    """The text without colours and typography."""
    if "\x1b" in text:
        text = _TERMINAL_CODES.sub("", text)
    return text if text.isascii() else text.translate(_PLAIN)


class _Rewound(io.RawIOBase):
    """A stream with the bytes that were read from it put back, since a pipe cannot seek."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or self._rest.readinto(buffer)


class Source:
    def __init__(self, path: str, stream: Any) -> None:
        self.path = path
        self.head: bytes = stream.read(HEAD_BYTES)
        while self.head.startswith(bytes(4)):  # The hole in a log that was rotated while it was open.
            self.head = self.head.lstrip(b"\0") + stream.read(HEAD_BYTES)
        self.stream = io.BufferedReader(_Rewound(self.head, stream), HEAD_BYTES)
        self.head_text = plain(text_stream(io.BufferedReader(io.BytesIO(self.head)), "").read())

    def lines(self) -> Iterator[tuple[int, str, bool]]:
        """Each line's number, its text, and whether that is its end: a very long line comes in pieces."""
        # A lone carriage return is a progress bar's and starts no line, unless the file has nothing else.
        end = "\r" if "\r" in self.head_text and "\n" not in self.head_text else "\n"
        file = text_stream(self.stream, "" if end == "\r" else end)
        number = 1
        while text := file.readline(LONGEST_PIECE):
            ends = len(text) < LONGEST_PIECE or text[-1] == end
            # PowerShell appends UTF-16 to a file of any encoding.
            yield number, text.replace("\0", "") if "\0" in text else text, ends
            number += ends


@contextmanager
def open_source(path: str) -> Iterator[Source]:
    """`-` is standard input. A gzip file is unpacked on the way."""
    try:
        with ExitStack() as stack:
            source = Source(path, sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb")))
            if source.head.startswith(b"\x1f\x8b"):
                source = Source(path, stack.enter_context(gzip.open(source.stream)))
            yield source
    except (OSError, EOFError, zlib.error) as error:
        raise UsageError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from None
