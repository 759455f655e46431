"""Compiled code on disk. Trouble with a store only ever costs time."""

import hashlib
import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from kernsweep.cache.entries import Entries, mark_used
from kernsweep.cache.store import user_folder
from kernsweep.harness.base.locks import locked

FORMAT_VERSION = 2
LIMIT = 2**30
_CHECKSUM_SIZE = hashlib.sha256().digest_size
_HEX = "[0-9a-f]"


class CodeStore(Entries):
    def entry_path(self, key: object) -> Path:
        """`key` is made of strings, bytes, numbers and tuples, and holds all that the result depends on."""
        digest = hashlib.sha256(repr((FORMAT_VERSION, key)).encode()).hexdigest()
        return self.path / (digest[:32] + self.ending)

    def fetch(self, path: Path, build: Callable[[], bytes]) -> bytes:
        """The entry's content. Of all the threads and processes that find it missing, one builds it."""
        if (content := self.read(path)) is not None:
            return content
        with self.lock(path):
            if (content := self.read(path)) is None:
                content = build()
                self.put(path, content)
        return content

    def lock(self, path: Path) -> AbstractContextManager[None]:
        return locked(path.with_suffix(f".lock{self.partial_ending}"))

    def read(self, path: Path) -> bytes | None:
        """The entry's content, if it is there, whole, and not another key's."""
        try:
            stored = path.read_bytes()
        except OSError:
            return None
        content = stored[:-_CHECKSUM_SIZE]
        if _checksum(path, content) != stored[-_CHECKSUM_SIZE:]:
            return None
        mark_used(path)
        return content

    def put(self, path: Path, content: bytes) -> None:
        # The checksum goes last, where the dynamic loader ignores it.
        self.write(path, lambda file: file.write(content + _checksum(path, content)))


def machine_code() -> CodeStore:
    numbas_own = f"*_{_HEX * 40}/*.nb[ic]"
    return _open("NUMBA_CACHE_DIR", "machine-code", ".kscode", [numbas_own, f"{_HEX * 12}/{numbas_own}"])


def cuda_kernels() -> CodeStore:
    outdated = [f"{_HEX * 32}.{kind}" for kind in ("so", "nvrtc", "flags")]
    return _open("KERNSWEEP_KERNEL_CACHE", "kernels", ".kskernel", outdated)


def _open(variable: str, name: str, ending: str, outdated: Sequence[str]) -> CodeStore:
    """Earlier formats had names that other tools use too, so they count as ours only in our own folder."""
    if chosen := os.environ.get(variable):
        return CodeStore(Path(chosen), ending, LIMIT)
    return CodeStore(user_folder() / name, ending, LIMIT, outdated)


def _checksum(path: Path, content: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + content).digest()
