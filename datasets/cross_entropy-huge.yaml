version: 1
op: cross_entropy
description: Tensors past 2^31 and 2^32 elements, where 32-bit offsets wrap. It needs an 80 GB GPU.
sampled: true
axes:
  dtype: [bfloat16]
cases:
  - {name: past 2^31 elements, rows: 17000, vocab: 128256}
  - {name: past 2^32 elements, rows: 28500, vocab: 151936, smoothing: 0.1}
