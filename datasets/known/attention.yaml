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
