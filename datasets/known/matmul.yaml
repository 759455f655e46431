# The matmul bugs of docs/findings.md.
version: 1
rules:
  - op: matmul
    impl: onnxruntime
    versions: {onnxruntime: "1.32.*"}
    dtype: int8
    k: 0
    kind: value
    strict: false  # The memory may happen to hold zeros.
    reason: MatMulInteger leaves its output unwritten where k is 0

  - op: matmul
    impl: jax
    device: H100
    versions: {jax: "0.11.*"}
    dtype: int8
    kind: value
    strict: false  # It depends on the kernel that XLA's autotuner picks.
    reason: some small int8 products come out doubled
