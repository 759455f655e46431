# A kernel may support only a slice of the op, so each hostile feature comes alone on a plain float32 case
# before it comes with others. A row is crossed with the axes that it does not set. `axes: 0x2` is 0 and 2.
version: 1
op: reduce
description: hostile cases, the small ones first, that meet every pair of features
axes:
  dtype: [float32, float16, bfloat16, float64]
  mode: [sum, mean, product, min, max, norm1, norm2, norm_inf]
cases:
  - {name: rows, input: 37x19, axes: 1}
  - {name: columns, input: 19x37, axes: 0}
  - {name: everything, input: 3x5x7}
  - {name: the middle, input: 5x7x9, axes: 1}
  - {name: both ends, input: 3x17x5, axes: 0x2}
  - {name: planes, input: 3x5x4x7, axes: 2x3}

  # Every other set of three dimensions, and sets of more.
  - {name: the first, input: 5x7x9, axes: 0, dtype: float32}
  - {name: the last, input: 5x7x9, axes: 2, dtype: float32}
  - {name: the first two, input: 3x5x17, axes: 0x1, dtype: float32}
  - {name: the last two, input: 17x3x5, axes: 1x2, dtype: float32}
  - {name: channels, input: 2x7x3x5, axes: 1, dtype: float32}
  - {name: all but channels, input: 2x9x3x5, axes: 0x2x3, dtype: float32}
  - {name: alternating, input: 3x4x5x3x2, axes: 1x3, dtype: float32}
  - {name: 8-D, input: 2x3x1x2x3x2x2x3, axes: 0x2x4x5x7, dtype: float32}
  - {name: equal sizes, input: 8x8x8, axes: 1, dtype: float32}

  # Tails of vectors, warps and blocks. With many rows, some row has its extremum in the tail.
  - {name: one element, input: 1, dtype: float32}
  - {name: rows of one, input: 33x1, axes: 1}
  - {name: rows of two, input: 33x2, axes: 1, dtype: float32}
  - {name: one row, input: 1x77, axes: 1, dtype: float32}
  - {name: a vector, input: 3, dtype: float32}
  - {name: rows of a warp, input: 16x32, axes: 1, dtype: float32}
  - {name: a warp and one, input: 65x33, axes: 1}
  - {name: three warps, input: 16x96, axes: 1, dtype: float32}
  - {name: a block less one, input: 16x255, axes: 1, dtype: float32}
  - {name: a block and one, input: 130x257, axes: 1, dtype: float32}
  - {name: columns of a block and one, input: 257x130, axes: 0, dtype: float32}
  - {name: rows of 1025, input: 130x1025, axes: 1, dtype: float32}
  - {name: a vector of 1025, input: 1025, dtype: float32}

  # Long enough to stall a narrow accumulator, to need several blocks, and to overflow a narrow index.
  - {name: rows of 5003, input: 4x5003, axes: 1}
  - {name: columns of 5003, input: 5003x3, axes: 0}
  - {name: past 16 bits, input: 100003}
  - {name: rows past 16 bits, input: 2x131075, axes: 1, dtype: float32}
  - {name: 65537 rows, input: 65537x2, axes: 1, dtype: float32}
  - {name: 65537 columns, input: 2x65537, axes: 0, dtype: float32}
  - {name: past a million, input: 1025x1025, dtype: float32}

  - {name: no rows, input: 0x5, axes: 1, dtype: float32}
  - {name: empty sums, input: 3x0, axes: 1, dtype: float32, mode: sum}
  - {name: empty means, input: 3x0, axes: 1, dtype: float32, mode: mean}
  - {name: empty products, input: 3x0, axes: 1, dtype: float32, mode: product}
  - {name: empty 1-norms, input: 0x3, axes: 0, dtype: float32, mode: norm1}
  - {name: empty 2-norms, input: 2x0x3, axes: 1x2, dtype: float32, mode: norm2}
  - {name: a sum of nothing, input: 0, dtype: float32, mode: sum}

  - {name: channels last by planes, input: 2x5x3x7, axes: 2x3, layout: channels_last, dtype: float32}
  - {name: channels last by channel, input: 2x5x3x7, axes: 1, layout: channels_last, dtype: float32}
  - {name: channels last by image, input: 9x5x3x7, axes: 1x2x3, layout: channels_last, dtype: float32}
  - {name: channels last in float16, input: 2x8x5x7, axes: 0x2x3, layout: channels_last, dtype: float16}
  - {name: gaps between rows, input: 9x37, axes: 1, layout: padded, dtype: float32}
  - {name: across gaps, input: 5x3x7, layout: padded, dtype: float32}
  - {name: not aligned, input: 8x64, axes: 1, layout: offset}
  - {name: transposed, input: 9x37, axes: 1, layout: 1x9, dtype: float32}
  - {name: every other element, input: 9x35, axes: 1, layout: 70x2, dtype: float32}
  - {name: broadcast rows, input: 5x35, axes: 1, layout: 0x1, dtype: float32}
  - {name: broadcast along the rows, input: 5x35, axes: 1, layout: 1x0, dtype: float32}
  - {name: y in another order, input: 2x3x5x7, axes: 2, y_layout: channels_last, dtype: float32}
  - {name: gaps in y, input: 5x7x9, axes: 1, y_layout: padded, dtype: float32}

  - {name: min with no indices, input: 65x33, axes: 1, mode: min, with_indices: false}
  - {name: max with no indices, input: 65x33, axes: 1, mode: max, with_indices: false}
  - {name: norm_inf with no indices, input: 65x33, axes: 1, mode: norm_inf, with_indices: false}
  - {name: columns with no indices, input: 33x65, axes: 0, mode: max, with_indices: false}
  - {name: many minima with no indices, input: 130x257, axes: 1, mode: min, with_indices: false, dtype: float32}
  - {name: many maxima with no indices, input: 130x257, axes: 1, mode: max, with_indices: false, dtype: float32}
  - {name: a long max with no indices, input: 100003, mode: max, with_indices: false}
  - {name: 32-bit indices of min, input: 37x19, axes: 1, mode: min, index_type: int32}
  - {name: 32-bit indices of max, input: 3x17x5, axes: 0x2, mode: max, index_type: int32}
  - {name: reversed, input: 6x37, axes: 1, layout: reversed}

  # Three features at once: sizes with tails, in each type and form.
  - {name: two long rows, input: 2x65603, axes: 1}
  - {name: two long rows, input: 2x65603, axes: 1, layout: offset}
  - {name: two long rows, input: 2x65603, axes: 1, layout: padded}
  - {name: odd sizes, input: 195x49, axes: 0}
  - {name: odd sizes, input: 195x49, axes: 1}
  - {name: many dimensions, input: 2x3x2x3x2x3x5, axes: 1x4x5, layout: padded}
  - {name: three long columns, input: 65603x3, axes: 0}

  # Each row is named for the hardest of the pairs of features that it meets: see `audit --coverage`.
  - {name: outer past 128 and length past 32, input: 129x33x3, axes: 1, mode: product, dtype: float32, y_layout: offset}
  - {name: with_indices false and outer 2 to 32, input: 4x1089x3, axes: 1, mode: min, with_indices: false, dtype: float32}
  - {name: index_type int32 and outer past 8192, input: 8193x3, axes: 1, mode: min, index_type: int32, dtype: float32, y_layout: padded}
  - {name: outer past 128 and inner past 32, input: 129x3x64, axes: 1, mode: sum, dtype: float32}
  - {name: outer 2 to 32 and length past 8192, input: 3x8320, axes: 1, mode: norm2, dtype: float32}
  - {name: mode min and inner past 8192, input: 1x3x8320, axes: 1, mode: min, dtype: float32, y_layout: offset}
  - {name: length past 128 and inner 2 to 32, input: 33x195x4, axes: 1, mode: sum, dtype: float32}
  - {name: y_layout channels_last and inner 1, input: 30x33x33, axes: 1x2, mode: sum, dtype: float32, y_layout: channels_last}
  - {name: index_type int32 and length past 1024, input: 30x1089, axes: 1, mode: min, index_type: int32, dtype: float32}
  - {name: index_type int32 and inner past 32, input: 4x129x64, axes: 1, mode: min, index_type: int32, dtype: float32}
  - {name: y_layout channels_first and inner past 8192, input: 1x4x8257, axes: 1, mode: max, dtype: float32, layout: channels_last, y_layout: channels_first}
  - {name: mode norm_inf and length past 8192, input: 1x8257x4, axes: 1, mode: norm_inf, index_type: int32, dtype: float32, layout: padded, y_layout: channels_first}
  - {name: outer past 32 and inner past 128, input: 49x3x256, axes: 1, mode: sum, dtype: float32, y_layout: channels_last}
  - {name: length past 128 and inner past 32, input: 9x129x33, axes: 1, mode: sum, dtype: float32, layout: channels_last, y_layout: channels_first}
  - {name: outer past 32 and inner past 32, input: 33x30x49, axes: 1, mode: sum, dtype: float32}
  - {name: length past 32 and inner past 128, input: 4x64x195, axes: 1, mode: sum, dtype: float32}
  - {name: mode norm_inf and inner past 1024, input: 1x49x1089, axes: 1, mode: norm_inf, index_type: int32, dtype: float32}
  - {name: y_layout padded and length past 65536, input: 1x65601, axes: 1, mode: sum, dtype: float32, y_layout: padded}
  - {name: length past 1024 and inner past 32, input: 1x1152x64, axes: 1, mode: sum, dtype: float32, y_layout: channels_last}
  - {name: outer past 32 and length past 1024, input: 64x1152, axes: 1, mode: sum, dtype: float32, layout: offset, y_layout: padded}
  - {name: outer past 1024 and length past 32, input: 1152x64, axes: 1, mode: min, index_type: int32, dtype: float32, y_layout: padded}
  - {name: mode norm1 and outer past 8192, input: 8257x9, axes: 1, mode: norm1, dtype: float32}
  - {name: mode norm1 and inner past 8192, input: 1x9x8320, axes: 1, mode: norm1, dtype: float32}
  - {name: outer past 8192 and inner 2 to 32, input: 8320x3x3, axes: 1, mode: norm2, dtype: float32, layout: 12x3x1, y_layout: channels_last}
  - {name: outer past 128 and inner past 128, input: 195x3x129, axes: 1, mode: sum, dtype: float32, layout: 516x129x1, y_layout: padded}
  - {name: outer past 1024 and inner past 32, input: 1152x3x33, axes: 1, mode: norm1, dtype: float32, y_layout: padded}
  - {name: length past 32 and inner past 1024, input: 4x33x1025, axes: 1, mode: product, dtype: float32, y_layout: channels_last}
  - {name: length past 1024 and inner past 128, input: 32x1x36x129, axes: "0x2", mode: sum, dtype: float32, layout: padded, y_layout: channels_first}
  - {name: outer past 1024 and length past 128, input: 1152x129, axes: 1, mode: mean, dtype: float32, layout: padded, y_layout: offset}
  - {name: layout channels_last and outer past 65536, input: 65664x1x3, axes: 1x2, mode: sum, dtype: float32, layout: channels_last}
  - {name: y_layout padded and inner past 65536, input: 1x3x65664, axes: 1, mode: norm1, dtype: float32, y_layout: padded}
  - {name: length past 8192 and inner past 32, input: 1x8193x33, axes: 1, mode: norm1, dtype: float32, layout: channels_last, y_layout: offset}
  - {name: outer past 32 and length past 8192, input: 33x8257, axes: 1, mode: mean, dtype: float16, layout: padded, y_layout: channels_first}
  - {name: length past 32 and inner past 8192, input: 7x1x7x8320, axes: "0x2", mode: product, dtype: float32, y_layout: channels_last}
  - {name: outer past 128 and inner past 1024, input: 256x4x1152, axes: 1, mode: sum, dtype: float16, layout: offset}
  - {name: outer past 1024 and inner past 128, input: 1089x9x129, axes: 1, mode: norm_inf, index_type: int32, dtype: float32, layout: 1290x129x1, y_layout: offset}
  - {name: outer past 32 and inner past 8192, input: 64x3x8257, axes: 1, mode: norm_inf, index_type: int32, dtype: float64, layout: channels_last, y_layout: offset}
  - {name: index_type int32 and y_layout channels_last, input: 9x195x4, axes: 1, mode: min, index_type: int32, y_layout: channels_last, dtype: float32}
  - {name: with_indices false and y_layout channels_first, input: 4x4x1152, axes: 1, mode: min, with_indices: false, layout: channels_last, y_layout: channels_first, dtype: float32}

  # Two large sizes, with the other features plain.
  - {name: length past 65536 and inner 2 to 32, input: 1x65601x3, axes: 1, mode: sum, dtype: float32}
  - {name: outer 2 to 32 and inner past 65536, input: 3x3x65601, axes: 1, mode: sum, dtype: float32}
  - {name: outer 2 to 32 and inner past 65536, input: 3x3x65601, axes: 1, mode: max, dtype: bfloat16}
  - {name: outer past 65536 and inner 2 to 32, input: 65601x4x4, axes: 1, mode: sum, dtype: float32}
  - {name: outer past 65536 and inner 2 to 32, input: 65601x4x4, axes: 1, mode: max, dtype: bfloat16}
  - {name: outer 2 to 32 and length past 65536, input: 4x65664x4, axes: 1, mode: max, dtype: bfloat16}
  - {name: outer past 1024 and length past 1024, input: 1025x1025, axes: 1, mode: sum, dtype: float32}
  - {name: outer past 1024 and length past 1024, input: 1025x1025, axes: 1, mode: max, dtype: bfloat16}
  - {name: outer past 128 and length past 8192, input: 129x8193, axes: 1, mode: sum, dtype: float32}
  - {name: outer past 8192 and length past 128, input: 8193x129, axes: 1, mode: sum, dtype: float32}
  - {name: length past 128 and inner past 8192, input: 1x129x8193, axes: 1, mode: sum, dtype: float32}
  - {name: outer past 128 and length past 8192, input: 129x8193, axes: 1, mode: max, dtype: bfloat16}
  - {name: outer past 8192 and length past 128, input: 8193x129, axes: 1, mode: max, dtype: bfloat16}
  - {name: length past 128 and inner past 8192, input: 1x129x8193, axes: 1, mode: max, dtype: bfloat16}
  - {name: length past 8192 and inner past 128, input: 1x8257x129, axes: 1, mode: sum, dtype: float32}
  - {name: length past 8192 and inner past 128, input: 1x8257x129, axes: 1, mode: max, dtype: bfloat16}
  - {name: length past 1024 and inner past 1024, input: 1x1025x1089, axes: 1, mode: sum, dtype: float32}
  - {name: length past 1024 and inner past 1024, input: 1x1025x1089, axes: 1, mode: max, dtype: bfloat16}

  # Pairs that need millions of elements.
  - {name: a full grid and more, input: 4099x4095, mode: sum, dtype: float32}
  - {name: outer past 32 and length past 65536, input: 33x197x333, axes: 1x2, mode: min, index_type: int32, dtype: float32, layout: offset, y_layout: channels_first}
  - {name: outer past 65536 and length past 32, input: 65664x33, axes: 1, mode: max, index_type: int32, dtype: float32, y_layout: offset}
  - {name: length past 32 and inner past 65536, input: 1x33x65664, axes: 1, mode: min, index_type: int32, dtype: float32, layout: padded}
  - {name: length past 65536 and inner past 32, input: 1x65664x33, axes: 1, mode: sum, dtype: bfloat16, layout: 2166945x33x1, y_layout: channels_last}
  - {name: outer past 8192 and inner past 128, input: 8193x1x3x129, axes: 1x2, mode: min, with_indices: false, dtype: float64, layout: offset, y_layout: padded}
  - {name: outer past 128 and inner past 8192, input: 129x3x8320, axes: 1, mode: mean, dtype: float64, layout: padded, y_layout: channels_last}
  - {name: outer past 1024 and inner past 1024, input: 1089x3x1025, axes: 1, mode: norm2, dtype: float16, layout: channels_last, y_layout: channels_first}
  - {name: outer past 32 and inner past 65536, input: 1x33x3x65601, axes: "0x2", mode: sum, dtype: float32, layout: 6691302x196803x65601x1, y_layout: offset}
  - {name: outer past 65536 and inner past 32, input: 65665x1x3x33, axes: 1x2, mode: mean, dtype: float32, layout: offset, y_layout: channels_first}
  - {name: length past 128 and inner past 65536, input: 1x3x43x65601, axes: 1x2, mode: min, with_indices: false, dtype: float16, layout: offset, y_layout: channels_last}
  - {name: outer past 65536 and length past 128, input: 3x65601x43, axes: "0x2", mode: min, with_indices: false, dtype: float64, layout: 2820886x43x1, y_layout: padded}
  - {name: length past 65536 and inner past 128, input: 228x1x288x129, axes: "0x2", mode: sum, dtype: bfloat16, layout: channels_last, y_layout: channels_first}
  - {name: outer past 128 and length past 65536, input: 129x228x288, axes: 1x2, mode: min, with_indices: false, dtype: bfloat16, layout: padded, y_layout: offset}
  - {name: length past 8192 and inner past 1024, input: 1x80x104x1089, axes: 1x2, mode: min, with_indices: false, dtype: float64, layout: 9173736x113256x1089x1, y_layout: padded}
  - {name: outer past 8192 and length past 1024, input: 8320x33x33, axes: 1x2, mode: norm_inf, with_indices: false, dtype: float16, layout: channels_last, y_layout: padded}
  - {name: length past 128 and threads past a full grid, input: 49x16x16x1345, axes: 1x2, mode: norm1, dtype: float16, layout: padded, y_layout: channels_first}
  - {name: outer past 8192 and inner past 1024, input: 1x8257x2x1025, axes: "0x2", mode: mean, dtype: float64, layout: 16928900x2050x1025x1, y_layout: offset}
  - {name: outer past 128 and inner past 65536, input: 1x129x2x65664, axes: "0x2", mode: norm_inf, index_type: int32, dtype: float64, layout: channels_last, y_layout: channels_first}
  - {name: outer past 65536 and inner past 128, input: 65664x2x129, axes: 1, mode: min, dtype: float16, layout: padded, y_layout: channels_last}
  - {name: inner past 32 and threads past a full grid, input: 3x8320x11x64, axes: "0x2", mode: product, dtype: float32, layout: padded, y_layout: channels_first}
  - {name: length past 8192 and threads past a full grid, input: 23x1089x359x2, axes: "0x2", mode: product, dtype: float64, layout: offset, y_layout: channels_last}
  - {name: length past 1024 and threads past a full grid, input: 2x33x33x8320, axes: 1x2, mode: norm2, dtype: float16, layout: 9335040x274560x8320x1, y_layout: offset}
  - {name: outer past 1024 and inner past 8192, input: 1152x1x2x8320, axes: 1x2, mode: max, with_indices: false, dtype: bfloat16, layout: offset, y_layout: padded}

  # Pairs with what a kernel has to ask for.
  - {name: layout reversed and inner past 32, input: 3x9x64, axes: 1, mode: sum, dtype: float32, layout: reversed}
  - {name: layout reversed and length past 1024, input: 1x1025x9, axes: 1, mode: sum, dtype: float32, layout: reversed}
  - {name: layout reversed and inner past 1024, input: 1x30x1025, axes: 1, mode: sum, dtype: float32, layout: reversed}
  - {name: layout reversed and outer past 8192, input: 8257x4, axes: 1, mode: sum, dtype: float32, layout: reversed, y_layout: offset}
  - {name: layout reversed and inner past 128, input: 1x256x195, axes: 1, mode: sum, dtype: float32, layout: reversed}
  - {name: layout reversed and outer past 1024, input: 1089x64, axes: 1, mode: sum, dtype: float32, layout: reversed}
  - {name: layout reversed and length past 65536, input: 1x65665, axes: 1, mode: sum, dtype: float32, layout: reversed, y_layout: padded}
  - {name: with_indices false and layout reversed, input: 256x3x64, axes: 1, mode: min, with_indices: false, dtype: float32, layout: reversed}
  - {name: layout reversed and length past 8192, input: 9x8257, axes: 1, mode: sum, dtype: float32, layout: reversed}
  - {name: layout reversed and outer past 128, input: 195x129x3, axes: 1, mode: sum, dtype: float32, layout: reversed}
  - {name: index_type int32 and layout reversed, input: 64x1025, axes: 1, mode: min, index_type: int32, dtype: float32, layout: reversed}
  - {name: layout reversed and inner past 8192, input: 3x3x8320, axes: 1, mode: sum, dtype: float32, layout: reversed}
  - {name: layout reversed and outer past 65536, input: 1x65665x3, axes: "0x2", mode: sum, dtype: float32, layout: reversed, y_layout: channels_last}
  - {name: layout reversed and threads past a full grid, input: 64x2x2x65601, axes: 1x2, mode: sum, dtype: float32, layout: reversed, y_layout: channels_first}
