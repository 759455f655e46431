version: 1
op: glu
description: Tensors past 2^31 and 2^32 elements, where 32-bit offsets wrap. It needs an 80 GB GPU.
sampled: true
axes:
  dtype: [bfloat16]
cases:
  - {name: x past 2^31 elements, rows: 80000, width: 14336}
  - {name: short rows with gaps, rows: 8500000, width: 129, layout: padded, activation: gelu_tanh}
  - {name: x past 2^32 elements and the result past 2^31, rows: 160000, width: 14336}
