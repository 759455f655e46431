version: 1
op: add_rmsnorm
description: hostile cases, the small ones first, that meet every pair of features
axes:
  dtype: [float32, float16, bfloat16]
cases:
  - {name: odd sizes, rows: 3, width: 37}
  - {name: one plus the weight, rows: 3, width: 64, weight_offset: 1, eps: 1e-5}
  - {name: a frozen weight, rows: 3, width: 64, weight_grad: false}
  - {name: transposed, rows: 5, width: 8, layout: transposed}
  - {name: gaps between rows, rows: 3, width: 16, layout: padded}
  - {name: three quarters of a block, rows: 2, width: 768}
  - {name: one element, rows: 1, width: 1, dtype: float32}
  - {name: no rows, rows: 0, width: 8, dtype: float32}
  - {name: a large epsilon, rows: 3, width: 12, eps: 0.1, dtype: bfloat16}
  - {name: a block and one, rows: 2, width: 1025}
  - {name: rows for several partial sums, rows: 1031, width: 8}
  - {name: whole vectors off a boundary, rows: 3, width: 64, layout: offset}
  - {name: vectors past a block, rows: 2, width: 16392}
  - {name: a long sum over the rows, rows: 16411, width: 4}
  - {name: many rows and wide ones, rows: 137, width: 1544, dtype: bfloat16}

  # These meet the remaining pairs.
  - {rows: 3, width: 1, dtype: float32}
  - {rows: 1, width: 9, dtype: float32}
  - {rows: 1, width: 33, dtype: float32}
  - {rows: 49, width: 1, dtype: float32}
  - {rows: 49, width: 3, dtype: float32}
  - {rows: 195, width: 1, dtype: float32}
  - {rows: 1, width: 256, dtype: float32, layout: mixed}
  - {rows: 1089, width: 1, dtype: float32, layout: offset}
  - {rows: 1089, width: 1, dtype: float32, layout: transposed}
  - {rows: 1, width: 1152, eps: 1e-05, weight_grad: false, dtype: float32, layout: padded}
  - {rows: 129, width: 9, dtype: float32, layout: padded}
  - {rows: 64, width: 33, dtype: float32, layout: offset}
  - {rows: 33, width: 64, dtype: float32, layout: padded}
  - {rows: 3, width: 1089, dtype: float32, layout: offset}
  - {rows: 64, width: 64, dtype: bfloat16}
  - {rows: 4, width: 1152, dtype: float32, layout: transposed}
  - {rows: 1152, width: 4, dtype: float32, layout: mixed}
  - {rows: 129, width: 49, dtype: float32, layout: mixed}
  - {rows: 8193, width: 1, dtype: float32}
  - {rows: 1, width: 8193, dtype: float32, layout: offset}
  - {rows: 1, width: 8257, dtype: float32, layout: padded}
  - {rows: 8257, width: 1, dtype: bfloat16, layout: mixed}
  - {rows: 8320, width: 1, dtype: float32, layout: offset}
  - {rows: 8320, width: 1, dtype: float32, layout: transposed}
  - {rows: 1, width: 8320, eps: 1e-05, weight_offset: 1.0, weight_grad: false, dtype: float32, layout: transposed}
  - {rows: 1, width: 8320, dtype: float32, layout: mixed}
  - {rows: 8320, width: 1, eps: 1e-05, weight_offset: 1.0, weight_grad: false, dtype: float32, layout: padded}
  - {rows: 49, width: 195, eps: 1e-05, weight_grad: false, dtype: float32, layout: transposed}
  - {rows: 195, width: 64, dtype: float32, layout: offset}
  - {rows: 256, width: 49, dtype: float16, layout: transposed}
  - {rows: 129, width: 129, eps: 1e-05, weight_offset: 1.0, weight_grad: false, dtype: float32, layout: offset}
  - {rows: 33, width: 1025, weight_offset: 1.0, dtype: float16, layout: mixed}
  - {rows: 1025, width: 33, dtype: bfloat16, layout: padded}
  - {rows: 65601, width: 1, dtype: float16}
  - {rows: 1, width: 65601, weight_offset: 1.0, dtype: float16}
  - {rows: 1, width: 65601, dtype: bfloat16, layout: offset}
  - {rows: 1, width: 65664, eps: 1e-05, weight_grad: false, dtype: bfloat16, layout: padded}
  - {rows: 65664, width: 1, weight_offset: 1.0, weight_grad: false, dtype: bfloat16, layout: mixed}
  - {rows: 65664, width: 1, dtype: float16, layout: padded}
  - {rows: 65665, width: 1, eps: 1e-05, dtype: float16, layout: transposed}
  - {rows: 1, width: 65665, weight_offset: 1.0, dtype: float16, layout: transposed}
  - {rows: 1089, width: 129, eps: 1e-05, weight_offset: 1.0, weight_grad: false, dtype: float32, layout: padded}
  - {rows: 3, width: 65601, eps: 1e-05, weight_grad: false, dtype: float32, layout: mixed}
  - {rows: 65665, width: 3, eps: 1e-05, weight_offset: 1.0, weight_grad: false, dtype: float32, layout: offset}
