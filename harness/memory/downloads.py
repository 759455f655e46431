"""Brings a large output to the host in pieces, so that its first tiles are judged while the rest travels."""

from collections.abc import Callable

import numpy as np

from kernsweep.harness.data.tiles import Region
from kernsweep.harness.memory.buffer import Block, Buffer
from kernsweep.harness.memory.driver import Driver

PIECE_BYTES = 2**23


class Download:
    def __init__(self, driver: Driver, buffer: Buffer, mirror: Block) -> None:
        self._driver, self._buffer, self._mirror = driver, buffer, mirror
        self._values = buffer.host_view(mirror)
        self._waits: list[Callable[[], None]] = []

    def start(self) -> None:
        buffer = self._buffer
        target, size = self._mirror.address + buffer.first * buffer.itemsize, buffer.spec.nbytes
        for at in range(0, size, PIECE_BYTES):
            self._driver.copy(target + at, buffer.address + at, min(PIECE_BYTES, size - at))
            self._waits.append(self._driver.mark())

    def fetch(self, region: Region | None) -> np.ndarray:
        """Waits for the piece that holds the region's end in memory; the pieces arrive in order."""
        values = self._values if region is None else self._values[region]
        if values.size:
            spec = self._buffer.spec
            parts = zip(region or [slice(0, size) for size in spec.shape], spec.shape, strict=True)
            ends = [size - part.start if spec.is_reversed else part.stop for part, size in parts]
            last = sum((end - 1) * step for end, step in zip(ends, self._buffer.byte_strides, strict=True))
            self._waits[last // PIECE_BYTES]()
        return values
