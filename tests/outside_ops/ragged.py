"""Made inputs, wide integers and ragged tiles: the sum of each segment of a gathered table."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

import kernsweep as ks
from kernsweep.harness import opkit
from kernsweep.harness.opkit import Axis, Expected, Made, Step


@dataclass(frozen=True)
class Config:
    length: int
    segments: int


class Ragged(opkit.Op):
    name = "ragged"
    summary = "sums of table[order] between offsets"
    axes = (Axis("length", opkit.whole(1), "of the table", 40), Axis("segments", opkit.whole(1), "sums", 7))
    steps = (Step("forward", "forward", inputs=("table", "order", "offsets"), outputs=("sums",)),)
    example: ClassVar = {}
    fill_names = ("shuffled",)

    def configure(self, values):
        return Config(**values)

    def tensors(self, config):
        return {
            "table": opkit.tensor((config.length,), "int64"),
            "order": opkit.tensor((config.length,), "int32"),
            "offsets": opkit.tensor((config.segments + 1,), "int32"),
            "sums": opkit.tensor((config.segments,), "int64"),
        }

    def fills(self, config):
        def offsets(random, inputs):
            end = len(inputs["order"])
            return [0, *np.sort(random.integers(0, end, config.segments - 1)), end]

        table = Made(lambda random, _: random.integers(2**61, 2**62, config.length) // config.length)
        order = Made(lambda random, _: random.permutation(config.length))
        return {"shuffled": {"offsets": Made(offsets), "table": table, "order": order}}

    def split_into_tiles(self, config, step, inputs, count):
        offsets = inputs.exact("offsets")
        edges = np.unique(np.linspace(0, config.segments, count + 1).astype(int)).tolist()
        return [
            {"sums": np.s_[a:b], "offsets": np.s_[a : b + 1], "order": np.s_[offsets[a] : offsets[b]]}
            for a, b in zip(edges, edges[1:], strict=False)  # noqa: RUF007
        ]

    def reference(self, step, config, inputs, conventions):
        offsets = inputs.exact("offsets")
        running = np.append(0, inputs.exact("table")[inputs.exact("order")].cumsum())
        return {"sums": Expected(np.diff(running[offsets - offsets[0]]))}


OP = Ragged()


@ks.kernel("ragged.forward")
def forward(table, order, offsets, sums):
    for segment in range(len(sums)):
        sums[segment] = table[order[offsets[segment] : offsets[segment + 1]]].sum()
