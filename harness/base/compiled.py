"""Numba, set up once for every loop in the project."""

import hashlib
import inspect
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from kernsweep.cache.store import user_folder
from kernsweep.harness.base.locks import locked

_changing_numba = threading.RLock()


def compiled(signature: Any = None, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit` that keeps its machine code on disk and releases the GIL, so tiles run on all cores.

    With a signature it compiles at import, which the fork server then does once for all workers. There,
    `in1` to `in5` are C-contiguous float64 arrays of that rank that are only read, and `out1` to `out5` are
    written.
    """

    def compile_function(function: Callable[..., Any]) -> Any:
        import numba

        signatures = [signature] if isinstance(signature, str) else signature or []
        arguments = [[_spell_out(text) for text in signatures]] if signatures else []
        return _kept_on_disk(numba.njit, function, *arguments, **{"nogil": True, **options})

    return compile_function


@cache
def callback(function: Callable[..., Any], signature: str) -> Any:
    """A function compiled for other compiled code to call through its `address`."""
    import numba

    return _kept_on_disk(numba.cfunc, function, _spell_out(signature))


def _kept_on_disk(decorator: Any, function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    import numba

    settings = {"error_model": "numpy", **options}
    with _changing_numba:
        chosen = numba.config.CACHE_DIR
        # Not beside the source: pip would leave those files behind, to shadow the next installation.
        folder = Path(chosen or user_folder() / "machine-code", _callee_digest(function))
        numba.config.CACHE_DIR = str(folder)
        try:
            # Numba's index of machine code is not safe among several processes.
            with locked(folder / f"{function.__module__}.{function.__name__}.lock"):
                return decorator(*arguments, cache=True, **settings)(function)
        except (RuntimeError, OSError):  # No folder can be written: that only costs time.
            return decorator(*arguments, **settings)(function)
        finally:
            numba.config.CACHE_DIR = chosen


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
