"""A cache's files in a folder that may be anyone's: written atomically, shared, bounded in size."""

import os
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from random import SystemRandom
from typing import BinaryIO, NamedTuple

_ABANDONED_AFTER_SECONDS = 3600
_PRUNES_PER_LIMIT = 16


class File(NamedTuple):
    used: float
    size: int
    path: Path


class Entries:
    """Only names with this `ending`, or that fit a glob in `outdated`, are ever counted or deleted."""

    def __init__(self, path: Path, ending: str, limit: int, outdated: Sequence[str] = ()) -> None:
        self.path, self.ending, self.limit = path.absolute(), ending, limit
        self.partial_ending = f"{ending}-part"
        self._outdated = outdated

    def write(self, path: Path, fill: Callable[[BinaryIO], object]) -> None:
        partial, size = path.with_suffix(f".{os.urandom(6).hex()}{self.partial_ending}"), 0
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with partial.open("xb") as file:
                    fill(file)
                    size = file.tell()
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
        # By lot, since a count of bytes would start again in each process, and short ones would never prune.
        if SystemRandom().random() * self.limit < size * _PRUNES_PER_LIMIT:
            self.prune()

    def files(self) -> list[File]:
        return self._find(f"*{self.ending}", *self._outdated)

    def prune(self, limit: int | None = None) -> list[File]:
        """Deletes the least recently used entries until the rest fit, and returns those deleted."""
        doomed = []
        room = self.limit if limit is None else limit
        for file in sorted(self.files(), reverse=True):
            room -= file.size
            if room < 0:
                doomed.append(file)
        return self.remove_abandoned() + _delete(doomed)

    def clear(self) -> list[File]:
        return self.remove_abandoned() + _delete(self.files() + self._find(f"*{self.partial_ending}"))

    def remove_abandoned(self) -> list[File]:
        """The partial files and folders of processes that were killed."""
        partial = self._find(f"*{self.partial_ending}")
        abandoned = [file for file in partial if time.time() - file.used > _ABANDONED_AFTER_SECONDS]
        for file in abandoned:
            shutil.rmtree(file.path, ignore_errors=True)
        return _delete(abandoned)

    def _find(self, *globs: str) -> list[File]:
        found = []
        for glob in globs:
            with suppress(OSError):
                for path in self.path.glob(glob):
                    with suppress(OSError):  # Another process may prune meanwhile.
                        status = path.lstat()
                        found.append(File(status.st_mtime, status.st_size, path))
        return found


def mark_used(path: str | Path) -> None:
    with suppress(OSError):
        os.utime(path)


def _delete(files: list[File]) -> list[File]:
    deleted = []
    for file in files:
        with suppress(OSError):
            file.path.unlink()
            deleted.append(file)
    return deleted
