"""`CudaSource`: a .cu file whose kernels run on the GPU or the CPU, wherever their arrays are."""

import os
import re
import shlex
import sys
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, Protocol

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.base.system import require_support
from kernsweep.harness.cuda.arrays import KINDS, device_of
from kernsweep.harness.cuda.errors import LaunchError
from kernsweep.harness.cuda.launch_shape import Extent, launch_shape
from kernsweep.harness.cuda.program import Build, Instance, Program

Place = str | os.PathLike[str]

# A header that only the compiler found could change unseen, and a stale kernel would be tested.
_OPTIONS_WITH_A_KEYWORD = {
    "include=[FOLDER]": ("-I", "--include-path", "-isystem"),
    "#include": ("-include", "--pre-include"),
    "arch=": ("-arch", "--gpu-architecture", "-gencode", "--generate-code"),
}
_DEVICE_BY_TYPES: dict[tuple[type, ...], str] = {}


class _Kernel(Protocol):
    def launch(
        self, shape: tuple[int, ...], shared: int, arguments: Sequence[Any], types: tuple[type, ...]
    ) -> None: ...


class CudaSource:
    """A CUDA source file. A relative path is looked up beside the calling file, then in the current folder.

    The file and its local headers are read now. Each kernel is compiled when first needed, and kept on disk.
    `include` has more folders of headers, `options` NVRTC's flags, and `arch` a target such as "sm_90a".
    """

    def __init__(
        self,
        path: Place,
        *,
        include: Place | Sequence[Place] = (),
        options: str | Sequence[str] = (),
        arch: str | None = None,
    ) -> None:
        self._program = read_program(path, include, options, arch, sys._getframe(1).f_globals.get("__file__"))
        self.path = self._program.path
        self._kernels: dict[object, _Kernel | str] = {}  # a string is the message of a failed compile

    def __repr__(self) -> str:
        return f"CudaSource({str(self.path)!r})"

    def compile(self, name: str, defines: Mapping[str, object] | None = None, device: str = "cuda") -> None:
        """Compiles ahead of the first launch, for "cuda" or "cpu". Any thread may call it."""
        self._kernel(name, defines, device)

    def launch(
        self,
        name: str,
        grid: Extent,
        block: Extent,
        *arguments: Any,
        shared: int = 0,
        defines: Mapping[str, object] | None = None,
    ) -> None:
        """Runs `name<<<grid, block, shared>>>(*arguments)`; `name` may be a template instance.

        GPU arrays queue it on the current stream; arrays in host memory run it on the CPU. An array passes
        as the pointer to its first element, None as a null pointer, a Python number as the parameter's
        type, and a NumPy scalar or `bytes` as it is.
        """
        shape = launch_shape(grid, block)
        if shape is None:
            return
        if (type(shared) is not int and not isinstance(shared, Integral)) or not 0 <= shared < 2**31:
            raise LaunchError(f"{name}: shared is {shared!r}; give a block's dynamic shared memory in bytes")
        types = tuple(map(type, arguments))
        device = _DEVICE_BY_TYPES.get(types) or _device(name, arguments, types)
        self._kernel(name, defines, device).launch(shape, int(shared), arguments, types)

    def _kernel(self, name: str, defines: Mapping[str, object] | None, device: str) -> _Kernel:
        # By their text, since 1 and 1.0 are equal in Python and differ in C++.
        key = (name, device, *defines, *map(str, defines.values())) if defines else (name, device)
        kernel = self._kernels.get(key)
        if kernel is None:
            try:
                kernel = build_kernel(Instance.of(self._program, name, defines or {}), device)
            except UsageError as error:
                kernel = str(error)
            kernel = self._kernels.setdefault(key, kernel)
        if isinstance(kernel, str):
            raise UsageError(kernel)
        return kernel


def read_program(
    path: Place,
    include: Place | Sequence[Place],
    options: str | Sequence[str],
    arch: str | None,
    caller: str | None,
) -> Program:
    file = _find(Path(path), caller, "CUDA source file", os.path.isfile)
    folders = [include] if isinstance(include, str | os.PathLike) else include
    found = tuple(_find(Path(folder), caller, "include folder", os.path.isdir) for folder in folders)
    flags = tuple(shlex.split(options) if isinstance(options, str) else options)
    _check_build(file, flags, arch)
    return Program.read(file, Build(found, flags, arch))


def _device(name: str, arguments: Sequence[Any], types: tuple[type, ...]) -> str:
    arrays = [(value, kind) for value in arguments if (kind := KINDS[type(value)])]
    devices = sorted({device_of(*array) for array in arrays})
    if len(devices) != 1:
        found = f"has arrays on {' and '.join(devices)}" if devices else "has no array argument"
        raise UsageError(
            f"{name} {found}; pass CuPy arrays to run it on the GPU, or NumPy arrays for the CPU"
        )
    if all(kind.library != "torch" for _, kind in arrays):  # a tensor's type does not tell its device
        _DEVICE_BY_TYPES[types] = devices[0]
    return devices[0]


def build_kernel(instance: Instance, device: str) -> _Kernel:
    require_support()
    if device == "cuda":
        from kernsweep.harness.cuda.gpu import GpuKernel

        return GpuKernel(instance)
    if device == "cpu":
        from kernsweep.harness.cuda.host import HostKernel

        return HostKernel(instance)
    raise UsageError(f"{instance.name}: the device is {device!r}; use 'cuda' or 'cpu'")


def _check_build(path: Path, options: Sequence[str], arch: str | None) -> None:
    for option in options:
        for keyword, starts in _OPTIONS_WITH_A_KEYWORD.items():
            if str(option).startswith(starts):
                raise UsageError(f"{path}: options has {option}; use {keyword} instead")
        if not isinstance(option, str) or not option.startswith("-"):
            raise UsageError(f"{path}: options has {option!r}; join a flag to its value, as in -DTILE=32")
    if arch is not None and not re.fullmatch(r"sm_\d+[af]?", str(arch)):
        raise UsageError(f'{path}: arch is {arch!r}; write it like "sm_90" or "sm_90a"')


def _find(path: Path, caller: str | None, what: str, is_there: Callable[[Path], bool]) -> Path:
    folders = [Path(caller).parent, Path.cwd()] if caller else [Path.cwd()]
    places = list(dict.fromkeys(Path(os.path.realpath(folder / path)) for folder in folders))
    for place in places:
        if is_there(place):
            return place
    raise UsageError(f"{path}: no such {what}; looked for {' and '.join(map(str, places))}")
