"""Opens the cache of references as the flags and the environment say."""

import os

from kernsweep.cache.store import DEFAULT_LIMIT, Store
from kernsweep.harness.base.byte_sizes import parse_bytes
from kernsweep.harness.base.errors import BadValue, UsageError


def open_store(folder: str | None) -> Store:
    text = os.environ.get("KERNSWEEP_CACHE_SIZE")
    try:
        return Store(folder, parse_bytes(text) if text else DEFAULT_LIMIT)
    except BadValue as error:
        raise UsageError(f"KERNSWEEP_CACHE_SIZE is {text!r}; {error}") from None
