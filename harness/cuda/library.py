"""`CudaLibrary`: a whole .cu file, compiled by nvcc, whose host functions launch its kernels."""

import ctypes
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from kernsweep.harness.base.errors import Unavailable, UsageError, suggestion
from kernsweep.harness.base.system import require_support
from kernsweep.harness.cuda.arrays import KINDS, device_of
from kernsweep.harness.cuda.errors import LaunchError
from kernsweep.harness.cuda.gpu import target_for
from kernsweep.harness.cuda.host_compiler import compile_library, load_library
from kernsweep.harness.cuda.presence import has_driver
from kernsweep.harness.cuda.program import INCLUDE, Instance
from kernsweep.harness.cuda.signature import ArgumentBuffer, Signature
from kernsweep.harness.cuda.source import Place, read_program

_OPTIONS = ("-shared", "-lineinfo", "-Xcompiler=-fPIC,-fvisibility=hidden", "-Xlinker=--no-undefined")


class _Entry(ctypes.Structure):
    _fields_ = (("description", ctypes.c_void_p), ("description_size", ctypes.c_ulong))


class CudaLibrary:
    """A CUDA file with host code, and the names of the host functions to call, such as "launch<float>".

    They share one library, so one may set up what another uses. The file's `main` never runs. `options` are
    nvcc's, such as "-lcublas"; the rest is as for `CudaSource`.
    """

    def __init__(
        self,
        path: Place,
        functions: str | Sequence[str],
        *,
        include: Place | Sequence[Place] = (),
        options: str | Sequence[str] = (),
        arch: str | None = None,
    ) -> None:
        program = read_program(path, include, options, arch, sys._getframe(1).f_globals.get("__file__"))
        self.path, self._names = program.path, [functions] if isinstance(functions, str) else [*functions]
        if not self._names:
            raise UsageError(f"{self.path}: functions is empty; name the host functions that you will call")
        listed = ", ".join(Instance.of(program, name, {}).name for name in self._names)
        self._instance = Instance(program, listed, (), on_host=True)

    def __repr__(self) -> str:
        return f"CudaLibrary({str(self.path)!r}, {self._names!r})"

    def call(self, name: str, *arguments: Any) -> None:
        """Compiles the file if need be. Arguments pass as they do to `CudaSource.launch`."""
        if name not in self._names:
            raise UsageError(f"{self.path}: {name} is not among functions; {suggestion(name, self._names)}")
        if isinstance(self._loaded, str):
            raise UsageError(self._loaded)
        library, functions = self._loaded
        entry, signature = functions[name]
        buffer = ArgumentBuffer(signature)
        signature.pack(buffer, arguments, tuple(map(type, arguments)))
        on_gpu = any(device_of(one, kind) == "cuda" for one in arguments if (kind := KINDS[type(one)]))
        if failure := library.kernsweep_call(entry, ctypes.c_void_p(buffer.table_address), on_gpu):
            raise LaunchError(f"{name}: {failure.decode(errors='replace')}")

    @cached_property
    def _loaded(self) -> tuple[ctypes.CDLL, dict[str, tuple[Any, Signature]]] | str:
        try:
            library = _load(self._instance)
        except UsageError as error:
            return str(error)  # Or each case would compile it again.
        library.kernsweep_entry.restype = ctypes.POINTER(_Entry)
        library.kernsweep_call.restype = ctypes.c_char_p
        functions = {}
        for number, name in enumerate(self._names):
            entry = library.kernsweep_entry(number)
            description = ctypes.string_at(entry.contents.description, entry.contents.description_size)
            functions[name] = entry, Signature(description, name)
        return library, functions


def _load(instance: Instance) -> ctypes.CDLL:
    require_support()
    program = instance.program
    if not (nvcc := shutil.which("nvcc")):
        raise Unavailable(f"{program.path} needs nvcc; put the CUDA toolkit's bin folder on PATH")
    options = [*_OPTIONS, *program.build.with_standard]
    if arch := target_for(program) if has_driver() else program.build.arch:
        # With -arch, a pass for plain sm_90 would refuse sm_90a's instructions.
        options.append(f"-gencode=arch={arch.replace('sm', 'compute')},code={arch}")

    def build() -> bytes:
        with tempfile.TemporaryDirectory(prefix="kernsweep-") as scratch:
            copies = Path(scratch, "source")
            unit = instance.write(copies, f'#include "{INCLUDE / "kernsweep_calls.h"}"', "KERNSWEEP_EXPORT")
            command = [nvcc, str(unit), *options, *(f"-I{folder}" for folder in program.searched(copies))]
            return compile_library(command, scratch, lambda log: instance.failure("nvcc", log))

    version = subprocess.run([nvcc, "--version"], capture_output=True).stdout
    try:
        return load_library([nvcc], (instance.key, options, version), build, ctypes.RTLD_LOCAL)[0]
    except OSError as error:
        raise Unavailable(f"{program.path}: {error}; add that library's folder to LD_LIBRARY_PATH") from None
