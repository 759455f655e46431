"""PyTorch's own RMS norm, of a sum that stays in float32."""

from typing import Any

import torch.nn.functional as F

from kernsweep.ops.add_rmsnorm import add_rmsnorm


@add_rmsnorm.kernel
def forward(x: Any, residual: Any, weight: Any, eps: float, weight_offset: float) -> Any:
    total = x.float() + residual.float()
    return F.rms_norm(total, weight.shape, weight.float() + weight_offset, eps).to(x.dtype), total.to(x.dtype)
