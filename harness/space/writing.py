"""Writes rows as a `cases:` dataset, or adds them to one, and never leaves half a file."""

import os
import re
import shutil
from collections.abc import Collection, Sequence
from pathlib import Path

import yaml

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.model.axes import Value, format_value
from kernsweep.harness.model.case import make_case
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.registry import is_shipped, op_target
from kernsweep.harness.model.settings import Selection
from kernsweep.harness.space.dataset import FORMAT_VERSION, Dataset, Row, read_dataset
from kernsweep.harness.space.nodes import ListNode, MapNode, Node
from kernsweep.harness.space.space import Space
from kernsweep.harness.space.text_files import MAX_BYTES, read_text_file
from kernsweep.harness.space.yaml_nodes import LINE_BREAK, parse_yaml

_BLANK = "\ufeff \t\r\n"
_MOST_COMPARED = 20_000
_PLAIN_NAME = re.compile(r"[A-Za-z_/][\w./-]*", re.ASCII)
_NOT_TEXT_TO_YAML = frozenset(("null", "true", "false", "yes", "no", "on", "off", "y", "n"))


def write_cases(path: str | Path, op: Op, rows: Sequence[Row], description: str | None = None) -> None:
    """Replaces `path` with a dataset of these rows."""
    if not rows:
        raise UsageError(f"{path}: not written, as there is no {op.name} case to put in it")
    lines = [f"version: {FORMAT_VERSION}", f"op: {_op_text(op, path)}"]
    lines += [f"description: {_quoted(description)}"] if description else []
    lines += ["cases:", *(f"  - {_row_text(op, row)}" for row in rows), ""]
    _replace_file(path, "\n".join(lines).encode())


def _op_text(op: Op, dataset: str | Path) -> str:
    return (
        _quoted(os.path.relpath(op._file, os.path.dirname(os.path.abspath(dataset))) + op._member)
        if op._file
        else op_target(op)
    )


def append_cases(path: str | Path, op: Op, rows: Sequence[Row]) -> int:
    """Adds the rows whose case is not among the file's rows yet, and says how many. Makes a missing file."""
    text, encoding = read_text_file(path) if os.path.exists(path) else ("", "utf-8")
    is_blank = not text.strip(_BLANK)
    before = Dataset(op, str(path)) if is_blank else _appendable(path, op, text)
    # A row that sets every axis of the file is crossed with none, and so is just the one case.
    closing = {name: op.defaults[name] for name in before.axes}
    fresh = [Row({**closing, **row.values}, row.name) for row in _new_rows(before, rows)]
    if fresh and is_blank:
        write_cases(path, op, fresh)
    elif fresh:
        extended = _with_rows(text, str(path), [_row_text(op, row, closing) for row in fresh])
        try:
            after = read_dataset(parse_yaml(extended, str(path)), str(path)).rows
        except UsageError:
            after = ()
        count = len(before.rows)
        if list(after[:count]) != list(before.rows) or _ids(op, after[count:]) != _ids(op, fresh):
            raise UsageError(f"{path}: rows cannot be added to `cases` as it is written; name another file")
        _replace_file(path, extended.encode(encoding))
    return len(fresh)


def check_appendable(path: str | Path, op: Op) -> None:
    """Raises now what `append_cases` would raise of this file after a long search."""
    if not os.path.exists(path):
        if not Path(path).absolute().parent.is_dir():
            raise UsageError(f"{path}: cannot be written, as its folder does not exist")
    elif (text := read_text_file(path).text).strip(_BLANK):
        _appendable(path, op, text)


def _appendable(path: str | Path, op: Op, text: str) -> Dataset:
    root = parse_yaml(text, str(path))
    if isinstance(root, MapNode):
        # A file that waits for its first row is no dataset yet, but is fine to add to.
        root.pairs = [pair for pair in root.pairs if pair != _cases_entry(root) or not _is_empty(pair[1])]
    dataset = read_dataset(root, str(path))
    if dataset.op.name != op.name:
        raise UsageError(f"{path}: this is a dataset of {dataset.op.name}, not {op.name}; name another file")
    if is_shipped(dataset.op.package) != is_shipped(op.package):
        raise UsageError(f"{path}: this is a dataset of another op named {op.name}; name another file")
    if dataset.axes and not dataset.rows:
        raise UsageError(
            f"{path}: it has `axes` and no `cases`, so a row would replace its cases; name another file"
        )
    return dataset


