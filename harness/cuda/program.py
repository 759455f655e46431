"""A .cu file with its local headers, and one kernel of it as a compiler is to see it."""

import hashlib
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from kernsweep.harness.base.errors import UsageError, suggestion

INCLUDE = Path(__file__).resolve().parent / "include"

_INCLUDED = re.compile(r'^[ \t]*#[ \t]*(?:include[ \t]*|define[ \t]+\w+[ \t]+)["<]([^">\n]+)[">]', re.M)
_KERNEL = re.compile(r"__global__\s+(?:void\s+|__launch_bounds__\s*\([^{;]*?\)\s*)+(\w+)\s*\(")
_INCLUDE_CHAIN = re.compile(r"(In file included| +) from ")
_ENTRY_FILE = "kernsweep-entry"
_MOST_LOG_LINES = 40


@dataclass(frozen=True)
class Build:
    """How a user has asked for a file to be compiled."""

    include: tuple[Path, ...] = ()
    options: tuple[str, ...] = ()
    arch: str | None = None

    @property
    def with_standard(self) -> tuple[str, ...]:
        """The options, and C++17 unless they name another."""
        is_named = any(option.lstrip("-").startswith("std") for option in self.options)
        return self.options if is_named else (*self.options, "--std=c++17")


@dataclass(frozen=True)
class Program:
    """The files' text is read once, so that what is compiled is what the cache key was made from."""

    path: Path
    texts: Mapping[Path, str]
    digest: str
    build: Build = field(default_factory=Build)

    @classmethod
    def read(cls, path: Path, build: Build | None = None) -> "Program":
        build = build or Build()
        texts: dict[Path, str] = {}
        pending = [path]
        while pending:
            file = pending.pop()
            if file in texts:
                continue
            try:
                texts[file] = file.read_text(encoding="utf-8-sig", errors="replace")
            except OSError as error:
                raise UsageError(f"{file}: cannot read this CUDA source: {error.strerror}") from None
            for name in _INCLUDED.findall(texts[file]):
                places = (
                    os.path.normpath(folder / name) for folder in (file.parent, path.parent, *build.include)
                )
                pending += [Path(place) for place in places if os.path.isfile(place)]
        return cls(path, texts, hashlib.sha256(repr((texts, build)).encode()).hexdigest(), build)

    def searched(self, folder: Path) -> list[Path]:
        """The include folders, among the copies that `Instance.write` makes in `folder`."""
        return [folder / one.relative_to(one.anchor) for one in (self.path.parent, *self.build.include)]


@dataclass(frozen=True)
class Instance:
    """One kernel of a program, under one set of macros."""

    program: Program
    name: str
    defines: tuple[tuple[str, str], ...]
    on_host: bool = False
    """`name` then lists host functions."""

    @classmethod
    def of(cls, program: Program, name: str, defines: Mapping[str, object]) -> "Instance":
        if not isinstance(name, str) or not re.fullmatch(r"[\w:][^\n;]*", name):
            raise UsageError(f"{program.path}: {name!r} is no kernel name; write scale or scale<float, 4>")
        macros = {
            key: str(int(value) if isinstance(value, bool) else value) for key, value in defines.items()
        }
        for macro, text in macros.items():
            if not str(macro).isidentifier() or "\n" in text:
                raise UsageError(
                    f"{program.path}: cannot define {macro!r} as {text!r}; use a name and one line of text"
                )
        return cls(program, name, tuple(sorted(macros.items())))

    @property
    def key(self) -> tuple[object, ...]:
        return self.program.digest, self.name, self.defines, _own_digest()

    def write(self, folder: Path, prelude: str, entry: str, rewrite: Callable[[str], str] = str) -> Path:
        """Copies the files into `folder`, marked with their true places, and gives the file to compile.

        That file lies beside the copy of the user's. Macros are defined after our own headers, whose
        names they would otherwise replace.
        """
        for path, text in self.program.texts.items():
            copy = folder / path.relative_to(path.anchor)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(f"#line 1 {_quoted(path)}\n{rewrite(text)}\n", encoding="utf-8")
        main = folder / self.program.path.relative_to(self.program.path.anchor)
        lines = [
            prelude,
            '#line 1 "defines"',
            *(f"#define {macro} {text}" for macro, text in self.defines),
            f'#include "{main.name}"',
            f'#line 1 "{_ENTRY_FILE}"',
            f"{entry}({self.name})\n",
        ]
        unit = main.with_name(f"{_ENTRY_FILE}.cu")
        unit.write_text("\n".join(lines), encoding="utf-8")
        return unit

    def failure(self, compiler: str, log: str) -> UsageError:
        """The compiler's complaint, led by its first error, with every place written file:line."""
        log = re.sub(r"^(\S.*?)\((\d+)\): ", r"\1:\2: ", log, flags=re.M)
        lines = [line for line in log.splitlines() if line.strip() and not _INCLUDE_CHAIN.match(line)]
        errors = [line for line in lines if re.search(r": (\w+ )?error( #\S+)?: |undefined reference", line)]
        first = errors[0] if errors else f"{self.program.path}: the compiler failed"
        if first.startswith(_ENTRY_FILE) or re.match(r".*/kernsweep_(signature|calls)\.h:", first):
            reason = first.rpartition("error: ")[2]
            if self.on_host:
                remedy = (
                    "name each with its namespace and template arguments, and wrap one that is overloaded"
                )
                return UsageError(f"{self.program.path}: cannot call {self.name} ({reason}); {remedy}")
            known = [name for text in self.program.texts.values() for name in _KERNEL.findall(text)]
            if self.name.partition("<")[0].rpartition("::")[2].strip() in known:
                remedy = "check its namespace, its template arguments and the defines"
            else:
                remedy = suggestion(self.name, known) if known else "declare it __global__ void"
            return UsageError(f"{self.program.path}: no kernel {self.name} ({reason}); {remedy}")
        macros = "".join(f" -D{macro}={text}" for macro, text in self.defines)
        heading = f"{compiler} could not compile {self.name}{macros} of {self.program.path}:"
        shown = [line for line in lines if not line.startswith(_ENTRY_FILE)][:_MOST_LOG_LINES]
        return UsageError("\n".join([first, heading, *shown]))


def _quoted(path: Path) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", str(path)).replace("\n", r"\n") + '"'


@cache
def _own_digest() -> str:
    """Of the headers that we compile into every kernel."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(INCLUDE.glob("*.h")))).hexdigest()
