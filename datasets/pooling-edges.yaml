# Small hostile pooling cases. `kernsweep audit pooling-edges --all` shows which faults they catch.
#
# A kernel may support only a slice of the op, so each hostile feature comes alone on a plain 2-D case before
# it comes with others. A row is crossed with the axes that it does not set. Cheap, telling rows come first.
op: pooling
description: small hostile cases
axes:
  dtype: [float32, float16]
  layout: [channels_first, channels_last]
  mode: [max, avg, avg_in]
cases:
  # Everyday windows, on sizes that are odd and all different.
  - {name: overlapping and padded, input: 2x3x7x9, window: 3, stride: 2, pad: 1}
  - {name: nothing square, input: 2x3x9x11, window: 3x4, stride: 2x3, pad: 1x2}
  - {name: dense, input: 2x3x5x7, window: 3}
  - {name: tiling, input: 2x3x6x8, window: 2, stride: 2}
  - {name: tiling with a remainder, input: 2x3x7x9, window: 2, stride: 2}
  - {name: size-keeping, input: 2x8x8x8, window: 3, pad: 1}
  - {name: even window with padding, input: 1x2x4x4, window: 2, pad: 1}
  - {name: overlapping, input: 3x2x9x12, window: 3, stride: 2}
  - {name: overlapping and padded on even sizes, input: 2x4x8x12, window: 3, stride: 2, pad: 1}
  - {name: tiling with padding, input: 2x3x7x10, window: 2, stride: 2, pad: 1}
  - {name: dense 2x2, input: 2x3x6x5, window: 2}
  - {name: tiling 3x3, input: 2x3x10x11, window: 3, stride: 3}
  - {name: size-keeping 5x5, input: 2x3x7x8, window: 5, pad: 2}
  - {name: global, input: 2x5x7x7, window: 7}
  - {name: global and not square, input: 3x5x4x6, window: 4x6}
  - {name: one tap, input: 2x3x5x7, window: 1}
  - {name: one tap with a stride, input: 2x3x5x8, window: 1, stride: 2, dtype: float32}
  - {name: gaps between windows, input: 2x3x9x11, window: 2, stride: 3}
  - {name: gaps and padding, input: 2x3x11x14, window: 3, stride: 5, pad: 1, dtype: float32}
  - {name: 4x4 stride 2, input: 2x3x10x13, window: 4, stride: 2, pad: 1, dtype: float32}
  - {name: tiling 4x4, input: 2x3x8x16, window: 4, stride: 4, dtype: float32}
  - {name: 5x5 stride 3, input: 2x3x12x17, window: 5, stride: 3, dtype: float32}
  - {name: 6x6 stride 4, input: 2x3x11x15, window: 6, stride: 4, pad: 3, dtype: float32}
  - {name: 7x7 stride 2, input: 2x3x12x15, window: 7, stride: 2, pad: 3, dtype: float32}
  - {name: size-keeping 9x9, input: 2x2x10x11, window: 9, pad: 4, dtype: float32}

  # One thing differs between the axes.
  - {name: wide window, input: 2x3x10x10, window: 1x3}
  - {name: tall window, input: 2x3x8x8, window: 3x1, dtype: float32}
  - {name: window 2x3, input: 2x3x7x7, window: 2x3, dtype: float32}
  - {name: window 5x2, input: 2x3x9x9, window: 5x2, stride: 2, dtype: float32}
  - {name: stride across only, input: 2x3x9x9, window: 3, stride: 1x2}
  - {name: stride down only, input: 2x3x9x9, window: 3, stride: 3x1, dtype: float32}
  - {name: padding across only, input: 2x3x10x10, window: 3, pad: 0x1}
  - {name: padding down only, input: 2x3x6x6, window: 3, pad: 1x0, dtype: float32}
  - {name: pads 1 and 2, input: 2x3x8x5, window: 4, pad: 1x2, dtype: float32}
  - {name: gaps down and overlap across, input: 2x3x11x8, window: 2x3, stride: 3x1, dtype: float32}
  - {name: tiling and not square, input: 2x3x9x8, window: 3x2, stride: 3x2, dtype: float32}
  - {name: nothing square and tall, input: 3x2x13x8, window: 5x3, stride: 3x2, pad: 2x1, dtype: float32}

  # The tensors keep their sizes while one thing changes, which shows a plan kept from an earlier call.
  - {name: sizes to keep, input: 2x3x10x13, window: 3, stride: 4}
  - {name: same sizes with another stride, input: 2x3x10x13, window: 3, stride: 5}
  - {name: same sizes with padding, input: 2x3x10x13, window: 3, stride: 5, pad: 1}
  - {name: same sizes with dilation, input: 2x3x10x13, window: 3, stride: 5, pad: 1, dilation: 2, dtype: float32}
  - {name: same sizes with another window, input: 2x3x10x13, window: 4, stride: 5, pad: 1}

  # Sizes of one, and windows that outgrow the input.
  - {name: one element, input: 1x1x1x1, window: 1}
  - {name: one element in padding, input: 2x3x1x1, window: 3, pad: 1, dtype: float32}
  - {name: one plane, input: 1x1x6x7, window: 3, stride: 2, pad: 1, dtype: float32}
  - {name: one channel, input: 3x1x5x6, window: 2, dtype: float32}
  - {name: one row, input: 2x3x1x9, window: 3, pad: 1, dtype: float32}
  - {name: one column, input: 2x3x16x1, window: 3, stride: 2, pad: 1, dtype: float32}
  - {name: one output row, input: 2x3x3x9, window: 3, dtype: float32}
  - {name: one output column, input: 2x3x16x4, window: 1x4, dtype: float32}
  - {name: window over both pads, input: 2x3x2x3, window: 5, pad: 2}
  - {name: stride beyond the input, input: 2x3x4x5, window: 2, stride: 7, dtype: float32}
  - {name: one output that is not global, input: 2x3x5x6, window: 4, stride: 4, dtype: float32}
  - {name: window as large as the padded input, input: 2x3x3x4, window: 5x6, pad: 1, dtype: float32}
  - {name: window as large as the input with padding, input: 2x3x3x3, window: 3, pad: 1, dtype: float32}

  # Padding.
  - {name: padding above half the window, input: 2x3x5x6, window: 3, pad: 2}
  - {name: end padding that no window reaches, input: 2x3x8x11, window: 3, stride: 3, pad: 1, dtype: float32}
  - {name: end padding only, input: 2x3x4x5, window: 2, pad_end: 1}
  - {name: start padding only, input: 2x3x5x6, window: 3, pad: 1, pad_end: 0}
  - {name: four different pads, input: 2x3x7x8, window: 4x5, stride: 2, pad: 1x3, pad_end: 2x0}
  - {name: end padding across only, input: 2x3x6x8, window: 3, stride: 2, pad_end: 0x1, dtype: float32}
  - {name: negative end padding, input: 2x3x8x9, window: 3, pad_end: -2x-1, dtype: float32}
  - {name: negative end padding after a start pad, input: 2x3x9x8, window: 3, stride: 2, pad: 1, pad_end: -1, dtype: float32}
  - {name: same, input: 2x3x6x8, window: 3, stride: 2, pad_mode: same}
  - {name: same with an even window, input: 2x3x5x7, window: 2x4, pad_mode: same, dtype: float32}
  - {name: same in inference, input: 2x3x4x6, window: 1, stride: 2, pad_mode: same, mode: max, with_indices: false, dtype: float32}
  - {name: same with gaps, input: 2x3x8x12, window: 2, stride: 4, pad_mode: same, dtype: float32}
  - {name: same_lower, input: 2x3x6x7, window: 3x4, stride: 2, pad_mode: same_lower, dtype: float32}
  - {name: valid, input: 2x3x8x9, window: 3, stride: 2, pad_mode: valid, dtype: float32}

  # Ceil mode.
  - {name: ceil, input: 2x3x5x7, window: 2, stride: 2, ceil_mode: true}
  - {name: ceil with overlap, input: 2x3x8x10, window: 3, stride: 2, ceil_mode: true}
  - {name: ceil beyond the padding, input: 2x3x6x8, window: 3, stride: 2, pad: 1, ceil_mode: true}
  - {name: ceil far beyond the padding, input: 2x3x9x8, window: 7, stride: 3, pad: 3, ceil_mode: true, dtype: float32}
  - {name: ceil drops the last window, input: 2x3x5x17, window: 2, stride: 2, pad: 1, ceil_mode: true}
  - {name: ceil drops a column, input: 2x3x8x8, window: 3, stride: 3x4, ceil_mode: true, dtype: float32}
  - {name: ceil adds a column only, input: 2x3x7x8, window: 3, stride: 2, ceil_mode: true, dtype: float32}
  - {name: ceil changes nothing, input: 2x3x7x9, window: 3, stride: 2, pad: 1, ceil_mode: true, dtype: float32}
  - {name: ceil makes the only window, input: 2x3x2x3, window: 3x4, stride: 2, ceil_mode: true, dtype: float32}
  - {name: ceil with nothing square, input: 2x3x8x12, window: 3x4, stride: 2x3, pad: 1x2, ceil_mode: true, dtype: float32}
  - {name: ceil with uneven pads, input: 2x3x8x9, window: 4, stride: 3, pad: 2x0, pad_end: 1x2, ceil_mode: true, dtype: float32}
  - {name: ceil with gaps, input: 2x3x10x12, window: 2, stride: 3, ceil_mode: true, dtype: float32}
  - {name: ceil with stride 1, input: 2x3x5x6, window: 3, pad: 1, ceil_mode: true, dtype: float32}
  - {name: ceil with negative end padding, input: 2x3x9x10, window: 3, stride: 3, pad_end: -1, ceil_mode: true, dtype: float32, layout: channels_first}

  # Dilation.
  - {name: dilated, input: 2x3x8x9, window: 3, dilation: 2}
  - {name: dilated across only, input: 2x3x9x9, window: 2, dilation: 1x3}
  - {name: dilated down only, input: 2x3x9x9, window: 3, dilation: 2x1, dtype: float32}
  - {name: dilated with padding between taps, input: 2x3x8x9, window: 3, pad: 1, dilation: 2}
  - {name: dilated and size-keeping, input: 2x3x7x8, window: 3, pad: 2, dilation: 2, dtype: float32}
  - {name: dilated over both pads, input: 2x3x4x5, window: 3, pad: 3, dilation: 3, dtype: float32}
  - {name: dilation equal to the stride, input: 2x3x9x12, window: 2, stride: 2, dilation: 2, dtype: float32}
  - {name: dilation prime to the stride, input: 2x3x13x14, window: 3, stride: 2, pad: 1, dilation: 3, dtype: float32}
  - {name: dilated with nothing square, input: 2x3x12x17, window: 3x4, stride: 3x2, pad: 1x2, dilation: 2x3}
  - {name: dilated with ceil, input: 2x3x10x12, window: 3, stride: 2, pad: 1, dilation: 2, ceil_mode: true, dtype: float32}
  - {name: dilated with same, input: 2x3x5x5, window: 3, dilation: 2, pad_mode: same, dtype: float32}
  - {name: dilation of 2^31 - 1, input: 2x3x4x5, window: 1, dilation: 2147483647, dtype: float32}
  - {name: everything at once, input: 3x5x11x14, window: 3x4, stride: 2x3, pad: 2x1, pad_end: 1x3, dilation: 3x2, ceil_mode: true}

  # Windows with no real element, and tensors with no element.
  - {name: windows of padding, input: 2x3x4x5, window: 2, pad: 2}
  - {name: windows of end padding, input: 2x3x4x5, window: 2, stride: 2, pad_end: 3x4, dtype: float32}
  - {name: one tap in padding, input: 2x3x3x4, window: 1, pad: 1x0, dtype: float32}
  - {name: taps straddle the only row, input: 1x1x1x224, window: 2, pad: 1, dilation: 2, dtype: float32}
  - {name: taps straddle some windows, input: 2x3x5x2, window: 2, pad: 1x2, dilation: 1x3, dtype: float32}
  - {name: no images, input: 0x3x5x6, window: 2}
  - {name: no channels, input: 2x0x5x6, window: 2, dtype: float32}
  - {name: no output rows, input: 1x8x2x5, window: 3, dtype: float32}
  - {name: no output columns, input: 2x16x5x2, window: 3, dtype: float32}
  - {name: no output at all, input: 1x8x2x2, window: 3, stride: 2, dtype: float32}
  - {name: no input rows, input: 2x3x0x4, window: 2, pad: 1, dtype: float32}

  # Channels and widths at, and just past, vector, warp and block sizes.
  - {name: 4 channels, input: 2x4x5x6, window: 2, stride: 2}
  - {name: 6 channels, input: 2x6x5x6, window: 3, stride: 2, pad: 1}
  - {name: 9 channels, input: 2x9x4x5, window: 2}
  - {name: 16 channels, input: 2x16x5x6, window: 3, stride: 2, pad: 1}
  - {name: 16 channels with ceil, input: 1x16x6x8, window: 3, stride: 2, pad: 1, ceil_mode: true}
  - {name: 8 channels with nothing square, input: 2x8x8x11, window: 2x3, stride: 1x2, pad: 0x1, dilation: 2x1}
  - {name: 23 channels, input: 2x23x4x5, window: 3, pad: 1}
  - {name: 32 channels, input: 2x32x4x6, window: 2, stride: 2}
  - {name: 48 channels, input: 2x48x4x3, window: 2}
  - {name: 64 channels, input: 1x64x5x4, window: 3, stride: 2, pad: 1}
  - {name: 67 channels, input: 2x67x3x4, window: 2, dtype: float32}
  - {name: 257 channels, input: 2x257x3x4, window: 2, stride: 2}
  - {name: 1031 channels, input: 1x1031x2x3, window: 2, dtype: float32}
  - {name: 12 channels, input: 2x12x5x6, window: 3, stride: 2}
  - {name: 24 channels, input: 2x24x4x5, window: 2, pad: 1}
  - {name: 128 channels, input: 2x128x3x4, window: 3, pad: 1}
  - {name: 130 channels global, input: 2x130x3x3, window: 3}
  - {name: 512 channels global, input: 2x512x2x3, window: 2x3, dtype: float32}
  - {name: 37 images, input: 37x2x3x4, window: 2, dtype: float32}
  - {name: 16 outputs across, input: 2x2x4x32, window: 2, stride: 2}
  - {name: 17 by 19 outputs, input: 2x2x33x37, window: 3, stride: 2, pad: 1}
  - {name: 32 by 32 outputs, input: 1x2x32x32, window: 3, pad: 1, dtype: float32}
  - {name: 35 by 67 outputs, input: 1x2x35x67, window: 3, pad: 1, dtype: float32}
  - {name: 64 outputs across, input: 1x2x4x128, window: 2, stride: 2, dtype: float32}
  - {name: 261 outputs across, input: 1x2x3x521, window: 3, stride: 2, pad: 1}
  - {name: 261 outputs down, input: 1x2x521x3, window: 3, stride: 2, pad: 1, dtype: float32}
  - {name: 71 by 69 outputs, input: 2x2x141x138, window: 3, stride: 2, pad: 1, dtype: float32, layout: channels_first}
  - {name: 2101 outputs across, input: 1x2x2x4201, window: 3, stride: 2, pad: 1, layout: channels_first}
  - {name: 2101 outputs down, input: 1x2x4201x2, window: 3, stride: 2, pad: 1, layout: channels_last}

  # Everyday windows where every size is a round number, as the fastest paths want.
  - {name: round sizes with 2x2 tiles, input: 2x16x4x64, window: 2, stride: 2}
  - {name: round sizes with dense 2x2, input: 2x16x4x32, window: 2, dtype: float32}
  - {name: round sizes with dense 3x3, input: 2x16x4x32, window: 3, dtype: float32}
  - {name: round sizes with size-keeping 3x3, input: 2x16x4x32, window: 3, pad: 1}
  - {name: round sizes with overlap, input: 2x16x4x64, window: 3, stride: 2, dtype: float32}
  - {name: round sizes with overlap and padding, input: 2x16x4x64, window: 3, stride: 2, pad: 1}
  - {name: 64 by 64 with 2x2 tiles, input: 1x2x64x64, window: 2, stride: 2, dtype: float32}
  - {name: 224 by 224 with overlap and padding, input: 1x1x224x224, window: 3, stride: 2, pad: 1, dtype: float32, layout: channels_first}

  # Indices. The largest value of a type marks an empty window, so 255 positions are the most for uint8.
  - {name: image indices, input: 2x3x5x7, window: 3, mode: max, index_mode: image}
  - {name: image indices when tiling, input: 2x8x6x8, window: 2, stride: 2, mode: max, index_mode: image}
  - {name: image indices with padding, input: 2x3x9x7, window: 3, stride: 2, pad: 1, mode: max, index_mode: image}
  - {name: image indices with nothing square, input: 2x3x9x11, window: 3x4, stride: 2x3, pad: 1x2, mode: max, index_mode: image, dtype: float32}
  - {name: image indices with uneven pads, input: 2x3x6x7, window: 3, pad: 2x0, pad_end: 0x1, mode: max, index_mode: image, dtype: float32}
  - {name: image indices with dilation, input: 2x3x8x11, window: 3, pad: 1, dilation: 2x3, mode: max, index_mode: image, dtype: float32}
  - {name: image indices with ceil, input: 2x3x8x10, window: 3, stride: 2, ceil_mode: true, mode: max, index_mode: image, dtype: float32}
  - {name: image indices with empty windows, input: 2x3x4x5, window: 2, pad: 2, mode: max, index_mode: image, dtype: float32}
  - {name: image indices with gaps, input: 2x35x7x11, window: 2, stride: 3, mode: max, index_mode: image, dtype: float32}
  - {name: image indices when global, input: 2x9x17x19, window: 17x19, mode: max, index_mode: image, dtype: float32}
  - {name: image indices with no images, input: 0x3x5x6, window: 2, mode: max, index_mode: image, dtype: float32}
  - {name: image indices fill uint8, input: 2x3x15x17, window: 2, mode: max, index_mode: image, index_type: uint8, dtype: float32}
  - {name: image indices outgrow uint8, input: 2x3x16x16, window: 1, mode: max, index_mode: image, dtype: float32}
  - {name: image indices past 2048, input: 1x2x47x53, window: 3, stride: 2, mode: max, index_mode: image}
  - {name: mask indices fill uint8, input: 2x32x15x18, window: 15x17, mode: max, index_type: uint8, dtype: float32}
  - {name: mask indices in uint16, input: 2x3x7x9, window: 3, stride: 2, pad: 1, mode: max, index_type: uint16}
  - {name: mask indices in uint32, input: 2x8x7x9, window: 3, stride: 2, pad: 1, mode: max, index_type: uint32}
  - {name: mask indices in uint64, input: 2x3x7x9, window: 3, stride: 2, pad: 1, mode: max, index_type: uint64}
  - {name: image indices in uint16, input: 2x8x7x9, window: 2, mode: max, index_mode: image, index_type: uint16, dtype: float32}
  - {name: image indices in uint32, input: 2x3x7x9, window: 3, pad: 1, mode: max, index_mode: image, index_type: uint32, dtype: float32}
  - {name: image indices in uint64, input: 2x8x7x9, window: 3, stride: 2, pad: 1, mode: max, index_mode: image, index_type: uint64}
  - {name: empty windows in uint16, input: 2x3x4x5, window: 2, pad: 2, mode: max, index_type: uint16, dtype: float32}
  - {name: empty windows in uint32, input: 2x3x4x5, window: 2, pad: 2, mode: max, index_mode: image, index_type: uint32, dtype: float32}
  - {name: empty windows in uint64, input: 2x3x4x5, window: 2, pad: 2, mode: max, index_type: uint64, dtype: float32}

  # Inference, which is often another code path.
  - {name: inference, input: 2x3x5x7, window: 3, with_indices: false}
  - {name: inference when tiling, input: 2x8x6x9, window: 2, stride: 2, mode: max, with_indices: false}
  - {name: inference with padding, input: 2x16x7x9, window: 3, stride: 2, pad: 1, mode: max, with_indices: false}
  - {name: inference with nothing square, input: 2x19x9x11, window: 3x4, stride: 2x3, pad: 1x2, mode: max, with_indices: false}
  - {name: inference with uneven pads, input: 2x3x6x7, window: 3, pad: 2x0, pad_end: 0x1, mode: max, with_indices: false, dtype: float32}
  - {name: inference with dilation, input: 2x3x8x11, window: 3, pad: 1, dilation: 2x3, mode: max, with_indices: false, dtype: float32}
  - {name: inference with ceil, input: 2x8x8x10, window: 3, stride: 2, ceil_mode: true, mode: max, with_indices: false, dtype: float32}
  - {name: inference with empty windows, input: 2x3x4x5, window: 2, pad: 2, mode: max, with_indices: false, dtype: float32}
  - {name: inference when global, input: 2x67x5x6, window: 5x6, mode: max, with_indices: false, dtype: float32}
  - {name: inference with 261 outputs across, input: 1x2x3x521, window: 3, stride: 2, pad: 1, mode: max, with_indices: false, dtype: float32}
  - {name: inference with no output, input: 1x16x2x5, window: 3, mode: max, with_indices: false, dtype: float32}
  - {name: inference with gaps between rows, input: 2x3x5x7, window: 3, pad: 1, mode: max, with_indices: false, layout: padded}
  - {name: inference with a large window, input: 2x3x19x37, window: 17x19, stride: 2, mode: max, with_indices: false, dtype: float32}
  - {name: inference in 1-D, input: 2x3x13, window: 3, stride: 2, pad: 1, mode: max, with_indices: false, dtype: float32}
  - {name: inference in 3-D, input: 2x3x5x6x7, window: 2x3x4, stride: 1x2x3, pad: 0x1x2, mode: max, with_indices: false, dtype: float32}

  # Layouts.
  - {name: gaps between rows, input: 2x3x5x7, window: 3, stride: 2, pad: 1, layout: padded}
  - {name: gaps between rows when tiling, input: 2x8x4x16, window: 2, stride: 2, layout: padded}
  - {name: unaligned, input: 2x3x5x7, window: 3, pad: 1, layout: offset}
  - {name: unaligned when tiling, input: 2x8x4x16, window: 2, stride: 2, layout: offset}
  - {name: slice of channels, input: 2x3x5x7, window: 3, stride: 2, pad: 1, layout: 175x35x7x1, dtype: float32}
  - {name: slice of channels last, input: 2x8x5x7, window: 3, stride: 2, pad: 1, layout: 385x1x77x11}
  - {name: gaps between planes, input: 2x3x5x7, window: 2, layout: 120x40x7x1, dtype: float32}
  - {name: every other column, input: 2x3x5x7, window: 2, layout: 210x70x14x2, dtype: float32}
  - {name: transposed planes, input: 2x3x5x7, window: 2x3, layout: 105x35x1x5, dtype: float32}
  - {name: batch innermost, input: 2x3x5x7, window: 2, layout: 1x70x14x2, dtype: float32}
  - {name: odd strides on sizes of one, input: 1x3x1x7, window: 1x2, layout: 5x7x3x1, dtype: float32}
  - {name: x broadcast over images, input: 2x3x5x7, window: 2, layout: 0x35x7x1, dtype: float32}
  - {name: y alone channels last, input: 2x4x6x7, window: 3, stride: 2, layout: channels_first, y_layout: channels_last}
  - {name: y alone channels first, input: 2x8x6x7, window: 3, stride: 2, layout: channels_last, y_layout: channels_first}
  - {name: dy alone channels last, input: 2x4x6x7, window: 3, stride: 2, layout: channels_first, dy_layout: channels_last, dtype: float32}
  - {name: dy alone channels first, input: 2x8x6x7, window: 3, stride: 2, layout: channels_last, dy_layout: channels_first}
  - {name: dx alone channels last, input: 2x4x6x7, window: 3, stride: 2, layout: channels_first, dx_layout: channels_last, dtype: float32}
  - {name: dx alone channels first, input: 2x8x6x7, window: 3, stride: 2, layout: channels_last, dx_layout: channels_first}
  - {name: y alone with gaps, input: 2x8x5x7, window: 2, y_layout: padded, dtype: float32}
  - {name: dy alone with gaps, input: 2x8x5x7, window: 2, dy_layout: padded, dtype: float32}
  - {name: dx alone with gaps, input: 2x8x5x7, window: 2, dx_layout: padded, dtype: float32}
  - {name: outputs alone unaligned, input: 2x8x4x16, window: 2, stride: 2, y_layout: offset, dx_layout: offset, dtype: float32}
  - {name: outputs as slices of channels last, input: 2x8x4x5, window: 2, layout: channels_last, y_layout: 144x1x48x12, dx_layout: 180x1x45x9}
  - {name: dy broadcast from one value, input: 2x8x5x7, window: 3, stride: 2, pad: 1, dy_layout: 0x0x0x0, dtype: float32}
  - {name: dy broadcast over planes, input: 2x3x5x7, window: 2, dy_layout: 0x0x6x1, dtype: float32}
  - {name: dy broadcast within planes, input: 2x3x5x7, window: 2, dy_layout: 3x1x0x0, dtype: float32}
  - {name: four layouts, input: 2x3x7x9, window: 3, stride: 2, pad: 1, layout: padded, y_layout: channels_last, dy_layout: offset, dx_layout: channels_first, dtype: float32}
  - {name: image indices with gaps between rows, input: 2x3x5x7, window: 2, mode: max, index_mode: image, layout: padded}

  # More of the small windows, strides and pads for which kernels keep special paths.
  - {name: window 2 stride 3 pad 1, input: 2x3x8x12, window: 2, stride: 3, pad: 1, dtype: float32, layout: channels_first}
  - {name: window 3 stride 3 pad 0, input: 2x3x9x12, window: 3, stride: 3, pad: 0, dtype: float32, layout: channels_first}
  - {name: window 3 stride 4 pad 0, input: 2x3x11x14, window: 3, stride: 4, pad: 0, dtype: float32, layout: channels_first}
  - {name: window 3 stride 4 pad 1, input: 2x3x9x12, window: 3, stride: 4, pad: 1, dtype: float32, layout: channels_first}
  - {name: window 4 stride 1 pad 0, input: 2x3x6x7, window: 4, stride: 1, pad: 0, dtype: float32, layout: channels_first}
  - {name: window 4 stride 1 pad 1, input: 2x3x5x8, window: 4, stride: 1, pad: 1, dtype: float32, layout: channels_first}
  - {name: window 4 stride 1 pad 2, input: 2x3x6x7, window: 4, stride: 1, pad: 2, dtype: float32, layout: channels_first}
  - {name: window 4 stride 2 pad 0, input: 2x3x8x11, window: 4, stride: 2, pad: 0, dtype: float32, layout: channels_first}
  - {name: window 4 stride 2 pad 2, input: 2x3x7x10, window: 4, stride: 2, pad: 2, dtype: float32, layout: channels_first}
  - {name: window 4 stride 3 pad 0, input: 2x3x10x12, window: 4, stride: 3, pad: 0, dtype: float32, layout: channels_first}
  - {name: window 4 stride 3 pad 1, input: 2x3x9x11, window: 4, stride: 3, pad: 1, dtype: float32, layout: channels_first}
  - {name: window 4 stride 3 pad 2, input: 2x3x8x10, window: 4, stride: 3, pad: 2, dtype: float32, layout: channels_first}
  - {name: window 4 stride 4 pad 1, input: 2x3x10x13, window: 4, stride: 4, pad: 1, dtype: float32, layout: channels_first}
  - {name: window 4 stride 4 pad 2, input: 2x3x9x12, window: 4, stride: 4, pad: 2, dtype: float32, layout: channels_first}
  - {name: window 5 stride 1 pad 0, input: 2x3x7x9, window: 5, stride: 1, pad: 0, dtype: float32, layout: channels_first}
  - {name: window 5 stride 1 pad 1, input: 2x3x6x7, window: 5, stride: 1, pad: 1, dtype: float32, layout: channels_first}
  - {name: window 5 stride 2 pad 0, input: 2x3x9x12, window: 5, stride: 2, pad: 0, dtype: float32, layout: channels_first}
  - {name: window 5 stride 2 pad 1, input: 2x3x8x11, window: 5, stride: 2, pad: 1, dtype: float32, layout: channels_first}
  - {name: window 5 stride 2 pad 2, input: 2x3x9x10, window: 5, stride: 2, pad: 2, dtype: float32, layout: channels_first}
  - {name: window 5 stride 3 pad 1, input: 2x3x10x12, window: 5, stride: 3, pad: 1, dtype: float32, layout: channels_first}
  - {name: window 5 stride 3 pad 2, input: 2x3x11x13, window: 5, stride: 3, pad: 2, dtype: float32, layout: channels_first}
  - {name: window 5 stride 4 pad 2, input: 2x3x10x13, window: 5, stride: 4, pad: 2, dtype: float32, layout: channels_first}
  - {name: window 5 stride 5 pad 0, input: 2x3x10x16, window: 5, stride: 5, pad: 0, dtype: float32, layout: channels_first}
  - {name: window 6 stride 1 pad 2, input: 2x3x7x9, window: 6, stride: 1, pad: 2, dtype: float32, layout: channels_first}
  - {name: window 6 stride 2 pad 0, input: 2x3x10x13, window: 6, stride: 2, pad: 0, dtype: float32, layout: channels_first}
  - {name: window 7 stride 1 pad 3, input: 2x3x8x9, window: 7, stride: 1, pad: 3, dtype: float32, layout: channels_first}
  - {name: window 7 stride 3 pad 1, input: 2x3x12x16, window: 7, stride: 3, pad: 1, dtype: float32, layout: channels_first}
  - {name: window 8 stride 8 pad 0, input: 2x3x16x25, window: 8, stride: 8, pad: 0, dtype: float32, layout: channels_first}
  - {name: window 8 stride 4 pad 2, input: 2x3x13x16, window: 8, stride: 4, pad: 2, dtype: float32, layout: channels_first}
  - {name: window 11 stride 4 pad 5, input: 2x3x14x19, window: 11, stride: 4, pad: 5, dtype: float32, layout: channels_first}

  # Pairs of features that no row above has together.
  - {name: 5x5 with unequal strides, input: 2x1x3x1, window: 5, stride: 2x1, pad: 2, dtype: float32}
  - {name: unequal strides with gaps, input: 2x1x2x8, window: 1, stride: 2x3, dtype: float32}
  - {name: a large window with gaps, input: 2x3x4x2, window: 9, stride: 10, pad: 3x4, dtype: float32}
  - {name: a large window with tiling and whole vectors, input: 2x8x8x1, window: 9, stride: 9, pad: 4, dtype: float32}
  - {name: many images with a large window and one channel, input: 9x1x8x2, window: 11x7, stride: 2, pad: 5x3, dtype: float32}
  - {name: uneven pads with 5x5 and one channel, input: 1x1x2x74, window: 5, stride: 2x1, pad: 2, pad_end: 1, dtype: float32}
  - {name: a channel tail with dilation, input: 1x35x1x5, window: 1, stride: 2, dilation: 2, dtype: float32}
  - {name: a channel tail with uneven pads, input: 2x35x1x3, window: 2, stride: 3, pad: 1, pad_end: 0, dtype: float32}
  - {name: tall with dilation, input: 2x1x138x1, window: 2, stride: 2x3, pad: 1, dilation: 2, dtype: float32}
  - {name: dilation with 5x5 and many images, input: 9x1x6x6, window: 5, pad: 2, dilation: 1x2, dtype: float32}
  - {name: a channel tail with a large window and unequal strides, input: 1x35x3x4, window: 9, stride: 3x1, pad: 4, dtype: float32}
  - {name: dilation with a large window and a tall window, input: 2x3x9x8, window: 11x7, stride: 12, pad: 5x3, dilation: 1x2, dtype: float32}
  - {name: tall with ceil, input: 2x1x142x2, window: 3, stride: 2, ceil_mode: true, dtype: float32}
  - {name: ceil with a large window and gaps, input: 9x1x8x8, window: 9, stride: 10, pad: 0x4, ceil_mode: true, dtype: float32}
  - {name: uneven pads with a flat window and a small input, input: 9x8x8x1, window: 11x1, stride: 12, pad_end: 4x0, dtype: float32}
  - {name: tall with one channel and unequal strides, input: 1x1x73x8, window: 1x7, stride: 1x7, pad: 0x2, dtype: float32}
  - {name: whole vectors with a wide window and gaps, input: 9x8x2x5, window: 1x7, stride: 8, pad: 0x3, dtype: float32}
  - {name: 3x3 with a channel tail and many images, input: 9x35x1x3, window: 3, stride: 2, pad: 1x0, dtype: float32}
  - {name: ceil with 5x5 and a channel tail, input: 1x35x2x15, window: 5, stride: 5, pad: 0x1, ceil_mode: true, dtype: float32}
  - {name: uneven pads with a large window and tall, input: 2x1x78x7, window: 9, pad: 4, pad_end: 2x4, dtype: float32}
  - {name: wide with 2x2 and many images, input: 9x1x3x70, window: 2, pad: 0x1, dtype: float32}
  - {name: 2x2 with tall and a small input, input: 9x3x73x1, window: 2, stride: 1x2, pad: 1, dtype: float32}
  - {name: ceil with a tall window and unequal strides, input: 1x1x8x265, window: 7x4, stride: 7x4, ceil_mode: true, dtype: float32}
  - {name: tall with gaps and whole vectors, input: 1x8x272x1, window: 3, stride: 4, pad: 1, dtype: float32}
  - {name: wide with whole vectors and unequal strides, input: 2x8x1x136, window: 7x2, stride: 7x2, pad: 3x1, dtype: float32}
  - {name: many images with 5x5 and tiling, input: 9x8x4x8, window: 5, stride: 5, pad: 1x2, dtype: float32}
  - {name: many images with a channel tail and a small input, input: 9x35x1x8, window: 11x1, stride: 12, pad: 5x0, dtype: float32}
  - {name: 5x5 with gaps and one channel, input: 1x1x8x403, window: 5, stride: 6, pad: 0x2, dtype: float32}
  - {name: a channel tail with a wide window and wide, input: 1x35x1x135, window: 1x3, stride: 2, pad: 0x1, dtype: float32}
  - {name: wide with tall, input: 1x1x69x72, window: 1x2, pad: 0x1, dtype: float32}
  - {name: a channel tail with 5x5 and tall, input: 2x35x72x1, window: 5, pad: 2, dtype: float32}

  # 1-D.
  - {name: 1-D overlapping and padded, input: 2x3x13, window: 3, stride: 2, pad: 1}
  - {name: 1-D dense, input: 2x3x5, window: 2}
  - {name: 1-D tiling, input: 2x8x18, window: 4, stride: 4}
  - {name: 1-D gaps, input: 2x17x15, window: 2, stride: 3, dtype: float32}
  - {name: 1-D global, input: 3x5x37, window: 37, dtype: float32}
  - {name: 1-D uneven pads, input: 2x3x9, window: 4, pad: 1, pad_end: 3, dtype: float32}
  - {name: 1-D ceil, input: 2x3x5, window: 2, stride: 2, ceil_mode: true, dtype: float32}
  - {name: 1-D ceil beyond the padding, input: 2x3x9, window: 7, stride: 3, pad: 3, ceil_mode: true, dtype: float32}
  - {name: 1-D ceil drops the last window, input: 2x3x17, window: 2, stride: 2, pad: 1, ceil_mode: true, dtype: float32}
  - {name: 1-D dilated, input: 2x3x14, window: 3, stride: 2, pad: 1, dilation: 3, dtype: float32}
  - {name: 1-D dilated with same, input: 1x2x5, window: 2, dilation: 2, pad_mode: same, dtype: float32}
  - {name: 1-D dilated with same on one element, input: 2x3x1, window: 3, dilation: 3, pad_mode: same, dtype: float32}
  - {name: 1-D windows of padding, input: 2x3x4, window: 2, pad: 3, dtype: float32}
  - {name: 1-D no output, input: 2x8x2, window: 3, dtype: float32}
  - {name: 1-D gaps between rows, input: 2x3x11, window: 3, pad: 1, layout: padded, dtype: float32}
  - {name: 1-D image indices, input: 2x3x301, window: 3, stride: 2, pad: 1, mode: max, index_mode: image, dtype: float32}

  # 3-D.
  - {name: 3-D overlapping and padded, input: 2x3x5x6x7, window: 3, stride: 2, pad: 1}
  - {name: 3-D tiling, input: 2x8x4x4x4, window: 2, stride: 2}
  - {name: 3-D nothing square, input: 2x3x5x8x11, window: 2x3x4, stride: 1x2x3, pad: 0x1x2}
  - {name: 3-D nothing square and deep, input: 2x3x11x6x4, window: 4x3x2, stride: 3x2x1, pad: 2x0x1, dtype: float32}
  - {name: 3-D dense, input: 2x3x4x5x6, window: 3, dtype: float32}
  - {name: 3-D within frames, input: 2x3x3x6x7, window: 1x3x3, stride: 1x2x2, pad: 0x1x1, dtype: float32}
  - {name: 3-D across frames, input: 2x17x7x2x3, window: 3x1x1, stride: 2x1x1, dtype: float32}
  - {name: 3-D one frame, input: 2x3x1x4x5, window: 3, pad: 1, dtype: float32}
  - {name: 3-D gaps, input: 2x3x6x7x8, window: 2, stride: 3, dtype: float32}
  - {name: 3-D global, input: 2x5x3x4x5, window: 3x4x5, dtype: float32}
  - {name: 3-D uneven pads, input: 2x3x4x5x6, window: 3, pad: 2x0x1, pad_end: 0x1x2, dtype: float32}
  - {name: 3-D same, input: 2x3x4x5x6, window: 3x2x3, stride: 2, pad_mode: same, dtype: float32}
  - {name: 3-D ceil, input: 2x3x4x6x8, window: 3, stride: 2, pad: 1, ceil_mode: true, dtype: float32}
  - {name: 3-D ceil drops the last window, input: 2x3x5x5x5, window: 3, stride: 3, pad: 1, ceil_mode: true, dtype: float32}
  - {name: 3-D dilated, input: 2x3x7x6x5, window: 2, pad: 1, dilation: 3x2x1, dtype: float32}
  - {name: 3-D dilation of 2^31 - 1, input: 1x2x2x3x4, window: 1, dilation: 2147483647, dtype: float32}
  - {name: 3-D windows of padding, input: 2x3x2x3x4, window: 2, pad: 2x0x1, dtype: float32}
  - {name: 3-D no images, input: 0x3x3x4x5, window: 2, dtype: float32}
  - {name: 3-D everything at once, input: 2x3x7x8x9, window: 3x2x3, stride: 2x3x2, pad: 1x0x2, pad_end: 2x1x0, dilation: 2x3x1, ceil_mode: true, dtype: float32}
  - {name: 3-D gaps between rows, input: 2x3x3x4x5, window: 2, pad: 1, layout: padded, dtype: float32}
  - {name: 3-D mixed layouts, input: 2x4x3x4x5, window: 2, y_layout: channels_first, dy_layout: channels_last, dx_layout: padded, dtype: float32}
  - {name: 3-D image indices, input: 2x3x5x8x11, window: 2x3x4, stride: 1x2x3, pad: 1x1x2, mode: max, index_mode: image}
  - {name: 3-D image indices in uint64, input: 2x3x4x4x4, window: 2, stride: 2, mode: max, index_mode: image, index_type: uint64, dtype: float32}

  # The other types.
  - {name: bfloat16 overlapping and padded, input: 2x3x7x9, window: 3, stride: 2, pad: 1, dtype: bfloat16}
  - {name: bfloat16 dense with 23 channels, input: 2x23x5x7, window: 3, dtype: bfloat16}
  - {name: bfloat16 tiling with 16 channels, input: 2x16x4x16, window: 2, stride: 2, dtype: bfloat16}
  - {name: bfloat16 size-keeping, input: 2x8x7x8, window: 5, pad: 2, dtype: bfloat16}
  - {name: bfloat16 nothing square, input: 2x3x9x11, window: 3x4, stride: 2x3, pad: 1x2, dtype: bfloat16}
  - {name: bfloat16 ceil, input: 2x3x6x8, window: 3, stride: 2, pad: 1, ceil_mode: true, dtype: bfloat16}
  - {name: bfloat16 dilated, input: 2x3x8x11, window: 3, pad: 1, dilation: 2x3, dtype: bfloat16}
  - {name: bfloat16 with 259 channels, input: 1x259x3x4, window: 2, dtype: bfloat16}
  - {name: bfloat16 with 261 outputs across, input: 1x2x3x521, window: 3, stride: 2, pad: 1, dtype: bfloat16}
  - {name: bfloat16 windows of padding, input: 2x3x4x5, window: 2, pad: 2, dtype: bfloat16}
  - {name: bfloat16 everything at once, input: 2x5x11x14, window: 3x4, stride: 2x3, pad: 2x1, pad_end: 1x3, dilation: 3x2, ceil_mode: true, dtype: bfloat16}
  - {name: bfloat16 1-D, input: 2x3x13, window: 3, stride: 2, pad: 1, dtype: bfloat16}
  - {name: bfloat16 3-D, input: 2x3x4x5x6, window: 3, stride: 2, pad: 1, dtype: bfloat16}
  - {name: bfloat16 unaligned, input: 2x8x4x16, window: 2, stride: 2, layout: offset, dtype: bfloat16}
  - {name: bfloat16 image indices, input: 2x3x17x19, window: 3, stride: 2, mode: max, index_mode: image, dtype: bfloat16}
  - {name: bfloat16 inference, input: 2x8x7x9, window: 3, stride: 2, pad: 1, mode: max, with_indices: false, dtype: bfloat16}
  - {name: float64 overlapping and padded, input: 2x3x7x9, window: 3, stride: 2, pad: 1, dtype: float64}
  - {name: float64 dense with 5 channels, input: 2x5x5x7, window: 3, dtype: float64}
  - {name: float64 tiling with 8 channels, input: 2x8x4x16, window: 2, stride: 2, dtype: float64}
  - {name: float64 nothing square, input: 2x3x9x11, window: 3x4, stride: 2x3, pad: 1x2, dtype: float64}
  - {name: float64 ceil, input: 2x3x6x8, window: 3, stride: 2, pad: 1, ceil_mode: true, dtype: float64}
  - {name: float64 everything at once, input: 2x5x11x14, window: 3x4, stride: 2x3, pad: 2x1, pad_end: 1x3, dilation: 3x2, ceil_mode: true, dtype: float64}
  - {name: float64 1-D, input: 2x3x13, window: 3, stride: 2, pad: 1, dtype: float64}
  - {name: float64 3-D, input: 2x3x4x5x6, window: 3, stride: 2, pad: 1, dtype: float64}
  - {name: float64 unaligned, input: 2x8x4x16, window: 2, stride: 2, layout: offset, dtype: float64}
  - {name: float64 inference, input: 2x8x7x9, window: 3, stride: 2, pad: 1, mode: max, with_indices: false, dtype: float64}
  - {name: int8 overlapping and padded, input: 2x3x7x9, window: 3, stride: 2, pad: 1, dtype: int8}
  - {name: int8 tiling with 32 channels, input: 2x32x4x32, window: 2, stride: 2, dtype: int8}
  - {name: int8 with 14 channels, input: 2x14x5x7, window: 3, dtype: int8}
  - {name: int8 with 17 channels, input: 2x17x5x6, window: 2, dtype: int8}
  - {name: int8 nothing square with 23 channels, input: 2x23x9x11, window: 3x4, stride: 2x3, pad: 1x2, dtype: int8}
  - {name: int8 everything at once, input: 2x5x11x14, window: 3x4, stride: 2x3, pad: 2x1, pad_end: 1x3, dilation: 3x2, ceil_mode: true, dtype: int8}
  - {name: int8 windows of padding, input: 2x3x4x5, window: 2, pad: 2, dtype: int8}
  - {name: int8 1-D, input: 2x3x13, window: 3, stride: 2, pad: 1, dtype: int8}
  - {name: int8 3-D, input: 2x3x4x5x6, window: 3, stride: 2, pad: 1, dtype: int8}
  - {name: int8 gaps between rows, input: 2x16x4x16, window: 2, stride: 2, layout: padded, dtype: int8}
  - {name: int8 inference, input: 2x16x7x9, window: 3, stride: 2, pad: 1, mode: max, with_indices: false, dtype: int8}
  - {name: uint8 overlapping and padded, input: 2x19x7x9, window: 3, stride: 2, pad: 1, dtype: uint8}
  - {name: uint8 tiling with 16 channels, input: 2x16x4x32, window: 2, stride: 2, dtype: uint8}
  - {name: uint8 ceil, input: 2x3x6x8, window: 3, stride: 2, pad: 1, ceil_mode: true, dtype: uint8}
  - {name: uint8 3-D, input: 2x3x4x5x6, window: 3, stride: 2, pad: 1, dtype: uint8}
  - {name: uint8 unaligned, input: 2x16x4x16, window: 2, stride: 2, layout: offset, dtype: uint8}

  # Large windows. One that slides by its own size has each of its taps as the maximum somewhere.
  - {name: 169 taps, input: 2x3x14x15, window: 13, pad: 6, dtype: float32}
  - {name: 256 taps, input: 1x2x31x33, window: 16}
  - {name: 289 taps with padding, input: 2x3x21x23, window: 17, stride: 2, pad: 8}
  - {name: 289 taps, input: 1x2x35x37, window: 17, dtype: float32}
  - {name: global over 1023 taps, input: 2x33x31x33, window: 31x33, dtype: float32, layout: channels_first}
  - {name: 300 taps across, input: 1x2x1x641, window: 1x300, dtype: float32}
  - {name: 300 taps down, input: 1x2x641x1, window: 300x1, dtype: float32}
  - {name: 1089 taps, input: 1x1x67x69, window: 33, dtype: float32, layout: channels_first}
  - {name: 1225 taps with a stride, input: 2x3x39x41, window: 35, stride: 2, dtype: float32}
  - {name: 4225 taps, input: 1x1x131x133, window: 65, mode: max, dtype: float32, layout: channels_first}
  - {name: 8192 taps, input: 1x3x128x64, window: 128x64, dtype: float16}
  - {name: 5183 taps on many planes, input: 2x7x73x71, window: 73x71, dtype: float32}
  - {name: 1-D 1100 taps, input: 1x1x2301, window: 1100, dtype: float32, layout: channels_first}
  - {name: 1-D 4099 taps with a stride, input: 2x3x4171, window: 4099, stride: 7}
  - {name: 3-D 343 taps, input: 1x2x12x13x14, window: 7, dtype: float32}
  - {name: bfloat16 529 taps, input: 2x3x25x27, window: 23, dtype: bfloat16}
  - {name: float64 529 taps, input: 2x3x25x27, window: 23, dtype: float64}
  - {name: int8 529 taps, input: 2x3x25x27, window: 23, dtype: int8}
  - {name: uint8 529 taps, input: 2x3x25x27, window: 23, dtype: uint8}
  - {name: mask indices fill uint16, input: 1x1x255x257, window: 255x257, mode: max, index_type: uint16, dtype: float32, layout: channels_first}
  - {name: 77361 taps, input: 1x1x321x241, window: 321x241, layout: channels_first}

  # Past launch limits, on thin tensors.
  - {name: image indices fill uint16, input: 1x1x255x257, window: 2, stride: 2, pad: 1, mode: max, index_mode: image, index_type: uint16, dtype: float32, layout: channels_first}
  - {name: image indices outgrow uint16, input: 1x2x363x365, window: 3, stride: 2, pad: 1, mode: max, index_mode: image, dtype: float32}
  - {name: 65661 images, input: 65661x1x2x2, window: 2, dtype: float32}
  - {name: 65661 channels, input: 1x65661x2x2, window: 2}
  - {name: 66049 planes, input: 257x257x2x2, window: 2, stride: 2, dtype: float32}
  - {name: inference on 66049 planes, input: 257x257x2x2, window: 2, mode: max, with_indices: false, dtype: float32, layout: channels_first}
  - {name: 65600 outputs down, input: 1x2x65601x2, window: 2, dtype: float32}
  - {name: 65600 outputs across, input: 1x2x2x65601, window: 2, dtype: float32}
  - {name: 1-D 65600 outputs, input: 1x2x131200, window: 3, stride: 2, pad: 1, dtype: float32}
  - {name: 1-D 65661 channels, input: 1x65661x4, window: 4, dtype: float32, layout: channels_first}
  - {name: 3-D 65600 outputs deep, input: 1x1x65601x2x2, window: 2, dtype: float32, layout: channels_first}
  - {name: 3-D 65600 outputs down, input: 1x1x2x65601x2, window: 2, dtype: float32, layout: channels_first}
  - {name: 3-D 65600 outputs across, input: 1x1x2x2x65601, window: 2, dtype: float32, layout: channels_first}
  - {name: 3-D 66049 planes, input: 257x257x2x1x2, window: 2x1x2, dtype: float32, layout: channels_first}
  - {name: over 2^20 outputs, input: 3x5x263x269, window: 2, dtype: float32, layout: channels_first}
