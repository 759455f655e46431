"""Matmul, as the harness sees it."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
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
from kernsweep.ops._shared.torch_on_gpu import with_chosen_torch
from kernsweep.ops.matmul import fills
from kernsweep.ops.matmul.config import AXES, MatmulConfig, Shape, configure

_OPTIONAL = ("c", "bias", "scale_a", "scale_b")
FORWARD = Step("forward", "forward", ("a", "b", *_OPTIONAL), ("y",), added=_OPTIONAL)

# BLAS multiplies about this many times while a plain loop goes round once.
_BLAS_SPEEDUP = 64
# Odd, so that no matrix of a padded batch keeps the alignment of the one before.
_MATRIX_GAP = 5


def _matrices(shape: Shape, dtype: str, layout: str) -> TensorSpec:
    rows, columns = (max(size, 1) for size in shape[-2:])
    if layout == "column":
        return tensor(shape, dtype, (rows * columns, 1, rows)[-len(shape) :])
    if layout == "padded":
        pitch = tensor(shape, dtype, layout).strides[-2]
        return tensor(shape, dtype, (rows * pitch + _MATRIX_GAP, pitch, 1)[-len(shape) :])
    return tensor(shape, dtype, "offset") if layout == "offset" else tensor(shape, dtype)


class Matmul(Op):
    name = "matmul"
    summary = "batched matrix products with alpha, beta and bias, and scaled float8 and int8"
    axes = AXES
    steps = (FORWARD,)
    conventions = (
        TF32,
        Convention("promote_every", (128, 1, 32, 64, 256, 512, 1024, "never"), precision=True),
        Convention("narrow_splits", (1, 2, 4, 8, 16, 32, 64), precision=True),
        Convention("epilogue", ("wide", "output"), precision=True),
        Convention("scales", ("wide", "running", "bfloat16"), precision=True),
    )
    implementations = with_chosen_torch(standard_implementations("kernsweep.ops.matmul", __file__))
    example: ClassVar[Mapping[str, Value]] = {"m": 48, "n": 80, "k": 64}
    fill_names = fills.NAMES
    judges_on_gpu = True
    safe_to_preload = ("kernsweep.ops.matmul.expected",)

    def configure(self, values: Mapping[str, Any]) -> MatmulConfig:
        return configure(values)

    def tensors(self, config: MatmulConfig) -> Mapping[str, TensorSpec]:
        result = config.out_dtype, config.y_layout
        storage = {"a": (config.dtype, config.a_layout), "b": (config.dtype, config.b_layout)}
        storage |= {"y": result, "c": result}
        return {
            name: _matrices(shape, *storage[name])
            if name in storage
            else tensor(shape, config.out_dtype if name == "bias" else "float32")
            for name, shape in config.shapes.items()
        }

    def fills(self, config: MatmulConfig) -> Mapping[str, Fill]:
        return fills.fills(config)

    def default_fills(self, config: MatmulConfig) -> Sequence[str]:
        return fills.default_fills(config)

    def blind_spot(self, config: MatmulConfig) -> str | None:
        return fills.blind_spot(config)

    def work(self, config: MatmulConfig) -> float:
        return super().work(config) + config.multiplications / _BLAS_SPEEDUP

    def flops(self, config: MatmulConfig, step: Step) -> float:
        return 2 * config.multiplications

    def sample_dims(self, config: MatmulConfig, step: Step) -> Mapping[str, tuple[int | None, ...]]:
        """Along the batch, m and n. Scales that several rows or columns share are needed whole."""
        m, n = len(config.output) - 2, len(config.output) - 1
        dims: dict[str, tuple[int | None, ...]] = {
            "a": (0, m, None),
            "b": (0, None, n),
            **dict.fromkeys(("y", "c"), (0, m, n)),
            "bias": (None, None, 0),
            "scale_a": (0, None if config.scaling == "tensor" else m, None),
            "scale_b": (0, None, n if config.scaling == "row" else None),
        }
        return {name: own[-len(config.output) :] for name, own in dims.items()}

    def split_into_tiles(
        self, config: MatmulConfig, step: Step, inputs: Any, count: int
    ) -> Sequence[Mapping[str, tuple[slice, ...]]]:
        """As square as they can be, since a strip of rows would read all of b."""
        sizes = [max(size, 1) for size in (config.batch, config.m, config.n)]
        area = max(math.prod(sizes) // count, 1)
        columns = min(max(math.isqrt(area), area // sizes[1]), sizes[2])
        steps = (max(area // (sizes[1] * sizes[2]), 1), min(area // columns, sizes[1]), columns)
        boxes = itertools.product(*[*map(_even_parts, sizes, steps)][-len(config.output) :])
        dims, shapes = self.sample_dims(config, step), config.shapes

        def region(name: str, box: tuple[slice, ...]) -> tuple[slice, ...]:
            parts = dict(zip(dims[name], box, strict=True))
            return tuple(parts.get(dim, slice(None)) for dim in range(len(shapes[name])))

        return [{name: region(name, box) for name in shapes} for box in boxes]

    def reference(
        self, step: Step, config: MatmulConfig, inputs: Any, conventions: Conventions
    ) -> Mapping[str, Expected]:
        from kernsweep.ops.matmul.expected import expected

        return {"y": expected(config, inputs, conventions)}


def _even_parts(size: int, most: int) -> list[slice]:
    step = math.ceil(size / math.ceil(size / most))
    return [slice(start, start + step) for start in range(0, size, step)]
