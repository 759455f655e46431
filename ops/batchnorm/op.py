"""Batch norm, as the harness sees it."""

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
from kernsweep.ops._shared import norm_fills
from kernsweep.ops._shared.aimed import Grouping
from kernsweep.ops._shared.group_axes import broadcasts, full_size_tensors
from kernsweep.ops._shared.implementations import standard_implementations
from kernsweep.ops.batchnorm.config import AXES, BatchNormConfig, configure, kept_dims, reduced_dims

_READ = ("weight", "bias", "running_mean", "running_var")
_WRITTEN = ("mean", "rstd", "new_running_mean", "new_running_var")
_GRADIENTS = ("dweight", "dbias")

FORWARD = Step("forward", "forward", ("x", *_READ), ("y", *_WRITTEN), optional=_WRITTEN)
BACKWARD = Step(
    "backward", "backward", ("x", *_READ, "dy"), ("dx", *_GRADIENTS), ("mean", "rstd"), optional=_GRADIENTS
)
# Not `backward`, whose kernels count on saved statistics and may never look at `training`.
BACKWARD_INFERENCE = Step(
    "backward_inference", "backward", BACKWARD.inputs, BACKWARD.outputs, optional=_GRADIENTS
)


class BatchNorm(Op):
    name = "batchnorm"
    summary = "batch norm: training and inference, with their gradients; spatial and per activation"
    axes = AXES
    steps = (FORWARD, BACKWARD, BACKWARD_INFERENCE)
    conventions = (Convention("running_variance", ("unbiased", "biased")),)
    implementations = standard_implementations("kernsweep.ops.batchnorm", __file__)
    example: ClassVar[Mapping[str, Value]] = {"input": (4, 8, 5, 7)}
    fill_names = norm_fills.NAMES
    judges_on_gpu = True
    safe_to_preload = ("kernsweep.ops.batchnorm.expected",)

    def configure(self, values: Mapping[str, Any]) -> BatchNormConfig:
        return configure(values)

    def tensors(self, config: BatchNormConfig) -> Mapping[str, TensorSpec]:
        small = tensor(_parameter_shape(config), norm_fills.statistics_type(config.dtype))
        names = _READ + _GRADIENTS + _WRITTEN * config.training
        return full_size_tensors(config) | dict.fromkeys(names, small)

    def steps_for(self, config: BatchNormConfig) -> Sequence[Step]:
        return FORWARD, BACKWARD if config.training else BACKWARD_INFERENCE

    def fills(self, config: BatchNormConfig) -> Mapping[str, Fill]:
        return norm_fills.fills(_groups(config))

    def default_fills(self, config: BatchNormConfig) -> Sequence[str]:
        return norm_fills.default_fills(_groups(config))

    def blind_spot(self, config: BatchNormConfig) -> str | None:
        return norm_fills.blind_spot(_groups(config)) if config.training else None

    def independent_dims(self, config: BatchNormConfig, step: Step) -> Mapping[str, tuple[int | None, ...]]:
        kept = kept_dims(config)
        small = dict.fromkeys(_READ + _WRITTEN + _GRADIENTS, tuple(range(len(kept))))
        return {**small, **dict.fromkeys(("x", "y", "dy", "dx"), kept)}

    def sample_dims(self, config: BatchNormConfig, step: Step) -> Mapping[str, tuple[int | None, ...]]:
        """Statistics take a whole channel, but y can be checked in one image of it."""
        dims = self.independent_dims(config, step)
        if step is not FORWARD:
            return dims
        return {name: (*own, 0 if name == "y" else None) for name, own in dims.items()}

    def reference(
        self, step: Step, config: BatchNormConfig, inputs: Any, conventions: Conventions
    ) -> Mapping[str, Expected]:
        from kernsweep.ops.batchnorm import expected

        return getattr(expected, step.name)(config, inputs, conventions)


def _parameter_shape(config: BatchNormConfig) -> tuple[int, ...]:
    return tuple(config.input[dim] for dim in kept_dims(config))


def _groups(config: BatchNormConfig) -> norm_fills.Groups:
    grouping = Grouping(config.input, reduced_dims(config))
    return norm_fills.Groups(config.dtype, grouping, config.epsilon, broadcasts(config))
