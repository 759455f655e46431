"""The store of references, and where the caches are by default."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from kernsweep.cache.entries import Entries, mark_used

if TYPE_CHECKING:
    import numpy as np

DEFAULT_LIMIT = 20 * 2**30


def default_folder() -> Path:
    if os.environ.get("KERNSWEEP_CACHE"):
        return Path(os.environ["KERNSWEEP_CACHE"]).expanduser()
    return user_folder()


def user_folder() -> Path:
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    return Path(os.path.expanduser(os.environ.get("XDG_CACHE_HOME") or usual)) / "kernsweep"


class Store(Entries):
    def __init__(self, folder: str | Path | None = None, limit: int = DEFAULT_LIMIT) -> None:
        self.folder = (Path(folder).expanduser() if folder else default_folder()).absolute()
        super().__init__(self.folder / "references", ".ksref", limit)

    @property
    def disabled(self) -> bool:
        return os.path.exists(self.folder / ".disabled")

    def get(self, key: str) -> dict[str, np.ndarray] | None:
        from kernsweep.cache.entry import read_entry

        path = f"{self.path}/{key}{self.ending}"
        try:
            arrays = read_entry(path, key)
        except (OSError, ValueError, KeyError, TypeError):
            return None
        mark_used(path)
        return arrays

    def put(self, key: str, arrays: Mapping[str, np.ndarray]) -> None:
        from kernsweep.cache.entry import write_entry

        if sum(array.nbytes for array in arrays.values()) <= self.limit:
            self.write(self.path / f"{key}{self.ending}", lambda file: write_entry(file, key, arrays))
