"""Planted faults and correct variants of RoPE."""

from typing import Any

import torch

from kernsweep.harness.opkit import Planter
from kernsweep.ops._shared.functions import as_if, is_strided, strides_ignored, truncated, upstream
from kernsweep.ops.rope import rope, with_torch

plant = Planter(rope)


def _out_of_place(config: Any) -> bool:
    return not config.in_place


@plant.fault("miscompile-or-dispatch", lambda config: config.length == 1)
def one_position_takes_the_first_sample(
    q: Any, k: Any, cos: Any, sin: Any, positions: Any, *rest: Any
) -> Any:
    """A path for contiguous decoding gives every sample the first one's position."""
    return rope(q, k, cos, sin, positions[:1] if q.is_contiguous() else positions, *rest)


@plant.fault("tail", lambda config: config.head_dim * config.percent == 19200)
def sines_at_the_padded_offset(q: Any, k: Any, cos: Any, sin: Any, *rest: Any) -> Any:
    """At a rotary size of 192, looks for the sines 128 places after the cosines, and not 96."""
    return rope(q, k, cos, sin.flatten().roll(-32).view(sin.shape), *rest)


@plant.fault("index-encoding", lambda config: config.table > 2**16)
def positions_in_16_bits(q: Any, k: Any, cos: Any, sin: Any, positions: Any, *rest: Any) -> Any:
    """Keeps a position in 16 bits."""
    return rope(q, k, cos, sin, positions % 2**16, *rest)


@plant.fault("optional-argument")
def positions_taken_as_consecutive(q: Any, k: Any, cos: Any, sin: Any, positions: Any, *rest: Any) -> Any:
    """Reads each sample's first position, and counts on from it."""
    return rope(
        q, k, cos, sin, (positions[:, :1] + torch.arange(q.shape[1], device=q.device)) % len(cos), *rest
    )


@plant.fault("tail", lambda config: config.percent < 100 and not config.in_place)
def unturned_part_not_copied(q: Any, k: Any, cos: Any, *rest: Any) -> Any:
    """Leaves zeros past the rotary size."""
    return [
        y * (torch.arange(y.shape[-1], device=y.device) < 2 * cos.shape[1]) for y in rope(q, k, cos, *rest)
    ]


@plant.fault("overlap-or-race", lambda config: config.in_place and config.style == "halves")
def second_half_reads_the_new_first(q: Any, k: Any, cos: Any, sin: Any, positions: Any, *_: Any) -> None:
    """In place, stores the first half before it has read it for the second."""
    half, cos, sin = cos.shape[1], cos[positions][:, :, None], sin[positions][:, :, None]
    for x in (q, k):
        x[..., :half] = x[..., :half] * cos - x[..., half : 2 * half] * sin
        x[..., half : 2 * half] = x[..., half : 2 * half] * cos + x[..., :half] * sin


@plant.fault("input-changed", _out_of_place)
def always_in_place(q: Any, k: Any, *rest: Any) -> Any:
    """Leaves its result in k too, when asked not to."""
    turned = rope(q, k, *rest)
    k.detach().copy_(turned[1].detach())
    return turned


@plant.fault("axis-mixup", lambda config: config.kv_heads > config.heads)
def keys_loop_over_the_query_heads(q: Any, k: Any, *rest: Any) -> Any:
    """Turns only as many heads of k as q has."""
    turned = rope(q, k[:, :, : q.shape[2]], *rest)
    return turned and (turned[0], torch.cat([turned[1], k[:, :, q.shape[2] :]], 2))


@plant.fault("layout", lambda config: is_strided(config) and not config.in_place)
def keys_taken_as_dense(q: Any, k: Any, *rest: Any) -> Any:
    """Ignores k's strides, as when it is a slice of a fused projection."""
    return rope(q, strides_ignored(k), *rest)


@plant.fault("upstream-gradient", lambda config: is_strided(config) and not config.in_place)
def gradient_taken_as_dense(*given: Any) -> Any:
    """Ignores the strides of the results' gradients."""
    return [upstream(y, strides_ignored) for y in rope(*given)]


@plant.fault("formula", _out_of_place)
def gradient_turns_forwards(q: Any, k: Any, cos: Any, sin: Any, *rest: Any) -> Any:
    """Backward is forward again, with the sines' sign unchanged."""
    return list(map(as_if, rope(q, k, cos, -sin, *rest), rope(q, k, cos, sin, *rest)))


@plant.fault("rounding", lambda config: config.dtype == "bfloat16" and not config.in_place)
def result_truncated(q: Any, k: Any, *rest: Any) -> Any:
    """Drops the low bits of each result."""
    return [truncated(y, q.dtype) for y in rope(q.float(), k.float(), *rest)]


@plant.variant()
def in_float32(*given: Any) -> Any:
    """Rounds once."""
    return with_torch.forward(*given)


@plant.variant()
def in_the_tensors_type(*given: Any) -> Any:
    """Rounds every product."""
    return rope(*given)
