"""Turns kernels given as Python objects into an `--impl`, since they run in another process."""

import inspect
import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from kernsweep.harness.api.carrying import MAIN_GUARD, carrier, loadable_file
from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.base.python_files import import_file
from kernsweep.harness.implementations.finding import import_target
from kernsweep.harness.model.declaration import MARK

Kernel = Callable[..., Any]
Impl = str | os.PathLike[str] | ModuleType | Kernel | Iterable[Kernel]


def impl_text(impl: Impl) -> str:
    if isinstance(impl, str | os.PathLike):
        return os.fsdecode(impl)
    if isinstance(impl, ModuleType):
        if location := _location(impl):
            return location
        impl = [value for value in vars(impl).values() if _is_kernel(value)]
    functions = list(impl) if isinstance(impl, Iterable) and not callable(impl) else [impl]
    for function in functions or [impl]:
        if not _is_kernel(function):
            raise UsageError(
                f"impl has {getattr(function, '__name__', repr(function))}, which is no kernel; give a name, "
                'a path, or functions marked with @kernsweep.kernel("OP.forward")'
            )
    return _by_name(functions) or _by_value(functions)


def refuse_while_loading() -> None:
    """A file that starts a sweep of itself when it is imported would start workers without end."""
    frame = inspect.currentframe()
    while frame := frame.f_back if frame else None:
        if frame.f_code in (import_target.__code__, import_file.__code__):
            raise UsageError(
                "the kernels' file starts a sweep when it is imported; "
                'move that into a function, or under `if __name__ == "__main__":`'
            )


def _is_kernel(value: Any) -> bool:
    return callable(value) and MARK in getattr(value, "__dict__", {})


def _location(module: ModuleType | None) -> str | None:
    """The name or the file by which another process can load the module, without side effects."""
    file = loadable_file(module)
    if module is None or file is None or module.__name__ == "__main__":
        return file
    top = module.__name__.partition(".")[0]
    in_package = module.__package__ and Path(file).with_name("__init__.py").exists()
    if in_package and (top == "kernsweep" or PathFinder.find_spec(top) or _is_installed(top)):
        return module.__name__
    return file


def _is_installed(package: str) -> bool:
    """Editable installs are found by finders of their own."""
    finders = [finder for finder in sys.meta_path if "editable" in getattr(finder, "__module__", "")]
    return any(finder.find_spec(package, None) for finder in finders)


def _by_name(functions: Sequence[Any]) -> str | None:
    module = sys.modules.get(getattr(functions[0], "__module__", ""))
    location = _location(module)
    if location is None:
        return None
    names = {id(value): name for name, value in vars(module).items()}
    found = [names.get(id(function), "") for function in functions]
    if not all(found) or (
        getattr(module, "__name__", "") == "__main__" and not _precede_guard(location, found)
    ):
        return None
    return f"{location}:{','.join(found)}"


def _precede_guard(file: str, names: Sequence[str]) -> bool:
    before = MAIN_GUARD.split(Path(file).read_bytes())[0]
    return all(re.search(rb"^(def\s+)?%b\b" % name.encode(), before, re.MULTILINE) for name in names)


def _by_value(functions: Sequence[Any]) -> str:
    """For closures and notebooks: a file that holds the functions themselves."""
    home = getattr(functions[0], "__module__", "")
    is_named = _location(sys.modules.get(home)) == home
    file = carrier(
        list(functions), functions, "carried_kernels.py", "KERNELS = carried\n", home * (not is_named)
    )
    return f"{file}:KERNELS"
