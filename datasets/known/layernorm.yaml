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
