version: 1
op: lp_pooling
description: hostile cases, the small ones first, that meet every pair of features
axes:
  dtype: [float32, float16, bfloat16]
cases:
  - {name: windows that overlap, batch: 2, channels: 3, height: 7, width: 9}
  - {name: a sum of sizes, batch: 2, channels: 2, height: 6, width: 6, p: 1, window: 2x2, stride: 2x2}
  - {name: cubes and padding, batch: 1, channels: 2, height: 5, width: 6, p: 3, pad: 1x1}
  - {name: an overhang, batch: 1, channels: 2, height: 6, width: 7, stride: 2x2, ceil_mode: true}
  - {name: a last window in the padding, batch: 1, channels: 2, height: 5, width: 17, window: 2x2, stride: 2x2,
     pad: 1x1, ceil_mode: true, dtype: float32}
  - {name: unequal padding, batch: 1, channels: 2, height: 6, width: 8, window: 5x7, stride: 1x2, pad: 1x3, dtype: float32}
  - {name: p is no whole number, batch: 1, channels: 2, height: 5, width: 5, p: 1.5}
  - {name: gaps between windows, batch: 1, channels: 2, height: 9, width: 9, stride: 4x3, dtype: float32}
  - {name: windows of one, batch: 1, channels: 2, height: 1, width: 3, window: 1x1, stride: 1x1, dtype: float32}
  - {name: one dimension, batch: 2, channels: 2, height: 1, width: 67, window: 1x5, stride: 1x3, dtype: float32}
  - {name: channels past a warp, batch: 1, channels: 48, height: 4, width: 3, layout: channels_last}
  - {name: no samples, batch: 0, channels: 2, height: 4, width: 6, dtype: float32}
  - {name: a large window, batch: 1, channels: 1, height: 64, width: 129, window: 64x129, stride: 64x129}
  - {name: a plane past 16 bits, batch: 1, channels: 1, height: 259, width: 263, dtype: float32}
  - {name: planes past a grid, batch: 257, channels: 257, height: 1, width: 2, window: 1x2, dtype: float16}

  # These meet the remaining pairs.
  - {batch: 1, channels: 1, height: 64, width: 9, dtype: float32, layout: offset}
  - {batch: 1, channels: 3, height: 33, width: 49, dtype: float32}
  - {batch: 1, channels: 4, height: 49, width: 33, dtype: float32, layout: offset}
  - {batch: 1, channels: 49, height: 49, width: 3, p: 3.0, ceil_mode: true, dtype: float32}
  - {batch: 3, channels: 1, height: 4, width: 1089, stride: 2x2, ceil_mode: true, dtype: float32, layout: channels_last}
  - {batch: 4, channels: 3, height: 33, width: 33, dtype: float32, layout: mixed}
  - {batch: 1, channels: 64, height: 4, width: 64, ceil_mode: true, dtype: float32}
  - {batch: 4, channels: 33, height: 49, width: 3, p: 1.0, dtype: float32, layout: mixed}
  - {batch: 9, channels: 1, height: 49, width: 49, dtype: float32, layout: padded}
  - {batch: 1, channels: 129, height: 64, width: 3, p: 3.0, stride: 2x2, dtype: float32}
  - {batch: 1, channels: 3, height: 33, width: 256, dtype: float32, layout: channels_last}
  - {batch: 3, channels: 3, height: 3, width: 1025, dtype: float32}
  - {batch: 1, channels: 195, height: 3, width: 49, dtype: bfloat16, layout: offset}
  - {batch: 1, channels: 33, height: 4, width: 256, p: 1.0, stride: 2x2, dtype: float16, layout: padded}
  - {batch: 1, channels: 256, height: 33, width: 4, stride: 4x3, dtype: float16, layout: padded}
  - {batch: 3, channels: 64, height: 64, width: 3, p: 1.0, window: 2x2, pad: 1x1, ceil_mode: true, dtype: float32, layout: mixed}
  - {batch: 1, channels: 1025, height: 4, width: 9, dtype: float32}
  - {batch: 4, channels: 64, height: 49, width: 3, stride: 2x2, dtype: float16, layout: channels_last}
  - {batch: 3, channels: 1089, height: 3, width: 4, window: 2x2, stride: 2x2, dtype: bfloat16, layout: padded}
  - {batch: 4, channels: 1152, height: 3, width: 3, dtype: float32, layout: channels_last}
  - {batch: 4, channels: 3, height: 64, width: 64, dtype: float32, layout: padded}
  - {batch: 1, channels: 195, height: 64, width: 4, stride: 4x3, dtype: float32, layout: channels_last}
  - {batch: 4, channels: 1, height: 64, width: 195, p: 1.0, stride: 4x3, dtype: float32, layout: mixed}
  - {batch: 1, channels: 195, height: 4, width: 64, dtype: float32, layout: mixed}
  - {batch: 1, channels: 129, height: 3, width: 129, p: 3.0, ceil_mode: true, dtype: float32, layout: padded}
  - {batch: 4, channels: 64, height: 4, width: 49, p: 3.0, stride: 2x2, dtype: float32}
  - {batch: 3, channels: 33, height: 4, width: 129, window: 2x2, stride: 2x2, pad: 1x1, dtype: float16, layout: offset}
  - {batch: 3, channels: 129, height: 33, width: 4, p: 3.0, window: 2x2, stride: 2x2, pad: 1x1, dtype: bfloat16, layout: channels_last}
  - {batch: 3, channels: 64, height: 30, width: 9, dtype: float32, layout: offset}
  - {batch: 4, channels: 3, height: 4, width: 1089, dtype: float32, layout: mixed}
  - {batch: 4, channels: 1152, height: 3, width: 4, stride: 4x3, pad: 1x1, ceil_mode: true, dtype: bfloat16, layout: mixed}
  - {batch: 1, channels: 1, height: 49, width: 1152, p: 3.0, window: 2x2, stride: 4x3, pad: 1x1, dtype: bfloat16, layout: offset}
  - {batch: 3, channels: 195, height: 3, width: 33, p: 1.0, stride: 4x3, pad: 1x1, ceil_mode: true, dtype: float16, layout: channels_last}
  - {batch: 1, channels: 33, height: 3, width: 1089, p: 1.0, window: 2x2, stride: 4x3, pad: 1x1, ceil_mode: true, dtype: float16, layout: padded}
  - {batch: 1, channels: 1089, height: 33, width: 3, p: 1.0, ceil_mode: true, dtype: float32, layout: offset}
  - {batch: 1, channels: 1152, height: 3, width: 33, p: 3.0, window: 2x2, stride: 2x2, dtype: float16, layout: mixed}
