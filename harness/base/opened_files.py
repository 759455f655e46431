"""Notes each of the user's files that this process reads: modules, data and shared libraries alike.

The cache of references and `--resume` go by these. It sees what is opened through Python.
"""

import importlib.util
import inspect
import os
import sys
import sysconfig
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import xxhash

import kernsweep
from kernsweep import harness
from kernsweep.cache.store import user_folder

ABSENT, WRITTEN, CHANGED = "absent", "written", "changed"
PACKAGE = "package:"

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
_told: dict[str, str] = {}
_told_modules: set[str] = set()


@cache
def watch() -> None:
    ignore(*_SYSTEM, *_COMPILERS_CACHES, str(user_folder()), sysconfig.get_path("stdlib"))
    ignore(*(path for name, path in os.environ.items() if _names_a_cache(name)))
    own = [*kernsweep.__path__, *harness.__path__]
    ignore(*own, *(str(path.resolve()) for folder in own for path in Path(folder).glob("*/")))
    _told_modules.update(sys.modules)
    sys.addaudithook(_on_event)


def ignore(*folders: str | None) -> None:
    _ignored.extend(os.path.abspath(os.path.expanduser(folder)) + os.sep for folder in folders if folder)


def is_users(path: str) -> bool:
    return not (path + os.sep).startswith(tuple(_ignored)) and not any(
        mark in path for mark in _LIBRARY_MARKS
    )


def news() -> tuple[dict[str, str], list[str]]:
    """Since the last call: the files whose digest is new, and the installed packages that were imported."""
    files = {path: one.digest for path, one in list(opened.items()) if _told.get(path) != one.digest}
    modules = set() if len(sys.modules) == len(_told_modules) else set(sys.modules) - _told_modules
    _told.update(files)
    _told_modules.update(modules)
    return files, [name for name in modules if "." not in name and name not in sys.stdlib_module_names]


def merged(earlier: str | None, digest: str) -> str:
    """Of two accounts of one file."""
    return WRITTEN if WRITTEN in (earlier, digest) else digest if earlier in (None, digest) else CHANGED


def digests_of_packages(names: Iterable[str]) -> dict[str, str]:
    """From the checksums that their installers listed. A name that none lists is left out."""
    digests = dict.fromkeys(names, "")
    for record in sorted(installed_records().values()) if digests else ():
        for name in digests:
            if f"\n{name}/".encode() in record or f"\n{name}.".encode() in record:
                digests[name] = xxhash.xxh3_64_hexdigest(digests[name].encode() + record)
    return {PACKAGE + name: digest for name, digest in digests.items() if digest}


def installed_records() -> dict[Path, bytes]:
    """Each installed distribution's list of files and checksums."""
    paths = {path for folder in sys.path for path in Path(folder).glob("*.dist-info/RECORD")}
    return {path: b"\n" + path.read_bytes() for path in paths}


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
        name, mode, flags = arguments
        writes = bool(flags & (os.O_WRONLY | os.O_TRUNC | os.O_APPEND))
        # With no mode it is os.open, whose name may start from a folder that the event leaves out.
        if writes or (os.path.exists(name) if mode is None else str(name) not in sys.path):
            _note(name, writes)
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
