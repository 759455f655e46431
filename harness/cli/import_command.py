"""`kernsweep import`: a log, a batch file or a model becomes a dataset."""

import os
import shlex
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from kernsweep.harness.base.errors import ExitStatus, UsageError
from kernsweep.harness.importing.files import FORMATS, read_file
from kernsweep.harness.importing.findings import comes_late
from kernsweep.harness.importing.sources import open_source
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.registry import find_op
from kernsweep.harness.model.settings import Importing
from kernsweep.harness.options.parser import Parser
from kernsweep.harness.options.reading import Reader
from kernsweep.harness.options.run_flags import add_import_flags
from kernsweep.harness.reporting.console import put_lines
from kernsweep.harness.reporting.destination import Destination
from kernsweep.harness.reporting.text import counted
from kernsweep.harness.space.writing import write_cases

_DESCRIPTION = "Imported from"


def main(arguments: Sequence[str]) -> int:
    options = _parser().parse(arguments)
    importing = Importing(**Reader().values(options.given))
    wanted = find_op(importing.op) if importing.op else None
    if options.output:
        _check_output(options.file, options.output)
    findings = read_file(options.file, options.format, importing.batch, importing.sizes())
    ops = findings.ops(wanted)
    if options.output == "-":
        put_lines(sys.stderr, findings.report(ops[:1]))
        with tempfile.TemporaryDirectory() as folder:
            write_cases(draft := Path(folder, "cases.yaml"), ops[0], findings.rows(ops[0]))
            Destination("-").put(draft.read_bytes())
        return ExitStatus.PASSED
    if not options.output:
        put_lines(sys.stdout, [*findings.report(ops), "nothing was written; -o OUT.yaml writes the dataset"])
        return ExitStatus.PASSED
    paths, obstacles = {ops[0]: options.output}, []
    for op in ops[1:]:
        try:
            paths[op] = _path_beside(options.output, op)
        except UsageError as error:
            if not comes_late(op):
                raise
            obstacles.append(str(error))
    lines = findings.report(list(paths)) + obstacles
    for op, path in paths.items():
        rows = findings.rows(op)
        write_cases(path, op, rows, f"{_DESCRIPTION} {os.path.basename(options.file)} ({findings.format})")
        written = f"wrote {counted(len(rows), 'case')} of {op.name} to {path}"
        lines.append(f"{written}; run: kernsweep run {shlex.quote(path)} --all")
    put_lines(sys.stdout, lines)
    return ExitStatus.PASSED


def _parser() -> Parser:
    parser = Parser("import", "Turn a log, a script, a benchdnn file or an ONNX model into a dataset.")
    parser.add_argument("file", metavar="FILE", help="- is standard input")
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT.yaml",
        help="a dataset has one op, so further ops go to OUT-OP.yaml; - is standard output",
    )
    add_import_flags(parser)
    parser.add_argument("--format", choices=FORMATS, type=str.lower, help="(default: by the content)")
    return parser


def _check_output(source: str, output: str) -> None:
    if os.path.isfile(output) and os.path.isfile(source) and os.path.samefile(source, output):
        raise UsageError(f"-o names {output}, the file to import; name another file")
    if not os.path.isdir(os.path.dirname(output) or "."):
        raise UsageError(f"{output}: cannot be written, as its folder does not exist")


def _path_beside(output: str, op: Op) -> str:
    """The user did not name this file, so it replaces only what an import wrote."""
    if os.path.exists(output) and not os.path.isfile(output):
        raise UsageError(f"{output} is no file, and can take one op's cases alone; choose the op with --op")
    stem, suffix = os.path.splitext(output)
    path = f"{stem}-{op.name}{suffix}"
    if os.path.exists(path):
        with open_source(path) as existing:
            if f'\ndescription: "{_DESCRIPTION} ' not in existing.head_text:
                raise UsageError(
                    f"{path} is in the way of {op.name}'s cases; move it, or give --op or another -o"
                )
    return path
