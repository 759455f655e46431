"""Records as JSON Lines."""

import contextlib
import json
import math
import mmap
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kernsweep.harness.model.records import Record, to_json
from kernsweep.harness.reporting.destination import Destination
from kernsweep.harness.reporting.text import CI_COMMAND

_ENCODER = json.JSONEncoder(allow_nan=False, check_circular=False)


class JsonLinesFile:
    def __init__(self, path: str | Path, append: bool = False) -> None:
        self._destination = Destination(path, append)
        if append and str(path) != "-" and os.path.isfile(path):
            with self._destination.explained():
                _mend_last_line(path)

    def write(self, record: Record) -> None:
        self._destination.put(strict_json(to_json(record)).encode() + b"\n")

    def close(self) -> None:
        self._destination.close()


def strict_json(value: Any) -> str:
    """JSON in ASCII, with NaN and the infinities as the strings "nan", "inf" and "-inf"."""
    try:
        text = _ENCODER.encode(value)
    except (ValueError, TypeError):
        text = _ENCODER.encode(_plain(value))
    # Standard output may be a CI's log. The escape reads back as the same string.
    return re.sub(CI_COMMAND, r"\\u0023", text)


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _mend_last_line(path: str | Path) -> None:
    """Cuts off a record that a killed run left half written, and ends any other last line."""
    with open(path, "r+b") as file:
        if not os.path.getsize(path):
            return
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            start = content.rfind(b"\n") + 1
            tail = content[start:]
        torn = tail.startswith((b"{", b"\0"))
        with contextlib.suppress(ValueError):
            json.loads(tail)
            torn = False
        if torn:
            file.truncate(start)
        elif tail:
            file.seek(0, os.SEEK_END)
            file.write(b"\n")
