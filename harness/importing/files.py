"""Recognises a file's format by its content, and imports it."""

import os
import re
from collections.abc import Mapping

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.importing.benchdnn_files import read_batch
from kernsweep.harness.importing.benchdnn_words import looks_like_benchdnn
from kernsweep.harness.importing.findings import Findings
from kernsweep.harness.importing.miopen_logs import holds_commands, read_log
from kernsweep.harness.importing.onednn_logs import holds_verbose_lines, read_verbose
from kernsweep.harness.importing.sources import Source, open_source
from kernsweep.harness.model.registry import find_op
from kernsweep.harness.space.dataset import Dataset, dataset_from_rows

FORMATS = ("miopen", "hipblaslt", "benchdnn", "onednn", "onnx")

_DATASET_KEY = re.compile(r"""(?:^\s*|[{,]\s*)["']?(?:op|axes|cases)["']?\s*:""", re.IGNORECASE)
_DATASET_SUFFIXES = (".yaml", ".yml", ".json")
# A model starts with its first field, the version of the format: a tag, then a small number.
_ONNX_START = re.compile(rb"\x08[\x01-\x1f][\x12\x1a\x22\x28\x32\x3a\x42]")


def is_importable(path: str | os.PathLike[str]) -> bool:
    """Whether `path` is a file that is not a dataset."""
    name = os.fspath(path)
    if not os.path.isfile(name):
        return False
    with open_source(name) as source:
        return _format_of(source) != "dataset"


def import_dataset(
    path: str | os.PathLike[str],
    op: str | None = None,
    batch: int | None = None,
    dims: Mapping[str, int] | None = None,
) -> tuple[Dataset, list[str]]:
    """The cases of `op`, or of the first op that has any, and the lines that account for the whole file."""
    wanted = find_op(op) if op else None
    findings = read_file(os.fspath(path), batch=batch, dims=dims)
    chosen = findings.ops(wanted)[0]
    return dataset_from_rows(chosen, os.fspath(path), findings.rows(chosen)), findings.report([chosen])


def read_file(
    path: str, format: str | None = None, batch: int | None = None, dims: Mapping[str, int] | None = None
) -> Findings:
    with open_source(path) as source:
        kind = format or _format_of(source)
        if kind == "onnx":
            from kernsweep.harness.importing.onnx_models import read_model

            return read_model(source, batch, dims or {})
        if batch is not None or dims:
            raise UsageError(
                f"{path} is no ONNX model, so it has no dynamic size for --batch or --dim to set"
            )
        findings = {"benchdnn": read_batch, "onednn": read_verbose}.get(kind, read_log)(source)
    if not findings.total:
        findings.notes.append(
            "if this is a dataset, `kernsweep run` takes it as it is"
            if kind == "dataset"
            else "it should hold MIOpenDriver, test_driver or hipblaslt-bench commands, benchdnn problems, "
            "oneDNN's verbose lines or an ONNX model; if those start late in the file, give "
            "`kernsweep import` its --format"
        )
    return findings


def _format_of(source: Source) -> str:
    text, name = source.head_text, source.path.lower()
    if _ONNX_START.match(source.head):
        return "onnx"
    has_dataset_name = name.endswith(_DATASET_SUFFIXES)
    # A dataset may quote commands, and a log may print settings; only a dataset starts with a key.
    lines = [line for line in text.splitlines() if not re.match(r"\s*(?:$|#|%|---)", line)]
    starts_with_key = bool(lines and re.match(r"""\s*(?:{|["']?[\w.-]+["']?\s*:(?:\s|$))""", lines[0]))
    if (starts_with_key or has_dataset_name) and any(map(_DATASET_KEY.search, lines)):
        return "dataset"
    if holds_commands(text):
        return "miopen"
    if looks_like_benchdnn(text):
        return "benchdnn"
    if holds_verbose_lines(text):
        return "onednn"
    # A log may run for long before its first command.
    return "dataset" if has_dataset_name else "onnx" if name.endswith(".onnx") else "miopen"
