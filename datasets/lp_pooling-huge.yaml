version: 1
op: lp_pooling
description: Tensors past 2^31 and 2^32 elements, where 32-bit offsets wrap. It needs an 80 GB GPU.
sampled: true
axes:
  dtype: [bfloat16]
cases:
  - {name: past 2^31 elements, batch: 2800, channels: 256, height: 56, width: 56, stride: 2x2}
  - {name: channels last past 2^32 elements, batch: 5400, channels: 256, height: 56, width: 56, stride: 4x3, layout: channels_last}
