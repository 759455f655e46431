"""Hands our buffers to each array library, and takes its arrays back, with no copy where it allows."""

import contextlib
import importlib
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from kernsweep.harness.memory.base import Memory
from kernsweep.harness.memory.buffer import Buffer, marks_for
from kernsweep.harness.memory.host import HostMemory
from kernsweep.harness.model.dtypes import DTYPES


class NativeArrays:
    """NumPy on the host, CuPy on the GPU."""

    copies = False
    """`give` may read the values."""

    def __init__(self, memory: Memory, device: str) -> None:
        self.memory, self.device = memory, device

    def before_call(self, buffers: list[Buffer]) -> None:
        """Gets the library ready for these tensors."""

    def give(self, buffer: Buffer) -> Any:
        """A new view each time, since a kernel may reshape one in place or hang a gradient on it."""
        return self.memory.view(buffer)

    def after_call(self, result: Any) -> None:
        """Finishes whatever the device's own synchronisation would not wait for. This is timed."""

    def bring_home(self) -> None:
        """Puts what the kernel wrote into our buffers, if it was given copies."""


class TorchArrays(NativeArrays):
    def __init__(self, memory: Memory, device: str) -> None:
        super().__init__(memory, device)
        self._torch = importlib.import_module("torch")
        # With no CuPy, as under ROCm, buffers live on the host and travel for each call, guards and all.
        self.copies = device == "cuda" and isinstance(memory, HostMemory)
        self._travelling: list[tuple[Any, Any]] = []

    def before_call(self, buffers: list[Buffer]) -> None:
        self._travelling = []

    def give(self, buffer: Buffer) -> Any:
        torch, spec = self._torch, buffer.spec
        dtype = getattr(torch, spec.dtype.name)
        if not spec.size:
            return torch.empty_strided(spec.shape, spec.strides, dtype=dtype, device=self.device)
        if self.copies:
            home = torch.from_numpy(buffer.host_bits().view(f"i{buffer.itemsize}"))
            self._travelling.append((home, away := home.to(self.device)))
            return away.view(dtype).as_strided(spec.shape, spec.strides, buffer.first).detach()
        flat = torch.from_dlpack(self.memory.view(buffer, flat_bits=True))
        return flat.view(dtype).as_strided(spec.shape, spec.strides).detach()

    def of(self, values: np.ndarray) -> Any:
        bits = self._torch.from_numpy(np.array(values, order="C").view(f"i{values.itemsize}"))
        return bits.view(getattr(self._torch, values.dtype.name)).to(self.device)

    def after_call(self, result: Any) -> None:
        if self.copies:
            self._torch.cuda.synchronize()

    def bring_home(self) -> None:
        for home, away in self._travelling:
            home.copy_(away)


class JaxArrays(NativeArrays):
    copies = True

    def __init__(self, memory: Memory, device: str) -> None:
        super().__init__(memory, device)
        self._jax = importlib.import_module("jax")
        self._place = self._jax.devices("cpu" if device == "cpu" else "gpu")[0]
        self._always_wide = self._jax.config.jax_enable_x64

    def before_call(self, buffers: list[Buffer]) -> None:
        # JAX would narrow 64-bit inputs unasked; allowing them always would change a kernel's own defaults.
        wide = self._always_wide or any(buffer.itemsize == 8 for buffer in buffers)
        if wide != self._jax.config.jax_enable_x64:
            self._jax.config.update("jax_enable_x64", wide)

    def give(self, buffer: Buffer) -> Any:
        view = self.memory.view(buffer)
        dtype = buffer.spec.dtype.numpy
        if isinstance(view, np.ndarray) or not view.size:
            host = view if isinstance(view, np.ndarray) else np.empty(view.shape, dtype)
            return self._jax.device_put(host, self._place)
        if not view.flags.c_contiguous or buffer.spec.offset:
            # JAX has neither strides nor unaligned arrays.
            view = view.view(f"u{buffer.itemsize}").copy(order="C").view(view.dtype)
            self.memory.flush()
        array = self._jax.dlpack.from_dlpack(view)
        return array if array.dtype == dtype else self._jax.lax.bitcast_convert_type(array, dtype)

    def after_call(self, result: Any) -> None:
        self._jax.block_until_ready(result)


ARRAYS: dict[str, Callable[[Memory, str], NativeArrays]] = {
    "numpy": NativeArrays,
    "cupy": NativeArrays,
    "cuda": NativeArrays,
    "torch": TorchArrays,
    "jax": JaxArrays,
}


def _is(value: Any, library: str, type_name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(library), type_name, ()))


def to_native(value: Any, on_gpu: bool) -> Any:
    """Any library's array as NumPy or, if it is on the GPU and may stay there, as CuPy. Else None."""
    if isinstance(value, np.ndarray | np.generic):
        return np.asarray(value)
    if _is(value, "cupy", "ndarray"):
        return value
    if _is(value, "torch", "Tensor"):
        return _from_torch(value.detach().resolve_neg(), on_gpu)
    if _is(value, "jax", "Array"):
        stays = on_gpu and value.size and value.dtype.name in DTYPES and DTYPES[value.dtype.name].in_cupy
        if stays and all(device.platform != "cpu" for device in value.devices()):
            return sys.modules["cupy"].from_dlpack(value)
        return np.asarray(value)
    return None


def _from_torch(tensor: Any, on_gpu: bool) -> Any:
    name = str(tensor.dtype).removeprefix("torch.")
    if name not in DTYPES:
        return tensor.cpu().numpy()
    bits = tensor.view(getattr(sys.modules["torch"], f"int{8 * tensor.element_size()}"))
    stays = on_gpu and tensor.is_cuda and tensor.numel() and DTYPES[name].in_cupy
    return (sys.modules["cupy"].from_dlpack(bits) if stays else bits.cpu().numpy()).view(DTYPES[name].numpy)


def address_of(native: Any) -> int:
    return native.ctypes.data if isinstance(native, np.ndarray) else native.data.ptr


def poison_returned(value: Any, native: Any) -> None:
    """Spoils a returned output, or its allocator could hand the next call a right answer for nothing."""
    if _is(value, "jax", "Array") or not native.size:
        return  # Immutable: JAX may share it with a constant.
    bits, poison = native.view(f"u{native.itemsize}"), marks_for(DTYPES[native.dtype.name], False).poisons[0]
    if bits.flags.c_contiguous and not (bits.nbytes % 8 or address_of(bits) % 8):
        # CuPy's fill takes as long for an element of any width.
        bits, poison = bits.reshape(-1).view("u8"), np.full(8, poison, bits.dtype).view("u8")[0]
    with contextlib.suppress(ValueError):  # Read-only.
        bits.fill(poison)
    if _is(value, "torch", "Tensor") and value.is_cuda and isinstance(native, np.ndarray):
        value.detach().copy_(
            sys.modules["torch"].from_numpy(native.view(f"i{native.itemsize}")).view(value.dtype)
        )
