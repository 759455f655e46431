"""Numba, set up once for every loop in the project."""

import hashlib
import inspect
import marshal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from kernsweep.harness.base.code_store import machine_code

_changing_numba = threading.RLock()


def compiled(signature: Any = None, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit` that keeps its machine code on disk and releases the GIL, so tiles run on all cores.

    With a signature it compiles at import, which the fork server then does once for all workers. There,
    `in1` to `in5` are C-contiguous float64 arrays of that rank that are only read, and `out1` to `out5` are
    written. With none, its code is kept only as part of its compiled callers: give a signature to a loop
    that Python calls, or each worker compiles it again.
    """

    def compile_function(function: Callable[..., Any]) -> Any:
        import numba

        settings = {"nogil": True, "error_model": "numpy", **options}
        if not signature:
            return numba.njit(**settings)(function)
        signatures = [signature] if isinstance(signature, str) else signature
        return _kept_on_disk(function, [_spell_out(text) for text in signatures], **settings)

    return compile_function


def _kept_on_disk(function: Callable[..., Any], signature: Any, **settings: Any) -> Any:
    import numba

    code = function.__code__
    name = function.__module__, function.__qualname__, code.co_filename, code.co_firstlineno
    key = name, _callee_digest(function), sys.version, numba.__version__
    with _changing_numba:
        config = numba.config
        chosen = config.CACHE_DIR, getattr(config, "CACHE_LOCATOR_CLASSES", "")
        try:
            with _unpacked(key) as folder:
                # Left to choose, Numba may fall back on unchecked files beside the source.
                config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = folder, "UserProvidedCacheLocator"
                return numba.njit(signature, cache=True, **settings)(function)
        except (RuntimeError, OSError):  # The folder cannot be written, or has gone: that only costs time.
            return numba.njit(signature, **settings)(function)
        finally:
            config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = chosen


@contextmanager
def _unpacked(key: object) -> Iterator[str]:
    """A private folder with Numba's files for one function, which are stored again if it changes them.

    Numba runs whatever it finds in its cache, so it is only shown files that have passed a checksum.
    """
    _tidy_once()
    store = machine_code()
    entry = store.entry_path(key)
    with store.lock(entry), tempfile.TemporaryDirectory(store.partial_ending, dir=store.path) as folder:
        packed = store.read(entry)
        before = marshal.loads(packed) if packed else {}
        for name, content in before.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_bytes(content)
        yield folder
        after = {str(file.relative_to(folder)): file.read_bytes() for file in Path(folder).glob("*/*")}
        if after != before:
            store.put(entry, marshal.dumps(after))


@cache
def _tidy_once() -> None:
    """A killed process leaves its folder behind even when it stores nothing, and so never prunes."""
    machine_code().remove_abandoned()


def _callee_digest(function: Callable[..., Any]) -> str:
    """Numba notices an edit to a function's own file, but none to the files of those that it calls."""
    reached, pending = {function}, [function]
    while pending:
        caller = pending.pop()
        for name in caller.__code__.co_names:
            callee = getattr(caller.__globals__.get(name), "py_func", None)
            if inspect.isfunction(callee) and callee not in reached:
                reached.add(callee)
                pending.append(callee)
    files = sorted({one.__code__.co_filename for one in reached} - {function.__code__.co_filename})
    sources = b"".join(Path(file).read_bytes() for file in files if Path(file).is_file())
    return hashlib.sha256(sources).hexdigest()[:12] if sources else ""


def _spell_out(signature: str) -> str:
    for rank in range(1, 6):
        signature = signature.replace(f"in{rank}", f"Array(float64, {rank}, 'C', True)")
        signature = signature.replace(f"out{rank}", f"Array(float64, {rank}, 'C')")
    return signature
