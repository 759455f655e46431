"""Imports a user's Python file by its path."""

import hashlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType

_imported: dict[Path, tuple[bytes, ModuleType]] = {}


def import_file(path: Path, *, plain_name: bool) -> ModuleType:
    """Once, unless it is edited. Its neighbours can import it, and it can import them.

    With `plain_name` the module is named after the file if that name is free, as tools that cache compiled
    code by module expect. Else its name follows from its path, so that pickles hold in another process.
    """
    path = path.absolute()
    source, is_free = path.read_bytes(), path.stem.isidentifier() and not module_exists(path.stem)
    if path in _imported and _imported[path][0] == source:
        return _imported[path][1]
    name = (
        path.stem
        if plain_name and is_free
        else f"kernsweep_file_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    )
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None, "the name ends in .py"
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    if is_free or _is_this_file(path):
        sys.modules[path.stem] = module
    if str(path.parent) not in sys.path[:1]:
        sys.path.insert(0, str(path.parent))
    # Not through cached bytecode, which misses an edit of equal length made within a second.
    writes_none, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        exec(compile(source, str(path), "exec", dont_inherit=True), module.__dict__)
    finally:
        sys.dont_write_bytecode = writes_none
    _imported[path] = source, module
    return module


def module_exists(name: str) -> bool:
    return name in sys.modules or (name.isidentifier() and importlib.util.find_spec(name) is not None)


def _is_this_file(path: Path) -> bool:
    """Whether importing its name would run it a second time."""
    spec = path.stem.isidentifier() and path.stem not in sys.modules and importlib.util.find_spec(path.stem)
    return bool(spec and spec.origin == str(path))
