version: 1
op: rope
description: hostile cases, the small ones first, that meet every pair of features
axes:
  dtype: [float32, float16, bfloat16]
cases:
  - {name: odd sizes, batch: 2, length: 5, heads: 3, head_dim: 14}
  - {name: pairs, batch: 2, length: 5, heads: 3, head_dim: 16, style: pairs, kv_heads: 2}
  - {name: in place, batch: 2, length: 5, heads: 4, head_dim: 16, in_place: true, kv_heads: 2}
  - {name: part of a head, batch: 2, length: 3, heads: 2, head_dim: 80, percent: 40}
  - {name: one position and several samples, batch: 3, length: 1, heads: 2, head_dim: 64}
  - {name: the same in pairs and in place, batch: 3, length: 1, heads: 2, head_dim: 64, style: pairs, in_place: true}
  - {name: a rotary size of 192, batch: 1, length: 3, heads: 2, head_dim: 192, table: 40}
  - {name: 192 of 256, batch: 1, length: 3, heads: 2, head_dim: 256, percent: 75, table: 40}
  - {name: more heads of keys, batch: 2, length: 2, heads: 3, head_dim: 8, kv_heads: 5, dtype: float32}
  - {name: gaps, batch: 2, length: 3, heads: 2, head_dim: 16, kv_heads: 2, layout: padded, dtype: bfloat16}
  - {name: one position in the table, batch: 2, length: 2, heads: 1, head_dim: 2, table: 1, dtype: float32}
  - {name: no tokens, batch: 2, length: 0, heads: 2, head_dim: 8, dtype: float32}
  - {name: positions past 16 bits, batch: 2, length: 9, heads: 1, head_dim: 2, table: 131073, dtype: bfloat16}
  - {name: a quarter in pairs, batch: 2, length: 7, heads: 3, head_dim: 96, percent: 25, style: pairs, table: 40}
  - {name: grouped heads, batch: 2, length: 3, heads: 28, head_dim: 128, kv_heads: 4, table: 40}
  - {name: many heads of keys, batch: 1, length: 2, heads: 40, head_dim: 128, kv_heads: 40, table: 40, dtype: bfloat16}
  - {name: many samples, batch: 257, length: 1, heads: 2, head_dim: 32, dtype: bfloat16}
  - {name: samples past a grid, batch: 65537, length: 1, heads: 1, head_dim: 2, dtype: float16}

  # These meet the remaining pairs.
  - {batch: 1, length: 49, heads: 33, head_dim: 6, dtype: float32, layout: transposed}
  - {batch: 3, length: 1, heads: 49, head_dim: 66, dtype: float32, layout: transposed}
  - {batch: 1, length: 129, heads: 49, head_dim: 2, dtype: float32}
  - {batch: 1, length: 3, heads: 64, head_dim: 66, dtype: float32, layout: offset}
  - {batch: 1, length: 3, heads: 33, head_dim: 128, percent: 50, dtype: float32, layout: transposed}
  - {batch: 3, length: 49, heads: 49, head_dim: 2, dtype: float32, layout: offset}
  - {batch: 1, length: 64, heads: 1, head_dim: 98, dtype: float32}
  - {batch: 1, length: 129, heads: 1, head_dim: 98, dtype: float32, layout: transposed}
  - {batch: 1, length: 8193, heads: 1, head_dim: 2, dtype: float16, layout: transposed}
  - {batch: 1, length: 129, heads: 64, head_dim: 2, dtype: float32, layout: mixed}
  - {batch: 1, length: 8257, heads: 1, head_dim: 2, dtype: float32, layout: padded}
  - {batch: 1, length: 64, heads: 4, head_dim: 66, dtype: float32, layout: offset}
  - {batch: 1, length: 1025, heads: 9, head_dim: 2, dtype: float32, layout: padded}
  - {batch: 3, length: 64, heads: 49, head_dim: 2, dtype: bfloat16, layout: padded}
  - {batch: 1, length: 49, heads: 1, head_dim: 128, dtype: bfloat16, layout: padded}
  - {batch: 3, length: 1, heads: 49, head_dim: 128, dtype: float32, layout: mixed}
  - {batch: 3, length: 33, heads: 1, head_dim: 128, dtype: float32, layout: mixed}
  - {batch: 9, length: 1, heads: 33, head_dim: 66, dtype: float32, layout: padded}
  - {batch: 3, length: 64, heads: 64, head_dim: 2, dtype: float32, layout: mixed}
  - {batch: 3, length: 256, heads: 4, head_dim: 8, dtype: float32}
  - {batch: 3, length: 1, heads: 64, head_dim: 128, kv_heads: 2, dtype: float16, layout: transposed}
  - {batch: 1, length: 64, heads: 3, head_dim: 128, kv_heads: 2, percent: 50, style: pairs, in_place: true, dtype: float16, layout: transposed}
  - {batch: 1, length: 195, heads: 64, head_dim: 2, dtype: bfloat16}
  - {batch: 1, length: 1089, heads: 4, head_dim: 6, dtype: float32, layout: mixed}
  - {batch: 3, length: 1152, heads: 4, head_dim: 2, dtype: float32}
  - {batch: 1, length: 4, heads: 4, head_dim: 390, percent: 50, dtype: float16, layout: mixed}
  - {batch: 1, length: 1, heads: 64, head_dim: 390, percent: 50, style: pairs, in_place: true, dtype: float32, layout: padded}
  - {batch: 3, length: 3, heads: 33, head_dim: 98, dtype: bfloat16}
  - {batch: 1, length: 129, heads: 33, head_dim: 8, dtype: float32, layout: mixed}
  - {batch: 1, length: 195, heads: 1, head_dim: 98, kv_heads: 2, percent: 50, style: pairs, in_place: true, dtype: bfloat16, layout: offset}
  - {batch: 3, length: 1, heads: 3, head_dim: 512, kv_heads: 2, percent: 50, style: pairs, in_place: true, dtype: bfloat16, layout: offset}
  - {batch: 1, length: 33, heads: 1, head_dim: 258, dtype: float32}
  - {batch: 1, length: 129, heads: 1, head_dim: 258, dtype: float16, layout: padded}
  - {batch: 3, length: 3, heads: 49, head_dim: 98, kv_heads: 2, percent: 50, style: pairs, in_place: true, dtype: float16}
  - {batch: 3, length: 8193, heads: 1, head_dim: 2, style: pairs, in_place: true, dtype: float32, layout: offset}
  - {batch: 1, length: 8257, heads: 1, head_dim: 6, percent: 50, dtype: float16}
  - {batch: 1, length: 8320, heads: 4, head_dim: 2, kv_heads: 2, dtype: bfloat16, layout: mixed}
  - {batch: 1, length: 1025, heads: 1, head_dim: 66, percent: 50, dtype: bfloat16, layout: mixed}
  - {batch: 1, length: 1152, heads: 33, head_dim: 2, kv_heads: 2, style: pairs, in_place: true, dtype: float16, layout: offset}
  - {batch: 1, length: 65664, heads: 1, head_dim: 2, style: pairs, in_place: true, dtype: float32, layout: padded}
  - {batch: 1, length: 65665, heads: 1, head_dim: 2, dtype: float16}
  - {batch: 1, length: 65601, heads: 3, head_dim: 2, dtype: bfloat16, layout: transposed}
  - {batch: 1, length: 65664, heads: 1, head_dim: 6, percent: 50, dtype: float16, layout: offset}
  - {batch: 1, length: 1089, heads: 1, head_dim: 258, kv_heads: 2, percent: 50, style: pairs, in_place: true, dtype: float32, layout: transposed}
  - {batch: 3, length: 65665, heads: 1, head_dim: 2, kv_heads: 2, style: pairs, in_place: true, dtype: float32, layout: mixed}
