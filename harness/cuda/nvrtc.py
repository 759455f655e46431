"""CUDA source to a cubin, with NVRTC. It needs no GPU, and through ctypes it releases the GIL."""

import ctypes
import os
import re
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from kernsweep.harness.base.code_store import cuda_kernels
from kernsweep.harness.base.errors import Unavailable, UsageError
from kernsweep.harness.cuda.program import INCLUDE, Instance

_OPTIONS = ("-lineinfo", "--device-as-default-execution-space")
_PRELUDE = "#include <kernsweep_signature.h>\n#include <kernsweep_constants.h>"
# NVRTC has no C library, though it knows the functions of these headers.
_STAND_INS = {
    **dict.fromkeys(("stdint.h", "cstdint"), "#include <kernsweep_stdint.h>\n"),
    **{name: "" for stem in ("math", "float", "limits", "stdio", "stddef", "stdlib", "assert")
       for name in (f"{stem}.h", f"c{stem}")},
    **dict.fromkeys(("cuda.h", "cuda_runtime.h", "device_launch_parameters.h"), ""),
}  # fmt: skip
_CCCL_INCLUDED = re.compile(r'#\s*include\s*[<"](cub/|cuda/|thrust/|cooperative_groups)')
_INVALID_OPTION = 5
_loading = threading.Lock()


@dataclass(frozen=True)
class Cubin:
    symbol: str
    image: bytes


def compile_cubin(instance: Instance, arch: str) -> Cubin:
    """The kernel compiled for its file's own target or else `arch`, such as sm_90; kept in the store."""
    arch = instance.program.build.arch or arch
    key = (
        instance.key,
        arch,
        version(),
        _toolkit_headers(),
        _cccl_headers(),
        _OPTIONS,
        _PRELUDE,
        tuple(_STAND_INS.items()),
    )
    store = cuda_kernels()
    content = store.fetch(store.entry_path(("cubin", key)), lambda: _build(instance, arch))
    symbol, _, image = content.partition(b"\0")
    return Cubin(symbol.decode(), image)


def version() -> str:
    major, minor = ctypes.c_int(), ctypes.c_int()
    with _loading:
        _library().nvrtcVersion(ctypes.byref(major), ctypes.byref(minor))
    return f"{major.value}.{minor.value}"


@cache
def _library() -> ctypes.CDLL:
    names = ["libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12"]
    with suppress(ImportError, RuntimeError):
        from cuda.pathfinder import load_nvidia_dynamic_lib

        names.insert(0, load_nvidia_dynamic_lib("nvrtc").abs_path)
    for name in filter(None, names):
        with suppress(OSError):
            return ctypes.CDLL(name)
    raise Unavailable("NVRTC was not found; pip install 'kernsweep[cuda13]' or 'kernsweep[cuda12]'")


@cache
def _toolkit_headers() -> str | None:
    """The folder of cuda_fp16.h: beside the NVRTC in use if it is there, so that their versions agree."""
    library = Path(_library()._name)
    folders = [library.parent.parent / "include"] if library.is_absolute() else []
    with suppress(ImportError, RuntimeError):
        from cuda.pathfinder import find_nvidia_header_directory

        folders += map(Path, filter(None, [find_nvidia_header_directory("cudart")]))
    roots = (os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), "/usr/local/cuda")
    folders += [Path(root, "include") for root in roots if root]
    return next((str(folder) for folder in folders if (folder / "cuda_fp16.h").is_file()), None)


@cache
def _cccl_headers() -> str | None:
    """The folder of libcu++ and CUB, which cooperative groups need too."""
    toolkit = _toolkit_headers()
    folders = [Path(toolkit, "cccl"), Path(toolkit)] if toolkit else []
    with suppress(ImportError, RuntimeError):
        from cuda.pathfinder import find_nvidia_header_directory

        folders += map(Path, filter(None, [find_nvidia_header_directory("cccl")]))
    return next((str(folder) for folder in folders if (folder / "cuda" / "std").is_dir()), None)


def _build(instance: Instance, arch: str) -> bytes:
    with tempfile.TemporaryDirectory(prefix="kernsweep-") as scratch:
        uses_cccl = any(map(_CCCL_INCLUDED.search, instance.program.texts.values()))
        prelude = "#define KERNSWEEP_CCCL\n" * uses_cccl + _PRELUDE
        unit = instance.write(Path(scratch, "source"), prelude, "KERNSWEEP_DESCRIBE")
        for name, text in _STAND_INS.items():
            Path(scratch, name).write_text(text)
        # Ours come last: the folder also holds the CPU's cuda_fp16.h.
        copies, own = instance.program.searched(Path(scratch, "source")), instance.program.build.with_standard
        folders = filter(None, [*copies, scratch, _toolkit_headers(), _cccl_headers(), INCLUDE])
        options = [*_OPTIONS, *own, f"--gpu-architecture={arch}", *(f"-I{folder}" for folder in folders)]
        program = ctypes.c_void_p()
        _call("nvrtcCreateProgram", ctypes.byref(program), unit.read_bytes(), b"kernsweep.cu", 0, None, None)
        try:
            return _compile(program, instance, options, arch)
        finally:
            _call("nvrtcDestroyProgram", ctypes.byref(program))


def _compile(program: ctypes.c_void_p, instance: Instance, options: list[str], arch: str) -> bytes:
    name = instance.name.encode()
    _call("nvrtcAddNameExpression", program, name)
    table = (ctypes.c_char_p * len(options))(*map(os.fsencode, options))
    if status := _library().nvrtcCompileProgram(program, len(options), table):
        log = _output(program, "ProgramLog").rstrip(b"\0").decode(errors="replace")
        build = instance.program.build
        if status == _INVALID_OPTION and (build.arch or build.options):
            raise UsageError(f"{instance.program.path}: NVRTC {version()} refuses its options: {log.strip()}")
        if status == _INVALID_OPTION or "nvrtc-builtins" in log:
            raise Unavailable(f"NVRTC {version()} cannot compile for {arch}: {log.strip()}")
        raise instance.failure(f"NVRTC {version()} ({arch})", log)
    symbol = ctypes.c_char_p()
    _call("nvrtcGetLoweredName", program, name, ctypes.byref(symbol))
    if not (image := _output(program, "CUBIN")):
        raise Unavailable(f"NVRTC makes no machine code for {arch}; name a real GPU's, such as sm_90")
    return (symbol.value or b"") + b"\0" + image


def _output(program: ctypes.c_void_p, what: str) -> bytes:
    size = ctypes.c_size_t()
    _call(f"nvrtcGet{what}Size", program, ctypes.byref(size))
    content = ctypes.create_string_buffer(size.value)
    _call(f"nvrtcGet{what}", program, content)
    return content.raw


def _call(function: str, *arguments: object) -> None:
    if status := getattr(_library(), function)(*arguments):
        raise Unavailable(f"{function} failed with NVRTC status {status}")
