"""The files that a user's kernel is made of, as far as they can be found without running it."""

import ast
import importlib.util
import os
import re
from collections.abc import Iterator
from pathlib import Path

from kernsweep.harness.implementations.finding import Target

_C_SUFFIXES = (".cu", ".cuh", ".h", ".hpp", ".c", ".cc", ".cpp", ".inl", ".inc")
_BINARY_SUFFIXES = (".ptx", ".cubin", ".fatbin", ".hsaco", ".so", ".onnx", ".pt", ".pt2", ".safetensors")
_NAMED_SUFFIXES = (*_C_SUFFIXES, *_BINARY_SUFFIXES, ".py", ".npy", ".json")
_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*"([^"\n\0]+)"', re.MULTILINE)


def main_file(target: Target) -> Path | None:
    """None for a built-in or installed implementation."""
    path = target.location if target.is_file else f"{target.location}.py"
    return Path(os.path.abspath(path)) if os.path.isfile(path) else None


def implementation_files(target: Target) -> list[Path]:
    """Of a file, or of a module wherever it is installed, with what that imports from its own package."""
    if main := main_file(target):
        return kernel_files(main)
    package, *rest = target.location.split(".")
    try:
        spec = importlib.util.find_spec(package)  # Of a top-level name, so nothing is imported.
    except (ImportError, ValueError):
        spec = None
    if spec and not rest and spec.origin and os.path.isfile(spec.origin):
        candidates = [Path(spec.origin)]
    else:
        folders = (spec.submodule_search_locations or ()) if spec else [os.path.abspath(package)]
        stems = [Path(folder, *rest) for folder in folders]
        candidates = [file for stem in stems for file in (stem / "__init__.py", Path(f"{stem}.py"))]
    for main in filter(os.path.isfile, candidates):
        if package == "kernsweep":  # Its imports would take in the whole harness.
            return sorted(file for file in main.parent.rglob("*") if file.suffix in (".py", *_C_SUFFIXES))
        return kernel_files(main, main.parents[len(rest) + (main.name == "__init__.py")])
    return []


def kernel_files(main: Path, root: Path | None = None) -> list[Path]:
    """`main`, the modules in `root` that it imports, the files that those name, and what they include."""
    found, waiting = {main: None}, [main]
    while waiting:
        for path in _needed_by(waiting.pop(), root or main.parent):
            path = Path(os.path.abspath(path))
            if path not in found and os.path.isfile(path) and os.access(path, os.R_OK):
                found[path] = None
                waiting.append(path)
    return list(found)


def _needed_by(path: Path, root: Path) -> Iterator[Path]:
    if path.suffix in _C_SUFFIXES:
        yield from (path.parent / os.fsdecode(name) for name in _INCLUDE.findall(path.read_bytes()))
    elif path.suffix == ".py":
        try:
            nodes = list(ast.walk(ast.parse(path.read_bytes())))
        except (OSError, SyntaxError, ValueError, RecursionError):
            return  # The worker that loads it says what is wrong.
        texts = {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}
        yield from _named_files(path, {text for text in texts if len(text) < 256 and text.isprintable()})
        for node in nodes:
            if isinstance(node, ast.Import):
                yield from (file for alias in node.names for file in _module_files(root, alias.name))
            elif isinstance(node, ast.ImportFrom) and node.level <= len(path.parents):
                base = path.parents[node.level - 1] if node.level else root
                for alias in node.names:
                    yield from _module_files(base, f"{node.module or ''}.{alias.name}".lstrip("."))


def _module_files(folder: Path, module: str) -> Iterator[Path]:
    for part in module.split("."):
        yield from (folder / f"{part}.py", folder / part / "__init__.py")
        folder = folder / part


def _named_files(path: Path, texts: set[str]) -> Iterator[Path]:
    """As in `with_suffix(".cu")`, `"pool.cu"`, `here / "cuda" / "pool.cu"` and `f"{name}.cu"`."""
    relative = sorted(text for text in texts if text and not os.path.isabs(text))
    folders = [path.parent, *(path.parent / text for text in relative if os.path.isdir(path.parent / text))]
    for text in relative:
        for folder in folders:
            if text in _C_SUFFIXES:
                yield from sorted(folder.glob(f"*{text}"))
            elif text.endswith(_NAMED_SUFFIXES):
                yield folder / text
