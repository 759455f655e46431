# Few tokens or images, so that the sweep also runs on a laptop. `--dataset wide` is float32.
version: 1
op: rope
description: the rotary embeddings of open models, by name
axes:
  dtype: bfloat16
variants:
  wide: {dtype: float32}
cases:
  - {name: llama3-8b-prefill, batch: 1, length: 64, heads: 32, kv_heads: 8, head_dim: 128, table: 8192}
  - {name: llama3-70b-decode, batch: 16, length: 1, heads: 64, kv_heads: 8, head_dim: 128, in_place: true}
  - {name: llama4-scout, batch: 2, length: 17, heads: 40, kv_heads: 8, head_dim: 128, style: pairs}
  - {name: qwen2.5-7b, batch: 2, length: 17, heads: 28, kv_heads: 4, head_dim: 128}
  - {name: qwen3-235b-decode, batch: 8, length: 1, heads: 64, kv_heads: 4, head_dim: 128, in_place: true}
  - {name: qwen3-next, batch: 2, length: 17, heads: 16, kv_heads: 2, head_dim: 256, percent: 25}
  - {name: gemma3-4b, batch: 2, length: 17, heads: 8, kv_heads: 4, head_dim: 256}
  - {name: gpt-oss, batch: 2, length: 17, heads: 64, kv_heads: 8, head_dim: 64}
  - {name: deepseek-v3, batch: 2, length: 17, heads: 128, kv_heads: 1, head_dim: 64, style: pairs}
  - {name: glm4.5, batch: 1, length: 17, heads: 96, kv_heads: 8, head_dim: 128, percent: 50}
  - {name: phi4-mini, batch: 2, length: 17, heads: 24, kv_heads: 8, head_dim: 128, percent: 75}
