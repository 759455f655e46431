"""Finds ops and shipped datasets: those in this package, and those that other packages register."""

import importlib
import pkgutil
from functools import cache
from pathlib import Path
from typing import Any

from kernsweep import harness
from kernsweep.harness.base.errors import UsageError, suggestion
from kernsweep.harness.model.axes import normal_name
from kernsweep.harness.model.op import Op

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


@cache
def find_op(name: str) -> Op:
    """The op of this name, or a UsageError with a suggestion."""
    if normal_name(name) in _built_in_ops():
        return _checked(importlib.import_module(f"kernsweep.ops.{normal_name(name)}").OP, name)
    for registered, point in entry_points("ops").items():
        if normal_name(registered) == normal_name(name):
            try:
                loaded = point.load()
            except Exception as error:
                raise UsageError(f"the op {name} ({point.value}) failed to import: {error!r}") from error
            return _checked(getattr(loaded, "OP", loaded), name)
    raise UsageError(f"unknown op {name!r}; {suggestion(name, op_names())}")


def _checked(op: object, name: str) -> Op:
    if not isinstance(op, Op):
        raise UsageError(f"the op {name} is a {type(op).__name__}; use an instance of a subclass of Op")
    for field in ("name", "summary", "axes", "steps", "example", "fill_names"):
        if not hasattr(op, field):
            raise UsageError(f"the op {name} ({type(op).__qualname__}) has no {field}")
    if normal_name(op.name) != normal_name(name):
        raise UsageError(f"the op registered as {name} calls itself {op.name}; use one name")
    return op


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
