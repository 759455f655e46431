version: 1
description: Tensors past 2^31 and 2^32 elements and bytes, where 32-bit offsets wrap. It needs an 80 GB GPU.
op: layernorm
sampled: true
axes:
  dtype: [bfloat16]
cases:
  - {name: short rows past 2^31 bytes, input: 2200000x257, dtype: float32}
  - {name: long rows past 2^32 bytes, input: 540x2097161, dtype: float32, rms: true}
  - {name: short rows past 2^31 elements, input: 8800000x257, rms: true}
  - {name: long rows past 2^31 elements, input: 1080x2097161}
  - {name: short rows past 2^32 elements, input: 17600000x257}
  - {name: long rows past 2^32 elements, input: 2160x2097161, rms: true}
