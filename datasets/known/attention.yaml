# The attention bugs of docs/findings.md.
version: 1
rules:
  - op: attention
    impl: [torch-cpu, torch-flash]
    device: cpu
    versions: {torch: ["2.11.*", "2.13.*"]}
    dtype: [float16, bfloat16]
    step: backward
    kind: value
    strict: false
    reason: the CPU's flash backend adds up its gradients in 16 bits, which shows in a long sequence or a large group

  - op: attention
    impl: [torch-flash, torch-efficient, torch-cudnn, torch-cuda]
    device: H100
    versions: {torch: "2.11.*"}
    layout: padded
    kind: [value, exception, crash]
    reason: no backend declines rows that are not aligned to 16 bytes

  - op: attention
    impl: [torch-flash, torch-cudnn, torch-cuda]
    device: H100
    versions: {torch: "2.11.*"}
    batch: {from: 65536}
    kind: exception
    reason: the flash and cuDNN backends raise on a batch past 65535

  - op: attention
    impl: torch-flash
    device: H100
    versions: {torch: "2.11.*"}
    q_len: 150
    kv_len: 40
    causal: none
    window_left: {from: 0}
    window_right: -1
    step: forward
    kind: value
    reason: with more queries than keys, a window that is open on the right ends after kv_len keys

  - op: attention
    impl: [torch-cudnn, torch-cuda]
    device: H100
    versions: {torch: "2.11.*"}
    batch: 0
    kind: exception
    reason: an empty batch gives None

  - &masked
    op: attention
    impl: [torch-cudnn, torch-cuda]
    device: H100
    versions: {torch: "2.11.*"}
    window_left: {from: 0}
    fill: huge
    step: forward
    kind: value
    reason: a boolean mask only takes 65504 off a score
  - {<<: *masked, window_left: -1, window_right: {from: 0}}
  - {<<: *masked, window_left: -1, causal: bottom_right}

  - &negative
    op: attention
    impl: [torch-cudnn, torch-cuda]
    device: H100
    versions: {torch: "2.11.*"}
    kv_len: {from: 64, step: 128}
    fill: negative
    step: backward
    kind: value
    strict: false
    reason: cuDNN 9.19 gives NaN gradients where all of a row's scores are far below 0
  - {<<: *negative, q_len: 1, kv_len: {from: 128, step: 128}}

  - op: attention
    impl: torch-cuda
    device: H100
    versions: {torch: "2.11.*"}
    batch: 8500
    heads: 32
    step: backward
    kind: value
    reason: dq and dk are wrong from element 2^31 on
