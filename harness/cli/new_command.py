"""`kernsweep new`."""

import keyword
import shlex
from collections.abc import Sequence
from pathlib import Path

from kernsweep.harness.base.errors import ExitStatus, UsageError
from kernsweep.harness.implementations.starters import function_starter, kernel_starter
from kernsweep.harness.model.declaration import ARRAY_KINDS
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.registry import find_op, op_target, shipped_datasets
from kernsweep.harness.options.parser import Parser
from kernsweep.harness.reporting.text import for_log
from kernsweep.harness.space.dataset import load_dataset


def main(arguments: Sequence[str]) -> int:
    parser = Parser("new", "Writes a commented file that runs as it is, for your kernel to go into.")
    parser.add_argument("name", nargs="?", metavar="OP", help="an op; with --function, your function's name")
    parser.add_argument("--arrays", choices=ARRAY_KINDS, default="torch", help="(default: torch)")
    parser.add_argument("--function", action="store_true", help="test against a plain PyTorch function")
    parser.add_argument("-o", "--output", metavar="FILE", help="(default: my_OP.py)")
    asked = parser.parse(arguments)
    if asked.function:
        name = asked.name or "fusion"
        if not (name.isidentifier() and name.isascii()) or keyword.iskeyword(name) or name in ("ks", "torch"):
            raise UsageError(f"{name!r} cannot name a function; use a word such as add_rms")
        if asked.arrays != "torch":
            raise UsageError("--function writes PyTorch; leave out --arrays")
        path = _path(asked.output, name)
        text, words = function_starter(name), [path, "--all"]
    elif asked.name:
        op = find_op(asked.name)
        path, edges = _path(asked.output, op.name), f"{op.name}-edges"
        text = _starter(op, asked.arrays)
        has_edges = edges in shipped_datasets() and load_dataset(edges).op.package == op.package
        words = [edges if has_edges else op_target(op), "--all", "--impl", path]
    else:
        raise UsageError(
            "give an op, as in `kernsweep new softmax`, or --function; `kernsweep list` has the ops"
        )
    try:
        with open(path, "x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}; name another file with -o") from None
    print(for_log([f"wrote {path}. To run it:", f"  kernsweep run {shlex.join(words)}"]))
    return ExitStatus.PASSED


def _starter(op: Op, arrays: str) -> str:
    if op.bound_method:
        from kernsweep.harness.functions.op import FunctionOp
        from kernsweep.harness.functions.starting import can_be_imported, starter

        if isinstance(op, FunctionOp) and can_be_imported(op):
            return starter(op, arrays)
    return kernel_starter(op, arrays)


def _path(given: str | None, name: str) -> str:
    if given and Path(given).suffix != ".py":
        raise UsageError(f"-o {given}: use a name that ends in .py")
    return f"./{given}" if given and given.startswith("-") else given or f"my_{name}.py"
