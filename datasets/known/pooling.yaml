# The pooling bugs of docs/findings.md. A dilation written out, such as 1x1x1, also rules out 2-D cases.
version: 1
rules:
  - op: pooling
    impl: torch-cuda
    versions: {torch: "2.11.*"}
    mode: [avg, avg_in]
    layout: [channels_last, 385x1x77x11]
    pad: {from: 1}
    dilation: 1x1
    step: backward
    kind: value
    reason: the channels-last backward of avg_pool2d is wrong with padding
    link: https://github.com/pytorch/pytorch/issues/107201

  - op: pooling
    impl: torch-cuda
    versions: {torch: "2.11.*"}
    mode: max
    layout: [channels_last, 385x1x77x11]
    fill: [inf, neg_inf, mixed]
    kind: value
    reason: channels-last max_pool2d gives a window of -inf the index 0

  - op: pooling
    impl: torch-cuda
    versions: {torch: "2.11.*"}
    mode: max
    dilation: 2147483647
    kind: [value, crash, exception, sanitizer]
    reason: the loop over a window's taps overflows, and reads far outside the input
    link: https://github.com/pytorch/pytorch/issues/189664

  # Whether a write outside the heap block is noticed depends on the allocator.
  - op: pooling
    impl: [torch-cpu, torch-cuda, torch-compile]
    versions: {torch: ["2.11.*", "2.13.*"]}
    mode: max
    input: [1x1x1x224, 2x1x138x1]
    dilation: {from: 2}
    step: backward
    kind: [value, crash, exception]
    strict: false
    reason: a window of padding alone gets an index all the same, and backward uses it

  - op: pooling
    impl: torch-cpu
    versions: {torch: ["2.11.*", "2.13.*"]}
    mode: max
    layout: channels_last
    dilation: [1x1x1, 2x2x2, 3x2x1, 2147483647x2147483647x2147483647]
    fill: [inf, neg_inf, mixed, impulse, ties, negative]
    kind: value
    reason: channels-last max_pool3d leaves the depth out of the index of a window of the lowest value

  - op: pooling
    impl: [torch-cpu, torch-cuda, torch-compile]
    versions: {torch: ["2.11.*", "2.13.*"]}
    mode: [avg, avg_in]
    dtype: float16
    window: 321x241
    step: backward
    kind: value
    reason: the divisor of the gradient overflows float16

  - op: pooling
    impl: torch-cpu
    versions: {torch: ["2.11.*", "2.13.*"]}
    mode: max
    dtype: [int8, uint8]
    layout: channels_last
    step: forward
    kind: exception
    reason: channels-last 8-bit max pooling raises on a plane of more than 127 elements

  - op: pooling
    impl: torch-compile
    versions: {torch: ["2.11.*", "2.13.*"]}
    mode: avg_in
    ceil_mode: true
    step: backward
    kind: value
    reason: backward divides an overhanging window by all its taps, and forward does not

  - op: pooling
    impl: torch-compile
    versions: {torch: ["2.11.*", "2.13.*"]}
    mode: max
    pad: {from: 1}
    fill: [inf, neg_inf, mixed]
    kind: [value, exception]
    reason: the index of a padded window of -inf points into the padding

  - op: pooling
    impl: torch-compile
    versions: {torch: ["2.11.*", "2.13.*"]}
    mode: max
    pad: {from: 1}
    dtype: [int8, uint8]
    kind: value
    reason: the index of a padded window of the lowest integer points into the padding

  - op: pooling
    impl: cudnn
    versions: {cudnn: "9.19.*"}
    mode: max
    fill: [inf, neg_inf, mixed]
    step: forward
    kind: value
    reason: a window of -inf gives the lowest finite value

  # With the default fills, these cases fail earlier, on -inf.
  - op: pooling
    impl: cudnn
    versions: {cudnn: "9.19.*"}
    mode: max
    layout: channels_first
    input: {from: 65536}
    step: backward
    kind: exception
    strict: false
    reason: backward fails to launch with 65661 channels

  - op: pooling
    impl: onnxruntime
    versions: {onnxruntime: "1.32.*"}
    pad_mode: [same, same_lower]
    dilation: {from: 2}
    kind: [shape, value, exception]
    reason: SAME works out its padding without the dilation

  - op: pooling
    impl: onnxruntime
    versions: {onnxruntime: "1.32.*"}
    dtype: [float32, float16]
    input: [1x8x2x5, 1x16x2x5, 2x16x5x2]
    kind: crash
    reason: an empty output divides by zero in the kernel for blocked channels

  - op: pooling
    impl: onnxruntime
    versions: {onnxruntime: "1.32.*"}
    mode: max
    with_indices: false
    pad_mode: [same, same_lower]
    stride: {from: 2}
    kind: exception
    reason: SAME raises where the windows stop short of the input

  - op: pooling
    impl: onnxruntime
    versions: {onnxruntime: "1.32.*"}
    mode: max
    with_indices: false
    dtype: float32
    fill: [inf, neg_inf, mixed]
    kind: value
    reason: without indices, a window of -inf gives the lowest finite value

  - op: pooling
    impl: jax
    versions: {jax: ["0.10.*", "0.11.*"]}
    mode: max
    pad_end: {to: -1}
    step: backward
    kind: exception
    reason: the gradient of a max with negative padding raises

  - op: pooling
    impl: jax
    device: cpu
    versions: {jax: "0.10.*"}
    mode: max
    fill: [nan, mixed]
    step: forward
    kind: value
    reason: from 4096 elements on, some max reductions drop NaN
