# Few tokens or images, so that the sweep also runs on a laptop. `--dataset wide` is float32.
version: 1
op: quantize
description: the float8 activations, weights and gradients of open models, by name
axes:
  dtype: bfloat16
variants:
  wide: {dtype: float32}
cases:
  - {name: llama3-8b-tokens, rows: 33, width: 4096}
  - {name: llama3-8b-feed-forward, rows: 17, width: 14336}
  - {name: llama3-70b-static, rows: 17, width: 8192, scaling: static}
  - {name: llama3-keys, rows: 131, width: 1024, scaling: static}
  - {name: llama3-8b-gradient, rows: 33, width: 4096, scaling: tensor, out_dtype: float8_e5m2}
  - {name: deepseek-v3-tokens, rows: 17, width: 7168, scaling: group}
  - {name: deepseek-v3.1-tokens, rows: 17, width: 7168, scaling: group, power_of_two: true}
  - {name: deepseek-v3-latent-weight, rows: 576, width: 7168, scaling: block}
  - {name: qwen3-30b-expert-weight, rows: 768, width: 2048, scaling: block}
  - {name: gpt-oss-tokens-in-groups-of-32, rows: 33, width: 2880, scaling: group, block: 32, power_of_two: true}
