version: 1
op: quantize
description: hostile cases, the small ones first, that meet every pair of features
axes:
  dtype: [float32, float16, bfloat16]
cases:
  - {name: odd sizes, rows: 5, width: 37}
  - {name: a given scale, rows: 5, width: 67, scaling: static}
  - {name: the same with an infinity to reach, rows: 5, width: 67, scaling: static, out_dtype: float8_e5m2}
  - {name: one scale, rows: 7, width: 40, scaling: tensor}
  - {name: whole groups, rows: 3, width: 384, scaling: group}
  - {name: a short last group, rows: 3, width: 70, scaling: group, block: 32, power_of_two: true}
  - {name: short last blocks, rows: 35, width: 70, scaling: block, block: 32}
  - {name: gaps between rows, rows: 3, width: 16, layout: padded}
  - {name: rows of zeros, rows: 9, width: 2}
  - {name: a high floor, rows: 9, width: 8, floor: 0.01, dtype: float32}
  - {name: no rows, rows: 0, width: 8, scaling: static, dtype: float32}
  - {name: past a block, rows: 3, width: 1031}
  - {name: vectors past a block, rows: 2, width: 16392}
  - {name: whole blocks, rows: 256, width: 384, scaling: block, dtype: bfloat16}
  - {name: ragged blocks, rows: 259, width: 131, scaling: block, dtype: bfloat16}
  - {name: one scale from many blocks, rows: 131, width: 1544, scaling: tensor, dtype: bfloat16}

  # These meet the remaining pairs.
  - {rows: 1, width: 1, dtype: float32}
  - {rows: 9, width: 1, dtype: float32}
  - {rows: 1, width: 30, dtype: float32}
  - {rows: 1, width: 49, dtype: float32}
  - {rows: 49, width: 1, dtype: float32}
  - {rows: 1, width: 129, scaling: static, dtype: float32}
  - {rows: 129, width: 1, dtype: float32}
  - {rows: 49, width: 9, dtype: float32}
  - {rows: 256, width: 4, scaling: group, block: 32, dtype: float32, layout: padded}
  - {rows: 1025, width: 1, scaling: static, dtype: float32, layout: offset}
  - {rows: 1, width: 1089, scaling: tensor, dtype: float32, layout: offset}
  - {rows: 1025, width: 4, scaling: tensor, dtype: bfloat16}
  - {rows: 33, width: 195, scaling: tensor, dtype: float32, layout: padded}
  - {rows: 8193, width: 1, out_dtype: float8_e5m2, power_of_two: true, dtype: bfloat16, layout: padded}
  - {rows: 1, width: 8320, scaling: tensor, dtype: float32, layout: padded}
  - {rows: 1, width: 8320, scaling: group, out_dtype: float8_e5m2, block: 32, power_of_two: true, dtype: float32, layout: transposed}
  - {rows: 195, width: 49, scaling: static, dtype: float32, layout: mixed}
  - {rows: 64, width: 195, out_dtype: float8_e5m2, power_of_two: true, dtype: float32, layout: offset}
  - {rows: 195, width: 64, out_dtype: float8_e5m2, power_of_two: true, dtype: float32, layout: offset}
  - {rows: 3, width: 8193, scaling: tensor, dtype: float32, layout: mixed}
  - {rows: 8257, width: 3, scaling: block, dtype: float32, layout: mixed}
  - {rows: 8257, width: 3, scaling: group, block: 32, dtype: float16, layout: offset}
  - {rows: 8320, width: 3, scaling: tensor, dtype: float32, layout: transposed}
  - {rows: 129, width: 256, dtype: float16, layout: transposed}
  - {rows: 4, width: 8257, scaling: static, dtype: float32, layout: padded}
  - {rows: 4, width: 8257, scaling: block, dtype: float32, layout: offset}
  - {rows: 33, width: 1025, scaling: static, out_dtype: float8_e5m2, dtype: float16, layout: transposed}
  - {rows: 1089, width: 33, dtype: float32, layout: transposed}
  - {rows: 1152, width: 33, scaling: block, out_dtype: float8_e5m2, power_of_two: true, dtype: float32, layout: padded}
  - {rows: 49, width: 1089, scaling: group, power_of_two: true, dtype: float32, layout: mixed}
  - {rows: 65601, width: 1, scaling: tensor, out_dtype: float8_e5m2, power_of_two: true, dtype: float32}
  - {rows: 1, width: 65601, scaling: tensor, dtype: bfloat16}
  - {rows: 65601, width: 1, scaling: block, power_of_two: true, dtype: bfloat16, layout: transposed}
  - {rows: 1, width: 65601, scaling: block, power_of_two: true, dtype: float16, layout: padded}
  - {rows: 65601, width: 1, scaling: group, block: 32, dtype: float16, layout: padded}
  - {rows: 1, width: 65664, scaling: static, out_dtype: float8_e5m2, dtype: float32, layout: mixed}
  - {rows: 65664, width: 1, scaling: static, dtype: float16, layout: offset}
  - {rows: 65664, width: 1, out_dtype: float8_e5m2, power_of_two: true, dtype: bfloat16, layout: mixed}
  - {rows: 1, width: 65665, out_dtype: float8_e5m2, dtype: bfloat16, layout: offset}
  - {rows: 64, width: 1152, scaling: block, block: 32, dtype: float32, layout: padded}
  - {rows: 8257, width: 9, scaling: static, dtype: float32}
  - {rows: 1025, width: 129, scaling: group, block: 32, dtype: float16, layout: mixed}
  - {rows: 3, width: 65601, scaling: group, out_dtype: float8_e5m2, block: 32, dtype: float32, layout: transposed}
  - {rows: 65665, width: 3, scaling: block, out_dtype: float8_e5m2, power_of_two: true, dtype: float32, layout: offset}
