"""Cuts planes that are too large for a tile into bands of rows: smaller problems with another pad."""

import math
from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from kernsweep.ops._shared.windows import extent
from kernsweep.ops.pooling.config import PoolingConfig

_LARGEST_PLANE = 2**20
# Tied maxima whose group crosses a band's edge have no known total, so this gradient is cut only at need.
_LARGEST_PLANE_WITH_TIES = 2**27
# Neighbouring bands share about a window's rows, which each of them reads anew.
_FEWEST_WINDOWS_A_BAND = 3


def needs_bands(config: PoolingConfig, forward: bool) -> bool:
    largest = _LARGEST_PLANE if forward or config.mode != "max" else _LARGEST_PLANE_WITH_TIES
    return math.prod(config.input[2:]) > largest and 0 not in config.output


class Bands(Sequence[Any]):
    """About `count` tiles. Each is worked out when it is asked for."""

    def __init__(self, config: PoolingConfig, forward: bool, count: int) -> None:
        self._config, self._forward = config, forward
        self._reach = extent(config.window[0], config.dilation[0])
        self._planes, length = math.prod(config.input[:2]), (config.output if forward else config.input)[2]
        fewest = _FEWEST_WINDOWS_A_BAND * self._reach // (config.stride[0] if forward else 1)
        self._tops = range(0, length, max(math.ceil(length / math.ceil(count / self._planes)), fewest))

    def __len__(self) -> int:
        return self._planes * len(self._tops)

    def __getitem__(self, number: Any) -> Any:
        config, (plane, band) = self._config, divmod(range(len(self))[number], len(self._tops))
        size, outputs, stride, pad = config.input[2], config.output[2], config.stride[0], config.pad[0]
        first, end = written = self._tops[band], min(self._tops[band] + self._tops.step, self._tops.stop)
        if not self._forward:
            first = min(max((written[0] + pad - self._reach) // stride + 1, 0), outputs)
            end = min(max((written[1] - 1 + pad) // stride + 1, first), outputs)
        read = [
            min(max(row, 0), size) for row in (first * stride - pad, (end - 1) * stride - pad + self._reach)
        ]
        if not self._forward:
            read = [*written, *read * (first < end)]
        lead = tuple(slice(at, at + 1) for at in divmod(plane, config.input[1]))
        windows = dict.fromkeys(("y", "indices", "dy"), (*lead, slice(first, end)))
        return {**windows, "x": (*lead, slice(min(read), max(read))), "dx": (*lead, slice(*written))}


@dataclass(frozen=True)
class Band:
    config: PoolingConfig
    shift: int
    """What an index in the whole plane has over one in the band."""
    written: Any
    """Where dx's tile lies among the rows of x. The others get gradients from outside the band too."""

    @classmethod
    def of(cls, config: PoolingConfig, inputs: Any) -> "Band | None":
        """None for a tile of whole planes."""
        if not (hasattr(inputs, "region") and inputs.region("x")):
            return None
        rows, windows, written = (part and part[2] for part in map(inputs.region, ("x", "y", "dx")))
        size, outputs = rows.stop - rows.start, windows.stop - windows.start
        if (size, outputs) == (config.input[2], config.output[2]) and written in (None, rows):
            return None
        own = replace(
            config,
            input=(*config.input[:2], size, *config.input[3:]),
            output=(*config.output[:2], outputs, *config.output[3:]),
            pad=(config.pad[0] + rows.start - windows.start * config.stride[0], *config.pad[1:]),
        )
        shift = rows.start * math.prod(config.input[3:]) * (config.index_mode == "image")
        inner = written and slice(written.start - rows.start, written.stop - rows.start)
        return cls(own, shift, (slice(None), slice(None), inner))

    def arrays(self, arrays: Any) -> Any:
        """With the indices that the band alone would have."""
        return (
            ChainMap({"indices": arrays["indices"] - self.shift}, arrays) if "indices" in arrays else arrays
        )

    def inward(self, answers: Mapping[str, Any]) -> dict[str, Any]:
        """What is expected of the tile, as it would be of the band."""
        if "dx" not in answers:
            return self._shifted(answers, -self.shift)
        dx = answers["dx"]
        return {"dx": replace(dx, value=self.widened(dx.value, 0.0), bound=self.widened(dx.bound, math.inf))}

    def outward(self, answers: Mapping[str, Any]) -> dict[str, Any]:
        if "dx" not in answers:
            return self._shifted(answers, self.shift)
        dx = answers["dx"]
        return {"dx": replace(dx, value=dx.value[self.written], bound=dx.bound[self.written])}

    def widened(self, dx: Any, elsewhere: float) -> Any:
        import numpy as np

        wide = np.full((*dx.shape[:2], *self.config.input[2:]), elsewhere, like=dx)
        wide[self.written] = dx
        return wide

    def _shifted(self, answers: Mapping[str, Any], by: int) -> dict[str, Any]:
        return {
            name: replace(one, value=one.value + by) if name == "indices" else one
            for name, one in answers.items()
        }
