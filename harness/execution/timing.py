"""`--time`: how long a kernel takes, and what share that is of the device's copy bandwidth."""

import math
import statistics
import time
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from kernsweep.harness.memory.driver import Driver

Launch = Callable[[], object]
MakeLaunch = Callable[[], Launch]
"""Gets a call ready, which is not timed, and returns it."""

_COPIES = 7
# The wait for an idle device takes less than this; more means that another stream was still at work.
_SYNC_MS = 0.05
_MOST_FLUSHES = 16


def figures_of(samples: Sequence[tuple[float, float]], moved: int) -> dict[str, float]:
    """Each sample has the kernel's milliseconds, and the wall clock's."""
    device_ms, wall_ms = zip(*samples, strict=True)
    median = statistics.median(device_ms)
    low, high = np.percentile(device_ms, [25, 75])
    return {
        "median_ms": median,
        "spread_ms": float(high - low),
        "min_ms": min(device_ms),
        "wall_ms": statistics.median(wall_ms),
        "iterations": len(samples),
        "gb_per_s": moved / max(median, 1e-6) / 1e6,
    }


class HostStopwatch:
    copy_bytes = 2**27

    def __init__(self, beside_a_copy: bool = True) -> None:
        self._beside_a_copy = beside_a_copy

    def measure(self, make_launch: MakeLaunch, warmups: int, iterations: int, moved: int) -> dict[str, float]:
        for _ in range(warmups):
            make_launch()()
        timing = figures_of(self._samples(make_launch, iterations), moved)
        return timing | (
            {"copy_share": timing["gb_per_s"] / self._copy_gb_per_s} if self._beside_a_copy else {}
        )

    def _samples(self, make_launch: MakeLaunch, count: int) -> list[tuple[float, float]]:
        return [(elapsed := self._wall_ms(make_launch()), elapsed) for _ in range(count)]

    def _wall_ms(self, launch: Launch) -> float:
        started = time.perf_counter()
        launch()
        return 1e3 * (time.perf_counter() - started)

    def _copier(self) -> Launch:
        source, target = np.ones((2, self.copy_bytes), np.uint8)
        return lambda: np.copyto(target, source)

    @cached_property
    def _copy_gb_per_s(self) -> float:
        """Bytes read and written both count. The best copy, since others may be using the device."""
        copy = self._copier()
        return 2 * self.copy_bytes / min(ms for ms, _ in self._samples(lambda: copy, _COPIES)) / 1e6


class GpuStopwatch(HostStopwatch):
    def __init__(self, driver: Driver) -> None:
        super().__init__()
        self._driver, self._cuda = driver, driver.arrays.cuda
        self.copy_bytes = min(2**30, driver.memory // 32)
        self._eraser, _ = driver.allocate(4 * driver.cache_bytes)
        self._erase_ms = self._events(self._erase_cache, 1, one_stream=True)[0]

    def _samples(self, make_launch: MakeLaunch, count: int) -> list[tuple[float, float]]:
        walls = [self._wall_ms(self._waited(make_launch())) for _ in range(min(count, 3))]
        probes = [self._events(make_launch(), 0, one_stream=False) for _ in range(3)]
        one_stream = min(everything - own for own, everything, _ in probes) < _SYNC_MS
        # The GPU erases its cache for as long as the host takes to launch, so that no launch gap is timed.
        flushes = min(1 + math.ceil(min(host for *_, host in probes) / self._erase_ms), _MOST_FLUSHES)
        samples = [
            self._events(make_launch(), flushes if one_stream else 1, one_stream) for _ in range(count)
        ]
        return [(own if one_stream else everything, min(walls)) for own, everything, _ in samples]

    def _events(self, launch: Launch, flushes: int, one_stream: bool) -> tuple[float, float, float]:
        """Milliseconds until the current stream is done, until all are, and until the call returned."""
        start, own_end, end = (self._cuda.Event() for _ in range(3))
        self._driver.synchronize()
        for _ in range(flushes):
            self._erase_cache()
        if not one_stream:
            self._driver.synchronize()
        start.record()
        host_ms = self._wall_ms(launch)
        own_end.record()
        self._driver.synchronize()
        end.record()
        end.synchronize()
        return self._cuda.get_elapsed_time(start, own_end), self._cuda.get_elapsed_time(start, end), host_ms

    def _waited(self, launch: Launch) -> Launch:
        def launch_and_wait() -> None:
            launch()
            self._driver.synchronize()

        self._driver.synchronize()
        return launch_and_wait

    def _erase_cache(self) -> None:
        self._eraser.data.memset_async(0, self._eraser.size, self._cuda.get_current_stream())

    def _copier(self) -> Launch:
        both, address = self._driver.allocate(2 * self.copy_bytes)
        return lambda: self._driver.copy(both.data.ptr, address + self.copy_bytes, self.copy_bytes)
