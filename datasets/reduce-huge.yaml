version: 1
description: Tensors past 2^31 and 2^32 elements and bytes, where 32-bit offsets wrap. It needs an 80 GB GPU.
op: reduce
sampled: true
axes:
  dtype: [bfloat16]
  mode: [sum, max]
cases:
  - {name: short rows past 2^31 bytes, input: 4400000x129, axes: 1, dtype: float32}
  - {name: long rows past 2^32 bytes, input: 17x67108879, axes: 1, dtype: float32}
  - {name: short rows past 2^31 elements, input: 17500000x129, axes: 1}
  - {name: long rows past 2^31 elements, input: 34x67108879, axes: 1}
  - {name: short rows past 2^32 elements, input: 35000000x129, axes: 1}
  - {name: long rows past 2^32 elements, input: 68x67108879, axes: 1}
  - {name: columns past 2^32 elements, input: 129x35000001, axes: 0}
