version: 1
op: quantize
description: Tensors past 2^31 and 2^32 elements, where 32-bit offsets wrap. It needs an 80 GB GPU.
sampled: true
axes:
  dtype: [bfloat16]
cases:
  - {name: rows past 2^31 elements, rows: 550000, width: 4096}
  - {name: groups past 2^32 elements, rows: 610000, width: 7168, scaling: group}
  - {name: a given scale past 2^32 elements, rows: 34000000, width: 129, scaling: static, layout: padded}
