# The batch norm bugs of docs/findings.md.
version: 1
rules:
  - op: batchnorm
    impl: torch-cpu
    versions: {torch: ["2.11.*", "2.13.*"]}
    dtype: [float16, bfloat16]
    layout: channels_first
    dy_layout: channels_last
    training: true
    step: backward
    kind: value
    reason: with dy laid out otherwise than x, backward keeps its sums in the 16-bit type

  # A tensor that is channels last as well, such as one with a single channel, is not affected.
  - op: batchnorm
    impl: torch-cuda
    versions: {torch: "2.11.*"}
    dtype: bfloat16
    mode: spatial
    layout: [channels_first, offset]
    training: true
    step: backward
    kind: value
    strict: false
    reason: channels-first backward loses float32's precision in its sums

  - op: batchnorm
    impl: torch-cuda
    versions: {torch: "2.11.*"}
    dtype: float16
    layout: offset
    training: true
    status: crashed
    reason: PyTorch hands cuDNN a tensor that is not aligned

  - op: batchnorm
    impl: cudnn
    versions: {cudnn: "9.19.*"}
    dtype: [float16, bfloat16]
    layout: offset
    training: true
    status: crashed
    reason: training faults on a 16-bit tensor that is not aligned, where it should refuse it
