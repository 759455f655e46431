"""A step's tensors as the GPU's judge reads them: where they lie already, or else made or uploaded."""

from functools import cached_property
from typing import Any

import numpy as np

from kernsweep.harness.data.sources import Filled, Given, Source
from kernsweep.harness.data.tiles import Region
from kernsweep.harness.data.widening import bits_of
from kernsweep.harness.fusion.device import Device
from kernsweep.harness.fusion.lazy import Lazy, as_lazy, kind_of, view_of
from kernsweep.harness.fusion.nodes import REAL, Storage
from kernsweep.harness.memory.buffer import Buffer
from kernsweep.harness.memory.gpu import GpuMemory
from kernsweep.harness.model.dtypes import DTYPES
from kernsweep.harness.verdict.tally import EXACT_BELOW

# A piece's float64 temporaries take up to a fifth of the card.
_CARD_BYTES_AN_ELEMENT, _LARGEST_PIECE = 560, 2**27
# Less than this is quicker to upload than to wait for.
_FILLED_FROM = 2**16


class Gpu:
    """What a worker needs to judge there."""

    def __init__(self, memory: GpuMemory) -> None:
        self.memory, self.device = memory, Device(memory.driver)
        self.piece_elements = min(memory.driver.memory // _CARD_BYTES_AN_ELEMENT, _LARGEST_PIECE)


class OnGpu(Source):
    def __init__(self, gpu: Gpu, source: Source, holder: Buffer | None) -> None:
        """`holder` is a buffer on the GPU that is known to hold these values."""
        self._gpu, self._source, self._holder = gpu, source, holder or getattr(source, "buffer", None)

    def fetch(self, region: Region | None) -> Any:
        return self._view(kind_of(DTYPES[self._whole_tensor.encoding].numpy), region)

    def _make(self, region: Region | None) -> Any:
        return self._view(REAL, region)

    def _view(self, kind: str, region: Region | None) -> Lazy:
        view = self._whole_tensor[region or ...]
        view.kind = kind
        return view

    @cached_property
    def _whole_tensor(self) -> Lazy:
        tensor, is_input = self._placed(), isinstance(self._source, Filled | Given)
        # The comparison sees to an output, as long as its sign can be trusted.
        is_doubtful = tensor.encoding == "uint64" or (tensor.encoding == "int64" and is_input)
        if is_doubtful and (np.abs(tensor) >= EXACT_BELOW).any():
            raise NotImplementedError("integers that float64 cannot tell apart")
        return tensor

    def _placed(self) -> Lazy:
        source, buffer = self._source, self._holder
        if buffer is not None and buffer.spec.is_reversed:
            buffer = None  # The judge's kernels take no negative stride.
        if buffer is None and isinstance(source, Filled) and source.spec.size >= _FILLED_FROM:
            buffer = self._gpu.memory.filled_aside(source)
        if buffer is None:
            values = source.fetch(None)
            uploaded = as_lazy(self._gpu.device, bits_of(values))
            uploaded.encoding, uploaded.kind, uploaded.storage.is_ours = values.dtype.name, REAL, False
            return uploaded
        spec, start = buffer.spec, buffer.block.start + buffer.first * buffer.itemsize
        storage = Storage(spec.nbytes, buffer.block.array, start, buffer.address)
        return view_of(self._gpu.device, storage, spec.shape, spec.dtype.name, REAL, spec.strides)
