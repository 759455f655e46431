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

  # In inference, float16 does not go to cuDNN, and so has the bug too.
  - op: batchnorm
    impl: torch-cuda
    versions: {torch: "2.11.*"}
    dtype: [float16, bfloat16]
    mode: spatial
    layout: [channels_first, offset]
    step: backward_inference
    kind: value
    strict: false
    reason: channels-first backward loses float32's precision in its sums

  # The same kernel runs for whatever PyTorch does not take for channels last.
  - op: batchnorm
    impl: torch-cuda
    versions: {torch: "2.11.*"}
    id: [b8926ed543cc, 5592953ee70d, b2ba4afcfec0, f1171ba3f088, 1e7c636f9f67, e07b79b06736, ece411ef86d2,
         a158ba96907b, bc7ad577898e, 5ed1f54bce0f, 9ebaf13f3c9b, 6819929971d1, a3c8fd35f4e8, 5dfc7df5150e,
         a15065737e47, c4408b302fd8, 2ee35ba62acc]
    direction: backward
    kind: value
    reason: with a strided x or dy, backward loses float32's precision in its sums

  - op: batchnorm
    impl: torch-cuda
    versions: {torch: "2.11.*"}
    id: [7282f281f82f, 0726eb1638b1]
    step: forward
    kind: value
    reason: the mean of a strided float16 tensor is rounded to float16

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
