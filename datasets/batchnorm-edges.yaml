# Hostile batch norm cases. `kernsweep audit batchnorm-edges --all` shows which faults they catch.
#
# A row is crossed with the axes that it does not set.
op: batchnorm
description: hostile cases, the small ones first, that meet every pair of features
axes:
  dtype: [float32, float16, bfloat16, float64]
  layout: [channels_first, channels_last]
  mode: [spatial, per_activation]
  training: [true, false]
x-plain: &plain {dtype: float32, layout: channels_first}
x-spatial: &spatial {dtype: float32, mode: spatial}
cases:
  - {name: odd sizes, input: 5x3x3x7}
  - {name: even sizes, input: 8x8x4x4}
  - {name: features, input: 17x37, layout: channels_first, mode: spatial}
  - {name: features per activation, input: 17x37, mode: per_activation, <<: *plain}
  - {name: sequences, input: 9x5x11, dtype: float32}
  - {name: volumes, input: 4x3x2x3x5, dtype: float32}
  - {name: all sizes equal, input: 4x4x4x4, dtype: float32}
  - {name: one channel, input: 6x1x5x7, dtype: float32}
  - {name: one pixel, input: 16x9x1x1, dtype: float32}
  - {name: one sample, input: 1x9x5x7, <<: *spatial}
  - {name: two values, input: 2x5x1x1, <<: *spatial}
  - {name: one value, input: 1x5x1x1, mode: spatial, <<: *plain}

  # Tails of vectors, warps and blocks: in the channels, the plane and the batch.
  - {name: 17 channels, input: 2x17x3x3, mode: spatial}
  - {name: 32 channels, input: 3x32x2x4, <<: *spatial}
  - {name: 48 channels, input: 3x48x2x3, mode: spatial}
  - {name: 67 channels, input: 2x67x3x2, <<: *spatial}
  - {name: 257 channels, input: 3x257x2x2, <<: *spatial}
  - {name: 1031 channels, input: 3x1031x1x3, <<: *spatial}
  - {name: plane of 49, input: 4x8x7x7, <<: *spatial}
  - {name: plane of 65, input: 2x8x5x13, <<: *spatial}
  - {name: plane of 256, input: 2x8x16x16, <<: *spatial}
  - {name: plane of 289, input: 3x8x17x17, <<: *spatial}
  - {name: plane past a block, input: 3x3x33x35, mode: spatial}
  - {name: plane past a block, input: 3x2x33x35, mode: per_activation, <<: *plain}
  - {name: batch past a warp, input: 35x3x2x2, dtype: float32}
  - {name: batch past a block, input: 1031x3x1x2, layout: channels_first}

  - {name: large epsilon, input: 4x8x3x3, epsilon: 0.1, <<: *plain}
  - {name: epsilon 1e-3, input: 4x8x3x3, epsilon: 1e-3, <<: *spatial}
  - {name: epsilon below float16, input: 4x8x3x3, epsilon: 1e-9, dtype: float16, mode: spatial}
  - {name: slow momentum, input: 4x8x3x3, momentum: 0.01, training: true, <<: *plain}
  - {name: no memory, input: 4x8x3x3, momentum: 1, training: true, <<: *plain}
  - {name: frozen statistics, input: 4x8x3x3, momentum: 0, training: true, <<: *plain}

  # Layouts.
  - {name: gaps between rows, input: 4x3x4x8, layout: padded, dtype: float32}
  - {name: unaligned, input: 4x4x4x8, layout: offset, mode: spatial}
  - {name: a slice of the channels, input: 4x3x2x4, layout: 40x8x4x1, <<: *spatial}
  - {name: y laid out otherwise, input: 4x3x2x5, y_layout: channels_last, mode: spatial, <<: *plain}
  - {name: dy laid out otherwise, input: 4x3x2x5, dy_layout: channels_last, training: true, <<: *plain}
  - {name: dy laid out otherwise, input: 4x3x9x9, dy_layout: channels_last, training: true, dtype: float16,
     layout: channels_first, mode: spatial}
  - {name: dx laid out otherwise, input: 4x3x2x5, dx_layout: channels_last, training: true, <<: *plain}
  - {name: dy of a global average, input: 4x3x2x5, dy_layout: 3x1x0x0, training: true, <<: *spatial}

  # Past the limits of grids and 16-bit counts.
  - {name: plane past 65536, input: 1x2x257x257, layout: channels_first, <<: *spatial}
  - {name: plane past 65536, input: 1x2x257x257, dtype: float16, layout: channels_last, mode: spatial, training: true}
  - {name: batch past a grid, input: 65539x2, mode: spatial, <<: *plain}
  - {name: channels past a grid, input: 4x65539, mode: spatial, <<: *plain}

  - {name: no samples, input: 0x3x4x4, mode: spatial, <<: *plain}

  # Three features at once: sizes with tails, in each type and form.
  - {name: two long channels, input: 3x2x21867, mode: spatial, training: true}
  - {name: odd sizes, input: 195x3x49}
  - {name: odd sizes, input: 3x195x49}
  - {name: odd sizes, input: 3x1089x5}

  # Each row is named for the hardest of the pairs of features that it meets: see `audit --coverage`.
  - {name: y_layout channels_first and plane 2 to 32, input: 1x129x2x2, mode: spatial, training: true, dtype: float32, layout: channels_last, y_layout: channels_first, dy_layout: channels_first, dx_layout: channels_first}
  - {name: training false and channels with a long tail, input: 1x1089, mode: spatial, training: false, dtype: float32, layout: channels_first}
  - {name: channels past 32 and plane past 32, input: 1x33x7x7, mode: spatial, training: true, dtype: float32, layout: channels_first}
  - {name: batch past 32 and plane past 32, input: 49x1x8x8, mode: spatial, training: true, dtype: float32, layout: channels_first}
  - {name: y_layout offset and plane past 1024, input: 1x4x33x33, mode: spatial, training: true, dtype: float32, layout: channels_first, y_layout: offset, dy_layout: offset}
  - {name: batch past 128 and channels past 32, input: 195x33x1x1, mode: spatial, training: true, dtype: float32, layout: padded, dy_layout: channels_last}
  - {name: training false and batch with a long tail, input: 49x49x1x3, mode: spatial, training: false, dtype: float32, layout: channels_first}
  - {name: training false and batch past 8192, input: 8193x1x1x1, mode: spatial, training: false, dtype: float32, layout: channels_first, y_layout: padded}
  - {name: batch past 32 and channels past 128, input: 64x129x1x1, mode: spatial, training: true, dtype: float32, layout: channels_first, dy_layout: padded, dx_layout: padded}
  - {name: dy_layout broadcast and plane past 8192, input: 1x1x23x359, mode: spatial, training: true, dtype: float32, layout: channels_first}
  - {name: training false and plane past 8192, input: 1x1x23x359, mode: per_activation, training: false, dtype: float32, layout: channels_first}
  - {name: training false and y_layout channels_first, input: 4x64x7x7, mode: spatial, training: false, dtype: float32, layout: channels_last, y_layout: channels_first}
  - {name: layout strided and batch past 1024, input: 1152x3x2x2, mode: spatial, training: true, dtype: float32, layout: 16x4x2x1, y_layout: offset, dy_layout: padded, dx_layout: padded}
  - {name: channels past 128 and plane past 128, input: 1x129x3x43, mode: spatial, training: true, dtype: float32, layout: channels_first, dy_layout: "16641x0x43x1", dx_layout: padded}
  - {name: batch past 128 and plane past 32, input: 129x4x3x11, mode: spatial, training: true, dtype: float32, layout: channels_first}
  - {name: y_layout channels_first and plane past 128, input: 33x3x13x15, mode: spatial, training: true, dtype: float32, layout: channels_last, y_layout: channels_first, dy_layout: channels_first, dx_layout: channels_first}
  - {name: batch past 128 and plane 2 to 32, input: 256x3x5x6, mode: spatial, training: true, dtype: float32, layout: channels_first}
  - {name: batch 2 to 32 and plane past 8192, input: 3x1x3x2731, mode: spatial, training: true, dtype: float32, layout: 16386x8193x2731x1, y_layout: offset, dy_layout: padded}
  - {name: channels past 32 and plane past 128, input: 3x64x3x43, mode: spatial, training: true, dtype: float32, layout: channels_first}
  - {name: batch past 8192 and channels 2 to 32, input: 8320x3x1x1, mode: spatial, training: true, dtype: float32, layout: channels_first, y_layout: offset, dy_layout: offset, dx_layout: offset}
  - {name: channels 2 to 32 and plane past 8192, input: 1x3x80x104, mode: spatial, training: true, dtype: float32, layout: padded, dy_layout: channels_first, dx_layout: channels_last}
  - {name: batch past 8192 and plane 2 to 32, input: 8320x1x1x3, mode: spatial, training: true, dtype: float32, layout: channels_first, y_layout: padded, dy_layout: offset, dx_layout: offset}
  - {name: rank 0 and channels past 8192, input: 3x8320, mode: spatial, training: true, dtype: float32, layout: channels_first, y_layout: padded, dx_layout: padded}
  - {name: batch past 128 and channels past 128, input: 195x129x1x1x1, mode: spatial, training: true, dtype: float32, layout: offset, y_layout: channels_last, dy_layout: channels_last, dx_layout: channels_last}
  - {name: batch past 128 and plane past 128, input: 195x1x3x43, mode: spatial, training: true, dtype: float32, layout: channels_first, dy_layout: padded, dx_layout: padded}
  - {name: channels past 128 and plane past 32, input: 3x256x3x11, mode: spatial, training: true, dtype: float32, layout: channels_first}
  - {name: layout offset and plane past 1024, input: 3x9x25x41, mode: spatial, training: true, dtype: float32, layout: offset, y_layout: channels_first, dy_layout: channels_first, dx_layout: channels_first}
  - {name: batch past 32 and plane past 128, input: 49x3x13x15, mode: spatial, training: true, dtype: float32, layout: channels_first}
  - {name: batch past 32 and channels past 1024, input: 33x1025x1x1, mode: spatial, training: true, dtype: float32, layout: channels_first, y_layout: channels_last, dy_layout: offset, dx_layout: channels_last}
  - {name: batch past 1024 and plane past 32, input: 1152x1x3x11, mode: spatial, training: true, dtype: float32, layout: channels_first, dy_layout: offset, dx_layout: channels_last}
  - {name: batch past 1024 and channels past 32, input: 1152x49x1x1, mode: spatial, training: true, dtype: float32, layout: offset, y_layout: channels_first, dy_layout: channels_first, dx_layout: channels_first}
  - {name: channels past 1024 and plane past 32, input: 1x1152x7x7, mode: spatial, training: true, dtype: float32, layout: channels_first, y_layout: offset, dy_layout: "56448x0x7x1", dx_layout: channels_last}
  - {name: dy_layout broadcast and batch past 65536, input: 65601x1, mode: spatial, training: true, dtype: float32, layout: channels_first, dx_layout: offset}
  - {name: y_layout channels_last and plane past 65536, input: 1x1x197x333, mode: spatial, training: true, dtype: float32, layout: 131202x65601x333x1, y_layout: channels_last, dy_layout: padded}
  - {name: batch past 32 and plane past 8192, input: 33x1x8193, mode: spatial, training: true, dtype: float16, layout: channels_last, y_layout: channels_first, dy_layout: offset, dx_layout: channels_first}
  - {name: batch past 8192 and plane past 32, input: 8193x1x3x11, mode: spatial, training: true, dtype: float16, layout: offset, dy_layout: padded, dx_layout: padded}
  - {name: batch past 8192 and channels past 32, input: 8257x33x1, mode: spatial, training: true, dtype: float64, layout: 34x1x1, y_layout: channels_last, dy_layout: "33x0x1", dx_layout: channels_last}
  - {name: channels past 8192 and plane past 32, input: 1x8257x3x11, mode: spatial, training: true, dtype: bfloat16, layout: 272514x33x11x1, y_layout: padded, dy_layout: "272481x0x11x1", dx_layout: offset}
  - {name: channels past 32 and plane past 8192, input: 1x33x16x20x26, mode: spatial, training: true, dtype: float64, layout: channels_last, y_layout: offset, dx_layout: offset}
  - {name: batch past 32 and channels past 8192, input: 33x8320x1x1x1, mode: spatial, training: true, dtype: float64, layout: 8321x1x1x1x1, y_layout: offset, dy_layout: channels_last}
  - {name: batch past 1024 and plane past 128, input: 1089x1x16x16, mode: spatial, training: true, dtype: float32, layout: channels_first, y_layout: offset, dy_layout: channels_last}
  - {name: batch past 1024 and channels past 128, input: 1089x256, mode: spatial, training: true, dtype: bfloat16, layout: padded, dy_layout: offset, dx_layout: offset}
  - {name: channels past 1024 and plane past 128, input: 1x1089x256, mode: spatial, training: true, dtype: float64, layout: 279040x256x1, y_layout: channels_last, dy_layout: padded, dx_layout: offset}
  - {name: batch past 128 and channels past 1024, input: 256x1152, mode: spatial, training: true, dtype: float16, layout: 1153x1, y_layout: padded, dy_layout: offset}
  - {name: batch past 128 and plane past 1024, input: 256x1x32x36, mode: spatial, training: true, dtype: float64, layout: padded, y_layout: channels_first, dy_layout: "1152x1152x0x1", dx_layout: channels_first}
  - {name: channels past 128 and plane past 1024, input: 1x256x32x36, mode: spatial, training: true, dtype: float16, layout: channels_first, y_layout: padded, dy_layout: padded, dx_layout: channels_last}
  - {name: dy_layout broadcast and plane past 8192, input: 1x3x3x2731, training: true, layout: channels_first, dy_layout: 24579x0x2731x1, <<: *spatial}
  - {name: dy_layout broadcast and batch past 65536, input: 65601x2, training: true, layout: channels_first, dy_layout: 1x0, <<: *spatial}
  - {name: y_layout channels_last and dy_layout channels_first, input: 4x64x1x3, layout: padded, y_layout: channels_last, dy_layout: channels_first, dtype: float32, mode: spatial, training: true}
  - {name: y_layout channels_first and dx_layout channels_last, input: 4x9x8x8, layout: padded, y_layout: channels_first, dx_layout: channels_last, dtype: float32, mode: spatial, training: true}
  - {name: y_layout channels_first and dx_layout offset, input: 256x4x1x3, layout: channels_last, y_layout: channels_first, dy_layout: channels_first, dx_layout: offset, dtype: float32, mode: spatial, training: true}
  - {name: y_layout channels_first and dy_layout channels_last, input: 33x64x1x3, layout: padded, y_layout: channels_first, dy_layout: channels_last, dx_layout: channels_first, dtype: float32, mode: spatial, training: true}
  - {name: y_layout padded and dy_layout channels_first, input: 33x64x1x3, layout: channels_last, y_layout: padded, dy_layout: channels_first, dx_layout: channels_first, dtype: float32, mode: spatial, training: true}
  - {name: y_layout offset and dy_layout channels_first, input: 33x195x1x3, layout: channels_last, y_layout: offset, dy_layout: channels_first, dx_layout: channels_first, dtype: float32, mode: spatial, training: true}
  - {name: dx_layout channels_first and channels past 8192, input: 1x8193x1x1, training: false, layout: channels_last, dx_layout: channels_first, dtype: float32, mode: spatial}
  - {name: y_layout channels_first and dy_layout padded, input: 49x256x1x1, layout: channels_last, y_layout: channels_first, dy_layout: padded, dx_layout: channels_first, dtype: float32, mode: spatial, training: true}
  - {name: y_layout channels_first and channels past 8192, input: 1x8193x1x1, training: false, layout: channels_last, y_layout: channels_first, dy_layout: channels_first, dx_layout: padded, dtype: float32, mode: spatial}
  - {name: y_layout channels_last and dx_layout channels_first, input: 8193x1x1x1, layout: padded, y_layout: channels_last, dx_layout: channels_first, dtype: float32, mode: spatial, training: true}
  - {name: y_layout channels_first and channels past 65536, input: 1x65664x2x2, training: false, dtype: float16, layout: channels_last, y_layout: channels_first, dy_layout: channels_first, dx_layout: channels_first, mode: spatial}

  # Two large sizes, with the other features plain.
  - {name: batch 2 to 32 and plane past 65536, input: 4x1x197x333, mode: spatial, training: true, dtype: float32, layout: channels_first}
  - {name: channels past 65536 and plane 2 to 32, input: 1x65601x2x2, mode: spatial, training: true, dtype: float32, layout: channels_first}
  - {name: batch past 65536 and plane 2 to 32, input: 65601x1x2x2, mode: spatial, training: true, dtype: bfloat16, layout: channels_last}
  - {name: channels 2 to 32 and plane past 65536, input: 1x4x197x333, mode: spatial, training: true, dtype: bfloat16, layout: channels_last}
  - {name: batch past 65536 and plane 2 to 32, input: 65664x1x2x2, mode: spatial, training: true, dtype: float32, layout: channels_first}
  - {name: batch 2 to 32 and plane past 65536, input: 4x1x228x288, mode: spatial, training: true, dtype: bfloat16, layout: channels_last}
  - {name: batch past 65536 and channels 2 to 32, input: 65664x4x1x1, mode: spatial, training: true, dtype: bfloat16, layout: channels_last}
  - {name: batch 2 to 32 and channels past 65536, input: 3x65664x1x3, mode: spatial, training: true, dtype: bfloat16, layout: channels_last}
  - {name: batch past 8192 and plane past 128, input: 8193x1x3x43, mode: spatial, training: true, dtype: float32, layout: channels_first}
  - {name: batch past 8192 and channels past 128, input: 8193x129x1x1, mode: spatial, training: true, dtype: float32, layout: channels_first}
  - {name: channels past 128 and plane past 8192, input: 1x129x3x2731, mode: spatial, training: true, dtype: float32, layout: channels_first}
  - {name: batch past 128 and channels past 8192, input: 129x8193x1x1, mode: spatial, training: true, dtype: float32, layout: channels_first}
  - {name: channels past 8192 and plane past 128, input: 1x8193x3x43, mode: spatial, training: true, dtype: float32, layout: channels_first}
  - {name: batch past 8192 and plane past 128, input: 8193x1x3x43, mode: spatial, training: true, dtype: bfloat16, layout: channels_last}
  - {name: batch past 8192 and channels past 128, input: 8193x129x1x1, mode: spatial, training: true, dtype: bfloat16, layout: channels_last}
  - {name: channels past 128 and plane past 8192, input: 1x129x3x2731, mode: spatial, training: true, dtype: bfloat16, layout: channels_last}
  - {name: batch past 128 and channels past 8192, input: 129x8193x1x1, mode: spatial, training: true, dtype: bfloat16, layout: channels_last}
  - {name: channels past 8192 and plane past 128, input: 1x8193x3x43, mode: spatial, training: true, dtype: bfloat16, layout: channels_last}
  - {name: batch past 128 and plane past 8192, input: 129x1x23x359, mode: spatial, training: true, dtype: float32, layout: channels_first}
  - {name: batch past 128 and plane past 8192, input: 129x1x23x359, mode: spatial, training: true, dtype: bfloat16, layout: channels_last}
  - {name: batch past 1024 and plane past 1024, input: 1025x1x33x33, mode: spatial, training: true, dtype: float32, layout: channels_first}
  - {name: batch past 1024 and channels past 1024, input: 1089x1025x1x1, mode: spatial, training: true, dtype: float32, layout: channels_first}
  - {name: channels past 1024 and plane past 1024, input: 1x1089x25x41, mode: spatial, training: true, dtype: float32, layout: channels_first}
  - {name: batch past 1024 and plane past 1024, input: 1025x1x33x33, mode: spatial, training: true, dtype: bfloat16, layout: channels_last}
  - {name: batch past 1024 and channels past 1024, input: 1089x1025x1x1, mode: spatial, training: true, dtype: bfloat16, layout: channels_last}
  - {name: channels past 1024 and plane past 1024, input: 1x1089x25x41, mode: spatial, training: true, dtype: bfloat16, layout: channels_last}

  # Pairs that need millions of elements.
  - {name: a full grid and more, input: 33x65x89x89, mode: spatial, training: true, <<: *plain}
  - {name: batch past 65536 and channels past 32, input: 65601x33, mode: spatial, training: true, epsilon: 0.1, momentum: 0.01, dtype: float64, layout: offset, y_layout: padded, dy_layout: padded, dx_layout: padded}
  - {name: batch past 65536 and plane past 32, input: 65664x1x33, mode: spatial, training: true, dtype: float64, layout: channels_last, y_layout: channels_first, dy_layout: channels_first, dx_layout: channels_first}
  - {name: batch past 32 and plane past 65536, input: 33x1x228x288, mode: spatial, training: true, dtype: bfloat16, layout: offset, y_layout: padded, dy_layout: channels_last, dx_layout: channels_last}
  - {name: channels past 32 and plane past 65536, input: 1x33x228x288, mode: spatial, training: true, dtype: float32, layout: channels_first, y_layout: offset, dy_layout: offset, dx_layout: padded}
  - {name: batch past 32 and channels past 65536, input: 33x65664, mode: spatial, training: true, epsilon: 0.1, momentum: 0.01, dtype: float64, layout: padded, y_layout: offset, dy_layout: "65664x0", dx_layout: offset}
  - {name: batch past 65536 and plane past 128, input: 65601x1x1x3x43, mode: per_activation, training: true, epsilon: 0.1, momentum: 0.01, dtype: float16, layout: padded, y_layout: offset, dy_layout: offset, dx_layout: channels_last}
  - {name: batch past 128 and plane past 65536, input: 129x1x9x37x197, mode: per_activation, training: true, epsilon: 0.1, momentum: 0.01, dtype: float64, layout: offset, y_layout: channels_first, dy_layout: channels_first, dx_layout: channels_first}
  - {name: channels past 65536 and plane past 128, input: 1x65664x129, mode: spatial, training: true, dtype: float32, layout: offset, y_layout: padded, dy_layout: padded, dx_layout: padded}
  - {name: channels past 128 and plane past 65536, input: 1x129x65665, mode: spatial, training: true, epsilon: 0.1, momentum: 0.01, dtype: bfloat16, layout: padded, y_layout: offset, dy_layout: "8470785x0x1", dx_layout: offset}
  - {name: channels past 1024 and plane past 8192, input: 1x1089x1x3x2731, mode: spatial, training: true, dtype: bfloat16, layout: offset, y_layout: channels_last, dy_layout: channels_last, dx_layout: padded}
  - {name: channels past 8192 and plane past 1024, input: 1x8193x1089, mode: spatial, training: true, epsilon: 0.1, momentum: 0.01, dtype: bfloat16, layout: 8923266x1089x1, y_layout: padded, dy_layout: padded, dx_layout: padded}
  - {name: batch past 8192 and plane past 1024, input: 8320x1x9x11x11, mode: spatial, training: true, dtype: float32, layout: channels_first, y_layout: channels_last, dy_layout: channels_last, dx_layout: offset}
  - {name: channels 2 to 32 and threads past a full grid, input: 1x30x1x9x62137, mode: spatial, training: true, epsilon: 0.1, momentum: 0.01, dtype: float64, layout: 17336223x559233x559233x62137x1, y_layout: padded, dy_layout: padded, dx_layout: padded}
  - {name: training false and threads past a full grid, input: 256x65536x1x1, mode: spatial, training: false, dtype: float32, layout: channels_first, y_layout: offset}
  - {name: plane past 32 and threads past a full grid, input: 1x262145x4x4x4, mode: spatial, training: true, epsilon: 0.1, momentum: 0.01, dtype: float16, layout: padded, y_layout: channels_last, dy_layout: channels_last, dx_layout: channels_last}
  - {name: channels past 1024 and threads past a full grid, input: 8257x2033, mode: per_activation, training: true, epsilon: 0.1, momentum: 0.01, dtype: bfloat16, layout: padded, y_layout: channels_first, dy_layout: channels_first, dx_layout: channels_first}
  - {name: channels past 128 and threads past a full grid, input: 86145x195x1, mode: per_activation, training: true, epsilon: 0.1, momentum: 0.01, dtype: float64, layout: 196x1x1, y_layout: channels_last, dy_layout: channels_last, dx_layout: channels_last}
  - {name: plane past 8192 and threads past a full grid, input: 1152x1x14592, mode: per_activation, training: true, epsilon: 0.1, momentum: 0.01, dtype: float16, layout: channels_last, y_layout: padded, dy_layout: padded, dx_layout: padded}
  - {name: channels past 65536 and threads past a full grid, input: 256x65665x1, mode: per_activation, training: true, epsilon: 0.1, momentum: 0.01, dtype: float64, layout: 65666x1x1, y_layout: offset, dy_layout: offset, dx_layout: offset}
  - {name: plane past 128 and threads past a full grid, input: 4x8257x1x7x73, mode: spatial, training: true, dtype: float16, layout: padded, y_layout: offset, dy_layout: offset, dx_layout: offset}
  - {name: channels past 8192 and threads past a full grid, input: 1025x8320x1x1x2, mode: per_activation, training: true, epsilon: 0.1, momentum: 0.01, dtype: float16, layout: offset, y_layout: channels_last, dy_layout: "16640x0x2x2x1", dx_layout: channels_last}

  # Pairs with what a kernel has to ask for.
  - {name: layout reversed and plane past 8192, input: 1x1x3x2731, mode: spatial, training: true, momentum: 0.01, dtype: float32, layout: reversed}
  - {name: layout reversed and channels past 1024, input: 9x1152x1x1, mode: spatial, training: false, dtype: float32, layout: reversed, dy_layout: "1152x0x1x1"}
  - {name: layout reversed and plane past 128, input: 9x9x3x43, mode: spatial, training: true, dtype: float32, layout: reversed}
  - {name: layout reversed and channels past 32, input: 64x49x2x2, mode: spatial, training: true, dtype: float32, layout: reversed}
  - {name: layout reversed and batch past 1024, input: 1089x4x1x3, mode: spatial, training: true, dtype: float32, layout: reversed}
  - {name: layout reversed and plane past 32, input: 33x9x7x7, mode: spatial, training: true, dtype: float32, layout: reversed}
  - {name: layout reversed and channels past 128, input: 129x129x1x1, mode: spatial, training: true, dtype: float32, layout: reversed}
  - {name: layout reversed and plane past 1024, input: 4x4x32x36, mode: spatial, training: true, dtype: float32, layout: reversed}
  - {name: layout reversed and channels past 8192, input: 1x8193x1x1x1, mode: spatial, training: false, dtype: bfloat16, layout: reversed, y_layout: padded, dy_layout: offset, dx_layout: offset}
  - {name: layout reversed and batch past 8192, input: 8320x1x1x1, mode: spatial, training: false, dtype: float32, layout: reversed, y_layout: offset, dy_layout: padded, dx_layout: padded}
  - {name: layout reversed and plane past 65536, input: 1x1x65601, mode: spatial, training: false, dtype: float16, layout: reversed, y_layout: channels_last, dy_layout: channels_last, dx_layout: channels_last}
  - {name: layout reversed and batch past 65536, input: 65601x1, mode: per_activation, training: false, epsilon: 0.1, dtype: float64, layout: reversed, y_layout: channels_first, dy_layout: channels_first, dx_layout: channels_first}
  - {name: layout reversed and threads past a full grid, input: 33x169465x1x3, mode: spatial, training: true, dtype: float32, layout: reversed}
