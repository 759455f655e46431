"""Activation, as the harness sees it."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from kernsweep.harness.opkit import Convention, Conventions, Expected, Fill, Op, Step, TensorSpec, Value
from kernsweep.ops._shared.group_axes import full_size_tensors
from kernsweep.ops._shared.implementations import standard_implementations
from kernsweep.ops._shared.narrow_modes import in_mode, narrow_mode
from kernsweep.ops.activation import fills
from kernsweep.ops.activation.config import AXES, MODES, RECTIFIERS, ActivationConfig, configure

FORWARD = Step("forward", "forward", inputs=("x",), outputs=("y",))
BACKWARD = Step("backward", "backward", inputs=("x", "dy"), outputs=("dx",), carried=("y",))

Answers = Mapping[str, Expected]

# From this size on, one tensor that mixes the fills stands for most of them.
_LARGE = 2**16


class Activation(Op):
    name = "activation"
    summary = "ReLU, leaky ReLU, sigmoid, tanh, GELU and SiLU"
    axes = AXES
    steps = (FORWARD, BACKWARD)
    conventions = (
        Convention("nan", ("propagate", "ignore", "any"), shared=True, gives_up="a NaN may be lost"),
        narrow_mode(*MODES, ("sigmoid", "tanh")),
    )
    implementations = standard_implementations("kernsweep.ops.activation", __file__)
    example: ClassVar[Mapping[str, Value]] = {"input": (2, 3, 8, 8)}
    fill_names = fills.NAMES
    judges_on_gpu = settle_only_widens = True
    safe_to_preload = ("kernsweep.ops.activation.expected",)

    def configure(self, values: Mapping[str, Any]) -> ActivationConfig:
        return configure(values)

    def tensors(self, config: ActivationConfig) -> Mapping[str, TensorSpec]:
        return full_size_tensors(config)

    def fills(self, config: ActivationConfig) -> Mapping[str, Fill]:
        return fills.fills(config.dtype, config.mode in RECTIFIERS)

    def default_fills(self, config: ActivationConfig) -> Sequence[str]:
        return ("signed", "mixed") if math.prod(config.input) >= _LARGE else fills.SEPARATE

    def independent_dims(self, config: ActivationConfig, step: Step) -> Mapping[str, tuple[int | None, ...]]:
        return dict.fromkeys(("x", "y", "dy", "dx"), tuple(range(len(config.input))))

    def reference(
        self, step: Step, config: ActivationConfig, inputs: Any, conventions: Conventions
    ) -> Answers:
        from kernsweep.ops.activation import expected

        conventions = in_mode(conventions, config.mode)
        if step is FORWARD:
            return {"y": expected.forward(config, inputs["x"], conventions)}
        return {"dx": expected.backward(config, inputs["x"], inputs["dy"], conventions)}

    def settle(
        self,
        step: Step,
        config: ActivationConfig,
        inputs: Any,
        conventions: Conventions,
        expected: Answers,
        got: Any,
    ) -> Answers:
        from kernsweep.ops.activation.expected import settle_kink

        if step is FORWARD or config.mode not in RECTIFIERS:
            return expected
        return {"dx": settle_kink(config, inputs["x"], inputs["dy"], conventions, expected["dx"], got["dx"])}
