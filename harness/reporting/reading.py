"""Reads a results file back into records."""

import dataclasses
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kernsweep.harness.base.decoding import text_stream
from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.model.records import FORMAT_VERSION, CaseRecord, Record, RunRecord, SummaryRecord
from kernsweep.harness.reporting.validating import Invalid, validated

MAX_LINE = 64 << 20
"""In characters: far above any record, and low enough to refuse a wrong file quickly."""

_CLASSES: dict[str, type[Record]] = {kind.type: kind for kind in (RunRecord, CaseRecord, SummaryRecord)}
_REQUIRED = {
    name: {
        field.name
        for field in dataclasses.fields(kind)
        if field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING
    }
    for name, kind in _CLASSES.items()
}
_REMEDY = "results are what `kernsweep run --jsonl FILE` writes"
_DECODER = json.JSONDecoder(parse_constant={"NaN": "nan", "Infinity": "inf", "-Infinity": "-inf"}.get)


def read_records(path: str | Path) -> Iterator[Record]:
    """Unknown fields and record types are passed over, and so is a last line that a killed run left torn."""
    started = False
    for number, line in enumerate(_lines(path), 1):
        if len(line) > MAX_LINE:
            raise UsageError(f"{path}:{number}: the line is longer than {MAX_LINE >> 20} MiB; {_REMEDY}")
        # Files joined with `cat` can have a byte order mark on any line.
        text = line.lstrip("\ufeff").strip()
        if not text:
            continue
        try:
            record = _record(_DECODER.decode(text))
        except Invalid as error:
            raise UsageError(f"{path}:{number}: {error}") from None
        except (ValueError, RecursionError):
            if not line.endswith("\n") and _is_torn(text, started):
                return
            remedy = "mend or remove this line" if started else _REMEDY
            raise UsageError(f"{path}:{number}: {text[:40]!r} is not a whole JSON record; {remedy}") from None
        if record is None:
            continue
        if not started and not isinstance(record, RunRecord):
            raise UsageError(
                f"{path}:{number}: a {record.type} record comes before any run record; {_REMEDY}"
            )
        started = True
        yield record


def _is_torn(text: str, started: bool) -> bool:
    opening = '{"type": "run"'
    return started or text[: len(opening)] == opening[: len(text)]


def _lines(path: str | Path) -> Iterator[str]:
    try:
        with open(path, "rb") as raw, text_stream(raw) as file:
            while line := file.readline(MAX_LINE + 1):
                yield line
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}; {_REMEDY}") from None


def _record(fields: Any) -> Record | None:
    name = fields.get("type") if isinstance(fields, dict) else None
    if not isinstance(name, str):
        raise Invalid(f'this is not a record, as it has no "type"; {_REMEDY}')
    if name not in _CLASSES:
        return None
    if name == "run" and isinstance(version := fields.get("format"), int) and version > FORMAT_VERSION:
        raise Invalid(
            f"these results are in format {version}, and this kernsweep reads up to {FORMAT_VERSION}; "
            "upgrade kernsweep"
        )
    known = validated(name, fields)
    if missing := _REQUIRED[name] - known.keys():
        raise Invalid(f"the {name} record has no {', '.join(sorted(missing))}; mend or remove this line")
    return _CLASSES[name](**known)
