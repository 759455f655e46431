version: 1
op: add_rmsnorm
description: Tensors past 2^31 and 2^32 elements, where 32-bit offsets wrap. It needs an 80 GB GPU.
sampled: true
axes:
  dtype: [bfloat16]
cases:
  - {name: past 2^31 elements, rows: 550000, width: 4096, weight_grad: false}
  - {name: short rows with gaps, rows: 17000000, width: 129, layout: padded, weight_grad: false}
