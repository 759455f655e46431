"""Flash attention's forward pass in Triton.

kernsweep run attention-edges --all --impl examples/attention_triton.py
"""

import triton
import triton.language as tl

import kernsweep as ks


@triton.jit
def attend(q, k, v, y, q_len, kv_len, group, diagonal, scale, D: tl.constexpr, TILE: tl.constexpr):
    tiles = tl.cdiv(q_len, TILE)
    head, first = tl.program_id(0).to(tl.int64) // tiles, tl.program_id(0) % tiles * TILE
    rows, columns = first + tl.arange(0, TILE)[:, None], tl.arange(0, D)[None, :]
    queries = tl.load(q + (head * q_len + rows) * D + columns, rows < q_len, 0.0)
    peak = tl.full((TILE, 1), float("-inf"), tl.float32)
    total, sums = tl.zeros((TILE, 1), tl.float32), tl.zeros((TILE, D), tl.float32)
    for start in range(0, tl.minimum(kv_len, first + TILE + diagonal), TILE):
        keys = start + tl.arange(0, TILE)
        places, exist = (head // group * kv_len + keys[:, None]) * D + columns, keys[:, None] < kv_len
        scores = tl.dot(queries, tl.trans(tl.load(k + places, exist, 0.0))) * scale
        scores = tl.where(
            (keys[None, :] < kv_len) & (keys[None, :] <= rows + diagonal), scores, float("-inf")
        )
        before, peak = peak, tl.maximum(peak, tl.max(scores, 1, keep_dims=True))
        shift = tl.where(peak > float("-inf"), peak, 0.0)  # A row may have seen no key yet.
        weights, factor = tl.exp(scores - shift), tl.exp(before - shift)
        total = total * factor + tl.sum(weights, 1, keep_dims=True)
        sums = sums * factor + tl.dot(weights.to(queries.dtype), tl.load(v + places, exist, 0.0))
    tl.store(y + (head * q_len + rows) * D + columns, sums / tl.where(total > 0, total, 1.0), rows < q_len)


@ks.kernel(
    "attention.forward",
    arrays="torch",
    takes={"dtype": ["float16", "bfloat16"], "layout": "contiguous", "head_dim": [32, 64, 128], "softcap": 0},
    where=lambda config: config.v_dim == config.head_dim and config.window_left == config.window_right == -1,
)
def forward(config, q, k, v, y):
    q_len, kv_len = config.q_len, config.kv_len
    diagonal = {"none": kv_len, "top_left": 0, "bottom_right": kv_len - q_len}[config.causal]
    grid = (config.batch * config.heads * triton.cdiv(q_len, 64),)
    attend[grid](q, k, v, y, q_len, kv_len, config.group, diagonal, config.scale, config.head_dim, TILE=64)
