# Each layer runs for one token and for 16, as in decoding, and for a prefill of 2048. The weights are by columns, as
# `torch.nn.Linear` holds them. It is meant for a GPU; on a CPU, pin `--m 16` and take a `--sample`.
version: 1
op: matmul
description: the linear layers of open language models, in prefill and decode
x-float8: &float8 {dtype: float8_e4m3fn, scaling: block}
axes:
  m: [1, 16, 2048]
  dtype: bfloat16
  b_layout: column
cases:
  - {name: llama3-8b-qkv, n: 6144, k: 4096}
  - {name: llama3-8b-attention-out, n: 4096, k: 4096}
  - {name: llama3-8b-gate-up, n: 28672, k: 4096}
  - {name: llama3-8b-down, n: 4096, k: 14336}
  - {name: llama3-8b-down-with-residual, n: 4096, k: 14336, beta: 1}
  - {name: llama3-8b-logits, m: 16, n: 128256, k: 4096}
  - {name: llama3-70b-qkv, n: 10240, k: 8192}
  - {name: llama3-70b-down, n: 8192, k: 28672}
  - {name: qwen2.5-7b-qkv, n: 4608, k: 3584, bias: true}
  - {name: qwen2.5-7b-down, n: 3584, k: 18944}
  - {name: gemma3-27b-gate, n: 21504, k: 5376}
  - {name: gpt-oss-120b-qkv, n: 5120, k: 2880, bias: true}
  - {name: gpt-oss-120b-attention-out, n: 2880, k: 4096, bias: true}
  - {name: gpt-oss-120b-router, n: 128, k: 2880, bias: true}
  - {name: deepseek-v3-router, n: 256, k: 7168, out_dtype: float32}
  - {name: deepseek-v3-absorbed-keys, batch: 128, m: 16, n: 512, k: 128}
  - {name: deepseek-v3-absorbed-values, batch: 128, m: 16, n: 128, k: 512}

  # Published in float8, with scales for blocks of 128.
  - {name: deepseek-v3-latents, n: 2112, k: 7168, <<: *float8}
  - {name: deepseek-v3-queries, n: 24576, k: 1536, <<: *float8}
  - {name: deepseek-v3-keys-values, n: 32768, k: 512, <<: *float8}
  - {name: deepseek-v3-attention-out, n: 7168, k: 16384, <<: *float8}
  - {name: deepseek-v3-expert-gate-up, n: 4096, k: 7168, <<: *float8}
  - {name: deepseek-v3-expert-down, n: 7168, k: 2048, <<: *float8}
  - {name: qwen3-32b-qkv, n: 10240, k: 5120, <<: *float8}
  - {name: qwen3-32b-down, n: 5120, k: 25600, <<: *float8}
  - {name: qwen3-30b-a3b-experts-gate-up, batch: 128, m: 16, n: 1536, k: 2048, <<: *float8}
  - {name: qwen3-30b-a3b-expert-down, n: 2048, k: 768, <<: *float8}

  # As they are often quantised for serving.
  - {name: llama3-8b-qkv-float8-tensor, n: 6144, k: 4096, dtype: float8_e4m3fn, scaling: tensor}
  - {name: llama3-8b-down-float8-row, n: 4096, k: 14336, dtype: float8_e4m3fn, scaling: row}
  - {name: qwen2.5-7b-qkv-int8-row, n: 4608, k: 3584, bias: true, dtype: int8, scaling: row}

  # Training on 4096 tokens.
  - {name: llama3-8b-down-data-gradient, m: 4096, n: 14336, k: 4096, b_layout: row}
  - {name: llama3-8b-qkv-weight-gradient, m: 6144, n: 4096, k: 4096, a_layout: column, b_layout: row, beta: 1, out_dtype: float32}
