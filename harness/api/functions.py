"""Turns kernels given as Python objects into an `--impl`, since they run in another process."""

import atexit
import inspect
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.base.python_files import import_file
from kernsweep.harness.implementations.finding import import_target
from kernsweep.harness.model.declaration import MARK

Kernel = Callable[..., Any]
Impl = str | os.PathLike[str] | ModuleType | Kernel | Iterable[Kernel]

_MAIN_GUARD = re.compile(rb"^if\s+__name__\s*==\s*.__main__.", re.MULTILINE)
_CARRIER = '''"""Kernels that had no file of their own, kept for the repro lines that name this one."""

import pickle
import sys

sys.path += {path!r}
KERNELS = pickle.loads({pickled!r})
'''

_disposable: set[str] = set()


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


def keep_for_repro(impl: str) -> None:
    """A file that was written for `impl` stays when this process ends."""
    _disposable.discard(os.path.dirname(impl))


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
    file = getattr(module, "__file__", None)
    if module is None or not file or not file.endswith(".py") or not os.path.isfile(file):
        return None
    if module.__name__ == "__main__":
        is_loadable = not module.__package__ and _MAIN_GUARD.search(Path(file).read_bytes())
        return os.path.abspath(file) if is_loadable else None
    top = module.__name__.partition(".")[0]
    in_package = module.__package__ and Path(file).with_name("__init__.py").exists()
    if in_package and (top == "kernsweep" or PathFinder.find_spec(top) or _is_installed(top)):
        return module.__name__
    return os.path.abspath(file)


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
    before = _MAIN_GUARD.split(Path(file).read_bytes())[0]
    return all(re.search(rb"^(def\s+)?%b\b" % name.encode(), before, re.MULTILINE) for name in names)


def _by_value(functions: Sequence[Any]) -> str:
    """For closures and notebooks: a file that holds the functions themselves."""
    remedy = "define it at the top level of a .py file"
    label = ", ".join(getattr(function, "__qualname__", repr(function)) for function in functions)
    try:
        import cloudpickle
    except ImportError:
        raise UsageError(f"impl {label} has no file of its own; {remedy}, or install cloudpickle") from None
    # A test module may not be importable by its name, so the helpers that they use from it travel too.
    modules = {sys.modules.get(getattr(function, "__module__", "")) for function in functions}
    unnamed = [module for module in modules if module and _location(module) != module.__name__]
    try:
        for module in unnamed:
            cloudpickle.register_pickle_by_value(module)
        pickled = cloudpickle.dumps(list(functions))
    except Exception as error:
        raise UsageError(f"impl {label} cannot be sent to another process ({error}); {remedy}") from None
    finally:
        for module in unnamed:
            cloudpickle.unregister_pickle_by_value(module)
    file = Path(tempfile.mkdtemp(prefix="kernsweep-"), "carried_kernels.py")
    _disposable.add(str(file.parent))
    file.write_text(
        _CARRIER.format(path=[os.path.abspath(entry) for entry in sys.path], pickled=pickled), "utf-8"
    )
    return f"{file}:KERNELS"


@atexit.register
def _remove_disposable() -> None:
    for folder in _disposable:
        shutil.rmtree(folder, ignore_errors=True)
