# The layer norm bugs of docs/findings.md.
version: 1
rules:
  - op: layernorm
    impl: torch-cuda
    versions: {torch: "2.11.*"}
    id: [08292f21ce88, dc11546407eb, 4e051c9feb33]
    step: backward
    kind: exception
    reason: past 65536 rows, the gradient of a parameter with several dimensions gets the wrong shape

  - op: layernorm
    impl: torch-cuda
    versions: {torch: "2.11.*"}
    id: [5e338a8dfee0]
    step: backward
    kind: value
    strict: false
    reason: past 65536 rows, the partial sums of the parameters' gradients are rounded to 16 bits

  - op: layernorm
    impl: jax
    versions: {jax: ["0.10.*", "0.11.*"]}
    id: [c3a6c6c91ff7, 0eeaa27b35da]
    step: backward
    kind: value
    strict: false
    reason: the gradient cubes rstd in float16, which overflows for a variance under 0.0006

  - op: layernorm
    impl: cudnn
    versions: {cudnn: "9.19.*"}
    width: 1
    rms: false
    step: forward
    fill: nan
    kind: value
    strict: false
    reason: a row of one NaN gets a finite rstd
