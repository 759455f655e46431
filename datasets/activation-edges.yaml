# A kernel may support only a slice of the op, so each hostile feature comes alone on a plain float32 case
# before it comes with others. A row is crossed with the axes that it does not set.
version: 1
op: activation
description: hostile cases, the small ones first, that meet every pair of features
axes:
  dtype: [float32, float16, bfloat16, float64]
  mode: [relu, leaky_relu, sigmoid, tanh, gelu, gelu_tanh, silu]
cases:
  - {name: odd sizes, input: 2x3x7x9}
  - {name: a dense scan of values, input: 4099}
  - {name: whole vectors, input: 2x8x8x8}
  - {name: a matrix, input: 5x33}

  # Tails of vectors, warps and blocks.
  - {name: one element, input: 1}
  - {name: one element in 4-D, input: 1x1x1x1, dtype: float32}
  - {name: less than a vector, input: 3}
  - {name: a vector and a half, input: 1x6, dtype: float32}
  - {name: half of a 16-bit vector left over, input: 3x4, dtype: float16}
  - {name: a warp and one, input: 33, dtype: float32}
  - {name: a block less one, input: 255, dtype: float32}
  - {name: a block and one, input: 1x257, dtype: float32}
  - {name: rows of 1025, input: 2x1025, dtype: float32}
  - {name: past 16 bits, input: 65539, dtype: float32}
  - {name: past 16 bits in float16, input: 1x3x149x149, dtype: float16}
  - {name: 65537 rows, input: 65537x1, dtype: float32}
  - {name: 65537 channels, input: 1x65537x1x1, dtype: float32}
  - {name: past a million, input: 1x1x1025x1025, dtype: float32}

  - {name: 3-D, input: 2x5x7, dtype: float32}
  - {name: 5-D, input: 2x3x4x5x3, dtype: float32}
  - {name: 8-D, input: 2x1x3x2x1x2x3x2, dtype: float32}
  - {name: empty batch, input: 0x3x4x5, dtype: float32}
  - {name: empty rows, input: 3x0, dtype: float32}

  - {name: channels last, input: 2x3x5x7, layout: channels_last}
  - {name: gaps between rows, input: 2x3x5x7, layout: padded}
  - {name: not aligned, input: 2x4x4x8, layout: offset}
  - {name: transposed, input: 6x9, layout: 1x6, dtype: float32}
  - {name: every other element, input: 4x9, layout: 18x2, dtype: float32}
  - {name: broadcast x, input: 2x3x4x5, layout: 0x20x5x1, dtype: float32}
  - {name: broadcast dy, input: 2x3x4x5, dy_layout: 0x0x0x0, dtype: float32}
  - {name: y in another order, input: 2x3x5x7, y_layout: channels_last, dtype: float32}
  - {name: dy in another order, input: 2x3x5x7, dy_layout: channels_last, dtype: float32}
  - {name: dx in another order, input: 2x3x5x7, dx_layout: channels_last, dtype: float32}
  - {name: only y is not aligned, input: 4x16, y_layout: offset, dtype: float32}
  - {name: every layout differs, input: 2x3x4x5x3, layout: channels_last, y_layout: padded, dy_layout: offset,
     dx_layout: channels_first, dtype: float16}

  - {name: a usual slope, input: 2x3x7x9, mode: leaky_relu, slope: 0.2}
  - {name: no slope, input: 2x3x7x9, mode: leaky_relu, slope: 0}
  - {name: a slope of 1, input: 2x3x7x9, mode: leaky_relu, slope: 1, dtype: float32}
  - {name: a slope above 1, input: 2x3x7x9, mode: leaky_relu, slope: 1.5}
  - {name: a negative slope, input: 2x3x7x9, mode: leaky_relu, slope: -0.5}

  # Three features at once: sizes with tails, in each type and form.
  - {name: odd sizes, input: 195x49}
  - {name: odd sizes, input: 195x49, layout: offset}
  - {name: odd sizes, input: 195x49, layout: padded}
  - {name: many dimensions, input: 2x3x2x3x2x3x5, layout: padded, mode: silu}

  # Each row is named for the hardest of the pairs of features that it meets: see `audit --coverage`.
  - {name: rows 2 to 32 and width 1, input: 9x1, mode: relu, dtype: float32}
  - {name: rows past 32 and width 1, input: 64x1, mode: relu, dtype: float32}
  - {name: slope 1.5 and rows past 128, input: 256x1, mode: leaky_relu, slope: 1.5, dtype: float32}
  - {name: rows 2 to 32 and width past 128, input: 3x195, mode: relu, dtype: float32, y_layout: padded, dy_layout: "0x1"}
  - {name: layout channels_last and width past 1024, input: 1x1x1025, mode: relu, dtype: float32, layout: channels_last, dx_layout: channels_first}
  - {name: y_layout channels_last and rows past 1024, input: 25x41x1, mode: relu, dtype: float32, y_layout: channels_last, dy_layout: padded, dx_layout: channels_last}
  - {name: rows past 128 and width 2 to 32, input: 129x9, mode: relu, dtype: float32, dy_layout: "0x1"}
  - {name: rows past 32 and width past 32, input: 49x49, mode: relu, dtype: float32, layout: offset, y_layout: channels_first, dy_layout: padded, dx_layout: padded}
  - {name: rows past 32 and width past 128, input: 33x129, mode: silu, dtype: float32, layout: offset, y_layout: channels_first, dy_layout: padded}
  - {name: layout channels_last and rows past 8192, input: 3x2731x1, mode: relu, dtype: float32, layout: channels_last, dy_layout: "0x1x1"}
  - {name: dx_layout channels_last and width past 8192, input: 1x1x8257, mode: relu, dtype: float32, y_layout: offset, dy_layout: channels_last, dx_layout: channels_last}
  - {name: y_layout channels_last and rows past 8192, input: 23x359x1, mode: relu, dtype: float32, layout: padded, y_layout: channels_last, dy_layout: "0x1x1", dx_layout: channels_last}
  - {name: dy_layout channels_last and rows past 8192, input: 23x359x1, mode: relu, dtype: float32, y_layout: padded, dy_layout: channels_last, dx_layout: channels_last}
  - {name: mode sigmoid and rows past 8192, input: 8320x1, mode: sigmoid, dtype: float16, dy_layout: offset}
  - {name: mode tanh and width past 8192, input: 1x8320, mode: tanh, dtype: float32, layout: 8321x1, y_layout: offset, dy_layout: "8320x0", dx_layout: padded}
  - {name: y_layout channels_last and width past 8192, input: 1x1x8320, mode: relu, dtype: bfloat16, y_layout: channels_last, dy_layout: channels_last, dx_layout: padded}
  - {name: rows past 1024 and width 2 to 32, input: 1025x9, mode: relu, dtype: float32, y_layout: padded, dy_layout: "0x1"}
  - {name: layout channels_last and width past 128, input: 7x7x256, mode: relu, dtype: float32, layout: channels_last}
  - {name: rows past 128 and width past 32, input: 256x49, mode: relu, dtype: float64, layout: padded, y_layout: offset, dy_layout: channels_first, dx_layout: channels_first}
  - {name: y_layout channels_last and rows past 128, input: 3x43x129, mode: relu, dtype: float32, y_layout: channels_last, dy_layout: channels_last, dx_layout: channels_last}
  - {name: slope 0.01 and rows past 8192, input: 8257x3, mode: leaky_relu, dtype: float32, dx_layout: offset}
  - {name: mode gelu and width past 8192, input: 3x8320, mode: gelu, dtype: float32, dy_layout: padded, dx_layout: offset}
  - {name: rows past 32 and width past 1024, input: 33x1089, mode: leaky_relu, slope: 1.5, dtype: bfloat16, layout: 1090x1, y_layout: offset, dy_layout: "0x1", dx_layout: padded}
  - {name: layout channels_last and rows past 1024, input: 25x41x64, mode: relu, dtype: float32, layout: channels_last}
  - {name: y_layout channels_last and width past 1024, input: 8x8x1025, mode: relu, dtype: float32, y_layout: channels_last, dy_layout: channels_last, dx_layout: channels_last}
  - {name: slope 1.5 and rows past 65536, input: 65601x1, mode: leaky_relu, slope: 1.5, dtype: float64, layout: offset, y_layout: padded, dy_layout: channels_first}
  - {name: layout strided and rows past 65536, input: 65601x1, mode: gelu, dtype: float64, layout: 2x1, y_layout: channels_first, dy_layout: offset, dx_layout: padded}
  - {name: y_layout padded and rows past 65536, input: 65601x1, mode: gelu_tanh, dtype: bfloat16, y_layout: padded, dy_layout: padded}
  - {name: layout channels_last and width past 65536, input: 1x1x65664, mode: silu, dtype: float32, layout: channels_last, dy_layout: channels_first, dx_layout: padded}
  - {name: y_layout offset and width past 65536, input: 1x65664, mode: leaky_relu, dtype: float32, y_layout: offset, dy_layout: padded, dx_layout: padded}
  - {name: dx_layout channels_last and rows past 65536, input: 228x288x1, mode: relu, dtype: float64, layout: 289x1x1, y_layout: channels_last, dy_layout: channels_last, dx_layout: channels_last}
  - {name: layout channels_last and rows past 65536, input: 228x288x1, mode: tanh, dtype: float32, layout: channels_last, y_layout: offset, dy_layout: padded, dx_layout: offset}
  - {name: slope 1.5 and width past 65536, input: 1x65665, mode: leaky_relu, slope: 1.5, dtype: float32, layout: padded, y_layout: channels_first, dy_layout: offset}
  - {name: dy_layout channels_last and width past 65536, input: 1x1x65665, mode: relu, dtype: float16, layout: offset, y_layout: channels_last, dy_layout: channels_last, dx_layout: channels_last}
  - {name: slope 1.5 and rows past 1024, input: 1152x64, mode: leaky_relu, slope: 1.5, dtype: float32}
  - {name: dy_layout channels_last and rows past 1024, input: 32x36x64, mode: relu, dtype: float32, dy_layout: channels_last, dx_layout: channels_last}
  - {name: width with no tail and width past 1024, input: 64x1152, mode: relu, dtype: float32, y_layout: padded, dy_layout: offset, dx_layout: offset}
  - {name: rows past 1024 and width past 32, input: 1152x64, mode: sigmoid, dtype: float32, layout: 65x1, dy_layout: offset, dx_layout: offset}
  - {name: slope 1.5 and width past 8192, input: 9x8193, mode: leaky_relu, slope: 1.5, dtype: float32, dy_layout: offset, dx_layout: offset}
  - {name: rows past 8192 and width 2 to 32, input: 8257x9, mode: relu, dtype: float32, layout: offset, y_layout: channels_first, dx_layout: channels_first}
  - {name: dx_layout channels_first and width past 8192, input: 9x8257, mode: sigmoid, dtype: float32, layout: padded, y_layout: channels_first, dy_layout: channels_first, dx_layout: channels_first}
  - {name: rows 2 to 32 and width past 8192, input: 9x8320, mode: relu, dtype: float16, y_layout: padded, dx_layout: padded}
  - {name: mode gelu_tanh and rows past 8192, input: 8320x9, mode: gelu_tanh, dtype: float32, dy_layout: padded, dx_layout: padded}
  - {name: rows past 128 and width past 1024, input: 129x1089, mode: relu, dtype: float32, layout: offset, dy_layout: padded, dx_layout: channels_first}
  - {name: rows past 1024 and width past 128, input: 1152x129, mode: relu, dtype: float16, layout: padded, y_layout: offset, dy_layout: channels_first, dx_layout: channels_first}
  - {name: rows past 32 and width past 8192, input: 33x8320, mode: gelu_tanh, dtype: float32, layout: padded, y_layout: channels_first, dy_layout: channels_first}
  - {name: rows past 8192 and width past 32, input: 8320x33, mode: gelu, dtype: bfloat16, y_layout: padded, dy_layout: "0x1", dx_layout: offset}
  - {name: y_layout channels_first and dy_layout channels_last, input: 3x3x3, layout: padded, y_layout: channels_first, dy_layout: channels_last, dx_layout: channels_first, dtype: float32, mode: relu}
  - {name: slope 1.5 and layout channels_last, input: 5x6x9, mode: leaky_relu, slope: 1.5, layout: channels_last, dx_layout: channels_first, dtype: float32}
  - {name: y_layout channels_last and dy_layout channels_first, input: 3x3x129, layout: padded, y_layout: channels_last, dy_layout: channels_first, dx_layout: channels_first, dtype: float32, mode: relu}
  - {name: slope 1.5 and y_layout channels_last, input: 16x16x9, mode: leaky_relu, slope: 1.5, y_layout: channels_last, dy_layout: channels_last, dx_layout: channels_last, dtype: float32}
  - {name: y_layout channels_first and dx_layout channels_last, input: 2x2x1025, layout: padded, y_layout: channels_first, dy_layout: channels_first, dx_layout: channels_last, dtype: float32, mode: relu}

  # Two large sizes, with the other features plain.
  - {name: rows 2 to 32 and width past 65536, input: 3x65601, mode: silu, dtype: bfloat16}
  - {name: rows past 65536 and width 2 to 32, input: 65601x3, mode: silu, dtype: bfloat16}
  - {name: rows past 1024 and width past 1024, input: 1025x1025, mode: silu, dtype: bfloat16}
  - {name: rows past 128 and width past 8192, input: 129x8193, mode: silu, dtype: bfloat16}
  - {name: rows past 8192 and width past 128, input: 8193x129, mode: silu, dtype: bfloat16}

  # Pairs that need millions of elements.
  - {name: a full grid and more, input: 4099x4095, mode: relu, dtype: float32}
  - {name: rows past 128 and width past 65536, input: 129x65601, mode: relu, dtype: float32, layout: 65602x1, y_layout: padded, dy_layout: offset, dx_layout: padded}
  - {name: rows past 65536 and width past 128, input: 65601x129, mode: relu, dtype: float32, layout: padded, y_layout: offset, dy_layout: offset, dx_layout: offset}
  - {name: rows past 8192 and width past 1024, input: 8320x1025, mode: tanh, dtype: bfloat16, layout: padded, y_layout: channels_first, dy_layout: channels_first, dx_layout: channels_first}
  - {name: rows past 1024 and width past 8192, input: 1089x8193, mode: sigmoid, dtype: float64, layout: offset, y_layout: channels_first, dy_layout: padded, dx_layout: padded}
  - {name: width 1 and threads past a full grid, input: 16776961x1, mode: relu, dtype: float16, layout: offset, y_layout: channels_first, dy_layout: "0x1", dx_layout: channels_first}
  - {name: mode silu and threads past a full grid, input: 1x16777089, mode: silu, dtype: float16, layout: 16777090x1, y_layout: padded, dy_layout: padded, dx_layout: offset}
  - {name: rows 2 to 32 and threads past a full grid, input: 2x2x4194304, mode: sigmoid, dtype: bfloat16, layout: padded, y_layout: channels_last, dy_layout: offset, dx_layout: channels_last}
  - {name: rows past 8192 and threads past a full grid, input: 256x256x256, mode: leaky_relu, slope: 1.5, dtype: float64, layout: 65792x256x1, y_layout: offset, dy_layout: padded, dx_layout: padded}
  - {name: width 2 to 32 and threads past a full grid, input: 5592448x3, mode: gelu, dtype: float32, layout: offset, y_layout: channels_first, dy_layout: channels_first, dx_layout: channels_first}
  - {name: rows past 32 and threads past a full grid, input: 49x342400, mode: tanh, dtype: float64, layout: offset, y_layout: padded, dy_layout: "0x1", dx_layout: channels_first}
  - {name: width past 32 and threads past a full grid, input: 23x14887x49, mode: gelu_tanh, dtype: float64, layout: padded, y_layout: channels_last, dy_layout: channels_last, dx_layout: offset}
  - {name: width past 8192 and threads past a full grid, input: 3x107x52293, mode: leaky_relu, dtype: float16, layout: channels_last, y_layout: channels_first, dy_layout: channels_first, dx_layout: offset}

  # Pairs with what a kernel has to ask for.
  - {name: layout reversed and width past 1024, input: 1x1025, mode: gelu_tanh, dtype: float32, layout: reversed}
  - {name: layout reversed and y_layout channels_last, input: 16x16x49, mode: relu, dtype: float32, layout: reversed, y_layout: channels_last, dy_layout: channels_last, dx_layout: channels_last}
  - {name: layout reversed and rows past 128, input: 256x256, mode: silu, dtype: float32, layout: reversed}
  - {name: layout reversed and rows past 65536, input: 115x571x1, mode: relu, dtype: float64, layout: reversed, y_layout: channels_first, dy_layout: channels_first, dx_layout: channels_first}
  - {name: slope 1.5 and layout reversed, input: 1x65665, mode: leaky_relu, slope: 1.5, dtype: float32, layout: reversed}
  - {name: layout reversed and rows past 1024, input: 1089x64, mode: gelu, dtype: float32, layout: reversed, dy_layout: "0x1"}
  - {name: layout reversed and rows past 8192, input: 8320x9, mode: sigmoid, dtype: float16, layout: reversed, y_layout: padded, dy_layout: padded, dx_layout: padded}
  - {name: layout reversed and width past 8192, input: 3x8320, mode: tanh, dtype: bfloat16, layout: reversed, y_layout: offset, dy_layout: offset, dx_layout: offset}
  - {name: layout reversed and threads past a full grid, input: 49x342387, mode: leaky_relu, dtype: float32, layout: reversed}
