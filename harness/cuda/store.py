"""Compiled kernels on disk. Trouble with the store only ever costs time."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from kernsweep.cache.store import user_folder
from kernsweep.harness.base.locks import locked

FORMAT_VERSION = 1
_CHECKSUM_SIZE = hashlib.sha256().digest_size


def folder() -> Path:
    if chosen := os.environ.get("KERNSWEEP_KERNEL_CACHE"):
        return Path(chosen).absolute()
    return user_folder() / "kernels"


def entry_path(key: object, suffix: str) -> Path:
    """`key` is made of strings, bytes, numbers and tuples, and holds all that the result depends on."""
    return folder() / (hashlib.sha256(repr((FORMAT_VERSION, key)).encode()).hexdigest()[:32] + suffix)


def fetch(path: Path, build: Callable[[], bytes]) -> bytes:
    """The entry's content. Of all the threads and processes that find it missing, one builds it."""
    if (content := read(path)) is not None:
        return content
    with locked(path.with_suffix(".lock")):
        if (content := read(path)) is None:
            content = build()
            _write(path, content)
    return content


def read(path: Path) -> bytes | None:
    """The entry's content, if it is there and whole."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    content = stored[:-_CHECKSUM_SIZE]
    return content if hashlib.sha256(content).digest() == stored[-_CHECKSUM_SIZE:] else None


def _write(path: Path, content: bytes) -> None:
    with suppress(OSError), tempfile.TemporaryDirectory(dir=path.parent, prefix="partial-") as scratch:
        partial = Path(scratch, path.name)
        # The checksum goes last, where the dynamic loader ignores it.
        partial.write_bytes(content + hashlib.sha256(content).digest())
        partial.replace(path)