def _cases_entry(root: Node) -> tuple[Node, Node] | None:
    return root.entries("the dataset").get("cases")


def _is_empty(node: Node) -> bool:
    return node.is_null or (isinstance(node, ListNode) and not node.items)


def _ids(op: Op, rows: Sequence[Row]) -> list[str]:
    return [make_case(op, row.values).id for row in rows]


def _new_rows(dataset: Dataset, rows: Sequence[Row]) -> list[Row]:
    op = dataset.op
    needed = {*dataset.axes, *(axis.name for axis in op.axes if axis.required)}
    seen = set(_ids(op, [row for row in dataset.rows if needed <= row.values.keys()]))
    if dataset.axes:
        crossed = Space(dataset, Selection(limit=0))
        seen.update(crossed.case(index).id for index in range(min(crossed.size, _MOST_COMPARED)))
    fresh = []
    for identity, row in zip(_ids(op, rows), rows, strict=True):
        if identity not in seen:
            seen.add(identity)
            fresh.append(row)
    return fresh


def _with_rows(text: str, file: str, rows: list[str]) -> str:
    """`text` with the rows at the end of its `cases`, in its own indentation and line ends."""
    newline = "\r\n" if "\r\n" in text else "\n"
    root = parse_yaml(text, file)
    entry = _cases_entry(root)
    starts = [len(text) - len(text.lstrip("\ufeff")), *(found.end() for found in LINE_BREAK.finditer(text))]
    cases = entry[1] if entry else None
    if isinstance(cases, ListNode) and cases.flow:
        close = starts[cases.end[0] - 1] + cases.end[1] - 1
        comma = "," if cases.items and not text[:close].rstrip().endswith(",") else ""
        added = ",".join(f"{newline}    {row}" for row in rows)
        return text[:close] + comma + added + text[close:]
    indent = " " * (root.column + 1)
    last_line = len(starts)
    if entry:
        later = [key.line for key, _ in root.entries("the dataset").values() if key.line > entry[0].line]
        last_line = min(later, default=last_line + 1) - 1
    lines = [text[start:end] for start, end in zip(starts, [*starts[1:], len(text)], strict=True)]
    while not lines[last_line - 1].strip() or lines[last_line - 1].startswith(("#", "...", "---")):
        last_line -= 1
    if entry and isinstance(cases, ListNode):
        dashes = (re.match(r"( *)-\s", line) for line in lines[entry[0].line : last_line])
        indent = next((dash[1] for dash in dashes if dash), indent)
    head = text[: starts[0]] + "".join(lines[:last_line])
    head += "" if head.endswith(("\n", "\r")) else newline
    head += "" if entry else f"{indent[2:]}cases:{newline}"
    return head + "".join(f"{indent}- {row}{newline}" for row in rows) + "".join(lines[last_line:])


def _row_text(op: Op, row: Row, always: Collection[str] = ()) -> str:
    given = [
        (name, row.values[name]) for name in op.defaults if name in always or row.values.get(name) is not None
    ]
    pairs = [f"name: {_quoted(row.name)}"] if row.name else []
    return "{" + ", ".join([*pairs, *(f"{name}: {_value_text(value)}" for name, value in given)]) + "}"


def _value_text(value: Value) -> str:
    if isinstance(value, str):
        return _quoted(value)
    # Other YAML readers take 0x1 for a hexadecimal number.
    return f'"{format_value(value)}"' if format_value(value).startswith("0x") else format_value(value)


def _quoted(text: str) -> str:
    if _PLAIN_NAME.fullmatch(text) and text.lower() not in _NOT_TEXT_TO_YAML:
        return text
    encodable = text.encode(errors="replace").decode()
    return yaml.safe_dump(encodable, default_style='"', width=2**30, allow_unicode=True).rstrip("\n")


def _replace_file(path: str | Path, data: bytes) -> None:
    if len(data) > MAX_BYTES:
        raise UsageError(f"{path}: not written, as it would pass the size limit of {MAX_BYTES >> 20} MiB")
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name[:100]}.{os.getpid()}.tmp")
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            Path(path).write_bytes(data)  # A pipe or a device is written to, never replaced.
            return
        try:
            with open(draft, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"{path}: cannot be written: {error.strerror}") from None
