"""Sends functions that have no file of their own to the workers, in a file that a repro line can name."""

import atexit
import inspect
import io
import linecache
import marshal
import os
import pickle
import re
import shutil
import sys
import tempfile
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from importlib.machinery import EXTENSION_SUFFIXES, PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import BuiltinFunctionType, CodeType, ModuleType
from typing import Any

import cloudpickle

from kernsweep.harness.base.errors import UsageError, describe
from kernsweep.harness.base.python_files import import_file

_CARRIER = '''"""Functions as a sweep was given them, kept for the repro lines that name this file."""

import sys

from kernsweep.harness.api.carrying import unpack

sys.path += [folder for folder in {path!r} if folder not in sys.path]
carried = unpack(__file__)
'''
_REMEDY = "define it at the top level of a .py file, or build it inside the function that is sent"

MAIN_GUARD = re.compile(rb"^if\s+__name__\s*==\s*.__main__.", re.MULTILINE)

_disposable: set[str] = set()
_originals: dict[str, Any] = {}


def loadable_file(module: ModuleType | None) -> str | None:
    """The file from which another process can load the module, without side effects."""
    file = getattr(module, "__file__", None)
    if module is None or not file or not file.endswith(".py") or not os.path.isfile(file):
        return None
    if module.__name__ == "__main__" and (
        module.__package__ or not MAIN_GUARD.search(Path(file).read_bytes())
    ):
        return None
    return os.path.abspath(file)


def carrier(payload: Any, functions: Sequence[Any], file_name: str, body: str, caller: str = "") -> str:
    """The path of a new file that has `payload` as `carried`, and ends with `body`.

    Whatever `functions` use from their own modules, and from the module named `caller`, goes by value,
    unless a worker can import them. What cannot go by value is loaded from its file.
    """
    names = {caller, *(getattr(function, "__module__", None) for function in functions)}
    modules = [sys.modules[n] for n in names if n in sys.modules and _travels(sys.modules[n], n == caller)]
    try:
        pickled = _pickled(payload, modules, {})
    except Exception:
        try:
            pickled = _pickled(payload, modules, _unsendable(modules))
        except Exception as error:
            label = ", ".join(getattr(one, "__qualname__", type(one).__name__) for one in functions)
            raise UsageError(f"{label} cannot be sent to another process ({error}); {_REMEDY}") from None
    file = Path(tempfile.mkdtemp(prefix="kernsweep-"), file_name)
    _disposable.add(str(file.parent))
    _originals[str(file)] = payload
    file.with_suffix(".pickle").write_bytes(pickled)
    file.write_text(_CARRIER.format(path=[os.path.abspath(entry) for entry in sys.path]) + body, "utf-8")
    return str(file)


def unpack(file: str) -> Any:
    # Unpickling a class where it was pickled would replace the original's methods with copies.
    if file in _originals:
        return _originals.pop(file)
    stream = io.BytesIO(Path(file).with_suffix(".pickle").read_bytes())
    try:
        linecache.cache.update(pickle.load(stream))
        return pickle.load(stream)
    except Exception as error:
        raise UsageError(
            f"what was sent to another process did not load: {describe(error)}; {_REMEDY}"
        ) from None


def keep_for_repro(impl: str) -> None:
    """A file that was written for `impl` stays when this process ends."""
    _disposable.discard(os.path.dirname(impl))


def _travels(module: ModuleType, is_caller: bool) -> bool:
    """A test module is no library: a worker may not find it, and a test may have changed its variables."""
    file, top = getattr(module, "__file__", None), module.__name__.partition(".")[0]
    if not file or is_caller:
        return True
    finders: list[Any] = [
        finder for finder in sys.meta_path if "editable" in getattr(finder, "__module__", "")
    ]
    found = (finder.find_spec(top, None) for finder in (PathFinder, *finders))
    return top != "kernsweep" and not any(found)


def _pickled(payload: Any, modules: Collection[ModuleType], by_file: Mapping[int, Any]) -> bytes:
    stream = io.BytesIO()
    pickler = _Pickler(stream, by_file)
    unregistered = [one for one in modules if one.__name__ not in cloudpickle.list_registry_pickle_by_value()]
    try:
        for module in unregistered:
            cloudpickle.register_pickle_by_value(module)
        pickler.dump(payload)
    finally:
        for module in unregistered:
            cloudpickle.unregister_pickle_by_value(module)
    return pickle.dumps(pickler.sources) + stream.getvalue()


