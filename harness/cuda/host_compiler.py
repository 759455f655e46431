"""CUDA source to a shared library, with the system's C++ compiler."""

import ctypes
import os
import platform
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from kernsweep.harness.base.code_store import cuda_kernels
from kernsweep.harness.base.errors import Unavailable, UsageError
from kernsweep.harness.cuda.program import INCLUDE, Instance

_RUNTIME = INCLUDE.parent / "runtime"
_COMMON = (
    "-std=c++17", "-O1", "-shared", "-fPIC", "-pipe", "-w", "-fvisibility=hidden", "-fno-exceptions",
    "-fno-rtti", "-fno-threadsafe-statics", "-fno-strict-aliasing", "-ffp-contract=off", "-fno-math-errno",
    "-U_FORTIFY_SOURCE",
)  # fmt: skip
# Alignment checks call our own handler: -nostdlib keeps the sanitizer's library out, and links sooner.
_FOR_KERNELS = (
    "-fwrapv", "-fsanitize=alignment", "-fno-stack-protector",
    "-fno-asynchronous-unwind-tables", "-fno-builtin-printf", "-nostdlib", "-Wl,-z,norelro",
)  # fmt: skip
# Used where the compiler takes them. The first drops the file's other kernels early. The second lets vector
# loads go ahead in the runs that move an array off its alignment, so that one that overruns is caught.
_WHERE_KNOWN = ("-fwhole-program", "-Wa,-muse-unaligned-vector-move")
_HALF_HEADERS = ("cuda_fp16.h", "cuda_bf16.h")
# The prelude has what a kernel uses of these.
_BUILT_IN_HEADERS = ("cuda.h", "cuda_runtime.h", "device_launch_parameters.h", "assert.h", "cassert")
_EXTERN_SHARED = re.compile(
    r"\b(?:extern\s+((?:(?:volatile|const|__device__|__align__\s*\([^;]*?\))\s+)*)__shared__|__shared__\s+extern)\b"
    r"([^;]*?)\b(\w+)\s*\[\s*\]((?:\s*\[[^\];]*\])*)"
)


def find_compiler() -> list[str]:
    if chosen := os.environ.get("CXX", "").strip():
        with suppress(ValueError):
            program, *flags = shlex.split(chosen)
            if found := shutil.which(program):
                return [found, *flags]
        raise Unavailable(f"CXX is {chosen!r}, which is no program here; name a C++ compiler or unset it")
    for program in ("c++", "g++", "clang++"):
        if found := shutil.which(program):
            return [found]
    raise Unavailable("running CUDA source on the CPU needs a C++ compiler; install g++ or set CXX")


def load_runtime() -> ctypes.CDLL:
    """The scheduler and the page guards, whose symbols the kernels' libraries then find."""
    compiler = find_compiler()

    def build() -> bytes:
        with tempfile.TemporaryDirectory(prefix="kernsweep-") as scratch:
            return compile_library(
                [*compiler, *_COMMON, "-O2", f"-I{INCLUDE}", str(_RUNTIME / "launch.cpp"), "-ldl"],
                scratch,
                lambda log: Unavailable(f"{compiler[0]} cannot build the CPU's CUDA runtime:\n{log[-2000:]}"),
            )

    files = [*sorted(_RUNTIME.glob("*.[ch]*")), INCLUDE / "kernsweep_runtime.h"]
    return load_library(compiler, tuple(file.read_bytes() for file in files), build, ctypes.RTLD_GLOBAL)[0]


