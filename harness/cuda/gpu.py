"""Loads cubins and launches them, through CuPy."""

import sys
import threading
from collections.abc import Sequence
from functools import cache
from typing import Any

from kernsweep.harness.base.errors import Unavailable
from kernsweep.harness.cuda import nvrtc
from kernsweep.harness.cuda.arrays import KINDS
from kernsweep.harness.cuda.errors import LaunchError
from kernsweep.harness.cuda.program import Instance, Program
from kernsweep.harness.cuda.signature import ArgumentBuffer, Signature

# From CUdevice_attribute and CUfunction_attribute in cuda.h.
_CAPABILITY_MAJOR, _CAPABILITY_MINOR = 75, 76
_MOST_DYNAMIC_SHARED = 8


@cache
def _cuda() -> Any:
    try:
        import cupy
    except ImportError as error:
        raise Unavailable(f"CuPy is needed on a GPU ({error}); pip install 'kernsweep[cuda13]'") from None
    try:
        cupy.cuda.runtime.getDeviceCount()
    except RuntimeError as error:
        raise Unavailable(f"no GPU works here ({error}); --impl cuda-host runs on the CPU") from None
    return cupy.cuda


@cache
def _arch(device: int) -> str:
    ask = _cuda().runtime.deviceGetAttribute
    return f"sm_{ask(_CAPABILITY_MAJOR, device)}{ask(_CAPABILITY_MINOR, device)}"


def runs_on(target: str, device: str) -> bool:
    """Machine code runs on later minor versions too, unless it is for one alone, as sm_90a is."""
    wanted, present = (int(arch.removeprefix("sm_").rstrip("af")) for arch in (target, device))
    return wanted == present or (wanted // 10 == present // 10 and wanted < present and target[-1] != "a")


def target_for(program: Program) -> str:
    """The one that it asks for, or else the current GPU's."""
    arch, asked = _arch(_cuda().runtime.getDevice()), program.build.arch
    if asked and not runs_on(asked, arch):
        raise Unavailable(f"{program.path} is compiled for {asked}, and this GPU is {arch}")
    return asked or arch


@cache
def _led_by_torch(types: tuple[type, ...]) -> bool:
    """The first array's library says which stream is current."""
    return next(kind.library for cls in types if (kind := KINDS[cls])) == "torch"


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.ready: dict[int, tuple[_Loaded, ArgumentBuffer]] = {}


class _Loaded:
    """A kernel on one device."""

    def __init__(self, cubin: nvrtc.Cubin) -> None:
        self._module = _cuda().function.Module()
        self._module.load(cubin.image)
        self.handle = self._module.get_function(cubin.symbol).ptr
        self.shared_allowed = 0


class GpuKernel:
    """Making one compiles for the current device and needs no context; the first launch loads it."""

    def __init__(self, instance: Instance) -> None:
        self._instance = instance
        self._cuda = _cuda()
        arch = _arch(self._cuda.runtime.getDevice())
        self._cubins = {arch: nvrtc.compile_cubin(instance, target_for(instance.program))}
        self._signature = Signature(self._cubins[arch].image, instance.name)
        self._loaded: dict[int, _Loaded] = {}
        self._lock = threading.Lock()
        self._thread = _PerThread()

    def launch(
        self, shape: tuple[int, ...], shared: int, arguments: Sequence[Any], types: tuple[type, ...]
    ) -> None:
        cuda = self._cuda
        device = cuda.runtime.getDevice()
        loaded, buffer = self._thread.ready.get(device) or self._make_ready(device)
        self._signature.pack(buffer, arguments, types)
        if shared > loaded.shared_allowed:
            self._allow_shared(loaded, shared)
        if _led_by_torch(types):
            stream = sys.modules["torch"].cuda.current_stream().cuda_stream
        else:
            stream = cuda.get_current_stream().ptr
        cuda.driver.launchKernel(loaded.handle, *shape, shared, stream, buffer.table_address, 0)

    def _make_ready(self, device: int) -> tuple[_Loaded, ArgumentBuffer]:
        self._cuda.runtime.free(0)  # binds the device's context to this thread, as the driver's calls need
        with self._lock:
            if device not in self._loaded:
                arch = _arch(device)
                cubin = self._cubins.get(arch) or nvrtc.compile_cubin(self._instance, arch)
                self._loaded[device] = _Loaded(cubin)
        self._thread.ready[device] = ready = self._loaded[device], ArgumentBuffer(self._signature)
        return ready

    def _allow_shared(self, loaded: _Loaded, shared: int) -> None:
        """Past 48 KB, static and dynamic together, a kernel has to ask."""
        driver = self._cuda.driver
        with self._lock:
            if shared <= loaded.shared_allowed:
                return
            if shared > driver.funcGetAttribute(_MOST_DYNAMIC_SHARED, loaded.handle):
                try:
                    driver.funcSetAttribute(loaded.handle, _MOST_DYNAMIC_SHARED, shared)
                except driver.CUDADriverError as error:
                    raise LaunchError(
                        f"{self._instance.name}: this GPU refuses {shared} bytes of shared memory ({error})"
                    ) from None
            loaded.shared_allowed = shared
