"""PyTorch's matmul on the GPU, which is cuBLAS's."""

from typing import Any

import torch

import kernsweep as ks
from kernsweep.ops.matmul.config import MatmulConfig
from kernsweep.ops.matmul.kernels.with_torch import multiply, versions

__all__ = ["forward", "versions"]


# With a beta of 1, some of Hopper's kernels round the product to 16 bits and then add it into y.
@ks.kernel("matmul.forward", arrays="torch", epilogue="output", interleave=True)
def forward(
    config: MatmulConfig, a: Any, b: Any, c: Any, bias: Any, scale_a: Any, scale_b: Any, y: Any
) -> None:
    # By default cuBLAS may add its partial sums in 16 bits, and nothing says how many there are.
    # The batched calls ignore this switch.
    switch = f"allow_{'fp16' if config.dtype == 'float16' else 'bf16'}_reduced_precision_reduction"
    before = getattr(torch.backends.cuda.matmul, switch)
    setattr(torch.backends.cuda.matmul, switch, False)
    try:
        multiply(config, a, b, c, bias, scale_a, scale_b, y)
    finally:  # A kernel that is timed beside this one keeps its own setting.
        setattr(torch.backends.cuda.matmul, switch, before)
