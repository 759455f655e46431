"""A float8 output, and a reference that uses PyTorch, autograd included."""

from dataclasses import dataclass
from typing import ClassVar

import torch

import kernsweep as ks
from kernsweep.harness import opkit
from kernsweep.harness.opkit import Axis, Expected, Pattern, Step

# Either of these in a process that later forks would spoil the GPU for its children.
torch.cuda.is_available()
torch.ones(1, requires_grad=True).sum().backward()


@dataclass(frozen=True)
class Config:
    length: int
    dtype: str


class Quantise(opkit.Op):
    name = "quantise"
    summary = "the slope of x squared, in float8"
    axes = (
        Axis("length", opkit.whole(1), "of x", 999),
        Axis("dtype", opkit.Choice(("float8_e4m3fn", "float8_e5m2")), "of y", "float8_e4m3fn"),
    )
    steps = (Step("forward", "forward", inputs=("x",), outputs=("y",)),)
    example: ClassVar = {}
    fill_names = ("within", "beyond")

    def configure(self, values):
        return Config(**values)

    def tensors(self, config):
        return {
            "x": opkit.tensor((config.length,), "float32"),
            "y": opkit.tensor((config.length,), config.dtype),
        }

    def fills(self, config):
        top = opkit.DTYPES[config.dtype].max
        return {"within": {"x": Pattern(-top / 2, top / 2, spread=30)}, "beyond": {"x": Pattern(-top, top)}}

    def reference(self, step, config, inputs, conventions):
        x = torch.tensor(inputs["x"], requires_grad=True)
        x.square().sum().backward()
        return {"y": Expected(x.grad, x.grad.abs() * opkit.DTYPES["float32"].roundoff)}


OP = Quantise()


@ks.kernel("quantise.forward", arrays="torch")
def forward(config, x):
    return (2 * x).to(getattr(torch, config.dtype))