def _unsendable(modules: Collection[ModuleType]) -> dict[int, Any]:
    """How to load each top-level object that does not pickle, other than through another of them."""
    found = {}
    for module in modules:
        if (file := loadable_file(module)) is None:
            continue
        # A plain function or a class goes by value once what it uses can go.
        for name, value in list(vars(module).items()):
            is_own_code = isinstance(value, type) or getattr(value, "__globals__", None) is vars(module)
            if not name.startswith(("__", "@")) and not is_own_code and not _pickles(value):
                found[id(value)] = _from_file, (file, name)
    return found


def _pickles(value: Any) -> bool:
    try:
        _pickled(value, (), {})
    except Exception:
        return False
    return True


class _Pickler(cloudpickle.Pickler):
    def __init__(self, stream: io.BytesIO, by_file: Mapping[int, Any]) -> None:
        super().__init__(stream)
        self._by_file = by_file
        self.sources: dict[str, Any] = {}
        """As `linecache` has them. Triton compiles from the text, and a notebook's cell is no file."""

    def reducer_override(self, value: Any) -> Any:
        if id(value) in self._by_file:
            return self._by_file[id(value)]
        if isinstance(value, CodeType):
            if lines := linecache.getlines(value.co_filename):
                self.sources[value.co_filename] = sum(map(len, lines)), None, lines, value.co_filename
            return marshal.loads, (marshal.dumps(value),)  # cloudpickle would drop the file's name.
        if isinstance(value, ModuleType) and _is_a_loose_extension(value):
            return _extension, (value.__name__, value.__file__)
        if isinstance(value, BuiltinFunctionType) and (home := _loose_extension_of(value)):
            return getattr, (home, value.__name__)
        return _triton_function(value) or _compiled_function(value) or super().reducer_override(value)


def _triton_function(value: Any) -> tuple[Any, ...] | None:
    """It holds locks and compiled code, so it is made anew from its source."""
    if type(value).__name__ != "JITFunction" or not type(value).__module__.startswith("triton."):
        return None
    jit = sys.modules["triton"].jit
    names = ("do_not_specialize", "do_not_specialize_on_alignment", "debug", "noinline", "launch_metadata")
    return partial(jit, **{name: getattr(value, name) for name in names if hasattr(value, name)}), (value.fn,)


def _compiled_function(value: Any) -> tuple[Any, ...] | None:
    """What `torch.compile` made with its usual backend is compiled anew, with the same options."""
    settings = inspect.isfunction(value) and getattr(value, "get_compiler_config", lambda: None)()
    if not settings or "self" not in value.__code__.co_freevars:
        return None
    context = value.__closure__[value.__code__.co_freevars.index("self")].cell_contents
    usual = sys.modules["torch"].compile(lambda: None).get_compiler_config()
    keywords = {
        "options": {name: one for name, one in settings.items() if one != usual.get(name)},
        "dynamic": context._dynamic,
        "fullgraph": context.fullgraph,
    }
    return partial(sys.modules["torch"].compile, **keywords), (value.__wrapped__,)


def _is_a_loose_extension(module: ModuleType) -> bool:
    """Such as PyTorch's `load_inline` builds, which no import would find."""
    is_compiled = (vars(module).get("__file__") or "").endswith(tuple(EXTENSION_SUFFIXES))
    return is_compiled and "." not in module.__name__ and not PathFinder.find_spec(module.__name__)


def _loose_extension_of(function: Any) -> ModuleType | None:
    home = sys.modules.get(getattr(function, "__module__", None) or "")
    return home if home and _is_a_loose_extension(home) else None


def _extension(name: str, file: str) -> ModuleType:
    spec = spec_from_file_location(name, file)
    assert spec is not None and spec.loader is not None, "the file was loaded once"
    spec.loader.exec_module(module := module_from_spec(spec))
    return module


def _from_file(file: str, name: str) -> Any:
    return getattr(import_file(Path(file), plain_name=True), name)


@atexit.register
def _remove_disposable() -> None:
    for folder in _disposable:
        shutil.rmtree(folder, ignore_errors=True)
