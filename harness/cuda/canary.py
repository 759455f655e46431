"""A kernel with one harmless fault for each tool of compute-sanitizer. It needs only the driver."""

import ctypes
from typing import Any

from kernsweep.harness.base.errors import Unavailable

CANARY = "kernsweep_canary"

_THREADS = 17
_PTX = f"""
.version 6.0
.target sm_50
.address_size 64
.visible .entry {CANARY}(.param .u64 word) {{
    .shared .align 4 .u32 contested;
    .reg .u32 thread, unset, beyond;
    .reg .u64 address;
    .reg .pred first;
    mov.u32 thread, %tid.x;
    st.volatile.shared.u32 [contested], thread;         // racecheck: every thread writes one word
    bar.warp.sync 0xffff;                               // synccheck: the last thread is not in the mask
    ld.param.u64 address, [word];
    setp.eq.u32 first, thread, 0;
    @first ld.volatile.global.u32 unset, [address];     // initcheck
    @first ld.volatile.global.u32 beyond, [address+4];  // memcheck: a read in the allocation's own padding
    ret;
}}
"""


def launch_canary() -> None:
    driver = ctypes.CDLL("libcuda.so.1")

    def call(name: str, *arguments: Any) -> None:
        if status := getattr(driver, name)(*arguments):
            raise Unavailable(f"compute-sanitizer could not be tried: {name} gave CUDA error {status}")

    context, module, function, word = (ctypes.c_void_p() for _ in range(4))
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    call("cuCtxPushCurrent_v2", context)
    call("cuModuleLoadData", ctypes.byref(module), _PTX.encode())
    call("cuModuleGetFunction", ctypes.byref(function), module, CANARY.encode())
    call("cuMemAlloc_v2", ctypes.byref(word), ctypes.c_size_t(4))
    parameters = (ctypes.c_void_p * 1)(ctypes.addressof(word))
    call("cuLaunchKernel", function, 1, 1, 1, _THREADS, 1, 1, 0, None, parameters, None)
    call("cuCtxSynchronize")
    call("cuCtxPopCurrent_v2", ctypes.byref(context))
