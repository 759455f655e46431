"""PyTorch's own cross entropy, in float32."""

from typing import Any

import torch.nn.functional as F

from kernsweep.ops.cross_entropy import cross_entropy


@cross_entropy.kernel
def forward(
    logits: Any, labels: Any, reduction: str, ignore_index: int, smoothing: float, softcap: float
) -> Any:
    wide = (logits.float() / softcap).tanh() * softcap if softcap else logits.float()
    return F.cross_entropy(
        wide, labels, reduction=reduction, ignore_index=ignore_index, label_smoothing=smoothing
    )
