# The activation bugs of docs/findings.md. They depend on the processor.
version: 1
rules:
  - op: activation
    impl: torch-cpu
    versions: {torch: ["2.11.*", "2.13.*"]}
    mode: gelu
    dtype: [float32, bfloat16]
    step: forward
    fill: [inf, tiny, mixed]
    kind: value
    strict: false
    reason: with AVX-512, oneDNN's GELU gives NaN for +inf, and flushes bfloat16 subnormals
