"""Finds ops and shipped datasets: in this package, in others that register them, and in plain files."""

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


@cache
def entry_points(group: str) -> dict[str, Any]:
    from importlib import metadata

    return {point.name: point for point in metadata.entry_points(group=f"kernsweep.{group}")}


@cache
def _built_in_ops() -> tuple[str, ...]:
    found = pkgutil.iter_modules([str(_PACKAGE_ROOT / "ops")])
    return tuple(module.name for module in found if module.ispkg and not module.name.startswith("_"))


def op_names() -> list[str]:
    return sorted({*_built_in_ops(), *entry_points("ops")})


def find_op(name: str) -> Op:
    """The op of this name or in this Python file, or a UsageError with a suggestion."""
    return _op_in_file(name) if is_op_file(name) else _named_op(name)


def is_op_file(name: str) -> bool:
    """FILE.py, or FILE.py:NAME for one of several."""
    return name.endswith(".py") or name.rpartition(":")[0].endswith(".py")


def op_target(op: Op) -> str:
    """What `find_op` and `kernsweep run` take for it."""
    return op._file + op._member if op._file else op.name


@cache
def _named_op(name: str) -> Op:
    if normal_name(name) in _built_in_ops():
        return checked_op(importlib.import_module(f"kernsweep.ops.{normal_name(name)}").OP, name)
    for registered, point in entry_points("ops").items():
        if normal_name(registered) == normal_name(name):
            try:
                loaded = point.load()
            except Exception as error:
                raise BadOp(f"the op {name} ({point.value}) failed to import: {describe(error)}") from error
            op = checked_op(getattr(loaded, "OP", loaded), name)
            if normal_name(op.name) != normal_name(name):
                raise BadOp(f"the op registered as {name} calls itself {op.name}; use one name")
            op._home = sys.modules[point.module].__file__
            return op
    raise UsageError(f"unknown op {name!r}; {suggestion(name, op_names())}")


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
    # A function is named for what it computes, which a shipped op may compute too.
    if normal_name(op.name) in _built_in_ops() and not isinstance(found, MakesAnOp):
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
    for path in shipped_path().glob("*.yaml"):
        if normal_name(path.stem) == wanted:
            return path
    # Reading entry points is slow, so other packages are asked last.
    return next((path for stem, path in shipped_datasets().items() if normal_name(stem) == wanted), None)


def shipped_datasets() -> dict[str, Path]:
    """Ours, and the YAML files in the `datasets` folder of each op that another package adds."""
    folders = [shipped_path()]
    for name in entry_points("ops"):
        try:
            package = importlib.import_module(find_op(name).package)
        except UsageError:
            continue  # Reported when that op is asked for, and by `list`.
        folders.append(Path(package.__file__ or "").parent / "datasets")
    return {path.stem: path for folder in reversed(folders) for path in sorted(folder.glob("*.yaml"))}
