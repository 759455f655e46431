"""Changes to how Numba loads and compiles our own loops, and nobody else's.

They take its private parts, so a Numba newer than any that they were tried with keeps its own, slower ways.
"""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba

from kernsweep.harness.locks import locked

NEWEST_KNOWN_NUMBA = (0, 68)


def is_ours(function: Callable[..., Any]) -> bool:
    return (function.__module__ or "").startswith("kernsweep.")


@contextlib.contextmanager
def tuned(function: Callable[..., Any], lock: Path) -> Iterator[None]:
    """Only the process with the lock compiles: Numba's index of machine code is not safe among several."""
    if numba.version_info.short > NEWEST_KNOWN_NUMBA or not is_ours(function):
        with locked(lock):
            yield
    else:
        with _lean_loading(lock), _widest_vectors():
            yield


@contextlib.contextmanager
def _lean_loading(lock: Path) -> Iterator[None]:
    """To load machine code Numba imports all of its compiler, and SciPy. Ours needs its runtime alone."""
    from numba.core.caching import Cache
    from numba.core.runtime import rtsys

    is_held = False

    def load(cache: Any, signature: Any, context: Any) -> Any:
        nonlocal is_held
        rtsys.initialize(context)
        with cache._guard_against_spurious_io_errors():
            if (found := cache._load_overload(signature, context)) is not None or is_held:
                return found
            held.enter_context(locked(lock))
            is_held = True
            return cache._load_overload(signature, context)

    with contextlib.ExitStack() as held, _replaced(Cache, "load_overload", load):
        yield


def _widest_vectors() -> contextlib.AbstractContextManager[None]:
    """On Intel's processors LLVM uses half of AVX-512's width unless a function asks for all of it."""
    from numba.core.base import BaseContext

    usual = BaseContext.declare_function

    def declare(*arguments: Any) -> Any:
        function = usual(*arguments)
        set.add(function.attributes, '"prefer-vector-width"="512"')  # llvmlite's own `add` refuses it.
        return function

    return _replaced(BaseContext, "declare_function", declare)


@contextlib.contextmanager
def _replaced(owner: type, name: str, method: Callable[..., Any]) -> Iterator[None]:
    usual = getattr(owner, name)
    setattr(owner, name, method)
    try:
        yield
    finally:
        setattr(owner, name, usual)
