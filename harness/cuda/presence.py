"""Whether this machine has NVIDIA's driver, found without starting CUDA."""

import ctypes
import os


def has_driver() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1", mode=os.RTLD_LAZY)
    except OSError:
        return False
    return True
