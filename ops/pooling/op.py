"""Pooling, as the harness sees it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from kernsweep.harness.opkit import (
    DTYPES,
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
from kernsweep.ops.pooling import fills
from kernsweep.ops.pooling.bands import Band, Bands, needs_bands
from kernsweep.ops.pooling.config import AXES, INDEX_TYPES, PoolingConfig, configure, narrowest_index_type

FORWARD = Step(
    "forward", "forward", ("x",), ("y", "indices"), optional=("indices",), index_outputs=("indices",)
)
BACKWARD = Step("backward", "backward", ("x", "dy"), ("dx",), carried=("y", "indices"))


class Pooling(Op):
    name = "pooling"
    summary = "max and average pooling, 1-D to 3-D"
    axes = AXES
    steps = (FORWARD, BACKWARD)
    conventions = (
        Convention("nan", ("propagate", "ignore", "any"), shared=True, gives_up="a NaN may be lost"),
        Convention("overhang", ("clip", "count"), shared=True),
        Convention("ties", ("any", "first"), shared=True),
        Convention("index_mode", (None, "mask", "image"), shared=True, must_agree=True),
        Convention("integer_rounding", ("nearest", "truncate")),
    )
    implementations = standard_implementations("kernsweep.ops.pooling", __file__)
    example: ClassVar[Mapping[str, Value]] = {"input": (2, 3, 8, 8)}
    fill_names = fills.NAMES
    judges_on_gpu = settle_only_widens = True
    safe_to_preload = ("kernsweep.ops.pooling.expected", "kernsweep.ops.pooling.freedom")

    def configure(self, values: Mapping[str, Any]) -> PoolingConfig:
        return configure(values)

    def skip_reason(self, config: PoolingConfig) -> str | None:
        if min(config.output) < 0:
            return "the window is larger than the padded input"
        if config.mode == "max" and config.with_indices and _fitting_index_type(config) != config.index_type:
            return f"{config.index_type} is too narrow for {config.index_mode} indices"
        return None

    def tensors(self, config: PoolingConfig) -> Mapping[str, TensorSpec]:
        specs = {
            "x": tensor(config.input, config.dtype, config.layout),
            "y": tensor(config.output, config.dtype, config.y_layout),
            "dy": tensor(config.output, config.dtype, config.dy_layout),
            "dx": tensor(config.input, config.dtype, config.dx_layout),
        }
        if config.mode == "max":
            specs["indices"] = specs["y"].with_dtype(_fitting_index_type(config))
        return specs

    def steps_for(self, config: PoolingConfig) -> Sequence[Step]:
        return self.steps if DTYPES[config.dtype].is_float else (FORWARD,)

    def outputs_for(self, config: PoolingConfig, step: Step) -> Sequence[str]:
        return ("y",) if step is FORWARD and not config.with_indices else step.outputs

    def adapt(self, config: PoolingConfig, conventions: Conventions) -> PoolingConfig:
        if conventions["index_mode"] in (None, config.index_mode):
            return config
        config = replace(config, index_mode=conventions["index_mode"])
        return replace(config, index_type=_fitting_index_type(config))

    def fills(self, config: PoolingConfig) -> Mapping[str, Fill]:
        return fills.fills(config)

    def default_fills(self, config: PoolingConfig) -> Sequence[str]:
        return fills.default_fills(config)

    def work(self, config: PoolingConfig) -> float:
        return math.prod(config.input) + math.prod(config.output) * math.prod(config.window)

    def independent_dims(self, config: PoolingConfig, step: Step) -> Mapping[str, tuple[int | None, ...]]:
        whole_planes = not needs_bands(config, step is FORWARD)
        return dict.fromkeys(("x", "y", "indices", "dy", "dx"), (0, 1)) if whole_planes else {}

    def split_into_tiles(self, config: PoolingConfig, step: Step, inputs: Any, count: int) -> Bands | None:
        return Bands(config, step is FORWARD, count) if needs_bands(config, step is FORWARD) else None

    def reference(
        self, step: Step, config: PoolingConfig, inputs: Any, conventions: Conventions
    ) -> Mapping[str, Expected]:
        from kernsweep.ops.pooling import expected

        compute = expected.forward if step is FORWARD else expected.backward
        if band := Band.of(config, inputs):
            return band.outward(compute(band.config, band.arrays(inputs), conventions))
        return compute(config, inputs, conventions)

    def settle(
        self,
        step: Step,
        config: PoolingConfig,
        inputs: Any,
        conventions: Conventions,
        expected: Mapping[str, Expected],
        got: Any,
    ) -> Mapping[str, Expected]:
        from kernsweep.ops.pooling import freedom

        settle = freedom.settle_forward if step is FORWARD else freedom.settle_backward
        if band := Band.of(config, inputs):
            got = band.arrays(got) if step is FORWARD else {"dx": band.widened(got["dx"], 0.0)}
            return band.outward(
                settle(band.config, band.arrays(inputs), conventions, band.inward(expected), got)
            )
        return settle(config, inputs, conventions, expected, got)


def _fitting_index_type(config: PoolingConfig) -> str:
    narrowest = narrowest_index_type(config.index_mode, config.window, config.input)
    return max(config.index_type, narrowest, key=INDEX_TYPES.index)
