version: 1
description: Tensors past 2^31 and 2^32 elements and bytes, where 32-bit offsets wrap. It needs an 80 GB GPU.
op: activation
sampled: true
axes:
  dtype: [bfloat16]
cases:
  - {name: past 2^31 bytes, input: 4400000x129, dtype: float32, mode: tanh}
  - {name: one row past 2^32 bytes, input: 1130000001, dtype: float32, mode: gelu}
  - {name: short rows with gaps past 2^31 elements, input: 17500000x129, layout: padded, mode: leaky_relu}
  - {name: one row past 2^31 elements, input: 2260000001, mode: silu}
  - {name: short rows with gaps past 2^32 elements, input: 34000000x129, layout: padded, mode: relu}
  - {name: long rows past 2^32 elements, input: 3x1500000001, mode: gelu_tanh}
