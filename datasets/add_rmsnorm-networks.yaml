# Few tokens or images, so that the sweep also runs on a laptop. `--dataset wide` is float32.
version: 1
op: add_rmsnorm
description: the norms of open models, by name
axes:
  dtype: bfloat16
variants:
  wide: {dtype: float32}
cases:
  - {name: llama3-8b, rows: 33, width: 4096, eps: 1e-5}
  - {name: llama3-70b-frozen, rows: 17, width: 8192, eps: 1e-5, weight_grad: false}
  - {name: llama3-405b-decode, rows: 1, width: 16384, eps: 1e-5}
  - {name: qwen2.5-7b, rows: 33, width: 3584}
  - {name: qwen3-0.6b, rows: 131, width: 1024}
  - {name: qwen3-next, rows: 67, width: 2048, weight_offset: 1}
  - {name: deepseek-v3, rows: 17, width: 7168}
  - {name: gpt-oss, rows: 33, width: 2880, eps: 1e-5}
  - {name: gemma3-1b, rows: 131, width: 1152, weight_offset: 1}
  - {name: gemma3-27b, rows: 17, width: 5376, weight_offset: 1}
