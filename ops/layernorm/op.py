"""Layer norm, as the harness sees it."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from kernsweep.harness.opkit import (
    DTYPES,
    Convention,
    Conventions,
    Expected,
    Fill,
    Op,
    Pattern,
    Step,
    TensorSpec,
    Value,
    tensor,
)
from kernsweep.ops._shared import norm_fills
from kernsweep.ops._shared.aimed import Grouping
from kernsweep.ops._shared.group_axes import broadcasts, full_size_tensors
from kernsweep.ops._shared.implementations import standard_implementations
from kernsweep.ops._shared.torch_on_gpu import with_own_torch_cuda
from kernsweep.ops.layernorm.config import AXES, LayerNormConfig, configure, stretches_of_rows

_SAVED = ("mean", "rstd")
_BY_ROW = ("x", "y", "dy", "dx", *_SAVED)
_PARAMETERS = {"both": ("weight", "bias"), "weight": ("weight",), "bias": ("bias",), "none": ()}

FORWARD = Step("forward", "forward", ("x", "weight", "bias"), ("y", *_SAVED), optional=_SAVED)
BACKWARD = Step(
    "backward",
    "backward",
    ("x", "weight", "bias", "dy"),
    ("dx", "dweight", "dbias"),
    carried=_SAVED,
    optional=("dweight", "dbias"),
)


class LayerNorm(Op):
    name = "layernorm"
    summary = "layer norm and RMS norm, with saved statistics"
    axes = AXES
    steps = (FORWARD, BACKWARD)
    conventions = (
        # Either can explain a gradient, but a kernel that needs `affine` has failed forward by then.
        Convention("statistics", ("wide", "input"), shared=True, precision=True),
        Convention("affine", ("wide", "input"), shared=True, precision=True),
    )
    implementations = with_own_torch_cuda(standard_implementations("kernsweep.ops.layernorm", __file__))
    example: ClassVar[Mapping[str, Value]] = {"input": (8, 100)}
    fill_names = norm_fills.NAMES
    judges_on_gpu = True
    safe_to_preload = ("kernsweep.ops.layernorm.expected",)

    def configure(self, values: Mapping[str, Any]) -> LayerNormConfig:
        return configure(values)

    def tensors(self, config: LayerNormConfig) -> Mapping[str, TensorSpec]:
        specs, normalised = full_size_tensors(config), config.input[config.axis :]
        for name in _PARAMETERS[config.parameters]:
            specs[name] = specs[f"d{name}"] = tensor(normalised, config.dtype)
        per_row = config.input[: config.axis] + (1,) * len(normalised)
        for name in ("rstd",) if config.rms else _SAVED:
            specs[name] = tensor(per_row, norm_fills.statistics_type(config.dtype))
        return specs

    def fills(self, config: LayerNormConfig) -> Mapping[str, Fill]:
        made = norm_fills.fills(_groups(config))
        if config.zero_bias:
            return {name: {**fill, "bias": Pattern(0, 0)} for name, fill in made.items()}
        return made

    def default_fills(self, config: LayerNormConfig) -> Sequence[str]:
        return norm_fills.default_fills(_groups(config))

    def blind_spot(self, config: LayerNormConfig) -> str | None:
        return norm_fills.blind_spot(_groups(config))

    def independent_dims(self, config: LayerNormConfig, step: Step) -> Mapping[str, tuple[int | None, ...]]:
        return self.sample_dims(config, step) if step is FORWARD or config.parameters == "none" else {}

    def sample_dims(self, config: LayerNormConfig, step: Step) -> Mapping[str, tuple[int | None, ...]]:
        return dict.fromkeys(_BY_ROW, tuple(range(config.axis)))

    def split_into_tiles(self, config: LayerNormConfig, step: Step, inputs: Any, count: int) -> Any:
        """Backward sums along the rows for dx. Its sums across them are one more tile."""
        if self.independent_dims(config, step):
            return None
        if len(stretches := stretches_of_rows(config, count)) == 1:
            return [{}]
        nothing = (slice(0, 0),)
        tiles = [
            {**dict.fromkeys(_BY_ROW, rows[: config.axis]), "dweight": nothing, "dbias": nothing}
            for rows in stretches
        ]
        return [dict.fromkeys(_BY_ROW, nothing), *tiles]

    def rms_scale(self, config: LayerNormConfig, conventions: Conventions) -> Mapping[str, float]:
        """Statistics that have been in x's type are no better than that, though they come back wider."""
        ratio = DTYPES[config.dtype].epsilon / DTYPES[norm_fills.statistics_type(config.dtype)].epsilon
        return dict.fromkeys(_SAVED, ratio) if conventions["statistics"] == "input" else {}

    def reference(
        self, step: Step, config: LayerNormConfig, inputs: Any, conventions: Conventions
    ) -> Mapping[str, Expected]:
        from kernsweep.ops.layernorm import expected

        return (expected.forward if step is FORWARD else expected.backward)(config, inputs, conventions)


def _groups(config: LayerNormConfig) -> norm_fills.Groups:
    grouping = Grouping(config.input, tuple(range(config.axis, len(config.input))))
    return norm_fills.Groups(
        config.dtype,
        grouping,
        config.epsilon,
        broadcasts(config),
        not config.rms,
        config.parameters != "none",
    )
