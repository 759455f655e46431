"""How much memory a case takes, and how much there is."""

import contextlib
import os
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path

from kernsweep.harness.model.tensors import TensorSpec

ALIGNMENT = 256

# A guard band is as long as its tensor, within these limits, so that a stray row or plane lands in it.
_SHORTEST_GUARD, _LONGEST_GUARD = 2**10, 2**20


def aligned(size: int) -> int:
    return -(-size // ALIGNMENT) * ALIGNMENT


@lru_cache(maxsize=1024)
def guard_and_total_bytes(span: int, itemsize: int) -> tuple[int, int]:
    """Of one guard band, and of a tensor between two."""
    guard = aligned(min(max(span * itemsize, _SHORTEST_GUARD), _LONGEST_GUARD))
    return guard, aligned((span + 1) * itemsize) + 2 * guard


def guarded_bytes(specs: Iterable[TensorSpec]) -> int:
    return sum([guard_and_total_bytes(spec.span, spec.dtype.itemsize)[1] for spec in specs])


@cache
def host_memory() -> int:
    """All that this process could ever have: a case's skip must not depend on what else runs just now."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for path in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits)
