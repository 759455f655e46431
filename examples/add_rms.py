"""A fused add and RMS norm in Triton, against four lines of PyTorch. It needs a GPU.

kernsweep run examples/add_rms.py --all
"""

import torch
import triton
import triton.language as tl

import kernsweep as ks


@ks.reference({"x": "rows width", "residual": "rows width", "weight": "width", "eps": [1e-6, 1e-3]})
def add_rms(x, residual, weight, eps):
    total = x + residual
    return total * torch.rsqrt(total.square().mean(-1, keepdim=True) + eps) * weight, total


@triton.jit
def one_row(x, residual, weight, y, total, width, eps, BLOCK: tl.constexpr):
    row, squares = tl.program_id(0).to(tl.int64) * width, tl.zeros([BLOCK], tl.float32)
    for start in range(0, width, BLOCK):
        at = start + tl.arange(0, BLOCK)
        t = tl.load(x + row + at, at < width, 0).to(tl.float32) + tl.load(residual + row + at, at < width, 0)
        tl.store(total + row + at, t, at < width)
        squares += t * t
    scale = tl.rsqrt(tl.sum(squares) / width + eps)
    for start in range(0, width, BLOCK):
        at = start + tl.arange(0, BLOCK)
        t = tl.load(x + row + at, at < width).to(tl.float32) + tl.load(residual + row + at, at < width)
        tl.store(y + row + at, t * scale * tl.load(weight + at, at < width), at < width)


@add_rms.kernel(device="cuda")
def fused(x, residual, weight, eps):
    x, residual, weight = x.contiguous(), residual.contiguous(), weight.contiguous()
    y, total, (rows, width) = torch.empty_like(x), torch.empty_like(x), x.shape
    block = min(triton.next_power_of_2(width), 4096)
    one_row[(rows,)](x, residual, weight, y, total, width, eps, BLOCK=block)
    return y, total
