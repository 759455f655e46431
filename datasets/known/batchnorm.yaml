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

  # The same bug, in those cases of batchnorm-edges whose tensors PyTorch takes for neither of its formats.
  - op: batchnorm
    impl: torch-cpu
    versions: {torch: ["2.11.*", "2.13.*"]}
    id: [9bad37377a9a, b8926ed543cc, 527bd020d1da, b2ba4afcfec0, f1171ba3f088, 09072150a291, e07b79b06736,
         ece411ef86d2, 64645f2affb1, bc7ad577898e, 5ed1f54bce0f, 9ebaf13f3c9b, 6819929971d1, 7282f281f82f,
         1a53cef3ca4c, dd590af16eb3, 5dfc7df5150e, ff126830f72e, a15065737e47, f66bc2e4a6cc, c4408b302fd8,
         2ee35ba62acc, 7fe0acd51c09]
    direction: backward
    kind: value
    strict: false
    reason: with a strided x or dy, backward keeps its sums in the 16-bit type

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
