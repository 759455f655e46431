version: 1
description: Tensors past 2^31 and 2^32 elements and bytes, where 32-bit offsets wrap. It needs an 80 GB GPU.
op: matmul
sampled: true
axes:
  dtype: bfloat16
  b_layout: column
cases:
  - {name: a past 2^31 bytes, m: 131200, n: 64, k: 8192}
  - {name: y past 2^32 bytes, m: 32896, n: 32768, k: 32, dtype: float32}
  - {name: a past 2^31 elements, m: 262400, n: 64, k: 8192, dtype: float8_e4m3fn, scaling: block}
  - {name: b past 2^31 elements, m: 32, n: 262400, k: 8192}
  - {name: y past 2^31 elements, m: 74899, n: 28672, k: 64, dtype: int8, scaling: row}
  - {name: a past 2^32 elements, m: 524800, n: 64, k: 8192}
  - {name: a by columns past 2^32 elements, m: 524800, n: 64, k: 8192, a_layout: column}
  - {name: b past 2^32 elements, m: 32, n: 524800, k: 8192, dtype: float8_e4m3fn, scaling: row}
  - {name: b by rows past 2^32 elements, m: 32, n: 524800, k: 8192, b_layout: row}
  - {name: y and c past 2^32 elements, m: 65664, n: 65536, k: 32, beta: 1}
  - {name: a batch of a past 2^32 elements, batch: 4100, m: 1024, n: 16, k: 1024}
  - {name: a batch of y past 2^32 elements, batch: 4100, m: 1024, n: 1024, k: 16}
