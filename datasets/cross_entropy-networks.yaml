# Few tokens or images, so that the sweep also runs on a laptop. `--dataset wide` is float32.
version: 1
op: cross_entropy
description: the losses of open models, by name
axes:
  dtype: bfloat16
variants:
  wide: {dtype: float32}
cases:
  - {name: llama3, rows: 4, vocab: 128256, reduction: mean}
  - {name: llama3-evaluation, rows: 4, vocab: 128256, logits_grad: false}
  - {name: qwen3, rows: 3, vocab: 151936, reduction: sum}
  - {name: deepseek-v3, rows: 4, vocab: 129280}
  - {name: gpt-oss, rows: 3, vocab: 201088, reduction: mean}
  - {name: gemma2, rows: 3, vocab: 256000, reduction: mean, softcap: 30}
  - {name: mistral-7b, rows: 9, vocab: 32768, reduction: mean}
  - {name: whisper-large-v3, rows: 5, vocab: 51866, reduction: mean}
  - {name: nllb-200, rows: 3, vocab: 256206, reduction: sum, smoothing: 0.1, ignore_index: 1}
  - {name: deit-imagenet, rows: 128, vocab: 1000, reduction: mean, smoothing: 0.1}
