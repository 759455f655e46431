"""A digest of all that an op's reference is made of, for the cache's keys."""

import ast
import importlib.util
import os
import sys
from collections.abc import Iterator
from importlib.machinery import all_suffixes
from pathlib import Path

import xxhash

import kernsweep
from kernsweep import harness
from kernsweep.harness.base import opened_files
from kernsweep.harness.model.op import Op

# These only compute, or read files through `open`, which is watched. Any other module is read as part of the
# op. If it has no source, or is of the standard library, it may depend on things that we cannot see.
_TRANSPARENT = frozenset(
    """numpy scipy ml_dtypes numba torch jax cupy triton einops mpmath sympy yaml kernsweep
    __future__ abc bisect cmath collections contextlib copy csv dataclasses decimal enum fractions functools
    heapq itertools json math numbers operator re statistics string struct textwrap types typing
    typing_extensions warnings""".split()  # noqa: SIM905
)
_WAYS_ROUND = frozenset(
    {"__import__", "eval", "exec", "cpp_extension", "ctypeslib", "load_library", "from_file", "hub"}
)
# Other libraries' `load`, such as torch.jit's, may open the file from C.
_WATCHED_LOADS = frozenset({"json.load", "yaml.load", "np.load", "numpy.load", "tl.load"})


class _Untraceable(Exception):
    pass


class ReferenceIdentity:
    """kernsweep itself, the installed libraries, the op's modules with all that they import and open."""

    def __init__(self, op: Op) -> None:
        homes = [sys.modules[cls.__module__] for cls in type(op).__mro__]
        self._sources: dict[str, str] = {}
        self._libraries: set[Path] = set()
        self._fixed: str | None = None
        try:
            for module in homes:
                if _is_outside(module.__name__):
                    self._follow(Path(module.__file__ or ""))
            if op._home:
                self._follow(Path(op._home))
        except (_Untraceable, OSError, SyntaxError, ValueError, ImportError):
            return
        self._fixed = xxhash.xxh3_128_hexdigest(b"\0".join([*_kernsweep_sources(), *self._installed()]))

    def digest(self) -> str | None:
        """None where it is not known. It changes when the reference opens a further file."""
        files = dict(self._sources)
        for path, opened in list(opened_files.opened.items()):
            if path in self._sources or not opened.readers.isdisjoint(self._sources):
                files[path] = opened.digest
        if self._fixed is None or opened_files.WRITTEN in files.values():
            return None
        named = sorted((os.path.basename(path), digest) for path, digest in files.items())
        return f"{self._fixed} {named}"

    def _follow(self, path: Path) -> None:
        path = path.absolute()
        if str(path) in self._sources:
            return
        self._sources[str(path)] = opened_files.digest_of_file(str(path))
        if path.suffix != ".py":
            raise _Untraceable
        for node in ast.walk(ast.parse(path.read_bytes())):
            words = " ".join(str(getattr(node, field, "")) for field in ("id", "attr", "name", "module"))
            if not _WAYS_ROUND.isdisjoint(words.replace(".", " ").split()):
                raise _Untraceable
            if "load" in words.split() and ast.unparse(node) not in _WATCHED_LOADS:
                raise _Untraceable
            if isinstance(node, ast.Import):
                for alias in node.names:
                    self._follow_import(alias.name)
            elif isinstance(node, ast.ImportFrom):
                for name in (f"{node.module or ''}.{alias.name}".lstrip(".") for alias in node.names):
                    if node.level:
                        self._follow_below(path.parents[node.level - 1], name.split("."))
                    else:
                        self._follow_import(name)

    def _follow_import(self, name: str) -> None:
        top, *rest = name.split(".")
        if top == "kernsweep" or (top in sys.stdlib_module_names and top in _TRANSPARENT):
            return
        spec = importlib.util.find_spec(top)  # Of a top-level name, so nothing is imported.
        if spec is None or top in sys.stdlib_module_names:
            raise _Untraceable
        folders = [Path(folder) for folder in spec.submodule_search_locations or ()]
        for place in folders or [Path(spec.origin or "")]:
            if top in _TRANSPARENT and not opened_files.is_users(str(place.absolute())):
                self._libraries.add(place)
            elif folders:
                self._follow_below(place, rest)
            else:
                self._follow(place)

    def _follow_below(self, folder: Path, parts: list[str]) -> None:
        for part in (*parts, "__init__"):
            for stem in ("__init__", part):
                for path in filter(Path.is_file, (folder / f"{stem}{suffix}" for suffix in all_suffixes())):
                    self._follow(path)
            folder = folder / part

    def _installed(self) -> Iterator[bytes]:
        """Every package's list of checksums, and what was edited since in those that the op imports."""
        records = opened_files.installed_records()
        yield sys.version.encode()
        yield from sorted({path.parent.name.encode() + text for path, text in records.items()})
        for library in sorted(self._libraries):
            installed = max(
                (path.stat().st_mtime for path in records if path.parents[1] == library.parent), default=0
            )
            for path in sorted(library.rglob("*") if library.is_dir() else [library]):
                if (
                    path.suffix not in (".pyc", ".nbi", ".nbc")
                    and path.is_file()
                    and path.stat().st_mtime > installed
                ):
                    yield opened_files.digest_of_file(str(path)).encode()


def _is_outside(module: str) -> bool:
    return module.partition(".")[0] not in ("kernsweep", "builtins", "abc", "typing")


def _kernsweep_sources() -> Iterator[bytes]:
    """Found from the package's root, so that no move can leave a folder out."""
    yield kernsweep.__version__.encode()
    for folder in sorted(Path(harness.__file__).absolute().parents[1].glob("*/__init__.py")):
        yield from (path.read_bytes() for path in sorted(folder.parent.rglob("*.py")))
