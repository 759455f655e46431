"""For the ops that are written as functions: their features, and parts of their kernels and faults."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from kernsweep.harness.opkit import Features, Value

TYPES = ("float32", "float16", "bfloat16")
LAYOUTS = ("contiguous", "padded", "offset", "transposed", "mixed")
IMAGE_LAYOUTS = ("contiguous", "channels_last", "padded", "offset", "mixed")
ANY_SIZE = range(1, 2**17)

# A derived bound costs some microseconds an element. This lets a size past 65536 meet a few rows.
_MOST_ELEMENTS = 2**18
# The float32 temporaries of a larger tensor would not fit on an 80 GB card.
_MOST_AT_ONCE, _PARTS = 2**32, 16


def features(choices: Mapping[str, Sequence[Value]], sizes: Mapping[str, range], **more: Any) -> Features:
    return Features(
        {"dtype": TYPES, "layout": LAYOUTS, **choices},
        sizes,
        fits=lambda case: math.prod(case[name] for name in sizes) <= _MOST_ELEMENTS,
        **more,
    )


def by_parts(function: Callable[..., Any], *tensors: Any) -> Any:
    """`function(*tensors)`, which takes each index of their first dimension apart from the others."""
    if tensors[0].numel() <= _MOST_AT_ONCE:
        return function(*tensors)
    import torch
    from torch.utils.checkpoint import checkpoint

    inputs = zip(*(one.chunk(_PARTS) for one in tensors), strict=True)
    parts = [checkpoint(function, *own, use_reentrant=False) for own in inputs]
    return torch.cat(parts) if torch.is_tensor(parts[0]) else [*map(torch.cat, zip(*parts, strict=True))]


def as_if(x: Any, value: Any) -> Any:
    """`value`, with x's gradient."""
    return value.detach() + (x - x.detach())


def upstream(y: Any, change: Callable[[Any], Any]) -> Any:
    """y, whose gradient is changed on its way back."""
    if y.requires_grad:
        y.register_hook(change)
    return y


def is_strided(config: Any) -> bool:
    return bool(config.layout != "contiguous")


def strides_ignored(x: Any) -> Any:
    """What a kernel reads that takes x to be dense."""
    return as_if(x, x.detach().as_strided((x.numel(),), (1,)).view(x.shape))


def zero_from(x: Any, start: int, dim: int = -1) -> Any:
    """As if that part were never read or written."""
    kept = x.clone()
    kept.movedim(dim, 0)[start:] = 0
    return kept


def truncated(wide: Any, dtype: Any) -> Any:
    """From float32 to a narrower type, towards zero."""
    import torch

    lost = 23 + round(math.log2(torch.finfo(dtype).eps))
    bits = wide.detach().contiguous().view(torch.int32) & -(1 << lost)
    return as_if(wide, bits.view(torch.float32)).to(dtype)


def narrow_sum(x: Any, dtype: Any) -> Any:
    """Along the last dimension, which is kept: 32 lanes each add in sequence, in `dtype`."""
    import torch

    lanes = torch.zeros((), dtype=dtype, device=x.device)
    for part in torch.nn.functional.pad(x.detach(), (0, -x.shape[-1] % 32)).to(dtype).split(32, -1):
        lanes = lanes + part
    return as_if(x.sum(-1, keepdim=True), lanes.float().sum(-1, keepdim=True))
