version: 1
description: Tensors past 2^31 and 2^32 elements and bytes, where 32-bit offsets wrap. It needs an 80 GB GPU.
op: softmax
sampled: true
axes:
  dtype: [bfloat16]
cases:
  - {name: short rows past 2^31 bytes, input: 4400000x129, dtype: float32}
  - {name: long rows past 2^32 bytes, input: 135x8388617, dtype: float32, log: true}
  - {name: short rows past 2^31 elements, input: 17500000x129, log: true}
  - {name: long rows past 2^31 elements, input: 270x8388617}
  - {name: short rows past 2^32 elements, input: 35000000x129}
  - {name: long rows past 2^32 elements, input: 540x8388617, log: true}
  - {name: strided rows past 2^31 elements, input: 70x129x250007, axis: 1}
