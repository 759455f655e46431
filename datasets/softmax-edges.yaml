# Hostile softmax cases. `kernsweep audit softmax-edges --all` shows which faults they catch.
#
# A row is crossed with the axes that it does not set. `length: auto` keeps a row's own size; the rows named
# `scan` leave it open, and so scan the lengths. softmax-lengths scans every one.
op: softmax
description: hostile cases, the small ones first, that meet every pair of features
axes:
  dtype: [float32, float16, bfloat16, float64]
  log: [false, true]
  length: [{from: 1, to: 66}, {from: 77, to: 1100, step: 19}, {from: 127, to: 129}, {from: 255, to: 257},
           {from: 511, to: 513}, 768, {from: 1021, to: 1025}, {from: 2047, to: 2049}, 4096, 4097]
x-plain: &plain {length: auto, dtype: float32}
cases:
  - {name: odd rows, input: 5x37, length: auto}
  - {name: a warp, input: 8x32, length: auto}
  - {name: short rows, input: 33x3, length: auto}
  - {name: classifier, input: 7x1000, length: auto}
  - {name: past a block, input: 9x1025, length: auto}
  - {name: long rows, input: 3x4099, length: auto}
  - {name: attention, input: 2x3x9x21, length: auto}
  - {name: one row, input: [100], <<: *plain}
  - {name: pairs, input: 40x2, <<: *plain}
  - {name: square, input: 16x16, <<: *plain}
  - {name: rows of one, input: 6x1, <<: *plain}

  # Other dimensions than the last.
  - {name: channels, input: 2x7x3x5, axis: 1, length: auto}
  - {name: first of two, input: 37x5, axis: 0, <<: *plain}
  - {name: first of three, input: 9x4x5, axis: 0, <<: *plain}
  - {name: middle of a cube, input: 6x6x6, axis: 1, <<: *plain}
  - {name: third of four, input: 2x3x33x4, axis: -2, <<: *plain}
  - {name: five dimensions, input: 2x3x4x5x6, axis: 2, <<: *plain}
  - {name: ones after the axis, input: 4x50x1x1, axis: 1, <<: *plain}
  - {name: long and strided, input: 2x1031x3, axis: 1, <<: *plain}
  - {name: wide after the axis, input: 2x5x1031, axis: 1, <<: *plain}
  - {name: strided past a warp, input: 3x70x35, axis: 1, length: auto, dtype: float16}

  # Layouts.
  - {name: channels last, input: 2x11x3x5, axis: 1, layout: channels_last, <<: *plain}
  - {name: channels last across, input: 2x3x4x9, layout: channels_last, <<: *plain}
  - {name: gaps between rows, input: 6x40, layout: padded, length: auto}
  - {name: gaps and a middle axis, input: 3x9x6, axis: 1, layout: padded, <<: *plain}
  - {name: unaligned, input: 4x64, layout: offset, length: auto}
  - {name: unaligned and long, input: 2x2048, layout: offset, <<: *plain}
  - {name: transposed, input: 6x35, layout: 1x6, <<: *plain}
  - {name: every other element, input: 4x20, layout: 40x2, <<: *plain}
  - {name: y laid out otherwise, input: 5x24, y_layout: padded, <<: *plain}
  - {name: dy laid out otherwise, input: 5x24, dy_layout: 1x5, <<: *plain}
  - {name: dx laid out otherwise, input: 5x24, dx_layout: padded, <<: *plain}
  - {name: one dy for all rows, input: 5x24, dy_layout: 0x1, <<: *plain}
  - {name: one x for all rows, input: 5x24, layout: 0x1, <<: *plain}

  # Past the limits of blocks, shared memory, grids and 16-bit counts.
  - {name: rows past a block, input: 1025x5, <<: *plain}
  - {name: past 48 KB, input: 2x12289, <<: *plain}
  - {name: vocabulary, input: 1x50257, <<: *plain}
  - {name: past 65536, input: 1x70001, length: auto, dtype: float16, log: false}
  - {name: past 65536, input: 1x65537, log: false, <<: *plain}
  - {name: rows past a grid, input: 65539x2, log: false, <<: *plain}

  - {name: no rows, input: 0x8, <<: *plain}
  - {name: empty rows, input: 3x0, <<: *plain}

  - {name: scan, input: 3x1, dtype: float32}
  - {name: scan, input: 2x1, dtype: float64, log: false}
  - {name: scan, input: 3x1, dtype: float16, log: false}

  # Three features at once: sizes with tails, in each type and form.
  - {name: two long rows, input: 2x65603, length: auto}
  - {name: two long rows, input: 2x65603, length: auto, layout: offset}
  - {name: two long rows, input: 2x65603, length: auto, layout: padded}
  - {name: odd sizes, input: 49x195, length: auto}
  - {name: odd sizes, input: 195x49, length: auto}
  - {name: odd sizes, input: 195x195, length: auto}
  - {name: odd sizes, input: 1089x49, length: auto}
  - {name: many dimensions, input: 2x3x2x3x2x3x5, axis: 3, length: auto, layout: padded}

  # Each row is named for the hardest of the pairs of features that it meets: see `audit --coverage`.
  - {name: outer past 128 and inner 2 to 32, input: 129x9x4, axis: 1, length: auto, log: false, dtype: float32}
  - {name: dy_layout channels_last and length past 8192, input: 1x1x8257, length: auto, log: false, dtype: float32, y_layout: channels_last, dy_layout: channels_last, dx_layout: channels_last}
  - {name: outer past 1024 and inner 2 to 32, input: 1025x3x3, axis: 1, length: auto, log: false, dtype: float32, y_layout: padded, dy_layout: channels_last, dx_layout: padded}
  - {name: outer past 32 and length past 32, input: 49x64x3, axis: 1, length: auto, log: false, dtype: float32}
  - {name: outer past 128 and length past 32, input: 195x49, length: auto, log: false, dtype: float32}
  - {name: dx_layout channels_first and length past 1024, input: 1x1152x9, axis: 1, length: auto, log: false, dtype: float32, layout: channels_last, y_layout: channels_first, dx_layout: channels_first}
  - {name: outer with a long tail and inner with no tail, input: 49x4x64, axis: 1, length: auto, log: false, dtype: float32, dx_layout: offset}
  - {name: length with a long tail and inner with no tail, input: 1x49x256, axis: 1, length: auto, log: false, dtype: float32}
  - {name: length past 128 and inner past 32, input: 1x256x49, axis: 1, length: auto, log: false, dtype: float32, dy_layout: padded}
  - {name: outer past 32 and length past 128, input: 33x129x3, axis: 1, length: auto, log: false, dtype: float32, dy_layout: "0x3x1"}
  - {name: length past 32 and inner past 128, input: 3x33x129, axis: 1, length: auto, log: false, dtype: float32, y_layout: offset, dy_layout: padded, dx_layout: offset}
  - {name: dx_layout offset and inner past 1024, input: 4x4x1089, axis: 1, length: auto, log: false, dtype: float32, dx_layout: offset}
  - {name: dy_layout channels_first and outer past 32, input: 33x9x64, axis: 1, length: auto, log: false, dtype: float32, layout: channels_last, dy_layout: channels_first}
  - {name: y_layout channels_first and length past 32, input: 49x49x9, axis: 1, length: auto, log: false, dtype: float32, layout: channels_last, y_layout: channels_first, dx_layout: channels_first}
  - {name: dy_layout broadcast and inner past 8192, input: 1x3x8193, axis: 1, length: auto, log: false, dtype: float32, dy_layout: "24579x8193x0", dx_layout: offset}
  - {name: outer past 128 and inner past 32, input: 129x3x64, axis: 1, length: auto, log: false, dtype: float32, y_layout: offset, dy_layout: channels_last, dx_layout: channels_last}
  - {name: length past 8192 and inner 2 to 32, input: 1x8320x3, axis: 1, length: auto, log: false, dtype: float64, layout: 24963x3x1, y_layout: channels_last, dy_layout: offset, dx_layout: channels_last}
  - {name: layout padded and length past 8192, input: 3x8320, length: auto, log: false, dtype: float32, layout: padded, y_layout: channels_first, dy_layout: channels_first, dx_layout: channels_first}
  - {name: outer past 128 and length past 128, input: 195x129, length: auto, log: false, dtype: float32, layout: offset, y_layout: padded, dy_layout: padded, dx_layout: padded}
  - {name: outer past 32 and inner past 128, input: 49x3x195, axis: 1, length: auto, log: false, dtype: float32, dy_layout: offset}
  - {name: length past 128 and inner past 128, input: 1x129x256, axis: 1, length: auto, log: false, dtype: float32, layout: 33280x256x1, y_layout: channels_last, dy_layout: "33024x256x0", dx_layout: offset}
  - {name: length past 1024 and inner past 32, input: 1x1025x33, axis: 1, length: auto, log: false, dtype: float32, dy_layout: channels_last, dx_layout: channels_last}
  - {name: outer past 1024 and length past 32, input: 1025x33, length: auto, log: false, dtype: float32, dy_layout: padded, dx_layout: padded}
  - {name: outer past 32 and length past 1024, input: 33x1089, length: auto, log: false, dtype: float32, y_layout: offset, dy_layout: "0x1", dx_layout: padded}
  - {name: length past 32 and inner past 1024, input: 1x33x1089, axis: 1, length: auto, log: false, dtype: float32, y_layout: offset, dy_layout: offset}
  - {name: outer past 128 and inner past 128, input: 129x3x129, axis: 1, length: auto, log: false, dtype: float32, y_layout: channels_last, dy_layout: offset}
  - {name: dy_layout channels_first and length past 65536, input: 1x65601, length: auto, log: false, dtype: float32, layout: offset, dy_layout: channels_first}
  - {name: outer past 8192 and inner 2 to 32, input: 8257x3x3, axis: 1, length: auto, log: false, dtype: float32, layout: offset, dy_layout: channels_last}
  - {name: outer 2 to 32 and inner past 8192, input: 3x3x8320, axis: 1, length: auto, log: false, dtype: float32, layout: 33280x8320x1, y_layout: channels_first, dy_layout: offset, dx_layout: padded}
  - {name: outer past 32 and inner past 1024, input: 33x3x1089, axis: 1, length: auto, log: false, dtype: float32, layout: channels_last, y_layout: padded, dy_layout: "0x1089x1", dx_layout: channels_first}
  - {name: length past 1024 and inner past 128, input: 1x1025x129, axis: 1, length: auto, log: false, dtype: float64, layout: 132354x129x1, y_layout: channels_last, dy_layout: padded, dx_layout: padded}
  - {name: length past 128 and inner past 1024, input: 1x256x1025, axis: 1, length: auto, log: false, dtype: float32, layout: padded, y_layout: offset, dy_layout: channels_last, dx_layout: channels_last}
  - {name: y_layout offset and inner past 65536, input: 1x4x65601, axis: 1, length: auto, log: false, dtype: float16, layout: 328005x65601x1, y_layout: offset, dy_layout: offset, dx_layout: offset}
  - {name: outer past 8192 and length past 32, input: 8193x33, length: auto, log: false, dtype: float32, y_layout: padded, dy_layout: padded, dx_layout: padded}
  - {name: length past 32 and inner past 8192, input: 1x33x8320, axis: 1, length: auto, log: false, dtype: bfloat16, layout: offset, y_layout: padded, dy_layout: channels_last, dx_layout: channels_last}
  - {name: outer past 128 and length past 1024, input: 256x1152, length: auto, log: false, dtype: float16, y_layout: padded, dy_layout: offset, dx_layout: offset}
  - {name: outer past 1024 and length past 128, input: 1152x256, length: auto, log: false, dtype: float32, layout: padded, y_layout: channels_first, dx_layout: offset}
  - {name: outer past 1024 and inner past 128, input: 1089x3x129, axis: 1, length: auto, log: false, dtype: float32, layout: channels_last, y_layout: padded, dy_layout: channels_first, dx_layout: channels_first}
  - {name: outer past 128 and inner past 1024, input: 129x3x1152, axis: 1, length: auto, log: false, dtype: float32, layout: channels_last, y_layout: offset, dx_layout: channels_first}
  - {name: outer past 1024 and inner past 32, input: 1025x9x49, axis: 1, length: auto, log: false, dtype: bfloat16, y_layout: channels_last, dx_layout: channels_last}
  - {name: dy_layout padded and outer past 65536, input: 65601x3x3, axis: 1, length: auto, log: false, dtype: float64, y_layout: channels_last, dy_layout: padded, dx_layout: channels_last}
  - {name: outer past 8192 and inner past 32, input: 8320x3x33, axis: 1, length: auto, log: false, dtype: float16, layout: padded, dy_layout: "0x33x1", dx_layout: channels_first}
  - {name: y_layout channels_first and dx_layout channels_last, input: 49x4x9, axis: 1, layout: padded, y_layout: channels_first, dy_layout: channels_first, dx_layout: channels_last, dtype: float32, log: false, length: auto}
  - {name: y_layout channels_first and dy_layout channels_last, input: 49x3x64, axis: 1, layout: padded, y_layout: channels_first, dy_layout: channels_last, dx_layout: channels_first, dtype: float32, log: false, length: auto}
  - {name: y_layout channels_last and dy_layout channels_first, input: 30x3x195, axis: 1, layout: padded, y_layout: channels_last, dy_layout: channels_first, dx_layout: channels_first, dtype: float32, log: false, length: auto}

  # Two large sizes, with the other features plain.
  - {name: length past 65536 and inner 2 to 32, input: 1x65601x4, axis: 1, length: auto, log: false, dtype: float32}
  - {name: outer 2 to 32 and length past 65536, input: 4x65601, length: auto, log: true, dtype: bfloat16}
  - {name: length past 65536 and inner 2 to 32, input: 1x65601x4, axis: 1, length: auto, log: true, dtype: bfloat16}
  - {name: outer 2 to 32 and length past 65536, input: 4x65664, length: auto, log: false, dtype: float32}
  - {name: outer past 65536 and inner 2 to 32, input: 65601x3x3, axis: 1, length: auto, log: false, dtype: float32}
  - {name: outer 2 to 32 and inner past 65536, input: 3x3x65601, axis: 1, length: auto, log: false, dtype: float32}
  - {name: outer past 65536 and inner 2 to 32, input: 65601x3x3, axis: 1, length: auto, log: true, dtype: bfloat16}
  - {name: outer 2 to 32 and inner past 65536, input: 3x3x65601, axis: 1, length: auto, log: true, dtype: bfloat16}
  - {name: length past 1024 and inner past 1024, input: 1x1025x1025, axis: 1, length: auto, log: false, dtype: float32}
  - {name: length past 1024 and inner past 1024, input: 1x1025x1025, axis: 1, length: auto, log: true, dtype: bfloat16}
  - {name: outer past 128 and length past 8192, input: 129x8193, length: auto, log: false, dtype: float32}
  - {name: length past 128 and inner past 8192, input: 1x129x8193, axis: 1, length: auto, log: false, dtype: float32}
  - {name: length past 8192 and inner past 128, input: 1x8193x129, axis: 1, length: auto, log: false, dtype: float32}
  - {name: outer past 128 and length past 8192, input: 129x8193, length: auto, log: true, dtype: bfloat16}
  - {name: length past 128 and inner past 8192, input: 1x129x8193, axis: 1, length: auto, log: true, dtype: bfloat16}
  - {name: length past 8192 and inner past 128, input: 1x8193x129, axis: 1, length: auto, log: true, dtype: bfloat16}
  - {name: outer past 8192 and length past 128, input: 8257x129, length: auto, log: false, dtype: float32}
  - {name: outer past 8192 and length past 128, input: 8257x129, length: auto, log: true, dtype: bfloat16}
  - {name: outer past 1024 and length past 1024, input: 1089x1025, length: auto, log: true, dtype: bfloat16}

  # Pairs that need millions of elements.
  - {name: a full grid and more, input: 4099x4095, log: false, <<: *plain}
  - {name: outer past 32 and inner past 8192, input: 64x4x8320, axis: 1, length: auto, log: false, dtype: bfloat16, y_layout: channels_last, dy_layout: padded}
  - {name: length past 65536 and inner past 32, input: 1x65601x33, axis: 1, length: auto, log: false, dtype: float32, layout: channels_last, y_layout: channels_first, dy_layout: offset, dx_layout: channels_first}
  - {name: length past 32 and inner past 65536, input: 1x33x65664, axis: 1, length: auto, log: false, dtype: float32, layout: offset, y_layout: channels_last, dy_layout: "2166912x65664x0", dx_layout: channels_last}
  - {name: outer past 8192 and inner past 128, input: 8193x3x129, axis: 1, length: auto, log: false, dtype: float32, y_layout: offset, dy_layout: channels_last, dx_layout: offset}
  - {name: outer past 128 and inner past 8192, input: 129x3x8257, axis: 1, length: auto, log: false, dtype: float32, layout: padded, y_layout: channels_first, dy_layout: channels_first, dx_layout: channels_first}
  - {name: outer past 1024 and inner past 1024, input: 1089x3x1025, axis: 1, length: auto, log: false, dtype: float16, layout: offset, y_layout: channels_first, dy_layout: channels_first}
  - {name: outer past 32 and length past 65536, input: 64x65601, length: auto, log: false, dtype: float32, layout: 65602x1, y_layout: offset, dy_layout: padded, dx_layout: offset}
  - {name: outer past 65536 and inner past 32, input: 197x333x3x33, axis: 2, length: auto, log: false, dtype: float64, layout: 33066x99x33x1, y_layout: padded, dy_layout: channels_last, dx_layout: padded}
  - {name: outer past 65536 and length past 128, input: 65601x129, length: auto, log: false, dtype: bfloat16, layout: padded, y_layout: channels_first, dy_layout: offset, dx_layout: channels_first}
  - {name: outer past 128 and length past 65536, input: 129x65664, length: auto, log: false, dtype: float64, layout: offset, y_layout: padded, dy_layout: "0x1", dx_layout: padded}
  - {name: outer past 8192 and length past 1024, input: 80x104x1025, length: auto, log: false, dtype: bfloat16, layout: channels_last, y_layout: channels_first, dy_layout: channels_first, dx_layout: padded}
  - {name: length past 1024 and inner past 8192, input: 1x1025x8320, axis: 1, length: auto, log: false, dtype: float16, layout: padded, y_layout: offset, dy_layout: channels_first, dx_layout: offset}
  - {name: length past 8192 and inner past 1024, input: 1x1x8257x1089, axis: 2, length: auto, log: true, dtype: float16, layout: channels_last, y_layout: padded, dy_layout: padded, dx_layout: padded}
  - {name: outer past 1024 and length past 8192, input: 1089x8320, length: auto, log: false, dtype: bfloat16, layout: 8321x1, y_layout: offset, dy_layout: "0x1", dx_layout: offset}
  - {name: outer past 32 and inner past 65536, input: 64x3x65601, axis: 1, length: auto, log: true, dtype: float16, layout: padded, y_layout: channels_last, dy_layout: channels_last, dx_layout: channels_last}
  - {name: length past 32 and threads past a full grid, input: 19x4507x49x4, axis: 2, length: auto, log: false, dtype: float64, layout: channels_last, y_layout: offset, dy_layout: channels_first, dx_layout: offset}
  - {name: layout channels_last and threads past a full grid, input: 1x1x256x65664, axis: 2, length: auto, log: true, dtype: float64, layout: channels_last, y_layout: channels_first, dy_layout: channels_first, dx_layout: channels_first}
  - {name: y_layout channels_last and threads past a full grid, input: 1x2x65601x129, axis: 2, length: auto, log: false, dtype: float16, layout: padded, y_layout: channels_last, dy_layout: channels_last, dx_layout: channels_last}
  - {name: length past 8192 and threads past a full grid, input: 64x8193x33, axis: 1, length: auto, log: false, dtype: float32, layout: offset, y_layout: channels_first, dy_layout: padded, dx_layout: channels_first}
  - {name: outer past 8192 and inner past 1024, input: 8193x2x1152, axis: 1, length: auto, log: false, dtype: float64, layout: 3456x1152x1, y_layout: channels_last, dy_layout: offset, dx_layout: channels_last}
  - {name: outer past 1024 and inner past 8192, input: 32x36x2x8257, axis: 2, length: auto, log: true, dtype: float64, layout: channels_last, y_layout: offset, dy_layout: offset, dx_layout: offset}
  - {name: outer past 65536 and inner past 128, input: 228x288x2x195, axis: 2, length: auto, log: false, dtype: float16, layout: offset, y_layout: channels_first, dy_layout: "0x390x195x1", dx_layout: channels_first}
  - {name: outer past 128 and inner past 65536, input: 13x15x2x65665, axis: 2, length: auto, log: false, dtype: bfloat16, layout: 2101280x131330x65665x1, y_layout: padded, dy_layout: padded, dx_layout: padded}

  # Pairs with what a kernel has to ask for.
  - {name: layout reversed and length past 128, input: 9x256, length: auto, log: false, dtype: float32, layout: reversed}
  - {name: layout reversed and outer past 128, input: 129x33, length: auto, log: false, dtype: float32, layout: reversed}
  - {name: layout reversed and inner past 1024, input: 3x3x1152, axis: 1, length: auto, log: false, dtype: float32, layout: reversed}
  - {name: layout reversed and length past 1024, input: 3x1152x3, axis: 1, length: auto, log: false, dtype: float32, layout: reversed}
  - {name: layout reversed and outer past 1024, input: 1025x4x3, axis: 1, length: auto, log: false, dtype: float32, layout: reversed}
  - {name: layout reversed and inner past 8192, input: 1x3x8193, axis: 1, length: auto, log: false, dtype: float32, layout: reversed, y_layout: channels_last, dy_layout: channels_last, dx_layout: channels_last}
  - {name: layout reversed and outer past 8192, input: 8320x3, length: auto, log: false, dtype: bfloat16, layout: reversed, y_layout: offset, dy_layout: offset, dx_layout: offset}
  - {name: layout reversed and length past 8192, input: 3x8193, length: auto, log: false, dtype: float32, layout: reversed, dy_layout: "0x1"}
  - {name: layout reversed and inner past 128, input: 49x3x195, axis: 1, length: auto, log: false, dtype: float32, layout: reversed}
  - {name: layout reversed and length past 65536, input: 1x65601, length: auto, log: false, dtype: float16, layout: reversed, y_layout: padded, dy_layout: padded, dx_layout: padded}
  - {name: layout reversed and inner past 65536, input: 1x1x4x65664, axis: 2, length: auto, log: true, dtype: float64, layout: reversed, y_layout: channels_first, dy_layout: channels_first, dx_layout: channels_first}
  - {name: layout reversed and threads past a full grid, input: 114129x3x49, axis: 1, length: auto, log: false, dtype: float32, layout: reversed}
