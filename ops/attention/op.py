"""Attention, as the harness sees it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from kernsweep.harness.opkit import (
    Convention,
    Conventions,
    Expected,
    Fill,
    Implementation,
    Op,
    Step,
    TensorSpec,
    Value,
)
from kernsweep.ops._shared.implementations import standard_implementations
from kernsweep.ops._shared.tf32 import TF32
from kernsweep.ops._shared.torch_on_gpu import with_chosen_torch
from kernsweep.ops.attention import fills
from kernsweep.ops.attention.config import AXES, AttentionConfig, configure
from kernsweep.ops.attention.tensors import PLACES, largest_operand, tensors
from kernsweep.ops.attention.tiles import Tile, tiles

_EXTRAS = ("bias", "sinks", *PLACES)
FORWARD = Step(
    "forward", "forward", ("q", "k", "v", *_EXTRAS), ("y", "lse"), optional=("lse",), added=_EXTRAS
)
BACKWARD = Step(
    "backward",
    "backward",
    ("q", "k", "v", "bias", "sinks", *PLACES[:2], "dy"),
    ("dq", "dk", "dv"),
    carried=("y", "lse"),
    added=("bias", "sinks", *PLACES[:2]),
)

# A score and its bound cost about this many rounds of a plain loop, and so does an element of an operand.
_ROUNDS = 16
_KERNELS = "kernsweep.ops.attention.kernels"


def _implementations() -> dict[str, Implementation]:
    found = with_chosen_torch(standard_implementations("kernsweep.ops.attention", __file__))
    for name, device in (("math", None), ("flash", None), ("efficient", "cuda"), ("cudnn", "cuda")):
        help = f"the {name} backend of scaled_dot_product_attention"
        found[f"torch-{name}"] = Implementation(f"{_KERNELS}.with_torch:{name}", help, device, ("torch",))
    found["flex-attention"] = Implementation(
        f"{_KERNELS}.with_flex", "PyTorch's flex_attention", None, ("torch",)
    )
    return found


class Attention(Op):
    name = "attention"
    summary = "scaled dot-product attention and its gradients: masks, grouped heads, varlen and paged keys"
    axes = AXES
    steps = (FORWARD, BACKWARD)
    conventions = (
        Convention("probabilities", ("input", "float32"), shared=True),
        Convention(
            "partials",
            ("float32", "input"),
            shared=True,
            precision=True,
            gives_up="one key lost from a long row may pass",
        ),
        Convention(
            "scores",
            ("float32", "input"),
            shared=True,
            precision=True,
            gives_up="little is required where scores are large",
        ),
        replace(TF32, shared=True),
        Convention("lse_base", ("e", 2), shared=True, must_agree=True),
        Convention("lse_empty", ("-inf", "inf", "zero", "any"), shared=True, must_agree=True),
        Convention(
            "empty_rows",
            ("zero", "any"),
            shared=True,
            gives_up="a row that sees no key may hold anything, and so may its head's gradients",
        ),
    )
    implementations = _implementations()
    example: ClassVar[Mapping[str, Value]] = {"batch": 2, "heads": 3, "q_len": 150}
    fill_names = fills.NAMES
    judges_on_gpu = True
    gpu_pieces = 4
    safe_to_preload = ("kernsweep.ops.attention.expected",)

    def configure(self, values: Mapping[str, Any]) -> AttentionConfig:
        return configure(values)

    def tensors(self, config: AttentionConfig) -> Mapping[str, TensorSpec]:
        return tensors(config)

    def steps_for(self, config: AttentionConfig) -> Sequence[Step]:
        return self.steps[:1] if config.packing == "paged" else self.steps

    def fills(self, config: AttentionConfig) -> Mapping[str, Fill]:
        return fills.fills(config)

    def default_fills(self, config: AttentionConfig) -> Sequence[str]:
        return fills.default_fills(config)

    def blind_spot(self, config: AttentionConfig) -> str | None:
        return fills.blind_spot(config)

    def work(self, config: AttentionConfig) -> float:
        return _ROUNDS * (config.scores + largest_operand(config))

    def flops(self, config: AttentionConfig, step: Step) -> float:
        """Of the scores that are not masked. Backward computes them again, and so has five products."""
        sizes = config.head_dim + config.v_dim
        return 2 * config.scores * (sizes if step is FORWARD else 2 * sizes + config.head_dim)

    def split_into_tiles(self, config: AttentionConfig, step: Step, inputs: Any, count: int) -> list[Tile]:
        return tiles(config, count, by_query=step is FORWARD)

    def reference(
        self, step: Step, config: AttentionConfig, inputs: Any, conventions: Conventions
    ) -> Mapping[str, Expected]:
        from kernsweep.ops.attention import expected

        return (expected.forward if step is FORWARD else expected.backward)(config, inputs, conventions)
