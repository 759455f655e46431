"""Whether this operating system can run a sweep."""

import os
import sys

from kernsweep.harness.base.errors import Unavailable

NEEDS_LINUX = "running kernels needs Linux; on Windows, install and run kernsweep inside WSL 2"


def is_supported() -> bool:
    return sys.platform != "win32" and hasattr(os, "fork")


def require_support() -> None:
    if not is_supported():
        raise Unavailable(NEEDS_LINUX)
