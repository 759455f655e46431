version: 1
op: glu
description: hostile cases, the small ones first, that meet every pair of features
axes:
  dtype: [float32, float16, bfloat16]
cases:
  - {name: odd sizes, rows: 3, width: 37}
  - {name: exact GELU, rows: 3, width: 200, activation: gelu}
  - {name: GELU by tanh, rows: 3, width: 200, activation: gelu_tanh}
  - {name: the gate comes second, rows: 3, width: 24, gate: second}
  - {name: interleaved, rows: 3, width: 24, gate: interleaved, activation: sigmoid}
  - {name: gaps between rows, rows: 3, width: 16, layout: padded}
  - {name: three quarters of a block, rows: 2, width: 768}
  - {name: one element, rows: 1, width: 1}
  - {name: no rows, rows: 0, width: 8, dtype: float32}
  - {name: a second half off the vectors, rows: 3, width: 12}
  - {name: whole vectors off a boundary, rows: 3, width: 64, layout: offset}
  - {name: a block of vectors, rows: 2, width: 1024, dtype: bfloat16}
  - {name: vectors past a block, rows: 2, width: 8200}
  - {name: many rows and wide ones, rows: 131, width: 1544, dtype: bfloat16}

  # These meet the remaining pairs.
  - {rows: 4, width: 1, dtype: float32}
  - {rows: 1, width: 9, dtype: float32}
  - {rows: 64, width: 1, dtype: float32, layout: mixed}
  - {rows: 1, width: 64, dtype: float32}
  - {rows: 129, width: 1, dtype: float32}
  - {rows: 1, width: 256, dtype: float32}
  - {rows: 64, width: 4, dtype: float32, layout: offset}
  - {rows: 1025, width: 1, activation: sigmoid, dtype: float32}
  - {rows: 1, width: 1025, dtype: float32, layout: mixed}
  - {rows: 1, width: 1089, activation: sigmoid, dtype: float32, layout: offset}
  - {rows: 33, width: 64, activation: sigmoid, dtype: float32, layout: padded}
  - {rows: 1025, width: 3, dtype: float32, layout: transposed}
  - {rows: 49, width: 64, activation: gelu_tanh, gate: interleaved, dtype: float32}
  - {rows: 1152, width: 3, activation: gelu_tanh, gate: second, dtype: float32, layout: offset}
  - {rows: 3, width: 1152, activation: gelu, gate: interleaved, dtype: float32, layout: padded}
  - {rows: 129, width: 30, dtype: float32, layout: padded}
  - {rows: 33, width: 195, dtype: float32, layout: padded}
  - {rows: 8193, width: 1, dtype: float32}
  - {rows: 1, width: 8193, dtype: float32, layout: offset}
  - {rows: 64, width: 129, activation: gelu, dtype: float32}
  - {rows: 8257, width: 1, dtype: float16, layout: padded}
  - {rows: 1, width: 8320, activation: gelu, gate: interleaved, dtype: bfloat16, layout: transposed}
  - {rows: 8320, width: 1, activation: sigmoid, gate: second, dtype: bfloat16, layout: mixed}
  - {rows: 195, width: 49, activation: gelu_tanh, gate: interleaved, dtype: float32, layout: mixed}
  - {rows: 64, width: 195, dtype: bfloat16, layout: transposed}
  - {rows: 256, width: 64, activation: gelu, gate: second, dtype: float16, layout: transposed}
  - {rows: 129, width: 129, activation: sigmoid, gate: second, dtype: float32, layout: offset}
  - {rows: 8193, width: 3, activation: gelu_tanh, gate: interleaved, dtype: float32, layout: offset}
  - {rows: 3, width: 8257, activation: gelu_tanh, dtype: float32, layout: mixed}
  - {rows: 8320, width: 3, activation: gelu, dtype: float32, layout: transposed}
  - {rows: 3, width: 8320, activation: sigmoid, gate: second, dtype: float32, layout: padded}
  - {rows: 33, width: 1025, activation: gelu_tanh, gate: second, dtype: float16, layout: transposed}
  - {rows: 1025, width: 33, activation: gelu, dtype: bfloat16, layout: padded}
  - {rows: 1, width: 65601, activation: gelu, gate: interleaved, dtype: float16, layout: offset}
  - {rows: 65601, width: 1, activation: sigmoid, gate: second, dtype: bfloat16, layout: offset}
  - {rows: 1, width: 65601, dtype: float32}
  - {rows: 1, width: 65601, activation: sigmoid, gate: second, dtype: bfloat16, layout: padded}
  - {rows: 65601, width: 1, activation: gelu, dtype: float32, layout: transposed}
  - {rows: 1, width: 65664, activation: gelu_tanh, gate: second, dtype: bfloat16, layout: mixed}
  - {rows: 65664, width: 1, dtype: float32}
  - {rows: 65664, width: 1, activation: gelu_tanh, gate: interleaved, dtype: float16, layout: padded}
  - {rows: 1089, width: 129, gate: interleaved, dtype: float16, layout: mixed}
  - {rows: 3, width: 65665, activation: sigmoid, dtype: float32, layout: transposed}
  - {rows: 65665, width: 3, activation: gelu, gate: second, dtype: float32, layout: mixed}
