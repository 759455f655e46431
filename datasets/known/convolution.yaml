# The convolution bugs of docs/findings.md.
version: 1
rules:
  - op: convolution
    impl: cudnn
    versions: {cudnn: "9.19.*"}
    dtype: float16
    layout: channels_last
    groups: 1
    fill: inf
    step: forward
    kind: value
    reason: some float16 kernels write 0 for a sum of -inf

  - op: convolution
    impl: cudnn
    versions: {cudnn: "9.19.*"}
    dtype: [float16, bfloat16]
    groups: {from: 2}
    fill: [nan, inf]
    step: forward
    kind: value
    reason: a NaN in one small group reaches its neighbours' outputs

  - op: convolution
    impl: cudnn
    versions: {cudnn: "9.19.*"}
    id: [547ada48a5b6, eec8337dd00f]
    step: backward_data
    kind: value
    reason: one kernel of the data gradient adds in 16 bits

  - op: convolution
    impl: torch-cpu
    versions: {torch: ["2.11.*", "2.13.*"]}
    id: [eec8337dd00f, ca07548934cf]
    step: backward_weight
    fill: [nan, inf]
    kind: value
    strict: false
    reason: with AVX-512 BF16, a NaN reaches the gradients of taps that never meet it

  - op: convolution
    impl: torch-cuda
    versions: {torch: "2.11.*"}
    id: [263e2b4fbda4]
    status: crashed
    reason: the weight gradient faults on an input that is not aligned

  - op: convolution
    impl: jax
    device: cpu
    versions: {jax: ["0.10.*", "0.11.*"]}
    dtype: float64
    groups: {from: 2}
    fill: [nan, inf]
    kind: value
    strict: false
    reason: in float64, a NaN in one group reaches the others

  - op: convolution
    impl: jax
    device: cpu
    versions: {jax: ["0.10.*", "0.11.*"]}
    id: [f3d4baf312ac, dd42f8ac715f, 263e2b4fbda4, b81fd5848ea4]
    kind: value
    strict: false
    reason: one value times more than 32768 weights gives uninitialised memory

  # XLA chooses a kernel by timing.
  - op: convolution
    impl: jax
    device: cuda
    versions: {jax: "0.11.*"}
    id: [4035b830ba0b]
    step: backward_data
    kind: value
    strict: false
    reason: a bfloat16 data gradient of whole numbers is an ulp off, as when partial sums are rounded
