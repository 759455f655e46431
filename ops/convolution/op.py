"""Convolution, as the harness sees it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from kernsweep.harness.opkit import (
    Convention,
    Conventions,
    Expected,
    Fill,
    Op,
    Step,
    TensorSpec,
    Value,
    tensor,
)
from kernsweep.ops._shared.implementations import standard_implementations
from kernsweep.ops._shared.tf32 import TF32
from kernsweep.ops.convolution import algorithms, fills
from kernsweep.ops.convolution.config import AXES, ConvolutionConfig, configure, writable

# Each gradient needs two of the inputs. It may ask for the others, as automatic differentiation does.
FORWARD = Step("forward", "forward", ("x", "weight", "bias"), ("y",), added=("bias",))
BACKWARD_DATA = Step("backward_data", "backward", ("x", "weight", "dy"), ("dx",))
BACKWARD_WEIGHT = Step(
    "backward_weight",
    "backward",
    ("x", "weight", "bias", "dy"),
    ("dweight", "dbias"),
    optional=("dbias",),
    added=("bias", "dbias"),
)

_SAMPLE_DIMS: dict[Step, dict[str, tuple[int | None, ...]]] = {
    FORWARD: {"x": (0, None), "weight": (None, 0), "bias": (None, 0), "y": (0, 1)},
    BACKWARD_DATA: {"dy": (0, None), "weight": (None, 1), "x": (0, 1), "dx": (0, 1)},
    BACKWARD_WEIGHT: {
        "x": (None, 1),
        "dy": (1, None),
        "weight": (0, 1),
        "dweight": (0, 1),
        "dbias": (0, None),
    },
}

# BLAS multiplies about this many times while a plain loop goes round once.
_BLAS_SPEEDUP = 64
# Making, unfolding and bounding an element cost about this many rounds, whatever the sums' length.
_ROUNDS_AN_ELEMENT = 32


def _implementations() -> dict[str, Any]:
    found = standard_implementations("kernsweep.ops.convolution", __file__)
    # On the GPU, PyTorch's arithmetic has other conventions.
    for name in {"torch", "torch-cuda"} & set(found):
        found[name] = replace(found[name], module=f"{found[name].module}_cuda")
    return found


class Convolution(Op):
    name = "convolution"
    summary = "convolution and its data and weight gradients, 1-D to 3-D, grouped and dilated"
    axes = AXES
    steps = (FORWARD, BACKWARD_DATA, BACKWARD_WEIGHT)
    conventions = (
        TF32,
        Convention("algorithm", ("direct", "fft", "winograd", "any"), precision=True),
        Convention("winograd_points", (6, 4, 8), precision=True),
        Convention("affine", ("wide", "input"), precision=True),
        Convention(
            "nan", ("propagate", "any"), gives_up="with a NaN or infinity in an input, anything passes"
        ),
    )
    implementations = _implementations()
    example: ClassVar[Mapping[str, Value]] = {"input": (2, 3, 8, 8)}
    fill_names = fills.NAMES
    judges_on_gpu = True
    safe_to_preload = ("kernsweep.ops.convolution.expected",)

    def configure(self, values: Mapping[str, Any]) -> ConvolutionConfig:
        return configure(values)

    def skip_reason(self, config: ConvolutionConfig) -> str | None:
        return "the window is larger than the padded input" if min(config.output) < 0 else None

    def tensors(self, config: ConvolutionConfig) -> Mapping[str, TensorSpec]:
        specs = {
            "x": tensor(config.input, config.dtype, config.layout),
            "weight": tensor(config.weight_shape, config.dtype, config.weight_layout),
            "y": tensor(config.output, config.dtype, config.y_layout),
            "dy": tensor(config.output, config.dtype, config.dy_layout),
            "dx": tensor(config.input, config.dtype, config.dx_layout),
            "dweight": tensor(config.weight_shape, config.dtype, writable(config.weight_layout)),
        }
        if config.bias:
            specs["bias"] = specs["dbias"] = tensor((config.filters,), config.dtype)
        return specs

    def fills(self, config: ConvolutionConfig) -> Mapping[str, Fill]:
        return fills.fills(config)

    def default_fills(self, config: ConvolutionConfig) -> Sequence[str]:
        return fills.default_fills(config)

    def work(self, config: ConvolutionConfig) -> float:
        largest = max(spec.size for spec in self.tensors(config).values())
        products = config.multiplications
        return largest + products / _BLAS_SPEEDUP + min(products, _ROUNDS_AN_ELEMENT * largest)

    def independent_dims(self, config: ConvolutionConfig, step: Step) -> Mapping[str, tuple[int | None, ...]]:
        if step is BACKWARD_WEIGHT:
            return {}  # Its sums run over the batch, so the reference goes through that in pieces itself.
        if config.is_channelwise:
            return {**dict.fromkeys(("x", "y", "dy", "dx"), (0, 1)), "weight": (None, 0), "bias": (None, 0)}
        return dict.fromkeys(("x", "y", "dy", "dx"), (0,))

    def sample_dims(self, config: ConvolutionConfig, step: Step) -> Mapping[str, tuple[int | None, ...]]:
        if config.is_channelwise and step is BACKWARD_WEIGHT:
            return {"x": (1,), "dy": (1,), "dweight": (0,), "dbias": (0,)}
        return _SAMPLE_DIMS[step] if config.groups == 1 else self.independent_dims(config, step)

    def rms_scale(self, config: ConvolutionConfig, conventions: Conventions) -> float:
        return algorithms.rms_scale(config, conventions)

    def reference(
        self, step: Step, config: ConvolutionConfig, inputs: Any, conventions: Conventions
    ) -> Mapping[str, Expected]:
        from kernsweep.ops.convolution.expected import expected

        outputs = step.outputs if config.bias else step.outputs[:1]
        return {name: expected(name, config, inputs, conventions) for name in outputs}
