# The reduce bugs of docs/findings.md.
version: 1
rules:
  # Only tensors of 4096 elements or more fail, and which of them depends on the type and on what XLA fuses.
  - op: reduce
    impl: jax
    device: cpu
    versions: {jax: "0.10.*"}
    mode: [min, max, norm_inf]
    fill: [nan, aimed_nan]
    kind: value
    strict: false
    reason: on the CPU, the minimum or maximum of a large array loses NaN

  # A case passes if no row is all infinite, and in float16 with no indices, where y rounds back to infinity.
  - op: reduce
    impl: cudnn
    versions: {cudnn: "9.19.*"}
    mode: [min, max]
    fill: [inf, neg_inf, extreme]
    kind: value
    strict: false
    reason: a row of -inf gives a finite maximum and no index, and likewise a row of +inf a minimum
