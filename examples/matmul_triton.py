"""A tiled matmul with a bias in Triton. It needs a GPU.

kernsweep run matmul-edges --all --impl examples/matmul_triton.py
"""

import triton
import triton.language as tl

import kernsweep as ks


@triton.jit
def matmul(a, b, bias, y, m, n, k, a_m, a_k, b_k, b_n, y_m, y_n, TILE: tl.constexpr):
    tile, across = tl.program_id(0).to(tl.int64), tl.cdiv(n, TILE)
    rows = (tile // across * TILE + tl.arange(0, TILE))[:, None]
    columns = (tile % across * TILE + tl.arange(0, TILE))[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for first in range(0, k, 32):
        inner = (first + tl.arange(0, 32)).to(tl.int64)
        left = tl.load(a + rows * a_m + inner[None, :] * a_k, (rows < m) & (inner[None, :] < k), 0.0)
        right = tl.load(b + inner[:, None] * b_k + columns * b_n, (inner[:, None] < k) & (columns < n), 0.0)
        total = tl.dot(left, right, total)
    if bias is not None:
        total += tl.load(bias + columns, columns < n).to(tl.float32)
    tl.store(y + rows * y_m + columns * y_n, total, (rows < m) & (columns < n))


@ks.kernel(
    "matmul.forward",
    arrays="torch",
    device="cuda",
    takes={
        "dtype": ["float16", "bfloat16", "float32"],
        "out_dtype": "auto",
        **{"batch": 0, "alpha": 1, "beta": 0, "scaling": "none"},
    },
    params={"TILE": [64, 128]},
    tf32=True,  # as tl.dot is by default
)
def forward(config, a, b, bias, y, TILE):
    tiles = triton.cdiv(config.m, TILE) * triton.cdiv(config.n, TILE)
    matmul[(tiles,)](a, b, bias, y, config.m, config.n, config.k, *a.stride(), *b.stride(), *y.stride(), TILE)
