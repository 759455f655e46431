version: 1
op: rope
description: Tensors past 2^31 and 2^32 elements, where 32-bit offsets wrap. It needs an 80 GB GPU.
sampled: true
axes:
  dtype: [bfloat16]
cases:
  - {name: past 2^31 elements, batch: 5, length: 131072, heads: 32, kv_heads: 8, head_dim: 128}
  - {name: in place past 2^31 elements, batch: 600000, length: 1, heads: 32, kv_heads: 8, head_dim: 128, in_place: true}
  - {name: past 2^32 elements, batch: 9, length: 131072, heads: 32, kv_heads: 1, head_dim: 128, style: pairs}
