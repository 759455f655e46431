# The heads, windows and caps of open models, from their published configs. Prefill is one sequence of 2,048
# or more tokens, and decode is one new token for each of several sequences. `--dataset half` is float16.
version: 1
op: attention
description: the attention of open models, in prefill and in decode, by name
x-prefill: &prefill {q_len: 2048, causal: top_left, layout: bshd}
x-decode: &decode {batch: 8, q_len: 1, kv_len: 8192, causal: bottom_right, layout: bshd}
x-llama: &llama {heads: 32, kv_heads: 8, head_dim: 128}
x-qwen: &qwen {heads: 28, kv_heads: 4, head_dim: 128}
x-gemma2: &gemma2 {heads: 16, kv_heads: 8, head_dim: 256, softcap: 50, window_left: 4095}
x-gpt-oss: &gpt-oss {heads: 64, kv_heads: 8, head_dim: 64, sinks: true}
axes:
  dtype: [bfloat16]
variants:
  half: {dtype: [float16]}
cases:
  - {name: bert-base, batch: 8, heads: 12, q_len: 512, layout: bshd}
  - {name: vit-l-14, batch: 8, heads: 16, q_len: 257, layout: fused_qkv}
  - {name: siglip-so400m, batch: 2, heads: 16, q_len: 729, head_dim: 72, layout: bshd}
  - {name: modernbert-local, batch: 5, heads: 12, q_len: 1024, window_left: 64, window_right: 64, packing: varlen}
  - {name: whisper-large-encoder, heads: 20, q_len: 1500, layout: bshd}
  - {name: whisper-large-cross, batch: 4, heads: 20, q_len: 7, kv_len: 1500, layout: bshd}
  - {name: t5-base, batch: 2, heads: 12, q_len: 512, scale: 1, bias: dense, layout: bshd}
  - {name: sdxl-cross, batch: 2, heads: 10, q_len: 4096, kv_len: 77, layout: bshd}
  - {name: flux-1, heads: 24, q_len: 4608, head_dim: 128}
  - {name: gpt2, batch: 4, heads: 12, q_len: 1024, causal: top_left, layout: fused_qkv}
  - {name: bloom-7b-prefill, heads: 32, head_dim: 128, bias: alibi, <<: *prefill}
  - {name: falcon-7b-decode, heads: 71, kv_heads: 1, <<: *decode, kv_len: 2048}
  - {name: phi-3-mini-prefill, heads: 32, head_dim: 96, <<: *prefill, layout: fused_qkv}
  - {name: llama-3-8b-prefill, <<: [*llama, *prefill]}
  - {name: llama-3-8b-packed, <<: [*llama, *prefill], batch: 5, packing: varlen}
  - {name: llama-3-8b-chunk, <<: [*llama, *decode], batch: 1, q_len: 512}
  - {name: llama-3-8b-decode, <<: [*llama, *decode]}
  - {name: llama-3-8b-paged, <<: [*llama, *decode], kv_len: 4096, packing: paged}
  - {name: llama-3.1-70b-long-decode, <<: [*llama, *decode], heads: 64, batch: 1, kv_len: 131072}
  - {name: mistral-7b-prefill, <<: [*llama, *prefill], q_len: 6144, window_left: 4095}
  - {name: qwen2.5-7b-prefill, <<: [*qwen, *prefill]}
  - {name: qwen2.5-7b-paged, <<: [*qwen, *decode], packing: paged, page_size: 256}
  - {name: qwen3-235b-decode, heads: 64, kv_heads: 4, head_dim: 128, <<: *decode}
  - {name: gemma-2-9b-prefill, <<: [*gemma2, *prefill]}
  - {name: gemma-2-9b-decode, <<: [*gemma2, *decode], batch: 2}
  - {name: gemma-3-12b-local, heads: 16, kv_heads: 8, head_dim: 256, window_left: 1023, <<: *prefill}
  - {name: deepseek-v3-prefill, heads: 128, head_dim: 192, v_dim: 128, <<: *prefill, q_len: 1024}
  - {name: deepseek-v3-absorbed-decode, heads: 128, kv_heads: 1, head_dim: 576, v_dim: 512, scale: 0.135, <<: *decode, kv_len: 4096, packing: paged, page_size: 64}
  - {name: gpt-oss-local, <<: [*gpt-oss, *prefill], window_left: 127}
  - {name: gpt-oss-decode, <<: [*gpt-oss, *decode], packing: paged}
