"""Bytes to text, by one rule for every file that is read."""

import codecs
import io
import json
from typing import Any

_STRAY_BYTES = "kernsweep-windows-1252"
codecs.register_error(
    _STRAY_BYTES,
    lambda error: (error.object[error.start : error.end].decode("cp1252", "replace"), error.end),  # type: ignore
)


def text_stream(stream: Any, newline: str | None = None) -> io.TextIOWrapper:
    """UTF-8, UTF-16 or UTF-32, told apart as JSON and YAML prescribe. Any other byte is Windows-1252."""
    return io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)), _STRAY_BYTES, newline)
