version: 1
op: adaptive_pooling
description: hostile cases, the small ones first, that meet every pair of features
axes:
  dtype: [float32, float16, bfloat16]
cases:
  - {name: windows that overlap, batch: 2, channels: 3, height: 7, width: 13}
  - {name: the same for a maximum, batch: 2, channels: 3, height: 7, width: 13, mode: max}
  - {name: NaN and infinities, batch: 2, channels: 3, height: 4, width: 7, mode: max, x_grad: false}
  - {name: channels last, batch: 2, channels: 3, height: 6, width: 6, output: 2x2, mode: max, layout: channels_last}
  - {name: an output larger than the input, batch: 1, channels: 2, height: 2, width: 3, output: 5x7}
  - {name: the same for a maximum, batch: 1, channels: 2, height: 2, width: 3, output: 5x7, mode: max, dtype: float32}
  - {name: nothing to pool, batch: 1, channels: 2, height: 3, width: 5, dtype: float32}
  - {name: a ratio that rounds up, batch: 1, channels: 2, height: 1, width: 58, output: 1x22, dtype: float32}
  - {name: channels past a warp, batch: 1, channels: 48, height: 4, width: 6, layout: channels_last}
  - {name: no samples, batch: 0, channels: 2, height: 4, width: 6, dtype: float32}
  - {name: a large window, batch: 1, channels: 1, height: 128, width: 257, output: 1x1}
  - {name: large windows that overlap, batch: 1, channels: 1, height: 65, width: 131}
  - {name: an index past 16 bits, batch: 1, channels: 1, height: 259, width: 263, mode: max, dtype: float32}
  - {name: many outputs, batch: 1, channels: 2, height: 50, width: 301, output: 37x131, dtype: float32}
  - {name: many maxima, batch: 1, channels: 2, height: 50, width: 301, output: 37x131, mode: max, dtype: float16}
  - {name: a product past 2^24, batch: 1, channels: 1, height: 1, width: 40009, output: 1x1031, dtype: float32}
  - {name: planes past a grid, batch: 257, channels: 257, height: 1, width: 2, output: 1x1, dtype: float16}

  # These meet the remaining pairs.
  - {batch: 3, channels: 1, height: 3, width: 1, dtype: float32}
  - {batch: 9, channels: 1, height: 49, width: 4, dtype: float32, layout: mixed}
  - {batch: 1, channels: 64, height: 49, width: 1, output: 7x7, dtype: float16}
  - {batch: 1, channels: 1152, height: 1, width: 4, output: 7x7, dtype: float32}
  - {batch: 4, channels: 1, height: 49, width: 33, dtype: float32, layout: offset}
  - {batch: 9, channels: 195, height: 4, width: 1, dtype: float32, layout: padded}
  - {batch: 9, channels: 30, height: 33, width: 1, dtype: float32}
  - {batch: 1, channels: 3, height: 3, width: 1089, dtype: float32, layout: mixed}
  - {batch: 1, channels: 1089, height: 9, width: 1, output: 7x7, dtype: float16, layout: mixed}
  - {batch: 9, channels: 1152, height: 1, width: 1, output: 1x1, mode: max, x_grad: false, dtype: float32, layout: mixed}
  - {batch: 3, channels: 1, height: 64, width: 64, dtype: bfloat16, layout: mixed}
  - {batch: 1, channels: 4, height: 49, width: 64, output: 1x1, dtype: float32, layout: padded}
  - {batch: 3, channels: 1, height: 33, width: 256, dtype: float32}
  - {batch: 3, channels: 49, height: 64, width: 3, dtype: float32, layout: padded}
  - {batch: 30, channels: 1, height: 1, width: 1089, dtype: float32, layout: channels_last}
  - {batch: 1, channels: 1152, height: 1, width: 33, output: 7x7, mode: max, x_grad: false, dtype: bfloat16, layout: channels_last}
  - {batch: 1, channels: 4, height: 49, width: 195, output: 7x7, dtype: float32, layout: offset}
  - {batch: 4, channels: 49, height: 4, width: 49, output: 7x7, dtype: float32}
  - {batch: 9, channels: 1, height: 4, width: 1089, dtype: float32}
  - {batch: 3, channels: 1089, height: 3, width: 4, output: 1x1, dtype: float32, layout: offset}
  - {batch: 3, channels: 64, height: 64, width: 4, output: 7x7, mode: max, x_grad: false, dtype: float32, layout: mixed}
  - {batch: 4, channels: 1, height: 64, width: 195, output: 1x1, dtype: float32, layout: channels_last}
  - {batch: 3, channels: 129, height: 1, width: 129, mode: max, dtype: bfloat16, layout: mixed}
  - {batch: 1, channels: 49, height: 4, width: 256, output: 7x7, dtype: float32, layout: channels_last}
  - {batch: 4, channels: 256, height: 1, width: 49, dtype: float16, layout: offset}
  - {batch: 1, channels: 1089, height: 49, width: 1, mode: max, x_grad: false, dtype: bfloat16, layout: offset}
  - {batch: 1, channels: 33, height: 33, width: 49, dtype: float32, layout: mixed}
  - {batch: 1, channels: 49, height: 33, width: 33, dtype: float32, layout: channels_last}
  - {batch: 9, channels: 129, height: 49, width: 1, output: 1x1, dtype: float32, layout: channels_last}
  - {batch: 3, channels: 33, height: 64, width: 9, dtype: float32, layout: offset}
  - {batch: 1, channels: 64, height: 33, width: 33, output: 1x1, mode: max, dtype: float32, layout: offset}
  - {batch: 1, channels: 64, height: 1, width: 1152, output: 1x1, mode: max, dtype: float16, layout: padded}
  - {batch: 3, channels: 1, height: 33, width: 1025, output: 7x7, x_grad: false, dtype: bfloat16, layout: padded}
  - {batch: 1, channels: 129, height: 1, width: 1152, output: 7x7, x_grad: false, dtype: float32, layout: offset}
  - {batch: 1, channels: 1025, height: 1, width: 195, mode: max, x_grad: false, dtype: bfloat16, layout: padded}
