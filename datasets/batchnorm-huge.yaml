version: 1
description: Tensors past 2^31 and 2^32 elements and bytes, where 32-bit offsets wrap. It needs an 80 GB GPU.
op: batchnorm
sampled: true
axes:
  dtype: [bfloat16]
cases:
  - {name: short channels past 2^31 bytes, input: 8x1450000x7x7, dtype: float32}
  - {name: long channels past 2^32 bytes, input: 42x540x223x223, dtype: float32, layout: channels_last}
  - {name: short channels past 2^31 elements, input: 8x5800000x7x7, layout: channels_last}
  - {name: long channels past 2^31 elements, input: 42x1080x223x223}
  - {name: short channels past 2^32 elements, input: 8x11600000x7x7}
  - {name: long channels past 2^32 elements, input: 42x2160x223x223}
  - {name: inference past 2^32 elements, input: 1420x64x223x223, training: false}