def load_kernel(instance: Instance) -> tuple[ctypes.CDLL, bytes]:
    """The kernel's library, loaded and as bytes. The runtime must be loaded first."""
    compiler = find_compiler()

    def build() -> bytes:
        with tempfile.TemporaryDirectory(prefix="kernsweep-") as scratch:
            unit = instance.write(
                Path(scratch, "source"), _prelude(instance), "KERNSWEEP_ENTRY", _bind_extern_shared
            )
            for name in _BUILT_IN_HEADERS:
                Path(scratch, name).touch()
            copies = instance.program.searched(Path(scratch, "source"))
            folders = [f"-I{folder}" for folder in (INCLUDE, *copies, scratch)]
            inputs = [
                *_for_any_compiler(instance.program.build.options),
                *folders,
                "-x",
                "c++",
                str(unit),
                "-lm",
                "-lc",
                "-lgcc",
            ]
            return compile_library(
                [*compiler, *_COMMON, *_FOR_KERNELS, *_known_flags(compiler), *inputs],
                scratch,
                lambda log: instance.failure(Path(compiler[0]).name, log),
            )

    key = (instance.key, _FOR_KERNELS, _WHERE_KNOWN, _BUILT_IN_HEADERS, _EXTERN_SHARED.pattern)
    try:
        return load_library(compiler, key, build, ctypes.RTLD_LOCAL)
    except OSError as error:
        if missing := re.search(r"undefined symbol: (\S+)", str(error)):
            raise UsageError(
                f"{instance.program.path}: {instance.name} uses {missing[1]}, which is declared but not "
                "defined; define it in this file or a header"
            ) from None
        raise Unavailable(f"cannot build or load {instance.name} for the CPU: {error}") from None


def _for_any_compiler(options: Sequence[str]) -> list[str]:
    """Macros and the language's version. The other options are about the GPU's code."""
    short = {"--std": "-std", "--define-macro=": "-D", "--undefine-macro=": "-U"}
    spelt = [
        re.sub("|".join(f"^{long}" for long in short), lambda long: short[long[0]], one) for one in options
    ]
    return [option for option in spelt if option.startswith(tuple(short.values()))]


def _prelude(instance: Instance) -> str:
    """The half types come ahead of the user's macros, since a macro named T would break them."""
    texts = instance.program.texts.values()
    halves = [header for header in _HALF_HEADERS if any(header in text for text in texts)]
    return "\n".join(f"#include <{header}>" for header in ("kernsweep_host.h", *halves))


def _known_flags(compiler: list[str]) -> list[str]:
    def known(flag: str) -> bool:
        with tempfile.TemporaryDirectory(prefix="kernsweep-") as scratch, suppress(ValueError):
            compile_library([*compiler, flag, "-Werror", "-c", "-x", "c++", os.devnull], scratch, ValueError)
            return True
        return False

    store = cuda_kernels()
    path = store.entry_path(("flags", _toolchain(compiler), _WHERE_KNOWN))
    return store.fetch(path, lambda: " ".join(filter(known, _WHERE_KNOWN)).encode()).decode().split()


def _toolchain(compiler: list[str]) -> tuple[object, ...]:
    program = os.stat(compiler[0])
    return tuple(compiler), program.st_size, program.st_mtime_ns, platform.machine(), _COMMON


def _bind_extern_shared(text: str) -> str:
    """No macro can define `extern __shared__ T name[]`, so it becomes a reference, on the same line."""

    def reference(match: re.Match[str]) -> str:
        qualifiers, element, name, inner_sizes = match.groups("")
        declaration = f"static {qualifiers}{element} (&{name})[]{inner_sizes}"
        lost_lines = "\n" * (match[0].count("\n") - declaration.count("\n"))
        return f"{declaration} = ::kernsweep_host::DynamicShared(){lost_lines}"

    return _EXTERN_SHARED.sub(reference, text)


def compile_library(command: list[str], scratch: str, failure: Callable[[str], Exception]) -> bytes:
    output = Path(scratch, "library.so")
    try:
        done = subprocess.run(
            [*command, "-o", str(output)],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env={**os.environ, "LC_ALL": "C", "TMPDIR": scratch},
        )
    except OSError as error:
        raise Unavailable(f"cannot run {command[0]}: {error.strerror}; set CXX to a C++ compiler") from None
    if done.returncode or not output.exists():
        raise failure(done.stderr.decode(errors="replace"))
    return output.read_bytes()


def load_library(
    compiler: list[str], key: object, build: Callable[[], bytes], mode: int
) -> tuple[ctypes.CDLL, bytes]:
    store = cuda_kernels()
    path = store.entry_path(("library", _toolchain(compiler), key))
    binary = store.fetch(path, build)
    if store.read(path) == binary:
        with suppress(OSError):  # the folder may forbid running code
            return ctypes.CDLL(str(path), mode), binary
    with tempfile.TemporaryDirectory(prefix="kernsweep-") as scratch:
        copy = Path(scratch, path.name)
        copy.write_bytes(binary)
        return ctypes.CDLL(str(copy), mode), binary
