"""Finds a list of known failures or a matrix that is shipped in a folder of `datasets`."""

import os
from pathlib import Path

from kernsweep.harness.model import registry
from kernsweep.harness.model.axes import normal_name


def shipped_files(folder: str) -> dict[str, Path]:
    return {path.stem: path for path in sorted(registry.shipped_path(folder).glob("*.yaml"))}


def find_file(folder: str, name: str) -> Path | None:
    """As with datasets, a shipped name comes first and `./NAME` is always a file."""
    for stem, path in shipped_files(folder).items():
        if normal_name(stem) == normal_name(name):
            return path
    return Path(name) if os.path.exists(name) or os.path.dirname(name) else None
