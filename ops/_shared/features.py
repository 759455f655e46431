"""Features that several ops have: layouts, and the geometry of windows."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from kernsweep.harness.opkit import FLOAT_TYPES, Layout, Value, tensor
from kernsweep.ops._shared.windows import Dims, extent

ANY_SIZE, SEVERAL = range(1, 2**25), range(2, 2**25)

_NAMED = ("channels_first", "channels_last", "padded", "offset")
_AS_X = "as x"


def storage_choices(*followers: str, dtypes: Sequence[str] = FLOAT_TYPES) -> dict[str, Sequence[Value]]:
    return {
        "dtype": sorted(dtypes, key=lambda name: name != "float32"),
        "layout": (*_NAMED, "strided", "reversed"),
        **{f"{name}_layout": (_AS_X, *_NAMED, *["broadcast"] * (name == "dy")) for name in followers},
    }


def layouts_of(config: Any) -> dict[str, str]:
    own = _kind(config.layout, config.input)
    others = {
        name: _kind(one, config.input if name == "dx_layout" else config.output)
        for name, one in vars(config).items()
        if name.endswith("_layout")
    }
    usual = own if isinstance(config.layout, str) else "channels_first"
    return {"layout": own, **{name: _AS_X if kind in (own, usual) else kind for name, kind in others.items()}}


def _kind(layout: Layout, shape: Dims) -> str:
    if isinstance(layout, tuple):
        repeats = any(size > 1 and not step for size, step in zip(shape, layout, strict=True))
        return "broadcast" if repeats else "strided"
    return "channels_first" if layout == "channels_last" and len(shape) < 3 else layout


def shape_and_layouts(features: Mapping[str, Any], shape: Dims, repeated: int | None = 0) -> dict[str, Value]:
    """`strided` is a slice of a wider tensor, as one of a fused Q, K and V is.

    `broadcast` repeats along one dimension, or with None along all. A dy that is the same all over a
    normalised group gives a dx of zeros, which proves little.
    """
    first, *rest = dense = tensor(shape, "float32").strides
    meant: dict[str, Value] = {
        _AS_X: None,
        "strided": (first + (rest or [1])[0], *rest),
        "broadcast": tuple(0 if repeated in (dim, None) else step for dim, step in enumerate(dense)),
    }
    return {
        "input": shape,
        **{name: meant.get(one, one) for name, one in features.items() if name.endswith("layout")},
    }


def spread(size: int, rank: int) -> Dims:
    """Sizes with this product, as even as can be, and rising."""
    if rank == 1:
        return (size,)
    first = next(n for n in range(round(size ** (1 / rank)), 0, -1) if size % n == 0)
    return tuple(sorted((first, *spread(size // first, rank - 1))))


WINDOW_CHOICES: dict[str, Sequence[Value]] = {
    "rank": (2, 1, 3),
    "step": ("1", "2", "the window"),
    "dilated": (False, True),
    "padding": ("none", "even", "uneven", "same", "same_lower", "valid"),
}


def windows_of(config: Any) -> dict[str, Any]:
    is_tiled = config.stride == config.window and max(config.window) > 2
    explicit = "uneven" if config.pad != config.pad_end else "even" if any(config.pad) else "none"
    return {
        **layouts_of(config),
        "rank": len(config.window),
        "step": "the window" if is_tiled else str(max(config.stride)),
        "dilated": any(min(two) > 1 for two in zip(config.window, config.dilation, strict=True)),
        "padding": explicit if config.pad_mode == "explicit" else config.pad_mode,
        "batch": config.input[0] if math.prod(config.input) else 0,
        "plane": math.prod(config.output[2:]),
        "taps": math.prod(map(min, config.window, config.input[2:])),
        "threads": math.prod(config.output),
    }


def windows_with(features: Mapping[str, Any], channels: int) -> dict[str, Value]:
    """The input is as large as it takes to give a plane of that many outputs."""
    rank, padding = features["rank"], features["padding"]
    window, outputs = spread(features["taps"], rank), spread(features["plane"], rank)
    last = tuple(int(dim == rank - 1) for dim in range(rank))
    stride = {"1": (1,) * rank, "2": tuple(1 + one for one in last)}.get(features["step"], window)
    dilation = tuple(1 + one * features["dilated"] for one in last)
    pad_end = tuple(
        max(one, taps > 2) * (padding in ("even", "uneven")) for one, taps in zip(last, window, strict=True)
    )
    pad = pad_end if padding == "even" else (0,) * rank
    reaches = [extent(*two) for two in zip(window, dilation, strict=True)]
    if padding.startswith("same"):
        reaches = [1] * rank
    # Under `ceil_mode` the last window hangs over the end.
    overhang = bool(features.get("ceil_mode")) and not padding.startswith("same")
    sizes = [
        max((count - 1) * step + reach - before - after - (overhang and step > 1), 0)
        for count, step, reach, before, after in zip(outputs, stride, reaches, pad, pad_end, strict=True)
    ]
    return {
        **shape_and_layouts(features, (features["batch"], channels, *sizes), None),
        **{"window": window, "stride": stride, "dilation": dilation, "pad": pad, "pad_end": pad_end},
        "pad_mode": "explicit" if padding in ("none", "even", "uneven") else padding,
    }
