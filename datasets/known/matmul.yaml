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
