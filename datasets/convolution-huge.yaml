version: 1
description: Tensors past 2^31 and 2^32 elements and bytes, where 32-bit offsets wrap. It needs an 80 GB GPU.
op: convolution
sampled: true
axes:
  dtype: [bfloat16]
cases:
  - {name: small images past 2^31 bytes, input: 42000x16x29x29, filters: 16, window: 3, pad: 1, dtype: float32}
  - {name: large images past 2^32 bytes, input: 135x8x1025x1025, filters: 8, window: 2, dtype: float32}
  - {name: small images past 2^31 elements, input: 42000x64x29x29, filters: 64, window: 1, layout: channels_last}
  - {name: 3-D images past 2^31 elements, input: 280x8x101x101x101, filters: 8, window: 2, stride: 2}
  - {name: small images past 2^32 elements, input: 84000x64x29x29, filters: 64, window: 1}
  - {name: large images past 2^32 elements, input: 540x8x1025x1025, filters: 16, window: 2, stride: 2}
