"""Softmax, as the harness sees it."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from kernsweep.harness.opkit import Convention, Conventions, Expected, Fill, Op, Step, TensorSpec, Value
from kernsweep.ops._shared.aimed import unseen
from kernsweep.ops._shared.group_axes import full_size_tensors
from kernsweep.ops._shared.implementations import standard_implementations
from kernsweep.ops._shared.torch_on_gpu import with_own_torch_cuda
from kernsweep.ops.softmax import fills
from kernsweep.ops.softmax.config import AXES, SoftmaxConfig, configure

FORWARD = Step("forward", "forward", ("x",), ("y",))
BACKWARD = Step("backward", "backward", ("x", "dy"), ("dx",), carried=("y",))


class Softmax(Op):
    name = "softmax"
    summary = "softmax and log-softmax, along any dimension"
    axes = AXES
    steps = (FORWARD, BACKWARD)
    conventions = (
        Convention("logsumexp", (False, True), shared=True, precision=True),
        Convention("folds_scale", (False, True), shared=True, precision=True),
    )
    implementations = with_own_torch_cuda(standard_implementations("kernsweep.ops.softmax", __file__))
    example: ClassVar[Mapping[str, Value]] = {"input": (8, 100)}
    fill_names = fills.NAMES
    judges_on_gpu = settle_only_widens = True
    safe_to_preload = ("kernsweep.ops.softmax.expected",)

    def configure(self, values: Mapping[str, Any]) -> SoftmaxConfig:
        return configure(values)

    def tensors(self, config: SoftmaxConfig) -> Mapping[str, TensorSpec]:
        return full_size_tensors(config)

    def fills(self, config: SoftmaxConfig) -> Mapping[str, Fill]:
        return fills.fills(config)

    def default_fills(self, config: SoftmaxConfig) -> Sequence[str]:
        return fills.default_fills(config)

    def blind_spot(self, config: SoftmaxConfig) -> str | None:
        return unseen(config.length, fills.is_aimed(config))

    def independent_dims(self, config: SoftmaxConfig, step: Step) -> Mapping[str, tuple[int | None, ...]]:
        others = tuple(dim for dim in range(len(config.input)) if dim != config.axis)
        return dict.fromkeys(("x", "y", "dy", "dx"), others)

    def reference(
        self, step: Step, config: SoftmaxConfig, inputs: Any, conventions: Conventions
    ) -> Mapping[str, Expected]:
        return _expected(step, config, inputs, conventions, online=False)

    def settle(
        self,
        step: Step,
        config: SoftmaxConfig,
        inputs: Any,
        conventions: Conventions,
        expected: Mapping[str, Expected],
        got: Any,
    ) -> Mapping[str, Expected]:
        """An online kernel's further error takes a sort of each row to bound, and few outputs need it."""
        return _expected(step, config, inputs, conventions, online=True)


def _expected(
    step: Step, config: SoftmaxConfig, inputs: Any, conventions: Conventions, online: bool
) -> Mapping[str, Expected]:
    from kernsweep.ops.softmax import expected

    return (expected.forward if step is FORWARD else expected.backward)(config, inputs, conventions, online)
