"""Reads a text file however an editor saved it."""

from pathlib import Path
from typing import NamedTuple

from kernsweep.harness.base.decoding import text_stream
from kernsweep.harness.base.errors import UsageError

MAX_BYTES = 32 * 2**20


class TextFile(NamedTuple):
    text: str
    """With its line ends as saved."""
    encoding: str


def read_text_file(path: str | Path) -> TextFile:
    try:
        with open(path, "rb") as file, text_stream(file, newline="") as reader:
            text = reader.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{path}: cannot be read: {error.strerror}") from None
    if len(text) > MAX_BYTES:
        raise UsageError(f"{path}: the file is larger than the size limit of {MAX_BYTES >> 20} MiB; split it")
    return TextFile(text, reader.encoding)
