"""Reduce, as the harness sees it."""

from collections.abc import Mapping, Sequence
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
from kernsweep.ops._shared.aimed import unseen
from kernsweep.ops._shared.implementations import standard_implementations
from kernsweep.ops._shared.narrow_modes import in_mode, narrow_mode
from kernsweep.ops.reduce import fills
from kernsweep.ops.reduce.config import AXES, SELECTING, ReduceConfig, configure

FORWARD = Step(
    "forward", "forward", ("x",), ("y", "indices"), optional=("indices",), index_outputs=("indices",)
)

Answers = Mapping[str, Expected]


class Reduce(Op):
    name = "reduce"
    summary = "sum, mean, product, min, max and norms, over any set of dimensions"
    axes = AXES
    steps = (FORWARD,)
    conventions = (
        Convention("nan", ("propagate", "ignore", "any"), gives_up="a NaN may be lost"),
        Convention("ties", ("any", "first")),
        Convention("scales_terms", (False, True), precision=True),
        narrow_mode("product", "norm2"),
    )
    implementations = standard_implementations("kernsweep.ops.reduce", __file__)
    example: ClassVar[Mapping[str, Value]] = {"input": (2, 3, 8, 8)}
    fill_names = fills.NAMES
    judges_on_gpu = settle_only_widens = True
    safe_to_preload = ("kernsweep.ops.reduce.expected", "kernsweep.ops.reduce.extrema")

    def configure(self, values: Mapping[str, Any]) -> ReduceConfig:
        return configure(values)

    def skip_reason(self, config: ReduceConfig) -> str | None:
        if config.has_indices and config.length == 0:
            return "an empty reduction has no index"
        if config.has_indices and config.length - 1 > DTYPES[config.index_type].max:
            return f"{config.index_type} is too narrow for the indices"
        return None

    def tensors(self, config: ReduceConfig) -> Mapping[str, TensorSpec]:
        y = tensor(config.output, config.dtype, config.y_layout)
        specs = {"x": tensor(config.input, config.dtype, config.layout), "y": y}
        return {**specs, "indices": y.with_dtype(config.index_type)} if config.has_indices else specs

    def fills(self, config: ReduceConfig) -> Mapping[str, Fill]:
        return fills.fills(config)

    def default_fills(self, config: ReduceConfig) -> Sequence[str]:
        return fills.default_fills(config)

    def blind_spot(self, config: ReduceConfig) -> str | None:
        return unseen(config.length, fills.is_aimed(config)) if config.mode in SELECTING else None

    def independent_dims(self, config: ReduceConfig, step: Step) -> Mapping[str, tuple[int | None, ...]]:
        return dict.fromkeys(("x", "y", "indices"), config.kept) if config.kept else {}

    def reference(self, step: Step, config: ReduceConfig, inputs: Any, conventions: Conventions) -> Answers:
        from kernsweep.ops.reduce import expected

        return expected.forward(config, inputs, in_mode(conventions, config.mode))

    def settle(
        self,
        step: Step,
        config: ReduceConfig,
        inputs: Any,
        conventions: Conventions,
        expected: Answers,
        got: Any,
    ) -> Answers:
        from kernsweep.ops.reduce.extrema import settle_ties

        if config.mode not in SELECTING or "indices" not in got:
            return expected
        return {**expected, "indices": settle_ties(config, inputs, conventions, expected, got["indices"])}
