version: 1
description: Tensors past 2^31 and 2^32 elements and bytes, where 32-bit offsets wrap. It needs an 80 GB GPU.
op: pooling
sampled: true
axes:
  dtype: [float16]
  layout: [channels_first, channels_last]
  mode: [max, avg]
cases:
  - {name: x past 2^31 elements, input: 680x63x225x223, window: 3, stride: 2, pad: 1}
  - {name: x past 2^32 elements, input: 1360x64x224x224, window: 2, stride: 2}
  - {name: y past 2^31 elements, input: 10800x64x56x56, window: 3, pad: 1}
  - {name: 3-D past 2^31 elements, input: 70x32x100x100x100, window: 3, stride: 3}
  - {name: past 2^32 bytes, input: 340x64x224x224, window: 3, stride: 2, dtype: float32}
  - {name: y past 2^32 elements, input: 21600x64x56x56, window: 2, pad_end: 1, dtype: int8, mode: max}
  - {name: large planes past 2^31 elements, input: 3x3x16001x16001, window: 3, stride: 2, pad: 1, layout: channels_first}
  - {name: long rows past 2^32 elements, input: 1x3x1500000001, window: 3, stride: 3, layout: channels_first}
