"""A tensor that is read and written, with mixed types: a float32 total takes a half-precision step."""

from dataclasses import dataclass
from typing import ClassVar

import kernsweep as ks
from kernsweep.harness import opkit
from kernsweep.harness.opkit import Axis, Expected, Pattern, Step


@dataclass(frozen=True)
class Config:
    batch: int
    dim: int
    seed: int
    dtype: str


class Update(opkit.Op):
    name = "update"
    summary = "total += step, in place"
    # Each of these names is an option of `run` too.
    axes = (
        Axis("batch", opkit.whole(0), "rows", 3),
        Axis("dim", opkit.whole(0), "columns", 5),
        Axis("seed", opkit.whole(0), "unused", 0),
        opkit.dtype_axis(("float32", "float16", "float8_e4m3fn", "float8_e5m2")),
    )
    steps = (Step("forward", "forward", inputs=("step", "total"), outputs=("total",)),)
    example: ClassVar = {}
    fill_names = ("signed", "special")

    def configure(self, values):
        return Config(**values)

    def tensors(self, config):
        shape = config.batch, config.dim
        return {"step": opkit.tensor(shape, config.dtype), "total": opkit.tensor(shape, "float32", "padded")}

    def fills(self, config):
        special = Pattern(-1e5, 1e5, spread=40, nan=0.1, inf=0.1)
        return {
            "signed": {"step": Pattern(-8, 8), "total": Pattern(-8, 8)},
            "special": {"step": special, "total": Pattern(-8, 8)},
        }

    def independent_dims(self, config, step):
        return {"step": (0,), "total": (0,)}

    def reference(self, step, config, inputs, conventions):
        total, step = inputs["total"], inputs["step"]
        bound = opkit.sum_bound(abs(total) + abs(step), 2, opkit.accumulator(conventions, "float32"))
        return {"total": Expected(total + step, bound)}


OP = Update()


@ks.kernel("update.forward")
def forward(step, total):
    total += step.astype(total.dtype)


@opkit.Planter("update").fault("formula")
class subtracts:
    """Takes the step away."""

    def __init__(self, config):
        pass

    def forward(self, step, total):
        total -= step.astype(total.dtype)
