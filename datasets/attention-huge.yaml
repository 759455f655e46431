version: 1
description: Tensors past 2^31 and 2^32 elements and bytes, where 32-bit offsets wrap. It needs an 80 GB GPU.
op: attention
sampled: true
axes:
  dtype: [bfloat16]
cases:
  - {name: short sequences past 2^31 bytes, batch: 8500, heads: 16, q_len: 65, dtype: float32}
  - {name: short sequences past 2^31 elements, batch: 8500, heads: 32, q_len: 65, head_dim: 128, layout: bshd}
  - {name: scores past 2^32, heads: 270, q_len: 4001}
  - {name: a bias past 2^31 elements, heads: 135, q_len: 4001, bias: dense}
  - {name: queries past 2^32 elements, batch: 3, heads: 64, kv_heads: 8, q_len: 180001, kv_len: 33, head_dim: 128}
  - {name: long keys past 2^32 elements, batch: 33, heads: 8, q_len: 1, kv_len: 131073, head_dim: 128}
  - {name: packed sequences past 2^31 elements, batch: 9000, heads: 32, q_len: 140, head_dim: 128, packing: varlen}
  - {name: pages past 2^32 elements, batch: 300, heads: 32, kv_heads: 8, q_len: 1, kv_len: 32768, head_dim: 128, packing: paged, layout: bshd}
