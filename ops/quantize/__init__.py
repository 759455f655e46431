"""Quantising to float8."""

from typing import Any

import kernsweep as ks

LARGEST = {"float8_e4m3fn": 448.0, "float8_e5m2": 57344.0}


def _scale(case: Any, random: Any) -> Any:
    """No power of two, and such that data of order 1 often saturates."""
    return 2 ** random.uniform(0, 4, 1) / LARGEST[case.out_dtype]


@ks.reference(
    {
        "x": "rows width",
        "scale": ks.Input("1", dtype="float32", make=_scale),
        "scaling": ["row", "static", "tensor", "group", "block"],
        "out_dtype": [*LARGEST],
        "block": [128, 32],
        "power_of_two": [False, True],
        "floor": [1e-4],
    },
    strict=True,
    extra_fills={"peaks": lambda config: True, "inf": lambda config: config.scaling == "static"},
)
def quantize(
    x: Any, scale: Any, scaling: str, out_dtype: str, block: int, power_of_two: bool, floor: float
) -> Any:
    """x / scale in float8, with a given scale or one for each row, group, block or tensor

    Returns the values, and then the float32 scales as a matrix; or None for those, if scaling is static.
    """
    import torch

    wide, largest, (rows, width), scales = x.float(), LARGEST[out_dtype], x.shape, None
    if scaling != "static":
        tile = {"row": (1, width), "tensor": (rows, width), "group": (1, block), "block": (block, block)}
        down, across = map(min, tile[scaling], x.shape)
        sizes = torch.nn.functional.pad(wide.abs(), (0, -width % across, 0, -rows % down))
        peaks = sizes.unflatten(1, (-1, across)).unflatten(0, (-1, down)).amax((1, 3))
        scales = peaks.clamp_min(floor) / largest
        scales = scales.log2().ceil().exp2() if power_of_two else scales
        scale = scales[torch.arange(rows) // down][:, torch.arange(width) // across]
    return (wide / scale).clamp(-largest, largest).to(getattr(torch, out_dtype)), scales


OP = quantize
