"""Notes each of the user's files that this process reads: modules, data and shared libraries alike.

The cache of references and `--resume` go by these. It sees what is opened through Python.
"""

import importlib.util
import inspect
import os
import sys
import sysconfig
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import xxhash

import kernsweep
from kernsweep import harness
from kernsweep.cache.store import user_folder

ABSENT, WRITTEN = "absent", "written"

_SYSTEM = ("/proc", "/sys", "/dev", "/etc", "/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/share")
_COMPILERS_CACHES = ("~/.triton", "~/.cupy", "~/.nv")
_LIBRARY_MARKS = ("/site-packages/", "/dist-packages/", "/torchinductor_")


@dataclass
class Opened:
    digest: str
    """Of its content when it was first read; ABSENT if there was none, WRITTEN if this process writes it."""
    readers: set[str] = field(default_factory=set)
    """The source files that were on the stack."""


opened: dict[str, Opened] = {}
_ignored: list[str] = []


@cache
def watch() -> None:
    ignore(*_SYSTEM, *_COMPILERS_CACHES, str(user_folder()), sysconfig.get_path("stdlib"))
    ignore(*(path for name, path in os.environ.items() if _names_a_cache(name)))
    ignore(*kernsweep.__path__, *harness.__path__)
    sys.addaudithook(_on_event)


def ignore(*folders: str | None) -> None:
    _ignored.extend(os.path.abspath(os.path.expanduser(folder)) + os.sep for folder in folders if folder)


def is_users(path: str) -> bool:
    return not (path + os.sep).startswith(tuple(_ignored)) and not any(
        mark in path for mark in _LIBRARY_MARKS
    )


def digest_of_file(path: str) -> str:
    digest = xxhash.xxh3_64()
    try:
        if not os.path.isfile(path):  # Reading a pipe would take its content away.
            return ABSENT
        with open(path, "rb") as file:
            while piece := file.read(2**22):
                digest.update(piece)
    except (OSError, ValueError):
        return ABSENT
    return digest.hexdigest()


def _names_a_cache(variable: str) -> bool:
    is_ours = variable.startswith("KERNSWEEP_") and variable.endswith("_CACHE")
    return is_ours or variable in [
        f"{tool}_CACHE_DIR" for tool in ("TRITON", "CUPY", "NUMBA", "TORCHINDUCTOR")
    ]


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open":
        _note(arguments[0], writes=bool(arguments[2] & (os.O_WRONLY | os.O_TRUNC)))
    elif event == "import":  # Of an extension module.
        _note(arguments[1])
    elif event == "ctypes.dlopen" and os.sep in str(arguments[0]):
        _note(arguments[0])
    elif event == "os.rename":
        _note(arguments[1], writes=True)
    elif event in ("tempfile.mkdtemp", "tempfile.mkstemp") and is_users(os.fsdecode(arguments[0])):
        ignore(os.fsdecode(arguments[0]))


def _note(name: object, writes: bool = False) -> None:
    if not isinstance(name, str | bytes | os.PathLike):
        return
    try:
        path = os.path.abspath(os.fsdecode(name))
        if f"{os.sep}__pycache__{os.sep}" in path:
            if writes or not path.endswith(".pyc"):
                return
            path = importlib.util.source_from_cache(path)
    except (OSError, ValueError):
        return
    if not is_users(path) or os.path.isdir(path):
        return
    if path not in opened:
        opened[path] = Opened(ABSENT)  # First, since taking the digest opens it again.
        opened[path].digest = WRITTEN if writes else digest_of_file(path)
    if writes:
        opened[path].digest = WRITTEN
    frame = inspect.currentframe()
    while frame := frame.f_back if frame else None:
        opened[path].readers.add(frame.f_code.co_filename)
