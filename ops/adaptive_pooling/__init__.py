"""Adaptive pooling."""

from typing import Any

import kernsweep as ks


@ks.reference(
    {
        "x": ks.Input("batch channels height width", grad=[True, False]),
        "output": [(3, 5), (1, 1), (7, 7), (1, 40)],
        "mode": ["avg", "max"],
    },
    layout=["contiguous", "channels_last", "padded", "offset", "mixed"],
    backward=True,
    # Which of several NaN gets the gradient is not defined.
    extra_fills=dict.fromkeys(("nan", "inf", "masked"), lambda config: not config.x_grad),
)
def adaptive_pooling(x: Any, output: tuple[int, int], mode: str) -> Any:
    """average or max pooling to a given height and width

    Of n outputs along a size, output i takes floor(i size / n) up to, but not, ceil((i + 1) size / n).
    """
    import torch.nn.functional as F

    return F.adaptive_avg_pool2d(x, output) if mode == "avg" else F.adaptive_max_pool2d(x, output)


OP = adaptive_pooling
