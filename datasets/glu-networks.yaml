# Few tokens or images, so that the sweep also runs on a laptop. `--dataset wide` is float32.
version: 1
op: glu
description: the gated feed-forward layers of open models, by name
axes:
  dtype: bfloat16
variants:
  wide: {dtype: float32}
cases:
  - {name: llama3-8b, rows: 17, width: 14336}
  - {name: llama3-70b-decode, rows: 1, width: 28672}
  - {name: qwen2.5-7b, rows: 9, width: 18944}
  - {name: qwen3-30b-expert, rows: 131, width: 768}
  - {name: deepseek-v3-expert, rows: 67, width: 2048}
  - {name: deepseek-v3-dense, rows: 9, width: 18432}
  - {name: phi4, rows: 9, width: 17920}
  - {name: gemma3-1b, rows: 17, width: 6912, activation: gelu_tanh}
  - {name: gemma3-27b, rows: 9, width: 21504, activation: gelu_tanh}
  - {name: modernbert-base, rows: 128, width: 1152, activation: gelu}
  - {name: conformer-large, rows: 250, width: 512, activation: sigmoid, gate: second}
