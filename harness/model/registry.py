"""Finds ops and shipped datasets: in this package, in others that register them, and in plain files."""

import copy
import importlib
import os
import pkgutil
import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from kernsweep import harness
from kernsweep.harness.base.errors import BadOp, UsageError, describe, suggestion
from kernsweep.harness.base.python_files import import_file
from kernsweep.harness.model.axes import normal_name
from kernsweep.harness.model.op import MakesAnOp, Op
from kernsweep.harness.model.op_checks import checked_op

_PACKAGE_ROOT = Path(harness.__file__).absolute().parent.parent
_SHIPPED = "kernsweep.ops."
TASK = "\0task "
"""Begins the name by which workers find the op that `grade` makes of a task. No file's name can."""
# The ops of the first release. Users may have taken the name of any later one, and theirs then wins.
_RESERVED = ("activation", "batchnorm", "convolution", "layernorm", "pooling", "reduce", "softmax")


@cache
def entry_points(group: str) -> dict[str, Any]:
    from importlib import metadata

    return {point.name: point for point in metadata.entry_points(group=f"kernsweep.{group}")}


@cache
def _built_in_ops() -> tuple[str, ...]:
    found = pkgutil.iter_modules([str(_PACKAGE_ROOT / "ops")])
    return tuple(module.name for module in found if module.ispkg and not module.name.startswith("_"))


def op_names() -> list[str]:
    return sorted({*(name for name in _built_in_ops() if not _registered(name)), *entry_points("ops")})


def is_op_name(name: str) -> bool:
    return normal_name(name) in map(normal_name, op_names()) or name in map(shipped_name, _built_in_ops())


def shipped_name(name: str) -> str:
    """Names a shipped op even where an installed package has taken its short name."""
    return _SHIPPED + name


def is_shipped(package: str) -> bool:
    return package.startswith(_SHIPPED)


def _registered(name: str) -> Any:
    """The entry point that this name stands for, if any."""
    if normal_name(name) in _RESERVED:
        return None
    points = entry_points("ops").items()
    return next((point for word, point in points if normal_name(word) == normal_name(name)), None)


def find_op(name: str) -> Op:
    """The op of this name or in this Python file, or a UsageError with a suggestion."""
    if name.startswith(TASK):
        return importlib.import_module("kernsweep.harness.grading.op").task_op(name)
    return _op_in_file(name) if is_op_file(name) else _named_op(name)


def is_op_file(name: str) -> bool:
    """FILE.py, or FILE.py:NAME for one of several."""
    return name.endswith(".py") or name.rpartition(":")[0].endswith(".py")


def op_target(op: Op) -> str:
    """What `find_op` and `kernsweep run` take for it."""
    if op._target or op._file:
        return op._target or f"{op._file}{op._member}"
    return shipped_name(op.name) if is_shipped(op.package) and _registered(op.name) else op.name


@cache
def _named_op(name: str) -> Op:
    op = checked_op(find_definition(name), name)
    if point := _registered(name):
        if normal_name(op.name) != normal_name(name):
            raise BadOp(f"the op registered as {name} calls itself {op.name}; use one name")
        op._home = sys.modules[point.module].__file__
    return op


def find_definition(name: str) -> Any:
    """The `OP` of this name, unchecked. A function is not made into an op, which would load PyTorch."""
    if point := _registered(name):
        try:
            loaded = point.load()
        except Exception as error:
            raise BadOp(f"the op {name} ({point.value}) failed to import: {describe(error)}") from error
        return getattr(loaded, "OP", loaded)
    if (short := normal_name(name.removeprefix(_SHIPPED))) in _built_in_ops():
        return importlib.import_module(shipped_name(short)).OP
    raise UsageError(f"unknown op {name!r}; {suggestion(name, op_names())}")


def op_or_function(name: str) -> Op | MakesAnOp:
    """For a look at every op."""
    return found if isinstance(found := find_definition(name), MakesAnOp) else find_op(name)


def _op_in_file(target: str) -> Op:
    name, member = (target, "") if target.endswith(".py") else target.rsplit(":", 1)
    if not os.path.isfile(name):
        raise UsageError(f"there is no file {name}")
    try:
        module = import_file(Path(name), plain_name=False)
    except (UsageError, KeyboardInterrupt):
        raise
    except BaseException as error:
        raise BadOp(f"{name} failed to import: {describe(error)}") from error
    found = _found_in(module, name, member)
    op = checked_op(found, name)
    if isinstance(found, MakesAnOp):
        # The file may only have imported the function. Its name is free: it says what it computes.
        op = copy.copy(op)
    elif normal_name(op.name) in _RESERVED:
        raise BadOp(f"{name}: a shipped op is named {op.name}; choose another name")
    op._file, op._member, op._home = name, f":{member}" * bool(member), module.__file__
    return op


def _found_in(module: ModuleType, name: str, member: str) -> object:
    functions = {word: value for word, value in vars(module).items() if isinstance(value, MakesAnOp)}
    if member and not hasattr(module, member):
        raise BadOp(f"{name} has no {member}; {suggestion(member, [*functions] or ['OP'])}")
    if hasattr(module, member or "OP"):
        return getattr(module, member or "OP")
    if len(set(functions.values())) > 1:
        raise BadOp(
            f"{name} has the references {', '.join(functions)}; choose one, as in {name}:{min(functions)}"
        )
    if not functions:
        raise BadOp(
            f"{name} has no OP; mark a function with @kernsweep.reference, or end it with OP = MyOp(), "
            "or if it holds kernels give it to --impl"
        )
    return next(iter(functions.values()))


def shipped_path(*parts: str) -> Path:
    """A path inside the package's `datasets` folder."""
    return _PACKAGE_ROOT.joinpath("datasets", *parts)


def find_shipped_dataset(name: str) -> Path | None:
    wanted = normal_name(name)
    for path in shipped_path().glob("*.yaml") if wanted.startswith(_RESERVED) else ():
        if normal_name(path.stem) == wanted:
            return path
    # Reading entry points is slow, so other packages are asked last.
    return next((path for stem, path in shipped_datasets().items() if normal_name(stem) == wanted), None)


def shipped_datasets() -> dict[str, Path]:
    """Ours, and the YAML files in the `datasets` folder of each op that another package adds."""
    folders = []
    for name in entry_points("ops"):
        try:
            package = importlib.import_module(find_op(name).package)
        except UsageError:
            continue  # Reported when that op is asked for, and by `list`.
        folders.append(Path(package.__file__ or "").parent / "datasets")
    ours = sorted(shipped_path().glob("*.yaml"))
    theirs = [path for folder in reversed(folders) for path in sorted(folder.glob("*.yaml"))]
    paths = [*ours, *theirs, *(path for path in ours if path.stem.startswith(_RESERVED))]
    return {path.stem: path for path in {normal_name(path.stem): path for path in paths}.values()}
