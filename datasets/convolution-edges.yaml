# Hostile convolutions. `kernsweep audit convolution-edges --all` shows which faults they catch.
#
# A kernel may support only a slice of the op, so each hostile feature comes alone on a plain 2-D case before
# it comes with others. A row is crossed with the axes that it does not set. Cheap, telling rows come first.
version: 1
op: convolution
description: hostile cases, the small ones first, that meet every pair of features
x-plain: &plain {dtype: float32, layout: channels_first}
axes:
  dtype: [float32, float16]
  layout: [channels_first, channels_last]
cases:
  # Everyday windows, on sizes that are odd and all different.
  - {name: size-keeping, input: 2x3x7x9, filters: 5, window: 3, pad: 1}
  - {name: strided and padded, input: 2x3x7x10, filters: 4, window: 3, stride: 2, pad: 1}
  - {name: nothing square, input: 2x3x9x11, filters: 5, window: 3x4, stride: 2x3, pad: 1x2}
  - {name: dense, input: 2x3x5x7, filters: 4, window: 3}
  - {name: pointwise, input: 2x5x4x7, filters: 3, window: 1}
  - {name: pointwise with a stride, input: 2x5x5x8, filters: 3, window: 1, stride: 2}
  - {name: depthwise, input: 2x5x7x9, groups: 5, window: 3, pad: 1}
  - {name: two groups, input: 2x6x6x7, filters: 4, groups: 2, window: 3, pad: 1}
  - {name: dilated, input: 2x3x9x11, filters: 4, window: 3, dilation: 2, pad: 2}
  - {name: as many filters as channels, input: 2x8x8x8, window: 3, pad: 1}
  - {name: even window with padding, input: 1x2x4x5, filters: 3, window: 2, pad: 1, dtype: float32}
  - {name: tiling with a remainder, input: 2x3x7x9, filters: 4, window: 2, stride: 2, dtype: float32}
  - {name: strided with a remainder, input: 3x2x8x12, filters: 3, window: 3, stride: 2, dtype: float32}
  - {name: patches, input: 2x3x8x12, filters: 5, window: 4, stride: 4, dtype: float32}
  - {name: 4x4 stride 2, input: 2x3x10x13, filters: 2, window: 4, stride: 2, pad: 1, dtype: float32}
  - {name: size-keeping 5x5, input: 2x3x7x8, filters: 2, window: 5, pad: 2, dtype: float32}
  - {name: stem, input: 2x3x15x18, filters: 8, window: 7, stride: 2, pad: 3}
  - {name: 11x11 stride 4, input: 1x3x23x27, filters: 2, window: 11, stride: 4, pad: 2, <<: *plain}
  - {name: gaps between windows, input: 2x3x9x11, filters: 2, window: 2, stride: 3, dtype: float32}
  - {name: gaps and padding, input: 2x3x11x14, filters: 2, window: 3, stride: 5, pad: 1, <<: *plain}
  - {name: whole input, input: 3x5x4x6, filters: 7, window: 4x6, dtype: float32}

  # One thing differs between the axes.
  - {name: wide window, input: 2x3x8x8, filters: 2, window: 1x3, dtype: float32}
  - {name: tall window, input: 2x3x8x8, filters: 2, window: 3x1, <<: *plain}
  - {name: 1x7, input: 2x3x9x9, filters: 2, window: 1x7, pad: 0x3, <<: *plain}
  - {name: stride across only, input: 2x3x9x9, filters: 2, window: 3, stride: 1x2, dtype: float32}
  - {name: stride down only, input: 2x3x9x9, filters: 2, window: 3, stride: 3x1, <<: *plain}
  - {name: padding across only, input: 2x3x7x7, filters: 2, window: 3, pad: 0x1, dtype: float32}
  - {name: padding down only, input: 2x3x6x6, filters: 2, window: 3, pad: 1x0, <<: *plain}
  - {name: dilation across only, input: 2x3x9x9, filters: 2, window: 3, dilation: 1x2, dtype: float32}
  - {name: dilation down only, input: 2x3x9x9, filters: 2, window: 2, dilation: 3x1, <<: *plain}

  # Dilation.
  - {name: dilated with no padding, input: 2x3x8x9, filters: 2, window: 3, dilation: 2, <<: *plain}
  - {name: dilation equal to the stride, input: 2x3x11x12, filters: 2, window: 3, stride: 2, dilation: 2, pad: 2, dtype: float32}
  - {name: dilation 3 and stride 2, input: 2x3x12x15, filters: 2, window: 3, stride: 2, dilation: 3, pad: 1, dtype: float32}
  - {name: dilation 4 and stride 6, input: 1x2x21x23, filters: 3, window: 3, stride: 6, dilation: 4, pad: 3, <<: *plain}
  - {name: dilation past the input, input: 2x3x5x6, filters: 2, window: 3, dilation: 6, pad: 6, <<: *plain}
  - {name: one dilated tap, input: 2x3x5x6, filters: 2, window: 1, dilation: 3, <<: *plain}

  # Padding.
  - {name: full padding, input: 2x3x5x6, filters: 2, window: 3, pad: 2, dtype: float32}
  - {name: windows of padding alone, input: 2x3x4x5, filters: 2, window: 2, pad: 3, dtype: float32}
  - {name: pointwise with padding, input: 2x4x4x5, filters: 3, window: 1, pad: 1, dtype: float32}
  - {name: pointwise and padded to its own size, input: 2x4x3x3, filters: 3, window: 1, stride: 2, pad: 1, <<: *plain}
  - {name: trailing pad only, input: 2x3x8x10, filters: 4, window: 3, stride: 2, pad_end: 1}
  - {name: leading pad only, input: 2x3x6x7, filters: 2, window: 3, pad: 2, pad_end: 0, dtype: float32}
  - {name: four different pads, input: 2x3x6x7, filters: 2, window: 4, pad: 1x3, pad_end: 2x0, dtype: float32}
  - {name: cropped, input: 2x3x8x9, filters: 2, window: 3, pad: 1, pad_end: -2, dtype: float32}
  - {name: same with an even window, input: 2x3x6x7, filters: 2, window: 4, pad_mode: same, dtype: float32}
  - {name: same with a stride, input: 2x3x8x9, filters: 2, window: 3, stride: 2, pad_mode: same, <<: *plain}
  - {name: same with dilation, input: 2x3x5x8, filters: 2, window: 2, dilation: 3, pad_mode: same, <<: *plain}
  - {name: same_lower, input: 2x3x6x8, filters: 2, window: 3, stride: 2, pad_mode: same_lower, <<: *plain}
  - {name: valid, input: 2x3x8x9, filters: 2, window: 3, stride: 2, pad_mode: valid, <<: *plain}

  # Groups.
  - {name: groups with no padding, input: 2x4x5x6, filters: 6, groups: 2, window: 3, <<: *plain}
  - {name: three groups, input: 2x6x5x7, filters: 15, groups: 3, window: 3, stride: 2, pad: 1, dtype: float32}
  - {name: pointwise groups, input: 2x4x4x5, groups: 2, window: 1}
  - {name: groups of four, input: 2x32x6x6, groups: 8, window: 3, pad: 1}
  - {name: wide groups, input: 1x40x5x6, filters: 72, groups: 2, window: 3, pad: 1, dtype: float32}
  - {name: one filter a group, input: 2x9x5x6, filters: 3, groups: 3, window: 3, dtype: float32}
  - {name: depthwise with a multiplier, input: 2x3x6x7, filters: 6, groups: 3, window: 3, pad: 1}
  - {name: depthwise and strided, input: 2x8x9x12, groups: 8, window: 3, stride: 2, pad: 1}
  - {name: depthwise and dilated, input: 2x4x9x10, groups: 4, window: 3, dilation: 2, pad: 2, dtype: float32}
  - {name: depthwise 5x5, input: 2x16x7x7, groups: 16, window: 5, pad: 2}
  - {name: depthwise 7x7, input: 1x33x8x9, groups: 33, window: 7, pad: 3, dtype: float32}
  - {name: depthwise and pointwise, input: 2x5x4x5, groups: 5, window: 1, <<: *plain}
  - {name: everything at once, input: 3x6x11x13, filters: 9, groups: 3, window: 2x3, stride: 3x2, dilation: 2x3, pad: 1x2, pad_end: 3x0}

  # Sizes of one and of none, and windows that outgrow the input.
  - {name: one element, input: 1x1x1x1, window: 1}
  - {name: one element in padding, input: 2x3x1x1, filters: 4, window: 3, pad: 1, dtype: float32}
  - {name: one plane, input: 1x1x6x7, window: 3, pad: 1, dtype: float32}
  - {name: one channel, input: 3x1x5x6, filters: 4, window: 3, dtype: float32}
  - {name: one filter, input: 3x4x5x6, filters: 1, window: 3, dtype: float32}
  - {name: one row, input: 2x3x1x9, filters: 2, window: 3, pad: 1, <<: *plain}
  - {name: one column, input: 2x3x16x1, filters: 2, window: 3, stride: 2, pad: 1, dtype: float32}
  - {name: window past the input, input: 2x3x2x3, filters: 2, window: 5, pad: 2, <<: *plain}
  - {name: stride past the input, input: 2x3x4x5, filters: 2, window: 2, stride: 7, <<: *plain}
  - {name: no images, input: 0x3x5x6, filters: 2, window: 3, <<: *plain}
  - {name: no channels, input: 2x0x5x6, filters: 2, window: 3, <<: *plain}
  - {name: no filters, input: 2x3x5x6, filters: 0, window: 3, <<: *plain}
  - {name: no windows, input: 2x3x2x6, filters: 2, window: 3, <<: *plain}
  - {name: nothing but padding, input: 2x3x0x4, filters: 2, window: 1, pad: 1, <<: *plain}

  # 1-D and 3-D.
  - {name: 1-D, input: 2x3x17, filters: 4, window: 3, pad: 1}
  - {name: 1-D strided, input: 2x3x20, filters: 4, window: 5, stride: 3, pad: 2, dtype: float32}
  - {name: 1-D dilated, input: 2x3x19, filters: 2, window: 3, dilation: 4, pad: 4, <<: *plain}
  - {name: 1-D causal, input: 2x6x15, groups: 6, window: 4, pad: 3, pad_end: 0}
  - {name: 1-D groups, input: 2x4x11, filters: 6, groups: 2, window: 2, <<: *plain}
  - {name: 1-D long window, input: 1x2x150, filters: 3, window: 67, pad: 5, <<: *plain}
  - {name: 3-D, input: 2x3x4x5x6, filters: 4, window: 3, pad: 1}
  - {name: 3-D with nothing cubic, input: 2x2x7x8x9, filters: 3, window: 2x3x4, stride: 3x1x2, pad: 1x0x2, dtype: float32}
  - {name: 3-D strided, input: 1x3x5x6x7, filters: 2, window: 3, stride: 2, pad: 1, <<: *plain}
  - {name: 3-D dilated, input: 1x2x8x6x7, filters: 3, window: 2, dilation: 3x1x2, <<: *plain}
  - {name: 3-D trailing pads, input: 1x2x4x5x6, filters: 3, window: 2, pad_end: 1x0x2, <<: *plain}
  - {name: 3-D in depth only, input: 2x3x5x3x4, filters: 2, window: 3x1x1, pad: 1x0x0, <<: *plain}
  - {name: 3-D depthwise, input: 2x4x4x5x3, groups: 4, window: 3, pad: 1, dtype: float32}
  - {name: 3-D groups, input: 1x4x3x4x5, filters: 6, groups: 2, window: 2, <<: *plain}

  # The other types.
  - {name: bfloat16, input: 2x3x7x9, filters: 5, window: 3, pad: 1, dtype: bfloat16}
  - {name: bfloat16 strided, input: 2x16x8x8, filters: 8, window: 3, stride: 2, pad: 1, dtype: bfloat16}
  - {name: bfloat16 pointwise, input: 2x72x5x5, filters: 24, window: 1, dtype: bfloat16}
  - {name: bfloat16 depthwise, input: 2x8x7x9, groups: 8, window: 3, pad: 1, dtype: bfloat16}
  - {name: bfloat16 1-D, input: 2x4x19, filters: 3, window: 3, dilation: 2, dtype: bfloat16}
  - {name: bfloat16 3-D, input: 1x4x4x5x6, groups: 2, window: 3, pad: 1, dtype: bfloat16}
  - {name: float64, input: 2x3x7x9, filters: 5, window: 3, stride: 2, pad: 1, dtype: float64}
  - {name: float64 groups, input: 2x6x8x7, filters: 4, groups: 2, window: 2x3, dilation: 2, dtype: float64}
  - {name: float64 wide, input: 1x20x5x6, filters: 18, window: 3, pad: 1, dtype: float64}

  # Memory.
  - {name: gaps between rows, input: 2x3x6x7, filters: 4, window: 3, pad: 1, layout: padded}
  - {name: pointwise with gaps between rows, input: 2x8x4x8, window: 1, layout: padded, dtype: float32}
  - {name: unaligned, input: 2x8x8x8, window: 3, pad: 1, layout: offset}
  - {name: x alone channels last, input: 2x3x6x7, filters: 4, layout: channels_last, weight_layout: channels_first, y_layout: channels_first, dy_layout: channels_first, dx_layout: channels_first, dtype: float32}
  - {name: weights alone channels last, input: 2x3x6x7, filters: 4, weight_layout: channels_last, <<: *plain}
  - {name: weights alone channels first, input: 2x3x6x7, filters: 4, layout: channels_last, weight_layout: channels_first, dtype: float32}
  - {name: y alone channels last, input: 2x3x6x7, filters: 4, y_layout: channels_last, <<: *plain}
  - {name: dy alone channels last, input: 2x3x6x7, filters: 4, dy_layout: channels_last, <<: *plain}
  - {name: dx alone channels last, input: 2x3x6x7, filters: 4, dx_layout: channels_last, <<: *plain}
  - {name: dy of a sum, input: 2x3x6x7, filters: 4, dy_layout: 0x0x0x0, dtype: float32}
  - {name: one image broadcast, input: 3x2x5x6, filters: 3, layout: 0x30x6x1, dtype: float32}
  - {name: a slice of the channels, input: 2x3x5x6, filters: 4, layout: 150x30x6x1, dtype: float32}
  - {name: transposed planes, input: 2x3x5x6, filters: 4, layout: 90x30x1x5, dtype: float32}

  # Whole tiles, and one more or fewer: the tails of vectors, warps and matrix tiles.
  - {name: whole tiles, input: 2x32x8x8, filters: 64, window: 3, pad: 1}
  - {name: whole pointwise tiles, input: 2x64x8x8, filters: 128, window: 1}
  - {name: whole strided tiles, input: 2x16x16x16, filters: 32, window: 3, stride: 2, pad: 1}
  - {name: 17 channels, input: 2x17x5x6, filters: 7, window: 3, pad: 1}
  - {name: 33 channels and 31 filters, input: 1x33x5x7, filters: 31, window: 3, pad: 1, dtype: float32}
  - {name: 48 channels and 40 filters, input: 1x48x6x6, filters: 40, window: 3}
  - {name: 65 filters, input: 2x4x5x6, filters: 65, window: 3, dtype: float32}
  - {name: 130 channels and 129 filters, input: 1x130x3x5, filters: 129, window: 1}
  - {name: 260 filters, input: 1x3x4x5, filters: 260, window: 3, pad: 1, <<: *plain}
  - {name: 33 images, input: 33x2x4x5, filters: 3, window: 3, pad: 1, dtype: float32}
  - {name: several tiles of a plane, input: 1x2x35x67, filters: 3, window: 3, pad: 1, dtype: float32}
  - {name: several strided tiles of a plane, input: 1x2x67x37, filters: 2, window: 3, stride: 2, pad: 1, <<: *plain}
  - {name: several tiles of a depthwise plane, input: 1x3x34x37, groups: 3, window: 3, pad: 1, <<: *plain}
  - {name: a row past a block, input: 1x2x3x1031, filters: 2, window: 3, pad: 1, <<: *plain}
  - {name: 17x17, input: 1x2x18x19, filters: 2, window: 17, pad: 3, <<: *plain}

  # Long sums, in each step.
  - {name: many channels, input: 1x515x4x4, filters: 3, window: 3, pad: 1}
  - {name: many pointwise channels, input: 1x2051x2x3, filters: 2, window: 1, layout: channels_first}
  - {name: many filters, input: 1x2x3x4, filters: 1030, window: 3, pad: 1, layout: channels_first}
  - {name: many windows, input: 5x2x41x43, filters: 2, window: 3, pad: 1, layout: channels_first}
  - {name: many channels in bfloat16, input: 1x515x3x3, filters: 2, window: 3, pad: 1, dtype: bfloat16, layout: channels_first}

  # Past 65535, the limit of a grid's second and third dimensions and of 16-bit counters.
  - {name: 65537 images, input: 65537x1x1x2, filters: 1, window: 1, <<: *plain}
  - {name: 65537 groups, input: 1x65537x1x1, groups: 65537, window: 1, <<: *plain}
  - {name: a plane past 65536, input: 1x1x257x259, filters: 1, window: 2, <<: *plain}

  # From a public report, and with a bias.
  - {name: one channel and weights in another order, input: 2x1x7x9, filters: 5, window: 3, weight_layout: channels_last, layout: channels_first}
  - {name: a bias, input: 2x6x7x5, filters: 10, groups: 2, pad: 1, bias: true}

  # Three features at once: sizes with tails, in each type and form.
  - {name: odd sizes, input: 2x49x35, filters: 35, window: 3, pad: 1, dtype: float32}
  - {name: odd sizes, input: 2x49x35, filters: 35, window: 3, pad: 1, dtype: float16}
  - {name: odd sizes, input: 2x49x35, filters: 35, window: 3, pad: 1, dtype: bfloat16}
  - {name: odd sizes, input: 2x49x5x7, filters: 35, window: 3, pad: 1, dtype: float32}
  - {name: odd sizes, input: 2x49x5x7, filters: 35, window: 3, pad: 1, dtype: float16}
  - {name: odd sizes, input: 2x49x5x7, filters: 35, window: 3, pad: 1, dtype: bfloat16}
  - {name: odd sizes, input: 2x49x3x3x5, filters: 35, window: 3, pad: 1, dtype: float32}
  - {name: odd sizes, input: 2x49x3x3x5, filters: 35, window: 3, pad: 1, dtype: float16}
  - {name: odd sizes, input: 2x49x3x3x5, filters: 35, window: 3, pad: 1, dtype: bfloat16}
  - {name: odd sizes in groups, input: 3x147x7x7, filters: 98, groups: 49, window: 3, pad: 1}
  - {name: long weight gradients in groups, input: 3x4x147x149, filters: 4, groups: 2, window: 1}
  - {name: a bias with a multiplier, input: 2x3x7x5, filters: 6, groups: 3, pad: 1, bias: true}

  # Each row is named for the hardest of the pairs of features that it meets: see `audit --coverage`.
  - {name: plane past 128 and taps past 32, input: 1x1x16x16, filters: 3, window: 8x8, pad_mode: same, dtype: float32, layout: channels_first}
  - {name: dy_layout channels_first and channels past 32, input: 1x196x2x2, filters: 4, groups: 4, window: 1x1, dtype: float32, layout: channels_last, dy_layout: channels_first}
  - {name: weight_layout channels_last and y_layout channels_first, input: 4x49x2x2, groups: 49, window: 1x1, dtype: float32, layout: padded, weight_layout: channels_last, y_layout: channels_first}
  - {name: y_layout channels_first and taps with no tail, input: 3x3x10x18, window: 8x8, dtype: float32, layout: channels_last, y_layout: channels_first}
  - {name: groups 2 to 32 and filters past 128, input: 4x12x1x1, filters: 516, groups: 4, window: 1x1, dtype: float32, layout: channels_first}
  - {name: batch 2 to 32 and groups past 32, input: 3x256x1x3, filters: 192, groups: 64, window: 1x1, dtype: float32, layout: channels_first}
  - {name: weight_layout channels_first and filters past 128, input: 9x4x1x3, filters: 195, window: 1x3, dtype: float32, layout: channels_last, weight_layout: channels_first}
  - {name: batch with a long tail and groups with a long tail, input: 49x49x1x1, groups: 49, window: 1x1, dtype: float32, layout: channels_first}
  - {name: groups with a long tail and channels with a long tail, input: 1x2401x1x1, filters: 49, groups: 49, window: 1x1, dtype: float32, layout: channels_first}
  - {name: groups with a long tail and filters with a long tail, input: 1x49x1x1, filters: 2401, groups: 49, window: 1x1, dtype: float32, layout: channels_first}
  - {name: groups with no tail and taps with a tail of one, input: 1x64x3x13, groups: 64, window: 3x11, dtype: float32, layout: channels_first}
  - {name: channels with a tail of one and taps with no tail, input: 1x33x8x10, filters: 1, window: 8x8, dtype: float32, layout: channels_first}
  - {name: y_layout channels_first and filters past 1024, input: 1x1x1x3, filters: 1025, window: 1x1, dtype: float32, layout: channels_last, y_layout: channels_first, dy_layout: channels_first}
  - {name: filters with no tail and taps with a long tail, input: 3x1x8x8, filters: 64, window: 7x7, dtype: float32, layout: channels_first}
  - {name: groups with a long tail and taps with a long tail, input: 1x49x8x8, groups: 49, window: 7x7, dtype: float32, layout: channels_first}
  - {name: channels with a long tail and taps with no tail, input: 1x49x8x8, filters: 1, window: 8x8, dtype: float32, layout: channels_first}
  - {name: channels with no tail and taps with a long tail, input: 1x64x7x7, filters: 1, window: 7x7, dtype: float32, layout: channels_first}
  - {name: groups with a long tail and channels with no tail, input: 1x3136x1x1, filters: 49, groups: 49, window: 1x1, dtype: float32, layout: channels_first}
  - {name: groups with a long tail and filters with no tail, input: 1x49x1x1, filters: 3136, groups: 49, window: 1x1, dtype: float32, layout: channels_first}
  - {name: groups with no tail and channels with a long tail, input: 1x3136x1x1, filters: 64, groups: 64, window: 1x1, dtype: float32, layout: channels_first}
  - {name: groups with no tail and filters with a long tail, input: 1x64x1x1, filters: 3136, groups: 64, window: 1x1, dtype: float32, layout: channels_first}
  - {name: groups with no tail and plane with a long tail, input: 1x64x7x7, groups: 64, window: 1x1, dtype: float32, layout: channels_first}
  - {name: filters with no tail and plane with a long tail, input: 1x49x7x7, filters: 64, window: 1x1, dtype: float32, layout: channels_first}
  - {name: padding same_lower and plane past 1024, input: 1x3x33x33, groups: 3, pad_mode: same_lower, dtype: float32, layout: channels_first}
  - {name: groups past 1024 and filters 2 to 32, input: 1x1089x1x1, filters: 3267, groups: 1089, window: 1x1, dtype: float32, layout: channels_first}
  - {name: weight_layout padded and filters past 1024, input: 1x3x1x1, filters: 3456, groups: 3, window: 1x1, dtype: float32, layout: channels_first, weight_layout: padded}
  - {name: groups 2 to 32 and channels past 32, input: 4x99x3x3, filters: 90, groups: 3, window: 1x1, dtype: float32, layout: channels_first}
  - {name: batch with no tail and channels with no tail, input: 64x64x1x1, filters: 9, window: 1x1, dtype: float32, layout: channels_first}
  - {name: groups with no tail and plane with no tail, input: 1x64x8x7, groups: 64, window: 1x1, pad_end: "0x1", dtype: float32, layout: channels_first}
  - {name: filters with no tail and taps with no tail, input: 30x1x8x8, filters: 64, window: 8x8, dtype: float32, layout: channels_first}
  - {name: channels with no tail and taps with no tail, input: 1x64x8x8, filters: 1, window: 8x8, stride: 8x8, dtype: float32, layout: channels_first}
  - {name: batch with no tail and groups with no tail, input: 64x64x1x1, groups: 64, window: 1x1, dtype: float32, layout: channels_first}
  - {name: groups with no tail and channels with no tail, input: 1x4096x1x1, filters: 64, groups: 64, window: 1x1, dtype: float32, layout: channels_first}
  - {name: groups with no tail and filters with no tail, input: 1x64x1x1, filters: 4096, groups: 64, window: 1x1, dtype: float32, layout: channels_first}
  - {name: filters with a long tail and taps with no tail, input: 64x1x8x8, filters: 49, window: 8x8, dtype: float32, layout: channels_first}
  - {name: batch past 1024 and groups 2 to 32, input: 1025x4x1x1, groups: 4, window: 1x1, dtype: float32, layout: channels_first, y_layout: offset, dy_layout: padded, dx_layout: padded}
  - {name: batch past 128 and channels past 32, input: 129x33x1x1, filters: 4, window: 1x1, dtype: float32, layout: channels_first}
  - {name: batch past 128 and filters past 32, input: 129x4x1x3, filters: 33, window: 1x3, dtype: float32, layout: channels_first}
  - {name: channels past 128 and taps past 32, input: 1x129x3x11, filters: 1, window: 3x11, dtype: float32, layout: channels_first}
  - {name: batch past 128 and groups past 32, input: 129x33x1x1, groups: 33, window: 1x1, dtype: float32, layout: channels_first}
  - {name: groups past 32 and filters past 128, input: 1x33x1x1, filters: 4257, groups: 33, window: 1x1, dtype: float32, layout: channels_first}
  - {name: groups past 128 and filters past 32, input: 1x129x1x1, filters: 4257, groups: 129, window: 1x1, dtype: float32, layout: channels_first}
  - {name: batch 2 to 32 and channels past 1024, input: 4x1089x1x1, filters: 1, window: 1x1, dtype: float32, layout: channels_first}
  - {name: groups past 1024 and plane 2 to 32, input: 1x1089x2x2, groups: 1089, window: 1x1, dtype: float32, layout: channels_first}
  - {name: dy_layout channels_first and channels past 1024, input: 1x1152x2x2, filters: 1, window: 1x1, dtype: float32, layout: channels_last, dy_layout: channels_first}
  - {name: step the window and plane past 1024, input: 1x1x32x106, filters: 4, window: 1x3, stride: 1x3, pad_mode: same, dtype: float32, layout: channels_first, dy_layout: "0x0x0x0"}
  - {name: batch past 1024 and plane 2 to 32, input: 1152x1x1x4, window: 1x3, pad_end: "0x1", dtype: float32, layout: channels_first, dy_layout: "0x0x0x0"}
  - {name: groups past 1024 and channels 2 to 32, input: 1x4608x1x1, filters: 1152, groups: 1152, window: 1x1, dtype: float32, layout: channels_first}
  - {name: groups 2 to 32 and plane past 128, input: 3x12x3x43, filters: 3, groups: 3, window: 1x1, dtype: float32, layout: channels_first}
  - {name: batch past 128 and plane 2 to 32, input: 129x12x1x3, groups: 3, window: 1x1, dtype: float32, layout: channels_first}
  - {name: groups past 128 and plane 2 to 32, input: 1x516x3x3, filters: 387, groups: 129, window: 1x1, dtype: float32, layout: channels_first}
  - {name: groups with a long tail and plane with no tail, input: 1x49x10x10, groups: 49, dtype: float32, layout: channels_first}
  - {name: batch past 128 and plane past 32, input: 129x1x3x13, window: 1x3, pad_mode: valid, dtype: float32, layout: channels_first}
  - {name: dilated true and channels past 1024, input: 1x1025x1x5, filters: 1, window: 1x3, dilation: 1x2, dtype: float32, layout: channels_first}
  - {name: batch past 32 and plane past 32, input: 33x4x3x13, groups: 4, window: 1x3, dtype: float32, layout: channels_first}
  - {name: groups with no tail and taps with a long tail, input: 1x64x9x9, groups: 64, window: 7x7, dtype: float32, layout: channels_first}
  - {name: groups 2 to 32 and channels past 128, input: 3x585x1x3, filters: 3, groups: 3, window: 1x1, dtype: float32, layout: channels_first}
  - {name: batch past 128 and groups 2 to 32, input: 195x27x1x1, groups: 3, window: 1x1, dtype: float32, layout: channels_first}
  - {name: batch 2 to 32 and groups past 128, input: 9x585x1x1, groups: 195, window: 1x1, dtype: float32, layout: channels_first}
  - {name: dx_layout channels_first and groups with no tail, input: 1x1920x1x3, filters: 64, groups: 64, window: 1x1, dtype: float32, layout: channels_last, dx_layout: channels_first}
  - {name: batch past 32 and channels past 128, input: 49x129x1x1, filters: 49, window: 1x1, dtype: float32, layout: channels_first}
  - {name: channels past 32 and filters past 128, input: 49x49x1x1, filters: 129, window: 1x1, dtype: float32, layout: channels_first}
  - {name: groups past 128 and plane past 32, input: 1x195x3x11, groups: 195, window: 3x11, pad_mode: same_lower, dtype: float32, layout: channels_first}
  - {name: batch past 32 and groups past 128, input: 33x195x1x1, groups: 195, window: 1x1, pad_mode: valid, dtype: float32, layout: channels_first, dy_layout: padded}
  - {name: step the window and groups past 1024, input: 3x1152x1x2, groups: 1152, window: 1x3, stride: 1x3, pad_end: "0x1", dtype: float32, layout: channels_first}
  - {name: channels past 32 and taps past 128, input: 1x33x13x17, filters: 1, window: 13x15, dtype: float32, layout: channels_first, dy_layout: "0x0x0x0"}
  - {name: weight_layout padded and filters past 8192, input: 1x1x1x1, filters: 8193, window: 1x1, dtype: float32, layout: channels_first, weight_layout: padded, dy_layout: padded, dx_layout: channels_last}
  - {name: filters past 128 and taps past 32, input: 1x1x10x10, filters: 129, window: 8x8, dtype: float32, layout: channels_first}
  - {name: filters past 32 and taps past 128, input: 64x1x3x43, filters: 33, window: 3x43, dtype: float32, layout: channels_first}
  - {name: groups past 32 and channels past 128, input: 1x8256x1x1, filters: 64, groups: 64, window: 1x1, dtype: float32, layout: channels_first}
  - {name: groups past 32 and plane past 128, input: 1x64x3x43, groups: 64, pad: 1x1, dtype: float32, layout: channels_first}
  - {name: padding even and batch past 8192, input: 8257x1x1x1, window: 1x3, pad: "0x1", dtype: float32, layout: channels_first}
  - {name: groups past 128 and channels past 32, input: 1x8448x1x1, filters: 256, groups: 256, window: 1x1, dtype: float32, layout: channels_first, dy_layout: channels_last}
  - {name: batch past 32 and plane past 128, input: 64x1x3x45, window: 1x3, dtype: float32, layout: channels_first}
  - {name: dy_layout channels_first and plane past 8192, input: 1x1x81x113, window: 3x11, pad_end: 1x1, dtype: float32, layout: channels_last, dy_layout: channels_first, dx_layout: channels_first}
  - {name: filters past 128 and taps past 128, input: 4x1x9x171, filters: 129, window: 3x43, stride: 3x43, dilation: 1x2, dtype: float32, layout: channels_first, dy_layout: padded}
  - {name: channels past 128 and taps past 128, input: 1x129x3x43, filters: 1, window: 3x43, stride: 3x43, dtype: float32, layout: channels_first, weight_layout: offset}
  - {name: groups past 128 and filters past 128, input: 1x129x1x1, filters: 16641, groups: 129, window: 1x1, dtype: float32, layout: channels_first, dy_layout: channels_last}
  - {name: batch past 128 and groups past 128, input: 129x129x1x1, groups: 129, window: 1x1, pad_mode: valid, dtype: float32, layout: 130x1x1x1, weight_layout: channels_last, dy_layout: padded, dx_layout: channels_last}
  - {name: groups past 128 and plane past 128, input: 1x129x3x44, groups: 129, window: 1x3, pad_end: "0x1", dtype: float32, layout: channels_first, weight_layout: offset, y_layout: offset, dy_layout: channels_last}
  - {name: batch past 128 and plane past 128, input: 129x1x3x45, window: 1x3, dtype: float32, layout: channels_first, dy_layout: "0x0x0x0"}
  - {name: channels past 128 and plane past 128, input: 1x129x3x47, filters: 49, window: 1x3, dilation: 1x2, dtype: float32, layout: channels_first}
  - {name: step the window and plane past 8192, input: 1x1x3x8193, filters: 3, window: 1x3, stride: 1x3, dtype: float32, layout: channels_first}
  - {name: batch past 8192 and groups 2 to 32, input: 8193x3x1x1, groups: 3, window: 3x11, stride: 3x11, pad_mode: same_lower, dtype: float64, layout: channels_last, weight_layout: offset, y_layout: channels_first, dy_layout: channels_first, dx_layout: channels_first}
  - {name: batch 2 to 32 and channels past 8192, input: 3x8193x1x1, filters: 3, window: 1x1, dtype: float32, layout: channels_first, weight_layout: padded, y_layout: offset, dy_layout: channels_last, dx_layout: offset}
  - {name: groups 2 to 32 and channels past 8192, input: 1x24771x1x1, filters: 3, groups: 3, window: 1x1, pad_mode: same, dtype: float32, layout: offset, weight_layout: channels_first, y_layout: padded, dy_layout: "0x0x0x0"}
  - {name: batch past 8192 and channels 2 to 32, input: 8257x3x1x1, filters: 1, window: 1x1, pad_mode: valid, dtype: float32, layout: channels_first, weight_layout: offset, y_layout: padded, dy_layout: padded, dx_layout: offset}
  - {name: groups 2 to 32 and filters past 8192, input: 1x3x1x1, filters: 24960, groups: 3, window: 1x1, pad_mode: valid, dtype: float32, layout: offset, dy_layout: channels_first, dx_layout: channels_first}
  - {name: groups 2 to 32 and plane past 8192, input: 1x3x80x104, groups: 3, window: 7x7, pad_mode: same, dtype: float16, layout: 33280x8320x104x1, weight_layout: padded, y_layout: channels_last, dy_layout: offset, dx_layout: offset}
  - {name: padding uneven and batch past 8192, input: 8320x1x1x2, window: 1x1, pad_end: "0x1", dtype: float32, layout: channels_first, weight_layout: channels_last, dy_layout: "0x0x0x0", dx_layout: padded}
  - {name: groups past 128 and channels past 128, input: 1x25155x1x1, filters: 195, groups: 195, window: 1x1, pad_mode: same_lower, dtype: float32, layout: padded, weight_layout: channels_first, y_layout: channels_first, dy_layout: channels_first, dx_layout: offset}
  - {name: channels 2 to 32 and plane past 8192, input: 1x3x81x105, filters: 1, window: 2x2, dtype: float32, layout: channels_first, y_layout: offset, dx_layout: padded}
  - {name: batch 2 to 32 and plane past 8192, input: 3x1x86x110, window: 7x7, pad_mode: valid, dtype: float32, layout: channels_first, weight_layout: offset, y_layout: padded, dy_layout: channels_last, dx_layout: padded}
  - {name: channels past 1024 and plane past 32, input: 1x1025x3x11, filters: 9, window: 1x3, pad: "0x1", dtype: float32, layout: channels_first, dy_layout: offset}
  - {name: batch past 1024 and channels past 32, input: 1089x33x1x1, filters: 3, window: 1x1, dtype: float32, layout: channels_first, weight_layout: padded, y_layout: offset, dy_layout: padded, dx_layout: offset}
  - {name: groups past 32 and channels past 1024, input: 1x35937x1x1, filters: 33, groups: 33, window: 1x1, pad_mode: same_lower, dtype: float32, layout: 35938x1x1x1, weight_layout: channels_last, y_layout: channels_last, dy_layout: channels_last}
  - {name: groups past 32 and filters past 1024, input: 1x33x1x1, filters: 35937, groups: 33, window: 1x1, pad_mode: same_lower, dtype: float32, layout: channels_first, dy_layout: "0x0x0x0"}
  - {name: batch past 1024 and plane past 32, input: 1089x1x3x11, window: 1x3, pad: "0x1", dtype: float32, layout: channels_first, weight_layout: channels_last, y_layout: padded, dy_layout: channels_last, dx_layout: channels_last}
  - {name: groups past 1024 and plane past 32, input: 1x1089x3x11, groups: 1089, window: 1x3, pad: "0x1", dtype: float32, layout: channels_first, weight_layout: offset, y_layout: padded, dx_layout: padded}
  - {name: groups past 32 and plane past 1024, input: 1x33x33x34, groups: 33, window: 1x3, pad_end: "0x1", dtype: float32, layout: offset, weight_layout: channels_first, y_layout: channels_first, dy_layout: padded, dx_layout: channels_last}
  - {name: groups past 1024 and filters past 32, input: 1x1152x1x1, filters: 38016, groups: 1152, window: 1x1, dtype: float32, layout: 1153x1x1x1, dx_layout: offset}
  - {name: channels past 1024 and taps past 32, input: 1x1152x3x11, filters: 1, window: 3x11, pad_mode: valid, dtype: float32, layout: channels_first, weight_layout: channels_last, dy_layout: channels_last, dx_layout: padded}
  - {name: batch past 1024 and groups past 32, input: 1152x33x1x1, groups: 33, window: 1x1, dtype: float32, layout: padded, weight_layout: offset, y_layout: channels_last, dy_layout: offset, dx_layout: channels_first}
  - {name: groups past 1024 and channels past 32, input: 1x38016x1x1, filters: 1152, groups: 1152, window: 1x1, pad_mode: same, dtype: float64, layout: channels_first, weight_layout: offset, y_layout: offset, dy_layout: "0x0x0x0", dx_layout: padded}
  - {name: batch past 32 and groups past 1024, input: 33x1152x1x1, groups: 1152, window: 1x1, dtype: float32, layout: offset, weight_layout: channels_first, y_layout: padded, dy_layout: padded}
  - {name: channels past 32 and plane past 1024, input: 1x33x33x35, filters: 4, window: 1x3, pad_mode: valid, dtype: float32, layout: channels_first, y_layout: padded, dy_layout: offset, dx_layout: padded}
  - {name: dilated true and channels past 8192, input: 1x8257x1x5, filters: 1, window: 1x3, pad: "0x1", dilation: 1x2, dtype: float32, layout: channels_first, y_layout: offset, dy_layout: offset, dx_layout: padded}
  - {name: padding same and filters past 65536, input: 1x1x1x1, filters: 65601, window: 1x1, pad_mode: same, dtype: float32, layout: channels_last, weight_layout: offset, y_layout: channels_first, dy_layout: channels_first, dx_layout: padded}
  - {name: padding same and batch past 65536, input: 65601x1x1x1, pad_mode: same, dtype: float32, layout: channels_first, y_layout: offset, dy_layout: channels_last}
  - {name: padding same_lower and filters past 65536, input: 1x1x1x1, filters: 65664, window: 1x1, pad_mode: same_lower, dtype: float32, layout: channels_first, dy_layout: offset, dx_layout: padded}
  - {name: padding even and channels past 65536, input: 1x65664x1x1, filters: 1, window: 1x1, pad: "0x1", dtype: float32, layout: offset, y_layout: channels_first, dy_layout: "0x0x0x0"}
  - {name: weight_layout padded and channels past 65536, input: 1x65664x1x1, filters: 1, window: 1x1, pad_mode: valid, dtype: float32, layout: channels_last, weight_layout: padded, y_layout: offset, dy_layout: offset, dx_layout: offset}
  - {name: groups past 1024 and channels past 128, input: 1x132225x1, filters: 1025, groups: 1025, window: 1, pad_mode: valid, dtype: float64, layout: offset, y_layout: padded, dy_layout: channels_last, dx_layout: channels_first}
  - {name: channels past 1024 and taps past 128, input: 1x1025x129, filters: 1, window: 129, stride: 129, dtype: float64, layout: channels_first, weight_layout: padded, dy_layout: padded, dx_layout: offset}
  - {name: groups past 128 and channels past 1024, input: 1x140481x1x1x1, filters: 129, groups: 129, window: 1x1x1, stride: 1x1x2, pad_mode: same_lower, dtype: bfloat16, layout: offset, weight_layout: channels_first, y_layout: padded, dy_layout: "0x0x0x0x0", dx_layout: channels_first}
  - {name: groups past 128 and filters past 1024, input: 1x129x1, filters: 140481, groups: 129, window: 1, stride: 2, dtype: float64, layout: channels_last, weight_layout: offset, y_layout: offset, dx_layout: padded}
  - {name: groups past 1024 and filters past 128, input: 1x1089x1x1, filters: 140481, groups: 1089, window: 1x1, pad_mode: same, dtype: float16, layout: 1090x1x1x1, weight_layout: channels_last, y_layout: channels_last, dy_layout: offset, dx_layout: padded}
  - {name: dilated true and channels past 65536, input: 1x65664x1, filters: 1, stride: 3, pad_mode: same_lower, dilation: 2, dtype: bfloat16, layout: padded, weight_layout: channels_first, y_layout: channels_first, dy_layout: channels_last, dx_layout: channels_first}
  - {name: step the window and plane past 65536, input: 1x1x228x863, filters: 3, window: 1x3, stride: 1x3, pad_end: "0x1", dtype: float32, layout: channels_last, weight_layout: offset, y_layout: padded, dy_layout: channels_first}
  - {name: padding even and batch past 65536, input: 65664x1x1x1x1, window: 1x1x1, pad: "0x0x1", dtype: float32, layout: channels_last, weight_layout: channels_first, y_layout: padded, dy_layout: padded, dx_layout: channels_first}
  - {name: filters past 1024 and plane past 128, input: 1x64x13x43, filters: 1089, window: 1x3, stride: 1x3, pad_mode: same, dilation: 1x2, dtype: float32, layout: 36335x559x43x1, weight_layout: channels_last, y_layout: padded, dy_layout: padded, dx_layout: offset}
  - {name: batch past 128 and groups past 1024, input: 195x1152x1x1x1, groups: 1152, window: 3x5x13, stride: 1x1x2, pad_mode: same_lower, dilation: 1x1x2, dtype: float16, layout: channels_last, weight_layout: padded, y_layout: channels_first, dy_layout: channels_first, dx_layout: offset}
  - {name: batch past 128 and plane past 1024, input: 195x1x1218, window: 195, pad_end: 1, dtype: bfloat16, layout: padded, weight_layout: channels_last, y_layout: offset, dy_layout: channels_first, dx_layout: channels_first}
  - {name: channels past 128 and plane past 1024, input: 1x256x25x40, filters: 195, window: 1x1, pad_end: "0x1", dtype: float64, layout: channels_last, weight_layout: padded, dy_layout: offset, dx_layout: padded}
  - {name: dilated true and batch past 65536, input: 65664x1x4, stride: 3, pad_end: 1, dilation: 2, dtype: float16, layout: padded, weight_layout: channels_last, y_layout: offset, dy_layout: channels_first, dx_layout: offset}
  - {name: channels past 8192 and taps past 32, input: 1x8257x3x11, filters: 1, window: 3x11, stride: 3x11, pad_mode: valid, dtype: bfloat16, layout: channels_last, weight_layout: offset, y_layout: padded, dy_layout: channels_first, dx_layout: offset}
  - {name: groups past 32 and channels past 8192, input: 1x274560x1x1x1, filters: 33, groups: 33, window: 1x1x1, stride: 1x1x2, pad_mode: valid, dtype: float16, layout: 274561x1x1x1x1, weight_layout: channels_last, y_layout: channels_last, dy_layout: padded, dx_layout: channels_last}
  - {name: groups past 32 and filters past 8192, input: 1x33x1, filters: 274560, groups: 33, window: 1, stride: 2, pad_mode: same_lower, dtype: bfloat16, layout: channels_last, weight_layout: channels_first, y_layout: channels_first, dy_layout: channels_first, dx_layout: padded}
  - {name: channels past 1024 and plane past 128, input: 1x1089x1x3x42, filters: 256, window: 1x1x1, pad_end: "0x0x1", dtype: float64, layout: channels_last, weight_layout: padded, y_layout: channels_first, dx_layout: channels_first}
  - {name: batch past 128 and filters past 1024, input: 256x195x1x1x1, filters: 1089, window: 1x1x1, pad_mode: valid, dtype: bfloat16, layout: offset, weight_layout: channels_first, y_layout: channels_last, dy_layout: channels_last, dx_layout: channels_last}
  - {name: batch past 1024 and channels past 128, input: 1152x129x1x1x1, filters: 256, window: 1x1x1, pad_mode: valid, dtype: bfloat16, layout: 130x1x1x1x1, y_layout: offset, dy_layout: padded, dx_layout: offset}
  - {name: batch past 128 and channels past 1024, input: 195x1152x1x1, filters: 256, window: 1x1, pad_mode: same, dtype: float64, layout: padded, weight_layout: offset, y_layout: offset, dy_layout: "0x0x0x0", dx_layout: channels_last}
  - {name: filters past 1024 and taps past 128, input: 9x1x8x472, filters: 1152, window: 3x43, stride: 3x43, pad_end: 1x1, dtype: float32, layout: padded, weight_layout: offset, dy_layout: offset, dx_layout: channels_first}
  - {name: channels past 32 and plane past 8192, input: 1x49x1x3x2733, filters: 33, window: 1x1x3, pad: "0x0x1", dilation: 1x1x2, dtype: bfloat16, layout: padded, weight_layout: channels_last, y_layout: offset, dy_layout: channels_last, dx_layout: channels_last}
  - {name: batch past 8192 and groups past 32, input: 8320x49x1x1x1, groups: 49, window: 1x3x43, stride: 1x3x43, pad_mode: same, dilation: 1x1x2, dtype: bfloat16, layout: offset, weight_layout: padded, y_layout: padded, dy_layout: channels_last, dx_layout: channels_last}
  - {name: groups past 1024 and plane past 128, input: 1x1152x384, groups: 1152, window: 256, pad_mode: valid, dtype: bfloat16, layout: padded, weight_layout: channels_last, y_layout: channels_last, dy_layout: offset, dx_layout: channels_last}
  - {name: batch past 1024 and plane past 128, input: 1152x1x389, window: 256, stride: 2, pad_mode: same_lower, dilation: 2, dtype: float16, layout: offset, weight_layout: channels_first, y_layout: padded, dy_layout: channels_first, dx_layout: padded}
  - {name: batch past 1024 and groups past 128, input: 1025x516x1, filters: 129, groups: 129, window: 3, stride: 3, pad_mode: same, dilation: 2, dtype: float64, layout: channels_last, weight_layout: padded, y_layout: channels_first, dy_layout: offset}
  - {name: step 2 and plane past 65536, input: 1x4x228x615, groups: 4, window: 3x43, stride: 1x2, pad: 1x1, dtype: float32, layout: padded, weight_layout: channels_last, y_layout: channels_last, dy_layout: channels_last, dx_layout: channels_last}
  - {name: groups past 128 and plane past 1024, input: 1x129x10x16x33, groups: 129, window: 4x8x8, stride: 1x1x2, pad: 1x1x1, dilation: 1x1x2, dtype: float16, layout: 686400x5280x528x33x1, weight_layout: offset, y_layout: channels_last, dy_layout: channels_last, dx_layout: offset}
  - {name: batch past 8192 and plane past 32, input: 8257x1x97, window: 256, stride: 2, pad_mode: same, dilation: 2, dtype: float16, layout: padded, weight_layout: channels_first, y_layout: channels_last, dy_layout: offset, dx_layout: channels_first}
  - {name: batch past 8192 and channels past 32, input: 8257x33x1x3, window: 1x3, pad_mode: same, dilation: 1x2, dtype: float32, layout: 102x3x3x1, weight_layout: padded, y_layout: offset, dy_layout: padded, dx_layout: offset}
  - {name: groups past 32 and plane past 8192, input: 1x49x17022, groups: 49, window: 256, stride: 2, pad_end: 1, dilation: 2, dtype: float64, layout: channels_last, weight_layout: padded, y_layout: offset, dy_layout: "0x0x0", dx_layout: channels_first}
  - {name: batch past 32 and plane past 8192, input: 64x1x16x20x51, window: 3x5x13, stride: 1x1x2, pad_mode: same_lower, dilation: 1x1x2, dtype: float64, layout: offset, weight_layout: channels_first, y_layout: channels_first, dy_layout: padded, dx_layout: channels_last}
  - {name: filters past 8192 and taps past 32, input: 129x1x95, filters: 8257, window: 49, stride: 49, pad: 1, dilation: 2, dtype: float32, layout: channels_first, weight_layout: offset, y_layout: padded, dy_layout: offset, dx_layout: padded}
  - {name: channels past 8192 and plane past 32, input: 1x8320x1x7x6, filters: 129, window: 1x1x1, pad_end: "0x0x1", dtype: bfloat16, layout: offset, weight_layout: padded, y_layout: padded, dy_layout: channels_first, dx_layout: channels_last}
  - {name: batch past 32 and filters past 8192, input: 33x33x1x2x7, filters: 8320, window: 1x1x3, stride: 1x1x3, pad_end: "0x0x1", dilation: 1x1x2, dtype: float64, layout: 476x14x14x7x1, weight_layout: offset, y_layout: channels_last, dy_layout: channels_last, dx_layout: padded}
  - {name: batch past 32 and channels past 8192, input: 33x8257x1, filters: 195, window: 1, stride: 2, pad_mode: same_lower, dtype: float64, layout: padded, weight_layout: offset, y_layout: channels_first, dy_layout: offset, dx_layout: channels_first}
  - {name: filters past 8192 and plane past 32, input: 1x195x4x4x7, filters: 8257, window: 1x1x1, stride: 1x1x2, pad_mode: same, dtype: float16, layout: padded, weight_layout: channels_last, y_layout: offset, dy_layout: "0x0x0x0x0", dx_layout: offset}
  - {name: form grouped and taps with a long tail, input: 4x8x7x9, filters: 4, groups: 4, window: 7x7, dtype: float32, layout: channels_first}
  - {name: padding even and dy_layout channels_first, input: 3x256x1x1, filters: 36, groups: 4, window: 1x1, pad: "0x1", layout: channels_last, dy_layout: channels_first, dtype: float32}
  - {name: form depthwise with a multiplier and batch past 32, input: 33x3x5x5, filters: 6, groups: 3, dtype: float32, layout: channels_first}
  - {name: form grouped and taps past 128, input: 3x6x3x45, filters: 12, groups: 3, window: 3x43, dtype: float32, layout: channels_first}
  - {name: form depthwise with a multiplier and plane past 128, input: 1x3x39x45, filters: 9, groups: 3, stride: 3x3, dtype: float32, layout: channels_first}
  - {name: form depthwise with a multiplier and batch past 1024, input: 1025x3x1x1, filters: 6, groups: 3, window: 1x1, dtype: float32, layout: channels_first}
  - {name: form depthwise with a multiplier and plane past 1024, input: 1x3x31x47, filters: 6, groups: 3, window: 7x7, dtype: float32, layout: channels_first}
  - {name: form grouped and plane past 1024, input: 1x6x40x40, filters: 9, groups: 3, window: 8x8, dtype: float32, layout: channels_first}
  - {name: form grouped and batch past 8192, input: 8193x6x1x1, filters: 3, groups: 3, window: 1x1, dtype: float32, layout: channels_first}
  - {name: form grouped and filters past 8192, input: 1x6x1x1, filters: 24771, groups: 3, window: 1x1, dtype: float32, layout: channels_first}
  - {name: form depthwise with a multiplier and batch past 8192, input: 8257x3x1x1, filters: 6, groups: 3, window: 1x1, dtype: float32, layout: channels_first}
  - {name: form depthwise with a multiplier and plane past 8192, input: 1x3x87x111, filters: 6, groups: 3, window: 8x8, y_layout: padded, dy_layout: padded, dtype: float32, layout: channels_first}
  - {name: form depthwise with a multiplier and plane past 65536, input: 1x3x198x416, filters: 9, groups: 3, window: 3x43, pad_end: 1x1, dilation: 1x2, layout: padded, dtype: float32}
  - {name: form grouped and batch past 65536, input: 65664x6x1x1, filters: 3, groups: 3, window: 1x1, dtype: float32, layout: channels_first}
  - {name: form grouped and filters past 65536, input: 1x6x1x1, filters: 196992, groups: 3, window: 1x1, dtype: float32, layout: channels_first}
  - {name: form depthwise with a multiplier and batch past 65536, input: 65664x3x1x1x1, filters: 6, groups: 3, window: 1x1x1, dx_layout: channels_last, dtype: float32, layout: channels_first}

  # Two large sizes, with the other features plain.
  - {name: filters 2 to 32 and plane past 65536, input: 1x1x199x343, filters: 3, window: 3x11, dtype: float32, layout: channels_first}
  - {name: batch past 65536 and groups 2 to 32, input: 65601x3x1x1, groups: 3, window: 1x1, dtype: float32, layout: channels_first}
  - {name: groups 2 to 32 and channels past 65536, input: 1x196803x1x1, filters: 3, groups: 3, window: 1x1, dtype: float32, layout: channels_first}
  - {name: groups 2 to 32 and filters past 65536, input: 1x3x1x1, filters: 196803, groups: 3, window: 1x1, dtype: float32, layout: channels_first}
  - {name: batch 2 to 32 and channels past 65536, input: 3x65601x1x1, filters: 3, window: 1x1, dtype: float32, layout: channels_first}
  - {name: batch past 65536 and taps 2 to 32, input: 65664x1x1x3, window: 1x3, dtype: float32, layout: channels_first}
  - {name: filters past 65536 and plane 2 to 32, input: 1x1x1x5, filters: 65664, window: 1x3, dtype: float32, layout: channels_first}
  - {name: batch 2 to 32 and filters past 65536, input: 3x3x1x1, filters: 65664, window: 1x1, dtype: float32, layout: channels_first}
  - {name: batch past 65536 and channels 2 to 32, input: 65664x3x1x1, window: 1x1, dtype: float32, layout: channels_first}
  - {name: channels past 65536 and taps 2 to 32, input: 1x65664x1x5, filters: 1, window: 1x3, dtype: float32, layout: channels_first}
  - {name: batch past 1024 and channels past 1024, input: 1025x1025x1x1, filters: 33, window: 1x1, dtype: float32, layout: channels_first}
  - {name: groups past 1024 and filters past 1024, input: 1x1025x1x1, filters: 1050625, groups: 1025, window: 1x1, dtype: float32, layout: channels_first}
  - {name: channels past 8192 and plane past 128, input: 1x8193x3x43, filters: 49, window: 1x1, dtype: float32, layout: channels_first}
  - {name: filters past 8192 and plane past 128, input: 1x3x7x48, filters: 8193, window: 5x6, dtype: float32, layout: channels_first}
  - {name: batch past 128 and filters past 8192, input: 129x129x1x1, filters: 8193, window: 1x1, dtype: float32, layout: channels_first}
  - {name: batch past 8192 and groups past 128, input: 8193x129x1x1, groups: 129, window: 1x1, dtype: float32, layout: channels_first}
  - {name: groups past 128 and channels past 8192, input: 1x1056897x1x1, filters: 129, groups: 129, window: 1x1, dtype: float32, layout: channels_first}
  - {name: groups past 128 and filters past 8192, input: 1x129x1x1, filters: 1056897, groups: 129, window: 1x1, dtype: float32, layout: channels_first}
  - {name: filters past 8192 and taps past 128, input: 4x1x5x45, filters: 8257, window: 3x43, dtype: float32, layout: channels_first}
  - {name: batch past 128 and channels past 8192, input: 129x8320x1x1, filters: 129, window: 1x1, dtype: float32, layout: channels_first}
  - {name: batch past 8192 and channels past 128, input: 8320x129x1x1, window: 1x1, dtype: float32, layout: channels_first}
  - {name: channels past 128 and plane past 8192, input: 1x129x80x104, window: 1x1, dtype: float32, layout: channels_first}
  - {name: filters past 1024 and plane past 1024, input: 1x1x39x39, filters: 1025, window: 7x7, dtype: float32, layout: channels_first}
  - {name: batch past 1024 and groups past 1024, input: 1089x1025x1x1, groups: 1025, window: 1x1, dtype: float32, layout: channels_first}
  - {name: groups past 1024 and channels past 1024, input: 1x1116225x1x1, filters: 1089, groups: 1089, window: 1x1, dtype: float32, layout: channels_first}
  - {name: batch past 128 and plane past 8192, input: 129x1x25x369, window: 3x11, dtype: float32, layout: channels_first}
  - {name: channels past 1024 and plane past 1024, input: 1x1089x32x36, filters: 64, window: 1x1, dtype: float32, layout: channels_first}
  - {name: batch past 1024 and filters past 1024, input: 1152x9x3x3, filters: 1152, dtype: float32, layout: channels_first}
  - {name: groups past 1024 and plane past 1024, input: 1x1025x38x42, groups: 1025, window: 7x7, dtype: float32, layout: channels_first}
  - {name: groups past 128 and plane past 8192, input: 1x129x35x373, groups: 129, window: 13x15, dtype: float32, layout: channels_first}
  - {name: batch past 1024 and plane past 1024, input: 1089x1x39x43, window: 8x8, dtype: float32, layout: channels_first}
  - {name: batch past 8192 and taps past 128, input: 8257x1x15x17, filters: 4, window: 13x15, dtype: float32, layout: channels_first}
  - {name: groups 2 to 32 and plane past 65536, input: 3x12x232x293, filters: 4, groups: 4, window: 5x6, dtype: float32, layout: channels_first}
  - {name: channels past 8192 and taps past 128, input: 1x8257x17x20, filters: 1, window: 13x15, dtype: float32, layout: channels_first}
  - {name: channels past 1024 and filters past 1024, input: 49x3075x1x1, groups: 3, window: 1x1, dtype: float32, layout: channels_first}
  - {name: batch past 8192 and plane past 128, input: 8193x1x7x48, filters: 3, window: 5x6, dtype: float32, layout: channels_first}

  # Pairs that need millions of elements.
  - {name: a full grid of inputs, input: 33x65x89x89, filters: 2, window: 2, stride: 2, layout: channels_first, dtype: float32}
  - {name: a full grid and more, input: 33x2x89x89, filters: 65, window: 3, pad: 1, layout: channels_first, dtype: float32}
  - {name: batch past 65536 and channels past 32, input: 65601x33x1, window: 1, stride: 2, pad_mode: same_lower, dtype: bfloat16, layout: 34x1x1, weight_layout: offset, y_layout: channels_last, dy_layout: offset, dx_layout: channels_last}
  - {name: channels past 65536 and plane past 32, input: 1x65601x1x3x10, filters: 33, window: 1x1x1, pad_end: "0x0x1", dtype: float16, layout: 1968060x30x30x10x1, weight_layout: offset, y_layout: padded, dy_layout: padded, dx_layout: padded}
  - {name: filters past 65536 and taps past 32, input: 33x1x63, filters: 65601, window: 33, stride: 33, pad: 1, dilation: 2, dtype: bfloat16, layout: 126x63x1, weight_layout: padded, y_layout: channels_last, dy_layout: "0x0x0", dx_layout: channels_last}
  - {name: batch past 65536 and taps past 32, input: 65601x1x1x3x11, filters: 33, window: 1x3x11, stride: 1x3x11, pad_mode: valid, dtype: float64, layout: offset, weight_layout: padded, y_layout: channels_first, dy_layout: "0x0x0x0x0", dx_layout: padded}
  - {name: filters past 65536 and plane past 32, input: 1x33x64, filters: 65664, window: 1, stride: 2, pad_end: 1, dtype: float64, layout: offset, weight_layout: channels_last, y_layout: padded, dy_layout: padded, dx_layout: channels_first}
  - {name: batch past 32 and channels past 65536, input: 33x65665x1, filters: 33, window: 1, stride: 2, pad_mode: same, dtype: float64, layout: offset, weight_layout: channels_last, y_layout: channels_last, dy_layout: channels_first, dx_layout: channels_last}
  - {name: channels past 32 and plane past 65536, input: 1x33x65665, window: 1, pad_mode: same, dtype: float16, layout: offset, weight_layout: channels_first, y_layout: channels_first, dy_layout: "0x0x0", dx_layout: channels_first}
  - {name: batch past 32 and filters past 65536, input: 33x33x1x1x1, filters: 65665, window: 1x1x1, stride: 1x1x2, pad_mode: valid, dtype: float16, layout: padded, weight_layout: channels_first, y_layout: offset, dy_layout: channels_last, dx_layout: offset}
  - {name: groups past 32 and plane past 65536, input: 1x33x5x23x571, groups: 33, window: 1x3x11, pad_mode: same_lower, dilation: 1x1x2, dtype: float64, layout: padded, weight_layout: offset, y_layout: offset, dy_layout: offset, dx_layout: offset}
  - {name: batch past 32 and plane past 65536, input: 33x1x65790, window: 64, pad_mode: valid, dilation: 2, dtype: bfloat16, layout: 131580x65790x1, weight_layout: padded, y_layout: padded, dy_layout: padded, dx_layout: padded}

  # Pairs with what a kernel has to ask for.
  - {name: bias true and layout strided, input: 9x30x2x2, filters: 1, window: 1x1, bias: true, dtype: float32, layout: 124x4x2x1}
  - {name: bias true and batch past 128, input: 129x4x1x3, filters: 12, groups: 4, window: 1x3, bias: true, dtype: float32, layout: reversed}
  - {name: bias true and channels past 128, input: 9x195x1x1, filters: 4, window: 1x1, bias: true, dtype: float32, layout: padded}
  - {name: layout reversed and channels past 128, input: 3x780x1x1, filters: 12, groups: 4, window: 1x1, dtype: float32, layout: reversed}
  - {name: layout reversed and groups with a long tail, input: 1x1089x1x1, filters: 3267, groups: 1089, window: 1x1, dtype: float32, layout: reversed}
  - {name: bias true and filters past 1024, input: 1x3x1x3, filters: 1152, window: 1x1, bias: true, dtype: float32, layout: reversed}
  - {name: bias true and filters past 128, input: 3x1x7x8, filters: 129, window: 5x6, bias: true, dtype: float32, layout: reversed}
  - {name: bias true and plane past 128, input: 1x33x3x43, groups: 33, window: 1x1, bias: true, dtype: float32, layout: reversed}
  - {name: bias true and groups past 128, input: 33x129x1x1, groups: 129, window: 1x1, bias: true, dtype: float32, layout: reversed}
  - {name: bias true and channels past 1024, input: 1x4356x1x1, filters: 4, groups: 4, window: 1x1, bias: true, dtype: float32, layout: reversed}
  - {name: bias true and batch past 1024, input: 1152x4x1x1, groups: 4, window: 1x1, bias: true, dtype: float32, layout: reversed}
  - {name: bias true and groups past 1024, input: 4x1152x1x1, groups: 1152, window: 1x1, bias: true, dtype: float32, layout: reversed}
  - {name: bias true and plane past 1024, input: 3x1x39x43, window: 8x8, bias: true, dtype: float32, layout: reversed}
  - {name: bias true and groups with a long tail, input: 9x196x1x3, filters: 147, groups: 49, window: 1x3, bias: true, dtype: float32, layout: offset}
  - {name: bias true and filters past 32, input: 1x147x3x11, filters: 99, groups: 3, window: 1x1, bias: true, dtype: float32, layout: reversed}
  - {name: bias true and batch past 8192, input: 8193x1x1x1, window: 1x1, bias: true, dtype: float32, layout: reversed}
  - {name: bias true and channels past 8192, input: 1x8193x1x1, filters: 1, window: 1x1, bias: true, dtype: float32, layout: reversed}
  - {name: bias true and plane past 8192, input: 1x1x3x2771, window: 3x43, pad: 1x1, bias: true, dtype: float32, layout: reversed}
  - {name: bias true and filters past 8192, input: 1x1x1x1, filters: 8193, window: 1x1, pad_mode: valid, bias: true, dtype: float32, layout: reversed, dy_layout: "0x0x0x0"}
  - {name: bias true and batch past 65536, input: 65601x1x1x1x1, window: 1x3x43, stride: 1x3x43, pad_mode: same, dilation: 1x1x2, bias: true, dtype: bfloat16, layout: reversed, weight_layout: channels_last, y_layout: channels_last, dy_layout: channels_last, dx_layout: channels_last}
  - {name: bias true and channels past 65536, input: 1x65664x1x1, filters: 1, window: 1x1, pad_mode: same_lower, bias: true, dtype: float32, layout: reversed, weight_layout: offset, y_layout: padded, dy_layout: padded, dx_layout: offset}
  - {name: bias true and plane past 65536, input: 1x1x202x338, window: 7x7, pad_end: 1x1, bias: true, dtype: float16, layout: reversed, weight_layout: padded, y_layout: offset, dy_layout: offset, dx_layout: padded}
  - {name: bias true and filters past 65536, input: 1x1x1, filters: 65601, window: 1, stride: 2, bias: true, dtype: float64, layout: reversed, weight_layout: channels_first, y_layout: channels_first, dy_layout: channels_first, dx_layout: channels_first}
