# Hostile layer norm cases. `kernsweep audit layernorm-edges --all` shows which faults they catch.
#
# A row is crossed with the axes that it does not set. `width: auto` keeps a row's own size; the rows named
# `scan` leave it open, and so scan the widths. A row has a weight and a bias unless it says otherwise.
op: layernorm
description: hostile cases, the small ones first, that meet every pair of features
axes:
  dtype: [float32, float16, bfloat16, float64]
  rms: [false, true]
  width: [{from: 3, to: 35}, {from: 47, to: 1100, step: 57}, {from: 63, to: 65}, {from: 127, to: 129},
          {from: 255, to: 257}, {from: 511, to: 513}, 1023, 1024, 2048, 2049]
variants:
  no_bias: {parameters: weight}
  no_parameters: {parameters: none}
  rms_with_bias: {rms: true, zero_bias: false}
x-plain: &plain {width: auto, dtype: float32}
cases:
  - {name: odd rows, input: 9x37, width: auto}
  - {name: sixteen, input: 12x16, width: auto}
  - {name: a warp, input: 8x32, width: auto}
  - {name: sequence, input: 2x5x96, width: auto}
  - {name: hidden size, input: 8x768, width: auto}
  - {name: past a block, input: 8x1025, width: auto}
  - {name: long rows, input: 6x4099, width: auto}
  - {name: one row, input: [100], <<: *plain}
  - {name: one row in a batch, input: 1x48, <<: *plain}
  - {name: pairs, input: 9x2, <<: *plain}
  - {name: square, input: 16x16, <<: *plain}
  - {name: rows of one, input: 6x1, <<: *plain}

  # Several dimensions.
  - {name: two dimensions, input: 9x5x7, axis: 1, width: auto}
  - {name: whole samples, input: 3x4x5x6, axis: 1, <<: *plain}
  - {name: planes, input: 2x5x6x6, axis: -2, <<: *plain}
  - {name: everything, input: 3x4x5, axis: 0, <<: *plain}
  - {name: five dimensions, input: 2x3x2x4x5, axis: 3, <<: *plain}
  - {name: ones at the end, input: 4x50x1x1, axis: 1, <<: *plain}

  - {name: large epsilon, input: 8x24, epsilon: 0.1, <<: *plain}
  - {name: epsilon 1e-6, input: 8x24, epsilon: 1e-6, <<: *plain}
  - {name: epsilon below float16, input: 8x24, epsilon: 1e-12, width: auto}
  - {name: no epsilon, input: 8x24, epsilon: 0, <<: *plain}

  # Layouts.
  - {name: channels last, input: 3x6x3x5, axis: 1, layout: channels_last, <<: *plain}
  - {name: channels last across, input: 2x3x4x9, layout: channels_last, <<: *plain}
  - {name: gaps between rows, input: 6x40, layout: padded, width: auto}
  - {name: gaps inside rows, input: 3x5x6, axis: 1, layout: padded, <<: *plain}
  - {name: unaligned, input: 4x64, layout: offset, width: auto}
  - {name: transposed, input: 6x35, layout: 1x6, <<: *plain}
  - {name: y laid out otherwise, input: 5x24, y_layout: padded, <<: *plain}
  - {name: dy laid out otherwise, input: 5x24, dy_layout: 1x5, <<: *plain}
  - {name: dx laid out otherwise, input: 5x24, dx_layout: padded, <<: *plain}
  - {name: one dy for all rows, input: 5x24, dy_layout: 0x1, <<: *plain}

  # Past the limits of blocks, shared memory, grids and 16-bit counts.
  - {name: rows past a warp, input: 67x20, <<: *plain}
  - {name: rows past a block, input: 1031x9, width: auto, rms: false}
  - {name: past 48 KB, input: 2x12289, <<: *plain}
  - {name: past 65536, input: 1x65537, rms: false, <<: *plain}
  - {name: rows past a grid, input: 65539x4, rms: false, <<: *plain}

  - {name: no rows, input: 0x8, <<: *plain}

  - {name: scan, input: 4x1, dtype: float32}
  - {name: scan, input: 3x1, dtype: float16, rms: false}

  # Fewer parameters, and cases from public reports.
  - {name: heads of a fused projection, input: 5x4x32, layout: 384x32x1, width: auto, parameters: weight}
  - {name: a weight alone, input: 9x37, parameters: weight, width: auto}
  - {name: no parameters, input: 9x37, parameters: none, width: auto}
  - {name: many rows of planes, input: 65663x2x3, axis: 1, rms: false, <<: *plain}
  - {name: a bias alone, input: 9x37, width: auto, parameters: bias}

  # Three features at once: sizes with tails, in each type and form.
  - {name: two long rows, input: 2x65603, width: auto}
  - {name: two long rows, input: 2x65603, width: auto, layout: offset}
  - {name: odd sizes, input: 49x195, width: auto}
  - {name: odd sizes, input: 195x49, width: auto}
  - {name: odd sizes, input: 195x195, width: auto}
  - {name: odd sizes, input: 1089x49, width: auto}
  - {name: many dimensions, input: 2x3x2x3x2x3x5, axis: 5, width: auto, layout: padded}

  # Each row is named for the hardest of the pairs of features that it meets: see `audit --coverage`.
  - {name: row_dimensions up to 1 and dy_layout channels_last, input: 1x1x3, axis: 1, width: auto, rms: false, dtype: float32, y_layout: offset, dy_layout: channels_last, dx_layout: channels_last}
  - {name: y_layout channels_last and dx_layout offset, input: 1x1x33, width: auto, rms: false, dtype: float32, y_layout: channels_last, dy_layout: channels_last, dx_layout: offset}
  - {name: y_layout channels_first and dy_layout padded, input: 3x33, width: auto, rms: false, dtype: float32, layout: offset, y_layout: channels_first, dy_layout: padded}
  - {name: rows 1 and length past 128, input: 1x195, width: auto, rms: false, dtype: float32}
  - {name: parameters none and y_layout channels_last, input: 3x3x33, width: auto, rms: false, parameters: none, dtype: float32, y_layout: channels_last, dy_layout: channels_last, dx_layout: channels_last}
  - {name: y_layout channels_last and dy_layout padded, input: 1x3x129, width: auto, rms: false, dtype: float32, y_layout: channels_last, dy_layout: padded, dx_layout: channels_last}
  - {name: y_layout channels_last and length past 32, input: 3x3x64, width: auto, rms: false, dtype: float32, y_layout: channels_last, dx_layout: channels_last}
  - {name: y_layout channels_last and dx_layout padded, input: 13x15x3, width: auto, rms: false, dtype: float32, y_layout: channels_last, dy_layout: channels_last, dx_layout: padded}
  - {name: y_layout offset and length past 128, input: 3x256, width: auto, rms: false, dtype: float32, y_layout: offset, dy_layout: offset}
  - {name: dy_layout channels_first and length past 128, input: 3x256, width: auto, rms: false, dtype: float32, layout: padded, dy_layout: channels_first, dx_layout: offset}
  - {name: y_layout channels_first and rows past 128, input: 195x4, width: auto, rms: false, dtype: float32, layout: padded, y_layout: channels_first, dy_layout: "0x1"}
  - {name: dy_layout broadcast and length past 1024, input: 1x1089, width: auto, rms: false, dtype: float32, layout: offset}
  - {name: layout strided and length past 1024, input: 1x1152, width: auto, rms: false, dtype: float32, layout: 1153x1, dy_layout: padded, dx_layout: padded}
  - {name: dy_layout channels_last and length past 32, input: 5x6x49, width: auto, rms: false, dtype: float32, y_layout: padded, dy_layout: channels_last, dx_layout: channels_last}
  - {name: rows past 32 and length past 32, input: 64x33, width: auto, rms: false, dtype: float32, y_layout: padded, dy_layout: padded, dx_layout: padded}
  - {name: y_layout channels_last and length past 1024, input: 2x2x1025, width: auto, rms: false, dtype: float32, y_layout: channels_last, dy_layout: channels_last, dx_layout: channels_last}
  - {name: dx_layout channels_last and length past 128, input: 3x11x129, width: auto, rms: false, dtype: float32, y_layout: channels_last, dy_layout: offset, dx_layout: channels_last}
  - {name: dy_layout channels_last and rows past 1024, input: 32x36x4, width: auto, rms: false, dtype: float32, dy_layout: channels_last, dx_layout: channels_last}
  - {name: layout strided and rows past 1024, input: 1152x4, width: auto, rms: false, dtype: float32, layout: 5x1, y_layout: offset, dx_layout: offset}
  - {name: dy_layout broadcast and dx_layout channels_last, input: 7x7x129, width: auto, rms: false, dtype: float32, dy_layout: "0x129x1", dx_layout: channels_last}
  - {name: parameters none and rows past 32, input: 49x129, width: auto, rms: false, parameters: none, dtype: float32}
  - {name: dy_layout channels_last and length past 128, input: 3x11x195, width: auto, rms: false, dtype: float32, y_layout: channels_last, dy_layout: channels_last}
  - {name: rows past 128 and length past 32, input: 195x33, width: auto, rms: false, dtype: float32, layout: padded, y_layout: offset, dy_layout: channels_first, dx_layout: channels_first}
  - {name: parameters none and rows past 128, input: 129x64, width: auto, rms: false, parameters: none, dtype: float32}
  - {name: length with a long tail and length past 8192, input: 1x8257, width: auto, rms: false, dtype: float32, layout: padded, y_layout: offset, dy_layout: offset}
  - {name: layout strided and length past 8192, input: 1x8320, width: auto, rms: false, dtype: float32, layout: 8321x1, y_layout: padded, dx_layout: padded}
  - {name: y_layout channels_first and rows 2 to 32, input: 9x1025, width: auto, rms: false, dtype: float32, layout: padded, y_layout: channels_first, dy_layout: offset, dx_layout: channels_first}
  - {name: dy_layout padded and rows past 1024, input: 1025x9, width: auto, rms: false, dtype: float32, dy_layout: padded}
  - {name: parameters none and length past 1024, input: 9x1025, width: auto, rms: false, parameters: none, dtype: float32}
  - {name: parameters none and rows past 1024, input: 1025x9, width: auto, rms: false, parameters: none, dtype: float32}
  - {name: dy_layout offset and rows past 1024, input: 1152x9, width: auto, rms: false, dtype: float32, y_layout: padded, dy_layout: offset}
  - {name: rows past 32 and length past 128, input: 64x195, width: auto, rms: false, dtype: float32, layout: offset, y_layout: channels_first, dx_layout: channels_first}
  - {name: y_layout channels_last and rows past 8192, input: 3x2731x3, width: auto, rms: false, dtype: float32, y_layout: channels_last, dy_layout: channels_last, dx_layout: channels_last}
  - {name: parameters none and length past 8192, input: 3x8193, width: auto, rms: false, parameters: none, dtype: float32, layout: 8194x1, y_layout: padded, dy_layout: padded, dx_layout: padded}
  - {name: layout strided and rows past 8192, input: 8257x3, width: auto, rms: false, dtype: float32, layout: 4x1, y_layout: padded, dy_layout: padded}
  - {name: dy_layout channels_first and rows past 8192, input: 8320x3, width: auto, rms: false, dtype: float64, layout: offset, dy_layout: channels_first, dx_layout: channels_first}
  - {name: dy_layout broadcast and rows past 8192, input: 8320x3, width: auto, rms: false, dtype: float32, y_layout: offset, dy_layout: "0x1"}
  - {name: dx_layout offset and length past 8192, input: 3x8320, width: auto, rms: false, dtype: float32, dy_layout: offset, dx_layout: offset}
  - {name: dx_layout padded and rows past 8192, input: 8320x3, width: auto, rms: false, dtype: float64, y_layout: offset, dx_layout: padded}
  - {name: parameters none and rows past 8192, input: 8320x3, width: auto, rms: false, parameters: none, dtype: float32, layout: offset, dy_layout: "0x1"}
  - {name: layout channels_last and rows past 128, input: 3x43x195, width: auto, rms: false, dtype: float32, layout: channels_last, dy_layout: "0x195x1"}
  - {name: rows past 128 and length past 128, input: 195x129, width: auto, rms: false, dtype: float64, dy_layout: padded, dx_layout: offset}
  - {name: rows past 32 and length past 1024, input: 33x1089, width: auto, rms: false, dtype: bfloat16, layout: padded, y_layout: channels_first, dy_layout: channels_first}
  - {name: rows past 1024 and length past 32, input: 1089x33, width: auto, rms: false, dtype: float64, layout: offset, y_layout: padded, dy_layout: "0x1", dx_layout: padded}
  - {name: y_layout channels_last and length past 65536, input: 1x1x65601, width: auto, rms: false, dtype: float16, layout: 131202x65601x1, y_layout: channels_last, dy_layout: channels_last, dx_layout: channels_last}
  - {name: parameters none and length past 65536, input: 1x65601, width: auto, rms: false, parameters: none, dtype: float32, layout: padded, y_layout: offset, dy_layout: offset, dx_layout: offset}
  - {name: layout channels_last and length past 65536, input: 1x1x65664, width: auto, rms: false, dtype: bfloat16, layout: channels_last, y_layout: padded, dy_layout: padded, dx_layout: offset}
  - {name: rows past 128 and length past 1024, input: 129x1025, width: auto, rms: false, parameters: weight, dtype: float16, layout: offset, y_layout: padded, dy_layout: channels_first, dx_layout: channels_first}
  - {name: layout channels_last and rows past 65536, input: 228x288x3, width: auto, rms: false, dtype: float32, layout: channels_last, y_layout: offset, dy_layout: offset, dx_layout: offset}
  - {name: y_layout channels_last and rows past 65536, input: 197x333x4, width: auto, rms: false, parameters: weight, dtype: float64, layout: padded, y_layout: channels_last, dy_layout: channels_last, dx_layout: channels_last}
  - {name: rows past 32 and length past 8192, input: 33x3x2731, axis: 1, width: auto, rms: false, parameters: weight, dtype: float64, layout: channels_last, y_layout: offset, dy_layout: padded, dx_layout: channels_first}
  - {name: rows past 8192 and length past 32, input: 8257x33, width: auto, epsilon: 0.1, rms: false, dtype: float16, layout: padded, y_layout: channels_first, dy_layout: offset, dx_layout: offset}
  - {name: rows past 1024 and length past 128, input: 1152x16x16, axis: 1, width: auto, rms: false, parameters: weight, dtype: bfloat16, layout: padded, y_layout: channels_last, dy_layout: "0x16x1", dx_layout: channels_first}
  - {name: dy_layout broadcast and length past 1024, input: 3x1089, width: auto, rms: false, dtype: float32, dy_layout: "0x1"}
  - {name: y_layout channels_first and dx_layout channels_last, input: 1x1x64, layout: padded, y_layout: channels_first, dy_layout: channels_first, dx_layout: channels_last, dtype: float32, rms: false, width: auto}
  - {name: y_layout channels_first and dy_layout channels_last, input: 8x8x49, layout: padded, y_layout: channels_first, dy_layout: channels_last, dx_layout: channels_first, dtype: float32, rms: false, width: auto}
  - {name: y_layout channels_last and dy_layout channels_first, input: 13x15x33, layout: padded, y_layout: channels_last, dy_layout: channels_first, dtype: float32, rms: false, width: auto}

  # Two large sizes, with the other features plain.
  - {name: rows 2 to 32 and length past 65536, input: 4x65601, width: auto, rms: false, dtype: float32}
  - {name: rows past 65536 and length 2 to 32, input: 65601x4, width: auto, rms: true, parameters: weight, dtype: bfloat16}
  - {name: rows 2 to 32 and length past 65536, input: 4x65664, width: auto, rms: true, parameters: weight, dtype: bfloat16}
  - {name: rows past 1024 and length past 1024, input: 1025x1025, width: auto, rms: true, parameters: weight, dtype: bfloat16}
  - {name: rows past 8192 and length past 128, input: 8193x129, width: auto, rms: false, dtype: float32}
  - {name: rows past 128 and length past 8192, input: 129x8193, width: auto, rms: false, dtype: float32}
  - {name: rows past 8192 and length past 128, input: 8193x129, width: auto, rms: true, parameters: weight, dtype: bfloat16}
  - {name: rows past 128 and length past 8192, input: 129x8193, width: auto, rms: true, parameters: weight, dtype: bfloat16}

  # Pairs that need millions of elements.
  - {name: a full grid and more, input: 4099x4095, rms: false, <<: *plain}
  - {name: rows past 128 and length past 65536, input: 129x65601, width: auto, rms: true, dtype: bfloat16, layout: 65602x1, y_layout: offset, dy_layout: offset, dx_layout: padded}
  - {name: rows past 1024 and length past 8192, input: 33x33x80x104, axis: 2, width: auto, epsilon: 0.1, rms: false, dtype: float16, layout: channels_last, y_layout: channels_first, dy_layout: channels_first, dx_layout: padded}
  - {name: normalised_dimensions more and threads past a full grid, input: 1x1x25x671081, axis: 2, width: auto, epsilon: 0.1, rms: true, parameters: weight, dtype: float64, layout: padded, y_layout: channels_first, dy_layout: channels_first, dx_layout: channels_first}
  - {name: rows 2 to 32 and threads past a full grid, input: 9x1864131, width: auto, rms: true, dtype: float16, layout: offset, y_layout: padded, dy_layout: padded, dx_layout: padded}
  - {name: dtype bfloat16 and threads past a full grid, input: 16x16x256x256, axis: 2, width: auto, epsilon: 0.1, rms: true, dtype: bfloat16, layout: offset, y_layout: channels_last, dy_layout: channels_last, dx_layout: channels_last}
  - {name: layout channels_last and threads past a full grid, input: 3x2731x32x64, axis: 2, width: auto, epsilon: 0.1, rms: false, parameters: weight, dtype: float64, layout: channels_last, y_layout: offset, dy_layout: offset, dx_layout: offset}
  - {name: length 2 to 32 and threads past a full grid, input: 559360x30, width: auto, rms: false, dtype: float32, layout: offset, y_layout: channels_first, dy_layout: channels_first, dx_layout: channels_first}
  - {name: rows past 32 and threads past a full grid, input: 9x9x207171, width: auto, epsilon: 0.1, rms: true, dtype: float16, layout: 2071710x207171x1, y_layout: offset, dy_layout: "0x207171x1", dx_layout: offset}
  - {name: dy_layout broadcast and threads past a full grid, input: 258177x65, width: auto, rms: false, dtype: float64, layout: padded, y_layout: channels_first, dy_layout: "0x1", dx_layout: channels_first}
  - {name: layout strided and threads past a full grid, input: 339x384x3x43, axis: 2, width: auto, epsilon: 0.1, rms: false, parameters: weight, dtype: float16, layout: 49665x129x43x1, y_layout: padded, dy_layout: padded, dx_layout: padded}
  - {name: parameters none and threads past a full grid, input: 197x333x16x16, axis: 2, width: auto, epsilon: 0.1, rms: false, parameters: none, dtype: float32, layout: channels_last, y_layout: channels_first, dy_layout: channels_first, dx_layout: channels_first}

  # Pairs with what a kernel has to ask for.
  - {name: parameters bias and layout channels_last, input: 3x11x4, width: auto, rms: false, parameters: bias, dtype: float32, layout: channels_last}
  - {name: layout reversed and rows past 32, input: 64x3, width: auto, rms: false, parameters: none, dtype: float32, layout: reversed}
  - {name: parameters bias and rows past 32, input: 64x3, width: auto, rms: false, parameters: bias, dtype: float32, layout: 4x1}
  - {name: parameters bias and rows past 128, input: 256x3, width: auto, rms: false, parameters: bias, dtype: float32, layout: offset}
  - {name: layout reversed and rows past 1024, input: 1025x3, width: auto, rms: false, parameters: bias, dtype: float32, layout: reversed}
  - {name: parameters bias and length past 1024, input: 3x1025, width: auto, rms: false, parameters: bias, dtype: float32, layout: padded}
  - {name: layout reversed and length past 1024, input: 4x1089, width: auto, rms: false, dtype: float32, layout: reversed}
  - {name: layout reversed and y_layout channels_last, input: 3x11x256, width: auto, rms: false, parameters: bias, dtype: float32, layout: reversed, y_layout: channels_last, dy_layout: channels_last, dx_layout: channels_last}
  - {name: layout reversed and rows past 128, input: 256x49, width: auto, rms: false, parameters: weight, dtype: float32, layout: reversed}
  - {name: layout reversed and rows past 8192, input: 8257x3, width: auto, rms: false, parameters: bias, dtype: float16, layout: reversed, y_layout: offset, dy_layout: offset, dx_layout: offset}
  - {name: layout reversed and length past 8192, input: 3x8320, width: auto, rms: false, parameters: bias, dtype: bfloat16, layout: reversed, dy_layout: "0x1"}
  - {name: layout reversed and length past 65536, input: 1x65665, width: auto, rms: true, parameters: bias, dtype: float64, layout: reversed, y_layout: padded, dy_layout: padded, dx_layout: padded}
  - {name: layout reversed and threads past a full grid, input: 128x673x13x15, axis: 2, width: auto, epsilon: 0.1, rms: false, parameters: bias, dtype: float32, layout: reversed, y_layout: channels_first, dy_layout: channels_first, dx_layout: channels_first}
